"""The default's error, coverage, width and time, beside grf, BART and a Gaussian process."""

import tempfile
import warnings
from collections.abc import Iterable
from functools import partial
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
from joblib import Parallel, delayed

from benchmarks import gaussian_process
from benchmarks.cohorts import SUBGROUPS, Cohort, acic_cohorts, all_cohorts, small_trial
from benchmarks.task import run_r, timed
from tauforest import DataWarning, ModelForest

#: CPU seconds, and (3, n): the training rows' effects with their lower and upper limits.
Result = tuple[float, np.ndarray]


def _ours(cohort: Cohort) -> Result:
    def work() -> np.ndarray:
        with warnings.catch_warnings(action="ignore", category=DataWarning):
            forest = ModelForest().fit(cohort.X, cohort.y, cohort.treated)
        lower, upper = forest.predict_interval(cohort.X)
        return np.array([(lower + upper) / 2, lower, upper])

    return timed(work)


def _in_r(rival: str, cohort: Cohort) -> Result:
    table = pd.get_dummies(cohort.X, dtype=int).assign(y=cohort.y, w=cohort.treated)
    with tempfile.TemporaryDirectory() as folder:
        given, found = Path(folder, "table.csv"), Path(folder, "found.csv")
        table.to_csv(given, index=False)
        run_r("rivals.R", given, found, rival)
        values = pd.read_csv(found).to_numpy().T
    return values[3, 0], values[:3]


def _process_per_arm(cohort: Cohort) -> Result:
    def work() -> np.ndarray:
        tau, error = gaussian_process.difference(pd.get_dummies(cohort.X), cohort.y, cohort.treated)
        return tau + np.outer([0, -1.96, 1.96], error)

    return timed(work)


ESTIMATORS = {
    "tauforest": _ours,
    "grf": partial(_in_r, "grf"),
    "dbarts": partial(_in_r, "dbarts"),
    "Gaussian process": _process_per_arm,
}


def run() -> pd.DataFrame:
    """Means over each benchmark's data sets."""
    return _compare(all_cohorts(), list(ESTIMATORS))


def on_acic() -> pd.DataFrame:
    """Only ACIC, and only beside BART."""
    return _compare(acic_cohorts(), ["tauforest", "dbarts"])


def in_small_trials() -> pd.DataFrame:
    """How often the test of heterogeneity rejects at 5%, in 300 trials of each kind."""

    def rejects(subgroup: str, seed: int) -> bool:
        trial = small_trial(subgroup, seed)
        forest = ModelForest(n_estimators=80, n_jobs=1).fit(trial.X, trial.y, trial.treated)
        return forest.heterogeneity_test().p_value < 0.05

    trials = pd.DataFrame(product(SUBGROUPS, range(5000, 5300)), columns=["trial", "seed"])
    trials["rejects"] = Parallel(-1)(delayed(rejects)(*trial) for trial in trials.to_numpy())
    return trials.groupby("trial", sort=False, as_index=False)["rejects"].mean()


def _compare(cohorts: Iterable[tuple[str, Cohort]], names: list[str]) -> pd.DataFrame:
    _ours(small_trial("no subgroup", 0))  # loads the compiled code and LightGBM
    rows = []
    for benchmark, cohort in cohorts:
        for name in names:
            seconds, (tau, lower, upper) = ESTIMATORS[name](cohort)
            rows.append(
                {
                    "benchmark": benchmark,
                    "estimator": name,
                    "rmse": np.sqrt(np.mean((tau - cohort.tau) ** 2)),
                    "coverage": np.mean((lower <= cohort.tau) & (cohort.tau <= upper)),
                    "width": np.mean(upper - lower),
                    "seconds": seconds,
                }
            )
    return pd.DataFrame(rows).groupby(["benchmark", "estimator"], sort=False, as_index=False).mean()
