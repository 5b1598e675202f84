"""The calibrated estimator and the answers built on it, against simulated truth."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from made_up import KINDS, cohort
from scipy.special import expit

from tauforest import ModelForest
from tauforest.inference.heterogeneity import joint_test
from tauforest.inference.sensitivity import e_value
from tauforest.learners.terms import TREND

pytestmark = pytest.mark.filterwarnings("ignore::tauforest.DataWarning")


def step(x):
    return 1.0 * (x[:, 4] > 0)


def prognosis(x):
    return -0.35 * x[:, :4].sum(axis=1)


def quick(x, y, w, family="normal", method="calibrated", **arguments):
    """A fit with the true nuisances of a randomised cohort without effect."""
    forest = ModelForest(family, method=method, n_estimators=40)
    return forest.fit(x, y, w, propensity=0.5, offset=prognosis(x), **arguments)


@pytest.fixture(scope="module")
def stepped():
    x, y, w, truth = cohort("normal", n=4000, tau=step)
    return ModelForest(n_estimators=100).fit(x, y, w), x, truth


@pytest.mark.parametrize(("family", "link", "form"), KINDS)
def test_every_family_follows_a_real_effect(family, link, form):
    x, y, w, truth = cohort(family, link, form, n=3000, tau=lambda x: 0.3 + 0.6 * np.tanh(x[:, 4]))
    forest = ModelForest(family, link, n_estimators=20).fit(x, y, w)
    lower, upper = forest.predict_interval(x)
    assert np.mean((forest.predict(x) - truth) ** 2) < 0.4 * truth.var()
    assert np.mean(upper - lower) < 3.5 * truth.std()  # narrower than the effects' own range
    assert np.mean((lower < truth) & (truth < upper)) > 0.85
    assert forest.heterogeneity_test().p_value < 0.01
    control, treated = forest.predict_outcomes(x[truth > 0.7][:50])
    assert ((treated - control).iloc[:, -1] > 0).all()


def test_noise_gives_almost_a_constant_and_honest_tests():
    spread, covered, rejected, gaps = [], [], [], []
    for seed in range(60):
        x, y, w, _ = cohort("normal", n=400, tau=lambda x: 0, seed=seed, confounding=0)
        forest = quick(x, y, w)
        effect, groups = forest.average_effect(), forest.benefit_groups(2)
        spread.append(forest.predict(x).std())
        covered.append(effect.lower < 0 < effect.upper)
        rejected.append(forest.heterogeneity_test().p_value < 0.05)
        gaps.append(groups.estimate.diff().iloc[-1] / np.hypot(*groups.se))
    assert np.mean(spread) < 0.05  # half of the overall effect's own standard error
    assert np.mean(covered) >= 0.88 and np.mean(rejected) <= 0.1
    assert abs(np.mean(gaps)) < 0.45  # groups formed out of bag come out reversed


def test_clusters_with_their_own_effects_widen_the_intervals():
    groups, covered, ratios = np.arange(900) % 30, [], []
    for seed in range(40):
        own = np.random.default_rng([1, seed]).normal(size=30)[groups]
        x, y, w, _ = cohort("normal", n=900, tau=lambda x, own=own: own, seed=seed, confounding=0)
        forest = quick(x, y - own / 2, w, groups=groups)
        effect, (lower, upper) = forest.average_effect(), forest.predict_interval(x)
        covered.append([effect.lower < 0 < effect.upper, np.mean((lower < 0) & (upper > 0))])
        ratios.append(effect.se / np.sqrt(1 / 30 + 4 / 900))
    assert (np.mean(covered, axis=0) >= 0.87).all()
    assert np.mean(ratios) == pytest.approx(1, abs=0.1)


def test_weights_choose_the_population_and_cost_precision():
    x, y, w, _ = cohort("normal", n=3000, tau=step, confounding=0)
    plain = quick(x, y, w).average_effect()
    weighted = quick(x, y, w, sample_weight=1 + 8 * step(x)).average_effect()
    assert weighted.estimate == pytest.approx(0.9, abs=0.12)
    assert weighted.se / plain.se == pytest.approx(np.sqrt(41) / 5, rel=0.1)


def test_projection_is_the_robust_regression_on_the_interactions():
    x, y, w, _ = cohort("normal", n=1500, tau=lambda x: x[:, 4], confounding=0)
    ours = quick(x, y, w).best_linear_projection(["x5", "x1"])
    terms = (w - w.mean())[:, None] * sm.add_constant(x[:, [4, 0]])
    theirs = sm.OLS(y - prognosis(x) - np.mean(y - prognosis(x)), terms).fit(cov_type="HC0")
    assert ours.estimate.to_numpy() == pytest.approx(theirs.params, abs=0.03)
    assert ours.se.to_numpy() == pytest.approx(theirs.bse, rel=0.12)


def test_subgroups(stepped):
    forest, x, _ = stepped
    given = forest.subgroup_effects(np.where(x[:, 4] > 0, "high", "low"))
    assert given.estimate.to_dict() == pytest.approx({"high": 1, "low": 0}, abs=0.15)
    assert forest.benefit_groups(2).estimate.tolist() == pytest.approx([0, 1], abs=0.2)
    assert forest.subgroup_effects(forest.record_.study.treated).estimate.isna().all()


def test_importance_ignores_prognosis(stepped):
    importance = stepped[0].importance_
    assert importance["x5"] == pytest.approx(0.25, rel=0.4)
    assert importance.drop("x5").max() < 0.02


def test_predicting_only_what_a_covariate_changes_gives_the_whole_prediction(stepped):
    record = stepped[0].record_
    stack, x, rows = record.stacks[0], record.study.x, np.arange(record.study.n)
    predict = stack.after_change(x, rows, 1)
    for j in range(x.shape[1]):
        changed = np.where(np.arange(x.shape[1]) == j, x[::-1], x)
        assert predict(changed, j) == pytest.approx(stack.predict(changed, rows, 1), abs=1e-5)


def test_the_papers_methods_get_intervals_around_their_own_estimates():
    x, y, w, truth = cohort("normal", tau=step)
    forest = ModelForest(method="naive", n_estimators=60).fit(x, y, w)
    lower, upper = forest.oob_interval()
    assert (
        np.mean(forest.oob_effect_ - truth) < -0.2
    )  # it is confounded, and its limits allow for that
    assert np.mean(upper - lower) < 2.5
    assert np.mean((lower < truth) & (truth < upper)) > 0.9
    assert forest.average_effect().estimate == pytest.approx(0.5, abs=0.12)


def test_risks_and_their_difference():
    x, y, w, _ = cohort("binomial", n=6000, tau=lambda x: 1)
    forest = ModelForest("binomial", n_estimators=20).fit(x, y, w)
    truth = [expit(prognosis(x) + arm) for arm in (0, 1)]
    for predicted, expected in zip(forest.predict_outcomes(x), truth, strict=True):
        assert np.abs(predicted.risk - expected).mean() < 0.03
    risk = forest.absolute_effects().loc["risk"]
    assert risk.estimate == pytest.approx(np.mean(truth[1] - truth[0]), abs=3 * risk.se)
    assert risk.se < 0.02


@pytest.mark.parametrize("family", ["normal", "ordinal", "poisson", "transformation"])
def test_absolute_effects_match_a_trial(family):
    x, y, w, _ = cohort(family, form="", n=5000)
    _, outcomes, arm, _ = cohort(family, form="", n=400_000, seed=1, confounding=0)
    outcomes = outcomes >= 1 if family == "ordinal" else outcomes
    first = ModelForest(family, n_estimators=20).fit(x, y, w).absolute_effects().iloc[0]
    assert first.estimate == pytest.approx(
        outcomes[arm == 1].mean() - outcomes[arm == 0].mean(), abs=3 * first.se
    )
    assert first.control == pytest.approx(outcomes[arm == 0].mean(), abs=3 * first.se)


@pytest.mark.parametrize("wrong", ["nothing", "propensity", "offset"])
@pytest.mark.parametrize(
    ("family", "form"), [("cox", "right"), ("weibull", "right"), ("cox", "entry")]
)
def test_survival_differences_survive_one_wrong_nuisance(family, form, wrong):
    x, y, w, _ = cohort(family, form=form, n=8000, tau=lambda x: 0.7, confounding=0.7)
    arguments = {"nothing": {}, "propensity": {"propensity": 0.5}, "offset": {"offset": 0 * w}}[
        wrong
    ]
    X = pd.DataFrame(x)
    X.attrs["as_is"] = True  # a propensity of 0.5 declares a trial, which this is not
    forest = ModelForest(family, n_estimators=10).fit(X, y, w, **arguments)
    result, t = forest.absolute_effects(horizon=1.0), np.linspace(0, 1, 101)
    curves = [np.exp(-np.outer(np.exp(-prognosis(x) - 0.7 * arm), t**2)) for arm in (0, 1)]
    gain = (curves[1] - curves[0]).mean(axis=0)
    assert result.estimate.tolist() == pytest.approx([gain[-1], np.trapezoid(gain, t)], abs=0.035)
    assert result.control.iloc[0] == pytest.approx(curves[0][:, -1].mean(), abs=0.035)


@pytest.mark.parametrize(
    ("family", "form"), [("cox", "right"), ("weibull", "right"), ("cox", "entry")]
)
def test_predicted_survival_curves_are_the_true_ones(family, form):
    x, y, w, _ = cohort(family, form=form, n=5000, tau=lambda x: 0.7, confounding=0.7)
    forest = ModelForest(family, n_estimators=10).fit(x, y, w)
    for arm, predicted in enumerate(forest.predict_outcomes(x, times=[0, 1])):
        assert (predicted[0] == 1).all()
        assert np.abs(predicted[1] - np.exp(-np.exp(-prognosis(x) - 0.7 * arm))).mean() < 0.03


def test_survival_difference_has_kaplan_meiers_error_without_covariate_effects():
    random = np.random.default_rng(0)
    w, time, end = np.arange(4000) % 2, *np.ceil(8 * random.exponential(size=(2, 4000)))
    y = pd.DataFrame({"time": np.minimum(time, end), "event": time <= end})
    forest = ModelForest("cox", n_estimators=10).fit(random.normal(size=(4000, 2)), y, w)
    result, estimates = forest.absolute_effects(horizon=6).iloc[0], []
    for arm in (0, 1):
        curve = sm.SurvfuncRight(y.time[w == arm], y.event[w == arm])
        estimates.append((curve.surv_prob[5], curve.surv_prob_se[5]))
    (control, first), (treated, second) = estimates
    assert [result.control, result.treated] == pytest.approx([control, treated], abs=0.006)
    assert result.se == pytest.approx(np.hypot(first, second), rel=0.05)


def test_e_values():
    assert e_value(3.9) == pytest.approx(7.26, abs=0.005)  # VanderWeele and Ding's example
    assert e_value(1 / 3.9) == pytest.approx(e_value(3.9))
    # With risks of 40% and 60% the risk ratio is 1.5, whose E-value they tabulate as 2.37.
    x, w = np.random.default_rng(0).normal(size=(2000, 5)), np.arange(2000) % 2
    y = 1 * (np.arange(2000) // 2 % 10 < 4 + 2 * w)
    forest = ModelForest("binomial", n_estimators=20).fit(x, y, w, propensity=0.5, offset=0 * w)
    assert forest.e_value()[0] == pytest.approx(2.37, abs=0.03)
    assert forest.e_value()[1] == pytest.approx(2.09, abs=0.05)  # the limit's risk ratio is 1.37
    assert quick(x, y + x[:, 0], w).e_value() is None


def test_questions_that_cannot_be_answered_are_refused(stepped):
    forest, x, _ = stepped
    for ask, message in [
        (lambda: forest.predict_interval(x, level=95), "level"),
        (lambda: forest.absolute_effects(horizon=1), "horizon"),
        (lambda: forest.predict_outcomes(x, times=[1]), "times"),
        (lambda: forest.best_linear_projection(["age"]), "'age'"),
        (lambda: forest.best_linear_projection(["x1", "x1"]), "repeat"),
        (lambda: forest.subgroup_effects([1, 2]), "length 2"),
    ]:
        with pytest.raises(ValueError, match=message):
            ask()


def test_a_shape_without_any_slope_does_not_cancel_the_evidence_of_another():
    assert joint_test({(TREND, 0): (3.5, 1e3), (TREND, 1): (0.0, 1e3)}).p_value < 0.002


def test_the_joint_p_value_holds_its_level_for_any_correlation_of_the_shapes():
    random = np.random.default_rng(0)
    for shared in 0, 0.5, 1:
        own, common = random.normal(size=(600, 12)), random.normal(size=(600, 1))
        each = np.sqrt(1 - shared) * own + np.sqrt(shared) * common
        tests = [joint_test({(TREND, j): (t, 1e6) for j, t in enumerate(row)}) for row in each]
        assert 0.025 < np.mean([test.p_value < 0.05 for test in tests]) < 0.085
