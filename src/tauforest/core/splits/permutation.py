"""Choose the split variable by Strasser and Weber's quadratic permutation test.

The scores are first centred and whitened, so that every quadratic form is a sum of squares.
"""

import math
from typing import Any

import numpy as np

from tauforest.core.arrays import summed
from tauforest.core.jit import inline, kernel
from tauforest.core.lanes import WIDTH, load, prefetch, splat, store, total
from tauforest.core.layout import (
    DESIGN,
    SCORE,
    TEST_MU,
    TEST_SCALE,
    TEST_TAU,
    WEIGHT,
    Array,
    Data,
    Floats,
    Model,
    TreeOptions,
)
from tauforest.core.newton import Solver
from tauforest.core.splits.chisquared import log_tail
from tauforest.core.splits.cuts import cut_factor, cut_numeric
from tauforest.core.splits.search import (
    N_SCORES,
    Search,
    Split,
    clear_levels,
    read_column,
    sum_by_level,
)

_TRIES = 2  # variables, should the best have no admissible cut
_TILE = 256  # rows whose covariates stay in the cache while all their columns are summed
_CACHED, _AHEAD = 1024, 32  # in a larger node, covariates are fetched so many rows ahead
_SUM, _SQUARES = N_SCORES, N_SCORES + 1


@inline
def _dot(scores: Floats, a: int, b: int, m: int) -> float:
    product = splat(0.0)
    for i in range(0, m, WIDTH):
        product += load(scores, a, i) * load(scores, b, i)
    return total(product)


@kernel
def _whiten(scores: Floats, n_scores: int, m: int) -> int:
    """Gram-Schmidt in place, to mean 0 and covariance I; returns the rank. Other lines get 0."""
    rank = 0
    for k in range(n_scores):
        store(scores, k, m, 0.0)
        running = splat(0.0)
        for i in range(0, m, WIDTH):
            running += load(scores, k, i)
        mean = total(running) / m
        for i in range(0, m, WIDTH):
            store(scores, rank, i, load(scores, k, i) - mean)
        store(scores, rank, m, 0.0)
        before = after = _dot(scores, rank, rank, m)
        for earlier in range(rank):
            slope = _dot(scores, rank, earlier, m) / m
            after -= slope * slope * m
            for i in range(0, m, WIDTH):
                store(scores, rank, i, load(scores, rank, i) - slope * load(scores, earlier, i))
        # A score may repeat an earlier one, or vanish where the node is fitted perfectly.
        if after > 1.5e-8 * before and after > 1e-12 * m:
            scale = math.sqrt(m / after)
            for i in range(0, m, WIDTH):
                store(scores, rank, i, load(scores, rank, i) * scale)
            rank += 1
    for k in range(rank, N_SCORES):
        for i in range(0, m, WIDTH):
            store(scores, k, i, 0.0)
    return rank


@kernel
def prepare_scores(block: Floats, m: int, tested: int, scores: Floats) -> int:
    """Whitened scores of the fit in `block`; returns their rank."""
    n_scores = 0
    for flag in (TEST_MU, TEST_TAU, TEST_SCALE):
        if tested & flag:
            for i in range(0, m, WIDTH):
                score = load(block, SCORE, i)
                if flag == TEST_TAU:
                    score *= load(block, DESIGN, i)
                elif flag == TEST_SCALE:
                    score *= score / load(block, WEIGHT, i)
                store(scores, n_scores, i, score)
            if flag == TEST_SCALE:  # so far w r^2; the score is w (r^2 - variance)
                variance = summed(scores[n_scores, :m]) / summed(block[WEIGHT, :m])
                for i in range(m):
                    scores[n_scores, i] -= variance * block[WEIGHT, i]
            n_scores += 1
    return _whiten(scores, n_scores, m)


@kernel
def sum_moments(x: Floats, rows: Array, scores: Floats, moments: Floats) -> None:
    """Eight variables at a time, each measured from its first value so that constants give 0."""
    moments[:] = 0.0
    large = rows.size > _CACHED
    for first in range(0, rows.size, _TILE):
        for j in range(0, x.shape[1], WIDTH):
            origin = load(x, rows[0], j)
            t0 = t1 = t2 = sums = squares = splat(0.0)
            for position in range(first, min(first + _TILE, rows.size)):
                i = np.uint32(position)
                if large:
                    prefetch(x, rows[min(position + _AHEAD, rows.size - 1)], j)
                value = load(x, rows[i], j) - origin
                t0 += value * scores[0, i]
                t1 += value * scores[1, i]
                t2 += value * scores[2, i]
                sums += value
                squares += value * value
            store(moments, 0, j, load(moments, 0, j) + t0)
            store(moments, 1, j, load(moments, 1, j) + t1)
            store(moments, 2, j, load(moments, 2, j) + t2)
            store(moments, _SUM, j, load(moments, _SUM, j) + sums)
            store(moments, _SQUARES, j, load(moments, _SQUARES, j) + squares)


@inline
def _linear_statistic(moments: Floats, j: int, m: int) -> float:
    spread = m * moments[_SQUARES, j] - moments[_SUM, j] ** 2
    length = moments[0, j] ** 2 + moments[1, j] ** 2 + moments[2, j] ** 2
    return length * (m - 1) / spread if spread > 0 else -1.0


@kernel
def _test_one(data: Data, rows: Array, j: int, rank: int, search: Search) -> tuple[float, int]:
    """The statistic and degrees of freedom of a factor, or of a variable with missing values."""
    column, scores, moments = search.column, search.scores, search.moments
    m = read_column(data.x, rows, j, column)
    if m < 2:
        return -1.0, 0
    if m < rows.size:
        scores, kept = search.observed, np.uint32(0)
        for i in range(rows.size):
            value = column[kept] = column[i]
            for k in range(N_SCORES):
                scores[k, kept] = search.scores[k, i]
            kept = np.uint32(kept + (not math.isnan(value)))
        rank = _whiten(scores, rank, m)
    if data.n_levels[j] == 0:
        t0 = t1 = t2 = sums = squares = 0.0
        for i in range(m):
            value = column[i] - column[0]
            t0, t1, t2 = (
                t0 + value * scores[0, i],
                t1 + value * scores[1, i],
                t2 + value * scores[2, i],
            )
            sums, squares = sums + value, squares + value * value
        moments[0, j], moments[1, j], moments[2, j] = t0, t1, t2
        moments[_SUM, j], moments[_SQUARES, j] = sums, squares
        return _linear_statistic(moments, j, m), rank
    n_present, statistic = sum_by_level(column, scores, m, search), 0.0
    for c in range(n_present):
        level = search.level_sums[search.levels[c]]
        statistic += (level[0] ** 2 + level[1] ** 2 + level[2] ** 2) / level[N_SCORES]
    clear_levels(n_present, search)
    return statistic * (m - 1) / m, (n_present - 1) * rank


@kernel
def test_variables(data: Data, rows: Array, n_candidates: int, rank: int, search: Search) -> None:
    """Fill `search.log_p` for the candidates; infinity where a variable cannot be tested."""
    sum_moments(data.x, rows, search.scores, search.moments)
    for c in range(n_candidates):
        j = search.candidates[c]
        if data.n_levels[j] > 0 or math.isnan(search.moments[_SUM, j]):
            statistic, df = _test_one(data, rows, j, rank, search)
        else:
            statistic, df = _linear_statistic(search.moments, j, rows.size), rank
        search.log_p[j] = log_tail(statistic, df) if statistic >= 0 and df > 0 else math.inf


@kernel
def split_by_permutation(
    likelihood: Any,
    data: Data,
    rows: Array,
    n_candidates: int,
    model: Model,
    options: TreeOptions,
    solver: Solver,
    search: Search,
) -> Split:
    """The node's split, given its fit in `solver`. Leaves the variable in `search.column`."""
    rank = prepare_scores(solver.block, rows.size, options.scores, search.scores)
    if rank > 0:
        test_variables(data, rows, n_candidates, rank, search)
        smallest = max(options.min_leaf, math.ceil(options.min_share * rows.size))
        for _ in range(_TRIES):
            best, lowest = -1, math.inf
            for c in range(n_candidates):
                if search.log_p[search.candidates[c]] < lowest:
                    best = search.candidates[c]
                    lowest = search.log_p[best]
            if best < 0 or (options.alpha < 1 and lowest > math.log(options.alpha)):
                break
            if data.n_levels[best] > 0:
                split = cut_factor(data, rows, best, smallest, search)
            else:
                split = cut_numeric(data, rows, best, smallest, search)
            if split.variable >= 0:
                return split
            search.log_p[best] = math.inf
    return Split(-1, 0.0, False)
