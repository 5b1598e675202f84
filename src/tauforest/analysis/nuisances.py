"""The cross-fitted nuisances of a cohort's forest, for the steps that need no more of it."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np

from tauforest.checks import Floats, Integers
from tauforest.files import replacing
from tauforest.forest import ModelForest


@dataclass(frozen=True)
class Nuisances:
    """For the n rows in use, on the outcome's own scale."""

    propensity: Floats  # (n,)
    arms: Floats  # (n, 2): eta0 and eta1

    @classmethod
    def of(cls, forest: ModelForest) -> Self:
        """Those that a forest of the default method has fitted."""
        record = forest.record_
        assert record.propensity is not None and record.eta_by_arm is not None
        return cls(record.propensity, record.eta_by_arm * record.sample.outcome.y_scale)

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
            np.savez(file, propensity=self.propensity, arms=self.arms)

    @classmethod
    def load(cls, path: str | Path) -> Self:
        """Read what `save` wrote."""
        with np.load(path) as arrays:
            return cls(**arrays)
