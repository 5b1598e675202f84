"""A Gibbs sampler for a normal linear model whose groups of coefficients shrink adaptively.

A group's coefficients are independent normals with one variance, taken from a grid that starts
at 0. Groups of one kind share their probabilities for the grid, which are learnt too.
"""

import math

import numpy as np
from numba import types

from tauforest.core.arrays import assign, copied, zeros
from tauforest.core.draws import random_normal, random_uniform
from tauforest.core.jit import entry
from tauforest.core.layout import Array, Floats

_VECTOR, _MATRIX, _INTEGERS = types.float64[::1], types.float64[:, ::1], types.int64[::1]


@entry(
    types.Tuple((_VECTOR, _MATRIX))(
        _MATRIX, _VECTOR, _VECTOR, _INTEGERS, _INTEGERS, _MATRIX, _MATRIX, types.int64, types.uint64
    )
)
def sample(
    gram: Floats,
    target: Floats,
    start: Floats,
    bounds: Array,
    kinds: Array,
    variances: Floats,
    prior: Floats,
    n_draws: int,
    seed: int,
) -> tuple[Floats, Floats]:
    """The posterior mean and draws under the log-likelihood target'b - b' gram b / 2.

    Group g has the columns bounds[g]:bounds[g + 1], within which `gram` must be diagonal.
    `variances` and the Dirichlet counts `prior` have one line per kind.
    """
    d, n_groups, n_grid = target.size, kinds.size, prior.shape[1]
    state, beta, rest = zeros(1, np.uint64), copied(start), copied(target)
    state[0] = seed
    shrunk, log_size = zeros((d, n_grid)), zeros((n_groups, n_grid))
    for g in range(n_groups):
        for j in range(bounds[g], bounds[g + 1]):
            for i in range(d):
                rest[i] -= gram[j, i] * beta[j]
            for k in range(n_grid):
                variance = variances[kinds[g], k]
                shrunk[j, k] = variance / (1 + variance * gram[j, j])
                log_size[g, k] -= 0.5 * math.log1p(variance * gram[j, j])
    counts, chosen, odds = zeros(prior.shape), zeros(n_groups, np.int64), zeros(n_grid)
    for kind in range(prior.shape[0]):
        assign(counts[kind], prior[kind])
    first_sweep = -20 - n_draws // 10
    mean, draws = zeros(d), zeros((n_draws, d))
    for sweep in range(first_sweep, n_draws):
        for g in range(n_groups):
            kind, top, mass = kinds[g], -math.inf, 0.0
            if sweep > first_sweep:
                counts[kind, chosen[g]] -= 1
            for k in range(n_grid):
                odds[k] = log_size[g, k]
            for j in range(bounds[g], bounds[g + 1]):
                square = (rest[j] + gram[j, j] * beta[j]) ** 2
                for k in range(n_grid):
                    odds[k] += 0.5 * shrunk[j, k] * square
            for k in range(n_grid):
                top = max(top, odds[k])
            for k in range(n_grid):
                odds[k] = counts[kind, k] * math.exp(odds[k] - top)
                mass += odds[k]
            pick, left = 0, random_uniform(state) * mass - odds[0]
            while left > 0 and pick < n_grid - 1:
                pick += 1
                left -= odds[pick]
            chosen[g] = pick
            counts[kind, pick] += 1
            for j in range(bounds[g], bounds[g + 1]):
                own, variance = rest[j] + gram[j, j] * beta[j], shrunk[j, pick]
                value = (
                    variance * own + math.sqrt(variance) * random_normal(state) if variance else 0.0
                )
                if sweep >= 0:  # conditional means are far less noisy than the draws
                    draws[sweep, j] = value
                    for k in range(n_grid):
                        mean[j] += odds[k] * shrunk[j, k] * own / (mass * n_draws)
                change, beta[j], line = value - beta[j], value, gram[j]
                if change:
                    for i in range(d):
                        rest[i] -= line[i] * change
    return mean, draws
