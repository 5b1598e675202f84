"""The population's mean outcome by dose, without assuming a straight line.

A spline in the dose is added to the fitted model. Like the dose itself, each of its columns is
centred on its expectation given the covariates, so that the errors of the nuisances only matter as
products (Robinson 1988). No density of the dose is divided by.
"""

import math
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd
from scipy.linalg import block_diag

from tauforest.checks import Floats
from tauforest.errors import InputError, NotEstimable
from tauforest.families.base_model import BaseModel, centred
from tauforest.inference.bends import Bends
from tauforest.inference.comparison import Stacks
from tauforest.inference.estimate import Estimate, estimate_table
from tauforest.inference.measures import Measure
from tauforest.inference.regression import Regression
from tauforest.inference.residuals import OutcomeModel
from tauforest.inference.scores import Scores
from tauforest.inference.wald import Test, wald_test
from tauforest.inputs.study import Study
from tauforest.learners.nuisances import cross_fit_mean
from tauforest.learners.options import ONE_CHAIN, FitOptions

TOO_FEW_DOSES = "too few patients differ in their doses for a curve"
_USUAL = 0.025, 0.975  # the quantiles between which a dose is plausible for a patient
_NUDGE = 1e-4  # in eta, for derivatives
_PRIOR_SD = 3.0  # of how far eta strays from the straight line, at each knot


@dataclass(frozen=True)
class Curve:
    """One cause's fit: eta = intercept(x) + slope(x) * dose + the bends."""

    eta: Floats  # (n,): at the row's own dose
    tau: Floats  # (n,): the stack's slope
    straight: Floats  # (n,): the stack's eta at the row's own dose
    #: (n, 3): the curved model's slope is tau plus these columns times its first coefficients.
    slopes: Floats
    #: Of the columns that the dose moves: those three, and then the bends.
    regression: Regression

    @property
    def added_slope(self) -> Floats:
        """(n,): the curved model's slope less the stack's."""
        return self.slopes @ self.regression.coefficients[:3]


@dataclass(frozen=True)
class DoseResponse:
    """The curved model of n rows. Doses are positions on the scale of `Dose`."""

    study: Study
    reached: Study  # with weight 0 on the rows whose doses lie beyond the curve's ends
    dose: Floats  # (n,): the row's own, or for those rows any that the curve reaches
    expected: Floats  # (n,): the dose, given the covariates
    bends: Bends
    curves: list[Curve]  # the outcome's, then those of any competing causes

    @classmethod
    def fit(cls, causes: list[Stacks], seed: int, n_threads: int) -> Self:
        """Add the spline to the model of each cause."""
        study, expected = causes[0].study, causes[0].chances[:, 1]
        given = study.treatment.dose
        assert given is not None  # callers have seen to that
        bends = Bends.learn(given.values[study.used]).in_positions(given)
        is_reached = bends.reaches(study.treated)
        reached = replace(study, weight=study.weight * is_reached)
        try:
            reached.check_size()
        except InputError:
            raise NotEstimable(TOO_FEW_DOSES) from None
        dose = np.where(is_reached, study.treated, bends.knots[0])
        if not is_reached[study.used].all():
            expected = cross_fit_mean(reached, dose, FitOptions(seed, n_threads, ONE_CHAIN))
        shapes, scaled = bends.at(dose), centred(expected, reached.weight) / _sd(dose, reached)
        means = [_expectation(reached, column, scaled, seed, n_threads) for column in shapes.T]
        response = cls(study, reached, dose, expected, bends, [])
        curves = [
            response._fit_curve(stacks, np.column_stack([expected, *means])) for stacks in causes
        ]
        return replace(response, curves=curves)

    def _fit_curve(self, stacks: Stacks, means: Floats) -> Curve:
        """`means` is (n, 1 + bends): the expectations of the dose and of each bend.

        A curved response makes the slope differ between patients who get different doses, and so
        does true effect modification. So that neither can pass for the other, the slope may vary
        with the expected dose, and with as much of the stack's tau as the data then bear out.
        """
        if stacks.members[0].penalised:
            raise NotEstimable("there are too few events for a curve along the dose")
        weight, tau, bends = self.reached.weight, stacks.tau[:, 0], self.bends
        straight = stacks.eta(self.dose[:, None])
        modifiers = centred(np.column_stack([self.expected, tau]), weight)
        slopes = np.column_stack([np.ones(tau.size), modifiers])
        residual = self.dose - self.expected
        moved = np.column_stack([slopes * residual[:, None], bends.at(self.dose) - means[:, 1:]])
        columns = np.column_stack([moved, means])
        base = BaseModel(stacks.study.outcome, weight)
        regression = Regression.fit(base, straight, columns, self._prior(), self.reached)
        eta = straight + columns @ regression.coefficients
        return Curve(eta, tau, straight, slopes, regression.first(moved.shape[1]))

    def _prior(self) -> Floats:
        """The precision of a weak prior on the coefficients of `_fit_curve`.

        It keeps the fit finite where the patients at some dose have no events. It also keeps the
        fit from magnifying the trace that a row leaves in predictions which leave it out.
        """
        knots = np.append(self.bends.knots, [] if self.bends.lowest is None else self.bends.lowest)
        at_knots = centred(np.column_stack([knots, self.bends.at(knots)]), np.ones(knots.size))
        of_curve = at_knots.T @ at_knots / _PRIOR_SD**2
        of_modifiers = np.diag([(_sd(self.dose, self.reached) ** 2 / _PRIOR_SD) ** 2, 1.0])
        precision = block_diag(of_modifiers, of_curve, of_curve)
        order = [2, 0, 1, *range(3, len(precision))]  # the mean slope comes first
        return precision[np.ix_(order, order)]

    def linearity(self, cause: int = 0) -> Test:
        """The test that the spline adds nothing to a cause's linear predictor."""
        fit, df = self.curves[cause].regression, self.reached.n_clusters - 1
        if fit.coefficients.size == 3:
            raise NotEstimable("with two doses, no other curve than a line can be seen")
        tests = [
            wald_test(fit.coefficients[3:], covariance[3:, 3:], df)
            for covariance in (fit.robust_covariance, fit.model_covariance)
        ]
        return max(tests, key=lambda test: test.p_value)

    def table(
        self,
        doses: Floats,
        versus: float | None,
        measure: Measure,
        censoring_risk: Floats | None,
        level: float,
    ) -> pd.DataFrame:
        """A row per dose: the mean of the measure had all got it, less that at `versus` if any.

        It is missing beyond the curve's ends.
        """
        study, etas = self.study, [curve.eta[:, None] for curve in self.curves]
        model = OutcomeModel(self.reached, etas, np.zeros(study.n, np.int64), censoring_risk)
        if versus is None:
            error = np.where(self.reached.used, next(model.residuals([measure])).error, 0.0)
            added = error * study.weight.sum() / self.reached.weight.sum()
            subtracted: Floats | float = 0.0
        else:
            at_versus, subtracted = self._predicted(model, measure, versus)
            added = -at_versus

        def mean(dose: float) -> Estimate:
            if not self.bends.reaches(np.array([dose, dose if versus is None else versus])).all():
                return Estimate(math.nan, math.nan, 1, level)
            predicted, gradients = self._predicted(model, measure, dose)
            return self._mean(predicted + added, gradients - subtracted, level)

        table = estimate_table(dict(enumerate(map(mean, doses))), "dose")
        if versus is None:
            table = table.drop(columns="p_value")
        if measure.is_share:
            limited = ["estimate", "lower", "upper"]
            table[limited] = table[limited].clip(0 if versus is None else -1, 1)
        return table.assign(supported=[self.supported(dose) for dose in doses])

    def _predicted(
        self, model: OutcomeModel, measure: Measure, dose: float
    ) -> tuple[Floats, Floats]:
        """Each row's prediction at this dose, and their total's gradient by each cause's fit."""
        step = (dose - self.dose)[:, None]
        bent = self.bends.at(np.array([dose])) - self.bends.at(self.dose)
        changes = [np.column_stack([step * curve.slopes, bent]) for curve in self.curves]
        etas = [
            curve.eta + curve.tau * step[:, 0] + change @ curve.regression.coefficients
            for curve, change in zip(self.curves, changes, strict=True)
        ]
        predicted, gradients = measure.predicted(model.models, etas), []
        for k, change in enumerate(changes):
            nudged = [eta + _NUDGE * (j == k) for j, eta in enumerate(etas)]
            slope = (measure.predicted(model.models, nudged) - predicted) / _NUDGE
            gradients.append(self.study.weight * slope @ change)
        return predicted, np.array(gradients)

    def _mean(self, values: Floats, gradients: Floats, level: float) -> Estimate:
        """The mean of `values`, (n,), with the errors of the fits that they come from."""
        weight, influence, unseen = self.study.weight, np.zeros(values.size), 0.0
        for curve, gradient in zip(self.curves, gradients, strict=True):
            fit = curve.regression
            influence += fit.score * (fit.loadings @ gradient)
            unseen += fit.unseen_variance(gradient / weight.sum(), self.reached)
        values = values + centred(influence / np.where(weight > 0, weight, 1), weight)
        mean = Scores.of_values(values, weight, self.study.cluster).mean(level, self.study.strata)
        return replace(mean, se=math.sqrt(mean.se**2 + unseen))

    def supported(self, dose: float) -> float:
        """The share of the patients who could well have got this dose."""
        low, high = np.quantile((self.dose - self.expected)[self.reached.used], _USUAL)
        gap = dose - self.expected
        return float(np.average((low <= gap) & (gap <= high), weights=self.study.weight))


def _sd(dose: Floats, study: Study) -> float:
    return math.sqrt(np.cov(dose, aweights=study.weight, ddof=0))


def _expectation(
    study: Study, column: Floats, expected: Floats, seed: int, n_threads: int
) -> Floats:
    """(n,): a column's mean given the covariates. Most of it goes with the `expected` dose.

    That is in standard deviations of the dose. Where it hardly varies, it is mostly a trace of the
    row's own dose, which was left out of it. A ridge worth one row keeps that from being fitted.
    """
    powers = np.vander(expected.clip(*np.quantile(expected, [0.01, 0.99])), 4)
    weighted = powers.T * study.weight
    trend = powers @ np.linalg.solve(weighted @ powers + np.diag([1, 1, 1, 0]), weighted @ column)
    return trend + cross_fit_mean(study, column - trend, FitOptions(seed, n_threads, ONE_CHAIN))
