"""A table as it was read, and the limits on its size."""

import difflib
import unicodedata
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from tauforest.inputs.covariates import label_text as label_text
from tauforest.inputs.problems import TableError as TableError
from tauforest.inputs.problems import listing as listing

# The limits of the file readers. `inputs.limits` has those of what is then fitted.
MAX_BYTES = 1_000_000_000
MAX_ROWS = 1_000_000
MAX_COLUMNS = 5_000
MAX_CELLS = 100_000_000
#: Factors on those for patients' histories, which have many rows for each one that is analysed.
_MORE_FOR_HISTORIES = {"bytes": 2, "rows": 20, "cells": 2.5}
_has_histories = ContextVar("has_histories", default=False)


@dataclass
class Table:
    """`frame` is indexed by row: 1 is the first row of data, and empty rows do not count."""

    frame: pd.DataFrame
    lines: np.ndarray | None = None  # each row's line in a text file or sheet
    decimal: str | None = "."  # None where the file does not show which mark it uses
    grouped_digits: bool = False  # whether the other mark may separate thousands
    value_labels: dict[str, dict[str, str]] = field(default_factory=dict)  # by column and code
    column_labels: dict[str, str] = field(default_factory=dict)
    unreadable: dict[str, str] = field(default_factory=dict)  # columns not in `frame`, and why
    ordered: set[str] = field(default_factory=set)  # labelled columns declared to be ordinal
    unnamed: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    factors: set[str] = field(default_factory=set)  # the columns that the user calls labels
    as_is: set[str] = field(default_factory=set)  # those whose values the user vouches for

    def note(self, sentence: str) -> None:
        """Keeps a sentence on how the table was read, once."""
        if sentence not in self.notes:
            self.notes.append(sentence)

    def where(self, rows: Iterable[int]) -> str:
        """Such as "rows 3, 8 (lines 4, 9 of the file)"."""
        rows = list(rows)
        s = "s" if len(rows) > 1 else ""
        text = f"row{s} {listing(rows, quote=False)}"
        if self.lines is None:
            return text
        return f"{text} (line{s} {', '.join(str(self.lines[r - 1]) for r in rows[:5])} of the file)"

    def cells(self, values: pd.Series) -> str:
        """Such as "'<5' in row 3 (line 4 of the file)"."""
        return f"{listing(map(label_text, values.unique()))} in {self.where(values.index)}"

    def absent(self, name: str) -> str:
        """The message for a column that the table does not have."""
        if name in self.unreadable:
            return f"tauforest cannot read the column {name!r}: {self.unreadable[name]}."
        folded = {column.casefold(): column for column in self.frame}
        if close := difflib.get_close_matches(name.casefold(), folded, n=1):
            return f"There is no column {name!r}. Did you mean {folded[close[0]]!r}?"
        return f"There is no column {name!r}. The columns are {listing(self.frame, most=30)}."


@contextmanager
def room_for_histories(is_needed: bool) -> Iterator[None]:
    """Raises the readers' limits for a table of patients' histories."""
    token = _has_histories.set(is_needed)
    try:
        yield
    finally:
        _has_histories.reset(token)


def limit_on(what: str) -> int:
    """The most "bytes", "rows", "columns" or "cells" that are read."""
    usual = {"bytes": MAX_BYTES, "rows": MAX_ROWS, "columns": MAX_COLUMNS, "cells": MAX_CELLS}[what]
    return int(usual * (_MORE_FOR_HISTORIES.get(what, 1) if _has_histories.get() else 1))


def check_size(n_rows: int, n_columns: int) -> None:
    """Refuse a table that is past the readers' limits."""
    for what, count in {"rows": n_rows, "columns": n_columns, "cells": n_rows * n_columns}.items():
        if count > (limit := limit_on(what)):
            raise TableError(f"The table has more than {limit:,} {what}, which is the limit.")


def check_names(names: Sequence[str]) -> None:
    """Refuse a header in which a name occurs twice."""
    repeated = pd.Index(names)[pd.Index(names).duplicated()].unique()
    if len(repeated):
        raise TableError(f"The header has duplicate names: {listing(repeated)}. Rename them.")


def clean_name(name: object) -> str:
    """A column's name with single spaces, and with accents in one form."""
    return " ".join(unicodedata.normalize("NFC", str(name)).split())


def choose_part(hits: Mapping[str, int], name: str | None, what: str) -> str:
    """The sheet or data frame of this name, or the only one with the most wanted columns."""
    if name is not None:
        if name not in hits:
            raise TableError(f"There is no {what} {name!r}. The file has {listing(hits, 20)}.")
        return name
    if not hits:
        raise TableError(f"The file has no {what}.")
    best = [part for part, count in hits.items() if count == max(hits.values())]
    if len(best) > 1:
        raise TableError(f"More than one {what} fits: {listing(best)}. Choose one with --sheet.")
    return best[0]
