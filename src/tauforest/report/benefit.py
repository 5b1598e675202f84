"""The one verdict on who benefits, in words."""

import math

import numpy as np

from tauforest.analysis.analysed import Analysed
from tauforest.analysis.effects import BENEFIT_RANK, TARGET_WEIGHT
from tauforest.analysis.results import Results
from tauforest.estimates.estimand import Statistic
from tauforest.estimates.table import Answer
from tauforest.estimates.verdicts import Course, Grade, factor_needed, gap_allowed
from tauforest.report import answers, by_arm, dose, wording
from tauforest.report.comparison import traits
from tauforest.report.outcome import Measured

GRADES = {
    Grade.SHOWN: "shown",
    Grade.SUGGESTED: "suggested",
    Grade.NOT_SHOWN: "not shown",
    Grade.RULED_OUT: "a large gap is ruled out",
}
_MOST_DESCRIBED = 2  # arms


def question(results: Analysed) -> str:
    """With the grade, to stand before `verdict`."""
    return graded(max(each.grade for each in results.comparisons), results)


def graded(grade: Grade, results: Analysed) -> str:
    """Such as "Who gains more: suggested"."""
    who = "Who gains more" if results.settings.better else "In whom the difference is larger"
    return f"{who}: {GRADES[grade]}"


def verdict(results: Results) -> str:
    """Of the arms that have the best grade. Patients are described only if that is `SHOWN`."""
    each = sorted(results.comparisons, key=_strength, reverse=True)
    best = [one for one in each if one.grade is each[0].grade][
        : _MOST_DESCRIBED if each[0].grade is Grade.SHOWN else 1
    ]
    text = " ".join(map(_of_one_arm, best))
    if rest := each[len(best) :]:
        others = wording.listed(f"{one.treated} ({GRADES[one.grade]})" for one in rest[:3])
        text += f" The appendix has {others}{', and the rest' if rest[3:] else ''}."
    return text


def _strength(comparison: Results) -> tuple[Grade, float]:
    gap = comparison.gap or Answer()
    return comparison.grade, np.nan_to_num(gap.estimate / (gap.se or math.nan), nan=-math.inf)


def _of_one_arm(comparison: Results) -> str:
    gap, grade, scale = comparison.gap, comparison.grade, answers.main_scale(comparison)
    if gap is None or scale is None:
        return _on_the_model_s_scale(comparison)
    if not gap.has_interval:
        why = "is withheld" if gap.withheld else "cannot be estimated"
        return (
            f"The gap between patients{by_arm.with_arm(comparison)} {why}, as a quarter has too "
            "few."
        )
    if grade is Grade.RULED_OUT:
        return (
            f"The quarters {_ends(comparison)} differ by no more than "
            f"{scale.amount(gap_allowed(gap))}{by_arm.with_arm(comparison)}. What was not "
            "recorded could still matter."
        )
    text = gap_sentence(comparison, gap, scale)
    if grade is Grade.SHOWN:
        return " ".join(filter(None, [text, profile(comparison)]))
    if gap.lower > 0:
        return (
            f"{text} But a search of many covariates can find that by chance. "
            f"{_needed(comparison, gap, scale)}"
        )
    doubt = "That may be chance." if grade is Grade.SUGGESTED else "So the data cannot tell."
    if gap.upper < 0:
        doubt = "That is the reverse of the prediction, which is therefore no guide."
    return f"{text} {doubt} {_needed(comparison, gap, scale)}"


def gap_sentence(comparison: Analysed, gap: Answer, scale: Measured) -> str:
    """What the held-out patients' outcomes show."""
    what = "benefit" if comparison.settings.better else "difference"
    return (
        f"Between the quarters {_ends(comparison)}{by_arm.with_arm(comparison)}, the observed "
        f"{what} differs by {scale.spelt_out(gap)}."
    )


def profile(comparison: Results) -> str | None:
    """How the patients at the top of the order differ from those at the bottom."""
    if BENEFIT_RANK not in comparison.patients:
        return None
    place = comparison.patients[BENEFIT_RANK].to_numpy()
    weight = ~np.isnan(place) * np.array(comparison.patients.get(TARGET_WEIGHT, 1.0))
    if not weight.any():
        return None
    low, high = np.quantile(
        place[weight > 0], [0.25, 0.75], weights=weight[weight > 0], method="inverted_cdf"
    )
    words = traits(place >= high, place <= low, comparison, weight) if low < high else []
    top = "Those predicted to gain most" if comparison.settings.better else "The highest"
    return f"{top} differ mainly in {wording.listed(words)}." if words else None


def _ends(results: Analysed) -> str:
    if results.settings.better:
        return "predicted to gain most and least"
    return "with the highest and the lowest predicted difference"


def _needed(comparison: Results, gap: Answer, scale: Measured) -> str:
    """For the suggested gap or a notable one; or a smaller, if the study suffices for that."""
    size = gap.estimate if comparison.grade is Grade.SUGGESTED else comparison.findings.notable_gap
    size = float(f"{min(size, 2 * gap.se):.1g}")
    if not size > 0:
        return ""
    count = float(f"{factor_needed(gap, size) * (comparison.cohort.patients.max() + 1):.2g}")
    amount = f"{scale.factor * size:,g}"
    amount += f" {scale.unit.removesuffix('s') if amount == '1' else scale.unit}".rstrip()
    return f"To show a gap of {amount} would take about {count:,.0f} patients."


def _on_the_model_s_scale(comparison: Results) -> str:
    """Where there are no doubly robust scores, as with a dose."""
    test = comparison.relative(Statistic.HETEROGENEITY_TEST)
    text = answers.heterogeneity(comparison)
    if comparison.grade < Grade.SUGGESTED or math.isnan(test.p_value):
        return text
    if comparison.course is not Course.STEADY or dose.is_bent(comparison):
        cause = "bend" if dose.is_bent(comparison) else "change over time"
        text += f" The {cause} alone can cause this."
    if comparison.grade is Grade.SHOWN and comparison.facts.importance:
        first = comparison.settings.names("modifiers") or list(comparison.facts.importance)[:1]
        text += f" The model leans most on {wording.listed(map(comparison.labels.name, first))}."
    return text
