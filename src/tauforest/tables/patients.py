"""The rules on patients, follow-up and clusters, applied to a table."""

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
import pandas as pd

from tauforest.checks import Floats, Integers
from tauforest.errors import InputError
from tauforest.inputs import grouping, repeats, screening, stacked
from tauforest.inputs.follow_up import Spells, find_spells
from tauforest.inputs.immortal_time import refuse_start_of_treatment
from tauforest.inputs.long_tables import refuse_long_table
from tauforest.inputs.rows import Remedies, Rows, codes_of
from tauforest.tables import cells, labels
from tauforest.tables.cohort import COPIES, IS_LATER, JOINED, PATIENT
from tauforest.tables.draft import Draft
from tauforest.tables.numerals import numbers_where_possible
from tauforest.tables.settings import OUTCOME_ROLES
from tauforest.tables.table import TableError, listing

REMEDIES = Remedies(
    vouch="name {} in --as-is",
    select="give --where '{} = VALUE'",
    entry="give their starts with --entry {!r}",
    patient="name the patients' id with --id",
    pool="name the column that numbers them as --imputation",
    leave_unadjusted="give --exclude {!r}",
)


@contextmanager
def _stopping(draft: Draft) -> Iterator[None]:
    """Stops at once. Advice on the covariates would mislead while the rows are misread."""
    try:
        yield
    except InputError as error:
        raise TableError(*draft.problems, str(error)) from None


def find_patients(draft: Draft, is_complete: bool) -> None:
    """Finds ids that repeat, and joins a patient's intervals. `is_complete`: all roles are read."""
    ids, had_cluster = _ids(draft), "cluster" in draft.settings.roles
    by_id = grouping.patients_by_id(ids, draft.roles.get("id"))
    cluster = _codes(draft, "cluster")
    if (patient := grouping.within_clusters(by_id, cluster)) is not None:
        draft.rows.loc[draft.in_use, PATIENT] = patient
    if is_complete and (counted := _has_outcome(draft)).any():
        with _stopping(draft):
            rows = _rows(draft)
            if draft.settings.propensity is None:  # in a trial the lot is drawn at time 0
                refuse_start_of_treatment(rows)
            others = [codes[counted] for codes in (by_id, cluster) if codes is not None]
            spells = find_spells(rows, None if patient is None else patient[counted], others)
        if spells is not None:
            _join(draft, rows.cells, spells)
    if not had_cluster:
        _cluster_by_id(draft, {name: column[draft.in_use] for name, column in ids.items()})


def _ids(draft: Draft) -> dict[str, pd.Series]:
    """The columns that hold ids, even if the user excluded them or never named them."""
    taken = {name for role, name in draft.roles.items() if role not in ("id", "cluster")}
    names = [
        name for name, column in draft.table.frame.items() if screening.may_be_id(name, column)
    ]
    ids = {}
    for name in dict.fromkeys([*filter(None, [draft.roles.get("id")]), *names]):
        column = cells.tidy(draft.table, name, draft.settings.missing)[draft.in_use]
        if name == draft.roles.get("cluster") and name != draft.roles.get("id"):
            is_id = screening.named_like_patient(name) or not screening.named_like_id(name)
        else:
            is_id = name == draft.roles.get("id") or screening.is_id(name, column)
        if is_id and name not in taken | draft.table.as_is:
            ids[name] = labels.as_typed(column)
    return ids


def _cluster_by_id(draft: Draft, ids: dict[str, pd.Series]) -> None:
    if not (repeated := repeats.widest_clusters(ids)):
        return
    name, cluster = repeated
    with draft.collecting():
        labels.refuse_lost_digits(draft.column(name))
    draft.roles["cluster"], draft.rows.loc[draft.in_use, "cluster"] = name, cluster
    draft.table.note(
        f"{len(cluster):,} rows share {cluster.max() + 1:,} values of {name!r}, so that column is "
        "the cluster."
    )


def _join(draft: Draft, others: pd.DataFrame, spells: Spells) -> None:
    """A spell's first row takes its whole time and its event. The others are left out.

    `others` has the columns without a role, for the rows that `spells` is about.
    """
    rows, table, index = draft.rows, draft.table, others.index
    baseline, ends = index[spells.baseline], ["time", "event"]
    rows.loc[index, ends] = rows.loc[index[spells.end], ends].to_numpy()
    if "cluster" in rows:
        rows.loc[index, "cluster"] = rows.loc[baseline, "cluster"].to_numpy()
    source = pd.Series(table.frame.index, table.frame.index)
    source[index] = baseline
    names = [name for name in table.frame if name in others or name == draft.roles.get("cluster")]
    table.frame = table.frame.copy(deep=False)
    table.frame[names] = table.frame.loc[source, names].set_axis(source.index)
    lacking = draft.in_use & ~rows.index.isin(index)
    draft.leave_out(lacking, f"{draft.roles['time']} or {draft.roles['event']} missing")
    draft.leave_out(pd.Series(spells.is_joined, index), JOINED)
    rows.loc[index, PATIENT] = spells.patient

    note = (
        f"The {len(index):,} rows are intervals of {np.unique(spells.patient).size:,} patients' "
        "follow-up. They are joined up to each event or gap."
    )
    asked_for = set(draft.asked_for or others) - set(draft.settings.names("exclude"))
    codes = {name: codes_of(others[name]) for name in others if name in asked_for}
    if changed := [name for name, x in codes.items() if (x != x[spells.baseline]).any()]:
        note += (
            f" Later values of {listing(changed, 10)} date from after treatment began, so each "
            "patient's first is used."
        )
    if spells.is_later.any():
        rows[IS_LATER] = rows.index.isin(index[spells.is_later])
    table.note(note)


def settle_clusters(
    draft: Draft, covariates: dict[str, pd.Series], outcome: dict[str, Floats]
) -> None:
    """Finds unnamed clusters and numbered labels, and adjusts for clusters where that is due.

    `outcome` has the outcome's columns, for the rows in use. `covariates` is changed in place.
    """
    table, arm = draft.table, draft.rows["treatment"][draft.in_use].to_numpy()
    if "cluster" not in draft.rows:
        _cluster_copies(draft, [*covariates.values(), *outcome.values()], arm)
    cluster, patient = _codes(draft, "cluster"), _codes(draft, PATIENT)
    with _stopping(draft):
        _refuse_repeats(draft, covariates, outcome, arm)
    for name in grouping.labels_of_clusters(covariates, arm, cluster):
        del covariates[name]
        draft.unused[name] = screening.IDENTIFIER
    numbers = {
        name: column.to_numpy()
        for name, column in covariates.items()
        if column.dtype == float and name not in table.as_is
    }
    for name, why in grouping.numbered_labels(numbers, arm, outcome, cluster).items():
        covariates[name] = labels.factor(table, draft.column(name))
        table.note(f"{name!r} is taken as labels, since {why}. --as-is keeps it a measurement.")
    name = draft.roles.get("cluster", COPIES)
    if cluster is None or name == COPIES or name in draft.settings.names("exclude"):
        return
    if draft.settings.adjust_for_cluster or grouping.is_confounder(cluster, arm, outcome, patient):
        with _stopping(draft):
            grouping.check_adjustable(name, cluster, REMEDIES)
        covariates[name] = labels.factor(table, draft.column(name))


def _cluster_copies(draft: Draft, columns: list[pd.Series | Floats], arm: Integers) -> None:
    copies = repeats.clusters_of_copies(columns, repeats.arm_indicators(arm)[0])
    if copies is None:
        return
    draft.roles["cluster"] = COPIES
    draft.rows.loc[draft.in_use, "cluster"] = draft.rows.loc[draft.in_use, PATIENT] = copies
    draft.table.note(
        f"The {len(copies):,} rows repeat {copies.max() + 1:,} sets of values, as they do with "
        "matching, imputation or several visits. Each set is a cluster. If a column tells which "
        "rows belong together, name it as --cluster."
    )


def _refuse_repeats(
    draft: Draft, covariates: dict[str, pd.Series], outcome: dict[str, Floats], arm: Integers
) -> None:
    cluster, patient = _codes(draft, "cluster"), _codes(draft, PATIENT)
    if not draft.settings.imputation:
        doubted = None if draft.settings.cluster else cluster  # the user's own are not doubted
        names = stacked.seem_imputed(covariates, outcome, arm, doubted)
        names = [name if name in covariates else draft.roles[name] for name in names]
        if names := [name for name in names if name not in draft.table.as_is]:
            raise InputError(stacked.refusal(stacked.differing(names), names, REMEDIES))
    unit = cluster if patient is None else patient
    if unit is not None and (counted := _has_outcome(draft)).any():
        are_copies = draft.roles.get("cluster") == COPIES
        refuse_long_table(_rows(draft), codes_of(unit[counted]), covariates, are_copies)


def refuse_numbered_imputations(draft: Draft) -> None:
    """Refuse a stack of imputations that a column's name gives away, unless one is selected."""
    taken = draft.table.as_is | {name for role, name in draft.roles.items() if role != "cluster"}
    for name in filter(stacked.named_like_imputation, draft.table.frame):
        column = cells.tidy(draft.table, name)
        if name in taken or not stacked.stacks_imputations(name, column):
            continue
        if stacked.stacks_imputations(name, column[draft.in_use]):
            remedies = REMEDIES._replace(pool="give --imputation {}")
            raise TableError(stacked.refusal(f"{name!r} numbers them", [name], remedies))
        if set(labels.as_typed(column[draft.in_use])) != {"0"}:
            draft.table.note(
                "One imputation is taken as if its values had been recorded, so the intervals are "
                f"too narrow. --imputation {name} pools them all."
            )


def _codes(draft: Draft, column: str) -> Integers | None:
    return codes_of(draft.rows[column][draft.in_use]) if column in draft.rows else None


def _has_outcome(draft: Draft) -> np.ndarray:
    """For the rows in use. One end of an interval may be open."""
    roles = draft.rows.filter(["outcome", "time", "event", "entry"])
    return roles[draft.in_use].notna().all(axis=1).to_numpy()


def _rows(draft: Draft) -> Rows:
    table, rows = draft.table, draft.rows[draft.in_use][_has_outcome(draft)]

    def read(name: str) -> pd.Series:
        column = cells.tidy(table, name, draft.settings.missing).loc[rows.index]
        values = numbers_where_possible(table, column)
        return values if values.count() > column.count() / 2 else column

    def numbers(column: pd.Series) -> Floats:
        return (column.cat.codes if column.dtype == "category" else column).to_numpy(float)

    with_role = [name for role, name in draft.roles.items() if role != "start"]
    others = table.frame.drop(columns=with_role, errors="ignore")
    return Rows(
        cells=others if len(rows) == len(others) else others.loc[rows.index],
        read=read,
        treatment=numbers(rows["dose" if "dose" in rows else "treatment"]),
        outcome={role: numbers(column) for role, column in rows.filter(OUTCOME_ROLES).items()},
        weight=numbers(rows["weights"]) if "weights" in rows else np.ones(len(rows)),
        names=draft.roles,
        vouched=table.as_is,
        remedies=REMEDIES,
    )
