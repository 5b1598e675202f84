"""Which treatment each row got."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from tauforest import checks
from tauforest.checks import Flags, Floats, Integers
from tauforest.errors import InputError


@dataclass(frozen=True)
class Treatment:
    """The arms of n rows. Arm 0 is the control, and each other arm is compared with it."""

    arm: Integers  # (n,): positions in `labels`
    labels: list[str]

    @classmethod
    def read(cls, values: Any, weight: Floats) -> Self:
        """From 0/1, booleans or yes/no. Both arms must have rows with a positive `weight`."""
        arm = checks.binary(values, "treatment", weight.size).astype(np.int64)
        treatment = cls(arm, ["control", "treated"])
        if not treatment.has_all_arms(weight > 0):
            raise InputError("treatment has only one arm; both treated and control rows are needed")
        return treatment

    @property
    def indicators(self) -> Floats:
        """(n, arms): 1 in the column of the row's own arm."""
        return np.eye(len(self.labels))[self.arm]

    @property
    def contrasts(self) -> Floats:
        """(n, arms - 1): the columns that the effects multiply."""
        return self.indicators[:, 1:]

    @property
    def treated(self) -> Floats:
        """(n,): the one contrast of two arms, 1 if treated and 0 if not."""
        return self.contrasts[:, 0].copy()

    def centred(self, expectation: Floats | float) -> Floats:
        """(n,): the contrast less its `expectation` given the covariates (Robinson 1988)."""
        return self.treated - expectation

    def counts(self, rows: Flags) -> Integers:
        """How many of these rows each arm has."""
        return np.bincount(self.arm[rows], minlength=len(self.labels))

    def has_all_arms(self, rows: Flags) -> bool:
        """Is every arm among these rows?"""
        return bool(self.counts(rows).all())
