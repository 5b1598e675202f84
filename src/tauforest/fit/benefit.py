"""Can those who gain more be told in advance? The evidence for the one verdict on who benefits."""

import math
from dataclasses import dataclass, replace
from functools import partial
from typing import Self

import numpy as np
from scipy import stats

from tauforest.checks import Floats
from tauforest.estimates import absolute
from tauforest.estimates.estimand import By, Estimand, Group, Statistic
from tauforest.estimates.table import Answer, Estimates
from tauforest.fit.fit import Choice, Fit
from tauforest.fit.modifiers import by_patient
from tauforest.inference.arm_scores import ArmScores
from tauforest.inference.heterogeneity import of_differences
from tauforest.inference.measures import Measure
from tauforest.inference.repeated_splits import N_GROUPS, Quarters, quarters_over_splits
from tauforest.inference.smooth import columns_of
from tauforest.inputs.treatment import Pair
from tauforest.learners.priors import PRIORS
from tauforest.learners.rows import typical_rows
from tauforest.learners.terms import terms_of

_MOST_INFLATION = 1e4


@dataclass(frozen=True)
class BenefitOrder:
    """A pair's patients in quarters, from the least to the most predicted benefit."""

    fit: Fit
    pair: Pair
    scores: ArmScores
    sign: int  # makes a difference a benefit
    quarters: Quarters

    @classmethod
    def find(cls, fit: Fit, pair: Pair, scores: ArmScores, sign: int) -> Self:
        """From a pair's `scores` for the study's own rows."""
        fit = fit.absolute
        columns = columns_of(
            fit.study, fit.record.modifiers or _prognostic_first(fit), PRIORS.paired_trends
        )
        shares, leverage = quarters_over_splits(fit.study, columns, scores, fit.seed)
        return cls(fit, pair, scores, sign, Quarters(shares[:, ::sign], leverage))

    def estimates(self, difference: Estimand, level: float) -> Estimates:
        """Each quarter's observed and predicted `difference`, the gap, and the test."""
        fit, scores, groups = self.fit, self.scores, Group(By.BENEFIT, arm=self.pair.arm)
        table, inflation = Estimates(), self._inflation
        predicted = by_patient(fit).predictions(None, Choice(self.pair)).difference(scores.measure)
        trend = np.arange(N_GROUPS) - (N_GROUPS - 1) / 2
        for k, share in enumerate(self.quarters.shares.T):
            key, own = difference.but(group=groups.at(k + 1)), scores.within(share)
            effect = own.effect(level)  # which gets its share of the trend's further variance
            widening = math.sqrt(1 + (min(inflation, 2) - 1) * trend[k] ** 2 / (trend @ trend))
            table |= absolute.difference(scores, key, level, share)
            table[key] = Answer.of(replace(effect, se=effect.se * widening), members=share)
            table[key.but(statistic=Statistic.PREDICTED)] = Answer(
                own.average(np.nan_to_num(predicted))
            )
        table[difference.but(statistic=Statistic.GAP, group=groups)] = self._gap(level, inflation)
        leverage = None if fit.record.modifiers else self.quarters.leverage
        test = partial(
            of_differences, fit.stacks.comparison(self.pair), scores, fit.record.modifiers, leverage
        )
        table[difference.but(statistic=Statistic.HETEROGENEITY_TEST)] = Answer.of_test(test)
        return table

    def _gap(self, level: float, inflation: float) -> Answer:
        """The benefit of the highest quarter, less that of the lowest."""
        scores, values = self.scores, self.sign * self.scores.difference

        def linearised(share: Floats) -> Floats:
            mean = scores.within(share).average(values)
            return mean + share * (values - mean) / scores.average(share)

        lowest, *_, highest = map(linearised, self.quarters.shares.T)
        if np.isnan(highest - lowest).any():
            return Answer(reason="a quarter has too few patients in an arm")
        gap = scores.with_rare_events(scores.mean(highest - lowest, level, "gap"))
        return Answer.of(replace(gap, se=gap.se * math.sqrt(inflation)))

    @property
    def _inflation(self) -> float:
        """On the gap's variance.

        Folds that rank one another can double it, but not where the risk ranks them. And it is at
        least that of one split: where the order is mere noise, the quarters hold the same patients
        on average, which must not pass for proof that patients are alike.
        """
        scores, (shares, leverage) = self.scores, self.quarters
        squares = (scores.weight * (scores.difference - scores.average(scores.difference))) ** 2
        low, high = shares[:, 0], shares[:, -1]
        of_one_split = squares @ (high + low) / (squares @ (high - low) ** 2 + 1e-300)
        rows = np.flatnonzero(scores.weight > 0)
        rows = rows[typical_rows(rows.size, 5000)]
        place, by_risk = shares[rows] @ np.arange(N_GROUPS), 0.0
        if min(np.ptp(place), np.ptp(leverage[rows])) > 1e-9:
            by_risk = stats.spearmanr(place, leverage[rows]).statistic ** 2
        return float(np.clip(of_one_split, 2 - by_risk, _MOST_INFLATION))


def notable_gap(fit: Fit, measure: Measure) -> float:
    """A fifth of the outcome's standard deviation, which Cohen (1988) calls a small difference.

    Of a rare outcome, it is at most half of its risk.
    """
    study = fit.absolute.study
    if measure.is_share:
        scores = fit.absolute.adjustment.scores_of(measure)
        share = np.clip(scores.average(scores.values.mean(axis=1)), 0, 1)
        return min(0.2 * math.sqrt(share * (1 - share)), share / 2, (1 - share) / 2)
    return 0.2 * float(measure.observed(study.outcome)[study.used].std())


def _prognostic_first(fit: Fit) -> list[int]:
    """The covariates by their bearing on the outcome, as many as there is room for."""
    rows, terms = typical_rows(fit.study.n, 5000), terms_of(fit.study)
    eta = fit.stacks.eta(fit.study.shares)[rows]
    each = (term.at(fit.study.x[rows, j]) for j, term in enumerate(terms))
    order = np.argsort(
        [-np.sum(((eta - eta.mean()) @ columns) ** 2) for columns in each], stable=True
    )
    sizes = np.cumsum([terms[j].kinds.size for j in order])
    return order[sizes <= PRIORS.most_columns].tolist()
