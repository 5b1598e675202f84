"""Everything that the report says of a fitted forest, as plain values for summary.json."""

from dataclasses import asdict
from typing import Any

import numpy as np
import pandas as pd

from tauforest.analysis import describe, wording
from tauforest.analysis.model_checks import base_effect, model_checks
from tauforest.analysis.nuisances import Nuisances
from tauforest.errors import NotEstimable
from tauforest.forest import ModelForest
from tauforest.tables.cohort import Cohort
from tauforest.tables.settings import Settings

MOST_SUBGROUP_VARIABLES = 10
MIN_SUBGROUP_ARM = 10


def summarise(
    forest: ModelForest, cohort: Cohort, settings: Settings, nuisances: Nuisances
) -> dict[str, Any]:
    """Effects are values of tau, except under `named_effect` and `absolute_effects`."""
    about, w, scale = cohort.about, cohort.treatment, forest.scale_
    average = forest.average_effect()
    penalised = bool(forest.diagnostics_["overall_fit_penalised"])
    summary: dict[str, Any] = {
        "n_used": len(w),
        "average_effect": average.row() | {"estimand": average.estimand, "penalised": penalised},
        "heterogeneity_p_value": forest.heterogeneity_test().p_value,
        "n_rows": len(cohort.rows),
        "treated": {"label": about.treated, "n": w.sum()},
        "control": {"label": about.control, "n": len(w) - w.sum()},
        "left_out": cohort.left_out().to_dict("index"),
        "observational": settings.propensity is None,
        "scale": asdict(scale),
    }
    deviations = forest.oob_effect_ - average.estimate
    importance = forest.importance_.sort_values(ascending=False, kind="stable")
    summary |= {
        "named_effect": {"name": scale.name, **wording.on_scale(summary["average_effect"], scale)},
        "crude_effect": base_effect(
            cohort, y=cohort.y, contrast=w, family=settings.family, link=settings.link
        ),
        **_absolute_effects(forest, settings),
        "e_value": None if penalised else forest.e_value(),
        "overlap": _overlap(forest, cohort),
        "benefit_groups": _benefit_groups(forest),
        "importance": importance.to_dict(),
        "subgroups": _subgroups(forest, cohort, settings, importance),
        "model_checks": model_checks(cohort, settings, nuisances, deviations),
        "diagnostics": forest.diagnostics_,
        "settings": settings.in_use() | {"file": about.file_name},
    }
    summary["headline"] = wording.headline(summary, about, scale)
    summary["warnings"] = _warnings(summary, forest)
    return summary


def _absolute_effects(forest: ModelForest, settings: Settings) -> dict[str, Any]:
    try:
        table = forest.absolute_effects(horizon=settings.horizon)
    except NotEstimable as error:
        return {"absolute_effects": {}, "no_absolute_effects": str(error).rstrip(".")}
    return {"absolute_effects": table.to_dict("index")}


def _overlap(forest: ModelForest, cohort: Cohort) -> dict[str, Any]:
    overlap = forest.overlap_
    groups = pd.Series(np.where(overlap.supported, "yes", "no"))
    effects = _by_group(forest, cohort, groups) if overlap.findings else {}
    return {
        "n_supported": overlap.supported.sum(),
        "findings": overlap.findings,
        "population": overlap.population,
        "effect": effects.get("yes"),
    }


def _benefit_groups(forest: ModelForest) -> dict[str, Any]:
    """From the lowest predicted value on the named scale to the highest."""
    names = ["Lowest quarter", "Second quarter", "Third quarter", "Highest quarter"]
    groups = forest.benefit_groups(4).to_dict("records")[:: forest.scale_.sign]
    return dict(zip(names, groups, strict=True))


def _by_group(forest: ModelForest, cohort: Cohort, groups: pd.Series) -> dict[str, Any]:
    """Effects for the groups with enough rows in each arm, in the groups' own order."""
    sizes = pd.crosstab(groups.array, cohort.treatment).min(axis=1)
    effects = forest.subgroup_effects(groups.astype(str).to_numpy()).to_dict("index")
    return {group: effects[group] for group in sizes.index[sizes >= MIN_SUBGROUP_ARM]}


def _subgroups(
    forest: ModelForest, cohort: Cohort, settings: Settings, importance: pd.Series
) -> dict[str, Any]:
    leading = importance.index[:MOST_SUBGROUP_VARIABLES]
    names = settings.names("subgroups") or [name for name in cohort.X if name in leading]
    effects = {}
    for name in names:
        column = cohort.X[name]
        most = 3 if describe.is_continuous(column) else 5
        groups = describe.with_missing(describe.grouped(column, most, 2 * MIN_SUBGROUP_ARM))
        effects[name] = _by_group(forest, cohort, groups)
    picked = not settings.subgroups and len(names) < len(importance) and importance.any()
    return {"picked_by_the_data": picked, "effects": {k: v for k, v in effects.items() if v}}


def _warnings(summary: dict[str, Any], forest: ModelForest) -> list[str]:
    """What the fit has added to the warnings about the table."""
    warnings = []
    if findings := forest.overlap_.findings:
        more = f" The report lists {len(findings) - 3} more such gaps." * (len(findings) > 3)
        warnings.append(f"{' '.join(findings[:3])}{more} {forest.overlap_.population}")
    return warnings + [check["verdict"] for check in summary["model_checks"] if check["concern"]]
