"""Descriptions of a cohort that need no model of the outcome. None shows a single patient."""

from itertools import pairwise

import numpy as np
import pandas as pd
from statsmodels.duration.survfunc import SurvfuncRight

from tauforest.families.survival import sum_from
from tauforest.tables.cohort import Cohort
from tauforest.tables.table import label_text

MIN_GROUP = 5  # rarer levels are pooled
OTHER, MISSING = "(other)", "(missing)"


def is_continuous(column: pd.Series) -> bool:
    return column.dtype != "category" and column.nunique() > 5


def grouped(column: pd.Series, most: int, least: int = MIN_GROUP) -> pd.Series:
    """An ordered factor: the `most` commonest levels, or that many ranges of like size."""
    if is_continuous(column):
        shares = np.arange(1, most) / most
        cuts = np.unique(
            column.quantile(shares, interpolation="lower").map("{:.4g}".format).map(float)
        )
        cuts = cuts[cuts < column.max()]
        ends = [f"{cut:g}" for cut in cuts]
        names = [f"over {a}, up to {b}" for a, b in pairwise(ends)]
        names = [f"up to {ends[0]}", *names, f"over {ends[-1]}"] if ends else ["recorded"]
        return pd.cut(column, [-np.inf, *cuts, np.inf], labels=names)
    column = column.astype("category")
    counts = column.value_counts()
    kept = counts.index[counts >= least][:most]
    labels = {c: label_text(c) if c in kept else OTHER for c in column.cat.categories}
    order = sorted(dict.fromkeys(labels.values()), key=lambda name: name == OTHER)
    return column.astype(object).map(labels).astype(pd.CategoricalDtype(order, ordered=True))


def with_missing(groups: pd.Series) -> pd.Series:
    return groups.cat.add_categories(MISSING).fillna(MISSING).cat.remove_unused_categories()


def baseline_table(cohort: Cohort) -> pd.DataFrame:
    """Medians with quartiles, or counts, by arm; and what is missing in each."""
    treated = cohort.treatment == 1
    arms = [treated, ~treated]

    def counted(rows: pd.Series, among: pd.Series) -> list[str]:
        return [
            f"{rows[arm].sum():,} ({rows[arm].sum() / max(among[arm].sum(), 1):.0%})"
            for arm in arms
        ]

    lines = []
    for name, column in cohort.X.items():
        known = column.notna()
        if is_continuous(column):
            lines.append([name, *(_quartiles(column[arm]) for arm in arms)])
        else:
            groups = grouped(column, most=10)
            lines += [
                [f"{name}: {level}", *counted(groups == level, known)]
                for level in groups.cat.categories
            ]
        if not known.all():
            lines.append([f"{name}: {MISSING}", *counted(~known, known | ~known)])
    return pd.DataFrame(lines, columns=["Covariate", cohort.about.treated, cohort.about.control])


def balance(cohort: Cohort, propensity: np.ndarray) -> pd.DataFrame:
    """Standardised mean differences by term, before and after weighting.

    Each patient counts by their chance of the other arm, as in the forest's overall effect. Both
    differences are in units of the unweighted pooled standard deviation.
    """
    w = cohort.treatment == 1
    weights = np.ones(len(w)) if cohort.weights is None else cohort.weights
    schemes = {"before": weights, "after": weights * np.where(w, 1 - propensity, propensity)}
    differences = {}
    for term, x in _terms(cohort.X).items():
        arms = [w & ~np.isnan(x), ~w & ~np.isnan(x)]
        if min(arm.sum() for arm in arms) > 1:
            spread = np.sqrt(np.mean([x[arm].var(ddof=1) for arm in arms]))
            differences[term] = [
                np.subtract(*(np.average(x[arm], weights=u[arm]) for arm in arms)) / (spread or 1)
                for u in schemes.values()
            ]
    return pd.DataFrame.from_dict(differences, "index", columns=list(schemes))


def distinctions(X: pd.DataFrame, rows: np.ndarray, most: int = 3) -> list[str]:
    """How `rows` differ most from the others, such as "age (higher)"."""
    shifts = {}
    for term, x in _terms(X).items():
        inside, outside = pd.Series(x[rows]), pd.Series(x[~rows])
        shifts[term] = (inside.mean() - outside.mean()) / (pd.Series(x).std() or 1)
    leading = pd.Series(shifts).dropna().sort_values(key=abs, ascending=False)[:most]
    return [
        f"{term} ({(('lower', 'higher') if term in X else ('rarer', 'commoner'))[shift > 0]})"
        for term, shift in leading[leading.abs() > 0.3].items()
    ]


def at_risk(y: pd.DataFrame, times: np.ndarray) -> np.ndarray:
    """How many rows have entered before each time, and not yet left."""
    ones = np.ones(len(y))
    return sum_from(y["time"].to_numpy(), ones, times) - sum_from(_entries(y), ones, times)


def kaplan_meier(y: pd.DataFrame, weights: np.ndarray) -> pd.Series:
    """Survival after each time of an event, with delayed entry."""
    curve = SurvfuncRight(y["time"], y["event"], _entries(y), freq_weights=weights)
    return pd.Series(curve.surv_prob, curve.surv_times)


def _entries(y: pd.DataFrame) -> np.ndarray:
    """A row that is followed from the start is at risk at time 0 too."""
    entry = y["entry"].to_numpy(float) if "entry" in y else np.zeros(len(y))
    return np.where(entry == 0, -np.inf, entry)


def _terms(X: pd.DataFrame) -> dict[str, np.ndarray]:
    terms = {}
    for name, column in X.items():
        if column.dtype == "category":
            groups = grouped(column, most=10)
            levels = groups.cat.categories
            for level in levels[1:] if len(levels) == 2 else levels:
                terms[f"{name}: {level}"] = np.where(column.isna(), np.nan, groups == level)
        else:
            terms[str(name)] = column.to_numpy(float)
        if column.isna().sum() >= MIN_GROUP:
            terms[f"{name}: {MISSING}"] = column.isna().to_numpy(float)
    return terms


def _quartiles(values: pd.Series) -> str:
    if values.count() < MIN_GROUP:
        return "too few"
    low, middle, high = (f"{float(f'{q:.4g}'):g}" for q in values.quantile([0.25, 0.5, 0.75]))
    return f"{middle} ({low} to {high})"
