"""Which covariates the fitted effect depends on."""

import numpy as np
import pandas as pd

from tauforest.inputs.sample import Sample
from tauforest.learners.problem import Learner

_ROWS = 2000


def importance(sample: Sample, learner: Learner, seed: int, n_threads: int) -> pd.Series:
    """Per covariate, half the mean squared change in tau(x) when it is shuffled.

    That is Sobol's total effect, by the estimator of Jansen (1999).
    """
    random = np.random.default_rng(seed)
    rows = random.choice(sample.n, _ROWS, p=sample.weight / sample.weight.sum())
    x, variances = sample.x[rows], []
    tau = learner.effects(x, rows, n_threads)[0]
    shuffled, predict = x.copy(), learner.after_change(x, rows, n_threads)
    for j in range(x.shape[1]):
        shuffled[:, j] = random.permutation(x[:, j])
        change = predict(shuffled, j) - tau
        shuffled[:, j] = x[:, j]
        known = ~np.isnan(change)  # a paper's method can lack an estimate
        variances.append(np.sum(change[known] ** 2) / (2 * max(known.sum(), 1)))
    index = pd.Index(sample.encoding.names, name="variable")
    return pd.Series(variances, index, name="importance") * sample.tau_scale**2
