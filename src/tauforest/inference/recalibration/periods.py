"""Any outcome as one amount per patient and period, of which a model gives the mean.

For times, the amount is the number of events and its mean is the hazard summed over the period, as
in a piecewise exponential model. Ordered values are read as times: a patient is at risk of each
level until they reach their own. An outcome of which only the mean is modelled has one period.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple, Self

import numpy as np

from tauforest.checks import Floats
from tauforest.families.distribution import Distribution
from tauforest.inference.measures import Measure
from tauforest.inputs.study import Study
from tauforest.learners.priors import PRIORS

_TINY = 1e-12  # added to each period's hazard, so that it can be divided by
_CERTAIN = 600.0  # a cumulative hazard that nobody outlasts


class Observed(NamedTuple):
    """Both are (periods, n). The amount's expectation is the exposure times the model's mean."""

    amount: Floats
    exposure: Floats
    #: (2, periods, 1): for the control and the arm, a factor on the variance from running weights.
    inflation: Floats | float = 1.0


@dataclass(frozen=True)
class Periods:
    """Stretches of time, or of ordered values, that hold about as many events each."""

    ends: Floats  # empty if only the mean is modelled

    @classmethod
    def of(cls, study: Study) -> Self:
        """Those for an outcome that is plainly observed."""
        outcome = study.outcome
        if outcome.family.has_intercept:
            return cls(np.zeros(0))
        values = outcome.values[study.used]
        # The highest value is certain for those who get so far, and so is no event.
        is_event = outcome.is_telling[study.used] if outcome.is_time else values < values.max()
        events = values[is_event]
        count = np.clip(events.size // PRIORS.events_per_period, 1, PRIORS.most_periods)
        ends = np.unique(np.quantile(events, np.arange(1, count + 1) / count, method="lower"))
        return cls(np.append(ends[:-1], values.max()) if outcome.is_time else ends)

    def means(self, model: Distribution, eta: Floats) -> Floats:
        """(periods, m): at the linear predictors (m,)."""
        if not self.ends.size:
            return model.mean(eta)[None]
        return np.diff(_hazard(model, eta, self.ends[:, None]), axis=0, prepend=0) + _TINY

    def observed(self, model: Distribution, eta: Floats) -> Observed:
        """In the model's training rows, whose linear predictors in their own arms are `eta`."""
        outcome, values = model.outcome, model.outcome.values
        if not self.ends.size:
            exposure = np.exp(outcome.shift * outcome.family.takes_exposure)
            return Observed(values[None], exposure[None])
        has_event = outcome.cause == 1 if outcome.is_time else np.ones(values.size, bool)
        enters = np.where(outcome.entry > 0, _hazard(model, eta, outcome.entry.clip(0)), 0)
        # Values can be tied, so one stands for all since the last. An event is expected in between.
        distinct, rank = np.unique(values, return_inverse=True)
        reaches = np.maximum((rank > 0) * _hazard(model, eta, distinct[rank - 1]), enters)
        leaves = _hazard(model, eta, values)
        gap = (leaves - reaches).clip(_TINY, 50)
        leaves = np.where(has_event, reaches + 1 - gap / np.expm1(gap), leaves)
        means = self.means(model, eta)
        starts = means.cumsum(axis=0) - means
        left, entered = (((hazard - starts) / means).clip(0, 1) for hazard in (leaves, enters))
        is_in = np.searchsorted(self.ends, values) == np.arange(self.ends.size)[:, None]
        return Observed((is_in & has_event).astype(float), left - entered)

    def weighted(self, observed: Observed, study: Study) -> Observed:
        """Under any running weights of an emulated trial, as if all had kept to their strategy."""
        if (running := study.running_weights) is None:
            return observed
        spans = pairwise([-np.inf, *self.ends])
        weights = np.array([running.mean(*span) for span in spans])
        exposure, in_arm = observed.exposure * weights, study.treatment.indicators
        inflation = (exposure * weights @ in_arm + 1e-9) / (exposure @ in_arm + 1e-9)
        return Observed(
            observed.amount * running.followed.at_event, exposure, inflation.T[..., None]
        )

    def log_at_risk(self, means: Floats) -> Floats:
        """Like `means`: the log of the chance of being at risk in the middle of each period."""
        return (means / 2 - means.cumsum(axis=-2)) * (self.ends.size > 0)


@dataclass(frozen=True)
class Rescaled(Distribution):
    """The distributions of m patients, each with a factor on the mean of each period.

    Linear predictors must be those patients', as (m,) or (m, 1). The last period has no end.
    """

    plain: Distribution
    periods: Periods
    means: Floats  # (periods, m)
    plain_means: Floats  # (periods, m)

    def above(self, eta: Floats, y: Floats) -> Floats:
        """See `Distribution`. `y` is (k,)."""
        hazard, period = _hazard(self.plain, eta, y), np.searchsorted(self.periods.ends[:-1], y)
        before, plainly_before, factor = (
            values[period].T.reshape(hazard.shape) for values in self._at_starts
        )
        return np.exp(-before - factor * (hazard - plainly_before).clip(0)) * (hazard < _CERTAIN)

    def mean(self, eta: Floats) -> Floats:
        """See `Distribution`."""
        return super().mean(eta) if self.periods.ends.size else self.means[0]

    def steps(self) -> tuple[Floats, Floats]:
        """See `Distribution`."""
        return self.plain.steps()

    @cached_property
    def _at_starts(self) -> tuple[Floats, Floats, Floats]:
        new, old = self.means, self.plain_means
        return new.cumsum(axis=0) - new, old.cumsum(axis=0) - old, new / old

    def spent(self, eta: Floats, y: Floats) -> Floats:
        """(periods, m): the share of each period's mean that lies before `y`, which is (1,)."""
        shares = (_hazard(self.plain, eta, y) - self._at_starts[1]) / self.plain_means
        shares[:-1] = shares[:-1].clip(max=1)
        return shares.clip(0)


def slopes(
    measure: Measure, models: Sequence[Distribution], etas: Sequence[Floats], cause: int
) -> Floats:
    """(periods, m): how the measure changes with the means of one cause's `Rescaled` model.

    More hazard in an interval brings more of that cause there, and leaves fewer for later events.
    """
    model = models[cause]
    assert isinstance(model, Rescaled)
    total, before = np.zeros((2, *model.means.shape))
    if not model.periods.ends.size:
        return total + 1
    for edge, weight, rise, survival in measure.tally(models).steps(models, etas):
        after = model.spent(etas[cause], edge)
        total += weight * ((cause == 0) * survival * (after - before) - rise * before)
        before = after
    return total


def _hazard(model: Distribution, eta: Floats, y: Floats) -> Floats:
    return np.minimum(-np.log(model.above(eta, y).clip(1e-300)), _CERTAIN)
