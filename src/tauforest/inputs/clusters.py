"""Rows that depend on each other, and the robust variances that allow for them."""

import numpy as np
import pandas as pd
from scipy import sparse, special

from tauforest import checks
from tauforest.checks import Column, Floats, Integers
from tauforest.errors import InputError
from tauforest.inputs.limits import MIN_CLUSTERS

#: With fewer degrees of freedom an estimate rests on one cluster or row, and has no interval.
LEAST_DF = 0.8


def read_clusters(groups: Column | None, n: int, least: int = MIN_CLUSTERS) -> Integers:
    """(n,): each row's cluster as a code. Without `groups`, every row is a cluster of its own."""
    if groups is None:
        return np.arange(n)
    codes, labels = pd.factorize(checks.column(groups, "groups", n))
    checks.refuse(codes < 0, "groups is missing")
    if len(labels) < least:
        raise InputError(too_few_clusters("groups", len(labels)))
    return codes.astype(np.int64)


def too_few_clusters(name: str, count: int) -> str:
    """Why so few are refused."""
    return (
        f"{name!r} has {count} clusters, and standard errors need at least {MIN_CLUSTERS}. If it "
        "numbers a survey's sampling units within each stratum, give the strata too. If these are "
        "a few centres, make the centre a covariate instead."
    )


def effective_rows(weight: Floats) -> int:
    """How many rows of equal weight would give a mean as precise (Kish 1965)."""
    shares = weight / weight.sum()
    return round(1 / (shares @ shares))


def cluster_totals(values: np.ndarray, cluster: Integers) -> Floats:
    """Sums of values (n,), or of columns (n, k), with one row for each cluster that is present."""
    if (np.diff(cluster) > 0).all():
        return values
    present, index = np.unique(cluster, return_inverse=True)
    entries = np.ones(index.size), (index, np.arange(index.size))
    return sparse.csr_array(entries, shape=(present.size, index.size)) @ values


def sandwich(influence: Floats, cluster: Integers) -> Floats:
    """The covariance of the sum of `influence`, (n,) or (n, k), by Liang and Zeger (1986)."""
    totals = cluster_totals(influence, cluster)
    return totals.T @ totals


def robust_variance(
    loadings: Floats,
    residual: Floats,
    own_fit: Floats,
    information: Floats,
    weight: Floats,
    cluster: Integers,
) -> tuple[Floats, Floats]:
    """The variances of k least-squares estimates, and their degrees of freedom, in small samples.

    Each estimate is the sum over the n rows of its `loadings`, (n, k), times a response whose
    `residual` is given. `own_fit` is (clusters, k): by how much a cluster's part of that sum moves
    the fit to its own rows. Over the part's variance, that is the cluster's leverage.

    A cluster's squared residual is raised by what its leverage has hidden, and the degrees of
    freedom are Satterthwaite's, as in Bell and McCaffrey (2002). Their matrices are replaced by one
    leverage per cluster, which is exact for a mean and for single rows. A row's variance is taken
    to go with its information times its sampling weight, so a few heavy rows give few degrees.
    """
    shares = information[:, None] * loadings**2
    share, noise = (cluster_totals(part, cluster) for part in (shares, shares * weight[:, None]))
    share, noise = share + 1e-300, noise + 1e-300
    leverage = (own_fit / share).clip(max=1)
    total_share, total_noise = share.sum(axis=0), noise.sum(axis=0)
    others_weight = (total_noise - noise) / np.maximum(total_share - share, 1e-12 * total_share)
    left = (1 - leverage) * (1 - leverage + leverage * others_weight * share / noise)
    squares = cluster_totals(loadings * residual, cluster) ** 2
    variance = np.sum(squares / np.maximum(left, 1e-8), axis=0)
    parts = noise / total_noise
    df = np.sum(parts * (1 - leverage), axis=0) / np.sum(parts**2, axis=0)
    return variance, np.where(total_share > 1e-200, df, 0.0)


def mean_variance(
    residual: Floats, information: Floats, weight: Floats, cluster: Integers
) -> tuple[float, float]:
    """`robust_variance` of the information-weighted mean. All arguments are (n,)."""
    total = information.sum()
    own_fit = (cluster_totals(information, cluster)[:, None] / total) ** 2 / total
    loadings = np.full((residual.size, 1), 1 / total)
    variance, df = robust_variance(
        loadings, residual[:, None], own_fit, information, weight, cluster
    )
    return float(variance[0]), float(df[0])


def mean_variance_at_usual_df(
    residual: Floats, information: Floats, weight: Floats, cluster: Integers
) -> float:
    """`mean_variance`, raised where it has fewer degrees of freedom than there are clusters."""
    variance, df = mean_variance(residual, information, weight, cluster)
    if df < LEAST_DF:
        return np.inf
    quantile, usual_quantile = special.stdtrit([df, np.unique(cluster).size - 1], 0.975)
    return float(variance * (quantile / usual_quantile) ** 2)
