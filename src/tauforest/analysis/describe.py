"""Descriptions of a cohort that need no model of the outcome."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
import pandas as pd

from tauforest.analysis.disclosure import Disclosure
from tauforest.checks import Flags, Floats, Integers
from tauforest.estimates.rounding import cut_points, cut_text, grid
from tauforest.families.survival import sum_from
from tauforest.inputs.balance import balance
from tauforest.inputs.covariates import Variable, label_text
from tauforest.inputs.limits import MIN_COUNT
from tauforest.tables.cohort import Cohort

OTHER, MISSING = "(other)", "(missing)"
MOST_LEVELS = 10  # of a covariate, in tables; the rest are pooled
MIN_SUBGROUP_ARM = 10


def is_continuous(column: pd.Series) -> bool:
    """Is it described by ranges and quartiles, and not level by level?"""
    if column.dtype == "category":
        return False
    values = column.to_numpy(float)
    # The first rows nearly always settle it.
    return any(pd.unique(part[~np.isnan(part)]).size > 5 for part in (values[:100], values))


def patients_cuts(column: pd.Series, n_groups: int, rules: Disclosure) -> list[float]:
    """`cut_points` of a continuous column, rounded by patients and not by rows."""
    return cut_points(column.to_numpy(float), n_groups, column[rules.is_first(column)])


def ranges(column: pd.Series, cuts: Sequence[float]) -> pd.Series:
    """An ordered factor with the levels "up to a", "over a, up to b" and so on."""
    ends = list(map(cut_text, cuts))
    names = [f"over {a}, up to {b}" for a, b in pairwise(ends)]
    names = [f"up to {ends[0]}", *names, f"over {ends[-1]}"] if ends else ["recorded"]
    return pd.cut(column, [-np.inf, *cuts, np.inf], labels=names)


def pooled(
    column: pd.Series, rules: Disclosure, most: int = MOST_LEVELS, least: int = MIN_COUNT
) -> pd.Series:
    """An ordered factor of the `most` commonest levels with at least `least` rows, and the rest.

    A level that the `rules` do not name always goes to the rest.
    """
    column = column.astype("category")
    levels, codes = column.array.categories, column.array.codes
    counts = np.bincount(codes[codes >= 0], minlength=len(levels))
    may_be_named = (counts >= least) & rules.may_name(str(column.name), codes, len(levels))
    commonest = np.argsort(-counts, kind="stable")
    kept = set(commonest[may_be_named[commonest]][:most])
    labels = [label_text(level) if k in kept else OTHER for k, level in enumerate(levels)]
    present = [label for label, count in zip(labels, counts, strict=True) if count]
    return relabelled(column, labels, sorted(present, key=lambda label: label == OTHER))


def relabelled(factor: pd.Series, labels: list[str], order: list[str]) -> pd.Series:
    """An ordered factor with a label for each level of `factor`. Equal labels are one level."""
    places = {label: k for k, label in enumerate(dict.fromkeys(order))}
    codes = np.array([*(places.get(label, -1) for label in labels), -1])[factor.array.codes]
    values = pd.Categorical.from_codes(codes, list(places), ordered=True)
    return pd.Series(values, factor.index, name=factor.name)


def subgroups(column: pd.Series, cuts: Sequence[float], rules: Disclosure) -> pd.Series:
    """Each row's subgroup: its range between `cuts`, or its level. Missing values form one too."""
    by_range = cuts or is_continuous(column)
    groups = ranges(column, cuts) if by_range else pooled(column, rules, 5, 2 * MIN_SUBGROUP_ARM)
    return groups.cat.add_categories(MISSING).fillna(MISSING).cat.remove_unused_categories()


def differences(column: pd.Series, inside: Flags, before: Floats, after: Floats) -> pd.DataFrame:
    """`inputs.balance.balance` of the rows `inside` against the rest, for `Labels.shown`."""
    if column.dtype == "category":
        codes, levels = column.array.codes, list(column.array.categories)
        values = np.where(codes < 0, np.nan, codes)
    else:
        values, levels = column.to_numpy(float), None
    missing = np.isnan(values)
    variable = Variable(str(column.name), values, levels)
    with np.errstate(invalid="ignore"):  # a side may have no weight at all
        table = balance([variable], inside.astype(float), before, after)
    if 0 < missing.sum() < MIN_COUNT:
        return table.iloc[:-1]  # the last term is the share that is missing
    return table


def correlations(
    column: pd.Series, others: dict[str, Floats], weights: Floats, rules: Disclosure
) -> pd.DataFrame:
    """A row for each term of `differences`, with its correlation with each of the `others`, (n,).

    A level with a small count has none.
    """
    terms = {str(column.name): column}
    if column.dtype == "category":
        levels = column.cat.categories
        shown = levels[1:] if len(levels) == 2 else levels
        terms = {f"{column.name}: {k}": (column == k).where(column.notna()) for k in shown}
    terms |= {f"{column.name}: missing": column.isna()} if column.hasnans else {}
    table = pd.DataFrame(np.nan, list(terms), list(others))
    for name, term in terms.items():
        x, known = term.to_numpy(float), term.notna().to_numpy()
        is_unusual = known & (x != np.median(x[known] if known.any() else 0))
        if rules.n_patients(is_unusual) >= MIN_COUNT:
            moments = np.cov([v[known] for v in (x, *others.values())], aweights=weights[known])
            with np.errstate(invalid="ignore"):  # the others may be constant where x is known
                table.loc[name] = moments[0, 1:] / np.sqrt(moments[0, 0] * moments.diagonal()[1:])
    return table


def sampling_weights(cohort: Cohort) -> Floats:
    """(n,): the sampling weights, or ones."""
    return np.ones(len(cohort.used)) if cohort.weights is None else cohort.weights


def at_risk(y: pd.DataFrame, times: Floats, weights: Floats | None = None) -> Floats:
    """How many rows, or how much weight, have entered before each time and not yet left."""
    mass = np.ones(len(y)) if weights is None else weights
    return sum_from(y["time"].to_numpy(), mass, times) - sum_from(_entries(y), mass, times)


def kaplan_meier(y: pd.DataFrame, weights: Floats, times: Floats) -> Floats:
    """Survival past each of `times`. `y` has the columns time and event, and perhaps entry."""
    return 1 - aalen_johansen(y, weights, times)


def aalen_johansen(y: pd.DataFrame, weights: Floats, times: Floats) -> Floats:
    """The cumulative incidence of the event 1 by each of `times`. Higher codes compete with it."""
    event = y["event"].to_numpy()
    ended = event > 0
    steps, step = np.unique(y["time"][ended], return_inverse=True)
    mass = at_risk(y, steps, weights)
    of_any, of_first = (
        np.bincount(step, w[ended]) / mass for w in (weights, weights * (event == 1))
    )
    free_before = np.append(1.0, np.cumprod(1 - of_any))[:-1]
    return np.append(0.0, np.cumsum(free_before * of_first))[np.searchsorted(steps, times, "right")]


def curve_times(y: pd.DataFrame, arms: Integers, last: float, rules: Disclosure) -> Floats:
    """Round times after 0 and up to `last`, between which no arm has a small count of events.

    They end where few events are left. `y` is as for `kaplan_meier`, and `arms` is (n,).
    """
    times = grid(y["time"].clip(upper=last), 30, start=0)[1:]
    times = times[times <= last]
    return times[
        [run.stop - 1 for run in rules.merged(_events_between(y, arms, times, rules))[:-1]]
    ]


def times_up_to(y: pd.DataFrame, arms: Integers, horizon: float, rules: Disclosure) -> Floats:
    """As `curve_times`, but ending at the `horizon`, whose estimates the report gives anyway."""
    times = grid(y["time"].clip(upper=horizon), 30, start=0)[1:]
    times = np.append(times[times < horizon], horizon)
    runs = rules.merged(_events_between(y, arms, times, rules)[:-1])
    return times[[run.stop - 1 for run in runs]]


def _events_between(y: pd.DataFrame, arms: Integers, times: Floats, rules: Disclosure) -> Integers:
    """The patients with an event, by interval and arm. The last interval is open-ended."""
    had_it, n_arms = y["event"].to_numpy() == 1, arms.max() + 1
    cells = np.searchsorted(times, y["time"]) * n_arms + arms
    return rules.sizes(np.where(had_it, cells, -1), (times.size + 1) * n_arms).reshape(-1, n_arms)


def median_follow_up(y: pd.DataFrame) -> float:
    """By Kaplan-Meier with censoring as the event. Infinite if that curve stays above a half.

    `y` is as for `aalen_johansen`: a competing event is no loss to follow-up.
    """
    times = np.unique(y["time"])
    followed = kaplan_meier(y.assign(event=y["event"] == 0), np.ones(len(y)), times)
    return float(times[followed.round(12) <= 0.5].min(initial=np.inf))


def _entries(y: pd.DataFrame) -> Floats:
    """A row that is followed from the start is at risk at time 0 too."""
    entry = y["entry"].to_numpy(float) if "entry" in y else np.zeros(len(y))
    return np.where(entry == 0, -np.inf, entry)
