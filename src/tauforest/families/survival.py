"""Step-function estimates from right-censored times."""

from dataclasses import dataclass

import numpy as np

from tauforest.checks import Floats, Integers
from tauforest.families.outcome import Outcome


@dataclass(frozen=True)
class Hazard:
    """A cumulative hazard that jumps at `times`."""

    times: Floats
    cumulative: Floats

    def at(self, t: Floats | float, before: bool = False) -> Floats:
        """Its value at t, or just before."""
        steps = np.searchsorted(self.times, t, "left" if before else "right")
        return np.append(0.0, self.cumulative)[steps]


def sum_from(values: Floats | Integers, amounts: Floats, points: Floats | Integers) -> Floats:
    """Per point, the total amount of the rows whose value is at least that point."""
    order = np.argsort(values)
    tails = np.append(np.cumsum(amounts[order][::-1])[::-1], 0.0)
    return tails[np.searchsorted(values[order], points)]


def breslow(outcome: Outcome, weight: Floats, risk: Floats, censoring: bool = False) -> Hazard:
    """The baseline hazard of the events, or of the censorings, given each row's relative risk."""
    time, event = outcome.values, (outcome.cause == 1) & (weight > 0)
    counted = ~event & (weight > 0) if censoring else event
    times, index = np.unique(time[counted], return_inverse=True)
    amounts = weight * risk
    # An event comes before a censoring at the same time.
    leaving = np.where(event, np.nextafter(time, -np.inf), time) if censoring else time
    at_risk = sum_from(leaving, amounts, times) - sum_from(outcome.entry, amounts, times)
    return Hazard(times, np.cumsum(np.bincount(index, weight[counted], times.size) / at_risk))
