"""What a column's cells mean: missing values, numbers, labels."""

import re
from collections.abc import Collection
from typing import Any

import numpy as np
import pandas as pd
from pandas.api import types

from tauforest.inputs.limits import MAX_LEVELS
from tauforest.inputs.screening import meant_as_numbers
from tauforest.tables.table import Table, TableError, label_text, listing

# "None" and "unknown" are answers, so they stay labels.
MISSING = ["", ".", "NA", "N/A", "n/a", "#N/A", "NaN", "nan", "NULL", "null", "<NA>"]
_AMBIGUOUS = r"[-+]?[1-9]\d{0,2}[.,]\d{3}"
_ANY_MARK = r"[-+]?\d+(?:[.,]\d+)+"
_WITH_UNIT = r"[$€£] ?[-+]?[\d.,]+|[-+]?[\d.,]+ ?[^\d\s.,+-]\D{0,8}\d?"


def decimal_mark(frame: pd.DataFrame) -> str | None:
    """The mark of most cells that can be read in one way only, as 1.5 can and 1.500 cannot."""
    votes = {".": 0, ",": 0}
    for _, column in frame.head(5_000).items():
        cells = column.str.strip()
        for mark, other in (".,", ",."):
            reads = cells.str.fullmatch(_number_pattern(mark, grouped=True))
            votes[mark] += (reads & ~cells.str.fullmatch(_number_pattern(other, True))).sum()
    return max(votes, key=votes.__getitem__) if any(votes.values()) else None


def tidy(table: Table, name: str, missing: Collection[object] = ()) -> pd.Series:
    """The column with text trimmed, and with the usual and the given missing codes as missing."""
    column = table.frame[name]
    codes = [label_text(code) for code in missing]
    if isinstance(column.dtype, pd.CategoricalDtype):
        column = column.cat.rename_categories([label_text(c) for c in column.cat.categories])
        return column.mask(column.isin(["", *codes])).cat.remove_unused_categories()
    if types.infer_dtype(column) in ("datetime64", "datetime", "date", "time"):
        return column
    if types.is_numeric_dtype(column) and not types.is_bool_dtype(column):
        column = pd.Series(column.to_numpy(float, na_value=np.nan), column.index, name=name)
        return column.mask(column.isin(pd.to_numeric(codes, errors="coerce")))
    text = column.astype("str").str.strip().str.normalize("NFC")
    absent = text.isin(MISSING + codes)
    if codes:  # -99 also stands for -99.0
        absent |= text.str.replace(r"[.,]0{1,2}$", "", regex=True).isin(codes)
    text = text.mask(absent)
    spellings = text.dropna().unique()
    is_truth = len(spellings) < 9 and {word.lower() for word in spellings} <= {"true", "false"}
    return text.str.lower() if is_truth else text


def numbers_where_possible(table: Table, column: pd.Series) -> pd.Series:
    """Floats, missing for cells that are no numbers."""
    if types.is_float_dtype(column):
        return column
    text = column.astype("str").str.normalize("NFKC").str.replace("\u2212", "-")
    mark = table.decimal or "."
    valid = text.str.fullmatch(_number_pattern(mark, table.grouped_digits))
    if table.decimal is None:
        valid &= ~text.str.fullmatch(_AMBIGUOUS)
    plain = text.where(valid).str.replace(f"[ '{_other(mark)}]", "", regex=True)
    return plain.str.replace(",", ".").astype(float)


def numbers(table: Table, column: pd.Series, advice: str = "") -> pd.Series:
    """Floats. Any other cell is an error that names it."""
    values = numbers_where_possible(table, column)
    faults = column[column.notna() & ~np.isfinite(values)]
    if faults.empty:
        return values
    if faults.astype("str").str.fullmatch(_ANY_MARK).all():
        raise TableError(
            f"Column {column.name!r} has {table.cells(faults)}, where the decimal mark is unclear "
            "or unlike the rest of the file's. Use one mark throughout, and name it with "
            f"--decimal=. or --decimal=,{advice.removeprefix(',')}."
        )
    raise TableError(
        f"Column {column.name!r} should hold numbers, but has {table.cells(faults)}. Correct the "
        f"file, or declare codes for missing values with --missing{advice}."
    )


def factor(table: Table, column: pd.Series) -> pd.Series:
    """Labels. Levels keep the order of the file's codes, or are sorted, numbers by value."""
    if (count := column.nunique()) > MAX_LEVELS:
        raise TableError(
            f"Column {column.name!r} has {count:,} different labels; the limit is {MAX_LEVELS:,}. "
            "Group them, or exclude the column."
        )
    if isinstance(column.dtype, pd.CategoricalDtype):
        return column.cat.remove_unused_categories()
    values = numbers_where_possible(table, column)
    column = values if values.count() == column.count() else column
    present = sorted(column.dropna().unique(), key=_natural)
    declared = table.value_labels.get(str(column.name), {})
    labels = {value: declared.get(value, label_text(value)) for value in present}
    kind = pd.CategoricalDtype(list(dict.fromkeys(labels.values())), column.name in table.ordered)
    return column.map(labels).astype(kind)


def is_labelled(table: Table, column: pd.Series) -> bool:
    """Whether a statistics package's value labels cover the whole column."""
    declared = table.value_labels.get(str(column.name))
    return bool(declared) and column.dropna().isin(list(declared or ())).all()


def covariate(table: Table, column: pd.Series) -> pd.Series:
    """Numbers or a factor, and an error where the column is some of each."""
    if isinstance(column.dtype, pd.CategoricalDtype) or is_labelled(table, column):
        return factor(table, column)
    if types.is_float_dtype(column):
        return numbers(table, column)
    is_number = numbers_where_possible(table, column).notna() | column.str.fullmatch(_ANY_MARK)
    with_units = column[column.str.fullmatch(_WITH_UNIT)]
    if meant_as_numbers(column, is_number) or with_units.nunique() > max(10, column.nunique() / 2):
        return numbers(table, column, ", or name the column in --factors if these are labels")
    labels = pd.Series(column.dropna().value_counts().index)
    keys = labels.str.normalize("NFKC").str.casefold().str.rstrip(".")
    if keys.duplicated().any():
        alike = labels[keys == keys[keys.duplicated()].iloc[0]]
        raise TableError(
            f"Column {column.name!r} spells a label in more than one way ({listing(alike)}): "
            f"{table.cells(column[column == alike.iloc[-1]])}. Correct the file, or name the "
            "column in --factors to keep them apart."
        )
    return factor(table, column)


def _natural(label: object) -> Any:
    """A key that puts "<20" before "20-50" before ">50", and "T2" before "T10"."""
    if not isinstance(label, str):
        return label
    parts = re.split(r"([0-9]{1,15})", label.lstrip("<>=≤≥ "))
    words = [int(part) if position % 2 else part for position, part in enumerate(parts)]
    return words[:2], label[0] not in "<≤", words, label


def _other(mark: str) -> str:
    return "," if mark == "." else "."


def _number_pattern(mark: str, grouped: bool) -> str:
    separators = " '" + _other(mark) * grouped
    whole = rf"(?:[0-9]+|[1-9][0-9]{{0,2}}(?:[{separators}][0-9]{{3}})+)"
    return rf"[-+]?(?:{whole}(?:[{mark}][0-9]*)?|[{mark}][0-9]+)(?:[eE][-+]?[0-9]+)?"
