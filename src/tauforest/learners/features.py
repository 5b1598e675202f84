"""Covariates as standardised numbers without gaps, for the learners that need them so."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray
from scipy import special

from tauforest.checks import Floats, Integers
from tauforest.learners.priors import PRIORS

_SHARES = np.linspace(0.01, 0.99, 33)


@dataclass(frozen=True)
class Feature:
    """A function of one covariate that is linear between knots, and level beyond them."""

    variable: int
    knots: Floats
    values: Floats  # at the knots
    if_missing: float

    @property
    def is_indicator(self) -> bool:
        """Is it 0 or 1? If not, it has mean 0 and variance 1."""
        return bool(((self.values == 0) | (self.values == 1)).all())

    def at(self, x: Floats) -> Floats:
        """(m,): for the encoded rows `x`."""
        column = x[:, self.variable]
        values = np.interp(column, self.knots, self.values)
        return np.where(np.isnan(column), self.if_missing, values)


@dataclass(frozen=True)
class Features:
    """All features of a study's covariates."""

    items: list[Feature]

    @classmethod
    def learn(cls, x: Floats, level_counts: Integers) -> Self:
        """A number gives one or two features, a factor one for each level, and a gap one more."""
        items = []
        for j, n_levels in enumerate(level_counts):
            column = x[:, j].copy()
            seen = column[~np.isnan(column)]
            distinct, counts = np.unique(seen, return_counts=True)
            if distinct.size == 2:
                items.append(Feature(j, distinct, np.array([0.0, 1.0]), float(counts.argmax())))
            elif n_levels:
                common = np.argsort(-counts, kind="stable")[: PRIORS.most_feature_levels]
                for level in distinct[common[counts[common] >= PRIORS.least_feature_rows]]:
                    items.append(Feature(j, level + np.arange(-1, 2), np.eye(3)[1], 0.0))
            elif distinct.size > 2:
                items += _of_a_number(j, seen)
            if min(seen.size, column.size - seen.size) >= PRIORS.least_feature_rows:
                items.append(Feature(j, np.zeros(1), np.zeros(1), 1.0))
        return cls(items or [Feature(0, np.zeros(1), np.zeros(1), 0.0)])

    @property
    def variables(self) -> Integers:
        """Each feature's covariate."""
        return np.array([feature.variable for feature in self.items])

    def at(self, x: Floats, needed: Integers | None = None) -> NDArray[np.float32]:
        """(features, m) in single precision, for the encoded rows `x`. Those not `needed` are 0."""
        values = np.zeros((len(self.items), len(x)), np.float32)
        for k in range(len(self.items)) if needed is None else needed:
            values[k] = self.items[k].at(x)
        return values


def _of_a_number(variable: int, seen: Floats) -> list[Feature]:
    def standardised(knots: Floats, values: Floats) -> Feature:
        in_rows = np.interp(seen, knots, values)
        return Feature(variable, knots, (values - in_rows.mean()) / in_rows.std(), 0.0)

    inner = seen.clip(*np.quantile(seen, [0.02, 0.98], method="nearest"))
    inner = inner if np.ptp(inner) > 0 else seen
    reach = inner.mean() + PRIORS.feature_reach * inner.std() * np.array([-1, 1])
    ends = reach.clip(seen.min(), seen.max())
    plain = standardised(ends, np.array([0.0, 1.0]))
    z = np.interp(seen, plain.knots, plain.values)
    quantiles = np.quantile(seen, _SHARES, method="nearest")
    knots, index = np.unique(quantiles, return_inverse=True)
    skewness, kurtosis = np.mean(z * z * z), np.mean((z * z) ** 2) - 3  # z is standardised
    if knots.size < 5 or (abs(skewness) < PRIORS.skewed and kurtosis < 3):
        return [plain]
    scores = np.bincount(index, special.ndtri(_SHARES)) / np.bincount(index)
    return [plain, standardised(knots, scores)]
