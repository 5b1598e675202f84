"""Whole runs of `tauforest analyze` and of `make`, each in processes of its own."""

import shutil
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd

from benchmarks.peers import yardstick
from benchmarks.registry import Registry
from benchmarks.usage import Usage, usage_of

REPOSITORY = Path(__file__).parents[1]
RELEASE = "10b0c2e"  # version 0.2.0

ROTTERDAM = [  # as in the tutorial
    *("--treatment=hormon", "--family=cox", "--time=dtime", "--event=death", "--id=pid"),
    *("--where=nodes > 0", "--exclude=rtime,recur", "--horizon=1826", "--time-unit=days"),
    *("--better=higher", "--cuts=er=10,100"),
]
COX = {"treatment": "treated", "family": "cox", "time": "time", "event": "event"}
_NORMAL = {"treatment": "treated", "family": "normal", "outcome": "outcome"}
#: Rows, covariates, and settings that the release knows too.
LARGER_TABLES = [(10_000, 50, COX), (300, 1000, _NORMAL | {"trees": 50}), (100_000, 50, COX)]
LONGEST_TABLE = 1_000_000, 20, COX | {"better": "higher"}


def options(settings: dict[str, Any]) -> list[str]:
    """Settings as the command takes them."""
    return [f"--{name.replace('_', '-')}={value}" for name, value in settings.items()]


def tauforest(*arguments: Any, cwd: Any, **environment: Any) -> Usage:
    """Run the command."""
    return usage_of(sys.executable, "-m", "tauforest.cli", *arguments, cwd=cwd, **environment)


def _write_table(folder: Any, n: int, p: int, settings: dict[str, Any]) -> list[str]:
    """Returns the arguments that analyse it."""
    Registry.draw(n, p).table(settings["family"]).to_csv(Path(folder, "table.csv"), index=False)
    return ["analyze", "table.csv", *options(settings)]


def rotterdam() -> pd.DataFrame:
    """The first run on a machine, whose compile cache is empty, and a later one. On all cores."""
    with tempfile.TemporaryDirectory() as folder:
        tauforest("example", "rotterdam.csv", cwd=folder)
        arguments, cache = ["analyze", "rotterdam.csv", *ROTTERDAM], Path(folder, "cache")
        runs = {
            run: tauforest(*arguments, f"--out={run}", cwd=folder, NUMBA_CACHE_DIR=cache)
            for run in ("first", "later")
        }
    table = _table(runs)
    return table.assign(over_grf=table.cpu_seconds / yardstick())


def _beside_the_release(tables: list[tuple[int, int, dict[str, Any]]], cores: int) -> pd.DataFrame:
    """With the code of both compiled beforehand."""
    ours, theirs = {}, {}
    with tempfile.TemporaryDirectory() as folder:
        archive, release = Path(folder, "release.tar"), Path(folder, "release")
        subprocess.run(["git", "archive", "-o", archive, RELEASE], cwd=REPOSITORY, check=True)
        shutil.unpack_archive(archive, release)
        usage_of(sys.executable, "-m", "tauforest.core", PYTHONPATH=release / "src")
        shared = {"cwd": folder, "OMP_NUM_THREADS": 1, "OPENBLAS_NUM_THREADS": 1}
        for n, p, settings in tables:
            name = f"{n} x {p}"
            arguments = [*_write_table(folder, n, p, settings), f"--cores={cores}"]
            ours[name] = tauforest(*arguments, f"--out=ours {name}", **shared)
            theirs[name] = tauforest(
                *arguments, f"--out=theirs {name}", **shared, PYTHONPATH=release / "src"
            )
    table = _table(ours).merge(_table(theirs), on="run", suffixes=("", "_of_release"))
    return table.assign(over_release=table.cpu_seconds / table.cpu_seconds_of_release)


larger_tables = partial(_beside_the_release, LARGER_TABLES, cores=1)
longest_table = partial(_beside_the_release, [LONGEST_TABLE], cores=2)  # the command's limit


def fresh_clone() -> pd.DataFrame:
    """`make` on two cores with an empty compile cache, and then `make test`, at the last commit."""
    with tempfile.TemporaryDirectory() as folder:
        clone, cache = Path(folder, "clone"), Path(folder, "cache")
        subprocess.run(["git", "clone", "--quiet", REPOSITORY, clone], check=True)
        runs = {
            command: usage_of(*command.split(), cwd=clone, NUMBA_CACHE_DIR=cache, PYTHONPATH="")
            for command in ("make CORES=2", "make test")
        }
    return _table(runs)


def _table(runs: dict[str, Usage]) -> pd.DataFrame:
    return pd.DataFrame(list(runs.values()), list(runs)).reset_index(names="run")
