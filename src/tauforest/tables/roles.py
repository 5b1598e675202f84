"""The columns with a role: the treatment, the outcome, weights and exposure."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from tauforest.families.family import Family
from tauforest.tables import cells
from tauforest.tables.settings import Label
from tauforest.tables.table import Table, TableError, label_text, listing

_TRUTH = {"1": 1, "true": 1, "yes": 1, "0": 0, "false": 0, "no": 0}


@dataclass(frozen=True)
class Indicator:
    """A column as 1, 0 or missing, and the labels that stand for each."""

    values: pd.Series
    yes: list[str]
    no: list[str]


def treatment(table: Table, column: pd.Series, treated: Label | None) -> Indicator:
    labels = _labels(table, column)
    chosen = _chosen(table, column, labels, [] if treated is None else [treated])
    counts = labels.value_counts()
    if len(counts) > 2:
        arms = [*chosen, *(label for label in counts.index if label not in chosen)][:2]
        raise TableError(
            f"Treatment {column.name!r} must have two values. Besides {listing(arms)} it has "
            f"{table.cells(labels[labels.notna() & ~labels.isin(arms)])}. Correct the file, or "
            "leave those rows out with --where or --missing."
        )
    if len(counts) < 2:
        found = f"only the value {counts.index[0]!r}" if len(counts) else "no values"
        raise TableError(f"Treatment {column.name!r} has {found}, so there is nothing to compare.")
    chosen = chosen or _evident_yes(column, labels)
    if not chosen:
        raise TableError(
            f"Treatment {column.name!r} has the values {listing(sorted(counts.index))}. Say which "
            "one means treated with --treated."
        )
    return _indicator(labels, chosen)


def event(table: Table, column: pd.Series, wanted: Label | list[Label] | None) -> Indicator:
    """An event indicator or a binary outcome. Values that are not chosen count as no event."""
    labels = _labels(table, column)
    wanted = [] if wanted is None else wanted if isinstance(wanted, list) else [wanted]
    present = sorted(labels.dropna().unique())
    chosen = _chosen(table, column, labels, wanted) or _evident_yes(column, labels)
    if chosen:
        return _indicator(labels, chosen)
    if all(_TRUTH.get(label) == 0 for label in present):
        raise TableError(f"Column {column.name!r} has no events.")
    rarest = labels[labels == labels.value_counts().index[-1]]
    competing = f" (the rarest is {table.cells(rarest)}); the others will count as no event"
    raise TableError(
        f"Column {column.name!r} has the values {listing(present, 10)}. Say which mean the event "
        f"with --event-value{competing * (len(present) > 2)}."
    )


def ordinal(table: Table, column: pd.Series, levels: Sequence[Label]) -> pd.Series:
    """An ordered factor. The order is the user's, the file's declared one, or that of numbers."""
    labels = _labels(table, column)
    if levels:
        found = [_find(table, column, labels, level) for level in levels]
        order = [label for label in found if label is not None]
        if len(set(order)) < len(order):
            raise TableError("--levels names a level twice.")
        unlisted = labels[labels.notna() & ~labels.isin(order)]
        if len(unlisted):
            raise TableError(
                f"Outcome {column.name!r} has {table.cells(unlisted)}, which --levels lacks."
            )
        return labels.astype(pd.CategoricalDtype(order, ordered=True))
    if isinstance(column.dtype, pd.CategoricalDtype) and column.cat.ordered:
        return column.cat.remove_unused_categories()
    values = cells.numbers_where_possible(table, column)
    if values.count() < column.count():
        raise TableError(
            f"Outcome {column.name!r} has the labels {listing(labels.dropna().unique(), 10)}. "
            "Give their order, lowest first, with --levels."
        )
    return cells.factor(table, values).cat.as_ordered()


def number(table: Table, column: pd.Series, role: str, family: Family) -> pd.Series:
    """A numeric role, within the range that it can have."""
    if role in ("upper", "cutoff"):
        endless = column.astype("str").str.fullmatch(r"(?i)\+?inf(inity)?")
        values = cells.numbers(table, column.mask(endless)).mask(endless, np.inf)
    else:
        values = cells.numbers(table, column)
    is_time = family.needs_times or role == "time"
    if role == "exposure":
        _refuse(table, values[values <= 0], "must be positive (not logged)")
    elif role == "weights" or is_time:
        _refuse(table, values[values < 0], "cannot be negative")
    elif family.is_count:
        _refuse(table, values[(values < 0) | (values % 1 > 0)], "must hold counts")
    return values


def order_problems(table: Table, values: pd.DataFrame, roles: dict[str, str]) -> list[str]:
    """Messages for rows whose entry, bounds and cutoff are out of order."""
    problems = []
    for first, second, may_tie in [
        ("lower", "upper", True),
        ("entry", "time", False),
        ("entry", "outcome", False),
        ("entry", "lower", True),
        ("entry", "upper", False),
        ("time", "cutoff", True),
        ("outcome", "cutoff", True),
        ("lower", "cutoff", True),
    ]:
        if first in values and second in values:
            gap = values[second] - values[first]
            wrong = gap < 0 if may_tie else gap <= 0
            if wrong.any():
                problems.append(
                    f"{roles[first]!r} is {'above' if may_tie else 'not below'} {roles[second]!r} "
                    f"in {table.where(values.index[wrong])}."
                )
    return problems


def meets(table: Table, column: pd.Series, operator: str, value: str) -> pd.Series:
    """Which rows meet a `where` condition. A missing value meets none."""
    if operator in ("=", "==", "!="):
        labels = column.map(label_text, na_action="ignore").astype("str")
        values = cells.numbers_where_possible(table, column)
        declared = table.value_labels.get(str(column.name), {})
        equal = (labels == value) | (values == pd.to_numeric(value, errors="coerce"))
        equal |= values.isin([code for code, label in declared.items() if label == value])
        if not equal.any():
            raise TableError(
                f"Column {column.name!r} never has the value {value!r} that --where names. It has "
                f"{listing(labels.dropna().unique(), 10)}."
            )
        return column.notna() & (~equal if operator == "!=" else equal)
    limit = pd.to_numeric(value, errors="coerce")
    if np.isnan(limit):
        raise TableError(f"--where needs a number after {operator}, not {value!r}.")
    compare = {"<": "lt", "<=": "le", ">": "gt", ">=": "ge"}[operator]
    return getattr(cells.numbers(table, column), compare)(limit)


def is_code(label: str) -> bool:
    """Whether a label such as "2" or "yes" says nothing without its column's name."""
    return len(label) == 1 or label in _TRUTH or not any(map(str.isalpha, label))


def _refuse(table: Table, faults: pd.Series, rule: str) -> None:
    if len(faults):
        raise TableError(f"Column {faults.name!r} {rule}, but has {table.cells(faults)}.")


def _labels(table: Table, column: pd.Series) -> pd.Series:
    """Each cell's label, with one spelling for yes, Yes and YES."""
    labels = cells.factor(table, column).astype("str")
    folded = labels.str.lower()
    return labels.mask(folded.isin(list(_TRUTH)), folded)


def _find(table: Table, column: pd.Series, labels: pd.Series, wanted: Label) -> str | None:
    """The label that the user means by a label, a code or YAML's reading of yes or no."""
    present = list(labels.dropna().unique())
    text = label_text(wanted).strip()
    code = pd.to_numeric(text, errors="coerce")
    declared = table.value_labels.get(str(column.name), {})
    candidates = [text, declared.get(code, label_text(code))]
    if isinstance(wanted, bool):
        candidates = [word for word, truth in _TRUTH.items() if truth == wanted]
    exact = [label for label in candidates if label in present]
    folded = [label for label in present if label.lower() in map(str.lower, candidates)]
    return next(iter(exact + folded), None)


def _chosen(table: Table, column: pd.Series, labels: pd.Series, wanted: list[Label]) -> list[str]:
    found = [_find(table, column, labels, label) for label in wanted]
    if None in found:
        raise TableError(
            f"Column {column.name!r} never has the value {wanted[found.index(None)]!r}. It has "
            f"{listing(sorted(labels.dropna().unique()), 10)}."
        )
    return [label for label in found if label is not None]


def _evident_yes(column: pd.Series, labels: pd.Series) -> list[str]:
    """The labels that mean yes, if the labels, or else the codes under them, leave no doubt."""
    for view in (labels, column.map(label_text, na_action="ignore").astype("str")):
        truth = view.map(_TRUTH)
        if truth.count() == labels.count():
            return list(labels[truth == 1].unique())
    return []


def _indicator(labels: pd.Series, yes: list[str]) -> Indicator:
    no = sorted(set(labels.dropna()) - set(yes))
    return Indicator(labels.isin(yes).astype(float).where(labels.notna()), yes, no)
