"""Patients' absolute differences where the family's scale, or proportional hazards, is wrong."""

from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import integrate, special, stats

from tauforest import ModelForest, load, pool
from tauforest.errors import NotEstimable
from tauforest.fit.fit import Choice, Fit
from tauforest.inference.measures import choose_measure
from tauforest.inference.recalibration import prior
from tauforest.inference.recalibration.periods import Periods, slopes
from tauforest.inputs.study import Study
from tauforest.inputs.treatment import Pair
from tauforest.learners.priors import PRIORS

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

TURN, EARLY, LATE, RIVAL = 0.5, 3.0, 0.4, 0.3  # the hazard ratio is EARLY until TURN, then LATE


def incidence(rate, is_treated, time, rival):
    """By `time`, at the untreated hazard `rate` and a competing hazard `rival`."""
    total, left = 0.0, 1.0
    for ratio, span in (EARLY, min(time, TURN)), (LATE, max(time - TURN, 0)):
        hazard = rate * ratio**is_treated
        ended = left * -np.expm1(-(hazard + rival) * span)
        total, left = total + ended * hazard / (hazard + rival), left - ended
    return total


@cache
def crossing(design):
    """A fit, its covariates, and the true difference by time. The sick are treated more."""
    random, n = np.random.default_rng(len(design)), 4000
    X, rival = random.normal(size=(n, 4)), RIVAL * (design == "causes")
    rate = 0.25 * np.exp(0.6 * X[:, 0] - 0.3 * X[:, 1])
    w = 1 * (random.logistic(0.6 * X[:, 0] - 0.5) > 0)
    first, limit = rate * EARLY**w, random.exponential(size=n)
    event = np.where(limit < first * TURN, limit / first, 0)
    event += (event == 0) * (TURN + (limit - first * TURN) / (rate * LATE**w))
    times = np.array([random.uniform(1, 6, n), event, random.exponential(1 / (rival + 1e-9), n)])
    y, options = pd.DataFrame({"time": times.min(axis=0), "event": times.argmin(axis=0)}), {}
    rows, family = np.ones(n, bool), design if design in ("weibull", "transformation") else "cox"
    if design == "causes":
        options = {"cause": 1}
    elif design == "late entry":
        y["entry"] = random.uniform(-0.6, 0.6, n).clip(0)
        rows = (y.entry < y.time).to_numpy()
    elif design == "case-cohort":
        rows = (y.event == 1).to_numpy() | (random.random(n) < 0.5)
        options = {"sample_weight": 2 - y.event[rows].to_numpy()}
    elif design == "three arms":
        w = np.where(w, "drug", random.choice(["none", "placebo"], n))
        options = {"control": "none"}
    forest = ModelForest(family, n_estimators=100).fit(X[rows], y[rows], w[rows], **options)

    def truth(time):
        gap = incidence(rate, 1, time, rival) - incidence(rate, 0, time, rival)
        return gap if rival else -gap

    return forest, X, truth


DESIGNS = ["cox", "weibull", "transformation", "causes", "late entry", "case-cohort", "three arms"]


@pytest.mark.parametrize("design", DESIGNS)
def test_early_harm_and_late_benefit_are_both_found(design):
    forest, X, truth = crossing(design)
    covered = []
    for time in 0.5, 4:
        found = forest.predict_difference(X, time, arm="drug" if "arms" in design else None)
        assert found.estimate.mean() == pytest.approx(truth(time).mean(), abs=0.07)
        covered.append((found.lower < truth(time)) & (truth(time) < found.upper))
    assert np.mean(covered) > 0.7
    assert abs(truth(0.5).mean() - truth(4).mean()) > 0.15


def test_the_sicker_patients_lose_most_early_on():
    forest, _, truth = crossing("cox")
    assert np.corrcoef(forest.oob_difference(0.5).estimate, truth(0.5))[0, 1] > 0.8
    assert forest.ranking("higher", 0.5).autoc.lower > 0


def test_several_arms_have_one_outcome_each_whatever_they_are_compared_with():
    forest, X, _ = crossing("three arms")
    drug, placebo = (forest.predict_difference(X[:50], 1, arm=arm) for arm in ("drug", "placebo"))
    between = forest.predict_difference(X[:50], 1, arm="drug", versus="placebo")
    np.testing.assert_allclose(drug.control, placebo.control)
    np.testing.assert_allclose(between.estimate, drug.estimate - placebo.estimate, atol=1e-9)


@pytest.mark.parametrize("design", ["cox", "weibull", "causes"])
def test_a_curve_has_each_time_s_difference_and_the_area_under_it(design):
    forest, X, truth = crossing(design)
    patients, times = X[:3], np.linspace(0.02, 3, 150)
    curves = forest.predict_curves(patients, [1, 3])
    at_end = curves.xs(3, level="time")
    np.testing.assert_allclose(at_end.iloc[:, :5], forest.predict_difference(patients, 3))
    control, treated = (side.to_numpy() for side in forest.predict_outcomes(patients, times))
    area = integrate.trapezoid(np.pad(treated - control, ((0, 0), (1, 0))), dx=0.02)
    np.testing.assert_allclose(at_end.area, area, atol=0.005)
    assert (np.diff(treated) * (1 if design == "causes" else -1) >= -1e-4).all()

    true_area = integrate.trapezoid(
        [truth(t)[:300] for t in np.linspace(0, 1, 51)], dx=0.02, axis=0
    )
    found = forest.predict_curves(X[:300], 1)
    assert np.mean((found.area_lower < true_area) & (true_area < found.area_upper)) > 0.7


def test_curves_keep_the_rows_labels_and_are_pooled_and_stored(tmp_path):
    forest, X, _ = crossing("cox")
    patients = pd.DataFrame(X[:2], ["b", "a"], forest.feature_names_in_).rename_axis("id")
    curves = forest.predict_curves(patients)
    assert curves.index.names == ["id", "time"] and curves.columns.name == "survival"
    assert curves.index.get_level_values("id").tolist() == ["b"] * 20 + ["a"] * 20
    forest.save(tmp_path / "model")
    again = load(tmp_path / "model")
    pd.testing.assert_frame_equal(again.predict_curves(patients), curves)
    pd.testing.assert_frame_equal(pool([forest, again]).predict_curves(patients), curves)
    with pytest.raises(NotEstimable, match="time to an event"):
        fixed_difference("binomial")[0].predict_curves(X)


@cache
def fixed_difference(family, n=8000):
    """Treatment adds 0.1 to everyone's mean, or to their chance of the top level alone."""
    random = np.random.default_rng(len(family) + n)
    X = random.normal(size=(n, 4))
    w = 1 * (random.logistic(0.8 * X[:, 0] - 1) > 0)
    mean, place = 0.02 + 0.5 * special.expit(2 * X[:, 0] - 2) + 0.1 * w, random.random(n)
    levels = np.where(place < mean, 2, 1 * (place < 0.7))
    y, options = {
        "binomial": (1 * (place < mean), {}),
        "poisson": (random.poisson(mean * (1 + 3 * place)), {"exposure": 1 + 3 * place}),
        "normal": (random.gamma(2, mean / 2), {}),
        "ordinal": (levels, {}),
        "transformation": (levels + random.random(n), {}),
    }[family]
    link = "log" if family == "normal" else None
    return ModelForest(family, link, n_estimators=100).fit(X, y, w, **options), X


@pytest.mark.parametrize("family", ["binomial", "poisson", "normal", "ordinal", "transformation"])
def test_the_patients_mean_is_that_of_the_doubly_robust_scores(family):
    forest, X = fixed_difference(family)
    for asked in [{"at_least": 1}, {"at_least": 2}] if family == "ordinal" else [{}]:
        found, overall = forest.predict_difference(X, **asked), forest.absolute_effects(**asked)
        assert abs(found.estimate.mean() - overall.estimate.iloc[0]) < 3 * overall.se.iloc[0]
    if family not in ("ordinal", "transformation"):
        assert np.sqrt(np.mean((found.estimate - 0.1) ** 2)) < 0.03
    if family == "ordinal":
        for chances in forest.predict_outcomes(X):
            assert (chances >= 0).all(axis=None) and np.allclose(chances.sum(axis=1), 1)


def test_a_constant_risk_difference_is_found_better_than_by_odds_ratios():
    errors = []
    for n in range(2000, 2006):
        forest, X = fixed_difference("binomial", n)
        fits = forest.fit_, Fit(replace(forest.record_, recalibration=None), 1)
        risk = choose_measure(forest.fit_.study)
        errors.append([fit.predictions(X, Choice(Pair())).difference(risk) - 0.1 for fit in fits])
    refitted, plain = np.mean(np.hstack(errors) ** 2, axis=1)
    assert refitted < 0.7 * plain


@pytest.mark.parametrize(
    ("design", "is_area", "cause"),
    [
        ("cox", 0, 0),
        ("cox", 1, 0),
        ("causes", 0, 0),
        ("causes", 0, 1),
        ("causes", 1, 1),
        ("", 0, 0),
    ],
)
def test_a_measure_s_slopes_are_its_numerical_derivatives(design, is_area, cause):
    forest, X, *_ = crossing(design) if design else fixed_difference("transformation")
    measure = choose_measure(forest.fit_.study, 2 if design else None)
    measure = measure.area if is_area else measure
    models, etas = forest.fit_.predictions(X[:20], Choice(Pair()))._under(1)
    found, before = slopes(measure, models, etas, cause), measure.predicted(models, etas)
    for period, step in enumerate(1e-6 * np.eye(len(found))):
        moved = list(models)
        moved[cause] = replace(models[cause], means=models[cause].means + step[:, None])
        expected = (measure.predicted(moved, etas) - before) / 1e-6
        np.testing.assert_allclose(found[period], expected, atol=0.08 * np.abs(found).max())


@pytest.mark.parametrize("link", ["logit", "probit", "cloglog"])
def test_under_the_true_model_each_level_is_reached_as_often_as_expected(link):
    random, n = np.random.default_rng(0), 40_000
    eta, y = random.normal(size=n), random.logistic(size=n)
    y = {"logit": y, "probit": random.normal(size=n), "cloglog": np.log(random.exponential(size=n))}
    study = Study.build(
        eta[:, None], np.digitize(eta + y[link], [-1, 0, 2]), np.arange(n) % 2, "ordinal", link
    )
    model, periods = (
        study.outcome.family.distribution(study.outcome, study.weight, eta),
        Periods.of(study),
    )
    amount, exposure, *_ = periods.observed(model, eta)
    for rows in eta < 0, eta > 0:
        surplus = (amount - exposure * periods.means(model, eta))[:, rows].sum(axis=1)
        assert (np.abs(surplus) < 3 * np.sqrt(amount[:, rows].sum(axis=1))).all()


@settings(max_examples=15, deadline=None, derandomize=True)
@given(st.integers(0, 1000), st.integers(1, 4))
def test_the_posterior_is_that_of_a_mixture_of_regressions(seed, n_periods):
    random, n = np.random.default_rng(seed), 8
    columns, y = random.normal(size=(2, n_periods, n, 3)), random.normal(size=(n_periods, n))
    gram, slope = columns.mT @ columns, np.einsum("spia,pi->spa", columns, y)
    expected, parts = np.tile([0, 1, 0], n_periods), []
    for scale, scale_chance in enumerate(PRIORS.scale_chances):
        design = np.einsum("pq,pia->piqa", np.eye(n_periods), columns[scale]).reshape(y.size, -1)
        place = np.eye(2)[:, [scale]]
        for chance, covariance in prior._accounts(n_periods, 0.4):
            marginal = design @ covariance @ design.T + np.eye(y.size)
            gain = covariance @ design.T @ np.linalg.inv(marginal)
            mean = expected + gain @ (y.ravel() - design @ expected)
            squares = covariance - gain @ design @ covariance + np.outer(mean, mean)
            density = stats.multivariate_normal.pdf(y.ravel(), design @ expected, marginal)
            weight = scale_chance * chance * density
            parts.append((weight, np.kron(place[:, 0], mean), np.kron(place @ place.T, squares)))
    weights, means, squares = zip(*parts, strict=True)
    mean, found = np.average(means, 0, weights), prior.posterior(gram, slope, 0.4)
    np.testing.assert_allclose(found.mean, mean, atol=1e-8)
    covariance = np.average(squares, 0, weights) - np.outer(mean, mean)
    np.testing.assert_allclose(found.covariance, covariance, atol=1e-8)


def test_survival_is_right_where_times_are_whole_years():
    random, n = np.random.default_rng(0), 4000
    X, w = random.normal(size=(n, 3)), random.integers(2, size=n)
    rate = np.exp(0.5 * X[:, 0] - 0.5 * w)
    time = np.ceil(random.exponential(1 / rate))
    y = pd.DataFrame({"time": time.clip(max=4), "event": time <= 4})
    found = ModelForest("cox", n_estimators=100).fit(X, y, w).predict_difference(X, 1)
    for arm, side in enumerate(["control", "treated"]):
        assert found[side].mean() == pytest.approx(np.exp(-rate[w == arm]).mean(), abs=0.03)
