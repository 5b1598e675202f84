"""Saving and loading fitted estimators.

A model file is a zip archive: `model.json` describes the estimator, and refers to arrays that are
stored beside it in numpy's format. Nothing is pickled, and only the classes below can be built.
"""

import dataclasses
import hashlib
import importlib
import io
import json
import math
import zipfile
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from tauforest.files import atomic
from tauforest.stored_arrays import check_arrays

FORMAT = 1
MAX_BYTES = 16_000_000_000  # unpacked

# Class names are part of the format; the modules that hold them are not.
ESTIMATORS = {"ModelForest": "tauforest.forest", "PredMOB": "tauforest.predmob"}
PARTS = {
    "Additive": "tauforest.additive",
    "Calibrated": "tauforest.calibrated",
    "Columns": "tauforest.additive",
    "Growth": "tauforest.ensemble",
    "Rules": "tauforest.core.layout",
    "StepForest": "tauforest.calibrated",
    "Term": "tauforest.terms",
    "Basis": "tauforest.basis",
    "Design": "tauforest.design",
    "EffectScale": "tauforest.scales",
    "Encoding": "tauforest.covariates",
    "Ensemble": "tauforest.ensemble",
    "LocalForest": "tauforest.local",
    "Model": "tauforest.core.layout",
    "Outcome": "tauforest.families",
    "Overlap": "tauforest.overlap",
    "Trees": "tauforest.core.layout",
}


class ModelFileError(ValueError):
    """A file cannot be loaded as a model."""


def save(estimator: Any, path: str | Path) -> None:
    """Writes a fitted ModelForest or PredMOB. The file holds the training rows."""
    if not any(name.endswith("_") for name in vars(estimator)):
        raise ValueError(f"This {type(estimator).__name__} is not fitted yet.")
    arrays: list[np.ndarray] = []
    description = {"format": FORMAT, "estimator": _encode(estimator, arrays)}
    digest = hashlib.sha256()
    with atomic(path) as partial, zipfile.ZipFile(partial, "w") as archive:

        def add(name: str, content: bytes) -> None:
            digest.update(content)
            archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED, 1)

        add("model.json", json.dumps(description).encode())
        for number, array in enumerate(arrays):
            buffer = io.BytesIO()
            np.save(buffer, array, allow_pickle=False)
            add(f"{number}.npy", buffer.getvalue())
        add("sha256", digest.hexdigest().encode())


def load(path: str | Path) -> Any:
    """The estimator that `save` wrote. Raises ModelFileError for a damaged or newer file."""
    with open(path, "rb") as file:
        try:
            with zipfile.ZipFile(file) as archive:
                return _read(archive)
        except ModelFileError as error:
            raise ModelFileError(f"{path} {error}.") from None
        except Exception as error:  # zipfile, zlib, json and numpy each have their own
            raise ModelFileError(
                f"{path} is damaged, or is no tauforest model ({error})."
            ) from error


def _read(archive: zipfile.ZipFile) -> Any:
    if sum(member.file_size for member in archive.infolist()) > MAX_BYTES:
        raise ModelFileError(f"unpacks to more than {MAX_BYTES / 1e9:g} GB, which is the limit")
    text = archive.read("model.json")
    description = json.loads(text)
    if description["format"] > FORMAT:
        raise ModelFileError(
            f"has format {description['format']}, from a newer tauforest than this one, which "
            f"reads format {FORMAT}. Upgrade tauforest"
        )
    digest, arrays = hashlib.sha256(text), []
    for number in range(len(archive.namelist()) - 2):
        content = archive.read(f"{number}.npy")
        digest.update(content)
        arrays.append(np.load(io.BytesIO(content), allow_pickle=False))
    if archive.read("sha256").decode() != digest.hexdigest():
        raise ValueError("its checksum does not match")
    parts: list[Any] = []
    estimator = _decode(description["estimator"], arrays, parts)
    if type(estimator).__name__ not in ESTIMATORS:
        raise ValueError("it holds no estimator")
    check_arrays(estimator, parts)
    return estimator


def _known_class(name: str) -> Any:
    module = (ESTIMATORS | PARTS).get(name)
    return module and getattr(importlib.import_module(module), name)


def _encode(value: Any, arrays: list[np.ndarray]) -> Any:
    """JSON's own scalars as they are; anything else as [kind, content]."""

    def each(values: Any) -> list[Any]:
        return [_encode(item, arrays) for item in values]

    kind = type(value)
    if isinstance(value, np.generic):
        return _encode(value.item(), arrays)
    if isinstance(value, float) and not math.isfinite(value):
        return ["float", str(value)]
    if value is None or kind in (bool, int, float, str):
        return value
    if kind in (list, tuple):
        return [kind.__name__, each(value)]
    if kind is dict:
        return ["dict", each(value.items())]
    if kind is np.ndarray and value.dtype == object:
        return ["objects", each(value)]
    if kind is np.ndarray:
        known = (number for number, array in enumerate(arrays) if array is value)
        if (number := next(known, len(arrays))) == len(arrays):
            arrays.append(value)
        return ["array", number]
    if isinstance(value, pd.Index):
        return ["index", each([value.to_numpy(), value.name])]
    if kind is pd.Series:
        return ["series", each([value.to_numpy(), value.index, value.name])]
    if kind is pd.DataFrame:
        return ["frame", each([{k: v.to_numpy() for k, v in value.items()}, value.index])]
    if _known_class(kind.__name__) is not kind:
        raise TypeError(f"A model file cannot hold a {kind.__module__}.{kind.__name__}.")
    if dataclasses.is_dataclass(value):
        state = {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    else:
        state = value._asdict() if hasattr(value, "_asdict") else vars(value)
    return [kind.__name__, dict(zip(state, each(state.values()), strict=True))]


def _decode(value: Any, arrays: list[np.ndarray], parts: list[Any]) -> Any:
    """The inverse of `_encode`. Every part that it builds is added to `parts`."""
    if not isinstance(value, list):
        return value
    kind, content = value
    if kind == "float":
        return float(content)
    if kind == "array":
        return arrays[content]
    if kind in _CONTAINERS:
        return _CONTAINERS[kind]([_decode(item, arrays, parts) for item in content])
    if not (cls := _known_class(kind)):
        raise ValueError(f"it asks for the unknown class {kind!r}")
    state = {name: _decode(item, arrays, parts) for name, item in content.items()}
    if kind in PARTS:
        parts.append(cls(**state))
        return parts[-1]
    estimator = cls()
    vars(estimator).update(state)
    return estimator


_CONTAINERS: dict[str, Any] = {
    "list": list,
    "tuple": tuple,
    "dict": dict,
    "objects": lambda items: np.fromiter(items, object),
    "index": lambda items: pd.Index(items[0], name=items[1]),
    "series": lambda items: pd.Series(items[0], items[1], name=items[2]),
    "frame": lambda items: pd.DataFrame(*items),
}
