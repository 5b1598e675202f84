"""Saying what is wrong with a user's data."""

from collections.abc import Iterable

from tauforest.errors import InputError


class TableError(InputError):
    """One or more problems that the user can put right."""

    def __init__(self, *problems: str) -> None:
        self.problems = list(problems)
        listed = f"{len(problems)} problems:" + "".join(f"\n- {p}" for p in problems)
        super().__init__(problems[0] if len(problems) == 1 else listed)


def listing(values: Iterable[object], most: int = 5, quote: bool = True) -> str:
    """The first few values, for a message."""
    values = list(values)
    shown = [str(v) if len(str(v)) <= 60 else str(v)[:57] + "..." for v in values[:most]]
    text = ", ".join(map(repr, shown) if quote else shown)
    return text if len(values) <= most else f"{text} and {len(values) - most:,} more"
