"""Figures of a cohort by arm: its outcomes, and its chances of treatment."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter
from scipy import ndimage

from tauforest.analysis import describe
from tauforest.analysis.disclosure import MIN_COUNT, Disclosure, blurred, grid
from tauforest.analysis.findings import CalibrationPoint
from tauforest.report.fonts import drawable
from tauforest.report.style import BLUE, GREY, ORANGE, PAGE_WIDTH, styled
from tauforest.tables.cohort import Cohort
from tauforest.tables.table import label_text


def add_legend(figure: Figure, handles: list[Any], labels: list[str]) -> None:
    """Above the axes. Labels are passed in, as matplotlib would hide those starting with "_"."""
    figure.legend(handles, labels, loc="outside upper center", ncols=len(labels))


def density(values: np.ndarray, low: float, high: float) -> tuple[np.ndarray, np.ndarray]:
    """A Gaussian kernel estimate with Silverman's bandwidth, reflected at `low` and `high`.

    Returns the points and the heights. No patient has a bump of their own.
    """
    heights, edges = np.histogram(blurred(values), 400, (low, high), density=True)
    spread = min(values.std(), (high - low) / 10)  # two modes far apart would be smeared
    bandwidth = 0.9 * spread * len(values) ** -0.2 / (edges[1] - edges[0])
    return (edges[:-1] + edges[1:]) / 2, ndimage.gaussian_filter1d(heights, max(bandwidth, 1))


def survival_curve(
    y: pd.DataFrame, weights: np.ndarray, times: np.ndarray, rules: Disclosure
) -> pd.Series:
    """Kaplan-Meier survival at those of `times`, from 0, between which no count of events is small.

    The curve ends where few patients are still followed, or where few events are left.
    """
    times = times[: max(np.searchsorted(times, np.sort(y["time"])[-MIN_COUNT], "right"), 1)]
    interval = np.searchsorted(times[1:], y["time"][y["event"] == 1])  # the last is open-ended
    runs = rules.merged(np.bincount(interval, minlength=times.size))
    kept = times[[run.stop for run in runs[:-1]]]
    return pd.Series([1.0, *describe.kaplan_meier(y, weights, kept)], [0.0, *kept])


@styled()
def kaplan_meier_figure(cohort: Cohort, rules: Disclosure, time_unit: str | None = None) -> Figure:
    """Unadjusted survival by arm on a grid of times, with the numbers at risk."""
    figure = Figure(figsize=(PAGE_WIDTH, 3.6))
    axes, counts = figure.subplots(2, sharex=True, height_ratios=[7, 1])
    weights, times = describe.sampling_weights(cohort), grid(cohort.y["time"], 30, start=0)
    lines = []
    for rows, _, style in _arms(cohort):
        curve = survival_curve(cohort.y[rows], weights[rows], times, rules)
        lines += axes.plot(curve.index, curve, marker=".", **style)
    last = times[-1]
    axes.set(xlim=(-0.03 * last, 1.03 * last), ylim=(0, 1.02))
    axes.set_ylabel("Share without the event")
    unit = f" ({drawable(time_unit)})" if time_unit else ""
    axes.set_xlabel(drawable(cohort.about.roles["time"]) + unit)
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    axes.tick_params(labelbottom=True)
    ticks = np.array([t for t in axes.get_xticks() if 0 <= t <= last])
    for line, (rows, _, _) in enumerate(_arms(cohort)):
        for t, n in zip(ticks, describe.at_risk(cohort.y[rows], ticks), strict=True):
            shown = replace(rules.rough(n), is_rounded=False)
            counts.text(t, line, str(shown), ha="center", va="center", size=7)
    counts.set_yticks([0, 1], [drawable(label, 20) for label in _labels(cohort)])
    counts.set_ylim(1.5, -0.5)
    title = "At risk" if rules.exact_counts else "At risk, to the nearest five"
    counts.set_title(title, loc="left", size=7, pad=2)
    counts.spines[:].set_visible(False)
    counts.tick_params(length=0, labelbottom=False)
    add_legend(figure, lines, _labels(cohort))
    return figure


@styled()
def frequency_figure(cohort: Cohort, rules: Disclosure) -> Figure:
    """The share of each arm at each level, or in each range, of an uncensored outcome.

    Neighbours with small counts are joined.
    """
    y, figure = cohort.y, Figure(figsize=(PAGE_WIDTH, 2.6))
    axes, bars = figure.subplots(), list[Any]()
    if y.nunique() <= (30 if y.dtype == "category" else 15):
        levels = _joined_levels(cohort, rules)
        names = levels.cat.categories
        for shift, (rows, _, style) in zip((-0.2, 0.2), _arms(cohort), strict=True):
            shares = levels[rows].value_counts(normalize=True, sort=False)
            bars.append(axes.bar(np.arange(len(names)) + shift, shares, 0.38, color=style["color"]))
        width = max(100 // len(names), 4)
        axes.set_xticks(range(len(names)), [drawable(name, width) for name in names])
    else:
        values = _as_numbers(y)
        edges = grid(values, 30)
        if (values % 1 == 0).all():
            edges = np.append(edges, 2 * edges[-1] - edges[-2]) - 0.5
        for rows, _, style in _arms(cohort):
            sizes = np.histogram(values[rows].clip(edges[0], edges[-1]), edges)[0]
            runs = rules.merged(sizes)
            shares = [sizes[run].mean() / rows.sum() for run in runs]
            ends = edges[[0, *(run.stop for run in runs)]]
            bars.append(axes.stairs(shares, ends, linewidth=1.2, **style))
    axes.set(xlabel=drawable(cohort.about.roles["outcome"]), ylabel="Share of the arm")
    axes.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    add_legend(figure, bars, _labels(cohort))
    return figure


@styled()
def alluvial_figure(cohort: Cohort, rules: Disclosure, baseline: str) -> Figure:
    """How patients moved from a starting score to the ordinal outcome, a panel per arm.

    Ribbons are drawn from rough counts, and those with a small count are left out.
    """
    figure = Figure(figsize=(PAGE_WIDTH, 3.6))
    start, end = describe.pooled(cohort.X[baseline]), describe.pooled(cohort.y, most=12)
    if set(start.cat.categories) <= set(end.cat.categories):
        start = start.cat.set_categories(end.cat.categories)
    for axes, (rows, label, _) in zip(figure.subplots(1, 2), _arms(cohort), strict=True):
        sizes = pd.crosstab(start[rows], end[rows]).map(lambda n: rules.rough(n).value or 0)
        sizes = sizes.loc[sizes.any(axis=1), sizes.any(axis=0)]
        _draw_flows(axes, sizes / rows.sum(), start.cat.categories)
        sides = [drawable(baseline, 22), drawable(cohort.about.roles["outcome"], 22)]
        axes.set_xticks([0, 1], sides)
        axes.set(title=label, yticks=[], xlim=(-0.25, 1.25))
        axes.spines[:].set_visible(False)
        axes.tick_params(length=0)
    return figure


@styled()
def propensity_figure(cohort: Cohort, propensity: np.ndarray) -> Figure:
    """Densities of the estimated chance of treatment, by arm."""
    figure = Figure(figsize=(PAGE_WIDTH, 2.6))
    axes, lines = figure.subplots(), []
    for rows, _, style in _arms(cohort):
        x, height = density(propensity[rows], 0, 1)
        lines += axes.plot(x, height, **style)
        axes.fill_between(x, height, color=style["color"], alpha=0.15, linewidth=0)
    axes.set(xlim=(0, 1), ylim=(0, None), ylabel="Density")
    axes.set_xlabel(f"Estimated chance of {drawable(cohort.about.treated)} (propensity score)")
    axes.xaxis.set_major_formatter(PercentFormatter(1))
    add_legend(figure, lines, _labels(cohort))
    return figure


@styled()
def calibration_figure(cohort: Cohort, points: list[CalibrationPoint]) -> Figure:
    """Observed against predicted mean outcomes, by arm. `points` must not be empty."""
    figure = Figure(figsize=(PAGE_WIDTH, 3))
    axes, marks, table = figure.subplots(), [], pd.DataFrame(points)
    for arm, colour, marker in [(1, BLUE, "o"), (0, ORANGE, "s")]:
        part = table[table["arm"] == arm]
        marks += axes.plot(part["predicted"], part["observed"], marker, color=colour)
        part = part[np.isfinite(part["upper"] - part["lower"])]
        axes.vlines(part["predicted"], part["lower"], part["upper"], color=colour)
    middle = table["predicted"].mean()
    axes.axline((middle, middle), slope=1, color=GREY, linewidth=0.8, linestyle=":")
    name = drawable(cohort.about.event or cohort.about.roles["outcome"])
    axes.set(xlabel=f"Predicted mean of {name}", ylabel="Observed mean")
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
    names = []
    for run in rules.merged(pd.crosstab(y, cohort.treatment).to_numpy()):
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
    return [drawable(cohort.about.treated), drawable(cohort.about.control)]


def _arms(cohort: Cohort) -> Iterator[tuple[np.ndarray, str, dict[str, Any]]]:
    treated, control = _labels(cohort)
    yield cohort.treatment == 1, treated, {"color": BLUE}
    yield cohort.treatment == 0, control, {"color": ORANGE, "linestyle": "--"}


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
