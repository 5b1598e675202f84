"""What a column's cells mean: missing values, numbers, or labels."""

import re
from collections.abc import Collection

import numpy as np
import pandas as pd
from pandas.api import types

from tauforest.inputs import codes
from tauforest.inputs.classes import meant_as_numbers
from tauforest.inputs.spelling import spelling_key
from tauforest.tables import labels, meanings
from tauforest.tables.numerals import ANY_MARK, numbers_where_possible
from tauforest.tables.table import Table, TableError, clean_name, label_text, listing

# "None" and "unknown" are answers, so they stay labels.
MISSING = ["", ".", "NA", "N/A", "n/a", "#N/A", "#NULL!", "NaN", "nan", "NULL", "null", "<NA>"]
UNCALCULATED = "#UNCALCULATED"  # stands for a spreadsheet's formula that has no stored result
_ERRORS = [UNCALCULATED, "#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!", "#SPILL!", "#CALC!"]
_TRUTHS = ["true", "false", "True", "False", "TRUE", "FALSE"]
NUMBER_TYPES = ("integer", "floating", "mixed-integer-float", "decimal", "empty")
_EXACT_IN_A_FLOAT = 2**53


def tidy(table: Table, name: str, missing: Collection[object] = ()) -> pd.Series:
    """The column as floats, trimmed text, a factor or dates. A duration becomes days.

    The usual codes for a missing value are missing, and so are those in `missing`. A code such as
    "bmi:999" applies to that column alone.
    """
    column = table.frame[name]
    declared = _codes_of(table, name, missing)
    if isinstance(column.dtype, pd.CategoricalDtype):
        names = [label_text(level).strip() for level in column.cat.categories]
        kind = pd.CategoricalDtype(list(dict.fromkeys(names)), column.cat.ordered)
        column = column.cat.codes.map(dict(enumerate(names))).astype(kind).rename(name)
        return _without(column.mask(column == ""), declared).cat.remove_unused_categories()
    content = "string" if column.dtype == "str" else types.infer_dtype(column)
    if content in ("datetime64", "datetime", "date", "time"):
        return column
    if content in ("timedelta64", "timedelta"):
        column, content = pd.to_timedelta(column) / pd.Timedelta(days=1), "floating"
    if content in NUMBER_TYPES:
        values = pd.Series(column.to_numpy(float, na_value=np.nan), column.index, name=name)
        if content == "floating" or not (values.abs() >= _EXACT_IN_A_FLOAT).any():
            numbers = pd.to_numeric([code.replace(",", ".") for code in declared], errors="coerce")
            return values.mask(values.isin(numbers)) if declared else values
    text = column.astype("str").str.strip()
    if not text.str.isascii().all():
        text = text.str.normalize("NFC")
    text = _without(text.mask(text.isin(MISSING)), declared)
    return text.str.lower() if text.dropna().isin(_TRUTHS).all() else text


def _codes_of(table: Table, name: str, missing: Collection[object]) -> list[str]:
    declared = []
    for code in map(label_text, missing):
        owner, colon, rest = code.rpartition(":")
        if not colon or clean_name(owner) not in table.frame:
            declared.append(code)
        elif clean_name(owner) == name:
            declared.append(rest)
    keys = set(map(spelling_key, declared))
    labelled = table.value_labels.get(name, {})
    return declared + [code for code, label in labelled.items() if spelling_key(label) in keys]


def _without(column: pd.Series, declared: list[str]) -> pd.Series:
    """-99 also stands for -99.0, and unknown for Unknown."""
    if not declared:
        return column
    text = column.astype("str").str.lower()
    wanted = [code.lower() for code in declared]
    plain = text.str.replace(r"[.,]0{1,2}$", "", regex=True)
    return column.mask(
        text.isin(wanted) | plain.isin(wanted) | text.str.replace(",", ".").isin(wanted)
    )


def refuse_errors(table: Table, column: pd.Series) -> None:
    """Refuse a spreadsheet's failed formulas: what they should have given is not known."""
    if column.dtype != "str" or not (failed := column.isin(_ERRORS)).any():
        return
    if len(pending := column[column == UNCALCULATED]):
        raise TableError(
            f"Column {column.name!r} has {len(pending):,} formulas without a stored result, in "
            f"{table.where(pending.index)}. tauforest cannot calculate them: open the workbook in "
            "Excel or LibreOffice, recalculate it and save it."
        )
    raise TableError(
        f"Column {column.name!r} has {failed.sum():,} formula errors: {table.cells(column[failed])}"
        f". Mend the formulas, or give {missing_option(column, column[failed].unique())}."
    )


def missing_option(column: pd.Series, values: Collection[object]) -> str:
    """The option that declares these values of this column to be missing."""
    listed = ",".join(f"{column.name}:{label_text(value)}" for value in list(values)[:5])
    return f"--missing={listed}" if re.fullmatch(r"[\w:,.-]+", listed) else f"--missing={listed!r}"


def without_missing_word(table: Table, column: pd.Series) -> pd.Series:
    """Among numbers, the word "missing" is a missing value. Among labels it is one of them."""
    if column.dtype != "str" or not (says_so := column.str.lower() == "missing").any():
        return column
    rest = column.mask(says_so)
    return rest if numbers_where_possible(table, rest).count() == rest.count() else column


def numbers(table: Table, column: pd.Series, advice: str = "") -> pd.Series:
    """Floats. Any other cell is an error that names it, and ends with the `advice`."""
    column = without_missing_word(table, column)
    values = numbers_where_possible(table, column)
    faults = column[column.notna() & ~np.isfinite(values)]
    if faults.empty:
        return values
    text = faults.astype("str")
    if text.str.fullmatch(ANY_MARK).all():
        raise TableError(
            f"Column {column.name!r} has {table.cells(faults)}, where the decimal mark is unclear "
            "or unlike the rest of the file's. Use one mark throughout, and name it with "
            f"--decimal=. or --decimal=,{advice.removeprefix(',')}."
        )
    remedy = "Write them as plain numbers"
    if text.str.match(r"[<>≤≥]").any():
        remedy = "tauforest has no model for limits of detection. Put a number in their place"
    raise TableError(
        f"Column {column.name!r} should hold numbers, but has {table.cells(faults)}. {remedy}, or "
        f"declare codes for missing values with --missing{advice}."
    )


def refuse_codes(
    table: Table, values: pd.Series, known: Collection[float] = (), may_be_capped: bool = False
) -> None:
    """Refuse numbers that seem to stand for a missing value. `known` values are real ones."""
    if values.name in table.as_is:
        return
    pooled = np.append(values.to_numpy(float), np.asarray(known, float))
    strays = codes.stray_codes(pooled, may_be_capped)
    declared = table.value_labels.get(str(values.name), {})
    strays += _labelled_apart(values, declared) if declared else []
    if strays := sorted(set(strays) - set(known if strays else ())):
        named = [declared[text] for text in map(label_text, strays) if text in declared]
        raise TableError(
            f"Column {values.name!r} has {table.cells(values[values.isin(strays)])}, "
            + (f"labelled {listing(named)}" if named else "apart from its other values")
            + f". If that means missing, give {missing_option(values, strays)}. If the values are "
            "real, name the column in --as-is."
        )


def _labelled_apart(values: pd.Series, declared: dict[str, str]) -> list[float]:
    """The labelled values that are no answer, or that lie outside the unlabelled ones."""
    distinct = values.dropna().drop_duplicates()
    names = distinct.map(label_text).map(declared)
    rest = distinct[names.isna()]
    low, high = rest.min(), rest.max()

    def is_apart(value: float) -> bool:
        gap = max(value - high, low - value)
        if len(rest) <= len(distinct) / 2:  # the labels are a scale's own
            return False
        return gap > high - low or (gap > 1 and codes.is_usual_code(value))

    pairs = zip(distinct[names.notna()], names.dropna(), strict=True)
    return [value for value, name in pairs if meanings.is_no_answer(name) or is_apart(value)]


def covariate(table: Table, column: pd.Series, values: pd.Series) -> pd.Series:
    """Numbers or a factor, and an error where the column is some of each.

    `values` are the column's `numbers_where_possible`.
    """
    advice = ", or name the column in --factors if these are labels"
    if isinstance(column.dtype, pd.CategoricalDtype) or labels.is_labelled(table, column):
        return labels.factor(table, column)
    if values.count() == column.count():
        return numbers(table, values, advice) if np.isinf(values).any() else values
    doubtful = [cell for cell in column.dropna().unique() if re.fullmatch(ANY_MARK, cell)]
    is_number = values.notna() | column.isin(doubtful) if doubtful else values.notna()
    if meant_as_numbers(column, is_number):
        return numbers(table, column, advice)
    return labels.factor(table, column)
