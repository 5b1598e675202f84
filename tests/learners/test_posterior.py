"""Held-out predictions from a posterior, against fitting again without the rows."""

import numpy as np
import pytest

from tauforest.learners.posterior import Posterior, left_out
from tauforest.learners.variance import relative_precision
from tauforest.learners.working import Quadratic


def ridge(x, y):
    covariance = np.linalg.inv(x.T @ x + np.eye(x.shape[1]))
    return covariance @ x.T @ y, np.linalg.cholesky(covariance)


@pytest.mark.parametrize(("size", "share_left"), [(1, 1e-6), (5, 0.1)])
def test_leaving_out_matches_a_ridge_regression_without_the_cluster(size, share_left):
    random, cluster = np.random.default_rng(0), np.arange(200) // size
    x = random.normal(size=(200, 12))
    x -= x.mean(axis=0)
    y = x[:, 0] + random.normal(size=200)
    beta, root = ridge(x, y)
    found = left_out(
        lambda rows: Posterior((x[rows] @ beta)[None], (x[rows] @ root)[None]),
        np.ones((1, 200)),
        Quadratic(x @ beta, y - x @ beta, np.ones(200)),
        cluster,
    )[0]
    refitted = [x[i] @ ridge(x[cluster != k], y[cluster != k])[0] for i, k in enumerate(cluster)]
    assert np.std(found - refitted) < share_left * np.std(x @ beta - refitted)


def test_a_nearly_exact_fit_of_noise_does_not_pass_for_a_prediction():
    random = np.random.default_rng(0)
    x, y = random.normal(size=(40, 50)) / 2, random.normal(size=40)
    beta, root = ridge(x, y)
    held_out = left_out(
        lambda rows: Posterior((x[rows] @ beta)[None], (x[rows] @ root)[None]),
        np.ones((1, 40)),
        Quadratic(x @ beta, y - x @ beta, np.ones(40)),
        np.arange(40),
        np.zeros(40, int),
    )[0]
    refitted = [x[i] @ ridge(np.delete(x, i, 0), np.delete(y, i))[0] for i in range(40)]
    refitted = np.clip(refitted, min(x @ beta), max(x @ beta))
    assert np.std(held_out - refitted) < 0.1 * np.std(x @ beta - refitted)


def test_uneven_noise_is_found_and_even_noise_is_left_alone():
    random = np.random.default_rng(0)
    features, noise = random.normal(size=(20, 2000)), random.standard_t(5, 2000)
    assert (relative_precision(noise, features) == 1).all()
    log_sd = 0.25 * features[3] - 0.2 * features[7]
    found = -np.log(relative_precision(noise * np.exp(log_sd), features)) / 2
    assert np.std(found - log_sd) < 0.3 * log_sd.std()
