"""Text files and spreadsheets: finding the table in a grid of cells that people have typed."""

import csv
import io
import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from itertools import chain, islice
from pathlib import Path

import charset_normalizer
import numpy as np
import pandas as pd
from python_calamine import CalamineSheet

from tauforest.tables.cells import decimal_mark
from tauforest.tables.table import (
    Table,
    TableError,
    check_names,
    check_size,
    clean_name,
    label_text,
    listing,
)

HEAD_ROWS = 200  # the header is looked for in this many rows
CHUNK_CELLS = 500_000
USUAL_ENCODINGS = ["utf_8", "utf_16", "cp1252"]
_TOTAL = re.compile(r"(?i)\s*(grand )?(totals?|sum|mean|average):?\s*")

Row = tuple[int, list[str]]  # the line on which it starts, and its cells


def read_text(
    path: Path, wanted: Collection[str], encoding: str | None, decimal: str | None
) -> Table:
    encodings = [encoding] if encoding else USUAL_ENCODINGS
    match = charset_normalizer.from_path(path, cp_isolation=encodings, threshold=10).best()
    if match is None:
        raise TableError(
            f"{path.name} is not text in {listing(encodings, quote=False)}. Save it as UTF-8, or "
            "name its encoding with --encoding."
        )
    text = str(match).removeprefix("\ufeff")
    if "\0" in text:
        line = text.count("\n", 0, text.index("\0")) + 1
        raise TableError(
            f"{path.name} has a NUL character on line {line}: it is damaged, or no text file, or "
            "UTF-16 without a byte-order mark (--encoding utf-16-le)."
        )
    delimiter = _delimiter(text)
    table = _from_rows(_text_rows(text, delimiter), wanted)
    table.decimal = decimal or decimal_mark(table.frame)
    table.grouped_digits = table.decimal is not None
    if table.decimal is None and delimiter == ",":
        table.decimal = "."
    if table.decimal == ",":
        table.notes.append("Numbers were read with a decimal comma.")
    if match.encoding == "cp1252" and not encoding and not text.isascii():
        table.notes.append("The file was read as Western European Windows text (see --encoding).")
    return table


def read_sheet(sheet: CalamineSheet, wanted: Collection[str], decimal: str | None) -> Table:
    check_size(sheet.height - HEAD_ROWS, sheet.width)
    table = _from_rows(_sheet_rows(sheet, decimal or "."), wanted)
    table.decimal, table.grouped_digits = decimal, decimal is not None
    return table


def sheet_names_columns(sheet: CalamineSheet, wanted: Collection[str]) -> int:
    """How many of the wanted columns the sheet's header has."""
    head = islice(_sheet_rows(sheet, "."), HEAD_ROWS)
    return max((_hits(cells, wanted) for _, cells in head), default=-1)


def _sheet_rows(sheet: CalamineSheet, decimal: str) -> Iterator[Row]:
    def text(cell: object) -> str:
        if not isinstance(cell, float):
            return str(cell)
        # A further 0 tells the number 1.234 from the text "1.234", which may mean 1234.
        digits = label_text(cell)
        return (digits + "0" * (digits[-4:-3] == ".")).replace(".", decimal)

    for line, row in enumerate(sheet.to_python(skip_empty_area=False), start=1):
        cells = [text(cell) for cell in row]
        if any(cell.strip() for cell in cells):
            yield line, cells


def _text_rows(text: str, delimiter: str) -> Iterator[Row]:
    reader = csv.reader(
        io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True, strict=True
    )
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


def _delimiter(text: str) -> str:
    """The separator that gives the most lines the same number of cells."""
    if declared := re.match(r'"?sep=(.)"?\s', text):
        return declared[1]
    lines = [line[:100_000] for line in text[:2_000_000].splitlines()[:HEAD_ROWS]]

    def agreement(delimiter: str) -> tuple[int, int]:
        rows = (next(csv.reader([line], delimiter=delimiter)) for line in lines)
        widths = Counter(len(cells) for cells in rows if len(cells) > 1)
        return max(((count, width) for width, count in widths.items()), default=(0, 0))

    return max(",;\t|", key=agreement)


def _hits(cells: list[str], wanted: Collection[str]) -> int:
    return len({clean_name(c).casefold() for c in cells} & {name.casefold() for name in wanted})


def _header_position(head: list[Row], wanted: Collection[str]) -> int:
    """The first row with the most wanted names; failing that, the first well-filled row."""
    filled = [sum(bool(cell.strip()) for cell in cells) for _, cells in head]
    ranks = [
        (_hits(cells, wanted), count > max(filled) / 2)
        for (_, cells), count in zip(head, filled, strict=True)
    ]
    return ranks.index(max(ranks))


def _from_rows(rows: Iterator[Row], wanted: Collection[str]) -> Table:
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
    widths = Counter(len(cells) for _, cells in head[start + 1 :])
    width = max(len(names), widths.most_common(1)[0][0])
    frame, lines, remarks = _body(chain(head[start + 1 :], rows), names, width)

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
                f"{width} cells. Name every column (row names too), and quote cells that hold "
                "the separator."
            )
        elif not name:
            names[position] = f"(column {position + 1})"
            table.unnamed.append(names[position])
    frame.columns = [names[position] for position in frame.columns]
    if start:
        table.notes.append(f"The header is on line {header_line}; the lines above were skipped.")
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
            chunk.append(cells + [""] * (width - len(cells)))
        if len(chunk) * width >= CHUNK_CELLS:
            check_size(len(lines), width)
            chunks.append(pd.DataFrame(chunk, dtype="str"))
            chunk = []
    if ragged:
        raise TableError(
            f"The header has {named} columns, but line {ragged[0][0]} has {ragged[0][1]}. Look "
            "for a separator inside an unquoted cell, a footnote or a cut-off row on line "
            f"{listing((line for line, _ in ragged), quote=False)}."
        )
    chunks.append(pd.DataFrame(chunk, columns=range(width), dtype="str"))
    return pd.concat(chunks, ignore_index=True), np.array(lines), remarks
