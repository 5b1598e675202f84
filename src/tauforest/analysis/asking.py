"""The questions that an analysis puts to its fitted forest."""

from contextlib import suppress
from dataclasses import replace
from typing import TypeVar

from tauforest.analysis import describe, further, groups, specified
from tauforest.analysis.calibration import calibration_of
from tauforest.analysis.disclosure import Disclosure
from tauforest.analysis.findings import ArmFacts, Findings, Rows, Support, rows_of
from tauforest.analysis.labels import Labels
from tauforest.analysis.questions import main_measure
from tauforest.analysis.rules import find_rule, rule_findings, rule_rows
from tauforest.analysis.withholding import with_fewest
from tauforest.decisions.ranking import own_ranking
from tauforest.decisions.rule import SIGNS, TreatmentRule
from tauforest.errors import NotEstimable
from tauforest.estimates.estimand import RULE, By, Group
from tauforest.estimates.table import Estimates
from tauforest.fit import overview
from tauforest.fit.benefit import BenefitOrder, notable_gap
from tauforest.fit.doses import Doses
from tauforest.fit.fit import Fit
from tauforest.fit.model_checks import model_checks
from tauforest.fit.modifiers import curve_points
from tauforest.fit.target import Target
from tauforest.forest import ModelForest
from tauforest.inference.measures import Measure, at_time, choose_measures, default_horizon
from tauforest.pooled.forest import PooledForest
from tauforest.tables.cohort import Cohort
from tauforest.tables.settings import Settings

CONFIDENCE = 0.95
FAILED_CONTROL = "a negative control shows an effect, so the comparison is biased"
WITH_OVERLAP = Group(By.OVERLAP, level="yes")
Forest = TypeVar("Forest", ModelForest, PooledForest)


def each_arm(forest: Forest) -> list[Forest]:
    """A view of the forest for each arm against the control. Two arms and a dose have one."""
    labels = forest.contrasts_
    return [forest.of_arm(label) for label in labels] if len(labels) > 1 else [forest]


def ask(
    forest: ModelForest, cohort: Cohort, settings: Settings, labels: Labels, target: Target
) -> tuple[Findings, TreatmentRule | None]:
    """All that the report says of `forest`, which was fitted to `cohort`; and any rule."""
    fit, rule, rows = forest.fit_, None, forest.overlap_.supported
    findings = _overall(forest, cohort, settings, labels, target)
    subgroups = groups.choose_subgroups(forest, findings, cohort, settings)
    findings = findings.with_rows(
        groups.in_subgroups(fit, cohort, subgroups, findings, CONFIDENCE, target),
        _relative_details(fit, cohort),
        along_the_modifiers(forest, cohort, findings, target),
    )
    if measure := groups.measure_by_group(findings):
        findings = replace(findings, curve=_curve(fit, cohort.recorded, measure))
        findings = findings.with_rows(
            _absolute_details(fit, findings.curve, measure, settings, target),
            who_benefits(fit, measure, settings, target),
            further.net_effects(fit, settings, measure, CONFIDENCE, target),
            specified.estimates(fit, cohort, settings, measure, CONFIDENCE, target),
        )
        if settings.rule:
            share = specified.share_treated(fit, cohort, settings, measure, target)
            findings = replace(findings, given_share=share)
        findings, rule = _with_the_rule(findings, forest, cohort, settings, target)
        rows = target.by_row(fit, measure).weight > 0 if target.name != "all" else rows
    elif fit.further or target.name != "all":
        raise NotEstimable(
            "--harm, --negative-control and --target need absolute effects, and there are none: "
            f"{findings.why_no_absolute or 'say which values of --event compete'}."
        )
    _ = forest.oob_effect_  # the diagnostics count its failures too
    shown = groups.answered(subgroups, findings.estimates)
    findings = replace(findings, subgroups=shown, diagnostics=forest.diagnostics_)
    return with_fewest(findings, cohort, rows[cohort.observed]), rule


def along_the_modifiers(
    forest: ModelForest, cohort: Cohort, findings: Findings, target: Target
) -> Estimates:
    """Their trends, and their curves at values that `cohort` has, or any other target table."""
    other = target.transport
    X = forest.fit_.study.encoding.decode(other.x) if other else cohort.X
    points, measure = curve_points(X[forest.modifiers_]), groups.measure_by_group(findings)
    return overview.along_each(forest.fit_, points, measure, CONFIDENCE, target)


def benefit_orders(
    fit: Fit, measure: Measure, settings: Settings, target: Target
) -> list[BenefitOrder]:
    """For each arm against the control."""
    scores, sign = target.by_row(fit, measure), SIGNS[settings.better or "higher"] * measure.sign
    return [
        BenefitOrder.find(fit, pair, scores.of_arms(pair), sign)
        for pair in fit.study.treatment.pairs
    ]


def who_benefits(fit: Fit, measure: Measure, settings: Settings, target: Target) -> Estimates:
    """All that the verdict on it rests on."""
    return Estimates.joined(
        order.estimates(overview.tau_of(order.pair).but(measure=measure), CONFIDENCE)
        for order in benefit_orders(fit, measure, settings, target)
    )


def _overall(
    forest: ModelForest, cohort: Cohort, settings: Settings, labels: Labels, target: Target
) -> Findings:
    """The effects and tests that concern all patients."""
    fit, covered = forest.fit_, target.covered(forest.fit_)
    findings = Findings(
        overview.relative_effects(fit, CONFIDENCE),
        forest.scale_,
        labels,
        Support.of(forest.overlap_),
        _measure(fit, cohort, settings),
        calibration=calibration_of(forest, cohort),
        doses=None if cohort.dose is None else Doses.of(fit.study),
        covered=None if covered is None else (int(covered.sum()), covered.size),
    )
    if findings.measure is not None:
        try:
            findings = _with_absolute_effects(findings, fit, findings.measure, settings, target)
        except NotEstimable as error:
            findings = replace(findings, why_no_absolute=str(error))
    arms = [arm_facts(view, findings, settings) for view in each_arm(forest)]
    return replace(findings.with_rows(overview.overall_tests(fit)), arms=arms)


def _with_the_rule(
    findings: Findings, forest: ModelForest, cohort: Cohort, settings: Settings, target: Target
) -> tuple[Findings, TreatmentRule | None]:
    """And with the further outcomes, which are asked about the rule and can rule it out."""
    assert findings.measure is not None
    try:
        rule = find_rule(forest, settings, findings.measure, target)
    except NotEstimable as error:
        findings, rule = replace(findings, why_no_rule=str(error)), None
    if rule is not None:
        value = rows_of(rule.tree_value)
        findings = findings.with_rows(
            rule_rows(value, list(rule.shares), rule.measure, settings.is_net)
        )
    if forest.fit_.further:
        findings = further.with_further(findings, forest.fit_, cohort, rule, CONFIDENCE, target)
    if rule is None:
        return findings, None
    if findings.failed_controls:
        return without_a_rule(findings), None
    worded = rule_findings(
        rule, findings.labels, cohort.X, Disclosure.of(cohort), cohort.about.arms
    )
    shares = further.shares_by_weight(forest, settings, rule, target) if settings.is_net else []
    return replace(findings, rule=worded, shares_by_weight=shares), rule


def without_a_rule(findings: Findings) -> Findings:
    """Since a negative control has failed."""
    table = findings.estimates.where(lambda key: key.contrast.strategy != RULE)
    return replace(findings, estimates=table, why_no_rule=FAILED_CONTROL)


def arm_facts(view: ModelForest | PooledForest, findings: Findings, settings: Settings) -> ArmFacts:
    """For one of `each_arm`."""
    average, measure, sensitivity = view.average_effect(), findings.measure, Rows()
    if measure is not None and settings.chance is None and average.se > 0:
        with suppress(NotEstimable):
            table = view.sensitivity(horizon=measure.horizon, at_least=measure.at_least)
            if settings.target != "all":  # those differences are of all patients
                table = table.drop(columns=table.filter(like="difference").columns)
            sensitivity = rows_of(table[table["bias"] > 0])
    importance = view.importance_.sort_values(ascending=False, kind="stable").to_dict()
    e_value = None if average.penalised else view.e_value()
    return ArmFacts(average.estimand, e_value, importance, sensitivity)


def _measure(fit: Fit, cohort: Cohort, settings: Settings) -> Measure | None:
    if cohort.about.has_competing_events:  # censoring them would overstate the event's risk
        return None
    study = fit.study
    if cohort.recorded is not cohort:  # all imputations must get the same horizon or level
        study = cohort.recorded.study(settings.family, settings.link)
    horizon = settings.horizon if study.outcome.is_time else None
    return main_measure(study, horizon, settings.at_least, settings.time_unit)


def _with_absolute_effects(
    findings: Findings, fit: Fit, main: Measure, settings: Settings, target: Target
) -> Findings:
    """At every horizon, or at an ordinal outcome's usual levels and the main one."""
    horizons = main.horizon and [main.horizon, *settings.more_horizons]
    wanted = list(dict.fromkeys([*choose_measures(fit.study, horizons), main]))
    table = overview.absolute_effects(fit, [main] if findings.doses else wanted, CONFIDENCE, target)
    return replace(
        findings,
        estimates=findings.estimates | table,
        measures=list(dict.fromkeys(key.measure for key in table if key.measure)),
        notable_gap=0.0 if findings.doses else notable_gap(fit, main),
        within_reach=findings.doses.within_reach(fit) if findings.doses else [],
    )


def _relative_details(fit: Fit, cohort: Cohort) -> Estimates:
    """tau among the patients with overlap, by predicted effect, and in the model's checks."""
    parts, supported = [], fit.record.overlap.supported
    recorded = cohort.population.used.index.isin(cohort.recorded.used.index)
    for pair in fit.study.treatment.pairs:
        if not supported.all() and groups.is_large_enough(supported, cohort):
            parts.append(overview.in_groups(fit, pair, {WITH_OVERLAP: supported}, None, CONFIDENCE))
        parts.append(overview.by_predicted_effect(fit, pair, 4, CONFIDENCE))
        parts.append(model_checks(fit, pair, CONFIDENCE, recorded))
    return Estimates.joined(parts)


def _absolute_details(
    fit: Fit, curve: list[Measure], measure: Measure, settings: Settings, target: Target
) -> Estimates:
    """The curves, the quarters of baseline risk, and the rankings."""
    parts, scores = [], target.by_row(fit, measure)
    for pair in fit.study.treatment.pairs:
        if curve:
            each = (of_all.of_arms(pair) for of_all in target.scores(fit, curve))
            parts.append(overview.over_time(each, overview.tau_of(pair), CONFIDENCE))
        parts.append(
            _filled(overview.by_baseline_risk(fit, pair, measure, 4, CONFIDENCE, None, target))
        )
        parts.append(
            own_ranking(fit, scores.of_arms(pair), pair, settings.better, 4, CONFIDENCE).table
        )
    return Estimates.joined(parts)


def _filled(table: Estimates) -> Estimates:
    """Without the quarters that have no patients. A few kinds of patient fill only some."""
    empty = {key.group for key, answer in table.items() if key.measure is None and answer.n == 0}
    filled = table.where(lambda key: key.group not in empty)
    n_with_estimates = sum(key.measure is None and answer.se > 0 for key, answer in filled.items())
    return filled if n_with_estimates > 1 else Estimates()


def _curve(fit: Fit, cohort: Cohort, main: Measure) -> list[Measure]:
    """At round times, between which no arm has a small count of events."""
    if main.horizon is None or "time" not in cohort.used:
        return []
    rules = Disclosure.of(cohort)
    if main.is_incidence:  # one cause's events run out long before the follow-up does
        times = describe.times_up_to(cohort.y, cohort.treatment, main.horizon, rules)
    else:
        last = max(main.horizon, default_horizon(fit.study))
        times = describe.curve_times(cohort.y, cohort.treatment, last, rules)
    return [at_time(fit.study.outcome, time) for time in times.tolist()] if times.size > 1 else []
