"""Covariates as the core reads them: a matrix of floats, with factors as codes."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd
from scipy import sparse

from tauforest import checks
from tauforest.checks import Floats, Integers, Table
from tauforest.errors import InputError
from tauforest.inputs.limits import MAX_COVARIATES, MAX_LEVELS, MAX_ROWS

#: The columns that a fit adds to X to adjust for its `groups` or `strata`. New rows need neither.
GROUPS, STRATA = "(groups)", "(strata)"
#: The column that an emulated trial adds: the time since entry at which treatment is decided.
DECISION_TIME = "decision_time"


def as_frame(X: Table) -> pd.DataFrame:
    """X with text column names; an array's columns are called x1, x2 and so on."""
    if sparse.issparse(X):
        raise InputError("X is a sparse matrix, which tauforest does not support: pass X.toarray()")
    if isinstance(X := checks.as_pandas(X), pd.DataFrame):
        frame = X.set_axis([str(name) for name in X.columns], axis=1)
    elif np.ndim(X) == 2:
        frame = pd.DataFrame(X, copy=False)
        # As objects, because pandas' own type for text is slow with short lists.
        frame.columns = pd.Index([f"x{j + 1}" for j in range(frame.shape[1])], object)
    else:
        raise InputError(f"X must be a DataFrame or a 2-D array, but has shape {np.shape(X)}")
    if frame.columns.has_duplicates:
        raise InputError(f"X has the column {frame.columns[frame.columns.duplicated()][0]!r} twice")
    return frame.infer_objects()


def label_text(value: object) -> str:
    """A value as a label. 2 and 2.0 are one label, since a gap turns integers into floats."""
    if isinstance(value, float | np.floating) and float(value).is_integer():
        return str(int(value))
    return str(value)


def _levels(series: pd.Series) -> list[str] | None:
    if isinstance(series.dtype, pd.CategoricalDtype) and series.cat.ordered:
        return [label_text(value) for value in series.cat.categories]
    if series.dtype.kind in "biufcmM":
        return None
    present = series.dropna().unique()
    numeric = ("integer", "floating", "mixed-integer-float", "decimal", "boolean", "empty")
    if series.dtype == object and pd.api.types.infer_dtype(present) in numeric:
        return None
    return sorted({label_text(value) for value in present})


@dataclass(frozen=True)
class Encoding:
    """The training columns' names and levels. An ordered factor counts as the numbers 0, 1, ..."""

    names: list[str]
    levels: list[list[str] | None]
    ordered: list[bool]
    has_decision_time: bool = False  # is `DECISION_TIME` an emulated trial's, and 0 if absent?

    @classmethod
    def learn(cls, X: Table) -> Self:
        """The columns of a data frame or a 2-D array."""
        frame = as_frame(X)
        n, p = frame.shape
        if not (0 < n <= MAX_ROWS and 0 < p <= MAX_COVARIATES):
            raise InputError(
                f"X has {n} rows and {p} columns; "
                f"1 to {MAX_ROWS} rows and 1 to {MAX_COVARIATES} columns are supported"
            )
        dtypes = dict(zip(frame, frame.dtypes, strict=True))
        levels = [None if d.kind in "biuf" else _levels(frame[name]) for name, d in dtypes.items()]
        for name, labels in zip(frame, levels, strict=True):
            if labels is not None and len(labels) > MAX_LEVELS:
                raise InputError(
                    f"column {name!r} has {len(labels)} levels; the limit is {MAX_LEVELS}"
                )
        ordered = [bool(getattr(dtype, "ordered", False)) for dtype in dtypes.values()]
        return cls(list(frame.columns), levels, ordered)

    @property
    def n_levels(self) -> Integers:
        """Per column, the number of levels of an unordered factor, and otherwise 0."""
        pairs = zip(self.levels, self.ordered, strict=True)
        return np.array(
            [0 if ordered else len(labels or ()) for labels, ordered in pairs], np.int64
        )

    @property
    def optional(self) -> dict[str, float]:
        """The columns that a fit has added, with their value in new rows that lack them."""
        added = {GROUPS: np.nan, STRATA: np.nan}
        added |= {DECISION_TIME: 0.0} if self.has_decision_time else {}
        return {name: value for name, value in added.items() if name in self.names}

    def of_columns(self, positions: list[int]) -> Self:
        """Of these columns alone."""
        return replace(
            self,
            names=[self.names[j] for j in positions],
            levels=[self.levels[j] for j in positions],
            ordered=[self.ordered[j] for j in positions],
        )

    def encode(self, X: Table) -> Floats:
        """A data frame's columns are matched by name, an array's by position."""
        clean = checks.plain(X := checks.as_pandas(X), 2)
        if clean is not None and self.levels == [None] * clean.shape[1]:
            return clean
        frame, optional = as_frame(X), self.optional
        if not isinstance(X, pd.DataFrame):
            names = [name for name in self.names if name not in optional]
            if frame.shape[1] != len(names):
                raise InputError(f"X has {frame.shape[1]} columns, but the model has {len(names)}")
            frame.columns = pd.Index(names)
        frame = frame.assign(**{name: optional[name] for name in optional if name not in frame})
        if absent := [name for name in self.names if name not in frame]:
            raise InputError(f"X lacks the columns {', '.join(map(repr, absent))}")
        x = np.empty((len(frame), len(self.names)))
        for j, (name, labels) in enumerate(zip(self.names, self.levels, strict=True)):
            if labels is None:
                x[:, j] = checks.numbers(frame[name], f"column {name!r}", open_ended=True)
                checks.refuse(np.isinf(x[:, j]), f"column {name!r} is infinite")
            else:
                x[:, j] = _codes(frame[name], name, labels)
        return x

    def decode(self, x: Floats) -> pd.DataFrame:
        """The data frame that `encode` takes to `x`."""
        frame = pd.DataFrame(x, columns=self.names)
        for name, labels, ordered in zip(self.names, self.levels, self.ordered, strict=True):
            if labels is not None:
                codes = frame[name].fillna(-1).astype(int)
                frame[name] = pd.Categorical.from_codes(codes, labels, ordered)
        return frame

    def variables(self, x: Floats) -> list["Variable"]:
        """The encoded columns (n, p), each with its name and levels."""
        columns = zip(self.names, np.ascontiguousarray(x.T), self.levels, strict=True)
        return [Variable(*column) for column in columns]

    def dummies(self, x: Floats, columns: str | Iterable[object] | None = None) -> pd.DataFrame:
        """An intercept and the chosen columns as regression terms; by default, all."""
        chosen = (
            self.names if columns is None else [columns] if isinstance(columns, str) else columns
        )
        terms: list[tuple[str, np.ndarray]] = [("(intercept)", np.ones(len(x)))]
        for name in map(str, chosen):
            j = self.names.index(checks.choice(name, "a column", self.names))
            values, labels, missing = x[:, j], self.levels[j], np.isnan(x[:, j])
            if labels is None:
                terms.append((name, np.where(missing, np.nanmean(values), values)))
            else:
                codes = np.unique(values[~missing]).astype(int)[1:]
                terms += [(f"{name}: {labels[code]}", values == code) for code in codes]
            if missing.any():
                terms.append((f"{name} missing", missing))
        names, arrays = zip(*terms, strict=True)
        return pd.DataFrame(np.column_stack(arrays), columns=names)


@dataclass(frozen=True)
class Variable:
    """One column. A factor's values are codes of its levels; NaN is missing."""

    name: str
    values: Floats
    levels: list[str] | None

    @cached_property
    def distinct(self) -> Floats:
        """The values present, ascending."""
        return np.unique(self.values[~np.isnan(self.values)])

    @property
    def is_factor(self) -> bool:
        """Two numbers are two levels, whatever they are called."""
        early = {value for value in self.values[:20].tolist() if not math.isnan(value)}
        return self.levels is not None or (len(early) <= 2 and self.distinct.size <= 2)

    def codes(self) -> np.ndarray:
        """Positions in `distinct`; a missing value comes after the last."""
        return np.searchsorted(self.distinct, self.values)

    def level_names(self) -> list[str]:
        """A name for each value in `distinct`."""
        if self.levels is None:
            return [f"{value:g}" for value in self.distinct]
        return [self.levels[int(code)] for code in self.distinct]


def _codes(series: pd.Series, name: str, labels: list[str]) -> Floats:
    codes, present = pd.factorize(series)
    known = pd.Index(labels).get_indexer([label_text(value) for value in present])
    if (known < 0).any():
        first = int(np.argmax(known < 0))
        checks.refuse(
            codes == first, f"column {name!r} has the unseen level {label_text(present[first])!r}"
        )
    return np.append(known, np.nan)[codes]
