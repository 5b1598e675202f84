"""Doubly robust effects on the outcome's own scale: overall, by group, and over time."""

import math
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import pandas as pd
from scipy import optimize

from tauforest.checks import Floats, Integers
from tauforest.inference.arm_scores import ArmScores
from tauforest.inference.estimate import Estimate
from tauforest.inference.wald import wald_p_value, with_errors
from tauforest.inputs.clusters import sandwich

MOST_GROUPS = 100


def absolute_effects(all_scores: Iterable[ArmScores], level: float) -> pd.DataFrame:
    """A row for each measure: both arms, their difference, and who was seen in each arm."""
    rows = {scores.measure.name: _row(scores, scores.effect(level)) for scores in all_scores}
    return pd.DataFrame(list(rows.values()), pd.Index(list(rows), name="measure"))


def effects_by_group(
    scores: ArmScores, codes: Integers, names: Sequence[Any], level: float
) -> pd.DataFrame:
    """A row for each group, with a test that all have the same difference.

    `codes` is (n,), and holds positions in `names`, or -1 for a row of no group.
    """
    rows, effects = [], {}
    for k in range(len(names)):
        group = scores.within(codes == k)
        effect = group.effect(level)
        rows.append(_row(group, effect))
        if effect.se > 0:
            effects[k] = effect
    table = pd.DataFrame(rows, pd.Index(list(names), name="group"))
    table["interaction_p_value"] = _interaction(scores, codes, effects)
    return table.rename_axis(columns=scores.measure.name)


def quantile_groups(values: np.ndarray, weight: Floats, n_groups: int) -> Integers:
    """(n,): codes from 0 for groups of equal weight, by rising value. Ties stay together."""
    index = np.unique(values, return_inverse=True)[1]
    mass = np.bincount(index, weight) / weight.sum()
    middle = mass.cumsum() - mass / 2
    return (middle * n_groups).astype(np.int64).clip(max=n_groups - 1)[index]


def survival_curves(all_scores: Iterable[ArmScores], level: float, rising: bool) -> pd.DataFrame:
    """Per time, both arms' survival, or their `rising` incidence, and the difference, with limits.

    An arm's curve and limits are replaced by the nearest monotone ones within 0 and 1, as in
    Westling, van der Laan and Carone (2020).
    """
    rows = {}
    for scores in all_scores:
        control, treated = (scores.mean(arm, level, "survival") for arm in scores.values.T)
        curves = {"control": control, "treated": treated, "difference": scores.effect(level)}
        rows[scores.measure.horizon] = {
            name + suffix: value
            for name, curve in curves.items()
            for suffix, value in zip(
                ("", "_lower", "_upper"), (curve.estimate, curve.lower, curve.upper), strict=True
            )
        }
    table = pd.DataFrame(list(rows.values()), pd.Index(list(rows), name="time"))
    for name in table.columns[~table.columns.str.startswith("difference")]:
        table[name] = optimize.isotonic_regression(table[name], increasing=rising).x.clip(0, 1)
    return table.rename_axis(columns="cumulative incidence" if rising else "survival")


def _row(scores: ArmScores, effect: Estimate) -> dict[str, float]:
    control, treated = map(scores.average, scores.values.T)
    row = {"control": control, "treated": treated} | effect.row()
    if scores.measure.is_share:
        row |= number_needed(effect)
    row["n_control"], row["n_treated"] = scores.seen.sum(axis=0)
    if scores.events is not None:
        row["events_control"], row["events_treated"] = scores.events @ scores.seen
    return row


def number_needed(effect: Estimate) -> dict[str, float]:
    """How many must be treated for one outcome to change, in the direction of the estimate.

    If the data allow no effect, there is no upper limit (Altman 1998).
    """
    nearer, farther = np.sort(np.copysign(1, effect.estimate) * np.r_[effect.lower, effect.upper])
    with np.errstate(divide="ignore"):
        numbers = 1 / np.array([abs(effect.estimate), farther, np.maximum(nearer, 0)])
    return dict(zip(("nnt", "nnt_lower", "nnt_upper"), numbers, strict=True))


def _interaction(scores: ArmScores, codes: Integers, effects: dict[int, Estimate]) -> float:
    """The p-value of Wald's test of equal effects, referred to Hotelling's distribution."""
    count = len(effects) - 1
    if count < 1:
        return math.nan
    estimates, errors, df = np.array([(e.estimate, e.se, e.df) for e in effects.values()]).T
    total_df = scores.within(np.isin(codes, list(effects))).effect(0.95).df
    # A small group's standard error is itself uncertain, beyond what `total_df` allows for.
    errors = errors * np.sqrt(np.maximum(_t_variance(df) / _t_variance(total_df), 1))
    covariance = with_errors(_covariance(scores, codes, effects), errors)
    contrasts = np.diff(np.eye(count + 1), axis=0)
    return wald_p_value(contrasts @ estimates, contrasts @ covariance @ contrasts.T, total_df)


def _t_variance(df: Any) -> Floats:
    return 1 + 2 / np.maximum(df - 2, 1)


def _covariance(scores: ArmScores, codes: Integers, effects: dict[int, Estimate]) -> Floats:
    """Of the groups' estimates. Only clusters that span groups correlate them."""
    if np.bincount(scores.cluster).max() == 1:
        return np.eye(len(effects))
    columns = []
    for k, effect in effects.items():
        group = scores.within(codes == k)
        columns.append(group.weight * (group.linearised(group.difference) - effect.estimate))
    return sandwich(np.column_stack(columns), scores.cluster)
