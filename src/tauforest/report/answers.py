"""The answers of an analysis in sentences, for the first screen, the console and the summary."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from tauforest.analysis.blanks import WHY
from tauforest.analysis.disclosure import is_withheld
from tauforest.analysis.findings import LEVEL, Rule
from tauforest.analysis.results import Analysed, Results
from tauforest.families.registry import get_family
from tauforest.report import causes, counts, outcome, repeats, wording
from tauforest.report.comparison import traits
from tauforest.report.outcome import Measured

COMPETING_EVENTS = (
    "the event column may hold competing events, and survival that takes them for censoring would "
    "overstate the risk of the event. Say which values compete with --competing, or if none does, "
    "give all censored rows one value"
)
# The spread of patients' estimates that is worth showing, as a share of their intervals' usual
# width. Without evidence that tau differs, a slight spread in it is only what shrinkage has left.
_LEAST_SPREAD, _LEAST_UNPROVEN_SPREAD = 0.1, 0.5
_LEAST_ROWS = 40  # to describe quarters of


def answers(results: Results) -> dict[str, str]:
    """Each question that the data answer, by its few words, in the order to read them."""
    who = "Who gains most and least" if results.settings.better else "For whom it matters"
    sentences = {
        "Relative effect" if results.scale.is_ratio else "Overall effect": relative_effect(results),
        "In each arm" if is_one_scale(results) else "Absolute effect": absolute_effect(results),
        "Competing events": causes.competing_events(results),
        who: who_gains(results),
        f"Is the {results.scale.name} the same for all?": heterogeneity(results),
        "Whom to treat": causes.with_caveat(whom_to_treat(results), results),
    }
    return {question: text for question, text in sentences.items() if text}


def refusal(message: str, of: Analysed) -> str:
    """An estimator's reason for giving no answer, ready to end a sentence."""
    return of.disclosure.sentence(message).rstrip(".")


def why_no_absolute(results: Results) -> str | None:
    """The end of a sentence, if there are no doubly robust effects."""
    if results.cohort.about.has_competing_events:
        return COMPETING_EVENTS
    why = results.shared.why_no_absolute
    return why and refusal(why, results)


def main_scale(results: Results) -> Measured | None:
    """The absolute scale of patients' differences, subgroups and the rule."""
    name = results.shared.measure
    return outcome.measured(name, results) if name else None


def is_one_scale(results: Results) -> bool:
    """Is tau itself the absolute difference?"""
    return get_family(results.settings.family, results.settings.link).is_linear


def second_scale(results: Results) -> Measured | None:
    """`main_scale`, unless it would repeat the model's own."""
    return None if is_one_scale(results) else main_scale(results)


def tau_heading(results: Results) -> str:
    """For a column of effects on the model's own scale."""
    return ", ".join(filter(None, [wording.capitalised(results.scale.name), _unit_of_tau(results)]))


def _unit_of_tau(results: Results) -> str:
    scale = main_scale(results)
    return scale.unit if scale and is_one_scale(results) else ""


def varies(patients: pd.DataFrame, columns: list[str], least: float = _LEAST_SPREAD) -> bool:
    """Do the patients' estimates, with their lower and upper limits, differ enough to show?"""
    if columns[0] not in patients:
        return False
    estimate, lower, upper = (patients[name] for name in columns)
    spread = estimate.quantile(0.98) - estimate.quantile(0.02)
    return bool(spread > least * (upper - lower).median())


def tau_varies(results: Results) -> bool:
    """On the model's own scale."""
    p = results.findings.heterogeneity_p_value
    least = _LEAST_SPREAD if p is not None and p < LEVEL else _LEAST_UNPROVEN_SPREAD
    return varies(results.patients, ["effect", "lower", "upper"], least)


def differences(results: Results) -> pd.Series | None:
    """The absolute differences of the patients with overlap, if they differ enough to show."""
    patients = results.patients[results.supported]
    if not varies(patients, ["difference", "difference_lower", "difference_upper"]):
        return None
    known = patients["difference"].dropna()
    return known if len(known) >= _LEAST_ROWS else None


def relative_effect(results: Results) -> str:
    """The overall effect on the model's own scale."""
    about, effect, scale = results.cohort.about, results.findings.average, results.scale
    if effect["penalised"]:
        meaning = "The data set no limit to it, as when an arm has no events: its size means little"
    elif not wording.has_interval(effect):
        meaning = f"{wording.NO_INTERVAL}, so even the direction is uncertain"
    elif effect["lower"] > 0 or effect["upper"] < 0:
        shift = outcome.shifted(results, effect["estimate"] > 0)
        meaning = f"On average {shift} with {about.treated}"
        if results.settings.propensity is None:
            meaning += ", provided that no confounder is missing"
    else:
        meaning = "The interval is compatible with no effect, so the direction is uncertain"
    shown = wording.interval(effect, scale).spelt_out(_unit_of_tau(results))
    kind = "cause-specific " * bool(about.competing)
    opening = "The" if "dose" in about.roles else f"{about.treated} versus {about.control}: the"
    lead = f"{opening} adjusted {kind}{scale.name} is"
    return f"{lead} {shown}. {meaning}."


def absolute_effect(results: Results) -> str:
    """Both arms' adjusted outcomes, their difference, and the number needed to treat."""
    about, scale = results.cohort.about, main_scale(results)
    effect = results.findings.absolute.get(results.findings.measure or "")
    if scale is None or effect is None:
        return f"The overall absolute effect cannot be estimated: {why_no_absolute(results)}."
    if is_withheld(effect):
        return (
            f"{wording.capitalised(scale.name)} is withheld, with all that is built on it: in one "
            "arm it would rest on fewer than five patients with the outcome, or without it."
        )
    among = ""
    if not results.supported.all():
        unit = repeats.counted(results.cohort)
        among = f"Among {counts.supported(results)} {unit} who could have had either, "
    text = wording.capitalised(
        f"{among}{scale.name} is {scale.level(effect['treated'])} with {about.treated} and "
        f"{scale.level(effect['control'])} with {about.control}: a difference of "
        f"{scale.spelt_out(effect)}."
    )
    if math.isfinite(effect.get("nnt_upper", math.inf)) and not repeats.risk_is_per(results.cohort):
        result = "outcome to change"
        if results.settings.better:
            is_gain = outcome.benefit_sign(results) * effect["estimate"] > 0
            result = "more to benefit" if is_gain else "more to be harmed"
        text += f" About {math.ceil(effect['nnt']):,} must be treated for one {result}."
    return text


def who_gains(results: Results) -> str | None:
    """The spread of the absolute differences, who is at its ends, and whether that held up."""
    found, scale, findings = differences(results), main_scale(results), results.findings
    if scale is None or "difference" not in results.patients:
        return None
    if found is None:
        return "The model finds no difference between patients that it can rely on."
    low, high = found.quantile([0.05, 0.95])
    sign = outcome.benefit_sign(results) if results.settings.better else np.sign(found.mean())
    place = (sign * found).rank(method="first", pct=True).reindex(results.patients.index)
    ends = [(place > 0.75).to_numpy(), (place <= 0.25).to_numpy()]
    first, last = (results.patients["difference"][rows].mean() for rows in ends)
    names = ["at one end", "at the other"]
    if results.settings.better:
        names = ["who gain most" if sign * first > 0 else "who lose least"]
        names += ["who gain least" if sign * last > 0 else "who lose most"]
    elif first * last > 0:
        names = ["with the largest difference", "with the smallest"]
    what = "the difference" if findings.absolute else f"the difference in {scale.name}"
    cause = "baseline risk" if results.cohort.about.event else "outlook without treatment"
    cause += " or their competing events" * bool(findings.causes)
    text = (
        f"For 90% of patients the model puts {what} between {scale.amount(low, False)} and "
        f"{scale.amount(high)}{'' if tau_varies(results) else f', mainly through their {cause}'}."
    )
    overall: Mapping[str, Any] = findings.average
    if findings.causes:  # the incidence can differ clearly where its own cause's hazard does not
        overall = findings.absolute.get(findings.measure or "", overall)
    if not tau_varies(results) and overall["p_value"] >= LEVEL:
        text += " All of these are as uncertain in their direction as the overall effect."
    if words := traits(ends[0], ends[1], results):
        text += (
            f" The quarter {names[0]} ({scale.amount(first)}) differ from the quarter {names[1]} "
            f"({scale.amount(last, False)}) mainly in {wording.listed(words)}."
        )
    if findings.targeting is None:
        return f"{text} That order is a prediction, which could not be checked."
    if findings.targeting.autoc["lower"] > 0:
        return f"{text} The outcomes of held-out patients bear that order out."
    if findings.targeting.autoc["upper"] < 0:
        return f"{text} But held-out patients' outcomes contradict that order: do not rely on it."
    return f"{text} That order is a prediction, which held-out patients' outcomes do not confirm."


def heterogeneity(results: Results) -> str:
    """The test. If it does not reject: how large a difference the data still allow."""
    findings, scale = results.findings, results.scale
    if (p := findings.heterogeneity_p_value) is None:
        why = refusal(findings.why_no_heterogeneity_test or "", results)
        return f"Whether the effect differs between patients could not be tested: {why}."
    claim = f"evidence that the {scale.name} differs between patients ({wording.p_value(p)})"
    if p < LEVEL:
        return f"There is {claim}. For whom is exploratory, and needs confirming in other data."
    filled = [quarter for quarter in findings.quarters if quarter.get("n") != 0]
    first, *_, last = filled if len(filled) > 1 else findings.quarters
    margin = math.hypot(*(quarter["upper"] - quarter["estimate"] for quarter in (first, last)))
    most = abs(last["estimate"] - first["estimate"]) + margin
    most *= results.all_findings.dose.step if results.all_findings.dose else 1
    if not most < (math.log(100) if scale.is_ratio else math.inf):
        return f"There is no clear {claim}, but the data are too few to rule out any difference."
    size = f"a factor of {math.exp(most):.1f}" if scale.is_ratio else wording.number(most)
    size = f"{size} {_unit_of_tau(results)}".strip()
    return (
        f"There is no clear {claim}. That does not show that it is the same for all: the data "
        f"allow it to differ by {size} between the quarters with the highest and the lowest "
        "predicted effect."
    )


def whom_to_treat(results: Results) -> str | None:
    """The rule, if the user said which way is better."""
    findings, scale = results.findings, main_scale(results)
    if not results.settings.better:
        return None
    if findings.pooling and findings.pooling.search_value and scale:
        lead = (
            "No rule that picks out patients is given, since rules cannot be pooled. In "
            f"{findings.pooling.n_selective_rules or 'none'} of the "
            f"{results.cohort.about.n_imputations} imputations, the search found one that beats "
            "treating all or none."
        )
        if findings.pooling.n_selective_rules:
            gains = (
                findings.pooling.search_value[f"rule - treat {who}"] for who in ("all", "none")
            )
            lead += (
                " Pooled, its rules change {} by {} against treating all, and by {} against "
                "treating none."
            ).format(scale.name, *map(scale.spelt_out, gains))
        return f"{lead} {all_or_none(findings.absolute[findings.measure or ''], scale, results)}"
    if findings.rule is None or scale is None:
        why = refusal(findings.why_no_rule, results) if findings.why_no_rule else None
        verb = "given" if why == WHY else "sought"
        return f"No rule can be {verb}: {why or why_no_absolute(results)}."
    if findings.rule.is_selective:
        return f"{rule_itself(findings.rule)} {rule_gain(findings.rule, scale)}"
    lead = "No rule that picks out patients was shown to beat treating all or none."
    return f"{lead} {all_or_none(findings.absolute[findings.measure or ''], scale, results)}"


def rule_itself(rule: Rule) -> str:
    """Its sentences, without those on missing values."""
    return " ".join(text for text in rule.sentences if not text.startswith("If "))


def rule_gain(rule: Rule, scale: Measured) -> str:
    """What a selective rule changes."""
    everyone, none = (scale.spelt_out(rule.value[f"rule - treat {who}"]) for who in ("all", "none"))
    return (
        f"That treats {rule.share_treated:.0%} of patients. In patients who did not help to choose "
        f"it, it changes {scale.name} by {everyone} against treating all, and by {none} against "
        "treating none."
    )


def all_or_none(effect: Mapping[str, Any], scale: Measured, of: Analysed) -> str:
    """Which of the two the overall absolute `effect` favours, and how surely."""
    least, sign = of.settings.min_benefit, outcome.benefit_sign(of)
    lower, upper = sorted(sign * effect[key] for key in ("lower", "upper"))
    worth = f", where a benefit must reach {scale.amount(least)}" if least else ""
    if lower > least or upper < least:
        return (
            f"Of those two, the data favour treating {'all' if lower > least else 'none'}{worth}."
        )
    leaning = "all" if sign * effect["estimate"] > least else "none"
    return f"The estimate leans to treating {leaning}{worth}, but the data do not settle that."
