"""Columns as numbers and codes, and the rows that share a code."""

import numpy as np
import pandas as pd
from pandas.api import types

from tauforest.checks import Floats, Integers


def is_numeric(column: pd.Series) -> bool:
    """Does this column hold real numbers, or truth values?"""
    return types.is_numeric_dtype(column) and not types.is_complex_dtype(column)


def as_floats(column: pd.Series) -> Floats:
    """Numbers as they are, durations in days, and labels by their order. NaN is missing."""
    if column.dtype == float:
        return column.to_numpy()
    if column.dtype.kind == "m":
        column = column / pd.Timedelta(days=1)
    if is_numeric(column):
        return column.to_numpy(float, na_value=np.nan)
    codes = pd.factorize(column, sort=True)[0]
    return np.where(codes < 0, np.nan, codes)


def with_gaps_alone(ids: pd.Series) -> Integers:
    """(n,): a code from 0 for each id. A row without one stands alone."""
    codes, distinct = pd.factorize(ids)
    return np.where(codes < 0, len(distinct) + np.cumsum(codes < 0) - 1, codes)


def codes_of(*columns: pd.Series | np.ndarray) -> Integers:
    """(n,): a code from 0 for each combination of values. Missing is a value like any other."""
    combined = np.zeros(len(columns[0]), np.int64)
    for column in columns:
        codes, distinct = pd.factorize(column, use_na_sentinel=False)
        combined = pd.factorize(combined * len(distinct) + codes)[0]
    return combined


def differs_within(group: Integers, column: pd.Series | np.ndarray) -> np.ndarray:
    """For each group, whether its rows differ in this column. `group` has codes from 0."""
    codes = codes_of(column)
    any_code = np.empty(group.max() + 1, np.int64)
    any_code[group] = codes
    return np.bincount(group, codes != any_code[group]) > 0


def successive(group: Integers, *keys: Floats) -> tuple[Integers, Integers]:
    """Each row that is not its group's last, by rising `keys`, and the row that follows it."""
    order = np.lexsort((*keys[::-1], group))
    follows = group[order[1:]] == group[order[:-1]]
    return order[:-1][follows], order[1:][follows]
