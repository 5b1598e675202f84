"""A new table's covariates, read by the same rules as the table that a model was fitted to."""

from collections.abc import Collection

import numpy as np
import pandas as pd

from tauforest.checks import Floats
from tauforest.inputs import spelling
from tauforest.inputs.covariates import STRATA, Encoding
from tauforest.inputs.screening import AS_IS
from tauforest.inputs.study import Study
from tauforest.inputs.units import Scale, scales_of
from tauforest.tables import cells, dates, labels
from tauforest.tables.table import Table, TableError, listing


def read_new_rows(
    table: Table,
    fitted: Study | Encoding,
    missing: Collection[object] = (),
    id_column: str | None = None,
    as_is: Collection[str] = (),
    as_is_before: Collection[str] = (),
    scales: list[Scale] | None = None,
) -> pd.DataFrame:
    """The model's covariates, in its order. Raises one TableError with all the problems.

    `fitted` is the model's training study, or its encoding if it keeps no more. A cluster that the
    model adjusts for may be absent or new, and then counts as missing. `as_is_before` are
    the columns that the model's analysis vouched for, which says nothing of this table's units. A
    model without a study gives its `scales`.
    """
    encoding = fitted.encoding if isinstance(fitted, Study) else fitted
    cluster = fitted.cluster_covariate if isinstance(fitted, Study) else None
    optional = encoding.optional | ({} if cluster is None else {cluster: np.nan})
    table.as_is = {*as_is, *as_is_before}
    needed = [name for name in [*encoding.names, id_column] if name and name not in optional]
    problems = [table.absent(name) for name in needed if name not in table.frame]
    columns = {}
    for j, (name, levels) in enumerate(zip(encoding.names, encoding.levels, strict=True)):
        if name not in table.frame:
            columns[name] = pd.Series(optional.get(name, np.nan), table.frame.index)
            continue
        try:
            cells.refuse_errors(table, column := cells.tidy(table, name, missing))
            if levels is None:
                trained = fitted.x[:, j] if isinstance(fitted, Study) else np.empty(0)
                columns[name] = _numbers(table, column, trained[~np.isnan(trained)])
            else:
                columns[name] = _labels(table, column, levels, may_be_new=name in optional)
        except TableError as error:
            problems += error.problems
    for scale in scales_of(encoding, fitted.x) if isinstance(fitted, Study) else scales or []:
        is_open = scale.name in columns and scale.name not in as_is
        if is_open and (reason := scale.why_not(columns[scale.name].to_numpy(float))):
            problems.append(on_another_scale(scale.name, reason))
    if problems:
        raise TableError(*problems)
    for name in set(columns).intersection(optional) - {STRATA}:
        if count := columns[name].isna().sum():
            table.note(
                f"{count:,} rows are of no {name!r} that the model knows. It is missing there."
            )
    X = pd.DataFrame(columns)
    X.attrs[AS_IS] = True  # the library need not doubt them again
    return X


def on_another_scale(name: str, reason: str) -> str:
    """The message for a column in other units or codes, with the command's remedy."""
    return (
        f"Column {name!r} {reason}. Convert it to the model's units or codes. If these patients "
        "really differ so, name the column in --as-is."
    )


def _numbers(table: Table, column: pd.Series, trained: Floats) -> pd.Series:
    truth = column.map({"true": 1.0, "false": 0.0}) if column.dtype != float else None
    if truth is not None and truth.count() == column.count():
        return truth.astype(float)
    values = dates.duration_or_number(table, column)
    cells.refuse_codes(table, values, known=trained)
    return values


def _labels(table: Table, column: pd.Series, levels: list[str], may_be_new: bool) -> pd.Series:
    declared = table.value_labels.get(str(column.name), {})
    by_key: dict[str, list[str]] = {}
    for level in levels:
        by_key.setdefault(_key(level), []).append(level)

    def level_of(cell: str) -> str | None:
        label = declared.get(cell, cell)
        if exact := [text for text in (label, cell) if text in known]:
            return exact[0]
        alike = by_key.get(_key(label), [])
        is_certain = len(alike) == 1 and (
            labels.value_of(label) is not None or spelling.mean_the_same([label, *alike])
        )
        return alike[0] if is_certain else None

    known, typed = set(levels), labels.as_typed(column)
    matched = typed.map({cell: level_of(cell) for cell in typed.dropna().unique()}).astype("str")
    if len(unseen := typed[typed.notna() & matched.isna()]) and not may_be_new:
        raise TableError(
            f"Column {column.name!r} has {table.cells(unseen)}, which the model has not seen. It "
            f"knows {listing(levels, 10)}."
        )
    return matched


def _key(label: str) -> str:
    """2, 02 and 2.0 are alike, and so are 2.5 and 2,5. But 2.5 and 2.50 are not."""
    number = labels.value_of(label)
    if number is None:
        return spelling.spelling_key(label)
    return str(int(number)) if number == int(number) else label.replace(",", ".")
