"""Checks of per-row arguments. Each returns a plain array or raises an InputError."""

import itertools
from collections.abc import Collection, Sequence
from typing import Any

import narwhals as nw
import numpy as np
import pandas as pd
from narwhals.typing import IntoFrame, IntoSeries
from numpy.typing import ArrayLike, NDArray

from tauforest.errors import InputError

Floats = NDArray[np.float64]
Integers = NDArray[np.int64]
Flags = NDArray[np.bool_]
#: Rows and columns: a data frame of any library, or a matrix.
Table = pd.DataFrame | IntoFrame | ArrayLike
#: One value for each row: a series of any library, an array or a list.
Column = pd.Series | IntoSeries | ArrayLike
#: scikit-learn's forms of `random_state`.
Seed = int | np.integer | np.random.RandomState | np.random.Generator | None

_LARGEST = 1e100  # squares and their sums must stay finite
_WORDS = {"0": 0.0, "no": 0.0, "false": 0.0, "1": 1.0, "yes": 1.0, "true": 1.0}
#: What a user calls an arm, a cause or a level.
Label = str | int | float | bool
#: One time, or several.
Times = float | Sequence[float] | Floats


def refuse(bad: ArrayLike, problem: str, advice: str = "") -> None:
    """Raise if any row is bad, naming the first few. Rows count from 1."""
    rows = np.flatnonzero(bad)
    if rows.size:
        listed = ", ".join(map(str, rows[:5] + 1)) + (", ..." if rows.size > 5 else "")
        count = "1 row (row" if rows.size == 1 else f"{rows.size} rows (rows"
        message = f"{problem} in {count} {listed}, counting from 1)"
        raise InputError(f"{message}. {advice}" if advice else message)


def as_pandas(values: Any) -> Any:
    """A data frame or series of any library as pandas has it. Anything else is left as it is."""
    if isinstance(values, np.ndarray | pd.DataFrame | pd.Series):
        return values
    known = nw.from_native(values, pass_through=True, allow_series=True)
    if isinstance(known, nw.Series):
        return as_pandas(known.to_frame().to_native()).iloc[:, 0]
    if isinstance(known, nw.DataFrame | nw.LazyFrame):
        # Whole numbers with gaps must not become floats, which would round long ids.
        return known.lazy().collect().to_arrow().to_pandas(integer_object_nulls=True)
    return values


def same_order(**arguments: Any) -> None:
    """Refuse pandas arguments whose indexes show that their rows are not in the same order."""
    indexed = [
        (name, values.index)
        for name, values in arguments.items()
        if isinstance(values, pd.DataFrame | pd.Series)
    ]
    for (first, a), (second, b) in itertools.combinations(indexed, 2):
        if len(a) != len(b) or a.nlevels != b.nlevels or a.equals(b):
            continue
        # 0, 1, 2, ... is what an array gets, so it says nothing unless the other has just those.
        is_plain = any(index.equals(pd.RangeIndex(len(index))) for index in (a, b))
        shared = min(a.isin(b).mean(), b.isin(a).mean())
        if shared == 1 or (shared > 0.5 and not is_plain):
            raise InputError(
                f"{first} and {second} have index labels in common, but not in the same order, "
                f"and rows are matched by position. Pass {second}.loc[{first}.index], or plain "
                "arrays if the positions are right"
            )


def column(values: Any, name: str, n: int | None = None) -> pd.Series:
    """One value per row, by position."""
    values = as_pandas(values)
    if np.ndim(values) == 2 and np.shape(values)[1] == 1:
        values = pd.DataFrame(values).iloc[:, 0]
    if np.ndim(values) != 1:
        raise InputError(f"{name} must have one value per row, but has shape {np.shape(values)}")
    if n is not None and len(values) != n:
        raise InputError(f"{name} has length {len(values)}, but there are {n} rows")
    return pd.Series(values).reset_index(drop=True)


def plain(values: object, ndim: int) -> Floats | None:
    """A copy of a numeric array with nothing to refuse in it, which spares the slower checks."""
    if not (type(values) is np.ndarray and values.ndim == ndim and values.dtype.kind in "biuf"):
        return None
    result = np.array(values, float, order="C")
    return result if (np.abs(result) <= _LARGEST).all() else None


def numbers(values: Any, name: str, n: int | None = None, open_ended: bool = False) -> Floats:
    """Finite numbers; with `open_ended`, NaN and infinity pass too. A duration counts in days."""
    if (clean := plain(values, 1)) is not None and n in (None, clean.size):
        return clean
    series = column(values, name, n)
    if series.dtype.kind == "m":
        series = series / pd.Timedelta(days=1)
    if series.dtype.kind in "Mc":
        raise InputError(f"{name} must hold real numbers, not {series.dtype}")
    if series.dtype.kind in "biuf":
        result = series.to_numpy(float, copy=True, na_value=np.nan)
    else:
        result = np.array(pd.to_numeric(series, errors="coerce").astype("float64"))
        refuse(np.isnan(result) & series.notna(), f"{name} is not a number")
    if not open_ended:
        refuse(np.isnan(result), f"{name} is missing (NaN)")
        refuse(np.isinf(result), f"{name} is infinite")
    refuse(np.isfinite(result) & (np.abs(result) > _LARGEST), f"{name} is beyond ±{_LARGEST:g}")
    return result


def binary(values: Any, name: str, n: int | None = None, advice: str = "") -> Floats:
    """0/1, booleans, yes/no or true/false, as 0.0 and 1.0. `advice` is for other values."""
    clean = plain(values, 1)
    if clean is not None and n in (None, clean.size) and ((clean == 0) | (clean == 1)).all():
        return clean
    codes, labels = pd.factorize(column(values, name, n))
    refuse(codes < 0, f"{name} is missing (NaN)")
    words = [str(label).strip().lower().removesuffix(".0") for label in labels]
    result = np.array([_WORDS.get(word, np.nan) for word in words])[codes]
    other = ", ".join([repr(w) for w in words if w not in _WORDS][:3])
    refuse(np.isnan(result), f"{name} must be 0/1, true/false or yes/no, but holds {other}", advice)
    return result


def weights(values: Any, n: int) -> Floats:
    """Sampling weights, scaled so that the positive ones average 1."""
    if values is None:
        return np.ones(n)
    result = numbers(values, "sample_weight", n)
    refuse(result < 0, "sample_weight is negative")
    if not result.any():
        raise InputError("sample_weight is 0 in every row")
    return result / result[result > 0].mean()


def propensities(values: Any, n: int) -> Floats:
    """A probability of treatment per row, or one for all."""
    result = numbers(np.full(n, values) if np.ndim(values) == 0 else values, "propensity", n)
    refuse(
        (result <= 0) | (result >= 1), "propensity must lie strictly between 0 and 1, but does not"
    )
    return result


def offsets(values: Any, n: int) -> Floats:
    """One column, m(x), or two, eta0 and eta1; always as a matrix."""
    if np.ndim(values) == 2 and np.shape(values)[1] == 2:
        return np.column_stack([numbers(c, "offset", n) for c in np.asarray(values).T])
    return numbers(values, "offset", n)[:, None]


def check_integer(value: object, name: str, least: int, most: int = 2**31) -> int:
    """An integer setting."""
    if (
        isinstance(value, bool)
        or not isinstance(value, int | np.integer)
        or not least <= value <= most
    ):
        raise InputError(f"{name} must be an integer from {least} to {most}, not {value!r}")
    return int(value)


def plain_label(value: object) -> Label:
    """A label that a model file can hold: text and numbers as they are, the rest as text."""
    value = value.item() if isinstance(value, np.generic) else value
    return value if isinstance(value, str | int | float) else str(value)


def choice(value: object, name: str, options: Collection[str]) -> str:
    """A setting with a fixed list of values."""
    if not isinstance(value, str) or value not in options:
        raise InputError(f"{name} must be one of {', '.join(options)}, not {value!r}")
    return value


def seed(random_state: Seed) -> int:
    """An integer seed from any of scikit-learn's forms of `random_state`."""
    random_state = np.random.default_rng() if random_state is None else random_state
    if isinstance(random_state, np.random.RandomState | np.random.Generator):
        return int.from_bytes(random_state.bytes(4))
    return check_integer(random_state, "random_state", 0, 2**64 - 1)


def has_ties(values: Floats) -> bool:
    """Are any two of these numbers equal? A missing value counts as a tie."""
    ordered = np.sort(values)
    return not (ordered[1:] > ordered[:-1]).all()
