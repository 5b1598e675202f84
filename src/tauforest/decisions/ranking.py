"""Do the patients with the largest predicted benefit really gain most, and by as much?

The targeting curve and its summaries are those of Yadlowsky, Fleming, Shah, Brunskill and Wager,
"Evaluating treatment prioritization rules via rank-weighted average treatment effects".
"""

import math
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from tauforest import checks
from tauforest.checks import Floats
from tauforest.decisions.rule import SIGNS, good_way
from tauforest.estimates import absolute, views
from tauforest.estimates.absolute import members_of, quantile_groups
from tauforest.estimates.estimand import By, Group, Statistic
from tauforest.estimates.table import Answer, Estimates
from tauforest.families.scales import EffectScale
from tauforest.fit.fit import Fit
from tauforest.fit.modifiers import by_patient
from tauforest.fit.overview import tau_of
from tauforest.inference.arm_scores import ArmScores
from tauforest.inference.estimate import Estimate, estimate_table
from tauforest.inference.measures import Measure
from tauforest.inference.other_folds import without_rounding_error
from tauforest.inference.scores import Scores
from tauforest.inputs.treatment import Pair

_SHARES = np.arange(1, 21) / 20
_WINDOW = 0.05  # of the ranks on each side, over which the benefit at a cut is averaged


@dataclass(frozen=True, repr=False, eq=False)
class Ranking:
    """How well predicted differences order and match the observed ones.

    A benefit is treated less control, or the reverse where `better` makes a lower measure good.

    Attributes
    ----------
    curve : DataFrame
        By the `share` of patients with the largest predicted benefit: their mean benefit less
        that of all patients, as `estimate`, `se`, `lower` and `upper`.
    autoc, qini : Estimate
        The area under that curve, and the area when it is weighted by the share. Both are 0 for
        a useless ranking, and above 0 for a useful one.
    calibration_slope : Estimate
        Of the observed on the predicted difference: ideally 1. NaN if all predictions are equal.
    calibration_error : Estimate
        The mean observed less the mean predicted difference: ideally 0.
    groups : DataFrame
        From the least to the most predicted benefit: the mean `predicted` difference, and the
        columns of `absolute_effects`. Differences there are always treated less control.
    measure : Measure
        The outcome's scale, with its `name`.
    better : str or None
    table : Estimates
        The same numbers, as rows of the table of estimates.
    """

    curve: pd.DataFrame
    autoc: Estimate
    qini: Estimate
    calibration_slope: Estimate
    calibration_error: Estimate
    groups: pd.DataFrame
    measure: Measure
    better: str | None
    table: Estimates

    def __repr__(self) -> str:
        direction = good_way(self.better, self.measure) if self.better else "the largest first"
        estimates = self.autoc, self.qini, self.calibration_slope, self.calibration_error
        title = f"Patients ranked by the predicted {self.measure.difference.name} ({direction})"
        return "\n  ".join([title, *map(repr, estimates)])


def checked_groups(better: str | None, n_groups: int) -> int:
    """`n_groups`. Raises InputError if it or `better` cannot be used."""
    if better is not None:
        checks.choice(better, "better", SIGNS)
    return checks.check_integer(n_groups, "n_groups", 2, absolute.MOST_GROUPS)


def own_ranking(
    fit: Fit,
    scores: ArmScores,
    pair: Pair,
    better: str | None,
    n_groups: int,
    level: float,
    score: Floats | None = None,
) -> Ranking:
    """`judge_ranking` in the training rows, of the differences that other folds predict."""
    model = by_patient(fit.absolute)
    predicted, inflation = model.differences_from_other_folds(scores.measure, pair)
    ties = scores.measure.sign * model.ranks(pair)
    return judge_ranking(scores, pair, predicted, better, n_groups, level, ties, inflation, score)


def judge_ranking(
    scores: ArmScores,
    pair: Pair,
    predicted: Floats,
    better: str | None,
    n_groups: int,
    level: float,
    tie_breaker: Floats | None = None,
    inflation: float = 1.0,
    score: Floats | None = None,
) -> Ranking:
    """Judge a pair's `predicted` differences (n,), which were made without these rows' outcomes.

    Equal predictions are ordered by `tie_breaker` (n,). `inflation` multiplies the variances of
    the curve, its areas and the slope. A `score` (n,) that was fixed beforehand ranks the rows in
    place of the predictions, the highest first. Rows without one are left out.
    """
    sign = 1 if better is None else SIGNS[better] * scores.measure.sign
    estimand, name = tau_of(pair).but(measure=scores.measure), scores.measure.difference.name
    predicted = without_rounding_error(predicted)
    keys = [predicted] if tie_breaker is None else [predicted, tie_breaker]
    if score is not None:
        scores, keys = scores.within(~np.isnan(score)), [sign * np.nan_to_num(score)]
    priority = np.unique(sign * np.column_stack(keys), axis=0, return_inverse=True)[1].ravel()
    rows = scores.weight > 0
    ranked = Ranked(sign * scores.difference[rows], priority[rows], scores.weight[rows])

    def inflated(estimate: Estimate) -> Estimate:
        return replace(estimate, se=estimate.se * math.sqrt(inflation))

    def mean(values: Floats) -> Estimate:
        estimate = Scores.of_values(values, ranked.weight, scores.cluster[rows]).mean(
            level, scores.strata
        )
        return inflated(estimate) if score is None else estimate

    summaries = {
        Statistic.AUTOC: mean(ranked.area(by_share=False)),
        Statistic.QINI: mean(ranked.area(by_share=True)),
        **calibration(scores, scores.difference, predicted, level),
    }
    summaries[Statistic.CALIBRATION_SLOPE] = inflated(summaries[Statistic.CALIBRATION_SLOPE])
    quarters, first = (Group(by, arm=pair.arm) for by in (By.RANKING, By.SHARE_RANKED_FIRST))
    names, curve = list(range(1, n_groups + 1)), {q: mean(ranked.curve(q)) for q in _SHARES}
    members = members_of(quarters, quantile_groups(priority, scores.weight, n_groups), names)
    predictions = absolute.predicted(scores, estimand, members, predicted)
    table = Estimates.joined(
        [
            {estimand.but(statistic=kind): Answer.of(each) for kind, each in summaries.items()},
            *(
                absolute.difference(scores, estimand.but(group=g), level, m)
                for g, m in members.items()
            ),
            predictions,
        ]
    )
    for share, excess in curve.items():
        is_first = rows.copy()
        is_first[rows] = ranked.start[ranked.tie] < share
        key = estimand.but(statistic=Statistic.EXCESS, group=first.at(share, high=share))
        table[key] = Answer.of(excess, members=is_first)
    groups = views.differences_by_group(table, estimand, quarters, names)
    groups.insert(0, "predicted", [answer.estimate for answer in predictions.values()])
    points = estimate_table(curve, "share").drop(columns="p_value")
    return Ranking(
        curve=points.rename_axis(columns=scores.measure.name),
        **{kind.value: named(each, kind, name) for kind, each in summaries.items()},
        groups=groups.drop(columns="interaction_p_value"),
        measure=scores.measure,
        better=better,
        table=table,
    )


def named(estimate: Estimate, statistic: Statistic, measure: str) -> Estimate:
    """With the words under which it is printed."""
    return replace(estimate, scale=EffectScale(statistic.words(measure), False))


def calibration(
    scores: ArmScores, observed: Floats, predicted: Floats, level: float
) -> dict[Statistic, Estimate]:
    """The least-squares slope of `observed` on `predicted`, both (n,), and their mean gap."""
    slope, used = Estimate(math.nan, math.nan, 1, level), without_rounding_error(predicted)
    if np.ptp(used := used[scores.weight > 0]) > 0:
        terms = pd.DataFrame({"intercept": 1.0, "slope": used - used.mean()})
        line = Scores.of_values(observed, scores.weight, scores.cluster).projection(terms, level)
        slope = line["slope"]
    error = scores.with_rare_events(scores.mean(observed - predicted, level, "error"))
    return {Statistic.CALIBRATION_SLOPE: slope, Statistic.CALIBRATION_ERROR: error}


class Ranked:
    """Benefits in the order of a priority, the highest first. Rows that tie share their places.

    Each method returns (n,) values in the caller's order. Their weighted mean is the estimate, and
    their spread is its influence function, which allows for the ranks being estimated too.
    """

    def __init__(self, benefit: Floats, priority: np.ndarray, weight: Floats) -> None:
        self.weight, self.benefit = weight, benefit - np.average(benefit, weights=weight)
        self.tie = np.unique(-priority, return_inverse=True)[1]  # 0 for the highest priority
        self.mass = np.bincount(self.tie, weight)
        self.tie_benefit = np.bincount(self.tie, weight * self.benefit) / self.mass
        self.end = self.mass.cumsum() / self.mass.sum()
        self.start = np.append(0.0, self.end[:-1])

    def curve(self, share: float) -> Floats:
        """The mean benefit of the first `share` of the rows, less that of all."""
        inside = self._before(share)[self.tie]
        near = self.mass * (self._before(share + _WINDOW) - self._before(share - _WINDOW))
        at_cut = np.average(self.tie_benefit, weights=near)
        return (inside / share - 1) * (self.benefit - at_cut)

    def area(self, by_share: bool) -> Floats:
        """The mean of `curve` at each row's place; `by_share` weights it by that place."""
        order = np.argsort(self.tie, kind="stable")
        step, tie = self.weight[order] / self.weight.sum(), self.tie[order]
        # The curve at a place is a mean over all rows up to it, each of which counts 1 / place.
        kernel = step if by_share else step / step.cumsum()

        def from_here_on(values: Floats) -> Floats:
            tails = values[::-1].cumsum()[::-1]
            return (np.bincount(tie, step * tails) / np.bincount(tie, step))[self.tie]

        counted = from_here_on(kernel)
        counted -= np.average(counted, weights=self.weight)
        displaced = from_here_on(kernel * self.tie_benefit[tie])
        return counted * self.benefit - displaced + np.average(displaced, weights=self.weight)

    def _before(self, share: float) -> Floats:
        """Per tie, how much of it lies within the first `share`."""
        return np.clip((share - self.start) / (self.end - self.start).clip(1e-300), 0, 1)
