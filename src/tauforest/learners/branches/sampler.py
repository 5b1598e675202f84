"""One Markov chain over sums of branches. The moves are compiled; the priors are learnt here.

There are two kinds of branch, prognostic ones and those that change the effect. For each kind the
number of branches is Poisson, and their coefficients follow a t distribution. The rate and the
scale are sampled too, so a kind for which the data give no sign stays almost empty. Both kinds
share the features' probabilities, which have the sparse Dirichlet prior of Linero (2018).
"""

import math
from typing import NamedTuple

import numpy as np
from scipy import linalg

from tauforest.checks import Floats, Integers
from tauforest.core.arrays import aligned_zeros
from tauforest.core.branches.chain import MOST_INFORMATION, Chain, advance
from tauforest.core.branches.columns import TILE, Evidence
from tauforest.core.branches.shapes import BRANCH_SIZE, MULTIPLIER, branch_values, features_in_use
from tauforest.core.layout import Array
from tauforest.learners.priors import PRIORS
from tauforest.learners.working import Quadratic, WorkingModel

_WILD_COEFFICIENT = 100.0  # twenty standard deviations of the widest prior
_MOST_LOAD = 5000.0  # the response's sum of squares in a tile, up to which the moves' sums will do


def multipliers_by_arm(n_arms: int) -> Floats:
    """(multipliers, arms): the ways in which a branch can act.

    It acts alike in all arms, or on one arm's difference from the others, or in one arm alone.
    Among three or more, it can also act on all but the control, as related treatments often do.
    """
    control, *others = np.eye(n_arms)
    shared = [1 - control, 0.5 - control] if n_arms > 2 else []
    return np.array([np.ones(n_arms), *(np.array(others) - 0.5), *others, control, *shared])


class Rows(NamedTuple):
    """The covariates and arms of the n rows that are fitted."""

    features: Array  # (features, n)
    cuts: Array  # see `core.branches.shapes`
    variables: Integers  # each feature's covariate
    indicators: Floats | None  # (n, arms), of the treatment; None for a prognosis alone


class Draw(NamedTuple):
    """The m branches of one draw, with their coefficients. The intercept comes first."""

    branches: Array  # (m, BRANCH_SIZE)
    mean: Floats  # (m,): given the branches; far less noisy than the draw itself
    deviation: Floats  # (m,): the draw less that mean


def _few_gammas(random: np.random.Generator, shapes: Array) -> Floats:
    """`random.gamma(shapes)`, whose checks of an array take far longer than two draws."""
    return np.array([random.standard_gamma(shape) for shape in shapes.tolist()])


def _dithered(quadratic: Quadratic) -> Quadratic:
    """The same with each row's weight moved by up to 1%.

    The moves sum in single precision. Many equal terms are all rounded the same way, by more than
    tells two similar branches apart, and the chain then diverges. Unequal terms' errors cancel.
    """
    eta, score, curvature = quadratic
    factor = 1 + 0.01 * np.sin(np.arange(eta.size))
    return Quadratic(eta, score * factor, curvature * factor)


class Sampler:
    """Fits eta = the sum of coefficient * branch(x) * multiplier(arm)."""

    def __init__(self, rows: Rows, working: WorkingModel, random: np.random.Generator) -> None:
        self.rows, self.working, self.random = rows, working, random
        n, room = rows.features.shape[1], PRIORS.most_branches
        self.multipliers, self.n_fixed = np.ones((1, n)), 1  # one fixed branch for each arm's level
        if rows.indicators is not None:
            self.n_fixed = rows.indicators.shape[1]
            self.multipliers = multipliers_by_arm(self.n_fixed) @ rows.indicators.T
        self.chain = Chain(
            branches=np.zeros((room, BRANCH_SIZE), np.int32),
            columns=aligned_zeros(room, n, np.float32),
            variances=np.full(room, PRIORS.free_variance),
            gram=np.zeros((room, room)),
            target=np.zeros(room),
            covariance=np.zeros((room, room)),
            mean=np.zeros(room),
            size=np.array([self.n_fixed]),
            state=random.integers(2**63, size=1, dtype=np.uint64),
        )
        self.columns = self.chain.columns[:, :n]
        self.chain.branches[: self.n_fixed, MULTIPLIER] = range(self.n_fixed)
        self.concentration = PRIORS.concentration / np.bincount(rows.variables)[rows.variables]
        self.scales = np.array(PRIORS.expected_variance)

    @property
    def size(self) -> int:
        """The number of branches now."""
        return int(self.chain.size[0])

    def run(self) -> list[Draw]:
        """The draws after the warm-up, one per sweep."""
        chain, draws = self.chain, list[Draw]()
        quadratic = _dithered(self.working.expand(np.zeros(self.rows.features.shape[1])))
        width = np.clip(np.sqrt(len(self.rows.features) / 20), 1, 4)  # a wider search takes longer
        for stage in range(-PRIORS.warm_up_stages, PRIORS.kept_stages):
            evidence = self._renew(quadratic)
            if stage <= 0:
                moves = max(PRIORS.least_moves, PRIORS.moves_per_branch * self.size)
                n_moves = round(width * moves)
            fitted, fresh = np.zeros(quadratic.eta.size), []
            for _ in range(PRIORS.sweeps_per_stage):
                fresh.append(self._sweep(evidence, n_moves))
                fitted += chain.mean[: self.size].astype(np.float32) @ self.columns[: self.size]
            eta = fitted / PRIORS.sweeps_per_stage / np.sqrt(quadratic.curvature)
            level = np.average(eta, weights=self.working.weight)  # the family's own business
            for draw in fresh if stage >= 0 else []:
                draw.mean[0] -= level
                draws.append(draw)
            step = eta - level - quadratic.eta
            if not self.working.base.family.is_linear:
                step = step.clip(-PRIORS.longest_step, PRIORS.longest_step)
            # After the warm-up, expand about the mean of all stages since.
            eta = quadratic.eta + step / max(stage + 2, 1)
            # Early on, large residuals show a poor fit rather than noise.
            quadratic = _dithered(self.working.expand(eta, self.size, uneven=stage >= -2))
        return draws

    def _renew(self, quadratic: Quadratic) -> Evidence:
        """Put the chain's branches under a new quadratic model."""
        chain, rows, size, root = self.chain, self.rows, self.size, np.sqrt(quadratic.curvature)
        multipliers = np.ascontiguousarray(self.multipliers * root, np.float32)
        response = (root * quadratic.eta + quadratic.score / root).astype(np.float32)
        branches = chain.branches[:size]
        self.columns[:size] = branch_values(branches, rows.features, rows.cuts)
        self.columns[:size] *= multipliers[branches[:, MULTIPLIER]]
        self._sum_exactly(response)
        return Evidence(rows.features, rows.cuts, multipliers, response, self.n_fixed)

    def _sum_exactly(self, response: Array) -> None:
        """The columns' products with each other and with the response, in double precision."""
        chain, size = self.chain, self.size
        columns = self.columns[:size].astype(float)
        chain.gram[:size, :size], chain.target[:size] = columns @ columns.T, columns @ response

    def _sweep(self, evidence: Evidence, n_moves: int) -> Draw:
        """Draw the coefficients, then the priors' parameters, and then move the branches."""
        chain, random, free = self.chain, self.random, slice(self.n_fixed, self.size)
        mean, root = self._solve(evidence)
        draw = Draw(chain.branches[: self.size].copy(), mean, root @ random.normal(size=self.size))

        df, shape = PRIORS.coefficient_df, PRIORS.variance_shape
        kind = np.minimum(draw.branches[free, MULTIPLIER], 1)
        counts, squares = np.bincount(kind, minlength=2), (mean + draw.deviation)[free] ** 2
        variances = (df * self.scales[kind] + squares) / random.chisquare(df + 1, kind.size)
        self.scales = _few_gammas(random, shape + counts * df / 2) / (
            shape / np.array(PRIORS.expected_variance) + np.bincount(kind, df / 2 / variances, 2)
        )
        rates = _few_gammas(random, 1 + counts) / (1 + 1 / np.array(PRIORS.expected_branches))
        uses = np.bincount(features_in_use(draw.branches), minlength=self.concentration.size)
        odds = np.cumsum(random.standard_gamma(self.concentration + uses) + 1e-300)
        chain.variances[free] = variances
        self._solve(evidence)

        kinds = np.minimum(np.arange(len(self.multipliers)), 1)
        fresh = np.outer(df / random.chisquare(df, n_moves), self.scales[kinds])
        advance(chain, evidence, odds / odds[-1], rates[kinds] * (kinds[-1] + 1), fresh)
        # The moves' rounding grows with the sums of a tile, which are large where noise is small.
        load = evidence.response @ evidence.response / math.ceil(evidence.response.size / TILE)
        if load > _MOST_LOAD or not np.abs(chain.mean[: self.size]).max() < _WILD_COEFFICIENT:
            self._sum_exactly(evidence.response)
            self._solve(evidence)
        return draw

    def _solve(self, evidence: Evidence) -> tuple[Floats, Floats]:
        """The coefficients' posterior mean, and a root of their covariance, from scratch."""
        chain, size = self.chain, self.size
        gram, variances = chain.gram[:size, :size], chain.variances[:size]
        variances[:] = np.minimum(variances, MOST_INFORMATION / (gram.diagonal() + 1e-30))
        try:
            factor = np.linalg.cholesky(gram + np.diag(1 / variances))
        except np.linalg.LinAlgError:  # by the moves' rounding
            self._sum_exactly(evidence.response)
            factor = np.linalg.cholesky(gram + np.diag(1 / variances))
        root = linalg.lapack.dtrtri(factor.T)[0]
        chain.covariance[:size, :size] = covariance = root @ root.T
        chain.mean[:size] = mean = covariance @ chain.target[:size]
        return mean, root
