"""Figures of a cohort by arm: its outcomes, and its chances of treatment."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter
from scipy import ndimage

from tauforest.analysis import describe
from tauforest.analysis.analysed import Analysed
from tauforest.analysis.counts import roughly
from tauforest.analysis.disclosure import Disclosure
from tauforest.checks import Floats
from tauforest.estimates import views
from tauforest.estimates.rounding import blurred, grid
from tauforest.inputs.covariates import label_text
from tauforest.inputs.limits import MIN_COUNT
from tauforest.report import by_arm, outcome
from tauforest.report.fonts import drawable, wrapped
from tauforest.report.style import (
    BLUE,
    COLUMN_WIDTH,
    GREEN,
    GREY,
    ORANGE,
    PURPLE,
    SKY,
    VERMILION,
    styled,
)
from tauforest.report.terms import terms
from tauforest.tables.cohort import Cohort

_ENDS = "", "_lower", "_upper"  # of the columns of a curve and its limits
_ARM_COLOURS = [BLUE, ORANGE, GREEN, PURPLE, SKY, VERMILION, GREY, "#7B4B12", "#A6A000"]


def add_legend(figure: Figure, handles: list[Any], labels: list[str]) -> None:
    """Above the axes. Labels are passed in, as matplotlib would hide those starting with "_"."""
    room = int(16 * figure.get_figwidth())  # in letters, of which a handle takes about 7
    across = max(room // (max(map(len, labels)) + 7), 1)
    figure.legend(handles, labels, loc="outside upper center", ncols=across)


def arm_style(cohort: Cohort, arm: int) -> dict[str, Any]:
    """An arm's line, in every figure. The control's is dashed."""
    if not cohort.has_several_arms:
        return {"color": BLUE} if arm else {"color": ORANGE, "linestyle": "--"}
    if arm == 0:
        return {"color": "black", "linestyle": "--"}
    return {"color": _ARM_COLOURS[arm - 1], "linestyle": "-" if arm <= 6 else ":"}


def arm_marker(arm: int) -> str:
    """An arm's points."""
    return "so^DvP<X>*"[arm]


def density(values: np.ndarray, low: float, high: float) -> tuple[np.ndarray, np.ndarray]:
    """A Gaussian kernel estimate with Silverman's bandwidth, reflected at `low` and `high`.

    Returns the points and the heights. No patient has a bump of their own.
    """
    heights, edges = np.histogram(blurred(values), 400, (low, high), density=True)
    spread = min(values.std(), (high - low) / 10)  # two modes far apart would be smeared
    bandwidth = 0.9 * spread * len(values) ** -0.2 / (edges[1] - edges[0])
    return (edges[:-1] + edges[1:]) / 2, ndimage.gaussian_filter1d(heights, max(bandwidth, 1))


@styled()
def crude_curves_figure(results: Analysed, event: str = "the event") -> Figure:
    """Unadjusted survival or incidence by arm at round times, with the numbers at risk."""
    cohort, rules, n_arms = results.cohort, results.disclosure, len(results.cohort.arms)
    figure = Figure(figsize=(COLUMN_WIDTH, 3 + 0.25 * (n_arms - 2)))
    axes, counts = figure.subplots(2, sharex=True, height_ratios=[6, n_arms / 2])
    weights, last, lines = describe.sampling_weights(cohort), grid(cohort.y["time"], 30, 0)[-1], []
    per, label = outcome.time_axis(last, results)
    for rows, _, style in _arms(cohort):
        y = cohort.coded_y[rows]
        end = np.sort(y["time"])[-MIN_COUNT]  # after it, few are still followed
        times = describe.curve_times(y, np.zeros(len(y), int), end, rules.among(rows))
        incidence = np.r_[0, describe.aalen_johansen(y, weights[rows], times)]
        curve = np.abs(outcome.curve_terms(results).start - incidence)
        lines += axes.plot(np.r_[0, times] / per, curve, drawstyle="steps-post", **style)
    _curve_axes(axes, last / per, label, results, event)
    axes.tick_params(labelbottom=True)
    ticks = np.array([t for t in axes.get_xticks() if 0 <= t <= last / per])
    for line, (rows, _, style) in enumerate(_arms(cohort)):
        for t, n in zip(ticks, describe.at_risk(cohort.y[rows], ticks * per), strict=True):
            counts.text(t, line, roughly([n], rules), ha="center", va="center", size=7)
        counts.plot(
            -0.11, line, "s", transform=counts.get_yaxis_transform(), clip_on=False, **style
        )
    counts.set(ylim=(n_arms - 0.5, -0.5), yticks=[])
    title = "At risk" if rules.exact_counts else "At risk, to the nearest five"
    counts.set_title(title, loc="left", size=7, pad=2)
    counts.spines[:].set_visible(False)
    counts.tick_params(length=0, labelbottom=False)
    add_legend(figure, lines, _labels(cohort))
    return figure


@styled()
def adjusted_survival_figure(results: Analysed) -> Figure:
    """The arms' curves, and below them their differences. Only two arms get bands."""
    tables = [
        views.curves(results.table, comparison.tau, results.findings.curve)
        for comparison in results.comparisons
    ]
    per, label = outcome.time_axis(tables[0].index[-1], results)
    figure = Figure(figsize=(COLUMN_WIDTH, 3.9 + 0.1 * (len(tables) - 1)))
    times = np.r_[0, tables[0].index] / per
    axes, below = figure.subplots(2, sharex=True, height_ratios=[5, 3])
    lines, start = [], outcome.curve_terms(results).start
    for arm in results.cohort.arms:
        table, side = tables[max(arm - 1, 0)], "treated" if arm else "control"
        curve, lower, upper = (np.r_[start, table[side + end]] for end in _ENDS)
        style = arm_style(results.cohort, arm)
        lines += axes.plot(times, curve, **style)
        if by_arm.drawn_alone(results):
            axes.fill_between(times, lower, upper, color=style["color"], alpha=0.18, linewidth=0)
        if arm:
            gap, lower, upper = (np.r_[0, 100 * table["difference" + end]] for end in _ENDS)
            below.plot(times, gap, **style)
            if by_arm.drawn_alone(results):
                below.fill_between(
                    times, lower, upper, color=style["color"], alpha=0.18, linewidth=0
                )
    _curve_axes(axes, times[-1], "", results)
    below.axhline(0, color=GREY, linewidth=0.8)
    below.set(xlabel=wrapped(label), ylabel="Difference,\npoints")
    figure.align_ylabels()
    add_legend(figure, lines, _labels(results.cohort))
    return figure


def _curve_axes(
    axes: Axes, last: float, label: str, results: Analysed, event: str = "the event"
) -> None:
    top = min(1.08 * axes.dataLim.ymax, 1.02) or 1.02  # survival starts at the top
    axes.set(xlim=(-0.03 * last, 1.03 * last), ylim=(0, top))
    axes.set(xlabel=wrapped(label), ylabel=outcome.curve_terms(results).axis.format(event=event))
    axes.yaxis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5, 10]))
    axes.xaxis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5, 10]))
    axes.yaxis.set_major_formatter(lambda share, _: f"{100 * share:g}%")


@styled()
def frequency_figure(results: Analysed) -> Figure:
    """The share of each arm at each level, or in each range, of an uncensored outcome.

    Neighbours with small counts are joined.
    """
    cohort, rules = results.cohort, results.disclosure
    y, figure = cohort.y, Figure(figsize=(COLUMN_WIDTH, 2.3))
    axes, bars = figure.subplots(), list[Any]()
    if y.nunique() <= (20 if y.dtype == "category" else 10):
        levels = _joined_levels(cohort, rules)
        names = levels.cat.categories
        room = 0.8 / len(cohort.arms)
        for k, (rows, _, style) in enumerate(_arms(cohort)):
            shares = levels[rows].value_counts(normalize=True, sort=False)
            places = np.arange(len(names)) - 0.4 + room * (k + 0.5)
            bars.append(axes.bar(places, shares, 0.95 * room, color=style["color"]))
        width = max(56 // len(names), 3)
        axes.set_xticks(range(len(names)), [drawable(name, width) for name in names])
    else:
        values = _as_numbers(y)
        edges = grid(values, 30)
        if (values % 1 == 0).all():
            edges = np.append(edges, 2 * edges[-1] - edges[-2]) - 0.5
        for rows, _, style in _arms(cohort):
            bins = np.searchsorted(edges[1:-1], values[rows], "right")
            sizes = np.bincount(bins, minlength=edges.size - 1)
            runs = rules.merged(rules.among(rows).sizes(bins, sizes.size))
            shares = [sizes[run].mean() / rows.sum() for run in runs]
            ends = edges[[0, *(run.stop for run in runs)]]
            bars.append(axes.stairs(shares, ends, linewidth=1.2, **style))
    axes.set(
        xlabel=wrapped(results.labels.with_unit(cohort.about.roles["outcome"])),
        ylabel=f"Share of the {terms(results).part}",
    )
    axes.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    add_legend(figure, bars, _labels(cohort))
    return figure


@styled()
def alluvial_figure(results: Analysed, baseline: str) -> Figure:
    """How patients moved from a starting score to the ordinal outcome, a panel per arm.

    Ribbons are drawn from rough counts, and those with a small count are left out.
    """
    cohort, rules, n_arms = results.cohort, results.disclosure, len(results.cohort.arms)
    figure = Figure(figsize=(COLUMN_WIDTH, 2.5 * n_arms))
    start, end = describe.pooled(cohort.X[baseline], rules), describe.pooled(cohort.y, rules, 12)
    if set(start.cat.categories) <= set(end.cat.categories):
        start = start.cat.set_categories(end.cat.categories)
    for axes, (rows, label, _) in zip(figure.subplots(n_arms), _arms(cohort), strict=True):
        sizes = pd.crosstab(start[rows], end[rows]).map(lambda n: rules.rough(n).value or 0)
        sizes = sizes.loc[sizes.any(axis=1), sizes.any(axis=0)]
        _draw_flows(axes, sizes / rows.sum(), start.cat.categories)
        sides = [
            drawable(results.labels.name(name), 22)
            for name in (baseline, cohort.about.roles["outcome"])
        ]
        axes.set_xticks([0, 1], sides)
        axes.set(title=label, yticks=[], xlim=(-0.25, 1.25))
        axes.spines[:].set_visible(False)
        axes.tick_params(length=0)
    return figure


@styled()
def propensity_figure(cohort: Cohort, propensity: np.ndarray) -> Figure:
    """Densities of the estimated chance of treatment, by arm."""
    figure = Figure(figsize=(COLUMN_WIDTH, 2.3))
    axes, lines = figure.subplots(), []
    for rows, _, style in _arms(cohort):
        x, height = density(propensity[rows], 0, 1)
        lines += axes.plot(x, height, **style)
        axes.fill_between(x, height, color=style["color"], alpha=0.15, linewidth=0)
    axes.set(xlim=(0, 1), ylim=(0, None), ylabel="Density")
    axes.set_xlabel(wrapped(f"Estimated chance of {cohort.about.treated} (propensity score)"))
    axes.xaxis.set_major_formatter(PercentFormatter(1))
    add_legend(figure, lines, _labels(cohort))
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


@styled()
def calibration_figure(results: Analysed, points: list[dict[str, float]]) -> Figure:
    """Observed against predicted mean outcomes, by arm. `points` must not be empty."""
    cohort, figure = results.cohort, Figure(figsize=(COLUMN_WIDTH, 2.8))
    axes, marks, table = figure.subplots(), [], pd.DataFrame(points)
    for arm in cohort.arms:
        colour, marker = arm_style(cohort, arm)["color"], arm_marker(arm)
        part = table[table["arm"] == arm]
        marks += axes.plot(part["predicted"], part["observed"], marker, color=colour)
        part = part[np.isfinite(part["upper"] - part["lower"])]
        axes.vlines(part["predicted"], part["lower"], part["upper"], color=colour)
    middle = table["predicted"].mean()
    axes.axline((middle, middle), slope=1, color=GREY, linewidth=0.8, linestyle=":")
    name = cohort.about.event or results.labels.with_unit(cohort.about.roles["outcome"])
    axes.set(xlabel=wrapped(f"Predicted mean of {name}"), ylabel="Observed mean")
    add_legend(figure, marks, _labels(cohort))
    return figure


def _as_numbers(y: pd.Series) -> np.ndarray:
    """An outcome's values. Levels that are not all numbers count as 1, 2 and so on."""
    numbers = pd.to_numeric(y.astype(object), errors="coerce")
    return (numbers if numbers.notna().all() else y.cat.codes + 1).to_numpy(float)


def _joined_levels(cohort: Cohort, rules: Disclosure) -> pd.Series:
    """The outcome as a factor. Joined levels' names omit an extreme one, which may be rare."""
    y = cohort.y.astype("category").cat.remove_unused_categories()
    levels = list(map(label_text, y.cat.categories))
    names, codes = [], y.cat.codes.to_numpy()
    sizes = [rules.sizes(np.where(rows, codes, -1), len(levels)) for rows, _, _ in _arms(cohort)]
    for run in rules.merged(np.column_stack(sizes)):
        first, last = levels[run][0], levels[run][-1]
        if len(levels[run]) in (1, len(levels)):
            name = first if first == last else "any"
        elif run.start == 0:
            name = f"up to {last}"
        else:
            name = f"{first} or more" if run.stop == len(levels) else f"{first} to {last}"
        names += [name] * len(levels[run])
    codes, joined = pd.factorize(pd.Series(names))
    return pd.Series(pd.Categorical.from_codes(codes[y.cat.codes], joined), y.index)


def _labels(cohort: Cohort) -> list[str]:
    return [drawable(name) for name in cohort.arms.values()]


def _arms(cohort: Cohort) -> Iterator[tuple[np.ndarray, str, dict[str, Any]]]:
    for arm, name in cohort.arms.items():
        yield cohort.treatment == arm, drawable(name), arm_style(cohort, arm)


def _draw_flows(axes: Axes, shares: pd.DataFrame, levels: pd.Index) -> None:
    """Ribbons from the rows of `shares` to its columns, coloured by where they start."""
    tops = []
    for side, totals in enumerate([shares.sum(axis=1), shares.sum(axis=0)]):
        bottoms = (totals + 0.035).cumsum() - totals
        tops.append(bottoms.to_dict())
        axes.bar(side, totals, 0.05, bottom=bottoms, color="#444444", zorder=3)
        for level, middle in (bottoms + totals / 2).items():
            ha = "left" if side else "right"
            axes.text(side * 1.1 - 0.05, middle, drawable(level, 9), ha=ha, va="center", size=7)
    x = np.linspace(0, 1, 50)
    eased = x * x * (3 - 2 * x)
    for (start, end), share in shares.stack().items():
        low = tops[0][start] + (tops[1][end] - tops[0][start]) * eased
        colour = colormaps["viridis"](0.9 * levels.get_loc(start) / max(len(levels) - 1, 1))
        axes.fill_between(x, low, low + share, color=colour, alpha=0.65, linewidth=0)
        tops[0][start] += share
        tops[1][end] += share
