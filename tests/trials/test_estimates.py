"""Emulated trials against simulated truth, and against the analysis of a fixed treatment."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from histories import cohort
from scipy.special import expit

import tauforest
from tauforest import InputError, ModelForest, NotEstimable, TargetTrial
from tauforest.inputs.history_arrays import read_histories
from tauforest.learners.options import FitOptions
from tauforest.studies.time_zero import runs
from tauforest.studies.time_zero.simulate import true_risks
from tauforest.trials import hazards
from tauforest.trials.emulation import emulate

pytestmark = pytest.mark.filterwarnings("ignore::tauforest.DataWarning")


def fitted(data, trial, **more):
    return ModelForest("cox", n_estimators=50).fit(*data[:3], trial=trial, **more)


@pytest.fixture(scope="module")
def forest():
    return fitted(cohort("modifier", 3000)[1], TargetTrial(horizon=2.5))


@pytest.mark.parametrize("strategy", runs.TRIALS)
@pytest.mark.parametrize("name", ["immortal", "stopping", "competing"])
def test_each_strategy_finds_the_truth_where_the_naive_comparison_does_not(name, strategy):
    design, data = cohort(name, 2000)
    trial, forest = replace(runs.TRIALS[strategy], horizon=2.5), ModelForest("cox", n_estimators=50)
    found = runs.audit(forest, data, design, trial, np.random.default_rng(0))
    assert abs(found["error"]) < 3 * found["se"] < 0.11 < abs(found["naive_error"])
    assert found["patients_covered"] > 0.7


def test_the_simulation_has_the_survival_that_keogh_and_others_give():
    design, data = cohort("keogh_1", 3000)
    at_entry = data.states.take(data.states.time == 0)
    for horizon, gain in [(1, 0.033), (3, 0.096), (5, 0.137)]:
        never, always = true_risks(design, TargetTrial(horizon=horizon), at_entry, 5, 0).mean(
            axis=1
        )
        assert never - always == pytest.approx(gain, abs=0.002)
    assert 1 - never == pytest.approx(0.360, abs=0.004)


class TestDoubleRobustness:
    """The risk without treatment, where the sickest start and so leave the untreated."""

    design, data = cohort("feedback", 12_000, start_chance=lambda s: expit(-2.2 + 0.9 * s.marker))
    trial = TargetTrial("grace", horizon=3, grace=1)

    def error(self, with_augmentation):
        _, rows, followed = emulate(read_histories(*self.data[:3])[0], self.trial, FitOptions(0))
        if not with_augmentation:
            followed = replace(followed, augmentation=[0 * followed.augmentation[0]])
        risk, _ = followed.incidence(rows["time"].to_numpy(), rows["event"].to_numpy() == 1, 3)
        at_entry = self.data.states.take(self.data.states.time == 0)
        truth = true_risks(self.design, self.trial, at_entry, 2, 0)[0]
        return risk[rows["treatment"] == 0].mean() - truth.mean()

    def test_the_weights_suffice(self):
        assert abs(self.error(with_augmentation=False)) < 0.02

    def test_the_regressions_mend_weights_that_ignore_the_history(self, monkeypatch):
        monkeypatch.setattr(hazards, "LEAST_CHANGES", np.inf)
        assert self.error(with_augmentation=False) < -0.03
        assert abs(self.error(with_augmentation=True)) < 0.015


def test_the_hazard_ratio_is_that_of_running_weights():
    """Treatment does nothing, but the untreated who are left grow ever healthier."""
    changes = {"marker": lambda s: 0.5 * s.marker, "marker_sd": 1.0}
    changes |= {"hazard": lambda s: 0.15 * np.exp(0.7 * s.marker)}
    data = cohort("feedback", 5000, start_chance=lambda s: expit(-2 + s.marker), **changes)[1]
    forest = fitted(data, TargetTrial(horizon=2))
    unweighted = ModelForest("cox", n_estimators=50).fit_study(forest.fit_.study.as_sampled())
    ours, theirs = forest.average_effect(), unweighted.average_effect()
    assert abs(ours.estimate) < 2 * ours.se and theirs.estimate < min(
        -2 * theirs.se, ours.estimate - 0.1
    )


@pytest.mark.parametrize("seed", range(3))
def test_treatment_that_starts_at_once_gives_the_fixed_treatment_s_answer(seed):
    random, n = np.random.default_rng(seed), 1500
    X = pd.DataFrame(random.normal(size=(n, 3)), columns=["a", "b", "c"])
    treated = random.random(n) < expit(0.8 * X["a"] - 0.5)
    time = random.exponential(np.exp(0.5 * X["a"] - 0.4 * X["b"] + 0.4 * treated))
    lost = random.exponential(3 * np.exp(0.4 * X["b"]))
    y = pd.DataFrame({"time": np.minimum(time, lost), "event": time < lost})
    fixed = ModelForest("cox", n_estimators=50).fit(X, y, treated)
    starts = y.assign(treatment_time=np.where(treated, 0, np.nan))
    emulated = fitted((X, starts, None), TargetTrial(horizon=1))
    assert list(emulated.fit_.study.encoding.names) == list(X)
    one, other = (forest.absolute_effects([0.33, 1]) for forest in (fixed, emulated))
    assert (np.abs(one["estimate"] - other["estimate"]) < one["se"] / 3).all()
    assert other["se"].to_numpy() == pytest.approx(one["se"].to_numpy(), rel=0.1)
    assert emulated.average_effect().estimate == pytest.approx(
        fixed.average_effect().estimate, abs=fixed.average_effect().se / 3
    )


def test_it_says_who_gains_and_whom_to_start(forest):
    new = pd.DataFrame(
        {"sex": [0, 1], "age": 0, "marker": 0.5, "noise0": 0, "noise1": 0, "noise2": 0}
    )
    gains = forest.predict_difference(new)
    assert gains["estimate"][1] > gains["upper"][0] and gains.columns.name == "survival at 2.5"
    pd.testing.assert_frame_equal(gains, forest.predict_difference(new.assign(decision_time=0)))
    assert forest.ranking("higher").autoc.lower > 0
    rule = forest.treatment_rule("higher", min_benefit=0.12)
    assert rule.is_selective and rule.predict(new).tolist() == [0, 1]


def test_the_scores_and_weights_of_the_trials_give_the_overall_effect(forest):
    trials, scores = forest.trials_, forest.doubly_robust_scores()
    is_late = trials["decision_time"] > 2.5  # follow-up ends at 5
    assert is_late.any() and scores[is_late].isna().all(axis=None)
    assert not trials["weight"][is_late].any()
    gain = (scores["treated"] - scores["control"])[~is_late]
    overall = forest.absolute_effects()["estimate"].iloc[0]
    assert np.average(gain, weights=trials["weight"][~is_late]) == pytest.approx(overall)


def test_the_area_is_that_under_the_curve(forest):
    times = np.linspace(0, 2.5, 126)
    curve = np.append(0, forest.survival_curves(times[1:])["difference"])
    area = forest.absolute_effects()["estimate"].iloc[1]
    assert area == pytest.approx(np.trapezoid(curve, times), abs=0.002)


def test_a_saved_model_answers_alike_and_is_validated_by_the_same_protocol(forest, tmp_path):
    forest.save(tmp_path / "model")
    loaded, second = tauforest.load(tmp_path / "model"), cohort("modifier", 3000, seed=1)[1]
    pd.testing.assert_frame_equal(loaded.absolute_effects([1, 4]), forest.absolute_effects([1, 4]))
    checks = loaded.validate(*second[:3], better="higher")
    assert checks.autoc.lower > 0
    assert checks.calibration_slope.lower < 1 < checks.calibration_slope.upper


def test_a_hospital_that_is_adjusted_for_does_not_let_a_patient_s_trials_see_each_other():
    data = cohort("immortal", 300)[1]
    hospital = np.arange(300) % 15
    X = data.X.assign(hospital=pd.Categorical(hospital))
    forest = fitted((X, data.y, None), TargetTrial(horizon=1), groups=hospital)
    assert forest.fit_.study.cluster_covariate == "hospital"
    assert abs(forest.average_effect().estimate) < 0.6  # there is no effect


def test_times_that_are_sums_of_tenths_do_no_harm():
    """Their rounding errors leave a last interval of next to no length."""
    data = cohort("feedback", 400, gap=lambda _: 0.1, start_chance=lambda _: 0.03)[1]
    assert (data.y["time"] - data.y["entry"]).min() < 1e-12
    assert fitted(data, TargetTrial("grace", 2, grace=1)).absolute_effects()["se"].iloc[0] < 0.1


def test_there_is_no_number_where_few_keep_to_a_strategy():
    data = cohort("keogh_1", 1000, start_chance=lambda _: 0.7)[1]
    with pytest.raises(NotEstimable, match=r"Too few patients keep to both .* until 5.* until 3"):
        fitted(data, TargetTrial(horizon=5))
    forest = fitted(data, TargetTrial())
    assert forest.absolute_effects()["se"].iloc[0] < 0.1
    for question in (forest.absolute_effects, lambda time: forest.predict_difference(data.X, time)):
        with pytest.raises(NotEstimable, match="Too few"):
            question(4.5)


def test_in_a_grace_period_those_who_could_hardly_start_lack_overlap():
    data = cohort("keogh_3", 3000)[1]
    forest = fitted(data, TargetTrial("grace", 2, grace=1))
    marker = data.X["marker"].to_numpy()[forest.trials_["row"]]
    supported = forest.overlap_.supported
    assert supported[np.abs(marker) < 0.3].all() and supported[marker > 2].mean() < 0.1


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"dose": np.arange(5.0)}, "dose cannot be used"),
        ({"control": 0}, "control cannot be used"),
        ({"trial": TargetTrial("grace")}, "goes with strategy grace"),
        ({"trial": TargetTrial("always")}, "one of sustained, start, grace"),
        ({"trial": TargetTrial(period=1e-7)}, "Choose a longer period"),
    ],
)
def test_what_cannot_be_emulated_is_refused_by_name(changes, words):
    data = cohort("feedback", 200)[1]
    with pytest.raises(InputError, match=words):
        ModelForest("cox").fit(*data[:3], **{"trial": TargetTrial()} | changes)
