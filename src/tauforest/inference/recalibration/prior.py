"""The prior of an effect's coefficients, and their posterior. Both are mixtures of normals.

On each scale, each period has three coefficients: the effect's level, a factor on the variation
that the stack found, and a further trend along the prognosis. Each part of the mixture is one
simple *account* of the effect. It acts on one scale, is small or large, has such a trend or none,
and over the periods stays the same, drifts, or jumps once. The data weigh the accounts, so where a
simple one fits, the others cost little precision.
"""

from collections.abc import Iterator
from itertools import product
from typing import NamedTuple

import numpy as np
from scipy import linalg, special

from tauforest.checks import Floats
from tauforest.learners.priors import PRIORS

N_TERMS = 3


class Normal(NamedTuple):
    """Of the coefficients by scale, period and term, in that order."""

    mean: Floats
    covariance: Floats


def posterior(gram: Floats, slope: Floats, level: float) -> Normal:
    """From the log-likelihood's slope at 0, (scales, periods, terms), and its information.

    That is (scales, periods, terms, terms). `level` is the stack's mean effect.
    """
    n_scales, n_periods = slope.shape[:2]
    chances, priors = map(np.array, zip(*_accounts(n_periods, level), strict=True))
    information = np.array([linalg.block_diag(*blocks) for blocks in gram])[:, None]
    at_zero, expected = slope.reshape(n_scales, 1, -1), np.tile([0.0, 1.0, 0.0], n_periods)
    at_prior = at_zero - information @ expected
    # In this form a prior may hold a coefficient fixed, with variance 0.
    shrinkage = np.eye(expected.size) + priors @ information
    covariances = np.linalg.solve(shrinkage, priors)
    steps = np.einsum("skab,skb->ska", covariances, at_prior)
    gains = (at_zero + at_prior) @ expected + np.vecdot(steps, at_prior)
    evidence = (gains - np.linalg.slogdet(shrinkage)[1]) / 2
    weights = special.softmax(evidence + np.log(np.outer(PRIORS.scale_chances, chances)))
    means = expected + steps
    squares = covariances + means[..., None] * means[..., None, :]
    mean = np.einsum("sk,ska->sa", weights, means).ravel()
    by_scale = np.einsum("sk,skab->sab", weights, squares)
    return Normal(mean, linalg.block_diag(*by_scale) - np.outer(mean, mean))


def _accounts(n_periods: int, level: float) -> Iterator[tuple[float, Floats]]:
    """Each one's chance, and the covariance of its coefficients on one scale."""
    # A period can add to the level, and it can strengthen or weaken the whole effect.
    adds, whole = np.array([1.0, 0, 0]), np.array([level, 1, 0])
    in_a_period = np.outer(adds, adds) + PRIORS.whole_change * np.outer(whole, whole)
    changes = [(chance, np.kron(course, in_a_period)) for chance, course in _courses(n_periods)]
    for (level_sd, of_level), (trend_sd, of_trend) in product(PRIORS.level_sds, PRIORS.trend_sds):
        lasting = np.tile(np.diag([level_sd, 0, trend_sd]) ** 2, (n_periods, n_periods))
        yield from ((of_level * of_trend * chance, lasting + change) for chance, change in changes)


def _courses(n_periods: int) -> Iterator[tuple[float, Floats]]:
    """The chance of each course in time, and the covariance of the periods about their mean."""
    place, centring = np.arange(n_periods) / n_periods, np.eye(n_periods) - 1 / n_periods
    alike = PRIORS.first_to_last ** np.abs(place - place[:, None])
    for sd, chance in PRIORS.drift_sds:
        yield chance, sd**2 * centring @ alike @ centring
    sd, chance = PRIORS.jump_sd
    for start in place[1:]:
        jump = sd * centring @ (place >= start)
        yield chance / (n_periods - 1), np.outer(jump, jump)
