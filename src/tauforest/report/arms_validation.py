"""What the report on a saved model says differently if that has three or more arms."""

from collections.abc import Iterator

from tauforest.analysis.validation import Validated
from tauforest.report import outcome, wording
from tauforest.report.blocks import Block, Cell, Table, Text
from tauforest.report.sections import arms, ranking


def effects(each: list[Validated]) -> str:
    """Each arm's effect in this cohort, beside the predicted one."""
    scale, parts, apart = outcome.measured(each[0].measure, each[0]), [], []
    for check in each:
        name, error = check.cohort.about.treated, check.calibration_error
        predicted = scale.amount(check.effect["estimate"] - error["estimate"], False)
        parts.append(
            f"{scale.spelt_out(check.effect)} with {name}, where {predicted} was predicted"
        )
        apart += [name] * (error["lower"] > 0 or error["upper"] < 0)
    verdict = "No prediction is at odds with these data."
    if apart:
        verdict = f"The prediction is at odds with these data for {wording.listed(apart)}."
    return (
        f"Against {each[0].cohort.about.control}, the adjusted difference in {scale.name} is "
        f"{'; '.join(parts)}. {verdict} {arms.UNADJUSTED}"
    )


def verdict(each: list[Validated]) -> str:
    """For which arms the ranking of the patients holds."""
    return arms.ranking_verdict({check.cohort.about.treated: check.targeting for check in each})


def calibration(each: list[Validated]) -> Iterator[Block]:
    """Predicted against observed differences, overall and by quarter, and the rankings."""
    scale = outcome.measured(each[0].measure, each[0])
    unit = f", {scale.unit}" * bool(scale.unit)

    def judged(check: Validated) -> Iterator[Block]:
        varies = wording.has_interval(check.targeting.calibration_slope)
        return ranking.judged(check.targeting, scale, check, varies)

    rows: list[list[Cell]] = [
        [
            check.cohort.about.treated,
            scale.amount(check.effect["estimate"] - check.calibration_error["estimate"], False),
            scale.cell(check.effect),
            scale.cell(check.calibration_error),
        ]
        for check in each
    ]
    yield Table(
        "arms",
        f"The difference in {scale.name}, against {each[0].cohort.about.control}. "
        f"{arms.UNADJUSTED}",
        ["Arm", f"Predicted{unit}", f"Observed{unit}", "Observed less predicted"],
        rows,
    )
    yield Text(verdict(each))
    yield from arms.stacked(each, judged, "ranking")
    yield from arms.stacked(each, judged, "predicted-and-observed")
