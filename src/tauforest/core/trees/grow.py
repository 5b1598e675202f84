"""The one grower: fit the node, choose a variable, cut, repeat. It knows no likelihood."""

import math
from typing import Any, NamedTuple

import numpy as np
from numba import types

from tauforest.core.arrays import assign, largest, zeros
from tauforest.core.draws import (
    FILLING,
    OUT_OF_BAG,
    SPLITTING,
    draw_roles,
    rows_with_role,
    shuffle_front,
)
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
from tauforest.core.newton import FAILED, Solver, gather, minimise, new_solver
from tauforest.core.splits.permutation import split_by_permutation
from tauforest.core.splits.search import USUAL_ZEROS, Search, Split, new_search
from tauforest.core.trees.route import leaf_of, partition
from tauforest.core.tuples import Vector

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
def new_grower(data: Data, model: Model, options: TreeOptions, score_zeros: Vector) -> Grower:
    """Working memory for growing one tree at a time, with room for a score per zero."""
    n = data.x.shape[0]
    n_leaves = n // options.min_leaf + 1
    tree = Tree(
        zeros((2 * n_leaves, 3), np.int32),
        zeros(2 * n_leaves),
        zeros(n_leaves * ((largest(data.n_levels) + 7) // 8), np.uint8),
        zeros(n + 1, np.uint32),
    )
    return Grower(
        new_solver(data.table, n, model),
        new_search(data, score_zeros),
        tree,
        zeros((_STACK, 4), np.int64),
        zeros((_STACK, model.start.size)),
        zeros(n + 1, np.uint32),
        zeros(1, np.uint64),
        zeros(FAILED + 1, np.int64),
    )


@inline
def _may_split(data: Data, rows: Array, depth: int, options: TreeOptions) -> bool:
    if rows.size < 2 * options.min_leaf or depth >= options.max_depth:
        return False
    n_treated = 0
    for i in range(rows.size):
        n_treated += data.treated[rows[i]]
        if min(n_treated, i + 1 - n_treated) >= options.min_arm:
            return True
    return False


@inline
def _draw_candidates(state: Array, n_wanted: int, candidates: Array) -> int:
    """Move the variables that a node may split on to the front; returns their number."""
    if n_wanted < candidates.size:
        for j in range(candidates.size):  # so that a tree does not depend on the one before it
            candidates[j] = j
        shuffle_front(state, candidates, n_wanted)
    return min(n_wanted, candidates.size)


@kernel
def grow_tree(
    find_split: Any,
    likelihood: Any,
    data: Data,
    m: int,
    model: Model,
    options: TreeOptions,
    grower: Grower,
) -> tuple[int, int]:
    """Grow `grower.tree` on the m ascending rows at the front of its members.

    `find_split` is `split_by_permutation` or a function like it. Returns how many of the tree's
    nodes and subset bytes are in use.
    """
    tree, solver, search, pending = grower.tree, grower.solver, grower.search, grower.pending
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
                    drawn = _draw_candidates(grower.state, options.n_candidates, search.candidates)
                    split = find_split(
                        likelihood, data, rows, drawn, model, options, solver, search
                    )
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
            tree.subsets[n_bytes - 1] |= search.level_left[level] << (level & 7)
        middle = first + partition(
            tree, node, n_levels > 0, rows, search.column, False, grower.spare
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
def part_in_use(tree: Tree, n_nodes: int, n_bytes: int) -> Tree:
    """A view of the grower's tree, valid until the next one is grown."""
    return Tree(tree.nodes[:n_nodes], tree.values[:n_nodes], tree.subsets[:n_bytes], tree.members)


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


@kernel
def _mark_drawn(roles: Array, cluster: Array, in_bag: Array) -> None:
    """Set the bit of each row whose cluster has a role in the tree."""
    for byte in range(in_bag.size):
        bits, eight = 0, cluster[8 * byte : 8 * byte + 8]
        for k in range(eight.size):
            bits |= (roles[eight[k]] != OUT_OF_BAG) << k
        in_bag[byte] = bits


@allocating
def appended(array: Array, used: int, more: Array) -> Array:
    """Copy `more` behind the first `used` entries, into a larger array if need be."""
    if used + more.size > array.size:
        larger = zeros(2 * (used + more.size), array.dtype)
        assign(larger, array[:used])
        array = larger
    assign(array[used:], more)
    return array


@allocating
def grow_each(
    find_split: Any,
    score_zeros: Vector,
    likelihood: Any,
    data: Data,
    model: Model,
    options: TreeOptions,
    seeds: Array,
    n_splitting: int,
    n_filling: int,
) -> tuple[Trees, Array]:
    """`grow_trees`, with any search for splits."""
    n, grower = data.x.shape[0], new_grower(data, model, options, score_zeros)
    roles = zeros(largest(data.cluster) + 1, np.uint8)
    nodes, values = zeros(0, np.int32), zeros(0)
    subsets, members = zeros(0, np.uint8), zeros(0, np.uint32)
    starts = zeros((seeds.size + 1, 3), np.int64)
    in_bag = zeros((seeds.size, (n + 7) // 8), np.uint8)
    for t in range(seeds.size):
        grower.state[0] = seeds[t]
        draw_roles(grower.state, n_splitting, n_filling, roles)
        _mark_drawn(roles, data.cluster, in_bag[t])
        m = rows_with_role(roles, data.cluster, SPLITTING, grower.tree.members)
        n_nodes, n_bytes = grow_tree(find_split, likelihood, data, m, model, options, grower)
        tree = part_in_use(grower.tree, n_nodes, n_bytes)
        if n_filling > 0:
            m = rows_with_role(roles, data.cluster, FILLING, grower.spare)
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


GROW_TREES = types.Tuple((TREES, types.int64[::1]))(
    LIKELIHOOD_POINTER, DATA, MODEL, TREE_OPTIONS, types.uint64[::1], types.int64, types.int64
)


@entry(GROW_TREES)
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
    return grow_each(
        split_by_permutation,
        USUAL_ZEROS,
        likelihood,
        data,
        model,
        options,
        seeds,
        n_splitting,
        n_filling,
    )
