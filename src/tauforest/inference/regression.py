"""Further columns in the base model, under a weak prior, with errors that hold for few rows."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from tauforest.checks import Floats
from tauforest.errors import NotEstimable
from tauforest.families.base_model import BaseFit, BaseModel, centred
from tauforest.inputs.clusters import sandwich
from tauforest.inputs.study import Study

_MOST_STEPS = 50
_TOLERANCE = 1e-6  # on the squared length of a step, in standard errors
_MOST_LEVERAGE = 0.9


@dataclass(frozen=True)
class Regression:
    """k coefficients, with two views of their errors.

    The robust one takes each row's noise from its own residual. Where a coefficient rests on few
    rows, their residuals can be small by chance, or because none had the event. So the model's own
    covariance, which takes the noise from all rows, is a floor.
    """

    coefficients: Floats  # (k,)
    loadings: Floats  # (n, k): how far a unit of each row's score moves them
    score: Floats  # (n,): raised by what the row's leverage has hidden
    robust_covariance: Floats
    model_covariance: Floats

    @classmethod
    def fit(
        cls, base: BaseModel, offset: Floats, columns: Floats, precision: Floats, study: Study
    ) -> Self:
        """eta = offset + mu + columns @ coefficients, whose normal prior has this `precision`."""
        if (fit := base.fit(offset)).penalised:
            raise NotEstimable("there are too few events for a curve along the dose")
        precision = precision * base.dispersion(fit, np.ones(study.n))
        coefficients, fit = _posterior_mode(base, offset, columns, precision, fit)
        curvature = np.abs(fit.curvature)
        shapes = centred(columns, curvature)
        gram = shapes.T @ (shapes * curvature[:, None]) + precision
        whitening = _inverse_root(gram)
        shapes = shapes @ whitening
        # Thresholds or a baseline hazard take more information than an intercept does.
        slopes, information = base.sensitivities(offset + columns @ coefficients, fit)
        crossed = shapes.T @ slopes
        left = np.eye(len(crossed)) - crossed @ np.linalg.pinv(information) @ crossed.T
        to_coefficients = _inverse_root(left).T @ whitening.T
        loadings = shapes @ to_coefficients
        leverage = (curvature * np.sum(shapes**2, axis=1)).clip(max=_MOST_LEVERAGE)
        score, n_clusters = fit.score / (1 - leverage), study.n_clusters
        robust = sandwich(loadings * score[:, None], study.cluster) * n_clusters / (n_clusters - 1)
        return cls(coefficients, loadings, score, robust, _scores_covariance(loadings, fit, study))

    def first(self, k: int) -> Self:
        """Only so many coefficients."""
        covariances = self.robust_covariance[:k, :k], self.model_covariance[:k, :k]
        return type(self)(
            self.coefficients[:k], self.loadings[:, :k].copy(), self.score, *covariances
        )

    def unseen_variance(self, gradient: Floats, study: Study) -> float:
        """By how much the robust variance of `gradient @ coefficients` is below its floor.

        A fitted risk near 0 leaves little variance by the model too. So the standard error is also
        at least what one more event would change.
        """
        floor = float(gradient @ self.model_covariance @ gradient)
        if not study.outcome.family.has_free_variance:
            squares = (study.weight * (self.loadings @ gradient)) ** 2
            floor = max(floor, float(np.average(squares, weights=squares + 1e-300)))
        return max(float(floor - gradient @ self.robust_covariance @ gradient), 0.0)


def _posterior_mode(
    base: BaseModel, offset: Floats, columns: Floats, precision: Floats, fit: BaseFit
) -> tuple[Floats, BaseFit]:
    """By Newton's method from `fit`, at coefficients of 0. A step that does not help is halved."""
    coefficients, loss = np.zeros(len(precision)), fit.loss
    for _ in range(_MOST_STEPS):
        curvature = np.abs(fit.curvature)
        shapes = centred(columns, curvature)
        slope = shapes.T @ fit.score - precision @ coefficients
        root = _inverse_root(shapes.T @ (shapes * curvature[:, None]) + precision)
        step = root @ (slope @ root)
        while step @ slope > _TOLERANCE * base.dispersion(fit, np.ones(offset.size)):
            tried = coefficients + step
            moved = base.fit(offset + columns @ tried, start=fit.theta)
            if (new_loss := moved.loss + float(tried @ precision @ tried) / 2) < loss:
                break
            step /= 2
        else:
            break
        coefficients, fit, loss = tried, moved, new_loss
    return coefficients, fit


def _scores_covariance(loadings: Floats, fit: BaseFit, study: Study) -> Floats:
    """Of `loadings.T @ score`, if all rows are as noisy, and each cluster's share a level."""
    curvature, cluster = np.abs(fit.curvature), study.cluster

    def of_pairs(values: Floats) -> float:
        return float(sandwich(values, cluster) - values @ values)

    has_clusters = study.n_clusters < study.used.sum()
    shared = max(of_pairs(fit.score) / of_pairs(curvature), 0.0) if has_clusters else 0.0
    noise = curvature * study.weight
    dispersion = max(fit.score @ fit.score - shared * curvature @ curvature, 0.0) / noise.sum()
    within = dispersion * loadings.T @ (loadings * noise[:, None])
    return within + shared * sandwich(loadings * curvature[:, None], cluster)


def _inverse_root(matrix: Floats) -> Floats:
    """R, such that R @ R.T is the inverse. The columns may be on very different scales."""
    scales = np.sqrt(matrix.diagonal())
    sizes, directions = np.linalg.eigh(matrix / np.outer(scales, scales))
    kept = sizes > 1e-12 * sizes.max()
    return directions[:, kept] / np.sqrt(sizes[kept]) @ directions[:, kept].T / scales[:, None]
