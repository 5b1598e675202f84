"""Cross-fitted nuisances against simulated truth."""

import numpy as np
import pandas as pd
import pytest
from made_up import cohort
from scipy.special import expit

from tauforest.nuisance import fit_arms, fit_propensity


def test_a_coin_flip_gets_propensities_near_a_half():
    random = np.random.default_rng(0)
    propensity = fit_propensity(random.normal(size=(500, 20)), random.integers(2, size=500))
    assert np.abs(propensity - 0.5).max() < 0.25 and propensity.std() < 0.06


def test_boosting_finds_what_the_additive_model_cannot(monkeypatch):
    random = np.random.default_rng(0)
    x = random.normal(size=(4000, 4))
    truth = expit(4 * (x[:, :3] > 0).all(axis=1) - 1.5)
    w = random.random(4000) < truth
    boosted = fit_propensity(x, w)
    monkeypatch.setattr("tauforest.learners.nuisances._MOST_ROUNDS", 0)
    assert np.mean((boosted - truth) ** 2) < 0.7 * np.mean((fit_propensity(x, w) - truth) ** 2)


@pytest.mark.parametrize("family", ["normal", "binomial", "poisson", "ordinal", "weibull", "cox"])
def test_the_arms_share_one_scale(family):
    x, y, w, truth = cohort(family, n=4000, tau=lambda x: 1 + x[:, 4] / 2)
    arms, mu = fit_arms(x, y, w, family), -0.35 * x[:, :4].sum(axis=1)
    assert np.var(arms[:, 0] - mu) < 0.05
    assert np.mean((arms[:, 1] - arms[:, 0] - truth) ** 2) < 0.08


def test_a_rows_own_outcome_does_not_reach_its_prediction():
    x, y, w, _ = cohort("normal", n=300)
    before = fit_arms(x, y, w)
    y[0] += 25
    change = np.abs(fit_arms(x, y, w) - before).max(axis=1)
    assert change[0] < 0.15 and change.max() > 3 * change[0]


def test_a_hospitals_habit_is_learnt_when_it_is_also_a_covariate():
    random = np.random.default_rng(0)
    hospital = random.integers(30, size=3000)
    habit = random.uniform(0.1, 0.9, 30)[hospital]
    X = pd.DataFrame({"hospital": pd.Categorical(hospital), "age": random.normal(size=3000)})
    w = random.random(3000) < habit
    assert np.corrcoef(fit_propensity(X, w, groups=hospital), habit)[0, 1] > 0.95


def test_weights_set_the_population():
    random = np.random.default_rng(0)
    x, w = random.normal(size=(2000, 3)), np.arange(2000) % 2
    assert fit_propensity(x, w, sample_weight=1 + 2 * w).mean() == pytest.approx(0.75, abs=0.02)
