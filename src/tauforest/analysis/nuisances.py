"""The cross-fitted nuisances of a cohort's forest, for the steps that need no more of it."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np

from tauforest.checks import Flags, Floats, Integers
from tauforest.files import replacing
from tauforest.forest import ModelForest


@dataclass(frozen=True)
class Nuisances:
    """For the n rows in use, on the outcome's own scale."""

    propensity: Floats  # (n,)
    arms: Floats  # (n, 2): eta0 and eta1
    chance_of_outcome: Floats | float = 1.0  # (n,): that a row like this has an outcome

    @classmethod
    def of(cls, forest: ModelForest, observed: Flags) -> Self:
        """Those of a forest of the default method, for the training rows that `observed` flags."""
        record = forest.record_
        assert record.propensity is not None and record.eta_by_arm is not None
        arms = record.eta_by_arm[observed] * record.sample.outcome.y_scale
        chance = 1.0 if record.missing is None else record.missing.chance[observed]
        return cls(record.propensity[observed], arms, chance)

    @property
    def offset(self) -> Floats:
        """(n,): Robinson's m(x)."""
        return self.arms[:, 0] + self.propensity * (self.arms[:, 1] - self.arms[:, 0])

    def in_own_arm(self, treatment: Integers) -> Floats:
        """(n,): each row's linear predictor under the treatment, 0 or 1, that it had."""
        return self.arms[np.arange(len(treatment)), treatment]

    def save(self, path: str | Path) -> None:
        """Write an .npz file."""
        with replacing(path) as file:
            np.savez(file, **vars(self))

    @classmethod
    def load(cls, path: str | Path) -> Self:
        """Read what `save` wrote."""
        with np.load(path) as arrays:
            return cls(**arrays)
