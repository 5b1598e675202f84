"""Send rows down fitted trees."""

import math

import numpy as np

from tauforest.core.jit import inline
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
    first, stop = trees.starts[t], trees.starts[t + 1]
    return Tree(
        trees.nodes[first[0] : stop[0]],
        trees.values[first[0] : stop[0]],
        trees.subsets[first[1] : stop[1]],
        trees.members[first[2] : stop[2]],
    )


@inline
def has_bit(bits: Array, index: int) -> bool:
    return (bits[np.uint32(index >> 3)] >> (index & 7)) & 1 != 0


@inline
def goes_left(tree: Tree, node: int, value: float, is_factor: bool) -> bool:
    if math.isnan(value):
        return tree.nodes[node, MISSING_LEFT] != 0
    if is_factor:
        return has_bit(tree.subsets[int(tree.values[node]) :], int(value))
    return value <= tree.values[node]


@inline
def leaf_of(tree: Tree, n_levels: Array, x: Floats) -> int:
    """The node where a row with the covariates `x` ends."""
    node = np.uint32(0)
    while tree.nodes[node, VARIABLE] != LEAF:
        j = np.uint32(tree.nodes[node, VARIABLE])
        right = not goes_left(tree, node, x[j], n_levels[j] > 0)
        node = np.uint32(tree.nodes[node, LEFT_CHILD] + right)
    return int(node)
