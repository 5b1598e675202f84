"""The base model with one effect for all, from plain arrays."""

from types import SimpleNamespace

import numpy as np

from tauforest import checks
from tauforest.families.registry import read_outcome
from tauforest.inference.crude import constant_effect
from tauforest.inputs.clusters import read_clusters


def fit_constant(
    y, contrast, family="normal", link=None, offset=None, sample_weight=None, groups=None, **more
):
    """Gives the `effect`, and the `loglik` without the terms that no parameter enters."""
    column = np.asarray(contrast, float)
    n = column.size
    outcome = read_outcome(y, family, link, n, **more)
    weight, cluster = checks.weights(sample_weight, n), read_clusters(groups, n)
    known = np.zeros(n) if offset is None else np.asarray(offset, float)
    effect, fit = constant_effect(outcome, column, known, weight, cluster)
    mean_weight = 1.0 if sample_weight is None else np.sum(sample_weight) / weight.sum()
    loglik = outcome.family.log_likelihood(outcome, weight, fit.loss, mean_weight)
    return SimpleNamespace(effect=effect, loglik=float(loglik))
