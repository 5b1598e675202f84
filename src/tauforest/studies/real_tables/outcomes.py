"""Made-up outcomes: how each family's is drawn, and what is true of it.

Nothing here uses the library's own models, so that a fault in them cannot cancel.
"""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import stats
from scipy.special import expit

from tauforest.checks import Floats
from tauforest.inference.measures import Measure

_THRESHOLDS = np.array([-1.5, -0.3, 0.6, 2.0])  # between an ordinal outcome's levels 0 to 4
_LAST_VISIT = 3.0
_AREA_POINTS = (np.arange(200) + 0.5) / 200

#: Each family's linear predictors for a usual patient. They make the outcome rare or common.
INTERCEPTS = {
    "binomial": [-3.2, -1.7, 0.0],
    "poisson": [-1.2, 0.7, 2.3],
    "cox": [2.3, 1.0, 0.0],
    "weibull": [2.3, 1.0, 0.0],
}


@dataclass(frozen=True)
class Law:
    """An outcome's distribution, given its linear predictors `eta`, (causes, n)."""

    family: str
    #: Of the Weibull hazard. As it falls, measurements grow skewed and counts overdispersed.
    shape: float
    end: Floats  # (n,): when each row's follow-up would end

    @classmethod
    def draw(cls, family: str, trait: Floats, random: np.random.Generator) -> "Law":
        """Follow-up ends sooner where the `trait`, (n,), is high."""
        end = np.minimum(random.exponential(4 * np.exp(-0.3 * trait)), _LAST_VISIT)
        return cls(family, random.choice([0.7, 1.0, 1.5]), end)

    def outcome(self, eta: Floats, share: Floats) -> dict[str, Any]:
        """The columns by role. `share`, like `eta` in shape, is uniform on (0, 1)."""
        first, quantile, size = eta[0], share[0], 8 * self.shape**6
        match self.family:
            case "normal":
                noise = (stats.gamma.ppf(quantile, size) - size) / math.sqrt(size)
                return {"outcome": first + noise}
            case "transformation":
                return {"outcome": first + stats.norm.ppf(quantile)}  # its default link is probit
            case "binomial":
                return {"outcome": 1 * (quantile < expit(first))}
            case "poisson":
                return {"outcome": stats.nbinom.ppf(quantile, size, size / (size + np.exp(first)))}
            case "ordinal":
                return {"outcome": np.digitize(first + stats.logistic.ppf(quantile), _THRESHOLDS)}
        times = np.vstack([self.end, (-np.log(share) * np.exp(eta)) ** (1 / self.shape)])
        return {"time": times.min(axis=0), "event": times.argmin(axis=0)}

    def expected(self, eta: Floats, measure: Measure, causes: tuple[int, ...]) -> Floats:
        """(n,): each row's true value of the measure. NaN for a measure that is unknown here."""
        if measure.horizon is not None:
            times = measure.horizon * (np.ones(1) if measure.is_share else _AREA_POINTS)
            curve = np.mean([self._incidence(eta, time, causes) for time in times], axis=0)
            curve = curve if measure.is_incidence else 1 - curve
            return curve if measure.is_share else curve * measure.horizon
        if measure.at_least is not None:
            return expit(eta[0] - _THRESHOLDS[int(measure.at_least) - 1])
        means = {"mean": eta[0], "risk": expit(eta[0]), "rate": np.exp(eta[0])}
        return means.get(measure.kind, np.full(eta.shape[1], math.nan))

    def information(self, eta: Floats, cause: int) -> Floats:
        """(n,): how much each row tells of its linear predictor, up to a common factor."""
        match self.family:
            case "normal" | "transformation":
                return np.ones(eta.shape[1])
            case "binomial":
                return expit(eta[0]) * expit(-eta[0])
            case "poisson":
                return np.exp(eta[0])
            case "ordinal":  # Whitehead (1993)
                shares = np.diff(expit(_THRESHOLDS - eta.T), prepend=0, append=1)
                return 1 - np.sum(shares**3, axis=1)
        return self._incidence(eta, self.end, (cause,))

    def _incidence(self, eta: Floats, time: Floats | float, causes: tuple[int, ...]) -> Floats:
        rates = np.exp(-eta)
        total = rates.sum(axis=0)
        return rates[list(causes)].sum(axis=0) / total * -np.expm1(-total * time**self.shape)
