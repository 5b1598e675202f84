"""Which covariates the fitted effect depends on."""

import numpy as np
import pandas as pd

from tauforest.inputs.study import Study
from tauforest.learners.problem import Learner

_ROWS = 2000


def importance(study: Study, learner: Learner, seed: int, n_threads: int) -> pd.Series:
    """Per covariate, half the mean squared change in tau(x) when it is shuffled.

    That is Sobol's total effect, by the estimator of Jansen (1999).
    """
    random = np.random.default_rng(seed)
    rows = random.choice(study.n, _ROWS, p=study.weight / study.weight.sum())
    x, variances = study.x[rows], []
    tau = learner.effects(x, rows, n_threads)[0]
    shuffled, predict = x.copy(), learner.after_change(x, rows, n_threads)
    for j in range(x.shape[1]):
        shuffled[:, j] = random.permutation(x[:, j])
        change = predict(shuffled, j) - tau
        shuffled[:, j] = x[:, j]
        known = ~np.isnan(change)  # a paper's method can lack an estimate
        variances.append(np.sum(change[known] ** 2) / (2 * max(known.sum(), 1)))
    index = pd.Index(study.encoding.names, name="variable")
    return pd.Series(variances, index, name="importance") * study.tau_scale**2
