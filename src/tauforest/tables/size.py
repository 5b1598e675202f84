"""How many cells a file holds, judged without loading it, for a cluster job's memory and time."""

import bz2
import gzip
import lzma
import zipfile
from collections.abc import Callable, Iterator
from functools import cache, partial
from pathlib import Path
from typing import Any

import pyarrow.parquet

from tauforest.tables.read import PARQUET, R_FILES, STATISTICS_PACKAGES, TEXT
from tauforest.tables.table import MAX_CELLS

_COMPRESSIONS: dict[bytes, Callable[..., Any]] = {
    b"\x1f\x8b": gzip.open,
    b"BZ": bz2.open,
    b"\xfd7": lzma.open,
}
# The fewest bytes that a cell takes, uncompressed, in formats that do not state their shape.
_BYTES_PER_CELL = {".xlsx": 20, ".xlsm": 20, ".ods": 40}
_FEWEST_BYTES = 4


@cache
def cells_in(path: Path) -> int:
    """Rows times columns: exact where the file states them, and otherwise on the high side."""
    try:
        return min(_cells(path), MAX_CELLS)
    except Exception:  # the job that reads a damaged file says what is wrong with it
        return 0


def parquet_shape(path: str | Path) -> tuple[int, int]:
    with open(path, "rb") as file:  # whose error, unlike pyarrow's, has the file's name
        metadata = pyarrow.parquet.read_metadata(file)
    return metadata.num_rows, metadata.num_columns


def _cells(path: Path) -> int:
    suffix = path.suffix.lower()
    if suffix in PARQUET:
        rows, columns = parquet_shape(path)
        return rows * columns
    if suffix in STATISTICS_PACKAGES:
        _, meta = STATISTICS_PACKAGES[suffix](path, metadataonly=True)
        if meta.number_rows:
            return meta.number_rows * meta.number_columns
    if suffix in TEXT:  # each cell ends in a delimiter or a line end
        return sum(len(part) - len(part.translate(None, b",;\t|\r\n")) for part in _parts(path))
    if suffix in R_FILES:
        size = sum(map(len, _parts(path)))
    elif zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as archive:
            size = sum(member.file_size for member in archive.infolist())
    else:
        size = path.stat().st_size
    return size // _BYTES_PER_CELL.get(suffix, _FEWEST_BYTES)


def _parts(path: Path) -> Iterator[bytes]:
    """The file's uncompressed bytes, up to about a gigabyte."""
    with open(path, "rb") as file:
        opened = _COMPRESSIONS.get(file.read(2), open) if path.suffix.lower() in R_FILES else open
    with opened(path, "rb") as file:
        for _, part in zip(range(1000), iter(partial(file.read, 2**20), b""), strict=False):
            yield part
