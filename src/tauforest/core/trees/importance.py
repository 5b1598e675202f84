"""How much one tree relies on each variable: minimal depth and permutation importance."""

from typing import Any

import numpy as np

from tauforest.core.arrays import assign, summed
from tauforest.core.draws import shuffle_front
from tauforest.core.jit import inline, kernel
from tauforest.core.layout import (
    DESIGN,
    LEAF,
    LEFT_CHILD,
    OFFSET,
    VARIABLE,
    WEIGHT,
    Array,
    Data,
    Floats,
    Model,
    Tree,
)
from tauforest.core.newton import Solver
from tauforest.core.trees.route import goes_left

# What is measured of each tree and variable.
RISE, DEPTH, USED = range(3)
# Lines of the scratch array: three by position, then two by node.
N_SCRATCH = 5
_DONORS, _ORDER, _SPARE, _FIRST, _STOP = range(N_SCRATCH)


@kernel
def minimal_depths(tree: Tree, node_depth: Array, measures: Floats) -> None:
    """The depth of each variable's first split; an unused one gets that of the deepest leaf."""
    node_depth[0] = deepest = 0
    for node in range(tree.values.size):
        j, depth = tree.nodes[node, VARIABLE], node_depth[node]
        deepest = max(deepest, depth)
        if j != LEAF:
            child = tree.nodes[node, LEFT_CHILD]
            node_depth[child] = node_depth[child + 1] = depth + 1
            if not measures[USED, j] or depth < measures[DEPTH, j]:
                measures[USED, j], measures[DEPTH, j] = 1.0, depth
    for j in range(measures.shape[1]):
        if not measures[USED, j]:
            measures[DEPTH, j] = deepest


@inline
def _add_effects(
    tree: Tree, data: Data, rows: Array, swapped: int, scratch: Array, block: Floats
) -> None:
    """Add each row's effect to its offset, as if it had its donor's value of the swapped variable.

    The rows go down together, node by node, which spares the processor a guess at every turn.
    """
    order, spare, first, stop = scratch[_ORDER], scratch[_SPARE], scratch[_FIRST], scratch[_STOP]
    for i in range(rows.size):
        order[i] = i
    first[0], stop[0] = 0, rows.size
    for node in range(tree.values.size):
        j, here = tree.nodes[node, VARIABLE], order[first[node] : stop[node]]
        if j == LEAF:
            for i in here:
                offset = data.table[rows[i], OFFSET - WEIGHT]
                block[OFFSET, i] = offset + tree.values[node] * block[DESIGN, i]
            continue
        sources, is_factor = scratch[_DONORS] if j == swapped else rows, data.n_levels[j] > 0
        n_left = n_right = np.uint32(0)
        for i in here:
            left = goes_left(tree, node, data.x[sources[i], np.uint32(j)], is_factor)
            here[n_left] = spare[n_right] = i
            n_left, n_right = np.uint32(n_left + left), np.uint32(n_right + (not left))
        assign(here[n_left:], spare[:n_right])
        child = tree.nodes[node, LEFT_CHILD]
        first[child], stop[child + 1] = first[node], stop[node]
        stop[child] = first[child + 1] = first[node] + n_left


@kernel
def permutation_rises(
    likelihood: Any,
    tree: Tree,
    data: Data,
    rows: Array,
    model: Model,
    solver: Solver,
    state: Array,
    scratch: Array,
    measures: Floats,
) -> None:
    """The rise in the rows' mean loss when each used variable is permuted among them.

    The rows are in `solver.block`. Only their way down the tree changes, never their offset.
    """
    m, block, before = rows.size, solver.block, 0.0
    weight, donors = summed(block[WEIGHT, :m]), scratch[_DONORS, :m]
    assign(donors, rows)
    for j in range(-1, measures.shape[1]):  # -1 swaps nothing
        if j >= 0:
            if not measures[USED, j]:
                continue
            shuffle_front(state, donors, m)
        _add_effects(tree, data, rows, j, scratch, block)
        loss = likelihood(block, m, model.constants, model.start, solver.gradient, solver.hessian)
        if j < 0:
            before = loss
        else:
            measures[RISE, j] = (loss - before) / weight
