"""Records as plain trees of dicts, lists and arrays, and back. Only annotated types are built."""

from typing import Any, get_args, get_origin

import cattrs
import numpy as np
import pandas as pd
from cattrs.cols import (
    is_namedtuple,
    namedtuple_dict_structure_factory,
    namedtuple_dict_unstructure_factory,
)

from tauforest.families.family import Family
from tauforest.families.registry import get_family
from tauforest.learners.candidates.candidate import Candidate
from tauforest.learners.candidates.registry import CANDIDATES

converter = cattrs.Converter(forbid_extra_keys=True, detailed_validation=False)


def _is_array(kind: Any) -> bool:
    origin = get_origin(kind)
    return getattr(origin, "__name__", None) in ("ndarray", "NDArray")


def _array(value: Any, kind: Any) -> np.ndarray:
    element = get_args(kind)[-1]
    (element,) = get_args(element) or [element]
    if not isinstance(value, np.ndarray) or value.dtype != element:
        raise TypeError(f"an array of {element.__name__} was expected")
    return value


def _plain_candidate(model: Candidate) -> dict[str, Any]:
    kind = next(name for name, candidate in CANDIDATES.items() if candidate is type(model))
    return {"kind": kind, "fields": converter.unstructure(model)}


def _candidate(plain: dict[str, Any], _: Any) -> Candidate:
    if plain["kind"] not in CANDIDATES:
        raise ValueError(f"it needs the unknown candidate {plain['kind']!r}")
    return converter.structure(plain["fields"], CANDIDATES[plain["kind"]])


def _plain_frame(frame: pd.DataFrame) -> dict[str, Any]:
    columns = {name: column.to_numpy(float) for name, column in frame.items()}
    return {"index_name": frame.index.name, "index": frame.index.tolist(), "columns": columns}


def _frame(plain: dict[str, Any], _: Any) -> pd.DataFrame:
    return pd.DataFrame(plain["columns"], pd.Index(plain["index"], name=plain["index_name"]))


converter.register_unstructure_hook_factory(is_namedtuple, namedtuple_dict_unstructure_factory)
converter.register_structure_hook_factory(is_namedtuple, namedtuple_dict_structure_factory)
converter.register_unstructure_hook_func(_is_array, lambda array: array)
converter.register_structure_hook_func(_is_array, _array)
converter.register_unstructure_hook_func(lambda kind: kind is Candidate, _plain_candidate)
converter.register_structure_hook_func(lambda kind: kind is Candidate, _candidate)
converter.register_unstructure_hook(Family, lambda f: {"name": f.name, "link": f.link})
converter.register_structure_hook(Family, lambda plain, _: get_family(**plain))
converter.register_unstructure_hook(pd.DataFrame, _plain_frame)
converter.register_structure_hook(pd.DataFrame, _frame)
