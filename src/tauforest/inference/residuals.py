"""The cross-fitted outcome model on the outcome's own scale: its predictions and their errors."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from tauforest.checks import Floats, Integers
from tauforest.errors import NotEstimable
from tauforest.families.distribution import Distribution
from tauforest.inference.measures import Measure
from tauforest.inference.survival_errors import LifeTable
from tauforest.inputs.followed import Followed
from tauforest.inputs.study import Study


def check_plainly_observed(study: Study) -> None:
    """Raises NotEstimable unless the outcome has doubly robust scores."""
    if not study.outcome.is_plainly_observed:
        raise NotEstimable(
            "absolute effects need an outcome that is fully observed, or right-censored times; "
            "this one has left or interval censoring, or other truncation than delayed entry"
        )


class Residuals(NamedTuple):
    """One measure in the n rows."""

    measure: Measure
    predicted: Floats  # (n, treatments)
    error: Floats  # (n,): under the row's own treatment, allowing for censoring
    events: Floats | None  # (n,): how many the row was seen to have


@dataclass(frozen=True)
class OutcomeModel:
    """Held-out linear predictors under some treatments, of which each row got one."""

    study: Study
    etas: list[Floats]  # (n, treatments) on the internal scale: the outcome's, then any competing
    own: Integers  # (n,): the row's own column
    censoring_risk: Floats | None  # (n,), for times that are not an emulated trial's

    @cached_property
    def models(self) -> list[Distribution]:
        """The distributions that go with `etas`."""
        study = self.study
        return [
            outcome.family.distribution(outcome, study.weight, self._in_own(eta))
            for outcome, eta in zip([study.outcome, *study.competing], self.etas, strict=True)
        ]

    def predicted(self, measure: Measure, column: int) -> Floats:
        """(n,): the measure under one treatment."""
        return measure.predicted(self.models, [eta[:, column] for eta in self.etas])

    def residuals(self, measures: list[Measure], with_areas: bool = False) -> Iterator[Residuals]:
        """For each measure. `with_areas` adds the area under each curve, after its value."""
        if not self.study.outcome.is_time:
            return map(self._uncensored, measures)
        if len(measures) != 1:
            return self._censored(measures, with_areas)
        (measure,) = measures
        if (found := self._latest.get(measure)) is None:
            self._latest.clear()
            found = self._latest[measure] = list(self._censored(measures, with_areas=True))
        return iter(found[: 1 + with_areas])

    @cached_property
    def _latest(self) -> dict[Measure, list[Residuals]]:
        """Groups, rules and rankings all ask for one horizon, whose life table is slow to make."""
        return {}

    def _in_own(self, values: Floats) -> Floats:
        return values[np.arange(self.study.n), self.own]

    def _uncensored(self, measure: Measure) -> Residuals:
        outcome, family = self.study.outcome, self.study.outcome.family
        predicted, observed = self.under_each(measure), measure.observed(outcome)
        events = observed if measure.is_share else outcome.values if family.is_count else None
        return Residuals(measure, predicted, observed - self._in_own(predicted), events)

    def _censored(self, measures: list[Measure], with_areas: bool) -> Iterator[Residuals]:
        if self.study.followed is not None:
            yield from self._of_a_trial(self.study.followed, measures, with_areas)
            return
        assert self.censoring_risk is not None  # other times always have one
        times = [measure.horizon or 0.0 for measure in measures]
        table = LifeTable(self.study, self.models, self.etas, self.own, self.censoring_risk)
        for measure, state in zip(measures, table.until(times), strict=True):
            yield Residuals(measure, state.curve, state.error, self._events_by(state.time))
            if with_areas:
                events = self._events_by(state.time)
                yield Residuals(measure.area, state.area, state.area_error, events)

    def _of_a_trial(
        self, followed: Followed, measures: list[Measure], with_areas: bool
    ) -> Iterator[Residuals]:
        """An emulated trial's outcomes already allow for censoring, given the whole history."""
        outcome = self.study.outcome
        for measure in measures:
            time = measure.horizon or 0.0
            risk, lost = followed.incidence(outcome.values, outcome.is_telling, time)
            observed = {measure: risk if measure.is_incidence else 1 - risk}
            if with_areas:
                observed[measure.area] = lost if measure.is_incidence else time - lost
            for each, values in observed.items():
                predicted = self.under_each(each)
                error = values - self._in_own(predicted)
                yield Residuals(each, predicted, error, self._events_by(time))

    def _events_by(self, time: float) -> Floats:
        outcome = self.study.outcome
        return ((outcome.cause == 1) & (outcome.values <= time)).astype(float)

    def under_each(self, measure: Measure) -> Floats:
        """(n, treatments): `predicted` under each."""
        columns = range(self.etas[0].shape[1])
        return np.column_stack([self.predicted(measure, column) for column in columns])
