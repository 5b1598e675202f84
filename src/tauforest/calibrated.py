"""The calibrated estimator: a constant, an additive model and two forests, stacked.

All work on Robinson's model, eta = offset + tau(x) v. Each candidate's held-out predictions get
the weight that the likelihood supports, so that noise gets none. docs/calibrated.md has more.
"""

import math
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy.optimize import lsq_linear
from threadpoolctl import threadpool_limits

from tauforest.additive import Additive, Learner
from tauforest.base_model import BaseModel, Fit, centred, unit_totals
from tauforest.checks import Floats
from tauforest.design import N_FOLDS, Design
from tauforest.ensemble import Ensemble, Growth, Integers, grow
from tauforest.families import Outcome
from tauforest.threads import in_parallel

_RIDGE = 0.1  # of a typical query's information; it tames steps where there is little
_MISSED = 0.5  # of the variance that the forests add, taken to be still unexplained
_CHANCE_GAIN = 2.0  # in deviance; twice the usual 1, because rows predict one another
_FLIPS = 6  # random signs on the scores, which show how much a forest varies by chance
# The additive model shrinks itself, so its weight is expected near 1, and a forest's near 0.
_PRIOR_WEIGHTS, _PRIOR_SD, _LARGEST_WEIGHT = np.array([1.0, 0.0, 0.0]), 0.4, 1.5


@dataclass(frozen=True)
class StepForest:
    """A forest that predicts one Newton step in tau, from the fit that it was grown on."""

    ensemble: Ensemble
    statistics: Floats  # per training row: its information on tau, and its score
    ridge: float

    @classmethod
    def fit(
        cls, design: Design, base: BaseModel, offset: Floats, v: Floats, growth: Growth
    ) -> tuple[Self, Floats, float]:
        """The forest, its out-of-bag steps, and the variance that they have by chance."""
        fit = base.fit(offset, v)
        ensemble = grow(design, base, base.table(offset, v), base.model(fit.theta), growth)
        information, score = np.abs(fit.curvature) * v * v, fit.score * v
        signs = np.random.default_rng(growth.seed).choice([-1, 1], (design.unit.max() + 1, _FLIPS))
        statistics = np.column_stack([information, score, signs[design.unit] * score[:, None]])
        sums = ensemble.sums(design.x, np.arange(design.n), statistics, growth.n_threads)
        ridge = _RIDGE * float(sums[:, 0].mean()) + 1e-12
        steps = sums[:, 1:] / (sums[:, :1] + ridge)
        noise = float(steps[:, 1:].var(axis=0).mean())
        return cls(ensemble, statistics[:, :2].copy(), ridge), steps[:, 0], noise

    def predict(self, x: Floats, identity: Integers | None, n_threads: int) -> Floats:
        information, score = self.ensemble.sums(x, identity, self.statistics, n_threads).T
        return score / (information + self.ridge)


@dataclass(frozen=True)
class Calibrated:
    """A fitted stack on the internal scale."""

    offset: Floats
    v: Floats
    constant: float
    additive: Additive
    centre: float  # of the additive model's predictions
    forests: list[StepForest]  # those with a weight
    forest_weights: Floats
    weights: Floats  # of the additive model, Robinson's forest and the residual forest
    candidates: Floats  # their held-out predictions for the training rows
    floor: float  # the variance that all predictions share
    theta: Floats
    node_fits: Integers
    penalised: bool

    @classmethod
    def fit(
        cls, design: Design, outcome: Outcome, offset: Floats, v: Floats, growth: Growth
    ) -> Self:
        base = BaseModel(outcome, design.weight)
        with threadpool_limits(1, "blas"):  # its results depend on its number of threads
            additive, held_out = _cross_fit_additive(design, outcome, offset, v, growth)
            coarse = with_leaves(growth, design, 1)
            fine = replace(with_leaves(growth, design, 3), seed=growth.seed + 1)
            first, step, noise = StepForest.fit(design, base, offset, v, coarse)
            second, rest, fine_noise = StepForest.fit(design, base, offset + held_out * v, v, fine)
            candidates = np.column_stack([held_out, step, rest])
            weights, doubt, fit = _stack(base, offset, v, candidates, design.unit)
            centre = np.average(additive.predict(design.x)[:, 0], weights=design.weight)
        # A forest shrunk by w keeps an error variance of w times its noise, bias included. And
        # where the forests find much that the additive model lacks, they are likely to miss more.
        chance = (weights[1:] + doubt[1:]) @ np.array([noise, fine_noise])
        floor = max(chance, _MISSED * _variance_beyond(candidates @ weights, held_out))
        kept = np.flatnonzero(weights[1:])
        return cls(
            offset,
            v,
            fit.tau,
            additive,
            float(centre),
            [(first, second)[k] for k in kept],
            weights[1:][kept],
            weights,
            candidates,
            float(floor),
            fit.theta,
            first.ensemble.node_fits + second.ensemble.node_fits,
            fit.penalised,
        )

    @property
    def held_out(self) -> Floats:
        """tau for the training rows, from candidates that never saw them."""
        return self.constant + self.candidates @ self.weights

    def effects(self, x: Floats, identity: Integers | None, n_threads: int) -> Floats:
        tau = self.constant + self.weights[0] * (self.additive.predict(x)[:, 0] - self.centre)
        for forest, weight in zip(self.forests, self.forest_weights, strict=True):
            tau += weight * forest.predict(x, identity, n_threads)
        return tau

    def squared_error(self, x: Floats) -> Floats:
        """The estimates' expected squared error: noise, and what shrinking may have hidden."""
        hidden = max(1 - self.weights.sum(), 0) * (self.additive.predict(x)[:, 0] - self.centre)
        return self.floor + self.additive.variance(x) + hidden**2


def with_leaves(growth: Growth, design: Design, divisor: int) -> Growth:
    """Leaves of at least sqrt(n) / divisor rows."""
    size = math.isqrt(np.count_nonzero(design.weight)) // divisor
    return replace(growth, rules=growth.rules._replace(min_leaf=max(growth.rules.min_leaf, size)))


def _cross_fit_additive(
    design: Design, outcome: Outcome, offset: Floats, v: Floats, growth: Growth
) -> tuple[Additive, Floats]:
    """The model of all rows, and each row's centred prediction from the other folds."""
    learner, fold_of = Learner.prepare(design, outcome, offset, v), design.folds(growth.seed)

    def without(k: int) -> Additive:
        return learner.fit(fold_of != k, [growth.seed, k + 1], uncertainty=k < 0)

    full, *others = in_parallel(without, range(-1, N_FOLDS), growth.n_threads, "Effect model")
    held_out = np.zeros(design.n)
    for k, model in enumerate(others):
        held_out[fold_of == k] = centred(model.predict(design.x)[:, 0], design.weight)[fold_of == k]
    return full, held_out


def _stack(
    base: BaseModel, offset: Floats, v: Floats, candidates: Floats, unit: Integers
) -> tuple[Floats, Floats, Fit]:
    """Non-negative weights by penalised likelihood, their standard errors, and the fit."""
    weights, prior = np.zeros(candidates.shape[1]), np.eye(candidates.shape[1]) / _PRIOR_SD**2
    constant = fit = base.fit(offset, v)
    for _ in range(4):
        information = np.abs(fit.curvature) * v * v
        shapes = centred(candidates, information)
        dispersion = base.dispersion(fit, v) * _cluster_effect(
            shapes.sum(axis=1) * fit.score * v, unit
        )
        gram = shapes.T @ (shapes * information[:, None]) / dispersion
        target = shapes.T @ (fit.score * v) / dispersion + gram @ weights + prior @ _PRIOR_WEIGHTS
        root = np.linalg.cholesky(gram + prior)
        bounds = (0, _LARGEST_WEIGHT)
        weights = lsq_linear(root.T, np.linalg.solve(root, target), bounds, method="bvls").x
        fit = base.fit(offset + candidates @ weights * v, v)
    # No weight unless the gain exceeds what chance would give, and full weight soon after.
    gain = 2 * (constant.loss - fit.loss) / dispersion
    weights = weights * (1 - (_CHANCE_GAIN / max(gain, _CHANCE_GAIN)) ** 2)
    doubt = np.sqrt(np.diag(np.linalg.inv(gram + prior)))
    return weights, doubt, base.fit(offset + candidates @ weights * v, v)


def _cluster_effect(scores: Floats, unit: Integers) -> float:
    """By how much clusters inflate the variance of the scores' sum."""
    scores = scores - scores.mean()
    return max(float(np.sum(unit_totals(scores, unit) ** 2) / (scores @ scores + 1e-300)), 1.0)


def _variance_beyond(values: Floats, known: Floats) -> float:
    """The variance of the values that a line in `known` leaves."""
    covariance = np.cov(values, known)
    return float(covariance[0, 0] - covariance[0, 1] ** 2 / (covariance[1, 1] + 1e-300))
