"""Whether patients with a larger predicted benefit really gain more."""

from collections.abc import Callable, Iterator
from functools import partial

import pandas as pd

from tauforest.analysis.analysed import Analysed
from tauforest.analysis.results import Results
from tauforest.estimates.estimand import By, Group, Statistic
from tauforest.estimates.verdicts import Direction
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
        yield Text("Each patient is ranked by models that were fitted to other patients.")
        yield from judged(results, scale, lambda own: answers.differences(own) is not None)


def verdict(own: Analysed, scale: Measured) -> str:
    """What AUTOC says, and if it says nothing, how useful the ranking could still be."""
    autoc, what = own.summed_up(Statistic.AUTOC), "benefit" if own.settings.better else "difference"
    if not autoc.has_interval:
        return f"The data are too few to judge the ranking{by_arm.with_arm(own)}."
    patients = f"patients with a larger predicted {what}{by_arm.with_arm(own)}"
    claim = {
        Direction.UP: f"{patients} do have a larger one",
        Direction.DOWN: f"{patients} have a smaller one",
        Direction.UNCLEAR: (
            f"the data do not show that {patients} have a larger one, and do not rule it out"
        ),
    }[own.verdict.ranking]
    return f"{wording.capitalised(claim)}: AUTOC is {scale.spelt_out(autoc)}."


def judged(of: Own, scale: Measured, varies: Callable[[Own], bool]) -> Iterator[Block]:
    """The verdict and the areas. If the predictions vary, also their calibration and the curve."""
    what, unit = "benefit" if of.settings.better else "difference", scale.after_comma
    yield from (Text(verdict(own, scale)) for own in of.comparisons)

    def summaries(own: Own) -> Iterator[Row]:
        for name, kind in {"AUTOC": Statistic.AUTOC, "Qini": Statistic.QINI}.items():
            yield {"Summary": name + unit, "Estimate": scale.cell(own.summed_up(kind))}
        if varies(own):
            slope = wording.interval(own.summed_up(Statistic.CALIBRATION_SLOPE), None, 1)
            yield {"Summary": "Calibration slope", "Estimate": slope}

    caption = (
        f"AUTOC is the extra {what} of the patients ranked first over that of all, averaged over "
        "where the list is cut. Qini gives the later cuts more weight. Both are 0 for a useless "
        "ranking."
    )
    if any(map(varies, of.comparisons)):
        caption += " The slope of the observed on the predicted difference is ideally 1."
    yield by_arm.table(of, "ranking", caption, summaries)
    telling = [
        own for own in of.comparisons if varies(own) and own.summed_up(Statistic.AUTOC).has_interval
    ]
    for own in (own for own in by_arm.drawn_alone(of) if own in telling):
        excess = own.difference.but(statistic=Statistic.EXCESS)
        points = own.table.by_group(excess, Group(By.SHARE_RANKED_FIRST, arm=own.arm))
        curve = pd.DataFrame({g.high: scale.scaled(point).row() for g, point in points.items()}).T
        yield Plot(
            "targeting",
            f"The targeting curve, with pointwise 95% intervals. It lies above 0 where the "
            f"patients ranked first have a larger {what} than the average.",
            partial(targeting_figure, curve, what, unit),
        )

    def quarters(own: Own) -> Iterator[Row]:
        groups, predicted = (
            Group(By.RANKING, arm=own.arm),
            own.difference.but(statistic=Statistic.PREDICTED),
        )
        for name, (group, mean) in zip(
            _QUARTERS, own.table.by_group(predicted, groups).items(), strict=False
        ):
            if own in telling and pd.notna(mean.estimate):
                yield {
                    "Quarter": name,
                    f"Predicted{unit}": scale.amount(mean.estimate, False),
                    f"Observed{unit}": scale.cell(own.table[own.difference.but(group=group)]),
                }

    if telling:
        caption = (
            f"The difference in {scale.name}, by quarter of the predicted {what}. Each prediction "
            "should lie within the observed interval."
        )
        yield by_arm.table(of, "predicted-and-observed", caption, quarters)
