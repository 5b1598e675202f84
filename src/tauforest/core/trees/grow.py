"""The one grower: fit the node, choose a variable, cut, repeat. It knows no likelihood."""

import math
from typing import Any, NamedTuple

import numpy as np
from numba import types

from tauforest.core.draws import FILLING, SPLITTING, draw_roles, rows_with_role, shuffle_front
from tauforest.core.jit import allocating, entry, inline, kernel
from tauforest.core.layout import (
    DATA,
    FIRST_MEMBER,
    LEAF,
    LEFT_CHILD,
    LIKELIHOOD_POINTER,
    MISSING_LEFT,
    MODEL,
    N_MEMBERS,
    PERMUTATION,
    TREE_OPTIONS,
    TREES,
    VARIABLE,
    Array,
    Data,
    Floats,
    Model,
    Tree,
    TreeOptions,
    Trees,
)
from tauforest.core.newton import FAILED, Solver, assign, gather, minimise, new_solver
from tauforest.core.splits.fluctuation import split_by_fluctuation
from tauforest.core.splits.permutation import split_by_permutation
from tauforest.core.splits.search import Search, Split, new_search
from tauforest.core.trees.route import goes_left, leaf_of

_STACK = 64  # the smaller child is grown first, so log2(rows) places suffice


class Grower(NamedTuple):
    """One thread's memory. Nothing is allocated while a tree grows."""

    solver: Solver
    search: Search
    tree: Tree  # the latest tree, in arrays large enough for any
    pending: Array  # node, first member, stop, depth
    starts: Floats  # each pending node's start values: its parent's fit
    spare: Array
    state: Array  # of the random draws
    counts: Array  # node fits so far, by status


@allocating
def new_grower(data: Data, model: Model, options: TreeOptions) -> Grower:
    """Working memory for growing one tree at a time."""
    n = data.x.shape[0]
    n_leaves = n // options.min_leaf + 1
    tree = Tree(
        np.zeros((2 * n_leaves, 3), np.int32),
        np.zeros(2 * n_leaves),
        np.zeros(n_leaves * ((data.n_levels.max() + 7) // 8), np.uint8),
        np.zeros(n + 1, np.uint32),
    )
    return Grower(
        new_solver(data.table, n, model),
        new_search(data),
        tree,
        np.zeros((_STACK, 4), np.int64),
        np.zeros((_STACK, model.start.size)),
        np.zeros(n + 1, np.uint32),
        np.zeros(1, np.uint64),
        np.zeros(FAILED + 1, np.int64),
    )


@inline
def _may_split(data: Data, rows: Array, depth: int, options: TreeOptions) -> bool:
    if rows.size < 2 * options.min_leaf or depth >= options.max_depth:
        return False
    n_treated = 0
    for row in rows:
        n_treated += data.treated[row]
    return min(n_treated, rows.size - n_treated) >= options.min_arm


@inline
def _find_split(
    likelihood: Any, data: Data, rows: Array, model: Model, options: TreeOptions, grower: Grower
) -> Split:
    """Draw the candidates and search them. The node's fit is in `grower.solver`."""
    search, p = grower.search, data.n_levels.size
    if options.n_candidates < p:
        for j in range(p):  # so that a tree does not depend on the one before it
            search.candidates[j] = j
        shuffle_front(grower.state, search.candidates, options.n_candidates)
    n_candidates = min(options.n_candidates, p)
    if options.test != PERMUTATION:
        return split_by_fluctuation(
            likelihood, data, rows, n_candidates, model, options, grower.solver, search
        )
    return split_by_permutation(data, rows, n_candidates, options, grower.solver.block, search)


@inline
def _partition(
    tree: Tree, node: int, is_factor: bool, rows: Array, column: Floats, spare: Array
) -> int:
    """Reorder the rows, left ones first, keeping each side's order; returns the left's size."""
    n_left = n_right = np.uint32(0)
    for i in range(rows.size):
        left = goes_left(tree, node, column[i], is_factor)
        rows[n_left] = spare[n_right] = rows[i]
        n_left, n_right = np.uint32(n_left + left), np.uint32(n_right + (not left))
    assign(rows[n_left:], spare[:n_right])
    return int(n_left)


@kernel
def _grow(
    likelihood: Any, data: Data, m: int, model: Model, options: TreeOptions, grower: Grower
) -> tuple[int, int]:
    """Fill `grower.tree`; returns how many of its nodes and subset bytes are in use."""
    tree, solver, pending = grower.tree, grower.solver, grower.pending
    n_nodes, n_bytes, top = 1, 0, 0
    pending[0, 0], pending[0, 1], pending[0, 2], pending[0, 3] = 0, 0, m, 0
    assign(grower.starts[0], model.start)
    while top >= 0:
        node, first, stop, depth = (
            pending[top, 0],
            pending[top, 1],
            pending[top, 2],
            pending[top, 3],
        )
        rows = tree.members[first:stop]
        split, tau = Split(-1, 0.0, False), math.nan
        may_split = _may_split(data, rows, depth, options)
        if may_split or options.fit_leaves:
            gather(data.table, rows, solver.block)
            assign(solver.theta, grower.starts[top])
            status, _ = minimise(likelihood, rows.size, model, solver, 0.0)
            grower.counts[status] += 1
            if status != FAILED:
                tau = solver.theta[-1]
                assign(grower.starts[top], solver.theta)
                if may_split:
                    split = _find_split(likelihood, data, rows, model, options, grower)
        if split.variable < 0:
            tree.nodes[node, VARIABLE], tree.values[node] = LEAF, tau if options.fit_leaves else 0.0
            tree.nodes[node, FIRST_MEMBER], tree.nodes[node, N_MEMBERS] = first, rows.size
            top -= 1
            continue

        tree.nodes[node, VARIABLE], tree.nodes[node, LEFT_CHILD] = split.variable, n_nodes
        tree.nodes[node, MISSING_LEFT] = split.missing_left
        n_levels = data.n_levels[split.variable]
        tree.values[node] = n_bytes if n_levels > 0 else split.cut
        for level in range(n_levels):
            if level & 7 == 0:
                tree.subsets[n_bytes] = 0
                n_bytes += 1
            tree.subsets[n_bytes - 1] |= grower.search.level_left[level] << (level & 7)
        middle = first + _partition(
            tree, node, n_levels > 0, rows, grower.search.column, grower.spare
        )

        left = top + (middle - first < stop - middle)
        right = 2 * top + 1 - left
        pending[left, 0], pending[left, 1], pending[left, 2] = n_nodes, first, middle
        pending[right, 0], pending[right, 1], pending[right, 2] = n_nodes + 1, middle, stop
        pending[left, 3] = pending[right, 3] = depth + 1
        assign(grower.starts[top + 1], grower.starts[top])
        n_nodes, top = n_nodes + 2, top + 1
    return n_nodes, n_bytes


@allocating
def grow_tree(
    likelihood: Any, data: Data, m: int, model: Model, options: TreeOptions, grower: Grower
) -> Tree:
    """Grow a tree on the m ascending rows at the front of `grower.tree.members`.

    The result is a view of `grower.tree`, valid until the next call.
    """
    n_nodes, n_bytes = _grow(likelihood, data, m, model, options, grower)
    nodes, values, subsets, members = grower.tree
    return Tree(nodes[:n_nodes], values[:n_nodes], subsets[:n_bytes], members[:m])


@kernel
def _refill_leaves(data: Data, tree: Tree, rows: Array, leaves: Array, members: Array) -> None:
    """Replace the members of the leaves by these rows, for an honest tree."""
    nodes = tree.nodes
    for node in range(nodes.shape[0]):
        if nodes[node, VARIABLE] == LEAF:
            nodes[node, N_MEMBERS] = 0
    for i in range(rows.size):
        leaves[i] = leaf_of(tree, data.n_levels, data.x[rows[i]])
        nodes[leaves[i], N_MEMBERS] += 1
    first = 0
    for node in range(nodes.shape[0]):
        if nodes[node, VARIABLE] == LEAF:
            nodes[node, FIRST_MEMBER] = first
            first += nodes[node, N_MEMBERS]
            nodes[node, N_MEMBERS] = 0
    for i in range(rows.size):
        members[nodes[leaves[i], FIRST_MEMBER] + nodes[leaves[i], N_MEMBERS]] = rows[i]
        nodes[leaves[i], N_MEMBERS] += 1


@allocating
def appended(array: Array, used: int, more: Array) -> Array:
    """Copy `more` behind the first `used` entries, into a larger array if need be."""
    if used + more.size > array.size:
        larger = np.empty(2 * (used + more.size), array.dtype)
        assign(larger, array[:used])
        array = larger
    assign(array[used:], more)
    return array


@entry(
    types.Tuple((TREES, types.int64[::1]))(
        LIKELIHOOD_POINTER, DATA, MODEL, TREE_OPTIONS, types.uint64[::1], types.int64, types.int64
    )
)
def grow_trees(
    likelihood: Any,
    data: Data,
    model: Model,
    options: TreeOptions,
    seeds: Array,
    n_splitting: int,
    n_filling: int,
) -> tuple[Trees, Array]:
    """One tree per seed, and the count of node fits by status.

    A tree splits on `n_splitting` clusters. If `n_filling` is positive, that many others fill its
    leaves.
    """
    n, grower = data.x.shape[0], new_grower(data, model, options)
    roles = np.zeros(data.cluster.max() + 1, np.uint8)
    nodes, values = np.empty(0, np.int32), np.empty(0)
    subsets, members = np.empty(0, np.uint8), np.empty(0, np.uint32)
    starts = np.zeros((seeds.size + 1, 3), np.int64)
    in_bag = np.zeros((seeds.size, (n + 7) // 8), np.uint8)
    for t in range(seeds.size):
        grower.state[0] = seeds[t]
        draw_roles(grower.state, n_splitting, n_filling, roles)
        for row in range(n):
            in_bag[t, row >> 3] |= (roles[data.cluster[row]] > 0) << (row & 7)
        m = rows_with_role(roles, data.cluster, np.int64(SPLITTING), grower.tree.members)
        tree = grow_tree(likelihood, data, m, model, options, grower)
        if n_filling > 0:
            m = rows_with_role(roles, data.cluster, np.int64(FILLING), grower.spare)
            _refill_leaves(data, tree, grower.spare[:m], grower.search.order, grower.tree.members)
        nodes = appended(nodes, 3 * starts[t, 0], tree.nodes.reshape(-1))
        values = appended(values, starts[t, 0], tree.values)
        subsets = appended(subsets, starts[t, 1], tree.subsets)
        members = appended(members, starts[t, 2], grower.tree.members[:m])
        starts[t + 1, 0] = starts[t, 0] + tree.values.size
        starts[t + 1, 1] = starts[t, 1] + tree.subsets.size
        starts[t + 1, 2] = starts[t, 2] + m
    n_nodes, n_bytes, n_members = starts[-1, 0], starts[-1, 1], starts[-1, 2]
    trees = Trees(
        nodes[: 3 * n_nodes].reshape((n_nodes, 3)),
        values[:n_nodes],
        subsets[:n_bytes],
        members[:n_members],
        starts,
        in_bag,
    )
    return trees, grower.counts
