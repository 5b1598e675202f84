"""The rows of patients' histories: whose they are, and whether they fit together."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from tauforest.checks import Flags, Floats, Integers
from tauforest.inputs.draft import Draft, Rows
from tauforest.inputs.problems import TableError
from tauforest.inputs.rows import codes_of
from tauforest.inputs.ticks import NEVER, Clock, keys

_CODED_SHARE = 0.1  # of the patients, from which one kind of treatment time may mean "never"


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


def leave_out_later_rows(draft: Draft) -> None:
    """Those that follow the patient's first event."""
    rows = draft.everyone()
    if "entry" not in rows.outcome:
        return
    patient, (time, event, entry) = _patient_codes(rows), rows.outcome.values()
    first = np.full(patient.size, np.inf)
    np.minimum.at(first, patient[event > 0], time[event > 0])
    is_later = pd.Series(entry >= first[patient], draft.rows.index[rows.chosen])
    draft.leave_out(is_later, "after the patient's first event")


class Intervals:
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
