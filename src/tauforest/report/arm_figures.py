"""Figures that show three or more arms at once."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import PercentFormatter
from matplotlib.transforms import blended_transform_factory

from tauforest.checks import Floats
from tauforest.families.scales import EffectScale
from tauforest.report import wording
from tauforest.report.cohort_figures import add_legend, arm_marker, arm_style, density
from tauforest.report.effect_figures import effect_axis
from tauforest.report.fonts import drawable, wrapped
from tauforest.report.outcome import Measured
from tauforest.report.style import BLUE, COLUMN_WIDTH, GREY, styled
from tauforest.tables.cohort import Cohort

#: By an arm's position: its effect on the model's scale, and any absolute difference.
Effects = Mapping[int, tuple[Mapping[str, Any], Mapping[str, Any] | None]]


@styled()
def forest_figure(
    lines: Sequence[tuple[str, Effects]],
    cohort: Cohort,
    scale: EffectScale,
    absolute: Measured | None,
) -> Figure:
    """Each line has a label and some arms' effects, or is a heading if it has none."""
    most = max(len(effects) for _, effects in lines)
    heights = np.array([0.5 + 0.5 * max(len(effects), 1) for _, effects in lines])
    places = heights.cumsum() - heights / 2
    figure = Figure(figsize=(COLUMN_WIDTH, 1.2 + (0.15 if most > 1 else 0.28) * heights.sum()))
    scales = [scale, absolute.axis] if absolute else [scale]
    panels = figure.subplots(1, len(scales), squeeze=False)[0]
    for side, (axes, own) in enumerate(zip(panels, scales, strict=True)):
        for place, (_, effects) in zip(places, lines, strict=True):
            for k, (arm, both) in enumerate(effects.items()):
                if (effect := both[side]) is None or effect.get("penalised"):
                    continue
                shown = (
                    absolute.scaled(effect) if absolute and side else wording.on_scale(effect, own)
                )
                y, colour = (
                    place + 0.45 * (k - (len(effects) - 1) / 2),
                    arm_style(cohort, arm)["color"],
                )
                if wording.has_interval(effect):
                    axes.plot([shown["lower"], shown["upper"]], [y, y], color=colour)
                axes.plot(shown["estimate"], y, arm_marker(arm), color=colour, markersize=3.5)
        axes.axvline(own.transform(0.0), color="black", linewidth=0.6, zorder=1)
        axes.set(ylim=(heights.sum(), 0), yticks=[])
        axes.spines["left"].set_visible(False)
        effect_axis(axes.xaxis, own, 3)
        axes.set_xlabel(
            wrapped(absolute.heading if absolute and side else wording.capitalised(own.name), 20)
        )
    shortened = drawable if most > 1 else wrapped  # arms' names may differ only in their ends
    panels[0].set_yticks(places, [shortened(label, 22) * bool(effects) for label, effects in lines])
    panels[0].tick_params(axis="y", length=0)
    across = blended_transform_factory(figure.transFigure, panels[-1].transData)
    style: dict[str, Any] = {"size": 7, "weight": "bold", "va": "center", "in_layout": False}
    for place, (label, effects) in zip(places, lines, strict=True):
        if not effects:  # a heading may run across the panels, and so takes no room from them
            heading = panels[-1].text(0.02, place, drawable(label, 50), transform=across, **style)
            heading.set_bbox({"color": "white", "pad": 0.5})
    if most > 1:
        arms = list(cohort.arms)[1:]
        marks = [
            Line2D([], [], marker=arm_marker(k), color=arm_style(cohort, k)["color"]) for k in arms
        ]
        add_legend(figure, marks, [drawable(cohort.arms[k]) for k in arms])
    return figure


@styled()
def chances_figure(cohort: Cohort, chances: Floats) -> Figure:
    """A panel for each arm: the chance of it, (n, arms), in those who got it and in the rest."""
    down = math.ceil(len(cohort.arms) / 2)
    figure = Figure(figsize=(COLUMN_WIDTH, 0.7 + 1.15 * down))
    panels = list(figure.subplots(down, 2, squeeze=False).flat)
    for axes, (arm, name) in zip(panels, cohort.arms.items(), strict=False):
        got, lines = cohort.treatment == arm, []
        for rows, colour, dashes in [(got, BLUE, "-"), (~got, GREY, "--")]:
            x, height = density(chances[rows, arm], 0, 1)
            lines += axes.plot(x, height, color=colour, linestyle=dashes)
            axes.fill_between(x, height, color=colour, alpha=0.15, linewidth=0)
        axes.set(xlim=(0, 1), ylim=(0, None), yticks=[], xticks=[0, 0.5, 1])
        axes.set_title(drawable(name, 24), size=8)
        axes.xaxis.set_major_formatter(PercentFormatter(1))
    for axes in panels[len(cohort.arms) :]:
        axes.remove()
    figure.supxlabel("Estimated chance of this arm", size=8)
    figure.supylabel("Density", size=8)
    add_legend(figure, lines, ["Got this arm", "Got another"])
    return figure
