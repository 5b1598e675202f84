"""The estimator as a user meets it, against simulated truth."""

import pickle

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from sklearn.base import clone

from tauforest import DataWarning, PredMOB, load
from tauforest.studies.markers.scenarios import IDENTIFICATION


def scenario(name, seed=0):
    return IDENTIFICATION[name].draw(np.random.default_rng(seed))


def outcome(family, eta, rng):
    if family == "normal":
        return eta + rng.normal(size=len(eta))
    if family == "binomial":
        return rng.random(len(eta)) < expit(eta)
    time, end = (rng.exponential(size=len(eta)) * np.exp(eta)) ** 0.7, rng.uniform(0, 5, len(eta))
    return pd.DataFrame({"time": np.minimum(time, end), "event": time <= end})


def registry(family, seed=0, n=3000, modification=2.0):
    """`lab` modifies the effect; age and hospital confound."""
    rng = np.random.default_rng(seed)
    hospital, age, lab = rng.integers(0, 25, n), rng.normal(size=n), rng.normal(size=n)
    habit = rng.normal(0, 0.4, 25)[hospital]
    treated = rng.random(n) < expit(0.5 * age + habit)
    y = outcome(family, 0.7 * age + habit + (treated - 0.5) * modification * (lab > 0), rng)
    X = pd.DataFrame(
        {
            "age": 60 + 10 * age,
            "hospital": [f"H{h}" for h in hospital],
            "lab": np.where(rng.random(n) < 0.1, np.nan, lab),
            "sex": rng.choice(["f", "m", None], n, p=[0.45, 0.45, 0.1]),
            "constant": 1.0,
        }
    )
    return X, y, treated


@pytest.mark.parametrize("family", ["normal", "binomial", "weibull"])
def test_finds_the_marker_in_a_registry(family):
    X, y, treated = registry(family)
    forest = PredMOB(family, n_estimators=40).fit(X, y, treated)
    importance = forest.importance_
    assert importance["permutation"].idxmax() == importance["minimal_depth"].idxmin() == "lab"
    assert importance.index[importance["p_value"] < 1e-4].tolist() == ["lab"]
    curve = forest.partial_dependence(X, "lab")
    assert curve.effect[curve.value > 0.3].mean() == pytest.approx(2, abs=0.4)
    assert curve.effect[curve.value < -0.3].mean() == pytest.approx(0, abs=0.4)
    assert forest.oob_effect_[X.lab > 0.3].mean() == pytest.approx(2, abs=0.4)


def test_importance_of_a_balanced_marker_is_an_eighth_of_its_squared_interaction():
    fits = [PredMOB().fit(X, 3 * y, w) for X, y, w in (scenario("C.1", seed) for seed in range(20))]
    mean = sum(fit.importance_ for fit in fits) / 20
    assert mean.loc["x10", "permutation"] == pytest.approx(9 / 8, rel=0.1)
    assert mean["permutation"].drop("x10").abs().max() < 0.01
    assert fits[0].predictive_effects(scenario("C.1")[0])["x10"] == pytest.approx(-3, abs=0.5)


def test_minimal_depth_of_unused_variables_is_the_trees_depth():
    X, y, treated = scenario("C.1")
    importance = PredMOB(max_depth=1).fit(X, y, treated).importance_
    assert importance["minimal_depth"].tolist() == [1] * 9 + [0]
    assert importance["split_share"].tolist() == [0] * 9 + [1]
    assert (importance["permutation"].iloc[:9] == 0).all()


@pytest.mark.parametrize("shift", [-3.0, 1e6])
def test_a_constant_added_to_the_outcome_changes_nothing(shift):
    X, y, treated = scenario("D.2")
    plain, shifted = (PredMOB().fit(X, y + c, treated) for c in (0, shift))
    pd.testing.assert_frame_equal(plain.importance_, shifted.importance_, rtol=1e-6, atol=1e-9)
    assert shifted.predict(X) == pytest.approx(plain.predict(X), abs=1e-7)


def test_out_of_bag_effects_do_not_follow_a_rows_own_noise():
    rng = np.random.default_rng(0)
    X, y, treated = rng.normal(size=(1000, 5)), rng.normal(size=1000), np.arange(1000) % 2
    forest = PredMOB(alpha=1).fit(X, y, treated)
    signed = y * (treated - 0.5)
    assert np.corrcoef(forest.predict(X), signed)[0, 1] > 0.3
    assert abs(np.corrcoef(forest.oob_effect_, signed)[0, 1]) < 0.15


@pytest.mark.filterwarnings("ignore::tauforest.DataWarning")
def test_threads_copies_and_files_give_the_same_results(tmp_path):
    X, y, treated = registry("binomial", n=800)
    forest = PredMOB("binomial", n_estimators=30, max_features=2).fit(X, y, treated)
    forest.save(tmp_path / "model")
    threaded = clone(forest).set_params(n_jobs=3).fit(X, y, treated)
    for other in (threaded, pickle.loads(pickle.dumps(forest)), load(tmp_path / "model")):
        pd.testing.assert_frame_equal(other.importance_, forest.importance_, check_exact=True)
        pd.testing.assert_frame_equal(other.balance_, forest.balance_)
        assert np.array_equal(other.predict(X[X.columns[::-1]]), forest.predict(X))
        assert np.array_equal(other.oob_effect_, forest.oob_effect_, equal_nan=True)


def test_confounders_may_differ_from_the_candidates():
    X, y, treated = scenario("A")
    X = pd.DataFrame(X).add_prefix("v")
    few = X[["v7", "v8"]]
    adjusted = PredMOB().fit(few, y, treated, confounders=X).predict(few).mean()
    assert adjusted == pytest.approx(0.5, abs=0.08)
    assert PredMOB().fit(X, y, treated, confounders=["v7", "v8"]).predict(X).mean() > 0.6


def test_rows_without_weight_do_not_count():
    X, y, treated = scenario("C.1")
    weight = np.arange(1000) < 800
    whole = PredMOB().fit(X, np.where(weight, y, 50), treated, sample_weight=weight)
    part = PredMOB().fit(X[:800], y[:800], treated[:800])
    pd.testing.assert_frame_equal(whole.importance_, part.importance_, rtol=1e-4)
    assert whole.oob_effect_[800:] == pytest.approx(part.predict(X[800:]), abs=1e-5)


def test_clusters_are_subsampled_whole_and_rows_can_be_capped():
    X, y, treated = scenario("C.1")
    forest = PredMOB(max_samples=300).fit(X, y, treated, groups=np.arange(1000) // 8)
    assert set(forest.trees_.in_bag.ravel()) == {0, 255}
    assert ((forest.trees_.in_bag > 0).sum(axis=1) == round(0.3 * 125)).all()


@pytest.mark.filterwarnings("ignore::tauforest.DataWarning")
def test_separation_gives_finite_results():
    X, y, treated = scenario("A")
    event = np.where(X[:, 0] == 1, treated, y > 1.5) * (1 - X[:, 1] * X[:, 2])
    for adjustment in ("none", "doubly_robust"):
        forest = PredMOB("binomial", adjustment, 20).fit(X, event, treated)
        assert np.abs(forest.predict(X)).max() <= 10
        assert np.isfinite(forest.importance_.to_numpy()).all()
        assert forest.importance_["permutation"].idxmax() == "x1"


@pytest.mark.parametrize("family", ["binomial", "weibull"])
def test_an_arm_without_events_is_flagged(family):
    X, y, treated = scenario("A")
    event = (y > 1) & (treated == 0)
    times = pd.DataFrame({"time": np.random.default_rng(0).exponential(size=1000), "event": event})
    with pytest.warns(DataWarning, match="no finite estimate"):
        forest = PredMOB(family, n_estimators=10)
        forest.fit(X, event if family == "binomial" else times, treated)
    assert forest.diagnostics_["leaves_at_limit"] > 0
    assert np.isfinite(forest.importance_.to_numpy()).all()


def false_alarms(data_sets, family="normal"):
    fits = (PredMOB(family, n_estimators=1).fit(*data, **more) for *data, more in data_sets)
    return np.mean([fit.importance_["p_value"].min() <= 0.05 for fit in fits])


@pytest.mark.filterwarnings("ignore::tauforest.DataWarning")
@pytest.mark.parametrize("family", ["normal", "binomial", "weibull"])
def test_marker_test_under_curved_and_interacting_confounders(family):
    def draw(rng):
        X = np.c_[rng.normal(size=(1200, 3)), rng.integers(0, 2, (1200, 2))]
        risk = 1.2 * np.abs(X[:, 0]) + X[:, 1] * X[:, 3] - 1
        treated = rng.random(1200) < expit(risk)
        return X, outcome(family, risk + 0.5 * treated, rng), treated, {}

    assert false_alarms((draw(np.random.default_rng(seed)) for seed in range(100)), family) <= 0.11


def test_marker_test_respects_clusters():
    def draw(rng, clustered):
        unit = np.arange(1000) // 20
        X, treated = rng.normal(size=(50, 3))[unit], rng.random(1000) < 0.5
        y = treated * rng.normal(size=50)[unit] + rng.normal(size=1000)
        return X, y, treated, {"groups": unit if clustered else None}

    aware, unaware = (
        false_alarms(draw(np.random.default_rng(seed), clustered) for seed in range(40))
        for clustered in (True, False)
    )
    assert aware <= 0.15 < 0.5 < unaware


def test_marker_test_passes_over_a_markers_correlate():
    p = [
        PredMOB(n_estimators=1).fit(*scenario("G.2", seed)).importance_.p_value
        for seed in range(20)
    ]
    flagged = (pd.DataFrame(p) <= 0.05).mean()
    assert flagged["x10"] == 1 and flagged["x7"] <= 0.1


@pytest.mark.parametrize(
    ("settings", "inputs", "message"),
    [
        ({"family": "cox"}, {}, "family must be one of normal, binomial, weibull"),
        ({"adjustment": "ipw"}, {}, "adjustment must be one of"),
        ({"alpha": 0}, {}, "alpha must be"),
        ({"trim": 0.9}, {}, "trim must be"),
        ({"max_samples": 1.5}, {}, "max_samples must be"),
        ({"max_samples": 12}, {}, "confounders need 11 terms"),
        ({}, {"confounders": ["age"]}, "X lacks"),
        ({}, {"confounders": np.zeros((5, 2))}, "its 1000 rows"),
        ({}, {"propensity": 1.0}, "strictly between"),
        ({}, {"treatment": np.ones(1000)}, "only one arm"),
        ({}, {"y": np.full(1000, np.nan)}, "y is missing"),
    ],
)
def test_bad_input_is_named(settings, inputs, message):
    given = dict(zip(["X", "y", "treatment"], scenario("A"), strict=True))
    with pytest.raises(ValueError, match=message):
        PredMOB(**settings).fit(**given | inputs)


def test_leaks_gaps_and_tiny_samples_are_named():
    X, y, treated = registry("normal", n=1000)
    with pytest.raises(ValueError, match="'dose' determines the treatment"):
        PredMOB().fit(X, y, treated, confounders=X.assign(dose=20 * treated))
    with pytest.warns(DataWarning, match="age above"):
        PredMOB(n_estimators=2).fit(X, y, treated & (X.age < 72))
    with pytest.warns(DataWarning, match="needs 40 to split"):
        PredMOB().fit(X[["age"]][:50], y[:50], treated[:50])
