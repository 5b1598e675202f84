"""One Markov chain over sums of branches. The moves are compiled; the priors are learnt here.

There are two kinds of branch, prognostic ones and those that change the effect. For each kind the
number of branches is Poisson, and their coefficients follow a t distribution. The rate and the
scale are sampled too, so a kind for which the data give no sign stays almost empty. Both kinds
share the features' probabilities, which have the sparse Dirichlet prior of Linero (2018).
"""

from typing import NamedTuple

import numpy as np
from scipy import linalg

from tauforest.checks import Floats, Integers
from tauforest.core.branches.chain import MOST_INFORMATION, Chain, Evidence, advance
from tauforest.core.branches.shapes import BRANCH_SIZE, MULTIPLIER, branch_values, features_in_use
from tauforest.core.layout import Array
from tauforest.inputs.limits import LONG_TABLE
from tauforest.learners.working import Quadratic, WorkingModel

# Prior means, for prognostic branches and for the others.
_EXPECTED_BRANCHES = np.array([10.0, 3.0])
_EXPECTED_VARIANCE = np.array([0.5, 0.5])  # of a coefficient, on the internal scale
_SCALE_SHAPE = 1.5  # of the gamma prior of that variance
_TAILS = 4.0  # the t distribution's degrees of freedom
_CONCENTRATION = 0.7  # of the Dirichlet prior, for each covariate
_FREE_VARIANCE = 25.0  # of the intercept, and of one effect for all

_MOST_BRANCHES = 150
# The quadratic model of the likelihood is renewed after each stage.
_WARM_UP_STAGES, _KEPT_STAGES, _SWEEPS_PER_STAGE = 5, 4, 8
_LEAST_MOVES, _MOVES_PER_BRANCH = 300, 15  # in a sweep
_LONGEST_STEP = 2.0  # in eta, from one stage to the next
_WILD_COEFFICIENT = 100.0  # twenty standard deviations of the widest prior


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
    """In a long table, the same with each row's weight moved by up to 1%.

    The moves sum in single precision. Many equal terms are all rounded the same way, by more than
    tells two similar branches apart, and the chain then diverges. Unequal terms' errors cancel.
    """
    eta, score, curvature = quadratic
    if eta.size <= LONG_TABLE:
        return quadratic
    factor = 1 + 0.01 * np.sin(np.arange(eta.size))
    return Quadratic(eta, score * factor, curvature * factor)


class Sampler:
    """Fits eta = the sum of coefficient * branch(x) * multiplier(arm)."""

    def __init__(self, rows: Rows, working: WorkingModel, random: np.random.Generator) -> None:
        self.rows, self.working, self.random = rows, working, random
        n, room = rows.features.shape[1], _MOST_BRANCHES + 1
        self.multipliers, self.n_fixed = np.ones((1, n)), 1  # one fixed branch for each arm's level
        if rows.indicators is not None:
            self.n_fixed = rows.indicators.shape[1]
            self.multipliers = multipliers_by_arm(self.n_fixed) @ rows.indicators.T
        self.chain = Chain(
            branches=np.zeros((room, BRANCH_SIZE), np.int32),
            columns=np.empty((room, n), np.float32),
            variances=np.full(room, _FREE_VARIANCE),
            gram=np.zeros((room, room)),
            target=np.zeros(room),
            covariance=np.zeros((room, room)),
            mean=np.zeros(room),
            size=np.array([self.n_fixed]),
            state=random.integers(2**63, size=1, dtype=np.uint64),
        )
        self.chain.branches[: self.n_fixed, MULTIPLIER] = range(self.n_fixed)
        self.concentration = _CONCENTRATION / np.bincount(rows.variables)[rows.variables]
        self.scales = _EXPECTED_VARIANCE

    @property
    def size(self) -> int:
        """The number of branches now."""
        return int(self.chain.size[0])

    def run(self) -> list[Draw]:
        """The draws after the warm-up, one per sweep."""
        chain, draws = self.chain, list[Draw]()
        quadratic = _dithered(self.working.expand(np.zeros(self.rows.features.shape[1])))
        width = np.clip(np.sqrt(len(self.rows.features) / 20), 1, 4)  # a wider search takes longer
        for stage in range(-_WARM_UP_STAGES, _KEPT_STAGES):
            evidence = self._renew(quadratic)
            if stage <= 0:
                n_moves = round(width * max(_LEAST_MOVES, _MOVES_PER_BRANCH * self.size))
            fitted, fresh = np.zeros(quadratic.eta.size), []
            for _ in range(_SWEEPS_PER_STAGE):
                fresh.append(self._sweep(evidence, n_moves))
                fitted += chain.mean[: self.size].astype(np.float32) @ chain.columns[: self.size]
            eta = fitted / _SWEEPS_PER_STAGE / np.sqrt(quadratic.curvature)
            level = np.average(eta, weights=self.working.weight)  # the family's own business
            for draw in fresh if stage >= 0 else []:
                draw.mean[0] -= level
                draws.append(draw)
            step = eta - level - quadratic.eta
            if not self.working.base.family.is_linear:
                step = step.clip(-_LONGEST_STEP, _LONGEST_STEP)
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
        chain.columns[:size] = branch_values(branches, rows.features, rows.cuts)
        chain.columns[:size] *= multipliers[branches[:, MULTIPLIER]]
        self._sum_exactly(response)
        return Evidence(rows.features, rows.cuts, multipliers, response, self.n_fixed)

    def _sum_exactly(self, response: Array) -> None:
        """The columns' products with each other and with the response, in double precision."""
        chain, size = self.chain, self.size
        columns = chain.columns[:size].astype(float)
        chain.gram[:size, :size], chain.target[:size] = columns @ columns.T, columns @ response

    def _sweep(self, evidence: Evidence, n_moves: int) -> Draw:
        """Draw the coefficients, then the priors' parameters, and then move the branches."""
        chain, random, free = self.chain, self.random, slice(self.n_fixed, self.size)
        mean, root = self._solve(evidence)
        draw = Draw(chain.branches[: self.size].copy(), mean, root @ random.normal(size=self.size))

        kind = np.minimum(draw.branches[free, MULTIPLIER], 1)
        counts, squares = np.bincount(kind, minlength=2), (mean + draw.deviation)[free] ** 2
        variances = (_TAILS * self.scales[kind] + squares) / random.chisquare(_TAILS + 1, kind.size)
        self.scales = _few_gammas(random, _SCALE_SHAPE + counts * _TAILS / 2) / (
            _SCALE_SHAPE / _EXPECTED_VARIANCE + np.bincount(kind, _TAILS / 2 / variances, 2)
        )
        rates = _few_gammas(random, 1 + counts) / (1 + 1 / _EXPECTED_BRANCHES)
        uses = np.bincount(features_in_use(draw.branches), minlength=self.concentration.size)
        odds = np.cumsum(random.standard_gamma(self.concentration + uses) + 1e-300)
        chain.variances[free] = variances
        self._solve(evidence)

        kinds = np.minimum(np.arange(len(self.multipliers)), 1)
        fresh = np.outer(_TAILS / random.chisquare(_TAILS, n_moves), self.scales[kinds])
        advance(chain, evidence, odds / odds[-1], rates[kinds] * (kinds[-1] + 1), fresh)
        # The moves' rounding adds up over many rows, and can derail an outcome with little noise.
        is_sound = np.abs(chain.mean[: self.size]).max() < _WILD_COEFFICIENT
        if evidence.response.size > LONG_TABLE or not is_sound:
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
