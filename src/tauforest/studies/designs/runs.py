"""One run on each design, and the summary of many."""

import warnings
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from tauforest.errors import DataWarning, FitWarning
from tauforest.forest import ModelForest
from tauforest.studies.decisions import HORIZON, covered
from tauforest.studies.designs import cohorts
from tauforest.studies.designs.cohorts import Cohort
from tauforest.studies.seeds import model_seed, stream

ROWS = 1200
_POPULATION, _TEST_ROWS = 100_000, 500
_FAMILIES = ["normal", "binomial", "cox"]
#: Each design's cohort, the families that take turns in it, and every how many runs it has a turn.
DESIGNS: dict[str, tuple[Callable[..., Cohort], list[str], int]] = {
    "arms": (cohorts.arms, _FAMILIES, 1),
    "dose": (cohorts.dose, _FAMILIES, 1),
    "dose_turns": (partial(cohorts.dose, turns=True), _FAMILIES, 4),
    "competing": (cohorts.competing, ["cox"], 1),
}


def replicate(design: str, family: str, run: int, seed: int, trees: int = 500) -> dict[str, Any]:
    """Fit one cohort, and judge each answer against the truth."""
    key, draw = (seed, "designs", design, family, run), DESIGNS[design][0]
    cohort = draw(family, ROWS, stream(*key, "cohort"))
    population = draw(family, _POPULATION, stream(*key, "population"))
    horizon = HORIZON if family == "cox" else None
    settings: dict[str, Any] = {"n_estimators": trees, "random_state": model_seed(*key)}
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", DataWarning)  # a few rows lack overlap by chance
        warnings.simplefilter("ignore", FitWarning)
        forest, naive = (
            ModelForest(family, method=method, **settings).fit(cohort.x, cohort.y, **cohort.given)
            for method in ("calibrated", "naive")
        )
        if cohort.doses:
            found = _along_the_dose(forest, population, horizon)
        else:
            found = _absolute(forest, cohort, population, horizon)
        if design != "dose_turns":  # which has no one slope
            found |= _tau(forest, naive, population)
    return {"design": design, "family": family, "run": run} | found


def run_all(run: int, seed: int, trees: int) -> list[dict[str, Any]]:
    """`replicate` for each design that has a turn in this run."""
    return [
        replicate(design, families[run // every % len(families)], run, seed, trees)
        for design, (_, families, every) in DESIGNS.items()
        if (run + 1) % every == 0
    ]


def summarise(rows: pd.DataFrame) -> pd.DataFrame:
    """The number of `runs` and the mean results, by design and family, and for "all" families.

    A column that ends in `_covered` is the coverage of 95% intervals: of the `overall` tau, of the
    `pair` of arms without the control, of the doubly robust `absolute` effect or the curve along
    the dose, and of new patients' `tau` and `difference`. `_bias` columns are mean errors. `mse` is
    that of tau(x), beside that of the `naive` forest, both over the variance of tau(x).
    """
    mixed = rows.groupby("design")["family"].transform("nunique") > 1
    rows = pd.concat([rows[mixed].assign(family="all"), rows]).drop(columns="run")
    cells = rows.groupby(["design", "family"], sort=False)
    table = cells.mean()
    table.insert(0, "runs", cells.size())
    return table.sort_index(level="design", sort_remaining=False)


def _tau(forest: ModelForest, naive: ModelForest, population: Cohort) -> dict[str, float]:
    truth = np.average(population.tau, axis=0, weights=population.information)
    effects = forest.average_effects(all_pairs=True)
    x, tau = population.x[:_TEST_ROWS], population.tau[:_TEST_ROWS].squeeze()
    lower, upper = forest.predict_interval(x)
    found = {
        "overall_covered": covered(effects[: truth.size], truth),
        "overall_bias": float(np.mean(effects["estimate"][: truth.size] - truth)),
        "overall_se": float(effects["se"][: truth.size].mean()),
        "tau_covered": covered({"lower": lower, "upper": upper}, tau),
        "mse": np.mean(((lower + upper) / 2 - tau) ** 2) / tau.var(axis=0).mean(),
        "naive_mse": np.nanmean((naive.predict(x) - tau) ** 2) / tau.var(axis=0).mean(),
    }
    if truth.size > 1:
        found["pair_covered"] = covered(effects[-1:], truth[1] - truth[0])
    return found


def _absolute(
    forest: ModelForest, cohort: Cohort, population: Cohort, horizon: float | None
) -> dict[str, float]:
    """The truth is the mean difference of the rows with overlap."""
    means, effects, patients = cohort.means[forest.overlap_.supported].mean(axis=0), [], []
    for k, arm in enumerate(forest.contrasts_, 1):
        effects.append(forest.absolute_effects(horizon, arm=arm).iloc[0])
        table = forest.predict_difference(population.x[:_TEST_ROWS], horizon, arm=arm)
        own = population.means[:_TEST_ROWS]
        patients.append(covered(table, own[:, k] - own[:, 0]))
    found = _judged(pd.DataFrame(effects), means[1:] - means[0])
    return found | {"difference_covered": float(np.mean(patients))}


def _along_the_dose(
    forest: ModelForest, population: Cohort, horizon: float | None
) -> dict[str, float]:
    found = _judged(forest.dose_response(population.doses, horizon), population.means.mean(axis=0))
    return found | {"linearity_rejects": float(forest.linearity_test().p_value < 0.05)}


def _judged(table: pd.DataFrame, truth: Any) -> dict[str, float]:
    return {
        "absolute_covered": covered(table, truth),
        "absolute_bias": float(np.mean(table["estimate"] - truth)),
        "absolute_se": float(table["se"].mean()),
    }
