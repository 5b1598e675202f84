"""Averages of tau(x): overall, by group, and along covariates."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats

from tauforest.checks import Flags, Floats, Integers
from tauforest.families.base_model import BaseModel
from tauforest.inference.estimate import Estimate, estimate_table
from tauforest.inference.scores import Scores
from tauforest.inputs.sample import N_FOLDS, Sample
from tauforest.learners.problem import Problem
from tauforest.learners.stack import Stack
from tauforest.threads import in_parallel, one_blas_thread


def average(sample: Sample, stack: Stack, rows: Flags, level: float) -> Estimate:
    """The information-weighted mean of tau(x) over these rows.

    The fitted variation of tau stays in the model, so that a ratio is not diluted by it. Rows
    that lack an arm, or that lie in one cluster, have no estimate.
    """
    rows, outcome = rows & sample.used, sample.outcome
    cluster, scale = sample.cluster[rows], outcome.family.scale
    if not sample.treatment.has_all_arms(rows) or np.unique(cluster).size < 2:
        return Estimate(math.nan, math.nan, 1, level, scale=scale)
    contrast, tau = stack.centred_treatment[rows], stack.held_out[rows]
    base = BaseModel(outcome.take(rows), sample.weight[rows])
    fit = base.fit(stack.offset[rows] + tau * contrast, contrast)
    crude = base.crude(sample.treated[rows])
    if fit.penalised or crude.penalised:
        return Estimate(crude.tau * outcome.y_scale, math.nan, 1, level, True, scale=scale)
    scores = Scores.of_fit(fit, contrast, cluster, sample.weight[rows], outcome.y_scale, tau)
    return replace(scores.mean(level), scale=scale)


def overall(sample: Sample, stack: Stack, level: float) -> Estimate:
    """`average` over all rows, with its estimand in words."""
    effect, family = average(sample, stack, sample.used, level), sample.outcome.family
    estimand = (
        f"The {family.scale.name} between treated and untreated patients with the same "
        "covariates, averaged with most weight on those for whom it is best measured."
    )
    if not family.link_function.collapsible:
        estimand += " It is conditional and not collapsible: whole populations differ by less."
    if effect.penalised:
        estimand += (
            " The likelihood has no maximum, so it is unadjusted and penalised, with no limits."
        )
    return replace(effect, estimand=estimand)


def by_group(
    sample: Sample, stack: Stack, codes: Integers, names: Sequence[Any], level: float
) -> pd.DataFrame:
    """`average` in each group. `codes` is (n,), and holds positions in `names`."""
    effects = {name: average(sample, stack, codes == k, level) for k, name in enumerate(names)}
    table = estimate_table(effects, "group")
    table.insert(0, "n", np.bincount(codes[codes >= 0], minlength=len(names)))
    return table.assign(penalised=[effect.penalised for effect in effects.values()])


def effects_by_other_folds(problem: Problem) -> Floats:
    """(n,): each row's tau on the internal scale, from a stack fitted without its whole fold.

    Held-out effects will not do for forming groups: rows that rank each other show reversed
    effects on pure noise.
    """
    sample, options = problem.sample, problem.options
    key = "effects by other folds", options, hash(problem.offset.tobytes())
    if key not in sample.remembered:
        fold = sample.folds(options.seed)
        smaller = replace(options, n_trees=math.ceil(options.n_trees / N_FOLDS))

        def without(k: int) -> Floats:
            others = replace(problem.whole, weight=problem.whole.weight * (fold != k))
            return Stack.fit(replace(problem, whole=others, options=smaller, n_threads=1)).held_out

        with one_blas_thread():
            effects = in_parallel(without, range(N_FOLDS), problem.n_threads, "Ranking patients")
        sample.remembered[key] = np.array(effects)[fold, np.arange(sample.n)]
    return sample.remembered[key]


def benefit_ranks(problem: Problem) -> Floats:
    """(n,): each row's rank in (0, 1) within its fold, by `effects_by_other_folds`."""
    effects, fold = effects_by_other_folds(problem), problem.sample.folds(problem.options.seed)
    ranks = np.zeros(fold.size)
    for held in (fold == k for k in range(N_FOLDS)):
        ranks[held] = (stats.rankdata(effects[held]) - 0.5) / held.sum()
    return ranks


def projection(sample: Sample, stack: Stack, terms: pd.DataFrame, level: float) -> pd.DataFrame:
    """The information-weighted least-squares fit of tau(x) on the n rows of `terms`."""
    outcome, contrast, tau = sample.outcome, stack.centred_treatment, stack.held_out
    fit = BaseModel(outcome, sample.weight).fit(stack.offset + tau * contrast, contrast)
    scores = Scores.of_fit(fit, contrast, sample.cluster, sample.weight, outcome.y_scale, tau)
    return estimate_table(scores.projection(terms[fit.curvature != 0], level), "term")
