"""How two sets of patients differ in their covariates: as a table, and in a few words."""

import math
from collections.abc import Callable

import numpy as np
import pandas as pd

from tauforest.analysis import describe
from tauforest.analysis.analysed import Analysed
from tauforest.analysis.disclosure import Count, Disclosure, Tally
from tauforest.checks import Flags, Floats
from tauforest.estimates.rounding import cut_text, rounded
from tauforest.inputs.limits import MIN_COUNT
from tauforest.report.blocks import Cell

_LEAST_SHIFT, _MOST_TRAITS = 0.3, 3  # in standard deviations; and how many are named


def comparison_rows(
    X: pd.DataFrame,
    sides: list[Flags],
    tally_of: Callable[[str], Tally],
    differences: pd.DataFrame,
    results: Analysed,
    rules: Disclosure | None = None,
) -> list[list[Cell]]:
    """Per term: its name, the rows of each of the `sides`, and each column of `differences`.

    A number has its median and quartiles, and a level its count. `rules` are as above.
    """
    lines, rules = dict[str, list[str]](), rules or results.disclosure
    for name, raw in X.items():
        column, tally = results.labels.shown(raw, rules), tally_of(str(name))
        known = column.notna().to_numpy()
        if describe.is_continuous(column):
            lines[str(column.name)] = [_quartiles(column, side, rules) for side in sides]
        else:
            levels = column.cat.categories
            is_unnamed = list(levels) == [describe.OTHER]  # as patients' ids are
            for level in levels[1:] if len(levels) == 2 or is_unnamed else levels:
                rows = (column == level).to_numpy()
                cells = [_with_share(tally(rows & side), tally(known & side)) for side in sides]
                lines[f"{column.name}: {level}"] = cells
        if not known.all():
            cells = [_with_share(tally(~known & side), tally(side)) for side in sides]
            lines[f"{column.name}: missing"] = cells
    shifts = differences[~differences.index.duplicated()].reindex(list(lines))
    texts = shifts.map(lambda shift: "" if math.isnan(shift) else f"{shift:z.2f}")
    pairs = zip(lines.items(), texts.to_numpy(), strict=True)
    return [[term, *cells, *shift] for (term, cells), shift in pairs]


def traits(
    first: Flags, second: Flags, results: Analysed, weight: Floats | None = None
) -> list[str]:
    """Where two sets of rows in use differ most, such as "age (median 70 against 55)"."""
    rows, by_words = first | second, {}
    weight = np.ones(rows.size) if weight is None else weight
    for column in map(results.covariate, results.cohort.X):
        known = column.notna().to_numpy()
        if min(results.disclosure.n_patients(known & side) for side in (first, second)) < MIN_COUNT:
            continue
        shifts = describe.differences(column[rows], first[rows], weight[rows], weight[rows])[
            "before"
        ]
        if (np.abs(shifts.to_numpy()) <= _LEAST_SHIFT).all():
            continue
        if describe.is_continuous(column):
            medians = [
                _median(column, side & known, weight, results.disclosure)
                for side in (first, second)
            ]
            words = "{} (median {} against {})".format(column.name, *medians)
            by_words[words] = abs(shifts.get(column.name, 0)) * (medians[0] != medians[1])
        else:
            one, other = (_shares(column, weight * side) for side in (first, second))
            gaps = one - other
            level = column.cat.categories[-1] if len(gaps) == 2 else gaps.abs().idxmax()
            shares = [_share(column == level, side, weight, results) for side in (first, second)]
            words = "{}: {} ({} against {})".format(column.name, level, *shares)
            is_apart = abs(gaps[level]) > 0.1  # a spread of 0 leaves no standardised difference
            by_words[words] = shifts.abs().fillna(np.inf).max() * is_apart
    sizes = pd.Series(by_words, dtype=float).clip(upper=3)
    least = max(_LEAST_SHIFT, sizes.max() / 4)  # far behind the first, it is likely to be noise
    return list(sizes[sizes > least].nlargest(_MOST_TRAITS).index)


def _shares(column: pd.Series, weight: Floats) -> pd.Series:
    totals = pd.Series(weight, column.index).groupby(column, observed=False).sum()
    return totals / totals.sum()


def _share(flags: pd.Series, rows: Flags, weight: Floats, results: Analysed) -> str:
    count = round(np.average(flags[rows], weights=weight[rows]) * rows.sum())
    return f"{results.disclosure.rough(count, rows.sum()).middle / rows.sum():.0%}"


def _median(column: pd.Series, rows: Flags, weight: Floats, rules: Disclosure) -> str:
    median = np.quantile(column[rows], 0.5, weights=weight[rows], method="inverted_cdf")
    return cut_text(rounded(median, column[rules.is_first(column)]))


def _with_share(count: Count, among: Count) -> str:
    if "below" in (count.kind, among.kind):
        return str(count)
    return f"{count} ({count.middle / max(among.middle, 1):.0%})"


def _quartiles(column: pd.Series, rows: Flags, rules: Disclosure) -> str:
    values = column.to_numpy(float)
    if rules.n_patients(known := rows & ~np.isnan(values)) < MIN_COUNT:
        return "too few"
    inside, values = values[known], values[rules.is_first(values)]
    # Each is rounded as far as it needs, which could put two close ones out of order.
    quartiles = sorted(rounded(q, values) for q in np.quantile(inside, [0.25, 0.5, 0.75]))
    low, middle, high = map(cut_text, quartiles)
    return f"{middle} ({low} to {high})"
