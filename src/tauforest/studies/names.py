"""Checking the names of setups and methods in a config, ours and a user's, before any job runs."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from tauforest.dag.user_code import check_defined
from tauforest.errors import InputError
from tauforest.studies.methods import METHOD_GROUPS
from tauforest.studies.setups import SETUPS
from tauforest.studies.variants import method_and_variant

_OURS = {"setups": list(SETUPS), "methods": list(METHOD_GROUPS)}
# Such a name is plain text in a file name, a command and a spreadsheet.
_NAME = re.compile(r"[A-Za-z]([_-]?[A-Za-z0-9])*")
_LONGEST = 24


def check_names(config: Mapping[str, Any]) -> None:
    """A user's names must differ from all others, also on a file system that ignores case."""
    for kind, ours in _OURS.items():
        taken = {_folded(name): name for name in ours}
        for name in config.get(f"own_{kind}", {}):
            where = f"simulation.own_{kind}: {name!r}"
            if not _NAME.fullmatch(name) or len(name) > _LONGEST:
                raise InputError(
                    f"{where} must start with a letter, and have up to {_LONGEST} letters (A to Z) "
                    "and digits, with single - or _ between them."
                )
            if other := taken.get(_folded(name)):
                raise InputError(f"{where} clashes with {other!r}. Choose another name.")
            if part := method_and_variant(name)[1] or ("_over_" if "_over_" in name else ""):
                raise InputError(f"{where} has {part!r}, which has a meaning in our own names.")
            taken[_folded(name)] = name


def check_study(config: Mapping[str, Any], name: str) -> None:
    """Its setups and methods must exist, and a user's method must serve its families."""
    study = config["studies"][name]
    for kind, ours in _OURS.items():
        entries = config.get(f"own_{kind}", {})
        for item in study[kind]:
            where = f"simulation.studies.{name}.{kind}: {item!r}"
            if item in entries:
                try:
                    check_defined(Path(entries[item]["file"]), entries[item]["name"])
                except InputError as error:
                    raise InputError(f"simulation.own_{kind}.{item}: {error}") from None
                served = entries[item].get("families", study["families"])
                if others := [family for family in study["families"] if family not in served]:
                    raise InputError(
                        f"{where} serves {', '.join(served)}, but the study also has "
                        f"{', '.join(others)}. Give it a study with its own families."
                    )
            elif item not in ours:
                raise InputError(f"{where} is not one of {', '.join([*ours, *entries])}")


def _folded(name: str) -> str:
    return name.casefold().replace("-", "_")
