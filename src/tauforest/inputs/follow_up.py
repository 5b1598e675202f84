"""Follow-up that is split into intervals, with a row for each, as in R's Surv(start, stop, event).

A *spell* is a run of one patient's intervals with no event or gap between them. It is one row's
worth of data: taken apart, the end of each interval would pass for a loss to follow-up.
"""

import numpy as np
import pandas as pd

from tauforest.checks import Flags, Floats, Integers
from tauforest.errors import InputError
from tauforest.inputs.draft import IS_LATER, JOINED, PATIENT, Draft, Rows
from tauforest.inputs.immortal_time import are_within, changing_treatment
from tauforest.inputs.problems import listing
from tauforest.inputs.rows import as_floats, codes_of, successive

_LEAST_INTERVALS = 20  # that start where others end, if nothing says whose they are
_PROBE_ROWS = 200  # which clear most columns cheaply


def join_intervals(draft: Draft) -> None:
    """Joins the rows into spells, if they are intervals. Raises InputError if that cannot be done.

    A patient's rows are intervals if they follow one another. Those of any other grouping, such as
    clusters, must also start just where others end. Rows that run side by side, as those of two
    eyes do, are no intervals.
    """
    rows = draft.observed()
    if not {"entry", "time"} <= set(rows.outcome):
        return
    entry, time = rows.outcome["entry"], rows.outcome["time"]
    if not (entry < time).all():  # which is refused when the outcome is read
        return
    by_id = None if draft.by_id is None else draft.by_id[rows.cells.index].to_numpy()
    patient = rows.codes(PATIENT)
    for group in (by_id, rows.codes("cluster"), patient):
        if group is None:
            continue
        earlier, later = successive(group, entry, time)
        touches = _touch(time[earlier], entry[later])
        follows = touches | (entry[later] > time[earlier])
        if np.sum(follows if group is patient else touches) > later.size / 2:
            _refuse_faults(rows, group, earlier, later, follows)
            _join(rows, group, later[touches & (rows.outcome["event"][earlier] == 0)])
            return
    if draft.name("entry") not in draft.vouched:
        _refuse_intervals_of_nobody(rows, draft.name("entry"), entry, draft.remedies.patient)


def _touch(ends: Floats, starts: Floats) -> Flags:
    """Does each interval start where one ends? Many tables start them all on the day after."""
    same_day, day_after = (np.isclose(starts, ends + step, rtol=1e-9) for step in (0, 1))
    return day_after if not same_day.any() and day_after.sum() > ends.size / 2 else same_day


def _join(rows: Rows, patient: Integers, continuing: Integers) -> None:
    """A spell's first row takes its whole time and its event. The `continuing` rows are left out.

    Every row takes the covariates of the patient's first, which date from before treatment.
    """
    draft, cells, order = rows.draft, rows.cells, np.lexsort((rows.outcome["entry"], patient))
    starts_spell = ~np.isin(order, continuing)
    starts_patient = np.diff(patient[order], prepend=-1) != 0
    spell, place = starts_spell.cumsum() - 1, np.argsort(order)
    first = order[starts_patient][starts_patient.cumsum() - 1][place]
    last = order[np.append(starts_spell[1:], True)][spell][place]
    is_later = order[starts_spell][spell][place] != first  # after an event or a gap

    baseline, end = np.arange(rows.chosen.size), np.arange(rows.chosen.size)
    baseline[rows.chosen], end[rows.chosen] = baseline[rows.chosen][first], end[rows.chosen][last]
    draft.join(baseline, end)
    lacking = pd.Series(~rows.chosen, draft.rows.index)
    draft.leave_out(lacking, f"{draft.name('time')} or {draft.name('event')} missing")
    draft.leave_out(pd.Series(~starts_spell[place], cells.index), JOINED)
    draft.rows.loc[rows.chosen, PATIENT] = patient
    if is_later.any():
        draft.rows[IS_LATER] = draft.rows.index.isin(cells.index[is_later])

    note = (
        f"The {len(cells):,} rows are intervals of {starts_patient.sum():,} patients' follow-up. "
        "They are joined up to each event or gap."
    )
    codes = {name: codes_of(cells[name]) for name in cells if name in draft.candidates}
    if changed := [name for name, x in codes.items() if (x != x[first]).any()]:
        note += (
            f" Later values of {listing(changed, 10)} date from after treatment began, so each "
            "patient's first is used."
        )
    draft.note(note)


def _refuse_faults(
    rows: Rows, patient: Integers, earlier: Integers, later: Integers, follows: Flags
) -> None:
    name = rows.draft.name
    if (changes := rows.treatment[earlier] != rows.treatment[later]).any():
        raise InputError(changing_treatment(rows.draft, np.unique(patient[later[changes]]).size))
    if not follows.all():
        raise InputError(
            f"The rows are intervals of patients' follow-up, but in {np.sum(~follows):,} of them "
            f"{name('entry')!r} is before the {name('time')!r} of the patient's last "
            f"interval, as in row {rows.cells.index[later[~follows]].min()}. That time would count "
            "twice. Mend those times, or remove rows that are there twice."
        )
    if not np.allclose(rows.weight[earlier], rows.weight[later]):
        raise InputError(
            f"{name('weights')!r} changes between one patient's intervals. tauforest takes "
            "sampling weights, and has no model for weights that vary with time. Give all of a "
            "patient's rows the same weight."
        )


def refuse_starts_without_a_role(draft: Draft) -> None:
    """Refuse a column that holds the starts of intervals, where the rows have no entry."""
    rows, remedies = draft.observed(), draft.remedies
    if set(rows.outcome) != {"time", "event"} or draft.name("time") in draft.vouched:
        return
    time, probe = rows.outcome["time"], np.flatnonzero(rows.chosen)[:_PROBE_ROWS]
    for name in rows.doubted:
        if name in rows.covariates:
            column = rows.covariates[name]
        elif (draft.numbers(draft.cells[name].iloc[probe]).count()) == probe.size:
            column = rows.read(name)
        else:
            continue
        if column.dtype.kind in "iufm" and ((starts := as_floats(column)) < time).all():
            remedy = f"{remedies.entry.format(name)}, and {remedies.patient}"
            _refuse_intervals_of_nobody(rows, name, starts, remedy, is_entry=False)


def _refuse_intervals_of_nobody(
    rows: Rows, name: str, entry: Floats, remedy: str, is_entry: bool = True
) -> None:
    """Nearly all late entries are at times at which as many rows end, and few more end there."""
    time, draft = rows.outcome["time"], rows.draft
    starts = pd.Series(entry[entry > entry.min()]).value_counts()
    for step in (0, 1):
        ends = pd.Series(time + step).value_counts().reindex(starts.index, fill_value=0)
        matched = np.minimum(starts, ends).sum()
        if matched < max(0.98 * starts.sum(), 0.6 * ends.sum(), _LEAST_INTERVALS):
            continue
        if is_entry or are_within(entry, time, time):  # a rare flag of 1 can match by chance
            raise InputError(
                f"In {matched:,} rows {name!r} is the {draft.name('time')!r} of another row, as if "
                f"patients' follow-up was split into intervals. To have those joined, {remedy}. If "
                f"each row is a patient, {draft.remedies.vouching(name)}."
            )
