"""A table as it was read, the limits on its size, and the error for what is wrong with it."""

import difflib
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from tauforest.errors import InputError

# The limits of the file readers. `inputs.limits` has those of what is then fitted.
MAX_BYTES = 1_000_000_000
MAX_ROWS = 1_000_000
MAX_COLUMNS = 5_000
MAX_CELLS = 100_000_000


class TableError(InputError):
    """One or more problems that the user can put right."""

    def __init__(self, *problems: str) -> None:
        self.problems = list(problems)
        listed = f"{len(problems)} problems:" + "".join(f"\n- {p}" for p in problems)
        super().__init__(problems[0] if len(problems) == 1 else listed)


@dataclass
class Table:
    """`frame` is indexed by row: 1 is the first row of data, and empty rows do not count."""

    frame: pd.DataFrame
    lines: np.ndarray | None = None  # each row's line in a text file or sheet
    decimal: str | None = "."  # None where the file does not show which mark it uses
    grouped_digits: bool = False  # whether the other mark may separate thousands
    value_labels: dict[str, dict[Any, str]] = field(default_factory=dict)
    ordered: set[str] = field(default_factory=set)  # labelled columns declared to be ordinal
    unnamed: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def where(self, rows: Iterable[int]) -> str:
        """Such as "rows 3, 8 (lines 4, 9 of the file)"."""
        rows = list(rows)
        s = "s" * (len(rows) > 1)
        text = f"row{s} {listing(rows, quote=False)}"
        if self.lines is None:
            return text
        return f"{text} (line{s} {', '.join(str(self.lines[r - 1]) for r in rows[:5])} of the file)"

    def cells(self, values: pd.Series) -> str:
        """Such as "'<5' in row 3 (line 4 of the file)"."""
        return f"{listing(map(label_text, values.unique()))} in {self.where(values.index)}"

    def absent(self, name: str) -> str:
        """The message for a column that the table does not have."""
        folded = {column.casefold(): column for column in self.frame}
        if close := difflib.get_close_matches(name.casefold(), folded, n=1):
            return f"There is no column {name!r}. Did you mean {folded[close[0]]!r}?"
        return f"There is no column {name!r}. The columns are {listing(self.frame, most=30)}."


def check_size(n_rows: int, n_columns: int) -> None:
    for count, limit, what in [
        (n_rows, MAX_ROWS, "rows"),
        (n_columns, MAX_COLUMNS, "columns"),
        (n_rows * n_columns, MAX_CELLS, "cells"),
    ]:
        if count > limit:
            raise TableError(f"The table has more than {limit:,} {what}, which is the limit.")


def check_names(names: Sequence[str]) -> None:
    repeated = pd.Index(names)[pd.Index(names).duplicated()].unique()
    if len(repeated):
        raise TableError(f"The header has duplicate names: {listing(repeated)}. Rename them.")


def clean_name(name: object) -> str:
    return " ".join(unicodedata.normalize("NFC", str(name)).split())


def label_text(value: object) -> str:
    """A cell as a user would type it: 1.0 is "1"."""
    if isinstance(value, float | np.floating) and float(value).is_integer():
        return str(int(value))
    return str(value)


def listing(values: Iterable[Any], most: int = 5, quote: bool = True) -> str:
    values = list(values)
    shown = [str(v) if len(str(v)) <= 60 else str(v)[:57] + "..." for v in values[:most]]
    text = ", ".join(map(repr, shown) if quote else shown)
    return text if len(values) <= most else f"{text} and {len(values) - most:,} more"
