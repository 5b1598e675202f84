"""Any family's likelihood as weighted least squares near a fit, as in Fisher's scoring."""

from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tauforest.checks import Floats, Integers
from tauforest.families.base_model import BaseModel
from tauforest.inputs.clusters import cluster_totals
from tauforest.inputs.study import Study
from tauforest.learners.priors import PRIORS
from tauforest.learners.rows import Subsample
from tauforest.learners.variance import outlier_weights, relative_precision


class Quadratic(NamedTuple):
    """The log-likelihood near `eta`, scaled so that it can be taken at face value. All are (n,)."""

    eta: Floats
    score: Floats
    curvature: Floats


def raised_curvature(curvature: Floats, score: Floats) -> Floats:
    """An unexpected event has a large score and next to no curvature. Unless that is raised, a
    parabola promises unlimited gains from chasing it.
    """
    return np.maximum(curvature, np.abs(score) / PRIORS.longest_pull)


class WorkingModel:
    """Makes quadratic models of one likelihood. It must not be shared between threads."""

    def __init__(
        self,
        study: Study,
        part: Subsample,
        cluster: Integers,
        features: NDArray[np.floating] | None = None,
        by_arm: bool = False,
    ) -> None:
        """For the m rows of `part`. `cluster` is of all n rows.

        Clustering and uneven noise are judged along the `features`, (k, m), by default the
        covariates. If `by_arm`, the noise may also depend on the treatment.
        """
        rows, self.stands_for = part.rows, part.stands_for
        self.own_weight, self.cluster = study.weight[rows], cluster[rows]
        self.base = BaseModel(study.outcome.take(rows), self.own_weight, self.stands_for)
        self.weight = self.own_weight * self.stands_for
        self.features = np.nan_to_num(study.x[rows].T) if features is None else features
        self.contrasts = list(study.treatment.contrasts[rows].T) if by_arm else []
        self.arm = study.treatment.arm[rows] * by_arm
        self.probes = None
        if np.unique(self.cluster).size < rows.size:
            probes = self.features[: PRIORS.most_probes]
            self.probes = probes - probes.mean(axis=1, keepdims=True)
        self.theta: Floats | None = None

    def expand(self, eta: Floats, n_parameters: float = 0.0, uneven: bool = False) -> Quadratic:
        """Fit the family's own parameters at `eta`, and give the quadratic model there.

        Scores and curvatures are divided by the dispersion, which holds the normal family's
        variance, overdispersion, and the cost of unequal weights and of clusters. Residuals of a
        fit with `n_parameters` are smaller than errors, and that is allowed for. If `uneven`, a
        free variance may depend on eta and on the features, and outliers count less.
        """
        fit = self.base.fit(eta, start=self.theta)
        self.theta, family, used = fit.theta, self.base.family, self.weight > 0
        curvature = np.abs(fit.curvature) + 1e-12 * used
        precision, trust = np.ones(eta.size), self._trust.copy()
        if uneven and family.has_free_variance:
            residual = fit.score / np.sqrt(curvature * self.weight)
            self._sources_of_noise[-1] = eta
            precision = relative_precision(residual, self._sources_of_noise)
            standardised = residual[used] * np.sqrt(precision[used])
            trust[used] = np.minimum(trust[used], outlier_weights(standardised))
        precision *= trust
        spread = np.sum((precision * fit.score**2)[used] / self.weight[used]) / curvature.sum()
        spread /= max(1 - n_parameters / used.sum(), 0.5)
        if not family.has_free_variance:
            spread = 1.0 if family.has_exact_variance else max(spread, 1.0)
        if not family.has_exact_variance:
            precision /= self._excess_noise(precision * fit.score**2 / max(spread, 1e-6), curvature)
        dispersion = max(spread, 1e-6) * np.average(self.own_weight, weights=curvature)
        squares = fit.score**2 + 1e-300
        dispersion *= squares.sum() / np.sum(squares / self.stands_for)
        dispersion *= self._design_effect(fit.score)
        if not family.is_linear:
            raised = raised_curvature(curvature, fit.score)
            curvature = raised * curvature.sum() / raised.sum()
        precision /= dispersion
        return Quadratic(eta, fit.score * precision, curvature * precision)

    @cached_property
    def _trust(self) -> Floats:
        """(m,): less than 1 for a wild outcome. A fit that had chased it would hide it."""
        trust, base = np.ones(self.weight.size), self.base
        if base.family.has_free_variance:
            values = base.outcome.values
            trust[base.rows] = outlier_weights(values - np.median(values), PRIORS.wild_reach)
        return trust

    @cached_property
    def _sources_of_noise(self) -> NDArray[np.float32]:
        """The features and the contrasts, and a last line for eta."""
        lines = [self.features, *self.contrasts, np.zeros(self.weight.size)]
        return np.vstack(lines, dtype=np.float32)

    def _excess_noise(self, squares: Floats, curvature: Floats) -> Floats:
        """(m,): the arm's variance over the assumed one, in an arm that is far noisier; else 1.

        `squares` are the squared scores over the assumed variance. A large, quiet arm sets that
        variance, and a model that believed it would fit a small arm's rows one by one.
        """
        seen = np.bincount(self.arm, squares / np.where(self.weight > 0, self.weight, 1))
        excess = seen / (np.bincount(self.arm, curvature) + 1e-300)
        return np.where(excess > PRIORS.noisy_arm, excess, 1.0)[self.arm]

    def _design_effect(self, score: Floats) -> float:
        """By how much clusters inflate the variance of a typical covariate's score."""
        if self.probes is None:
            return 1.0
        products = (self.probes * score).T
        clustered = np.sum(cluster_totals(products, self.cluster) ** 2, axis=0)
        return max(float(np.median(clustered / (np.sum(products**2, axis=0) + 1e-300))), 1.0)
