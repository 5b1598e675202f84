"""The marker test where treatment follows rules that no regression on trends can."""

import numpy as np
import pytest
from scipy.special import expit

from tauforest.predmob.marker_test import marker_p_values
from tauforest.predmob.problem import MarkerProblem
from tauforest.studies.audit.cohorts import COHORTS


@pytest.mark.parametrize(
    ("name", "strength"), [("guideline", 2.0), ("skewed_laboratory", 1.0), ("uneven_weights", 1.0)]
)
def test_no_marker_is_found_where_the_effect_is_constant(name, strength):
    least = []
    for seed in range(15):
        random = np.random.default_rng(seed)
        patients = COHORTS[name].draw(random)
        w = random.binomial(1, expit(patients.logit))
        y = random.normal(strength * patients.prognosis + 0.3 * w)
        problem = MarkerProblem.read("normal", patients.X, y, w, sample_weight=patients.weight)
        least.append(marker_p_values(problem, seed).min())
    assert np.sum(np.less(least, 0.05)) <= 3


def test_a_right_logistic_model_of_binary_confounders_is_left_alone(monkeypatch):
    random = np.random.default_rng(0)
    x = random.integers(2, size=(1000, 6))
    w = random.binomial(1, expit(x[:, 0] - x[:, 1]))
    problem = MarkerProblem.read("normal", x, random.normal(x[:, 0] + 0.5 * w * x[:, 2]), w)
    found = marker_p_values(problem, 0)
    monkeypatch.setattr("tauforest.predmob.marker_test._learnt_log_odds", lambda *_: [])
    assert found.tolist() == marker_p_values(problem, 0).tolist() and found.argmin() == 2
