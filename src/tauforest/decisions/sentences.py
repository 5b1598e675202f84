"""A tree as conditions that a person can read."""

from collections.abc import Iterator

import numpy as np

from tauforest.checks import Flags
from tauforest.decisions.bins import Bins
from tauforest.decisions.search import Split, Tree

#: The way to a leaf: for each variable on it, the bins that lead there.
Path = dict[int, Flags]


def leaves(tree: Tree, path: Path) -> Iterator[tuple[Path, int]]:
    """Each leaf below `path`, with its arm. Two conditions on one variable become one."""
    if not isinstance(tree, Split):
        yield path, tree
        return
    for child, flags in ((tree.yes, tree.inside), (tree.no, ~tree.inside)):
        yield from leaves(child, path | {tree.variable: flags & path.get(tree.variable, True)})


def condition(name: str, labels: list[str] | None, bins: Bins, flags: Flags) -> str:
    """Such as "age is above 60 or missing". `labels` names the values 0, 1, ..., if any."""
    recorded, parts = flags[: bins.n_recorded], []
    missing = bins.has_missing and flags[-1]
    if recorded.all():
        parts = ["recorded"]
    elif labels is not None:
        held = flags[bins.codes(np.arange(len(labels), dtype=float))]
        inside = (label for label, is_held in zip(labels, held, strict=True) if is_held)
        parts = list(dict.fromkeys(inside))  # levels may be shown under one label
    elif recorded.any():
        first, last = np.flatnonzero(recorded)[[0, -1]]
        above = [f"above {number(bins.cuts[first - 1])}"] if first > 0 else []
        at_most = [f"at most {number(bins.cuts[last])}"] if last < bins.cuts.size else []
        parts = [" and ".join(above + at_most)]
    *others, final = [*parts, "missing"] if missing else parts
    return f"{name} is {', '.join(others)} or {final}" if others else f"{name} is {final}"


def number(value: float) -> str:
    """All of a cut point's digits, and no more."""
    return repr(float(value)).removesuffix(".0")
