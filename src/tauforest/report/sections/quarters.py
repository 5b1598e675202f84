"""The quarters of predicted benefit, on which the verdict on who benefits rests."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from tauforest.analysis.disclosure import Count
from tauforest.analysis.results import Results
from tauforest.estimates.estimand import By, Group, Statistic
from tauforest.estimates.table import Answer
from tauforest.estimates.verdicts import Grade
from tauforest.report import answers, benefit, by_arm, population, wording
from tauforest.report.blocks import Block, Plot, Text
from tauforest.report.by_arm import Row
from tauforest.report.cohort_figures import add_legend, arm_marker, arm_style
from tauforest.report.effect_figures import MOST_DRAWN, interval_figure
from tauforest.report.fonts import drawable, wrapped
from tauforest.report.outcome import Measured
from tauforest.report.style import COLUMN_WIDTH, GREY, styled

QUARTERS = ["Lowest quarter", "Second quarter", "Third quarter", "Highest quarter"]
#: A quarter's predicted difference, and its observed one.
Quarter = tuple[Answer, Answer]
_BESIDE: dict[str, Any] = {"textcoords": "offset points", "va": "center", "size": 7}
_BESIDE |= {"bbox": {"color": "white", "pad": 0.5, "linewidth": 0}}


def figure(results: Results) -> Iterator[Plot]:
    """For the first screen."""
    each = [
        one for one in results.comparisons if any(seen.has_interval for _, seen in _quarters(one))
    ]
    if each and (scale := answers.main_scale(results)):
        drawn = sorted(
            sorted(each, key=lambda one: -one.grade)[:MOST_DRAWN], key=lambda one: one.arm
        )
        arm = drawn[0].treated if len(results.comparisons) == 1 else "each arm"
        yield Plot(
            "benefit",
            f"The outcome with {arm} minus that with {results.cohort.about.control}, and 95% "
            "intervals. Patients are grouped by what other patients' data predict for them. If "
            "that works, the observed points follow the predicted ones.",
            partial(_draw, drawn, scale),
        )
    elif not results.comparisons[0].absolute:
        yield from predicted_groups(results)


def predicted_groups(results: Results) -> Iterator[Plot]:
    """tau by quarter of its prediction, in one split."""
    groups = {
        one.treated if one.in_view else "": {
            f"{name}\nn: {size}": effect for name, (effect, size) in quarters(one).items()
        }
        for one in results.comparisons[:MOST_DRAWN]
    }
    yield Plot(
        "predicted-groups",
        f"Patients are grouped by the {results.scale.name} that other patients' data predict for "
        "them. If the predictions are sound, the effects seen in the groups step from left to "
        "right.",
        partial(
            interval_figure,
            groups,
            results.scale,
            None if groups.keys() != {""} else results.average,
        ),
    )


def quarters(results: Results) -> dict[str, tuple[Answer, Count]]:
    """tau and the rows, from the lowest predicted value on the named scale to the highest."""
    groups = results.table.by_group(results.tau, Group(By.PREDICTED_EFFECT, arm=results.arm))
    if not (effects := list(groups.values())[:: results.scale.sign]):
        return {}
    quarter = np.repeat(QUARTERS, [effect.n or 0 for effect in effects])
    rules = replace(results.disclosure, patients=None)  # it is not known whose rows these are
    tally = rules.tally(quarter, arms=np.zeros(quarter.size))
    return {
        name: (tau, tally(quarter == name)) for name, tau in zip(QUARTERS, effects, strict=True)
    }


def evidence(results: Results) -> Iterator[Block]:
    """The figure's numbers, and the tests."""
    scale = answers.main_scale(results)
    if scale is None or not any(one.gap for one in results.comparisons):
        return
    yield Text(
        "The patients were split into folds many times. Each time, a quick model of the other "
        "folds put each patient into a quarter. The verdict is shown if the outer quarters differ, "
        "and a test over all covariates agrees, each with p below 0.05; and suggested with p below "
        "0.2. Other tests in this appendix are of the ratio, of one covariate or of one split. "
        "They are leads to follow up, and no verdicts."
    )

    def by_quarter(comparison: Results) -> Iterator[Row]:
        for name, (predicted, seen) in zip(_names(results), _quarters(comparison), strict=False):
            amount = scale.amount(predicted.estimate, False) if seen.has_interval else ""
            yield {
                "Quarter": name,
                f"Predicted{scale.after_comma}": amount,
                f"Observed{scale.after_comma}": scale.cell(seen),
            }

    def verdicts(comparison: Results) -> Iterator[Row]:
        yield {
            "Verdict": benefit.GRADES[comparison.grade],
            f"Gap{scale.after_comma}": scale.cell(comparison.gap or Answer()),
            "Test, p": wording.bare_p_value(comparison.summed_up(Statistic.HETEROGENEITY_TEST)),
        }

    caption = f"The difference in {scale.name}, among {population.who(results)}."
    yield by_arm.table(results, "predicted-and-observed", caption, by_quarter)
    yield by_arm.table(
        results, "benefit-verdict", "The gap is between the outer quarters.", verdicts
    )
    for comparison in results.comparisons:
        if comparison.grade >= Grade.SUGGESTED and (profile := benefit.profile(comparison)):
            lead = f"The outer quarters{by_arm.with_arm(comparison)}."
            yield Text(
                profile + ("" if comparison.grade is Grade.SHOWN else " That is unconfirmed."),
                lead=lead,
            )


def _names(results: Results) -> list[str]:
    first, last = ("Least", "Most") if results.settings.better else ("Lowest", "Highest")
    return [first, "Second", "Third", last]


def _quarters(comparison: Results) -> list[Quarter]:
    groups, difference = Group(By.BENEFIT, arm=comparison.arm), comparison.difference
    observed = comparison.table.by_group(difference, groups) if comparison.gap else {}
    predicted = difference.but(statistic=Statistic.PREDICTED)
    return [(comparison.table.answer(predicted.but(group=g)), seen) for g, seen in observed.items()]


@styled()
def _draw(comparisons: list[Results], scale: Measured) -> Figure:
    first, figure = comparisons[0], Figure(figsize=(COLUMN_WIDTH, 2.5))
    axes, room = figure.subplots(), 0.8 / len(comparisons)
    axes.axhline(0, color="black", linewidth=0.6)
    for k, comparison in enumerate(comparisons):
        colour = arm_style(first.cohort, comparison.arm)["color"]
        for place, quarter in enumerate(_quarters(comparison)):
            x, (predicted, seen) = place - 0.4 + room * (k + 0.5), map(scale.scaled, quarter)
            if not seen.has_interval:
                axes.annotate(seen.status.value, (x, 0), rotation=90, ha="center", size=6)
                continue
            axes.plot(x - room / 6, predicted.estimate, "D", color=colour, markerfacecolor="white")
            axes.plot([x + room / 12] * 2, [seen.lower, seen.upper], color=colour)
            axes.plot(
                x + room / 12, seen.estimate, arm_marker(comparison.arm), color=colour, markersize=5
            )
            if len(comparisons) == 1:
                value = scale.amount(quarter[1].estimate, False)
                axes.annotate(value, (x + room / 12, seen.estimate), (5, 0), **_BESIDE)
    what = "benefit" if first.settings.better else "difference"
    axes.set_xticks(range(4), _names(first))
    axes.set(xlim=(-0.5, 3.6), xlabel=f"Quarter of patients, by predicted {what}")
    axes.set_ylabel(wrapped(wording.capitalised(scale.axis.name), 30))
    marks = [Line2D([], [], ls="", marker="D", color=GREY, markerfacecolor="white")]
    marks += [
        Line2D([], [], marker=arm_marker(one.arm), color=arm_style(first.cohort, one.arm)["color"])
        for one in comparisons
    ]
    names = [f"Observed{drawable(by_arm.with_arm(one), 30)}" for one in comparisons]
    add_legend(figure, marks, ["Predicted", *names])
    return figure
