"""Ordinal models: P(Y <= k) = F(theta_k - eta).

theta = (thresholds, tau); constants = (link,); the outcome is the level's number, ascending.
A level that is absent from the rows drops out: its threshold gets no gradient and stays put.
"""

import math

from tauforest.core.jit import entry, inline, kernel
from tauforest.core.lanes import WIDTH, exp, if_less, lane_numbers, load, log, splat, store, total
from tauforest.core.layout import (
    CURVATURE,
    DESIGN,
    LIKELIHOOD,
    OFFSET,
    OUTCOME,
    SCORE,
    WEIGHT,
    Floats,
)
from tauforest.core.likelihoods.links import LOGIT, interval_terms

# The loss; its derivatives by the lower threshold, the upper one and tau; then the second ones:
# lower-lower, upper-upper, lower-upper, tau-lower, tau-upper, tau-tau.
Sums = tuple[float, float, float, float, float, float, float, float, float, float]


@inline
def _logit_level(block: Floats, first: int, stop: int, low: float, high: float, tau: float) -> Sums:
    """Here P = F(high - eta) * (1 - F(low - eta)) * (1 - exp(low - high)): one exp per row."""
    origin = high if high < math.inf else low if low > -math.inf else 0.0
    below, above = math.exp(low - origin), math.exp(origin - high)
    loss = mass = g_low = g_high = g_tau = h_low = h_high = t_low = t_high = h_tau = splat(0.0)
    for i in range(first, stop, WIDTH):
        w = if_less(lane_numbers(), stop - i, load(block, WEIGHT, i), 0.0)
        v = load(block, DESIGN, i)
        e = exp(load(block, OFFSET, i) + tau * v - origin)
        odds_low, odds_high = below / e, above * e
        both = (1.0 + odds_low) * (1.0 + odds_high)
        inverse = 1.0 / both
        rest_low, rest_high = inverse * (1.0 + odds_high), inverse * (1.0 + odds_low)
        a, b = w * odds_low * rest_low, w * odds_high * rest_high
        aa, bb = a * rest_low, b * rest_high
        store(block, SCORE, i, a - b)  # what spills past `stop`, the next level overwrites
        store(block, CURVATURE, i, aa + bb)
        loss += w * log(both)
        mass += w
        g_low += a
        g_high -= b
        g_tau -= (a - b) * v
        h_low += aa
        h_high += bb
        t_low -= aa * v
        t_high -= bb * v
        h_tau += (aa + bb) * v * v
    weight, ratio = total(mass), below * above
    pull = weight * ratio / (1 - ratio)
    second = pull / (1 - ratio)
    return (
        total(loss) - weight * math.log(1 - ratio),
        total(g_low) + pull,
        total(g_high) - pull,
        total(g_tau),
        total(h_low) + second,
        total(h_high) + second,
        -second,
        total(t_low),
        total(t_high),
        total(h_tau),
    )


@kernel
def _any_level(
    block: Floats, first: int, stop: int, low: float, high: float, tau: float, link: int
) -> Sums:
    loss = g_low = g_high = g_tau = h_low = h_high = h_both = t_low = t_high = h_tau = 0.0
    for i in range(first, stop):
        w, v = block[WEIGHT, i], block[DESIGN, i]
        eta = block[OFFSET, i] + tau * v
        term, a, b, aa, bb, ab = interval_terms(link, low - eta, high - eta)
        block[SCORE, i], block[CURVATURE, i] = w * (a + b), w * (aa + bb + 2 * ab)
        loss += w * term
        g_low += w * a
        g_high += w * b
        g_tau -= block[SCORE, i] * v
        h_low += w * aa
        h_high += w * bb
        h_both += w * ab
        t_low -= w * (aa + ab) * v
        t_high -= w * (bb + ab) * v
        h_tau += block[CURVATURE, i] * v * v
    return loss, g_low, g_high, g_tau, h_low, h_high, h_both, t_low, t_high, h_tau


@inline
def _end_of_level(block: Floats, first: int, m: int) -> int:
    last, span = first, m - first
    while span > 1:
        half = span >> 1
        last += half * (block[OUTCOME, last + half] == block[OUTCOME, first])
        span -= half
    return last + 1


@entry(LIKELIHOOD, allocates=False)
def ordinal(
    block: Floats, m: int, constants: Floats, theta: Floats, gradient: Floats, hessian: Floats
) -> float:
    """The loss of `m` rows sorted by level, with its derivatives in the thresholds and tau."""
    link, t = int(constants[0]), theta.size - 1
    gradient[:] = 0.0
    hessian[:] = 0.0
    loss, first, j = 0.0, 0, -1  # j and k: the lower and the upper threshold
    while first < m:
        stop, k = _end_of_level(block, first, m), int(block[OUTCOME, first])
        low = theta[j] if first > 0 else -math.inf
        high = theta[k] if stop < m else math.inf
        if not low < high:
            return math.inf
        if link == LOGIT:
            sums = _logit_level(block, first, stop, low, high, theta[t])
        else:
            sums = _any_level(block, first, stop, low, high, theta[t], link)
        term, g_low, g_high, g_tau, h_low, h_high, h_both, t_low, t_high, h_tau = sums
        loss += term
        gradient[t] += g_tau
        hessian[t, t] += h_tau
        if first > 0:
            gradient[j] += g_low
            hessian[j, j] += h_low
            hessian[t, j] += t_low
        if stop < m:
            gradient[k] += g_high
            hessian[k, k] += h_high
            hessian[t, k] += t_high
            if first > 0:
                hessian[k, j] = h_both
        first, j = stop, k
    return loss


@kernel
def all_scores(block: Floats, m: int, constants: Floats, theta: Floats, scores: Floats) -> int:
    """Each row's weighted derivatives of the log-likelihood; returns how many lines they fill.

    There is a line for each threshold between two levels that are present, and then one for tau.
    """
    link, n_thresholds = int(constants[0]), 0
    for i in range(1, m):
        n_thresholds += block[OUTCOME, i] != block[OUTCOME, i - 1]
    first, low = 0, -math.inf
    for upper in range(n_thresholds + 1):  # the line of this level's upper threshold
        stop = _end_of_level(block, first, m)
        high = theta[int(block[OUTCOME, first])] if stop < m else math.inf
        for i in range(first, stop):
            w, v = block[WEIGHT, i], block[DESIGN, i]
            eta = block[OFFSET, i] + theta[-1] * v
            by_low, by_high = interval_terms(link, low - eta, high - eta)[1:3]  # of the loss
            for k in range(n_thresholds):
                scores[k, i] = (
                    -w * by_high if k == upper else -w * by_low if k == upper - 1 else 0.0
                )
            scores[n_thresholds, i] = w * (by_low + by_high) * v
        first, low = stop, high
    return n_thresholds + 1
