"""Generalised linear models. theta = (mu, tau); constants = (kind,); the outcome is one line."""

import math

from tauforest.core.jit import entry
from tauforest.core.lanes import WIDTH, exp, if_less, load, log, splat, store, total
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
from tauforest.core.likelihoods.links import PROBIT, interval_terms

NORMAL, NORMAL_LOG, BINOMIAL_LOGIT, BINOMIAL_PROBIT, POISSON = range(5)


@entry(LIKELIHOOD, allocates=False)
def glm(
    block: Floats, m: int, constants: Floats, theta: Floats, gradient: Floats, hessian: Floats
) -> float:
    """The loss of the block's `m` rows, with its derivatives in the intercept and tau."""
    kind, mu, tau = int(constants[0]), theta[0], theta[1]
    loss = g_mu = g_tau = h_mu = h_mixed = h_tau = splat(0.0)
    for i in range(0, m, WIDTH):
        w, v, y = load(block, WEIGHT, i), load(block, DESIGN, i), load(block, OUTCOME, i)
        eta = load(block, OFFSET, i) + mu + tau * v
        if kind == NORMAL:
            score, curvature = y - eta, splat(1.0)
            term = 0.5 * score * score
        elif kind == BINOMIAL_LOGIT:
            sign = 2.0 * y - 1.0
            margin = sign * eta
            odds = exp(0.0 - margin)  # against what was observed
            p = 1.0 / (1.0 + odds)
            score, curvature = sign * odds * p, odds * p * p
            term = if_less(margin, -300.0, 0.0 - margin, log(1.0 + odds))
        elif kind == POISSON:
            curvature = exp(eta)
            score, term = y - curvature, curvature - y * eta
        elif kind == NORMAL_LOG:
            mean = exp(eta)
            residual = y - mean
            score, curvature = residual * mean, (mean - residual) * mean
            term = 0.5 * residual * residual
        else:
            store(block, SCRATCH, i, (2.0 * y - 1.0) * eta)
            for k in range(i, i + WIDTH):
                value, _, slope, _, second, _ = interval_terms(PROBIT, -math.inf, block[SCRATCH, k])
                block[SCRATCH, k], block[SCORE, k], block[CURVATURE, k] = value, slope, second
            term, curvature = load(block, SCRATCH, i), load(block, CURVATURE, i)
            score = (1.0 - 2.0 * y) * load(block, SCORE, i)
        score, curvature = w * score, w * curvature
        store(block, SCORE, i, score)
        store(block, CURVATURE, i, curvature)
        loss += w * term
        g_mu -= score
        g_tau -= score * v
        h_mu += curvature
        h_mixed += curvature * v
        h_tau += curvature * v * v
    gradient[0], gradient[1] = total(g_mu), total(g_tau)
    hessian[0, 0], hessian[1, 0], hessian[1, 1] = total(h_mu), total(h_mixed), total(h_tau)
    return total(loss)
