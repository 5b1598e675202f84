"""Run the predMOB paper's two simulation studies."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any
from zlib import crc32

import numpy as np
import pandas as pd

from tauforest.core.layout import VARIABLE
from tauforest.predmob.estimator import PredMOB
from tauforest.predmob.problem import MarkerProblem
from tauforest.studies.markers.arms import ARMS, CENTRED, adjustment_of
from tauforest.studies.markers.scenarios import ACCURACY, IDENTIFICATION, Scenario


def estimator(arm: str, **options: Any) -> PredMOB:
    """The forest of one arm. The marker test is the same in all, so only the default runs it."""
    name = adjustment_of(arm)
    return PredMOB(
        adjustment=name, case_weights=arm != name, marker_test=arm == "doubly_robust", **options
    )


def _fits(
    scenarios: dict[str, Scenario], runs: Iterable[int], arms: Iterable[str], trees: int, seed: int
) -> Iterator[tuple[dict[str, Any], np.ndarray, PredMOB]]:
    """Fit every arm to every data set. A data set depends on its scenario, run and seed alone."""
    for run in runs:
        for name, scenario in scenarios.items():
            rng = np.random.default_rng([seed, crc32(name.encode()), run])
            X, y, treated = scenario.draw(rng)
            problem = MarkerProblem.read("normal", X, y, treated)
            centred = MarkerProblem.of(problem.study, offset=np.full(len(y), y.mean()))
            centred = replace(centred, matchings=problem.matchings)  # they ignore the outcome
            forest_seed = int(rng.integers(2**31))
            for arm in arms:
                if arm.startswith("exact_matching") and 2**scenario.p > 100 * scenario.n:
                    continue  # hardly any two patients share a pattern
                forest = estimator(arm, n_estimators=trees, random_state=forest_seed)
                key = {"scenario": name, "run": run, "arm": arm}
                yield key, X, forest.fit_problem(centred if arm in CENTRED.values() else problem)


def identification(
    runs: Iterable[int],
    trees: int,
    seed: int,
    scenarios: Iterable[str] = IDENTIFICATION,
    arms: Iterable[str] = ARMS,
) -> pd.DataFrame:
    """Table 1: a row per scenario, run, arm and variable, with its importances and p-value.

    `root_share` is the share of the trees whose first split is on the variable.
    """
    chosen = {name: IDENTIFICATION[name] for name in scenarios}
    measures = ["permutation", "minimal_depth", "p_value"]
    rows = []
    for key, _, forest in _fits(chosen, runs, arms, trees, seed):
        roots = forest.trees_.nodes[forest.trees_.starts[:-1, 0], VARIABLE]
        values = np.column_stack([forest.importance_[measure] for measure in measures])
        for j, name in enumerate(chosen[key["scenario"]].names):
            rows.append((*key.values(), name, *values[j], np.mean(roots == j)))
    columns = ["scenario", "run", "arm", "variable", *measures, "root_share"]
    return pd.DataFrame(rows, columns=columns)


def accuracy(
    runs: Iterable[int],
    trees: int,
    seed: int,
    scenarios: Iterable[str] = ACCURACY,
    arms: Iterable[str] = ARMS,
) -> pd.DataFrame:
    """Table 2: a row per scenario, run and arm, with the errors of the individual effects."""
    chosen = {name: ACCURACY[name] for name in scenarios}
    rows = []
    for key, X, forest in _fits(chosen, runs, arms, trees, seed):
        effect = forest.predict(X)
        error = effect - chosen[key["scenario"]].effect(X)
        errors = {"bias": error.mean(), "variance": error.var(), "mse": np.mean(error**2)}
        modifying = {
            f"effect_x{j + 1}": effect[x == 1].mean() - effect[x == 0].mean()
            for j, x in enumerate(X.T)
        }
        rows.append(key | errors | modifying)
    return pd.DataFrame(rows)
