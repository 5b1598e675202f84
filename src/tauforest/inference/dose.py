"""The population's mean outcome by dose, without assuming a straight line.

A spline in the dose is added to the fitted model. Like the dose itself, each of its columns is
centred on its expectation given the covariates, so that the errors of the nuisances only matter as
products (Robinson 1988). No density of the dose is divided by.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from tauforest.checks import Floats
from tauforest.errors import NotEstimable
from tauforest.families.base_model import BaseModel, centred
from tauforest.families.joint import fit_jointly
from tauforest.inference.comparison import Stacks
from tauforest.inference.estimate import Estimate, estimate_table
from tauforest.inference.measures import Measure
from tauforest.inference.residuals import OutcomeModel
from tauforest.inference.scores import Scores
from tauforest.inference.wald import Test, wald_test
from tauforest.inputs.clusters import sandwich
from tauforest.inputs.overlap import COMMON_DOSE
from tauforest.inputs.sample import Sample
from tauforest.learners.branches.fitting import ONE_CHAIN
from tauforest.learners.nuisances import cross_fit_mean

_FEWEST_KNOTS = 3
_MORE_KNOTS = 200, 1_000, 5_000, 25_000, 125_000  # one from each of these numbers of rows
_USUAL = 0.025, 0.975  # the quantiles between which a dose is plausible for a patient
_NUDGE = 1e-4  # in eta, for derivatives


@dataclass(frozen=True)
class Bends:
    """The curved columns of a natural cubic spline, and a jump from a common lowest dose."""

    knots: Floats
    lowest: float | None

    @classmethod
    def learn(cls, dose: Floats) -> Self:
        """With knots at quantiles. A few distinct doses each get their own mean."""
        distinct = np.unique(dose)
        count = _FEWEST_KNOTS + int(np.searchsorted(_MORE_KNOTS, dose.size))
        if distinct.size <= count:
            return cls(distinct, None)
        is_common = np.mean(dose == distinct[0]) >= COMMON_DOSE
        above = dose[dose > distinct[0]] if is_common else dose
        shares = np.linspace(0.05, 0.95, count)
        knots = np.unique(np.quantile(above, shares, method="nearest"))
        if knots.size < _FEWEST_KNOTS:
            knots = np.quantile(np.unique(above), shares)
        return cls(knots, float(distinct[0]) if is_common else None)

    def at(self, dose: Floats) -> Floats:
        """(m, columns), for the doses (m,)."""
        cubes = (dose[:, None] - self.knots).clip(0) ** 3
        steps = (cubes[:, :-1] - cubes[:, -1:]) / (self.knots[-1] - self.knots[:-1])
        jump = [] if self.lowest is None else [dose > self.lowest]
        return np.column_stack([steps[:, :-1] - steps[:, -1:], *jump])


@dataclass(frozen=True)
class _Curve:
    """One cause's fit. Its first coefficients are those of the columns that the dose moves."""

    straight: Floats  # (n,): the stack's eta at the row's own dose
    eta: Floats  # (n,): the curved model's
    tau: Floats  # (n,): the stack's slope
    coefficients: Floats  # (k,)
    influence: Floats  # (n, k): each row's part in their error

    @classmethod
    def fit(cls, stacks: Stacks, columns: Floats, k: int) -> Self:
        sample, offset = stacks.sample, stacks.own_eta
        base = BaseModel(sample.outcome, sample.weight)
        coefficients, fit = fit_jointly(base, offset, columns)
        if fit.penalised or stacks.members[0].penalised:
            raise NotEstimable("there are too few events for a curve along the dose")
        eta, curvature = offset + columns @ coefficients, np.abs(fit.curvature)
        shapes = centred(columns, curvature)
        whitening = _inverse_root(shapes.T @ (shapes * curvature[:, None]))
        shapes = shapes @ whitening
        # Thresholds or a baseline hazard take more information than an intercept does.
        slopes, information = base.sensitivities(eta, fit)
        crossed = shapes.T @ slopes
        left = np.eye(len(crossed)) - crossed @ np.linalg.pinv(information) @ crossed.T
        leverage = (curvature * np.sum(shapes**2, axis=1)).clip(max=0.9)
        influence = shapes * (fit.score / (1 - leverage))[:, None] @ _inverse_root(left)
        return cls(offset, eta, stacks.tau[:, 0], coefficients[:k], influence @ whitening[:, :k])


def _inverse_root(matrix: Floats) -> Floats:
    sizes, directions = np.linalg.eigh(matrix)
    kept = sizes > 1e-10 * sizes.max()
    return directions[:, kept] / np.sqrt(sizes[kept]) @ directions[:, kept].T


@dataclass(frozen=True)
class DoseResponse:
    """The curved model of n rows. Doses are positions on the scale of `Dose`."""

    sample: Sample
    expected: Floats  # (n,): the dose, given the covariates
    bends: Bends
    curves: list[_Curve]  # the outcome's, then those of any competing causes

    @classmethod
    def fit(cls, causes: list[Stacks], seed: int, n_threads: int) -> Self:
        """Add the spline to the model of each cause.

        A curved response makes the slope differ with the expected dose, and so does true effect
        modification. That slope gets a column too, so that neither can pass for the other.
        """
        sample, expected = causes[0].sample, causes[0].chances[:, 1]
        bends = Bends.learn(sample.treated[sample.used])
        curved, residual = bends.at(sample.treated), sample.treated - expected
        means = [_expectation(sample, column, expected, seed, n_threads) for column in curved.T]
        spread = centred(expected, sample.weight)
        moved = [residual, residual * spread, *(curved.T - np.reshape(means, curved.T.shape))]
        columns = np.column_stack([*moved, expected, *means])
        return cls(sample, expected, bends, [_Curve.fit(s, columns, len(moved)) for s in causes])

    def linearity(self, cause: int = 0) -> Test:
        """The test that the spline adds nothing to a cause's linear predictor."""
        curve, clusters = self.curves[cause], self.sample.n_clusters
        if curve.coefficients.size == 2:
            raise NotEstimable("with two doses, no other curve than a line can be seen")
        covariance = sandwich(curve.influence[:, 2:], self.sample.cluster)
        covariance *= clusters / (clusters - 1)
        return wald_test(curve.coefficients[2:], covariance, clusters - 1)

    def table(
        self,
        doses: Floats,
        versus: float | None,
        measure: Measure,
        censoring_risk: Floats | None,
        level: float,
    ) -> pd.DataFrame:
        """A row per dose: the mean of the measure had all got it, less that at `versus` if any."""
        sample, etas = self.sample, [curve.eta[:, None] for curve in self.curves]
        model = OutcomeModel(sample, etas, np.zeros(sample.n, np.int64), censoring_risk)
        if versus is None:
            added = next(model.residuals([measure])).error
        else:
            added = -self._predicted(model, measure, versus)

        def mean(dose: float) -> Estimate:
            values = self._predicted(model, measure, dose) + added
            return Scores.of_values(values, sample.weight, sample.cluster).mean(level)

        table = estimate_table(dict(enumerate(map(mean, doses))), "dose")
        if versus is None:
            table = table.drop(columns="p_value")
        if measure.is_share:
            limited = ["estimate", "lower", "upper"]
            table[limited] = table[limited].clip(0 if versus is None else -1, 1)
        return table.assign(supported=[self._supported(dose) for dose in doses])

    def _predicted(self, model: OutcomeModel, measure: Measure, dose: float) -> Floats:
        """(n,): each row's prediction at this dose, plus its influence on their mean."""
        sample, step = self.sample, dose - self.sample.treated
        bent = self.bends.at(np.array([dose])) - self.bends.at(sample.treated)
        change = np.column_stack([step, step * centred(self.expected, sample.weight), bent])
        etas = [curve.eta + curve.tau * step + change @ curve.coefficients for curve in self.curves]
        predicted, influence = measure.predicted(model.models, etas), np.zeros(sample.n)
        for k, curve in enumerate(self.curves):
            nudged = [eta + _NUDGE * (j == k) for j, eta in enumerate(etas)]
            slope = (measure.predicted(model.models, nudged) - predicted) / _NUDGE
            influence += curve.influence @ (sample.weight * slope @ change)
        influence /= np.where(sample.used, sample.weight, 1)
        return predicted + centred(influence, sample.weight)

    def _supported(self, dose: float) -> float:
        """The share of the patients who could well have got this dose."""
        sample = self.sample
        low, high = np.quantile((sample.treated - self.expected)[sample.used], _USUAL)
        gap = dose - self.expected
        return float(np.average((low <= gap) & (gap <= high), weights=sample.weight))


def _expectation(
    sample: Sample, column: Floats, expected: Floats, seed: int, n_threads: int
) -> Floats:
    """(n,): a column's mean given the covariates. Most of it goes with the expected dose."""
    root = np.sqrt(sample.weight)
    powers = np.vander(expected.clip(*np.quantile(expected, [0.01, 0.99])), 4)
    trend = powers @ np.linalg.lstsq(powers * root[:, None], column * root)[0]
    return trend + cross_fit_mean(sample, column - trend, seed, n_threads, True, ONE_CHAIN)
