"""Times with any censoring: a hazard ratio, with a Weibull baseline."""

from dataclasses import replace

import numpy as np

from tauforest.checks import Column, Floats, Table
from tauforest.families import censoring
from tauforest.families.basis import Basis
from tauforest.families.censoring import LOWER, UPPER
from tauforest.families.family import INTERVAL, TIME_AND_EVENT
from tauforest.families.outcome import Outcome
from tauforest.families.smooth import Smooth


class Weibull(Smooth):
    """The transformation model with h(y) = nu1 + nu2 log y."""

    name = "weibull"
    suits = "times to an event, with any censoring"
    links = ("cloglog",)
    forms = (TIME_AND_EVENT, INTERVAL)
    needs_times = True
    has_rigid_baseline = True

    def read(self, y: Column | Table, n: int | None, exposure: Column | None, ties: str) -> Outcome:
        intervals, _ = censoring.read_intervals(y, n, times=True)
        bounds = censoring.without_zeros(intervals)
        basis = Basis.spanning(bounds[:, [LOWER, UPPER]], order=1, log_shift=0.0)
        outcome = self.laid_out(intervals, bounds, basis, times=True)
        if not outcome.is_plainly_observed or np.isfinite(outcome.entry).any():
            return outcome
        # With right censoring alone there is a faster likelihood.
        lower, upper = bounds[:, LOWER], bounds[:, UPPER]
        columns = np.column_stack([basis.position(lower), lower == upper])
        return replace(outcome, kernel="weibull", columns=columns)

    @property
    def predmob_family(self) -> str | None:
        return self.name

    def log_likelihood(self, outcome: Outcome, weight: Floats, loss: float, scale: float) -> float:
        assert outcome.basis is not None
        # An exact time's density was taken by its position, so add the Jacobian.
        exact = outcome.values == outcome.intervals[:, UPPER]
        times = censoring.without_zeros(outcome.intervals)[exact, LOWER]
        loss += weight[exact] @ np.log(times * np.ptp(outcome.basis.knots))
        return -loss * scale
