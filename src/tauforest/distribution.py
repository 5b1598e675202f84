"""The outcome's distribution at given linear predictors."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from tauforest.base_model import BaseModel
from tauforest.checks import Floats
from tauforest.families import LINK_FUNCTIONS, Outcome
from tauforest.survival import Hazard, breslow

_STEPS = 256  # over which a transformation model's mean is summed


@dataclass(frozen=True)
class Distribution:
    """The base model's own parameters, fitted with the training rows' predictors as offset."""

    outcome: Outcome
    theta: Floats
    centre: float
    hazard: Hazard | None  # Cox's baseline

    @classmethod
    def fit(cls, outcome: Outcome, weight: Floats, eta: Floats) -> Self:
        centre = float(eta.mean())
        hazard = breslow(outcome, weight, np.exp(centre - eta)) if outcome.family == "cox" else None
        return cls(outcome, BaseModel(outcome, weight).fit(eta - centre).theta[:-1], centre, hazard)

    def above(self, eta: Floats, y: Floats) -> Floats:
        """P(Y > y), with `eta` and `y` broadcast. An ordinal y is a level's number."""
        outcome, eta = self.outcome, eta - self.centre
        if self.hazard is not None:
            return np.exp(-self.hazard.at(y) * np.exp(-eta))
        if outcome.basis is None:
            h = np.append(self.theta, np.inf)[y.astype(int)]
        else:
            possible = y > -(np.inf if outcome.basis.log_shift is None else outcome.basis.log_shift)
            h = np.full(y.shape, -np.inf)
            h[possible] = outcome.basis.at(y[possible]) @ self.theta
        return 1 - LINK_FUNCTIONS[outcome.link][1](h - eta)

    def mean(self, eta: Floats) -> Floats:
        """The mean; for counts with an exposure, per unit of exposure."""
        outcome = self.outcome
        if outcome.basis is None:
            return LINK_FUNCTIONS[outcome.link][1](eta - self.centre + self.theta[0]) * outcome.unit
        known = outcome.intervals[:, :2][np.isfinite(outcome.intervals[:, :2])]
        edges = np.linspace(known.min(), known.max(), _STEPS + 1)
        points = (edges[1:] + edges[:-1]) / 2
        if outcome.basis.log_shift == 1:  # counts
            edges = np.unique(edges.round())
            points = (edges[1:] + edges[:-1] - 1) / 2
        steps = zip(np.diff(edges), points[:, None], strict=True)
        return sum((width * self.above(eta, y) for width, y in steps), np.full(eta.size, edges[0]))

    def table(self, eta: Floats, times: Floats | None) -> pd.DataFrame:
        """Per row: the mean or risk, each category's probability, or survival at the times."""
        outcome = self.outcome
        if times is not None:
            if outcome.kernel in ("glm", "ordinal"):
                raise ValueError(f"times belong to survival models, not to {outcome.family}")
            return pd.DataFrame(self.above(eta[:, None], times), columns=times)
        if outcome.levels is not None:
            above = self.above(eta[:, None], np.arange(len(outcome.levels), dtype=float))
            return pd.DataFrame(-np.diff(above, prepend=1.0, axis=1), columns=outcome.levels)
        if outcome.is_time:
            seen = outcome.values[np.isfinite(outcome.values)]
            return self.table(eta, np.unique(np.quantile(seen, [0.25, 0.5, 0.75])))
        return pd.DataFrame({"risk" if outcome.family == "binomial" else "mean": self.mean(eta)})
