"""Averages of tau(x): overall, by group, and along covariates."""

import math
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from tauforest.checks import Flags
from tauforest.errors import NotEstimable
from tauforest.estimates.absolute import Members
from tauforest.estimates.estimand import Estimand
from tauforest.estimates.table import Answer, Estimates
from tauforest.families.base_model import BaseModel
from tauforest.inference.comparison import Comparison, Stacks
from tauforest.inference.estimate import Estimate, estimate_table
from tauforest.inference.scores import Scores
from tauforest.inference.wald import Test, wald_test, welch_test, with_errors


def _evidence(comparison: Comparison, rows: Flags) -> Scores | Estimate:
    """These rows' scores on tau; or where they have none, what is reported in their place.

    The fitted variation of tau stays in the model, so that a ratio is not diluted by it.
    """
    study = comparison.study
    rows = rows & study.used
    cluster, weight = study.cluster[rows], study.weight[rows]
    if not study.treatment.has_all_arms(rows) or np.unique(cluster).size < 2:
        return Estimate(math.nan, math.nan, 1)
    contrast, tau = comparison.centred_treatment[rows], comparison.tau[rows]
    base = BaseModel(study.outcome.take(rows), weight)
    fit = base.fit(comparison.offset[rows] + tau * contrast, contrast)
    crude = base.crude(study.treated[rows])
    if fit.penalised or crude.penalised:
        return Estimate(crude.tau * study.tau_scale, math.nan, 1, penalised=True)
    return Scores.of_fit(fit, contrast, cluster, weight, study.tau_scale, tau)


def average(comparison: Comparison, rows: Flags, level: float) -> Estimate:
    """The information-weighted mean of tau(x) over these rows.

    Rows that lack an arm, or that lie in one cluster, have no estimate.
    """
    found = _evidence(comparison, rows)
    effect = found.mean(level, comparison.study.strata) if isinstance(found, Scores) else found
    return replace(effect, level=level, scale=comparison.study.scale)


def overall(comparison: Comparison, level: float) -> Estimate:
    """`average` over all rows, with its estimand in words."""
    study, treatment = comparison.study, comparison.study.treatment
    effect = average(comparison, study.used, level)
    who = "patients of the two arms"
    if treatment.dose is not None:
        who = "patients"
    elif not treatment.is_plain:
        who = "patients on {1} and on {0}".format(*treatment.labels)
    estimand = (
        f"The {study.scale.name} between {who} with the same "
        "covariates, averaged with most weight on those for whom it is best measured."
    )
    if not study.outcome.family.link_function.collapsible:
        estimand += " It is conditional and not collapsible: whole populations differ by less."
    if study.outcome.label is not None:
        estimand += " It is cause-specific: it concerns those who have had no event of any cause."
    if effect.penalised:
        estimand += (
            " The likelihood has no maximum, so it is unadjusted and penalised, with no limits."
        )
    return replace(effect, estimand=estimand)


def joint_test(stacks: Stacks) -> Test:
    """Wald's test that every arm's overall effect is 0. The effects share the control's rows."""
    study, effects, totals = stacks.study, [], []
    for pair in study.treatment.pairs:
        scores = _evidence(stacks.comparison(pair), study.used)
        if not isinstance(scores, Scores):
            raise NotEstimable("an arm's effect has no bound, as when the arm has no events")
        effects.append(effect := scores.mean())
        residual = scores.response - scores.information * effect.estimate
        totals.append(np.bincount(scores.cluster, residual, study.cluster.max() + 1))
    estimates, errors, df = np.array([(e.estimate, e.se, e.df) for e in effects]).T
    influence = np.array(totals, float)
    covariance = with_errors(influence @ influence.T, errors)
    return wald_test(estimates, covariance, df.min())


def by_group(comparison: Comparison, tau: Estimand, members: Members, level: float) -> Estimates:
    """`average` in each group, and the test that all groups have the same."""
    table = Estimates()
    for group, rows in members.items():
        effect = average(comparison, rows, level)
        table[tau.but(group=group)] = Answer.of(effect, n=int(rows.sum()), members=rows)
    return with_interaction(table)


def with_interaction(table: Estimates) -> Estimates:
    """Independent estimates of tau in two or more groups, and Welch's test that all are equal."""
    first = next(iter(table), None)
    if first is None or first.group is None or len(table) < 2:
        return table
    known = np.reshape([(a.estimate, a.se, a.df) for a in table.values() if a.se > 0], (-1, 3))
    test = Answer.of_test(partial(welch_test, *known.T))
    return table | {first.test_across(first.group.whole): test}


def projection(comparison: Comparison, terms: pd.DataFrame, level: float) -> pd.DataFrame:
    """The information-weighted least-squares fit of tau(x) on the n rows of `terms`."""
    scores, rows = comparison.scores(comparison.study.tau_scale)
    return estimate_table(scores.projection(terms[rows], level), "term")
