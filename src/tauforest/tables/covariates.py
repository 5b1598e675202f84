"""Which columns are covariates."""

import pandas as pd

from tauforest.inputs import codes, screening
from tauforest.inputs.limits import MAX_COVARIATES
from tauforest.tables import cells, labels
from tauforest.tables.draft import Draft
from tauforest.tables.numerals import numbers_where_possible
from tauforest.tables.table import TableError


def read_covariates(draft: Draft) -> dict[str, pd.Series]:
    """The covariates of the rows in use, as floats and factors. Notes why any column is none."""
    found, before = {}, len(draft.problems)
    for name in _candidates(draft):
        with draft.collecting():
            if (column := _covariate(draft, name)) is not None:
                found[name] = column
    if not found and len(draft.problems) == before and draft.in_use.any():
        reasons = "".join(f" {name!r}: {why}." for name, why in draft.unused.items())
        draft.problems.append(f"No column is left to serve as a covariate.{reasons}")
    return found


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
    if column.dtype == float and not codes.are_named_labels(name, column.to_numpy()):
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
