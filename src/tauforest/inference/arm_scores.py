"""Doubly robust scores: each row's own unbiased, noisy estimate of its outcome under each arm.

A score is the prediction for an arm, plus, if the row is in that arm, the prediction's error over
the chance of being there. See Robins, Rotnitzky and Zhao (1994).
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from tauforest.checks import Flags, Floats, Integers
from tauforest.errors import NotEstimable
from tauforest.families.distribution import Distribution
from tauforest.families.scales import EffectScale
from tauforest.inference.estimate import Estimate
from tauforest.inference.measures import Measure
from tauforest.inference.missing import MissingOutcomes, whole_cohort
from tauforest.inference.scores import Scores
from tauforest.inference.survival_errors import survival_until
from tauforest.inputs.sample import Sample

_LEAST_PER_ARM = 5  # rows with an outcome; with fewer, a standard error is far too small


@dataclass(frozen=True)
class ArmScores:
    """The scores of n rows on one measure, for a target population among them."""

    measure: Measure
    values: Floats  # (n, arms)
    member: Floats  # (n,): 1 for rows of the target population, and otherwise 0
    weight: Floats  # (n,): sampling weights, and 0 for rows without overlap
    cluster: Integers  # (n,)
    seen: Flags  # (n, arms): is the row in this arm, with overlap and a known outcome?
    events: Floats | None  # (n,): how many events the row was seen to have

    @property
    def difference(self) -> Floats:
        """(n,): treated less control."""
        return self.values[:, 1] - self.values[:, 0]

    def within(self, rows: Flags) -> "ArmScores":
        """The same, with all other rows left out of every mean."""
        return replace(self, weight=self.weight * rows, seen=self.seen & rows[:, None])

    @property
    def is_estimable(self) -> bool:
        """Are there enough rows in every arm, and at least two clusters?"""
        enough = self.seen.sum(axis=0).min() >= _LEAST_PER_ARM
        return bool(enough and np.ptp(self.cluster[self.weight > 0]) > 0)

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
        return replace(scores.mean(level), scale=scale)

    def effect(self, level: float) -> Estimate:
        """The mean difference."""
        return self.mean(self.difference, level, self.measure.difference.name)

    def average(self, values: Floats) -> float:
        """`mean` without its error."""
        if not self.is_estimable:
            return math.nan
        return float(self.weight @ values / (self.weight @ self.member))


def check_plainly_observed(sample: Sample) -> None:
    """Raises NotEstimable unless the outcome has doubly robust scores."""
    if not sample.outcome.is_plainly_observed:
        raise NotEstimable(
            "absolute effects need an outcome that is fully observed, or right-censored times; "
            "this one has left or interval censoring, or other truncation than delayed entry"
        )


@dataclass(frozen=True)
class Adjustment:
    """A sample with the cross-fitted models that its scores need."""

    sample: Sample
    missing: MissingOutcomes | None
    propensity: Floats  # (n, arms)
    eta_by_arm: Floats  # (n, arms), on the internal scale
    censoring_risk: Floats | None  # (n,), for times
    supported: Flags  # (n,): the rows with overlap

    def scores(
        self, measures: list[Measure], target: int | None = None, with_areas: bool = False
    ) -> Iterator[ArmScores]:
        """The scores on each measure, for the rows of arm `target`, or by default for all.

        `with_areas` adds the restricted mean survival after each survival.
        """
        sample, indicators = self.sample, self.sample.treatment.indicators
        weight = whole_cohort(sample, self.missing).weight * self.supported
        seen = (indicators == 1) & (sample.used & self.supported)[:, None]
        if seen.sum(axis=0).min() < _LEAST_PER_ARM:
            raise NotEstimable(
                f"the rows with overlap do not hold {_LEAST_PER_ARM} patients of each arm"
            )
        member = np.ones(sample.n) if target is None else indicators[:, target]
        inverse = indicators * sample.used[:, None] / self.propensity
        if target is not None:
            inverse *= self.propensity[:, [target]]
        if self.missing is not None:
            inverse /= self.missing.chance[:, None]
        # Rows without overlap enter no mean. Their scores are kept usable by a cap.
        inverse = np.minimum(inverse, inverse[weight > 0].max(axis=0))
        inverse *= weight @ member / (weight @ inverse)
        errors = self._survival(measures, with_areas) if sample.outcome.is_time else None
        for measure, predicted, error, events in errors or map(self._uncensored, measures):
            values = member[:, None] * predicted + inverse * error[:, None]
            yield ArmScores(measure, values, member, weight, sample.cluster, seen, events)

    def scores_of(self, measure: Measure) -> ArmScores:
        """`scores` on one measure, for all rows."""
        return next(self.scores([measure]))

    @cached_property
    def model(self) -> Distribution:
        """The outcome's distribution that goes with `eta_by_arm`."""
        sample = self.sample
        own = self.eta_by_arm[np.arange(sample.n), sample.treatment.arm]
        return sample.outcome.family.distribution(sample.outcome, sample.weight, own)

    def _uncensored(self, measure: Measure) -> tuple[Measure, Floats, Floats, Floats | None]:
        outcome, family = self.sample.outcome, self.sample.outcome.family
        predicted = np.column_stack([measure.predicted(self.model, e) for e in self.eta_by_arm.T])
        values = outcome.values
        if measure.threshold is not None:
            values = (values > measure.threshold).astype(float)
        observed = values / np.exp(outcome.shift) if family.takes_exposure else values
        error = observed - predicted[np.arange(self.sample.n), self.sample.treatment.arm]
        return measure, predicted, error, values if measure.is_share or family.is_count else None

    def _survival(
        self, measures: list[Measure], with_areas: bool
    ) -> Iterator[tuple[Measure, Floats, Floats, Floats | None]]:
        assert self.censoring_risk is not None  # times always have one
        outcome, times = self.sample.outcome, [measure.horizon or 0.0 for measure in measures]
        states = survival_until(
            self.sample, self.model, self.eta_by_arm, self.censoring_risk, times
        )
        for measure, state in zip(measures, states, strict=True):
            events = ((outcome.cause == 1) & (outcome.values <= state.time)).astype(float)
            yield measure, state.survival, state.error, events
            if with_areas:
                area = Measure(f"restricted mean survival to {state.time:g}", False)
                yield area, state.area, state.area_error, events
