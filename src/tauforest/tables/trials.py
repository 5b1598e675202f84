"""A table in which treatment starts during follow-up, as the cohort of an emulated trial."""

from dataclasses import asdict, replace

import numpy as np
import pandas as pd

from tauforest.estimates.rounding import time_text
from tauforest.inputs.covariates import DECISION_TIME
from tauforest.inputs.draft import PATIENT
from tauforest.inputs.histories import Histories
from tauforest.inputs.rows import codes_of, differs_within
from tauforest.learners.ensemble import USUAL_TREES
from tauforest.learners.options import FitOptions
from tauforest.tables import causes
from tauforest.tables.cohort import COVARIATE, FOLLOWED, Cohort, Description
from tauforest.tables.draft import TableDraft
from tauforest.tables.setting_checks import trial_problems
from tauforest.tables.settings import Settings
from tauforest.tables.table import TableError
from tauforest.trials.emulation import emulate


def needs_a_trial(draft: TableDraft) -> bool:
    """Has the user asked for one, or does the treatment change between a patient's intervals?"""
    settings = draft.settings
    if settings.asks_for_a_trial or not settings.may_emulate:
        return settings.asks_for_a_trial
    if not {"id", "treatment"} <= set(draft.rows):
        return False
    rows = draft.rows.loc[draft.in_use, draft.rows.columns.isin(["id", "cluster", "treatment"])]
    rows = rows.dropna()
    # Hospitals may each number their own patients.
    patient = codes_of(*(rows[role] for role in ("id", "cluster") if role in rows))
    return bool(len(rows) and differs_within(patient, rows["treatment"]).any())


def read_histories(draft: TableDraft) -> Histories:
    """Raises TableError with all the problems."""
    draft.problems += [
        text for text in trial_problems(draft.settings) if text not in draft.problems
    ]
    if "treatment" in draft.rows and draft.rows["treatment"].max() > 1:
        draft.problems.append(
            "Several arms (--control) cannot be used where treatment starts during follow-up: an "
            "emulated trial has two strategies. Make a column that is 1 while on the treatment."
        )
    if not draft.is_complete or draft.problems:
        raise TableError(*draft.problems)
    histories = Histories.read(draft)
    for reason, count in draft.rows["reason"][~draft.in_use].value_counts().sort_index().items():
        draft.note(f"{count:,} rows of the table are left out: {reason}.")
    if names := [histories.encoding.names[j] for j in histories.changing]:
        draft.note(
            f"These change during follow-up: {', '.join(names)}. Each row's values must have been "
            "known before its treatment was chosen. An empty cell keeps the last value."
        )
    return histories


def trial_cohort(
    draft: TableDraft, histories: Histories, about: Description, n_threads: int
) -> Cohort:
    """A row for each patient-trial. `about` describes the table as it was read.

    The draft is emptied first, since a long table would otherwise take half of the memory.
    """
    settings, is_first = draft.settings, np.diff(histories.patient, prepend=-1) != 0
    ids = draft.rows.filter(["id"]).iloc[histories.source[is_first]]
    draft.forget_rows()
    options = FitOptions(settings.seed, n_threads, settings.trees / USUAL_TREES)
    X, rows, followed = emulate(histories, settings.trial, options, settings.time_unit)
    for name, column in X.select_dtypes("category").items():  # in the table's own order
        X[name] = column.cat.set_categories(draft.covariates[name].cat.categories)
    rows = rows.astype(float).rename(columns={"patient": PATIENT}).assign(reason="")
    if "id" in ids:
        rows["id"] = ids["id"].iloc[rows[PATIENT].astype(int)].array
    if np.ptp(followed.sampling_weight) > 0:  # the user's, or a landmark's
        rows["weights"] = followed.sampling_weight
    parts = rows, X.add_prefix(COVARIATE), followed.to_frame().add_prefix(FOLLOWED)
    rows = pd.concat(parts, axis=1).set_axis(pd.RangeIndex(1, len(rows) + 1))

    roles = {"cluster": about.roles.get("id", "the patient")} | about.roles
    roles = {role: name for role, name in roles.items() if role != "entry"}
    constant = dict.fromkeys(
        draft.covariates.columns.difference(X.columns), "it is the same in every trial"
    )
    treated, control = names_of_arms(settings)
    about = replace(
        about,
        treated=treated,
        control=control,
        roles=roles,
        unused_columns=about.unused_columns | constant,
        adjusts_for_cluster=roles["cluster"] in X,
        causes=causes.modelled(rows["event"], rows["treatment"]) if about.competing else [],
        column_labels={DECISION_TIME: "Time of the decision"} | draft.labels_of(X),
        emulation=asdict(followed.emulation),
    )
    return Cohort(rows, about)


def names_of_arms(settings: Settings) -> tuple[str, str]:
    """Of the treated, and of the controls."""
    within, by = (
        time_text(t or 0, settings.time_unit) for t in (settings.grace, settings.landmark)
    )
    return {
        "sustained": ("sustained treatment", "no treatment"),
        "start": ("a start now", "no start now"),
        "grace": (f"a start within {within}", "no treatment"),
        "landmark": (f"a start by {by}", f"no start by {by}"),
    }[settings.trial.kind]
