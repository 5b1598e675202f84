"""The cross-fitted nuisances of a cohort's forest, for the steps that need no more of it."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np

from tauforest.analysis import describe
from tauforest.checks import Flags, Floats
from tauforest.files import replacing
from tauforest.forest import ModelForest
from tauforest.inputs.treatment import chances_by_arm
from tauforest.tables.cohort import Cohort


@dataclass(frozen=True)
class Nuisances:
    """For the n rows in use, on the outcome's own scale."""

    propensity: Floats  # (n,); with several arms (n, arms); with a dose, its expectation
    arms: Floats  # (n, arms): eta under each; with a dose, the line's values at doses 0 and 1
    chance_of_outcome: Floats | float = 1.0  # (n,): that a row like this has an outcome

    @classmethod
    def of(cls, forest: ModelForest, observed: Flags) -> Self:
        """Those of the default method, for the training rows that `observed` flags."""
        record, stacks = forest.record_, forest.fit_.stacks
        propensity, eta_by_arm = record.propensity, record.eta_by_arm
        if propensity is None or eta_by_arm is None or record.forests:  # one of the paper's methods
            several, eta_by_arm = record.study.treatment.has_several_arms, stacks.eta_by_arm
            propensity = stacks.chances if several else stacks.chances[:, 1]
        arms = eta_by_arm[observed] * record.study.outcome.y_scale
        chance = 1.0 if record.missing is None else record.missing.chance[observed]
        if dose := record.study.treatment.dose:
            arms = arms[:, :1] + np.diff(arms) * dose.position([0, 1])
        return cls(record.study.treatment.in_own_units(propensity)[observed], arms, chance)

    @property
    def chances(self) -> Floats:
        """(n, arms): each row's chance of each arm."""
        return chances_by_arm(self.propensity)

    def weights(self, cohort: Cohort) -> Floats:
        """(n,): the sampling weights, raised to stand for the rows without an outcome too."""
        return describe.sampling_weights(cohort) / self.chance_of_outcome

    def in_own_arm(self, cohort: Cohort) -> Floats:
        """(n,): each row's linear predictor under the arm or the dose that it had."""
        if cohort.dose is not None:
            return self.arms[:, 0] + cohort.dose * (self.arms[:, 1] - self.arms[:, 0])
        return self.arms[np.arange(len(self.arms)), cohort.treatment]

    def save(self, path: str | Path) -> None:
        """Write an .npz file."""
        with replacing(path) as file:
            np.savez(file, **vars(self))

    @classmethod
    def load(cls, path: str | Path) -> Self:
        """Read what `save` wrote."""
        with np.load(path) as arrays:
            return cls(**arrays)
