"""Figures of effects. They take values of tau, and show them as the named ratio or difference."""

import math
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import FixedLocator, MaxNLocator, NullLocator, PercentFormatter
from matplotlib.transforms import blended_transform_factory

from tauforest.analysis import describe
from tauforest.analysis.analysed import Analysed
from tauforest.analysis.disclosure import Disclosure
from tauforest.analysis.results import Results
from tauforest.estimates.estimand import Group
from tauforest.estimates.table import Answer, Status
from tauforest.estimates.views import as_ratio
from tauforest.families.scales import EffectScale
from tauforest.inputs.limits import MIN_COUNT
from tauforest.report import by_arm, wording
from tauforest.report.cohort_figures import add_legend, arm_marker, arm_style, density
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

MOST_DRAWN = 4  # comparisons on each line of a forest plot

_SPREAD: dict[str, Any] = {"color": GREY, "alpha": 0.18, "linewidth": 0}  # unlike any interval

_VALUE: dict[str, Any] = {"size": 6, "ha": "center", "va": "bottom", "in_layout": False}
_VALUE |= {"bbox": {"color": "white", "pad": 0.2, "linewidth": 0}, "zorder": 1.5}

METHODS = {
    "calibrated": ("Calibrated", BLUE, "-"),
    "naive": ("Naive", ORANGE, "--"),
    "robinson": ("Robinson", BLUE, "-"),
    "robinson_w": ("Robinson W", GREEN, "-."),
    "robinson_tau_only": ("Robinson, tau only", GREY, ":"),
    "gao_w": ("Gao W", PURPLE, "-."),
    "gao": ("Gao", VERMILION, ":"),
}

#: An answer, or a row of one of the library's tables.
Effect = Answer | Mapping[str, Any]


class Line(NamedTuple):
    """A line of a forest plot, or a heading if it has no effects."""

    label: str
    effects: dict[int, tuple[Answer, Answer | None]]  # by arm: tau, and any absolute difference


def lines_of(results: Analysed, names: Mapping[Group, str]) -> list[Line]:
    """These groups under their names, with each arm's effects in them."""
    return [
        Line(
            name,
            {
                comparison.arm: (
                    results.table.answer(comparison.tau.but(group=group)),
                    results.table.get(comparison.difference.but(group=group)),
                )
                for comparison in results.comparisons
            },
        )
        for group, name in names.items()
    ]


@styled()
def forest_figure(lines: Sequence[Line], results: Results, absolute: Measured | None) -> Figure:
    """A panel for each scale. Beside one comparison, a dotted line marks its overall effect."""
    most = max(len(line.effects) for line in lines)
    heights = np.array([0.8 + 1.1 * len(line.effects) for line in lines])
    places = heights.cumsum() - heights / 2
    arms = [comparison.arm for comparison in results.comparisons]
    room = 0.19 if most < len(arms) else 0.14  # a line for each arm has a label that may wrap
    figure = Figure(figsize=(COLUMN_WIDTH, 1.1 + room * heights.sum()))
    panels = figure.subplots(1, 2 if absolute else 1, squeeze=False)[0]
    for side, axes in enumerate(panels):
        second = absolute if side else None
        scale, factor = (second.axis, second.factor) if second else (results.scale, 1)
        for place, line in zip(places, lines, strict=True):
            for k, (arm, both) in enumerate(line.effects.items()):
                y = place + 0.3 + 1.25 * (k - (len(line.effects) - 1) / 2)
                effect = (both[side] or Answer()).times(factor)
                colour = arm_style(results.cohort, arm)["color"]
                _draw_interval(axes, y, effect, scale, colour, arm_marker(arm))
                if effect.has_interval:
                    value = (
                        second.cell(both[side] or Answer())
                        if second
                        else wording.interval(effect, scale)
                    )
                    axes.text(
                        0.5, y - 0.25, str(value), transform=axes.get_yaxis_transform(), **_VALUE
                    )
        overall = [
            (comparison.absolute if second else comparison.average)
            for comparison in by_arm.drawn_alone(results)
        ]
        _finish_intervals(axes, scale, next((e.times(factor) for e in overall if e), None), 3)
        title = second.heading if second else wording.capitalised(scale.name)
        axes.set(ylim=(heights.sum(), 0), yticks=[], xlabel=wrapped(title, 20))
    # Arms' names may differ only in their ends.
    shortened = wrapped if most < len(arms) else drawable
    panels[0].set_yticks(
        places, [shortened(line.label, 22) if line.effects else "" for line in lines]
    )
    across = blended_transform_factory(figure.transFigure, panels[-1].transData)
    style: dict[str, Any] = {"size": 7, "weight": "bold", "va": "center", "in_layout": False}
    for place, line in zip(places, lines, strict=True):
        if not line.effects:  # a heading may run across the panels, and so takes no room from them
            heading = panels[-1].text(
                0.02, place, drawable(line.label, 50), transform=across, **style
            )
            heading.set_bbox({"color": "white", "pad": 0.5})
    if most > 1:
        marks = [
            Line2D([], [], marker=arm_marker(k), color=arm_style(results.cohort, k)["color"])
            for k in arms
        ]
        add_legend(figure, marks, [drawable(results.cohort.arms[k]) for k in arms])
    return figure


@styled()
def interval_figure(
    groups: Mapping[str, Mapping[str, Effect]], scale: EffectScale, overall: Effect | None = None
) -> Figure:
    """Effects by label with their values, under headings. An empty heading takes no line."""
    lines: list[tuple[str, Answer | None]] = []
    for heading, effects in groups.items():
        lines += [(heading, None)] if heading else []
        lines += [(label, _answer(effect)) for label, effect in effects.items()]
    figure = Figure(figsize=(COLUMN_WIDTH, 0.7 + 0.25 * len(lines)))
    axes = figure.subplots()
    for y, (_, effect) in enumerate(lines):
        _draw_interval(axes, y, effect or Answer(), scale, BLUE, "s")
    _finish_intervals(axes, scale, _answer(overall) if overall else None, 4)
    labels = ["\n".join(drawable(part, 24) for part in label.split("\n")) for label, _ in lines]
    axes.set_yticks(range(len(lines)), labels)
    for tick, (_, effect) in zip(axes.get_yticklabels(), lines, strict=True):
        tick.set_fontweight("normal" if effect else "bold")
    right = axes.secondary_yaxis("right")
    texts = [str(wording.interval(effect, scale)) if effect else "" for _, effect in lines]
    right.set_yticks(range(len(lines)), texts)
    right.tick_params(length=0)
    right.spines["right"].set_visible(False)
    axes.set(
        ylim=(len(lines) - 0.4, -0.6), xlabel=f"{wording.capitalised(scale.name)} (95% interval)"
    )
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
    axes.set_ylabel(wrapped(f"Extra {what} over the average{unit}", 30))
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
    axes, lines, overall = figure.subplots(), [], _answer(overall)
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
    X: pd.DataFrame,
    effects: pd.DataFrame,
    scale: EffectScale,
    overall: Effect,
    rules: Disclosure | None = None,
) -> Figure:
    """The mean and the middle 80% of the effects, by tenth or level of each covariate."""
    overall, rules = _answer(overall), rules or Disclosure()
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


def _answer(effect: Effect) -> Answer:
    return effect if isinstance(effect, Answer) else Answer.read(effect)


def _draw_interval(
    axes: Axes, y: float, effect: Answer, scale: EffectScale, colour: str, marker: str
) -> None:
    """One that is penalised, as without events, stays empty."""
    if effect.withheld:
        across = axes.get_yaxis_transform()
        axes.text(0.02, y, "withheld", transform=across, va="center", size=6, color=colour)
    if effect.status not in (Status.OK, Status.NO_INTERVAL):
        return
    shown = as_ratio(effect, scale)
    if effect.has_interval:
        axes.plot([shown.lower, shown.upper], [y, y], color=colour)
    axes.plot(shown.estimate, y, marker, color=colour, markersize=3.5)


def _finish_intervals(axes: Axes, scale: EffectScale, overall: Answer | None, n_ticks: int) -> None:
    axes.tick_params(axis="y", length=0)
    axes.spines["left"].set_visible(False)
    _reference_lines(axes.axvline, scale, overall)
    effect_axis(axes.xaxis, scale, n_ticks)


def _draw_dependence(
    axes: Axes, column: pd.Series, effects: pd.DataFrame, scale: EffectScale, rules: Disclosure
) -> list[Any]:
    continuous = describe.is_continuous(column)
    groups = (
        describe.ranges(column, describe.patients_cuts(column, 10, rules))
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
            width = np.gradient(np.asarray(x, float)).min() if len(shown) > 1 else 1
            axes.bar(x, high - low, 0.8 * width, low, **_SPREAD)
        else:
            beside = x + 0.25 * (number - (effects.shape[1] - 1) / 2)
            lines += axes.plot(beside, middle, "os^vDP"[number], color=colour)
            axes.bar(beside, high - low, 0.6 if effects.shape[1] == 1 else 0.22, low, **_SPREAD)
    axes.use_sticky_edges = False  # a box does not stand on the axis
    if continuous:
        axes.xaxis.set_major_locator(MaxNLocator(4, integer=bool((column % 1).max() == 0)))
        axes.ticklabel_format(axis="x", useOffset=False)
    else:
        names = [drawable(level, 12) for level in shown]
        slant: Any = {"rotation": 35, "ha": "right"} if sum(map(len, names)) > 16 else {}
        axes.set_xticks(x, names, **slant)
        axes.set_xlim(-0.6, len(shown) - 0.4)
    return lines


def _limits(overall: Answer) -> list[float]:
    return [x for x in (overall.estimate, overall.lower, overall.upper) if math.isfinite(x)]


def _method_legend(figure: Figure, lines: Sequence[Any], effects: pd.DataFrame) -> None:
    if list(effects) != ["calibrated"]:
        add_legend(figure, list(lines), [METHODS[method][0] for method in effects])


def _reference_lines(draw: Any, scale: EffectScale, overall: Answer | None) -> None:
    draw(scale.transform(0.0), color="black", linewidth=0.6, zorder=1)
    if overall:
        draw(scale.transform(overall.estimate), color=GREY, linewidth=1, ls=":", zorder=1)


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
