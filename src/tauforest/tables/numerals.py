"""Numbers that are written as text: decimal marks and separators of thousands."""

import re

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pandas.api import types

from tauforest.tables.table import Table

ANY_MARK = r"[-+]?\d+(?:[.,]\d+)+"
_AMBIGUOUS = r"[-+]?[1-9]\d{0,2}[.,]\d{3}"  # 1.234 may be 1234
_DIGIT = re.compile(r"\d")
_HEAD_ROWS = 5_000


def find_marks(frame: pd.DataFrame, delimiter: str) -> tuple[str | None, bool]:
    """A text file's decimal mark, if it shows one, and whether the other mark may group digits.

    Only cells that can be read in one way count, as 1.5 can and 1.500 cannot, and only in columns
    of numbers. The other mark is trusted only if nothing in the file speaks against it.
    """
    head = frame.head(max(_HEAD_ROWS * 50 // max(frame.shape[1], 50), 100))
    cells = pd.concat([column for _, column in head.items()], keys=range(head.shape[1])).str.strip()
    cells = cells[cells.str.contains(r"\d[.,]|[.,]\d")]
    reads = {mark: cells.str.fullmatch(_pattern(mark, grouped=True)) for mark in ".,"}
    in_numbers = (reads["."] | reads[","]).groupby(level=0).transform("mean") > 0.9
    points = in_numbers & reads["."] & ~reads[","]
    commas = in_numbers & reads[","] & ~reads["."]
    # Answers to "tick all that apply", such as 1,3, rise from left to right. Measurements do not.
    parts = cells[commas].str.extract(r"^([1-9]\d?),([1-9]\d?)$").astype(float)
    is_list = (parts[0] < parts[1]).groupby(level=0).transform("all")
    n_points, n_commas = int(points.sum()), int((~is_list).sum())
    dotted = (in_numbers & cells.str.fullmatch(_pattern(".", grouped=False))).any()
    if delimiter == "," and (dotted or not n_commas):
        return ".", bool(n_points) and not n_commas
    if n_points or n_commas:
        return "." if n_points >= n_commas else ",", not (n_points and n_commas)
    return ("," if commas.any() and not dotted else None), False


def numbers_where_possible(table: Table, column: pd.Series) -> pd.Series:
    """Floats, missing for the cells that are no numbers or that could be two different ones."""
    if types.is_float_dtype(column):
        return column
    text = column.astype("str")
    if (plain := plain_numbers(table, text)) is not None:
        return plain
    codes, distinct = pd.factorize(text)
    values = np.full(len(distinct) + 1, np.nan)  # the last is for missing cells
    if any(_DIGIT.search(cell) for cell in distinct):
        values[:-1] = _parse(table, pd.Series(distinct), table.decimal or ".")
    return pd.Series(values[codes], column.index, name=column.name)


def plain_numbers(table: Table, text: pd.Series) -> pd.Series | None:
    """Floats, if every cell is empty or a number as programs write them. This is the quick way."""
    if table.decimal != "." or text.dtype != "str":
        return None
    cells = pa.array(text)
    try:
        cells[:20].filter(pc.not_equal(cells[:20], "")).cast(pa.float64())  # failing is slow
        values = pc.if_else(pc.equal(cells, ""), None, cells).cast(pa.float64())
    except pa.ArrowInvalid:
        return None
    return pd.Series(values.to_numpy(zero_copy_only=False), text.index, name=text.name)


def _parse(table: Table, text: pd.Series, mark: str) -> pd.Series:
    text = text.str.normalize("NFKC").str.replace("\u2212", "-").str.replace("\u2019", "'")
    valid = text.str.fullmatch(_pattern(mark, grouped=False))
    if table.decimal is None:
        valid &= ~text.str.fullmatch(_AMBIGUOUS)
    elif (grouped := ~valid & text.str.fullmatch(_pattern(mark, grouped=True))).any():
        is_proved = (grouped & ~text.str.fullmatch(_AMBIGUOUS)).any()  # by 1,234.5 or 1,234,567
        has_fractions = text[valid].str.contains(rf"{re.escape(mark)}\d").any()
        # Among 1.55 and 1.737, a lone 1,234 is more likely a slip than a thousand.
        if is_proved or (table.grouped_digits and not has_fractions):
            valid |= grouped
    plain = text.where(valid).str.replace(f"[ '{_other(mark)}]", "", regex=True)
    return plain.str.replace(",", ".").astype(float)


def _other(mark: str) -> str:
    return "," if mark == "." else "."


def _pattern(mark: str, grouped: bool) -> str:
    separators = " '" + _other(mark) if grouped else " '"
    whole = rf"(?:[0-9]+|[1-9][0-9]{{0,2}}(?:[{separators}][0-9]{{3}})+)"
    return rf"[-+]?(?:{whole}(?:[{mark}][0-9]*)?|[{mark}][0-9]+)(?:[eE][-+]?[0-9]+)?"
