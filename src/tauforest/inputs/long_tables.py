"""Tables with several rows for each patient, which a cluster for each patient would not mend."""

import re

import numpy as np
import pandas as pd
from scipy import special

from tauforest.checks import Flags, Floats, Integers
from tauforest.errors import InputError
from tauforest.inputs.draft import COPIES, PATIENT, Draft, Rows
from tauforest.inputs.immortal_time import changing_treatment
from tauforest.inputs.repeats import named_like_set
from tauforest.inputs.rows import codes_of, differs_within, successive
from tauforest.inputs.spelling import words_of

_BY_CHANCE = np.log(1e-5)  # a pattern that is less likely than this is no accident
_LEAST_REPEATS = 20  # rows beyond each patient's first
_MOST_ENDPOINTS = 40
_SIDES = ({"left", "right"}, {"l", "r"}, {"od", "os"})
_ENDPOINT = re.compile(r"param\w*|endpoint|outcome|variable|measure|analyte|\w*test(cd)?")


def refuse_long_table(draft: Draft) -> None:
    """Raises InputError unless the rows of each patient can count side by side.

    Where no patients are known, the clusters may be patients. Larger ones, such as hospitals, show
    none of the patterns that are sought here.
    """
    rows = draft.observed()
    patient = rows.codes(PATIENT if PATIENT in draft.rows else "cluster")
    if patient is None or not rows.outcome or patient.size - patient.max() <= _LEAST_REPEATS:
        return
    are_copies = draft.roles.get("cluster") == COPIES
    varying = [name for name in rows.cells if differs_within(patient, rows.cells[name]).any()]
    numbers = {name: x for name in varying if (x := rows.numbers(name)) is not None}
    doubted = [name for name in varying if name not in draft.vouched]
    changing = [name for name in doubted if name in draft.covariates and not named_like_set(name)]
    # Rows that were picked for being alike often share an outcome, but seldom most of the times.
    if not are_copies or ("time" in rows.outcome and patient.max() < patient.size / 2):
        _refuse_repeated_outcome(rows, patient, changing)
    lacks_entry = set(rows.outcome) == {"time", "event"} and draft.name("time") not in draft.vouched
    if lacks_entry:
        _refuse_intervals_without_entry(rows, patient, numbers)
    _refuse_changes_between_periods(rows, patient, numbers, changing)
    _refuse_endpoints(rows, patient, doubted)
    if lacks_entry and _never_recurs(rows.outcome["event"] > 0, patient):
        raise InputError(_without_entry(draft, "no patient has the event twice", "COLUMN"))


def _refuse_repeated_outcome(rows: Rows, patient: Integers, changing: list[str]) -> None:
    """One outcome beside each visit's measurements. Those who lived longer would count more."""
    outcome = codes_of(*rows.outcome.values())
    if not changing or differs_within(patient, outcome).any():
        return
    first_rows = np.unique(patient, return_index=True)[1]
    shares = np.bincount(outcome[first_rows]) / first_rows.size
    if (np.bincount(patient) - 1) @ np.log(shares[outcome[first_rows]]) < 3 * _BY_CHANCE:
        raise InputError(
            f"Each patient has one outcome, but several rows, which differ in {changing[0]!r}. "
            "Patients with more rows would count more, and values from later visits would be "
            "adjusted for. Keep each patient's row from the start of treatment: if a column "
            f"numbers the visits, {rows.draft.remedies.select.format('COLUMN')}. If the rows are "
            f"meant to repeat, {rows.draft.remedies.vouching(*changing)}."
        )


def _refuse_intervals_without_entry(
    rows: Rows, patient: Integers, numbers: dict[str, Floats]
) -> None:
    time = rows.outcome["time"]
    earlier, later = successive(patient, time)
    for name, x in numbers.items():  # an interval starts where the last ended, or on the next day
        if np.mean(np.isin(x[later] - time[earlier], [0, 1]) & (x[later] < time[later])) > 0.8:
            raise InputError(_without_entry(rows.draft, f"each starts at {name!r}", name))
    if any(_ends_at(rows.outcome["event"] > 0, patient, x) for x in [time, *numbers.values()]):
        raise InputError(_without_entry(rows.draft, "the event is always in the last", "COLUMN"))


def _without_entry(draft: Draft, sign: str, starts: str) -> str:
    return (
        f"A patient's rows seem to be intervals of one follow-up: {sign}. As they are, each would "
        "count from time 0. Take their ends, since the patient's own time 0, as the time, and "
        f"{draft.remedies.entry.format(starts)}. If each row does count from 0, "
        f"{draft.remedies.vouching(draft.name('time'))}."
    )


def _refuse_changes_between_periods(
    rows: Rows, patient: Integers, numbers: dict[str, Floats], changing: list[str]
) -> None:
    """Periods that end with the event are follow-up too, so nothing but time may change in them."""
    had_event = single_events(rows.outcome, patient)
    if had_event is None:
        return
    clocks = [name for name, x in numbers.items() if _ends_at(had_event, patient, x)]
    if not clocks and not _never_recurs(had_event, patient):
        return
    if n_changing := differs_within(patient, rows.treatment).sum():
        raise InputError(changing_treatment(rows.draft, n_changing))
    if later := [name for name in changing if name not in clocks]:
        raise InputError(
            f"The rows are periods of patients' follow-up, and {', '.join(map(repr, later))} "
            "changes between them, so it was measured after treatment began. Give every period "
            "the patient's first value, or leave the column out. If treatment cannot affect it, "
            f"{rows.draft.remedies.vouching(*later)}."
        )


def single_events(outcome: dict[str, Floats], patient: Integers) -> Flags | None:
    """(n,): the rows with the event, if the outcome is yes or no and no patient has it twice."""
    values, counts = np.unique(outcome.get("outcome", []), return_counts=True)
    if values.size != 2:
        return None
    had_event = outcome["outcome"] == values[counts.argmin()]
    return had_event if _are_single(had_event, patient) else None


def _are_single(had_event: Flags, patient: Integers) -> bool:
    """Has no patient the event twice? A case with matched controls always has it once."""
    counts = np.bincount(patient, had_event)
    return bool(counts.max() == 1 and counts.mean() < 0.98)


def _never_recurs(had_event: Flags, patient: Integers) -> bool:
    """`_are_single`, and not just because events are rare."""
    chances = special.bdtr(1, np.bincount(patient), had_event.mean())
    return _are_single(had_event, patient) and np.log(chances).sum() < _BY_CHANCE


def _ends_at(had_event: Flags, patient: Integers, clock: Floats) -> bool:
    """Is the event always in the patient's last row by this clock, and beyond chance?"""
    earlier, later = successive(patient, clock)
    if had_event[earlier].any() or not (clock[later] > clock[earlier]).all():
        return False
    return bool(-np.log(np.bincount(patient)[patient[had_event]]).sum() < _BY_CHANCE)


def _refuse_endpoints(rows: Rows, patient: Integers, doubted: list[str]) -> None:
    """A column that takes each value once for each patient says what the row's outcome is of.

    Two eyes are not doubted, and nor are visits with a measurement each.
    """
    unit = codes_of(patient, rows.treatment)
    if unit.size - unit.max() <= _LEAST_REPEATS:
        return
    is_time = "outcome" not in rows.outcome
    most_rows = min(np.bincount(unit).max(), _MOST_ENDPOINTS)
    names = []
    for name in doubted:
        kind = codes_of(rows.cells[name])
        is_once_each = kind.max() < most_rows and codes_of(unit, kind).max() + 1 == unit.size
        if is_once_each and (is_time or _names_measurements(rows, name, kind)):
            if set(map(str.lower, map(str, rows.cells[name].unique()))) in _SIDES:
                return
            names.append(name)
    if names:
        raise InputError(
            f"Column {names[0]!r} takes each of its values once for each patient, as if the rows "
            "were of different endpoints. Their effects would be blended. Choose one: "
            f"{rows.draft.remedies.select.format(names[0])}. If all rows have the same kind of "
            f"outcome, as two eyes do, {rows.draft.remedies.vouching(*names)}."
        )


def _names_measurements(rows: Rows, name: str, kind: Integers) -> bool:
    """By its name; or it has words, not visits' numbers, and the outcome's size goes with them."""
    if _ENDPOINT.fullmatch("".join(words_of(name))) and rows.numbers(name) is None:
        return True
    if pd.Series(rows.cells[name].unique()).astype(str).str.contains(r"\d").any():
        return False
    ranks = pd.Series(rows.outcome["outcome"]).rank()
    return bool(ranks.groupby(kind).transform("mean").var() > ranks.var() / 2)
