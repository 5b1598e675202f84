"""Figures of a cohort by arm: its outcomes, and its chances of treatment."""

import textwrap
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter
from scipy import ndimage

from tauforest.analysis import describe
from tauforest.report.style import BLUE, GREY, ORANGE, PAGE_WIDTH, styled
from tauforest.tables.cohort import Cohort


def short(label: object, width: int = 36) -> str:
    """A user's label, cut so that it leaves room for the plot."""
    text = str(label)
    return text if len(text) <= width else text[: width - 1] + "…"


def add_legend(figure: Figure, handles: list[Any], labels: list[str]) -> None:
    """Above the axes. Labels are passed in, as matplotlib would hide those starting with "_"."""
    figure.legend(handles, labels, loc="outside upper center", ncols=len(labels))


def density(values: np.ndarray, low: float, high: float) -> tuple[np.ndarray, np.ndarray]:
    """A Gaussian kernel estimate with Silverman's bandwidth, reflected at `low` and `high`."""
    heights, edges = np.histogram(values, 400, (low, high), density=True)
    spread = min(values.std(), (high - low) / 10)  # two modes far apart would be smeared
    bandwidth = 0.9 * spread * len(values) ** -0.2 / (edges[1] - edges[0])
    return (edges[:-1] + edges[1:]) / 2, ndimage.gaussian_filter1d(heights, max(bandwidth, 1))


@styled()
def kaplan_meier_figure(cohort: Cohort, time_unit: str | None = None) -> Figure:
    """Unadjusted survival by arm, with the numbers at risk."""
    figure = Figure(figsize=(PAGE_WIDTH, 3.6))
    axes, counts = figure.subplots(2, sharex=True, height_ratios=[7, 1])
    weights = np.ones(len(cohort.y)) if cohort.weights is None else cohort.weights
    lines = []
    for rows, _, style in _arms(cohort):
        curve, end = describe.kaplan_meier(cohort.y[rows], weights[rows]), cohort.y["time"][rows]
        survival = [1, *curve, curve.min() if len(curve) else 1]
        lines += axes.step([0, *curve.index, end.max()], survival, where="post", **style)
    last = cohort.y["time"].max()
    axes.set(xlim=(-0.03 * last, 1.03 * last), ylim=(0, 1.02))
    axes.set_ylabel("Share without the event")
    axes.set_xlabel(short(cohort.about.roles["time"]) + (f" ({time_unit})" if time_unit else ""))
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    axes.tick_params(labelbottom=True)
    ticks = np.array([t for t in axes.get_xticks() if 0 <= t <= last])
    for line, (rows, _, _) in enumerate(_arms(cohort)):
        risk = describe.at_risk(cohort.y[rows], ticks)
        for t, n in zip(ticks, risk, strict=True):
            counts.text(t, line, f"{n:,.0f}", ha="center", va="center", size=7)
    counts.set_yticks([0, 1], [short(label, 20) for label in _labels(cohort)])
    counts.set_ylim(1.5, -0.5)
    counts.set_title("At risk", loc="left", size=7, pad=2)
    counts.spines[:].set_visible(False)
    counts.tick_params(length=0, labelbottom=False)
    add_legend(figure, lines, _labels(cohort))
    return figure


@styled()
def frequency_figure(cohort: Cohort) -> Figure:
    """The share of each arm at each level, or in each range, of an uncensored outcome."""
    y, figure = cohort.y, Figure(figsize=(PAGE_WIDTH, 2.6))
    axes, bars = figure.subplots(), list[Any]()
    if y.dtype == "category" or y.nunique() <= 15:
        levels = describe.grouped(y.astype("category"), most=30, least=1)
        names = levels.cat.categories
        for shift, (rows, _, style) in zip((-0.2, 0.2), _arms(cohort), strict=True):
            shares = levels[rows].value_counts(normalize=True, sort=False)
            bars.append(axes.bar(np.arange(len(names)) + shift, shares, 0.38, color=style["color"]))
        axes.set_xticks(range(len(names)), [short(n, max(100 // len(names), 4)) for n in names])
    else:
        edges = np.linspace(y.min(), y.max(), 31)
        if (y % 1 == 0).all():
            edges = np.arange(y.min(), y.max() + (step := np.ptp(y) // 30 + 1) + 1, step) - 0.5
        for rows, _, style in _arms(cohort):
            shares = np.histogram(y[rows], edges)[0] / rows.sum()
            bars.append(axes.stairs(shares, edges, linewidth=1.2, **style))
    axes.set(xlabel=short(cohort.about.roles["outcome"]), ylabel="Share of the arm")
    axes.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    add_legend(figure, bars, _labels(cohort))
    return figure


@styled()
def alluvial_figure(cohort: Cohort, baseline: str) -> Figure:
    """How patients moved from a starting score to the ordinal outcome, a panel per arm."""
    figure = Figure(figsize=(PAGE_WIDTH, 3.6))
    end = describe.grouped(cohort.y, most=12, least=1)
    start = describe.grouped(cohort.X[baseline].astype("category"), most=12, least=1)
    if set(start.cat.categories) <= set(end.cat.categories):
        start = start.cat.set_categories(end.cat.categories)
    for axes, (rows, label, _) in zip(figure.subplots(1, 2), _arms(cohort), strict=True):
        _draw_flows(axes, pd.crosstab(start[rows], end[rows], normalize=True), start.cat.categories)
        axes.set_xticks([0, 1], [short(baseline, 22), short(cohort.about.roles["outcome"], 22)])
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
    axes.set_xlabel(f"Estimated chance of {short(cohort.about.treated)} (propensity score)")
    axes.xaxis.set_major_formatter(PercentFormatter(1))
    add_legend(figure, lines, _labels(cohort))
    return figure


@styled()
def calibration_figure(cohort: Cohort, points: pd.DataFrame) -> Figure:
    """Observed against predicted mean outcomes. `points` has arm, predicted, observed and se."""
    figure = Figure(figsize=(PAGE_WIDTH, 3))
    axes, marks = figure.subplots(), []
    for arm, colour, marker in [(1, BLUE, "o"), (0, ORANGE, "s")]:
        p = points[points["arm"] == arm]
        marks.append(
            axes.errorbar(p["predicted"], p["observed"], 1.96 * p["se"], fmt=marker, color=colour)
        )
    middle = points["predicted"].mean()
    axes.axline((middle, middle), slope=1, color=GREY, linewidth=0.8, linestyle=":")
    name = textwrap.fill(short(cohort.about.event or cohort.about.roles["outcome"]), 36)
    axes.set(xlabel=f"Predicted mean of {name}", ylabel="Observed mean")
    add_legend(figure, marks, _labels(cohort))
    return figure


def _labels(cohort: Cohort) -> list[str]:
    return [short(cohort.about.treated), short(cohort.about.control)]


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
            axes.text(side * 1.1 - 0.05, middle, short(level, 9), ha=ha, va="center", size=7)
    x = np.linspace(0, 1, 50)
    eased = x * x * (3 - 2 * x)
    for (start, end), share in shares.stack().items():
        low = tops[0][start] + (tops[1][end] - tops[0][start]) * eased
        colour = colormaps["viridis"](0.9 * levels.get_loc(start) / max(len(levels) - 1, 1))
        axes.fill_between(x, low, low + share, color=colour, alpha=0.65, linewidth=0)
        tops[0][start] += share
        tops[1][end] += share
