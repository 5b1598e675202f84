"""The first screen of a study with two arms."""

from collections.abc import Iterator

from tauforest.analysis.results import Results
from tauforest.estimates.verdicts import Course
from tauforest.report import answers, causes, dose
from tauforest.report.blocks import Bar, Bars, Block


def sentences(results: Results) -> dict[str, str | None]:
    """The absolute effect answers the question. A ratio stands beside it, if it can add to that."""
    relative = answers.relative_effect(results) if _adds_a_ratio(results) else None
    return {"Answer": answers.absolute_effect(results), "Between similar patients": relative}


def more(results: Results) -> dict[str, str | None]:
    """What follows the first screen."""
    is_said = results.course is Course.REVERSES and _adds_a_ratio(results)
    return {
        "Change over time": None if is_said else answers.change_over_time(results),
        "Competing events": causes.competing_events(results),
    }


def _adds_a_ratio(results: Results) -> bool:
    """Not if it is the same measure in another population, nor if the user chose the population."""
    is_elsewhere = answers.is_one_scale(results) or results.settings.target != "all"
    return not (is_elsewhere and results.absolute and results.absolute.has_interval)


def out_of_100(results: Results) -> Iterator[Block]:
    """The outcome under each arm, or under the two doses that are compared."""
    scale, each = answers.main_scale(results), results.comparisons
    if scale is None or not all(one.absolute and one.absolute.has_interval for one in each):
        return
    sides = [*(one.difference.sides[0] for one in each), each[0].difference.sides[1]]
    yield Bars(
        scale.title + (", out of 100 patients" if scale.is_share else scale.after_comma),
        [
            Bar.of(
                dose.name_of(side.contrast.strategy, results),
                results.table[side].estimate,
                scale.is_share,
            )
            for side in sides
        ],
    )
