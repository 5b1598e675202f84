"""The covariates that a protocol names as possible modifiers of the effect."""

from collections.abc import Sequence

from tauforest import checks
from tauforest.errors import InputError
from tauforest.inputs.covariates import Encoding
from tauforest.inputs.limits import MAX_MODIFIERS


def read_modifiers(names: str | Sequence[str] | None, encoding: Encoding) -> list[int]:
    """Their positions among the covariates, in the order in which they were named."""
    names = [] if names is None else [names] if isinstance(names, str) else list(names)
    if len(names) > MAX_MODIFIERS:
        raise InputError(f"{len(names)} modifiers are named; the limit is {MAX_MODIFIERS}")
    known = (checks.choice(str(name), "a modifier", encoding.names) for name in names)
    return [encoding.names.index(name) for name in dict.fromkeys(known)]
