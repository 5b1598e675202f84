"""The shapes that a curve along the dose can take, and the doses that it reaches.

Both follow from the doses alone. No part of the curve may rest on a few patients.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import ndtr

from tauforest.checks import Flags, Floats
from tauforest.inputs.doses import FEWEST_PATIENTS, dense_range
from tauforest.inputs.overlap import COMMON_DOSE
from tauforest.inputs.treatment import Dose

_FEWEST_KNOTS = 4
_MORE_KNOTS = 200, 1_000, 5_000, 25_000, 125_000  # one from each of these numbers of rows
_MOST_ODD = 0.1  # the share of the treated who may miss a schedule of a few doses


@dataclass(frozen=True)
class Bends:
    """The curved columns of a natural cubic spline, and a jump from a common lowest dose."""

    knots: Floats
    lowest: float | None

    @classmethod
    def learn(cls, doses: Floats) -> Self:
        """A schedule of a few doses gets a knot at each, and so a mean for each."""
        count = _FEWEST_KNOTS + int(np.searchsorted(_MORE_KNOTS, doses.size))
        distinct, patients = np.unique(doses, return_counts=True)
        schedule = distinct[patients >= FEWEST_PATIENTS]
        if 2 <= schedule.size <= count:
            n_odd = patients[patients < FEWEST_PATIENTS].sum()
            if n_odd <= _MOST_ODD * np.sum(doses > schedule[0]):
                return cls(schedule, None)
        doses = _dense(np.sort(doses))
        above = doses[doses > doses[0]]
        has_pile = above.size <= (1 - COMMON_DOSE) * doses.size
        if has_pile and above.size >= 2 * FEWEST_PATIENTS and above[0] < above[-1]:
            return cls(_knots(_dense(above), count), float(doses[0]))
        return cls(_knots(doses, count), None)

    def in_positions(self, scale: Dose) -> Self:
        """For doses on the scale on which they are fitted."""
        lowest = None if self.lowest is None else float(scale.position(self.lowest))
        return type(self)(scale.position(self.knots), lowest)

    def reaches(self, doses: Floats) -> Flags:
        """Does the curve hold at these doses? It ends at its outer knots."""
        return (self.knots[0] <= doses) & (doses <= self.knots[-1]) | (doses == self.lowest)

    def at(self, doses: Floats) -> Floats:
        """(m, columns), for the doses (m,)."""
        cubes = (doses[:, None] - self.knots).clip(0) ** 3
        steps = (cubes[:, :-1] - cubes[:, -1:]) / (self.knots[-1] - self.knots[:-1])
        jump = [] if self.lowest is None else [doses > self.lowest]
        return np.column_stack([steps[:, :-1] - steps[:, -1:], *jump])


def _dense(doses: Floats) -> Floats:
    low, high = dense_range(doses)
    return doses[(low <= doses) & (doses <= high)]


def _knots(ordered: Floats, count: int) -> Floats:
    """At both ends and at quantiles, less any that is the nearest knot of too few patients.

    The quantiles would be evenly spaced in a normal dose, and in the logarithm of a skewed one.
    """
    shares = ndtr(np.linspace(-2.2, 2.2, count)[1:-1])
    knots = np.unique(np.quantile(ordered, [0, *shares, 1], method="nearest"))
    while knots.size > 2:
        patients = np.diff(np.searchsorted(ordered, (knots[:-1] + knots[1:]) / 2))
        if patients.min() >= FEWEST_PATIENTS:
            break
        knots = np.delete(knots, 1 + patients.argmin())
    return knots
