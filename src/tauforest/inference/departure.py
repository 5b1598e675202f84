"""What a curved response to a dose adds to a patient's straight line."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from tauforest.checks import Floats
from tauforest.families.base_model import centred
from tauforest.inference.bends import Bends
from tauforest.inference.dose import DoseResponse
from tauforest.inference.predictions import Predictions
from tauforest.inputs.study import Study
from tauforest.learners.additive import Additive, AdditiveFitter
from tauforest.threads import one_blas_thread

LEVEL = 0.05  # of the test of linearity, from which predictions stop being straight lines


@dataclass(frozen=True)
class Smoothed:
    """Values of the training rows as a function of the covariates, which new rows can use."""

    model: Additive | None  # None if the values are all alike
    scale: float
    level: float
    variance: float  # of what the function misses

    @classmethod
    def fit(cls, study: Study, values: Floats, seed: int) -> Self:
        """By the additive model."""
        if np.ptp(values) < 1e-9:
            return cls(None, 0.0, float(values[0]), 0.0)
        study = study.with_outcome(values, "normal")
        with one_blas_thread():
            model = AdditiveFitter.prepare(study, np.zeros(study.n), 1.0).fit(study.used, seed)
        left = values - model.predict(study.x)[:, 0] * study.outcome.y_scale
        return cls(model, study.outcome.y_scale, float(left.mean()), float(left.var()))

    def at(self, x: Floats) -> Floats:
        """(m,): for the encoded rows `x`."""
        shape = np.zeros(len(x)) if self.model is None else self.model.predict(x)[:, 0]
        return self.level + self.scale * shape


@dataclass(frozen=True)
class Departure:
    """The curved model's eta less the straight one's: intercept(x) + slope(x) * dose + the bends.

    A straight line follows the curve near the doses that such a patient usually gets. The intercept
    and the slope take that out again, so that the curve is not counted twice.
    """

    intercept: Smoothed
    slope: Smoothed
    bends: Bends
    coefficients: Floats  # of the bends
    covariance: Floats  # of the mean slope, and then of those coefficients
    ends_at_knots: bool = False  # older models' curves run on beyond their knots

    @classmethod
    def find(cls, response: DoseResponse, cause: int, seed: int) -> Self | None:
        """None unless the test of linearity rejects."""
        if response.linearity(cause).p_value >= LEVEL:
            return None
        study, curve, bends = response.reached, response.curves[cause], response.bends
        slope, coefficients = curve.added_slope, curve.regression.coefficients[3:]
        at_own_dose = centred(curve.eta - curve.straight, study.weight)
        intercept = at_own_dose - slope * response.dose - bends.at(response.dose) @ coefficients
        kept = [0, *range(3, 3 + coefficients.size)]
        covariance = curve.regression.robust_covariance[np.ix_(kept, kept)]
        parts = Smoothed.fit(study, intercept, seed), Smoothed.fit(study, slope, seed)
        return cls(*parts, bends, coefficients, covariance, ends_at_knots=True)

    def added_to(
        self, straight: Predictions, x: Floats, doses: Floats, half_width: float
    ) -> Predictions:
        """The predictions at two `doses`, moved onto the curve, with its error in their margins."""
        bent, slope = self.bends.at(doses), self.slope.at(x)
        chord = np.append(1.0, (bent[1] - bent[0]) / (doses[1] - doses[0]))
        at_first = self.intercept.at(x) + slope * doses[0] + bent[0] @ self.coefficients
        between = slope + chord[1:] @ self.coefficients
        error = np.sqrt(chord @ self.covariance @ chord + self.slope.variance)
        if self.ends_at_knots and half_width and not self.bends.reaches(doses).all():
            error = np.inf
        return replace(
            straight,
            tau=straight.tau + between,
            prognosis=straight.prognosis + at_first - between * straight.positions[0],
            tau_margin=np.hypot(straight.tau_margin, half_width * error),
        )
