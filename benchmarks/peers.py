"""Fit plus 1000 predictions on one thread, beside grf and EconML."""

import tempfile
from collections.abc import Iterator
from functools import cache, partial
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.task import Task, run_r, timed
from tauforest.forest import ModelForest

SIZES = [(800, 10, 500), (1600, 20, 500), (16_000, 20, 50)]  # rows, covariates, trees
FAMILIES = ["normal", "binomial", "ordinal", "weibull", "cox", "transformation"]
DATA_SETS = 2

Result = tuple[float, np.ndarray]


def _grf(task: Task, trees: int | str) -> Result:
    train, test = (pd.DataFrame(task.data[name]).add_prefix("x") for name in ("x", "test_x"))
    with tempfile.TemporaryDirectory() as folder:
        files = [Path(folder, name) for name in ("train.csv", "test.csv", "out.txt")]
        train.assign(y=task.y(), w=task.data["treatment"], m=task.offset).to_csv(
            files[0], index=False
        )
        test.to_csv(files[1], index=False)
        run_r("grf.R", *files, trees)
        values = np.loadtxt(files[2])
    return values[0], values[1:]


@cache
def yardstick() -> float:
    """The CPU seconds of grf's default forest with variances, at N = 1,600 and P = 20."""
    return _grf(Task.draw(1600, 20), "default")[0]


def _econml(task: Task, trees: int) -> Result:
    from econml.grf import CausalForest

    forest = CausalForest(
        trees,
        honest=False,
        inference=False,
        max_samples=0.5,
        min_samples_leaf=14,
        max_features=None,
        n_jobs=1,
        random_state=1,
    )
    x, v, y = task.data["x"], task.data["treatment"] - 0.5, task.y() - task.offset
    return timed(lambda: forest.fit(x, v, y).predict(task.data["test_x"]))


def _ours(task: Task, trees: int, family: str) -> Result:
    return timed(lambda: task.fit(family, n_estimators=trees).predict(task.data["test_x"]))


def _our_default(task: Task) -> Result:
    def work() -> np.ndarray:
        forest = ModelForest().fit(task.data["x"], task.y(), task.data["treatment"])
        return np.mean(forest.predict_interval(task.data["test_x"]), axis=0)

    return timed(work)


def _rows() -> Iterator[tuple[str, str, float, float]]:
    small = Task.draw(400, 5)  # loads the compiled code and LightGBM
    _our_default(small)
    for family in FAMILIES:
        _ours(small, 5, family)
    forests = {"grf": _grf, "EconML": _econml} | {
        f"tauforest, {family}": partial(_ours, family=family) for family in FAMILIES
    }
    for replicate in range(1, DATA_SETS + 1):
        for n, p, trees in SIZES:
            task = Task.draw(n, p, replicate)
            for name, forest in forests.items():
                seconds, tau = forest(task, trees)
                yield f"N = {n:,}, P = {p}, {trees} trees", name, seconds, task.mse(tau)
        task = Task.draw(1600, 20, replicate)
        for name, (seconds, tau) in {
            "grf": _grf(task, "default"),
            "tauforest, normal": _our_default(task),
        }.items():
            yield "Defaults with intervals, N = 1,600, P = 20", name, seconds, task.mse(tau)


def run() -> pd.DataFrame:
    """Means over the data sets. MSEs compare only among forests for the normal outcome."""
    table = pd.DataFrame(_rows(), columns=["task", "forest", "seconds", "mse"])
    means = table.groupby(["task", "forest"], sort=False, as_index=False).mean()
    grf = means[means.forest == "grf"].set_index("task").seconds
    return means.assign(times_faster_than_grf=means.task.map(grf) / means.seconds)
