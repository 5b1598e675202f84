"""The figures of the predMOB paper's simulations and of its GBSG2 analysis."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import FancyArrowPatch, Patch

from tauforest.report import style
from tauforest.report.style import PAGE_WIDTH, styled
from tauforest.studies.markers.arms import ADJUSTMENTS, CASE, CENTRED, PAPER, adjustment_of
from tauforest.studies.markers.results import MD, PI, Results
from tauforest.studies.markers.scenarios import ACCURACY, IDENTIFICATION

ROLES = {
    "instrument": ("Sways treatment only", "#8CCBF0"),
    "confounder": ("Confounder", "#2B87C4"),
    "prognostic": ("Prognostic only", "#0B2F5B"),
    "noise": ("Noise", "#AAAAAA"),
    "predictive": ("Predictive", style.VERMILION),
}
MEASURES = {PI: "Permutation importance (thousandths)", MD: "Mean minimal depth"}
_ARM_COLOURS = dict(
    zip(
        ADJUSTMENTS,
        [style.GREY, style.BLUE, style.SKY, style.ORANGE, style.GREEN, style.PURPLE],
        strict=True,
    )
)
_SHADE = "#F0F0F0"
_SHOWN = [*PAPER.values(), *CENTRED.values()]  # in the figures of the simulations


def _boxes(
    axes: Axes, places: np.ndarray, runs: np.ndarray, width: float, edges: Any, faces: Any
) -> None:
    """A box per column of `runs`: median, quartiles, and whiskers over the central 95%."""
    low, q1, median, q3, high = np.quantile(runs, [0.025, 0.25, 0.5, 0.75, 0.975], axis=0)
    left, right = places - width / 2, places + width / 2
    corners = np.array([[left, q1], [right, q1], [right, q3], [left, q3]]).transpose(2, 0, 1)
    axes.vlines(places, low, high, edges, linewidth=0.6)
    boxes = PolyCollection(
        list(corners), edgecolors=edges, facecolors=faces, linewidths=0.7, zorder=3
    )
    axes.add_collection(boxes)
    axes.hlines(median, left, right, edges, linewidth=1.6)  # a flat box keeps its colour
    drawn = axes.yaxis.get_transform().transform  # heights on the axis, which may be logarithmic
    tall = drawn(q3) - drawn(q1) > 0.03 * np.ptp(drawn(np.ravel(runs)))
    axes.hlines(median[tall], left[tall], right[tall], "black", linewidth=0.4, zorder=4)


def _role_legend(figure: Figure, scenarios: Sequence[str]) -> None:
    shown = {IDENTIFICATION[s].role(name) for s in scenarios for name in IDENTIFICATION[s].names}
    handles = [Patch(color=c, label=label) for role, (label, c) in ROLES.items() if role in shown]
    figure.legend(handles=handles, loc="outside upper center", ncols=len(handles))


def _arm_label(arm: str) -> str:
    return ADJUSTMENTS[adjustment_of(arm)].replace(" ", "\n") + ",\ncentred" * (
        arm in CENTRED.values()
    )


@styled()
def diagram_figure(scenarios: Sequence[str] = ("B.1", "D.1", "E.1")) -> Figure:
    """Figure 1: causal diagrams, with effect modification as an arrow onto the effect's arrow."""
    figure = Figure(figsize=(PAGE_WIDTH, 5.0))
    treatment, outcome, effect = (2.5, 0.0), (8.5, 0.0), (5.5, 0.0)
    for axes, name in zip(figure.subplots(len(scenarios)), scenarios, strict=True):
        scenario = IDENTIFICATION[name]
        arrows = [(treatment, outcome, "black", "-")]
        for j, variable in enumerate(scenario.names, 1):
            role = scenario.role(variable)
            place = (float(j), 1.0)
            ink = "black" if role in ("instrument", "noise") else "white"
            axes.scatter(*place, s=420, color=ROLES[role][1], zorder=3)
            axes.text(*place, variable, ha="center", va="center_baseline", color=ink, size=7)
            if j in scenario.assignment:
                arrows.append((place, treatment, style.GREY, "-"))
            if j in scenario.prognostic:
                arrows.append((place, outcome, style.GREY, "-"))
            if role == "predictive":
                arrows.append((place, effect, style.VERMILION, "--"))
        for place, letter in ((treatment, "T"), (outcome, "Y")):
            axes.scatter(*place, s=420, color="white", edgecolor="black", zorder=3)
            axes.text(*place, letter, ha="center", va="center_baseline")
        for start, end, colour, line in arrows:
            shape: dict[str, Any] = {"arrowstyle": "-|>", "mutation_scale": 7, "linestyle": line}
            shape |= {"color": colour, "shrinkA": 10, "shrinkB": 1 if end == effect else 11}
            width = 0.5 if colour == style.GREY else 1.3
            axes.add_patch(FancyArrowPatch(start, end, linewidth=width, **shape))
        axes.set(xlim=(0.5, 10.5), ylim=(-0.2, 1.2))
        axes.set_title(f"{name[0]}: {scenario.title.split(',')[0]}", loc="left")
        axes.set_axis_off()
    _role_legend(figure, scenarios)
    return figure


@styled()
def identification_figure(results: Results, scenarios: Sequence[str], measure: str) -> Figure:
    """Figure 2 and the supplement's: a row per scenario, a group of boxes per arm."""
    figure = Figure(figsize=(PAGE_WIDTH, 1.1 + 1.15 * len(scenarios)))
    rows = figure.subplots(len(scenarios), sharex=True)
    for axes, name in zip(rows, scenarios, strict=True):
        scenario = IDENTIFICATION[name]
        colours = [ROLES[scenario.role(variable)][1] for variable in scenario.names]
        offsets = np.linspace(-0.4, 0.4, scenario.p)
        for k, arm in enumerate(_SHOWN):
            if (name, arm, measure) in results.values:
                runs = results.runs(name, arm, measure)
                _boxes(axes, k + offsets, runs, 0.6 / scenario.p, colours, colours)
            else:
                middle = axes.get_xaxis_transform()
                axes.text(k, 0.5, "not\nfeasible", transform=middle, ha="center", size=6)
            axes.axvline(k + 0.5, color="#CCCCCC", linewidth=0.5)
        axes.axvspan(len(ADJUSTMENTS) - 0.5, len(_SHOWN) - 0.5, color=_SHADE, zorder=0)
        axes.axhline(0, color="#CCCCCC", linewidth=0.5, zorder=1)
        axes.autoscale_view()
        axes.set_title(f"{name.removesuffix('-large')}: {scenario.title}", loc="left", size=8)
    rows[-1].set_xticks(range(len(_SHOWN)), map(_arm_label, _SHOWN), size=6.5)
    rows[-1].set_xlim(-0.5, len(_SHOWN) - 0.5)
    figure.supylabel(MEASURES[measure])
    _role_legend(figure, scenarios)
    return figure


@styled()
def accuracy_figure(accuracy: pd.DataFrame, columns: dict[str, str]) -> Figure:
    """Figures 3 and 4: a row per column of the table, a group of boxes per scenario."""
    figure = Figure(figsize=(PAGE_WIDTH, 1.0 + 1.7 * len(columns)))
    rows = figure.subplots(len(columns), sharex=True)
    edges = [_ARM_COLOURS[adjustment_of(arm)] for arm in _SHOWN]
    faces = edges[: len(PAPER)] + ["white"] * len(CENTRED)
    offsets = np.linspace(-0.4, 0.4, len(_SHOWN))
    for axes, (column, label) in zip(rows, columns.items(), strict=True):
        wide = accuracy.pivot(index="run", columns=["scenario", "arm"], values=column)
        if column in ("variance", "mse"):
            axes.set_yscale("log")
            axes.yaxis.set_major_formatter("{x:g}")
            axes.minorticks_off()
        else:
            axes.axhline(0, color=style.VERMILION, linewidth=0.7, zorder=1)
        for k, (name, scenario) in enumerate(ACCURACY.items()):
            truth = scenario.predictive[(2,)] if column == "effect_x2" else 0
            _boxes(axes, k + offsets, wide[name][_SHOWN] - truth, 0.065, edges, faces)
            axes.axvline(k + 0.5, color="#CCCCCC", linewidth=0.5)
        axes.autoscale_view()
        axes.set_ylabel(label)
    rows[-1].set_xticks(range(len(ACCURACY)), list(ACCURACY))
    rows[-1].set(xlim=(-0.5, len(ACCURACY) - 0.5), xlabel="Scenario")
    handles = [Patch(color=_ARM_COLOURS[arm], label=label) for arm, label in ADJUSTMENTS.items()]
    handles.append(Patch(edgecolor="black", facecolor="white", label="Open: centred outcome"))
    figure.legend(handles=handles, loc="outside upper center", ncols=4)
    return figure


@styled()
def gbsg2_importance_figure(importance: pd.DataFrame) -> Figure:
    """Figure 6: bars are means over the forests' seeds, and dots single forests."""
    arms = [arm for arm in (*PAPER.values(), *CASE) if arm in set(importance["arm"])]
    names = list(importance["variable"].unique())
    figure = Figure(figsize=(PAGE_WIDTH, 4.0))
    grid = figure.subfigures(2, squeeze=False).ravel()
    for row, (measure, label) in zip(grid, MEASURES.items(), strict=True):
        panels = row.subplots(1, len(arms), sharex=measure == PI, sharey=True)
        for axes, arm in zip(panels, arms, strict=True):
            runs = importance[importance["arm"] == arm].pivot(
                index="run", columns="variable", values=measure
            )[names] * (1000 if measure == PI else 1)
            axes.barh(names, runs.mean(), color=style.SKY, height=0.65)
            axes.plot(runs.to_numpy().T, names, ".", color="black", markersize=2)
            axes.axvline(0, color="black", linewidth=0.6)
            axes.locator_params(axis="x", nbins=2, steps=[1, 2, 3, 5, 10])
            axes.set_facecolor(_SHADE if arm in CASE else "white")
            if measure == PI:
                axes.set_title(_arm_label(arm) + ",\nsampling\nweights" * (arm in CASE), size=7)
        panels[0].invert_yaxis()
        row.supxlabel(label, size=8)
    return figure


@styled()
def dependence_figure(effects: pd.DataFrame, dependence: pd.DataFrame, label: str) -> Figure:
    """Figure 7: each patient's effect against each candidate, with the partial dependence."""
    figure = Figure(figsize=(PAGE_WIDTH, 4.6))
    panels = figure.subplots(2, 3, sharey=True).ravel()
    jitter = np.random.default_rng(0).uniform(-0.2, 0.2, len(effects))
    for axes, (name, curve) in zip(panels, dependence.groupby("variable", sort=False), strict=True):
        if pd.api.types.is_numeric_dtype(effects[name]):
            x = effects[name]
            axes.plot(curve["value"].astype(float), curve["effect"], color=style.BLUE, zorder=3)
            for height, arm, colour in ((0.02, "no", "black"), (0.06, "yes", style.VERMILION)):
                rug = x[effects["horTh"] == arm]
                low = axes.get_xaxis_transform()
                axes.vlines(rug, height - 0.015, height + 0.015, colour, transform=low, lw=0.3)
            if name.endswith("rec"):
                axes.set_xscale("function", functions=(np.arcsinh, np.sinh))
                axes.set_xticks([0, 10, 100, 1000], ["0", "10", "100", "1000"])
                axes.set_xlim(-0.5, 1.3 * x.max())
        else:
            x = pd.Index(curve["value"]).get_indexer(effects[name]) + jitter
            axes.plot(curve["effect"].to_numpy(), "s", color=style.BLUE, zorder=3)
            axes.set_xticks(range(len(curve)), curve["value"])
        axes.scatter(x, effects["effect"], s=3, color=style.GREY, alpha=0.4, linewidths=0)
        axes.set_xlabel(name)
    low, high = effects["effect"].min(), effects["effect"].max()
    panels[0].set_ylim(low - 0.14 * (high - low), high + 0.04 * (high - low))
    figure.supylabel(label)
    keys: list[tuple[str, str, str, str]] = [
        ("Patients", style.GREY, ".", ""),
        ("Partial dependence", style.BLUE, "", "-"),
        ("Tamoxifen", style.VERMILION, "|", ""),
        ("No tamoxifen", "black", "|", ""),
    ]
    handles = [Line2D([], [], label=text, color=c, marker=m, ls=ls) for text, c, m, ls in keys]
    figure.legend(handles=handles, loc="outside upper center", ncols=4)
    return figure
