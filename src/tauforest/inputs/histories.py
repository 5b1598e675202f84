"""Patients' covariates and treatment over time, checked. Trials are emulated from these."""

import copy
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from tauforest.checks import Flags, Floats, Integers
from tauforest.inputs import guards
from tauforest.inputs.covariates import DECISION_TIME, Encoding
from tauforest.inputs.draft import PATIENT, Draft
from tauforest.inputs.immortal_time import refuse_records_of_the_treated
from tauforest.inputs.intervals import Intervals, Patients, leave_out_later_rows
from tauforest.inputs.problems import TableError
from tauforest.inputs.ticks import NEVER, Clock, keys


@dataclass(frozen=True)
class Histories:
    """A *visit* is a patient's entry, or a later time at which a covariate or eligibility changes.

    The arrays have an entry for each visit, in the order of their `keys`.
    """

    clock: Clock
    patients: Patients
    encoding: Encoding
    patient: Integers
    tick: Integers
    x: Floats
    eligible: Flags
    source: Integers  # the position of its row in the input

    @classmethod
    def read(cls, draft: Draft) -> Self:
        """From a draft whose roles are read. Raises TableError, which names any faulty row."""
        leave_out_later_rows(draft)
        guards.apply(draft, guards.READING)
        if DECISION_TIME in draft.covariates:
            draft.problems.append(f"The name {DECISION_TIME!r} is taken. Rename that column.")
        intervals = Intervals(draft.everyone())
        patients = intervals.patients()
        _judge_at_entry(draft, intervals, patients)
        if draft.problems:
            raise TableError(*draft.problems)

        encoding, order = Encoding.learn(draft.covariates), intervals.order
        x = _carried_forward(encoding.encode(draft.covariates)[order], intervals.is_first)
        eligible = intervals.column("eligible", 1) == 1
        is_visit = intervals.is_first.copy()
        for values in [eligible, *x.T]:
            is_visit[1:] |= (values[1:] != values[:-1]) & ~np.isnan(values[1:])
        source = np.flatnonzero(draft.in_use)[order]
        by_row = intervals.patient, intervals.start, x, eligible, source
        by_visit = by_row if is_visit.all() else (values[is_visit] for values in by_row)
        return cls(intervals.clock, patients, encoding, *by_visit)

    @cached_property
    def keys(self) -> Integers:
        """Of the visits."""
        return keys(self.patient, self.tick)

    @cached_property
    def changing(self) -> Integers:
        """The covariates that change within any patient."""
        is_later = self.patient[1:] == self.patient[:-1]
        changes = (is_later & (x[1:] != x[:-1]) & ~np.isnan(x[1:]) for x in self.x.T)
        return np.flatnonzero([*map(np.any, changes)])

    def visit_at(self, patient: Integers, tick: Integers) -> Integers:
        """The position of each patient's latest visit at or before this time."""
        return np.searchsorted(self.keys, keys(patient, tick), "right") - 1

    def known_at(self, patient: Integers, tick: Integers) -> Floats:
        """(m, columns): the history on which treatment is chosen at these moments.

        That is the covariates, the values that they had before the latest visit, the time, the time
        since that visit, and the treatment so far.
        """
        visit, patients = self.visit_at(patient, tick), self.patients
        earlier = visit - (self.tick[visit] > patients.enters[patient])
        since = [tick, tick - self.tick[visit], (tick - patients.began[patient]).clip(0)]
        so_far = [patients.began[patient] < tick, patients.stopped[patient] < tick]
        before = self.x[earlier[:, None], self.changing]
        return np.column_stack([self.x[visit], before, *map(self.clock.times, since), *so_far])

    @cached_property
    def history_encoding(self) -> Encoding:
        """Of the columns of `known_at`."""
        columns, encoding = [*range(self.x.shape[1]), *self.changing], self.encoding
        levels = [encoding.levels[j] for j in columns] + [None] * 5
        ordered = [encoding.ordered[j] for j in columns] + [False] * 5
        return Encoding([str(k) for k in range(len(levels))], levels, ordered)


def _judge_at_entry(draft: Draft, intervals: Intervals, patients: Patients) -> None:
    """Applies the usual guards to each patient's first row, with all that came of the patient.

    A covariate that tells there who will be treated, or how follow-up ends, is from the future.
    """
    if draft.problems:
        return
    first = draft.rows.index[draft.in_use][intervals.order[intervals.is_first]]
    fate = {
        "treatment": 1.0 * (patients.began < NEVER),
        "time": intervals.clock.times(patients.ends),
        "event": patients.event.astype(float),
        PATIENT: np.arange(first.size),
    }
    at_entry = copy.copy(draft)
    at_entry.rows = draft.rows.filter(["cluster", "weights"]).join(pd.DataFrame(fate, first))
    at_entry.in_use = at_entry.rows["time"].notna()
    at_entry.covariates = draft.covariates.loc[first.sort_values()]
    guards.apply(at_entry, guards.OF_PATIENTS)
    if not draft.problems:
        refuse_records_of_the_treated(at_entry)
    for name, column in at_entry.covariates.items():  # the guards may have made factors
        if name not in draft.covariates or column.dtype != draft.covariates[name].dtype:
            draft.covariates[name] = draft.factor(name)


def _carried_forward(x: Floats, is_first: Flags) -> Floats:
    """A missing value becomes the patient's last known one. `x` is changed."""
    for values in x.T:
        if (is_missing := np.isnan(values) & ~is_first).any():
            values[:] = values[np.maximum.accumulate(np.arange(values.size) * ~is_missing)]
    return x
