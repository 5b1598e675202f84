"""The answers about one arm against the control, or about a dose, in sentences."""

import math

import pandas as pd

from tauforest.analysis.analysed import Analysed
from tauforest.analysis.results import Results
from tauforest.estimates.estimand import By, Group, Statistic
from tauforest.estimates.table import Answer
from tauforest.estimates.verdicts import Course, Direction, rejects, widest_gap
from tauforest.families.registry import get_family
from tauforest.families.scales import EffectScale
from tauforest.report import course, outcome, repeats, wording
from tauforest.report.outcome import Measured
from tauforest.report.terms import say, terms

COMPETING_EVENTS = (
    "the event column may hold competing events, and survival that takes them for censoring would "
    "overstate the risk of the event. Say which values compete with --competing, or if none does, "
    "give all censored rows one value"
)
# The spread of patients' estimates that is worth showing, as a share of their intervals' usual
# width. Without evidence that tau differs, a slight spread in it is only what shrinkage has left.
_LEAST_SPREAD, _LEAST_UNPROVEN_SPREAD = 0.1, 0.5
_LEAST_ROWS = 40  # to describe quarters of
_MOST_TELLING_FACTOR = 100  # between two ratios; a larger one is not quoted


def refusal(message: str, results: Analysed) -> str:
    """An estimator's reason for giving no answer, ready to end a sentence."""
    return results.disclosure.sentence(message).rstrip(".")


def why_no_absolute(results: Analysed) -> str | None:
    """The end of a sentence, if there are no doubly robust effects."""
    if results.findings.measure is None:
        return COMPETING_EVENTS
    return results.findings.why_no_absolute and refusal(results.findings.why_no_absolute, results)


def main_scale(results: Analysed) -> Measured | None:
    """The absolute scale of patients' differences, subgroups and the rule."""
    return outcome.measured(results.findings.measure, results) if results.findings.measure else None


def is_one_scale(results: Results) -> bool:
    """Is tau itself the absolute difference?"""
    return get_family(results.settings.family, results.settings.link).is_linear


def second_scale(results: Results) -> Measured | None:
    """`main_scale`, unless it would repeat the model's own."""
    return None if is_one_scale(results) else main_scale(results)


def difference_is_in(scale: Measured | None) -> str:
    """To end the caption of a table or a figure that has a second scale."""
    return f" The difference is in {scale.name}." if scale else ""


def tau_name(results: Results) -> str:
    """Such as "cause-specific hazard ratio"."""
    return outcome.curve_terms(results).specific + results.scale.name


def tau_heading(results: Results, scale: EffectScale | None = None) -> str:
    """For a column of effects on the model's own scale, or on another of `results.scales`."""
    name = wording.capitalised((scale or results.scale).name)
    return ", ".join(filter(None, [name, _unit_of_tau(results)]))


def _unit_of_tau(results: Results) -> str:
    scale = main_scale(results)
    return scale.unit if scale and is_one_scale(results) else ""


def proviso(results: Analysed) -> str:
    """To end a causal claim, unless the treatment was randomised."""
    return ", provided that no confounder is missing" if results.settings.chance is None else ""


def is_ranked(comparison: Analysed) -> bool:
    """Has this comparison's ranking been judged, and may that be shown?"""
    area = comparison.table.get(comparison.difference.but(statistic=Statistic.AUTOC))
    return area is not None and not area.withheld


def varies(patients: pd.DataFrame, columns: list[str], least: float = _LEAST_SPREAD) -> bool:
    """Do the patients' estimates, with their lower and upper limits, differ enough to show?"""
    if columns[0] not in patients:
        return False
    estimate, lower, upper = (patients[name] for name in columns)
    spread = estimate.quantile(0.98) - estimate.quantile(0.02)
    return bool(spread > least * (upper - lower).median())


def tau_varies(results: Results) -> bool:
    """On the model's own scale."""
    is_shown = rejects(results.relative(Statistic.HETEROGENEITY_TEST))
    least = _LEAST_SPREAD if is_shown else _LEAST_UNPROVEN_SPREAD
    return varies(results.patients, ["effect", "lower", "upper"], least)


def differences(results: Results) -> pd.Series | None:
    """The absolute differences of the patients with overlap, if they differ enough to show."""
    patients = results.patients[results.supported]
    if not varies(patients, ["difference", "difference_lower", "difference_upper"]):
        return None
    known = patients["difference"].dropna()
    return known if len(known) >= _LEAST_ROWS else None


def _versus(comparison: Results) -> str:
    """The question names the arms, unless there are several."""
    return say(terms(comparison).versus, comparison) if comparison.in_view else "The"


def adjusted_effect(comparison: Results) -> str:
    """The overall effect on the model's own scale, without a full stop."""
    lead = f"{_versus(comparison)} adjusted {tau_name(comparison)}"
    if comparison.course is Course.REVERSES:
        return f"{lead} reverses over time"
    shown = wording.interval(comparison.average, comparison.scale).spelt_out(
        _unit_of_tau(comparison)
    )
    return f"{lead} is {shown}"


def change_over_time(comparison: Results) -> str | None:
    """The ratio by period, if it changes."""
    text = course.by_period(comparison)
    return text and f"{_versus(comparison)} adjusted {tau_name(comparison)} {text}"


def relative_effect(results: Results) -> str:
    """`adjusted_effect`, and what it means. An average of harm and benefit is left out."""
    if results.course is Course.REVERSES:
        return change_over_time(results) or ""
    if results.average.penalised:
        meaning = "The data set no limit to it, as when an arm has no events: its size means little"
    elif not results.average.has_interval:
        meaning = f"{wording.NO_INTERVAL}, so even the direction is uncertain"
    elif results.absolute and results.absolute.has_interval and not results.findings.doses:
        meaning = _beside_the_difference(results, results.absolute)
    elif direction := results.verdict.direction:
        shift = outcome.shifted(results, direction is Direction.UP)
        meaning = f"On average {shift} with {results.treated}{proviso(results)}"
    else:
        meaning = "The interval is compatible with no effect, so the direction is uncertain"
    average = (
        ""
        if results.course is Course.STEADY
        else ", on average over a follow-up in which it changes"
    )
    return ". ".join(filter(None, [adjusted_effect(results) + average, meaning])) + "."


def _beside_the_difference(results: Results, difference: Answer) -> str:
    """Why the ratio seems to say something else than the absolute effect, if it does."""
    sign = results.findings.measure.sign if results.findings.measure else 1
    relative, absolute = results.verdict.direction, sign * Direction.of(difference)
    if relative == absolute:
        return ""
    how = "less clear than" if not relative else "at odds with" if absolute else "clearer than"
    is_time, is_drawn = "time" in results.cohort.about.roles, results.settings.chance is not None
    reasons = ["uses all of follow-up"] * is_time + ["weights the patients otherwise"] * (
        not (is_time and is_drawn)
    )
    return f"That is {how} the difference, since it {wording.listed(reasons)}"


def absolute_effect(results: Results) -> str:
    """Both arms' adjusted outcomes, their difference, and the number needed to treat."""
    about, scale, effect = results.cohort.about, main_scale(results), results.absolute
    if scale is None or effect is None:
        return f"The overall absolute effect cannot be estimated: {why_no_absolute(results)}."
    if effect.withheld:
        return (
            f"{wording.capitalised(scale.name)} is withheld, with all that is built on it: in one "
            "arm it would rest on fewer than five patients with the outcome, or without it."
        )
    treated, control = (scale.level(results.table[side]) for side in results.difference.sides)
    text = wording.capitalised(
        f"{scale.name} is {treated} with {about.treated} and {control} with "
        f"{about.control}: a difference of {scale.spelt_out(effect)}."
    )
    if not (direction := Direction.of(effect)):
        return f"{text} That is compatible with no effect." if effect.has_interval else text
    if scale.is_share and not repeats.risk_is_per(results.cohort):
        count = f"{math.ceil(1 / abs(effect.estimate)):,}"
        if not results.settings.better:
            return f"{text} That is one in about {count} patients."
        result = "benefit" if direction * results.benefit_sign > 0 else "be harmed"
        text += f" About {count} must be treated for one more to {result}."
    return text


def spread_of_differences(results: Results) -> str | None:
    """Where the model puts the patients' absolute differences. The verdict says if they hold up."""
    spread, scale = differences(results), main_scale(results)
    if scale is None or spread is None:
        return None
    low, high = spread.quantile([0.05, 0.95])
    cause = "baseline risk" if results.cohort.about.event else "outlook"
    cause += outcome.curve_terms(results).through
    return (
        f"For 90% of patients the model predicts a difference in {scale.name} between "
        f"{scale.amount(low, False)} and {scale.amount(high)}"
        f"{'' if tau_varies(results) else f', mainly through their {cause}'}."
    )


def heterogeneity(results: Results) -> str:
    """The test. If it does not reject: how large a difference the data still allow."""
    test, scale = results.relative(Statistic.HETEROGENEITY_TEST), results.scale
    if math.isnan(test.p_value):
        why = refusal(test.reason or "", results)
        return f"Whether the effect differs between patients could not be tested: {why}."
    along = " along the named modifiers" if results.settings.modifiers else ""
    text = f"A test of one {scale.name} for all patients{along} gives {wording.p_value(test)}."
    if rejects(test):
        return text
    quarters = results.table.by_group(results.tau, Group(By.PREDICTED_EFFECT, arm=results.arm))
    most = scale.transform(scale.sign * widest_gap(list(quarters.values())))
    if not most < (_MOST_TELLING_FACTOR if scale.is_ratio else math.inf):
        return f"{text} The data are too few to rule out any difference."
    size = f"a factor of {most:.1f}" if scale.is_ratio else wording.number(most)
    size = f"{size} {_unit_of_tau(results)}".strip()
    return (
        f"{text} The data allow it to differ by {size} between the quarters with the highest and "
        "the lowest predicted effect."
    )
