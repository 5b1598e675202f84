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
    FEW_LEVELS,
    TILE,
    Search,
    Split,
    clear_levels,
    read_column,
    sum_by_level,
)
from tauforest.core.tuples import Vector, column_of, dot, filled, plus, row_of

_TRIES = 2  # variables, should the best have no admissible cut
_CACHED, _AHEAD = 1024, 32  # in a larger node, covariates are fetched so many rows ahead


@inline
def _dot(scores: Floats, a: int, b: int, m: int) -> float:
    product = splat(0.0)
    for i in range(0, m, WIDTH):
        product += load(scores, a, i) * load(scores, b, i)
    return total(product)


@kernel
def whiten(scores: Floats, n_scores: int, m: int) -> int:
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
    for k in range(rank, scores.shape[0]):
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
    return whiten(scores, n_scores, m)


@kernel
def sum_moments(x: Floats, rows: Array, search: Search) -> None:
    """Fill `search.moments`, for eight variables at a time.

    Each is measured from its first value, so that constants give 0.
    """
    scores, moments, n_scores = search.scores, search.moments, len(search.zeros)
    moments[:] = 0.0
    large = rows.size > _CACHED
    for first in range(0, rows.size, TILE):
        for j in range(0, x.shape[1], WIDTH):
            origin = load(x, rows[0], j)
            sums = squares = splat(0.0)
            products = filled(search.zeros, sums)
            for position in range(first, min(first + TILE, rows.size)):
                i = np.uint32(position)
                if large:
                    prefetch(x, rows[min(position + _AHEAD, rows.size - 1)], j)
                value = load(x, rows[i], j) - origin
                products = plus(products, value, column_of(products, scores, i))
                sums += value
                squares += value * value
            for k in range(n_scores):
                store(moments, k, j, load(moments, k, j) + products[k])
            store(moments, n_scores, j, load(moments, n_scores, j) + sums)
            store(moments, n_scores + 1, j, load(moments, n_scores + 1, j) + squares)


@inline
def _linear_statistic(products: Vector, sums: float, squares: float, m: int) -> float:
    """From a variable's sums: of x times each score, of x and of its square."""
    spread = m * squares - sums * sums
    return dot(products, products) * (m - 1) / spread if spread > 0 else -1.0


@kernel
def _test_one(data: Data, rows: Array, j: int, rank: int, search: Search) -> tuple[float, int]:
    """The statistic and degrees of freedom of a factor, or of a variable with missing values."""
    column, scores, n_scores = search.column, search.scores, len(search.zeros)
    m = read_column(data.x, rows, j, column)
    if m < 2:
        return -1.0, 0
    if m < rows.size:
        scores, kept = search.observed, np.uint32(0)
        for i in range(rows.size):
            value = column[kept] = column[i]
            for k in range(n_scores):
                scores[k, kept] = search.scores[k, i]
            kept = np.uint32(kept + (not math.isnan(value)))
        rank = whiten(scores, rank, m)
    if data.n_levels[j] == 0:
        products, sums, squares = search.zeros, 0.0, 0.0
        for i in range(m):
            value = column[i] - column[0]
            products = plus(products, value, column_of(products, scores, i))
            sums, squares = sums + value, squares + value * value
        return _linear_statistic(products, sums, squares, m), rank
    n_present, statistic = sum_by_level(column, scores, m, search), 0.0
    for c in range(n_present):
        level = row_of(search.zeros, search.level_sums, search.levels[c])
        statistic += dot(level, level) / search.level_sums[search.levels[c], n_scores]
    clear_levels(n_present, search)
    return statistic * (m - 1) / m, (n_present - 1) * rank


@kernel
def _sum_small_factors(x: Floats, rows: Array, search: Search) -> None:
    """Fill `search.small_sums`. A row's scores and its count are added as lanes."""
    sums, factors, by_row = search.small_sums, search.small_factors, search.by_row
    n_scores = len(search.zeros)
    sums[:] = 0.0
    for first in range(0, rows.size, TILE):
        tile = rows[first : first + TILE]
        for i in range(tile.size):
            for k in range(n_scores):
                by_row[i, k] = search.scores[k, np.uint32(first + i)]
            by_row[i, n_scores] = 1.0
        for i in range(tile.size):
            row = x[tile[i]]
            for f in range(factors.size):
                level = row[factors[f]]
                line = f * (FEW_LEVELS + 1) + int(level if level < FEW_LEVELS else FEW_LEVELS)
                for k in range(0, n_scores + 1, WIDTH):
                    store(sums, line, k, load(sums, line, k) + load(by_row, i, k))


@kernel
def _test_small_factors(data: Data, rows: Array, rank: int, search: Search) -> None:
    """Fill their `search.log_p`, or put NaN there if any value is missing."""
    sums, factors, n_scores = search.small_sums, search.small_factors, len(search.zeros)
    _sum_small_factors(data.x, rows, search)
    for f in range(factors.size):
        first, n_present, statistic = f * (FEW_LEVELS + 1), 0, 0.0
        for line in range(first, first + FEW_LEVELS):
            if sums[line, n_scores] > 0:
                of_level = row_of(search.zeros, sums, line)
                statistic += dot(of_level, of_level) / sums[line, n_scores]
                n_present += 1
        log_p = _log_p(statistic * (rows.size - 1) / rows.size, (n_present - 1) * rank)
        search.log_p[factors[f]] = math.nan if sums[first + FEW_LEVELS, n_scores] else log_p


@kernel
def _log_p(statistic: float, df: int) -> float:
    return log_tail(statistic, df) if statistic >= 0 and df > 0 else math.inf


@kernel
def test_variables(data: Data, rows: Array, n_candidates: int, rank: int, search: Search) -> None:
    """Fill `search.log_p` for the candidates; infinity where a variable cannot be tested."""
    moments, n_scores = search.moments, len(search.zeros)
    sum_moments(data.x, rows, search)
    if search.small_factors.size:
        _test_small_factors(data, rows, rank, search)
    for c in range(n_candidates):
        j = search.candidates[c]
        if 0 < data.n_levels[j] <= FEW_LEVELS and not math.isnan(search.log_p[j]):
            continue
        sums, squares = moments[n_scores, j], moments[n_scores + 1, j]
        if data.n_levels[j] > 0 or math.isnan(sums):
            statistic, df = _test_one(data, rows, j, rank, search)
        else:
            products = column_of(search.zeros, moments, j)
            statistic, df = _linear_statistic(products, sums, squares, rows.size), rank
        search.log_p[j] = _log_p(statistic, df)


@kernel
def split_on_scores(
    data: Data, rows: Array, n_candidates: int, rank: int, options: TreeOptions, search: Search
) -> Split:
    """The node's split, given `rank` whitened scores in `search`."""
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
    return split_on_scores(data, rows, n_candidates, rank, options, search)
