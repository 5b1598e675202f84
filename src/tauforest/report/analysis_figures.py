"""All the figures of one analysis, by the names of their files."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from tauforest.analysis.results import Results
from tauforest.report import cohort_figures as by_arm
from tauforest.report.effect_figures import dependence_figure, interval_figure, spread_figure
from tauforest.report.markers import balance_figure, importance_figure
from tauforest.report.overlap import balance_table
from tauforest.report.style import PAGE_WIDTH, save_figure
from tauforest.report.summary import summarise
from tauforest.tables.table import clean_name

DEPENDENCE_PANELS = 6
COMPARED_PANELS, COMPARED_PAGES = 20, 3

Named = Iterator[tuple[str, Figure]]


def figures(results: Results) -> Named:
    """Each figure that applies to these results, with its name."""
    summary = summarise(results)
    yield from _of_the_cohort(results)
    yield from _of_the_effects(results, summary)
    for check in summary["model_checks"]:
        name = f"check-{check['name']}"
        if "effects" in check:
            yield name, interval_figure({"": check["effects"]}, results.scale)
        elif check["calibration"]:
            yield name, by_arm.calibration_figure(results.cohort, check["calibration"])
    if len(results.compared.columns):
        yield from _of_compared_methods(results)


def save_figures(results: Results, folder: Path) -> dict[str, Path]:
    """Writes each figure as PDF and PNG, and returns the PNG files by name."""
    folder.mkdir(exist_ok=True)
    saved = {}
    for name, figure in figures(results):
        saved[name] = folder / f"{name}.png"
        save_figure(figure, saved[name])
        figure.set_layout_engine("none")  # once is enough, and it takes half the time
        save_figure(figure, folder / f"{name}.pdf")
    return saved


def _of_the_cohort(results: Results) -> Named:
    cohort, settings, rules = results.cohort, results.settings, results.disclosure
    if "time" in cohort.used and "cutoff" not in cohort.used:
        if not cohort.about.has_competing_events:
            yield "kaplan-meier", by_arm.kaplan_meier_figure(cohort, rules, settings.time_unit)
    elif isinstance(cohort.y, pd.Series) and cohort.events is None:
        yield "outcomes", by_arm.frequency_figure(cohort, rules)
    if settings.baseline:
        yield "alluvial", by_arm.alluvial_figure(cohort, rules, clean_name(settings.baseline))
    if np.ptp(results.propensity) > 0:
        yield "propensity", by_arm.propensity_figure(cohort, results.propensity)
    if len(terms := balance_table(results).dropna(how="all")):
        balance = balance_figure(terms)
        balance.set_figwidth(PAGE_WIDTH)
        yield "balance", balance


def _of_the_effects(results: Results, summary: dict[str, Any]) -> Named:
    findings, scale, overall = results.findings, results.scale, results.findings.average
    yield "overall", interval_figure({"": {"Crude": findings.crude, "Adjusted": overall}}, scale)
    effects = results.effects.to_frame("calibrated")
    yield "spread", spread_figure(effects, scale, overall)
    quarters = {"By predicted effect": summary["benefit_groups"]}
    yield "predicted-groups", interval_figure(quarters, scale, overall)
    if subgroups := summary["subgroups"]["effects"]:
        yield "subgroups", interval_figure(subgroups, scale, overall)
    if results.markers.importance:
        importance = pd.DataFrame.from_dict(results.markers.importance, "index", float)
        yield "markers", importance_figure(importance)
    leading = list(findings.importance)[:DEPENDENCE_PANELS]
    yield "dependence", dependence_figure(results.cohort.X[leading], effects, scale, overall)


def _of_compared_methods(results: Results) -> Named:
    X, scale, overall = results.cohort.X, results.scale, results.findings.average
    yield "compared-spread", spread_figure(results.compared, scale, overall)
    leading = list(results.findings.importance)[: COMPARED_PANELS * COMPARED_PAGES]
    names = [name for name in X if name in leading]
    for page, first in enumerate(range(0, len(names), COMPARED_PANELS), start=1):
        panels = X[names[first : first + COMPARED_PANELS]]
        figure = dependence_figure(panels, results.compared, scale, overall)
        yield f"compared-dependence-{page}", figure
