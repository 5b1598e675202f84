"""Figures of effects. They take values of tau, and show them as the named ratio or difference."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.ticker import FixedLocator, MaxNLocator, NullLocator, PercentFormatter

from tauforest.analysis import describe
from tauforest.analysis.disclosure import MIN_COUNT, Count, Disclosure, is_withheld
from tauforest.analysis.findings import Findings, Groups
from tauforest.families.scales import EffectScale
from tauforest.report import wording
from tauforest.report.cohort_figures import add_legend, density
from tauforest.report.fonts import drawable, wrapped
from tauforest.report.outcome import Measured
from tauforest.report.style import (
    BLUE,
    COLUMN_WIDTH,
    GREEN,
    GREY,
    ORANGE,
    PAGE_WIDTH,
    PURPLE,
    VERMILION,
    styled,
)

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
        lines += [(heading, None), *effects.items()] if heading else effects.items()
    figure = Figure(figsize=(COLUMN_WIDTH, 0.7 + 0.25 * len(lines)))
    axes = figure.subplots()
    _draw_intervals(axes, [effect for _, effect in lines], scale, overall, n_ticks=4)
    _label_lines(axes, lines)
    right = axes.secondary_yaxis("right")
    texts = [str(wording.interval(effect, scale)) if effect else "" for _, effect in lines]
    right.set_yticks(range(len(lines)), texts)
    right.tick_params(length=0)
    right.spines["right"].set_visible(False)
    axes.set_xlabel(f"{wording.capitalised(scale.name)} (95% interval)")
    return figure


@styled()
def two_scale_figure(
    groups: Mapping[str, tuple[Groups, Mapping[str, str]]],
    findings: Findings,
    absolute: Measured | None,
) -> Figure:
    """A forest plot with a panel for each scale. Under each heading: groups, and their labels."""
    lines: list[tuple[str, Effect | None]] = []
    differences: list[Effect | None] = []
    for heading, (found, labels) in groups.items():
        keys = [None, *labels] if heading else list(labels)
        lines += [(labels[key], found.effects[key]) if key else (heading, None) for key in keys]
        differences += [found.absolute.get(key or "") for key in keys]
    figure = Figure(figsize=(COLUMN_WIDTH, 1 + 0.15 * len(lines)))
    panels = figure.subplots(1, 2 if absolute else 1, squeeze=False)[0]
    _draw_intervals(panels[0], [effect for _, effect in lines], findings.scale, findings.average, 3)
    _label_lines(panels[0], lines, with_sizes=False)
    panels[0].set_xlabel(wrapped(wording.capitalised(findings.scale.name), 20))
    if absolute:
        overall = absolute.scaled(findings.absolute[findings.measure or ""])
        scaled = [difference and absolute.scaled(difference) for difference in differences]
        _draw_intervals(panels[1], scaled, absolute.axis, overall, 3)
        panels[1].set(xlabel=wrapped(absolute.heading, 20), yticks=[])
    return figure


@styled()
def targeting_figure(curve: pd.DataFrame, what: str, unit: str) -> Figure:
    """From `Ranking.curve`. `what` is "benefit" or "difference", and `unit` ends the label."""
    figure = Figure(figsize=(COLUMN_WIDTH, 2.3))
    axes = figure.subplots()
    axes.axhline(0, color="black", linewidth=0.6)
    axes.plot(curve.index, curve["estimate"], color=BLUE)
    axes.fill_between(curve.index, curve["lower"], curve["upper"], alpha=0.18, linewidth=0)
    axes.set(xlim=(0, 1), xlabel=f"Share of patients, largest predicted {what} first")
    axes.set_ylabel(wrapped(f"Their {what} less that of all{unit}", 30))
    axes.xaxis.set_major_formatter(PercentFormatter(1))
    return figure


@styled()
def agreement_figure(groups: pd.DataFrame, name: str) -> Figure:
    """Groups' observed `estimate`, with `lower` and `upper`, against their `predicted` value."""
    figure = Figure(figsize=(COLUMN_WIDTH, 2.8))
    axes, middle = figure.subplots(), groups["predicted"].mean()
    axes.axline((middle, middle), slope=1, color=GREY, linewidth=0.8, linestyle=":")
    axes.plot(groups["predicted"], groups["estimate"], "o", color=BLUE)
    bounded = groups[np.isfinite(groups["upper"] - groups["lower"])]
    axes.vlines(bounded["predicted"], bounded["lower"], bounded["upper"], color=BLUE)
    axes.set(xlabel=wrapped(f"Predicted {name}"), ylabel="Observed")
    return figure


@styled()
def spread_figure(effects: pd.DataFrame, scale: EffectScale, overall: Effect) -> Figure:
    """Densities of the patients' effects, one for each column, which is named after its method."""
    figure = Figure(figsize=(COLUMN_WIDTH, 2.1))
    axes, lines = figure.subplots(), []
    ends = [0, *_limits(overall), *effects.quantile([0.002, 0.998]).stack()]
    low, high = np.min(ends) - 0.1 * np.ptp(ends), np.max(ends) + 0.1 * np.ptp(ends)
    for method, tau in effects.items():
        _, colour, dashes = METHODS[str(method)]
        x, height = density(tau.dropna().to_numpy(), low, high)
        lines += axes.plot(scale.transform(x), height, color=colour, linestyle=dashes)
        axes.fill_between(scale.transform(x), height, color=colour, alpha=0.15, linewidth=0)
    _reference_lines(axes.axvline, scale, overall)
    effect_axis(axes.xaxis, scale)
    axes.set(xlabel=wrapped(f"Estimated {scale.name}"), ylabel="Density of patients", yticks=[])
    axes.set_ylim(0, None)
    _method_legend(figure, lines, effects)
    return figure


@styled()
def dependence_figure(
    X: pd.DataFrame, effects: pd.DataFrame, scale: EffectScale, overall: Effect, rules: Disclosure
) -> Figure:
    """The mean and the middle 80% of the effects, by tenth or level of each covariate."""
    across = min(X.shape[1], 2 if X.shape[1] <= 4 else 3 if X.shape[1] <= 9 else 4)
    down = math.ceil(X.shape[1] / across)
    width = COLUMN_WIDTH if across <= 2 else PAGE_WIDTH
    figure = Figure(figsize=(width, 0.6 + (1.9 if across == 3 else 1.55) * down))
    panels = list(figure.subplots(down, across, sharey=True, squeeze=False).flat)
    for axes, (name, column) in zip(panels, X.items(), strict=False):
        lines = _draw_dependence(axes, column, effects, scale, rules)
        _reference_lines(axes.axhline, scale, overall)
        axes.set_xlabel(wrapped(str(name), int(14 * width / across)))
    for axes in panels[X.shape[1] :]:
        axes.remove()
    limits = [(0, scale.transform(tau)) for tau in _limits(overall)]
    panels[0].update_datalim(limits, updatex=False)  # so that slight differences look slight
    effect_axis(panels[0].yaxis, scale)
    figure.supylabel(f"Estimated {scale.name}")
    _method_legend(figure, lines, effects)
    return figure


def _draw_intervals(
    axes: Axes,
    effects: Sequence[Effect | None],
    scale: EffectScale,
    overall: Effect | None,
    n_ticks: int,
) -> None:
    """A line for each, from the top. One that is penalised, as without events, stays empty."""
    drawn = {
        k: effect for k, effect in enumerate(effects) if effect and not effect.get("penalised")
    }
    shown = {k: wording.on_scale(effect, scale) for k, effect in drawn.items()}
    bounded = [k for k, effect in drawn.items() if wording.has_interval(effect)]
    lower, upper = ([shown[k][end] for k in bounded] for end in ("lower", "upper"))
    axes.hlines(bounded, lower, upper, BLUE)
    axes.plot([effect["estimate"] for effect in shown.values()], list(shown), "s", color=BLUE)
    across = axes.get_yaxis_transform()
    for k in (k for k, effect in drawn.items() if is_withheld(effect)):
        axes.text(0.02, k, "withheld", transform=across, va="center", size=7, color=GREY)
    axes.set_ylim(len(effects) - 0.4, -0.6)
    axes.tick_params(axis="y", length=0)
    axes.spines["left"].set_visible(False)
    _reference_lines(axes.axvline, scale, overall)
    effect_axis(axes.xaxis, scale, n_ticks)


def _label_lines(
    axes: Axes, lines: Sequence[tuple[str, Effect | None]], with_sizes: bool = True
) -> None:
    labels = [drawable(label, 24) + _size(effect) * with_sizes for label, effect in lines]
    axes.set_yticks(range(len(lines)), labels)
    for tick, (_, effect) in zip(axes.get_yticklabels(), lines, strict=True):
        tick.set_fontweight("normal" if effect else "bold")


def _draw_dependence(
    axes: Axes, column: pd.Series, effects: pd.DataFrame, scale: EffectScale, rules: Disclosure
) -> list[Any]:
    continuous = describe.is_continuous(column)
    groups = (
        describe.ranges(column, describe.cut_points(column, 10, rules))
        if continuous
        else describe.pooled(column, rules, 6)
    )
    levels = groups.cat.categories
    shown = levels[rules.sizes(groups.cat.codes.to_numpy(), len(levels)) >= MIN_COUNT]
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
    return f"\nn {text}" if text.startswith("<") else f"\nn = {text}"


def _method_legend(figure: Figure, lines: Sequence[Any], effects: pd.DataFrame) -> None:
    if list(effects) != ["calibrated"]:
        add_legend(figure, list(lines), [METHODS[method][0] for method in effects])


def _reference_lines(draw: Any, scale: EffectScale, overall: Effect | None) -> None:
    draw(scale.transform(0.0), color="black", linewidth=0.6, zorder=1)
    if overall:
        draw(scale.transform(overall["estimate"]), color=GREY, linewidth=1, ls=":", zorder=1)


def effect_axis(axis: Axis, scale: EffectScale, n_ticks: int = 6) -> None:
    """For a ratio: a log axis with round ticks."""
    axes: Any = axis.axes
    if not scale.is_ratio:
        axes.autoscale_view()
        axis.set_major_locator(MaxNLocator(n_ticks + 1, steps=[1, 2, 2.5, 5, 10]))
        return
    axes.set(**{"xscale" if axis is axes.xaxis else "yscale": "log"})
    axes.autoscale_view()
    low, high = axis.get_view_interval()
    if high / low < 2.5:
        ticks = list(MaxNLocator(n_ticks + 1, steps=[1, 2, 5, 10]).tick_values(low, high))
    else:  # the finest steps that are not too many
        fine = np.outer(10.0 ** np.arange(-9, 10), [1, 1.5, 2, 3, 5, 7]).ravel()
        for steps in (fine, *(base ** np.arange(-9.0, 10) for base in (2, 4, 10, 100, 1e4, 1e8))):
            ticks = [t for t in steps if low <= t <= high]
            is_short = steps is fine or all(t == float(f"{t:.3g}") for t in ticks)  # not 0.015625
            if len(ticks) <= n_ticks + 1 and is_short:
                break
    axis.set_major_locator(FixedLocator([t for t in ticks if low <= t <= high]))
    axis.set_minor_locator(NullLocator())
    axis.set_major_formatter("{x:g}")
