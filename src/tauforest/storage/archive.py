"""Writing and reading model files.

A model file is a zip archive: `model.json` holds one record, whose arrays are stored beside it in
numpy's format. Nothing is pickled.
"""

import hashlib
import io
import json
import zipfile
from pathlib import Path
from typing import Any

import numpy as np

from tauforest import __version__
from tauforest.errors import InputError
from tauforest.files import atomic
from tauforest.storage import format_1, format_2
from tauforest.storage.codec import converter
from tauforest.storage.consistency import check_record
from tauforest.storage.records import RECORDS, Record

#: A new field with a default needs no migration. To rename or remove a field after a release, raise
#: this and add a migration. `tests/format-1` and `tests/format-2` hold what those releases wrote,
#: with their answers. Never regenerate them.
FORMAT = 3
MAX_BYTES = 16_000_000_000  # unpacked

_ARRAY = "$array"


class ModelFileError(InputError):
    """A file cannot be loaded as a model."""


def write_record(record: Record, path: str | Path) -> None:
    """Write the file whole, or leave what was there."""
    arrays: list[np.ndarray] = []
    numbers: dict[int, int] = {}  # by identity, so that a shared array is stored once

    def refer(value: Any) -> Any:
        if isinstance(value, np.generic):
            return value.item()
        if not isinstance(value, np.ndarray):
            raise TypeError(f"A model file cannot hold a {type(value).__name__}.")
        if numbers.setdefault(id(value), len(arrays)) == len(arrays):
            arrays.append(value)
        return {_ARRAY: numbers[id(value)]}

    description = {
        "format": FORMAT,
        "tauforest": __version__,
        "estimator": next(name for name, kind in RECORDS.items() if isinstance(record, kind)),
        "record": converter.unstructure(record),
    }
    digest = hashlib.sha256()
    with atomic(path) as partial, zipfile.ZipFile(partial, "w") as archive:

        def add(name: str, content: bytes) -> None:
            digest.update(content)
            archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED, 1)

        add("model.json", json.dumps(description, default=refer).encode())
        for number, array in enumerate(arrays):
            buffer = io.BytesIO()
            np.save(buffer, array, allow_pickle=False)
            add(f"{number}.npy", buffer.getvalue())
        add("sha256", digest.hexdigest().encode())


def read_record(path: str | Path) -> Record:
    """The file's record, migrated and checked. Raises ModelFileError if it is damaged or newer."""
    with open(path, "rb") as file:
        try:
            with zipfile.ZipFile(file) as archive:
                return _read(archive)
        except ModelFileError as error:
            raise ModelFileError(f"{path} {error}.") from None
        except Exception as error:  # zipfile, zlib, json, numpy and cattrs each have their own
            raise ModelFileError(
                f"{path} is damaged, or is no tauforest model ({error})."
            ) from error


def _read(archive: zipfile.ZipFile) -> Record:
    if sum(member.file_size for member in archive.infolist()) > MAX_BYTES:
        raise ModelFileError(f"unpacks to more than {MAX_BYTES / 1e9:g} GB, which is the limit")
    text = archive.read("model.json")
    description = json.loads(text)
    if description["format"] > FORMAT:
        raise ModelFileError(
            f"has format {description['format']}, from tauforest {description['tauforest']}. "
            f"This is tauforest {__version__}, which reads formats up to {FORMAT}. Upgrade it"
        )
    digest, arrays = hashlib.sha256(text), []
    for number in range(len(archive.namelist()) - 2):
        content = archive.read(f"{number}.npy")
        digest.update(content)
        arrays.append(np.load(io.BytesIO(content), allow_pickle=False))
    if archive.read("sha256").decode() != digest.hexdigest():
        raise ValueError("its checksum does not match")

    def resolve(node: dict[str, Any]) -> Any:
        return arrays[node[_ARRAY]] if isinstance(node.get(_ARRAY), int) else node

    if description["format"] == 1:
        description = format_1.migrate(description, arrays)
    else:
        description = json.loads(text, object_hook=resolve)
        if description["format"] == 2:
            description = format_2.migrate(description)
    record: Record = converter.structure(description["record"], RECORDS[description["estimator"]])
    check_record(record)
    return record
