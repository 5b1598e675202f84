"""Whether patients with a larger predicted benefit really gain more."""

from collections.abc import Iterator
from functools import partial

import pandas as pd

from tauforest.analysis.findings import Targeting
from tauforest.analysis.results import Analysed, Results
from tauforest.report import answers, wording
from tauforest.report.blocks import Block, Plot, Table, Text
from tauforest.report.effect_figures import targeting_figure
from tauforest.report.outcome import Measured


def ranking(results: Results) -> Iterator[Block]:
    """On the held-out folds of the model's own cohort."""
    targeting, scale = results.findings.targeting, answers.main_scale(results)
    if targeting is None or scale is None:
        return
    yield Text("Each patient is ranked by models that were fitted to other patients.")
    yield from judged(targeting, scale, results, answers.differences(results) is not None)


def verdict(targeting: Targeting, scale: Measured, of: Analysed) -> str:
    """What AUTOC says, and if it says nothing, how useful the ranking could still be."""
    autoc, what = targeting.autoc, "benefit" if of.settings.better else "difference"
    if not wording.has_interval(autoc):
        return "The data are too few to judge the ranking."
    shown = f"AUTOC is {scale.spelt_out(autoc)}"
    if autoc["lower"] > 0:
        return f"Patients with a larger predicted {what} do have a larger one: {shown}."
    if autoc["upper"] < 0:
        return f"Patients with a larger predicted {what} have a smaller one: {shown}."
    return (
        f"The data do not show that patients with a larger predicted {what} have a larger one, "
        f"and do not rule it out: {shown}."
    )


def judged(targeting: Targeting, scale: Measured, of: Analysed, varies: bool) -> Iterator[Block]:
    """The verdict and the areas. If the predictions vary, also their calibration and the curve."""
    what = "benefit" if of.settings.better else "difference"
    yield Text(verdict(targeting, scale, of))
    unit = f", {scale.unit}" if scale.unit else ""
    summaries = {
        f"AUTOC{unit}": scale.cell(targeting.autoc),
        f"Qini{unit}": scale.cell(targeting.qini),
    }
    caption = (
        f"AUTOC is the extra {what} of the patients ranked first over that of all, averaged over "
        "where the list is cut. Qini gives the later cuts more weight. Both are 0 for a useless "
        "ranking."
    )
    if varies:
        summaries["Calibration slope"] = wording.interval(targeting.calibration_slope, None, 1)
        caption += " The slope of the observed on the predicted difference is ideally 1."
    yield Table(
        "ranking", caption, ["Summary", "Estimate"], [[*pair] for pair in summaries.items()]
    )
    if not varies or not wording.has_interval(targeting.autoc):
        return
    if targeting.curve:
        curve = scale.factor * pd.DataFrame.from_dict(targeting.curve, "index").rename(index=float)
        yield Plot(
            "targeting",
            f"The targeting curve, with pointwise 95% intervals. It lies above 0 where the "
            f"patients ranked first have a larger {what} than the average.",
            partial(targeting_figure, curve, what, unit),
        )
    names = ["Least", "Second", "Third", "Most"]
    yield Table(
        "predicted-and-observed",
        f"The difference in {scale.name}, by quarter of the predicted {what}. Each prediction "
        "should lie within the observed interval."
        + " What would rest on 1 to 4 patients or events is withheld."
        * (not targeting.curve),
        ["Quarter", f"Predicted{unit}", f"Observed{unit}"],
        [
            [name, scale.amount(group["predicted"], False), scale.cell(group)]
            for name, group in zip(names, targeting.groups.values(), strict=True)
            if pd.notna(group["predicted"])
        ],
    )
