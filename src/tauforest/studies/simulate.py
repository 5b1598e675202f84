"""Drawing the simulated data sets.

A replicate's covariates and treatment serve every family, with and without overlay, which keeps
the files small. Each of these gets its own noise, except that Cox analyses the Weibull times.
"""

import numpy as np

from tauforest.studies.batch import Arrays, outcome_name
from tauforest.studies.seeds import model_seed, stream
from tauforest.studies.setups import SETUPS, Setup, Surface

ORDINAL_THRESHOLDS = np.log([1 / 3, 1, 3])  # logit(k / 4)


def _covariates(setup: Setup, n: int, p: int, rng: np.random.Generator) -> np.ndarray:
    if callable(setup.covariates):
        return setup.covariates(n, p, rng)
    return getattr(rng, setup.covariates)(0, 1, (n, p))


def _at(surface: Surface, x: np.ndarray) -> np.ndarray:
    return np.full(len(x), surface(dict(enumerate(x.T, 1))) if callable(surface) else surface)


class _Patients:
    def __init__(self, setup: Setup, n: int, p: int, rng: np.random.Generator) -> None:
        self.x = _covariates(setup, n, p, rng)
        self.treatment = rng.binomial(1, _at(setup.propensity, self.x)).astype(np.int8)
        self.mu, self.tau = _at(setup.mu, self.x), _at(setup.tau, self.x)
        if setup.clusters:
            self.groups = np.arange(n) % setup.clusters
            self.tau = self.tau + rng.normal(0, setup.cluster_sd, setup.clusters)[self.groups]

    def eta(self, overlay: bool) -> np.ndarray:
        return self.mu + self.tau * (self.treatment - 0.5 * overlay)


def _outcome(
    family: str, eta: np.ndarray, other_eta: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    if family == "normal":
        return rng.normal(eta)
    if family == "binomial":
        return (rng.logistic(eta) > 0).astype(np.int8)
    if family == "ordinal":
        return np.searchsorted(ORDINAL_THRESHOLDS, rng.logistic(eta)).astype(np.int8)
    # The cumulative hazard is y^2 exp(-eta). Other patients' event times censor half of the rows.
    time, censoring = np.sqrt(rng.exponential(np.exp([eta, other_eta])))
    return np.column_stack([np.minimum(time, censoring), time <= censoring])


def simulate(
    name: str,
    n: int,
    p: int,
    replicate: int,
    seed: int,
    test_rows: int,
    own_setup: Setup | None = None,
) -> Arrays:
    """One replicate of a setup: all that its analyses get, and the truth to judge them by.

    `own_setup` is the setup of that name if it is a user's.
    """
    setup, key = own_setup or SETUPS[name], (seed, name, n, p, replicate)
    patients = _Patients(setup, n, p, stream(*key, "patients"))
    others = _Patients(setup, n, p, stream(*key, "censoring"))
    test_x = _covariates(setup, test_rows, p, stream(*key, "test"))
    hidden = [j - 1 for j in setup.hidden]
    data = {
        "x": np.delete(patients.x, hidden, axis=1),
        "treatment": patients.treatment,
        "test_x": np.delete(test_x, hidden, axis=1),
        "test_tau": _at(setup.tau, test_x),
        "seed": np.array(model_seed(*key, "models")),
    }
    if not callable(setup.propensity):
        data["propensity"] = np.array(setup.propensity)
    if not callable(setup.tau):
        data["constant_tau"] = np.array(setup.tau)
    if setup.clusters:
        data["groups"] = patients.groups
    for overlay in (True, False):
        for family in ("normal", "binomial", "ordinal", "weibull"):
            rng = stream(*key, family, overlay)
            outcome = _outcome(family, patients.eta(overlay), others.eta(overlay), rng)
            data[outcome_name(family, overlay)] = outcome
    return data
