"""Times as whole *ticks*, which add and compare exactly.

A time that the user gave is a multiple of ten ticks, which leaves room to say "just after".
"""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from tauforest.checks import Floats, Integers

NEVER = 2**31  # more ticks than any follow-up has


def keys(patient: Integers, tick: Integers) -> Integers:
    """One number for each moment, which sorts by patient and then by time."""
    return patient * (2 * NEVER) + tick


@dataclass(frozen=True)
class Clock:
    """Between the user's times and ticks."""

    per_unit: float  # ticks

    @classmethod
    def until(cls, last: float) -> Self:
        """With about seven digits for times up to `last`."""
        return cls(10.0 ** (8 - math.floor(math.log10(last or 1))))

    def ticks(self, time: ArrayLike) -> Integers:
        """A missing or very late time is `NEVER`."""
        ticks = 10 * np.round(np.multiply(time, self.per_unit / 10))
        return np.fmin(ticks, NEVER).astype(np.int64)

    def times(self, ticks: Integers) -> Floats:
        """Without any "just after"."""
        return 10 * np.round(ticks / 10) / self.per_unit
