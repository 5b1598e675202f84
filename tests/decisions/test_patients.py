"""Patients' differences, their ranking, and a second cohort, against made-up truth."""

import numpy as np
import pandas as pd
import pytest
from made_up import cohort
from scipy.special import expit

from tauforest import InputError, ModelForest, load
from tauforest.learners.additive import AdditiveFitter

pytestmark = pytest.mark.filterwarnings("ignore::tauforest.DataWarning")


def effect(x):
    return 0.5 + 0.6 * x[:, 4]


def survival(eta):
    return np.exp(-np.exp(-eta))


#: Per family: the question's arguments, the measure's name, and its value at a linear predictor.
MEASURES = {
    "normal": ({}, "mean", np.positive),
    "binomial": ({}, "risk", expit),
    "poisson": ({}, "rate", np.exp),
    "ordinal": ({"at_least": 4}, "share with at least 4", lambda eta: expit(eta - 1)),
    "cox": ({"horizon": 1}, "survival at 1", survival),
    "weibull": ({"horizon": 1}, "survival at 1", survival),
}


@pytest.mark.parametrize("family", MEASURES)
def test_differences_are_near_the_truth_and_need_no_refit(family, tmp_path, monkeypatch):
    arguments, name, inverse = MEASURES[family]
    x, y, w, tau = cohort(family, n=3000, tau=effect)
    forest, eta = ModelForest(family, n_estimators=20).fit(x, y, w), -0.35 * x[:, :4].sum(axis=1)
    truth = inverse(eta + tau) - inverse(eta)
    forest.save(tmp_path / "m")
    monkeypatch.delattr(AdditiveFitter, "fit")
    new, held_out = forest.predict_difference(x, **arguments), forest.oob_difference(**arguments)
    pd.testing.assert_frame_equal(load(tmp_path / "m").predict_difference(x, **arguments), new)
    for table in (new, held_out):
        assert table.columns.name == name and name in repr(table)
        assert np.mean((table.control - inverse(eta)) ** 2) < 0.15 * inverse(eta).var()
        assert np.mean((table.estimate - truth) ** 2) < 0.2 * truth.var()
        assert np.mean((table.lower < truth) & (truth < table.upper)) > 0.9
        assert np.mean(table.upper - table.lower) < 2.5 * truth.std()


def test_a_mean_difference_has_taus_own_limits_for_any_method():
    x, y, w, _ = cohort("normal", n=400)
    X = pd.DataFrame(x, index=np.arange(400)[::-1])
    forest = ModelForest(method="robinson", n_estimators=20).fit(X, 100 * y, w)
    assert forest.record_.stacks == [] and forest.record_.prognosis is None
    table = forest.predict_difference(X, level=0.8)
    expected = [forest.predict(X), *forest.predict_interval(X, 0.8)]
    np.testing.assert_allclose(table[["estimate", "lower", "upper"]].T, expected)
    assert table.index.equals(X.index) and forest.predict_difference(X[:0]).shape == (0, 5)


@pytest.mark.filterwarnings("ignore::tauforest.FitWarning")
def test_no_events_in_an_arm_give_no_limits():
    x, y, w, _ = cohort("binomial", n=300)
    table = ModelForest("binomial", n_estimators=10).fit(x, y * w, w).predict_difference(x)
    assert (table.lower == -1).all() and (table.upper == 1).all()


@pytest.mark.parametrize("quality", ["true", "junk"])
def test_the_prognosis_copies_corners_from_a_good_outcome_model_only(quality):
    def corners(x):
        return 2.0 * ((x[:, 0] > 0.5) * (x[:, 1] > 0) + 1.0 * (x[:, 2] < -0.5) * (x[:, 3] > 0))

    random, w = np.random.default_rng(0), np.arange(3000) % 2
    x, new = random.normal(size=(2, 3000, 6))
    y, offset = (
        corners(x) + random.normal(size=3000),
        corners(x if quality == "true" else x[:, ::-1] ** 2 - 1),
    )
    forest = ModelForest(n_estimators=10).fit(x, y, w, propensity=0.5, offset=offset)
    table = forest.predict_difference(new)
    error = np.std((table.control + table.treated) / 2 - corners(new))
    assert error < (0.25 if quality == "true" else 0.65)  # an additive model errs by 0.6


@pytest.fixture(scope="module")
def developed():
    x, y, w, _ = cohort("normal", n=3000, tau=effect)
    return ModelForest(n_estimators=20).fit(x, y, w)


def test_a_good_ranking_has_the_true_areas(developed):
    # For a normal benefit with standard deviation s: AUTOC = 0.9032 s, and Qini = s / (2 sqrt(pi)).
    for better, sign in (("higher", 1), ("lower", -1)):
        ranking = developed.ranking(better)
        assert ranking.autoc.estimate == pytest.approx(0.6 * 0.9032, abs=0.12)
        assert ranking.qini.estimate == pytest.approx(0.6 / (2 * np.sqrt(np.pi)), abs=0.035)
        assert ranking.curve.estimate[0.5] == pytest.approx(0.6 * np.sqrt(2 / np.pi), abs=0.12)
        assert ranking.calibration_slope.estimate == pytest.approx(1, abs=0.2)
        truth = 0.5 + sign * 0.6 * np.array([-1.27, -0.32, 0.32, 1.27])
        for column in ("predicted", "estimate"):
            assert ranking.groups[column].to_numpy() == pytest.approx(truth, abs=0.25)
        assert ranking.autoc.p_value < 1e-6 and "difference in mean" in repr(ranking)


def test_noise_is_not_ranked():
    scores = []
    for seed in range(40):
        x, y, w, _ = cohort("normal", n=300, seed=seed, confounding=0)
        forest = ModelForest(n_estimators=10)
        autoc = (
            forest.fit(x, y, w, propensity=0.5, offset=-0.35 * x[:, :4].sum(axis=1)).ranking().autoc
        )
        scores.append(autoc.estimate / autoc.se)
    assert abs(np.mean(scores)) < 0.45 and 0.6 < np.std(scores) < 1.25


def test_a_second_cohort_shows_what_changed(developed):
    x, y, w, tau = cohort("normal", n=6000, tau=lambda x: effect(x) / 2, seed=1, confounding=-1)
    kept, rule = x[:, 0] > -0.5, developed.treatment_rule("higher")
    x, y, w, tau = x[kept], y[kept] + 1, w[kept], tau[kept]
    check = developed.validate(x, y, w, rule=rule)
    assert check.calibration_slope.estimate == pytest.approx(0.5, abs=0.15)
    assert check.calibration_error.estimate == pytest.approx(-0.25, abs=0.12)
    assert check.risk_slope.estimate == pytest.approx(1, abs=0.15)
    assert check.risk_error.estimate == pytest.approx(1, abs=0.12)
    assert (check.risk_groups.estimate - check.risk_groups.predicted).tolist() == pytest.approx(
        [1] * 4, abs=0.25
    )
    assert check.autoc.estimate == pytest.approx(0.3 * 0.9032, abs=0.1)
    assert check.groups.estimate[4] > check.groups.estimate[1] + 0.5
    gain = check.rule_value.loc["rule - treat all"]
    assert gain.estimate == pytest.approx(np.mean(tau * (rule.predict(x) - 1)), abs=3 * gain.se)
    assert check.case_mix.loc["x1"].tolist() == pytest.approx([0, 0.51, 0.59], abs=0.07)
    assert check.case_mix.standardised_difference.drop("x1").abs().max() < 0.1
    assert "calibration slope of the difference in mean" in repr(check)


def test_a_second_cohort_may_have_other_columns_levels_and_gaps():
    def grades(seed):
        x, y, w, _ = cohort("ordinal", n=2000, tau=effect, seed=seed)
        return pd.DataFrame(x).assign(site=np.resize(["a", "b", "c"], 2000)), y, w

    forest, (X, y, w) = ModelForest("ordinal", n_estimators=10).fit(*grades(0)), grades(1)
    X = X.assign(site=X.site.replace("a", "b"), leak=y).iloc[:, ::-1]
    observed = np.arange(2000) % 5 > 0
    check = forest.validate(
        X, np.where(observed, y.clip(1), np.nan), w, at_least=3, observed=observed
    )
    assert check.measure.name == "share with at least 3" and check.rule_value is None
    seen = check.groups[["events_control", "events_treated"]].sum(axis=None)
    assert seen == np.sum((y >= 3) & observed & check.overlap.supported)
    expected = forest.predict_difference(X[check.overlap.supported], at_least=3).control.mean()
    assert check.risk_groups.predicted.mean() == pytest.approx(expected, abs=0.001)
    assert check.autoc.lower > 0
    assert check.case_mix.validation.filter(like="site").tolist() == pytest.approx(
        [0, 2 / 3, 1 / 3], abs=0.01
    )
    with pytest.raises(InputError, match="unseen level 'z'"):
        forest.validate(X.assign(site="z"), y, w)
    with pytest.raises(InputError, match="at_least must be a level above the lowest"):
        forest.predict_difference(X, at_least=0)


def test_a_shorter_second_cohort_sets_the_default_horizon():
    forest = ModelForest("cox", n_estimators=5).fit(*cohort("cox", n=1000)[:3])
    x, y, w, _ = cohort("cox", n=1000, seed=1)
    short = pd.DataFrame({"time": y.time.clip(upper=0.5), "event": y.event & (y.time < 0.5)})
    check = forest.validate(x, short, w)
    assert check.measure.name == "survival at 0.5"
    assert abs(check.risk_error.estimate) < 0.07
