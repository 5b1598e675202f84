"""Which columns are covariates, and which rows form clusters."""

import pandas as pd

from tauforest.checks import Floats, Integers
from tauforest.inputs import codes, repeats, screening, stacked
from tauforest.inputs.limits import MAX_COVARIATES, MAX_LEVELS
from tauforest.tables import cells, labels
from tauforest.tables.cohort import COPIES
from tauforest.tables.draft import Draft
from tauforest.tables.numerals import numbers_where_possible
from tauforest.tables.settings import OUTCOME_ROLES
from tauforest.tables.table import TableError, listing

_LARGE_CLUSTER = 10  # rows, on average


def read_covariates(draft: Draft) -> dict[str, pd.Series]:
    """The covariates of the rows in use, as floats and factors. Notes why any column is none."""
    if "cluster" not in draft.settings.roles:
        _cluster_by_id(draft)
    found, before = {}, len(draft.problems)
    for name in _candidates(draft):
        with draft.collecting():
            if (column := _covariate(draft, name)) is not None:
                found[name] = column
    if not found and len(draft.problems) == before and draft.in_use.any():
        reasons = "".join(f" {name!r}: {why}." for name, why in draft.unused.items())
        draft.problems.append(f"No column is left to serve as a covariate.{reasons}")
    return found


def _cluster_by_id(draft: Draft) -> None:
    """An id that repeats is the cluster, even if the user excluded it or never named it."""
    taken = {name for role, name in draft.roles.items() if role != "id"}
    names = [name for name in draft.table.frame if screening.named_like_id(name)]
    ids = {}
    for name in dict.fromkeys([*filter(None, [draft.roles.get("id")]), *names]):
        column = cells.tidy(draft.table, name, draft.settings.missing)[draft.in_use]
        is_id = name == draft.roles.get("id") or screening.is_id(name, column)
        if is_id and name not in taken | draft.table.as_is:
            ids[name] = labels.as_typed(column)
    if not (found := repeats.widest_clusters(ids)):
        return
    name, cluster = found
    with draft.collecting():
        labels.refuse_lost_digits(draft.column(name))
    draft.roles["cluster"], draft.rows.loc[draft.in_use, "cluster"] = name, cluster
    draft.table.note(
        f"{len(cluster):,} rows share {cluster.max() + 1:,} values of {name!r}, so that column is "
        "the cluster."
    )


def _candidates(draft: Draft) -> list[str]:
    settings, table = draft.settings, draft.table
    names = settings.names("covariates") or [
        name for name in [*table.frame, *table.unreadable] if name not in draft.roles.values()
    ]
    excluded = set(settings.names("exclude"))
    names = [name for name in names if name not in excluded]
    draft.unused |= {name: table.unreadable[name] for name in names if name in table.unreadable}
    names = [name for name in names if name in table.frame]
    if len(names) > MAX_COVARIATES:
        raise TableError(
            *draft.problems,
            f"There are {len(names):,} covariates; the limit is {MAX_COVARIATES:,}. Choose "
            "among them with --covariates.",
        )
    return names


def _covariate(draft: Draft, name: str) -> pd.Series | None:
    table, is_cluster = draft.table, name == draft.roles.get("cluster")
    are_labels = is_cluster or screening.named_like_id(name) or name in table.factors
    column = draft.column(name, may_be_floats=not are_labels)
    column = column if are_labels else cells.without_missing_word(table, column)
    reason = _why_useless(draft, name, column)
    if not reason and not is_cluster:
        values = numbers_where_possible(table, column)
        reason = _why_no_covariate(draft, name, column, values)
    if reason:
        draft.unused[name] = reason
        return None
    if are_labels:
        return labels.factor(table, column)
    column = cells.covariate(table, column, values)
    if column.dtype == float:
        cells.refuse_codes(table, column)
    return column


def _why_useless(draft: Draft, name: str, column: pd.Series) -> str | None:
    missing = 1 - column.count() / max(len(column), 1)
    if missing == 1:
        return "it is empty"
    if not missing and (column == column.iloc[0]).all():
        return "it has one value only"
    if missing > draft.settings.max_missing:
        return f"it is missing in {column.isna().mean():.0%} of the rows"
    return screening.UNNAMED if name in draft.table.unnamed else None


def _why_no_covariate(draft: Draft, name: str, column: pd.Series, values: pd.Series) -> str | None:
    asked_for = name in draft.asked_for
    if values.count() == column.count() and column.dtype != "category":
        column = values
    reason = screening.why_no_covariate(name, column, asked_for or name in draft.table.as_is)
    if reason and asked_for:
        raise TableError(
            f"Column {name!r} cannot be a covariate: {reason}. If it is a measurement, store "
            "it as numbers under a name of its own (a year in place of a date, say)."
        )
    return reason


def settle_clusters(draft: Draft, found: dict[str, pd.Series], outcome: list[Floats]) -> None:
    """Finds unnamed clusters and numbered labels, and adjusts for clusters where that is due.

    `outcome` has the outcome's columns, for the rows in use. `found` is changed in place.
    """
    table, rows = draft.table, draft.rows
    treated, each_arm = repeats.arm_indicators(rows["treatment"][draft.in_use].to_numpy())
    arms = [treated, *each_arm]
    if "cluster" not in rows:
        copies = repeats.clusters_of_copies([*found.values(), *outcome], treated)
        if copies is not None:
            draft.roles["cluster"], rows.loc[draft.in_use, "cluster"] = COPIES, copies
            table.note(
                f"The {len(copies):,} rows repeat {copies.max() + 1:,} sets of values, as they do "
                "with matching, imputation or several visits. Each set is a cluster. If a column "
                "tells which rows belong together, name it as --cluster."
            )
    cluster = pd.factorize(rows["cluster"][draft.in_use])[0] if "cluster" in rows else None
    varies = cluster is None or any(repeats.varies_within(cluster, own) for own in arms)
    for name in () if cluster is None or varies else repeats.further_ids(found, cluster, treated):
        del found[name]
        draft.unused[name] = screening.IDENTIFIER
    signals = [*each_arm, *codes.signals_of(treated, outcome)]
    for name, column in found.items():
        is_open = column.dtype == float and name not in table.as_is
        if is_open and (why := codes.why_labels(name, column.to_numpy(), signals, cluster)):
            found[name] = labels.factor(table, draft.column(name))
            table.note(f"{name!r} is taken as labels, since {why}. --as-is keeps it a measurement.")
    if cluster is not None and any(_is_to_be_adjusted_for(draft, cluster, own) for own in arms):
        name = draft.roles["cluster"]
        if cluster.max() >= MAX_LEVELS:
            raise TableError(
                f"The share treated differs between the {cluster.max() + 1:,} values of {name!r}, "
                f"but tauforest cannot adjust for more than {MAX_LEVELS:,} clusters. To allow for "
                f"their dependence alone, give --exclude {listing([name])}."
            )
        found[name] = labels.factor(table, draft.column(name))


def refuse_numbered_imputations(draft: Draft) -> None:
    """Refuse a stack of imputations that a column's name gives away, unless one is selected."""
    taken = draft.table.as_is | {name for role, name in draft.roles.items() if role != "cluster"}
    for name in filter(stacked.named_like_imputation, draft.table.frame):
        column = cells.tidy(draft.table, name)
        if name in taken or not stacked.stacks_imputations(name, column):
            continue
        if stacked.stacks_imputations(name, column[draft.in_use]):
            raise TableError(
                f"Column {name!r} seems to number imputations of the same patients. As one "
                "table they would give intervals that are too narrow. tauforest analyze pools them "
                f"if given --imputation {name}. If they are no imputations, name the column in "
                "--as-is."
            )
        if set(labels.as_typed(column[draft.in_use])) != {"0"}:
            draft.table.note(
                "One imputation is taken as if its values had been recorded, so the intervals are "
                f"too narrow. --imputation {name} pools them all."
            )


def refuse_unnumbered_imputations(draft: Draft, found: dict[str, pd.Series]) -> None:
    """Refuse clusters that tauforest found itself, if their rows look like imputations."""
    if draft.settings.cluster or draft.settings.imputation or "cluster" not in draft.rows:
        return
    rows = draft.rows[draft.in_use]
    outcome = {draft.roles[role]: column for role, column in rows.filter(OUTCOME_ROLES).items()}
    names = stacked.seem_imputed(found, outcome, pd.factorize(rows["cluster"])[0])
    if names := [name for name in names if name not in draft.table.as_is]:
        raise TableError(
            f"Each patient has several rows, which differ in {listing(names)} for some patients "
            "only, as stacked imputations do. To pool those, name the column that numbers them as "
            "--imputation. If they are none, give --cluster, or name those columns in --as-is."
        )


def _is_to_be_adjusted_for(draft: Draft, cluster: Integers, treated: Floats) -> bool:
    """Where treatment varies within them, clusters are confounders like any other.

    Small ones, such as matched pairs, are adjusted for only if they differ in whom they treat.
    """
    name = draft.roles["cluster"]
    if name == COPIES or name in draft.settings.names("exclude"):
        return False
    n_clusters = cluster.max() + 1
    are_large = n_clusters <= min(len(cluster) / _LARGE_CLUSTER, MAX_LEVELS)
    return draft.settings.adjust_for_cluster or (
        repeats.varies_within(cluster, treated)
        and (are_large or repeats.differ_in_treatment(cluster, treated))
    )
