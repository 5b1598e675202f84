"""Regression on many terms, with one treatment effect per leaf: the linear half of a PALM tree.

eta = offset + terms . coefficients + effects[leaf] * v, and the likelihood's own parameters stay
fixed. The leaves' block of the Hessian is diagonal and is eliminated first, so thousands of leaves
cost little. Coefficients are held within a limit, which keeps separated fits finite.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from numba import types

from tauforest.core.arrays import all_rows, assign, zeros
from tauforest.core.jit import allocating, entry, inline, kernel
from tauforest.core.lanes import WIDTH, load, splat, store, total
from tauforest.core.layout import (
    CURVATURE,
    DESIGN,
    LIKELIHOOD_POINTER,
    MODEL,
    OFFSET,
    SCORE,
    WEIGHT,
    Array,
    Floats,
    Model,
)
from tauforest.core.newton import CONVERGED, FAILED, Solver, gather, new_solver

_TOLERANCE = 1e-10  # on the squared length of the step, in standard errors
_CLOSE_ENOUGH = 1e-2  # the same, for a fit that rounding or a limit stops first
_MAX_STEPS = 200
_ALIASED = 1e-9  # a term that earlier ones explain to this share is left where it is
_TILE = 256  # rows that stay in the cache while all their terms are summed


class Terms(NamedTuple):
    """The columns of a design. Coefficients come in this order, the intercept first."""

    dense: Floats  # padded with zeros to a multiple of 8 columns
    codes: Array  # per factor of many levels, the number of the row's coefficient, ascending
    size: int  # the number of coefficients


TERMS = types.NamedTuple((types.float64[:, ::1], types.uint32[:, ::1], types.int64), Terms)


class Regression(NamedTuple):
    """One thread's memory. Parameters are the terms' coefficients, then the leaves' effects."""

    vectors: Floats
    factor: Floats  # U, with U'U the Hessian of the coefficients once the effects are eliminated
    cross: Floats  # by leaf: the Hessian's entries for its effect and each coefficient
    leaf: Array  # by position


# Lines of `Regression.vectors`.
PARAMETERS, _PREVIOUS, _GRADIENT, _STEP, _DIAGONAL = range(5)


@allocating
def new_regression(terms: Terms, n: int, max_leaves: int) -> Regression:
    """Working memory for `n` rows, the linear terms and at most `max_leaves` leaves."""
    q = terms.size
    return Regression(
        zeros((5, q + max_leaves)),
        zeros((q, q)),
        zeros((max_leaves, q)),
        zeros(n, np.uint32),
    )


@inline
def linear_part(terms: Terms, row: int, vectors: Floats) -> float:
    """One row's linear terms, times the parameters in `vectors`."""
    lanes = splat(0.0)
    for j in range(0, terms.dense.shape[1], WIDTH):
        lanes += load(terms.dense, row, j) * load(vectors, PARAMETERS, j)
    value = total(lanes)
    for f in range(terms.codes.shape[1]):
        value += vectors[PARAMETERS, terms.codes[row, f]]
    return value


@inline
def _add_row(target: Floats, line: int, size: float, terms: Terms, row: int, stop: int) -> None:
    """target[line] += size * the row's terms, for at least the terms before `stop`."""
    for j in range(0, min(stop, terms.dense.shape[1]), WIDTH):
        store(target, line, j, load(target, line, j) + size * load(terms.dense, row, j))
    for f in range(terms.codes.shape[1]):
        if terms.codes[row, f] >= stop:
            break
        target[line, terms.codes[row, f]] += size


@inline
def _is_held(vectors: Floats, j: int, limit: float) -> bool:
    value = vectors[PARAMETERS, j]
    return abs(value) >= limit and value * vectors[_GRADIENT, j] > 0


@kernel
def _add_dense_hessian(dense: Floats, rows: Array, curvatures: Floats, hessian: Floats) -> None:
    """The lower triangle, four lines at a time so that the sums stay in registers."""
    for first in range(0, rows.size, _TILE):
        tile, weights = rows[first : first + _TILE], curvatures[first:]
        for j in range(0, dense.shape[1], 4):
            for k in range(0, j + 1, WIDTH):
                a = b = c = d = splat(0.0)
                for i in range(tile.size):
                    row = dense[tile[i], j:]
                    lanes = weights[i] * load(dense, tile[i], k)
                    a, b = a + row[0] * lanes, b + row[1] * lanes
                    c, d = c + row[2] * lanes, d + row[3] * lanes
                for line, sums in enumerate((a, b, c, d)):
                    store(hessian, j + line, k, load(hessian, j + line, k) + sums)


@inline
def _sum_gradient(
    terms: Terms, rows: Array, n_leaves: int, block: Floats, work: Regression
) -> None:
    q, vectors = terms.size, work.vectors
    vectors[_GRADIENT, : q + n_leaves] = 0.0
    for first in range(0, rows.size, _TILE):
        tile, scores = rows[first : first + _TILE], block[SCORE, first:]
        for k in range(0, terms.dense.shape[1], WIDTH):
            sums = load(vectors, _GRADIENT, k)
            for i in range(tile.size):
                sums += scores[i] * load(terms.dense, tile[i], k)
            store(vectors, _GRADIENT, k, sums)
    for i in range(rows.size):
        for f in range(terms.codes.shape[1]):
            vectors[_GRADIENT, terms.codes[rows[i], f]] += block[SCORE, i]
        vectors[_GRADIENT, np.uint32(q + work.leaf[i])] += block[SCORE, i] * block[DESIGN, i]


@kernel
def _factorise(
    terms: Terms, rows: Array, n_leaves: int, block: Floats, limit: float, work: Regression
) -> None:
    """Sum the Hessian, then eliminate the effects and the coefficients in turn."""
    q, vectors, factor, cross = terms.size, work.vectors, work.factor, work.cross
    factor[:] = 0.0
    cross[:n_leaves] = 0.0
    vectors[_DIAGONAL, q : q + n_leaves] = 0.0
    _add_dense_hessian(terms.dense, rows, block[CURVATURE], factor)
    for i in range(rows.size):
        row, curvature, v = rows[i], block[CURVATURE, i], block[DESIGN, i]
        for f in range(terms.codes.shape[1]):
            code = np.int64(terms.codes[row, f])
            _add_row(factor, code, curvature, terms, row, code + 1)
        _add_row(cross, np.int64(work.leaf[i]), curvature * v, terms, row, q)
        vectors[_DIAGONAL, q + work.leaf[i]] += curvature * v * v
    for j in range(q):
        vectors[_DIAGONAL, j] = factor[j, j]
        for k in range(j):
            factor[k, j] = factor[j, k]

    for k in range(-n_leaves, q):
        if k < 0:
            index, line, first = q + n_leaves + k, cross[n_leaves + k], 0
            pivot = vectors[_DIAGONAL, index]
        else:
            index, line, first = k, factor[k], k + 1
            pivot = line[k]
        usable = pivot > _ALIASED * vectors[_DIAGONAL, index] + 1e-200
        usable &= k == 0 or not _is_held(vectors, index, limit)
        scale = vectors[_DIAGONAL, index] = 1 / math.sqrt(pivot) if usable else 0.0
        for j in range(first, q):
            line[j] *= scale
        for j in range(first, q):
            size, target, source = line[j], factor[j, j:], line[j:]
            if size != 0:
                for c in range(source.size):
                    target[c] -= size * source[c]


@kernel
def _solve(q: int, n_leaves: int, work: Regression) -> float:
    """The Newton step; returns its squared length. `_DIAGONAL` holds the inverse of U's."""
    step, inverse, length = work.vectors[_STEP], work.vectors[_DIAGONAL], 0.0
    assign(step, work.vectors[_GRADIENT, : q + n_leaves])
    for k in range(-n_leaves, q):
        index, line = (q + n_leaves + k, work.cross[n_leaves + k]) if k < 0 else (k, work.factor[k])
        value = step[index] = step[index] * inverse[index]
        length += value * value
        for j in range(max(k + 1, 0), q):
            step[j] -= value * line[j]
    for k in range(q - 1, -n_leaves - 1, -1):
        index, line = (q + n_leaves + k, work.cross[n_leaves + k]) if k < 0 else (k, work.factor[k])
        value = step[index]
        for j in range(max(k + 1, 0), q):
            value -= step[j] * line[j]
        step[index] = value * inverse[index]
    return length


@kernel
def regress(
    likelihood: Any,
    terms: Terms,
    table: Floats,
    rows: Array,
    n_leaves: int,
    model: Model,
    limit: float,
    solver: Solver,
    work: Regression,
) -> tuple[int, float]:
    """Fit from the parameters in `work`, with the rows' leaves in `work.leaf`.

    Returns the status, CONVERGED or FAILED, and the loss.

    A factorised Hessian serves for as long as the steps shrink quickly. An infinite limit stands
    for a squared loss: one step then reaches the minimum, and the block keeps the start's scores.
    """
    q, block, vectors = terms.size, solver.block, work.vectors
    size, best, length, share = q + n_leaves, math.inf, 0.0, 1.0
    gather(table, rows, block)
    for _ in range(_MAX_STEPS):
        for i in range(rows.size):
            eta = table[rows[i], OFFSET - WEIGHT] + linear_part(terms, rows[i], vectors)
            block[OFFSET, i] = eta + vectors[PARAMETERS, q + work.leaf[i]] * block[DESIGN, i]
        loss = likelihood(
            block, rows.size, model.constants, model.start, solver.gradient, solver.hessian
        )
        if loss <= best + 1e-12 * abs(best):
            _sum_gradient(terms, rows, n_leaves, block, work)
            fresh = best == math.inf or share < 1
            for j in range(size):  # one that has reached the limit must drop out of the Hessian
                fresh |= vectors[_DIAGONAL, j] > 0 and j != 0 and _is_held(vectors, j, limit)
            previous = length
            length = math.inf if fresh else _solve(q, n_leaves, work)
            if length > max(0.01 * previous, _TOLERANCE):
                _factorise(terms, rows, n_leaves, block, limit, work)
                length = _solve(q, n_leaves, work)
            assign(vectors[_PREVIOUS], vectors[PARAMETERS, :size])
            best, share = loss, 1.0
            for j in range(size):
                share = min(share, 0.5 * limit / abs(vectors[_STEP, j]))
        else:
            share *= 0.5
        for j in range(size):
            value = vectors[_PREVIOUS, j] + share * vectors[_STEP, j]
            vectors[PARAMETERS, j] = value if j == 0 and q > 0 else min(max(value, -limit), limit)
        if limit == math.inf:
            return CONVERGED if math.isfinite(best) else FAILED, best - 0.5 * length
        if length < _TOLERANCE or share < 1e-9:
            break
    return CONVERGED if math.isfinite(best) and length < _CLOSE_ENOUGH else FAILED, best


@entry(
    types.Tuple((types.int64, types.float64, types.float64[::1], types.float64[:, ::1]))(
        LIKELIHOOD_POINTER, TERMS, types.float64[:, ::1], MODEL, types.float64, types.float64[::1]
    )
)
def regress_table(
    likelihood: Any, terms: Terms, table: Floats, model: Model, limit: float, start: Floats
) -> tuple[int, float, Floats, Floats]:
    """Fit all rows with one effect; returns the status, loss, parameters and fitted block."""
    n = table.shape[0]
    solver, work = new_solver(table, n, model), new_regression(terms, n, 1)
    assign(work.vectors[PARAMETERS], start)
    rows = all_rows(n)
    for _ in range(2 if limit == math.inf else 1):  # the second leaves the fit's own scores
        status, loss = regress(likelihood, terms, table, rows, 1, model, limit, solver, work)
    return status, loss, work.vectors[PARAMETERS], solver.block
