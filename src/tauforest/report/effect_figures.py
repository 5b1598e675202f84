"""Figures of effects. They take values of tau, and show them as the named ratio or difference."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.ticker import FixedLocator, MaxNLocator, NullLocator

from tauforest.analysis import describe
from tauforest.analysis.disclosure import MIN_COUNT, Count
from tauforest.families.scales import EffectScale
from tauforest.report import wording
from tauforest.report.cohort_figures import add_legend, density
from tauforest.report.fonts import drawable
from tauforest.report.style import BLUE, GREEN, GREY, ORANGE, PAGE_WIDTH, PURPLE, VERMILION, styled

Effect = Mapping[str, Any]  # estimate, lower, upper, and perhaps n

METHODS = {
    "calibrated": ("Calibrated", BLUE, "-"),
    "naive": ("Naive", ORANGE, "--"),
    "robinson": ("Robinson", BLUE, "-"),
    "robinson_w": ("Robinson W", GREEN, "-."),
    "robinson_tau_only": ("Robinson, tau only", GREY, ":"),
    "gao_w": ("Gao W", PURPLE, "-."),
    "gao": ("Gao", VERMILION, ":"),
}


@styled()
def interval_figure(
    groups: Mapping[str, Mapping[str, Effect]], scale: EffectScale, overall: Effect | None = None
) -> Figure:
    """A forest plot: effects by label, under headings. An empty heading takes no line."""
    lines: list[tuple[str, Effect | None]] = []
    for heading, effects in groups.items():
        if heading:
            lines.append((heading, None))
        lines += effects.items()
    figure = Figure(figsize=(PAGE_WIDTH, 0.75 + 0.2 * len(lines)))
    axes, texts = figure.subplots(), []
    for position, (_, effect) in enumerate(lines):
        penalised = effect and effect.get("penalised")  # as without events in an arm
        texts.append("too few events" if penalised else "")
        if effect and not penalised:
            texts[-1] = wording.with_interval(effect, scale)
            shown = wording.on_scale(effect, scale)
            if wording.has_interval(effect):
                axes.plot([shown["lower"], shown["upper"]], [position] * 2, color=BLUE)
            axes.plot(shown["estimate"], position, "s", color=BLUE)
    labels = [drawable(label) + _size(effect) for label, effect in lines]
    axes.set_yticks(range(len(lines)), labels, size=8)
    for tick, (_, effect) in zip(axes.get_yticklabels(), lines, strict=True):
        tick.set_fontweight("normal" if effect else "bold")
    axes.set_ylim(len(lines) - 0.4, -0.6)
    right = axes.secondary_yaxis("right")
    right.set_yticks(range(len(lines)), texts, size=8)
    for side in (axes, right):
        side.tick_params(axis="y", length=0)
        side.spines[["left", "right"]].set_visible(False)
    _reference_lines(axes.axvline, scale, overall)
    _effect_axis(axes.xaxis, scale)
    axes.set_xlabel(f"{scale.name.capitalize()} (95% interval)")
    return figure


@styled()
def spread_figure(effects: pd.DataFrame, scale: EffectScale, overall: Effect) -> Figure:
    """Densities of the patients' effects, one for each column, which is named after its method."""
    figure = Figure(figsize=(PAGE_WIDTH, 2.6))
    axes, lines = figure.subplots(), []
    ends = [0, *_limits(overall), *effects.quantile([0.002, 0.998]).stack()]
    low, high = np.min(ends) - 0.1 * np.ptp(ends), np.max(ends) + 0.1 * np.ptp(ends)
    for method, tau in effects.items():
        _, colour, dashes = METHODS[str(method)]
        x, height = density(tau.dropna().to_numpy(), low, high)
        lines += axes.plot(scale.transform(x), height, color=colour, linestyle=dashes)
        axes.fill_between(scale.transform(x), height, color=colour, alpha=0.15, linewidth=0)
    _reference_lines(axes.axvline, scale, overall)
    _effect_axis(axes.xaxis, scale)
    axes.set(xlabel=f"Estimated {scale.name} (out of bag)", ylabel="Density of patients", yticks=[])
    axes.set_ylim(0, None)
    _method_legend(figure, lines, effects)
    return figure


@styled()
def dependence_figure(
    X: pd.DataFrame, effects: pd.DataFrame, scale: EffectScale, overall: Effect
) -> Figure:
    """The mean and the middle 80% of the effects, by tenth or level of each covariate."""
    across = min(X.shape[1], 3 if X.shape[1] <= 9 else 4)
    down = math.ceil(X.shape[1] / across)
    figure = Figure(figsize=(PAGE_WIDTH, 0.6 + (1.9 if across < 4 else 1.55) * down))
    panels = list(figure.subplots(down, across, sharey=True, squeeze=False).flat)
    for axes, (name, column) in zip(panels, X.items(), strict=False):
        lines = _draw_dependence(axes, column, effects, scale)
        _reference_lines(axes.axhline, scale, overall)
        axes.set_xlabel(drawable(name, 100 // across))
    for axes in panels[X.shape[1] :]:
        axes.remove()
    limits = [(0, scale.transform(tau)) for tau in _limits(overall)]
    panels[0].update_datalim(limits, updatex=False)  # so that slight differences look slight
    _effect_axis(panels[0].yaxis, scale)
    figure.supylabel(f"Estimated {scale.name} (out of bag)")
    _method_legend(figure, lines, effects)
    return figure


def _draw_dependence(
    axes: Axes, column: pd.Series, effects: pd.DataFrame, scale: EffectScale
) -> list[Any]:
    continuous = describe.is_continuous(column)
    groups = (
        describe.ranges(column, describe.cut_points(column, 10))
        if continuous
        else describe.pooled(column, 6)
    )
    sizes = groups.value_counts(sort=False)
    shown = sizes.index[sizes >= MIN_COUNT]
    x = column.groupby(groups).mean()[shown] if continuous else np.arange(len(shown))
    lines = []
    for number, (method, values) in enumerate(effects.items()):
        _, colour, dashes = METHODS[str(method)]
        tau = values.groupby(groups)
        parts = tau.quantile(0.1), tau.mean(), tau.quantile(0.9)
        low, middle, high = (scale.transform(part[shown]) for part in parts)
        if continuous:
            lines += axes.plot(x, middle, color=colour, linestyle=dashes)
            axes.fill_between(x, low, high, color=colour, alpha=0.18, linewidth=0)
        else:
            beside = x + 0.25 * (number - (effects.shape[1] - 1) / 2)
            lines += axes.plot(beside, middle, "os^vDP"[number], color=colour)
            axes.vlines(beside, low, high, color=colour)
    if continuous:
        axes.xaxis.set_major_locator(MaxNLocator(4, integer=bool((column % 1).max() == 0)))
        axes.ticklabel_format(axis="x", useOffset=False)
    else:
        names = [drawable(level, 12) for level in shown]
        slant: Any = {"rotation": 35, "ha": "right"} if sum(map(len, names)) > 16 else {}
        axes.set_xticks(x, names, **slant)
        axes.set_xlim(-0.6, len(shown) - 0.4)
    return lines


def _limits(overall: Effect) -> list[float]:
    values = np.array([overall[key] for key in ("estimate", "lower", "upper")], float)
    return list(values[np.isfinite(values)])


def _size(effect: Effect | None) -> str:
    if not effect or (n := effect.get("n")) is None:
        return ""
    text = str(n) if isinstance(n, Count) else f"{n:,.0f}"
    return f" (n {text})" if text.startswith("<") else f" (n = {text})"


def _method_legend(figure: Figure, lines: Sequence[Any], effects: pd.DataFrame) -> None:
    if list(effects) != ["calibrated"]:
        add_legend(figure, list(lines), [METHODS[method][0] for method in effects])


def _reference_lines(draw: Any, scale: EffectScale, overall: Effect | None) -> None:
    draw(scale.transform(0.0), color="black", linewidth=0.6, zorder=1)
    if overall:
        draw(scale.transform(overall["estimate"]), color=GREY, linewidth=1, ls=":", zorder=1)


def _effect_axis(axis: Axis, scale: EffectScale) -> None:
    """For a ratio: a log axis with round ticks."""
    axes: Any = axis.axes
    if not scale.is_ratio:
        axes.autoscale_view()
        return
    axes.set(**{"xscale" if axis is axes.xaxis else "yscale": "log"})
    axes.autoscale_view()
    low, high = axis.get_view_interval()
    if high / low < 3:
        ticks = list(MaxNLocator(6, steps=[1, 2, 5, 10]).tick_values(low, high))
    else:
        steps = [1, 1.5, 2, 3, 5, 7] if high / low < 8 else [1, 2, 5] if high / low < 300 else [1]
        ticks = [step * 10.0**power for power in range(-12, 13) for step in steps]
    axis.set_major_locator(FixedLocator([t for t in ticks if low <= t <= high], nbins=10))
    axis.set_minor_locator(NullLocator())
    axis.set_major_formatter("{x:g}")
