"""Agreement with survfit, riskRegression and coxph. causes_and_arms.R made the stored values."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from tauforest import ModelForest
from tauforest.analysis.describe import aalen_johansen

pytestmark = pytest.mark.filterwarnings("ignore::tauforest.DataWarning")

TABLES = Path(__file__).parents[1] / "reference" / "survival"
REFERENCE = json.loads(Path(__file__).with_name("causes_and_arms.json").read_text())
MGUS = pd.read_csv(TABLES / "mgus2.csv")
CAUSES = {"progression": 1, "death": 2}


@pytest.mark.parametrize("case", ["ties", "weights", "entry", "both"])
@pytest.mark.parametrize("cause", CAUSES)
def test_crude_incidence_is_survfits(case, cause):
    y = MGUS[["time"]].assign(event=MGUS.event.map({0: 0, CAUSES[cause]: 1}).fillna(2))
    weights = 1 + (np.arange(1, len(y) + 1) % 7 / 2) * (case in ("weights", "both"))
    if case in ("entry", "both"):
        y["entry"] = np.floor(MGUS.time * (MGUS.age % 4) / 5)
    ours = aalen_johansen(y, weights, np.array(REFERENCE["times"]))
    assert ours == pytest.approx(REFERENCE["crude"][case][cause], abs=1e-12)


def test_adjusted_incidence_is_within_half_a_standard_error_of_riskregressions():
    known = MGUS.dropna()
    X, y = known[["age", "sex", "hgb", "creat"]], known[["time", "event"]]
    forest = ModelForest("cox", n_estimators=100).fit(X, y, known.mspike >= 1.5, cause=1)
    for cause, code in CAUSES.items():
        ours = forest.of_cause(code).absolute_effects([60, 120]).filter(like="incidence", axis=0)
        for name, theirs in REFERENCE["adjusted"][cause].items():
            gaps = abs(ours[name] - theirs["estimate"]) / theirs["se"]
            assert gaps.max() < 0.5, (cause, name)
        errors = REFERENCE["adjusted"][cause]["estimate"]["se"]
        assert ours.se.tolist() == pytest.approx(errors, rel=0.15)


def test_three_arms_hazard_ratios_are_within_half_a_standard_error_of_coxphs():
    colon = pd.read_csv(TABLES / "colon.csv").dropna().rename(columns={"status": "event"})
    X, y = colon.drop(columns=["rx", "time", "event"]), colon[["time", "event"]]
    forest = ModelForest("cox", n_estimators=100).fit(X, y, colon.rx, control="Obs")
    for arm, theirs in REFERENCE["colon"].items():
        ours = forest.average_effect(arm=arm)
        assert abs(-ours.estimate - theirs["log_hazard_ratio"]) < theirs["se"] / 2
        assert ours.se == pytest.approx(theirs["se"], rel=0.15)
