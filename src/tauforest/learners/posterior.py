"""Held-out predictions from a posterior, which need no folds and so have no noise from them."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tauforest.checks import Floats, Integers
from tauforest.inputs.clusters import cluster_totals
from tauforest.learners.working import Quadratic

_MOST_LEVERAGE = 0.6  # beyond it, the normal approximation adds more noise than it removes
_CHUNK = 4000  # rows whose spreads are held at once


class Posterior(NamedTuple):
    """A fitted model's k functions in m rows. eta is their sum, each times its multiplier."""

    mean: Floats  # (k, m)
    #: (k, m, d): a square root of the covariance, which is the dot product of two entries' vectors.
    spread: NDArray[np.floating]


def typical_rows(n: int, most: int = 1000) -> Integers:
    """All of n rows, or `most` of them. They are scattered, so no pattern in the order matters."""
    if n <= most:
        return np.arange(n)
    return np.sort(np.random.default_rng(0).choice(n, most, replace=False))


def left_out(
    posterior: Callable[[Integers], Posterior],
    multipliers: Floats,
    quadratic: Quadratic,
    cluster: Integers,
) -> Floats:
    """(k, n): each function in each row, as if the row's cluster had not been seen.

    `posterior` gives the functions in some of the n rows, `multipliers` is (k, n), and `quadratic`
    is the likelihood at the posterior mean, with zeros for rows that were not fitted.

    The posterior is taken as normal, and the cluster's likelihood is divided out of it. For single
    rows that is the cavity distribution of Vehtari, Mononen, Tolvanen, Sivula and Winther (2016).
    Only the functions' shapes are left out, not their levels, which the caller fits again.
    """
    n, order = cluster.size, np.argsort(cluster, kind="stable")
    typical = posterior(typical_rows(n)).spread
    level = typical.mean(axis=1, keepdims=True)
    ends = np.unique(np.searchsorted(cluster[order], cluster[order][_CHUNK::_CHUNK]))
    result = np.empty(multipliers.shape)
    for rows in np.split(order, ends[ends > 0]):
        mean, spread = posterior(rows)
        own = np.einsum("ki,kid->id", multipliers[:, rows].astype(spread.dtype), spread)
        index = np.unique(cluster[rows], return_inverse=True)[1]
        # The direction in which each cluster has pulled the fit, and its leverage there.
        pull = cluster_totals(own * quadratic.score[rows, None].astype(own.dtype), index)[index]
        along = np.einsum("id,id->i", own, pull).astype(float)
        length = np.einsum("id,id->i", pull, pull).astype(float) + 1e-30
        leverage = np.bincount(index, quadratic.curvature[rows] * along**2 / length)[index] + 1e-30
        capped = np.minimum(leverage, _MOST_LEVERAGE)
        moved = np.einsum("kid,id->ki", spread - level, pull)
        result[:, rows] = mean - moved * capped / (1 - capped) / leverage
    return result
