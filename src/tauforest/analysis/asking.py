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
from tauforest.decisions.rule import TreatmentRule
from tauforest.errors import NotEstimable
from tauforest.estimates.estimand import By, Group
from tauforest.estimates.table import Estimates
from tauforest.estimates.verdicts import reject_together
from tauforest.fit import overview
from tauforest.fit.doses import Doses
from tauforest.fit.fit import Fit
from tauforest.fit.model_checks import model_checks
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
    forest: ModelForest, cohort: Cohort, settings: Settings, labels: Labels
) -> tuple[Findings, TreatmentRule | None]:
    """All that the report says of `forest`, which was fitted to `cohort`; and any rule."""
    fit, measure, rule = forest.fit_, _measure(forest.fit_, cohort, settings), None
    findings = Findings(
        overview.relative_effects(fit, CONFIDENCE),
        forest.scale_,
        labels,
        Support.of(forest.overlap_),
        measure,
        calibration=calibration_of(forest, cohort),
        doses=None if cohort.dose is None else Doses.of(fit.study),
    )
    if measure is not None:
        try:
            findings = _with_absolute_effects(findings, fit, measure, settings)
        except NotEstimable as error:
            findings = replace(findings, why_no_absolute=str(error))
    findings = replace(
        findings,
        estimates=findings.estimates | overview.overall_tests(fit),
        arms=[arm_facts(view, findings, settings) for view in each_arm(forest)],
    )
    subgroups = groups.choose_subgroups(forest, findings, cohort, settings)
    parts = [findings.estimates, groups.in_subgroups(fit, cohort, subgroups, findings, CONFIDENCE)]
    parts.append(_relative_details(fit, cohort))
    if measure := groups.measure_by_group(findings):
        findings = replace(findings, curve=_curve(fit, cohort.recorded, measure))
        parts.append(_absolute_details(forest, findings.curve, measure, settings))
        parts.append(further.net_effects(fit, settings, measure, CONFIDENCE))
        parts.append(specified.estimates(fit, cohort, settings, measure, CONFIDENCE))
        try:
            rule = find_rule(forest, settings, measure)
        except NotEstimable as error:
            findings = replace(findings, why_no_rule=str(error))
        if fit.further:
            findings = _with_further(
                replace(findings, estimates=Estimates.joined(parts)), fit, cohort, rule
            )
            parts = [findings.estimates]
    elif fit.further:
        raise NotEstimable(
            "--harm and --negative-control need absolute effects, and this outcome has none."
        )
    if rule is not None and findings.failed_controls:
        findings, rule = replace(findings, why_no_rule=FAILED_CONTROL), None
    if rule is not None:
        value = rows_of(rule.tree_value)
        parts.append(rule_rows(value, list(rule.shares), rule.measure, settings.is_net))
        if settings.is_net:
            shares = further.shares_by_weight(forest, settings, rule)
            findings = replace(findings, shares_by_weight=shares)
        worded = rule_findings(rule, labels, cohort.X, Disclosure.of(cohort), cohort.about.arms)
        findings = replace(findings, rule=worded)
    table = further.resting_on_the_harms(Estimates.joined(parts), cohort)
    findings = replace(findings, estimates=table, subgroups=groups.answered(subgroups, table))
    _ = forest.oob_effect_  # the diagnostics count its failures too
    findings = replace(findings, diagnostics=forest.diagnostics_)
    return with_fewest(findings, cohort, forest.overlap_.supported[cohort.observed]), rule


def _with_further(
    findings: Findings, fit: Fit, cohort: Cohort, rule: TreatmentRule | None
) -> Findings:
    """With the effects on the further outcomes, and what the negative controls show."""
    table = findings.estimates | further.effects(fit, cohort, findings, rule, CONFIDENCE)
    table |= further.calibrated(fit, cohort, table, CONFIDENCE)
    controls = [
        overview.tau_of(pair).but(outcome=number)
        for number in range(len(fit.harms) + 1, len(fit.further) + 1)
        for pair in fit.study.treatment.pairs
    ]
    shown = zip(controls, reject_together([table[key] for key in controls]), strict=True)
    failed = sorted({key.outcome for key, shows_an_effect in shown if shows_an_effect})
    return replace(findings, estimates=table, failed_controls=failed)


def arm_facts(view: ModelForest | PooledForest, findings: Findings, settings: Settings) -> ArmFacts:
    """For one of `each_arm`."""
    average, measure, sensitivity = view.average_effect(), findings.measure, Rows()
    if measure is not None and settings.chance is None and average.se > 0:
        with suppress(NotEstimable):
            table = view.sensitivity(horizon=measure.horizon, at_least=measure.at_least)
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
    findings: Findings, fit: Fit, main: Measure, settings: Settings
) -> Findings:
    """At every horizon, or at an ordinal outcome's usual levels and the main one."""
    horizons = main.horizon and [main.horizon, *settings.more_horizons]
    wanted = list(dict.fromkeys([*choose_measures(fit.study, horizons), main]))
    table = overview.absolute_effects(fit, [main] if findings.doses else wanted, CONFIDENCE)
    return replace(
        findings,
        estimates=findings.estimates | table,
        measures=list(dict.fromkeys(key.measure for key in table if key.measure)),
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
    forest: ModelForest, curve: list[Measure], measure: Measure, settings: Settings
) -> Estimates:
    """The curves, the quarters of baseline risk, and the rankings."""
    fit, parts = forest.fit_, []
    for pair, view in zip(fit.study.treatment.pairs, each_arm(forest), strict=True):
        if curve:
            parts.append(
                overview.over_time(fit.scores(curve, pair), overview.tau_of(pair), CONFIDENCE)
            )
        parts.append(_filled(overview.by_baseline_risk(fit, pair, measure, 4, CONFIDENCE)))
        parts.append(
            view.ranking(settings.better, measure.horizon, at_least=measure.at_least).table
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
