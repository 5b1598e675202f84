"""Which rows are one patient's, which form clusters, and whether those are adjusted for."""

import re

import pandas as pd

from tauforest.checks import Integers
from tauforest.errors import InputError
from tauforest.inputs import codes, repeats, screening
from tauforest.inputs.covariates import STRATA
from tauforest.inputs.draft import COPIES, PATIENT, Draft, Rows
from tauforest.inputs.limits import MAX_LEVELS, MIN_CLUSTERS
from tauforest.inputs.long_tables import single_events
from tauforest.inputs.rows import as_floats, codes_of, differs_within, with_gaps_alone

_LARGE_CLUSTER = 10  # rows, on average
_PERSON = re.compile(r"(?i)pat|subj|partic|person|mrn")


def find_patients(draft: Draft) -> None:
    """Gives each patient a code, if the patients' id repeats."""
    draft.ids = _ids(draft)
    name = _patients_id(draft.ids, draft.roles.get("id"))
    if name is None or (patient := _repeating(draft.ids[name])) is None:
        return
    draft.by_id = pd.Series(patient, draft.ids[name].index)
    # Hospitals may each number their own patients, so an id holds only within its cluster.
    if (cluster := draft.everyone().codes("cluster")) is not None:
        patient = codes_of(cluster, patient)
    if patient.max() + 1 < patient.size:
        draft.rows.loc[draft.in_use, PATIENT] = patient


def _ids(draft: Draft) -> dict[str, pd.Series]:
    """The columns that hold ids, even if the user excluded them or never named them."""
    taken = {name for role, name in draft.roles.items() if role not in ("id", "cluster")}
    named, ids = draft.roles.get("id"), {}
    likely = [name for name, column in draft.cells.items() if screening.may_be_id(name, column)]
    for name in dict.fromkeys([*filter(None, [named]), *likely]):
        column = draft.tidy(name)[draft.in_use]
        if name == named:
            is_id = True
        elif name == draft.roles.get("cluster"):
            is_id = screening.named_like_patient(name) or not screening.named_like_id(name)
        else:
            is_id = screening.is_id(name, column)
        if is_id and name not in taken | draft.vouched:
            ids[name] = column
    return ids


def _patients_id(ids: dict[str, pd.Series], named: str | None) -> str | None:
    """A table can also have ids of its rows, and of families or wards. The likeliest name decides.

    `named` is the user's own id.
    """
    like_patient = list(filter(screening.named_like_patient, ids))
    given = [name for name in ids if name == named]
    choices = (
        [name for name in given if ids[name].dropna().duplicated().any()],
        list(filter(_PERSON.search, like_patient)),
        like_patient,
        given,
        [n for n in ids if not repeats.named_like_set(n) and not codes.named_like_unit(n)],
    )
    names: list[str] = next(filter(None, choices), [])
    return max(names, key=lambda name: ids[name].nunique(), default=None)


def _repeating(ids: pd.Series) -> Integers | None:
    """A code for each row, if the ids repeat and are enough to be clusters."""
    return with_gaps_alone(ids) if MIN_CLUSTERS <= ids.nunique() < ids.count() else None


def cluster_by_id(draft: Draft) -> None:
    """Unless the user has named a cluster, the id that repeats most is one."""
    if draft.has_own_clusters:
        return
    groupings = {name: _repeating(ids[draft.in_use]) for name, ids in draft.ids.items()}
    if repeated := {name: codes for name, codes in groupings.items() if codes is not None}:
        name, cluster = min(repeated.items(), key=lambda pair: pair[1].max())
        draft.take_as_cluster(name, cluster)
        draft.note(
            f"{len(cluster):,} rows share {cluster.max() + 1:,} values of {name!r}, so that column "
            "is the cluster."
        )


def cluster_copies(draft: Draft) -> None:
    """Where there are no clusters yet, rows that copy one another are a patient's."""
    if "cluster" in draft.rows:
        return
    rows = draft.everyone()
    columns = [*dict(rows.covariates).values(), *rows.result.values()]
    columns += [rows.floats("strata")] if "strata" in draft.rows else []
    copies = repeats.clusters_of_copies(columns, repeats.arm_indicators(rows.arm)[0])
    if copies is not None:
        draft.take_as_cluster(COPIES, copies)
        draft.rows.loc[draft.in_use, PATIENT] = copies
        draft.note(
            f"The {len(copies):,} rows repeat {copies.max() + 1:,} sets of values, as they do with "
            "matching, imputation or several visits. Each set is a cluster. If a column tells "
            f"which rows belong together, {draft.remedies.cluster}."
        )


def leave_out_names_of_clusters(draft: Draft) -> None:
    """Factors that merely label clusters with one treatment each, as patients' names do."""
    rows = draft.everyone()
    if (cluster := rows.codes("cluster")) is None:
        return
    if any(repeats.varies_within(cluster, got) for got in repeats.arm_indicators(rows.arm)):
        return
    for name, column in dict(draft.covariates).items():
        if column.dtype.kind in "biufm":
            continue
        level = codes_of(column)
        if min(level.max(), cluster.max()) > 0.9 * codes_of(level, cluster).max():
            del draft.covariates[name]
            draft.unused[name] = screening.IDENTIFIER


def read_numbered_labels(draft: Draft) -> None:
    """Covariates whose numbers are labels, such as hospitals', become factors."""
    rows = draft.everyone()
    ranks = [pd.Series(x).rank(na_option="top", pct=True).to_numpy() for x in rows.result.values()]
    signals, cluster = [*repeats.arm_indicators(rows.arm), *ranks], rows.codes("cluster")
    for name, column in dict(draft.covariates).items():
        if column.dtype.kind not in "iuf" or name in draft.vouched:
            continue
        if why := codes.why_labels(name, as_floats(column), signals, cluster):
            draft.covariates[name] = draft.factor(name)
            keep = f"{draft.remedies.as_is} keeps it a measurement."
            draft.note(f"{name!r} is taken as labels, since {why}. {keep}")


def adjust_for_clusters(draft: Draft) -> None:
    """Clusters that are confounders become a covariate, if they are not too many for a factor."""
    name, rows = draft.roles.get("cluster", COPIES), draft.everyone()
    if name == COPIES or name in draft.excluded:
        return
    if not (draft.must_adjust or _confound(rows, rows.cluster)):
        return
    if (count := rows.cluster.max() + 1) > MAX_LEVELS:
        raise InputError(
            f"The share treated differs between the {count:,} values of {name!r}, but tauforest "
            f"cannot adjust for more than {MAX_LEVELS:,} clusters. To allow for their dependence "
            f"alone, {draft.remedies.leave_unadjusted.format(name)}."
        )
    draft.adjust_for_clusters()


def adjust_for_strata(draft: Draft) -> None:
    """A trial may treat another share in each stratum, and a survey's strata are often places."""
    rows = draft.everyone()
    if (strata := rows.codes("strata")) is None or not _confound(rows, strata):
        return
    known = (codes_of(c) for _, c in draft.covariates.items() if c.dtype.kind not in "biufm")
    if strata.max() > 0 and all(differs_within(level, strata).any() for level in known):
        draft.covariates[STRATA] = draft.factor(draft.roles["strata"])


def _confound(rows: Rows, cluster: Integers) -> bool:
    """Where treatment varies within them, clusters are confounders like any other.

    Small ones, such as matched pairs, are adjusted for only if they differ in whom they treat. A
    patient is not, if an event can end the rows: how many are treated then tells the future.
    """
    patient, result = rows.codes(PATIENT), rows.result
    are_patients = patient is not None and patient.max() == cluster.max()
    if are_patients and ("outcome" not in result or single_events(result, cluster) is not None):
        return False
    are_large = cluster.max() + 1 <= min(cluster.size / _LARGE_CLUSTER, MAX_LEVELS)
    return any(
        repeats.varies_within(cluster, got)
        and (are_large or repeats.differ_in_treatment(cluster, got))
        for got in repeats.arm_indicators(rows.arm)
    )
