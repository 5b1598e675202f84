"""How two sets of patients differ in their covariates: as a table, and in a few words."""

import math
from collections.abc import Callable

import numpy as np
import pandas as pd

from tauforest.analysis import describe
from tauforest.analysis.disclosure import MIN_COUNT, Count, Tally, rounded
from tauforest.analysis.results import Analysed
from tauforest.checks import Flags, Floats
from tauforest.report.blocks import Cell

_LEAST_SHIFT, _MOST_TRAITS = 0.3, 3  # in standard deviations; and how many are named


def standardised_differences(
    X: pd.DataFrame, inside: Flags, before: Floats, after: Floats, of: Analysed
) -> pd.DataFrame:
    """By labelled term, of the rows `inside` against the rest, under two sets of weights.

    `before` would give a level's counts away. So it is left out where a tally gives a range: for
    a level with a small count, and then for the largest too.
    """
    tables = []
    for _, raw in X.items():
        column = of.labels.shown(raw)
        table = describe.differences(column, inside, before, after)
        is_number = describe.is_continuous(column)
        levels = np.where(column.isna(), "missing", "known" if is_number else column.astype(object))
        sizes = pd.crosstab(levels, inside)
        if (small := of.disclosure.is_small(sizes)).any(axis=None):
            hidden = [*sizes.index[small.any(axis=1)], *sizes.idxmax()]
            table.loc[table.index.isin([f"{column.name}: {k}" for k in hidden]), "before"] = np.nan
        tables.append(table)
    return pd.concat(tables)


def comparison_rows(
    X: pd.DataFrame,
    inside: Flags,
    tally_of: Callable[[str], Tally],
    differences: pd.DataFrame,
    of: Analysed,
) -> list[list[Cell]]:
    """Per term: its name, the rows `inside`, the others, and each column of `differences`.

    A number has its median and quartiles, and a level its count.
    """
    sides, lines = [inside, ~inside], dict[str, list[str]]()
    for name, raw in X.items():
        column, tally = of.labels.shown(raw), tally_of(str(name))
        known = column.notna().to_numpy()
        if describe.is_continuous(column):
            lines[str(column.name)] = [_quartiles(column, side) for side in sides]
        else:
            levels = column.cat.categories
            for level in levels[1:] if len(levels) == 2 else levels:
                rows = (column == level).to_numpy()
                cells = [_with_share(tally(rows & side), tally(known & side)) for side in sides]
                lines[f"{column.name}: {level}"] = cells
        if not known.all():
            cells = [_with_share(tally(~known & side), tally(side)) for side in sides]
            lines[f"{column.name}: missing"] = cells
    shifts = differences[~differences.index.duplicated()].reindex(list(lines))
    texts = shifts.map(lambda shift: "" if math.isnan(shift) else f"{shift:z.2f}")
    return [[term, *cells, *texts.loc[term]] for term, cells in lines.items()]


def traits(first: Flags, second: Flags, of: Analysed) -> list[str]:
    """Where two sets of rows in use differ most, such as "age (median 70 against 55)"."""
    rows, found = first | second, {}
    ones = np.ones(rows.sum())
    for _, raw in of.cohort.X.items():
        column = of.labels.shown(raw)
        if min(column[first].count(), column[second].count()) < MIN_COUNT:
            continue
        shifts = describe.differences(column[rows], first[rows], ones, ones)["before"]
        if describe.is_continuous(column):
            medians = [_median(column, side) for side in (first, second)]
            words = "{} (median {} against {})".format(column.name, *medians)
            found[words] = abs(shifts.get(column.name, 0)) * (medians[0] != medians[1])
        else:
            gaps = column[first].value_counts(True) - column[second].value_counts(True)
            level = column.cat.categories[-1] if len(gaps) == 2 else gaps.abs().idxmax()
            shares = [_share(column[side] == level, of) for side in (first, second)]
            words = "{}: {} ({} against {})".format(column.name, level, *shares)
            is_apart = abs(gaps[level]) > 0.1  # a spread of 0 leaves no standardised difference
            found[words] = shifts.abs().fillna(np.inf).max() * is_apart
    sizes = pd.Series(found, dtype=float).clip(upper=3)
    least = max(_LEAST_SHIFT, sizes.max() / 4)  # far behind the first, it is likely to be noise
    return list(sizes[sizes > least].nlargest(_MOST_TRAITS).index)


def _share(flags: pd.Series, of: Analysed) -> str:
    return f"{of.disclosure.rough(flags.sum(), len(flags)).middle / len(flags):.0%}"


def _median(column: pd.Series, rows: Flags) -> str:
    return describe.cut_text(rounded(column[rows].median(), column))


def _with_share(count: Count, among: Count) -> str:
    if count.may_be_small or among.may_be_small:
        return str(count)
    return f"{count} ({count.middle / max(among.middle, 1):.0%})"


def _quartiles(column: pd.Series, rows: Flags) -> str:
    if column[rows].count() < MIN_COUNT:
        return "too few"
    # Each is rounded as far as it needs, which could put two close ones out of order.
    quartiles = sorted(rounded(q, column) for q in column[rows].quantile([0.25, 0.5, 0.75]))
    low, middle, high = map(describe.cut_text, quartiles)
    return f"{middle} ({low} to {high})"
