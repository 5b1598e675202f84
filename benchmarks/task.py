"""The one made-up task that all forests get: setup B, with its true nuisances."""

import os
import subprocess
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from tauforest.forest import ModelForest
from tauforest.studies.batch import Arrays, outcome
from tauforest.studies.setups import SETUPS
from tauforest.studies.simulate import simulate

RSCRIPT = os.environ.get("RSCRIPT", "Rscript")


@dataclass(frozen=True)
class Task:
    data: Arrays
    offset: np.ndarray

    @classmethod
    def draw(cls, n: int, p: int, replicate: int = 1) -> "Task":
        data = simulate("B", n, p, replicate, seed=1, test_rows=1000)
        mu: Any = SETUPS["B"].mu
        return cls(data, mu(dict(enumerate(data["x"].T, 1))))

    def y(self, family: str = "normal") -> Any:
        return outcome(self.data, "normal" if family == "transformation" else family, overlay=True)

    def fit(self, family: str = "normal", method: str = "robinson", **settings: Any) -> ModelForest:
        forest, x, w = (
            ModelForest(family, method=method, **settings),
            self.data["x"],
            self.data["treatment"],
        )
        return forest.fit(x, self.y(family), w, propensity=0.5, offset=self.offset)

    def mse(self, predictions: np.ndarray) -> float:
        return float(np.mean((predictions.ravel() - self.data["test_tau"]) ** 2))


def run_r(script: str, *arguments: Any) -> None:
    """Run one of this folder's R scripts."""
    subprocess.run([RSCRIPT, Path(__file__).parent / script, *map(str, arguments)], check=True)


def timed(
    work: Callable[[], Any], clock: Callable[[], float] = time.process_time
) -> tuple[float, Any]:
    """The seconds that `work` takes, by default of CPU time, and its result."""
    start = clock()
    result = work()
    return clock() - start, result
