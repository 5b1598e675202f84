"""Held-out predictions from a posterior, which need no folds and so have no noise from them."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tauforest.checks import Floats, Integers
from tauforest.inputs.clusters import cluster_totals
from tauforest.learners.priors import PRIORS
from tauforest.learners.rows import in_chunks, typical_rows
from tauforest.learners.working import Quadratic

_CHUNK = 4000  # rows whose spreads are held at once


class Posterior(NamedTuple):
    """A fitted model's k functions in m rows. eta is their sum, each times its multiplier."""

    mean: Floats  # (k, m)
    #: (k, m, d): a square root of the covariance, which is the dot product of two entries' vectors.
    spread: NDArray[np.floating]


def left_out(
    posterior: Callable[[Integers], Posterior],
    multipliers: Floats,
    quadratic: Quadratic,
    cluster: Integers,
    arm: Integers | None = None,
) -> Floats:
    """(k, n): each function in each row, as if the row's cluster had not been seen.

    `posterior` gives the functions in some of the n rows that `cluster` covers. The first m rows
    were fitted, and any others share a cluster with one of them. `multipliers` is (k, m), and
    `quadratic` is their likelihood at the posterior mean.

    The posterior is taken as normal, and the cluster's likelihood is divided out of it. For single
    rows that is the cavity distribution of Vehtari, Mononen, Tolvanen, Sivula and Winther (2016).
    Only the functions' shapes are left out, not their levels, which the caller fits again.

    The few rows of high leverage are only partly left out. Where that would be most of an `arm`,
    (m,), the fit would pass for a prediction. So those are left out whole. That is noisy, and is
    kept within the range of the fitted functions.
    """
    m = multipliers.shape[1]
    order, (fitted, typical) = np.argsort(cluster[:m], kind="stable"), posterior(typical_rows(m))
    level = typical.mean(axis=1, keepdims=True)
    is_nearly_exact = (
        arm is not None
        and _median_leverage(typical, multipliers, quadratic, arm) > PRIORS.most_leverage
    )
    most_leverage = PRIORS.nearly_exact_leverage if is_nearly_exact else PRIORS.most_leverage
    ends = np.unique(np.searchsorted(cluster[order], cluster[order][_CHUNK::_CHUNK]))
    result, with_mates = np.empty((len(multipliers), cluster.size)), np.unique(cluster[m:])
    shifts = np.empty((with_mates.size, typical.shape[2]), typical.dtype)
    for rows in np.split(order, ends[ends > 0]):
        mean, spread = posterior(rows)
        eta_spread = np.einsum("ki,kid->id", multipliers[:, rows].astype(spread.dtype), spread)
        present, first, index = np.unique(cluster[rows], return_index=True, return_inverse=True)
        # The direction in which each cluster has pulled the fit, and its leverage there.
        pull = cluster_totals(
            eta_spread * quadratic.score[rows, None].astype(eta_spread.dtype), index
        )[index]
        along = np.einsum("id,id->i", eta_spread, pull).astype(float)
        length = np.einsum("id,id->i", pull, pull).astype(float) + 1e-30
        leverage = np.bincount(index, quadratic.curvature[rows] * along**2 / length)[index] + 1e-30
        capped = np.minimum(leverage, most_leverage)
        moved = np.einsum("kid,id->ki", spread - level, pull)
        result[:, rows] = mean - moved * capped / (1 - capped) / leverage
        _, places, kept = np.intersect1d(with_mates, present, True, return_indices=True)
        shifts[places] = pull[first[kept]] * (capped / (1 - capped) / leverage)[first[kept], None]

    def without_their_cluster(rows: Integers) -> Floats:
        mean, spread = posterior(rows)
        shift = shifts[np.searchsorted(with_mates, cluster[rows])]
        return mean - np.einsum("kid,id->ki", spread - level, shift)

    if with_mates.size:
        result[:, m:] = in_chunks(without_their_cluster, np.arange(m, cluster.size), _CHUNK, axis=1)
    if is_nearly_exact:
        return result.clip(fitted.min(axis=1, keepdims=True), fitted.max(axis=1, keepdims=True))
    return result


def _median_leverage(
    typical: NDArray[np.floating], multipliers: Floats, quadratic: Quadratic, arm: Integers
) -> float:
    """That of the arm where it is highest. `typical` is the spread in the typical rows."""
    rows = typical_rows(arm.size)
    variance = np.sum(np.einsum("ki,kid->id", multipliers[:, rows], typical) ** 2, axis=1)
    leverage = quadratic.curvature[rows] * variance
    return max(float(np.median(leverage[arm[rows] == k])) for k in np.unique(arm[rows]))
