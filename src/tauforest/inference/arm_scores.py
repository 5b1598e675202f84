"""Doubly robust scores: each row's own unbiased, noisy estimate of its outcome under each arm.

A score is the prediction for an arm, plus, if the row is in that arm, the prediction's error over
the chance of being there. See Robins, Rotnitzky and Zhao (1994).
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

import numpy as np

from tauforest.checks import Flags, Floats, Integers
from tauforest.errors import NotEstimable
from tauforest.families.scales import EffectScale
from tauforest.inference.estimate import Estimate
from tauforest.inference.measures import Measure
from tauforest.inference.missing import MissingOutcomes, whole_cohort
from tauforest.inference.residuals import OutcomeModel
from tauforest.inference.scores import Scores
from tauforest.inputs.overlap import counted_chances
from tauforest.inputs.strata import Strata

_LEAST_PER_ARM = 5  # rows with an outcome; with fewer, a standard error is far too small
#: An arm's variance is at least that of so many events. If it has none, the upper limit is then
#: worth 3.9 events, where the exact one for a count of 0 is 3.7.
_LEAST_EVENTS = 4

#: All rows; those of the arm in this position; or all, under overlap weights (Li and Li 2019).
Among = Literal["overlap"] | int | None


@dataclass(frozen=True)
class ArmScores:
    """The scores of n rows on one measure, for a target population among them."""

    measure: Measure
    values: Floats  # (n, arms)
    member: Floats  # (n,): how much of the target population a row is, such as 1 or 0
    weight: Floats  # (n,): sampling weights, and 0 for rows without overlap
    cluster: Integers  # (n,)
    seen: Flags  # (n, arms): is the row in this arm, with overlap and a known outcome?
    events: Floats | None  # (n,): how many events the row was seen to have
    event_size: float = 1.0  # by how much one event changes a usual row's outcome
    strata: Strata | None = None

    @property
    def difference(self) -> Floats:
        """(n,): treated less control, for the scores of two arms."""
        control, treated = self.values.T
        return treated - control

    def of_arms(self, arms: Sequence[int]) -> "ArmScores":
        """The scores of these arms alone, for the same population."""
        return replace(self, values=self.values[:, arms], seen=self.seen[:, arms])

    def within(self, rows: Flags | Floats) -> "ArmScores":
        """The same, with all other rows left out of every mean. A number is a row's part."""
        return replace(self, weight=self.weight * rows, seen=self.seen & (rows > 0)[:, None])

    @property
    def is_estimable(self) -> bool:
        """Are there enough rows in every arm, from at least two clusters?"""
        enough = self.seen.sum(axis=0).min() >= _LEAST_PER_ARM
        return bool(enough and _spans_clusters(self.seen, self.cluster))

    def linearised(self, values: Floats) -> Floats:
        """(n,): values whose plain weighted mean, with its error, is that of `mean`.

        The size of a target population such as the treated is itself estimated.
        """
        share = np.average(self.member, weights=self.weight)
        mean = np.average(values, weights=self.weight) / share
        return mean + (values - self.member * mean) / share

    def mean(self, values: Floats, level: float, name: str) -> Estimate:
        """The target population's mean of `values` (n,), which are made from these scores."""
        scale = EffectScale(name, False)
        if not self.is_estimable:
            return Estimate(math.nan, math.nan, 1, level, scale=scale)
        scores = Scores.of_values(self.linearised(values), self.weight, self.cluster)
        mean = scores.mean(level, self.strata)
        # A small arm, rare events or long tails leave the variance to a few large scores.
        return replace(mean, df=min(mean.df, scores.df_of_residuals(mean.estimate)), scale=scale)

    def effect(self, level: float) -> Estimate:
        """The mean difference."""
        return self.with_rare_events(
            self.mean(self.difference, level, self.measure.difference.name)
        )

    def with_rare_events(self, mean: Estimate) -> Estimate:
        """The mean of one arm or the difference of two, with the variance that its events lack.

        Scores without events hardly vary, which would pass for certainty.
        """
        if self.events is None or not self.is_estimable:
            return mean
        n, events = self.seen.sum(axis=0), self.events @ self.seen
        if self.measure.is_share:  # the rarer outcome counts, and its variance is binomial
            rarer = np.minimum(events, n - events), np.minimum(_LEAST_EVENTS, n / 2)
            seen, least = (count * (1 - count / n) for count in rarer)
        else:
            seen, least = events, _LEAST_EVENTS
        lacking = np.sum(np.maximum(least - seen, 0) * (self.event_size / n) ** 2)
        return replace(mean, se=math.hypot(mean.se, math.sqrt(lacking)))

    def average(self, values: Floats) -> float:
        """`mean` without its error."""
        if not self.is_estimable:
            return math.nan
        return float(self.weight @ values / (self.weight @ self.member))


@dataclass(frozen=True)
class Adjustment:
    """A study with the cross-fitted models that its scores need."""

    outcome: OutcomeModel  # with a column for each arm
    missing: MissingOutcomes | None
    propensity: Floats  # (n, arms)
    supported: Flags  # (n,): the rows with overlap

    @property
    def rows(self) -> Flags:
        """(n,): those that means are over. A late emulated trial cannot reach the horizon."""
        followed = self.outcome.study.followed
        return self.supported if followed is None else self.supported & followed.reaches()

    @cached_property
    def chances(self) -> Floats:
        """(n, arms): what the errors are divided by. It is `propensity` but for its extremes."""
        cohort = whole_cohort(self.outcome.study, self.missing)
        return counted_chances(self.propensity, cohort.treatment.arm, cohort.weight, self.supported)

    def scores(
        self,
        measures: list[Measure],
        target: Among = None,
        with_areas: bool = False,
        as_weights: bool = False,
    ) -> Iterator[ArmScores]:
        """The scores on each measure.

        `with_areas` adds the restricted mean survival after each survival, or the time lost.
        `as_weights` makes every row a member, and weights it by its chance of being one.
        """
        study, indicators = self.outcome.study, self.outcome.study.treatment.indicators
        followed, rows = study.followed, self.rows
        weight = whole_cohort(study, self.missing).weight * rows
        if followed is not None and not isinstance(target, int):  # an arm's rows are a fair sample
            weight = weight * followed.stands_for
        seen = (indicators == 1) & (study.used & rows)[:, None]
        if seen.sum(axis=0).min() < _LEAST_PER_ARM:
            raise NotEstimable(
                f"the rows with overlap do not hold {_LEAST_PER_ARM} patients of each arm"
            )
        if not _spans_clusters(seen, study.cluster):
            raise NotEstimable("all of one arm's patients are in one cluster")
        member, expected = self._membership(target)
        if as_weights:
            weight, member, expected = weight * expected, *np.ones((2, study.n))
        inverse = indicators * study.used[:, None] / self.chances * expected[:, None]
        if self.missing is not None:
            inverse /= self.missing.chance[:, None]
        # Rows without overlap enter no mean. Their scores are kept usable by a cap.
        inverse = np.minimum(inverse, inverse[weight > 0].max(axis=0))
        inverse *= weight @ member / (weight @ inverse)
        for measure, predicted, error, events in self.outcome.residuals(measures, with_areas):
            values = member[:, None] * predicted + inverse * error[:, None]
            size = measure.event_size(study.outcome)
            scores = ArmScores(
                measure, values, member, weight, study.cluster, seen, events, size, study.strata
            )
            yield scores if followed is None else scores.within(followed.reaches(measure.horizon))

    def _membership(self, target: Among) -> tuple[Floats, Floats]:
        """`ArmScores.member`, and its expectation given the covariates."""
        treatment, chances = self.outcome.study.treatment, self.chances
        if target is None:
            return np.ones(len(chances)), np.ones(len(chances))
        if isinstance(target, int):
            return treatment.indicators[:, target], chances[:, target]
        # With two arms this is e (1 - e), for the propensity e. The square has the same mean, and
        # is not moved by a small error in e.
        tilt = 1 / np.sum(1 / chances, axis=1)
        return (tilt / treatment.own(chances)) ** 2, tilt

    def scores_of(self, measure: Measure) -> ArmScores:
        """`scores` on one measure, for all rows."""
        return next(self.scores([measure]))


def _spans_clusters(seen: Flags, cluster: Integers) -> bool:
    """An arm's errors add up to 0, so one cluster alone shows nothing of their variance."""
    return all(np.ptp(cluster[rows]) > 0 for rows in seen.T)
