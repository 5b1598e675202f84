"""A saved model's effects for the rows of a new table."""

from typing import Any

import numpy as np
import pandas as pd

from tauforest.analysis.effects import with_ratios
from tauforest.forest import ModelForest
from tauforest.storage.records import TableOrigin
from tauforest.tables import labels
from tauforest.tables.cohort import Cohort
from tauforest.tables.new_rows import read_new_rows
from tauforest.tables.settings import Settings
from tauforest.tables.table import Table


def table_origin(cohort: Cohort, settings: Settings) -> TableOrigin:
    """What `tauforest predict` needs to read new rows as the cohort's were read."""
    numeric = cohort.X.select_dtypes("number")
    return TableOrigin(
        missing=list(settings.missing),
        comparison=f"{cohort.about.treated} versus {cohort.about.control}",
        ranges={name: [values.min(), values.max()] for name, values in numeric.items()},
    )


def origin_of(forest: Any) -> TableOrigin:
    """How the model's training table was read, if it came from one."""
    origin = forest.record_.origin if isinstance(forest, ModelForest) else None
    return origin or TableOrigin([], "treated versus control", {})


def new_effects(
    forest: Any, table: Table, missing: list[str], id_column: str | None, as_is: list[str]
) -> pd.DataFrame:
    """A ModelForest's or PredMOB's effects for a new table, which is read as in training."""
    trained, has_intervals = origin_of(forest), isinstance(forest, ModelForest)
    fitted = forest.record_.sample if has_intervals else forest.encoding_
    X = read_new_rows(table, fitted, [*trained.missing, *missing], id_column, as_is)
    lower, upper = forest.predict_interval(X) if has_intervals else np.full((2, len(X)), np.nan)
    effects = with_ratios(forest, forest.predict(X), lower, upper, X.index)
    beyond = pd.Series("", X.index)
    for name, (low, high) in trained.ranges.items():
        beyond[(X[name] < low) | (X[name] > high)] += f"{name}; "
    effects["beyond_training_range"] = beyond.str.removesuffix("; ")
    effects["missing_covariates"] = X.isna().sum(axis=1)
    if id_column:
        effects["id"] = labels.as_typed(table.frame[id_column])
    return effects
