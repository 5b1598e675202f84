"""Figures of one fitted PredMOB: importance and covariate balance."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from tauforest.report.fonts import drawable
from tauforest.report.style import BLUE, PAGE_WIDTH, VERMILION, styled

MAX_ROWS = 20


@styled()
def importance_figure(importance: pd.DataFrame) -> Figure:
    """From `PredMOB.importance_`: the leading variables, with real markers set off."""
    top = importance.sort_values("permutation", ascending=False).head(MAX_ROWS)
    figure = Figure(figsize=(PAGE_WIDTH, 1.1 + 0.2 * len(top)))
    left, right = figure.subplots(1, 2, sharey=True)
    places, colours = np.arange(len(top)), np.where(top["p_value"] <= 0.05, VERMILION, BLUE)
    left.barh(places, top["permutation"], color=colours, height=0.65)
    left.axvline(0, color="black", linewidth=0.6)
    left.locator_params(axis="x", nbins=5)
    left.set(xlabel="Permutation importance (higher is stronger)", ylim=(len(top) - 0.4, -0.6))
    left.set_yticks(places, list(map(drawable, top.index)))
    right.scatter(top["minimal_depth"], places, c=colours, clip_on=False)
    right.grid(axis="y")
    right.set(xlabel="Mean minimal depth (lower is stronger)")
    legend = {"Marker test: adjusted p ≤ 0.05": VERMILION, "Not set apart from noise": BLUE}
    handles = [Patch(color=colour, label=label) for label, colour in legend.items()]
    figure.legend(handles=handles, loc="outside upper center", ncols=2)
    return figure


@styled()
def balance_figure(
    balance: pd.DataFrame,
    width: float = 0.75 * PAGE_WIDTH,
    measure: str = "standardised difference",
    after: str = "After weighting",
) -> Figure:
    """From `PredMOB.balance_`: the terms that differ most between the arms, or go with a dose."""
    size = balance[["before", "after"]].abs()
    top = size.loc[size.max(axis=1).nlargest(MAX_ROWS).index]
    figure = Figure(figsize=(width, 1.1 + width / 27 * len(top)))
    axes, places = figure.subplots(), np.arange(len(top))
    axes.plot(top["before"], places, "o", color=VERMILION, label="As observed", clip_on=False)
    axes.plot(top["after"], places, "s", color=BLUE, label=after, clip_on=False)
    axes.axvline(0.1, color="black", linewidth=0.6, linestyle=":", label="Usual limit")
    axes.grid(axis="y")
    axes.set_yticks(places, [drawable(term, round(7 * width)) for term in top.index])
    axes.set(xlabel=f"Absolute {measure}", xlim=0, ylim=(len(top) - 0.4, -0.6))
    figure.legend(loc="outside upper center", ncols=3, columnspacing=1, handletextpad=0.3)
    return figure
