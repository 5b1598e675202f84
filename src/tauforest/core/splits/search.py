"""What every split search shares: its memory, and a node's rows sorted or grouped by a variable."""

import math
from typing import NamedTuple

import numpy as np

from tauforest.core.arrays import all_rows, assign, largest, zeros
from tauforest.core.jit import allocating, kernel
from tauforest.core.lanes import WIDTH
from tauforest.core.layout import Array, Data, Floats
from tauforest.core.splits.rankset import RankSet, drain, insert, new_rank_set
from tauforest.core.tuples import Vector

N_SCORES = 3  # that the usual search has room for: mu, tau and scale
USUAL_ZEROS = (0.0,) * N_SCORES
TILE = 256  # rows whose covariates stay in the cache while all their columns are summed
FEW_LEVELS = 12  # all factors with up to so many are summed in one pass over a node's rows


class Search(NamedTuple):
    """Memory that one thread's split searches share. Positions count the rows of the node."""

    zeros: Vector  # one per score; a search is compiled for their number (see `tuples`)
    scores: Floats  # one line per score, by position
    observed: Floats  # the same for the rows where a variable is not missing
    column: Floats  # one variable's values, by position
    order: Array  # positions, by ascending value
    slots: Array  # position, by rank
    ranks: RankSet
    moments: Floats  # per variable: sums of x times each score, of x and of its square
    candidates: Array  # variables, the drawn ones first
    log_p: Floats  # by variable
    level_sums: Floats  # per level: sums of the scores, then the count
    levels: Array  # those present in the node
    level_left: Array  # by level: does it go left?
    keys: Floats  # by present level, for ordering them
    small_factors: Array  # those with few levels
    small_sums: Floats  # as `level_sums`; for each of those factors, FEW_LEVELS and a gap
    by_row: Floats  # a line for each row of a tile: its scores, then 1


class Split(NamedTuple):
    """A search's answer. For a factor, the sides are in `Search.level_left`."""

    variable: int  # negative if there is no split
    cut: float
    missing_left: bool


@allocating
def new_search(data: Data, score_zeros: Vector) -> Search:
    """Working memory for finding splits in these data, with room for a score per zero."""
    n, p, n_levels = data.x.shape[0], data.n_levels.size, max(largest(data.n_levels), 1)
    n_scores, length = len(score_zeros), (n // WIDTH + 2) * WIDTH
    candidates = zeros(p, np.int64)
    assign(candidates, all_rows(p))
    small_factors, n_small, width = zeros(p, np.uint32), 0, (n_scores // WIDTH + 1) * WIDTH
    for j in range(p):
        small_factors[n_small] = j
        n_small += 0 < data.n_levels[j] <= FEW_LEVELS
    return Search(
        score_zeros,
        zeros((n_scores, length)),
        zeros((n_scores, length)),
        zeros(length),
        zeros(n, np.uint32),
        zeros(n, np.uint32),
        new_rank_set(n),
        zeros((n_scores + 2, data.x.shape[1])),
        candidates,
        zeros(p),
        zeros((n_levels, n_scores + 1)),
        zeros(n_levels, np.int64),
        zeros(n_levels, np.bool_),
        zeros(n_levels),
        small_factors[:n_small],
        zeros((n_small * (FEW_LEVELS + 1), width)),
        zeros((TILE, width)),
    )


@kernel
def read_column(x: Floats, rows: Array, variable: int, column: Floats) -> int:
    """Copy a variable's values in the node to `column`; returns how many are not missing."""
    n_observed = 0
    for i in range(rows.size):
        column[i] = x[rows[i], np.uint32(variable)]
        n_observed += not math.isnan(column[i])
    return n_observed


@kernel
def sort_positions(ranks: Array, rows: Array, variable: int, search: Search) -> None:
    """Fill `search.order` by the variable's ranks: ties in row order, missing values last."""
    is_crowded = rows.size > search.ranks.words.size
    for i in range(rows.size):
        rank = ranks[np.uint32(variable), rows[i]]
        search.slots[rank] = i
        insert(search.ranks, np.int64(rank), is_crowded)
    drain(search.ranks, search.order, is_crowded)
    for i in range(rows.size):
        search.order[i] = search.slots[search.order[i]]


@kernel
def sum_by_level(column: Floats, scores: Floats, m: int, search: Search) -> int:
    """Fill `level_sums` for the levels present and list them in `levels`; returns their number.

    Missing values are skipped. `clear_levels` must follow.
    """
    sums, n_scores, n_present = search.level_sums, len(search.zeros), 0
    for i in range(m):
        if not math.isnan(column[i]):
            level = np.uint32(column[i])
            if sums[level, n_scores] == 0:
                search.levels[n_present] = level
                n_present += 1
            for k in range(n_scores):
                sums[level, k] += scores[k, i]
            sums[level, n_scores] += 1
    return n_present


@kernel
def clear_levels(n_present: int, search: Search) -> None:
    """Reset the sums of the `n_present` levels that were in use."""
    for c in range(n_present):
        for k in range(len(search.zeros) + 1):
            search.level_sums[search.levels[c], k] = 0.0


@kernel
def sort_levels(n_present: int, search: Search) -> None:
    """Order the present levels by `search.keys`, in place (Shell's sort)."""
    keys, levels, gap = search.keys, search.levels, n_present
    while gap > 1:
        gap = gap // 3 + 1
        for i in range(gap, n_present):
            key, level, j = keys[i], levels[i], i
            while j >= gap and keys[j - gap] > key:
                keys[j], levels[j] = keys[j - gap], levels[j - gap]
                j -= gap
            keys[j], levels[j] = key, level
