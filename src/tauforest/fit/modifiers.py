"""Effects given a few modifiers that were named in advance, with all covariates adjusted for.

The rows' scores have had the confounding taken out, so their regression on the modifiers is the
mean effect among the patients with those values. docs/protocol.md has the method.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd

from tauforest.checks import Flags, Floats
from tauforest.errors import NotEstimable
from tauforest.estimates.estimand import By, Estimand, Group, Statistic
from tauforest.estimates.rounding import cut_text, rounded
from tauforest.estimates.table import Answer, Estimates
from tauforest.fit.fit import Choice, Fit, margin_of, quantiles
from tauforest.inference.arm_scores import ArmScores
from tauforest.inference.estimate import Estimate, half_width
from tauforest.inference.measures import Measure, at_time, choose_measures
from tauforest.inference.other_folds import ranks_by_fold
from tauforest.inference.predictions import Predictions
from tauforest.inference.scores import Scores
from tauforest.inference.smooth import Smooth, columns_of
from tauforest.inputs.limits import MAX_MODIFIERS
from tauforest.inputs.study import N_FOLDS, Study
from tauforest.inputs.treatment import Pair
from tauforest.learners.columns import Columns
from tauforest.learners.rows import typical_rows

_SHARES = np.linspace(0.05, 0.95, 10)  # the quantiles at which a curve is given
_MOST_LEVELS = 5  # distinct numbers; with more, a modifier has a curve


class Evidence(NamedTuple):
    """The scores of some of a study's rows."""

    scores: Scores
    rows: Flags  # (n,)

    @classmethod
    def of_values(cls, values: Floats, weight: Floats, study: Study) -> "Evidence":
        """For the weighted mean of these values, (n,)."""
        return cls(Scores.of_values(values, weight, study.cluster), weight > 0)

    def among(self, rows: Flags) -> "Evidence":
        """Those of these rows, (n,), alone."""
        return Evidence(self.scores.take(rows[self.rows]), self.rows & rows)

    def smooth(self, columns: Columns, study: Study) -> Smooth:
        """Their regression on these columns."""
        return Smooth.fit(columns, study.x[self.rows], self.scores)


def by_patient(fit: Fit) -> "Fit | GivenModifiers":
    """What answers for single patients. Without a bound on the effect, all have the same."""
    is_given = fit.record.modifiers and not fit.diagnostics["overall_fit_penalised"]
    return GivenModifiers(fit) if is_given else fit


@dataclass(frozen=True)
class GivenModifiers:
    """Its public methods are those of `Fit`. They read only the modifiers' columns of `x`."""

    fit: Fit

    def effects(self, x: Floats | None) -> Floats:
        """See `Fit`."""
        return np.column_stack([self.at(evidence, x) for evidence in self._of_each_arm])

    def margins(self, x: Floats | None, tau: Floats, level: float) -> Floats:
        """See `Fit`."""
        return np.column_stack([self.margin([each], x, level) for each in self._of_each_arm])

    def predictions(
        self, x: Floats | None, choice: Choice, level: float | None = None
    ) -> "Smoothed":
        """See `Fit`."""
        return Smoothed(self, x, choice, level or 0.95)

    def ranks(self, pair: Pair) -> Floats:
        """See `Fit`."""
        return self._ranks(_of_tau(self.fit, pair))

    def differences_from_other_folds(self, measure: Measure, pair: Pair) -> tuple[Floats, float]:
        """See `Fit`."""
        (scores,), study = self.fit.scores([measure], pair), self.fit.study
        ranks = self._ranks(Evidence.of_values(scores.difference, scores.weight, study))
        fitted = self.predictions(study.x[scores.weight > 0], Choice(pair)).difference(measure)
        return quantiles(fitted, ranks), 2.0

    def at(self, evidence: Evidence, x: Floats | None) -> Floats:
        """(m,): the regression's values. For the training rows, each without the row's fold."""
        study = self.fit.study
        if x is not None:
            return evidence.smooth(self._columns, study).at(x)
        return np.choose(self._fold, [each.at(study.x) for each in self._without_folds(evidence)])

    def margin(self, parts: list[Evidence], x: Floats | None, level: float) -> Floats:
        """(m,): the half width of an interval for the sum of these parts' regressions."""
        study = self.fit.study
        smooths = [part.smooth(self._columns, study) for part in parts]
        variance = sum(smooth.variance(study.x if x is None else x) for smooth in smooths)
        return half_width(level, max(smooths[-1].df, 1)) * np.sqrt(variance)

    @cached_property
    def _columns(self) -> Columns:
        return columns_of(self.fit.study, self.fit.record.modifiers, MAX_MODIFIERS)

    @cached_property
    def _of_each_arm(self) -> list[Evidence]:
        return [_of_tau(self.fit, pair) for pair in self.fit.study.treatment.pairs]

    @cached_property
    def _fold(self) -> np.ndarray:
        return self.fit.study.folds(self.fit.seed)

    def _without_folds(self, evidence: Evidence) -> list[Smooth]:
        others = (evidence.among(self._fold != k) for k in range(N_FOLDS))
        return [rows.smooth(self._columns, self.fit.study) for rows in others]

    def _ranks(self, evidence: Evidence) -> Floats:
        each = [smooth.at(self.fit.study.x) for smooth in self._without_folds(evidence)]
        typical = typical_rows(self.fit.study.n)
        return ranks_by_fold(self._fold, [(values, values[typical]) for values in each])


@dataclass(frozen=True)
class Smoothed:
    """Like `Predictions`, for patients of whom only the modifiers are known.

    The full model's predictions have little noise, so their regression can follow any shape. That
    of the scores' distances from them then corrects it.
    """

    given: GivenModifiers
    x: Floats | None
    choice: Choice
    level: float

    def table(self, measure: Measure) -> pd.DataFrame:
        """See `Predictions`."""
        (control, treated), (parts, weight) = self.by_arm(measure).T, self._parts(measure)
        differences = [self._evidence(np.diff(part)[:, 0], weight) for part in parts]
        margin = self.given.margin(differences, self.x, self.level)
        if len(parts) == 1:  # the model's own error is then all that there is
            limits = self._of_the_model.table(measure)
            halves = self._evidence((limits["upper"] - limits["lower"]).to_numpy() / 2, weight)
            margin = np.maximum(self.given.at(halves, self.x), halves.scores.mean().estimate / 2)
        bound, estimate = 1.0 if measure.is_share else np.inf, treated - control
        lower, upper = np.clip([estimate - margin, estimate + margin], -bound, bound)
        columns = {"control": control, "treated": treated, "estimate": estimate}
        return pd.DataFrame(columns | {"lower": lower, "upper": upper}).rename_axis(
            columns=measure.name
        )

    def by_arm(self, measure: Measure) -> Floats:
        """See `Predictions`."""
        (parts, weight), study = self._parts(measure), self.given.fit.study

        def regressed(mix: list[float]) -> Floats:
            each = [self.given.at(self._evidence(part @ mix, weight), self.x) for part in parts]
            return np.sum(each, axis=0)

        share = (
            study.of_pair(self.choice.pair).share_treated if study.treatment.dose is None else 0.5
        )
        is_positive = measure.is_share or measure.horizon or study.outcome.family.is_count
        low, high = (
            0 if is_positive else -np.inf,
            1 if measure.is_share else measure.horizon or np.inf,
        )
        difference = regressed([-1, 1]).clip(low - high, high - low)
        control = regressed([1 - share, share]) - share * difference
        control = control.clip(low - difference.clip(max=0), high - difference.clip(min=0))
        return np.column_stack([control, control + difference])

    def difference(self, measure: Measure) -> Floats:
        """See `Predictions`."""
        return np.diff(self.by_arm(measure))[:, 0]

    def outcomes(self, arm: int, times: Floats | None) -> pd.DataFrame:
        """See `Predictions`. No curve turns back."""
        study = self.given.fit.study
        outcome, columns = study.outcome, self._of_the_model.outcomes(arm, times).columns
        if outcome.levels is not None:
            measures = choose_measures(study, None, outcome.levels[1:])
        elif times is not None or outcome.is_time:
            measures = [at_time(outcome, float(time)) for time in np.sort(columns)]
        else:
            measures = choose_measures(study)
        sign, values = measures[0].sign, [self.by_arm(measure)[:, arm] for measure in measures]
        table = sign * np.minimum.accumulate(sign * np.array(values)).T
        if outcome.levels is not None:
            return pd.DataFrame(-np.diff(table, prepend=1, append=0), columns=columns)
        return pd.DataFrame(table[:, columns.argsort().argsort()], columns=columns)

    def _evidence(self, values: Floats, weight: Floats) -> Evidence:
        return Evidence.of_values(values, weight, self.given.fit.study)

    def _parts(self, measure: Measure) -> tuple[list[Floats], Floats]:
        """What is regressed, each (n, 2), and the rows' weights."""
        fit, pair = self.given.fit, self.choice.pair
        if fit.study.treatment.dose is not None or not fit.study.outcome.is_plainly_observed:
            return [self._of_the_model.by_arm(measure)], fit.study.weight
        (scores,), model = fit.scores([measure], pair), fit.adjustment.outcome
        predicted = np.column_stack([model.predicted(measure, arm) for arm in pair])
        return [predicted, scores.values - predicted], scores.weight

    @cached_property
    def _of_the_model(self) -> Predictions:
        """For the training rows, each with its own prognosis and its modifiers' tau."""
        given, x, pair = self.given, self.given.fit.study.x, self.choice.pair
        tau, model = given.effects(x), given.fit.predictions(None, self.choice, self.level)
        margin = margin_of(pair, given.margins(x, tau, self.level))
        return replace(model, tau=pair.of(tau), tau_margin=margin)


def curve_points(X: pd.DataFrame) -> dict[str, list[float]]:
    """For each of these modifiers that is no factor: round values along it, if it has many."""
    points = {}
    for name, column in X.items():
        if column.dtype != "category" and (known := column.dropna()).nunique() > _MOST_LEVELS:
            points[str(name)] = sorted({rounded(q, known) for q in known.quantile(_SHARES)})
        elif column.dtype != "category" or column.cat.ordered:
            points[str(name)] = []
    return points


def along_modifiers(
    fit: Fit,
    pair: Pair,
    tau: Estimand,
    scores: ArmScores | None,
    points: Mapping[str, list[float]],
    level: float,
) -> Estimates:
    """For each modifier on its own: the trend and the curve of `tau`, and of a pair's `scores`."""
    study, table = fit.study, Estimates()
    asked = {tau: (_of_tau(fit, pair), study.tau_scale)}
    if scores is not None:
        evidence = Evidence.of_values(scores.difference, scores.weight, study)
        asked[tau.but(measure=scores.measure)] = evidence, 1.0
    for name, values in points.items():
        j, along = study.encoding.names.index(name), Group(By.MODIFIER, name)
        x = np.tile(np.array(values)[:, None], study.x.shape[1])
        for estimand, (evidence, factor) in asked.items():
            known = evidence.among(~np.isnan(study.x[:, j]))
            trend = _trend(known.scores, study.x[known.rows, j], level)
            table[estimand.but(statistic=Statistic.TREND, group=along)] = trend.times(factor)
            if values and trend.has_interval:
                smooth = known.smooth(columns_of(study, [j], 0), study)
                for value, mean, variance in zip(
                    values, smooth.at(x), smooth.variance(x), strict=True
                ):
                    effect = Estimate(mean, np.sqrt(variance), smooth.df, level)
                    point = along.at(cut_text(value), value, value)
                    table[estimand.but(group=point)] = Answer.of(effect).times(factor)
    return table


def _trend(scores: Scores, values: Floats, level: float) -> Answer:
    line = pd.DataFrame({"level": 1.0, "slope": values - values.mean()})
    try:
        return Answer.of(scores.projection(line, level)["slope"])
    except NotEstimable as error:
        return Answer(reason=str(error))


def _of_tau(fit: Fit, pair: Pair) -> Evidence:
    """On the internal scale."""
    return Evidence(*fit.stacks.comparison(pair, common=False).scores(1.0))
