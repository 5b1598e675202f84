"""The findings of several imputations, as one. docs/imputation.md says what is pooled how."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import replace
from statistics import median_low
from typing import Any

import numpy as np
import pandas as pd

from tauforest.analysis import describe, groups
from tauforest.analysis.asking import (
    CONFIDENCE,
    WITH_OVERLAP,
    along_the_modifiers,
    arm_facts,
    each_arm,
    who_benefits,
    without_a_rule,
)
from tauforest.analysis.findings import Calibration, CalibrationPoint, Findings, Pooling, Support
from tauforest.analysis.further import failed_controls
from tauforest.analysis.markers import Markers
from tauforest.analysis.new_rows import origin_of
from tauforest.analysis.results import Results
from tauforest.analysis.targets import target_of
from tauforest.analysis.withholding import with_fewest
from tauforest.estimates.estimand import By, Estimand
from tauforest.estimates.table import Estimates, pool_answers
from tauforest.fit import overview
from tauforest.fit.target import Target
from tauforest.forest import ModelForest
from tauforest.inference.pooling import pool_p_values
from tauforest.inputs.overlap import Gap
from tauforest.pooled.forest import PooledForest
from tauforest.storage.records import TableOrigin
from tauforest.tables.cohort import Cohort

#: Parts of the table that imputations can differ in too much, by their names in `Pooling.left_out`.
_OPTIONAL = {
    By.BASELINE_RISK: "risk_groups",
    By.RANKING: "targeting",
    By.PERIOD: "hazards",
    By.THRESHOLD: "thresholds",
    By.FAMILY: "shape",
}


def pool_findings(
    each: list[Results], forest: PooledForest, cohort: Cohort, all_overlap: bool
) -> Findings:
    """`cohort` has the recorded values. `all_overlap`: has every patient overlap in most fits?"""
    findings, settings = [part.findings for part in each], each[0].settings

    targets = [target_of(one.fit_, settings) for one in forest.forests_]

    def asked_again(ask: Callable[[ModelForest, Cohort, Target], Estimates]) -> list[Estimates]:
        return [
            with_fewest(
                replace(part.findings, estimates=ask(one, part.cohort, target)),
                part.cohort,
                part.supported,
            ).estimates
            for one, part, target in zip(forest.forests_, each, targets, strict=True)
        ]

    def shared(one: ModelForest, _: Cohort, target: Target) -> Estimates:
        """Tests are pooled by their slopes, which are not stored; curves need the same points."""
        table = overview.overall_tests(one.fit_)
        if all(measures := list(map(groups.measure_by_group, findings))) and measures[0]:
            table |= who_benefits(one.fit_, measures[0], settings, target)
        return table | along_the_modifiers(
            one, cohort, min(findings, key=lambda f: len(f.measures)), target
        )

    tests = asked_again(shared)
    tables = [_comparable(part, all_overlap) | test for part, test in zip(each, tests, strict=True)]
    curve = _shared([part.curve for part in findings])
    pooled = replace(
        findings[0],
        estimates=Estimates.pooled(tables),
        support=_pool_supports([part.support for part in findings], all_overlap),
        measures=_shared([part.measures for part in findings]),
        curve=curve if len(curve) > 1 else [],
        why_no_absolute=next(filter(None, (part.why_no_absolute for part in findings)), None),
        why_no_rule=next(filter(None, (part.why_no_rule for part in findings)), None),
        calibration=_pool_calibrations([part.calibration for part in findings]),
        diagnostics=pd.DataFrame([part.diagnostics for part in findings])
        .max()
        .astype(int)
        .to_dict(),
        within_reach=[
            np.mean(x) for x in zip(*(part.within_reach for part in findings), strict=False)
        ],
        rule=None,
        shares_by_weight=[],
        given_share=_mean(findings, "given_share"),
    )
    pooled = replace(pooled, arms=[arm_facts(view, pooled, settings) for view in each_arm(forest)])

    # The covariates are chosen from pooled values, and cut where the recorded values say.
    chosen = groups.choose_subgroups(forest, pooled, cohort, settings)
    parts = asked_again(
        lambda one, rows, target: groups.in_subgroups(
            one.fit_, rows, chosen, pooled, CONFIDENCE, target
        )
    )
    table = pooled.estimates | _with_the_same_rest(parts)
    pooled = replace(pooled, estimates=table, subgroups=groups.answered(chosen, table))
    pooled = replace(pooled, failed_controls=failed_controls(forest.forests_[0].fit_, table))
    if settings.better and pooled.failed_controls:
        pooled = without_a_rule(pooled)
    left_out = [name for name in _parts_of(*findings) if name not in _parts_of(pooled)]
    n_selective = sum(part.rule.is_selective for part in findings if part.rule)
    return replace(pooled, pooling=Pooling(left_out, n_selective))


def pool_markers(screens: list[Markers]) -> Markers:
    """The p-values are pooled without their allowance for the number of covariates."""
    if refused := [screen for screen in screens if not screen.importance]:
        return refused[0]
    rows = pd.concat(pd.DataFrame(screen.importance, dtype=float).T for screen in screens)
    by_name, count = rows.groupby(level=0, sort=False), len(screens[0].importance)
    p_values = by_name["p_value"].agg(lambda p: count * pool_p_values(p / count, 1)).clip(upper=1)
    table = by_name.mean(skipna=False).assign(p_value=p_values)
    return replace(screens[0], importance=table.to_dict("index"))


def shared_origin(forest: PooledForest) -> TableOrigin:
    """How the table was read, with the ranges of all imputations."""
    origins = list(map(origin_of, forest.forests_))
    ends = {
        name: np.ravel([origin.ranges[name] for origin in origins]) for name in origins[0].ranges
    }
    return replace(origins[0], ranges={name: [x.min(), x.max()] for name, x in ends.items()})


def _shared(lists: list[list[Any]]) -> list[Any]:
    return [item for item in lists[0] if all(item in others for others in lists)]


def _comparable(results: Results, all_overlap: bool) -> Estimates:
    """An imputation's table without its own subgroups, and with tau among those with overlap."""
    table = results.table.where(
        lambda key: not (key.group and key.group.by in (By.COVARIATE, By.MODIFIER))
    )
    for comparison in results.comparisons if results.supported.all() else []:
        table[comparison.tau.but(group=WITH_OVERLAP)] = comparison.average
    return table.where(lambda key: not (all_overlap and key.group == WITH_OVERLAP))


def _with_the_same_rest(tables: list[Estimates]) -> Estimates:
    """Pooled. Where a covariate's subgroups differ between imputations, so does "(other)"."""
    pooled = Estimates.pooled(tables)
    unlike = {
        key.group.whole for table in tables for key in table if key.group and key not in pooled
    }

    def is_comparable(key: Estimand) -> bool:
        return not (key.group and key.group.level == describe.OTHER and key.group.whole in unlike)

    return pooled.where(is_comparable)


def _pool_supports(supports: list[Support], all_overlap: bool) -> Support:
    """The gaps that most imputations have, each at its median cut."""
    alike: dict[Any, list[Gap]] = defaultdict(list)
    for gap in (gap for part in supports for gap in part.gaps):
        alike[gap.covariate, gap.relation, gap.level, gap.all_treated].append(gap)
    gaps = []
    for same in (same for same in alike.values() if len(same) > len(supports) / 2):
        cut = None if same[0].cut is None else median_low(gap.cut or 0.0 for gap in same)
        gaps.append(replace(same[0], cut=cut, n_rows=round(np.mean([gap.n_rows for gap in same]))))
    n_extreme = median_low(
        part.n_extreme for part in supports
    )  # it is high where a gap is not seen
    of_each_arm = zip(*(part.by_arm for part in supports), strict=True)
    return Support(
        [] if all_overlap else gaps,
        0 if all_overlap else n_extreme,
        tuple(np.mean([part.propensity_range for part in supports], axis=0)),
        [_pool_supports(list(parts), all_overlap) for parts in of_each_arm],
        _mean(supports, "unexplained"),
    )


def _pool_calibrations(checks: list[Any]) -> Calibration | None:
    if checks[0] is None:
        return None
    points = []
    if len({tuple(point.arm for point in check.points) for check in checks}) == 1:
        for same in zip(*(check.points for check in checks), strict=True):
            observed = pool_answers([point.observed for point in same], CONFIDENCE)
            points.append(CalibrationPoint(same[0].arm, _mean(same, "predicted"), observed))
    dispersion, n_rarer, *moments = (_mean(checks, name) for name in list(vars(checks[0]))[1:])
    return Calibration(points, dispersion, n_rarer and round(n_rarer), *moments)


def _mean(parts: Any, name: str) -> Any:
    values = [getattr(part, name) for part in parts]
    return None if None in values else float(np.mean(values))


def _parts_of(*each: Findings) -> list[str]:
    """The optional parts that any of these findings has."""
    kinds = {
        key.group.by for part in each for key in part.estimates if key.group and key.group.level
    }
    has = {
        "curves": any(part.curve for part in each),
        "sensitivity": any(arm.sensitivity for part in each for arm in part.arms),
        "calibration": any(part.calibration and part.calibration.points for part in each),
    }
    return [name for name, is_there in has.items() if is_there] + [
        name for by, name in _OPTIONAL.items() if by in kinds
    ]
