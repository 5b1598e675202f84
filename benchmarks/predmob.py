"""A predMOB forest beside partykit's `lmtree`, in CPU seconds on one thread.

partykit grows 100 trees with one offset for all, and computes no importance. PredMOB also refits
each tree's covariates. Its forest is timed alone, then with all else that `fit` does: checks for
leaks and overlap, balance, out-of-bag effects and, last, the marker test.
"""

import os
import subprocess
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.base import clone
from threadpoolctl import threadpool_limits

from benchmarks.task import RSCRIPT
from tauforest.predmob.estimator import PredMOB
from tauforest.predmob.problem import MarkerProblem
from tauforest.studies.markers.scenarios import IDENTIFICATION

TREES = 100
DATA_SETS = 3
REPEATS = 20  # of our fit, which is too short to time once

LMTREE = """
suppressMessages(library(partykit))
arguments <- commandArgs(TRUE)
d <- read.csv(arguments[1])
markers <- grep("^X", names(d), value = TRUE)
d[markers] <- lapply(d[markers], factor)
main <- lm(reformulate(c(markers, "s"), "y"), d)
d$o <- fitted(main) - coef(main)["s"] * d$s
form <- as.formula(paste("y ~ 0 + s + offset(o) |", paste(markers, collapse = " + ")))
grow <- function() lmtree(form, d[sample(nrow(d), 632), ], bonferroni = FALSE, minsize = 20)
set.seed(1)
invisible(grow())
used <- system.time(for (tree in seq_len(as.integer(arguments[2]))) grow())
cat(used[["user.self"]] + used[["sys.self"]])
"""


def _partykit_seconds(table: pd.DataFrame) -> float:
    with tempfile.TemporaryDirectory() as folder:
        data, script = Path(folder, "data.csv"), Path(folder, "lmtree.R")
        table.to_csv(data, index=False)
        script.write_text(LMTREE)
        command = [RSCRIPT, str(script), str(data), str(TREES)]
        one_thread = os.environ | {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
        return float(subprocess.check_output(command, env=one_thread))


def _seconds(work: Callable[[], object]) -> float:
    with threadpool_limits(1):
        work()  # loads the compiled core
        start = time.process_time()
        for _ in range(REPEATS):
            work()
        return (time.process_time() - start) / REPEATS


def _our_seconds(X: np.ndarray, y: np.ndarray, treated: np.ndarray) -> dict[str, float]:
    tested = PredMOB(adjustment="covariate", n_estimators=TREES)
    forest = clone(tested).set_params(marker_test=False)
    cohort = MarkerProblem.read("normal", X, y, treated)
    return {
        "forest with importance": _seconds(lambda: forest.fit_problem(cohort)),
        "fit, without the marker test": _seconds(lambda: forest.fit(X, y, treated)),
        "fit, with the marker test": _seconds(lambda: tested.fit(X, y, treated)),
    }


def run() -> pd.DataFrame:
    """Mean times over simulated data sets of scenario D.2: 1000 rows, 10 binary markers."""
    scenario, rows = IDENTIFICATION["D.2"], []
    for seed in range(DATA_SETS):
        X, y, treated = scenario.draw(np.random.default_rng(seed))
        table = pd.DataFrame(X, columns=scenario.names).assign(y=y, s=treated - 0.5)
        peer = _partykit_seconds(table)
        rows += [(task, ours, peer) for task, ours in _our_seconds(X, y, treated).items()]
    times = pd.DataFrame(rows, columns=["task", "tauforest_seconds", "partykit_seconds"])
    means = times.groupby("task", as_index=False, sort=False).mean()
    return means.assign(speedup=means["partykit_seconds"] / means["tauforest_seconds"])


if __name__ == "__main__":
    print(run().to_string(index=False))
