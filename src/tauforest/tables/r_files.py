"""R's .rds and .RData files. Only data frames are converted, a column at a time."""

import warnings
from collections.abc import Collection, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any
from unittest import mock

import numpy as np
import pandas as pd
import pyarrow
import rdata
from rdata.parser import RData, RObject, RObjectType, _parser

from tauforest.tables.table import Table, TableError, choose_part, clean_name, label_text

_VECTORS = (RObjectType.LGL, RObjectType.INT, RObjectType.REAL, RObjectType.STR)
# Markers in R's format that rdata does not know, and known ones with the same layout. Fitted models
# and functions hold them: the unbound value, the base namespace and a package's environment.
_STAND_INS = {252: RObjectType.NILVALUE, 250: RObjectType.NILVALUE, 248: RObjectType.NAMESPACE}
_ZSTD_SIGNATURE = b"\x28\xb5\x2f\xfd"  # the one of R's compressions that rdata does not undo


def read_r(path: Path, wanted: Collection[str], name: str | None, encoding: str | None) -> Table:
    """The data frame of this name, or else the one that has the wanted columns."""
    file = _File(_parse(path), encoding)
    root = file.parsed.object
    objects = dict(file.pairs(root)) if root.info.type == RObjectType.LIST else {path.stem: root}
    if root.info.type == RObjectType.VEC and "data.frame" not in file.texts(root, "class"):
        objects = dict(zip(file.texts(root, "names"), root.value, strict=False))
    frames = {key: o for key, o in objects.items() if "data.frame" in file.texts(o, "class")}
    hits = {key: len(set(file.texts(o, "names")) & set(wanted)) for key, o in frames.items()}
    frame = frames[choose_part(hits, name, "data frame")]

    table, columns = Table(pd.DataFrame()), []
    for title, vector in zip(file.texts(frame, "names"), frame.value, strict=True):
        title = clean_name(title)
        shape = file.attribute(vector, "dim")
        if vector.info.type not in _VECTORS:
            table.unreadable[title] = "it holds a list, not one value per row"
        elif shape is not None and np.prod(shape[1:]) != 1:
            table.unreadable[title] = "it holds a matrix or a Surv object, not one value per row"
        else:
            columns.append(_column(file, vector, title, table).rename(title))
    if columns:
        table.frame = pd.concat(columns, axis=1)
    return table


def _parse(path: Path) -> RData:
    usual = _parser.parse_r_object_info

    def with_stand_ins(flags: int) -> Any:
        return usual(_STAND_INS[flags].value if flags in _STAND_INS else flags)

    content = path.read_bytes()
    if content.startswith(_ZSTD_SIGNATURE):
        content = pyarrow.input_stream(pyarrow.py_buffer(content), compression="zstd").read()
    quiet = warnings.catch_warnings(action="ignore")  # about extensions that do not fit the format
    with quiet, mock.patch.object(_parser, "parse_r_object_info", with_stand_ins):
        try:
            return rdata.parser.parse_data(content)
        except (NotImplementedError, RecursionError) as error:
            raise TableError(
                f"{path.name} cannot be read as a {path.suffix.lower()} file ({error}). If R opens "
                "it, it holds something that tauforest does not support: save the data frame "
                "alone, with saveRDS()."
            ) from error


class _File:
    """A parsed file, whose parts are converted only when they are asked for."""

    def __init__(self, parsed: RData, encoding: str | None) -> None:
        self.parsed, self.encoding = parsed, encoding or parsed.extra.encoding or "utf-8"

    def values(self, item: RObject) -> Any:
        """A vector's values or a symbol's name, without attributes."""
        bare = replace(item, info=replace(item.info, object=False), attributes=None)
        with warnings.catch_warnings(action="ignore"):  # text that is not decoded stays bytes
            values = rdata.conversion.convert(bare, default_encoding=self.encoding)
        if item.info.type == RObjectType.STR and any(isinstance(v, bytes) for v in values):
            raise TableError(f"The file's text is not {self.encoding}. Name its --encoding.")
        return values

    def pairs(self, item: RObject | None) -> Iterator[tuple[str, RObject]]:
        """The names and members of a pairlist."""
        while item is not None and item.info.type == RObjectType.LIST:
            if item.tag is not None:
                yield str(self.values(item.tag)), item.value[0]
            item = item.value[1]

    def attribute(self, item: RObject, name: str) -> Any:
        """An attribute's values, or None."""
        value = dict(self.pairs(item.attributes)).get(name)
        return self.values(value) if value is not None and value.info.type in _VECTORS else None

    def texts(self, item: RObject, name: str) -> list[str]:
        """An attribute that is a character vector, or an empty list."""
        values = self.attribute(item, name)
        return [] if values is None else [str(value) for value in values]


def _column(file: _File, vector: RObject, title: str, table: Table) -> pd.Series:
    """The vector by its class. Its labels, which haven and Hmisc keep, are put in `table`."""
    classes, values = file.texts(vector, "class"), file.values(vector)
    column = pd.Series(np.ma.getdata(values))
    if "integer64" in classes:  # 64-bit integers in the bits of doubles; the least is NA
        column = pd.Series(np.ascontiguousarray(values).view(np.int64), dtype="Int64")
        column = column.mask(column == np.iinfo(np.int64).min)
    elif np.ma.is_masked(values):
        column = column.convert_dtypes().mask(values.mask)
    elif column.dtype == float:  # R's NA is a kind of NaN at which numpy's arithmetic warns
        column = column.mask(column.isna())

    if label := file.texts(vector, "label"):
        table.column_labels[title] = label[0]
    if "factor" in classes:
        levels = pd.Series(file.attribute(vector, "levels"))  # addNA() makes NA a level
        kind = pd.CategoricalDtype(levels.dropna().unique(), "ordered" in classes)
        return column.map(dict(enumerate(levels, start=1))).astype(kind)
    if "Date" in classes or "POSIXct" in classes:
        numbers = column.astype(float).replace([np.inf, -np.inf], np.nan)
        if "Date" in classes:
            return pd.to_datetime(numbers, unit="D", errors="coerce")
        # As in R, no zone means this computer's, and an unknown one means UTC.
        zone = "".join(file.texts(vector, "tzone")[:1])
        moments = pd.to_datetime(numbers, unit="s", errors="coerce", utc=True)
        return moments.dt.tz_convert(f"dateutil/{zone}")

    attributes = dict(file.pairs(vector.attributes))
    if (labels := attributes.get("labels") or attributes.get("value.labels")) is not None:
        codes = map(label_text, file.values(labels))
        table.value_labels[title] = dict(zip(codes, file.texts(labels, "names"), strict=False))
    if (declared := file.attribute(vector, "na_values")) is not None:
        column = column.mask(column.isin(declared))
    if (span := file.attribute(vector, "na_range")) is not None:
        column = column.mask(column.between(*span).fillna(False))
    return column
