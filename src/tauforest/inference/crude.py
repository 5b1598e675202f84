"""One effect for all, from the base model alone: the crude effect, and those of model checks."""

import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from tauforest import checks
from tauforest.families.base_model import BaseModel
from tauforest.families.registry import read_outcome
from tauforest.inference.estimate import Estimate
from tauforest.inference.scores import Scores
from tauforest.inputs.clusters import read_clusters


@dataclass(frozen=True)
class ConstantFit:
    """tau, and the log-likelihood. For GLMs that leaves out terms which no parameter enters."""

    effect: Estimate
    loglik: float


def fit_constant(
    y: Any,
    contrast: Any,
    family: str = "normal",
    link: str | None = None,
    offset: Any = None,
    sample_weight: Any = None,
    groups: Any = None,
    exposure: Any = None,
    ties: str = "efron",
) -> ConstantFit:
    """Fit eta = offset + mu + tau * contrast. With the treatment as `contrast`, tau is crude.

    The other arguments are those of `ModelForest` and its `fit`. The standard error is robust
    where the model's own would be wrong: with weights or clusters, or if the family says so.
    """
    column = checks.numbers(contrast, "contrast")
    n = column.size
    outcome = read_outcome(y, family, link, n, exposure, ties)
    # Two arms of several, or one period, may have few clusters. The degrees of freedom show that.
    weight, cluster = checks.weights(sample_weight, n), read_clusters(groups, n, least=1)
    known = np.zeros(n) if offset is None else checks.numbers(offset, "offset", n)
    fit = BaseModel(outcome, weight).fit(known / outcome.y_scale, column)
    tau = fit.tau * outcome.y_scale
    is_plain = outcome.family.has_exact_variance and sample_weight is None and groups is None
    if is_plain or fit.penalised:
        effect = Estimate(tau, outcome.y_scale / math.sqrt(fit.information), n - 1)
    else:
        effect = Scores.of_fit(fit, column, cluster, weight, outcome.y_scale).mean()
    effect = replace(effect, estimate=tau, penalised=fit.penalised, scale=outcome.family.scale)
    mean_weight = 1.0 if sample_weight is None else np.sum(sample_weight) / weight.sum()
    loglik = outcome.family.log_likelihood(outcome, weight, fit.loss, mean_weight)
    return ConstantFit(effect, float(loglik))
