"""The transformation function h of continuous, count and Weibull models."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import bdtrc, comb

from tauforest.checks import Floats
from tauforest.errors import InputError


@dataclass(frozen=True)
class Basis:
    """A Bernstein polynomial in y's *position*, continued linearly beyond its support.

    The position runs from 0 to 1, and is linear between `knots`, which are values of y or, with a
    `log_shift`, of log(y + shift). The first coefficient is h at position 0 and the others are
    increments, so h increases if they are positive. Order 1 in log y is the Weibull model.
    """

    order: int
    log_shift: float | None
    knots: Floats
    positions: Floats

    @classmethod
    def spanning(cls, values: Floats, order: int, log_shift: float | None) -> Self:
        """The basis whose position rises evenly from the least to the greatest finite value."""
        knots = _distinct(values, log_shift)[0][[0, -1]]
        return cls(order, log_shift, knots, np.array([0.0, 1.0]))

    @classmethod
    def of_ranks(
        cls,
        values: Floats,
        order: int,
        log_shift: float | None,
        quantile: Callable[[Floats], Floats],
    ) -> Self:
        """The basis in which each value's position is the `quantile` of its rank.

        So no increasing rescaling of the values changes it, and h has little left to bend.
        """
        knots, counts = _distinct(values, log_shift)
        scores = quantile(counts.cumsum() / (counts.sum() + 1))
        return cls(order, log_shift, knots, (scores - scores[0]) / np.ptp(scores))

    def position(self, y: Floats) -> Floats:
        """0 at the support's lower end and 1 at its upper end."""
        scaled = y if self.log_shift is None else np.log(y + self.log_shift)
        beyond = (scaled - scaled.clip(self.knots[0], self.knots[-1])) / np.ptp(self.knots)
        return np.interp(scaled, self.knots, self.positions) + beyond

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
        """The basis functions' derivatives by the position, which stand in for a density's.

        They lack a factor that no parameter enters.
        """
        slopes = self._slopes(self.position(y).clip(0, 1)[:, None])
        return np.column_stack([np.zeros(y.size), slopes])


def _distinct(values: Floats, log_shift: float | None) -> tuple[Floats, Floats]:
    """The distinct finite values on the knots' scale, and how often each occurs."""
    finite = values[np.isfinite(values)]
    scaled = finite if log_shift is None else np.log(finite + log_shift)
    knots, counts = np.unique(scaled, return_counts=True)
    if knots.size < 2:
        raise InputError("y has the same value in every row")
    return knots, counts.astype(float)
