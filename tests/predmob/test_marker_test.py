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
