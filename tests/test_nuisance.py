"""Cross-fitted nuisances against simulated truth."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from made_up import cohort
from scipy.special import expit

from tauforest.inputs.study import Study
from tauforest.learners.nuisances import cross_fit_propensity
from tauforest.learners.options import FitOptions
from tauforest.learners.priors import PRIORS
from tauforest.nuisance import fit_arms, fit_propensity


@pytest.mark.parametrize(("n", "p"), [(100, 3), (100, 15), (500, 30)])
def test_a_coin_flip_gets_propensities_near_a_half(n, p):
    random = np.random.default_rng(0)
    for _ in range(3):
        propensity = fit_propensity(random.normal(size=(n, p)), random.integers(2, size=n))
        assert np.abs(propensity - 0.5).max() < 0.35 and propensity.std() < 1.5 / np.sqrt(n)


@pytest.mark.parametrize("stacked", [True, False])
def test_a_corner_of_three_thresholds_is_learnt(stacked):
    random = np.random.default_rng(0)
    x = random.normal(size=(4000, 4))
    truth = expit(4 * (x[:, :3] > 0).all(axis=1) - 1.5)
    study = Study.read(x, None, random.random(4000) < truth)
    error = np.mean((cross_fit_propensity(study, FitOptions(0, stacked=stacked)) - truth) ** 2)
    assert error < (0.05 if stacked else 0.25) * truth.var()


def test_boosting_takes_over_where_the_other_models_see_too_few_rows(monkeypatch):
    random = np.random.default_rng(0)
    x = random.normal(size=(4000, 4))
    truth = expit(4 * (x[:, :3] > 0).all(axis=1) - 1.5)
    w = random.random(4000) < truth
    monkeypatch.setattr(
        "tauforest.learners.branches.fitting.PRIORS", replace(PRIORS, branches_most_rows=40)
    )
    boosted = fit_propensity(x, w)
    monkeypatch.setattr("tauforest.learners.boosting.PRIORS", replace(PRIORS, most_rounds=0))
    assert np.mean((boosted - truth) ** 2) < 0.7 * np.mean((fit_propensity(x, w) - truth) ** 2)


def test_many_weak_confounders_are_not_shrunk_away():
    """What is left of the true log odds in W - propensity is what can bias an effect."""
    random = np.random.default_rng(0)
    x = random.normal(size=(800, 30))
    score = x.sum(axis=1) / np.sqrt(30)
    w = random.random(800) < expit(score)
    left = x.T @ (w - fit_propensity(x, w))
    assert left.mean() < 0.15 * (x.T @ (w - w.mean())).mean()


def test_threads_print_nothing(capfd):
    x, y, w, _ = cohort("normal", n=600)
    fit_arms(x, y, w, n_jobs=2)
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize("family", ["normal", "binomial", "poisson", "ordinal", "weibull", "cox"])
def test_the_arms_share_one_scale(family):
    x, y, w, truth = cohort(family, n=4000, tau=lambda x: 1 + x[:, 4] / 2)
    arms, mu = fit_arms(x, y, w, family), -0.35 * x[:, :4].sum(axis=1)
    assert np.var(arms[:, 0] - mu) < 0.05
    assert np.mean((arms[:, 1] - arms[:, 0] - truth) ** 2) < 0.08


def test_a_rows_own_outcome_hardly_reaches_its_prediction():
    x, y, w, _ = cohort("normal", n=300)
    before = fit_arms(x, y, w)
    y[0] += 25
    assert np.abs(fit_arms(x, y, w) - before)[0].max() < 0.02 * 25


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
