"""A table's further outcomes: harms of the treatment, and negative controls."""

from dataclasses import replace

import pandas as pd

from tauforest.families.registry import get_family
from tauforest.tables import cells, indicators, roles
from tauforest.tables.cohort import FURTHER, LACKS_OUTCOME, Cohort, Further
from tauforest.tables.draft import TableDraft
from tauforest.tables.settings import OUTCOME_ROLES
from tauforest.tables.table import TableError


def read(draft: TableDraft) -> list[Further]:
    """Adds their columns to the draft's rows. A fault is added to its problems."""
    found: list[Further] = []
    for is_harm, names in draft.settings.further_outcomes:
        if all(name in draft.table.frame for name in names):
            with draft.collecting():
                columns, family = _read_one(draft, names, is_harm)
                for role, values in columns.items():
                    draft.rows[f"{FURTHER}{len(found) + 1}:{role}"] = values
                found.append(Further(names[-1], is_harm, family))
    return found


def _read_one(
    draft: TableDraft, names: list[str], is_harm: bool
) -> tuple[dict[str, pd.Series], str]:
    """Its columns by role, and its family."""
    table, settings, last = draft.table, draft.settings, draft.column(names[-1])
    if len(names) == 1 and last.nunique() > 2 and not is_harm:
        return {"outcome": cells.numbers(table, last)}, "normal"
    flags = indicators.yes_or_no(table, last)
    if flags.nunique() < 2:
        raise TableError(
            f"Column {last.name!r} has one value only, so no effect on it can be seen."
        )
    if len(names) == 1:
        return {"outcome": flags}, "binomial"
    time = draft.column(names[0])
    if settings.start:
        start = draft.column(draft.roles["start"])
        (time,) = roles.since_start(table, start, {"time": time}, settings.date_format).values()
    else:
        time = roles.number(table, time, "time", get_family("cox"))
    return {"time": time, "event": flags}, "cox"


def cohort_of(cohort: Cohort, number: int) -> Cohort:
    """The same patients, with this further outcome as theirs. The first has the number 1."""
    further, prefix = cohort.about.further[number - 1], f"{FURTHER}{number}:"
    rows = cohort.population.rows
    own = rows.filter(regex=f"^{prefix}").rename(columns=lambda name: name.removeprefix(prefix))
    rows = rows.drop(columns=[*OUTCOME_ROLES, "exposure", LACKS_OUTCOME], errors="ignore").join(own)
    if (lacking := own.isna().any(axis=1) & (rows["reason"] == "")).any():
        rows[LACKS_OUTCOME] = lacking
        rows["reason"] = rows["reason"].mask(lacking, f"{further.name} missing")
    shared = {
        role: name for role, name in cohort.about.roles.items() if role in rows and role not in own
    }
    about = replace(
        cohort.about,
        roles=shared | dict.fromkeys(own, further.name),
        event=further.name if further.is_event else None,
        has_competing_events=False,
        competing=[],
        causes=[],
        further=[],
    )
    return Cohort(rows, about)
