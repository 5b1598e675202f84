"""predMOB's forest: PALM trees, which alternate the grower with a regression on the confounders.

The fit to all rows gives only the start: the tree that is kept was grown with coefficients from
its own subsample. With no terms to regress on, a tree is grown once.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from numba import types

from tauforest.core.arrays import assign, largest, zeros
from tauforest.core.draws import FILLING, SPLITTING, draw_roles, rows_with_role
from tauforest.core.jit import entry, inline, kernel
from tauforest.core.layout import (
    DATA,
    FIRST_MEMBER,
    LEAF,
    LIKELIHOOD_POINTER,
    MODEL,
    N_MEMBERS,
    OFFSET,
    TREE_OPTIONS,
    TREES,
    VARIABLE,
    WEIGHT,
    Array,
    Data,
    Floats,
    Model,
    Tree,
    TreeOptions,
    Trees,
)
from tauforest.core.newton import FAILED, gather
from tauforest.core.regression import (
    PARAMETERS,
    TERMS,
    Regression,
    Terms,
    linear_part,
    new_regression,
    regress,
)
from tauforest.core.splits.fluctuation import split_by_fluctuation
from tauforest.core.splits.search import USUAL_ZEROS
from tauforest.core.trees.grow import Grower, appended, grow_tree, new_grower, part_in_use
from tauforest.core.trees.importance import N_SCRATCH, minimal_depths, permutation_rises
from tauforest.core.trees.route import has_bit, leaf_of, tree_at

_MAX_ROUNDS = 100
_LEAST_GAIN = 0.001  # in log-likelihood


class Linear(NamedTuple):
    """The linear half of the model."""

    terms: Terms
    table: Floats  # with the offset before any term is added
    start: Floats  # the fit to all rows: coefficients, then the effect
    limit: float  # on the coefficients; infinite for a squared loss


_LINEAR = types.NamedTuple(
    (TERMS, types.float64[:, ::1], types.float64[::1], types.float64), Linear
)


@inline
def _write_offsets(linear: Linear, rows: Array, work: Regression, table: Floats) -> None:
    column = OFFSET - WEIGHT
    for row in rows:
        table[row, column] = linear.table[row, column] + linear_part(
            linear.terms, row, work.vectors
        )


@inline
def _number_leaves(
    tree: Tree, n_nodes: int, rows: Array, by_row: Array, leaf: Array
) -> tuple[int, bool]:
    """Write each row's leaf to `leaf`; returns their number, and whether any row's has changed."""
    n_leaves, changed = 0, False
    for node in range(n_nodes):
        if tree.nodes[node, VARIABLE] == LEAF:
            first = tree.nodes[node, FIRST_MEMBER]
            for row in tree.members[first : first + tree.nodes[node, N_MEMBERS]]:
                by_row[row] = n_leaves
            n_leaves += 1
    for i in range(rows.size):
        changed |= leaf[i] != by_row[rows[i]]
        leaf[i] = by_row[rows[i]]
    return n_leaves, changed


@kernel
def _grow_palm_tree(
    likelihood: Any,
    data: Data,
    rows: Array,
    model: Model,
    options: TreeOptions,
    linear: Linear,
    grower: Grower,
    work: Regression,
) -> tuple[int, int, int]:
    """Grow into `grower.tree`; returns its numbers of nodes and of subset bytes, and a status.

    Leaves then hold their effects, and `work` the coefficients. Rewrites the offsets in `data`.
    """
    q, parameters, draws = linear.terms.size, work.vectors[PARAMETERS], grower.state[0]
    assign(parameters, linear.start)
    tree, loss, status = grower.tree, math.inf, FAILED
    for turn in range(_MAX_ROUNDS):
        _write_offsets(linear, rows, work, data.table)
        assign(grower.tree.members, rows)
        grower.state[0] = draws  # the same candidates each time, or it would never settle
        n_nodes, n_bytes = grow_tree(
            split_by_fluctuation, likelihood, data, rows.size, model, options, grower
        )
        n_leaves, changed = _number_leaves(tree, n_nodes, rows, grower.spare, work.leaf)
        if turn > 0 and not changed:
            break
        parameters[q : q + n_leaves] = linear.start[q]
        before = loss
        status, loss = regress(
            likelihood,
            linear.terms,
            linear.table,
            rows,
            n_leaves,
            model,
            linear.limit,
            grower.solver,
            work,
        )
        gain = before - loss
        if linear.limit == math.inf:  # the normal log-likelihood, its variance profiled out
            gain = 0.5 * rows.size * math.log(before / loss)
        if q == 0 or (turn > 0 and not gain > _LEAST_GAIN):
            break
    leaf = q
    for node in range(n_nodes):
        if tree.nodes[node, VARIABLE] == LEAF:
            tree.values[node], leaf = parameters[leaf], leaf + 1
    return n_nodes, n_bytes, status


@entry(
    types.Tuple((TREES, types.float64[:, :, ::1], types.int64[::1]))(
        LIKELIHOOD_POINTER, DATA, MODEL, TREE_OPTIONS, _LINEAR, types.uint64[::1], types.int64
    )
)
def grow_palm_trees(
    likelihood: Any,
    shared: Data,
    model: Model,
    options: TreeOptions,
    linear: Linear,
    seeds: Array,
    n_in_bag: int,
) -> tuple[Trees, Floats, Array]:
    """One tree per seed on `n_in_bag` clusters, its measures of importance and its fit's status.

    Of the other clusters, at most twice as many serve for the permutations.
    """
    n, p = shared.x.shape[0], shared.n_levels.size
    table = zeros(shared.table.shape)
    for row in range(n):
        assign(table[row], shared.table[row])
    data = Data(shared.x, shared.ranks, shared.n_levels, table, shared.treated, shared.cluster)
    grower = new_grower(data, model, options, USUAL_ZEROS)
    work = new_regression(linear.terms, n, n // options.min_leaf + 1)
    roles, rows = zeros(largest(data.cluster) + 1, np.uint8), zeros(n + 1, np.uint32)
    nodes, values, subsets = zeros(0, np.int32), zeros(0), zeros(0, np.uint8)
    starts = zeros((seeds.size + 1, 3), np.int64)
    in_bag = zeros((seeds.size, (n + 7) // 8), np.uint8)
    measures, scratch = zeros((seeds.size, 3, p)), zeros((N_SCRATCH, 2 * n + 2), np.uint32)
    statuses = zeros(seeds.size, np.int64)
    for t in range(seeds.size):
        grower.state[0] = seeds[t]
        draw_roles(grower.state, n_in_bag, min(roles.size - n_in_bag, 2 * n_in_bag), roles)
        m = rows_with_role(roles, data.cluster, SPLITTING, rows)
        for row in rows[:m]:
            in_bag[t, row >> 3] |= 1 << (row & 7)
        size, n_bytes, statuses[t] = _grow_palm_tree(
            likelihood, data, rows[:m], model, options, linear, grower, work
        )
        tree = part_in_use(grower.tree, size, n_bytes)

        minimal_depths(tree, scratch[0], measures[t])
        others = rows[: rows_with_role(roles, data.cluster, FILLING, rows)]
        if others.size > 0 and tree.values.size > 1:
            _write_offsets(linear, others, work, table)
            solver, state = grower.solver, grower.state
            gather(table, others, solver.block)
            permutation_rises(
                likelihood, tree, data, others, model, solver, state, scratch, measures[t]
            )

        nodes = appended(nodes, 3 * starts[t, 0], tree.nodes.reshape(-1))
        values = appended(values, starts[t, 0], tree.values)
        subsets = appended(subsets, starts[t, 1], tree.subsets)
        starts[t + 1, 0] = starts[t, 0] + tree.values.size
        starts[t + 1, 1] = starts[t, 1] + tree.subsets.size
    n_nodes, n_bytes = starts[-1, 0], starts[-1, 1]
    nodes_by_row = nodes[: 3 * n_nodes].reshape((n_nodes, 3))
    trees = Trees(nodes_by_row, values[:n_nodes], subsets[:n_bytes], rows[:0], starts, in_bag)
    return trees, measures, statuses


@entry(
    types.void(
        TREES, types.int64[::1], types.float64[:, ::1], types.boolean, types.float64[:, ::1]
    ),
    allocates=False,
)
def add_leaf_effects(
    trees: Trees, n_levels: Array, x: Floats, out_of_bag: bool, sums: Floats
) -> None:
    """Per row, add up its leaves' effects and count them.

    With `out_of_bag`, `x` is the training matrix and each row skips the trees that drew it.
    """
    for t in range(trees.starts.shape[0] - 1):
        tree = tree_at(trees, t)
        for row in range(x.shape[0]):
            if not (out_of_bag and has_bit(trees.in_bag[t], row)):
                sums[0, row] += tree.values[leaf_of(tree, n_levels, x[row])]
                sums[1, row] += 1


def mean_leaf_effect(trees: Trees, n_levels: Array, x: Floats, out_of_bag: bool) -> Floats:
    """Each row's mean over the trees; NaN for a training row that no tree left out."""
    sums = np.zeros((2, len(x)))
    add_leaf_effects(trees, n_levels, x, out_of_bag, sums)
    return sums[0] / np.where(sums[1] > 0, sums[1], np.nan)
