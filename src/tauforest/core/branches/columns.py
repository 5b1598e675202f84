"""The columns of a few proposed branches, and their products with those of the model.

In a long table a move's time goes into reading the model's columns from memory. One reading
serves several proposals here, and a tile of their rows stays in the cache meanwhile.
"""

from typing import NamedTuple

import numpy as np

from tauforest.core.arrays import zeros
from tauforest.core.branches.shapes import BRANCH_SIZE, MULTIPLIER, write_branch
from tauforest.core.jit import allocating, kernel, summing
from tauforest.core.layout import Array, Floats

AT_ONCE = 4  # proposals
TILE = 1024  # rows that are summed in single precision
_LINES = 3  # of columns in a pass; with the proposals, their sums fill a processor's registers


class Evidence(NamedTuple):
    """The data, on the scale where the noise has variance 1."""

    features: Array  # one line per feature
    cuts: Array  # see `shapes.N_CUTS`
    multipliers: Array  # one line each; the first is that of a prognostic branch
    response: Array
    n_fixed: int  # the first branches, which stay as they are


class Proposed(NamedTuple):
    """Each array has a line for each proposal."""

    branches: Array
    columns: Array  # and a last line for the response
    with_model: Floats  # the products with the model's columns
    with_own: Floats  # those with the lines of `columns`


@allocating
def new_proposed(model: Array, response: Array) -> Proposed:
    """Room for proposals beside the `model`'s columns."""
    columns = zeros((AT_ONCE + 1, model.shape[1]), np.float32)
    for i in range(response.size):
        columns[AT_ONCE, i] = response[i]
    return Proposed(
        zeros((AT_ONCE, BRANCH_SIZE), np.int32),
        columns,
        zeros((AT_ONCE, model.shape[0] + _LINES)),
        zeros((AT_ONCE, AT_ONCE + _LINES)),
    )


@summing
def _add_products(lines: Array, count: int, own: Array, first: int, products: Floats) -> None:
    """products[b, j] += own[b] . lines[j] in the tile from row `first`, for j below `count`."""
    a, b, c, d = own[0, first:], own[1, first:], own[2, first:], own[3, first:]
    for j in range(0, count, _LINES):
        x, y = lines[j, first:], lines[min(j + 1, count - 1), first:]
        z = lines[min(j + 2, count - 1), first:]
        ax = bx = cx = dx = ay = by = cy = dy = az = bz = cz = dz = np.float32(0)
        for i in range(min(x.size, TILE)):
            p, q, r, s, u, v, w = a[i], b[i], c[i], d[i], x[i], y[i], z[i]
            ax, bx, cx, dx = ax + p * u, bx + q * u, cx + r * u, dx + s * u
            ay, by, cy, dy = ay + p * v, by + q * v, cy + r * v, dy + s * v
            az, bz, cz, dz = az + p * w, bz + q * w, cz + r * w, dz + s * w
        for place, value in enumerate((ax, bx, cx, dx, ay, by, cy, dy, az, bz, cz, dz)):
            products[place % AT_ONCE, j + place // AT_ONCE] += value


@kernel
def evaluate(proposed: Proposed, model: Array, size: int, evidence: Evidence) -> None:
    """From the proposed branches, fill in the rest. The `model` has `size` columns in use."""
    n = evidence.response.size
    for b in range(AT_ONCE):
        for j in range(size):
            proposed.with_model[b, j] = 0.0
        for j in range(AT_ONCE + 1):
            proposed.with_own[b, j] = 0.0
    for first in range(0, n, TILE):
        for b in range(AT_ONCE):
            branch, column = proposed.branches[b], proposed.columns[b, first : min(first + TILE, n)]
            write_branch(branch, evidence.features, evidence.cuts, first, column)
            multiplier = evidence.multipliers[branch[MULTIPLIER], first:]
            for i in range(column.size):
                column[i] *= multiplier[i]
        _add_products(model, size, proposed.columns, first, proposed.with_model)
        _add_products(proposed.columns, AT_ONCE + 1, proposed.columns, first, proposed.with_own)
