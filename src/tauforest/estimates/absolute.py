"""Doubly robust effects on the outcome's own scale, overall and by group."""

from collections.abc import Iterable, Mapping
from functools import partial
from typing import Any

import numpy as np

from tauforest.checks import Flags, Floats, Integers
from tauforest.estimates.estimand import Estimand, Group, Statistic
from tauforest.estimates.table import Answer, Estimates
from tauforest.inference.arm_scores import ArmScores
from tauforest.inference.wald import Test, equality_test
from tauforest.inputs.clusters import sandwich

MOST_GROUPS = 100

#: Each group's rows, as flags (n,); or the part of each row that counts for the group.
Members = Mapping[Group, np.ndarray]


def members_of(groups: Group, codes: Integers, levels: Iterable[Any]) -> dict[Group, Flags]:
    """`codes` is (n,), and holds positions in `levels`, or -1 for a row of no group."""
    return {groups.at(level): codes == k for k, level in enumerate(levels)}


def quantile_groups(values: np.ndarray, weight: Floats, n_groups: int) -> Integers:
    """(n,): codes from 0 for groups of equal weight, by rising value. Ties stay together."""
    index = np.unique(values, return_inverse=True)[1]
    mass = np.bincount(index, weight) / weight.sum()
    middle = mass.cumsum() - mass / 2
    return (middle * n_groups).astype(np.int64).clip(max=n_groups - 1)[index]


def difference(
    scores: ArmScores, estimand: Estimand, level: float, members: np.ndarray | None = None
) -> Estimates:
    """The outcome under each arm of a pair's `scores`, and their difference."""
    table, scores = Estimates(), scores if members is None else scores.within(members)
    for side, column in zip(estimand.sides, (1, 0), strict=True):
        table[side] = outcome(scores.of_arms([column]), level, members)
    table[estimand] = Answer.of(scores.effect(level), members=members)
    return table


def outcome(scores: ArmScores, level: float, members: np.ndarray | None = None) -> Answer:
    """The mean of one arm's `scores`, with the patients and events that were seen in that arm."""
    mean, seen = scores.mean(scores.values[:, 0], level, scores.measure.name), scores.seen[:, 0]
    events = None if scores.events is None else float(scores.events @ seen)
    return Answer.of(
        scores.with_rare_events(mean), n=int(seen.sum()), events=events, members=members
    )


def by_group(scores: ArmScores, estimand: Estimand, members: Members, level: float) -> Estimates:
    """`difference` in each group, and the test that all groups have the same."""
    asked = {estimand.but(group=group): rows for group, rows in members.items()}
    table = Estimates.joined(difference(scores, key, level, rows) for key, rows in asked.items())
    effects = [table[key] for key in asked if table[key].se > 0]
    test = Answer.of_test(partial(_interaction, scores, effects))
    return table | {estimand.test_across(next(iter(members)).whole): test}


def predicted(scores: ArmScores, estimand: Estimand, members: Members, values: Floats) -> Estimates:
    """Each group's mean of the `values`, (n,), that a model predicts for `estimand`."""
    return Estimates(
        {
            estimand.but(statistic=Statistic.PREDICTED, group=group): Answer(
                scores.within(rows).average(values), members=rows
            )
            for group, rows in members.items()
        }
    )


def _interaction(scores: ArmScores, effects: list[Answer]) -> Test:
    """Wald's test of equal effects, referred to Hotelling's distribution."""
    estimates, errors, df = np.reshape([(e.estimate, e.se, e.df) for e in effects], (-1, 3)).T
    groups = [scores.within(np.asarray(effect.members)) for effect in effects]
    in_any = sum((group.weight for group in groups), np.zeros(scores.weight.size)) > 0
    total_df = scores.within(in_any).effect(0.95).df
    # A small group's standard error is itself uncertain, beyond what `total_df` allows for.
    errors = errors * np.sqrt(np.maximum(_t_variance(df) / _t_variance(total_df), 1))
    covariance = None
    n_places = sum(np.bincount(scores.cluster, group.weight > 0) for group in groups)
    if len(groups) > 1 and np.max(n_places) > 1:  # a cluster or a row can span the groups
        influence = [
            group.weight * (group.linearised(group.difference) - estimate)
            for group, estimate in zip(groups, estimates, strict=True)
        ]
        covariance = sandwich(np.column_stack(influence), scores.cluster)
    return equality_test(estimates, errors, total_df, covariance)


def _t_variance(df: Floats | float) -> Floats:
    return 1 + 2 / np.maximum(df - 2, 1)
