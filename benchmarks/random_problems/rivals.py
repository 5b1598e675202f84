"""The rivals' errors. They are slow to get, so `STORE` keeps them, and each is computed once."""

import tempfile
from collections.abc import Iterable
from pathlib import Path

import numpy as np
import pandas as pd
from joblib import Parallel, delayed

from benchmarks import gaussian_process
from benchmarks.random_problems.problems import Problem, draw
from benchmarks.task import run_r
from tauforest.files import write_text

STORE = Path(__file__).with_name("rivals.csv")
FLEXIBLE = ["BART", "grf", "Gaussian process"]
SIMPLE = ["lasso", "constant", "Cox"]
KEYS = ["seed", "question"]


def rms(values: np.ndarray) -> float:
    return float(np.sqrt(np.mean(values**2)))


def errors(seeds: Iterable[int]) -> pd.DataFrame:
    """By `KEYS`: each rival's root mean squared error, and the truth's root mean square."""
    stored = pd.read_csv(STORE)
    missing = sorted(set(seeds) - set(stored["seed"]))
    for rows in Parallel(-1, return_as="generator_unordered")(map(delayed(_run), missing)):
        stored = pd.concat([stored, rows]).sort_values(KEYS)
        write_text(STORE, stored.to_csv(index=False, float_format="%.4g"))
    return stored


def _run(seed: int) -> pd.DataFrame:
    problem, rows = draw(seed), []
    for name, (asked, truth) in problem.outcome.questions.items():
        found = _estimates(problem, **asked)
        each = {rival: rms(found[rival].to_numpy() - truth) for rival in FLEXIBLE + SIMPLE}
        rows.append({"seed": seed, "question": name, "truth": rms(truth)} | each)
    return pd.DataFrame(rows)


def _estimates(
    problem: Problem, horizon: float | None = None, at_least: float | None = None
) -> pd.DataFrame:
    """A gap gets the median and a column that marks it, since most rivals take no gaps."""
    x = pd.get_dummies(problem.X).astype(float)
    x = pd.concat([x.fillna(x.median()), 1.0 * x.isna()], axis=1, ignore_index=True)
    x, y = x.loc[:, x.nunique() > 1].add_prefix("x"), problem.outcome.y
    if horizon is None:
        y = pd.DataFrame({"y": y if at_least is None else 1 * (y >= at_least)})
    with tempfile.TemporaryDirectory() as folder:
        given, out = Path(folder, "table.csv"), Path(folder, "found.csv")
        x.join(y).assign(w=problem.treated).to_csv(given, index=False)
        run_r("random_problems/rivals.R", given, out, horizon or "NaN")
        found = pd.read_csv(out)
    found["Gaussian process"], _ = gaussian_process.difference(x, found["y"], problem.treated)
    return found
