"""The effect along each modifier that was named in advance."""

import math
from collections.abc import Iterator
from functools import partial

import numpy as np
from matplotlib.figure import Figure

from tauforest.analysis.results import Results
from tauforest.estimates.estimand import By, Estimand, Group, Statistic
from tauforest.estimates.table import Answer
from tauforest.estimates.verdicts import holm
from tauforest.estimates.views import as_ratio
from tauforest.families.scales import EffectScale
from tauforest.report import answers, by_arm, wording
from tauforest.report.blocks import Block, Plot
from tauforest.report.by_arm import Row
from tauforest.report.cohort_figures import add_legend, arm_marker, arm_style
from tauforest.report.effect_figures import MOST_DRAWN, effect_axis
from tauforest.report.fonts import drawable, wrapped
from tauforest.report.style import COLUMN_WIDTH, styled


def figure(results: Results) -> Iterator[Block]:
    """A panel for each: its curve, or else its levels."""
    names = [
        name
        for name in results.settings.names("modifiers")
        if _points(results.comparisons[0], name)
    ]
    if names and len(results.comparisons) <= MOST_DRAWN:
        caption = (
            "The effect along each modifier that was named in advance, on its own. Bands and "
            "bars are pointwise 95% intervals."
        )
        yield Plot("modifiers", caption, partial(_draw, results, names))


def tests(results: Results) -> Iterator[Block]:
    """Of a trend; or for a factor, that its levels are alike."""
    if not (names := results.settings.names("modifiers")):
        return

    def test(comparison: Results, effect: Estimand, name: str) -> Answer:
        trend = effect.but(statistic=Statistic.TREND, group=Group(By.MODIFIER, name))
        return comparison.table.get(trend) or comparison.table.answer(
            effect.test_across(Group(By.COVARIATE, name))
        )

    def rows(comparison: Results) -> Iterator[Row]:
        effects = {comparison.scale.name: comparison.tau}
        if answers.second_scale(comparison) and _effect(comparison) != comparison.tau:
            effects = {"difference": comparison.difference} | effects
        adjusted = {
            words: holm([test(comparison, e, name) for name in names])
            for words, e in effects.items()
        }
        for k, name in enumerate(names):
            row: Row = {f"p, {words}": wording.bare_p_value(p[k]) for words, p in adjusted.items()}
            yield {"Modifier": results.labels.name(name), **row}

    caption = (
        "Tests of trend, or that a factor's levels are alike. They allow for the number of "
        "modifiers."
    )
    yield by_arm.table(results, "modifiers", caption, rows)


def _effect(comparison: Results) -> Estimand:
    """The absolute one, if groups have that."""
    return comparison.difference if comparison.gap else comparison.tau


def _points(comparison: Results, name: str) -> dict[Group, Answer]:
    curve, levels = (
        comparison.table.by_group(_effect(comparison), Group(by, name))
        for by in (By.MODIFIER, By.COVARIATE)
    )
    return {group: effect for group, effect in (curve or levels).items() if effect.has_interval}


@styled()
def _draw(results: Results, names: list[str]) -> Figure:
    absolute = answers.main_scale(results) if results.comparisons[0].gap else None
    scale: EffectScale = absolute.axis if absolute else results.scale
    across, each = min(len(names), 2), results.comparisons
    down = math.ceil(len(names) / across)
    figure = Figure(figsize=(COLUMN_WIDTH, 0.6 + 1.5 * down))
    panels, lines = list(figure.subplots(down, across, sharey=True, squeeze=False).flat), {}
    for axes, name in zip(panels, names, strict=False):
        levels = list(dict.fromkeys(group for one in each for group in _points(one, name)))
        for k, comparison in enumerate(each):
            points, colour = (
                _points(comparison, name),
                arm_style(results.cohort, comparison.arm)["color"],
            )
            shown = [
                as_ratio(absolute.scaled(e) if absolute else e, scale) for e in points.values()
            ]
            middle, lower, upper = np.reshape(
                [(e.estimate, e.lower, e.upper) for e in shown], (-1, 3)
            ).T
            if levels[0].by is By.MODIFIER:
                axes.fill_between(
                    x := [g.low for g in points], lower, upper, color=colour, alpha=0.18, lw=0
                )
                (lines[comparison.treated],) = axes.plot(x, middle, color=colour)
            else:
                x = [levels.index(g) + 0.15 * (k - (len(each) - 1) / 2) for g in points]
                axes.vlines(x, lower, upper, color=colour)
                (lines[comparison.treated],) = axes.plot(
                    x, middle, arm_marker(comparison.arm), color=colour
                )
        if levels[0].by is not By.MODIFIER:
            labels = [drawable(results.labels.level(name, group.level), 12) for group in levels]
            axes.set_xticks(range(len(levels)), labels, rotation=90 * (sum(map(len, labels)) > 20))
            axes.set_xlim(-0.6, len(levels) - 0.4)
        axes.axhline(scale.transform(0.0), color="black", linewidth=0.6)
        axes.set_xlabel(wrapped(results.labels.with_unit(name), 48 // across))
    for axes in panels[len(names) :]:
        axes.remove()
    effect_axis(panels[0].yaxis, scale)
    figure.supylabel(wrapped(wording.capitalised(scale.name), 28 * down), size=8)
    if len(each) > 1:
        add_legend(figure, list(lines.values()), [drawable(name) for name in lines])
    return figure
