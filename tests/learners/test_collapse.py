"""Small arms and wide tables, where a model could fit every row. All data are made up."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

from tauforest import ModelForest
from tauforest.inputs.study import Study
from tauforest.learners.additive import AdditiveFitter
from tauforest.learners.branches.fitting import fit_branches
from tauforest.learners.nuisances import cross_fit_propensity
from tauforest.learners.options import FitOptions

pytestmark = pytest.mark.filterwarnings("ignore::tauforest.DataWarning")


@pytest.mark.parametrize(("treated", "controls", "p"), [(25, 475, 20), (40, 40, 30), (15, 20, 70)])
def test_one_effect_for_all_stays_so_in_a_small_arm(treated, controls, p):
    random, w = np.random.default_rng(0), np.repeat([1, 0], [treated, controls])
    x = random.normal(size=(w.size + 200, p))
    y = x[: w.size, 0] + w + random.normal(size=w.size)
    forest = ModelForest(n_estimators=100).fit(x[: w.size], y, w)
    for tau in forest.predict(x), forest.oob_effect_:
        assert tau.std() < 0.3
    lower, upper = forest.predict_interval(x)
    assert np.mean((lower < 1) & (upper > 1)) > 0.9


@pytest.mark.parametrize("family", ["normal", "binomial", "cox", "weibull", "transformation"])
def test_the_additive_model_of_a_wide_table_finds_the_signal_and_not_the_noise(family):
    random = np.random.default_rng(0)
    x, noise = random.normal(size=(80, 60)), np.log(random.exponential(size=80))
    latent = 1.5 * x[:, 0] + noise
    times = pd.DataFrame({"time": np.exp(latent.clip(max=0.5)), "event": 1 * (latent < 0.5)})
    y = {"binomial": latent > 0, "cox": times, "weibull": times}.get(family, latent)
    study = Study.build(x, y, np.arange(80) % 2, family=family)
    fitter = AdditiveFitter.prepare(study, np.zeros(80), 1.0, study.treated - 0.5)
    model, held_out = fitter.held_out(study.cluster, 0)
    for prognosis, effect in held_out.T, model.predict(random.normal(size=(80, 60))).T:
        assert prognosis.std() < 2.5 and effect.std() < 0.5
    assert np.corrcoef(held_out[:, 0], x[:, 0])[0, 1] > 0.85


def test_the_expected_dose_in_a_wide_table_does_not_repeat_the_dose():
    random = np.random.default_rng(0)
    x, noise = random.normal(size=(70, 100)), random.normal(size=70)
    dose = expit(x[:, 0] + noise / 2)
    study = Study.build(x, random.normal(size=70), None, dose=dose)
    expected = cross_fit_propensity(study, FitOptions(0))
    assert np.corrcoef(expected, x[:, 0])[0, 1] > 0.85
    assert np.corrcoef(expected, noise)[0, 1] < np.corrcoef(x[:, 0], noise)[0, 1] + 0.15


@pytest.mark.parametrize("noisy_arm", [0, 1])
def test_the_scatter_of_a_small_noisy_arm_is_not_taken_for_effects(noisy_arm):
    random, is_noisy = np.random.default_rng(0), np.arange(275) < 25
    x, w = random.normal(size=(275, 30)), 1 * (is_noisy == noisy_arm)
    y = x[:, 0] + w + random.normal(size=275) * np.where(is_noisy, 1, 0.2)
    study = Study.build(x, y, w)
    effect = fit_branches(study, True, FitOptions(0, effort=0.3)).model.predict(x)[1]
    assert effect.std() * study.outcome.y_scale < 0.3


def test_the_additive_model_keeps_many_clear_effects_in_a_small_arm():
    random, w = np.random.default_rng(0), 1 * (np.arange(230) < 30)
    x = random.normal(size=(230, 10))
    tau = x[:, :6].sum(axis=1) / 2
    study = Study.build(x, tau * (w - w.mean()) + random.normal(0, 0.3, 230), w)
    fitter = AdditiveFitter.prepare(study, np.zeros(230), w - w.mean())
    model = fitter.fit(study.used, 0, uncertainty=True)
    assert np.std(model.predict(x)[:, 0] * study.outcome.y_scale - tau) < 0.35
