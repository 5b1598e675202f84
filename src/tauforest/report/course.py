"""How a hazard ratio changes during follow-up, in sentences."""

import math

from tauforest.analysis.results import Results
from tauforest.estimates import verdicts
from tauforest.estimates.estimand import By, Group
from tauforest.estimates.rounding import cut_text
from tauforest.estimates.table import Answer
from tauforest.estimates.verdicts import Course
from tauforest.inference.measures import Measure
from tauforest.report import outcome, wording


def span(period: Group, results: Results) -> str:
    """Such as "30 to 90 days"."""
    start = cut_text(max(period.low, 0))
    times = f"after {start}" if period.high == math.inf else f"{start} to {cut_text(period.high)}"
    return f"{times} {results.settings.time_unit or ''}".strip()


def by_period(comparison: Results) -> str | None:
    """The end of a sentence on the ratio, if that changes."""
    if comparison.course is Course.STEADY:
        return None
    periods = comparison.table.by_group(comparison.tau, Group(By.PERIOD))
    ratios = [
        f"{wording.interval(effect, comparison.scale)} "
        f"{'' if period.high == math.inf else 'from '}{span(period, comparison)}"
        for period, effect in periods.items()
        if not effect.withheld
    ]
    text = f"changes over time, and is {wording.listed(ratios)}."
    if comparison.course is Course.REVERSES:
        text += " One ratio would average harm with benefit."
    return text + _turn(comparison)


def _turn(comparison: Results) -> str:
    """If the adjusted curves clearly cross: the differences at their widest."""
    curve: dict[Measure, Answer] = {
        measure: comparison.table.answer(comparison.tau.but(measure=measure))
        for measure in comparison.findings.curve
    }
    clauses: list[str] = []
    for measure in verdicts.opposite_extremes(curve):
        scale = outcome.measured(measure, comparison)
        name = scale.name.replace(scale.event, "", 1) if clauses else scale.name
        clauses.append(f"in {name} is {scale.spelt_out(curve[measure])}")
    return f" The curves cross: the difference {', but that '.join(clauses)}." if clauses else ""
