"""Descriptions of a cohort that need no model of the outcome."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
import pandas as pd
from statsmodels.duration.survfunc import SurvfuncRight

from tauforest.analysis.disclosure import MIN_COUNT, rounded
from tauforest.checks import Flags, Floats
from tauforest.families.survival import sum_from
from tauforest.inputs.balance import balance
from tauforest.inputs.covariates import Encoding
from tauforest.tables.cohort import Cohort
from tauforest.tables.table import label_text

OTHER, MISSING = "(other)", "(missing)"
MOST_LEVELS = 10  # of a covariate, in tables; the rest are pooled
MIN_SUBGROUP_ARM = 10


def is_continuous(column: pd.Series) -> bool:
    """Is it described by ranges and quartiles, and not level by level?"""
    return column.dtype != "category" and column.nunique() > 5


def cut_text(cut: float) -> str:
    """A cut point in full, without a needless ".0"."""
    return f"{cut:.12g}"


def cut_points(column: pd.Series, n_groups: int) -> list[float]:
    """Rounded quantiles that cut a continuous column into at most `n_groups` of like size."""
    quantiles = column.quantile(np.arange(1, n_groups) / n_groups, interpolation="lower")
    cuts = sorted({rounded(quantile, column) for quantile in quantiles})
    return [cut for cut in cuts if column.min() <= cut < column.max()]


def ranges(column: pd.Series, cuts: Sequence[float]) -> pd.Series:
    """An ordered factor with the levels "up to a", "over a, up to b" and so on."""
    ends = list(map(cut_text, cuts))
    names = [f"over {a}, up to {b}" for a, b in pairwise(ends)]
    names = [f"up to {ends[0]}", *names, f"over {ends[-1]}"] if ends else ["recorded"]
    return pd.cut(column, [-np.inf, *cuts, np.inf], labels=names)


def pooled(column: pd.Series, most: int = MOST_LEVELS, least: int = MIN_COUNT) -> pd.Series:
    """An ordered factor of the `most` commonest levels with at least `least` rows, and the rest."""
    column = column.astype("category")
    counts = column.value_counts()
    kept = counts.index[counts >= least][:most]
    labels = {c: label_text(c) if c in kept else OTHER for c in column.cat.categories}
    order = sorted(dict.fromkeys(labels.values()), key=lambda name: name == OTHER)
    factor = column.astype(object).map(labels).astype(pd.CategoricalDtype(order, ordered=True))
    return factor.cat.remove_unused_categories()


def subgroups(column: pd.Series, cuts: Sequence[float]) -> pd.Series:
    """Each row's subgroup: its range between `cuts`, or its level. Missing values form one too."""
    groups = (
        ranges(column, cuts) if is_continuous(column) else pooled(column, 5, 2 * MIN_SUBGROUP_ARM)
    )
    return groups.cat.add_categories(MISSING).fillna(MISSING).cat.remove_unused_categories()


def differences(column: pd.Series, inside: Flags, before: Floats, after: Floats) -> pd.DataFrame:
    """`inputs.balance.balance` of the rows `inside` against the rest, with rare levels pooled."""
    frame = (column if is_continuous(column) else pooled(column)).to_frame()
    encoding = Encoding.learn(frame)
    with np.errstate(invalid="ignore"):  # a side may have no weight at all
        variables = encoding.variables(encoding.encode(frame))
        table = balance(variables, inside.astype(float), before, after)
    if 0 < column.isna().sum() < MIN_COUNT:
        return table.iloc[:-1]  # the last term is the share that is missing
    return table


def sampling_weights(cohort: Cohort) -> Floats:
    """(n,): the sampling weights, or ones."""
    return np.ones(len(cohort.used)) if cohort.weights is None else cohort.weights


def inverse_probability_weights(cohort: Cohort, propensity: Floats, supported: Flags) -> Floats:
    """(n,): the weights behind the absolute effects. Rows without overlap have none."""
    chance_of_own_arm = np.where(cohort.treatment == 1, propensity, 1 - propensity)
    return sampling_weights(cohort) * supported / chance_of_own_arm


def effective_size(weights: Floats) -> float:
    """How many unweighted rows would give a mean as precise (Kish 1965)."""
    shares = weights / weights.sum()
    return float(1 / np.sum(shares**2))


def at_risk(y: pd.DataFrame, times: Floats) -> Floats:
    """How many rows have entered before each time, and not yet left."""
    ones = np.ones(len(y))
    return sum_from(y["time"].to_numpy(), ones, times) - sum_from(_entries(y), ones, times)


def kaplan_meier(y: pd.DataFrame, weights: Floats, times: Floats) -> Floats:
    """Survival past each of `times`. `y` has the columns time and event, and perhaps entry."""
    curve = SurvfuncRight(y["time"], y["event"], _entries(y), freq_weights=weights)
    return np.append(1.0, curve.surv_prob)[np.searchsorted(curve.surv_times, times, "right")]


def _entries(y: pd.DataFrame) -> Floats:
    """A row that is followed from the start is at risk at time 0 too."""
    entry = y["entry"].to_numpy(float) if "entry" in y else np.zeros(len(y))
    return np.where(entry == 0, -np.inf, entry)
