"""Person-periods: each patient's time at risk of one kind of change, cut into short stretches.

A change can come at the very moment at which a stretch opens, as at a visit or in data by month,
or at any time within it. The two are kept apart, so that no time is ever rounded to a period.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from tauforest.checks import Flags, Integers
from tauforest.errors import InputError
from tauforest.inputs.histories import Histories
from tauforest.inputs.ticks import NEVER, keys

_MOST_PERSON_PERIODS = 40_000_000
_MOST_SHARED_TIMES = 100
_CHANGES_PER_PERIOD = 4  # at least, on average
_SHARED = 0.02  # of all changes, from which one time is a moment of its own


class AtRisk(NamedTuple):
    """For each patient: from when, until when, and whether the change then came."""

    first: Integers
    last: Integers
    changed: Flags


def grid_of(times: Integers, most: int) -> Integers:
    """The starts of periods, for changes at these times.

    Where many changes share few times, each is one. Otherwise up to `most` hold equally many.
    """
    distinct, counts = np.unique(times, return_counts=True)
    if distinct.size <= min(_MOST_SHARED_TIMES, times.size / _CHANGES_PER_PERIOD):
        return np.union1d([0], distinct)
    count = np.clip(times.size // _CHANGES_PER_PERIOD, 1, most)
    ends = np.quantile(times, np.arange(1, count + 1) / count, method="lower")
    shared = distinct[counts >= max(_SHARED * times.size, _CHANGES_PER_PERIOD)]
    return np.union1d([0, *shared], np.setdiff1d(ends, shared) + 1)


@dataclass(frozen=True)
class Stretches:
    """The arrays have an entry for each stretch, by patient and time. Times are in ticks.

    One opens at each visit and at each time of the grid. If the change came at that very moment,
    it has no length.
    """

    grid: Integers
    patient: Integers
    opens: Integers
    closes: Integers
    at_opening: Flags  # did the change come then?
    within: Flags  # or later, so that it closed the stretch?

    @classmethod
    def cut(cls, histories: Histories, at_risk: AtRisk, grid: Integers, *more: Integers) -> Self:
        """`more` are further times at which to cut, one for each patient."""
        first, last, changed = at_risk
        everyone, until = np.arange(first.size), last + changed
        lowest, highest = np.searchsorted(grid, first), np.searchsorted(grid, until)
        counts = (highest - lowest).clip(0)
        if counts.sum() > _MOST_PERSON_PERIODS:
            raise InputError(
                f"There would be {counts.sum():,} person-periods, and the limit is "
                f"{_MOST_PERSON_PERIODS:,}. Choose a longer period."
            )
        place = np.arange(counts.sum()) + np.repeat(lowest - counts.cumsum() + counts, counts)
        on_grid = keys(np.repeat(everyone, counts), grid[place])
        own = (keys(everyone, ticks) for ticks in (first, *more))
        moments = np.sort(np.concatenate([on_grid, histories.keys, *own]), kind="stable")
        patient, opens = np.divmod(moments[np.diff(moments, prepend=-1) > 0], 2 * NEVER)
        is_kept = (first[patient] <= opens) & (opens < until[patient])
        patient, opens = patient[is_kept], opens[is_kept]

        is_last = np.diff(patient, append=-1) != 0
        closes = np.where(is_last, last[patient], np.roll(opens, -1))
        came = is_last & changed[patient]
        return cls(grid, patient, opens, closes, came & (opens == closes), came & (opens < closes))

    @cached_property
    def keys(self) -> Integers:
        """Of the moments at which they open."""
        return keys(self.patient, self.opens)

    @property
    def period(self) -> Integers:
        """Each one's position in the grid."""
        return np.searchsorted(self.grid, self.opens, "right") - 1

    def containing(self, patient: Integers, tick: Integers) -> Integers:
        """The position of each patient's last stretch that opens at or before this time."""
        return np.searchsorted(self.keys, keys(patient, tick), "right") - 1

    def strata(self, histories: Histories) -> Integers:
        """A code for each period, and for whether a visit opens the stretch, or the grid, or both.

        So where treatment changes only at visits, or only at some times, other strata have none.
        """
        period, visit = self.period, histories.visit_at(self.patient, self.opens)
        at_a_visit, on_the_grid = (
            histories.tick[visit] == self.opens,
            self.grid[period] == self.opens,
        )
        return 4 * period + 2 * at_a_visit + on_the_grid
