"""The cross-fitted nuisances on their own, to inspect them or to share them between fits."""

from tauforest import checks
from tauforest.checks import Column, Floats, Label, Seed, Table
from tauforest.inputs.study import Study
from tauforest.learners.ensemble import MAX_TREES, USUAL_TREES
from tauforest.learners.methods import METHODS
from tauforest.learners.nuisances import cross_fit_outcome, cross_fit_propensity
from tauforest.learners.options import FitOptions
from tauforest.threads import thread_count


def fit_propensity(
    X: Table,
    treatment: Column | None = None,
    sample_weight: Column | None = None,
    groups: Column | None = None,
    random_state: Seed = 0,
    n_jobs: int | None = 1,
    method: str = "calibrated",
    n_estimators: int = 500,
    *,
    control: Label | None = None,
    dose: Column | None = None,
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
    study = Study.read(
        X, None, treatment, sample_weight=sample_weight, groups=groups, control=control, dose=dose
    )
    expected = cross_fit_propensity(study, _options(random_state, n_jobs, method, n_estimators))
    return study.treatment.in_own_units(expected)


def fit_arms(
    X: Table,
    y: Column | Table,
    treatment: Column,
    family: str = "normal",
    link: str | None = None,
    sample_weight: Column | None = None,
    groups: Column | None = None,
    exposure: Column | None = None,
    ties: str = "efron",
    random_state: Seed = 0,
    n_jobs: int | None = 1,
    method: str = "calibrated",
    n_estimators: int = 500,
    *,
    control: Label | None = None,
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
    study = Study.read(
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
    eta_by_arm = cross_fit_outcome(study, _options(random_state, n_jobs, method, n_estimators))
    return eta_by_arm * study.outcome.y_scale


def _options(random_state: Seed, n_jobs: int | None, method: str, n_estimators: int) -> FitOptions:
    stacked = METHODS[checks.choice(method, "method", METHODS)].stacks_nuisances
    effort = checks.check_integer(n_estimators, "n_estimators", 1, MAX_TREES) / USUAL_TREES
    return FitOptions(checks.seed(random_state), thread_count(n_jobs), effort, stacked)
