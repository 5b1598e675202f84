"""Whether patients with a larger predicted benefit really gain more."""

from collections.abc import Callable, Iterator
from functools import partial

import pandas as pd

from tauforest.analysis.analysed import Analysed
from tauforest.analysis.results import Results
from tauforest.estimates.estimand import By, Group, Statistic
from tauforest.estimates.verdicts import Direction, Grade
from tauforest.report import answers, by_arm, wording
from tauforest.report.blocks import Block, Plot, Text
from tauforest.report.by_arm import Own, Row
from tauforest.report.effect_figures import targeting_figure
from tauforest.report.outcome import Measured

_QUARTERS = ["Least", "Second", "Third", "Most"]


def ranking(results: Results) -> Iterator[Block]:
    """On the held-out folds of the model's own cohort."""
    scale = answers.main_scale(results)
    if scale is not None and any(map(answers.is_ranked, results.comparisons)):
        yield Text(
            "The full model was refitted without each fold, in one split, to rank the patients."
        )
        yield from judged(
            results,
            scale,
            lambda one: one.grade >= Grade.SUGGESTED and answers.differences(one) is not None,
        )


def verdict(comparison: Analysed, scale: Measured) -> str:
    """What AUTOC says, and if it says nothing, how useful the ranking could still be."""
    autoc = comparison.summed_up(Statistic.AUTOC)
    what = "benefit" if comparison.settings.better else "difference"
    if not autoc.has_interval:
        return f"The data are too few to judge the ranking{by_arm.with_arm(comparison)}."
    patients = f"patients with a larger predicted {what}{by_arm.with_arm(comparison)}"
    claim = {
        Direction.UP: f"{patients} do have a larger one",
        Direction.DOWN: f"{patients} have a smaller one",
        Direction.UNCLEAR: (
            f"the data do not show that {patients} have a larger one, and do not rule it out"
        ),
    }[comparison.verdict.ranking]
    return f"{wording.capitalised(claim)}: AUTOC is {scale.spelt_out(autoc)}."


def judged(results: Own, scale: Measured, varies: Callable[[Own], bool]) -> Iterator[Block]:
    """The areas. If the predictions vary, also their slope and the curve."""
    what, unit = "benefit" if results.settings.better else "difference", scale.after_comma

    def summaries(comparison: Own) -> Iterator[Row]:
        for name, kind in {"AUTOC": Statistic.AUTOC, "Qini": Statistic.QINI}.items():
            yield {"Summary": name + unit, "Estimate": scale.cell(comparison.summed_up(kind))}
        if varies(comparison):
            slope = wording.interval(comparison.summed_up(Statistic.CALIBRATION_SLOPE), None, 1)
            yield {"Summary": "Calibration slope", "Estimate": slope}

    caption = (
        f"AUTOC is the extra {what} of the patients ranked first over that of all, averaged over "
        "where the list is cut. Qini gives the later cuts more weight. Both are 0 for a useless "
        "ranking."
    )
    if any(map(varies, results.comparisons)):
        caption += " The slope of the observed on the predicted difference is ideally 1."
    yield by_arm.table(results, "ranking", caption, summaries)
    telling = _telling(results, varies)
    for comparison in (
        comparison for comparison in by_arm.drawn_alone(results) if comparison in telling
    ):
        excess = comparison.difference.but(statistic=Statistic.EXCESS)
        points = comparison.table.by_group(excess, Group(By.SHARE_RANKED_FIRST, arm=comparison.arm))
        curve = pd.DataFrame({g.high: scale.scaled(point).row() for g, point in points.items()}).T
        yield Plot(
            "targeting",
            f"The targeting curve, with pointwise 95% intervals. It lies above 0 where the "
            f"patients ranked first have a larger {what} than the average.",
            partial(targeting_figure, curve, what, unit),
        )


def predicted_and_observed(
    results: Own, scale: Measured, varies: Callable[[Own], bool]
) -> Iterator[Block]:
    """By quarter of the model's own predictions, for a second cohort."""
    what, unit = "benefit" if results.settings.better else "difference", scale.after_comma
    telling = _telling(results, varies)

    def quarters(comparison: Own) -> Iterator[Row]:
        groups = Group(By.RANKING, arm=comparison.arm)
        predicted = comparison.difference.but(statistic=Statistic.PREDICTED)
        for name, (group, mean) in zip(
            _QUARTERS, comparison.table.by_group(predicted, groups).items(), strict=False
        ):
            if comparison in telling and pd.notna(mean.estimate):
                yield {
                    "Quarter": name,
                    f"Predicted{unit}": scale.amount(mean.estimate, False),
                    f"Observed{unit}": scale.cell(
                        comparison.table[comparison.difference.but(group=group)]
                    ),
                }

    if telling:
        caption = (
            f"The difference in {scale.name}, by quarter of the predicted {what}. Each prediction "
            "should lie within the observed interval."
        )
        yield by_arm.table(results, "predicted-and-observed", caption, quarters)


def _telling(results: Own, varies: Callable[[Own], bool]) -> list[Own]:
    return [
        one
        for one in results.comparisons
        if varies(one) and one.summed_up(Statistic.AUTOC).has_interval
    ]
