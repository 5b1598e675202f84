"""Cumulative incidence from a model for each cause. The first cause is the one of interest.

Within a short interval, the events are shared among the causes in proportion to their hazards.
"""

from collections.abc import Sequence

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
    events = np.concatenate([model.outcome.values[model.outcome.cause == 1] for model in models])
    ends = np.append(events[events < time], time)
    edges = np.unique(np.quantile(ends, np.linspace(0, 1, _INTERVALS + 1)[1:], method="lower"))
    before, incidence = np.ones(np.shape(etas)), np.zeros(np.shape(etas[0]))
    for edge in edges:
        after = survival_by_cause(models, etas, np.array([edge]))
        incidence += (before.prod(axis=0) - after.prod(axis=0)) * share_of_first(before, after)
        before = after
    return incidence
