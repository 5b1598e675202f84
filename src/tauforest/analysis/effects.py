"""Tables of effects, one row per input row."""

import re
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from tauforest.files import write_text
from tauforest.forest import ModelForest
from tauforest.storage.records import TableOrigin
from tauforest.tables import cells
from tauforest.tables.cohort import Cohort
from tauforest.tables.table import Table, TableError, label_text, listing


def training_effects(forest: ModelForest, cohort: Cohort) -> pd.DataFrame:
    """Out-of-bag effects. Rows that were left out have none, and a reason."""
    lower, upper = forest.oob_interval()
    table = _with_ratios(forest, forest.oob_effect_, lower, upper, cohort.used.index)
    table["propensity"] = forest.propensity_
    table["overlap"] = np.where(forest.overlap_.supported, "yes", "no")
    table["basis"] = "out of bag"
    failed = table.index[table["effect"].isna()]
    table = table.reindex(cohort.rows.index)
    table["reason"] = cohort.rows["reason"]
    table.loc[failed, "reason"] = "no estimate: similar patients lack an arm or events"
    return table.join(cohort.rows.filter(["id"]))


def origin_of(forest: Any) -> TableOrigin:
    """How the model's training table was read, if it came from one."""
    origin = forest.record_.origin if isinstance(forest, ModelForest) else None
    return origin or TableOrigin([], "treated versus control", {})


def new_effects(
    forest: Any, table: Table, missing: list[str], id_column: str | None, n_jobs: int = 1
) -> pd.DataFrame:
    """A ModelForest's or PredMOB's effects for a new table, which is read as in training."""
    trained = origin_of(forest)
    X = _covariates(forest, table, [*trained.missing, *missing], id_column)
    forest.set_params(n_jobs=n_jobs)
    effect = forest.predict(X)
    lower = upper = np.full(len(X), np.nan)
    if isinstance(forest, ModelForest):
        lower, upper = forest.predict_interval(X)
    effects = _with_ratios(forest, effect, lower, upper, X.index)
    beyond = pd.Series("", X.index)
    for name, (low, high) in trained.ranges.items():
        beyond[(X[name] < low) | (X[name] > high)] += f"{name}; "
    effects["beyond_training_range"] = beyond.str.removesuffix("; ")
    effects["missing_covariates"] = X.isna().sum(axis=1)
    if id_column:
        effects["id"] = table.frame[id_column].map(label_text, na_action="ignore").astype("str")
    return effects


def write_effects(effects: pd.DataFrame, path: str | Path) -> None:
    """CSV in which a spreadsheet takes no text for a formula."""
    safe = effects.copy()
    for name in safe.select_dtypes(exclude="number"):
        safe[name] = safe[name].str.replace(r"^([=+\-@\t\r])", r"'\1", regex=True)
    write_text(path, safe.to_csv(index_label="row", lineterminator="\n"))


def _with_ratios(
    forest: ModelForest, effect: np.ndarray, lower: np.ndarray, upper: np.ndarray, rows: pd.Index
) -> pd.DataFrame:
    table = pd.DataFrame({"effect": effect, "lower": lower, "upper": upper}, rows)
    if (scale := forest.scale_).is_ratio:
        name = re.sub(r"\W", "_", scale.name)
        table[name] = scale.transform(effect)
        table[f"{name}_lower"], table[f"{name}_upper"] = scale.interval(lower, upper)
    return table


def _covariates(
    forest: Any, table: Table, missing: list[str], id_column: str | None
) -> pd.DataFrame:
    encoding = (
        forest.record_.sample.encoding if isinstance(forest, ModelForest) else forest.encoding_
    )
    needed = [*encoding.names, *filter(None, [id_column])]
    problems = [table.absent(name) for name in needed if name not in table.frame]
    columns = {}
    for name, levels in zip(encoding.names, encoding.levels, strict=True):
        if name in table.frame:
            try:
                columns[name] = _covariate(table, cells.tidy(table, name, missing), levels)
            except TableError as error:
                problems += error.problems
    if problems:
        raise TableError(*problems)
    return pd.DataFrame(columns)


def _covariate(table: Table, column: pd.Series, levels: list[str] | None) -> pd.Series:
    if levels is None:
        truth = column.astype("str").str.lower().map({"true": 1.0, "false": 0.0})
        return truth if truth.count() == column.count() else cells.numbers(table, column)
    typed = column.map(label_text, na_action="ignore").astype("str")
    labels = typed.where(typed.isin(levels), cells.factor(table, column).astype("str"))
    unseen = labels[labels.notna() & ~labels.isin(levels)]
    if len(unseen):
        raise TableError(
            f"Column {column.name!r} has {table.cells(unseen)}, which the model has not seen. It "
            f"knows {listing(levels, 10)}."
        )
    return labels
