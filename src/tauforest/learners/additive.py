"""A sparse additive model with pairwise products, under any family's likelihood.

eta = offset + the sum over *parts* of multiplier(row) * f(x). A multiplier is 1 for a prognostic
part and the centred treatment for an effect. Each f has a constant, every covariate's `Term`, and
products among the strongest covariates. The estimate is the posterior mean under the prior
of `core.gibbs`, in a quadratic model of the loss that is renewed a few times.

With few rows for its columns the model could fit the noise, which would then seem smaller, and
so on until it fitted every row. So its prior is made sparser until the rows' leverage is low.
"""

from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self

import numpy as np
from scipy import sparse

from tauforest.checks import Flags, Floats, Integers
from tauforest.core import gibbs
from tauforest.errors import NotEstimable
from tauforest.families.base_model import BaseFit, BaseModel
from tauforest.inputs.clusters import sandwich
from tauforest.inputs.study import Study
from tauforest.learners.columns import (
    CONSTANT,
    N_KINDS,
    Columns,
    prognostic_covariates,
    strongest_pairs,
)
from tauforest.learners.posterior import Posterior, left_out
from tauforest.learners.priors import PRIORS
from tauforest.learners.rows import Subsample, in_chunks
from tauforest.learners.terms import Term, terms_of
from tauforest.learners.working import Quadratic, WorkingModel, raised_curvature

_CHUNK = 6000  # rows whose columns are held at once
_THINNING = 3  # of the draws, for held-out predictions
_LEVERAGE_DRAWS = 30
# Dirichlet counts, a row for each kind of column and then for each again as prognostic. The last
# kind is the constant.
_PRIOR = np.array(
    [
        [odds, *PRIORS.size_counts]
        for by_kind in (PRIORS.odds_against, PRIORS.odds_if_prognostic)
        for odds in (*by_kind, 1.0)
    ]
)


@dataclass(frozen=True)
class Additive:
    """A fitted model on the internal scale."""

    columns: Columns
    coefficients: Floats  # one column per part
    theta: Floats  # the base model's own parameters
    covariance: Floats  # of the last part's coefficients; empty unless it was asked for

    def predict(self, x: Floats) -> Floats:
        """Each part's f, one column each."""
        return in_chunks(lambda some: self.columns.at(some) @ self.coefficients, x, _CHUNK)

    def about_its_mean(self, x: Floats) -> Self:
        """With `variance` that of the last part less its mean over the rows `x`."""
        centring = np.eye(len(self.covariance))
        centring[0] -= self.columns.at(x).mean(axis=0)  # the first column is the constant
        return replace(self, covariance=centring @ self.covariance @ centring.T)

    def spread(self, x: Floats) -> Floats:
        """(m, d): a square root of the posterior covariance of the last part's f."""
        sizes, directions = np.linalg.eigh(self.covariance)
        return self.columns.at(x) @ (directions * np.sqrt(sizes.clip(0)))

    def variance(self, x: Floats) -> Floats:
        """The posterior variance of the last part's f."""

        def in_rows(some: Floats) -> Floats:
            matrix = self.columns.at(some)
            return np.sum(matrix @ self.covariance * matrix, axis=1)

        return in_chunks(in_rows, x, _CHUNK)


@dataclass(frozen=True)
class AdditiveFitter:
    """An additive model's data, ready to be fitted to any of the rows."""

    study: Study
    offset: Floats
    multipliers: Floats  # one column per part
    terms: list[Term]

    @classmethod
    def prepare(cls, study: Study, offset: Floats, *multipliers: Floats | float) -> Self:
        """One part for each multiplier, which is (n,) or a number."""
        by_part = np.column_stack([np.broadcast_to(m, study.n) for m in multipliers])
        return cls(study, offset, by_part, terms_of(study))

    def fit(self, used: Flags, seed: int | list[int], uncertainty: bool = False) -> Additive:
        """Fit to the rows in `used`. With `uncertainty`, also keep the posterior covariance."""
        return self._fit(used, seed, uncertainty).model

    def held_out(self, cluster: Integers, seed: int | list[int]) -> tuple[Additive, Floats]:
        """The model of all rows, and its parts (n, parts) in each row without the row's cluster."""
        study = self.study
        model, part, matrix, draws, inflation = self._fit(study.used, seed, uncertainty=True)
        some, rows, known = draws[::_THINNING], part.rows, part.with_mates(cluster)
        roots = ((some - some.mean(axis=0)) / np.sqrt(len(some))).astype(np.float32)
        roots = roots.T.reshape(self.multipliers.shape[1], -1, len(some))
        multipliers = self.multipliers[rows]
        parts = matrix @ model.coefficients if rows.size == study.n else model.predict(study.x)

        def posterior(chosen: Integers) -> Posterior:
            is_fitted = chosen.max() < rows.size
            columns = matrix[chosen] if is_fitted else model.columns.at(study.x[known[chosen]])
            return Posterior(parts[known[chosen]].T, columns.astype(np.float32) @ roots)

        # The posterior took the rows as independent, so just as much must be divided out of it.
        working = WorkingModel(study, part, np.arange(study.n))
        eta = self.offset[rows] + np.sum(parts[rows] * multipliers, axis=1)
        _, score, curvature = working.expand(eta)
        quadratic = Quadratic(eta, score / inflation, curvature / inflation)
        parts[known] = left_out(posterior, multipliers.T, quadratic, cluster[known]).T
        return model, parts

    def _fit(self, used: Flags, seed: int | list[int], uncertainty: bool) -> "_Fitted":
        random, by_arm = np.random.default_rng(seed), bool(np.ptp(self.multipliers[:, -1]))
        used = used & self.study.used
        part = Subsample.draw(self.study, used, PRIORS.additive_most_rows, by_arm, random)
        rows, is_large = part.rows, self.study.is_large and uncertainty  # only the default asks
        outcome, weight = self.study.outcome.take(rows), self.study.weight[rows]
        # Truncation can lead a model without covariates far astray, so the first pass ignores it.
        base = BaseModel(outcome.family.untruncated(outcome), weight, part.stands_for)
        x, offset, multipliers = self.study.x[rows], self.offset[rows], self.multipliers[rows]
        eta, fit = offset, base.fit(offset)
        columns = self._screened(x, fit.score[:, None] * multipliers)
        matrix = columns.at(x)
        if offset.any():
            noise = base.dispersion(fit, np.ones(rows.size)) / np.abs(fit.curvature).sum()
            prognostic = prognostic_covariates(columns, matrix, offset, noise)
            columns = replace(columns, prognostic=prognostic)
        beta = np.zeros((matrix.shape[1], multipliers.shape[1]))
        sparsities = [(1.0, PRIORS.most_mean_leverage), *PRIORS.sparser]
        leverage, inflation = 0.0, 1.0
        allowed = 0.0 if uncertainty else PRIORS.leverage_in_folds

        def posterior(n_draws: int) -> tuple[Floats, Floats, "_Quadratic"]:
            """Its mean and draws near the present fit. A prior that fails is not tried again."""
            nonlocal leverage
            while True:
                sparsity, most_leverage = sparsities[0]
                quadratic = _Quadratic(
                    base, eta, fit, columns, matrix, multipliers, sparsity, leverage
                )
                mean, draws = quadratic.sample(beta, n_draws, random, is_large)
                if (new := quadratic.leverage(draws)) <= max(most_leverage, allowed):
                    leverage = new
                    return mean, draws, quadratic
                sparsities.pop(0)

        for count in range(PRIORS.most_passes):
            if count == 1:
                base = BaseModel(outcome, weight, part.stands_for)
                fit = base.fit(eta, start=fit.theta)
                columns = replace(columns, pairs=strongest_pairs(columns, matrix, beta))
                matrix = columns.at(x)
                beta = np.pad(beta, ((0, len(columns.pairs)), (0, 0)))
            step = posterior(400 if uncertainty else 60)[0] - beta
            change, before = np.sum(matrix @ step * multipliers, axis=1), fit
            noise = PRIORS.sampler_noise * base.dispersion(fit, multipliers[:, 0])
            share, fit = _damped(base, eta, change, fit, noise)
            beta, eta = beta + share * step, eta + share * change
            if count > 0 and before.loss - fit.loss < noise:
                break
        covariance = draws = np.zeros((0, 0))
        if uncertainty:
            mean, draws, quadratic = posterior(1500)
            dispersion, inflation = quadratic.dispersion, quadratic.inflation
            change = np.sum(matrix @ (mean - beta) * multipliers, axis=1)
            beta = mean - (1 - _damped(base, eta, change, fit, noise)[0]) * (mean - beta)
            score, last = fit.score * multipliers[:, -1] / dispersion, draws[:, -len(beta) :]
            covariance = _with_clusters(last, matrix, score, self.study.cluster[rows])
        return _Fitted(
            Additive(columns, beta, fit.theta, covariance), part, matrix, draws, inflation
        )

    def _screened(self, x: Floats, scores: Floats) -> Columns:
        sizes = np.array([term.kinds.size for term in self.terms])
        variables = np.arange(sizes.size)
        room = min(PRIORS.most_columns, PRIORS.most_coefficients // scores.shape[1])
        if sizes.sum() > room:
            standard = scores / (scores.std(axis=0) + 1e-300)
            strength = [np.sum((t.at(x[:, j]).T @ standard) ** 2) for j, t in enumerate(self.terms)]
            best = np.argsort(np.negative(strength), kind="stable")
            variables = np.sort(best[np.cumsum(sizes[best]) <= room])
        return Columns(
            [self.terms[j] for j in variables], variables, np.zeros((0, 4), np.int64), variables[:0]
        )


class _Fitted(NamedTuple):
    model: Additive
    part: Subsample  # that it was fitted to
    matrix: Floats  # the columns in those rows
    draws: Floats  # of all coefficients, with the parts end to end
    inflation: float  # of the noise, as in `_Quadratic`


class _Quadratic:
    """The loss near a fit as a quadratic in the coefficients, with theta profiled out.

    `sparsity` is a factor on the prior's odds against each term. Above 1 the rows are few for the
    model. The noise is then inflated, since the fit's `leverage` has made its residuals too small.
    And the loss is far from a parabola, so a steeper one is taken, which promises less.
    """

    def __init__(
        self,
        base: BaseModel,
        eta: Floats,
        fit: BaseFit,
        columns: Columns,
        matrix: Floats,
        multipliers: Floats,
        sparsity: float,
        leverage: float,
    ) -> None:
        self.prior = np.tile(_PRIOR, (multipliers.shape[1], 1))
        self.prior[:, 0] *= sparsity
        self.inflation = 1 / max(1 - leverage, 0.5) if sparsity > 1 else 1.0
        self.dispersion = base.dispersion(fit, multipliers[:, 0]) * self.inflation
        kinds, owners = columns.labels()
        firsts = np.tile(
            (np.diff(kinds, prepend=-1) != 0) | (np.diff(owners, prepend=0) != 0),
            multipliers.shape[1],
        )
        self.bounds = np.append(np.flatnonzero(firsts), firsts.size)
        parts = np.arange(multipliers.shape[1])
        self.kinds = (kinds + N_KINDS * columns.favoured() + len(_PRIOR) * parts[:, None]).ravel()[
            firsts
        ]

        curvature = np.abs(fit.curvature)
        if sparsity > 1 and not base.family.is_linear:
            curvature = raised_curvature(curvature, fit.score)
        self.matrix, self.root = matrix, np.sqrt(curvature)[:, None] * multipliers
        weighted = (self.root[:, :, None] * matrix[:, None, :]).reshape(len(matrix), -1)
        gram = weighted.T @ weighted
        if sparsity == 1:
            slopes, information = base.sensitivities(eta, fit)
            crossed = np.vstack([matrix.T @ (slopes * m[:, None]) for m in multipliers.T])
            gram = _profiled(gram, crossed, information)
        self.gram = gram / self.dispersion
        self.slope = ((fit.score[:, None] * multipliers).T @ matrix).ravel() / self.dispersion

        # Standard deviations run from one standard error to a size that no effect exceeds.
        errors = np.sqrt(self.dispersion / np.sum(self.root**2, axis=0).clip(1e-12))
        grid = np.geomspace(errors.clip(max=0.5), 2.0, len(PRIORS.size_counts), axis=1) ** 2
        self.variances = np.repeat(np.pad(grid, ((0, 0), (1, 0))), len(_PRIOR), axis=0)
        self.variances[CONSTANT :: len(_PRIOR)] = PRIORS.constant_sd**2
        self.variances[CONSTANT :: len(_PRIOR)][np.ptp(multipliers, axis=0) == 0] = 0.0

    def sample(
        self, beta: Floats, n_draws: int, random: np.random.Generator, is_large: bool
    ) -> tuple[Floats, Floats]:
        """The posterior mean, shaped like `beta`, and draws with the parts end to end."""
        current, sizes = beta.T.ravel(), np.diff(self.bounds)
        turn: Any = np.eye(beta.size)
        for size in np.unique(sizes[sizes > 1]):  # make the Gram matrix diagonal within groups
            index = self.bounds[:-1][sizes == size][:, None] + np.arange(size)
            blocks = index[:, :, None], index[:, None, :]
            turn[blocks] = np.linalg.eigh(self.gram[blocks])[1]
        if is_large:
            turn = sparse.csr_array(turn)
        mean, draws = gibbs.sample(
            np.ascontiguousarray(turn.T @ self.gram @ turn),
            (self.slope + self.gram @ current) @ turn,
            current @ turn,
            self.bounds,
            self.kinds,
            self.variances,
            self.prior,
            n_draws,
            random.integers(2**63, dtype=np.uint64),
        )
        return (turn @ mean).reshape(beta.shape[::-1]).T, draws @ turn.T

    def leverage(self, draws: Floats) -> float:
        """The rows' mean leverage, weighted by their information on a part; the parts' highest.

        So the rows of a small arm cannot hide among the many of a large one.
        """
        some = draws[:: len(draws) // _LEVERAGE_DRAWS] - draws.mean(axis=0)
        by_part = zip(self.root.T, np.split(some, self.root.shape[1], axis=1), strict=True)
        changes = sum(part @ self.matrix.T * root for root, part in by_part)
        by_row, information = np.mean(changes**2, axis=0) / self.dispersion, self.root**2
        return float(np.max(by_row @ information / (information.sum(axis=0) + 1e-300)))


def _profiled(gram: Floats, crossed: Floats, information: Floats) -> Floats:
    """The Gram matrix less what theta can absorb."""
    # The factor keeps the Gram matrix positive where theta absorbs a column entirely.
    profiled = gram - 0.999 * crossed @ np.linalg.pinv(information, hermitian=True) @ crossed.T
    try:
        np.linalg.cholesky(profiled + 1e-9 * np.diag(gram.diagonal() + 1e-12))
    except np.linalg.LinAlgError:  # the loss is not convex here; smaller steps are safe
        return gram
    return profiled


def _damped(
    base: BaseModel, eta: Floats, change: Floats, fit: BaseFit, noise: float
) -> tuple[float, BaseFit]:
    """The share of a change in eta to take, so that the loss does not rise, and the fit there."""
    for share in 0.5 ** np.arange(8):
        with suppress(NotEstimable):  # an overshoot can be too extreme to fit
            trial = base.fit(eta + share * change, start=fit.theta)
            if trial.loss <= fit.loss + noise:
                return share, trial
    return 0.0, fit


def _with_clusters(draws: Floats, matrix: Floats, score: Floats, cluster: Integers) -> Floats:
    """The draws' covariance, plus what correlation within clusters adds to the sampling error."""
    covariance = np.atleast_2d(np.cov(draws, rowvar=False))
    n_clusters = np.unique(cluster).size
    if not 1 < n_clusters < cluster.size:
        return covariance
    scores = matrix * score[:, None]
    excess = sandwich(scores, cluster) * n_clusters / (n_clusters - 1) - scores.T @ scores
    sizes, directions = np.linalg.eigh(covariance @ excess @ covariance)
    return covariance + directions * sizes.clip(0) @ directions.T
