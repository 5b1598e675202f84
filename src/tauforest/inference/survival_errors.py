"""The errors of predicted survival or incidence, when follow-up is censored or starts late.

The error of S(t | x) is minus S(t | x) times the integral up to t of dM / P(at risk | x), where M
is the martingale residual. See Robins and Rotnitzky (1992). For the incidence F of one cause, it is
the integral of (dM1 - (F(t) - F(s)) / S(s) dM) / P(not censored | x), where M1 is that cause's
residual (Ozenne, Scheike, Stærk and Gerds 2020). Time is cut into intervals, so that memory stays
linear.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from tauforest.checks import Flags, Floats, Integers
from tauforest.families.distribution import Distribution
from tauforest.families.outcome import Outcome
from tauforest.families.survival import breslow
from tauforest.inference.incidence import share_of_first, survival_by_cause
from tauforest.inputs.study import Study
from tauforest.learners.nuisances import cross_fit_chance

_INTERVALS = 64  # of equal length, and as many with equal numbers of patients leaving
_LEAST_CENSORED = 20  # rows, for a model with covariates
_LEAST_FOLLOWED = 0.02  # chances below these limits are raised, so that no one row dominates
_LEAST_AT_RISK = 0.001


def censoring_risk(study: Study, seed: int, n_threads: int) -> Floats | None:
    """(n,): each row's relative hazard of being censored, from a cross-fitted Cox model.

    None for an outcome that is no time, and for an emulated trial, which has models of its own.
    """
    if not study.outcome.is_time or study.followed is not None:
        return None
    outcome = _of_any_cause(study)
    censored = (outcome.cause == 0) & study.used
    # Those who are followed until the last time tell nothing about who leaves early.
    if np.sum(censored & (outcome.values < outcome.values[study.used].max())) < _LEAST_CENSORED:
        return np.ones(study.n)
    times = {"time": outcome.values, "event": censored, "entry": outcome.entry.clip(0)}
    reverse = study.with_outcome(pd.DataFrame(times), "cox")
    eta = cross_fit_chance(reverse, seed, n_threads)
    return np.exp(eta.mean() - eta)


def _of_any_cause(study: Study) -> Outcome:
    """The outcome's times, with an event of any cause as the event."""
    events = [outcome.cause == 1 for outcome in [study.outcome, *study.competing]]
    return replace(study.outcome, cause=np.any(events, axis=0).astype(np.int64))


@dataclass(frozen=True)
class State:
    """Predictions and errors at one time. The curve is survival, or else cumulative incidence."""

    time: float
    by_cause: Floats  # (causes, n, treatments): see `survival_by_cause`
    curve: Floats  # (n, treatments)
    area: Floats  # (n, treatments): under the curve
    integral: Floats  # (n,)
    of_cause: Floats  # (n,): what the error of the incidence has beside that integral
    error: Floats  # (n,): of the curve under the row's own treatment
    area_error: Floats  # (n,)


def _edges(times: Floats) -> Floats:
    shares = np.linspace(0, 1, _INTERVALS + 1)
    quantiles, counts = np.unique(np.quantile(times, shares, method="lower"), return_counts=True)
    # Curves jump where many times are tied, and an area must not smooth over the jump.
    before_ties = np.nextafter(quantiles[counts > 1], 0)
    return np.unique([*(shares * times.max()), *quantiles, *before_ties])


class LifeTable:
    """Carries predictions and their errors through time. Its arguments are an `OutcomeModel`'s."""

    def __init__(
        self,
        study: Study,
        models: list[Distribution],
        etas: list[Floats],
        own: Integers,
        risk: Floats,
    ) -> None:
        outcome = _of_any_cause(study)
        self.study, self.models, self.etas, self.risk = study, models, etas, risk
        self.own, self.is_incidence = (np.arange(study.n), own), outcome.label is not None
        self.time, self.entry, self.event = (
            outcome.values,
            outcome.entry.clip(0),
            outcome.cause == 1,
        )
        self.censoring = breslow(outcome, study.weight, risk, censoring=True)
        self.at_exit, at_entry = (
            survival_by_cause(models, [eta[self.own] for eta in etas], times).prod(axis=0)
            for times in (self.time, self.entry)
        )
        self.at_entry = np.where(self.entry > 0, at_entry, 1.0)

    def until(self, times: Sequence[float]) -> Iterator[State]:
        """The state at each of the rising `times`. None depends on which others are asked for."""
        ones, zeros = np.ones(np.shape(self.etas)), np.zeros(self.study.n)
        curve = ones[0] - self.is_incidence
        state = State(-1.0, ones, curve, 0 * curve, *[zeros] * 4)  # an event can be at time 0
        edges = _edges(self.time[self.study.used])
        for time in times:
            for edge in edges[(state.time < edges) & (edges < time)]:
                state = self._step(state, edge)
            yield self._step(state, time)

    def _step(self, state: State, last: float) -> State:
        first, by_cause = state.time, survival_by_cause(self.models, self.etas, np.array([last]))
        earlier, survival = state.by_cause.prod(axis=0), by_cause.prod(axis=0)
        before, after = earlier[self.own], survival[self.own]
        present = (self.time > first) & (self.entry <= last)
        died = present & self.event & (self.time <= last)
        # As in a life table: the risk up to the interval's end, or up to a censoring within it.
        reached = np.where(died, after, np.maximum(after, self.at_exit))
        expected = present * (1 - reached / np.minimum(before, self.at_entry))

        at_first = self.censoring.at(first)
        midway = (at_first + self.censoring.at(last, before=True)) / 2
        followed = np.exp(-self.risk * midway).clip(_LEAST_FOLLOWED)
        entered = self._entered(present, before * np.exp(-self.risk * at_first))
        watched = (followed * entered).clip(_LEAST_AT_RISK)
        added = (died - expected) / (after * watched)
        integral, of_cause = state.integral + added, state.of_cause
        if self.is_incidence:
            share = share_of_first(state.by_cause, by_cause)
            curve = state.curve + (earlier - survival) * share
            residual = (died & (self.study.outcome.cause == 1)) - expected * share[self.own]
            of_cause = of_cause + residual / watched + added * curve[self.own]
        else:
            curve = survival
        error, width = of_cause - curve[self.own] * integral, last - max(first, 0)
        area = state.area + width * (state.curve + curve) / 2
        area_error = state.area_error + width * (state.error + error) / 2
        return State(last, by_cause, curve, area, integral, of_cause, error, area_error)

    def _entered(self, present: Flags, expected: Floats) -> Floats:
        """Per row, its arm's number at risk over the number expected: late entry lowers it."""
        if not self.entry.any():
            return np.ones(present.size)
        arm, weight = self.study.treatment.arm, self.study.weight
        return (np.bincount(arm, weight * present) / np.bincount(arm, weight * expected))[arm]
