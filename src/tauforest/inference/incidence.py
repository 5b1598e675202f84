"""Cumulative incidence from a model for each cause. The first cause is the one of interest.

Within a short interval, the events are shared among the causes in proportion to their hazards.
"""

from collections.abc import Iterator, Sequence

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


def cumulative_incidence(
    models: Sequence[Distribution], etas: Sequence[Floats], time: float
) -> Floats:
    """(m,): the chance of the first cause by `time`, given each cause's linear predictors (m,)."""
    return sum(_rises(models, etas, _edges(models, time)), np.zeros(np.shape(etas[0])))


def area_under(
    models: Sequence[Distribution], etas: Sequence[Floats], time: float, of_incidence: bool
) -> Floats:
    """(m,): under that incidence from 0 to `time`, or else under the survival of one cause.

    An interval's events are taken to come at the mean time of those that were seen in it.
    """
    edges, events = _edges(models, time), _event_times(models)
    index = np.searchsorted(edges, events[events <= time])
    counts = np.bincount(index, minlength=edges.size)
    seen = np.bincount(index, events[events <= time], edges.size) / counts.clip(1)
    when = np.where(counts > 0, seen, (edges + np.append(0, edges[:-1])) / 2)
    lost = sum(rise * (time - t) for rise, t in zip(_rises(models, etas, edges), when, strict=True))
    return np.asarray(lost if of_incidence else time - lost)


def _event_times(models: Sequence[Distribution]) -> Floats:
    return np.concatenate([model.outcome.values[model.outcome.cause == 1] for model in models])


def _edges(models: Sequence[Distribution], time: float) -> Floats:
    events = _event_times(models)
    ends = np.append(events[events < time], time)
    return np.unique(np.quantile(ends, np.linspace(0, 1, _INTERVALS + 1)[1:], method="lower"))


def _rises(
    models: Sequence[Distribution], etas: Sequence[Floats], edges: Floats
) -> Iterator[Floats]:
    """The chance of the first cause in each interval, (m,)."""
    before = np.ones(np.shape(etas))
    for edge in edges:
        after = survival_by_cause(models, etas, np.array([edge]))
        yield (before.prod(axis=0) - after.prod(axis=0)) * share_of_first(before, after)
        before = after
