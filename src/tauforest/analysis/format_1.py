"""The findings of a folder from release 0.1, which kept them in summary.json alone."""

import math
import re
from typing import Any, cast

from tauforest.analysis import describe
from tauforest.analysis.findings import (
    AbsoluteEffect,
    Effect,
    Findings,
    HazardsCheck,
    ModelChecks,
    Period,
    ShapeCheck,
    Subgroups,
    Support,
    ThresholdsCheck,
    equality_p_value,
)
from tauforest.analysis.model_checks import calibration
from tauforest.analysis.nuisances import Nuisances
from tauforest.families.registry import get_family
from tauforest.families.scales import EffectScale
from tauforest.inputs.overlap import Overlap
from tauforest.tables.cohort import Cohort
from tauforest.tables.settings import Settings

_NUMBER = re.compile(r"-?\d[\d.]*(?:e[+-]\d+)?")


def findings(
    summary: dict[str, Any],
    cohort: Cohort,
    settings: Settings,
    nuisances: Nuisances,
    overlap: Overlap,
) -> Findings:
    """The estimates as they were stored. `overlap` is that of the folder's model."""
    scale, supported = EffectScale(**summary["scale"]), summary["overlap"]["effect"]
    stored = {} if cohort.about.has_competing_events else summary["absolute_effects"]
    absolute = {name: cast(AbsoluteEffect, _numbers(row)) for name, row in stored.items()}
    e_value = summary["e_value"]
    chosen_by = "user" if settings.subgroups else "strength"  # or all, if they were few
    chosen_by = "forest" if summary["subgroups"]["picked_by_the_data"] else chosen_by
    return Findings(
        scale=scale,
        average=_effect(summary["average_effect"]),
        estimand=summary["average_effect"]["estimand"],
        crude=_effect(summary["crude_effect"]),
        heterogeneity_p_value=summary["heterogeneity_p_value"],
        why_no_heterogeneity_test=None,
        absolute=absolute,
        why_no_absolute=summary.get("no_absolute_effects"),
        e_value=(e_value[0], e_value[1]) if e_value else None,
        support=Support(
            overlap.gaps,
            overlap.n_extreme,
            overlap.propensity_range,
            _effect(supported) if supported else None,
        ),
        quarters=[_effect(row) for row in summary["benefit_groups"].values()][:: scale.sign],
        importance=summary["importance"],
        subgroups={
            name: _subgroups(rows, describe.is_continuous(cohort.X[name]), chosen_by)
            for name, rows in summary["subgroups"]["effects"].items()
        },
        checks=_checks(summary["model_checks"], cohort, settings, nuisances),
        diagnostics=summary["diagnostics"],
        measure=list(absolute)[(len(absolute) - 1) // 2] if absolute else None,
    )


def _numbers(row: dict[str, Any]) -> dict[str, Any]:
    return {key: math.nan if value is None else value for key, value in row.items()}


def _effect(row: dict[str, Any]) -> Effect:
    numbers = {"p_value": math.nan} | _numbers(row)
    numbers.pop("estimand", None)
    return cast(Effect, numbers)


def _subgroups(rows: dict[str, Any], is_continuous: bool, chosen_by: Any) -> Subgroups:
    """The cut points were stored in labels such as "over 53, up to 73"."""
    effects, cuts = {label: _effect(row) for label, row in rows.items()}, []
    if is_continuous:
        cuts = sorted({float(text) for label in rows for text in _NUMBER.findall(label)})
        effects = {
            _NUMBER.sub(lambda found: describe.cut_text(float(found[0])), label): effect
            for label, effect in effects.items()
        }
    p_value = equality_p_value(effects.values())
    return Subgroups(effects, p_value=p_value, cuts=cuts, chosen_by=chosen_by)


def _checks(
    stored: list[dict[str, Any]], cohort: Cohort, settings: Settings, nuisances: Nuisances
) -> ModelChecks:
    checks: dict[str, Any] = {}
    for check in stored:
        effects = {label: _effect(row) for label, row in check.get("effects", {}).items()}
        match check["name"]:
            case "calibration":  # its numbers were stored in a sentence, and need no fit
                family = get_family(settings.family, settings.link)
                checks["calibration"] = calibration(cohort, family, nuisances, None)
            case "proportional-hazards":
                periods = [_period(label, effect) for label, effect in effects.items()]
                checks["hazards"] = HazardsCheck(periods, check["p_value"])
            case "thresholds":
                levels = {label.removeprefix("above "): e for label, e in effects.items()}
                checks["thresholds"] = ThresholdsCheck(levels)
            case "weibull-shape":
                rigid, flexible = effects.values()
                right_censored = "time" in cohort.used and "cutoff" not in cohort.used
                name = "cox" if right_censored else "transformation"
                checks["shape"] = ShapeCheck(rigid, flexible, name)
    return ModelChecks(**checks)


def _period(label: str, effect: Effect) -> Period:
    """From "79 to 260 days" or "after 651 days"."""
    times = [float(text) for text in _NUMBER.findall(label)]
    return Period(times[0], math.inf if label.startswith("after") else times[1], effect)
