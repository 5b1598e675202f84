"""Newton's method where rounding is all that is left to see."""

import numpy as np
import pytest

from tauforest.core import newton
from tauforest.core.layout import Model
from tauforest.core.likelihoods.glm import POISSON, glm


def poisson_fit(v, y, start):
    table = np.column_stack([np.ones(len(y)), np.zeros(len(y)), v, y])
    model = Model(np.array([float(POISSON)]), start, np.full(2, -np.inf), np.ones(2, bool))
    return newton.fit_table(glm, table, model)[:2]


def test_a_fit_that_starts_at_a_minimum_of_0_converges():
    for seed in range(500):
        random = np.random.default_rng(seed)
        v, y = random.normal(size=50), random.gamma(2, 1, 50)
        mu, tau = poisson_fit(v, y, np.zeros(2))[1]
        # At its minimum the loss is sum(y) - y . eta, which this factor on y brings to 0.
        shift = 1 - np.average(mu + tau * v, weights=y)
        status, theta = poisson_fit(v, y * np.exp(shift), np.array([mu + shift, tau]))
        assert status == newton.CONVERGED
        assert theta == pytest.approx([mu + shift, tau], abs=1e-5)
