"""Newton's method for every fit: in a node, for a prediction, and on all rows."""

import math
from typing import Any, NamedTuple

import numpy as np
from numba import types

from tauforest.core.arrays import all_rows, assign, copied, zeros
from tauforest.core.jit import allocating, entry, inline, kernel
from tauforest.core.lanes import WIDTH, store
from tauforest.core.layout import LIKELIHOOD_POINTER, MODEL, WEIGHT, Array, Floats, Model

# How a fit ended. UNBOUNDED: the loss has levelled off, but the rows hold no information on tau,
# as when an arm has no events. PENALISED: such a fit, repeated with a penalty.
CONVERGED, UNBOUNDED, PENALISED, FAILED = range(4)

_TOLERANCE = 1e-6  # on the squared length of the step, in standard errors
_NO_INFORMATION = 1e-4  # a standard error of 100 for tau
_PENALTY = 1 / 2.5**2  # a normal prior about the start values, with this precision
_LONGEST_STEP = 5.0
_MAX_STEPS = 100
_MAX_HALVINGS = 30


class Solver(NamedTuple):
    """Memory that one thread's fits share."""

    block: Floats
    theta: Floats  # start values in, estimate out
    gradient: Floats
    hessian: Floats
    factor: Floats  # L and D of the Hessian's L D L'; tau's information is the last entry
    step: Floats
    moving: Array


@allocating
def new_solver(table: Floats, capacity: int, model: Model) -> Solver:
    """Working memory for fitting the model to at most `capacity` rows."""
    q = model.start.size
    length = (capacity // WIDTH + 2) * WIDTH
    return Solver(
        zeros((WEIGHT + table.shape[1], length)),
        copied(model.start),
        zeros(q),
        zeros((q, q)),
        zeros((q, q)),
        zeros(q),
        zeros(q, np.bool_),
    )


@kernel
def gather(table: Floats, rows: Array, block: Floats) -> None:
    """Copy rows into the block, and pad it to whole lanes with rows of weight 0."""
    m = rows.size
    for first in range(0, m, 256):  # a tile of the table stays in the cache for all its columns
        tile = rows[first : first + 256]
        a, b = block[WEIGHT, first:], block[WEIGHT + 1, first:]
        c, d = block[WEIGHT + 2, first:], block[WEIGHT + 3, first:]
        for i in range(tile.size):  # the four columns that every table has
            row = table[tile[i]]
            a[i], b[i], c[i], d[i] = row[0], row[1], row[2], row[3]
        for column in range(4, table.shape[1]):
            line = block[WEIGHT + column, first:]
            for i in range(tile.size):
                line[i] = table[tile[i], column]
    store(block, WEIGHT, m, 0.0)
    for line_number in range(WEIGHT + 1, block.shape[0]):
        store(block, line_number, m, block[line_number, m - 1])


@inline
def _solve(gradient: Floats, hessian: Floats, factor: Floats, step: Floats, moving: Array) -> float:
    """The Newton step in the moving parameters; returns its squared length.

    Leading zeros of a row are skipped, which keeps many ordinal thresholds cheap. A parameter
    that earlier ones determine is held, and a negative pivot is flipped to keep going downhill.
    """
    q, length = gradient.size, 0.0
    for j in range(q):
        first = 0
        while first < j and hessian[j, first] == 0.0:
            factor[j, first] = 0.0
            first += 1
        pivot, rest = hessian[j, j], -gradient[j]
        for k in range(first, j):
            value = hessian[j, k]
            for earlier in range(first, k):
                value -= factor[j, earlier] * factor[k, earlier] * factor[earlier, earlier]
            factor[j, k] = value / factor[k, k] if factor[k, k] > 0 else 0.0
            pivot -= factor[j, k] * value
            rest -= factor[j, k] * step[k]
        usable = moving[j] and abs(pivot) > 1e-12 * abs(hessian[j, j]) + 1e-200
        factor[j, j], step[j] = (abs(pivot), rest) if usable else (0.0, 0.0)
    for j in range(q):
        if factor[j, j] > 0:
            length += step[j] * step[j] / factor[j, j]
            step[j] /= factor[j, j]
    for j in range(q - 1, 0, -1):
        for k in range(j):
            step[k] -= factor[j, k] * step[j]
    return length


@inline
def _direction(model: Model, solver: Solver) -> tuple[float, float]:
    """The step's squared length, holding parameters at their bounds, and the share to take."""
    theta, step, moving = solver.theta, solver.step, solver.moving
    assign(moving, model.free)
    while True:
        length = _solve(solver.gradient, solver.hessian, solver.factor, step, moving)
        blocked, share = -1, 1.0
        for j in range(theta.size):
            room = max(theta[j] - model.lower[j], 0.0)
            if step[j] < 0 and room < 1e-10:
                # Hold first what the gradient, too, pushes outwards.
                if blocked < 0 or solver.gradient[j] > solver.gradient[blocked]:
                    blocked = j
            elif -step[j] * share > room:
                share = room / -step[j]
            longest = _LONGEST_STEP + abs(theta[j])
            if abs(step[j]) * share > longest:
                share = longest / abs(step[j])
        if blocked < 0:
            return length, share
        moving[blocked] = False


@kernel
def minimise(
    likelihood: Any, m: int, model: Model, solver: Solver, penalty: float
) -> tuple[int, float]:
    """Fit the block's first m rows from `solver.theta`; returns the status and the loss."""
    theta, step = solver.theta, solver.step
    best, length, share, halvings = math.inf, math.inf, 0.0, 0
    for count in range(_MAX_STEPS):
        loss = likelihood(solver.block, m, model.constants, theta, solver.gradient, solver.hessian)
        if penalty > 0:
            for j in range(theta.size):
                loss += 0.5 * penalty * (theta[j] - model.start[j]) ** 2
                solver.gradient[j] += penalty * (theta[j] - model.start[j])
                solver.hessian[j, j] += penalty
        # At the minimum, rounding can make every step look uphill, above all if the loss is near 0.
        stalled = halvings == _MAX_HALVINGS and length < _TOLERANCE
        if not (math.isfinite(loss) and (stalled or loss <= best + 1e-12 * abs(best))):
            halvings += 1
            if count == 0 or halvings > _MAX_HALVINGS:
                break
            share *= 0.5
            for j in range(theta.size):
                theta[j] -= share * step[j]
            continue
        best, halvings = loss, 0
        length, share = _direction(model, solver)
        if not math.isfinite(length):
            break
        done = length < _TOLERANCE and count > 0
        if done and model.free[-1] and solver.factor[-1, -1] < _NO_INFORMATION:
            return UNBOUNDED, loss
        for j in range(theta.size):
            theta[j] += share * step[j]
        if done:
            return CONVERGED, loss
    return FAILED, best


@kernel
def estimate(likelihood: Any, m: int, model: Model, solver: Solver) -> int:
    """Fit from the model's start values, with a penalty where no maximum exists."""
    for attempt in range(2):
        assign(solver.theta, model.start)
        if minimise(likelihood, m, model, solver, attempt * _PENALTY)[0] == CONVERGED:
            return PENALISED if attempt else CONVERGED
    return FAILED


@entry(
    types.Tuple((types.int64, types.float64[::1], types.float64))(
        LIKELIHOOD_POINTER, types.float64[:, ::1], MODEL
    )
)
def fit_table(likelihood: Any, table: Floats, model: Model) -> tuple[int, Floats, float]:
    """Fit all rows; returns the status, theta, and the information on tau."""
    m = table.shape[0]
    solver = new_solver(table, m, model)
    gather(table, all_rows(m), solver.block)
    status = estimate(likelihood, m, model, solver)
    return status, solver.theta, solver.factor[-1, -1]
