"""A fit's answers for the table of estimates: overall and by group, on both scales."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from functools import partial

import numpy as np

from tauforest.checks import Floats
from tauforest.errors import NotEstimable
from tauforest.estimates import absolute, relative
from tauforest.estimates.absolute import Members, members_of, quantile_groups
from tauforest.estimates.estimand import (
    ANY_ARM,
    CONTROL,
    By,
    Contrast,
    Estimand,
    Group,
    Statistic,
)
from tauforest.estimates.table import Answer, Estimates
from tauforest.fit.doses import Doses, curve
from tauforest.fit.fit import Fit
from tauforest.fit.modifiers import along_modifiers, by_patient
from tauforest.fit.target import ALL, Target
from tauforest.inference.arm_scores import ArmScores
from tauforest.inference.crude import crude_effect
from tauforest.inference.heterogeneity import heterogeneity
from tauforest.inference.measures import Measure, at_time
from tauforest.inputs.treatment import Pair


def tau_of(pair: Pair) -> Estimand:
    """The overall effect of a pair of arms on the model's own scale, or a dose's slope."""
    return Estimand(Contrast.of_pair(pair))


def of_all_arms(n_arms: int) -> Estimand:
    """`tau_of` any arm against the control. That is the one pair's, unless there are several."""
    return Estimand(Contrast(ANY_ARM, CONTROL)) if n_arms > 2 else tau_of(Pair())


def relative_effects(fit: Fit, level: float) -> Estimates:
    """tau for all pairs of arms. Against the control, also crude, and for each competing cause."""
    table, record, causes = Estimates(), fit.record, fit.each_cause()
    for pair in Pair.among(len(fit.study.treatment.labels)):
        tau = tau_of(pair)
        if pair.versus == 0:
            crude = crude_effect(record.study, record.missing, pair, level)
            table[tau.but(statistic=Statistic.CRUDE)] = Answer.of(crude)
        for k, cause in enumerate(causes if pair.versus == 0 else [fit]):
            effect = relative.overall(cause.stacks.comparison(pair), level)
            table[tau.but(causes=(k,))] = Answer.of(effect)
    return table | _naive(fit)


def _naive(fit: Fit) -> Estimates:
    """What an emulated trial is set beside. The limits are always those of 95%."""
    if fit.study.followed is None:
        return Estimates()
    emulation, naive = fit.study.followed.emulation, tau_of(Pair()).but(statistic=Statistic.NAIVE)
    measures = {"tau": None, "difference": at_time(fit.study.outcome, emulation.horizon)}
    return Estimates(
        {naive.but(measure=measures[key]): Answer.read(row) for key, row in emulation.naive.items()}
    )


def overall_tests(fit: Fit) -> Estimates:
    """Of heterogeneity; and whether several arms differ at all, or a dose acts in a line."""
    treatment, among, tests = fit.study.treatment, fit.record.modifiers, {}
    comparisons = {pair: fit.stacks.comparison(pair, common=False) for pair in treatment.pairs}
    for pair, comparison in comparisons.items():
        tests[tau_of(pair), Statistic.HETEROGENEITY_TEST] = partial(
            heterogeneity, [comparison], among
        )
    if treatment.has_several_arms:
        any_arm, each = of_all_arms(len(treatment.labels)), list(comparisons.values())
        tests[any_arm, Statistic.JOINT_TEST] = partial(relative.joint_test, fit.stacks)
        tests[any_arm, Statistic.HETEROGENEITY_TEST] = partial(heterogeneity, each, among)
    if treatment.dose is not None:
        tests[tau_of(Pair()), Statistic.LINEARITY_TEST] = partial(fit.linearity)
    return Estimates(
        {tau.but(statistic=kind): Answer.of_test(run) for (tau, kind), run in tests.items()}
    )


def absolute_effects(
    fit: Fit, measures: list[Measure], level: float, target: Target = ALL
) -> Estimates:
    """On these measures and their areas, for all pairs of arms or along a dose, and each cause.

    Raises NotEstimable if the outcome has no absolute effects.
    """
    if fit.study.treatment.dose is not None:
        return Estimates.joined(_along_the_dose(fit, measures, level))
    by_pair: dict[Pair, Estimates] = defaultdict(Estimates)
    for causes, scores in _scores_by_cause(fit, measures, target):
        for pair in Pair.among(len(fit.study.treatment.labels)):
            if causes == (0,) or pair.versus == 0:
                estimand = tau_of(pair).but(measure=scores.measure, causes=causes)
                by_pair[pair] |= absolute.difference(scores.of_arms(pair), estimand, level)
    return Estimates.joined(by_pair.values())


def over_time(each: Iterable[ArmScores], estimand: Estimand, level: float) -> Estimates:
    """The points of a pair's adjusted curves, from its scores at each time."""
    return Estimates.joined(
        absolute.difference(scores, estimand.but(measure=scores.measure), level) for scores in each
    )


def in_groups(
    fit: Fit,
    pair: Pair,
    members: Members,
    measure: Measure | None,
    level: float,
    target: Target = ALL,
) -> Estimates:
    """tau in each group, and with a `measure` the difference in it, each with its test."""
    table = relative.by_group(fit.stacks.comparison(pair), tau_of(pair), members, level)
    if measure is None:
        return table
    scores = target.by_row(fit, measure).of_arms(pair)
    return table | absolute.by_group(scores, tau_of(pair).but(measure=measure), members, level)


def along_each(
    fit: Fit,
    points: Mapping[str, list[float]],
    measure: Measure | None,
    level: float,
    target: Target = ALL,
) -> Estimates:
    """Each arm's trend and curve along each modifier in `points`, and with a `measure` on that."""
    if not points or fit.diagnostics["overall_fit_penalised"]:
        return Estimates()
    scores = target.by_row(fit, measure) if measure else None
    return Estimates.joined(
        along_modifiers(fit, pair, tau_of(pair), scores and scores.of_arms(pair), points, level)
        for pair in fit.study.treatment.pairs
    )


def by_score(groups: Group, score: Floats, scores: ArmScores, count: int) -> Members:
    """Groups of equal size among the population of `scores`, from 1. A missing score is in none."""
    rows, codes = (scores.weight > 0) & ~np.isnan(score), np.full(score.size, -1)
    codes[rows] = quantile_groups(score[rows], scores.weight[rows], count)
    return members_of(groups, codes, range(1, count + 1))


def by_baseline_risk(
    fit: Fit,
    pair: Pair,
    measure: Measure,
    count: int,
    level: float,
    risk: Floats | None = None,
    target: Target = ALL,
) -> Estimates:
    """`in_groups` by `risk`: by default, other folds' prediction under `pair.versus`."""
    first, scores = fit.absolute, target.by_row(fit, measure).of_arms(pair)
    risk = first.baseline_from_other_folds(measure, pair.versus) if risk is None else risk
    members = by_score(Group(By.BASELINE_RISK), risk, scores, count)
    _, untreated = tau_of(pair).but(measure=measure).sides
    baseline = first.adjustment.outcome.predicted(measure, pair.versus)
    predicted = absolute.predicted(scores.of_arms([0]), untreated, members, baseline)
    return in_groups(fit, pair, members, measure, level, target) | predicted


def by_predicted_effect(fit: Fit, pair: Pair, count: int, level: float) -> Estimates:
    """tau in groups of equal size, from the lowest to the highest that other folds predict."""
    ranks: Floats = by_patient(fit).ranks(pair)
    codes = quantile_groups(ranks, np.ones(ranks.size), count)
    members = members_of(Group(By.PREDICTED_EFFECT, arm=pair.arm), codes, range(1, count + 1))
    # Folds that rank one another are not independent, which can double the variance of the trend
    # over the groups. Each group has its share of that, and there is no test across them.
    trend = np.arange(count) - (count - 1) / 2
    widening = np.sqrt(1 + trend**2 / (trend @ trend))
    comparison, table = fit.stacks.comparison(pair), Estimates()
    for (group, rows), factor in zip(members.items(), widening, strict=True):
        effect = relative.average(comparison, rows, level)
        effect = replace(effect, se=effect.se * factor)
        table[tau_of(pair).but(group=group)] = Answer.of(effect, n=int(rows.sum()), members=rows)
    return table


def _scores_by_cause(
    fit: Fit, measures: list[Measure], target: Target
) -> Iterator[tuple[tuple[int, ...], ArmScores]]:
    """Of each cause, and of the sums of all causes and of all competing ones.

    Incidences add up row by row, which allows for the causes' errors being correlated.
    """
    causes = fit.each_cause()
    each = [target.scores(cause, measures, with_areas=True) for cause in causes]
    for on_one_measure in zip(*each, strict=True):
        yield from (((k,), scores) for k, scores in enumerate(on_one_measure))
        for first in (1, 0):
            if len(parts := on_one_measure[first:]) > 1:
                total = replace(parts[0], values=sum(part.values for part in parts), events=None)
                yield tuple(range(first, len(causes))), total


def _along_the_dose(fit: Fit, measures: list[Measure], level: float) -> Iterator[Estimates]:
    """The outcome's whole curve; a competing cause's only at the two compared doses."""
    doses, (_, *competing) = Doses.of(fit.study), fit.each_cause()
    for measure in measures:
        yield curve(fit, doses.shown, doses.low, measure, (0,), level)
        for k, cause in enumerate(competing, start=1):
            with suppress(NotEstimable):  # a rare cause may have no curve
                yield curve(cause, [doses.low, doses.high], doses.low, measure, (k,), level)
