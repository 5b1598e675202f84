"""Finding rows that belong together, and telling whether their clusters are confounders."""

import re
from collections.abc import Iterable

import numpy as np
import pandas as pd
from scipy import special

from tauforest.checks import Flags, Floats, Integers, has_ties
from tauforest.inputs.limits import MAX_LEVELS, MIN_CLUSTERS
from tauforest.inputs.rows import codes_of
from tauforest.inputs.spelling import words_of

MOST_COLUMNS = 30  # rows are compared in the columns that tell them apart best
N_PROBES = 100
_AGREEMENT = 0.7  # the assumed chance that two rows of one patient agree in a column
_SET = re.compile(r"(fam|house|hh|pair|twin|match|set|litter|strat|subclass|cluster|group)\w*")


def named_like_set(name: str) -> bool:
    """Is this the name of a family's or a matched set's number?"""
    return any(map(_SET.fullmatch, words_of(name)))


def clusters_of_copies(columns: Iterable[pd.Series | Floats], treated: Floats) -> Integers | None:
    """(n,): a code for each patient, if many rows are copies of others. Otherwise None.

    Matching with replacement, stacked imputations and repeated visits all give rows that agree in
    some of the `columns`, which are the covariates and the outcome. Rows can agree by chance too,
    but then they do not keep agreeing in the treatment, which the searches never look at.
    """
    columns = list(columns)
    tied = [c for c in columns if c.dtype != float or has_ties(np.asarray(c))]
    coded = [pd.factorize(column, use_na_sentinel=False)[0].astype(np.int32) for column in tied]
    rated = [(chance, c) for c in coded if 0 < (chance := _chance_of_a_tie(c)) < _AGREEMENT]
    if not (rated := sorted(rated, key=lambda pair: pair[0])[:MOST_COLUMNS]):
        return None
    chances, codes = map(np.array, zip(*rated, strict=True))
    for search in (_by_several_columns, _by_one_column):
        if (cluster := search(codes, chances, treated)) is not None:
            return cluster
    return _by_stacking([*coded, treated.astype(np.int32)]) if len(tied) == len(columns) else None


def _by_several_columns(codes: np.ndarray, chances: Floats, treated: Floats) -> Integers | None:
    """Copies agree in the columns in which a sample of rows agree with their closest partners."""
    n = len(treated)
    if len(codes) < 2 or chances.prod() > 1 / n:
        return None
    agreements = _agreements_with_partners(codes, chances)
    for share in (1, 0.5, 0.25, 0.1, 0.03):
        key = agreements[: int(np.ceil(share * len(agreements)))].mean(axis=0) >= 0.9
        if key.sum() >= 2 and chances[key].prod() <= 1 / n:
            cluster = codes_of(*codes[key])
            # A few rows must be copies in nearly every column; many may be so in fewer.
            least = 0.02 if np.sum(~key) <= 1 else 0.25
            if cluster.max() < (1 - least) * n and _share_their_arm(cluster, treated):
                return cluster
    return None


def _by_one_column(codes: np.ndarray, chances: Floats, treated: Floats) -> Integers | None:
    """An id under any name: it has a few rows for each value, and those never differ in arm."""
    n = len(treated)
    for column in codes[chances < 10 / n]:
        sizes = np.bincount(column)
        is_one_arm = np.bincount(column, treated) % sizes == 0
        if min(n / 5, MAX_LEVELS) < len(sizes) < 0.75 * n and is_one_arm.all():
            return column.astype(np.int64) if _share_their_arm(column, treated) else None
    return None


def _by_stacking(codes: list[np.ndarray]) -> Integers | None:
    """A table that was stacked on itself k times has a multiple of k of every distinct row."""
    if any(np.gcd.reduce(np.bincount(column)) == 1 for column in codes):
        return None
    distinct = codes_of(*codes)
    if (k := np.gcd.reduce(np.bincount(distinct))) == 1 or distinct.max() < 8 * MIN_CLUSTERS:
        return None
    return np.argsort(np.argsort(distinct, kind="stable")) // k


def _chance_of_a_tie(codes: np.ndarray) -> float:
    counts = np.bincount(codes).astype(float)
    return float(counts @ (counts - 1) / max(len(codes) * (len(codes) - 1), 1))


def _agreements_with_partners(codes: np.ndarray, chances: Floats) -> Flags:
    """(probes, columns): where some rows agree with their likeliest copies, the likeliest first.

    Pairs are scored as in record linkage (Fellegi and Sunter 1969).
    """
    n = codes.shape[1]
    gains = special.logit(_AGREEMENT) - special.logit(chances)
    probes = np.random.default_rng(0).choice(n, min(N_PROBES, n), replace=False)
    partners = []
    for block in np.array_split(probes, min(len(probes), 1 + len(probes) * n // 1_000_000)):
        score = np.zeros((len(block), n), np.float32)
        for column, gain in zip(codes, gains.astype(np.float32), strict=True):
            score += gain * (column == column[block, None])
        score[np.arange(len(block)), block] = -1
        partners.append(score.argmax(axis=1))
    agreements = (codes[:, probes] == codes[:, np.concatenate(partners)]).T
    return agreements[np.argsort(-(agreements @ gains), kind="stable")]


def _share_their_arm(cluster: Integers, treated: Floats) -> bool:
    """Do the later rows of clusters have the first one's arm nearly always, and beyond chance?"""
    first = np.unique(cluster, return_index=True)[1]
    n_later, n_unlike = len(cluster) - len(first), int(np.sum(treated != treated[first][cluster]))
    if len(first) < 4 * MIN_CLUSTERS:
        return False
    chance = 2 * treated.mean() * (1 - treated.mean())
    return n_unlike <= n_later * chance / 4 and special.bdtr(n_unlike, n_later, chance) < 1e-5


def arm_indicators(arm: Integers) -> list[Floats]:
    """Who got any treatment, as 0 or 1. With three or more arms, also who got each treatment.

    Clusters may differ in which of several arms they give, and not in their share of controls.
    """
    control, *others = np.unique(arm)
    return [1.0 * (arm != control), *(1.0 * (arm == k) for k in others if len(others) > 1)]


def varies_within(cluster: Integers, treated: Floats) -> bool:
    """Has at least a quarter of the smaller arm rows of the other arm in its own cluster?"""
    share = np.bincount(cluster, treated) / np.maximum(np.bincount(cluster), 1)
    smaller = treated == (treated.mean() < 0.5)
    return bool(np.mean(((share > 0) & (share < 1))[cluster][smaller]) >= 0.25)


def differ_in_treatment(cluster: Integers, treated: Floats) -> bool:
    """Does the share treated differ between clusters, by Pearson's test at the 1% level?"""
    n, n_treated, share = np.bincount(cluster), np.bincount(cluster, treated), treated.mean()
    statistic = np.sum((n_treated - n * share)[n > 0] ** 2 / n[n > 0]) / (share * (1 - share))
    return bool(special.chdtrc(np.count_nonzero(n) - 1, statistic) < 0.01)
