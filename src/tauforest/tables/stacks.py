"""The layout of stacked imputations: which rows are which imputation's, and which patient's."""

from dataclasses import dataclass, replace

import pandas as pd

from tauforest.inputs import screening, stacked
from tauforest.inputs.stacked import MAX_IMPUTATIONS
from tauforest.tables import cells, labels, roles
from tauforest.tables.settings import Settings
from tauforest.tables.table import Table, TableError, clean_name, listing

_PATIENT_NAMES = (".id", "_mi_id", "_mi")  # of mice, Stata's mi, and ice
_BOOKKEEPING = (*stacked.NUMBER_NAMES, *_PATIENT_NAMES, "_mi_miss")


@dataclass(frozen=True)
class Layout:
    """The file's rows, as each imputation has them."""

    imputations: dict[str, pd.Index]  # by their label. Their patients are in the same order.
    original: pd.Index | None  # the same for the data before imputation, if the file has them
    key: str | None  # the column by which patients were matched; without one, by their order
    settings: Settings  # for one imputation's rows


def find_layout(table: Table, settings: Settings) -> Layout:
    """Raises TableError unless the imputations have the same patients."""
    name = clean_name(settings.imputation)
    if name not in table.frame:
        raise TableError(table.absent(name))
    blocks = _blocks(table, settings, name)
    original = blocks.pop("0") if _starts_with_original(table, settings, blocks) else None
    if not 2 <= len(blocks) <= MAX_IMPUTATIONS:
        raise TableError(
            f"--imputation takes from 2 to {MAX_IMPUTATIONS} imputations, but {name!r} numbers "
            f"{len(blocks):,}."
        )
    named = {f"imputation {label}": rows for label, rows in blocks.items()}
    named = named if original is None else {"the original data": original} | named
    key = _key(table, settings)
    aligned = _aligned(table, named, key)
    return Layout(
        imputations=dict(zip(blocks, aligned[-len(blocks) :], strict=True)),
        original=None if original is None else aligned[0],
        key=key,
        settings=_for_one(table, settings, name, key),
    )


def part(table: Table, rows: pd.Index) -> Table:
    """These rows, in the file's order and under their numbers there."""
    return replace(table, frame=table.frame.loc[rows.sort_values()], notes=list(table.notes))


def gaps(table: Table, settings: Settings, rows: pd.Index, name: str) -> pd.Series:
    """Which of these rows have no value in this column."""
    alone = replace(table, frame=table.frame.loc[rows, [name]])
    # A code such as "bmi:999" is known by its column's name, so the others' codes are left out.
    codes = [
        c for c in settings.missing if str(c).rpartition(":")[0] not in set(table.frame) - {name}
    ]
    return cells.without_missing_word(alone, cells.tidy(alone, name, codes)).isna()


def _blocks(table: Table, settings: Settings, name: str) -> dict[str, pd.Index]:
    """Each label's rows, if they meet the conditions on this column."""
    column = cells.tidy(table, name)
    if column.hasnans:
        raise TableError(
            f"Column {name!r} does not say which imputation is in "
            f"{table.where(column.index[column.isna()])}. The original data have the number 0."
        )
    for other, operator, value in settings.conditions:
        if other == name:
            column = column[roles.meets(table, column, operator, value)]
    text = labels.as_typed(column).str.replace(r"^(\d+)[.,]0+$", r"\1", regex=True)
    rows = text.index.groupby(text)
    return {label: rows[label] for label in sorted(rows, key=lambda label: (len(label), label))}


def _starts_with_original(table: Table, settings: Settings, blocks: dict[str, pd.Index]) -> bool:
    """Number 0 is the original only if it has more gaps: Python counts imputations from 0."""
    if "0" not in blocks or not 1 < len(blocks) <= MAX_IMPUTATIONS + 1:
        return False
    others = [rows for label, rows in blocks.items() if label != "0"]
    if len(blocks["0"]) != len(others[0]):
        return True
    for name in table.frame:
        is_gap = gaps(table, settings, table.frame.index, name)
        if is_gap[blocks["0"]].sum() > max(is_gap[rows].sum() for rows in others):
            return True
    return False


def _key(table: Table, settings: Settings) -> str | None:
    names = [name for name in table.frame if name.lower() in _PATIENT_NAMES]
    names += [name for name in [settings.roles.get("id")] if name in table.frame]
    names += [
        name
        for name in table.frame
        if screening.named_like_patient(name) and table.frame[name].duplicated().any()
    ]
    return next(iter(names), None)


def _aligned(table: Table, blocks: dict[str, pd.Index], key: str | None) -> list[pd.Index]:
    """Each block's rows, in the order of the first one's patients."""
    (first, first_rows), *_ = blocks.items()
    for label, rows in blocks.items():
        if len(rows) != len(first_rows):
            raise TableError(
                f"The imputations do not line up: there are {len(first_rows):,} rows in {first} "
                f"and {len(rows):,} in {label}. Each must hold all patients. In Stata, run "
                "mi convert flong."
            )
    if key is None:
        return list(blocks.values())
    labels.refuse_lost_digits(table.frame[key])
    ids = labels.as_typed(table.frame[key]).fillna("")

    def patients(rows: pd.Index) -> pd.MultiIndex:
        """A patient's several rows, such as visits, are matched in their order."""
        return pd.MultiIndex.from_arrays([ids[rows], ids[rows].groupby(ids[rows]).cumcount()])

    wanted, aligned = patients(first_rows), []
    for label, rows in blocks.items():
        places = patients(rows).get_indexer(wanted)
        if (places < 0).any():
            raise TableError(
                f"The imputations do not line up: {label} lacks the {key!r} "
                f"{table.cells(ids[first_rows[places < 0]])} of {first}."
            )
        aligned.append(rows[places])
    return aligned


def _for_one(table: Table, settings: Settings, name: str, key: str | None) -> Settings:
    """The settings, with the bookkeeping left out and the patients' key as their id."""
    bookkeeping = [n for n in table.frame if n == name or n.lower() in _BOOKKEEPING]
    if asked := [n for n in bookkeeping if n in settings.names("covariates")]:
        raise TableError(
            f"{listing(asked)} only keeps track of the imputations, and is no covariate."
        )
    conditions = zip(settings.where, settings.conditions, strict=True)
    changes = {
        "exclude": [*settings.exclude, *bookkeeping],
        "where": [text for text, (column, _, _) in conditions if column != name],
        "id": settings.id or key,
    }
    return settings.model_copy(update=changes)
