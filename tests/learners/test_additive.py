"""The additive model on long and wide tables, where it thins rows and screens columns."""

import numpy as np
import pytest

from tauforest.inputs.study import Study
from tauforest.learners.additive import AdditiveFitter
from tauforest.learners.terms import Term


@pytest.mark.parametrize(("n", "p"), [(120_000, 3), (600, 300)], ids=["long", "wide"])
def test_a_large_table_gives_the_true_function(n, p):
    random = np.random.default_rng(0)
    x = random.normal(size=(n, p))
    truth = x[:, -1] + np.abs(x[:, 1])
    study = Study.build(x, truth + random.normal(size=n) / 2, random.integers(2, size=n))
    model = AdditiveFitter.prepare(study, np.zeros(n), 1.0).fit(study.used, 0)
    assert len(model.coefficients) < 500
    assert np.var(model.predict(x)[:, 0] * study.outcome.y_scale - truth) < 0.03


def test_a_covariate_that_alternates_keeps_its_term_in_a_long_table():
    values = np.arange(40_000) % 2.0
    columns = Term.learn(values, 0).at(values)
    assert abs(np.corrcoef(columns[:, 0], values)[0, 1]) == pytest.approx(1)


def test_copies_of_a_row_are_held_out_together():
    """Noise that a cluster's own rows have fitted must not come back as its held-out prediction."""
    random, cluster = np.random.default_rng(0), np.arange(1600) // 8
    x, y = random.normal(size=(200, 10))[cluster], random.normal(size=200)[cluster]
    study = Study.build(x, y, cluster % 2, groups=cluster)
    model, held_out = AdditiveFitter.prepare(study, np.zeros(1600), 1.0).held_out(cluster, 0)
    assert np.corrcoef(model.predict(x)[:, 0], y)[0, 1] > 0.35
    assert np.corrcoef(held_out[:, 0], y)[0, 1] < 0.15
