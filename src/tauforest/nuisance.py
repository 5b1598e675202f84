"""The cross-fitted nuisances on their own, to inspect them or to share them between fits."""

from typing import Any

from tauforest import checks
from tauforest.checks import Floats
from tauforest.inputs.sample import Sample
from tauforest.learners.ensemble import MAX_TREES, USUAL_TREES
from tauforest.learners.methods import METHODS
from tauforest.learners.nuisances import cross_fit_outcome, cross_fit_propensity
from tauforest.threads import thread_count


def fit_propensity(
    X: Any,
    treatment: Any = None,
    sample_weight: Any = None,
    groups: Any = None,
    random_state: Any = 0,
    n_jobs: int | None = 1,
    method: str = "calibrated",
    n_estimators: int = 500,
    *,
    control: Any = None,
    dose: Any = None,
) -> Floats:
    """Each row's probability of treatment, from models that leave the row out.

    Parameters
    ----------
    X, treatment, sample_weight, groups, control, dose
        As for `ModelForest.fit`, with n rows.
    random_state, n_jobs, method, n_estimators
        As for `ModelForest`, which then fits the very same.

    Returns
    -------
    ndarray of shape (n,), or (n, arms) for three or more
        What `ModelForest.fit` takes as `propensity`. For a dose, its expectation.
    """
    sample = Sample.read(
        X, None, treatment, sample_weight=sample_weight, groups=groups, control=control, dose=dose
    )
    found = cross_fit_propensity(sample, *_settings(random_state, n_jobs, method, n_estimators))
    return sample.treatment.in_own_units(found)


def fit_arms(
    X: Any,
    y: Any,
    treatment: Any,
    family: str = "normal",
    link: str | None = None,
    sample_weight: Any = None,
    groups: Any = None,
    exposure: Any = None,
    ties: str = "efron",
    random_state: Any = 0,
    n_jobs: int | None = 1,
    method: str = "calibrated",
    n_estimators: int = 500,
    *,
    control: Any = None,
) -> Floats:
    """Each row's linear predictor without and with treatment, from models that leave it out.

    Parameters
    ----------
    X, y, treatment, sample_weight, groups, exposure, control
        As for `ModelForest.fit`, with n rows.
    family, link, ties, random_state, n_jobs, method, n_estimators
        As for `ModelForest`, which then fits the very same.

    Returns
    -------
    ndarray of shape (n, arms)
        eta0, eta1, ... without log exposure, which `ModelForest.fit` takes as `offset`. Where
        thresholds or a baseline hazard absorb the intercept, they average about 0.
    """
    sample = Sample.read(
        X,
        y,
        treatment,
        family=family,
        link=link,
        sample_weight=sample_weight,
        groups=groups,
        exposure=exposure,
        ties=ties,
        control=control,
    )
    eta_by_arm = cross_fit_outcome(sample, *_settings(random_state, n_jobs, method, n_estimators))
    return eta_by_arm * sample.outcome.y_scale


def _settings(
    random_state: Any, n_jobs: int | None, method: str, n_estimators: int
) -> tuple[int, int, bool, float]:
    stacked = METHODS[checks.choice(method, "method", METHODS)].stacks_nuisances
    effort = checks.check_integer(n_estimators, "n_estimators", 1, MAX_TREES) / USUAL_TREES
    return checks.seed(random_state), thread_count(n_jobs), stacked, effort
