"""For how long the data can speak of both strategies."""

import numpy as np

from tauforest.checks import Flags, Floats, Integers
from tauforest.families.survival import sum_from
from tauforest.inputs.intervals import Patients
from tauforest.inputs.limits import MIN_COUNT
from tauforest.trials.expansion import Entrants
from tauforest.trials.weights import Steps

_LEAST_FOLLOWED = 0.1  # the chance of not being lost, down to which a time is within reach
#: Who still follows a strategy must be this share of its patients, within these limits.
_SHARE_NEEDED, _NEEDED = 0.05, (MIN_COUNT, 20)
_LEAST_STOOD_FOR = 1 / 3  # of `Steps.stood_for`


def reach_of(patients: Patients, opened: Integers) -> Integers:
    """(n,): the longest follow-up, in ticks, that trials opened at these times can have."""
    is_lost, ones = patients.event == 0, np.ones(patients.ends.size)
    times, counts = np.unique(patients.ends[is_lost], return_counts=True)
    at_risk = sum_from(patients.ends - ~is_lost, ones, times) - sum_from(
        patients.enters, ones, times
    )
    hazard = np.cumsum(-np.log1p(-counts / (at_risk + 1e-9)))
    so_far = np.append(0, hazard)[np.searchsorted(times, opened, "right")]
    last = np.append(times, patients.ends.max())
    return last[np.searchsorted(hazard, so_far - np.log(_LEAST_FOLLOWED), "right")] - opened


def effective_patients(entrants: Entrants, steps: Steps, weight: Floats) -> Floats:
    """(arms, steps): how many patients of equal weight are worth those followed to a step's end."""
    sizes = np.zeros((2, steps.closing.shape[1]))
    for arm, m in np.ndindex(sizes.shape):
        rows = (entrants.arm == arm) & ~steps.has_event[:, m]
        totals = np.bincount(entrants.patient[rows], (weight * steps.closing[:, m])[rows])
        sizes[arm, m] = totals.sum() ** 2 / (totals @ totals + 1e-300)
    return sizes


def _needed(entrants: Entrants, in_arm: Flags) -> int:
    return int(np.clip(_SHARE_NEEDED * np.unique(entrants.patient[in_arm]).size, *_NEEDED))


def longest_by_count(entrants: Entrants, follow_up: Integers) -> int:
    """The last tick after a decision at which enough patients still follow each strategy."""
    lasts = []
    for in_arm in (entrants.arm == 0, entrants.arm == 1):
        by_patient = np.zeros(entrants.patient.max() + _NEEDED[1], np.int64)
        np.maximum.at(by_patient, entrants.patient[in_arm], follow_up[in_arm])
        lasts.append(np.sort(by_patient)[-_needed(entrants, in_arm)])
    return int(min(lasts))


def longest_by_weight(entrants: Entrants, steps: Steps, edges: Integers, effective: Floats) -> int:
    """The last edge up to which the weights rest on enough patients, and make up for the rest.

    They stand for all who are at risk, unless some kinds of patient never keep to the strategy.
    """
    needed = np.array([[_needed(entrants, entrants.arm == arm)] for arm in (0, 1)])
    holds = ((steps.stood_for >= _LEAST_STOOD_FOR) & (effective >= needed / 2)).all(axis=0)
    return int(edges[np.logical_and.accumulate(holds).sum()])
