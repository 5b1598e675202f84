"""Metropolis-Hastings moves for a sum of branches, with all coefficients integrated out.

The data are a normal linear model with unit variance. A move adds, drops or alters one branch, as
in the Bayesian MARS of Denison, Mallick and Smith (1998). The coefficients' posterior follows by
updates of rank one, so a move costs one pass over the rows for each branch in the model.

Most moves are refused, so the next few can be foreseen, and share those passes (`columns`). A move
that turns out otherwise is worked out anew. The chain is the one that it would be without this.
"""

import math
from typing import NamedTuple

import numpy as np
from numba import types

from tauforest.core.arrays import assign, zeros
from tauforest.core.branches.columns import AT_ONCE, Evidence, Proposed, evaluate, new_proposed
from tauforest.core.branches.proposals import alter_branch, draw_branch
from tauforest.core.branches.shapes import BRANCH_SIZE, MULTIPLIER, SINGLES
from tauforest.core.draws import random_integer, random_uniform
from tauforest.core.jit import entry, inline, kernel
from tauforest.core.layout import Array, Floats

#: A prior variance times its column's sum of squares is held below this, or rounding would show.
MOST_INFORMATION = 1e5
_LEAST_ROWS = 8  # on which a branch acts
_BIRTHS = 0.15  # the share of the moves that add a branch; as many drop one
_NOTHING, _DROP, _PLACE = range(3)  # the kinds of move

_VECTOR, _MATRIX = types.float64[::1], types.float64[:, ::1]


class Chain(NamedTuple):
    """The sampler's state. The first `size[0]` entries of each array are in use."""

    branches: Array
    columns: Array  # each branch's values in the rows, times the root of their precision; then 0
    variances: Floats  # of the coefficients' priors
    gram: Floats
    target: Floats  # each column times the response
    covariance: Floats  # of the coefficients, given the branches
    mean: Floats
    size: Array
    state: Array  # of the random draws


_CHAIN = types.NamedTuple(
    (
        types.int32[:, ::1],
        SINGLES,
        _VECTOR,
        _MATRIX,
        _VECTOR,
        _MATRIX,
        _VECTOR,
        types.int64[::1],
        types.uint64[::1],
    ),
    Chain,
)
_EVIDENCE = types.NamedTuple((SINGLES, SINGLES, SINGLES, types.float32[::1], types.int64), Evidence)


@kernel
def _add_outer(chain: Chain, direction: Floats, scale: float, shift: float) -> None:
    """covariance += scale * direction direction', and mean += shift * direction."""
    size = chain.size[0]
    for j in range(size):
        line, factor = chain.covariance[j], scale * direction[j]
        for k in range(size):
            line[k] += factor * direction[k]
        chain.mean[j] += shift * direction[j]


@kernel
def _remove(chain: Chain, k: int, spare: Floats) -> None:
    """Condition on coefficient k being 0, which leaves zeros in its place."""
    for j in range(chain.size[0]):
        spare[j] = chain.covariance[k, j]
    _add_outer(chain, spare, -1 / spare[k], -chain.mean[k] / spare[k])
    for j in range(chain.size[0]):
        chain.covariance[k, j] = chain.covariance[j, k] = 0.0
    chain.mean[k] = 0.0


@kernel
def _move_last_to(chain: Chain, k: int) -> None:
    """Close the gap that removing branch k has left."""
    last = chain.size[0] - 1
    assign(chain.branches[k], chain.branches[last])
    assign(chain.columns[k], chain.columns[last])
    for vector in (chain.variances, chain.target, chain.mean):
        vector[k] = vector[last]
    for matrix in (chain.gram, chain.covariance):
        corner = matrix[last, last]
        for j in range(last):
            matrix[k, j] = matrix[j, k] = matrix[last, j]
        matrix[k, k] = corner
    chain.size[0] = last


@inline
def _worth(chain: Chain, k: int) -> float:
    """The log marginal likelihood with branch k, less that without it."""
    variance = chain.covariance[k, k]
    return 0.5 * (chain.mean[k] ** 2 / variance - math.log(chain.variances[k] / variance))


@kernel
def _try_branch(
    chain: Chain, proposed: Proposed, b: int, k: int, variance: float, needed: float, work: Floats
) -> None:
    """Put proposal b in place k, if its worth beside all other branches is above `needed`."""
    size, column, crossed, direction = (
        chain.size[0],
        proposed.columns[b],
        proposed.with_model[b],
        work[0],
    )
    # Regress the new column on the others: what is left of it, and of its tie to the response.
    square, target = proposed.with_own[b, b], proposed.with_own[b, AT_ONCE]
    for j in range(size + 1):
        direction[j] = 0.0
    for j in range(size):
        line, value = chain.covariance[j], crossed[j]
        for m in range(size):
            direction[m] += value * line[m]
    variance = min(variance, MOST_INFORMATION / (square + 1e-30))
    precision, rest = square + 1 / variance, target
    for j in range(size):
        precision -= crossed[j] * direction[j]
        rest -= crossed[j] * chain.mean[j]
    if k < size:  # as if the present branch k were not there
        share = direction[k] / chain.covariance[k, k]
        precision, rest = precision + share * direction[k], rest + share * chain.mean[k]
        for j in range(size):
            direction[j] -= share * chain.covariance[k, j]
    precision = max(precision, 1 / variance)
    if not 0.5 * (rest * rest / precision - math.log(variance * precision)) > needed:
        return
    n_rows = 0
    for i in range(column.size):
        n_rows += column[i] != 0
    if n_rows < _LEAST_ROWS:
        return

    if k < size:
        _remove(chain, k, work[1])
    else:
        chain.size[0], chain.mean[k] = size + 1, 0.0
        for j in range(size + 1):
            chain.covariance[k, j] = chain.covariance[j, k] = 0.0
    direction[k] = -1.0
    _add_outer(chain, direction, 1 / precision, -rest / precision)
    for j in range(size):
        chain.gram[k, j] = chain.gram[j, k] = crossed[j]
    chain.gram[k, k], chain.target[k], chain.variances[k] = square, target, variance
    assign(chain.branches[k], proposed.branches[b])
    assign(chain.columns[k], column)
    for later in range(b + 1, AT_ONCE):
        proposed.with_model[later, k] = proposed.with_own[later, b]


@kernel
def _draw_move(
    chain: Chain, n_fixed: int, feature_odds: Floats, rates: Floats, branch: Array
) -> tuple[int, int, float]:
    """A move's kind, the place that it concerns, and the gain in worth that it needs.

    A birth or a change leaves its new branch in `branch`.
    """
    state, size = chain.state, chain.size[0]
    move, needed, n_free = random_uniform(state), math.log(random_uniform(state)), size - n_fixed
    k = n_fixed + random_integer(state, max(n_free, 1))
    if move < _BIRTHS:
        if size == chain.mean.size:
            return _NOTHING, k, needed
        draw_branch(state, feature_odds, rates.size, branch)
        return _PLACE, size, needed - math.log(rates[branch[MULTIPLIER]] / (n_free + 1))
    if n_free == 0:
        return _NOTHING, k, needed
    if move < 2 * _BIRTHS:
        return _DROP, k, needed - math.log(n_free / rates[chain.branches[k, MULTIPLIER]])
    assign(branch, chain.branches[k])
    ratio = alter_branch(state, feature_odds, rates, branch)
    return _PLACE if ratio > 0 else _NOTHING, k, needed - math.log(ratio)


@kernel
def _foresee(
    chain: Chain, n_fixed: int, feature_odds: Floats, rates: Floats, branches: Array
) -> None:
    """Fill all lines but the first with what the next moves will propose, if all are refused."""
    saved = chain.state[0]
    for b in range(1, AT_ONCE):
        while _draw_move(chain, n_fixed, feature_odds, rates, branches[b])[0] != _PLACE:
            pass
    chain.state[0] = saved


@inline
def _are_equal(one: Array, other: Array) -> bool:
    differences = 0
    for j in range(one.size):
        differences |= one[j] ^ other[j]
    return differences == 0


@entry(types.void(_CHAIN, _EVIDENCE, _VECTOR, _VECTOR, _MATRIX))
def advance(
    chain: Chain, evidence: Evidence, feature_odds: Floats, rates: Floats, variances: Floats
) -> None:
    """One move per row of `variances`, which holds a draw from each multiplier's prior.

    The number of branches is Poisson a priori. `proposals` explains the other arguments.
    """
    branch, work = zeros(BRANCH_SIZE, np.int32), zeros((2, chain.mean.size + 1))
    proposed, b = new_proposed(chain.columns, evidence.response), AT_ONCE
    for step in range(variances.shape[0]):
        kind, k, needed = _draw_move(chain, evidence.n_fixed, feature_odds, rates, branch)
        if kind == _DROP and -_worth(chain, k) > needed:
            _remove(chain, k, work[0])
            _move_last_to(chain, k)
            for later in range(b, AT_ONCE):
                proposed.with_model[later, k] = proposed.with_model[later, chain.size[0]]
        if kind != _PLACE:
            continue
        if b == AT_ONCE or not _are_equal(branch, proposed.branches[b]):
            b = 0
            assign(proposed.branches[b], branch)
            _foresee(chain, evidence.n_fixed, feature_odds, rates, proposed.branches)
            evaluate(proposed, chain.columns, chain.size[0], evidence)
        variance = variances[step, branch[MULTIPLIER]]
        if k < chain.size[0]:
            needed += _worth(chain, k)
            if branch[MULTIPLIER] == chain.branches[k, MULTIPLIER]:
                variance = chain.variances[k]
        _try_branch(chain, proposed, b, k, variance, needed, work)
        b += 1
