"""Metropolis-Hastings moves for a sum of branches, with all coefficients integrated out.

The data are a normal linear model with unit variance. A move adds, drops or alters one branch, as
in the Bayesian MARS of Denison, Mallick and Smith (1998). The coefficients' posterior follows by
updates of rank one, so a move costs one pass over the rows for each branch in the model.
"""

import math
from typing import NamedTuple

import numpy as np
from numba import types

from tauforest.core.arrays import zeros
from tauforest.core.branches.proposals import alter_branch, draw_branch
from tauforest.core.branches.shapes import BRANCH_SIZE, MULTIPLIER, SINGLES, write_branch
from tauforest.core.draws import random_integer, random_uniform
from tauforest.core.jit import allocating, entry, inline, kernel
from tauforest.core.layout import Array, Floats

#: A prior variance times its column's sum of squares is held below this, or rounding would show.
MOST_INFORMATION = 1e5
_LEAST_ROWS = 8  # on which a branch acts
_BIRTHS = 0.15  # the share of the moves that add a branch; as many drop one

_VECTOR, _MATRIX = types.float64[::1], types.float64[:, ::1]


class Chain(NamedTuple):
    """The sampler's state. The first `size[0]` entries of each array are in use."""

    branches: Array
    columns: Array  # each branch's values in the rows, times the root of their precision
    variances: Floats  # of the coefficients' priors
    gram: Floats
    target: Floats  # each column times the response
    covariance: Floats  # of the coefficients, given the branches
    mean: Floats
    size: Array
    state: Array  # of the random draws


class Evidence(NamedTuple):
    """The data, on the scale where the noise has variance 1."""

    features: Array  # one line per feature
    cuts: Array  # see `shapes.N_CUTS`
    multipliers: Array  # one line each; the first is that of a prognostic branch
    response: Array
    n_fixed: int  # the first branches, which stay as they are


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
    for j in range(BRANCH_SIZE):
        chain.branches[k, j] = chain.branches[last, j]
    for i in range(chain.columns.shape[1]):
        chain.columns[k, i] = chain.columns[last, i]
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


@allocating
def _try_branch(
    chain: Chain, evidence: Evidence, branch: Array, k: int, variance: float, needed: float
) -> None:
    """Put the branch in place k, if its worth beside all other branches is above `needed`."""
    size, spare = chain.size[0], chain.columns.shape[0] - 1
    column, source = chain.columns[spare], evidence.multipliers[branch[MULTIPLIER]]
    write_branch(branch, evidence.features, evidence.cuts, column)
    for i in range(column.size):
        column[i] *= source[i]
    # Regress the new column on the others: what is left of it, and of its tie to the response.
    square, target = np.dot(column, column), np.dot(column, evidence.response)
    crossed, direction = np.dot(chain.columns[:size], column), zeros(size + 1)
    for j in range(size):
        line, value = chain.covariance[j], crossed[j]
        for m in range(size):
            direction[m] += value * line[m]
    variance = min(variance, MOST_INFORMATION / (square + 1e-30))
    precision, rest = square + 1 / variance, np.float64(target)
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
        _remove(chain, k, zeros(size))
    else:
        chain.size[0], chain.mean[k] = size + 1, 0.0
        for j in range(size + 1):
            chain.covariance[k, j] = chain.covariance[j, k] = 0.0
    direction[k] = -1.0
    _add_outer(chain, direction, 1 / precision, -rest / precision)
    for j in range(size):
        chain.gram[k, j] = chain.gram[j, k] = crossed[j]
    chain.gram[k, k], chain.target[k], chain.variances[k] = square, target, variance
    for j in range(BRANCH_SIZE):
        chain.branches[k, j] = branch[j]
    for i in range(column.size):
        chain.columns[k, i] = column[i]


@entry(types.void(_CHAIN, _EVIDENCE, _VECTOR, _VECTOR, _MATRIX))
def advance(
    chain: Chain, evidence: Evidence, feature_odds: Floats, rates: Floats, variances: Floats
) -> None:
    """One move per row of `variances`, which holds a draw from each multiplier's prior.

    The number of branches is Poisson a priori. `proposals` explains the other arguments.
    """
    state, branch, spare = chain.state, zeros(BRANCH_SIZE, np.int32), zeros(chain.mean.size)
    for step in range(variances.shape[0]):
        size, move, needed = chain.size[0], random_uniform(state), math.log(random_uniform(state))
        n_free = size - evidence.n_fixed
        k = evidence.n_fixed + random_integer(state, max(n_free, 1))
        if move < _BIRTHS:
            if size == chain.mean.size - 1:  # the last place is kept for proposals
                continue
            draw_branch(state, feature_odds, rates.size, branch)
            k, variance = size, variances[step, branch[MULTIPLIER]]
            needed -= math.log(rates[branch[MULTIPLIER]] / (n_free + 1))
        elif n_free == 0:
            continue
        elif move < 2 * _BIRTHS:
            if math.log(n_free / rates[chain.branches[k, MULTIPLIER]]) - _worth(chain, k) > needed:
                _remove(chain, k, spare)
                _move_last_to(chain, k)
            continue
        else:
            for j in range(BRANCH_SIZE):
                branch[j] = chain.branches[k, j]
            ratio, variance = alter_branch(state, feature_odds, rates, branch), chain.variances[k]
            if ratio == 0:
                continue
            if branch[MULTIPLIER] != chain.branches[k, MULTIPLIER]:
                variance = variances[step, branch[MULTIPLIER]]
            needed += _worth(chain, k) - math.log(ratio)
        _try_branch(chain, evidence, branch, k, variance, needed)
