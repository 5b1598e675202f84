"""The checks of the base model, in words."""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from tauforest.analysis import counts
from tauforest.analysis.findings import Calibration
from tauforest.analysis.results import Results
from tauforest.estimates import verdicts
from tauforest.estimates.estimand import By, Group
from tauforest.estimates.table import Answer
from tauforest.estimates.verdicts import Course
from tauforest.families.registry import get_family
from tauforest.report import by_arm, course, wording
from tauforest.report.terms import terms

Effects = dict[Group, Answer]


class Check(NamedTuple):
    """One check of one comparison, in words."""

    name: str
    title: str
    read: str
    verdict: str
    concern: bool
    effects: dict[str, Answer]


def worded_checks(results: Results) -> list[dict[str, Any]]:
    """Each check as summary.json has it.

    That is a `name`, a `title`, a sentence on how to `read` it, a `verdict`, and whether that is a
    `concern`. To draw, it has the points of a `calibration`, or `effects` by label, or those of
    each of several arms as `by_arm`.
    """
    calibration = results.findings.calibration
    checks = [_calibration(calibration, results)] if calibration else []
    for by, word in _WORDINGS.items():
        each = {
            comparison: word(effects, comparison) for comparison, effects in _checked(results, by)
        }
        if results in each:
            test = results.table.get(results.tau.test_across(Group(by)))
            checks.append(each[results]._asdict() | ({"p_value": test.p_value} if test else {}))
        elif each:
            checks.append(_of_all_arms(each, len(results.comparisons)))
    return checks


def _checked(results: Results, by: By) -> Iterator[tuple[Results, Effects]]:
    """The comparisons for which enough of a check may be shown."""
    for comparison in results.comparisons:
        effects = comparison.table.by_group(comparison.tau, Group(by))
        effects = {group: effect for group, effect in effects.items() if not effect.withheld}
        if (
            len(effects) > 1
            and not comparison.table.answer(comparison.tau.test_across(Group(by))).withheld
        ):
            yield comparison, effects


def _of_all_arms(each: dict[Results, Check], n_comparisons: int) -> dict[str, Any]:
    first, passed = next(iter(each.values())), "The check finds nothing amiss for any arm."
    failed = [
        f"{by_arm.lead(comparison)} {check.verdict}"
        for comparison, check in each.items()
        if check.concern
    ]
    if len(each) < n_comparisons:
        arms = wording.listed(comparison.treated for comparison in each)
        passed += f" It could be made for {arms} only."
    return {key: getattr(first, key) for key in ("name", "title", "read")} | {
        "verdict": " ".join(failed) or passed,
        "concern": bool(failed),
        "by_arm": {comparison.treated: check.effects for comparison, check in each.items()},
    }


def _hazards(effects: Effects, comparison: Results) -> Check:
    changes = comparison.course is not Course.STEADY
    p = wording.p_value(comparison.table.answer(comparison.tau.test_across(Group(By.PERIOD))))
    verdict = f"There is no clear sign that the hazard ratio changes ({p})."
    if changes:
        advice = ", and prefer the absolute effects" if comparison.absolute else ""
        verdict = f"The hazard ratio changes over time ({p}). "
        verdict += f"Read all ratios for the whole of follow-up as averages{advice}."

    return Check(
        "proportional-hazards",
        "Proportional hazards",
        "If one hazard ratio holds throughout follow-up, the estimates for these periods agree "
        "within their intervals.",
        verdict,
        changes,
        {course.span(period, comparison): effect for period, effect in effects.items()},
    )


def _thresholds(effects: Effects, comparison: Results) -> Check:
    of_odds = get_family(comparison.settings.family, comparison.settings.link).has_proportional_odds
    verdict = "The intervals for all thresholds overlap."
    if differ := verdicts.lie_apart(effects.values()):
        verdict = (
            "Some intervals do not overlap: the effect depends on the threshold. Read the overall "
            "effect as an average."
        )
    return Check(
        "thresholds",
        "Proportional odds" if of_odds else "One shift at all thresholds",
        "The model takes the effect to be the same wherever the outcome is cut in two, so these "
        "estimates should agree within their intervals.",
        verdict,
        differ,
        {threshold.level: effect for threshold, effect in effects.items()},
    )


def _shape(effects: Effects, comparison: Results) -> Check:
    (_, rigid), (family, flexible) = effects.items()
    verdict = "The two agree to within half a standard error."
    if differ := verdicts.differ_by_half_an_error(rigid, flexible):
        verdict = (
            "The effects under a Weibull and a flexible baseline differ by over half a standard "
            f"error: prefer the {family.level} family."
        )
    return Check(
        "weibull-shape",
        "The Weibull shape",
        "If the Weibull curve describes the times well enough, a flexible baseline hazard gives "
        "nearly the same effect.",
        verdict,
        differ,
        {"Weibull baseline": rigid, "flexible baseline": flexible},
    )


_WORDINGS: dict[By, Callable[[Effects, Results], Check]] = {
    By.PERIOD: _hazards,
    By.THRESHOLD: _thresholds,
    By.FAMILY: _shape,
}


def _calibration(check: Calibration, results: Results) -> dict[str, Any]:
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
    return {
        "name": "calibration",
        "title": "Predicted and observed outcomes",
        "read": f"Each point is a fifth of {terms(results).any_part}, or more where events are "
        "few, predicted from other patients' data, and its 95% interval should reach the diagonal.",
        "verdict": f"{finding} {advice}" if check.concern else finding,
        "concern": check.concern,
        "calibration": [point.row() for point in check.points],
    }
