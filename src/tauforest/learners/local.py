"""The paper's estimator: grow on the likelihood, then maximise it under each query's weights.

See Dandl, Bender and Hothorn (2024), "Heterogeneous treatment effect estimation for observational
data using model-based forests".
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

import numpy as np

from tauforest.checks import Floats, Integers
from tauforest.core import newton
from tauforest.core.layout import Model
from tauforest.core.trees import predict
from tauforest.families.outcome import Outcome
from tauforest.learners.ensemble import Ensemble, grow
from tauforest.learners.problem import Problem


def _moments(score: Floats, curvature: Floats, contrast: Floats) -> Floats:
    """The per-row statistics whose forest-weighted sums give one Newton step in mu and tau."""
    weighted = curvature * contrast
    return np.column_stack([curvature, weighted, weighted * contrast, score, score * contrast])


def _newton_step(sums: Floats) -> Floats:
    """The step in tau from sums of `_moments`; NaN where the contrast does not vary."""
    on_mu, mixed, on_tau, mu_score, tau_score = sums.T
    with np.errstate(divide="ignore", invalid="ignore"):
        information = on_tau - mixed * mixed / on_mu
        step = (tau_score - mixed * mu_score / on_mu) / information
        return np.where(information > 1e-10 * on_tau, step, np.nan)


@dataclass(frozen=True)
class LocalForest:
    """A fitted model-based forest on the internal scale. It is a `Learner`."""

    ensemble: Ensemble
    outcome: Outcome
    table: Floats  # the core's input
    model: Model
    moments: Floats | None  # (n, 5), where one Newton step from the overall fit is exact
    penalised: bool  # is the fit to all rows?

    @classmethod
    def fit(cls, problem: Problem) -> Self:
        """Grow the trees."""
        study, base, contrast = problem.study, problem.base_model(), problem.centred_treatment
        overall = base.fit(problem.offset, contrast)
        table, model = base.table(problem.offset, contrast), base.model(overall.theta)
        moments = None
        if base.family.is_linear:
            moments = _moments(overall.score, overall.curvature, contrast)
        trees = grow(study, base, table, model, problem.options, problem.n_threads)
        return cls(trees, study.outcome, table, model, moments, overall.penalised)

    @property
    def node_fits(self) -> Integers:
        """See `Learner`."""
        return self.ensemble.node_fits

    def effects(
        self, x: Floats, identity: Integers | None, n_threads: int
    ) -> tuple[Floats, Integers]:
        """See `Learner`."""
        if self.moments is not None:
            step = _newton_step(self.ensemble.sums(x, identity, self.moments, n_threads))
            status = np.where(np.isnan(step), newton.FAILED, newton.CONVERGED)
            return self.model.start[-1] + step, status
        arguments = self.outcome.likelihood, self.table, self.model
        tau, status = self.ensemble.per_query(predict.refit, x, identity, n_threads, *arguments)
        return tau, status

    def after_change(
        self, x: Floats, identity: Integers, n_threads: int
    ) -> Callable[[Floats, int], Floats]:
        """See `Learner`."""
        return lambda changed, _: self.effects(changed, identity, n_threads)[0]

    def held_out_effects(self, x: Floats, n_threads: int) -> tuple[Floats, Integers]:
        """See `Learner`."""
        return self.effects(x, np.arange(len(x)), n_threads)
