"""The errors of predicted survival, when follow-up is censored or starts late.

The error of S(t | x) is minus S(t | x) times the integral up to t of dM / P(at risk | x), where M
is the martingale residual. See Robins and Rotnitzky (1992). Time is cut into intervals, so that
memory stays linear.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from tauforest.checks import Flags, Floats
from tauforest.families.distribution import Distribution
from tauforest.families.registry import read_outcome
from tauforest.families.survival import breslow
from tauforest.inputs.sample import Sample
from tauforest.learners.nuisances import cross_fit_chance

_INTERVALS = 64  # of equal length, and as many with equal numbers of patients leaving
_LEAST_CENSORED = 20  # rows, for a model with covariates
_LEAST_FOLLOWED = 0.02  # chances below these limits are raised, so that no one row dominates
_LEAST_AT_RISK = 0.001


def censoring_risk(sample: Sample, seed: int, n_threads: int) -> Floats:
    """(n,): each row's relative hazard of being censored, from a cross-fitted Cox model."""
    outcome = sample.outcome
    censored = (outcome.cause == 0) & sample.used
    # Those who are followed until the last time tell nothing about who leaves early.
    if np.sum(censored & (outcome.values < outcome.values[sample.used].max())) < _LEAST_CENSORED:
        return np.ones(sample.n)
    times = {"time": outcome.values, "event": censored, "entry": outcome.entry.clip(0)}
    reverse = replace(sample, outcome=read_outcome(pd.DataFrame(times), "cox"))
    eta = cross_fit_chance(reverse, seed, n_threads)
    return np.exp(eta.mean() - eta)


@dataclass(frozen=True)
class SurvivalUntil:
    """Predictions and errors at one time. An area is the restricted mean survival."""

    time: float
    survival: Floats  # (n, arms)
    area: Floats  # (n, arms)
    integral: Floats  # (n,)
    error: Floats  # (n,): of the survival in the row's own arm
    area_error: Floats  # (n,)


def survival_until(
    sample: Sample, model: Distribution, eta_by_arm: Floats, risk: Floats, times: Sequence[float]
) -> Iterator[SurvivalUntil]:
    """The state at each of the rising `times`. None depends on which others are asked for.

    `eta_by_arm` is (n, arms), and `risk` comes from `censoring_risk`.
    """
    table = _LifeTable(sample, model, eta_by_arm, risk)
    ones, zeros = np.ones(eta_by_arm.shape), np.zeros(sample.n)
    state = SurvivalUntil(-1.0, ones, 0 * ones, zeros, zeros, zeros)  # an event can be at time 0
    edges = _edges(sample.outcome.values[sample.used])
    for time in times:
        for edge in edges[(state.time < edges) & (edges < time)]:
            state = table.step(state, edge)
        yield table.step(state, time)


def _edges(times: Floats) -> Floats:
    shares = np.linspace(0, 1, _INTERVALS + 1)
    quantiles, counts = np.unique(np.quantile(times, shares, method="lower"), return_counts=True)
    # Curves jump where many times are tied, and an area must not smooth over the jump.
    before_ties = np.nextafter(quantiles[counts > 1], 0)
    return np.unique([*(shares * times.max()), *quantiles, *before_ties])


class _LifeTable:
    """Carries a `SurvivalUntil` across one interval."""

    def __init__(
        self, sample: Sample, model: Distribution, eta_by_arm: Floats, risk: Floats
    ) -> None:
        outcome = sample.outcome
        self.sample, self.model, self.eta_by_arm, self.risk = sample, model, eta_by_arm, risk
        self.own = np.arange(sample.n), sample.treatment.arm
        self.time, self.entry = outcome.values, outcome.entry.clip(0)
        self.censoring = breslow(outcome, sample.weight, risk, censoring=True)
        self.at_exit = self._survival(eta_by_arm[self.own], self.time)
        at_entry = self._survival(eta_by_arm[self.own], self.entry)
        self.at_entry = np.where(self.entry > 0, at_entry, 1.0)

    def step(self, state: SurvivalUntil, last: float) -> SurvivalUntil:
        first, survival = state.time, self._survival(self.eta_by_arm, np.array([last]))
        before, after = state.survival[self.own], survival[self.own]
        present = (self.time > first) & (self.entry <= last)
        died = present & (self.sample.outcome.cause == 1) & (self.time <= last)
        # As in a life table: the risk up to the interval's end, or up to a censoring within it.
        reached = np.where(died, after, np.maximum(after, self.at_exit))
        residual = present * (died - 1 + reached / np.minimum(before, self.at_entry))

        at_first = self.censoring.at(first)
        midway = (at_first + self.censoring.at(last, before=True)) / 2
        followed = np.exp(-self.risk * midway).clip(_LEAST_FOLLOWED)
        entered = self._entered(present, before * np.exp(-self.risk * at_first))
        integral = state.integral + residual / (after * (followed * entered).clip(_LEAST_AT_RISK))
        error, width = -after * integral, last - max(first, 0)
        area = state.area + width * (state.survival + survival) / 2
        area_error = state.area_error + width * (state.error + error) / 2
        return SurvivalUntil(last, survival, area, integral, error, area_error)

    def _survival(self, eta: Floats, times: Floats) -> Floats:
        return self.model.above(eta, times).clip(1e-12)

    def _entered(self, present: Flags, expected: Floats) -> Floats:
        """Per row, its arm's number at risk over the number expected: late entry lowers it."""
        if not self.entry.any():
            return np.ones(present.size)
        arm, weight = self.sample.treatment.arm, self.sample.weight
        return (np.bincount(arm, weight * present) / np.bincount(arm, weight * expected))[arm]
