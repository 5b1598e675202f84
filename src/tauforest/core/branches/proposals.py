"""The prior of a branch, and small changes to one.

Every new part is drawn from its prior, so that little but the likelihood is left in a move's
acceptance ratio. `feature_odds` are the features' cumulative probabilities. `rates` has, for each
multiplier, the expected number of such branches over the chance that a proposal picks it.
"""

import math

import numpy as np

from tauforest.core.branches.shapes import (
    BRANCH_SIZE,
    CENTRE,
    CURVE,
    GATES,
    GRID,
    MAX_GATES,
    MAX_TERMS,
    MULTIPLIER,
    N_CUTS,
    N_GATES,
    N_TERMS,
    SLOPE,
    TERMS,
)
from tauforest.core.draws import random_integer, random_normal, random_uniform
from tauforest.core.jit import kernel
from tauforest.core.layout import Array, Floats

SHARE_OF_SCORES = 0.4
GATE_COUNTS = np.array([0.0, 0.55, 0.3, 0.1, 0.05, 0.0])  # the chance of 0, 1, ... gates
ANOTHER_TERM = 0.75  # the chance of k + 1 terms over that of k
# Cumulative probabilities, in the order of the codes in `shapes`.
_DEPTHS = np.cumsum(GATE_COUNTS)
_SHAPES = np.cumsum(np.array([0.22, 0.17, 0.17, 0.08, 0.08, 0.08, 0.08, 0.12]))
_CURVES = np.cumsum(np.array([0.45, 0.2, 0.15, 0.1, 0.1]))


@kernel
def _pick(state: Array, cumulative: Floats) -> int:
    u, index = random_uniform(state), 0
    while index < cumulative.size - 1 and cumulative[index] < u:
        index += 1
    return index


@kernel
def _draw_multiplier(state: Array, n_multipliers: int) -> int:
    """Prognostic half of the time, and otherwise any of the others."""
    if n_multipliers == 1 or random_integer(state, 2) == 0:
        return 0
    return 1 + random_integer(state, n_multipliers - 1)


@kernel
def _draw_gate(state: Array, feature_odds: Floats, branch: Array, gate: int) -> None:
    g = GATES + 3 * gate
    branch[g], branch[g + 1] = _pick(state, feature_odds), _pick(state, _SHAPES)
    branch[g + 2] = random_integer(state, N_CUTS)


@kernel
def _draw_term(state: Array, feature_odds: Floats, branch: Array, term: int) -> None:
    t = TERMS + 2 * term
    branch[t], branch[t + 1] = _pick(state, feature_odds), round(GRID * random_normal(state))


@kernel
def draw_branch(state: Array, feature_odds: Floats, n_multipliers: int, branch: Array) -> None:
    """Fill `branch` with a draw from the prior."""
    for j in range(BRANCH_SIZE):
        branch[j] = 0
    branch[MULTIPLIER] = _draw_multiplier(state, n_multipliers)
    if random_uniform(state) >= SHARE_OF_SCORES:
        branch[N_GATES] = _pick(state, _DEPTHS)
        for gate in range(branch[N_GATES]):
            _draw_gate(state, feature_odds, branch, gate)
        return
    count = MAX_TERMS + 1
    while count > MAX_TERMS:
        count = 1 + int(math.log(random_uniform(state)) / math.log(ANOTHER_TERM))
    branch[N_TERMS], branch[CURVE] = count, _pick(state, _CURVES)
    branch[SLOPE] = round(GRID * random_normal(state))
    branch[CENTRE] = round(GRID * random_normal(state))
    for term in range(count):
        _draw_term(state, feature_odds, branch, term)


@kernel
def _choose_part(state: Array, branch: Array, first: int, count: int, width: int) -> int:
    """Make a random gate or term the last, since their order is free; returns its place."""
    chosen, last = first + width * random_integer(state, count), first + width * (count - 1)
    for k in range(width):
        branch[chosen + k], branch[last + k] = branch[last + k], branch[chosen + k]
    return last


@kernel
def _alter_gates(state: Array, feature_odds: Floats, branch: Array) -> float:
    count, move = branch[N_GATES], random_uniform(state)
    last = _choose_part(state, branch, GATES, count, 3)
    if move < 0.22:
        step = 1 + random_integer(state, 4 if random_integer(state, 2) == 0 else 40)
        branch[last + 2] += step if random_integer(state, 2) == 0 else -step
        return 1.0 if 0 <= branch[last + 2] < N_CUTS else 0.0
    if move < 0.36:
        branch[last + 1], branch[last + 2] = _pick(state, _SHAPES), random_integer(state, N_CUTS)
    elif move < 0.44:
        branch[last + 1] = _pick(state, _SHAPES)
    elif move < 0.58:
        _draw_gate(state, feature_odds, branch, count - 1)
    elif move < 0.79:
        branch[N_GATES] -= 1
        branch[last] = branch[last + 1] = branch[last + 2] = 0
    else:
        branch[N_GATES] += 1
        if count < MAX_GATES:
            _draw_gate(state, feature_odds, branch, count)
    return GATE_COUNTS[branch[N_GATES]] / GATE_COUNTS[count]


@kernel
def _nudge(state: Array, branch: Array, place: int) -> float:
    """A random walk in a number whose prior is standard normal, with steps of three sizes."""
    before, size = branch[place], (0.04, 0.15, 0.5)[random_integer(state, 3)]
    branch[place] += round(GRID * size * random_normal(state))
    return math.exp((float(before) ** 2 - float(branch[place]) ** 2) / (2 * GRID**2))


@kernel
def _alter_score(state: Array, feature_odds: Floats, branch: Array) -> float:
    count, move = branch[N_TERMS], random_uniform(state)
    last = _choose_part(state, branch, TERMS, count, 2)
    if move < 0.42:
        return _nudge(state, branch, last + 1 if move < 0.28 else CENTRE if move < 0.35 else SLOPE)
    if move < 0.46:
        branch[CURVE] = _pick(state, _CURVES)
        return 1.0
    if move < 0.48:  # the mirror image
        for t in range(TERMS, last + 1, 2):
            branch[t + 1] = -branch[t + 1]
        branch[CENTRE] = -branch[CENTRE]
        return 1.0
    if move < 0.74:
        branch[N_TERMS] -= 1
        branch[last] = branch[last + 1] = 0
        return 1 / ANOTHER_TERM if count > 1 else 0.0
    if count == MAX_TERMS:
        return 0.0
    _draw_term(state, feature_odds, branch, count)
    branch[N_TERMS] += 1
    return ANOTHER_TERM


@kernel
def alter_branch(state: Array, feature_odds: Floats, rates: Floats, branch: Array) -> float:
    """Change the branch a little; returns the ratio of the priors, over that of the proposals."""
    if random_uniform(state) < 0.05:
        before, branch[MULTIPLIER] = branch[MULTIPLIER], _draw_multiplier(state, rates.size)
        return rates[branch[MULTIPLIER]] / rates[before] if branch[MULTIPLIER] != before else 0.0
    if branch[N_TERMS] > 0:
        return _alter_score(state, feature_odds, branch)
    return _alter_gates(state, feature_odds, branch)
