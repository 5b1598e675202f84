"""Setting each interval, test and claim of an analysis against the truth."""

import math
from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from tauforest.analysis.analysed import Analysed
from tauforest.estimates import verdicts
from tauforest.estimates.estimand import NET, RULE, By, Estimand, Group, Statistic
from tauforest.estimates.verdicts import Direction, Grade, Offset
from tauforest.studies.real_tables.truth import TINY, Truth

#: A kind of number or claim, and counts of what became of it. docs/audit.md explains each.
Tally = dict[str, str | float]
#: What was said (-1, 0 or 1), and a number with the sign that would be right. 0 says nothing.
Said = tuple[int, float]

_MOST_ERRORS = 5  # in half widths, so that an interval of no width does not decide a mean


def judge(truth: Truth) -> Iterator[Tally]:
    """All that a report may show."""
    shown = truth.results.shown
    for estimand, answer in shown.table.items():
        kind = kind_of(estimand)
        if estimand.statistic.endswith("test"):
            said = [(verdicts.rejects(answer), abs(truth.of(estimand)))]
            yield _claim("test", kind, said if answer.p_value >= 0 else [])
        else:
            yield _intervals(kind, answer.estimate, answer.lower, answer.upper, truth.of(estimand))
    for own, table in zip(shown.comparisons, truth.analysis.patients, strict=True):
        columns = [(own.tau, ["effect", "lower", "upper"])]
        if "difference" in table:
            columns += [(own.difference, ["difference", "difference_lower", "difference_upper"])]
        for estimand, names in columns:
            estimates = table.loc[truth.analysis.rows, names].to_numpy().T
            given = ", given modifiers" if shown.settings.modifiers else ""
            yield _intervals(
                f"patients' {kind_of(estimand)}{given}", *estimates, truth.of_patients(estimand)
            )
    claims = pd.DataFrame(_claims(shown, truth), columns=["kind", "said"])
    for name, said_together in claims.groupby("kind", sort=False)["said"]:
        yield _claim("claim", str(name), list(said_together))


def kind_of(estimand: Estimand) -> str:
    """Such as "difference, by covariate". It is the same for all arms, causes and measures."""
    strategy, versus = estimand.contrast
    name = "tau" if estimand.measure is None else "outcome" if versus is None else "difference"
    words = estimand.statistic.words(name)
    words += {
        "dose": ", by dose",
        "rule": ", under the rule",
        "given rule": ", under a given rule",
    }.get(strategy.kind, "")
    words += (
        ", net of harms" if estimand.outcome == NET else ", further" if estimand.outcome else ""
    )
    return words + (f", by {estimand.group.by.replace('_', ' ')}" if estimand.group else "")


def _intervals(kind: str, *numbers: ArrayLike) -> Tally:
    """Of estimates, their lower and upper limits, and their true values."""
    estimate, lower, upper, true = np.atleast_2d(np.column_stack(numbers)).T
    # Infinite limits say nothing, and neither does a difference of a thing from itself.
    is_given = np.isfinite(upper - lower) & (np.abs(lower) + np.abs(upper) + np.abs(true) > TINY)
    is_given |= np.isfinite(upper - lower) & np.isnan(true)
    rows = is_given & ~np.isnan(true)
    errors = (estimate - true)[rows] / np.maximum((upper - lower)[rows] / 2, 1e-300)
    errors = errors.clip(-_MOST_ERRORS, _MOST_ERRORS)
    return {
        "type": "interval",
        "kind": kind,
        "judged": rows.sum(),
        "wrong": np.sum(rows & ((true < lower) | (true > upper))),
        "unknown": np.sum(is_given & ~rows),
        "not_given": np.sum(~is_given),
        "error": errors.sum(),
        "squared_error": np.sum(errors**2),
    }


def _claim(type_: str, kind: str, said: Sequence[Said]) -> Tally:
    """Things that are said together, such as one for each arm. One wrong one makes all wrong."""
    tally: Tally = {"type": type_, "kind": kind}
    if not said or any(math.isnan(true) for _, true in said):
        return tally | {"unknown" if said else "not_given": 1}
    signs = [(int(sign), 0 if abs(true) < TINY else np.sign(true)) for sign, true in said]
    is_wrong = any(sign and sign != true for sign, true in signs)
    if not any(true for _, true in signs):
        return tally | {"judged": 1, "wrong": int(is_wrong)}
    is_found = any(sign for sign, _ in signs) and not is_wrong
    return tally | {"findable": 1, "found": int(is_found), "wrongly_found": int(is_wrong)}


def _claims(shown: Analysed, truth: Truth) -> Iterator[tuple[str, Said]]:
    """The conclusions that a report draws from `verdicts`."""
    for own in shown.comparisons:
        verdict, varies = own.verdict, own.tau.but(statistic=Statistic.HETEROGENEITY_TEST)
        yield "direction", (verdict.direction, truth.of(own.tau))
        yield "the effect varies", (verdict.varies, truth.of(varies))
        if (area := own.difference.but(statistic=Statistic.AUTOC)) in shown.table:
            yield "the ranking works", (verdict.ranking, truth.of(area))
        quarters = Group(By.BENEFIT, arm=own.arm)
        gap = own.difference.but(statistic=Statistic.GAP, group=quarters) if own.gap else varies
        yield "who benefits is shown", (own.grade is Grade.SHOWN, truth.of(gap))
        yield "who benefits is shown or suggested", (own.grade >= Grade.SUGGESTED, truth.of(gap))
        if own.gap:
            room = shown.findings.notable_gap - truth.of(gap)
            yield "a notable gap is ruled out", (own.grade is Grade.RULED_OUT, np.maximum(room, 0))
        if by_threshold := shown.table.by_group(own.tau, Group(By.THRESHOLD)):
            yield "thresholds differ", (verdicts.lie_apart(by_threshold.values()), 0.0)
        if own.absolute and own.cohort.about.causes and not own.findings.doses:
            yield from _of_causes(own, truth)
    if shown.settings.negative_control:
        yield "a negative control fails", (bool(shown.findings.failed_controls), 0.0)
    if not shown.findings.doses and shown.comparisons[0].absolute:
        yield from _of_advice(shown, truth)


def _of_causes(own: Analysed, truth: Truth) -> Iterator[tuple[str, Said]]:
    causes, effect = tuple(range(len(own.cohort.about.causes) + 1)), own.table[own.difference]
    others, either = (own.difference.but(causes=some) for some in (causes[1:], causes))
    offset = Offset.of(own.average, effect, own.table.answer(others), own.table.answer(either))
    opposed = -truth.of(own.difference) * truth.of(others)
    yield "competing events offset the effect", (offset in (Offset.PARTLY, Offset.WHOLLY), opposed)
    answer = own.table.answer(either)
    said = Direction.of(answer) * verdicts.is_contrary(answer, effect)
    yield "events of any kind move the other way", (said, truth.of(either))
    for tau in (own.tau.but(causes=(cause,)) for cause in causes[1:]):
        answer = own.table.answer(tau)
        said = Direction.of(answer) * verdicts.may_explain(answer, effect)
        yield "a competing cause may explain the effect", (said, truth.of(tau))


def _of_advice(shown: Analysed, truth: Truth) -> Iterator[tuple[str, Said]]:
    benefits, best = truth.benefits(), shown.best_arm
    weight = truth.overall / truth.overall.sum()
    worth = benefits @ weight if benefits.any() else benefits[:, 0]
    kind = f"the best of {'several' if len(worth) > 2 else 'two'} arms"
    for arm in range(len(worth)):
        if arm != best.arm:
            yield kind, (arm not in best.rivals, worth[best.arm] - worth[arm])
    if rule := shown.findings.rule:
        gain = benefits.max(axis=0) @ weight - worth.max()  # of the best possible rule
        if rule.is_selective and gain > TINY:
            lead = shown.comparisons[0].difference
            lead = lead.but(contrast=lead.contrast._replace(strategy=RULE))
            gain = shown.benefit_sign * truth.of(lead) - worth.max()
        yield "a selective rule gains", (rule.is_selective, gain)
