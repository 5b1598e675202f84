"""The bound on a confounder's bias, against sensemakr and against least squares."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from scipy.special import expit

from tauforest import ModelForest, pool
from tauforest.inference.sensitivity import confounder_like

pytestmark = pytest.mark.filterwarnings("ignore::tauforest.DataWarning")


def cohort(of_treatment, of_outcome, n=1500):
    """Age has these coefficients in the log odds of treatment and in the outcome."""
    random = np.random.default_rng(0)
    table = pd.DataFrame(random.normal(size=(n, 3)), columns=["age", "bmi", "noise"])
    table["bmi"] += 0.4 * table["age"]
    table["w"] = 1 * (random.random(n) < expit(of_treatment * table["age"] + 0.3 * table["bmi"]))
    table["y"] = random.normal(table["w"] + of_outcome * table["age"] + 0.5 * table["bmi"])
    return table


def fit(table, family="normal"):
    X = table.drop(columns=["w", "y"])
    return ModelForest(family, n_estimators=5).fit(X, table["y"], table["w"])


# From PySensemakr 0.0.8 for y ~ w + age + bmi + noise, with age as the benchmark: its partial
# R-squared values with outcome and treatment, the bias at kd = 1, the factor on the standard error,
# and the kd whose bias is the whole estimate.
SENSEMAKR = {
    (0.4, 0.4): [0.109, 0.02123, 0.1129, 0.9445, 8.02],
    (0.9, 1.5): [0.6283, 0.09682, 0.7779, 0.0, 1.48],
    (1.6, 0.5): [0.1369, 0.2347, 0.9029, 1.006, 1.038],
    (2.2, 0.3): [0.04799, 0.3344, 1.052, 1.306, 0.94],
}


@pytest.mark.parametrize(("coefficients", "expected"), SENSEMAKR.items())
def test_the_bound_is_sensemakr_s(coefficients, expected):
    forest, (*r2, bias, widening, multiple) = fit(cohort(*coefficients)), expected
    age, effect = forest.sensitivity().loc["age"], forest.average_effect()
    found = age[["outcome_r2", "treatment_r2", "bias", "multiple_to_null"]]
    assert found.tolist() == pytest.approx([*r2, bias, multiple], rel=0.05)
    assert age["tau"] == pytest.approx(effect.estimate - bias, abs=0.05 * bias)
    width = (age["tau_upper"] - age["tau_lower"]) / (effect.upper - effect.lower)
    assert width == pytest.approx(max(widening, 1), rel=0.02)


@pytest.mark.parametrize(
    ("multiple", "expected"),
    [(0.5, (0.08725, 0.125)), (2, (0.4428, 0.5)), (3, (0.9771, 0.75))],
)
def test_confounders_several_times_as_strong_are_sensemakr_s(multiple, expected):
    """From its `ovb_partial_r2_bound`."""
    assert confounder_like(0.1, 0.2, multiple) == pytest.approx(expected, rel=1e-3)


def test_a_curved_benchmark_is_as_strong_as_least_squares_finds_it():
    table = cohort(0.8, 0.6)
    true_model = smf.ols("y ~ w + age + bmi", table).fit()
    table["age"] = np.sqrt(table["age"] - table["age"].min()) * np.sign(table["noise"])
    age = fit(table.drop(columns="noise")).sensitivity().loc["age"]
    t = true_model.tvalues["age"]
    assert age["outcome_r2"] == pytest.approx(t**2 / (t**2 + true_model.df_resid), rel=0.15)


def test_a_covariate_that_explains_half_of_the_treatment_gives_no_bound():
    table = cohort(0, 0.5)
    table["age"] = 1.0 * (table["w"] != (table["noise"] > 1.5))
    forest = fit(table.drop(columns="noise"))
    for model in (forest, pool([forest, forest])):
        age, bmi = (model.sensitivity().loc[name] for name in ("age", "bmi"))
        assert age["treatment_r2"] > 0.5 and age["bias"] == np.inf and age["multiple_to_null"] < 1
        assert (
            age[["tau", "difference"]].isna().all()
            and np.isfinite(bmi[["tau", "difference"]]).all()
        )
