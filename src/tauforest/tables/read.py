"""Reading a table from a file, by its extension."""

import re
from collections.abc import Callable, Collection
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow.parquet
import pyreadstat
from pandas.api import types

from tauforest import checks
from tauforest.inputs.screening import NESTED, holds_lists
from tauforest.tables import grid
from tauforest.tables.cells import NUMBER_TYPES
from tauforest.tables.table import (
    Table,
    TableError,
    check_names,
    check_size,
    clean_name,
    label_text,
    limit_on,
)
from tauforest.tables.workbooks import read_workbook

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
#: Stata's, SAS's and SPSS's display formats for dates, with the unit and origin of their numbers.
_DATE_FORMATS = {
    r"%-?t?d": ("D", "1960-01-01"),
    r"%-?t[cC]": ("ms", "1960-01-01"),
    r"DATETIME|DATEAMPM|NLDATM|(B|E|IS)8601D[TN]|DT(DATE|MONYY|WKDATX|YYQC)": ("s", "1960-01-01"),
    r"DATE|DDMMYY|MMDDYY|MMYY|MONYY|YY[MQ]|JULIAN|WORDDAT|WEEKDAT|NLDATE": ("D", "1960-01-01"),
    r"(B|E|IS)8601DA|WEEK[UVW]": ("D", "1960-01-01"),
    r"MOYR|QYR|WKYR": ("s", "1582-10-14"),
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
    if path.stat().st_size > (limit := limit_on("bytes")):
        raise TableError(f"{path.name} is larger than {limit / 1e9:g} GB, which is the limit.")
    try:
        if suffix in TEXT:
            table = grid.read_text(path, wanted, encoding, decimal)
        elif suffix in WORKBOOKS:
            table = read_workbook(path, wanted, sheet, decimal)
        elif suffix in PARQUET:
            table = _read_parquet(path)
        elif suffix in R_FILES:
            from tauforest.tables.r_files import read_r  # slow to import

            table = read_r(path, wanted, sheet, encoding)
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


def from_frame(frame: checks.Table, decimal: str | None = None) -> Table:
    """A table from any data frame that narwhals knows. The caller's frame is not changed."""
    if not isinstance(known := checks.as_pandas(frame), pd.DataFrame):
        raise TableError(f"The table must be a data frame, not a {type(frame).__name__}.")
    if known.empty:
        raise TableError("The data frame is empty.")
    return _numbered(_of_frame(known), decimal)


def _of_frame(frame: pd.DataFrame) -> Table:
    """A copy in which an index with a name of its own is a column, and nested columns are out."""
    check_names([clean_name(name) for name in frame.columns])
    frame = frame.reset_index(drop=not any(n and n not in frame for n in frame.index.names))
    nested = [name for name, column in frame.items() if holds_lists(column)]
    return Table(frame.drop(columns=nested), unreadable={clean_name(n): NESTED for n in nested})


def _numbered(table: Table, decimal: str | None) -> Table:
    """The table with tidy names, and with rows that count from 1."""
    names = [clean_name(name) for name in table.frame.columns]
    check_names(names)
    table.frame.columns = names
    table.frame.index = pd.RangeIndex(1, len(table.frame) + 1)
    table.decimal = decimal or table.decimal
    return table


def _read_parquet(path: Path) -> Table:
    metadata = pyarrow.parquet.read_metadata(path)
    check_size(metadata.num_rows, metadata.num_columns)
    # Whole numbers with gaps must not become floats, which would round long ids.
    return _of_frame(pyarrow.parquet.read_table(path).to_pandas(integer_object_nulls=True))


def _read_statistics_file(path: Path, encoding: str | None) -> Table:
    """Raw codes, with the labels beside them. Declared missing values are missing."""
    read = STATISTICS_PACKAGES[path.suffix.lower()]
    _, meta = read(path, metadataonly=True, encoding=encoding)
    check_size(meta.number_rows or 0, meta.number_columns)
    frame, meta = read(path, encoding=encoding, row_limit=limit_on("rows") + 1)
    # pyreadstat makes a time of day of a duration, and so drops its whole days.
    if spans := [name for name in frame if types.infer_dtype(frame[name]) == "time"]:
        raw, _ = read(path, encoding=encoding, usecols=spans, disable_datetime_conversion=True)
        for name in spans:
            frame[name] = pd.to_timedelta(raw[name], "ms" if read is pyreadstat.read_dta else "s")
    for name, form in meta.original_variable_types.items():
        # pyreadstat converts the usual date formats only, and leaves the others as numbers.
        for pattern, (unit, origin) in _DATE_FORMATS.items():
            if re.match(pattern, form or "") and types.infer_dtype(frame[name]) in NUMBER_TYPES:
                shift = (pd.Timestamp(origin) - pd.Timestamp(0, unit="s")) / pd.Timedelta(1, unit)
                frame[name] = pd.to_datetime(frame[name].astype(float) + shift, unit=unit)
    return Table(
        frame,
        value_labels={
            name: {label_text(code).strip(): label.strip() for code, label in declared.items()}
            for name, declared in meta.variable_value_labels.items()
        },
        column_labels={name: text for name, text in meta.column_names_to_labels.items() if text},
        ordered={name for name, measure in meta.variable_measure.items() if measure == "ordinal"},
    )
