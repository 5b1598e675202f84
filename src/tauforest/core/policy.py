"""The inner loop of the search for a treatment rule, which `decisions/search.py` explains."""

import math

import numpy as np
from numba import types

from tauforest.core.arrays import zeros
from tauforest.core.jit import entry, inline
from tauforest.core.layout import Array, Floats

_BY_SPLIT = types.float64[:, :, ::1]


@inline
def _with_channel(worth: float, value: float, is_count: bool, min_leaf: int) -> float:
    """A leaf's worth so far. It starts at that of arm 0, or at minus infinity with too few rows."""
    if is_count:
        return 0.0 if value >= min_leaf else -math.inf
    return max(worth, value) if worth >= 0 else worth


@inline
def _keep_best(yes: Floats, no: Floats, worth: Floats, child: Array, j: int) -> None:
    """In place j: the first split whose two leaves are worth most."""
    best, place = yes[0] + no[0], 0
    for k in range(yes.size):
        value = yes[k] + no[k]
        place = k if value > best else place
        best = max(best, value)
    worth[j], child[j] = best, place


@entry(
    types.Tuple((_BY_SPLIT, types.int64[:, :, ::1]))(
        types.float64[:, :, :, ::1], _BY_SPLIT, _BY_SPLIT, _BY_SPLIT, types.int64
    )
)
def best_children(
    both: Floats, first: Floats, second: Floats, total: Floats, min_leaf: int
) -> tuple[Floats, Array]:
    """On each side of each split of two variables: the other's best split, and the leaves' worth.

    `first` and `second` have the sums inside each of the variables' a and b splits, and `both`
    those inside two at once. Returns the worths and the splits, each as (2 sides, subsets, a + b).
    """
    n_channels, n_subsets, a, b = both.shape
    worth, child = zeros((2, n_subsets, a + b)), zeros((2, n_subsets, a + b), np.int64)
    leaves = zeros((4, b))  # inside both splits, only the first, only the second, and neither
    for s in range(n_subsets):
        for j in range(a):
            for c in range(n_channels):
                inside, whole = first[c, s, j], total[c, s, 0]
                for k in range(b):
                    shared = both[c, s, j, k]
                    only_first, only_second = inside - shared, second[c, s, k] - shared
                    rest = whole - shared - only_first - only_second
                    leaves[0, k] = _with_channel(leaves[0, k], shared, c == 0, min_leaf)
                    leaves[1, k] = _with_channel(leaves[1, k], only_first, c == 0, min_leaf)
                    leaves[2, k] = _with_channel(leaves[2, k], only_second, c == 0, min_leaf)
                    leaves[3, k] = _with_channel(leaves[3, k], rest, c == 0, min_leaf)
            for side in range(2):
                _keep_best(
                    leaves[2 * side], leaves[2 * side + 1], worth[side, s], child[side, s], j
                )
                values, places = worth[side, s, a:], child[side, s, a:]
                for k in range(b):
                    value = leaves[side, k] + leaves[side + 2, k]
                    is_better = j == 0 or value > values[k]
                    values[k] = value if is_better else values[k]
                    places[k] = j if is_better else places[k]
    return worth, child
