"""Outcomes whose noise is uneven, or has a few huge values."""

import numpy as np
import pytest

from tauforest import ModelForest
from tauforest.learners.variance import outlier_weights, relative_precision

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def test_the_precision_follows_a_standard_deviation_that_varies_twentyfold():
    random = np.random.default_rng(0)
    features = random.uniform(-1.5, 1.5, (5, 5000))
    precision = relative_precision(random.normal(0, np.exp(features[2])), features)
    assert np.std(np.log(precision) / 2 + features[2]) < 0.1


def test_outliers_do_not_hide_behind_a_larger_one():
    residual = np.append(np.random.default_rng(0).normal(size=1000), [10, 100])
    weights = outlier_weights(residual)
    assert (weights[:-2] == 1).all()
    assert np.sqrt(weights[-2:]) * residual[-2:] == pytest.approx(4, rel=0.15)


@pytest.mark.parametrize("link", ["identity", "log"])
def test_one_huge_cost_gives_nobody_a_wild_effect(link):
    random, n = np.random.default_rng(1), 2000
    X, w = random.normal(size=(n, 6)), 1 * (random.random(n) < 0.2)
    y = (random.random(n) < 0.4) * random.lognormal(0.5 * X[:, 0], 1)
    X[0, 1:3], w[0], y[0] = 3, 1, 300  # it adds 0.75 to the mean of the treated
    found = ModelForest("normal", link).fit(X, y, w).predict_difference(X)
    assert found.estimate.abs().max() < 6


def test_a_rare_subgroup_with_a_huge_effect_is_not_taken_for_outliers():
    random, n = np.random.default_rng(2), 2000
    X, w = random.normal(size=(n, 6)), random.integers(2, size=n)
    responds = X[:, 1] > 2
    forest = ModelForest().fit(X, random.normal(X[:, 0] + 8 * responds * w), w)
    assert forest.predict(X[responds]).mean() == pytest.approx(8, rel=0.15)


def test_quiet_patients_get_precise_effects_beside_noisy_ones():
    random, n = np.random.default_rng(3), 2000
    X, w = random.normal(size=(n, 6)), random.integers(2, size=n)
    tau = 0.5 * X[:, 1]
    forest = ModelForest().fit(X, random.normal(X[:, 0] + tau * w, np.exp(1.2 * X[:, 2])), w)
    assert np.sqrt(np.mean((forest.predict(X) - tau) ** 2)) < 0.15
