"""Weights for starting within a grace period, at a time like that of similar patients who did.

Let p be a patient's chance of starting by the deadline, as it stands now. The strategy multiplies
their hazard of starting by 1 / p. Whoever starts then gains the weight 1 / p, and whoever waits
loses weight as p falls, until they have none at the deadline. So nobody has to stand in for those
who would start on the very last day (see Webster-Clark and others, arXiv:2404.15073).
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from tauforest.checks import Floats, Integers
from tauforest.families.survival import sum_from
from tauforest.inputs.histories import Histories
from tauforest.inputs.ticks import NEVER
from tauforest.trials.hazards import Hazard

_LEAST_CHANCE = 1e-9


@dataclass(frozen=True)
class Grace:
    """The arrays have an entry for each stretch of `starting`."""

    starting: Hazard
    began: Integers  # for each patient
    remaining: Floats  # the hazard that is expected after its opening, up to the deadline
    before_each: Floats  # the sum of the earlier stretches' log weights, over all patients

    @classmethod
    def until(cls, deadline: Integers, starting: Hazard, histories: Histories) -> Self:
        """With a deadline for each patient."""
        stretches = starting.stretches
        due, opens = deadline[stretches.patient], stretches.opens
        period_ends = np.append(stretches.grid[1:], NEVER)[stretches.period]
        remaining = starting.per_tick * (np.minimum(period_ends, due) - opens).clip(0)
        # For later periods, the patient is taken to stay as likely to start as now.
        later = _cohorts_hazard(histories, due + 1) - _cohorts_hazard(histories, period_ends)
        now = starting.at_opening + starting.per_tick * (period_ends - opens)
        strata = stretches.strata(histories)
        usual = np.bincount(strata, now) / np.bincount(strata).clip(1)
        remaining += later.clip(0) * (now + 1e-300) / (usual[strata] + 1e-300)
        grace = cls(starting, histories.patients.began, remaining, np.zeros(opens.size))
        whole = grace._waiting(np.arange(opens.size), np.maximum(stretches.closes, opens + 1))
        return cls(starting, grace.began, remaining, whole.cumsum() - whole)

    def log_weight(self, patient: Integers, enrolled: Integers, tick: Integers) -> Floats:
        """Just before this tick, for patients who have started by the deadline or still may."""
        stretches, began = self.starting.stretches, self.began[patient]
        first = stretches.containing(patient, enrolled)
        k = stretches.containing(patient, np.minimum(tick, began))
        own = np.where(began < tick, -self._log_chance_at_opening(k), self._waiting(k, tick))
        return self.before_each[k] - self.before_each[first] + own

    def chance(self, patient: Integers, enrolled: Integers) -> Floats:
        """Of starting by the deadline, as it stood at enrolment."""
        k = self.starting.stretches.containing(patient, enrolled)
        return np.exp(self._log_chance_at_opening(k))

    def _waiting(self, k: Integers, tick: Integers) -> Floats:
        passed = tick - self.starting.stretches.opens[k]
        left = _log_chance(self.remaining[k] - self.starting.per_tick[k] * passed)
        return (left - self._log_chance_at_opening(k)) * (passed > 0)

    def _log_chance_at_opening(self, k: Integers) -> Floats:
        return _log_chance(self.remaining[k] + self.starting.at_opening[k])


def _log_chance(hazard: Floats) -> Floats:
    return np.log(-np.expm1(-hazard.clip(_LEAST_CHANCE)))


def _cohorts_hazard(histories: Histories, tick: Integers) -> Floats:
    """Nelson and Aalen's cumulative hazard of starting, just before these times."""
    patients = histories.patients
    is_new = patients.began >= patients.enters
    began, enters = patients.began[is_new], patients.enters[is_new]
    times, counts = np.unique(began[began < NEVER], return_counts=True)
    leaves, ones = np.minimum(began, patients.ends[is_new] - 1), np.ones(began.size)
    at_risk = sum_from(leaves, ones, times) - sum_from(enters - 1, ones, times)
    hazard = -np.log1p(-counts / (at_risk + 0.5))
    return np.append(0, hazard.cumsum())[np.searchsorted(times, tick)]
