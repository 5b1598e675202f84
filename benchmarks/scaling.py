"""How time and memory grow with the rows, and what a second thread gives."""

import multiprocessing
import resource
import sys
import time

import pandas as pd

from benchmarks.task import Task, timed

MODELS = [("normal", "robinson"), ("cox", "robinson"), ("cox", "calibrated")]
CASES = [(*model, n, 500) for model in MODELS for n in (20_000, 200_000)]
CASES.append(("normal", "robinson", 1_000_000, 100))


def _measure(family: str, method: str, n: int, trees: int) -> tuple[float, float, float]:
    _ = Task.draw(400, 5).fit(family, method, n_estimators=30).oob_effect_  # loads compiled code
    task = Task.draw(n, 20)
    fit, forest = timed(lambda: task.fit(family, method, n_estimators=trees))
    out_of_bag, _ = timed(lambda: forest.oob_effect_)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss  # bytes on macOS, else KiB
    return fit, out_of_bag, peak * (1 if sys.platform == "darwin" else 1024) / 1e9


def run() -> pd.DataFrame:
    """CPU seconds on one thread; each case has a process of its own, for its peak memory."""
    with multiprocessing.get_context("spawn").Pool(1, maxtasksperchild=1) as pool:
        results = pool.starmap(_measure, CASES, chunksize=1)
    columns = ["family", "method", "n", "trees", "fit_seconds", "oob_seconds", "peak_gb"]
    return pd.DataFrame([(*a, *b) for a, b in zip(CASES, results, strict=True)], columns=columns)


def threads() -> pd.DataFrame:
    """Elapsed seconds of fit plus 1000 predictions, the best of three."""

    def seconds(task: Task, family: str, n_jobs: int) -> float:
        def work() -> object:
            return task.fit(family, n_jobs=n_jobs).predict(task.data["test_x"])

        return min(timed(work, time.perf_counter)[0] for _ in range(3))

    rows = [
        (family, n, *(seconds(Task.draw(n, 20), family, n_jobs) for n_jobs in (1, 2)))
        for family in ("normal", "cox")
        for n in (1600, 16_000)
    ]
    table = pd.DataFrame(rows, columns=["family", "n", "one_thread", "two_threads"])
    return table.assign(speedup=table.one_thread / table.two_threads)
