"""Cut a variable where the whitened scores of the two sides differ most.

Rows with a missing value are tried on each side. Where the node has none, and for levels that it
lacks, later rows go to the larger side.
"""

import math

import numpy as np

from tauforest.core.jit import inline, kernel
from tauforest.core.lanes import WIDTH, if_less, lane_numbers, load, splat, store
from tauforest.core.layout import Array, Data
from tauforest.core.splits.rankset import lowest_bit
from tauforest.core.splits.search import (
    Search,
    Split,
    clear_levels,
    read_column,
    sort_levels,
    sort_positions,
    sum_by_level,
)
from tauforest.core.tuples import Vector, column_of, dot, plus, row_of

_EXHAUSTIVE = 10  # up to this many levels, every subset is tried
_ROTATIONS = 3  # beyond, levels are ordered along a direction that is improved this often

Sums = tuple[Vector, float]  # of the scores, and the count of rows


@inline
def _gain(left: Sums, m: int, smallest: int) -> float:
    scores, count = left
    if count < smallest or m - count < smallest:
        return -1.0
    return dot(scores, scores) / (count * (m - count))


@inline
def _plus(sums: Sums, sign: float, other: Sums) -> Sums:
    return plus(sums[0], sign, other[0]), sums[1] + sign * other[1]


@inline
def _best_side(left: Sums, missing: Sums, m: int, smallest: int) -> tuple[float, bool]:
    """The gain with the missing rows on their better side, and whether that is the left."""
    without = _gain(left, m, smallest)
    if missing[1] == 0:
        return without, 2 * left[1] >= m
    along = _gain(_plus(left, 1.0, missing), m, smallest)
    return max(without, along), along > without


@inline
def _row(search: Search, i: int) -> Sums:
    return column_of(search.zeros, search.scores, i), 1.0


@inline
def _level(search: Search, c: int) -> Sums:
    sums, level = search.level_sums, search.levels[c]
    return row_of(search.zeros, sums, level), sums[level, len(search.zeros)]


@inline
def _cut_complete(m: int, variable: int, smallest: int, search: Search) -> Split:
    """`cut_numeric` for the common case that no value is missing, eight cuts at a time."""
    column, order, scores, spare = search.column, search.order, search.scores, search.observed
    left = search.zeros
    for i in range(m - smallest):
        left = plus(left, 1.0, column_of(left, scores, order[i]))
        is_tied = column[order[i]] == column[order[np.uint32(i + 1)]]
        spare[0, i] = -1.0 if is_tied else dot(left, left)
    store(spare, 0, m - smallest, -1.0)
    gains, counts = splat(-1.0), splat(0.0)  # each lane's best cut
    for i in range(smallest - 1, m - smallest, WIDTH):
        length, count = load(spare, 0, i), lane_numbers() + (i + 1)
        gain = if_less(length, 0.0, -1.0, length / (count * (m - count)))
        gains, counts = if_less(gains, gain, gain, gains), if_less(gains, gain, count, counts)
    store(spare, 0, 0, gains)
    best = -1.0
    for k in range(WIDTH):
        best = max(best, spare[0, k])
    if best < 0:
        return Split(-1, 0.0, False)
    store(spare, 0, 0, if_less(gains, best, m, counts))
    n_left = m
    for k in range(WIDTH):  # of equal cuts, the first
        n_left = min(n_left, int(spare[0, k]))
    return Split(variable, column[order[n_left - 1]], 2 * n_left >= m)


@kernel
def cut_numeric(data: Data, rows: Array, variable: int, smallest: int, search: Search) -> Split:
    """The best cut of a numeric variable that leaves `smallest` rows on each side."""
    m, column, order = rows.size, search.column, search.order
    n_observed = read_column(data.x, rows, variable, column)
    sort_positions(data.ranks, rows, variable, search)
    if n_observed == m:
        return _cut_complete(m, variable, smallest, search)
    left = missing = (search.zeros, 0.0)
    for i in range(n_observed, m):
        missing = _plus(missing, 1.0, _row(search, order[i]))
    best, cut, missing_left = -1.0, 0.0, False
    for i in range(min(n_observed, m - smallest)):
        left = _plus(left, 1.0, _row(search, order[i]))
        gain, side = _best_side(left, missing, m, smallest)
        value = column[order[i]]
        better = (gain > best) & (value != column[order[np.uint32(i + 1)]])
        best = gain if better else best
        cut = (value if i + 1 < n_observed else math.inf) if better else cut
        missing_left = side if better else missing_left
    return Split(variable if best >= 0 else -1, cut, missing_left)


@kernel
def _try_subsets(
    n_present: int, missing: Sums, m: int, smallest: int, search: Search
) -> tuple[float, bool]:
    """Every subset, in Gray-code order; leaves the best one in `search.level_left`."""
    left, subset = (search.zeros, 0.0), 0
    best, best_subset, missing_left = -1.0, 0, False
    for count in range(1, 1 << (n_present - (missing[1] == 0))):
        c = lowest_bit(count)
        subset ^= 1 << c
        left = _plus(left, 1.0 if subset >> c & 1 else -1.0, _level(search, c))
        gain, side = _best_side(left, missing, m, smallest)
        if gain > best:
            best, best_subset, missing_left = gain, subset, side
    for c in range(n_present):
        search.level_left[search.levels[c]] = best_subset >> c & 1
    return best, missing_left


@kernel
def _try_orderings(
    n_present: int, missing: Sums, m: int, smallest: int, search: Search
) -> tuple[float, bool]:
    """Cuts along the levels' mean scores, projected on each axis and then on the best left sum."""
    best, missing_left, best_left, n_axes = -1.0, False, search.zeros, len(search.zeros)
    for turn in range(n_axes + _ROTATIONS):
        for c in range(n_present):
            sums, count = _level(search, c)
            if turn < n_axes:
                search.keys[c] = -search.level_sums[search.levels[c], turn] / count
            else:
                search.keys[c] = -dot(best_left, sums) / count
        sort_levels(n_present, search)
        left, last = (search.zeros, 0.0), -1
        for c in range(n_present):
            left = _plus(left, 1.0, _level(search, c))
            gain, side = _best_side(left, missing, m, smallest)
            if gain > best * (1 + 1e-12) and gain >= 0:
                best, missing_left, best_left, last = gain, side, left[0], c
        if last >= 0:
            for c in range(n_present):
                search.level_left[search.levels[c]] = c <= last
        elif turn >= n_axes:
            break
    return best, missing_left


@kernel
def cut_factor(data: Data, rows: Array, variable: int, smallest: int, search: Search) -> Split:
    """The best division of a factor's levels that leaves `smallest` rows on each side."""
    m, missing = rows.size, (search.zeros, 0.0)
    if read_column(data.x, rows, variable, search.column) < m:
        for i in range(m):
            if math.isnan(search.column[i]):
                missing = _plus(missing, 1.0, _row(search, i))
    n_present = sum_by_level(search.column, search.scores, m, search)
    if n_present <= _EXHAUSTIVE:
        best, missing_left = _try_subsets(n_present, missing, m, smallest, search)
    else:
        best, missing_left = _try_orderings(n_present, missing, m, smallest, search)
    n_left = missing[1] * missing_left
    for c in range(n_present):
        n_left += search.level_left[search.levels[c]] * _level(search, c)[1]
    for level in range(data.n_levels[variable]):
        if search.level_sums[level, len(search.zeros)] == 0:
            search.level_left[level] = 2 * n_left >= m
    clear_levels(n_present, search)
    return Split(variable if best >= 0 else -1, 0.0, missing_left)
