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
