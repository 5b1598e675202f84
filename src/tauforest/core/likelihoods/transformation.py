"""Transformation models with a smooth h: P(Y <= y) = F(basis(y) . coefficients - eta)."""

import math

from tauforest.core.jit import entry, kernel
from tauforest.core.lanes import WIDTH, exp, load, splat, store, total
from tauforest.core.layout import (
    CURVATURE,
    DESIGN,
    LIKELIHOOD,
    OFFSET,
    OUTCOME,
    SCORE,
    SCRATCH,
    WEIGHT,
    Floats,
)
from tauforest.core.likelihoods.links import interval_terms, log_density

# What is known of an interval: bit flags. An exact value has its basis as the upper bound and
# the basis' derivative in place of the lower one.
HAS_LOWER, HAS_UPPER, EXACT = 1, 2, 4
# Scratch lines: the bounds, the loss's derivatives by them, and their derivatives by tau.
_LOW, _HIGH, _A, _B, _AA, _BB, _AB, _TAU_LOW, _TAU_HIGH = range(SCRATCH, SCRATCH + 9)


@kernel
def _row_terms(block: Floats, m: int, line: int, sign: float, link: int, tau: float) -> float:
    loss = 0.0
    for i in range(m):
        kind, w, v = int(block[line, i]), sign * block[WEIGHT, i], block[DESIGN, i]
        eta = block[OFFSET, i] + tau * v
        low, high = block[_LOW, i], block[_HIGH, i] - eta
        if kind == EXACT:
            log_f, slope, second = log_density(link, high)
            term, a, b, aa, bb, ab = -log_f - math.log(low), -1 / low, -slope, low**-2, -second, 0.0
        else:
            low = low - eta if kind & HAS_LOWER else -math.inf
            high = high if kind & HAS_UPPER else math.inf
            term, a, b, aa, bb, ab = interval_terms(link, low, high)
        shifts = kind != EXACT  # eta moves a lower bound, but not the slope of h
        loss += w * term
        block[_A, i], block[_B, i] = w * a, w * b
        block[_AA, i], block[_BB, i], block[_AB, i] = w * aa, w * bb, w * ab
        block[_TAU_LOW, i], block[_TAU_HIGH, i] = -v * shifts, -v
        block[SCORE, i] += w * (a * shifts + b)
        block[CURVATURE, i] += w * (aa * shifts + bb + 2 * ab)
    for scratch in range(_A, _TAU_HIGH + 1):
        store(block, scratch, m, 0.0)
    return loss


@kernel
def _add_intervals(
    block: Floats,
    m: int,
    line: int,
    sign: float,
    link: int,
    theta: Floats,
    gradient: Floats,
    hessian: Floats,
) -> float:
    """Add `sign` times the loss of the intervals whose kind and two bases begin at `line`."""
    q = theta.size - 1
    lower, upper = line + 1, line + 1 + q
    for i in range(0, m, WIDTH):
        low = high = splat(0.0)
        for j in range(q):
            low += theta[j] * load(block, lower + j, i)
            high += theta[j] * load(block, upper + j, i)
        store(block, _LOW, i, low)
        store(block, _HIGH, i, high)
    loss = _row_terms(block, m, line, sign, link, theta[q])
    for j in range(q + 1):
        line_low, line_high = (lower + j, upper + j) if j < q else (_TAU_LOW, _TAU_HIGH)
        slope = splat(0.0)
        for i in range(0, m, WIDTH):
            low, high, mixed = (
                load(block, line_low, i),
                load(block, line_high, i),
                load(block, _AB, i),
            )
            slope += load(block, _A, i) * low + load(block, _B, i) * high
            store(block, _LOW, i, load(block, _AA, i) * low + mixed * high)
            store(block, _HIGH, i, load(block, _BB, i) * high + mixed * low)
        gradient[j] += total(slope)
        for k in range(j + 1):
            line_low, line_high = (lower + k, upper + k) if k < q else (_TAU_LOW, _TAU_HIGH)
            second = splat(0.0)
            for i in range(0, m, WIDTH):
                second += load(block, _LOW, i) * load(block, line_low, i)
                second += load(block, _HIGH, i) * load(block, line_high, i)
            hessian[j, k] += total(second)
    return loss


@entry(LIKELIHOOD, allocates=False)
def transformation(
    block: Floats, m: int, constants: Floats, theta: Floats, gradient: Floats, hessian: Floats
) -> float:
    """Any link, censoring and truncation.

    theta = (coefficients, tau); constants = (link, truncated). The outcome's lines are the
    observed interval (kind, lower basis, upper basis), then the truncation interval if any.
    """
    link = int(constants[0])
    gradient[:] = 0.0
    hessian[:] = 0.0
    block[SCORE, :m] = 0.0
    block[CURVATURE, :m] = 0.0
    loss = 0.0
    for part in range(1 + int(constants[1])):
        line = OUTCOME + part * (2 * theta.size - 1)
        loss += _add_intervals(block, m, line, 1.0 - 2 * part, link, theta, gradient, hessian)
    return loss


@entry(LIKELIHOOD, allocates=False)
def weibull(
    block: Floats, m: int, constants: Floats, theta: Floats, gradient: Floats, hessian: Floats
) -> float:
    """The common case, faster: h = nu1 + nu2 log y, right censoring only.

    theta = (nu1, nu2, tau); the outcome's lines are log time and event.
    """
    nu1, nu2, tau = theta[0], theta[1], theta[2]
    loss = events = g0 = g1 = g2 = h00 = h10 = h11 = h20 = h21 = h22 = splat(0.0)
    for i in range(0, m, WIDTH):
        w, v, t = load(block, WEIGHT, i), load(block, DESIGN, i), load(block, OUTCOME, i)
        event = w * load(block, OUTCOME + 1, i)
        z = nu1 + nu2 * t - load(block, OFFSET, i) - tau * v
        hazard = w * exp(z)
        score = hazard - event
        store(block, SCORE, i, score)
        store(block, CURVATURE, i, hazard)
        loss += hazard - event * z
        events += event
        g0 += score
        g1 += score * t
        g2 -= score * v
        h00 += hazard
        h10 += hazard * t
        h11 += hazard * t * t
        h20 -= hazard * v
        h21 -= hazard * t * v
        h22 += hazard * v * v
    count = total(events)
    gradient[0], gradient[1], gradient[2] = total(g0), total(g1) - count / nu2, total(g2)
    hessian[0, 0], hessian[1, 0] = total(h00), total(h10)
    hessian[1, 1] = total(h11) + count / nu2**2
    hessian[2, 0], hessian[2, 1], hessian[2, 2] = total(h20), total(h21), total(h22)
    return total(loss) - count * math.log(nu2)
