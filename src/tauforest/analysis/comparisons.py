"""Asking a fitted forest about each of its comparisons, and about all of them together."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import combinations
from typing import Any, TypeVar, cast

import pandas as pd

from tauforest.analysis import doses, groups
from tauforest.analysis.all_findings import AllFindings, AlongDose, AmongArms, Pairwise, Tested
from tauforest.analysis.effects import side_by_side, training_effects
from tauforest.analysis.estimates import AbsoluteScale, estimate_findings
from tauforest.analysis.findings import LEVEL, AbsoluteEffect, Findings, Rows, effect_of, rows_of
from tauforest.analysis.labels import Labels
from tauforest.checks import Floats
from tauforest.errors import NotEstimable
from tauforest.forest import ModelForest
from tauforest.inference.dose import TOO_FEW_DOSES
from tauforest.inference.measures import Measure
from tauforest.inference.wald import Test
from tauforest.pooled.forest import PooledForest
from tauforest.tables.cohort import Cohort
from tauforest.tables.settings import Settings

Forest = TypeVar("Forest", ModelForest, PooledForest)
NO_RULE_FOR_A_DOSE = "a rule picks among arms, and a dose has none"


def each_arm(forest: Forest) -> list[Forest]:
    """A view of the forest for each of `Cohort.comparisons`."""
    labels = forest.contrasts_
    return [forest.of_arm(label) for label in labels] if len(labels) > 1 else [forest]


def effects_and_findings(
    forest: ModelForest, cohort: Cohort, settings: Settings, labels: Labels
) -> tuple[pd.DataFrame, AllFindings, AbsoluteScale]:
    """The content of effects.csv, the findings, and the first comparison's absolute scale."""
    views, cohorts = each_arm(forest), cohort.comparisons
    first = AbsoluteScale.of(views[0], cohort, settings)
    scales = [first, *(first.of_another_arm(view) for view in views[1:])]
    tables = [
        training_effects(view, cohort, scale.differences, scale.scores, scale.rule)
        for view, scale in zip(views, scales, strict=True)
    ]
    arms, shown = None, None
    if cohort.has_several_arms:
        pairs = _pairs(forest, None if first.scores is None else first.measure)
        arms = among_arms(forest, pairs)
        shown = groups.subgroup_covariates(forest, settings, modifiers(forest, arms))
    found = AllFindings(
        [
            estimate_findings(view, own, settings, labels, scale, shown)
            for view, own, scale in zip(views, cohorts, scales, strict=True)
        ],
        arms,
    )
    if cohort.dose is not None:
        dose, why_no_curve = along_dose(forest, cohort.dose, first.measure)
        findings = _of_dose(forest, found.comparisons[0], dose, first.measure, settings)
        found = AllFindings([replace(findings, why_no_absolute=why_no_curve)], dose=dose)
    return side_by_side(tables, forest.contrasts_), found, first


def among_arms(forest: ModelForest | PooledForest, pairs: list[Pairwise]) -> AmongArms:
    """With the tests of all arms at once."""
    return AmongArms(_tested(forest.joint_test), _tested(forest.heterogeneity_test), pairs)


def modifiers(forest: ModelForest | PooledForest, arms: AmongArms) -> pd.Series | None:
    """The covariates' importance over all arms, if there is evidence that any effect differs."""
    p_value = arms.heterogeneity.p_value
    return forest.importance_ if p_value is not None and p_value < LEVEL else None


def along_dose(
    forest: ModelForest | PooledForest, given: Floats, measure: Measure | None
) -> tuple[AlongDose, str | None]:
    """The curve over the `given` doses; and if there is none, the reason."""
    low, high = doses.usual_doses(given)
    found = AlongDose(low, high, doses.round_step(given), _tested(forest.linearity_test), {}, {})
    if measure is None:
        return found, None
    shown = doses.shown_doses(given)

    def rows(at: Floats, versus: float | None) -> Rows:
        asked: dict[str, Any] = {"versus": versus, "at_least": measure.at_least}
        table = forest.dose_response(at, measure.horizon, **asked)
        if table["estimate"].hasnans:
            raise NotEstimable(TOO_FEW_DOSES)
        return rows_of(table)

    try:
        curve, differences = rows(shown, None), rows(shown[shown != low], low)
    except NotEstimable as error:
        return found, str(error)
    return replace(found, curve=curve, differences=differences), None


def _tested(test: Callable[[], Test]) -> Tested:
    try:
        return Tested(test().p_value)
    except NotEstimable as error:
        return Tested(None, str(error))


def _pairs(forest: ModelForest, measure: Measure | None) -> list[Pairwise]:
    found = []
    for (first, versus), (second, arm) in combinations(enumerate(forest.contrasts_, start=1), 2):
        pair, absolute = {"arm": arm, "versus": versus}, None
        if measure is not None:
            table = forest.absolute_effects(measure.horizon, at_least=measure.at_least, **pair)
            absolute = rows_of(table)[measure.name]
        found.append(Pairwise(second, first, effect_of(forest.average_effect(**pair)), absolute))
    return found


def _of_dose(
    forest: ModelForest,
    findings: Findings,
    dose: AlongDose,
    measure: Measure | None,
    settings: Settings,
) -> Findings:
    """With the two usual doses in the place of two arms, on the absolute scale."""
    findings = replace(findings, why_no_rule=settings.better and NO_RULE_FOR_A_DOSE)
    if findings.average["se"] > 0:
        sensitivity = forest.sensitivity()
        findings = replace(findings, sensitivity=rows_of(sensitivity[sensitivity["bias"] > 0]))
    if measure is None or not dose.curve:
        return findings
    if findings.causes:
        absolute = {}
        for cause in findings.causes.effects:
            with suppress(NotEstimable):  # a rare cause may have no curve
                absolute[cause] = _between_doses(forest.of_cause(cause), dose, measure)
        findings = replace(findings, causes=replace(findings.causes, absolute=absolute))
    return replace(findings, absolute={measure.name: _between_doses(forest, dose, measure)})


def _between_doses(forest: ModelForest, dose: AlongDose, measure: Measure) -> AbsoluteEffect:
    curve = partial(forest.dose_response, horizon=measure.horizon, at_least=measure.at_least)
    control, treated = curve([dose.low, dose.high])["estimate"]
    effect = curve([dose.high], versus=dose.low).drop(columns="supported").iloc[0].to_dict()
    return cast(AbsoluteEffect, effect | {"control": control, "treated": treated})
