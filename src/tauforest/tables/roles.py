"""The columns whose role needs numbers, and the conditions that select rows."""

import numpy as np
import pandas as pd

from tauforest.families.family import Family
from tauforest.inputs import screening
from tauforest.tables import cells, dates, labels, losses
from tauforest.tables.numerals import numbers_where_possible
from tauforest.tables.settings import option
from tauforest.tables.table import Table, TableError, listing

#: Those from which --start is subtracted.
TIME_ROLES = ("time", "lower", "upper", "entry", "cutoff", "treatment_time")


def number(table: Table, column: pd.Series, role: str, family: Family) -> pd.Series:
    """A numeric role, within the range that it can have."""
    if role in TIME_ROLES and _are_dates(table, column):
        raise TableError(
            f"Column {column.name!r} holds dates, but {option(role)} needs a length of time. Name "
            "the column with the first day of follow-up as --start, and the days between are used."
        )
    if role in ("upper", "cutoff"):
        endless = column.astype("str").str.fullmatch(r"(?i)\+?inf(inity)?")
        values = dates.duration_or_number(table, column.mask(endless)).mask(endless, np.inf)
    else:
        values = dates.duration_or_number(table, column)
    is_time = family.needs_times or role == "time"
    if role == "exposure":
        _refuse(table, values[values <= 0], "must be positive (not logged)")
    elif role == "propensity":
        _refuse(table, values[(values <= 0) | (values >= 1)], "must lie between 0 and 1")
    elif role == "weights" or is_time:
        _refuse(table, values[values < 0], "cannot be negative")
    elif family.is_count:
        _refuse(table, values[(values < 0) | (values % 1 > 0)], "must hold counts")
    has_small_counts = role == "outcome" and family.is_count and (values == 1).mean() > losses.MANY
    if role == "entry" or has_small_counts:
        losses.refuse_blank_zeros(table, values)
    cells.refuse_codes(table, values, may_be_capped=role != "outcome" or is_time)
    return values


def _are_dates(table: Table, column: pd.Series) -> bool:
    if dates.holds_dates(column):
        return True
    values = numbers_where_possible(table, column)  # day counts, as spreadsheets keep dates
    return screening.why_no_covariate(str(column.name), values) == screening.DATES


def since_start(
    table: Table, start: pd.Series, ends: dict[str, pd.Series], form: str | None
) -> dict[str, pd.Series]:
    """Each of the `ends` less the `start`: in days if they are dates, and else as they are."""
    columns = [start, *ends.values()]
    are_dates = [bool(form) or dates.holds_dates(column) for column in columns]
    if all(are_dates):
        first, *others = dates.as_days(table, columns, form)
    elif any(are_dates):
        raise TableError(
            f"Column {columns[are_dates.index(True)].name!r} holds dates, but "
            f"{columns[are_dates.index(False)].name!r} does not. --start is subtracted from every "
            "time, so all must be dates or all numbers. For dates in an unusual form, give "
            "--date-format."
        )
    else:
        first, *others = (cells.numbers(table, column) for column in columns)
    for column, values in zip(ends.values(), others, strict=True):
        _refuse(table, column[values < first], f"cannot be before {start.name!r}")
    if all(are_dates):
        for column, values in zip(columns, [first, *others], strict=True):
            _refuse_placeholders(table, column, values)
    return {role: values - first for role, values in zip(ends, others, strict=True)}


def since_first_entry(
    table: Table, ids: pd.Series, columns: dict[str, pd.Series], form: str | None
) -> dict[str, pd.Series]:
    """The dates of intervals, by role, as days since each patient's first entry."""
    days = dict(zip(columns, dates.as_days(table, list(columns.values()), form), strict=True))
    for role, column in columns.items():
        _refuse_placeholders(table, column, days[role])
    first = days["entry"].groupby(ids).transform("min")
    for role, column in columns.items():
        _refuse(table, column[days[role] < first], "cannot be before the patient's first row")
    return {role: values - first for role, values in days.items()}


def _refuse_placeholders(table: Table, column: pd.Series, days: pd.Series) -> None:
    """Refuse dates such as 1900-01-01 and 9999-12-31, which lie decades from the nearest other."""
    distinct = np.unique(days.dropna())
    gaps = np.diff(distinct)
    if len(gaps) > 20 and gaps.max() > 20 * 365 and column.name not in table.as_is:
        is_early = days <= distinct[gaps.argmax()]
        strays = column[days.notna() & (is_early == (gaps.argmax() < len(gaps) / 2))]
        raise TableError(
            f"Column {column.name!r} has {table.cells(strays)}, decades from its other dates. If "
            "that means missing, empty those cells. If it is real, name the column in --as-is."
        )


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
                    f"in {table.where(values.index[wrong])}. Mend or remove those rows."
                )
    return problems


def meets(table: Table, column: pd.Series, operator: str, value: str) -> pd.Series:
    """Which rows meet a `where` condition. A missing value meets none."""
    if operator in ("=", "==", "!="):
        equal = _equals(table, column, value)
        return column.notna() & (~equal if operator == "!=" else equal)
    compare = {"<": "lt", "<=": "le", ">": "gt", ">=": "ge"}[operator]
    if dates.holds_dates(column) and labels.value_of(value) is None:
        if pd.isna(pd.to_datetime(value, format="%Y-%m-%d", errors="coerce")):
            raise TableError(f"--where needs a date such as 2024-01-31, not {value!r}.")
        days = dates.local_days(table, column)
        return getattr(days, compare)((pd.Timestamp(value) - pd.Timestamp(0)).days)
    limit = pd.to_numeric(value, errors="coerce")
    if np.isnan(limit):
        raise TableError(f"--where needs a number after {operator}, not {value!r}.")
    values = cells.numbers(table, column)
    meets = getattr(values, compare)(limit)
    # 999 for an unknown age would pass "age >= 65". Codes that the condition drops do no harm.
    cells.refuse_codes(table, values, known=values[~meets].dropna().unique())
    return meets


def _equals(table: Table, column: pd.Series, value: str) -> pd.Series:
    named = labels.read(table, column)
    present = list(named.dropna().unique())
    equal = named.isin(labels.matching(table, column, present, value))
    number = labels.value_of(value)
    if number is not None and abs(number) < 2**53 and column.name not in table.factors:
        equal |= numbers_where_possible(table, column) == float(number)
    if not equal.any():
        raise TableError(
            f"Column {column.name!r} never has the value {value!r} that --where names. It has "
            f"{listing(present, 10)}."
        )
    labels.refuse_lookalikes(table, named, list(named[equal].unique()))
    return equal


def _refuse(table: Table, faults: pd.Series, rule: str) -> None:
    if len(faults):
        raise TableError(f"Column {faults.name!r} {rule}, but has {table.cells(faults)}.")
