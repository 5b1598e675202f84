"""The findings of several imputations, as one. docs/imputation.md says what is pooled how.

`pooled_values` does most of it. Here are the findings that need more: those that each imputation
chose for itself, and those that follow from a pooled value.
"""

from collections import defaultdict
from dataclasses import replace
from statistics import median_low
from typing import Any

import numpy as np
import pandas as pd

from tauforest.analysis import describe, groups
from tauforest.analysis.all_findings import AllFindings
from tauforest.analysis.comparisons import along_dose, among_arms, each_arm, modifiers
from tauforest.analysis.findings import (
    LEVEL,
    Findings,
    ModelChecks,
    Pooling,
    Rows,
    Subgroups,
    Support,
    rows_of,
)
from tauforest.analysis.markers import Markers
from tauforest.analysis.new_rows import origin_of
from tauforest.analysis.pooled_values import pool_values
from tauforest.analysis.questions import main_measure
from tauforest.analysis.results import Results
from tauforest.errors import NotEstimable
from tauforest.inference.measures import Measure
from tauforest.inference.pooling import pool_p_values
from tauforest.inputs.overlap import Gap
from tauforest.pooled.forest import PooledForest
from tauforest.storage.records import TableOrigin
from tauforest.tables.cohort import Cohort


def pool_findings(
    each: list[Results], forest: PooledForest, cohort: Cohort, all_overlap: bool
) -> AllFindings:
    """`cohort` has the recorded values. `all_overlap`: has every patient overlap in most fits?"""
    arms, dose, shown = None, None, None
    if found := [own.all_findings.arms.pairs for own in each if own.all_findings.arms]:
        arms = among_arms(forest, pool_values(found))
        shown = groups.subgroup_covariates(forest, each[0].settings, modifiers(forest, arms))
    comparisons = [
        _pool_comparison([own.comparisons[k] for own in each], view, cohort, all_overlap, shown)
        for k, view in enumerate(each_arm(forest))
    ]
    if cohort.dose is not None:
        measure = _measure(forest) if comparisons[0].absolute else None
        dose, _ = along_dose(forest, cohort.dose, measure)
    return AllFindings(comparisons, arms, dose)


def _pool_comparison(
    each: list[Results],
    forest: PooledForest,
    cohort: Cohort,
    all_overlap: bool,
    shown: dict[str, Any] | None,
) -> Findings:
    found = [own.findings for own in each]
    apart: dict[str, Any] = {
        "estimand": forest.average_effect().estimand,
        "heterogeneity_p_value": None,
        "support": _support(found, all_overlap),
        "importance": {},
        "subgroups": {},
        "diagnostics": pd.DataFrame([own.diagnostics for own in found]).max().astype(int).to_dict(),
        "rule": None,
        "sensitivity": {},
    }
    importance = pd.DataFrame([own.importance for own in found]).mean()
    checks = _comparable([own.checks for own in found])
    pooled = pool_values(
        [replace(f, **apart, checks=c) for f, c in zip(found, checks, strict=True)]
    )
    pooled = replace(
        pooled,
        **_heterogeneity(forest),
        support=apart["support"],
        e_value=None if pooled.average["penalised"] else forest.e_value(),
        importance=importance.sort_values(ascending=False, kind="stable").to_dict(),
        curves=pooled.curves if len(pooled.curves) > 1 else {},
    )
    measure = _measure(forest) if pooled.absolute else None
    pooled = replace(
        pooled,
        subgroups=_subgroups(
            each, forest, cohort, pooled, measure if cohort.dose is None else None, shown
        ),
        sensitivity=_sensitivity(found, forest, measure) if measure else {},
    )
    rules = [own.rule for own in found if own.rule]
    value = pool_values([rule.tree_value for rule in rules]) if len(rules) == len(found) else {}
    pooling = Pooling(_left_out(found, pooled), sum(rule.is_selective for rule in rules), value)
    return replace(pooled, pooling=pooling)


def pool_markers(screens: list[Markers]) -> Markers:
    """The p-values are pooled without their allowance for the number of covariates."""
    if refused := [screen for screen in screens if not screen.importance]:
        return refused[0]
    pooled = pool_values(screens)
    count = len(pooled.importance)
    for name, row in pooled.importance.items():
        adjusted = np.array([screen.importance[name]["p_value"] for screen in screens], float)
        row["p_value"] = float(np.minimum(count * pool_p_values(adjusted / count, 1), 1))
    return pooled


def shared_origin(forest: PooledForest) -> TableOrigin:
    """How the table was read, with the ranges of all imputations."""
    origins = [origin_of(own) for own in forest.forests_]
    ends = {name: np.ravel([own.ranges[name] for own in origins]) for name in origins[0].ranges}
    return replace(origins[0], ranges={name: [x.min(), x.max()] for name, x in ends.items()})


def _measure(forest: PooledForest) -> Measure:
    one = forest.forests_[0]
    asked = origin_of(one).settings  # they hold the horizon that all imputations share
    return main_measure(one.record_.sample, asked["horizon"], asked["at_least"], None)


def _heterogeneity(forest: PooledForest) -> dict[str, Any]:
    try:
        return {"heterogeneity_p_value": forest.heterogeneity_test().p_value}
    except NotEstimable as error:
        return {"why_no_heterogeneity_test": str(error)}


def _support(found: list[Findings], all_overlap: bool) -> Support:
    supports = [replace(own.support, effect=_among_overlap(own)) for own in found]
    return _pool_supports(supports, all_overlap)


def _pool_supports(found: list[Support], all_overlap: bool) -> Support:
    """The gaps that most imputations have, each at its median cut."""
    alike: dict[Any, list[Gap]] = defaultdict(list)
    for gap in (gap for own in found for gap in own.gaps):
        alike[gap.covariate, gap.relation, gap.level, gap.all_treated].append(gap)
    gaps = []
    for same in (same for same in alike.values() if len(same) > len(found) / 2):
        cut = None if same[0].cut is None else median_low(gap.cut or 0.0 for gap in same)
        gaps.append(replace(pool_values(same), cut=cut))
    supports = [replace(own, gaps=[], by_arm=[]) for own in found]
    of_each_arm = zip(*(own.by_arm for own in found), strict=True)
    by_arm = [_pool_supports(list(parts), all_overlap) for parts in of_each_arm]
    n_extreme = median_low(own.n_extreme for own in supports)  # it is high where a gap is not seen
    pooled = replace(pool_values(supports), gaps=gaps, n_extreme=n_extreme, by_arm=by_arm)
    return replace(pooled, gaps=[], n_extreme=0, effect=None) if all_overlap else pooled


def _among_overlap(findings: Findings) -> Any:
    support = findings.support
    is_partial = any(part.gaps or part.n_extreme for part in [support, *support.by_arm])
    return support.effect if is_partial else findings.average


def _comparable(checks: list[ModelChecks]) -> list[ModelChecks]:
    """Without the points and periods that are not of the same thing in all imputations."""
    if len({tuple(p["arm"] for p in c.calibration.points) for c in checks if c.calibration}) > 1:
        checks = [
            replace(c, calibration=c.calibration and replace(c.calibration, points=[]))
            for c in checks
        ]
    if len({tuple((p.start, p.stop) for p in c.hazards.periods) for c in checks if c.hazards}) > 1:
        checks = [replace(c, hazards=None) for c in checks]
    cuts = [set(c.thresholds.effects) for c in checks if c.thresholds]
    if cuts and len(set.intersection(*cuts)) < 2:
        checks = [replace(c, thresholds=None) for c in checks]
    return checks


def _subgroups(
    each: list[Results],
    forest: PooledForest,
    cohort: Cohort,
    pooled: Findings,
    measure: Measure | None,
    shown: dict[str, Any] | None,
) -> dict[str, Subgroups]:
    """The covariates are chosen from pooled values, and cut where the recorded values say."""
    settings, p_value, subgroups = each[0].settings, pooled.heterogeneity_p_value, {}
    leading = pd.Series(pooled.importance) if p_value is not None and p_value < LEVEL else None
    for name, why in (shown or groups.subgroup_covariates(forest, settings, leading)).items():
        cuts = settings.cut_points.get(name, groups.default_cuts(cohort, name))
        found = [
            groups.subgroups(fit, own.cohort, name, cuts, why, measure)
            for fit, own in zip(forest.forests_, each, strict=True)
        ]
        shared = pool_values(found)
        if len({frozenset(own.effects) for own in found}) > 1:  # the rest then has other levels
            shared.effects.pop(describe.OTHER, None)
            shared.absolute.pop(describe.OTHER, None)
        if len(shared.effects) > 1:
            subgroups[name] = shared
    return subgroups


def _sensitivity(found: list[Findings], forest: PooledForest, measure: Measure) -> Rows:
    if not any(own.sensitivity for own in found) or not all(f.average["se"] > 0 for f in found):
        return {}
    try:
        table = forest.sensitivity(horizon=measure.horizon, at_least=measure.at_least)
    except NotEstimable:
        return {}
    return rows_of(table[table["bias"] > 0])


def _left_out(found: list[Findings], pooled: Findings) -> list[str]:
    def parts(findings: Findings) -> dict[str, Any]:
        calibration = findings.checks.calibration
        optional = ("curves", "risk_groups", "targeting", "sensitivity")
        own = {name: getattr(findings, name) for name in optional} | vars(findings.checks)
        return own | {"calibration": calibration and calibration.points}

    return [n for n, part in parts(pooled).items() if not part and any(parts(f)[n] for f in found)]
