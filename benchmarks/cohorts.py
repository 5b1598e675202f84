"""Data sets with a normal outcome and a known effect for every row."""

from collections.abc import Callable, Iterator
from importlib.metadata import distribution
from typing import NamedTuple

import numpy as np
import pandas as pd

from tauforest.studies.batch import outcome
from tauforest.studies.setups import SETUPS
from tauforest.studies.simulate import simulate


class Cohort(NamedTuple):
    """The training rows, and their true effects."""

    X: pd.DataFrame
    y: np.ndarray
    treated: np.ndarray
    tau: np.ndarray


def acic(setting: int) -> Cohort:
    """One of the ten settings of the 2016 competition (Dorie and others) that causallib ships."""
    folder = distribution("causallib").locate_file("causallib/datasets/data/acic_challenge_2016")
    rows = pd.read_csv(f"{folder}/zymu_{setting}.csv")
    y = np.where(rows.z == 1, rows.y1, rows.y0)
    return Cohort(pd.read_csv(f"{folder}/x.csv"), y, rows.z.values, (rows.mu1 - rows.mu0).values)


def ihdp(seed: int) -> Cohort:
    """Hill's surface B on the real covariates of the Infant Health and Development Program."""
    from econml.data.dgps import ihdp_surface_B

    y, treated, x, tau = ihdp_surface_B(random_state=seed)
    return Cohort(pd.DataFrame(x).add_prefix("x"), y, treated.astype(int), tau)


def setup(name: str, replicate: int) -> Cohort:
    """One of the first paper's setups, at N = 1600 and P = 10."""
    data = simulate(name, 1600, 10, replicate, seed=2, test_rows=1)
    x, tau = data["x"], SETUPS[name].tau
    truth = tau(dict(enumerate(x.T, 1))) if callable(tau) else np.full(len(x), tau)
    y = outcome(data, "normal", overlay=True)
    return Cohort(pd.DataFrame(x).add_prefix("x"), y, data["treatment"], truth)


#: The effect in a small trial, from its covariates.
SUBGROUPS: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    "no subgroup": lambda x: np.full(len(x), 0.3),
    "subgroup of one covariate": lambda x: 0.7 * (x[:, 3] > 0.3),
    "subgroup of two covariates": lambda x: 0.9 * (x[:, 0] > -0.3) * (x[:, 20] > 0),
}


def small_trial(subgroup: str, seed: int) -> Cohort:
    """Made up: 500 patients and 30 correlated covariates, of which ten are yes or no."""
    random = np.random.default_rng([seed, len(subgroup)])
    correlation = 0.6 ** np.abs(np.subtract.outer(np.arange(30), np.arange(30)))
    x = random.multivariate_normal(np.zeros(30), correlation, 500)
    x[:, 20:] = x[:, 20:] > 0
    treated, tau = random.integers(2, size=500), SUBGROUPS[subgroup](x)
    prognosis = 0.5 * x[:, 0] + 0.3 * x[:, 7] - 0.4 * x[:, 24] + 0.2 * x[:, 12] ** 2
    y = random.normal(prognosis + tau * treated)
    return Cohort(pd.DataFrame(x).add_prefix("x"), y, treated, tau)


def acic_cohorts() -> Iterator[tuple[str, Cohort]]:
    """Two of ACIC's settings, with the name of their benchmark."""
    return (("ACIC 2016", acic(setting)) for setting in (4, 10))


def all_cohorts() -> Iterator[tuple[str, Cohort]]:
    """Each data set, with the name of its benchmark."""
    yield from acic_cohorts()
    yield from (("IHDP", ihdp(seed)) for seed in range(5))
    for name in "ABCD":
        yield from ((f"Setup {name}", setup(name, replicate)) for replicate in (1, 2))
    for name in SUBGROUPS:
        yield from ((f"Small trial, {name}", small_trial(name, seed)) for seed in range(5))
