"""How time and memory grow with the rows, and what a second thread gives."""

import multiprocessing
import resource
import sys
import time
from collections.abc import Callable

import pandas as pd

from benchmarks.registry import Registry
from benchmarks.task import Task, timed
from tauforest import ModelForest

LENGTHS, THREADED_LENGTHS = (20_000, 200_000), (1600, 16_000)
FAMILIES = "normal", "cox"
CASES = [(family, n, 500) for family in FAMILIES for n in LENGTHS] + [("normal", 1_000_000, 100)]


def _measure(family: str, n: int, trees: int) -> tuple[float, float, float]:
    _ = Task.draw(400, 5).fit(family, n_estimators=30).oob_effect_  # loads compiled code
    task = Task.draw(n, 20)
    fit, forest = timed(lambda: task.fit(family, n_estimators=trees))
    out_of_bag, _ = timed(lambda: forest.oob_effect_)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss  # bytes on macOS, else KiB
    return fit, out_of_bag, peak * (1 if sys.platform == "darwin" else 1024) / 1e9


def run() -> pd.DataFrame:
    """CPU seconds of `robinson` on one thread. Each case has its own process, for its memory."""
    with multiprocessing.get_context("spawn").Pool(1, maxtasksperchild=1) as pool:
        results = pool.starmap(_measure, CASES, chunksize=1)
    columns = ["family", "n", "trees", "fit_seconds", "oob_seconds", "peak_gb"]
    return pd.DataFrame([(*a, *b) for a, b in zip(CASES, results, strict=True)], columns=columns)


def _default(family: str, n: int, n_jobs: int = 1) -> Callable[[], object]:
    """The default's whole fit to the registry, with its own nuisances, and 1000 intervals."""
    cohort = Registry.draw(n, 20)
    forest, y = ModelForest(family, n_jobs=n_jobs), cohort.y(family)
    return lambda: forest.fit(cohort.X, y, cohort.treated).predict_interval(cohort.X[:1000])


def _robinson(family: str, n: int, n_jobs: int) -> Callable[[], object]:
    task = Task.draw(n, 20)
    return lambda: task.fit(family, n_jobs=n_jobs).predict(task.data["test_x"])


def growth() -> pd.DataFrame:
    """CPU seconds of the default on one thread, at both lengths."""
    rows = []
    for family in FAMILIES:
        _default(family, 400)()  # loads the compiled code and LightGBM
        shorter, longer = (timed(_default(family, n))[0] for n in LENGTHS)
        rows.append((family, shorter, longer, longer / shorter))
    return pd.DataFrame(rows, columns=["family", *(f"seconds_at_{n}" for n in LENGTHS), "factor"])


def threads() -> pd.DataFrame:
    """Elapsed seconds, the best of three."""

    def seconds(work: Callable[[], object]) -> float:
        return min(timed(work, time.perf_counter)[0] for _ in range(3))

    rows = [
        (method, family, n, *(seconds(prepare(family, n, n_jobs)) for n_jobs in (1, 2)))
        for method, prepare in {"calibrated": _default, "robinson": _robinson}.items()
        for family in FAMILIES
        for n in THREADED_LENGTHS
    ]
    table = pd.DataFrame(rows, columns=["method", "family", "n", "one_thread", "two_threads"])
    return table.assign(speedup=table.one_thread / table.two_threads)
