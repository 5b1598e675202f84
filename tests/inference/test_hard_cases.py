"""Made-up cohorts on which an estimator is easily, and confidently, wrong."""

import numpy as np
import pandas as pd
import pytest
from constant import fit_constant
from scipy.special import expit

from tauforest import FitWarning, ModelForest, NotEstimable
from tauforest.studies.audit.cohorts import COHORTS

pytestmark = pytest.mark.filterwarnings("ignore::tauforest.DataWarning")


def trial(n, seed=0):
    """Four covariates, a coin flip, and a normal outcome with the effect 0.5."""
    random = np.random.default_rng(seed)
    x, w = random.normal(size=(n, 4)), random.integers(2, size=n)
    return x, x[:, 0] + 0.5 * w + random.normal(size=n), w, random


def fit(x, y, w, family="normal", link=None, **more):
    return ModelForest(family, link, n_estimators=100).fit(x, y, w, **more)


@pytest.mark.parametrize(("name", "limit"), [("guideline", 0.04), ("worst_organ", 0.06)])
def test_treatment_by_rule_leaves_little_bias(name, limit):
    """Against the estimate from the true nuisances, which has the same noise and no bias."""
    gaps = []
    for seed in range(3):
        random = np.random.default_rng(seed)
        patients = COHORTS[name].draw(random)
        chance = expit(patients.logit)
        w, noise = random.binomial(1, chance), random.normal(size=chance.size)
        best = 0.3 + (w - chance) @ noise / np.sum((w - chance) ** 2)
        forest = fit(patients.X, patients.prognosis + 0.3 * w + noise, w)
        gaps.append(forest.average_effect().estimate - best)
    assert abs(np.mean(gaps)) < limit


def test_a_shift_does_not_depend_on_the_outcomes_scale():
    x, y, w, _ = trial(600)
    y[0] = y.max() + 0.1
    forests = [
        fit(x, values, w, "transformation")
        for values in (y, np.exp(2 * y), np.where(y == y.max(), 1e6, y))
    ]
    effect = forests[0].average_effect()
    assert effect.lower < 0.5 < effect.upper and effect.se < 0.1
    for forest in forests[1:]:
        assert forest.average_effect().estimate == pytest.approx(effect.estimate)
        assert forest.predict(x) == pytest.approx(forests[0].predict(x))


def test_costs_with_zeros_and_a_heavy_tail_give_the_ratio_of_means():
    x, _, w, random = trial(1000)
    cost = (random.random(1000) < 0.3) * random.lognormal(7 + 0.5 * x[:, 0] + 0.4 * w, 1.3)
    effect = fit(x, cost, w, link="log").average_effect()
    assert effect.lower < 0.4 < effect.upper and effect.upper - effect.lower < 1.6


def test_one_heavy_row_gives_no_confident_answer():
    x, y, w, _ = trial(600)
    y[0] += 2 * (1 - 2 * w[0])  # it points the wrong way
    effect = fit(x, y, w, sample_weight=np.where(np.arange(600), 1, 1000)).average_effect()
    assert effect.df < 1.5  # that row is all but the whole sample
    assert effect.lower < 0.5 < effect.upper and effect.upper - effect.lower > 4


@pytest.mark.parametrize("n_events", [1, 3, 10])
def test_events_in_one_arm_allow_no_test_and_no_interval(n_events):
    x, _, w, _ = trial(600)
    died = np.isin(np.arange(600), np.flatnonzero(w == 0)[:n_events])
    with pytest.warns(FitWarning, match="no maximum"):
        forest = fit(x, died, w, "binomial")
    with pytest.raises(NotEstimable, match="too few to test"):
        forest.heterogeneity_test()
    effect = forest.average_effect()
    assert effect.penalised and not np.isfinite(effect.upper)
    # Adding half an event to each arm gives a log odds ratio of -log(2 n_events + 1).
    assert effect.estimate == pytest.approx(-np.log(2 * n_events + 1), abs=1.0)
    assert forest.predict(x) == pytest.approx(effect.estimate)


def test_eight_hospitals_can_show_that_the_sexes_differ():
    random = np.random.default_rng(0)
    X = pd.DataFrame(random.normal(size=(3000, 6))).assign(male=random.integers(2, size=3000))
    hospital, w = random.integers(8, size=3000), random.integers(2, size=3000)
    hazard = np.exp(random.normal(0, 0.3, 8)[hospital]) * np.where(X.male, 2.0, 0.4) ** w
    time, end = random.exponential(1 / hazard), random.exponential(2, 3000)
    y = pd.DataFrame({"time": np.minimum(time, end), "event": time <= end})
    forest = fit(X, y, w, "cox", groups=hospital, propensity=0.5)
    assert forest.heterogeneity_test().p_value < 0.01


def test_the_test_is_neither_bold_nor_timid():
    """With the true nuisances and one tree, since no fitted effect enters the test."""
    p_values = []
    for seed in range(60):
        x, y, w, _ = trial(240, seed)
        groups = np.arange(240) % 8 if seed % 2 else None
        forest = ModelForest(n_estimators=1)
        forest.fit(x, y, w, propensity=0.5, offset=x[:, 0], groups=groups)
        p_values.append(forest.heterogeneity_test().p_value)
    assert np.mean(np.less(p_values, 0.05)) <= 0.12 and np.mean(np.greater(p_values, 0.9)) <= 0.25
    assert 0.35 < np.mean(p_values) < 0.65


def test_one_patients_missing_age_proves_nothing():
    x, y, w, _ = trial(500)
    x[0, 1] = np.nan
    table = fit(x, y, w).best_linear_projection(["x2"])
    (missing,) = table.filter(like="missing", axis=0).itertuples()
    assert (missing.lower, missing.upper) == (-np.inf, np.inf)
    assert table.loc["x2", "se"] < 0.12


def test_weighted_controls_keep_their_overlap():
    x, y, w, _ = trial(1500)
    assert fit(x, y, w, sample_weight=np.where(w, 1, 50)).overlap_.supported.mean() > 0.99


def test_many_small_hospitals_that_treat_nobody_lack_overlap():
    x, y, _, random = trial(1500)
    hospital = np.arange(1500) % 100
    w = (random.random(1500) < 0.35) & (hospital >= 40)
    X = pd.DataFrame(x).assign(hospital=pd.Categorical(hospital))
    supported = fit(X, y, w).overlap_.supported
    assert not supported[hospital < 40].any() and supported[hospital >= 40].mean() > 0.9


def test_crude_and_adjusted_intervals_have_the_same_degrees_of_freedom():
    x, y, w, _ = trial(600)
    groups = np.arange(600) % 6
    effects = fit_constant(y, w, groups=groups).effect, fit(x, y, w, groups=groups).average_effect()
    for effect in effects:  # t with 5 degrees of freedom
        assert (effect.upper - effect.estimate) / effect.se == pytest.approx(2.57, abs=0.05)


def test_noisy_patients_are_not_taken_for_ones_who_benefit():
    errors, ratios = [], []
    for seed in range(4):
        x, y, w, random = trial(1200, seed)
        noisy = x[:, 1] > 1
        forest = fit(x, y + 4 * noisy * random.normal(size=1200), w, propensity=0.5)
        errors.append(forest.predict(x).std())
        lower, upper = forest.predict_interval(x)
        ratios.append(np.mean((upper - lower)[noisy]) / np.mean((upper - lower)[~noisy]))
    assert np.mean(errors) < 0.15 and np.mean(ratios) > 1


def test_the_seed_hardly_matters():
    x, y, w, _ = trial(400)
    forests = [ModelForest(random_state=seed).fit(x, y, w) for seed in range(3)]
    effects = [forest.average_effect() for forest in forests]
    assert np.std([effect.estimate for effect in effects], ddof=1) < 0.1 * effects[0].se
    assert np.std([f.predict(x) for f in forests], axis=0, ddof=1).mean() < 0.3 * effects[0].se
