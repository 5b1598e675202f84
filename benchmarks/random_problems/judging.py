"""The default's error and coverage on some problems, beside the rivals' errors."""

import warnings
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd
from joblib import Parallel, delayed

from benchmarks.random_problems import rivals
from benchmarks.random_problems.problems import draw
from benchmarks.random_problems.rivals import FLEXIBLE, KEYS, SIMPLE, rms
from tauforest import DataWarning, ModelForest

KINDS = ["outcome", "covariates", "rows", "treated", "confounding", "surface", "scale"]
KINDS += ["noise", "course", "question"]


def run(seeds: Sequence[int]) -> pd.DataFrame:
    """Over all of these problems, and for each kind."""
    return summarise(runs(seeds))


def runs(seeds: Sequence[int]) -> pd.DataFrame:
    """A row for each problem and question."""
    stored = rivals.errors(seeds)
    each = Parallel(-1)(delayed(lambda seed: list(_ours(seed)))(seed) for seed in seeds)
    rows = pd.concat(map(pd.DataFrame, each)).merge(stored, on=KEYS, suffixes=("", "_stored"))
    if not np.allclose(rows["truth"], rows["truth_stored"], rtol=0.01):
        raise ValueError(f"The problems have changed: delete the rows of {rivals.STORE}.")
    return rows


def _ours(seed: int) -> Iterator[dict[str, Any]]:
    problem = draw(seed)
    outcome = problem.outcome
    with warnings.catch_warnings(action="ignore", category=DataWarning):
        forest = ModelForest(**outcome.settings, n_jobs=1)
        forest.fit(problem.X, outcome.y, problem.treated, **outcome.fit_options)
        for name, (asked, truth) in outcome.questions.items():
            found = forest.predict_difference(problem.X, **asked)
            lower, upper = found["lower"], found["upper"]
            yield problem.about | {
                "seed": seed,
                "question": name,
                "truth": rms(truth),
                "error": rms(found["estimate"].to_numpy() - truth),
                "coverage": np.mean((lower <= truth) & (truth <= upper)),
            }


def summarise(rows: pd.DataFrame) -> pd.DataFrame:
    """Ratios are geometric means, to whichever rival was best in each problem."""
    rows = rows.assign(
        to_flexible=np.log(rows["error"] / rows[FLEXIBLE].min(axis=1)),
        to_any=np.log(rows["error"] / rows[FLEXIBLE + SIMPLE].min(axis=1)),
        all="problems",
    )
    long = rows.melt(["seed", "to_flexible", "to_any", "coverage"], ["all", *KINDS], "by", "kind")
    by_problem = long.groupby(["by", "kind", "seed"], sort=False).mean()  # a time has two horizons
    groups = by_problem.groupby(["by", "kind"], sort=False)
    table = groups.mean().assign(problems=groups.size())
    table[["to_flexible", "to_any"]] = np.exp(table[["to_flexible", "to_any"]])
    return table.reset_index()
