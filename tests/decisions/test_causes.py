import numpy as np
import pandas as pd
import pytest

from tauforest import InputError, ModelForest, load
from tauforest.inference.measures import at_time

pytestmark = pytest.mark.filterwarnings("ignore::tauforest.DataWarning")


def cohort(n, seed, follow_up=3.0):
    """X, y, the treatment, and the hazards as (causes, n, arms).

    Treatment delays the first cause where the marker is high, and hastens it elsewhere.
    """
    random = np.random.default_rng(seed)
    X = pd.DataFrame(random.normal(size=(n, 3)), columns=["sick", "marker", "age"])
    w = 1 * (random.logistic(0.7 * X.sick) > 0)
    first = np.exp(
        0.6 * X[["sick"]].to_numpy() - np.outer(np.where(X.marker > 0, 1.4, -0.7), [0, 1])
    )
    hazards = np.array([0.6 * first, 0.4 * np.exp(0.7 * X[["age"]].to_numpy() + [0, 0.5])])
    end = random.exponential(follow_up * np.exp(-0.5 * X.sick))
    times = np.vstack([end, random.exponential(1 / hazards[:, np.arange(n), w])])
    return X, pd.DataFrame({"time": times.min(axis=0), "event": times.argmin(axis=0)}), w, hazards


def incidence(hazards, time):
    return hazards / hazards.sum(axis=0) * -np.expm1(-hazards.sum(axis=0) * time)


def fit(X, y, w, family="cox", cause=1, **given):
    return ModelForest(family, n_estimators=50).fit(X, y, w, cause=cause, **given)


@pytest.fixture(scope="module")
def case():
    X, y, w, hazards = cohort(4000, 1)
    return fit(X, y, w), X, hazards


@pytest.mark.parametrize("cause", [1, 2])
def test_incidence_and_time_lost_are_the_true_ones(case, cause):
    forest, _, hazards = case
    table = forest.of_cause(cause).absolute_effects(1)
    assert list(table.index) == ["cumulative incidence at 1", "time lost by 1"]
    hazards = hazards[:, forest.overlap_.supported]
    lost = np.mean([incidence(hazards, t) for t in np.arange(0.01, 1, 0.02)], axis=0)
    truth = np.array([incidence(hazards, 1), lost])[:, cause - 1].mean(axis=1)
    assert table[["control", "treated"]].to_numpy() == pytest.approx(truth, abs=0.03)
    assert (np.abs(table.estimate - np.diff(truth)[:, 0]) < 3 * table.se).all()
    assert table.se.max() < 0.02


def test_each_cause_has_its_own_model(case):
    forest = case[0]
    other = forest.of_cause(2)
    assert (forest.causes_, other.causes_) == ([1, 2], [2, 1])
    effect = other.average_effect()
    assert effect.estimate == pytest.approx(-0.5, abs=0.15) and "cause-specific" in effect.estimand
    assert other.of_cause(1).absolute_effects(1).equals(forest.absolute_effects(1))


def test_each_patients_incidence(case, tmp_path):
    forest, X, hazards = case
    forest.save(tmp_path / "model")
    table, truth = load(tmp_path / "model").predict_difference(X, 1), incidence(hazards, 1)[0]
    assert np.abs(table[["control", "treated"]].to_numpy() - truth).mean() < 0.025
    difference = np.diff(truth)[:, 0]
    assert np.mean((table.lower < difference) & (difference < table.upper)) > 0.9
    assert np.mean(table.upper - table.lower) < 0.2
    control, _ = forest.predict_outcomes(X, [0.5, 1])
    assert control[1.0].to_numpy() == pytest.approx(table.control)
    curves = forest.survival_curves([0.25, 0.5, 1])
    expected = [incidence(hazards, t)[0, :, 1].mean() for t in curves.index]
    assert curves.treated.to_numpy() == pytest.approx(expected, abs=0.025)


def test_a_longer_time_is_a_lower_incidence(case):
    forest, X, _ = case
    longer, shorter = (forest.treatment_rule(way, horizon=1) for way in ("higher", "lower"))
    assert np.mean(longer.predict(X) == (X.marker > 0)) > 0.9
    assert np.mean(shorter.predict(X) == (X.marker < 0)) > 0.8
    assert longer.value.loc["rule - treat none", "upper"] < 0
    assert "cumulative incidence at 1; lower is better" in str(longer)
    ranking = forest.ranking("higher", 1)
    assert ranking.autoc.lower > 0 and ranking.groups.estimate.iloc[-1] < -0.15
    check = forest.validate(*cohort(1500, 2)[:3], rule=longer)
    assert check.autoc.lower > 0 and check.rule_value.loc["rule - treat none", "upper"] < 0
    assert check.calibration_slope.estimate == pytest.approx(1, abs=0.3)


@pytest.mark.parametrize("family", ["cox", "weibull"])
def test_without_censoring_a_score_is_the_textbooks(family):
    X, y, w, _ = cohort(500, 3, follow_up=1e9)
    forest = fit(X, y, w, family, propensity=np.full(len(w), w.mean()))
    scores, had = forest.doubly_robust_scores(1), (y.event == 1) & (y.time <= 1)
    predicted = forest.fit_.adjustment.outcome.predicted(at_time(forest.fit_.study.outcome, 1), 1)
    expected = predicted + w / w.mean() * (had - predicted)
    assert scores.treated.to_numpy() == pytest.approx(expected, abs=0.01)


def test_with_one_cause_incidence_is_one_less_survival():
    X, y, w, _ = cohort(400, 4)
    y["event"] = 1 * (y.event > 0)
    ours, plain = (fit(X, y, w, cause=cause).absolute_effects(1) for cause in (1, None))
    assert ours.treated.to_numpy() == pytest.approx(1 - plain.treated.to_numpy())
    assert ours.se.to_numpy() == pytest.approx(plain.se.to_numpy())


def test_named_and_rare_causes_with_late_entry():
    X, y, w, hazards = cohort(2500, 5)
    y["event"] = np.array(["Censored", "relapse", "death"], object)[y.event]
    y.loc[np.flatnonzero((y.event == "death") & (w == 1))[:2], "event"] = "accident"
    y["entry"] = np.random.default_rng(5).uniform(-0.6, 0.6, len(y)).clip(0)
    seen = (y.entry < y.time).to_numpy()
    forest = fit(X[seen], y[seen], w[seen], cause="relapse")
    assert forest.causes_ == ["relapse", "accident", "death"]
    truth = incidence(hazards, 1)[0, seen]
    effect, table = forest.absolute_effects(1).iloc[0], forest.predict_difference(X[seen], 1)
    assert [effect.control, effect.treated] == pytest.approx(truth.mean(axis=0), abs=0.05)
    assert np.abs(table[["control", "treated"]].to_numpy() - truth).mean() < 0.04
    assert np.mean(table.upper - table.lower) < 0.3


def test_bad_causes_are_named():
    X, y, w, _ = cohort(200, 6)
    words = y.assign(event=np.array(["alive", "relapse", "death"])[y.event])
    refused = {
        r"one of the events \[1, 2\], not 3": (y, 3),
        r"one of the events \[1, 2\], not 0": (y, 0),
        "none of them is 0 or 'censored'": (words, "relapse"),
        "at most 10": (y.assign(event=np.arange(200) % 12), 1),
        "the columns time and event": (y.time, 1),
        "name the one of interest in cause=": (y, None),
    }
    for message, (outcome, cause) in refused.items():
        with pytest.raises(InputError, match=message):
            fit(X, outcome, w, cause=cause)
