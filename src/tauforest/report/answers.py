"""The answers about one arm against the control, or about a dose, in sentences."""

import math

import numpy as np
import pandas as pd

from tauforest.analysis import counts
from tauforest.analysis.analysed import Analysed
from tauforest.analysis.results import Results
from tauforest.estimates.estimand import By, Group, Statistic
from tauforest.estimates.verdicts import LEVEL, Course, Direction, rejects, widest_gap
from tauforest.families.registry import get_family
from tauforest.families.scales import EffectScale
from tauforest.report import course, outcome, repeats, wording
from tauforest.report.comparison import traits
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
_ORDER = {
    Direction.UP: "The outcomes of held-out patients bear that order out.",
    Direction.DOWN: "But held-out patients' outcomes contradict that order: do not rely on it.",
    Direction.UNCLEAR: (
        "That order is a prediction, which held-out patients' outcomes do not confirm."
    ),
}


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


def adjusted_effect(comparison: Results) -> str:
    """The overall effect on the model's own scale, without a full stop."""
    lead = f"{say(terms(comparison).versus, comparison)} adjusted {tau_name(comparison)}"
    if comparison.course is Course.REVERSES:
        return f"{lead} reverses over time"
    shown = wording.interval(comparison.average, comparison.scale).spelt_out(
        _unit_of_tau(comparison)
    )
    return f"{lead} is {shown}"


def change_over_time(comparison: Results) -> str | None:
    """The ratio by period, if it changes."""
    text = course.by_period(comparison)
    return (
        text
        and f"{say(terms(comparison).versus, comparison)} adjusted {tau_name(comparison)} {text}"
    )


def relative_effect(results: Results) -> str:
    """`adjusted_effect`, and what it means. An average of harm and benefit is left out."""
    by_period = course.by_period(results)
    if results.course is Course.REVERSES:
        return change_over_time(results) or ""
    if results.average.penalised:
        meaning = "The data set no limit to it, as when an arm has no events: its size means little"
    elif not results.average.has_interval:
        meaning = f"{wording.NO_INTERVAL}, so even the direction is uncertain"
    elif direction := results.verdict.direction:
        shift = outcome.shifted(results, direction is Direction.UP)
        meaning = f"On average {shift} with {results.treated}{proviso(results)}"
    else:
        meaning = "The interval is compatible with no effect, so the direction is uncertain"
    text = f"{adjusted_effect(results)}. {meaning}."
    return f"{text} The ratio {by_period}" if by_period else text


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
    among = ""
    if not results.supported.all():
        unit = repeats.counted(results.cohort)
        among = f"Among {counts.supported(results)} {unit} who could have had either, "
    text = wording.capitalised(
        f"{among}{scale.name} is {treated} with {about.treated} and {control} with "
        f"{about.control}: a difference of {scale.spelt_out(effect)}."
    )
    if (
        scale.is_share
        and (direction := Direction.of(effect))
        and not repeats.risk_is_per(results.cohort)
    ):
        result = "outcome to change"
        if results.settings.better:
            result = (
                "more to benefit" if direction * results.benefit_sign > 0 else "more to be harmed"
            )
        text += f" About {math.ceil(1 / abs(effect.estimate)):,} must be treated for one {result}."
    return text


def who_gains(results: Results) -> str | None:
    """The spread of the absolute differences, who is at its ends, and whether that held up."""
    spread, scale = differences(results), main_scale(results)
    if scale is None or "difference" not in results.patients:
        return None
    if spread is None:
        return "The model finds no difference between patients that it can rely on."
    low, high = spread.quantile([0.05, 0.95])
    sign = results.benefit_sign if results.settings.better else np.sign(spread.mean())
    place = (sign * spread).rank(method="first", pct=True).reindex(results.patients.index)
    ends = [(place > 0.75).to_numpy(), (place <= 0.25).to_numpy()]
    first, last = (results.patients["difference"][rows].mean() for rows in ends)
    names = ["at one end", "at the other"]
    if results.settings.better:
        names = ["who gain most" if sign * first > 0 else "who lose least"]
        names += ["who gain least" if sign * last > 0 else "who lose most"]
    elif first * last > 0:
        names = ["with the largest difference", "with the smallest"]
    what = "the difference" if results.absolute else f"the difference in {scale.name}"
    cause = "baseline risk" if results.cohort.about.event else "outlook without treatment"
    cause += outcome.curve_terms(results).through
    text = (
        f"For 90% of patients the model puts {what} between {scale.amount(low, False)} and "
        f"{scale.amount(high)}{'' if tau_varies(results) else f', mainly through their {cause}'}."
    )
    # An incidence can differ clearly where its own cause's hazard does not.
    measure = results.findings.measure
    overall = results.absolute if measure and measure.is_incidence else None
    if not tau_varies(results) and (overall or results.average).p_value >= LEVEL:
        text += " All of these are as uncertain in their direction as the overall effect."
    if words := traits(ends[0], ends[1], results):
        text += (
            f" The quarter {names[0]} ({scale.amount(first)}) differ from the quarter {names[1]} "
            f"({scale.amount(last, False)}) mainly in {wording.listed(words)}."
        )
    if not is_ranked(results):
        return f"{text} That order is a prediction, which could not be checked."
    return f"{text} {_ORDER[results.verdict.ranking]}"


def heterogeneity(results: Results) -> str:
    """The test. If it does not reject: how large a difference the data still allow."""
    test, scale = results.relative(Statistic.HETEROGENEITY_TEST), results.scale
    if math.isnan(test.p_value):
        why = refusal(test.reason or "", results)
        return f"Whether the effect differs between patients could not be tested: {why}."
    claim = f"evidence that the {scale.name} differs between patients ({wording.p_value(test)})"
    if results.verdict.varies:
        text = f"There is {claim}. For whom is exploratory, and needs confirming in other data."
        if results.course is not Course.STEADY:
            text += (
                " The change over time alone can cause this, as some patients' events come sooner."
            )
        return text
    quarters = results.table.by_group(results.tau, Group(By.PREDICTED_EFFECT, arm=results.arm))
    most = scale.transform(scale.sign * widest_gap(list(quarters.values())))
    if not most < (_MOST_TELLING_FACTOR if scale.is_ratio else math.inf):
        return f"There is no clear {claim}, but the data are too few to rule out any difference."
    size = f"a factor of {most:.1f}" if scale.is_ratio else wording.number(most)
    size = f"{size} {_unit_of_tau(results)}".strip()
    return (
        f"There is no clear {claim}. That does not show that it is the same for all: the data "
        f"allow it to differ by {size} between the quarters with the highest and the lowest "
        "predicted effect."
    )
