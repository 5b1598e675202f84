"""The true value of any estimand of an analysis, from each patient's own true value.

The audit walks the table of estimates, so a new row is judged without a change here. Its truth is 0
for a contrast where the real outcome is kept, and otherwise the mean of its members' true values. A
new measure, population or statistic counts as `unknown` in made-up outcomes until `outcomes.py` or
this file has its truth. A new claim needs a line in `judging.py`.
"""

import math
from functools import cached_property

import numpy as np

from tauforest.analysis.specified import decisions
from tauforest.checks import Floats, Integers
from tauforest.estimates.estimand import ANY_ARM, By, Contrast, Estimand, Statistic
from tauforest.fit.modifiers import by_patient
from tauforest.inference.other_folds import without_rounding_error
from tauforest.inputs.treatment import Pair
from tauforest.studies.real_tables.analysing import Analysis
from tauforest.studies.real_tables.world import World

TINY = 1e-9  # less is a rounding error
#: The made-up outcomes keep their family's assumptions, so these groups all have the overall tau.
_OF_THE_OUTCOME = (By.PERIOD, By.THRESHOLD, By.FAMILY, By.HARM_WEIGHT)
_OF_A_RANKING = (Statistic.EXCESS, Statistic.AUTOC, Statistic.QINI, Statistic.CALIBRATION_SLOPE)


class Truth:
    """For the patients of one analysis. What cannot be known is NaN."""

    def __init__(self, world: World, analysis: Analysis, target: Integers | None = None) -> None:
        self.world, self.analysis, self.results = world, analysis, analysis.results
        self.rows = analysis.rows.to_numpy() - 1
        self.supported = (analysis.patients[0]["overlap"][analysis.rows] == "yes").to_numpy()
        self._values: dict[tuple[object, ...], Floats] = {}
        self.by_row, self.overall = self._weights(target)

    def values(self, estimand: Estimand) -> Floats:
        """Each patient's own."""
        key = estimand.contrast, estimand.measure, estimand.causes, estimand.outcome
        if key not in self._values:
            self._values[key] = self.world.values(estimand, self._rules)[self.rows]
        return self._values[key]

    def of_patients(self, estimand: Estimand) -> Floats:
        """What each patient's interval should hold. A mean given modifiers is seldom known."""
        values = self.values(estimand)
        return (
            values * math.nan
            if self.results.settings.modifiers and np.ptp(values) > TINY
            else values
        )

    @cached_property
    def _rules(self) -> dict[str, Floats]:
        rules, settings = {}, self.results.settings
        given = {"rule": self.analysis.rule}
        if settings.rule and self.analysis.forest:
            given["given rule"] = decisions(settings, self.results.cohort.population.X).astype(
                float
            )
        for kind, arms in given.items():
            if arms is not None:
                rules[kind] = np.zeros(self.world.assignment.given.size)
                rules[kind][self.rows] = arms
        return rules

    def _weights(self, target: Integers | None) -> tuple[Floats, Floats]:
        """What each patient counts for in the absolute effects of groups, and in overall ones."""
        assignment, forest, name = (
            self.world.assignment,
            self.analysis.forest,
            self.results.settings.target,
        )
        if name == "all":  # a dose's curve is for all patients
            return (1.0 * (self.supported | (assignment.chances is None)),) * 2
        if forest is None or not self.results.findings.measure or assignment.chances is None:
            return (np.full(self.rows.size, math.nan),) * 2
        by_row = self.analysis.target.by_row(forest.fit_, self.results.findings.measure).weight
        if (transport := self.analysis.target.transport) and target is not None:
            return by_row, 1.0 * np.bincount(
                target[transport.covered], None, assignment.given.size
            )[self.rows]
        if name == "overlap":
            return by_row, 1 / np.sum(1 / assignment.chances[self.rows], axis=1)
        return by_row, 1.0 * (by_row > 0) * (assignment.given[self.rows] == (name == "treated"))

    def of(self, estimand: Estimand) -> float:
        """The value that the answer's interval should hold.

        For a test it says how far the hypothesis is from the truth, so 0 if it holds.
        """
        if estimand.contrast.strategy == ANY_ARM:
            each = (own.tau.contrast for own in self.results.comparisons)
            return sum(abs(self.of(estimand.but(contrast=contrast))) for contrast in each)
        values, group = self.values(estimand), estimand.group
        match estimand.statistic:
            case Statistic.ADJUSTED | Statistic.JOINT_TEST:
                return self._mean(estimand)
            case Statistic.CRUDE:  # a ratio of whole arms is no mean of the patients' ratios
                is_collapsible = self.results.settings.family == "normal" or not values.any()
                return (
                    self._mean(estimand)
                    if self.world.is_randomised and is_collapsible
                    else math.nan
                )
            case Statistic.HETEROGENEITY_TEST:
                return float(np.ptp(self.of_patients(estimand)))
            case Statistic.GAP if group:
                plain = estimand.but(statistic=Statistic.ADJUSTED)
                low, high = (self._mean(plain.but(group=group.at(k))) for k in (1, 4))
                return self.results.benefit_sign * (high - low)
            case Statistic.TREND if group and np.ptp(values) > TINY:
                return self._trend(estimand, group.covariate)
            case Statistic.INTERACTION_TEST if group:
                plain = estimand.but(statistic=Statistic.ADJUSTED)
                groups = self.results.table.by_group(plain, group)
                means = [self._mean(plain.but(group=g)) for g, a in groups.items() if a.se > 0]
                return float(np.ptp(means)) if means else math.nan
            case Statistic.TREND if not np.isnan(values).any():
                return 0.0
            case Statistic.LINEARITY_TEST:
                return self.world.response.bend if self.world.response else 0.0
            case Statistic.CALIBRATION_ERROR:
                rows = self.by_row > 0
                return self._average(values[rows] - self._ranking(estimand)[0], self.by_row[rows])
            case statistic if statistic in _OF_A_RANKING:
                return self._of_ranking(estimand)
        # Whatever else is said of a contrast that is 0 for every patient is 0 too.
        return math.nan if values.any() else 0.0

    def _mean(self, estimand: Estimand) -> float:
        values, members = self.values(estimand), self._members(estimand)
        if np.ptp(values) < TINY:
            return float(values[0])
        if members is None:
            return math.nan
        return self._average(values, self._weight(estimand) * members)

    def _weight(self, estimand: Estimand) -> Floats:
        if estimand.measure is None:
            return self.world.information(estimand)[self.rows]
        return (
            self.by_row
            if estimand.group and estimand.group.by is not By.HARM_WEIGHT
            else self.overall
        )

    @staticmethod
    def _average(values: Floats, weight: Floats) -> float:
        return float(weight @ values / weight.sum()) if weight.any() else math.nan

    def _trend(self, estimand: Estimand, name: str) -> float:
        if self.analysis.forest is None:
            return math.nan
        study = self.analysis.forest.fit_.study
        x = study.x[:, study.encoding.names.index(name)]
        weight, x = self._weight(estimand) * ~np.isnan(x), np.nan_to_num(x)
        x = x - self._average(x, weight)
        return self._average(x * self.values(estimand), weight) / self._average(x * x, weight)

    def _members(self, estimand: Estimand) -> np.ndarray | None:
        """Groups that are pooled over imputations have none, and nor has a point of a curve."""
        if estimand.group is None or estimand.group.by in _OF_THE_OUTCOME:
            return np.ones(self.rows.size, bool)
        return self.results.table.answer(estimand).members

    def _ranking(self, estimand: Estimand) -> Floats:
        """(2, patients with overlap): the predictions that were judged, and what broke ties."""
        forest, measure = self.analysis.forest, estimand.measure
        if forest is None or measure is None:
            return np.full((2, int(np.sum(self.by_row > 0))), math.nan)
        pair = Pair(*sorted(estimand.contrast.arms or []))
        model = by_patient(forest.fit_)
        predicted, _ = model.differences_from_other_folds(measure, pair)
        keys = without_rounding_error(predicted), measure.sign * model.ranks(pair)
        return np.array(keys)[:, self.by_row > 0]

    def _of_ranking(self, estimand: Estimand) -> float:
        if np.ptp(self.values(estimand)) < TINY:
            return 0.0
        values, keys = self.values(estimand)[self.by_row > 0], self._ranking(estimand)
        is_plain = self.results.settings.target == "all" and not (
            estimand.group and estimand.group.covariate
        )
        if np.isnan(keys).any() or not is_plain:
            return math.nan
        if estimand.statistic is Statistic.CALIBRATION_SLOPE:
            return np.cov(keys[0], values)[0, 1] / (np.var(keys[0], ddof=1) or math.nan)
        sign = self.results.benefit_sign
        place = np.unique(-sign * keys, axis=1, return_inverse=True)[1].ravel()
        benefit = (np.bincount(place, sign * values) / np.bincount(place))[np.sort(place)]
        counts = np.arange(1, values.size + 1)
        shares, excess = counts / values.size, benefit.cumsum() / counts - benefit.mean()
        if estimand.group is not None:
            return float(np.interp(estimand.group.high, shares, excess))
        return float(np.mean(excess * (shares if estimand.statistic is Statistic.QINI else 1)))

    def benefits(self) -> Floats:
        """(arms, patients): what each gains from each arm over the control."""
        main = self.results.comparisons[0].difference
        contrasts = [Contrast.of_pair(Pair(0, k)) for k in range(len(self.results.cohort.arms))]
        values = np.array([self.values(main.but(contrast=contrast)) for contrast in contrasts])
        return self.results.benefit_sign * values
