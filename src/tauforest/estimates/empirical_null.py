"""What negative controls say of an estimate's bias (Schuemie and others 2014)."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import optimize

from tauforest.estimates.table import Answer
from tauforest.inference.estimate import Estimate

LEAST_CONTROLS = 5
_GRID = 200  # standard deviations that are tried, since the likelihood can have two peaks


@dataclass(frozen=True)
class EmpiricalNull:
    """The normal distribution from which each outcome's bias is taken to come."""

    mean: float
    sd: float

    @classmethod
    def fit(cls, estimates: Sequence[float], errors: Sequence[float]) -> Self:
        """By maximum likelihood, from the controls' log ratios and their standard errors."""
        values, squares = np.array(estimates), np.square(errors)

        def mean_at(sd: float) -> float:
            return float(np.average(values, weights=1 / (sd**2 + squares)))

        def deviance(sd: float) -> float:
            variance = sd**2 + squares
            return float(np.sum(np.log(variance) + (values - mean_at(sd)) ** 2 / variance))

        grid, step = np.linspace(0, np.ptp(values) + 1e-9, _GRID, retstep=True)
        best = min(grid, key=deviance)
        sd = optimize.minimize_scalar(deviance, bounds=(max(best - step, 0), best + step)).x
        return cls(mean_at(sd), float(sd))

    def calibrated(self, effect: Answer, sign: int, level: float) -> Answer:
        """An answer on tau, which `sign` makes a log ratio, without that bias."""
        estimate, se = effect.estimate - sign * self.mean, math.hypot(effect.se, self.sd)
        return Answer.of(Estimate(estimate, se, math.inf, level))
