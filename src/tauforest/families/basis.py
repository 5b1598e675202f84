"""The transformation function h of continuous, count and Weibull models."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import bdtrc, comb

from tauforest.checks import Floats
from tauforest.errors import InputError


@dataclass(frozen=True)
class Basis:
    """A Bernstein polynomial in y, or in log(y + shift), continued linearly beyond its support.

    The first coefficient is h at the lower end and the others are increments, so h increases if
    they are positive. Order 1 in log y is the Weibull model.
    """

    order: int
    log_shift: float | None
    low: float
    high: float

    @classmethod
    def spanning(cls, values: Floats, order: int, log_shift: float | None) -> Self:
        """The basis whose support runs from the least to the greatest finite value."""
        finite = values[np.isfinite(values)]
        scaled = finite if log_shift is None else np.log(finite + log_shift)
        if scaled.min() == scaled.max():
            raise InputError("y has the same value in every row")
        return cls(order, log_shift, float(scaled.min()), float(scaled.max()))

    def position(self, y: Floats) -> Floats:
        """0 at the support's lower end and 1 at its upper end."""
        scaled = y if self.log_shift is None else np.log(y + self.log_shift)
        return (scaled - self.low) / (self.high - self.low)

    def _slopes(self, u: Floats) -> Floats:
        k, rest = np.arange(self.order), self.order - 1
        return self.order * comb(rest, k) * u**k * (1 - u) ** (rest - k)

    def at(self, y: Floats) -> Floats:
        """The basis functions, one row per value."""
        u = self.position(y)[:, None]
        inside = u.clip(0, 1)
        rising = bdtrc(np.arange(self.order), self.order, inside) + (u - inside) * self._slopes(
            inside
        )
        return np.column_stack([np.ones(y.size), rising])

    def derivative(self, y: Floats) -> Floats:
        """The basis functions' derivatives by y."""
        stretch = (self.high - self.low) * (1 if self.log_shift is None else y + self.log_shift)
        slopes = self._slopes(self.position(y).clip(0, 1)[:, None])
        return np.column_stack([np.zeros(y.size), slopes / np.reshape(stretch, (-1, 1))])
