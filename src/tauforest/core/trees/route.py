"""Send rows down fitted trees."""

import math
from typing import NamedTuple

import numpy as np

from tauforest.core.arrays import assign, zeros
from tauforest.core.jit import allocating, inline, kernel
from tauforest.core.layout import (
    LEAF,
    LEFT_CHILD,
    MISSING_LEFT,
    VARIABLE,
    Array,
    Floats,
    Tree,
    Trees,
)

_FEW = 12  # rows, for which dividing them at a node is no longer worth it


@inline
def tree_at(trees: Trees, t: int) -> Tree:
    """Tree `t` of a forest, as views of the forest's arrays."""
    first, stop = trees.starts[t], trees.starts[t + 1]
    return Tree(
        trees.nodes[first[0] : stop[0]],
        trees.values[first[0] : stop[0]],
        trees.subsets[first[1] : stop[1]],
        trees.members[first[2] : stop[2]],
    )


@inline
def has_bit(bits: Array, index: int) -> bool:
    """Is this bit of a byte array set?"""
    return (bits[np.uint32(index >> 3)] >> (index & 7)) & 1 != 0


@inline
def goes_left(tree: Tree, node: int, value: float, is_factor: bool) -> bool:
    """Does a row with this value go to the node's left child?"""
    if math.isnan(value):
        return tree.nodes[node, MISSING_LEFT] != 0
    if is_factor:
        return has_bit(tree.subsets[int(tree.values[node]) :], int(value))
    return value <= tree.values[node]


@inline
def _child(tree: Tree, n_levels: Array, x: Floats, node: int) -> int:
    j = np.uint32(tree.nodes[node, VARIABLE])
    return tree.nodes[node, LEFT_CHILD] + (not goes_left(tree, node, x[j], n_levels[j] > 0))


@inline
def leaf_of(tree: Tree, n_levels: Array, x: Floats) -> int:
    """The node where a row with the covariates `x` ends."""
    node = np.uint32(0)
    while tree.nodes[node, VARIABLE] != LEAF:
        node = np.uint32(_child(tree, n_levels, x, node))
    return int(node)


@inline
def partition(
    tree: Tree, node: int, is_factor: bool, rows: Array, values: Floats, by_row: bool, spare: Array
) -> int:
    """Reorder the rows, left ones first, keeping each side's order; returns the left's size.

    `values` are those of the node's variable, by row or else by position in `rows`.
    """
    cut, missing_left = tree.values[node], tree.nodes[node, MISSING_LEFT] != 0
    n_left = np.uint64(0)
    for i in range(rows.size):
        row = rows[i]
        value = values[row] if by_row else values[i]
        if is_factor:
            left = goes_left(tree, node, value, True)
        else:  # the same as `goes_left`, with no turn for the processor to guess
            left = not value > cut if missing_left else value <= cut
        rows[n_left] = spare[np.uint64(i) - n_left] = row
        n_left += np.uint64(left)
    size = np.int64(n_left)
    assign(rows[size:], spare[: rows.size - size])
    return int(size)


class Router(NamedTuple):
    """Memory for sending many rows down a tree together."""

    sent: Array  # the rows to send
    rows: Array  # those still on their way
    nodes: Array  # by row: where it is
    spare: Array
    pending: Array  # groups of rows: their node, and where they stop


@allocating
def new_router(n: int) -> Router:
    """Working memory for `n` rows."""
    return Router(
        zeros(n, np.uint32),
        zeros(n, np.uint32),
        zeros(n, np.uint32),
        zeros(n, np.uint32),
        zeros((n + 1, 2), np.int64),
    )


@inline
def _route_groups(tree: Tree, n_levels: Array, x: Floats, m: int, router: Router) -> int:
    """Divide the rows node by node, while they are many; returns how many are not in a leaf yet."""
    rows, pending = router.rows, router.pending
    pending[0, 0], pending[0, 1] = 0, m
    top = first = n_moving = 0
    while top >= 0:
        node, stop = pending[top, 0], pending[top, 1]
        j, group = tree.nodes[node, VARIABLE], rows[first:stop]
        if j == LEAF or group.size < _FEW:
            for row in group:
                router.nodes[row] = node
            if j != LEAF:
                assign(rows[n_moving:], group)
                n_moving += group.size
            first, top = stop, top - 1
            continue
        n_left = partition(tree, node, n_levels[j] > 0, group, x[:, j], True, router.spare)
        pending[top, 0] = tree.nodes[node, LEFT_CHILD] + 1
        top += n_left < group.size  # an empty group on the right is dropped
        pending[top, 0], pending[top, 1] = tree.nodes[node, LEFT_CHILD], first + n_left
    return n_moving


@kernel
def route_together(tree: Tree, n_levels: Array, x: Floats, m: int, router: Router) -> None:
    """Write the leaves of the first m of `router.sent` to `router.nodes`.

    Once groups are small, all rows take one step before any takes the next, so that none waits
    for its own loads.
    """
    rows, nodes = router.rows, router.nodes
    assign(rows, router.sent[:m])
    n_moving = _route_groups(tree, n_levels, x, m, router)
    while n_moving > 0:
        kept = 0
        for i in range(n_moving):
            row = rows[i]
            node = nodes[row] = np.uint32(_child(tree, n_levels, x[row], nodes[row]))
            rows[np.uint32(kept)] = row
            kept += tree.nodes[node, VARIABLE] != LEAF
        n_moving = kept
