"""A checked outcome, as data."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from tauforest.checks import Flags, Floats, Integers
from tauforest.core.jit import Entry
from tauforest.families.basis import Basis
from tauforest.families.censoring import CUTOFF, ENTRY, LOWER, UPPER
from tauforest.families.family import Family


@dataclass(frozen=True)
class Outcome:
    """The outcome of n rows under one family, in the caller's row order.

    The core works on the *internal* scale: a linear predictor there is the caller's divided by
    `y_scale`, which is the outcome's standard deviation under the identity link and otherwise 1.
    """

    family: Family
    kernel: str  # which of the family's compiled likelihoods reads `constants` and `columns`
    constants: Floats
    columns: Floats  # (n, lines)
    intervals: Floats  # (n, 4): the outcome itself (see `censoring`); an ordinal one as 0, 1, ...
    shift: Floats  # (n,): a known part of each linear predictor, such as log exposure
    y_scale: float = 1.0
    levels: list[Any] | None = None  # of an ordinal outcome, lowest first
    basis: Basis | None = None
    cause: Integers | None = None  # (n,), for times only: 0 is censored, and 1 the event
    label: Any = None  # with competing risks: the cause that counts as the event here

    @property
    def likelihood(self) -> Entry:
        """The compiled likelihood."""
        return self.family.kernels[self.kernel]

    @property
    def values(self) -> Floats:
        """(n,): the outcome, or the lower end of what is known of it."""
        return self.intervals[:, LOWER]

    @property
    def is_time(self) -> bool:
        """Was the outcome given as times to an event?"""
        return self.cause is not None

    @property
    def event(self) -> Flags | None:
        """(n,): which rows had the event. None if the outcome is no time and no yes or no."""
        if self.cause is not None:
            return self.cause == 1
        return self.values == 1 if self.family.is_binary else None

    @property
    def is_telling(self) -> Flags:
        """(n,): the rows with the event, or with another outcome than the commonest."""
        if self.cause is not None:
            return self.cause == 1
        values, counts = np.unique(self.values, return_counts=True)
        return self.values != values[counts.argmax()]

    @property
    def entry(self) -> Floats:
        """(n,): when each row came under observation; minus infinity if from the start."""
        return self.intervals[:, ENTRY]

    @property
    def is_plainly_observed(self) -> bool:
        """Is every value exact, or a time with no more than right censoring and delayed entry?"""
        lower, upper, entry, cutoff = self.intervals[:, [LOWER, UPPER, ENTRY, CUTOFF]].T
        if self.is_time:
            return bool(((lower == upper) | np.isinf(upper)).all() and np.isinf(cutoff).all())
        return bool((lower == upper).all() and np.isinf([entry, cutoff]).all())

    def take(self, rows: Integers | Flags) -> Self:
        """These rows, given as positions or as flags, under the same model."""
        return replace(
            self,
            columns=self.columns[rows],
            intervals=self.intervals[rows],
            shift=self.shift[rows],
            cause=None if self.cause is None else self.cause[rows],
        )
