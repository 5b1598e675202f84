"""All the figures of one analysis, by the names of their files."""

import warnings
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from tauforest.analysis import describe
from tauforest.analysis.results import Results
from tauforest.report import cohort_figures as by_arm
from tauforest.report.effect_figures import dependence_figure, interval_figure, spread_figure
from tauforest.report.markers import balance_figure, importance_figure
from tauforest.report.style import PAGE_WIDTH, save_figure

DEPENDENCE_PANELS = 6
COMPARED_PANELS, COMPARED_PAGES = 20, 3

Named = Iterator[tuple[str, Figure]]


def figures(results: Results) -> Named:
    """Each figure that applies to these results, with its name."""
    yield from _of_the_cohort(results)
    yield from _of_the_effects(results)
    for check in results.summary["model_checks"]:
        if "effects" in check:
            figure = interval_figure({"": check["effects"]}, results.scale)
        else:
            figure = by_arm.calibration_figure(results.cohort, pd.DataFrame(check["calibration"]))
        yield f"check-{check['name']}", figure
    if len(results.compared.columns):
        yield from _of_compared_methods(results)


def save_figures(results: Results, folder: Path) -> dict[str, Path]:
    """Writes each figure as PDF and PNG, and returns the PNG files by name."""
    folder.mkdir(exist_ok=True)
    saved = {}
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from font")
        for name, figure in figures(results):
            saved[name] = folder / f"{name}.png"
            save_figure(figure, saved[name])
            figure.set_layout_engine("none")  # once is enough, and it takes half the time
            save_figure(figure, folder / f"{name}.pdf")
    return saved


def _of_the_cohort(results: Results) -> Named:
    cohort, settings = results.cohort, results.summary["settings"]
    if "time" in cohort.used and "cutoff" not in cohort.used:
        yield "kaplan-meier", by_arm.kaplan_meier_figure(cohort, settings.get("time_unit"))
    elif isinstance(cohort.y, pd.Series) and cohort.events is None:
        yield "outcomes", by_arm.frequency_figure(cohort)
    if baseline := settings.get("baseline"):
        yield "alluvial", by_arm.alluvial_figure(cohort, baseline)
    if np.ptp(results.propensity) > 0:
        yield "propensity", by_arm.propensity_figure(cohort, results.propensity)
    balance = balance_figure(describe.balance(cohort, results.propensity))
    balance.set_figwidth(PAGE_WIDTH)
    yield "balance", balance


def _of_the_effects(results: Results) -> Named:
    summary, scale = results.summary, results.scale
    overall = summary["average_effect"]
    both = {"Crude": summary["crude_effect"], "Adjusted": overall}
    yield "overall", interval_figure({"": both}, scale)
    effects = results.effects.to_frame("calibrated")
    yield "spread", spread_figure(effects, scale, overall)
    quarters = {"By predicted effect": summary["benefit_groups"]}
    yield "predicted-groups", interval_figure(quarters, scale, overall)
    if subgroups := summary["subgroups"]["effects"]:
        yield "subgroups", interval_figure(subgroups, scale, overall)
    if "importance" in results.markers:
        importance = pd.DataFrame.from_dict(results.markers["importance"], "index", float)
        yield "markers", importance_figure(importance)
    leading = list(summary["importance"])[:DEPENDENCE_PANELS]
    yield "dependence", dependence_figure(results.cohort.X[leading], effects, scale, overall)


def _of_compared_methods(results: Results) -> Named:
    X, scale, overall = results.cohort.X, results.scale, results.summary["average_effect"]
    yield "compared-spread", spread_figure(results.compared, scale, overall)
    leading = list(results.summary["importance"])[: COMPARED_PANELS * COMPARED_PAGES]
    names = [name for name in X if name in leading]
    for page, first in enumerate(range(0, len(names), COMPARED_PANELS), start=1):
        panels = X[names[first : first + COMPARED_PANELS]]
        figure = dependence_figure(panels, results.compared, scale, overall)
        yield f"compared-dependence-{page}", figure
