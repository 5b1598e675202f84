import numpy as np
import pandas as pd
import pytest
from made_up_tables import COVARIATES, registry, settings_for

from tauforest import ModelForest
from tauforest.analysis import describe
from tauforest.analysis.calibration import calibration_of
from tauforest.estimates.verdicts import lie_apart
from tauforest.fit.model_checks import model_checks
from tauforest.inputs.treatment import Pair
from tauforest.tables.prepare import prepare

D = registry(600)


def checks_of(frame, y, treatment, family):
    """By the group's name. The test across groups has none."""
    forest = ModelForest(family, n_estimators=20).fit(
        frame[COVARIATES], y, treatment, propensity=0.5
    )
    return {key.group.level: a for key, a in model_checks(forest.fit_, Pair(), 0.95).items()}


def calibration_points(frame, **changes):
    cohort = prepare(settings_for("", family="binomial", **changes), frame)
    forest = ModelForest("binomial", n_estimators=10)
    forest.fit(cohort.X, cohort.y, cohort.treatment, sample_weight=cohort.weights)
    return pd.DataFrame(point.row() for point in calibration_of(forest, cohort).points)


@pytest.mark.parametrize("proportional", [True, False])
def test_the_check_of_proportional_hazards(proportional):
    rng = np.random.default_rng(0)
    w, unit = rng.binomial(1, 0.5, len(D)), rng.exponential(size=len(D))
    y = pd.DataFrame({"time": np.where(w, 2 * unit if proportional else unit**2, unit), "event": 1})
    test = checks_of(D, y, w, "cox")[""]
    assert (test.p_value > 0.01) if proportional else (test.p_value < 1e-6)


def test_differences_between_patients_do_not_pass_for_a_change_over_time():
    frame, rng = registry(4000), np.random.default_rng(0)
    w, tau = rng.binomial(1, 0.5, len(frame)), np.where(frame["sex"] == "male", 2.5, -0.5)
    y = pd.DataFrame({"time": rng.exponential(np.exp(tau * (w - 0.5))), "event": 1})
    assert checks_of(frame, y, w, "cox")[""].p_value > 0.05
    assert (
        checks_of(frame.assign(sex=rng.permutation(frame["sex"])), y, w, "cox")[""].p_value < 0.01
    )


@pytest.mark.parametrize("proportional", [True, False])
def test_the_check_of_proportional_odds(proportional):
    rng = np.random.default_rng(0)
    w, noise = rng.binomial(1, 0.5, len(D)), rng.logistic(size=len(D))
    grade = pd.Series(
        np.digitize(noise + w if proportional else noise * (1 + 2 * w), [-1.5, 0, 1.5])
    )
    effects = checks_of(D, grade, w, "ordinal")
    assert lie_apart(effects.values()) != proportional
    odds = grade.groupby(w).agg(lambda g: (g > 1).sum() / (g <= 1).sum())
    assert effects["above 1"].estimate == pytest.approx(np.log(odds[1] / odds[0]), abs=0.03)


def test_calibration_undoes_sampling_by_the_outcome():
    """The risk is a half, but only a fifth of those without the event were kept."""
    frame = registry(6000).assign(cured=np.random.default_rng(0).binomial(1, 0.5, 6000))
    frame = frame[(frame["cured"] == 1) | (frame.index % 5 == 0)]
    frame = frame.assign(w=np.where(frame["cured"], 1, 5))
    points = calibration_points(frame, outcome="cured", weights="w")
    assert np.average(points["observed"], weights=points["n"]) == pytest.approx(0.5, abs=0.03)


def test_calibration_sorts_no_row_by_its_own_outcome():
    """Sorted by leave-one-out predictions, whole fifths had the event, or none of it."""
    random = np.random.default_rng(0)
    frame = pd.DataFrame(random.integers(2, size=(2000, 2)), columns=["male", "drug"])
    frame["died"] = 1 * (random.random(2000) < 0.2 + 0.2 * frame.male)
    points = calibration_points(frame.sort_values("died"), outcome="died", covariates=["male"])
    assert points.observed.tolist() == pytest.approx([0.2, 0.4, 0.2, 0.4], abs=0.06)
    assert points.predicted.tolist() == pytest.approx([0.2, 0.4, 0.2, 0.4], abs=0.06)


def test_kaplan_meier_with_delayed_entry_matches_its_definition():
    entry = D["days"] * (D.index % 3) // 4
    y = pd.DataFrame({"time": D["days"], "event": D["died"], "entry": entry})
    weights, survival, times = D["years"].to_numpy(), 1.0, np.unique(y["time"])
    for t, value in zip(times, describe.kaplan_meier(y, weights, times), strict=True):
        dying, at_risk = (y["time"] == t) & (y["event"] == 1), (y["entry"] < t) & (t <= y["time"])
        survival *= 1 - weights[dying].sum() / weights[at_risk].sum()
        assert value == pytest.approx(survival)
    assert survival < 0.5
