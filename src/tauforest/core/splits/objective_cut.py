"""Cut a variable where the two refitted children have the smallest loss. Only tau is free.

One Newton step from the node's fit scores all cuts in a single pass. For a squared loss that is
exact; otherwise the most promising cuts are refitted. Rows with a missing value are tried on each
side. Where the node has none, and for levels that it lacks, later rows go to the larger side.
"""

import math
from typing import Any

import numpy as np

from tauforest.core.jit import inline, kernel
from tauforest.core.layout import CURVATURE, DESIGN, SCORE, WEIGHT, Array, Data, Floats, Model
from tauforest.core.newton import Solver, minimise
from tauforest.core.splits.search import (
    N_SCORES,
    Search,
    Split,
    clear_levels,
    read_column,
    sort_levels,
    sort_positions,
    sum_by_level,
)

_REFITS = 12

# Rows with one value form a group. Groups are numbered in the order that cuts follow, and the
# missing rows come last. Lines of `Search.observed`: by cut, its gain with the missing rows on the
# right and on the left; by position, the group.
_GROUP = 2
# Lines of `Search.scores`, by group.
_SLOPE, _HESSIAN, _COUNT = range(N_SCORES)


@inline
def _group_by_value(data: Data, rows: Array, j: int, n_observed: int, search: Search) -> int:
    sort_positions(data.ranks, rows, j, search)
    n_groups, previous = 0, math.nan
    for i in search.order[:n_observed]:
        n_groups += search.column[i] != previous
        search.observed[_GROUP, i], previous = n_groups - 1, search.column[i]
    return n_groups


@inline
def _group_by_level(block: Floats, m: int, search: Search) -> int:
    """Levels in the order of their own effects, along which the best partition lies."""
    for i in range(m):
        search.scores[_SLOPE, i] = block[SCORE, i] * block[DESIGN, i]
        search.scores[_HESSIAN, i] = block[CURVATURE, i] * block[DESIGN, i] ** 2
    n_groups, sums = sum_by_level(search.column, search.scores, m, search), search.level_sums
    for c in range(n_groups):
        search.keys[c] = sums[search.levels[c], _SLOPE] / sums[search.levels[c], _HESSIAN]
    sort_levels(n_groups, search)
    for c in range(n_groups):
        sums[search.levels[c], _COUNT] = c
    for i in range(m):
        if not math.isnan(search.column[i]):
            search.observed[_GROUP, i] = sums[np.uint32(search.column[i]), _COUNT]
    clear_levels(n_groups, search)
    return n_groups


@inline
def _score_cuts(block: Floats, m: int, n_groups: int, min_leaf: int, search: Search) -> int:
    """Write each cut's gain, or -1 if it is not admissible; returns how many are."""
    sums, all_slope, all_hessian = search.scores, 0.0, 0.0
    for group in range(n_groups + 1):
        sums[_SLOPE, group] = sums[_HESSIAN, group] = sums[_COUNT, group] = 0.0
    for i in range(m):
        if math.isnan(search.column[i]):
            search.observed[_GROUP, i] = n_groups
        group = int(search.observed[_GROUP, i])
        slope, hessian = (
            block[SCORE, i] * block[DESIGN, i],
            block[CURVATURE, i] * block[DESIGN, i] ** 2,
        )
        sums[_SLOPE, group] += slope
        sums[_HESSIAN, group] += hessian
        sums[_COUNT, group] += 1
        all_slope, all_hessian = all_slope + slope, all_hessian + hessian
    n_admissible = 0
    for side in range(2):
        slope, hessian = side * sums[_SLOPE, n_groups], side * sums[_HESSIAN, n_groups]
        count = side * sums[_COUNT, n_groups]
        exists = side == 0 or count > 0
        for k in range(n_groups):
            slope, hessian = slope + sums[_SLOPE, k], hessian + sums[_HESSIAN, k]
            count += sums[_COUNT, k]
            gain = slope**2 / hessian + (all_slope - slope) ** 2 / (all_hessian - hessian)
            admissible = exists and min_leaf <= count <= m - min_leaf and gain >= 0
            search.observed[side, k] = gain if admissible else -1.0
            n_admissible += admissible
    return n_admissible


@inline
def _take_best(gains: Floats, n_groups: int) -> tuple[int, int]:
    """The last group on the left and the missing rows' side of the best cut not yet taken."""
    last, missing_left = 0, 0
    for side in range(2):
        for k in range(n_groups):
            if gains[side, k] > gains[missing_left, last]:
                last, missing_left = k, side
    gains[missing_left, last] = -1.0
    return last, missing_left


@inline
def _is_left(search: Search, i: int, last: int, missing_left: int) -> bool:
    return missing_left == 1 if math.isnan(search.column[i]) else search.observed[_GROUP, i] <= last


@inline
def cut_two_valued(data: Data, rows: Array, j: int, min_leaf: int, search: Search) -> Split:
    """The only cut of a variable that has two values in the node and none missing."""
    m, column, other, n_first = rows.size, search.column, 0, 0
    read_column(data.x, rows, j, column)
    while other + 1 < m and column[other] == column[0]:
        other += 1
    for i in range(m):
        n_first += column[i] == column[0]
    n_left = n_first if column[0] < column[other] else m - n_first
    admissible = min_leaf <= n_left <= m - min_leaf
    return Split(j if admissible else -1, min(column[0], column[other]), 2 * n_left >= m)


@kernel
def cut_by_objective(
    likelihood: Any,
    data: Data,
    rows: Array,
    j: int,
    model: Model,
    min_leaf: int,
    solver: Solver,
    search: Search,
) -> Split:
    """The best cut of variable j. Overwrites the node's fit in `solver`."""
    m, block, tau = rows.size, solver.block, solver.theta[-1]
    n_observed = read_column(data.x, rows, j, search.column)
    if data.n_levels[j] > 0:
        n_groups = _group_by_level(block, m, search)
    else:
        n_groups = _group_by_value(data, rows, j, n_observed, search)
    n_admissible = _score_cuts(block, m, n_groups, min_leaf, search)
    if n_admissible == 0:
        return Split(-1, 0.0, False)

    squared_loss = True
    for i in range(m):
        squared_loss &= block[CURVATURE, i] == block[WEIGHT, i]
    n_tries = 1 if squared_loss else min(n_admissible, _REFITS)
    last, missing_left, lowest = -1, 0, math.inf
    for _ in range(n_tries):
        k, side = _take_best(search.observed, n_groups)
        loss = 0.0
        for left in range(2 if n_tries > 1 else 0):
            for i in range(m):  # the other child's rows get no weight
                block[WEIGHT, i] = data.table[rows[i], 0] * (_is_left(search, i, k, side) == left)
            solver.theta[-1] = tau
            loss += minimise(likelihood, m, model, solver, 0.0)[1]
        if last < 0 or loss < lowest:
            last, missing_left, lowest = k, side, loss

    n_left, cut = 0, -math.inf
    for i in range(m):
        n_left += _is_left(search, i, last, missing_left)
        cut = max(cut, search.column[i] if search.observed[_GROUP, i] == last else cut)
    if data.n_levels[j] > 0:
        search.level_left[: data.n_levels[j]] = 2 * n_left >= m
        for c in range(n_groups):
            search.level_left[search.levels[c]] = c <= last
    return Split(
        j,
        cut if last + 1 < n_groups else math.inf,
        missing_left == 1 if n_observed < m else 2 * n_left >= m,
    )
