"""Do the patients with the largest predicted benefit really gain most, and by as much?

The targeting curve and its summaries are those of Yadlowsky, Fleming, Shah, Brunskill and Wager,
"Evaluating treatment prioritization rules via rank-weighted average treatment effects".
"""

import math
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from tauforest.checks import Floats
from tauforest.decisions.rule import SIGNS, good_way
from tauforest.families.scales import EffectScale
from tauforest.inference.absolute import effects_by_group, quantile_groups
from tauforest.inference.arm_scores import ArmScores
from tauforest.inference.estimate import Estimate, estimate_table
from tauforest.inference.measures import Measure
from tauforest.inference.other_folds import without_rounding_error
from tauforest.inference.scores import Scores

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
    """

    curve: pd.DataFrame
    autoc: Estimate
    qini: Estimate
    calibration_slope: Estimate
    calibration_error: Estimate
    groups: pd.DataFrame
    measure: Measure
    better: str | None

    def __repr__(self) -> str:
        direction = good_way(self.better, self.measure) if self.better else "the largest first"
        estimates = self.autoc, self.qini, self.calibration_slope, self.calibration_error
        title = f"Patients ranked by the predicted {self.measure.difference.name} ({direction})"
        return "\n  ".join([title, *map(repr, estimates)])


def judge_ranking(
    scores: ArmScores,
    predicted: Floats,
    better: str | None,
    n_groups: int,
    level: float,
    tie_breaker: Floats | None = None,
    inflation: float = 1.0,
) -> Ranking:
    """Judge the `predicted` differences (n,), which were made without these rows' outcomes.

    Equal predictions are ordered by `tie_breaker` (n,). `inflation` multiplies the variances of
    the curve, its areas and the slope.
    """
    sign = 1 if better is None else SIGNS[better] * scores.measure.sign
    name = scores.measure.difference.name
    predicted = without_rounding_error(predicted)
    keys = [predicted] if tie_breaker is None else [predicted, tie_breaker]
    priority = np.unique(sign * np.column_stack(keys), axis=0, return_inverse=True)[1].ravel()
    rows = scores.weight > 0
    ranked = Ranked(sign * scores.difference[rows], priority[rows], scores.weight[rows])

    def estimate(values: Floats, words: str) -> Estimate:
        mean = Scores.of_values(values, ranked.weight, scores.cluster[rows]).mean(level)
        return replace(mean, se=mean.se * math.sqrt(inflation), scale=EffectScale(words, False))

    curve = estimate_table({q: estimate(ranked.curve(q), name) for q in _SHARES}, "share")
    codes = quantile_groups(priority, scores.weight, n_groups)
    groups = effects_by_group(scores, codes, range(1, n_groups + 1), level)
    means = [scores.within(codes == k).average(predicted) for k in range(n_groups)]
    groups.insert(0, "predicted", means)
    slope = calibration_slope(scores, scores.difference, predicted, level, name)
    return Ranking(
        curve=curve.drop(columns="p_value").rename_axis(columns=scores.measure.name),
        autoc=estimate(ranked.area(by_share=False), f"AUTOC of the {name}"),
        qini=estimate(ranked.area(by_share=True), f"Qini area of the {name}"),
        calibration_slope=replace(slope, se=slope.se * math.sqrt(inflation)),
        calibration_error=scores.mean(
            scores.difference - predicted, level, f"observed less predicted {name}"
        ),
        groups=groups.drop(columns="interaction_p_value"),
        measure=scores.measure,
        better=better,
    )


def calibration_slope(
    scores: ArmScores, observed: Floats, predicted: Floats, level: float, name: str
) -> Estimate:
    """The least-squares slope of `observed` on `predicted`, both (n,), over the rows in use."""
    scale = EffectScale(f"calibration slope of the {name}", False)
    predicted = without_rounding_error(predicted)[scores.weight > 0]
    if np.ptp(predicted) == 0:
        return Estimate(math.nan, math.nan, 1, level, scale=scale)
    terms = pd.DataFrame({"intercept": 1.0, "slope": predicted - predicted.mean()})
    fit = Scores.of_values(observed, scores.weight, scores.cluster).projection(terms, level)
    return replace(fit["slope"], scale=scale)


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
