"""Send rows down fitted trees."""

import math

import numpy as np

from tauforest.core.jit import inline, kernel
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


@kernel
def route_together(tree: Tree, n_levels: Array, x: Floats, rows: Array, leaves: Array) -> None:
    """Write the leaves of these rows of `x` to `leaves`, by row. `rows` is used up.

    All rows take one step before any takes the next, so that none waits for its own loads.
    """
    for row in rows:
        leaves[row] = 0
    n_moving = rows.size if tree.nodes[0, VARIABLE] != LEAF else 0
    while n_moving > 0:
        kept = 0
        for i in range(n_moving):
            row = rows[i]
            node = leaves[row] = np.uint32(_child(tree, n_levels, x[row], leaves[row]))
            rows[np.uint32(kept)] = row
            kept += tree.nodes[node, VARIABLE] != LEAF
        n_moving = kept
