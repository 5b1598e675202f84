"""What a report is made of. A section yields these, and `document` turns them into files.

All text is plain, and is escaped when the page is written.
"""

import csv
import io
import math
import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal, NamedTuple

import pandas as pd
from matplotlib.figure import Figure

from tauforest.analysis.effects import as_text
from tauforest.report.wording import Interval, number


@dataclass(frozen=True)
class Text:
    """A paragraph, perhaps with a few words in bold before it."""

    text: str
    kind: Literal["plain", "note", "warning", "caption", "heading", "code", "lead"] = "plain"
    lead: str = ""


@dataclass(frozen=True)
class Items:
    """A list."""

    items: list[str]
    is_numbered: bool = False


@dataclass(frozen=True)
class Plot:
    """A figure, which is drawn only when it is asked for."""

    name: str  # of its files
    caption: str
    draw: Callable[[], Figure]
    is_wide: bool = False  # is it of a page's width, and not a column's?


class Bar(NamedTuple):
    """An outcome under one strategy. Only a share has a length."""

    label: str
    text: str
    percent: float | None

    @classmethod
    def of(cls, label: str, outcome: float, is_share: bool) -> "Bar":
        """A share becomes a number out of 100, with a decimal if that is near either end."""
        if not is_share:
            return cls(label, number(outcome), None)
        percent = 100 * min(max(outcome, 0), 1)
        return cls(label, f"{percent:.{0 if 10 <= percent <= 90 else 1}f}", round(percent, 1))


@dataclass(frozen=True)
class Bars:
    """Outcomes side by side."""

    title: str
    bars: list[Bar]


class Stage(NamedTuple):
    """A row of boxes, each with its lines of text."""

    boxes: list[list[str]]
    is_aside: bool = False  # do these leave the flow?


@dataclass(frozen=True)
class Flow:
    """A diagram to read from the top."""

    stages: list[Stage]


Cell = str | Interval


@dataclass(frozen=True)
class Table:
    """A table. A row with an empty first cell continues the group of the row above."""

    name: str  # of its file
    caption: str
    columns: list[str]
    rows: list[list[Cell]]
    n_labels: int = 1  # of the columns, those that hold words and not numbers

    @property
    def frame(self) -> pd.DataFrame:
        """The cells as the page shows them. A number's line may break only before a bracket."""
        first = self.n_labels
        rows = [
            [*row[:first], *(re.sub(r" (?!\()", "\u00a0", str(cell)) for cell in row[first:])]
            for row in self.rows
        ]
        return pd.DataFrame(rows, columns=self.columns)

    def csv(self) -> str:
        """An estimate and its limits get a column each. A spreadsheet finds no formula."""
        places = range(len(self.columns))
        is_split = [any(isinstance(row[k], Interval) for row in self.rows) for k in places]
        header = []
        for name, split in zip(self.columns, is_split, strict=True):
            header += [name, f"{name}: lower", f"{name}: upper"] if split else [name]
        text, group = io.StringIO(), ""
        writer = csv.writer(text, lineterminator="\n")
        writer.writerow(map(as_text, header))
        for first, *others in self.rows:
            group = str(first) or group
            parts = map(_for_a_file, [group, *others], is_split)
            writer.writerow(cell for part in parts for cell in part)
        return text.getvalue()


Block = Text | Items | Plot | Table | Bars | Flow


def _for_a_file(cell: Cell, is_split: bool) -> list[str]:
    if isinstance(cell, Interval):
        return [f"{value:.4g}" if math.isfinite(value) else "" for value in cell.values]
    is_number = cell.removeprefix("-").replace(".", "", 1).isdecimal()
    return [cell if is_number else as_text(cell), *(["", ""] if is_split else [])]
