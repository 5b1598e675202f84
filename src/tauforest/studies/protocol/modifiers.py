"""A made-up trial of 500 patients, with three named modifiers among 50 covariates."""

import math
from collections.abc import Iterator

import numpy as np
import pandas as pd

from tauforest.checks import Floats
from tauforest.estimates.verdicts import LEVEL
from tauforest.forest import ModelForest
from tauforest.inference.heterogeneity import heterogeneity
from tauforest.inputs.treatment import Pair

ROWS, COVARIATES, NAMED = 500, 50, ["x1", "x2", "x3"]


def judge_a_trial(
    random: np.random.Generator, varies: bool, seed: int, trees: int
) -> Iterator[tuple[str, float, float]]:
    """As `runs.Judged`. If the effect `varies`, it has trends or steps along some of the named."""
    names = [f"x{j + 1}" for j in range(COVARIATES)]
    X = pd.DataFrame(random.normal(size=(ROWS, COVARIATES)), columns=names)
    slopes = np.resize([1.0] * random.integers(1, 4) + [0.0] * 2, 3)
    slopes *= varies * random.uniform(0.1, 0.5) / np.linalg.norm(slopes)
    shape = np.sign if random.random() < 0.5 else np.array

    def effect(values: Floats) -> Floats:
        return 0.3 + shape(values) @ slopes

    w, prognosis = random.binomial(1, 0.5, ROWS), X.iloc[:, ::5] @ random.normal(0, 0.25, 10)
    y = prognosis + w * effect(X[NAMED].to_numpy()) + random.normal(size=ROWS)
    forest = ModelForest(n_estimators=trees, random_state=seed)
    forest.fit(X, y, w, propensity=0.5, modifiers=NAMED)
    tests = {
        "three named modifiers": forest.heterogeneity_test(),
        "all 50 covariates": heterogeneity([forest.fit_.stacks.comparison(Pair())]),
    }
    for among, test in tests.items():
        finds = "finds a modifier" if varies else "rejects without one"
        yield f"the test of {among} {finds}", math.nan, 1.0 * (test.p_value < LEVEL)

    new = pd.DataFrame(random.normal(size=(200, len(NAMED))), columns=NAMED)
    found, truth = forest.predict_difference(new), effect(new.to_numpy())
    yield "new patients, given the modifiers", math.nan, truth_within(found, truth)
    rows = forest.estimates().query("measure == 'difference in mean' and group != 'all'")
    along = rows["group"].str.extract(r"modifier x(\d): (.*)").astype(float).to_numpy()
    truth = 0.3 + shape(along[:, 1]) * slopes[along[:, 0].astype(int) - 1]
    yield "a modifier's curve", math.nan, truth_within(rows, truth)


def truth_within(table: pd.DataFrame, truth: Floats) -> float:
    """The share of the table's intervals that hold their truth."""
    return float(np.mean((table["lower"] <= truth) & (truth <= table["upper"])))
