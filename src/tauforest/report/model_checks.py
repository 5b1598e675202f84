"""The checks of the base model, in words."""

import math
from typing import Any

from tauforest.analysis.describe import cut_text
from tauforest.analysis.findings import (
    LEVEL,
    CalibrationCheck,
    HazardsCheck,
    ShapeCheck,
    ThresholdsCheck,
)
from tauforest.analysis.results import Results
from tauforest.families.registry import get_family
from tauforest.report import counts, wording
from tauforest.report.several_arms import holm


def worded_checks(results: Results) -> list[dict[str, Any]]:
    """Each check as summary.json has it.

    That is a `name`, a `title`, a sentence on how to `read` it, a `verdict`, whether that is a
    `concern`, and either `effects` by label or the points of a `calibration`, to draw.
    """
    if len(results.comparisons) > 1:
        return _of_all_arms(results)
    checks = results.findings.checks
    worded = [
        checks.calibration and _calibration(checks.calibration, results),
        checks.hazards and _hazards(checks.hazards, results),
        checks.thresholds and _thresholds(checks.thresholds, results),
        checks.shape and _shape(checks.shape),
    ]
    return [check for check in worded if check]


def _of_all_arms(results: Results) -> list[dict[str, Any]]:
    """Each kind of check once. In place of `effects`, it has those of each arm as `by_arm`."""
    kinds: dict[str, dict[str, dict[str, Any]]] = {}
    for own in results.comparisons:
        for check in worded_checks(own):
            kinds.setdefault(check["name"], {})[own.cohort.about.treated] = check
    joined = []
    for by_arm in kinds.values():
        first = next(iter(by_arm.values()))
        if "effects" not in first:  # it concerns all arms already
            joined.append(first)
            continue
        concerns = [own["concern"] for own in by_arm.values()]
        chance = " With several arms, one may fail by chance."
        passed = "The check finds nothing amiss for any arm."
        if "p_value" in first:
            concerns = list(holm([own["p_value"] for own in by_arm.values()]) < LEVEL)
            chance = " That holds when the number of arms is allowed for."
            passed = "Allowing for the number of arms, the test finds nothing amiss for any."
        arms = zip(by_arm.items(), concerns, strict=True)
        failed = [f"With {arm}: {own['verdict']}" for (arm, own), is_due in arms if is_due]
        if len(by_arm) < len(results.comparisons):
            passed += f" It could be made for {wording.listed(by_arm)} only."
        joined.append(
            {key: first[key] for key in ("name", "title", "read")}
            | {
                "verdict": " ".join(failed) + chance if failed else passed,
                "concern": bool(failed),
                "by_arm": {arm: own["effects"] for arm, own in by_arm.items()},
            }
        )
    return joined


def _hazards(check: HazardsCheck, results: Results) -> dict[str, Any]:
    p = wording.p_value(check.p_value)
    verdict = f"There is no clear sign that the hazard ratio changes ({p})."
    if check.concern:
        advice = ", and prefer the absolute effects" if results.findings.absolute else ""
        verdict = f"The hazard ratio changes over time ({p}). "
        verdict += f"Read the overall ratio as an average{advice}."
    effects = {}
    for period in check.periods:
        start, stop = cut_text(period.start), cut_text(period.stop)
        span = f"after {start}" if period.stop == math.inf else f"{start} to {stop}"
        effects[f"{span} {results.settings.time_unit or ''}".strip()] = period.effect
    return {
        "name": "proportional-hazards",
        "title": "Proportional hazards",
        "read": "The model takes the hazard ratio to be the same throughout follow-up, so the "
        "estimates for these periods should agree within their intervals.",
        "verdict": verdict,
        "concern": check.concern,
        "p_value": check.p_value,
        "effects": effects,
    }


def _thresholds(check: ThresholdsCheck, results: Results) -> dict[str, Any]:
    of_odds = get_family(results.settings.family, results.settings.link).has_proportional_odds
    verdict = "The intervals for all thresholds overlap."
    if check.concern:
        verdict = (
            "Some intervals do not overlap: the effect depends on the threshold. Read the overall "
            "effect as an average."
        )
    return {
        "name": "thresholds",
        "title": "Proportional odds" if of_odds else "One shift at all thresholds",
        "read": "The model takes the effect to be the same wherever the outcome is cut in two, "
        "so these estimates should agree within their intervals.",
        "verdict": verdict,
        "concern": check.concern,
        "effects": {f"above {level}": effect for level, effect in check.effects.items()},
    }


def _shape(check: ShapeCheck) -> dict[str, Any]:
    verdict = "The two agree to within half a standard error."
    if check.concern:
        verdict = (
            "The effects under a Weibull and a flexible baseline differ by over half a standard "
            f"error: prefer the {check.flexible_family} family."
        )
    return {
        "name": "weibull-shape",
        "title": "The Weibull shape",
        "read": "If the Weibull curve describes the times well enough, a flexible baseline "
        "hazard gives nearly the same effect.",
        "verdict": verdict,
        "concern": check.concern,
        "effects": {"Weibull baseline": check.rigid, "flexible baseline": check.flexible},
    }


def _calibration(check: CalibrationCheck, results: Results) -> dict[str, Any]:
    if check.dispersion is not None:
        finding = (
            f"The counts vary {check.dispersion:.1f} times as much as Poisson counts would, which "
            "the intervals allow for."
        )
        advice = ""
    elif check.n_rarer is not None:
        is_the_event = check.n_rarer == results.cohort.y.sum()
        rarer = counts.events(results.cohort, results.disclosure, is_the_event).all
        if results.cohort.recorded is not results.cohort:  # it is a mean over imputations
            rarer = results.disclosure.rough(check.n_rarer)
        finding = f"The rarer outcome occurred {rarer} times."
        advice = "With so few, differences between patients can hardly be found."
    else:
        finding = (
            f"The residuals have skewness {check.skewness:.1f} and excess kurtosis "
            f"{check.kurtosis:.1f}."
        )
        advice = "A few patients may sway the mean: compare with the transformation family."
    part = "an arm" if results.cohort.dose is None else "the lower or the higher doses"
    return {
        "name": "calibration",
        "title": "Predicted and observed outcomes",
        "read": f"Each point is a fifth of {part}, or more where events are few, predicted from "
        "other patients' data, and its 95% interval should reach the diagonal.",
        "verdict": f"{finding} {advice}" if check.concern else finding,
        "concern": check.concern,
        "calibration": check.points,
    }
