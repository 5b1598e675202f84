"""The questions that a report asks of a fitted forest."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd

from tauforest.analysis import describe, groups
from tauforest.analysis.causes import cause_findings
from tauforest.analysis.disclosure import Disclosure, rounded
from tauforest.analysis.doses import compared_doses
from tauforest.analysis.findings import (
    LEVEL,
    Findings,
    ModelChecks,
    Rows,
    Rule,
    Support,
    Targeting,
    effect_of,
    rows_of,
)
from tauforest.analysis.labels import Labels
from tauforest.analysis.model_checks import constant_effect, model_checks
from tauforest.analysis.nuisances import Nuisances
from tauforest.analysis.questions import find_rule, main_measure
from tauforest.checks import Floats
from tauforest.decisions.fitted import Fitted
from tauforest.decisions.ranking import Ranking
from tauforest.decisions.rule import TreatmentRule
from tauforest.errors import NotEstimable
from tauforest.forest import ModelForest
from tauforest.inference.measures import Measure, default_horizon
from tauforest.tables.cohort import Cohort
from tauforest.tables.settings import Settings
from tauforest.threads import thread_count

RARE_LEVEL = "one of some rare levels (withheld)"


@dataclass(frozen=True)
class AbsoluteScale:
    """What both effects.csv and the findings take from the absolute scale. Any part may lack."""

    measure: Measure | None = None
    differences: pd.DataFrame | None = None  # of `oob_difference`
    scores: pd.DataFrame | None = None  # of `doubly_robust_scores`
    rule: TreatmentRule | None = None
    why_no_scores: str | None = None
    why_no_rule: str | None = None

    @classmethod
    def of(cls, forest: ModelForest, cohort: Cohort, settings: Settings) -> Self:
        """Each part, as far as the data allow."""
        if cohort.about.has_competing_events:  # censoring them would overstate the event's risk
            return cls()
        sample, doses = forest.record_.sample, compared_doses(forest.record_.sample)
        if cohort.recorded is not cohort:  # all imputations must get the same horizon or level
            sample = cohort.recorded.sample(settings.family, settings.link)
        horizon = settings.horizon if sample.outcome.is_time else None
        measure = main_measure(sample, horizon, settings.at_least, settings.time_unit)
        asked: dict[str, Any] = {"horizon": measure.horizon, "at_least": measure.at_least}
        found = cls(measure)
        try:
            found = replace(found, differences=forest.oob_difference(**asked, **doses))
            found = replace(found, scores=forest.doubly_robust_scores(**asked))
        except NotEstimable as error:
            return replace(found, why_no_scores=str(error))
        try:
            return replace(found, rule=find_rule(forest, settings, measure))
        except NotEstimable as error:
            return replace(found, why_no_rule=str(error))

    def of_another_arm(self, forest: ModelForest) -> Self:
        """For another view of the same forest, which shares the scores and the rule."""
        if self.measure is None or self.differences is None:
            return self
        differences = forest.oob_difference(self.measure.horizon, at_least=self.measure.at_least)
        return replace(self, differences=differences)


def estimate_findings(
    forest: ModelForest,
    cohort: Cohort,
    settings: Settings,
    labels: Labels,
    scale: AbsoluteScale,
    shown: dict[str, Any] | None = None,
) -> Findings:
    """Ask `forest`, which was fitted to `cohort`, all that the report shows of one comparison.

    Of several arms, both have the same one in view, and `shown` are the subgroups' covariates.
    """
    average, measure = forest.average_effect(), None if scale.scores is None else scale.measure
    p_value, why_no_test = _heterogeneity(forest)
    importance = forest.importance_.sort_values(ascending=False, kind="stable")
    modifiers = importance if p_value is not None and p_value < LEVEL else None
    shown = shown or groups.subgroup_covariates(forest, settings, modifiers)
    subgroups = {
        name: groups.subgroups(forest, cohort, name, settings.cut_points.get(name), why, measure)
        for name, why in shown.items()
    }
    deviations = forest.oob_effect_[cohort.observed] - average.estimate
    pair, rules = cohort.pair, Disclosure.of(cohort)
    arms = cohort.about.arms
    rule = rule_findings(scale.rule, labels, cohort.X, rules, arms) if scale.rule else None
    findings = Findings(
        scale=forest.scale_,
        average=effect_of(average),
        estimand=average.estimand,
        crude=constant_effect(pair, pair.y, pair.contrast, settings.family, settings.link),
        heterogeneity_p_value=p_value,
        why_no_heterogeneity_test=why_no_test,
        absolute={},
        why_no_absolute=scale.why_no_scores,
        e_value=None if average.penalised else forest.e_value(),
        support=_support(forest, cohort),
        quarters=forest.benefit_groups(4).to_dict("records"),
        importance=importance.to_dict(),
        subgroups={name: found for name, found in subgroups.items() if len(found.effects) > 1},
        checks=_checks(forest, cohort, settings, deviations),
        diagnostics=forest.diagnostics_,
        labels=labels,
        measure=scale.measure.name if scale.measure else None,
        rule=rule,
        why_no_rule=scale.why_no_rule,
        causes=cause_findings(forest, cohort, settings, measure),
    )
    if measure is None:
        return findings
    horizon, at_least = measure.horizon, measure.at_least
    if settings.propensity is None and average.se > 0:
        sensitivity = forest.sensitivity(horizon=horizon, at_least=at_least)
        findings = replace(findings, sensitivity=rows_of(sensitivity[sensitivity["bias"] > 0]))
    return replace(
        findings,
        absolute=_absolute_effects(forest, settings, measure),
        curves=_curves(forest, cohort.recorded, horizon)
        if horizon and "time" in cohort.used
        else {},
        risk_groups=groups.risk_groups(forest, measure),
        targeting=targeting_findings(forest.ranking(settings.better, horizon, at_least=at_least)),
    )


def rule_findings(
    rule: TreatmentRule, labels: Labels, X: pd.DataFrame, rules: Disclosure, arms: list[str]
) -> Rule:
    """The rule under these labels and any names of `arms`. `X` is of the patients who chose it."""
    names, levels = rule.encoding.names, rule.encoding.levels
    encoding = replace(
        rule.encoding,
        names=list(map(labels.with_unit, names)),
        levels=[
            own and _level_names(X[name], own, labels, rules)
            for name, own in zip(names, levels, strict=True)
        ],
    )
    bins = [  # a missing number counts as the median, which is one patient's value
        own if levels[j] else replace(own, typical=rounded(own.typical, X[names[j]]))
        for own, j in zip(rule.bins, rule.columns, strict=True)
    ]
    shares = dict(zip(arms or rule.shares, rule.shares.values(), strict=True))
    return Rule(
        sentences=replace(rule, encoding=encoding, bins=bins, shares=shares).sentences,
        is_selective=rule.is_selective,
        share_treated=rule.share_treated,
        value=rows_of(rule.value),
        tree_value=rows_of(rule.tree_value),
        shares=list(shares.values()),
    )


def _level_names(
    column: pd.Series, levels: list[Any], labels: Labels, rules: Disclosure
) -> list[str]:
    """A level of few patients is not named: it may be a patient's id, or a rare diagnosis."""
    name, codes = str(column.name), pd.Index(levels).get_indexer(column)
    return [
        labels.level(name, level) if is_named else RARE_LEVEL
        for level, is_named in zip(levels, rules.may_name(name, codes, len(levels)), strict=True)
    ]


def targeting_findings(ranking: Ranking) -> Targeting:
    """A ranking's numbers."""
    autoc, qini, slope = map(effect_of, (ranking.autoc, ranking.qini, ranking.calibration_slope))
    return Targeting(autoc, qini, slope, rows_of(ranking.curve), rows_of(ranking.groups))


def _checks(
    forest: ModelForest, cohort: Cohort, settings: Settings, deviations: Floats
) -> ModelChecks:
    sample, order = forest.record_.sample, None
    if sample.outcome.family.has_intercept:  # only these families get a calibration
        fitted = Fitted(forest.record_, thread_count(forest.n_jobs))
        arms = np.eye(len(sample.treatment.labels))[:, 1:]
        eta = sample.treatment.own(np.column_stack([*map(fitted.eta_from_other_folds, arms)]))
        order = eta[cohort.observed] * sample.outcome.y_scale
    return model_checks(cohort, settings, Nuisances.of(forest, cohort.observed), deviations, order)


def _heterogeneity(forest: ModelForest) -> tuple[float | None, str | None]:
    try:
        return forest.heterogeneity_test().p_value, None
    except NotEstimable as error:
        return None, str(error)


def _absolute_effects(forest: ModelForest, settings: Settings, measure: Measure) -> dict[str, Any]:
    """At every horizon, or at an ordinal outcome's usual levels and the main one."""
    table = forest.absolute_effects(measure.horizon and [measure.horizon, *settings.more_horizons])
    if measure.name not in table.index:
        table = pd.concat([table, forest.absolute_effects(at_least=measure.at_least)])
    return rows_of(table)


def _curves(forest: ModelForest, cohort: Cohort, horizon: float) -> Rows:
    rules = Disclosure.of(cohort)
    if cohort.about.competing:  # one cause's events run out long before the follow-up does
        times = describe.times_up_to(cohort.y, cohort.treatment, horizon, rules)
    else:
        last = max(horizon, default_horizon(forest.record_.sample))
        times = describe.curve_times(cohort.y, cohort.treatment, last, rules)
    return rows_of(forest.survival_curves(times)) if times.size > 1 else {}


def _support(forest: ModelForest, cohort: Cohort) -> Support:
    overlap, effects = forest.overlap_, {}
    if not overlap.supported.all():
        has_overlap = pd.Series(np.where(overlap.supported, "yes", "no"))
        effects = groups.by_group(forest, cohort, has_overlap)
    return Support.of(overlap, effects.get("yes"))
