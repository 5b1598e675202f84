"""Treatment that starts during follow-up.

Whoever was treated on day 30 could not have died before day 30. Counting those days as treated
makes any treatment look good (Suissa 2008).
"""

import re

import numpy as np

from tauforest.checks import Flags, Floats
from tauforest.errors import InputError
from tauforest.inputs.draft import Draft, Rows
from tauforest.inputs.limits import MAX_ARMS, MIN_ROWS_PER_ARM
from tauforest.inputs.screening import are_written_dates
from tauforest.inputs.spelling import words_of

_WAIT = re.compile(r"\b(wait\w*|delay\w*|lag|start\w*|init\w*|until|(time|days?|hours?) to)\b")
_TIME = re.compile(r"\b(\w*time|\w*date|dt|days?|weeks?|months?|years?|hours?|age at)\b")
_NO_START = re.compile(r"\b(dur\w*|length|on \w+|per|total|cum\w*|stop\w*|end\w*|last)\b")
_PROBE_ROWS = 200  # of an arm, which clear most columns cheaply
_SLACK = 0.02  # the share of an arm's rows that may be slips


def changing_treatment(draft: Draft, n_patients: int) -> str:
    """Why rows that follow patients through a change of treatment are refused."""
    treatment = draft.name("dose" if "dose" in draft.rows else "treatment")
    return (
        f"The rows follow patients through time, and {treatment!r} changes along the way for "
        f"{n_patients:,} of them. The time that a patient had to survive for that is immortal "
        f"time, and the reasons for the change date from after follow-up began. To allow for "
        f"both by emulating a trial of two strategies, {draft.remedies.emulate}."
    )


def refuse_start_of_treatment(draft: Draft) -> None:
    """Refuse a time or date that one arm lacks. It says when the others' treatment began."""
    if draft.is_trial:  # where the lot is drawn at time 0
        return
    rows = draft.observed()
    is_time = not {"time", "lower"}.isdisjoint(rows.outcome)
    if not is_time and np.unique(rows.outcome.get("outcome", [])).size != 2:
        return
    treatments = np.unique(rows.treatment)
    for treatment in treatments if treatments.size <= MAX_ARMS else treatments[:1]:
        untreated = rows.treatment == treatment
        if untreated.sum() < MIN_ROWS_PER_ARM:  # the few rows of a rare dose can agree by chance
            continue
        probe = rows.cells.iloc[np.flatnonzero(untreated)[:_PROBE_ROWS]]
        starts = []
        for name in rows.doubted:
            words = " ".join(words_of(name))
            is_named = _WAIT.search(words) or (is_time and _TIME.search(words))
            is_lacking = probe[name].astype(str).nunique() <= 1 + _SLACK * len(probe)
            if _NO_START.search(words) or not (is_named or is_lacking):
                continue
            if _is_start(rows, name, untreated, bool(is_named)):
                starts.append(name)
        if starts:
            raise InputError(
                f"Column {starts[0]!r} is a time or date that only the treated have, so treatment "
                "seems to start during follow-up. They had to survive until then. That is "
                "immortal time, which makes any treatment look good, and leaving the column "
                f"out does not mend it. For a time to an event, {draft.remedies.emulate_from}, "
                "and a trial is emulated. If treatment was settled from the start, "
                f"{draft.remedies.vouching(*starts)}, and leave out whatever only the treated have."
            )


def refuse_records_of_the_treated(draft: Draft) -> None:
    """Refuse a covariate that, at entry, only those have who will be treated later."""
    rows = draft.everyone()
    ever, never = (rows.covariates[rows.arm == arm].notna() for arm in (1, 0))
    if min(len(ever), len(never)) < MIN_ROWS_PER_ARM:
        return
    for name in rows.covariates.columns.difference(list(draft.vouched)):
        if never[name].mean() <= _SLACK and ever[name].mean() > 1 / 4:
            draft.problems.append(
                f"Covariate {name!r} is recorded only for patients who are treated in the end, so "
                f"it tells their future. To go on, {draft.remedies.exclude_it}. If it was known at "
                f"entry, {draft.remedies.vouching(name)}."
            )


def _is_start(rows: Rows, name: str, untreated: Flags, is_named: bool) -> bool:
    if rows.cells[name].dtype == "str" and not rows.cells[name].str.contains(r"\d").any():
        return False
    column, times = rows.read(name), rows.numbers(name)
    follow_up = rows.outcome.get("time", np.full(untreated.size, np.inf))
    # The untreated have a gap, one code such as 0, or the end of their follow-up.
    commonest = column[untreated].value_counts(dropna=False).index[:1]
    lacks = (column.isna() | column.isin(commonest)).to_numpy()
    lacks = lacks if times is None else lacks | (times == follow_up)
    has_it = ~lacks & ~untreated
    if lacks[untreated].mean() < 1 - _SLACK or has_it.sum() <= np.sum(~untreated) / 4:
        return False
    if times is None:
        return are_written_dates(column[has_it]) and not _all_have_it(rows, name, has_it)
    began = rows.outcome.get("entry", np.zeros(untreated.size))
    if np.mean(times[has_it] > began[has_it]) <= _SLACK or np.unique(times[has_it]).size < 3:
        return False
    is_wait = is_named or are_within(times[has_it], follow_up[has_it], follow_up)
    return is_wait and not _all_have_it(rows, name, has_it)


def _all_have_it(rows: Rows, name: str, has_it: Flags) -> bool:
    """Is it the same as a column that the untreated have too, such as the index date?"""
    cells = rows.cells.iloc[np.flatnonzero(has_it)[:_PROBE_ROWS]].astype(str)
    twins = [other for other in cells if other != name and cells[other].equals(cells[name])]
    return any(rows.read(other)[~has_it].nunique() > 2 for other in twins)


def are_within(times: Floats, follow_up: Floats, all_follow_up: Floats) -> bool:
    """Do the times all lie within their own rows' follow-up, and not just by being small?"""
    chances = 1 - np.searchsorted(np.sort(all_follow_up), times) / all_follow_up.size
    return bool((times <= follow_up).all() and np.log(chances).sum() < np.log(1e-4))
