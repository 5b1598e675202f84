"""Typed findings as JSON files under steps/. NaN and infinity are kept, as Python writes them."""

import json
from pathlib import Path
from typing import Any, TypeVar

import cattrs
from cattrs.gen import make_dict_structure_fn, make_dict_unstructure_fn, override

from tauforest.estimates.estimand import Estimand
from tauforest.estimates.table import Answer, Estimates
from tauforest.files import write_text
from tauforest.inference.wald import Test

T = TypeVar("T")

converter = cattrs.Converter(omit_if_default=True, detailed_validation=False)
for kind, in_memory_only in ((Test, "slopes"), (Answer, "members")):
    omitted: dict[str, Any] = {in_memory_only: override(omit=True)}
    converter.register_structure_hook(kind, make_dict_structure_fn(kind, converter, **omitted))
    omitted["_cattrs_omit_if_default"] = True
    converter.register_unstructure_hook(kind, make_dict_unstructure_fn(kind, converter, **omitted))
_Pairs = list[tuple[Estimand, Answer]]
converter.register_unstructure_hook(Estimates, lambda t: converter.unstructure(t.items(), _Pairs))
converter.register_structure_hook(Estimates, lambda v, _: Estimates(converter.structure(v, _Pairs)))


def save(findings: Any, path: Path) -> None:
    """Write a dataclass whose leaves are plain or numpy values."""
    plain = converter.unstructure(findings)
    write_text(path, json.dumps(plain, default=lambda value: value.item()) + "\n")


def load(kind: type[T], path: Path) -> T:
    """Read what `save` wrote of this dataclass."""
    return converter.structure(json.loads(path.read_bytes()), kind)
