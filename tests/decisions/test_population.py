"""Doubly robust answers about a cohort, against made-up truth and simple arithmetic."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from made_up import cohort
from scipy.special import expit

from tauforest import InputError, ModelForest, NotEstimable, load
from tauforest.inference import survival_errors
from tauforest.inference.sensitivity import e_value

pytestmark = pytest.mark.filterwarnings("ignore::tauforest.DataWarning")


def prognosis(x):
    return -0.35 * x[:, :4].sum(axis=1)


@pytest.fixture(scope="module")
def survival():
    x, y, w, _ = cohort("cox", n=4000, tau=lambda x: 0.7, confounding=0.7)
    return ModelForest("cox", n_estimators=10).fit(x, y, w), x, y, w


def true_survival(x, arm, t):
    return np.exp(-np.exp(-prognosis(x) - 0.7 * arm) * t**2)


@pytest.mark.parametrize("wrong", [{}, {"offset": np.zeros(4000)}])
def test_the_treated_and_the_controls_have_their_own_effects(wrong):
    x, y, w, truth = cohort("normal", n=4000, tau=lambda x: x[:, :4].sum(axis=1))
    forest = ModelForest(n_estimators=10).fit(x, y, w, **wrong)
    for target, rows in {"all": w >= 0, "treated": w == 1, "control": w == 0}.items():
        found, rows = (
            forest.absolute_effects(target=target).iloc[0],
            rows & forest.overlap_.supported,
        )
        assert found.estimate == pytest.approx(truth[rows].mean(), abs=3 * found.se)
        assert found.se < 0.09  # the three truths are 0.8 apart
        if target != "all":
            assert found[target] == pytest.approx(y[rows].mean())


def test_a_trials_table_is_its_own_arithmetic():
    w, group = np.arange(1200) % 2, np.where(np.arange(1200) < 600, "a", "b")
    y = np.arange(1200) // 2 % 10 < np.where(group == "a", 2 + 2 * w, 5)
    x = np.random.default_rng(0).normal(size=(1200, 2))
    forest = ModelForest("binomial", n_estimators=10).fit(x, y, w, propensity=0.5, offset=0 * w)
    a, b = (row for _, row in forest.absolute_effects(by=group).loc["risk"].iterrows())
    counts = ["n_control", "n_treated", "events_control", "events_treated"]
    assert a[counts].tolist() == [300, 300, 60, 120]
    assert [a.control, a.treated, b.estimate] == pytest.approx([0.2, 0.4, 0], abs=0.003)
    assert a.se == pytest.approx(np.sqrt((0.2 * 0.8 + 0.4 * 0.6) / 300), rel=0.1)
    assert [a.nnt, a.nnt_lower, a.nnt_upper] == pytest.approx([5, 3.65, 7.9], rel=0.06)
    assert b.nnt_upper == np.inf and a.interaction_p_value < 0.001
    with pytest.raises(InputError, match=r"write 2 points as 0\.02"):
        forest.treatment_rule("lower", min_benefit=2)


@pytest.mark.parametrize("groups", [None, np.arange(1200) % 60])
def test_the_interaction_test_is_that_of_a_regression_of_the_scores(groups):
    x, y, w, _ = cohort("normal", n=1200, tau=lambda x: 0.15 * x[:, 4], confounding=0)
    y = y + w * np.sin(np.arange(1200) % 60)
    forest = ModelForest(n_estimators=10).fit(x, y, w, propensity=0.5, groups=groups)
    labels, scores = np.digitize(x[:, 4], [-0.5, 0.5]), forest.doubly_robust_scores()
    robust = {"cov_type": "cluster", "cov_kwds": {"groups": groups}}
    fit = sm.OLS(scores.treated - scores.control, np.eye(3)[labels]).fit(
        **({"cov_type": "HC1"} if groups is None else robust), use_t=True
    )
    table = forest.absolute_effects(by=labels)
    assert table.estimate.tolist() == pytest.approx(fit.params.tolist())
    expected = fit.f_test(np.diff(np.eye(3), axis=0)).pvalue
    assert np.log(table.interaction_p_value.iloc[0]) == pytest.approx(np.log(expected), rel=0.1)


def test_groups_that_lack_an_arm_or_a_label(survival):
    forest, _, _, w = survival
    labels = pd.Series(np.where(np.arange(4000) < 100, None, np.where(w == 1, "all treated", "x")))
    labels[2000:] = "mixed"
    table = forest.absolute_effects(1, by=labels).loc["survival at 1"]
    assert table.estimate.notna().to_dict() == {"all treated": False, "mixed": True, "x": False}
    assert table.interaction_p_value.isna().all()
    assert (table.n_control + table.n_treated).sum() == forest.overlap_.supported[100:].sum()


def test_curves_follow_the_truth_and_agree_with_each_horizon(survival):
    forest, x, y, w = survival
    curves = forest.survival_curves(level=0.999)
    for arm, name in enumerate(["control", "treated"]):
        truth = np.array([true_survival(x, arm, t).mean() for t in curves.index])
        assert np.abs(curves[name] - truth).max() < 0.035 and curves[name].is_monotonic_decreasing
        inside = (curves[f"{name}_lower"] < truth) & (truth < curves[f"{name}_upper"])
        assert inside.iloc[10:].all()
    assert (curves.difference_upper - curves.difference_lower).max() < 0.15
    several, one = forest.absolute_effects([1, 0.37]), forest.absolute_effects(1)
    pd.testing.assert_frame_equal(several.iloc[2:], one)
    assert forest.survival_curves([1]).difference[1] == pytest.approx(one.estimate.iloc[0])
    rows = forest.overlap_.supported
    assert one.events_treated.iloc[0] == np.sum(y.event & (y.time <= 1) & (w == 1) & rows)
    means = forest.doubly_robust_scores(1)[rows].mean()
    assert means.tolist() == pytest.approx(one.iloc[0][["control", "treated"]].tolist())


def test_restricted_means_of_tied_times_are_plain_means():
    random, w = np.random.default_rng(0), np.arange(2000) % 2
    time = np.ceil(random.exponential(2 + 2 * w))
    y, x = pd.DataFrame({"time": time, "event": 1}), random.normal(size=(2000, 2))
    forest = ModelForest("cox", n_estimators=5).fit(x, y, w, propensity=0.5, offset=0 * w)
    area = forest.absolute_effects(4).iloc[1]
    means = [time[w == arm].clip(max=4).mean() for arm in (0, 1)]
    assert [area.control, area.treated] == pytest.approx(means, abs=0.003)


def test_censoring_that_follows_the_prognosis_is_allowed_for_once(monkeypatch, tmp_path):
    random, w = np.random.default_rng(0), np.arange(6000) % 2
    x = random.normal(size=(6000, 2))
    time, end = random.exponential(np.exp(x[:, 0])), random.exponential(1.5 * np.exp(0.7 * x[:, 0]))
    y = pd.DataFrame({"time": np.minimum(time, end), "event": time < end})
    # The outcome model is wrong, so only the censoring model can remove a bias of 0.04.
    forest = ModelForest("cox", n_estimators=5).fit(x, y, w, propensity=0.5, offset=0 * w)
    found = forest.absolute_effects(1).iloc[0]
    assert (found.control + found.treated) / 2 == pytest.approx(np.mean(time > 1), abs=0.012)
    forest.save(tmp_path / "m")
    monkeypatch.delattr(survival_errors, "cross_fit_chance")
    assert load(tmp_path / "m").absolute_effects(1).iloc[0].equals(found)


def test_one_hazard_ratio_gives_unequal_gains_by_risk(survival):
    forest, x, _, _ = survival
    table = forest.risk_groups(horizon=0.5)
    quarters = np.array_split(x[np.argsort(-prognosis(x))], 4)
    control, treated = (
        np.array([true_survival(q, a, 0.5).mean() for q in quarters]) for a in (0, 1)
    )
    assert table.baseline.to_numpy() == pytest.approx(control, abs=0.04)
    assert (np.abs(table.estimate - (treated - control)) < 3 * table.se).all()
    assert table.se.max() < 0.045 and table.estimate[4] > table.estimate[1]
    assert table.hazard_ratio.to_numpy() == pytest.approx(np.exp(-0.7), abs=0.15)
    assert (table.hazard_ratio_lower < table.hazard_ratio).all()


def test_a_papers_method_keeps_the_propensity_limit():
    x, y, w, _ = cohort("normal", n=1000, confounding=2.5)
    default, naive = (
        ModelForest(method=m, n_estimators=10).fit(x, y, w) for m in ("calibrated", "naive")
    )
    assert default.overlap_.n_extreme > 50
    pd.testing.assert_frame_equal(naive.absolute_effects(), default.absolute_effects())


def test_a_papers_importance_is_of_its_own_predictions():
    x, y, w, _ = cohort("normal", n=1500, confounding=2)
    forest = ModelForest(method="naive", n_estimators=150).fit(x, y, w)
    new, other = np.random.default_rng(1).normal(size=(2, 2000, 5))
    changes = [forest.predict(np.where(row, other, new)) - forest.predict(new) for row in np.eye(5)]
    assert forest.importance_.sum() == pytest.approx(np.var(changes, axis=1).sum() / 2, rel=0.4)
    assert forest.record_.stacks == []


@pytest.mark.parametrize("family", ["normal", "cox"])
def test_missing_outcomes_are_weighted_for(family, tmp_path):
    x, y, w, truth = cohort(family, n=6000, tau=lambda x: 1.5 * (x[:, 4] > 0), confounding=0.5)
    observed = np.random.default_rng(1).random(6000) < expit(0.7 - 1.5 * np.sign(x[:, 4]) + w / 2)
    gappy = (
        y.astype(float).mask(pd.Series(~observed), axis=0)
        if family == "cox"
        else np.where(observed, y, np.nan)
    )
    horizon, forest = 1 if family == "cox" else None, ModelForest(family, n_estimators=10)
    with pytest.raises(InputError, match="missing"):
        forest.fit(x, gappy, w)
    complete_cases = forest.fit(x[observed], y[observed], w[observed]).absolute_effects(horizon)
    found = forest.fit(x, gappy, w, observed=observed).absolute_effects(horizon).iloc[0]
    if family == "cox":
        truth = np.exp(-np.exp(-prognosis(x) - truth)) - np.exp(-np.exp(-prognosis(x)))
    assert found.estimate == pytest.approx(truth.mean(), abs=3 * found.se)
    assert complete_cases.estimate.iloc[0] < truth.mean() - 4 * found.se
    assert found.n_control + found.n_treated == np.sum(observed & forest.overlap_.supported)
    assert (
        np.corrcoef(forest.oob_difference(horizon).estimate[~observed], truth[~observed])[0, 1]
        > 0.85
    )
    forest.save(tmp_path / "m")
    assert load(tmp_path / "m").absolute_effects(horizon).iloc[0].equals(found)
    assert forest.fit(x, y, w, observed=observed).absolute_effects(horizon).iloc[0].equals(found)


def test_gaps_in_the_outcome_hide_no_leak():
    x, y, w, _ = cohort("normal", n=300)
    observed = np.arange(300) % 3 > 0
    with pytest.raises(InputError, match="copies the outcome"):
        ModelForest().fit(np.c_[x, y], y, w, observed=observed)
    with pytest.raises(InputError, match="every arm"):
        ModelForest().fit(x, y, w, observed=w)


def test_covariates_are_ranked_by_what_they_explain():
    random = np.random.default_rng(0)
    x = random.normal(size=(3000, 150))  # more than the regression takes
    w = random.random(3000) < np.where(x[:, 120] > 0, 0.7, 0.3)
    y = x[:, 140] + 0.5 * np.abs(x[:, 7]) + random.normal(size=3000)
    nuisances = {"propensity": np.where(x[:, 120] > 0, 0.7, 0.3), "offset": x[:, 140]}
    table = ModelForest(n_estimators=5).fit(x, y, w, **nuisances).covariate_strength()
    assert table.index[:3].tolist() == ["x141", "x121", "x8"]
    assert table.outcome.iloc[:3].tolist() == pytest.approx([0.48, 0, 0.08], abs=0.04)
    assert table.treatment.iloc[:3].tolist() == pytest.approx([0, 0.14, 0], abs=0.04)


@pytest.mark.parametrize("family", ["normal", "binomial", "cox"])
def test_a_benchmark_removes_the_bias_of_an_equally_strong_confounder(family):
    x, y, w, _ = cohort(family, n=12000, tau=lambda x: -0.5)
    full, short = (ModelForest(family, n_estimators=5).fit(z, y, w) for z in (x, x[:, 1:]))
    horizon = 1 if family == "cox" else None
    table, bias = (
        short.sensitivity(3, horizon),
        full.average_effect().estimate - short.average_effect().estimate,
    )
    assert set(table.index) == {"x1", "x2", "x3"} and bias > 0.1
    assert table.bias.mean() == pytest.approx(bias, rel=0.3)
    assert table.tau.mean() == pytest.approx(-0.5, abs=0.1)
    before, after = (forest.absolute_effects(horizon).estimate.iloc[0] for forest in (short, full))
    assert table.difference.mean() == pytest.approx(after, abs=0.3 * abs(after - before))


@pytest.mark.parametrize("family", ["cox", "weibull"])
def test_an_event_is_not_rare_merely_because_most_are_censored(family):
    random, w = np.random.default_rng(0), np.arange(4000) % 2
    time, end = random.exponential(np.where(w, 2.0, 4.0)), random.exponential(0.35, 4000)
    y, x = (
        pd.DataFrame({"time": np.minimum(time, end), "event": time < end}),
        random.normal(size=(4000, 2)),
    )
    forest = ModelForest(family, n_estimators=5).fit(x, y, w, propensity=0.5, offset=0 * w)
    ratio = np.exp(-forest.average_effect().estimate)
    common = (1 - 0.5 ** np.sqrt(ratio)) / (1 - 0.5 ** np.sqrt(1 / ratio))
    assert y.event.mean() < 0.15 and forest.e_value()[0] == pytest.approx(e_value(common))


def test_bad_requests_are_named(survival):
    forest = survival[0]
    for arguments, message in [
        (dict(target="everyone"), "target must be one of"),
        (dict(horizon=[1, 1e9]), "at most"),
        (dict(horizon=[]), "0 values"),
        (dict(horizon="soon"), "not a number"),
        (dict(at_least=2), "ordinal"),
        (dict(by=np.arange(4000)), "4000 groups"),
        (dict(by=[1, 2]), "length 2"),
    ]:
        with pytest.raises(InputError, match=message):
            forest.absolute_effects(**arguments)
    with pytest.raises(InputError, match="one horizon"):
        forest.risk_groups(horizon=[0.5, 1])
    x, y, w, _ = cohort("weibull", form="interval", n=300)
    visits = ModelForest("weibull", n_estimators=5).fit(x, y, w)
    with pytest.raises(NotEstimable, match="interval censoring"):
        visits.treatment_rule("higher")
    assert "difference" not in visits.sensitivity() and len(visits.predict_difference(x)) == 300
