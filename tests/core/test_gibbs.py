"""The sampler against a posterior that is small enough to enumerate."""

from itertools import product

import numpy as np
import pytest
from scipy.special import gammaln

from tauforest.core import gibbs


def test_the_posterior_mean_and_covariance():
    gram = np.array([[9.0, 0, 3, -2], [0, 4, 1, 1], [3, 1, 8, 4], [-2, 1, 4, 6]])
    target, bounds, kinds = np.array([6.0, -1, 7, 2]), np.array([0, 2, 3, 4]), np.array([0, 1, 1])
    variances, prior = np.array([[0, 0.1, 1], [0, 0.3, 2.0]]), np.array([[2, 1, 1], [1, 0.5, 0.5]])
    masses, means, squares = [], [], []
    for choice in product(range(3), repeat=3):  # each group's place on its grid
        spread = np.diag(np.repeat(variances[kinds, choice], np.diff(bounds)))
        counts = prior.copy()
        np.add.at(counts, (kinds, choice), 1)
        covariance = np.linalg.solve(np.eye(4) + spread @ gram, spread)
        mean, size = covariance @ target, np.linalg.slogdet(np.eye(4) + spread @ gram)[1]
        masses.append(np.exp(gammaln(counts).sum() + (target @ mean - size) / 2))
        means.append(mean)
        squares.append(covariance + np.outer(mean, mean))
    found, draws = gibbs.sample(
        gram, target, np.zeros(4), bounds, kinds, variances, prior, 100_000, np.uint64(1)
    )
    assert found == pytest.approx(np.average(means, 0, masses), abs=0.01)
    assert draws.T @ draws / len(draws) == pytest.approx(np.average(squares, 0, masses), abs=0.01)
