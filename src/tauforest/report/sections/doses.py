"""The dose-response curve."""

import math
from collections.abc import Iterator
from functools import partial

import numpy as np

from tauforest.analysis.results import Results
from tauforest.estimates.rounding import cut_text
from tauforest.inputs.limits import MAX_ARMS
from tauforest.report import answers, dose, outcome, wording
from tauforest.report.blocks import Block, Cell, Plot, Table, Text
from tauforest.report.dose_figures import curve_figure

_MOST_ROWS = 12  # of the curve's table


def figure(results: Results) -> Iterator[Plot]:
    """The mean outcome by dose, if there is a curve."""
    if (scale := answers.main_scale(results)) and (points := dose.curve(results)):
        yield Plot(
            "dose-response",
            f"{wording.capitalised(scale.name)} if all patients had got each dose, with pointwise "
            "95% intervals. No straight line is assumed. The bars show where the doses lie, and "
            "those at the ends take in all doses beyond them.",
            partial(curve_figure, results, points, scale),
        )


def curve(results: Results) -> Iterator[Block]:
    """The curve as a table."""
    scale, points = answers.main_scale(results), dose.curve(results)
    if scale is None or not points:
        return
    as_arms = ""
    if dose.is_bent(results) and np.unique(np.asarray(results.cohort.dose)).size <= MAX_ARMS:
        as_arms = " So few doses can also be compared as arms, with --treatment and --control."
    yield Text(dose.linearity(results) + as_arms, lead="Is it a straight line?")
    (high, low), stride = dose.compared(results), math.ceil(len(points) / _MOST_ROWS)
    first = [point.dose for point in points].index(low)
    rows: list[list[Cell]] = [
        [
            cut_text(point.dose),
            scale.cell(point.outcome),
            scale.cell(point.difference) if point.difference else "",
            f"{point.within_reach:.0%}",
        ]
        for k, point in enumerate(points)
        if (k - first) % stride == 0 or point.dose == high
    ]
    name = results.labels.with_unit(results.cohort.about.roles["dose"])
    yield Table(
        "dose-response",
        f"Differences are from {dose.amount(low, results)}, and their intervals are not adjusted "
        "for the number of doses. Within reach is the share of patients who could well have got "
        "that dose; for the others the model extrapolates.",
        [name, scale.title + scale.of_a_level, scale.heading, "Within reach"],
        rows,
    )
    yield from map(Text, outcome.curve_terms(results).of_a_dose)
