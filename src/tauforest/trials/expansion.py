"""Which patients enter which trials, in which arm, and when they depart from its strategy."""

import math
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from tauforest.checks import Flags, Integers
from tauforest.errors import InputError
from tauforest.inputs.histories import Histories
from tauforest.inputs.target_trial import TargetTrial
from tauforest.inputs.ticks import NEVER
from tauforest.trials.periods import AtRisk, Stretches, grid_of

_USUAL_PERIODS = 24  # at most, unless the starts share a few times
_MOST_PERIODS = 100_000
#: A patient's trials overlap, so a sample of those without a start says nearly as much as all. It
#: has so many for each patient, within these limits.
_CONTROLS_PER_PATIENT, _CONTROLS = 5, (3_000, 250_000)


@dataclass(frozen=True)
class Entrants:
    """n patient-trials, by patient and time. Times are in ticks."""

    patient: Integers
    arm: Integers
    enrolled: Integers  # when the covariates are taken
    opened: Integers  # when follow-up starts, which is later only at a landmark
    departs: Integers  # when the strategy is left, or `NEVER`

    def take(self, rows: Flags | Integers) -> Self:
        """Some of them."""
        return replace(self, **{name: values[rows] for name, values in vars(self).items()})

    def in_order(self) -> Self:
        """By patient, time and arm."""
        return self.take(np.lexsort((self.arm, self.opened, self.patient)))


def untreated_time(histories: Histories, trial: TargetTrial) -> Stretches:
    """The stretches in which treatment could have started."""
    patients = histories.patients
    starts = patients.began < NEVER
    at_risk = AtRisk(patients.enters, np.minimum(patients.began, patients.ends), starts)
    grid = grid_of(patients.began[starts & (patients.began >= patients.enters)], _USUAL_PERIODS)
    if trial.period is not None:
        count = math.ceil(float(histories.clock.times(grid[-1])) / trial.period) + 2
        if count > _MOST_PERIODS:
            raise InputError(
                f"There would be {count:,} periods, and the limit is {_MOST_PERIODS:,}. Choose a "
                "longer period."
            )
        grid = np.unique(histories.clock.ticks(trial.period * np.arange(count)))
    return Stretches.cut(histories, at_risk, grid)


def expand(
    histories: Histories, untreated: Stretches, trial: TargetTrial, random: np.random.Generator
) -> Entrants:
    """All patient-trials of this protocol."""
    is_eligible = histories.eligible[histories.visit_at(untreated.patient, untreated.opens)]
    if trial.is_sequential:
        return _at_each_decision(histories, untreated, is_eligible, trial, random)
    patient, first = np.unique(untreated.patient[is_eligible], return_index=True)
    enrolled, clock = untreated.opens[is_eligible][first], histories.clock
    began, ends = histories.patients.began[patient], histories.patients.ends[patient]
    if trial.landmark is not None:
        landmark, never = np.full(patient.size, clock.ticks(trial.landmark)), 0 * patient + NEVER
        everyone = Entrants(patient, 1 * (began <= landmark), enrolled, landmark, never)
        return everyone.take((enrolled <= landmark) & (landmark + 1 < ends))
    # Each patient is copied into both strategies, and follows each for as long as the data do.
    deadline = enrolled + clock.ticks(trial.grace or 0)
    departs = np.append(began, np.where(began <= deadline, NEVER, deadline))
    patient, enrolled = np.tile(patient, 2), np.tile(enrolled, 2)
    return Entrants(patient, np.repeat([0, 1], began.size), enrolled, enrolled, departs).in_order()


def _at_each_decision(
    histories: Histories,
    untreated: Stretches,
    is_eligible: Flags,
    trial: TargetTrial,
    random: np.random.Generator,
) -> Entrants:
    """A starter's trial opens at the very time of the start, so no time is immortal.

    The others' opens as far into their stretch as that of a starter of the same stratum, drawn at
    random. A stratum in which nobody starts has no trial.
    """
    strata, waited = untreated.strata(histories), untreated.closes - untreated.opens
    starters = np.flatnonzero(is_eligible & (untreated.at_opening | untreated.within))
    starters = starters[np.argsort(strata[starters], kind="stable")]
    counts = np.bincount(strata[starters], minlength=strata.max(initial=0) + 1)
    others = np.flatnonzero(is_eligible & (counts[strata] > 0))
    drawn = (counts.cumsum() - counts)[strata[others]] + random.integers(counts[strata[others]])
    wait = waited[starters[drawn]]
    others, wait = (values[wait < waited[others]] for values in (others, wait))

    rows, arm = np.append(others, starters), np.repeat([0, 1], [others.size, starters.size])
    patient, opened = (
        untreated.patient[rows],
        untreated.opens[rows] + np.append(wait, waited[starters]),
    )
    departs = np.where(arm, histories.patients.stopped[patient], histories.patients.began[patient])
    if trial.kind == "start":
        departs[:] = NEVER
    return Entrants(patient, arm, opened, opened, departs).in_order()


def thinned(entrants: Entrants, random: np.random.Generator) -> tuple[Entrants, float]:
    """All starters and an even sample of the others, with the share of those that is kept."""
    controls = np.flatnonzero(entrants.arm == 0)
    most = np.clip(_CONTROLS_PER_PATIENT * np.unique(entrants.patient).size, *_CONTROLS)
    if controls.size <= most:
        return entrants, 1.0
    # One from each run of neighbours, which spreads them over patients and over time.
    bounds = np.arange(most + 1) * controls.size // most
    is_kept = entrants.arm == 1
    is_kept[controls[random.integers(bounds[:-1], bounds[1:])]] = True
    return entrants.take(is_kept), float(most / controls.size)
