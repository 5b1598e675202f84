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
KINDS += ["noise", "course", "question", "course and question"]
_RATIOS = {"to_flexible": FLEXIBLE, "to_any": FLEXIBLE + SIMPLE, "to_grf": ["grf"]}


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
            overall = forest.absolute_effects(**asked).iloc[0]
            mean = truth[forest.overlap_.supported].mean()
            yield problem.about | {
                "seed": seed,
                "question": name,
                "truth": rms(truth),
                "error": rms(found["estimate"].to_numpy() - truth),
                "coverage": np.mean((lower <= truth) & (truth <= upper)),
                "overall_coverage": float(overall["lower"] <= mean <= overall["upper"]),
            }


def summarise(rows: pd.DataFrame) -> pd.DataFrame:
    """Ratios are geometric means, to whichever rival was best in each problem."""
    logs = {name: np.log(rows["error"] / rows[some].min(axis=1)) for name, some in _RATIOS.items()}
    both = {"course and question": rows["course"] + ", " + rows["question"]}
    rows = rows.assign(**logs, **both, all="problems")
    long = rows.melt(["seed", *logs, "coverage", "overall_coverage"], ["all", *KINDS], "by", "kind")
    by_problem = long.groupby(["by", "kind", "seed"], sort=False).mean()  # a time has two horizons
    groups = by_problem.groupby(["by", "kind"], sort=False)
    table = groups.mean().assign(problems=groups.size())
    table[list(logs)] = np.exp(table[list(logs)])
    return table.reset_index()
