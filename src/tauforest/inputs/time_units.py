"""A second cohort whose times are in another unit than the first's.

Follow-up may honestly be shorter, and patients sicker. But times in days where there were months
are both 30 times as long and, at any one number on the clock, far less likely to end in an event.
"""

from typing import NamedTuple, Self

import numpy as np

from tauforest.checks import Floats
from tauforest.families.outcome import Outcome

LEAST_FACTOR = 2.5  # between the lengths of follow-up; a month is 4.3 weeks
LEAST_RATE_RATIO = 2.0  # where hazards fall with time, rates differ by less than the factor
_PERIODS = 10


class FollowUp(NamedTuple):
    """For each row, when it was at risk, and how many events it had."""

    entry: Floats
    exit: Floats
    events: Floats
    is_count: bool = False  # if so, the events came at any time, and not at the exit

    @classmethod
    def of(cls, outcome: Outcome) -> Self:
        """From times to an event, or from counts with their exposure."""
        if outcome.cause is None:
            return cls(np.zeros_like(outcome.values), np.exp(outcome.shift), outcome.values, True)
        return cls(np.maximum(outcome.entry, 0), outcome.values, 1.0 * (outcome.cause == 1))

    def by_period(self, ends: Floats) -> tuple[Floats, Floats]:
        """The events and the time at risk in each of the periods that have these ends."""
        if self.is_count:
            return self.events.sum(keepdims=True), self.exit.sum(keepdims=True)
        events = [self.events[self.exit <= end].sum() for end in ends]
        at_risk = [np.maximum(np.minimum(self.exit, end) - self.entry, 0).sum() for end in ends]
        return np.diff(events, prepend=0), np.diff(at_risk, prepend=0)


def time_factor(first: FollowUp, second: FollowUp, case_mix: float = 1.0) -> float | None:
    """How many times as long the second's times are, if that seems to come from their unit.

    `case_mix` is the ratio of the second's rate to the first's that the covariates explain.
    """
    ends = [float(np.quantile(cohort.exit, 0.9)) for cohort in (first, second)]
    if min(ends) <= 0 or max(ends) < LEAST_FACTOR * min(ends):
        return None
    factor = ends[1] / ends[0]
    shorter, longer = (first, second) if factor > 1 else (second, first)
    explained = max(1 / case_mix if factor > 1 else case_mix, 1.0)
    periods = np.linspace(0, min(ends), _PERIODS + 1)[1:]
    (events, at_risk) = shorter.by_period(periods)
    (others, others_at_risk) = longer.by_period(periods)
    is_shared = (at_risk > 0) & (others_at_risk > 0)
    if not is_shared.any():  # as with ages in years and in days
        return factor
    # A log-rank test of whether the rate in the cohort with the shorter times exceeds this ratio.
    weighted = LEAST_RATE_RATIO * explained * at_risk[is_shared]
    share, total = weighted / (weighted + others_at_risk[is_shared]), (events + others)[is_shared]
    excess = events[is_shared].sum() - total @ share
    return factor if excess > 2 * np.sqrt(total @ (share * (1 - share))) else None
