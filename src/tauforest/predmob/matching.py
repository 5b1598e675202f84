"""Matched sets: exact matching, and exactly optimal full matching."""

import numpy as np
from scipy.optimize import linear_sum_assignment
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from scipy.spatial.distance import cdist

from tauforest.errors import InputError

MAX_PAIRS = 50_000_000  # treated x controls; two matrices of this size take 0.8 GB
UNMATCHED = -1

# Added to every distance. Among equally good matchings it favours many small sets.
_EDGE_COST = 1e-9


def check_matching_size(treated: np.ndarray) -> None:
    """Refuse a full matching whose distance matrix would pass the limit."""
    n_treated = int(treated.sum())
    n_controls = len(treated) - n_treated
    if n_treated * n_controls > MAX_PAIRS:
        raise InputError(
            f"Full matching is limited to {MAX_PAIRS:,} treated-control pairs, and "
            f"{n_treated:,} treated by {n_controls:,} controls is more. "
            "Use adjustment='doubly_robust', which has no such limit."
        )


def exact_matching(confounders: np.ndarray, treated: np.ndarray) -> np.ndarray:
    """Number the patterns of confounders found in both arms; other rows get UNMATCHED."""
    # No value is infinite, so this makes "missing" one more value that must agree.
    filled = np.where(np.isnan(confounders), np.inf, confounders)
    order = np.lexsort(filled.T)
    pattern = np.zeros(len(order), dtype=np.int64)
    pattern[order[1:]] = np.cumsum((filled[order[1:]] != filled[order[:-1]]).any(axis=1))
    share_treated = np.bincount(pattern, treated) / np.bincount(pattern)
    has_both = (share_treated > 0) & (share_treated < 1)
    if has_both.sum() < 2:
        raise InputError(
            f"Exact matching found {has_both.sum()} pattern(s) of confounders with both treated "
            "and controls, and needs two. It suits a few categorical confounders; "
            "otherwise use adjustment='full_matching' or 'doubly_robust'."
        )
    return np.where(has_both, np.cumsum(has_both) - 1, UNMATCHED)[pattern]


def full_matching(points: np.ndarray, treated: np.ndarray) -> np.ndarray:
    """Number the sets that minimise the summed treated-control distance within sets.

    `points` has a row per patient, and distance is Euclidean. The problem is a minimum-cost edge
    cover: linking everyone to their nearest partner is a cover, and an assignment finds the
    disjoint pairs that save most over that.
    """
    first, second = np.flatnonzero(treated == 1), np.flatnonzero(treated == 0)
    distance = cdist(points[first], points[second])
    distance += _EDGE_COST
    extra = distance - distance.min(axis=1, keepdims=True)
    extra -= distance.min(axis=0)
    np.minimum(extra, 0, out=extra)
    left, right = linear_sum_assignment(extra)
    saves = extra[left, right] < 0
    left, right = left[saves], right[saves]
    lone_left, their_right = _attach(distance, left, right)
    lone_right, their_left = _attach(distance.T, right, left)
    ends = (
        first[np.concatenate([left, lone_left, their_left])],
        second[np.concatenate([right, their_right, lone_right])],
    )
    graph = coo_array((np.ones(len(ends[0])), ends), shape=(len(treated), len(treated)))
    return connected_components(graph, directed=False)[1].astype(np.int64)


def _attach(
    distance: np.ndarray, paired_rows: np.ndarray, paired_columns: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Give each unpaired row its nearest column; among ties, the one with the fewest partners."""
    partners = np.bincount(paired_columns, minlength=distance.shape[1])
    lone = np.setdiff1d(np.arange(len(distance)), paired_rows)
    chosen = np.empty_like(lone)
    for k, row in enumerate(distance[lone]):
        nearest = (row == row.min()).nonzero()[0]
        chosen[k] = nearest[partners[nearest].argmin()]
        partners[chosen[k]] += 1
    return lone, chosen


def whiten(columns: np.ndarray) -> np.ndarray:
    """Coordinates in which Euclidean distance is the Mahalanobis distance of `columns`."""
    variances, axes = np.linalg.eigh(np.atleast_2d(np.cov(columns, rowvar=False)))
    varies = variances > 1e-10 * variances.max()
    # Each distinct row is mapped once, so that rounding cannot part equal rows.
    distinct, inverse = np.unique(columns, axis=0, return_inverse=True)
    return (distinct @ (axes[:, varies] / np.sqrt(variances[varies])))[inverse]


def matching_weights(sets: np.ndarray, treated: np.ndarray, base: np.ndarray) -> np.ndarray:
    """The treated keep their `base` weight, and each set's controls share as much between them."""
    matched = sets != UNMATCHED
    member, arm, weight = sets[matched], treated[matched], base[matched]
    ratio = np.bincount(member, weight * arm) / np.bincount(member, weight * (1 - arm))
    weights = np.zeros(len(sets))
    weights[matched] = weight * np.where(arm == 1, 1.0, ratio[member])
    return weights
