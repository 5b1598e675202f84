"""Follow-up that is split into intervals, with a row for each, as in R's Surv(start, stop, event).

A *spell* is a run of one patient's intervals with no event or gap between them. It is one row's
worth of data: taken apart, the end of each interval would pass for a loss to follow-up.
"""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from tauforest.checks import Flags, Floats, Integers
from tauforest.errors import InputError
from tauforest.inputs.immortal_time import changing_treatment
from tauforest.inputs.rows import Rows, successive

_LEAST_INTERVALS = 20  # that start where others end, if nothing says whose they are


@dataclass(frozen=True)
class Spells:
    """Each field has an entry for each of the n rows. The last three hold rows' positions."""

    patient: Integers
    baseline: Integers  # the patient's first interval, whose covariates date from before treatment
    start: Integers  # the first interval of the row's spell
    end: Integers  # the last

    @property
    def is_joined(self) -> Flags:
        """The rows that an earlier interval stands for."""
        return self.start != np.arange(self.start.size)

    @property
    def is_later(self) -> Flags:
        """The rows that follow an event or a gap."""
        return self.start != self.baseline


def find_spells(
    rows: Rows, patient: Integers | None, other_groupings: Iterable[Integers]
) -> Spells | None:
    """The spells, if the rows are intervals. Raises InputError if they cannot be joined.

    A `patient`'s rows are intervals if they follow one another. Those of any other grouping, such
    as clusters, must also start just where others end. Rows that run side by side, as those of two
    eyes do, are no intervals.
    """
    if not {"entry", "time"} <= set(rows.outcome):
        return None
    entry, time = rows.outcome["entry"], rows.outcome["time"]
    if not (entry < time).all():  # which is refused when the outcome is read
        return None
    for group in [*other_groupings, *([] if patient is None else [patient])]:
        earlier, later = successive(group, entry, time)
        touches = _touch(time[earlier], entry[later])
        follows = touches | (entry[later] > time[earlier])
        if np.sum(follows if group is patient else touches) > later.size / 2:
            _refuse_faults(rows, group, earlier, later, follows)
            continues = touches & (rows.outcome["event"][earlier] == 0)
            return _spells(group, np.lexsort((entry, group)), later[continues])
    _refuse_intervals_of_nobody(rows)
    return None


def _touch(ends: Floats, starts: Floats) -> Flags:
    """Does each interval start where one ends? Many tables start them all on the day after."""
    same_day, day_after = (np.isclose(starts, ends + step, rtol=1e-9) for step in (0, 1))
    return day_after if not same_day.any() and day_after.sum() > ends.size / 2 else same_day


def _spells(patient: Integers, order: Integers, continuing: Integers) -> Spells:
    """`order` sorts the rows by patient and time. The rows in `continuing` start no spell."""
    starts_spell = ~np.isin(order, continuing)
    starts_patient = np.diff(patient[order], prepend=-1) != 0
    ends_spell, spell = np.append(starts_spell[1:], True), starts_spell.cumsum() - 1
    baseline = order[starts_patient][starts_patient.cumsum() - 1]
    start, end, place = order[starts_spell][spell], order[ends_spell][spell], np.argsort(order)
    return Spells(patient, baseline[place], start[place], end[place])


def _refuse_faults(
    rows: Rows, patient: Integers, earlier: Integers, later: Integers, follows: Flags
) -> None:
    if (changes := rows.treatment[earlier] != rows.treatment[later]).any():
        raise InputError(changing_treatment(rows, np.unique(patient[later[changes]]).size))
    if not follows.all():
        raise InputError(
            f"The rows are intervals of patients' follow-up, but in {np.sum(~follows):,} of them "
            f"{rows.name('entry')} is before the {rows.name('time')} of the patient's last "
            f"interval, as in row {rows.cells.index[later[~follows]].min()}. That time would count "
            "twice. Mend those times, or remove rows that are there twice."
        )
    if not np.allclose(rows.weight[earlier], rows.weight[later]):
        raise InputError(
            f"{rows.name('weights')} changes between one patient's intervals. tauforest takes "
            "sampling weights, and has no model for weights that vary with time. Give all of a "
            "patient's rows the same weight."
        )


def _refuse_intervals_of_nobody(rows: Rows) -> None:
    """Nearly all late entries are at times at which as many rows end, and few more end there."""
    entry, time = rows.outcome["entry"], rows.outcome["time"]
    if not rows.doubts("entry") or not (is_late := entry > entry.min()).any():
        return
    starts = pd.Series(entry[is_late]).value_counts()
    for step in (0, 1):
        ends = pd.Series(time + step).value_counts().reindex(starts.index, fill_value=0)
        matched = np.minimum(starts, ends).sum()
        if matched >= max(0.98 * starts.sum(), 0.6 * ends.sum(), _LEAST_INTERVALS):
            entry_name = rows.names.get("entry", "entry")
            raise InputError(
                f"In {matched:,} rows {entry_name!r} is the {rows.name('time')} of another row, as "
                "if patients' follow-up was split into intervals. To have those joined, "
                f"{rows.remedies.patient}. If each row is a patient, "
                f"{rows.remedies.vouching(entry_name)}."
            )
