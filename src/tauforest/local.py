"""The paper's estimator: grow on the likelihood, then maximise it under each query's weights."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from tauforest.base_model import BaseModel
from tauforest.checks import Floats
from tauforest.core import newton, predict
from tauforest.core.layout import Model
from tauforest.design import Design
from tauforest.ensemble import Ensemble, Growth, Integers, grow
from tauforest.families import Outcome


def moments(score: Floats, curvature: Floats, v: Floats) -> Floats:
    """The per-row statistics whose forest-weighted sums give one Newton step in mu and tau."""
    return np.column_stack([curvature, curvature * v, curvature * v * v, score, score * v])


def newton_step(sums: Floats) -> tuple[Floats, Floats]:
    """The steps in mu and tau from sums of `moments`; NaN where v does not vary."""
    c, cv, cvv, s, sv = sums.T
    with np.errstate(divide="ignore", invalid="ignore"):
        spread = cvv - cv * cv / c
        tau = np.where(spread > 1e-10 * cvv, (sv - cv * s / c) / spread, np.nan)
        return (s - tau * cv) / c, tau


@dataclass(frozen=True)
class LocalForest:
    """A fitted forest on the internal scale."""

    ensemble: Ensemble
    outcome: Outcome
    table: Floats
    model: Model
    moments: Floats | None  # where one Newton step from the overall fit is exact
    penalised: bool  # is the fit to all rows?

    @classmethod
    def fit(
        cls, design: Design, outcome: Outcome, offset: Floats, v: Floats, growth: Growth
    ) -> Self:
        base = BaseModel(outcome, design.weight)
        overall = base.fit(offset, v)
        table, model = base.table(offset, v), base.model(overall.theta)
        exact = moments(overall.score, overall.curvature, v) if outcome.is_linear else None
        trees = grow(design, base, table, model, growth)
        return cls(trees, outcome, table, model, exact, overall.penalised)

    @property
    def node_fits(self) -> Integers:
        return self.ensemble.node_fits

    def effects(
        self, x: Floats, identity: Integers | None, n_threads: int
    ) -> tuple[Floats, Integers]:
        """tau and the status of its fit, per query."""
        if self.moments is not None:
            step = newton_step(self.ensemble.sums(x, identity, self.moments, n_threads))[1]
            status = np.where(np.isnan(step), newton.FAILED, newton.CONVERGED)
            return self.model.start[-1] + step, status
        arguments = self.outcome.likelihood, self.table, self.model
        tau, status = self.ensemble.per_query(predict.refit, x, identity, n_threads, *arguments)
        return tau, status
