"""Three arms and a dose with a normal outcome, beside grf. Both run at their defaults."""

import tempfile
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.special import logit, softmax

from benchmarks.task import run_r, timed
from tauforest import ModelForest
from tauforest.studies.setups import SETUPS

ROWS, TEST_ROWS, COVARIATES = 1600, 1000, 10
DATA_SETS = 3


class Data(NamedTuple):
    """The first ROWS rows are fitted, and the rest predicted."""

    x: np.ndarray
    y: np.ndarray
    w: np.ndarray
    tau: np.ndarray


def _of_the_paper(name: str, design: str, random: np.random.Generator) -> Data:
    """A setup for two arms, widened. The third arm takes its covariates in the reverse order."""
    setup, n = SETUPS[name], ROWS + TEST_ROWS
    x = getattr(random, setup.covariates)(size=(n, COVARIATES))

    def surface(function: Any, columns: np.ndarray) -> np.ndarray:
        value = function(dict(enumerate(columns.T, 1))) if callable(function) else function
        return np.broadcast_to(value, n)

    logits = np.column_stack([logit(surface(setup.propensity, c)) for c in (x, x[:, 4::-1])])
    tau = np.column_stack([surface(setup.tau, c) for c in (x, x[:, 4::-1])])
    if design == "dose":
        w, tau = random.normal(logits[:, 0]) / 2, tau[:, :1]
        effect = w * tau[:, 0]
    else:
        w = random.multinomial(1, softmax(np.pad(logits, ((0, 0), (1, 0))), axis=1)).argmax(axis=1)
        effect = np.choose(w, [0, *tau.T])
    return Data(x, random.normal(surface(setup.mu, x) + effect), w, tau)


def _confounded(design: str, random: np.random.Generator) -> Data:
    """Sicker patients get other treatments. The effects have a trend, or a step."""
    n = ROWS + TEST_ROWS
    x = random.normal(size=(n, 8))
    corner = (x[:, 1] > 0) & (x[:, 2] > 0)
    severity = 0.5 * x[:, 0] + 0.8 * (corner - 0.25) + 0.25 * x[:, 1] * x[:, 4]
    if design == "dose":  # it is skewed, and its spread grows with its mean
        w = 20 * np.exp(0.25 * severity + 0.08 * x[:, 5]) * random.gamma(10, 0.1, n)
        tau = 0.04 + 0.04 * x[:, [3]]
        effect = tau[:, 0] * (w - 20)
    else:
        logits = [np.zeros(n), severity + 0.3 * x[:, 5], 0.5 * (x[:, 4] > 0) - 0.7 * severity]
        w = random.multinomial(1, softmax(np.transpose(logits), axis=1)).argmax(axis=1)
        tau = np.column_stack([0.3 + 0.4 * x[:, 3], np.where(x[:, 0] < 0, 0.8, 0.0)])
        effect = np.choose(w, [0, *tau.T])
    return Data(x, 0.2 - severity + effect + random.normal(size=n), w, tau)


def _data_sets(design: str) -> Iterator[tuple[str, Data]]:
    random = np.random.default_rng(1)
    for _ in range(DATA_SETS):
        for name in "ABCD":
            yield name, _of_the_paper(name, design, random)
        yield "confounded", _confounded(design, random)


def _ours(data: Data, design: str) -> tuple[float, np.ndarray]:
    x, y, w = data.x[:ROWS], data.y[:ROWS], data.w[:ROWS]
    given = {"dose": w} if design == "dose" else {"treatment": w, "control": 0}
    with warnings.catch_warnings(action="ignore"):
        return timed(lambda: ModelForest().fit(x, y, **given).predict(data.x[ROWS:]))


def _grf(data: Data, design: str) -> tuple[float, np.ndarray]:
    with tempfile.TemporaryDirectory() as folder:
        given, found = Path(folder, "table.csv"), Path(folder, "found.csv")
        pd.DataFrame(data.x).add_prefix("x").assign(y=data.y, w=data.w).to_csv(given, index=False)
        run_r("designs.R", given, found, design, ROWS)
        values = pd.read_csv(found).to_numpy()
    return values[0, 0], values[:, 1:]


def _measured(design: str, setup: str, data: Data) -> dict[str, Any]:
    row: dict[str, Any] = {"design": design, "setup": setup}
    for name, estimator in {"tauforest": _ours, "grf": _grf}.items():
        row[f"{name}_seconds"], tau = estimator(data, design)
        row[f"{name}_mse"] = np.mean((tau.reshape(TEST_ROWS, -1) - data.tau[ROWS:]) ** 2)
    return row


def run() -> pd.DataFrame:
    """Means over each setup's data sets. Times are of the fit and 1000 predictions."""
    _ours(next(_data_sets("dose"))[1], "dose")  # loads the compiled code and LightGBM
    rows = [_measured(design, *case) for design in ("arms", "dose") for case in _data_sets(design)]
    table = pd.DataFrame(rows).groupby(["design", "setup"], as_index=False).mean()
    for what in ("mse", "seconds"):
        table[f"{what}_ratio"] = table[f"tauforest_{what}"] / table[f"grf_{what}"]
    return table
