"""Right-censored times: a hazard ratio, with the baseline hazard left free."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from tauforest import checks
from tauforest.checks import Column, Floats, Integers, Table
from tauforest.core.jit import Entry
from tauforest.core.likelihoods import cox
from tauforest.families import censoring
from tauforest.families.distribution import Distribution
from tauforest.families.family import TIME_AND_EVENT, Family, Layout
from tauforest.families.outcome import Outcome
from tauforest.families.survival import Hazard, breslow

_CENSORING_POINTS = 64  # quantiles of the censoring times over which event risks are averaged


@dataclass(frozen=True)
class _ProportionalHazards(Distribution):
    baseline: Hazard

    def above(self, eta: Floats, y: Floats) -> Floats:
        return np.exp(-self.baseline.at(y) * np.exp(-(eta - self.centre)))


class Cox(Family):
    """Cox's (1972) partial likelihood, with the hazard proportional to exp(-eta)."""

    name = "cox"
    suits = "times to an event"
    links = ("cloglog",)
    kernels: ClassVar[dict[str, Entry]] = {"cox": cox.cox}
    forms = (TIME_AND_EVENT,)
    takes_entry = True
    needs_times = True
    has_free_baseline = True
    has_arm_information = True

    def read(self, y: Column | Table, n: int | None, exposure: Column | None, ties: str) -> Outcome:
        intervals, _ = censoring.read_intervals(y, n, times=True)
        time, upper, entry, cutoff = intervals.T
        advice = "is beyond the cox family (weibull and transformation take it)"
        checks.refuse(np.isfinite(cutoff), f"right truncation (cutoff) {advice}")
        checks.refuse(np.isfinite(upper) & (time < upper), f"left or interval censoring {advice}")
        event, delayed = np.isfinite(upper), np.isfinite(entry).any()
        rule = cox.EFRON if ties == "efron" else cox.BRESLOW
        if np.unique(time[event]).size == event.sum():
            rule = cox.NO_TIES
        return Outcome(
            family=self,
            kernel="cox",
            constants=np.array([rule, delayed], float),
            columns=np.column_stack([time, event, entry] if delayed else [time, event]),
            intervals=intervals,
            shift=np.zeros(time.size),
            cause=event.astype(np.int64),
        )

    def start(self, outcome: Outcome, offset: Floats, weight: Floats) -> Floats:
        return np.zeros(0)

    def order(self, outcome: Outcome) -> Integers:
        return np.lexsort((outcome.columns[:, 1], -outcome.columns[:, 0]))

    def layout(self, outcome: Outcome) -> Layout:
        return Layout(n_constants=2, n_lines=3 if outcome.constants[-1] else 2, n_parameters=1)

    def distribution(self, outcome: Outcome, weight: Floats, eta: Floats) -> Distribution:
        centre = float(eta.mean())
        baseline = breslow(outcome, weight, np.exp(centre - eta - outcome.shift))
        return _ProportionalHazards(outcome, np.zeros(0), centre, baseline)

    @property
    def predmob_family(self) -> str | None:
        return "weibull"

    def log_likelihood(self, outcome: Outcome, weight: Floats, loss: float, scale: float) -> float:
        # The risk sets' sums were scaled with the weights.
        return -(loss + np.log(scale) * (weight @ outcome.columns[:, 1])) * scale

    def arm_information(
        self, outcome: Outcome, weight: Floats, treated: Floats, eta_by_arm: Floats
    ) -> Floats:
        """The probability of an event before censoring, by Breslow's estimates."""
        centre = eta_by_arm.mean()
        observed = np.where(treated == 1, eta_by_arm[:, 1], eta_by_arm[:, 0])
        events = breslow(outcome, weight, np.exp(centre - observed))
        censorings = breslow(outcome, weight, np.ones(weight.size), censoring=True)
        levels = -np.log1p(-(np.arange(_CENSORING_POINTS) + 0.5) / _CENSORING_POINTS)
        ends = np.append(censorings.times, np.inf)[np.searchsorted(censorings.cumulative, levels)]
        risk = np.exp(centre - eta_by_arm)
        spared = sum((np.exp(-hazard * risk) for hazard in events.at(ends)), np.zeros(risk.shape))
        return np.maximum(1 - spared / _CENSORING_POINTS, 1e-12)
