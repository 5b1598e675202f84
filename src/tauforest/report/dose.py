"""The answers about a dose, in sentences. Each says nothing of a study that has arms."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from tauforest.analysis.analysed import Analysed
from tauforest.analysis.results import Results
from tauforest.analysis.withholding import WHY
from tauforest.estimates.estimand import Contrast, Statistic, Strategy
from tauforest.estimates.rounding import cut_text, rounded
from tauforest.estimates.table import Answer
from tauforest.estimates.verdicts import rejects
from tauforest.inputs.overlap import LEAST_UNEXPLAINED
from tauforest.report import answers, wording
from tauforest.report.terms import say, terms

_MOST_QUOTED = 5  # doses in a sentence on the curve


class Point(NamedTuple):
    """One dose of the curve."""

    dose: float
    outcome: Answer
    difference: Answer | None  # from the lower of the two compared doses
    within_reach: float


def curve(results: Analysed) -> list[Point]:
    """Empty if there is no curve to show."""
    findings = results.findings
    if findings.doses is None or results.absolute is None or results.absolute.withheld:
        return []
    points = []
    for dose, reach in zip(findings.doses.shown, findings.within_reach, strict=True):
        difference = results.difference.but(contrast=Contrast.of_doses(dose, findings.doses.low))
        points.append(
            Point(dose, results.table[difference.sides[0]], results.table.get(difference), reach)
        )
    return points


def compared(results: Analysed) -> list[float]:
    """The two doses that stand for two arms, the higher first."""
    return [side.contrast.strategy.value for side in results.difference.sides]


def amount(dose: float, results: Analysed) -> str:
    """Such as "20 mg", or "a dose of 20"."""
    unit = results.labels.units.get(results.cohort.about.roles["dose"])
    return f"{cut_text(dose)} {unit}" if unit else f"a dose of {cut_text(dose)}"


def heading(strategy: Strategy, comparison: Analysed) -> str:
    """For a column of the outcomes under one side of a comparison, be that a dose or an arm."""
    if strategy.kind == "dose":
        return wording.capitalised(amount(strategy.value, comparison))
    return (
        say(terms(comparison).this_arm, comparison)
        if strategy.value
        else comparison.cohort.about.control
    )


def halves(results: Analysed) -> str:
    """A further sentence, on the two groups by which patients are counted and described."""
    if (given := results.cohort.dose) is None:
        return ""
    cut = amount(rounded(given[results.cohort.treatment == 0].max(), given), results)
    return (
        f" Lower doses are those up to about {cut.removeprefix('a dose of ')}, and higher doses "
        "the rest."
    )


def is_bent(results: Results) -> bool:
    """Do the data contradict a straight line?"""
    return rejects(results.comparisons[0].relative(Statistic.LINEARITY_TEST))


def sentences(results: Results) -> dict[str, str | None]:
    """Those of the first screen. A bent curve has no one slope."""
    slope = answers.relative_effect(results)
    if is_bent(results):
        slope = (
            f"Averaged over the doses that were given, the adjusted {results.scale.name} is "
            f"{wording.interval(results.average, results.scale).spelt_out()}. Do not apply that to "
            "any one change of dose."
        )
    return {"Answer": _curve(results), "The shape": linearity(results), "The slope": slope}


def advice(results: Results) -> str | None:
    """There is none."""
    return results.settings.better and (
        "No rule is sought for a dose. For one, group the doses into arms, and give those as "
        "--treatment, with --control."
    )


def name_of(strategy: Strategy, results: Analysed) -> str:
    """A dose, or an arm."""
    if strategy.kind == "dose":
        return wording.capitalised(amount(strategy.value, results))
    return terms(results).heading(results.cohort.arms[int(strategy.value)])


def linearity(results: Results) -> str:
    """The check, and what follows from it."""
    test = results.relative(Statistic.LINEARITY_TEST)
    if test.reason:
        return f"Linearity could not be tested: {answers.refusal(test.reason, results)}."
    if is_bent(results):
        return (
            "The response is bent: a step in dose does more at some doses than at others "
            f"({wording.p_value(test)}). Go by the curve."
        )
    what = results.scale.name.partition(" ratio")[0] if results.scale.is_ratio else "outcome"
    return (
        f"There is no clear sign that a step in dose changes the {what} more at some doses than at "
        f"others ({wording.p_value(test)}). The curve's intervals show what bends remain possible."
    )


def compared_by_patient(results: Results) -> Iterator[str]:
    """Between which doses the patients' differences are."""
    if curve(results) and "difference" in results.patients:
        high, low = (amount(dose, results) for dose in compared(results))
        yield (
            f"Patients' absolute differences, as in effects.csv, compare {high} with {low}, along "
            f"each patient's own {'curve' if is_bent(results) else 'straight line'}."
        )


def cautions(results: Results) -> Iterator[str]:
    """Where patients who are alike hardly differ in their doses."""
    if (left := results.findings.support.unexplained) is not None and left < LEAST_UNEXPLAINED:
        yield (
            f"The covariates explain {1 - left:.0%} of the dose's variance, so patients who are "
            "alike got much the same dose. Look for a covariate that records the treatment."
        )
    ends = [point for point in curve(results) if point.dose in compared(results)]
    if ends and (rarest := min(ends, key=lambda point: point.within_reach)).within_reach < 0.5:
        yield (
            f"Only {rarest.within_reach:.0%} of the patients could well have got "
            f"{amount(rarest.dose, results)}. For the others, the curve extrapolates there."
        )


def _curve(results: Results) -> str:
    scale, points = answers.main_scale(results), curve(results)
    if scale is None or results.absolute is None or not points:
        return f"There is no dose-response curve: {answers.why_no_absolute(results) or WHY}."
    high, low = compared(results)
    quoted = [point for point in points if point.dose in (low, high)]
    if is_bent(results):
        places = np.linspace(0, len(points) - 1, _MOST_QUOTED).round().astype(int)
        quoted = [points[k] for k in np.unique(places)]
    levels = [f"{scale.level(p.outcome)} with {amount(p.dose, results)}" for p in quoted]
    return (
        f"If all patients got the same dose, {scale.name} would be {wording.listed(levels)}. From "
        f"{amount(low, results)} to {amount(high, results)}, the difference is "
        f"{scale.spelt_out(results.absolute)}."
    )
