"""Whether text among numbers is a fault, as <5 is, or shows categories, as 0, 1, 2, 3+ do."""

import re

import pandas as pd
from pandas.api import types

_OPEN_END = re.compile(
    r"(?i)(?:[<>≤≥]=?|over|under|more than|less than|at least) ?(\d+)"
    r"|(\d+) ?(?:\+|(?:or|and) (?:more|over|above|higher|less|fewer|under))"
)
_RANGE_OR_STAGE = re.compile(r"(?i)\d+ ?(?:-|\u2013|to) ?\d+|\d+[a-z]")
_WITH_UNIT = r"^(?:([$€£]) ?[-+]?[\d.,]+|[-+]?[\d.,]+ ?([^\d\s.,+-]\D{0,8}(?:(?<=m)[23])?))$"
_MOST_UNITS = 10  # different ones after a column's numbers; more make those numbers codes
_COMMON = 10  # cells; fewer words among numbers may be slips


def is_text(column: pd.Series) -> bool:
    """Is this a column of strings or other objects, and no factor?"""
    return not isinstance(column.dtype, pd.CategoricalDtype) and (
        types.is_string_dtype(column) or types.is_object_dtype(column)
    )


def text_among_numbers(column: pd.Series) -> pd.Series:
    """The cells such as "<5" of a text column that otherwise holds numbers."""
    if not is_text(column):
        return column[:0]
    is_number = pd.to_numeric(column, errors="coerce").notna()
    return column[column.notna() & ~is_number & meant_as_numbers(column, is_number)]


def meant_as_numbers(column: pd.Series, is_number: pd.Series) -> bool:
    """Whether so many cells are numbers that the others are more likely faults than labels.

    Numbers with a unit, such as "70 kg", are faults too.
    """
    numbers = column[is_number]
    others = column[~is_number].dropna()
    texts = pd.Series(others.unique()).astype(str)
    units = texts.str.extract(_WITH_UNIT).bfill(axis=1)[0].dropna()
    n_codes = texts.str.match(r"[A-Za-z].*\d").sum()  # as of diagnoses: V45, E880 and 250
    if units.nunique() > _MOST_UNITS:  # as of courses: 20A, 20B, 189HC and 199
        n_codes += len(units)
    if n_codes > max(10, numbers.nunique() / 2):
        return False
    if len(units) > max(10, (len(texts) + numbers.nunique()) / 2):
        return True
    if numbers.nunique() > 10:
        return True
    return len(numbers) > 0.2 * column.count() and not _are_classes(numbers, others)


def _are_classes(numbers: pd.Series, others: pd.Series) -> bool:
    """Do a column's few `numbers` and its `others` cells name classes, and not measurements?

    The numbers must be whole, and another cell a range, a stage such as 3b, or an open end. That
    must lie beyond the numbers. <5 is a limit of detection among 3, 4, 5 and 6, and also beside
    numbers with gaps, such as 8, 12 and 40. Words
    that fill many cells are classes too, as in the grades K, 1, 2 and 3.
    """
    are_words = others.astype(str).str.fullmatch(r"[^\W\d]\D*").all()
    if are_words and len(others) >= _COMMON:
        return True
    texts = pd.Series(numbers.unique()).astype(str)
    if not texts.str.fullmatch(r"\d{1,3}(?:\.0)?").all():
        return False
    values, labels = texts.astype(float), [str(label).strip() for label in others.unique()]
    ends = [int(match[1] or match[2]) for match in map(_OPEN_END.fullmatch, labels) if match]
    if any(values.min() < end < values.max() for end in ends):
        return False
    has_gaps = values.max() - values.min() >= values.nunique()
    if has_gaps and any(label[0] in "<>≤≥" for label in labels if label):
        return False
    return bool(ends) or any(map(_RANGE_OR_STAGE.fullmatch, labels))
