"""The outcome's distribution at given linear predictors."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from tauforest.checks import Floats
from tauforest.errors import InputError, NotEstimable
from tauforest.families.base_model import BaseModel
from tauforest.families.outcome import Outcome


@dataclass(frozen=True)
class Distribution:
    """A family's own parameters, fitted with the training rows' predictors as the offset.

    Each family has a subclass, which knows the mean, the tail probabilities, or both. Linear
    predictors are on the internal scale.
    """

    outcome: Outcome
    theta: Floats  # without tau
    centre: float  # the training rows' mean predictor, which theta has absorbed

    @classmethod
    def fit(cls, outcome: Outcome, weight: Floats, eta: Floats) -> Self:
        """Fit theta, given each training row's weight and linear predictor."""
        centre = float(eta.mean())
        return cls(outcome, BaseModel(outcome, weight).fit(eta - centre).theta[:-1], centre)

    def above(self, eta: Floats, y: Floats) -> Floats:
        """P(Y > y), with `eta` and `y` broadcast. An ordinal y is a level's number."""
        raise NotEstimable(f"the {self.outcome.family.name} family models only the mean")

    def mean(self, eta: Floats) -> Floats:
        """The mean for each predictor; for counts with an exposure, per unit of exposure."""
        edges, points = self.steps()
        steps = zip(np.diff(edges), points[:, None], strict=True)
        return sum((width * self.above(eta, y) for width, y in steps), np.full(eta.size, edges[0]))

    def steps(self) -> tuple[Floats, Floats]:
        """The edges of the steps over which `above` adds up to the mean, and a point in each."""
        raise NotEstimable(f"the {self.outcome.family.name} family has no mean")

    def table(self, eta: Floats, times: Floats | None) -> pd.DataFrame:
        """A row per predictor: the mean or risk, each level's probability, or survival."""
        outcome, family = self.outcome, self.outcome.family
        if times is not None:
            if not family.takes_entry:
                raise InputError(f"times belong to survival models, not to {family.name}")
            return pd.DataFrame(self.above(eta[:, None], times), columns=times)
        if outcome.levels is not None:
            above = self.above(eta[:, None], np.arange(len(outcome.levels), dtype=float))
            return pd.DataFrame(-np.diff(above, prepend=1.0, axis=1), columns=outcome.levels)
        if outcome.is_time:
            seen = outcome.values[np.isfinite(outcome.values)]
            return self.table(eta, np.unique(np.quantile(seen, [0.25, 0.5, 0.75])))
        return pd.DataFrame({"risk" if family.is_binary else "mean": self.mean(eta)})
