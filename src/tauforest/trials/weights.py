"""Running weights: one over the chance of having kept to the strategy, and of still being seen."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from tauforest.checks import Flags, Floats, Integers
from tauforest.inputs.histories import Histories
from tauforest.inputs.target_trial import TargetTrial
from tauforest.inputs.ticks import NEVER
from tauforest.trials.expansion import Entrants
from tauforest.trials.grace import Grace
from tauforest.trials.hazards import Hazard, Modeller
from tauforest.trials.periods import AtRisk, Stretches, grid_of

_MOST_PERIODS = 12  # of the hazards of stopping and of loss
_LEAST_BOUND = 3.0  # on a weight, as a multiple of its arm's mean
_LARGEST_LOG = 30.0
_LEAST_SHARE = 0.1  # by which weights are scaled; long before that, no estimate is given


class Steps(NamedTuple):
    """Bounded running weights, (n, steps). They are 0 where a row is not followed."""

    opening: Floats  # at a step's start, before treatment is chosen there
    during: Floats  # on average over the row's part of the step
    closing: Floats  # at its end, before anybody is lost there; or at the row's event
    has_event: Flags
    #: (arms, steps): the share of those at risk that the weights stood for before they were scaled.
    stood_for: Floats


@dataclass(frozen=True)
class Weights:
    """Those of n entrants. Each hazard is fitted once, if the strategy needs it."""

    modeller: Modeller
    untreated: Stretches
    trial: TargetTrial
    entrants: Entrants

    def in_steps(self, edges: Integers, reach: Integers) -> Steps:
        """`edges` are the ticks since a trial opened at which steps begin and end.

        In each arm and step, the weights are scaled to add up to what they did before it. So all
        that is said of those who left rests on patients whose errors count in the variance.
        """
        entrants, patients = self.entrants, self._histories.patients
        ends, departs = patients.ends[entrants.patient], entrants.departs
        leaves = np.minimum(ends, departs)
        had_event = (patients.event[entrants.patient] > 0) & (ends <= departs)
        shape = entrants.arm.size, edges.size - 1
        zeros = np.zeros((3, *shape))
        steps = Steps(zeros[0], zeros[1], zeros[2], zeros[0] > 0, np.zeros((2, shape[1])))
        steps.opening[:, 0] = 1.0
        for m in range(shape[1]):
            rows = np.flatnonzero(steps.opening[:, m])
            patient, arm = entrants.patient[rows], entrants.arm[rows]
            start, stop = entrants.opened[rows] + edges[m], entrants.opened[rows] + edges[m + 1]
            until = np.minimum(leaves[rows], stop)
            steps.has_event[rows, m] = event = had_event[rows] & (leaves[rows] <= stop)
            closing = self._before(rows, until) * (event | (leaves[rows] >= stop))
            bound, counted = (
                _bounds(steps.opening[rows, m], closing > 0, arm),
                patients.weight[patient],
            )
            bounded, in_reach = np.minimum(closing, bound), counted * (reach[rows] >= edges[m + 1])
            steps.stood_for[:, m] = share = _share(bounded, steps.opening[rows, m], arm, in_reach)
            steps.closing[rows, m] = bounded = bounded / share[arm]
            during = [self._before(rows, start + (until - start) * k // 8) for k in (1, 3, 5, 7)]
            steps.during[rows, m] = np.minimum(during, bound).mean(axis=0) / share[arm]
            if m + 1 < shape[1]:
                kept = np.exp(self._loss.between(patient, stop, stop + 1))
                opening = np.minimum(closing * kept, bound) * (~event & (ends[rows] > stop))
                in_reach = counted * (reach[rows] > edges[m + 1])
                share = _share(opening, bounded * ~event, arm, in_reach)
                steps.opening[rows, m + 1] = opening / share[arm]
        return steps

    def chance_in_time(self) -> Floats:
        """(n,): at enrolment, that of starting within the grace period or by the landmark."""
        return self._grace.chance(self.entrants.patient, self.entrants.enrolled)

    def at_landmark(self) -> Floats:
        """(n,): what makes a start by the landmark independent of covariates since entry."""
        patient, arm, enrolled = self.entrants.patient, self.entrants.arm, self.entrants.enrolled
        after = self.entrants.opened + 1
        waited = self._starting.between(patient, enrolled, after)
        logs = np.where(arm, self._grace.log_weight(patient, enrolled, after), waited)
        logs += self._loss.between(patient, enrolled + 1, after)
        weight = np.exp(logs.clip(-_LARGEST_LOG, _LARGEST_LOG))
        for_all = arm.size / np.bincount(arm)[arm]  # each arm is to stand for everyone
        weight = np.minimum(weight, _bounds(for_all, weight > 0, arm))
        return weight * (np.bincount(arm) / np.bincount(arm, weight))[arm]

    def _before(self, rows: Integers, tick: Integers) -> Floats:
        """Just before these ticks, for rows that have been followed so far."""
        entrants, kind = self.entrants.take(rows), self.trial.kind
        logs = self._loss.between(entrants.patient, entrants.opened + 1, tick)
        for arm in (0, 1) if kind in ("sustained", "grace") else ():
            own = entrants.arm == arm
            patient, opened = entrants.patient[own], entrants.opened[own]
            if kind == "sustained":  # the choice at the opening is left to the propensity
                departing = self._stopping if arm else self._starting
                logs[own] += departing.between(patient, opened + 1, tick[own])
            elif arm:
                logs[own] += self._grace.log_weight(patient, opened, tick[own])
            else:
                logs[own] += self._starting.between(patient, opened, tick[own])
        return np.exp(logs.clip(-_LARGEST_LOG, _LARGEST_LOG))

    @property
    def _histories(self) -> Histories:
        return self.modeller.histories

    @cached_property
    def _starting(self) -> Hazard:
        stretches = self.untreated
        return Hazard.fit(
            self.modeller, stretches, stretches.strata(self._histories), stretches.opens
        )

    @cached_property
    def _stopping(self) -> Hazard:
        patients = self._histories.patients
        began, stops = np.maximum(patients.began, patients.enters), patients.stopped < NEVER
        at_risk = AtRisk(began, np.minimum(patients.stopped, patients.ends), stops)
        grid = grid_of(patients.stopped[stops], _MOST_PERIODS)
        stretches = Stretches.cut(self._histories, at_risk, grid)
        chosen_at = np.where(stretches.opens > began[stretches.patient], stretches.opens, -1)
        return Hazard.fit(self.modeller, stretches, stretches.strata(self._histories), chosen_at)

    @cached_property
    def _loss(self) -> Hazard:
        """Whoever is lost at a time has no visit then, so only the history before it counts."""
        patients = self._histories.patients
        lost = (patients.event == 0) & (patients.ends < patients.ends.max() - 1)
        stretches = followed_time(self._histories, lost)
        period, opens = stretches.period, stretches.opens
        can_be_lost = (opens == stretches.grid[period]) & (
            opens > patients.enters[stretches.patient]
        )
        return Hazard.fit(self.modeller, stretches, period, np.where(can_be_lost, opens - 1, -1))

    @cached_property
    def _grace(self) -> Grace:
        deadline = np.zeros(self._histories.patients.ends.size, np.int64)
        allowed = self._histories.clock.ticks(self.trial.grace or 0)
        deadline[self.entrants.patient] = self.entrants.opened + allowed
        return Grace.until(deadline, self._starting, self._histories)


def followed_time(histories: Histories, changed: Flags) -> Stretches:
    """All of follow-up, for a change that ends it. A new stretch knows of any new treatment."""
    patients = histories.patients
    after = (
        np.where(t + 1 < patients.ends, t + 1, NEVER) for t in (patients.began, patients.stopped)
    )
    grid = grid_of(patients.ends[changed], _MOST_PERIODS)
    return Stretches.cut(histories, AtRisk(patients.enters, patients.ends, changed), grid, *after)


def _share(after: Floats, before: Floats, arm: Integers, counted: Floats) -> Floats:
    """(arms,): the total of the weights `after` over that of those `before`."""
    totals = [np.bincount(arm, counted * weight, 2) + 1e-9 for weight in (after, before)]
    return (totals[0] / totals[1]).clip(_LEAST_SHARE, 1 / _LEAST_SHARE)


def _bounds(before: Floats, is_left: Flags, arm: Integers) -> Floats:
    """(m,): none of the k rows that are left in an arm may weigh over sqrt(k) times their mean.

    That is the rule of Ionides (2008). The mean is what it should be, given the weights `before`.
    """
    counts = np.bincount(arm, is_left, 2).clip(1)
    means = np.bincount(arm, before, 2) / counts
    return (means * np.maximum(np.sqrt(counts), _LEAST_BOUND))[arm]
