"""The one list of guards, through which the library and the command both take a study.

A guard looks at the `Draft`. It may change it, add to its problems, or raise InputError. That last
stops at once, and is for rows that are misread: advice on the covariates would then mislead.
"""

from collections.abc import Callable, Iterable

import numpy as np

from tauforest.errors import InputError
from tauforest.inputs import (
    associations,
    doses,
    follow_up,
    grouping,
    immortal_time,
    leaks,
    long_tables,
    stacked,
)
from tauforest.inputs.draft import Draft
from tauforest.inputs.problems import TableError

Guard = tuple[Callable[[Draft], None], Callable[[Draft], bool]]  # what to do, and when


def _always(draft: Draft) -> bool:
    return True


def _if_doubted(draft: Draft) -> bool:
    return not draft.is_trusted


def _if_comparable(draft: Draft) -> bool:
    """Are all roles read, and have two arms an outcome? If not, that is refused elsewhere."""
    if not draft.is_complete:
        return False
    arm = draft.observed().arm
    return bool(arm.size and np.ptp(arm))


def _if_both(draft: Draft) -> bool:
    return _if_doubted(draft) and _if_comparable(draft)


def _read_covariates(draft: Draft) -> None:
    """Ids, dates and free text are left out, and codes for missing values are refused."""
    draft.covariates = draft.read_covariates()


def _refuse_leaks(draft: Draft) -> None:
    """Covariates that give away the treatment or the outcome, or in which a trial's arms differ."""
    rows, remedies, has_dose = draft.observed(), draft.remedies, "dose" in draft.rows
    refused = {} if has_dose else leaks.determining_treatment(rows.covariates, rows.arm)
    draft.problems += refused.values()
    if draft.is_trusted:
        return
    doubts = leaks.copies_of_dose(rows.covariates, rows.treatment, rows.arm) if has_dose else {}
    if draft.is_trial:
        trial = draft.everyone()  # those who kept their outcome need not be balanced
        sentences = associations.imbalanced(trial.variables, trial.arm, trial.weight, trial.cluster)
        advice = f"{remedies.exclude_later} If this is no trial, {remedies.no_trial}."
        doubts |= {name: f"{text} {advice}" for name, text in sentences.items()}
    results, event = [rows.result], rows.outcome.get("event")
    if event is not None and (event > 1).any():  # also any event, and a competing one
        results[:0] = [rows.result | {"event": (event > code).astype(float)} for code in (0, 1)]
    for result in results:
        sentences = leaks.revealing_outcome(rows.covariates, result)
        doubts |= {name: f"{text} {remedies.exclude_later}" for name, text in sentences.items()}
    names = [name for name in doubts if name not in refused and name not in draft.vouched]
    vouch = remedies.vouch_for_it.format(", ".join(map(repr, names)))
    draft.problems += dict.fromkeys(f"{doubts[n]} If it was known before, {vouch}." for n in names)


GUARDS: list[Guard] = [
    # Which rows count, and whose they are.
    (stacked.refuse_numbered_imputations, _if_doubted),
    (doses.leave_out_strays, _always),
    (grouping.find_patients, _if_doubted),
    (immortal_time.refuse_start_of_treatment, _if_both),
    (follow_up.join_intervals, _if_both),
    (grouping.cluster_by_id, _if_doubted),
    # What the covariates show about the rows.
    (_read_covariates, _always),
    (grouping.cluster_copies, _if_both),
    (stacked.refuse_unnumbered_imputations, _if_both),
    (long_tables.refuse_long_table, _if_both),
    (follow_up.refuse_starts_without_a_role, _if_both),
    # What is adjusted for.
    (grouping.leave_out_names_of_clusters, _if_both),
    (grouping.read_numbered_labels, _if_both),
    (grouping.adjust_for_clusters, _if_both),
    (grouping.adjust_for_strata, _if_both),
    (_refuse_leaks, _if_comparable),
    (associations.refuse_lost_covariates, _if_comparable),
]
READING = [guard for guard in GUARDS if guard[0] is _read_covariates]
#: Those that also suit further covariates, of rows that have passed all the guards.
OF_COVARIATES = READING + GUARDS[-2:]
#: Those that suit each patient's first row, where the later ones are a history.
OF_PATIENTS = GUARDS[-5:]


def apply(draft: Draft, guards: Iterable[Guard] = GUARDS) -> None:
    """Runs the guards in order. Unless one raises, the caller is left with `draft.problems`."""
    for guard, is_due in guards:
        try:
            if is_due(draft):
                guard(draft)
        except InputError as error:
            problems = error.problems if isinstance(error, TableError) else [str(error)]
            raise TableError(*draft.problems, *problems) from None
