"""The answers about three or more arms, in sentences. `answers` words each single comparison."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from tauforest.analysis.all_findings import AmongArms
from tauforest.analysis.disclosure import is_withheld
from tauforest.analysis.findings import LEVEL, Rows, Rule
from tauforest.analysis.results import Analysed, Results
from tauforest.checks import Floats
from tauforest.report import answers, causes, outcome, wording
from tauforest.report.outcome import Measured

MOST_DESCRIBED = 3  # arms whose patients the first screen describes


def among(results: Results) -> AmongArms:
    """The findings that concern all arms together."""
    assert results.all_findings.arms is not None
    return results.all_findings.arms


def holm(p_values: Sequence[float | None]) -> Floats:
    """The p-values, adjusted for their number (Holm 1979). A missing one stays missing."""
    given = np.array(p_values, float)
    order = np.argsort(given)  # NaN comes last
    adjusted = np.empty(given.size)
    adjusted[order] = np.maximum.accumulate(given[order] * np.arange(given.size, 0, -1))
    return adjusted.clip(max=1)


def effects(results: Results) -> list[str]:
    """A sentence on each arm against the control."""
    scale, lines = answers.main_scale(results), []
    for own in results.comparisons:
        about, findings = own.cohort.about, own.findings
        if is_withheld(findings.average):
            continue
        kind = "cause-specific " * bool(about.competing)
        effect = wording.interval(findings.average, own.scale).spelt_out()
        text = (
            f"{about.treated} versus {about.control}: the adjusted {kind}{own.scale.name} is "
            f"{effect}"
        )
        if scale and (absolute := findings.absolute.get(findings.measure or "")):
            levels = (scale.level(absolute[key]) for key in ("treated", "control"))
            shown = "withheld" if is_withheld(absolute) else "{} against {}".format(*levels)
            text += f"; {scale.name} is {shown}"
        lines.append(f"{text}.")
    return lines


def sentences(results: Results) -> dict[str, str]:
    """Each question that the data answer, by its few words, in the order to read them."""
    why = answers.why_no_absolute(results)
    found = {
        "Do the arms differ?": _joint(results),
        "Absolute effects": why and f"Absolute effects cannot be estimated: {why}.",
        "Competing events": causes.competing_events_by_arm(results),
        f"Is each {results.scale.name} the same for all?": _heterogeneity(results),
        **_who_gains(results),
        "Which arm to give": causes.with_caveat(which_arm(results), results),
    }
    return {question: text for question, text in found.items() if text}


def which_arm(results: Results) -> str | None:
    """The rule, if the user said which way is better."""
    findings, scale = results.shared, answers.main_scale(results)
    if findings.pooling and findings.pooling.search_value and scale:
        return (
            "No rule that picks among the arms is given, since rules cannot be pooled. In "
            f"{findings.pooling.n_selective_rules or 'none'} of the "
            f"{results.cohort.about.n_imputations} imputations, the search found one that beats "
            f"giving any one arm to all. {_best_arm(results, scale)}"
        )
    if findings.rule is None or scale is None:  # there is none to word, or the reason why
        return answers.whom_to_treat(results.comparisons[0])
    if findings.rule.is_selective:
        return f"{answers.rule_itself(findings.rule)} {rule_gain(findings.rule, scale, results)}"
    lead = "No rule that picks among the arms was shown to beat giving one arm to all."
    return f"{lead} {_best_arm(results, scale)}"


def policies(value: Rows) -> dict[str, int]:
    """The rows of a rule's value that give one arm to all, with that arm's position."""
    rows = [row for row in value if row.startswith("treat ")]
    return dict(zip(rows, [*range(1, len(rows)), 0], strict=True))


def rule_gain(rule: Rule, scale: Measured, of: Analysed) -> str:
    """Who gets what under a selective rule, and what that adds to the best single arm."""
    arms, rows = of.cohort.arms, policies(rule.value)
    shares = [f"{arms[k]} to {share:.0%}" for k, share in enumerate(rule.shares) if share]
    best = max(rows, key=lambda row: _worth(rule.value[row]["estimate"], rows[row], of))
    return (
        f"That gives {wording.listed(shares)} of patients. In patients who did not help to choose "
        f"it, it changes {scale.name} by {scale.spelt_out(rule.value[f'rule - {best}'])} against "
        f"giving all {arms[rows[best]]}, the best single arm."
    )


def _worth(value: float, arm: int, of: Analysed) -> float:
    """An arm's outcome, so that more is better, and less what any treatment must be worth."""
    return outcome.benefit_sign(of) * value - of.settings.min_benefit * (arm > 0)


def _best_arm(results: Results, scale: Measured) -> str:
    arms, least = results.cohort.arms, results.settings.min_benefit
    differences: dict[tuple[int, int], Any] = {
        (own.cohort.arm, 0): own.findings.absolute[own.findings.measure or ""]
        for own in results.comparisons
    }
    worth = {0: 0.0} | {k: _worth(d["estimate"], k, results) for (k, _), d in differences.items()}
    differences |= {(pair.arm, pair.versus): pair.absolute for pair in among(results).pairs}
    best, rivals = max(worth, key=lambda k: worth[k]), []
    for other in (k for k in arms if k != best):
        found = differences[max(best, other), min(best, other)]
        if not worth[best] - worth[other] > found["upper"] - found["estimate"]:
            rivals.append(arms[other])
    worthwhile = f", where a benefit must reach {scale.amount(least)}" if least else ""
    if not rivals:
        return f"The data favour {arms[best]} over each other arm{worthwhile}."
    return (
        f"The estimates lean to {arms[best]}{worthwhile}, but the data do not set it apart from "
        f"{wording.listed(rivals)}."
    )


def _joint(results: Results) -> str:
    test = among(results).joint
    if test.p_value is None:
        why = answers.refusal(test.why_none or "", results)
        text = f"The arms could not be tested together: {why}."
    else:
        found = "evidence" if test.p_value < LEVEL else "no clear evidence"
        text = (
            f"One test of all arms finds {found} that they differ "
            f"({wording.p_value(test.p_value)})."
        )
    return " ".join([text, *_against_the_control(results)])


def _against_the_control(results: Results) -> Iterator[str]:
    effects = {own.cohort.about.treated: own.findings.average for own in results.comparisons}
    adjusted = dict(zip(effects, holm([e["p_value"] for e in effects.values()]), strict=True))
    untested, clauses = [name for name, p in adjusted.items() if np.isnan(p)], []
    unbounded = [name for name in untested if not is_withheld(effects[name])]
    for up in (True, False):
        names = [
            f"{name} ({wording.p_value(p)})"
            for name, p in adjusted.items()
            if p < LEVEL and (effects[name]["estimate"] > 0) == up
        ]
        clauses += [f"{outcome.shifted(results, up)} with {wording.listed(names)}"] if names else []
    if unbounded:
        yield (
            f"For {wording.listed(unbounded)} there is no interval and no test, so the size of the "
            f"{results.scale.name} means little."
        )
    lead = f"Allowing for the {len(effects)} comparisons with {results.cohort.about.control}"
    if clauses:
        proviso = ", provided that no confounder is missing" * (results.settings.propensity is None)
        yield f"{lead}, {', and '.join(clauses)}{proviso}."
    elif len(untested) < len(effects):
        other = "other " * bool(untested)
        yield f"{lead}, no {other}arm clearly differs from it, which does not show them equal."


def varying_arms(results: Results) -> list[Results]:
    """The comparisons whose effect differs between patients, allowing for their number."""
    adjusted = holm([own.findings.heterogeneity_p_value for own in results.comparisons])
    return [own for own, p in zip(results.comparisons, adjusted, strict=True) if p < LEVEL]


def _heterogeneity(results: Results) -> str:
    test = among(results).heterogeneity
    if test.p_value is None:
        return (
            "Whether the effects differ between patients could not be tested: "
            f"{answers.refusal(test.why_none or '', results)}."
        )
    claim = (
        f"evidence that any arm's {results.scale.name} differs between patients "
        f"({wording.p_value(test.p_value)})"
    )
    if test.p_value >= LEVEL:
        return (
            f"One test of all arms finds no clear {claim}. Such a test misses all but large "
            "differences."
        )
    names = [own.cohort.about.treated for own in varying_arms(results)]
    which = f"That holds for {wording.listed(names)}." if names else "It is unclear which."
    return (
        f"One test of all arms finds {claim}. {which} For whom is exploratory, and needs "
        "confirming in other data."
    )


def telling_arms(results: Results) -> list[Results]:
    """The comparisons in which a test says that patients' differences vary, the clearest first."""
    each, varying = results.comparisons, [own.cohort.arm for own in varying_arms(results)]
    areas = [own.findings.targeting and own.findings.targeting.autoc for own in each]
    adjusted = holm([area["p_value"] if area and area["estimate"] > 0 else 1 for area in areas])
    return [
        each[k]
        for k in np.argsort(adjusted, kind="stable")
        if (adjusted[k] < LEVEL or k + 1 in varying) and answers.differences(each[k]) is not None
    ]


def who_gains(own: Results) -> str:
    """For one of the `telling_arms`."""
    about, text = own.cohort.about, answers.who_gains(own) or ""
    return f"With {about.treated} against {about.control}, {text[:1].lower()}{text[1:]}"


def _who_gains(results: Results) -> Mapping[str, str]:
    if not results.shared.measure or "control" not in results.patients:
        return {}
    if not (telling := telling_arms(results)):
        question = "Who gains from which arm" if results.settings.better else "For whom it matters"
        return {question: "For no arm do the data show in which patients it makes more difference."}
    lead = "Who gains from {}" if results.settings.better else "For whom {} matters"
    found = {
        lead.format(own.cohort.about.treated): who_gains(own) for own in telling[:MOST_DESCRIBED]
    }
    if more := [own.cohort.about.treated for own in telling[MOST_DESCRIBED:]]:
        found["Further arms"] = f"The report also says who differs for {wording.listed(more)}."
    return found
