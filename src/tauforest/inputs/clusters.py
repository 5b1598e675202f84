"""Rows that depend on each other, and the one sandwich variance that allows for them."""

from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from tauforest import checks
from tauforest.checks import Floats, Integers
from tauforest.errors import InputError
from tauforest.inputs.limits import MIN_CLUSTERS


def read_clusters(groups: Any, n: int) -> Integers:
    """(n,): each row's cluster as a code. Without `groups`, every row is a cluster of its own."""
    if groups is None:
        return np.arange(n)
    codes, labels = pd.factorize(checks.column(groups, "groups", n))
    checks.refuse(codes < 0, "groups is missing")
    if len(labels) < MIN_CLUSTERS:
        raise InputError(
            f"groups has {len(labels)} clusters, and at least {MIN_CLUSTERS} are needed. "
            "To adjust for a few centres, make the centre a covariate instead"
        )
    return codes.astype(np.int64)


def cluster_totals(values: Floats, cluster: Integers) -> Floats:
    """Sums of values (n,), or of columns (n, k), with one row for each cluster that is present."""
    if (np.diff(cluster) > 0).all():
        return values
    present, index = np.unique(cluster, return_inverse=True)
    entries = np.ones(index.size), (index, np.arange(index.size))
    return sparse.csr_array(entries, shape=(present.size, index.size)) @ values


def sandwich(influence: Floats, cluster: Integers, corrected: bool = True) -> Floats:
    """The covariance of the sum of `influence`, which is (n,) or (n, k), over the rows.

    This is the robust variance of Liang and Zeger (1986). With G clusters it is multiplied by
    G / (G - 1) if `corrected`, as it should be when the influences were made to sum to 0.
    """
    totals = cluster_totals(influence, cluster)
    factor = len(totals) / max(len(totals) - 1, 1) if corrected else 1.0
    return totals.T @ totals * factor
