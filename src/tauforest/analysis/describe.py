"""Descriptions of a cohort that need no model of the outcome."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
import pandas as pd

from tauforest.analysis.disclosure import MIN_COUNT, Disclosure, grid, rounded
from tauforest.checks import Flags, Floats, Integers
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
    by_range = cuts or is_continuous(column)
    groups = ranges(column, cuts) if by_range else pooled(column, 5, 2 * MIN_SUBGROUP_ARM)
    return groups.cat.add_categories(MISSING).fillna(MISSING).cat.remove_unused_categories()


def differences(column: pd.Series, inside: Flags, before: Floats, after: Floats) -> pd.DataFrame:
    """`inputs.balance.balance` of the rows `inside` against the rest, for `Labels.shown`."""
    frame = column.to_frame()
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


def effective_size(weights: Floats) -> float:
    """How many unweighted rows would give a mean as precise (Kish 1965)."""
    shares = weights / weights.sum()
    return float(1 / np.sum(shares**2))


def at_risk(y: pd.DataFrame, times: Floats, weights: Floats | None = None) -> Floats:
    """How many rows, or how much weight, have entered before each time and not yet left."""
    mass = np.ones(len(y)) if weights is None else weights
    return sum_from(y["time"].to_numpy(), mass, times) - sum_from(_entries(y), mass, times)


def kaplan_meier(y: pd.DataFrame, weights: Floats, times: Floats) -> Floats:
    """Survival past each of `times`. `y` has the columns time and event, and perhaps entry."""
    had_it = y["event"].to_numpy() == 1
    steps, step = np.unique(y["time"][had_it], return_inverse=True)
    hazard = np.bincount(step, weights[had_it]) / at_risk(y, steps, weights)
    return np.append(1.0, np.cumprod(1 - hazard))[np.searchsorted(steps, times, "right")]


def curve_times(y: pd.DataFrame, arms: Integers, last: float, rules: Disclosure) -> Floats:
    """Round times after 0 and up to `last`, between which no arm has a small count of events.

    They end where few events are left. `y` is as for `kaplan_meier`, and `arms` is (n,).
    """
    times = grid(y["time"].clip(upper=last), 30, start=0)[1:]
    times, had_it = times[times <= last], y["event"].to_numpy() == 1
    events = np.zeros((times.size + 1, arms.max() + 1), int)  # the last interval is open-ended
    np.add.at(events, (np.searchsorted(times, y["time"][had_it]), arms[had_it]), 1)
    return times[[run.stop - 1 for run in rules.merged(events)[:-1]]]


def median_follow_up(y: pd.DataFrame) -> float:
    """By Kaplan-Meier with censoring as the event. Infinite if that curve stays above a half."""
    times = np.unique(y["time"])
    followed = kaplan_meier(y.assign(event=1 - y["event"]), np.ones(len(y)), times)
    return float(times[followed <= 0.5].min(initial=np.inf))


def _entries(y: pd.DataFrame) -> Floats:
    """A row that is followed from the start is at risk at time 0 too."""
    entry = y["entry"].to_numpy(float) if "entry" in y else np.zeros(len(y))
    return np.where(entry == 0, -np.inf, entry)
