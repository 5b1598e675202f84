"""Cumulative incidence from a model for each cause, and sums like it. The first is of interest.

Within a short interval, the events are shared among the causes in proportion to their hazards.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from tauforest.checks import Floats
from tauforest.families.distribution import Distribution

_INTERVALS = 24  # with equal numbers of events


def survival_by_cause(models: Sequence[Distribution], etas: Sequence[Floats], t: Floats) -> Floats:
    """(causes, ...): exp of minus each cause's cumulative hazard. Survival is their product."""
    return np.array([m.above(eta, t) for m, eta in zip(models, etas, strict=True)]).clip(1e-12)


def share_of_first(before: Floats, after: Floats) -> Floats:
    """The first cause's share of the events between two values of `survival_by_cause`."""
    hazards = np.log(before / after).clip(0)
    return hazards[0] / (hazards.sum(axis=0) + 1e-300)


class Tally(NamedTuple):
    """A measure as a start, plus a weight for the first cause's event in each of some intervals."""

    start: float
    edges: Floats  # the intervals' upper ends
    weights: Floats

    @classmethod
    def of_incidence(cls, models: Sequence[Distribution], time: float) -> "Tally":
        """The chance of the first cause by `time`."""
        events = _event_times(models)
        ends = np.append(events[events < time], time)
        edges = np.unique(np.quantile(ends, np.linspace(0, 1, _INTERVALS + 1)[1:], method="lower"))
        return cls(0.0, edges, np.ones(edges.size))

    @classmethod
    def of_time_lost(cls, models: Sequence[Distribution], time: float) -> "Tally":
        """The area under that chance. An interval's events come at the mean time of those seen."""
        edges, events = cls.of_incidence(models, time).edges, _event_times(models)
        events = events[events <= time]
        index = np.searchsorted(edges, events)
        counts = np.bincount(index, minlength=edges.size)
        seen = np.bincount(index, events, edges.size) / counts.clip(1)
        middles = (edges + np.append(0, edges[:-1])) / 2
        return cls(0.0, edges, time - np.where(counts > 0, seen, middles))

    def taken_from(self, whole: float) -> "Tally":
        """`whole` less this measure."""
        return Tally(whole - self.start, self.edges, -self.weights)

    def value(self, models: Sequence[Distribution], etas: Sequence[Floats]) -> Floats:
        """(m,): given each cause's linear predictors (m,)."""
        parts = (weight * rise for _, weight, rise, _ in self.steps(models, etas))
        return sum(parts, np.full(np.shape(etas[0]), self.start))

    def steps(
        self, models: Sequence[Distribution], etas: Sequence[Floats]
    ) -> Iterator[tuple[Floats, float, Floats, Floats]]:
        """Each interval's end (1,) and weight; its chance of the first cause; survival after."""
        before = np.ones(np.shape(etas))
        for edge, weight in zip(self.edges[:, None], self.weights, strict=True):
            after = survival_by_cause(models, etas, edge)
            survival = after.prod(axis=0)
            rise = (before.prod(axis=0) - survival) * share_of_first(before, after)
            yield edge, weight, rise, survival
            before = after


def _event_times(models: Sequence[Distribution]) -> Floats:
    return np.concatenate([model.outcome.values[model.outcome.cause == 1] for model in models])
