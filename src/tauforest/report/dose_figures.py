"""Figures along a dose. Their ends and bars show no single patient's dose."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

from tauforest.analysis.analysed import Analysed
from tauforest.analysis.results import Results
from tauforest.checks import Floats
from tauforest.estimates.rounding import rounded
from tauforest.fit.doses import MOST_LEVELS
from tauforest.report.dose import Point
from tauforest.report.fonts import wrapped
from tauforest.report.outcome import Measured
from tauforest.report.style import BLUE, COLUMN_WIDTH, GREY, styled


@styled()
def curve_figure(results: Analysed, points: list[Point], scale: Measured) -> Figure:
    """The mean outcome by dose with its limits, above the shares of the doses that were given."""
    curve = pd.DataFrame({point.dose: point.outcome.row() for point in points}).T
    figure, doses = Figure(figsize=(COLUMN_WIDTH, 3.2)), curve.index.to_numpy(float)
    axes, below = figure.subplots(2, sharex=True, height_ratios=[4, 1])
    given = np.asarray(results.cohort.dose)
    # Nothing is known between a few distinct doses, or between none at all and the lowest others.
    has_levels, steps = np.unique(given).size <= MOST_LEVELS, np.diff(doses)
    n_apart = doses.size if has_levels else int(steps[0] > 1.5 * steps[-1])
    apart, line = curve.iloc[:n_apart], curve.iloc[n_apart:]
    axes.plot(curve["estimate"].iloc[: n_apart + 1], ":", color=BLUE)
    axes.vlines(apart.index, apart["lower"], apart["upper"], color=BLUE)
    axes.plot(apart["estimate"], "o", color=BLUE)
    axes.fill_between(line.index, line["lower"], line["upper"], alpha=0.18, linewidth=0)
    axes.plot(line["estimate"], color=BLUE)
    axes.set_ylabel(wrapped(scale.title + ("" if scale.is_share else scale.after_comma), 34))
    if scale.is_share:
        axes.yaxis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5, 10]))
        axes.yaxis.set_major_formatter(PercentFormatter(1))
    _draw_shares(below, doses, given, has_levels, results)
    below.set_xlabel(wrapped(results.labels.with_unit(results.cohort.about.roles["dose"])))
    return figure


def _draw_shares(
    axes: Axes, doses: Floats, given: Floats, has_levels: bool, results: Analysed
) -> None:
    """Each patient counts for the nearest of `doses`. Neighbours with small counts are joined."""
    middles = (doses[1:] + doses[:-1]) / 2
    sizes = np.bincount(np.searchsorted(middles, given), minlength=doses.size)
    if has_levels:
        shares = [results.disclosure.rough(n).middle / given.size for n in sizes]
        axes.vlines(doses, 0, shares, color=GREY, linewidth=4)
    else:
        runs, half = results.disclosure.merged(sizes), np.diff(doses)[-1] / 2
        shares = [sizes[run].mean() / given.size for run in runs for _ in sizes[run]]
        axes.bar(doses, shares, 1.8 * half, color=GREY)
    axes.set(ylim=(0, None), ylabel="Patients")
    axes.yaxis.set_major_locator(MaxNLocator(2, steps=[1, 2, 5, 10]))
    axes.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))


@styled()
def expected_dose_figure(results: Results) -> Figure:
    """The doses that were given, in each fifth of the dose that the covariates predict."""
    given, figure = np.asarray(results.cohort.dose), Figure(figsize=(COLUMN_WIDTH, 2))
    axes = figure.subplots()
    for place, rows in enumerate(np.array_split(np.argsort(results.propensity, kind="stable"), 5)):
        quantiles = np.quantile(given[rows], [0.1, 0.25, 0.5, 0.75, 0.9], method="nearest")
        least, low, middle, high, most = sorted(rounded(q, given) for q in quantiles)
        axes.plot([least, most], [place, place], color=BLUE, linewidth=1)
        axes.plot([low, high], [place, place], color=BLUE, linewidth=6, solid_capstyle="butt")
        axes.plot(middle, place, "o", color="white", markeredgecolor=BLUE, markersize=5)
    axes.set_yticks(range(5), ["Lowest", "Second", "Third", "Fourth", "Highest"])
    axes.set(ylim=(-0.6, 4.6), ylabel="Fifth of the expected dose")
    axes.set_xlabel(
        wrapped(f"{results.labels.with_unit(results.cohort.about.roles['dose'])}, as given")
    )
    return figure
