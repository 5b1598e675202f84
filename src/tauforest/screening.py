"""Checks on covariates that the estimators and the command line share.

They find columns that are no covariates (ids, dates, free text), and columns that give away the
treatment or the outcome.
"""

import re
import warnings
from collections.abc import Hashable, Iterable
from typing import Any

import numpy as np
import pandas as pd
from pandas.api import types

MIN_ROWS_TO_JUDGE = 10  # per class; with fewer, chance alone separates the classes

_ID_WORDS = {"id", "pid", "uid", "uuid", "ptid", "patid", "subjid", "usubjid", "mrn", "seqn"}
_ID_NAME = re.compile(
    r"(patient|pat|subject|subj|participant|person|record|case|study|row)"
    r"(id|no|nr|num|number|names?)?|rownames|index|unnamed\d+"
)
_DATE_WORDS = {"date", "dob", "datum", "dt", "timestamp"}
_TEXT_WORDS = {"note", "notes", "comment", "comments", "remark", "remarks", "freetext"}
_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_DATE = (
    rf"(?i)(?:\d{{1,4}}[-/.]\d{{1,2}}[-/.]\d{{2,4}}|\d{{4}}[-/.]\d{{1,2}}[-/.]\d"
    rf"|\d{{1,2}}[-. ]*{_MONTH}[-, ]*\d{{2,4}}|{_MONTH} \d{{1,2}},? \d{{4}})(?:[ T].*)?"
)


class DataWarning(UserWarning):
    """Something in the data changes what an estimate means."""


def screen_covariates(X: Any, y: Any, treatment: Any) -> Any:
    """X without ids, dates and free text, each named in a DataWarning.

    `treatment` is 0/1. Raises ValueError if a covariate holds numbers mixed with text, determines
    the treatment or copies the outcome.
    """
    frame = X if isinstance(X, pd.DataFrame) else pd.DataFrame(np.asarray(X))
    problems = []
    if isinstance(X, pd.DataFrame):
        left_out = non_covariates(X)
        for name, reason in left_out.items():
            warnings.warn(f"Column {name!r} is left out: {reason}.", DataWarning, stacklevel=3)
        X = frame = X.drop(columns=list(left_out))
        for name, column in X.items():
            if len(rows := np.flatnonzero(text_among_numbers(column))):
                problems.append(
                    f"Column {name!r} holds numbers, but has {column.iloc[rows[0]]!r} in row "
                    f"{rows[0] + 1} (counting from 1). Correct it, or make the column categorical."
                )
    problems += leaks(frame, y, np.asarray(treatment))
    if problems:
        raise ValueError("\n".join(problems))
    return X


def non_covariates(X: pd.DataFrame) -> dict[Hashable, str]:
    """The columns that look like ids, dates or free text, with the reason."""
    reasons = {name: _why_no_covariate(str(name), column.dropna()) for name, column in X.items()}
    return {name: reason for name, reason in reasons.items() if reason}


def named_like_id(name: str) -> bool:
    words = _words(name)
    return bool(_ID_WORDS & set(words) or _ID_NAME.fullmatch("".join(words)))


def text_among_numbers(column: pd.Series) -> np.ndarray:
    """Marks the cells such as "<5" in a text column that otherwise holds numbers."""
    if not _is_text(column):
        return np.zeros(len(column), bool)
    is_number = pd.to_numeric(column, errors="coerce").notna()
    return (column.notna() & ~is_number & meant_as_numbers(column, is_number)).to_numpy()


def meant_as_numbers(column: pd.Series, is_number: pd.Series) -> bool:
    """Whether so many cells are numbers that the others are more likely faults than labels."""
    numbers = column[is_number]
    return len(numbers) > 0.2 * column.count() or numbers.nunique() > 10


def leaks(X: pd.DataFrame, y: Any, treatment: np.ndarray) -> list[str]:
    """A message for each covariate that determines the treatment or copies the outcome."""
    outcomes = _outcome_columns(y, len(X))
    problems = []
    for name, column in X.items():
        if len(treatment) == len(X) and _determines(column, treatment == 1, slack=0.02):
            problems.append(
                f"Covariate {name!r} determines the treatment, so no treated and untreated "
                "patients are alike. If it records the treatment (a dose, say), exclude it."
            )
        elif any(_copies(column, values, role == "time") for role, values in outcomes):
            problems.append(
                f"Covariate {name!r} copies the outcome, wholly or in many rows. Exclude it, and "
                "everything else that was recorded after treatment began."
            )
    return problems


def _words(name: str) -> list[str]:
    return [word.lower() for word in re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+", name)]


def _is_text(column: pd.Series) -> bool:
    return not isinstance(column.dtype, pd.CategoricalDtype) and (
        types.is_string_dtype(column) or types.is_object_dtype(column)
    )


def _why_no_covariate(name: str, values: pd.Series) -> str | None:
    if values.empty:
        return None
    if types.infer_dtype(values) in ("datetime64", "datetime", "date", "time", "period"):
        return "it holds dates"
    n, distinct, words = len(values), values.nunique(), set(_words(name))
    if types.is_numeric_dtype(values):
        if distinct <= 20 or (values % 1 != 0).any():
            return None
        if words & _DATE_WORDS and values.min() > 3000:  # day counts, as spreadsheets keep dates
            return "it holds dates"
        counts_rows = (types.is_integer_dtype(values) and distinct == n) and (
            values.is_monotonic_increasing or values.max() - values.min() < 2 * n
        )
        is_id = counts_rows or (named_like_id(name) and distinct > n / 10)
        return "it looks like an identifier" if is_id else None
    labels = pd.Series(values.unique()).astype(str)
    if labels.str.fullmatch(_DATE).mean() > 0.8:
        return "it holds dates"
    if named_like_id(name) and distinct > max(20, n / (10 if _is_text(values) else 2)):
        return "it looks like an identifier"
    if words & _TEXT_WORDS and _is_text(values):
        return "it holds free text"
    measurements = labels.str.fullmatch(r"[^A-Za-z]{0,3}\d[\d.,' ]*(?:[eE][-+]?\d+)?\D{0,8}\d?")
    if distinct > max(20, n / 2) and measurements.mean() < 0.5:
        wordy = labels.str.contains(" ").mean() > 0.5
        return "it holds free text" if wordy else "it looks like an identifier"
    return None


def _outcome_columns(y: Any, n: int) -> Iterable[tuple[str, pd.Series]]:
    if isinstance(y, pd.DataFrame):
        columns = [(role, y[role]) for role in ("time", "event", "lower", "upper") if role in y]
    else:
        columns = [("outcome", pd.Series(y))] if np.ndim(y) == 1 else []
    return [(role, values) for role, values in columns if len(values) == n]


def _as_numbers(column: pd.Series) -> np.ndarray:
    """The column as floats, with a factor's levels as codes."""
    if types.is_numeric_dtype(column):
        return column.to_numpy(float, na_value=np.nan)
    codes = pd.factorize(column, sort=isinstance(column.dtype, pd.CategoricalDtype))[0]
    return np.where(codes < 0, np.nan, codes)


def _determines(column: pd.Series, label: np.ndarray, slack: float) -> bool:
    """Whether a rule on this column alone errs for at most `slack` of the smaller class."""
    smaller = min(label.sum(), (~label).sum())
    if smaller < MIN_ROWS_TO_JUDGE:
        return False
    values, codes = np.unique(_as_numbers(column), return_inverse=True)  # NaN is the last value
    yes, no = np.bincount(codes, label), np.bincount(codes, ~label)
    if len(values) <= len(label) / 5 and np.minimum(yes, no).sum() <= slack * smaller:
        return True
    errors = 0
    if np.isnan(values[-1]):
        errors, yes, no = min(yes[-1], no[-1]), yes[:-1], no[:-1]
    if types.is_numeric_dtype(column):
        wrong = no.sum() + np.cumsum(np.r_[0, yes - no])  # of "yes above the cut", at each cut
        errors += min(wrong.min(), yes.sum() + no.sum() - wrong.max())
    else:
        errors += min(yes.sum(), no.sum())
    return bool(errors <= slack * smaller)


def _copies(column: pd.Series, outcome: pd.Series, is_time: bool) -> bool:
    x, y = _as_numbers(column), _as_numbers(outcome)
    levels = pd.unique(y[np.isfinite(y)])
    if len(levels) == 2:
        return _determines(column, y == levels[0], slack=0.0)
    both = np.isfinite(x) & np.isfinite(y)
    x, y = x[both], y[both]
    if len(x) < 2 * MIN_ROWS_TO_JUDGE or np.ptp(x) == 0 or np.ptp(y) == 0:
        return False
    if is_time and len(levels) > 50 and np.mean((x == y) & (y > 0)) > 0.2:
        return True  # another endpoint's follow-up time, equal wherever both are censored
    if not (types.is_numeric_dtype(column) and types.is_numeric_dtype(outcome)):
        x, y = pd.factorize(x)[0], pd.factorize(y)[0]
        return bool(x.max() < len(x) / 5 and (x == y).all())
    return bool(abs(np.corrcoef(pd.Series(x).rank(), pd.Series(y).rank())[0, 1]) > 0.999)
