"""Forest-weighted estimates. Weights are held for one query at a time, never as a matrix.

In every entry point `own[q]` is the training row that query q is, or -1. Trees that drew that
row are skipped, which makes the result out of bag.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from numba import types

from tauforest.core.arrays import zeros
from tauforest.core.jit import allocating, entry, inline, kernel
from tauforest.core.lanes import WIDTH, load, prefetch, splat, store
from tauforest.core.layout import (
    FIRST_MEMBER,
    LEAF,
    LIKELIHOOD_POINTER,
    MODEL,
    N_MEMBERS,
    TREES,
    VARIABLE,
    WEIGHT,
    Array,
    Floats,
    Model,
    Tree,
    Trees,
)
from tauforest.core.newton import FAILED, estimate, gather, new_solver
from tauforest.core.splits.rankset import RankSet, drain, insert, new_rank_set
from tauforest.core.trees.route import Router, has_bit, new_router, route_together, tree_at

_TILE = 1024  # queries routed together
_AHEAD = 8  # trees whose leaves are fetched before they are needed
_MATRIX, _INTEGERS = types.float64[:, ::1], types.int64[::1]
_QUERIES = (TREES, _INTEGERS, _MATRIX, _INTEGERS)  # trees, n_levels, x, own


class Neighbours(NamedTuple):
    """The training rows that share a leaf with one query."""

    rows: Array  # ascending
    weights: Floats  # by training row; whoever reads an entry sets it back to 0
    seen: RankSet


@allocating
def _new_neighbours(n: int) -> Neighbours:
    return Neighbours(zeros(n, np.uint32), zeros(n), new_rank_set(n))


@inline
def _route(
    tree: Tree, in_bag: Array, n_levels: Array, x: Floats, own: Array, router: Router
) -> int:
    """Count the queries that the tree may judge. `router` lists them, and has their leaves."""
    m = 0
    for q in range(x.shape[0]):
        router.sent[np.uint32(m)] = q
        m += 1 if own[q] < 0 else not has_bit(in_bag, own[q])
    route_together(tree, n_levels, x, m, router)
    return m


@kernel
def _find_leaves(
    trees: Trees, n_levels: Array, x: Floats, own: Array, router: Router, leaves: Array
) -> None:
    """Per query and tree, its leaf's first member and size. Skipped trees keep a size of 0."""
    for t in range(leaves.shape[1]):  # tree by tree, so that a tree stays in the cache
        tree = tree_at(trees, t)
        for q in router.sent[: _route(tree, trees.in_bag[t], n_levels, x, own, router)]:
            leaves[q, t, 0] = tree.nodes[router.nodes[q], FIRST_MEMBER]
            leaves[q, t, 1] = tree.nodes[router.nodes[q], N_MEMBERS]


@kernel
def _collect(trees: Trees, leaves: Array, neighbours: Neighbours) -> int:
    """Add 1 / (leaf size) to the weight of each member of these leaves; returns their number."""
    weights = neighbours.weights
    dense = weights.size < 8 * leaves.shape[0]  # then looking at every row is the cheaper way
    for t in range(leaves.shape[0]):
        later = min(t + _AHEAD, leaves.shape[0] - 1)
        prefetch(trees.members[None, :], 0, trees.starts[later, 2] + leaves[later, 0])
        first, size = trees.starts[t, 2] + leaves[t, 0], leaves[t, 1]
        share = 1.0 / size
        for row in trees.members[first : first + size]:
            weights[row] += share
            if not dense:
                insert(neighbours.seen, np.int64(row), False)
    if not dense:
        return drain(neighbours.seen, neighbours.rows, False)
    m = 0
    for row in range(weights.size):
        neighbours.rows[np.uint32(m)] = row
        m += weights[row] > 0
    return m


@entry(types.Tuple((types.float64[::1], _INTEGERS))(*_QUERIES, LIKELIHOOD_POINTER, _MATRIX, MODEL))
def refit(
    trees: Trees,
    n_levels: Array,
    x: Floats,
    own: Array,
    likelihood: Any,
    table: Floats,
    model: Model,
) -> tuple[Floats, Array]:
    """Maximise each query's forest-weighted likelihood; returns tau and the fits' statuses."""
    n, leaves = table.shape[0], zeros((x.shape[0], trees.in_bag.shape[0], 2), np.int32)
    _find_leaves(trees, n_levels, x, own, new_router(x.shape[0]), leaves)
    neighbours, solver = _new_neighbours(n), new_solver(table, n, model)
    tau, status = zeros(x.shape[0]), zeros(x.shape[0], np.int64)
    for q in range(x.shape[0]):
        tau[q], status[q] = math.nan, FAILED
        m = _collect(trees, leaves[q], neighbours)
        if m == 0:
            continue
        rows, line = neighbours.rows[:m], solver.block[WEIGHT]
        gather(table, rows, solver.block)
        mass = squares = 0.0
        for i in range(m):
            line[i] *= neighbours.weights[rows[i]]
            neighbours.weights[rows[i]] = 0.0
            mass, squares = mass + line[i], squares + line[i] * line[i]
        scale = mass / squares  # weights then sum to the effective sample size
        for i in range(m):
            line[i] *= scale
        status[q] = estimate(likelihood, m, model, solver)
        if status[q] != FAILED:
            tau[q] = solver.theta[-1]
    return tau, status


@kernel
def _add_tree(
    trees: Trees,
    t: int,
    n_levels: Array,
    x: Floats,
    own: Array,
    statistics: Floats,
    router: Router,
    means: Floats,
    sums: Floats,
) -> None:
    tree, in_bag = tree_at(trees, t), trees.in_bag[t]
    for node in range(tree.values.size):
        if tree.nodes[node, VARIABLE] == LEAF:
            first, size = tree.nodes[node, FIRST_MEMBER], tree.nodes[node, N_MEMBERS]
            running = splat(0.0)
            for row in tree.members[first : first + size]:
                running += load(statistics, row, 0)
            store(means, node, 0, running / max(size, 1))
    for first in range(0, x.shape[0], _TILE):
        part = slice(first, first + _TILE)
        for q in router.sent[: _route(tree, in_bag, n_levels, x[part], own[part], router)]:
            store(sums, first + q, 0, load(sums, first + q, 0) + load(means, router.nodes[q], 0))


@entry(_MATRIX(*_QUERIES, _MATRIX))
def weighted_sums(
    trees: Trees, n_levels: Array, x: Floats, own: Array, statistics: Floats
) -> Floats:
    """Forest-weighted sums of eight statistics per training row, through the leaves' means."""
    sums, most_nodes = zeros((x.shape[0], WIDTH)), 0
    for t in range(trees.in_bag.shape[0]):
        most_nodes = max(most_nodes, trees.starts[t + 1, 0] - trees.starts[t, 0])
    means, router = zeros((most_nodes, WIDTH)), new_router(_TILE)
    for t in range(trees.in_bag.shape[0]):
        _add_tree(trees, t, n_levels, x, own, statistics, router, means, sums)
    return sums
