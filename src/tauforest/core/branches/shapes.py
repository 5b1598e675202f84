"""What a branch is, and its values.

A *branch* is one of two things. It can be a path through a small tree: a product of up to four
*gates*, each a step, ramp, hinge, bump or line in one feature. Or it is a *score*: a curve of a
weighted sum of features. Values are in single precision, which doubles the speed.
"""

import math

import numpy as np
from numba import types

from tauforest.core.arrays import zeros
from tauforest.core.jit import entry, kernel
from tauforest.core.layout import Array

MAX_GATES, MAX_TERMS = 4, 16
# A branch is one row of integers. Either N_GATES or N_TERMS is 0, and unused places hold 0.
MULTIPLIER, N_GATES, N_TERMS, CURVE, SLOPE, CENTRE, GATES = range(7)
TERMS = GATES + 3 * MAX_GATES  # a gate is a feature, a shape and a cut
BRANCH_SIZE = TERMS + 2 * MAX_TERMS  # a term is a feature and a weight
#: A score's weights, centre and log slope are standard normal a priori, and stored times this.
GRID = 256

#: `cuts` has a line per feature: N_CUTS quantiles, then the mean. An indicator's cuts are all 0.5.
N_CUTS = 255

# The shapes of gates. The odd ones rise.
LINE, STEP_UP, STEP_DOWN, RAMP_UP, RAMP_DOWN, HINGE_UP, HINGE_DOWN, BUMP = range(8)
# The curves of scores.
SOFT_HINGE, SIGMOID, GROWTH, SQUARE, STRAIGHT = range(5)

SINGLES = types.float32[:, ::1]
_ZERO, _HALF, _ONE = np.float32(0), np.float32(0.5), np.float32(1)


@kernel
def _is_indicator(cuts: Array, feature: int) -> bool:
    return cuts[feature, 0] == cuts[feature, N_CUTS - 1]


@kernel
def _write_gates(branch: Array, features: Array, cuts: Array, first: int, column: Array) -> None:
    for i in range(column.size):
        column[i] = _ONE
    for g in range(GATES, GATES + 3 * branch[N_GATES], 3):
        x, shape = features[branch[g], first:], branch[g + 1]
        cut, rises = cuts[branch[g], branch[g + 2]], shape % 2 == 1
        if _is_indicator(cuts, branch[g]) or STEP_UP <= shape <= STEP_DOWN:
            for i in range(column.size):
                column[i] = column[i] if (x[i] > cut) == rises else _ZERO
        elif shape == LINE:
            for i in range(column.size):
                column[i] *= _HALF * x[i]
        elif shape == BUMP:
            for i in range(column.size):
                height = max(_ONE - _HALF * (x[i] - cut) * (x[i] - cut), _ZERO)
                column[i] *= height * height
        else:  # a ramp is a hinge that levels off
            start, top = (_HALF, _ONE) if shape <= RAMP_DOWN else (_ZERO, np.float32(np.inf))
            slope = _HALF if rises else -_HALF
            for i in range(column.size):
                column[i] *= min(max(start + slope * (x[i] - cut), _ZERO), top)


@kernel
def _write_score(branch: Array, features: Array, cuts: Array, first: int, column: Array) -> None:
    slope, squares = math.exp(0.7 * branch[SLOPE] / GRID + 0.2), 1e-6
    for t in range(TERMS, TERMS + 2 * branch[N_TERMS], 2):
        squares += float(branch[t + 1]) ** 2
    for i in range(column.size):
        column[i] = -slope * branch[CENTRE] / GRID
    for t in range(TERMS, TERMS + 2 * branch[N_TERMS], 2):
        x, mean = features[branch[t], first:], cuts[branch[t], N_CUTS]
        spread = 0.5 if _is_indicator(cuts, branch[t]) else 1.0
        weight = np.float32(slope * branch[t + 1] / math.sqrt(squares) / spread)
        for i in range(column.size):
            column[i] += weight * (x[i] - mean)
    _bend(branch[CURVE], np.float32(0.5 / slope), column)


@kernel
def _bend(curve: int, scale: float, column: Array) -> None:
    """Apply the curve in place. None needs an exponential, which would take most of the time."""
    if curve == SOFT_HINGE:
        for i in range(column.size):
            a = column[i]
            column[i] = _HALF * scale * (a + np.sqrt(a * a + _HALF * _HALF))
    elif curve == SIGMOID:
        for i in range(column.size):
            a = column[i]
            column[i] = _HALF + _HALF * a / np.sqrt(a * a + _ONE)
    elif curve == GROWTH:  # (1 + 0.6 a / 16) ** 16 is near exp(0.6 a); it stops rising at 120
        rate, top = np.float32(0.6 / 16), np.float32(1.35)
        for i in range(column.size):
            a = min(max(_ONE + rate * column[i], _ZERO), top)
            a *= a
            a *= a
            a *= a
            column[i] = scale * a * a
    elif curve == SQUARE:
        for i in range(column.size):
            column[i] = (scale * column[i]) * (scale * column[i])
    else:
        for i in range(column.size):
            column[i] *= scale


@kernel
def write_branch(branch: Array, features: Array, cuts: Array, first: int, column: Array) -> None:
    """Fill `column` with the branch's values from row `first` on. A feature is a line."""
    if branch[N_TERMS] > 0:
        _write_score(branch, features, cuts, first, column)
    else:
        _write_gates(branch, features, cuts, first, column)


@entry(SINGLES(types.int32[:, ::1], SINGLES, SINGLES))
def branch_values(branches: Array, features: Array, cuts: Array) -> Array:
    """(branches, rows): `write_branch` for each."""
    values = zeros((branches.shape[0], features.shape[1]), np.float32)
    for k in range(branches.shape[0]):
        write_branch(branches[k], features, cuts, 0, values[k])
    return values


# Each place of a branch that can hold a feature. It is in use if its turn is below its count.
_PLACES = np.r_[GATES:TERMS:3, TERMS:BRANCH_SIZE:2]
_COUNTS = np.repeat([N_GATES, N_TERMS], [MAX_GATES, MAX_TERMS])
_TURNS = np.r_[:MAX_GATES, :MAX_TERMS]


def features_by_branch(branches: Array) -> tuple[Array, Array]:
    """Both (branches, places): the feature in each place for one, and whether that is in use."""
    return branches.take(_PLACES, axis=1), branches.take(_COUNTS, axis=1) > _TURNS


def features_in_use(branches: Array) -> Array:
    """The feature of every gate and term of these branches."""
    features, is_used = features_by_branch(branches)
    return features[is_used]
