"""The user's own score and rule, judged as the model's are."""

import operator
from dataclasses import replace

import numpy as np
import pandas as pd

from tauforest.analysis.disclosure import Disclosure
from tauforest.analysis.findings import rows_of
from tauforest.analysis.rules import rule_rows
from tauforest.checks import Flags
from tauforest.decisions.ranking import judge_ranking
from tauforest.decisions.rule import SIGNS, rule_value
from tauforest.estimates.estimand import OWN_RULE, By, Group, Statistic
from tauforest.estimates.table import Estimates
from tauforest.fit import overview
from tauforest.fit.fit import Fit
from tauforest.fit.further import net_scores
from tauforest.fit.target import Target
from tauforest.inference.measures import Measure
from tauforest.inputs.covariates import label_text
from tauforest.tables.cohort import Cohort
from tauforest.tables.settings import Settings
from tauforest.tables.table import TableError, clean_name, listing

_ORDERS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}


def decisions(settings: Settings, X: pd.DataFrame) -> Flags:
    """(n,): whom --rule treats. A missing value meets no condition."""
    either = [[_meets(X, *condition) for condition in both] for both in settings.rule_conditions]
    return np.any([np.all(both, axis=0) for both in either], axis=0)


def _meets(X: pd.DataFrame, name: str, relation: str, value: str) -> Flags:
    if name not in X:
        raise TableError(f"--rule takes covariates, and not {name!r}.")
    column, number = X[name], pd.to_numeric(value, errors="coerce")
    if column.dtype == "category":
        levels = {label_text(level).casefold(): level for level in column.cat.categories}
        if relation in _ORDERS or value.casefold() not in levels:
            raise TableError(
                f"--rule needs {name!r} to be = or != one of {listing(levels.values(), 10)}."
            )
        is_equal = column == levels[value.casefold()]
    elif np.isnan(number):
        raise TableError(f"--rule needs a number to compare {name!r} with, not {value!r}.")
    elif relation in _ORDERS:
        return _ORDERS[relation](column, number).to_numpy()
    else:
        is_equal = column == number
    return (column.notna() & (is_equal != (relation == "!="))).to_numpy()


def check(cohort: Cohort, settings: Settings) -> None:
    """Raises TableError unless the score and the rule fit this cohort."""
    if settings.rule and cohort.has_several_arms:
        raise TableError("--rule says whom to treat, and so is for two arms.")
    if settings.rule:
        decisions(settings, cohort.X)
    for name, _, value in (each for both in settings.rule_conditions for each in both):
        is_level, named = cohort.X[name].dtype == "category", _meets(cohort.X, name, "=", value)
        if is_level and Disclosure.of(cohort).is_small(np.unique(cohort.patients[named]).size):
            raise TableError(
                f"--rule names a level of {name!r} that fewer than five patients have, which no "
                "report may show. Leave out that condition."
            )
    if settings.score and clean_name(settings.score) not in cohort.X.select_dtypes("number"):
        raise TableError(f"--score takes a covariate that holds numbers, not {settings.score!r}.")


def _in_the_target(fit: Fit, cohort: Cohort, settings: Settings, target: Target) -> Flags:
    """`decisions` for the target's `rows`."""
    X = cohort.population.X
    others = fit.study.encoding.decode(target.rows(fit)[len(X) :])
    return np.append(decisions(settings, X), decisions(settings, others))


def share_treated(
    fit: Fit, cohort: Cohort, settings: Settings, measure: Measure, target: Target
) -> float:
    """Of the target, by --rule."""
    (scores,) = target.scores(fit, [measure])
    return scores.average(scores.member * _in_the_target(fit, cohort, settings, target))


def estimates(
    fit: Fit, cohort: Cohort, settings: Settings, measure: Measure, level: float, target: Target
) -> Estimates:
    """The rule's value, net of any harms; and the score's quarters and areas."""
    X, tables = cohort.population.X, []
    if settings.rule:
        weights = settings.harm_weights if settings.better else [0.0] * len(fit.harms)
        scores = net_scores(
            fit, measure, SIGNS[settings.better or "higher"] * measure.sign, weights, target
        )
        labels = fit.study.treatment.labels
        treated = _in_the_target(fit, cohort, settings, target)
        value, picked = rows_of(rule_value(scores, 1 * treated, labels, level)), treated[: len(X)]
        table = rule_rows(value, labels, measure, settings.is_net, OWN_RULE)
        own = table.where(lambda key: key.contrast.strategy == OWN_RULE)
        tables.append(table | {key: replace(each, members=picked) for key, each in own.items()})
    for pair in fit.study.treatment.pairs if settings.score else ():
        quarters = Group(By.SCORE, clean_name(settings.score))
        score = X[quarters.covariate].to_numpy(float)
        scores = target.by_row(fit, measure).of_arms(pair)
        members = overview.by_score(quarters, score, scores, 4)
        tables.append(
            overview.in_groups(
                fit, pair, {g: m for g, m in members.items() if m.any()}, measure, level, target
            )
        )
        ranking = judge_ranking(
            scores, pair, 0 * scores.weight, settings.better, 4, level, score=score
        )
        areas = ranking.table.where(lambda key: key.statistic in (Statistic.AUTOC, Statistic.QINI))
        tables.append(Estimates({key.but(group=quarters): each for key, each in areas.items()}))
    return Estimates.joined(tables)
