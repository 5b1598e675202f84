"""The paper's application: which patients of the GBSG2 trial gain from tamoxifen?"""

from pathlib import Path
from typing import NamedTuple

import pandas as pd

from tauforest.studies.markers.arms import ARMS, CENTRED, PAPER
from tauforest.studies.markers.simulate import estimator

CANDIDATES = ["age", "menostat", "tsize", "tgrade", "progrec", "estrec"]
CONFOUNDERS = ["age", "menostat", "tsize", "tgrade", "pnodes", "progrec", "estrec"]
TWO_YEARS = 730


class Endpoint(NamedTuple):
    family: str
    patients: pd.DataFrame
    y: pd.Series | pd.DataFrame


class Analysis(NamedTuple):
    """Each table has a column `endpoint`. All but the first are of one doubly robust forest."""

    importance: pd.DataFrame  # per arm, run and variable
    balance: pd.DataFrame  # per term
    effects: pd.DataFrame  # per patient
    dependence: pd.DataFrame  # per variable and value


def read_gbsg2(path: str | Path) -> pd.DataFrame:
    factors = {
        "menostat": pd.CategoricalDtype(["Pre", "Post"]),
        "tgrade": pd.CategoricalDtype(["I", "II", "III"], ordered=True),
    }
    return pd.read_csv(path, dtype=factors)


def two_year_endpoint(trial: pd.DataFrame) -> Endpoint:
    """Relapse-free at two years; those censored earlier are left out, as in the paper."""
    known = trial[(trial["time"] > TWO_YEARS) | (trial["cens"] == 1)]
    return Endpoint("binomial", known, known["time"] > TWO_YEARS)


def survival_endpoint(trial: pd.DataFrame) -> Endpoint:
    return Endpoint("weibull", trial, trial[["time", "cens"]].rename(columns={"cens": "event"}))


def analyse(trial: pd.DataFrame, runs: int, trees: int, seed: int) -> Analysis:
    """Fit each arm `runs` times with different seeds, to show what is the forest's own noise."""
    endpoints = {"two_years": two_year_endpoint(trial), "survival": survival_endpoint(trial)}
    # Ages and receptors never agree exactly, and neither outcome can be centred.
    arms = [arm for arm in ARMS if not arm.startswith("exact") and arm not in CENTRED.values()]
    importance, balance, effects, dependence = [], [], [], []
    for endpoint, (family, patients, y) in endpoints.items():
        X = patients[CANDIDATES]
        for arm in arms:
            for run in range(runs):
                forest = estimator(
                    arm, family=family, n_estimators=trees, max_features=3, random_state=seed + run
                ).fit(X, y, treatment=patients["horTh"], confounders=patients[CONFOUNDERS])
                table = forest.importance_.reset_index()
                importance.append(table.assign(endpoint=endpoint, arm=arm, run=run))
                if (arm, run) != (PAPER["doubly_robust"], 0):
                    continue
                balance.append(forest.balance_.reset_index().assign(endpoint=endpoint))
                effects.append(patients.assign(endpoint=endpoint, effect=forest.predict(X)))
                dependence += [
                    forest.partial_dependence(X, name).assign(endpoint=endpoint, variable=name)
                    for name in CANDIDATES
                ]
    tables = (importance, balance, effects, dependence)
    return Analysis(*(pd.concat(parts, ignore_index=True) for parts in tables))
