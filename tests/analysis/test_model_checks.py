import numpy as np
import pandas as pd
import pytest
from made_up_tables import SURVIVAL, registry, settings_for
from tauforest.analysis.comparisons import effects_and_findings
from tauforest.analysis.model_checks import model_checks

from tauforest import ModelForest
from tauforest.analysis import describe
from tauforest.analysis.labels import Labels
from tauforest.analysis.nuisances import Nuisances
from tauforest.tables.prepare import prepare

D = registry(600)


def checks_of(frame, deviations=0.0, **changes):
    settings = settings_for("", **changes)
    known = Nuisances(np.full(len(frame), 0.5), np.zeros((len(frame), 2)))
    return model_checks(prepare(settings, frame), settings, known, deviations)


@pytest.mark.parametrize("proportional", [True, False])
def test_the_check_of_proportional_hazards(proportional):
    rng = np.random.default_rng(0)
    w, unit = rng.binomial(1, 0.5, len(D)), rng.exponential(size=len(D))
    days = np.where(w, 2 * unit if proportional else unit**2, unit)
    check = checks_of(D.assign(drug=w, days=days, died=1), **SURVIVAL).hazards
    assert (check.p_value > 0.01) if proportional else (check.p_value < 1e-6)
    assert check.concern != proportional


def test_differences_between_patients_do_not_pass_for_a_change_over_time():
    frame, rng = registry(4000), np.random.default_rng(0)
    w, deviations = rng.binomial(1, 0.5, len(frame)), np.where(frame["sex"] == "male", 1.5, -1.5)
    frame = frame.assign(drug=w, days=rng.exponential(np.exp((1 + deviations) * (w - 0.5))), died=1)
    assert not checks_of(frame, deviations, **SURVIVAL).hazards.concern
    assert checks_of(frame, **SURVIVAL).hazards.concern


@pytest.mark.parametrize("proportional", [True, False])
def test_the_check_of_proportional_odds(proportional):
    rng = np.random.default_rng(0)
    w, noise = rng.binomial(1, 0.5, len(D)), rng.logistic(size=len(D))
    latent = noise + w if proportional else noise * (1 + 2 * w)
    frame = D.assign(drug=w, grade=np.digitize(latent, [-1.5, 0, 1.5]))
    check = checks_of(frame, family="ordinal", outcome="grade").thresholds
    assert check.concern != proportional
    odds = frame.groupby("drug")["grade"].agg(lambda g: (g > 1).sum() / (g <= 1).sum())
    assert check.effects["1"]["estimate"] == pytest.approx(np.log(odds[1] / odds[0]), 1e-4)


def test_calibration_undoes_sampling_by_the_outcome():
    """The risk is a half, but only a fifth of those without the event were kept."""
    frame = registry(6000).assign(cured=np.random.default_rng(0).binomial(1, 0.5, 6000))
    frame = frame[(frame["cured"] == 1) | (frame.index % 5 == 0)]
    frame = frame.assign(w=np.where(frame["cured"], 1, 5))
    points = checks_of(frame, family="binomial", outcome="cured", weights="w").calibration.points
    assert [point["observed"] for point in points] == pytest.approx([0.5] * 2, abs=0.05)


def test_calibration_sorts_no_row_by_its_own_outcome():
    """Sorted by leave-one-out predictions, whole fifths had the event, or none of it."""
    random = np.random.default_rng(0)
    frame = pd.DataFrame(random.integers(2, size=(2000, 2)), columns=["male", "drug"])
    frame["died"] = 1 * (random.random(2000) < 0.2 + 0.2 * frame.male)
    settings = settings_for("", family="binomial", outcome="died", covariates=["male"])
    cohort = prepare(settings, frame.sort_values("died"))
    forest = ModelForest("binomial", n_estimators=10).fit(cohort.X, cohort.y, cohort.treatment)
    _, findings, _ = effects_and_findings(forest, cohort, settings, Labels())
    points = pd.DataFrame(findings.comparisons[0].checks.calibration.points)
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
