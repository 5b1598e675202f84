"""The words of a verification: what was done in each folder, then one line of verdict."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from tauforest.reproduction.evidence import TOLERANCE, Evidence


def faults(folders: Sequence[Evidence]) -> list[str]:
    if not folders:
        return ["there are no published results in docs/reproduction/"]
    return [f"in {folder.name}, {fault}" for folder in folders for fault in folder.faults]


def details(folders: Sequence[Evidence]) -> Iterator[str]:
    for folder in folders:
        yield f"{folder.name}: checksums {folder.files}, tables recomputed {folder.tables}"
        for rerun in folder.reruns:
            result = "identical" if rerun.is_identical else f"{rerun.distance:.2g} SD away"
            yield f"  reran {rerun.label}: {result}"
        yield from (f"  {gap}" for gap in folder.gaps)
        yield from (f"  FAULT: {fault}" for fault in folder.faults)


def verdict(folders: Sequence[Evidence], seed: int) -> str:
    if problems := faults(folders):
        more = f", and {len(problems) - 1} more" if problems[1:] else ""
        return f"FAILED (verify_seed={seed}): {problems[0]}{more}."
    reruns = [rerun.is_identical for folder in folders for rerun in folder.reruns]
    largest = max((rerun.distance for folder in folders for rerun in folder.reruns), default=0)
    near = (
        f", the others at most {largest:.2g} SD away "
        f"(off the recorded platform, a folder may average {TOLERANCE})"
    )
    gaps = defaultdict(set)
    for folder in folders:
        for gap in folder.gaps:
            gaps[gap].add(folder.name)
    return (
        f"PASSED (verify_seed={seed}): {sum(folder.files for folder in folders)} files unchanged; "
        f"tables recomputed from their runs: {sum(folder.tables for folder in folders)}; "
        f"{sum(reruns)} of {len(reruns)} reruns identical{'' if all(reruns) else near}."
    ) + "".join(
        f" {gap[0].upper()}{gap[1:]}: {_listing(names, folders)}." for gap, names in gaps.items()
    )


def _listing(names: set[str], folders: Sequence[Evidence]) -> str:
    """The names, with "simulation/*" for all the folders in one."""
    others = {folder.name.partition("/")[0] for folder in folders if folder.name not in names}
    parts = (name.partition("/") for name in names)
    short = {f"{top}/*" if rest and top not in others else top + s + rest for top, s, rest in parts}
    return ", ".join(sorted(short))
