"""Groups and rankings where the treatment does the same for all, so that any pattern is false.

Each run is another made-up problem, on discrete, useless or real covariates.
"""

from importlib.resources import files
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats
from scipy.special import expit

from tauforest import ModelForest

COVARIATES = ["discrete", "useless", "real"]
FAMILIES = ["binomial", "normal", "cox", "binomial", "poisson"]
REAL = {
    "rotterdam": ["age", "meno", "size", "grade", "nodes", "pgr", "er", "chemo"],
    "gbsg": ["age", "meno", "size", "grade", "nodes", "pgr", "er"],
    "prostate": ["stage", "age", "wt", "pf", "hx", "sbp", "dbp", "ekg", "hg", "sz", "sg", "bm"],
}


def covariates(kind: str, random: np.random.Generator) -> pd.DataFrame:
    n = int(random.choice([400, 800, 1500]))
    if kind == "real":
        name = random.choice(list(REAL))
        table = pd.read_csv(files("tauforest") / "data" / f"{name}.csv")[REAL[name]]
        return table.sample(min(n, len(table)), random_state=random, ignore_index=True)
    if kind == "useless":
        return pd.DataFrame(random.normal(size=(n, random.integers(1, 12)))).add_prefix("x")
    sizes = random.integers(2, 5, random.integers(1, 6))
    return pd.DataFrame({f"x{j}": random.choice(list("abcd")[:k], n) for j, k in enumerate(sizes)})


def outcome(
    family: str, risk: np.ndarray, w: np.ndarray, random: np.random.Generator
) -> tuple[Any, float]:
    """The outcome, and the difference that treatment makes to every patient's."""
    if family == "binomial":
        return 1 * (random.random(w.size) < 0.12 + 0.6 * expit(risk - 1) - 0.08 * w), -0.08
    if family == "normal":
        return risk + 0.5 * w + random.standard_t(5, w.size), 0.5
    if family == "poisson":
        return random.poisson(np.exp(risk / 2) + 0.4 * w), 0.4
    time, end = random.exponential(np.exp(-risk)), random.uniform(0.5, 3, w.size)
    return pd.DataFrame({"time": np.minimum(time, end), "event": time < end}), 0.0


def one_run(seed: int, n_estimators: int = 500) -> dict[str, Any]:
    random = np.random.default_rng(seed)
    kind, family = COVARIATES[seed % len(COVARIATES)], FAMILIES[seed % len(FAMILIES)]
    X = covariates(kind, random)
    columns = pd.get_dummies(X).rank().fillna(len(X) / 2).to_numpy()
    risk = stats.zscore(columns @ random.normal(size=columns.shape[1]))
    risk *= 0 if kind == "useless" else random.choice([0, 0.5, 1])
    confounding, rarity = random.choice([0, 0.7], 2)
    w = 1 * (random.random(len(X)) < expit(confounding * risk - rarity))
    y, difference = outcome(family, risk, w, random)
    X.attrs["as_is"] = True
    forest = ModelForest(family, n_estimators=n_estimators, random_state=seed, n_jobs=1)
    groups = forest.fit(X, y, w).risk_groups().dropna(subset="estimate")
    autoc = forest.ranking().autoc
    return {
        "covariates": kind,
        "groups": len(groups),
        "covered": int(((groups.lower <= difference) & (difference <= groups.upper)).sum()),
        "test_rejects": bool((groups.interaction_p_value < 0.05).any()),
        "autoc_z": autoc.estimate / autoc.se if autoc.se > 0 else 0.0,
        "autoc_rejects": autoc.p_value < 0.05,
    }


def summary(runs: pd.DataFrame) -> pd.DataFrame:
    by_kind = pd.concat([runs, runs.assign(covariates="all")]).groupby("covariates", sort=False)
    table = by_kind[["test_rejects", "autoc_z", "autoc_rejects"]].mean()
    table.insert(0, "coverage", by_kind["covered"].sum() / by_kind["groups"].sum())
    table.insert(0, "runs", by_kind.size())
    return table.reset_index()


def run() -> pd.DataFrame:
    return summary(pd.DataFrame(map(one_run, range(200))))
