"""Text files and spreadsheets: finding the table in a grid of cells that people have typed."""

import csv
import io
import math
import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from itertools import chain, islice, takewhile, zip_longest
from pathlib import Path
from typing import TYPE_CHECKING

import charset_normalizer
import numpy as np
import pandas as pd

from tauforest.tables.cells import MISSING
from tauforest.tables.numerals import find_marks
from tauforest.tables.table import (
    Table,
    TableError,
    check_names,
    check_size,
    clean_name,
    listing,
)

if TYPE_CHECKING:
    from _csv import Reader

HEAD_ROWS = 200  # the header is looked for in this many rows
MOST_CAPTIONS = 3  # rows of units or labels below the header
CHUNK_CELLS = 500_000
USUAL_ENCODINGS = ["utf_8", "utf_16", "cp1252"]
# What other encodings look like as cp1252, and no Western European text does: a word without plain
# letters, a sign inside a word, or the two bytes of a UTF-8 letter.
_NOT_WESTERN = re.compile(
    r"[¡-ÿ]{4,}|(?<![A-Za-z0-9])[\x80-\x9f¡-\u2122]{2,}(?![A-Za-z0-9])"
    r"|[A-Za-z][£¥¹³¿¾¼][a-z]|[£¥¯][a-zà-ÿ]{2}|Ã[\x80-¿]"
)
_NUMERAL = re.compile(r"[-+]?[.,]?\d[\d.,]*(?:[eE][-+]?\d+)?")
_TOTAL = re.compile(r"(?i)\s*(grand )?(totals?|sum|mean|average):?\s*")

Row = tuple[int, list[str]]  # the line on which it starts, and its cells


def read_text(
    path: Path, wanted: Collection[str], encoding: str | None, decimal: str | None
) -> Table:
    """A delimited text file. `wanted` are names that tell its header from the titles above it."""
    text = _decoded(path, encoding).removeprefix("\ufeff")
    if "\0" in text:
        line = text.count("\n", 0, text.index("\0")) + 1
        raise TableError(
            f"{path.name} has a NUL character on line {line}: it is damaged, or no text file, or "
            "UTF-16 without a byte-order mark (--encoding utf-16-le)."
        )
    delimiter = _delimiter(text, wanted)
    table = from_rows(_text_rows(text, delimiter), wanted)
    marks = (decimal, True) if decimal else find_marks(table.frame, delimiter)
    table.decimal, table.grouped_digits = marks
    if table.decimal == ",":
        table.notes.append("Numbers were read with a decimal comma.")
    return table


def _decoded(path: Path, encoding: str | None) -> str:
    """The file's text: in the given encoding, or else in the first usual one that fits."""
    if encoding:
        return path.read_bytes().decode(encoding)
    matches = charset_normalizer.from_path(
        path, cp_isolation=USUAL_ENCODINGS, threshold=math.inf, preemptive_behaviour=False
    )
    texts = {name: match for match in matches for name in match.could_be_from_charset}
    name = next((name for name in USUAL_ENCODINGS if name in texts), None)
    garbled = _NOT_WESTERN.search(str(texts[name])) if name == "cp1252" else None
    if name is None or garbled:
        seen = f" (as that, it would hold {garbled[0]!r})" if garbled else ""
        raise TableError(
            f"{path.name} is neither UTF-8 nor Western European Windows text{seen}. Save it as "
            "UTF-8, or name its --encoding, such as cp1250, cp1251, cp1252, gbk or shift_jis."
        )
    return str(texts[name])


def _text_rows(text: str, delimiter: str) -> Iterator[Row]:
    reader = _split(io.StringIO(text, newline=""), delimiter, strict=True)
    line = 1
    try:
        for cells in reader:
            if "".join(cells).strip():
                yield line, cells
            line = reader.line_num + 1
    except csv.Error as error:
        raise TableError(
            f"The row that starts on line {line} has a stray or unclosed quotation mark, or a "
            f"cell that is too long ({error})."
        ) from None


def _split(lines: Iterable[str], delimiter: str, strict: bool = False) -> "Reader":
    """Each row's cells. Where spaces separate them, a run of spaces counts as one."""
    if delimiter == " ":
        lines = (line.replace("\t", " ").rstrip() + "\n" for line in lines)
    return csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=strict)


def _delimiter(text: str, wanted: Collection[str]) -> str:
    """The separator that gives the most lines the same number of cells.

    Spaces also occur inside cells. So they are the separator only if they bring out more of the
    `wanted` names than the best of the others does, or if that one fits neither names nor lines.
    """
    if declared := re.match(r'"?sep=(.)"?\s', text):
        return declared[1]
    lines = [line[:100_000] for line in text[:2_000_000].splitlines()[:HEAD_ROWS] if line.strip()]

    def rows(delimiter: str) -> list[list[str]]:
        return [next(_split([line], delimiter)) for line in lines]

    def agreement(delimiter: str) -> tuple[int, int]:
        widths = Counter(len(cells) for cells in rows(delimiter) if len(cells) > 1)
        return max(((count, width) for width, count in widths.items()), default=(0, 0))

    def splits_most(delimiter: str) -> bool:
        return agreement(delimiter)[0] > len(lines) / 2

    def n_names(delimiter: str) -> int:
        width = agreement(delimiter)[1]  # a title may have the names too, but not this width
        headers = [cells for cells in rows(delimiter) if abs(len(cells) - width) <= 1]
        return max((hits(cells, wanted) for cells in headers), default=0)

    usual = max(",;\t|", key=agreement)
    fits = n_names(usual) >= n_names(" ") and (n_names(usual) > 0 or splits_most(usual))
    return " " if splits_most(" ") and not fits else usual


def hits(cells: list[str], wanted: Collection[str]) -> int:
    """How many of the wanted names a row has."""
    names = {name.casefold() for name in wanted}
    return len(names.intersection(clean_name(cell).casefold() for cell in set(cells)))


def _header_position(head: list[Row], wanted: Collection[str]) -> int:
    """The first row with the most wanted names; failing that, the first well-filled row."""
    filled = [sum(bool(cell.strip()) for cell in cells) for _, cells in head]
    ranks = [
        (hits(cells, wanted), count > max(filled) / 2)
        for (_, cells), count in zip(head, filled, strict=True)
    ]
    return ranks.index(max(ranks))


def _captions(body: list[Row]) -> list[int]:
    """The lines right below the header that give the columns' units or longer names.

    Such a row has no number, shares no value with the rows of data, and has words above at least
    two columns of numbers. A patient's row has a number or a label that others have too.
    """
    data = [[cell.strip() for cell in cells] for _, cells in body[MOST_CAPTIONS:]]
    columns = [set(column).difference(MISSING) for column in zip_longest(*data, fillvalue="")]

    def is_caption(row: Row) -> bool:
        pairs = zip(map(str.strip, row[1]), columns, strict=False)
        filled = [(cell, column) for cell, column in pairs if cell not in MISSING]
        if any(_NUMERAL.fullmatch(cell) or cell in column for cell, column in filled):
            return False
        above_numbers = [
            cell
            for cell, column in filled
            if sum(bool(_NUMERAL.fullmatch(value)) for value in column) > len(column) / 2
        ]
        return sum(cell[0] not in "<>≤≥#" for cell in above_numbers) >= 2

    return [line for line, _ in takewhile(is_caption, body[:MOST_CAPTIONS])]


def from_rows(rows: Iterator[Row], wanted: Collection[str]) -> Table:
    """The table in rows of text, without its titles, units, remarks and totals."""
    head = list(islice(rows, HEAD_ROWS))
    if not head:
        raise TableError("The file is empty.")
    start = _header_position(head, wanted)
    header_line, header = head[start]
    names = [clean_name(cell) for cell in header]
    check_size(0, len(names))
    check_names([name for name in names if name])
    if start + 1 == len(head):
        raise TableError("The file has a header but no rows of data.")
    captions = _captions(head[start + 1 :])
    body = head[start + 1 + len(captions) :]
    widths = Counter(len(cells) for _, cells in body)
    width = max(len(names), widths.most_common(1)[0][0])
    frame, lines, remarks = _body(chain(body, rows), names, width)

    if (
        len(frame)
        and _TOTAL.fullmatch(label := frame.iat[-1, 0])
        and (frame[0] == label).sum() == 1
    ):
        frame, lines, remarks = frame[:-1].copy(), lines[:-1], [*remarks, lines[-1]]

    table = Table(frame, lines)
    names += [""] * (width - len(names))
    for position, name in enumerate(names):
        if not name and (frame[position].str.strip() == "").all():
            del frame[position]
        elif position >= len(header):
            raise TableError(
                f"The header on line {header_line} has {len(header)} names, but the rows have "
                f"{width} cells. Name every column (in R, write with row.names = FALSE), and "
                "quote cells that hold the separator."
            )
        elif not name:
            names[position] = f"(column {position + 1})"
            table.unnamed.append(names[position])
    frame.columns = [names[position] for position in frame.columns]
    if start:
        table.notes.append(f"The header is on line {header_line}; the lines above were skipped.")
    if captions:
        table.notes.append(f"Skipped as units or labels: line {listing(captions, quote=False)}.")
    if remarks:
        table.notes.append(f"Skipped as remarks or totals: line {listing(remarks, quote=False)}.")
    return table


def _body(
    rows: Iterable[Row], names: list[str], width: int
) -> tuple[pd.DataFrame, np.ndarray, list[int]]:
    """The cells as text, each row's line, and the lines that are remarks or rules."""
    named = max(position for position, name in enumerate(names, start=1) if name)
    chunks, chunk, lines, remarks, ragged = [], [], [], [], []
    for line, cells in rows:
        is_comment = cells[0].startswith("#") and len(cells) < named
        if is_comment or ("---" in cells[0] and not "".join(cells).strip("- ")):
            remarks.append(line)
        elif not named <= len(cells) <= width:
            ragged.append((line, len(cells)))
        else:
            lines.append(line)
            chunk.append(cells if len(cells) == width else cells + [""] * (width - len(cells)))
        if len(chunk) * width >= CHUNK_CELLS:
            check_size(len(lines), width)
            chunks.append(pd.DataFrame(chunk, dtype="str"))
            chunk = []
    if ragged:
        raise TableError(
            f"The header has {named} columns, but line {ragged[0][0]} has {ragged[0][1]}. Look "
            "for a separator inside an unquoted cell, a gap without NA between spaces, a footnote "
            f"or a cut-off row on line {listing((line for line, _ in ragged), quote=False)}."
        )
    chunks.append(pd.DataFrame(chunk, columns=range(width), dtype="str"))
    return pd.concat(chunks, ignore_index=True), np.array(lines), remarks
