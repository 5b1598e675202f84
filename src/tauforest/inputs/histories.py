"""Patients' covariates and treatment over time, checked. Trials are emulated from these.

Times are counted in whole *ticks*, so that they add and compare exactly. A time that the user gave
is a multiple of ten ticks, which leaves room to say "just after".
"""

import copy
import math
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from tauforest.checks import Flags, Floats, Integers
from tauforest.inputs import guards
from tauforest.inputs.covariates import DECISION_TIME, Encoding
from tauforest.inputs.draft import PATIENT, Draft, Rows
from tauforest.inputs.immortal_time import refuse_records_of_the_treated
from tauforest.inputs.problems import TableError
from tauforest.inputs.rows import codes_of

NEVER = 2**31  # more ticks than any follow-up has
AFTER_THE_EVENT = "after the patient's first event"  # a reason to leave a row out
_CODED_SHARE = 0.1  # of the patients, from which one kind of treatment time may mean "never"


def keys(patient: Integers, tick: Integers) -> Integers:
    """One number for each moment, which sorts by patient and then by time."""
    return patient * (2 * NEVER) + tick


@dataclass(frozen=True)
class Clock:
    """Between the user's times and ticks."""

    per_unit: float  # ticks

    @classmethod
    def until(cls, last: float) -> Self:
        """With about seven digits for times up to `last`."""
        return cls(10.0 ** (8 - math.floor(math.log10(last or 1))))

    def ticks(self, time: ArrayLike) -> Integers:
        """A missing or very late time is `NEVER`."""
        ticks = 10 * np.round(np.multiply(time, self.per_unit / 10))
        return np.fmin(ticks, NEVER).astype(np.int64)

    def times(self, ticks: Integers) -> Floats:
        """Without any "just after"."""
        return 10 * np.round(ticks / 10) / self.per_unit


@dataclass(frozen=True)
class Patients:
    """An entry for each patient. Times are in ticks, and may be `NEVER`."""

    enters: Integers
    ends: Integers
    event: Integers  # 0 if censored, 1 for the event of interest, and more for a competing one
    began: Integers  # the first treatment
    stopped: Integers  # its end
    cluster: Integers
    weight: Floats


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
        _leave_out_later_rows(draft)
        guards.apply(draft, guards.READING)
        if DECISION_TIME in draft.covariates:
            draft.problems.append(f"The name {DECISION_TIME!r} is taken. Rename that column.")
        intervals = _Intervals(draft.everyone())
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


def _patient_codes(rows: Rows) -> Integers:
    draft = rows.draft
    if "id" not in draft.rows:
        return np.arange(rows.chosen.sum())
    ids = rows.of(draft.rows["id"])
    if ids.hasnans:
        where = draft.where(ids.index[ids.isna()])
        raise TableError(f"Column {draft.name('id')!r} is empty in {where}. Say whose they are.")
    # Hospitals may each number their own patients. But one with several rows may move.
    if "cluster" in draft.rows and "entry" not in draft.rows:
        return codes_of(ids, rows.cluster)
    return codes_of(ids)


def _leave_out_later_rows(draft: Draft) -> None:
    rows = draft.everyone()
    if "entry" not in rows.outcome:
        return
    patient, (time, event, entry) = _patient_codes(rows), rows.outcome.values()
    first = np.full(patient.size, np.inf)
    np.minimum.at(first, patient[event > 0], time[event > 0])
    is_later = pd.Series(entry >= first[patient], draft.rows.index[rows.chosen])
    draft.leave_out(is_later, AFTER_THE_EVENT)


class _Intervals:
    """The rows in use, by patient and time. Faults are added to the draft's problems."""

    def __init__(self, rows: Rows) -> None:
        self.rows, self.draft = rows, rows.draft
        if not rows.chosen.any():
            raise TableError(*self.draft.problems, "No row is left to analyse.")
        patient, self.clock = _patient_codes(rows), Clock.until(rows.outcome["time"].max())
        start = self.clock.ticks(rows.outcome.get("entry", np.zeros(patient.size)))
        self.order = np.argsort(keys(patient, start), kind="stable")
        self.patient, self.start = patient[self.order], start[self.order]
        self.stop = self.clock.ticks(self.column("time"))
        self.is_first = np.diff(self.patient, prepend=-1) != 0
        self.is_last = np.append(self.is_first[1:], True)
        self._join()

    def column(self, role: str, default: float = np.nan) -> Floats:
        """A role's values in this order."""
        if role not in self.draft.rows:
            return np.full(self.order.size, float(default))
        return self.rows.floats(role)[self.order]

    def patients(self) -> Patients:
        """With their times of treatment."""
        first, last, patient = self.is_first, self.is_last, self.patient
        enters, event = self.start[first], self.column("event")[last].astype(np.int64)
        ends, weight = np.maximum(self.stop[last], enters + 1), self.column("weights", 1)
        self._refuse(
            ~np.isclose(weight, weight[first][patient]),
            f"{self.draft.name('weights')!r} changes between one patient's rows, as in {{}}. "
            "Sampling weights belong to patients.",
        )
        if "treatment_time" in self.draft.rows:
            began, stopped = self._times_of_start(ends), np.full(ends.size, NEVER)
        else:
            treated = self.column("treatment") == 1
            began = self._earliest(self.start, treated)
            stopped = self._earliest(self.start, ~treated & (self.start > began[patient]))
        # Treatment cannot start after the event. If both are ever on one day, it came first.
        ends += (event > 0) * np.any((began == ends) & (event > 0))
        began[began >= ends], stopped[stopped >= ends] = NEVER, NEVER
        cluster = codes_of(self.column("cluster")[first]) if "cluster" in self.draft.rows else None
        cluster = np.arange(ends.size) if cluster is None else cluster
        return Patients(enters, ends, event, began, stopped, cluster, weight[first])

    def _join(self) -> None:
        """Each interval must start where the patient's last one ended, or all on the day after."""
        name, later = self.draft.name, ~self.is_first
        gap = (self.start - np.roll(self.stop, 1)) * later
        if (gap[later] == self.clock.ticks(1)).all():
            self.start, gap = self.start - gap, 0 * gap
        if "entry" not in self.draft.rows:
            remedy = self.draft.remedies.entry.format("COLUMN")
            text = f"{name('id')!r} repeats in {{}}. If the rows are intervals, {remedy}."
            self._refuse(later, text)
            return
        lies = f"In {{}}, {name('entry')!r} is %s the {name('time')!r} of the patient's last row."
        self._refuse(
            gap < -10,
            lies % "before" + " The intervals overlap: mend the times, or remove repeated rows.",
        )
        self._refuse(
            gap > 10,
            lies % "after" + " Nothing is known of that gap: add a row for it, or end the "
            "patient's follow-up before it.",
        )

    def _times_of_start(self, ends: Integers) -> Integers:
        name, times = (
            self.draft.name("treatment_time"),
            self.clock.ticks(self.column("treatment_time")),
        )
        is_given = ~np.isnan(self.column("treatment_time"))
        began = self._earliest(times, is_given)
        self._refuse(
            is_given & (times != began[self.patient]),
            f"{name!r} differs between one patient's rows, as in {{}}. Give the first start alone.",
        )
        self._refuse(
            is_given & (times > ends[self.patient]),
            f"{name!r} is after the end of follow-up, {self.draft.name('time')!r}, in {{}}. Mend "
            "it, or leave it empty if treatment began only after follow-up had ended.",
        )
        codes = {"0": began == 0, "the end of follow-up": began == ends}
        for words, has_it in codes.items() if is_given.all() else ():
            if has_it.mean() > _CODED_SHARE and name not in self.draft.vouched:
                self.draft.problems.append(
                    f"{name!r} is never empty, and is {words} for {has_it.mean():.0%} of the "
                    "patients. If those were never treated, leave it empty for them. If they "
                    f"did start then, {self.draft.remedies.vouching(name)}."
                )
        return began

    def _earliest(self, ticks: Integers, among: Flags) -> Integers:
        return np.minimum.reduceat(np.where(among, ticks, NEVER), np.flatnonzero(self.is_first))

    def _refuse(self, faulty: Flags, sentence: str) -> None:
        """`sentence` has {} in the place of the rows."""
        if faulty.any():
            numbers = self.draft.rows.index[self.rows.chosen][np.sort(self.order[faulty])]
            self.draft.problems.append(sentence.replace("{}", self.draft.where(numbers), 1))


def _judge_at_entry(draft: Draft, intervals: _Intervals, patients: Patients) -> None:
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
