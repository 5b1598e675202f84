"""Words for a cohort in which patients have several rows."""

import numpy as np

from tauforest.inputs.draft import COPIES
from tauforest.inputs.limits import MIN_COUNT
from tauforest.inputs.long_tables import single_events
from tauforest.tables.cohort import Cohort


def has_repeats(cohort: Cohort) -> bool:
    """Do patients have several rows? Rows that only look like copies may well be patients."""
    is_guessed = cohort.about.roles.get("cluster") == COPIES
    return not is_guessed and bool(cohort.patients.max() + 1 < cohort.patients.size)


def rows(cohort: Cohort) -> str:
    """What the rows are called."""
    return "rows" if cohort.about.emulation is None else "patient-trials"


def unit(cohort: Cohort) -> str:
    """What a table's heading says that it counts."""
    return "patients" if cohort.about.emulation is None else counted(cohort)


def counted(cohort: Cohort) -> str:
    """What a count of rows is a count of."""
    if not has_repeats(cohort):
        return "patients"
    return "rows of patients" if cohort.about.emulation is None else rows(cohort)


def size(cohort: Cohort) -> str:
    """Such as "500 patients", or "3,723 rows of 500 patients"."""
    count = f"{len(cohort.used):,}"
    if not has_repeats(cohort):
        return f"{count} patients"
    return f"{count} {rows(cohort)} of {cohort.patients.max() + 1:,} patients"


def patients_by_arm(cohort: Cohort) -> dict[int, str]:
    """Each arm's patients, who may be in other arms too. Empty if a count would be small."""
    sizes = {k: np.unique(cohort.patients[cohort.treatment == k]).size for k in cohort.arms}
    never_in_it = [cohort.patients.max() + 1 - n for n in sizes.values()]  # the total gives these
    if not has_repeats(cohort) or any(0 < n < MIN_COUNT for n in [*sizes.values(), *never_in_it]):
        return {}
    return {k: f"{n:,}" for k, n in sizes.items()}


def risk_is_per(cohort: Cohort) -> str | None:
    """A "period" or a "row", if not a patient. There is then no number needed to treat."""
    if not has_repeats(cohort.first_events) or cohort.about.emulation:
        return None
    events, patients = cohort.events, cohort.patients
    if "outcome" not in cohort.used or events is None or np.bincount(patients).max() <= 2:
        return "row"
    return "row" if single_events({"outcome": 1.0 * events}, patients) is None else "period"


def cautions(cohort: Cohort) -> list[str]:
    """What the estimates are about, if rows are not patients."""
    if not has_repeats(cohort) or cohort.about.emulation:
        return []
    meanings = {
        "period": "No patient has the event twice, so a row is taken as one period of follow-up. "
        "Risks are per period, and not over a patient's whole follow-up.",
        "row": "Risks and means are per row, such as a visit or an eye, and not per patient.",
        None: "Follow-up goes on after an event or a gap. The ratio compares the rates of all "
        "events, but the absolute effects concern each patient's first.",
    }
    return [f"There are {size(cohort)}, and tables count rows. {meanings[risk_is_per(cohort)]}"]
