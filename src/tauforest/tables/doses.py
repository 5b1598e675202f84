"""A column of doses, as people save it."""

import re
from dataclasses import replace
from typing import NamedTuple

import pandas as pd

from tauforest.tables import cells, labels, losses
from tauforest.tables.numerals import find_marks
from tauforest.tables.table import Table, TableError, listing

HALVES = ["lower doses", "higher doses"]
_NONE = re.compile(r"(?i)placebo|none|nil|no (?:drug|dose|treatment)|untreated")
_WITH_UNIT = r"^([-+]?[.,]?\d(?:[\d.,' ]*\d)?)\s*((?![eE][-+]?\d)(?:[^\W\d_]|%)[^\d]*[23]?)$"


class Doses(NamedTuple):
    """The amounts, and their unit if the cells say it."""

    values: pd.Series
    unit: str | None


def read(table: Table, column: pd.Series) -> Doses:
    """Numbers, perhaps all with one unit, as in "2.5 mg". A placebo is a dose of 0."""
    unit = None
    if labels.is_labelled(table, column):  # its codes 1, 2 and 3 are no amounts
        column = labels.read(table, column)
    if column.dtype in ("str", "category"):
        column, unit = _without_unit(table, _none_as_zero(table, column.astype("str")))
    if unit and table.decimal is None:  # cells with a unit were no evidence of the file's mark
        table = replace(table, decimal=find_marks(column.dropna().to_frame(), ";")[0])
    values = cells.numbers(table, column, ", or give --treatment and --control if these are arms")
    cells.refuse_codes(table, values, known=[0.0] if (values == 0).any() else [])
    losses.refuse_blank_zeros(table, values)
    if values.nunique() < 3:
        advice = ". To compare two, give the column as --treatment" if values.nunique() == 2 else ""
        raise TableError(f"Dose {column.name!r} needs at least three different values{advice}.")
    return Doses(values, unit)


def _none_as_zero(table: Table, text: pd.Series) -> pd.Series:
    if words := [cell for cell in text.dropna().unique() if _NONE.fullmatch(cell)]:
        table.note(f"In {text.name!r}, {listing(words)} counts as a dose of 0.")
    return text.mask(text.isin(words), "0")


def _without_unit(table: Table, text: pd.Series) -> tuple[pd.Series, str | None]:
    parts = text.astype(object).str.extract(_WITH_UNIT).astype("str")
    amounts, units = parts[0], parts[1]
    if not units.count():
        return text, None
    unit = units.mode().iloc[0]
    # Case counts in a prefix, as in mU and MU, but nobody gives megagrams.
    keys = units.str.replace(r"\s", "", regex=True).str.replace(r"(?i)m[gl]", _lower, regex=True)
    is_other = keys.notna() & (keys != keys[units == unit].iloc[0])
    is_bare = text.str.fullmatch(r"[-+]?[\d.,]*[1-9][\d.,]*")  # 0 needs no unit
    if len(faults := text[is_other | is_bare]):
        raise TableError(
            f"Dose {text.name!r} is in {unit!r}, but also has {table.cells(faults)}. Write "
            "all doses in one unit, or declare codes for missing values with --missing."
        )
    return amounts.fillna(text).rename(text.name), unit


def _lower(match: re.Match[str]) -> str:
    return match[0].lower()
