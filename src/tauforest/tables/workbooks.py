"""Spreadsheets: choosing the sheet, and cells whose value is not simply what they hold."""

import datetime
import io
import posixpath
import re
import shutil
import zipfile
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import Any, BinaryIO
from xml.etree import ElementTree

import pandas as pd
from python_calamine import CalamineSheet, CalamineWorkbook, CellError, SheetTypeEnum

from tauforest.tables import grid
from tauforest.tables.cells import UNCALCULATED
from tauforest.tables.numerals import find_marks
from tauforest.tables.table import MAX_BYTES, Table, TableError, choose_part, label_text

#: A sheet is loaded as one block, up to its last row and column. This many cells may be empty.
MAX_EMPTY_CELLS = 10_000_000
MAX_UNPACKED_BYTES = 4 * MAX_BYTES

_FILLED = re.compile(rb'<(?:\w+:)?c\b[^>]*? r="([A-Z]+)(\d+)"[^>]*(?<!/)>')
_FORMULA = re.compile(
    _FILLED.pattern + rb"\s*<(?:\w+:)?f\b(?:[^>]*/>|[^<]*<[^>]*>)\s*(?:<(?:\w+:)?v>([^<]*))?"
)

Cell = tuple[int, int]  # row and column, from 0


@dataclass
class _Survey:
    """What the XML of an .xlsx sheet shows, and calamine does not."""

    uncalculated: list[Cell] = field(default_factory=list)
    too_far: str | None = None  # the sheet's last corner, if the sheet is too empty to load


def read_workbook(
    path: Path, wanted: Collection[str], sheet: str | None, decimal: str | None
) -> Table:
    """The table on the sheet of this name, or else on the one that has the wanted columns."""
    content = _repacked(path) if zipfile.is_zipfile(path) else io.BytesIO(path.read_bytes())
    with CalamineWorkbook.from_filelike(content) as book:
        names = [part.name for part in book.sheets_metadata if part.typ == SheetTypeEnum.WorkSheet]
        several = len(names) > 1
        if sheet is not None:
            names = [choose_part(dict.fromkeys(names, 0), sheet, "sheet")]
        is_xml = path.suffix.lower() in (".xlsx", ".xlsm")
        surveys = {name: _survey(content, name) if is_xml else _Survey() for name in names}
        far = {name: survey.too_far for name, survey in surveys.items() if survey.too_far}
        has_merges = path.suffix.lower() != ".ods"
        sheets = {
            name: book.get_sheet_by_name(name, load_merged_cells=has_merges)
            for name in names
            if name not in far
        }

    def rows(name: str) -> Iterator[grid.Row]:
        return _rows(sheets[name], surveys[name], decimal or ".")

    hits = {
        name: max((grid.hits(c, wanted) for _, c in islice(rows(name), grid.HEAD_ROWS)), default=-1)
        for name in sheets
    }
    if far and max(hits.values(), default=-1) < len(set(wanted)):
        name, corner = next(iter(far.items()))
        raise TableError(
            f"The sheet {name!r} is nearly empty, but reaches as far as {corner}, which is too far "
            "to load. Delete the rows and columns beyond the table, or copy it to a new sheet."
        )
    name = choose_part(hits, None, "sheet")
    decimal = decimal or _typed_mark(sheets[name])
    table = grid.from_rows(rows(name), wanted)
    table.decimal, table.grouped_digits = decimal, decimal is not None
    if several:
        table.notes.append(f"The table was read from the sheet {name!r}.")
    if has_merges:
        _note_merges(table, sheets[name])
    else:
        _refuse_ods_merges(path)
    return table


def _repacked(path: Path) -> BinaryIO:
    """The workbook in a tidy zip archive. calamine refuses those that some export tools write."""
    content = io.BytesIO()
    with (
        zipfile.ZipFile(path) as old,
        zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as new,
    ):
        parts = {part.filename.replace("\\", "/").lstrip("/"): part for part in old.infolist()}
        if sum(part.file_size for part in parts.values()) > MAX_UNPACKED_BYTES:
            raise TableError(
                f"{path.name} unpacks to more than {MAX_UNPACKED_BYTES / 1e9:g} GB, which is the "
                "limit."
            )
        for name, part in parts.items():
            is_large = part.file_size > MAX_BYTES
            with old.open(part) as source, new.open(name, "w", force_zip64=is_large) as target:
                shutil.copyfileobj(source, target)
    content.seek(0)
    return content


def _typed_mark(sheet: CalamineSheet) -> str | None:
    """The decimal mark of the numbers that are stored as text, if they leave no doubt about it."""
    head = islice(sheet.iter_rows(), grid.HEAD_ROWS) if sheet.start else []
    texts = [[cell if isinstance(cell, str) else "" for cell in row] for row in head]
    mark, is_certain = find_marks(pd.DataFrame(texts or [[""]], dtype="str"), delimiter="")
    return mark if is_certain else None


def _rows(sheet: CalamineSheet, survey: _Survey, decimal: str) -> Iterator[grid.Row]:
    """The rows that are not empty. Cells that were merged downwards share the top one's value."""
    if sheet.start is None:
        return
    left = sheet.start[1]
    tops: dict[int, list[tuple[int, int]]] = {}
    for (top, column), (bottom, _) in sheet.merged_cell_ranges or ():
        tops.setdefault(top, []).append((column, bottom))
    shown: dict[int, dict[int, str]] = {}  # by row and column, in place of what calamine gives
    for row, column in survey.uncalculated:
        shown.setdefault(row, {})[column] = UNCALCULATED
    every_row: Iterator[list[Any]] = sheet.iter_rows(preserve_errors=True)
    for number, values in enumerate(every_row):
        if values.count("") == len(values):
            continue
        cells = [""] * left + [_text(value, decimal) for value in values]
        for column, text in shown.pop(number, {}).items():
            cells += [""] * (column + 1 - len(cells))
            cells[column] = text
        for column, bottom in tops.get(number, ()):
            for row in range(number + 1, min(bottom, sheet.total_height) + 1):
                shown.setdefault(row, {})[column] = "".join(cells[column : column + 1])
        if "".join(cells).strip():
            yield number + 1, cells


def _text(value: object, decimal: str) -> str:
    if isinstance(value, datetime.timedelta):
        value = value / datetime.timedelta(days=1)
    if not isinstance(value, float):
        return value.value if isinstance(value, CellError) else str(value)
    if abs(value) >= 1e15:  # a spreadsheet keeps 15 digits, so this is no exact id
        return f"{value:.16E}".replace(".", decimal)
    # A further 0 tells the number 1.234 from the text "1.234", which may mean 1234.
    digits = label_text(value)
    return (f"{digits}0" if digits[-4:-3] == "." else digits).replace(".", decimal)


def _note_merges(table: Table, sheet: CalamineSheet) -> None:
    lines = set(() if table.lines is None else table.lines.tolist())
    if count := sum(top + 1 in lines for (top, _), _ in sheet.merged_cell_ranges or ()):
        table.notes.append(
            f"The table has {count:,} merged cells. Each gives its value to all its rows, in its "
            "first column."
        )


def _refuse_ods_merges(path: Path) -> None:
    """calamine does not report them. Those of a two-line header, all in one row, do no harm."""
    with zipfile.ZipFile(path) as archive:
        rows = archive.read("content.xml").split(b"<table:table-row")
    if sum(bool(re.search(rb'number-rows-spanned="(?!1")', row)) for row in rows) > 1:
        raise TableError(
            f"{path.name} has cells that are merged across rows, which tauforest cannot read in an "
            ".ods file. Save it as .xlsx."
        )


def _survey(content: BinaryIO, name: str) -> _Survey:
    with zipfile.ZipFile(content) as archive:
        book_part = _linked_part(archive, "", "Type", "officeDocument")
        book = ElementTree.fromstring(_read_part(archive, book_part))
        entry = next(part for part in book.iterfind(".//{*}sheet") if part.get("name") == name)
        link = next(value for key, value in entry.items() if key.endswith("}id"))
        xml = _read_part(archive, _linked_part(archive, book_part, "Id", link))

    # A program that cannot calculate stores no result, or stores 0 and asks for a calculation.
    pending = any(p.get("fullCalcOnLoad") in ("1", "true") for p in book.iterfind("{*}calcPr"))
    formulas = list(_FORMULA.finditer(xml)) if re.search(rb"<(\w+:)?f\b", xml) else []
    zeros_are_blank = pending and all(match[3] in (None, b"", b"0") for match in formulas)
    survey = _Survey(
        [
            (int(match[2]) - 1, _column_number(match[1]))
            for match in formulas
            if zeros_are_blank or (not match[3] and b't="str"' not in match[0])
        ]
    )
    n_filled, last_row, columns = 0, b"0", {b"A"}
    for match in _FILLED.finditer(xml):
        n_filled, last_row = n_filled + 1, match[2]
        columns.add(match[1])
    last_column = max(columns, key=_column_number)
    if int(last_row) * (_column_number(last_column) + 1) > MAX_EMPTY_CELLS + 10 * n_filled:
        survey.too_far = (last_column + last_row).decode()
    return survey


def _linked_part(archive: zipfile.ZipFile, source: str, key: str, value: str) -> str:
    """Where the link from the part `source` that has this type or id leads. "" is the archive."""
    folder, name = posixpath.split(source)
    links = ElementTree.fromstring(
        _read_part(archive, posixpath.join(folder, f"_rels/{name}.rels"))
    )
    targets = {posixpath.basename(link.attrib[key]): link.attrib["Target"] for link in links}
    return posixpath.normpath(posixpath.join("/", folder, targets[value])).lstrip("/")


def _read_part(archive: zipfile.ZipFile, name: str) -> bytes:
    """The names of a workbook's parts may be written in any case."""
    return archive.read({part.lower(): part for part in archive.namelist()}[name.lower()])


def _column_number(letters: bytes) -> int:
    """A is 0, and AA is 26."""
    return sum((code - ord("A") + 1) * 26**place for place, code in enumerate(letters[::-1])) - 1
