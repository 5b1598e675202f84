"""Agreement with grf and riskRegression. reference.R made the stored values."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from cohort import COHORT

from tauforest import ModelForest
from tauforest.decisions.ranking import Ranked
from tauforest.inference.scores import Scores

pytestmark = pytest.mark.filterwarnings("ignore::tauforest.DataWarning")

ROOT = Path(__file__).parents[2]
REFERENCE = json.loads(Path(__file__).with_name("reference.json").read_text())


@pytest.mark.parametrize("case", ["plain", "ties", "weights"])
def test_autoc_qini_and_the_curve_are_grfs(case):
    priority = (COHORT.x4 if case == "ties" else COHORT.x1).to_numpy()
    weight = COHORT.weight.to_numpy() if case == "weights" else np.ones(400)
    ranked, theirs = (
        Ranked(COHORT.y_normal.to_numpy(), priority, weight),
        REFERENCE["ranking"][case],
    )
    values = [ranked.area(False), ranked.area(True), *(ranked.curve(k / 10) for k in range(1, 11))]
    ours = [Scores.of_values(value, weight, np.arange(400)).mean() for value in values]
    estimates = [theirs["autoc"][0], theirs["qini"][0], *theirs["curve"]]
    assert [one.estimate for one in ours] == pytest.approx(estimates, abs=1e-8)
    # grf's standard errors come from a bootstrap, and ours from the influence function.
    errors = [theirs["autoc"][1], theirs["qini"][1], *theirs["curve_se"]]
    assert [one.se for one in ours[:2]] == pytest.approx(errors[:2], rel=0.05)
    assert [one.se for one in ours[2:]] == pytest.approx(errors[2:], rel=0.15, abs=1e-8)


def rotterdam():
    data = pd.read_csv(ROOT / "src/tauforest/data/rotterdam.csv")
    data = data.query("nodes > 0 and meno == 1 and 1987 <= year <= 1990")
    X = data[["year", "age", "size", "grade", "nodes", "pgr", "er", "chemo"]]
    return X, pd.DataFrame({"time": data.rtime, "event": data.recur}), data.hormon


def gbsg2():
    data = pd.read_csv(ROOT / "workflow/resources/gbsg2/gbsg2.csv")
    y = pd.DataFrame({"time": data.time, "event": data.cens})
    return data.drop(columns=["horTh", "time", "cens"]), y, data.horTh


@pytest.mark.parametrize("cohort", [rotterdam, gbsg2])
def test_adjusted_risks_are_within_half_a_standard_error_of_riskregressions(cohort):
    forest = ModelForest("cox", n_estimators=100).fit(*cohort())
    ours = forest.absolute_effects([730, 1826]).loc[["survival at 730", "survival at 1826"]]
    theirs = REFERENCE["risks"][cohort.__name__]
    risks = {"control": 1 - ours.control, "treated": 1 - ours.treated, "difference": -ours.estimate}
    for name, risk in risks.items():
        assert (abs(risk - theirs[name]["estimate"]) / theirs[name]["se"]).max() < 0.5, name
    assert ours.se.tolist() == pytest.approx(theirs["difference"]["se"], rel=0.35)
