"""Typed findings as JSON files under steps/. NaN and infinity are kept, as Python writes them."""

import json
from pathlib import Path
from typing import Any, TypeVar

import cattrs

from tauforest.files import write_text

T = TypeVar("T")


def save(findings: Any, path: Path) -> None:
    """Write a dataclass whose leaves are plain or numpy values."""
    plain = cattrs.unstructure(findings)
    write_text(path, json.dumps(plain, indent=1, default=lambda value: value.item()) + "\n")


def load(kind: type[T], path: Path) -> T:
    """Read what `save` wrote of this dataclass."""
    return cattrs.structure(json.loads(path.read_bytes()), kind)
