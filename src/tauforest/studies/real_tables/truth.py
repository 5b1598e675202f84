"""The true value of any estimand of an analysis, from each patient's own true value."""

import math

import numpy as np

from tauforest.checks import Flags, Floats
from tauforest.estimates.estimand import ANY_ARM, By, Contrast, Estimand, Statistic
from tauforest.inference.other_folds import without_rounding_error
from tauforest.inputs.treatment import Pair
from tauforest.studies.real_tables.analysing import Analysis
from tauforest.studies.real_tables.world import World

TINY = 1e-9  # less is a rounding error
#: The made-up outcomes keep their family's assumptions, so these groups all have the overall tau.
_OF_THE_OUTCOME = (By.PERIOD, By.THRESHOLD, By.FAMILY)
_OF_A_RANKING = (Statistic.EXCESS, Statistic.AUTOC, Statistic.QINI, Statistic.CALIBRATION_SLOPE)


class Truth:
    """For the patients of one analysis. What cannot be known is NaN."""

    def __init__(self, world: World, analysis: Analysis) -> None:
        self.world, self.analysis, self.results = world, analysis, analysis.results
        self.rows = analysis.rows.to_numpy() - 1
        self.supported = (analysis.patients[0]["overlap"][analysis.rows] == "yes").to_numpy()
        self._values: dict[tuple[object, ...], Floats] = {}

    def values(self, estimand: Estimand) -> Floats:
        """Each patient's own."""
        key = estimand.contrast, estimand.measure, estimand.causes
        if key not in self._values:
            rule = None
            if self.analysis.rule is not None:
                rule = np.zeros(self.world.assignment.given.size)
                rule[self.rows] = self.analysis.rule
            self._values[key] = self.world.values(estimand, rule)[self.rows]
        return self._values[key]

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
                return float(np.ptp(values))
            case Statistic.INTERACTION_TEST if group:
                plain = estimand.but(statistic=Statistic.ADJUSTED)
                groups = self.results.table.by_group(plain, group)
                means = [self._mean(plain.but(group=g)) for g, a in groups.items() if a.se > 0]
                return float(np.ptp(means)) if means else math.nan
            case Statistic.LINEARITY_TEST:
                return self.world.response.bend if self.world.response else 0.0
            case Statistic.CALIBRATION_ERROR:
                return float(np.mean(values[self.supported] - self._ranking(estimand)[0]))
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
        if estimand.measure is None:
            weight = self.world.information(estimand)[self.rows] * members
        else:  # a dose's curve is for all patients
            weight = members * (self.supported | (self.world.assignment.chances is None))
        return float(weight @ values / weight.sum()) if weight.any() else math.nan

    def _members(self, estimand: Estimand) -> Flags | None:
        """Groups that are pooled over imputations have none."""
        if estimand.population != "all":
            return None
        if estimand.group is None or estimand.group.by in _OF_THE_OUTCOME:
            return np.ones(self.rows.size, bool)
        return self.results.table.answer(estimand).members

    def _ranking(self, estimand: Estimand) -> Floats:
        """(2, patients with overlap): the predictions that were judged, and what broke ties."""
        forest, measure = self.analysis.forest, estimand.measure
        if forest is None or measure is None:
            return np.full((2, self.supported.sum()), math.nan)
        pair = Pair(*sorted(estimand.contrast.arms or []))
        predicted, _ = forest.fit_.differences_from_other_folds(measure, pair)
        keys = without_rounding_error(predicted), measure.sign * forest.fit_.ranks(pair)
        return np.array(keys)[:, self.supported]

    def _of_ranking(self, estimand: Estimand) -> float:
        values, keys = self.values(estimand)[self.supported], self._ranking(estimand)
        if np.ptp(values) < TINY:
            return 0.0
        if np.isnan(keys).any():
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
        """(arms, patients with overlap): what each gains from each arm over the control."""
        main = self.results.comparisons[0].difference
        contrasts = [Contrast.of_pair(Pair(0, k)) for k in range(len(self.results.cohort.arms))]
        values = np.array([self.values(main.but(contrast=contrast)) for contrast in contrasts])
        return self.results.benefit_sign * values[:, self.supported]
