"""Reading a table from a file, by its extension."""

import warnings
from collections.abc import Callable, Collection, Mapping
from pathlib import Path
from typing import Any

import narwhals as nw
import pandas as pd
import pyarrow.parquet
import pyreadstat
from python_calamine import CalamineWorkbook

from tauforest.tables import grid
from tauforest.tables.table import (
    MAX_BYTES,
    MAX_ROWS,
    Table,
    TableError,
    check_names,
    check_size,
    clean_name,
    listing,
)

TEXT = (".csv", ".tsv", ".txt", ".tab", ".dat")
WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
PARQUET = (".parquet", ".pq")
R_FILES = (".rda", ".rdata", ".rds")
STATISTICS_PACKAGES: dict[str, Callable[..., Any]] = {
    ".sav": pyreadstat.read_sav,
    ".zsav": pyreadstat.read_sav,
    ".dta": pyreadstat.read_dta,
    ".sas7bdat": pyreadstat.read_sas7bdat,
    ".xpt": pyreadstat.read_xport,
}
EXTENSIONS = (*TEXT, *WORKBOOKS, *PARQUET, *STATISTICS_PACKAGES, *R_FILES)


def read_table(
    path: str | Path,
    wanted: Collection[str] = (),
    *,
    sheet: str | None = None,
    encoding: str | None = None,
    decimal: str | None = None,
) -> Table:
    """Reads a file's table, leaving text as text.

    `wanted` are names that the header should have. They tell it from titles above it, and pick the
    sheet or R object unless `sheet` names one.
    """
    path = Path(path)
    suffix = path.suffix.lower()
    if not path.is_file():
        raise TableError(f"There is no file {path}.")
    if suffix not in EXTENSIONS:
        raise TableError(f"{path.name} has none of the known extensions: {' '.join(EXTENSIONS)}.")
    if path.stat().st_size > MAX_BYTES:
        raise TableError(f"{path.name} is larger than {MAX_BYTES / 1e9:g} GB, which is the limit.")
    try:
        if suffix in TEXT:
            table = grid.read_text(path, wanted, encoding, decimal)
        elif suffix in WORKBOOKS:
            table = _read_workbook(path, wanted, sheet, decimal)
        elif suffix in PARQUET:
            table = _read_parquet(path)
        elif suffix in R_FILES:
            table = _read_r(path, wanted, sheet, encoding)
        else:
            table = _read_statistics_file(path, encoding)
    except TableError:
        raise
    except Exception as error:  # each library has its own exceptions for a damaged file
        raise TableError(f"{path.name} cannot be read as a {suffix} file: {error}") from error
    check_size(*table.frame.shape)
    if table.frame.empty:
        raise TableError("The file has a header but no rows of data.")
    return _numbered(table, decimal)


def from_frame(frame: Any, decimal: str | None = None) -> Table:
    """A table from any data frame that narwhals knows. The caller's frame is not changed."""
    known = (
        nw.from_native(frame, pass_through=True) if not isinstance(frame, pd.DataFrame) else frame
    )
    if isinstance(known, nw.DataFrame | nw.LazyFrame):
        known = known.lazy().collect().to_pandas()
    if not isinstance(known, pd.DataFrame):
        raise TableError(f"The table must be a data frame, not a {type(frame).__name__}.")
    if known.empty:
        raise TableError("The data frame is empty.")
    return _numbered(Table(_with_named_index(known)), decimal)


def _with_named_index(frame: pd.DataFrame) -> pd.DataFrame:
    """A copy in which the index is a column, if it has a name of its own."""
    return frame.reset_index(drop=not any(n and n not in frame for n in frame.index.names))


def _numbered(table: Table, decimal: str | None) -> Table:
    """The table with tidy names, and with rows that count from 1."""
    names = [clean_name(name) for name in table.frame.columns]
    check_names(names)
    table.frame.columns = names
    table.frame.index = pd.RangeIndex(1, len(table.frame) + 1)
    table.decimal = decimal or table.decimal
    return table


def _choose(hits: Mapping[str, int], sheet: str | None, what: str) -> str:
    """The part of a file that was asked for, or the only one that has the wanted columns."""
    if sheet is not None:
        if sheet not in hits:
            raise TableError(f"There is no {what} {sheet!r}. The file has {listing(hits, 20)}.")
        return sheet
    if not hits:
        raise TableError(f"The file has no {what}.")
    best = [name for name, count in hits.items() if count == max(hits.values())]
    if len(best) > 1:
        raise TableError(f"More than one {what} fits: {listing(best)}. Choose one with --sheet.")
    return best[0]


def _read_workbook(
    path: Path, wanted: Collection[str], sheet: str | None, decimal: str | None
) -> Table:
    quiet = warnings.catch_warnings(action="ignore")  # about merged cells, which are not used
    with quiet, CalamineWorkbook.from_path(path) as book:
        sheets = {name: book.get_sheet_by_name(name) for name in book.sheet_names}
    hits = {name: grid.sheet_names_columns(part, wanted) for name, part in sheets.items()}
    name = _choose(hits, sheet, "sheet")
    table = grid.read_sheet(sheets[name], wanted, decimal)
    if len(sheets) > 1:
        table.notes.append(f"The table was read from the sheet {name!r}.")
    return table


def _read_parquet(path: Path) -> Table:
    metadata = pyarrow.parquet.read_metadata(path)
    check_size(metadata.num_rows, metadata.num_columns)
    return Table(_with_named_index(pd.read_parquet(path)))


def _read_r(path: Path, wanted: Collection[str], sheet: str | None, encoding: str | None) -> Table:
    import rdata  # slow to import

    def since_1970(unit: str) -> Callable[[Any, Any], Any]:
        return lambda values, attributes: pd.to_datetime(values, unit=unit)

    classes = {
        **rdata.conversion.DEFAULT_CLASS_MAP,
        "Date": since_1970("D"),
        "POSIXct": since_1970("s"),
    }
    with warnings.catch_warnings(action="ignore"):  # a tibble, say, falls back on its base class
        content = rdata.read_rda(path, constructor_dict=classes, default_encoding=encoding)
    objects = content if isinstance(content, dict) else {path.stem: content}
    frames = {str(k): v for k, v in objects.items() if isinstance(v, pd.DataFrame)}
    hits = {name: len(set(frame.columns) & set(wanted)) for name, frame in frames.items()}
    return Table(frames[_choose(hits, sheet, "data frame")])


def _read_statistics_file(path: Path, encoding: str | None) -> Table:
    """Raw codes, with the labels beside them. Declared missing values are missing."""
    read = STATISTICS_PACKAGES[path.suffix.lower()]
    _, meta = read(path, metadataonly=True, encoding=encoding)
    check_size(meta.number_rows or 0, meta.number_columns)
    frame, meta = read(path, encoding=encoding, row_limit=MAX_ROWS + 1)
    ordered = {name for name, measure in meta.variable_measure.items() if measure == "ordinal"}
    return Table(frame, value_labels=meta.variable_value_labels, ordered=ordered)
