"""One effect for all, from the base model alone: the crude effect, and those of model checks."""

import math
from dataclasses import replace

import numpy as np

from tauforest import checks
from tauforest.checks import Flags, Floats, Integers
from tauforest.families.base_model import BaseFit, BaseModel
from tauforest.families.outcome import Outcome
from tauforest.inference.estimate import Estimate
from tauforest.inference.missing import MissingOutcomes, whole_cohort
from tauforest.inference.scores import Scores
from tauforest.inputs.strata import Strata
from tauforest.inputs.study import Study
from tauforest.inputs.treatment import Pair


def crude_effect(
    study: Study, missing: MissingOutcomes | None, pair: Pair, level: float
) -> Estimate:
    """tau for two arms or a dose, from the rows with an outcome, under their sampling weights."""
    two, cohort = study.of_pair(pair), whole_cohort(study, missing)
    outcome = cohort.outcome.take(two.used)
    return effect_among(cohort, two.used, outcome, two.treated, np.zeros(study.n), level)


def effect_among(
    study: Study, rows: Flags, outcome: Outcome, contrast: Floats, offset: Floats, level: float
) -> Estimate:
    """`constant_effect` on the `outcome` of these `rows`. The other arrays cover all n rows."""
    weight = checks.weights(study.weight[rows], rows.sum())
    design = weight, study.cluster[rows], study.strata
    effect, _ = constant_effect(outcome, contrast[rows], offset[rows], *design)
    per_unit = study.tau_scale / study.outcome.y_scale  # a dose is fitted in units of its own
    estimate, se = effect.estimate * per_unit, effect.se * per_unit
    return replace(effect, estimate=estimate, se=se, level=level, scale=study.scale)


def constant_effect(
    outcome: Outcome,
    contrast: Floats,
    offset: Floats,
    weight: Floats,
    cluster: Integers,
    strata: Strata | None = None,
) -> tuple[Estimate, BaseFit]:
    """Fit eta = offset + mu + tau * contrast, with the offset on the outcome's own scale.

    The standard error is robust where the model's own would be wrong: with weights or clusters,
    or if the family says so.
    """
    fit = BaseModel(outcome, weight).fit(offset / outcome.y_scale, contrast)
    tau = fit.tau * outcome.y_scale
    is_independent = np.ptp(weight) == 0 and np.bincount(cluster).max() == 1 and strata is None
    if (outcome.family.has_exact_variance and is_independent) or fit.penalised:
        effect = Estimate(tau, outcome.y_scale / math.sqrt(fit.information), weight.size - 1)
    else:
        effect = Scores.of_fit(fit, contrast, cluster, weight, outcome.y_scale).mean(strata=strata)
    return replace(effect, estimate=tau, penalised=fit.penalised, scale=outcome.family.scale), fit
