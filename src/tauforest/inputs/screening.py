"""Columns that are no covariates, such as ids, dates and free text, and those that mislead."""

import re
import warnings
from collections.abc import Hashable, Iterable, Iterator
from typing import Any

import numpy as np
import pandas as pd
from pandas.api import types

from tauforest import checks
from tauforest.checks import Floats
from tauforest.errors import DataWarning, InputError
from tauforest.inputs import leaks
from tauforest.inputs.classes import are_classes
from tauforest.inputs.codes import are_named_labels, named_like_unit, stray_codes
from tauforest.inputs.covariates import as_frame, label_text
from tauforest.inputs.limits import MIN_CLUSTERS
from tauforest.inputs.spelling import words_of

#: With `X.attrs[AS_IS] = True` the user vouches for the values of X and y, and for the clusters.
#: A list of names vouches for those columns alone, as the command's --as-is does.
AS_IS = "as_is"
IDENTIFIER, DATES = "it looks like an identifier", "it holds dates"
FREE_TEXT, UNNAMED = "it holds free text", "it has no name"
GUESSES = IDENTIFIER, DATES, FREE_TEXT, UNNAMED  # the reasons that may be mistaken
LEAVE_OUT = "Leave out all that was recorded after treatment began"
NESTED = "it holds lists or bytes, not one value per row"
_ID_WORDS = {"id", "pid", "uid", "uuid", "ptid", "patid", "subjid", "usubjid", "mrn", "seqn"}
_ID_NAME = re.compile(
    r"(patient|pat|subject|subj|participant|person|record|case|row)(id|no|nr|num|number|names?)?"
    r"|study(id|no|nr|num|number|names?)|unnamed\d+"
)
_ROW_NAMES = ("rownames", "row.names", "Unnamed: 0")  # as R and pandas write them, of any type
_ROW_NUMBER = re.compile(r"(obs|seq|serial|lfd)(no|nr|num|number)?|no|nr|num|number|x|v1")
_PATIENT_NAME = re.compile(
    r"(patient(en)?|pat|subject|subj|participant|person)(id|no|nr|num|number|nummer|code|key)?"
    r"|id|pid|ptid|usubjid|mrn|seqn|eid|pnr|(record|study|case|fall)(id|nummer)"
    r"|enrolid|lopnr|ssn|fallnr|(nhs|chi|member|chart|(medical)?record)(id|no|nr|num|number)"
)
_RECORD_NUMBER = re.compile(r"[A-Za-z]{1,5}[-_ ]?\d{6,}")
_DATE_WORDS = {"date", "dob", "datum", "dt", "timestamp"}
_TEXT_WORDS = {"note", "notes", "comment", "comments", "remark", "remarks", "freetext"}
_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
WRITTEN_DATE = (
    rf"(?i)(?:\d{{1,4}}[-/.]\d{{1,2}}[-/.]\d{{2,4}}|\d{{4}}[-/.]\d{{1,2}}[-/.]\d"
    rf"|\d{{1,2}}[-. ]*{_MONTH}[-, ]*\d{{2,4}}|{_MONTH} \d{{1,2}},? \d{{4}})(?:[ T].*)?"
)


def screen_covariates(
    X: Any, y: Any, treatment: Any, used: Any = None, dose: Floats | None = None
) -> Any:
    """X without ids, dates and free text, each named in a DataWarning.

    `treatment` numbers the arms from 0, or the halves of a `dose`. Raises InputError if a covariate
    holds numbers mixed with text or codes for missing values, or gives away the treatment or the
    outcome. `used` flags the rows with any weight, by default all; the values of the others are not
    doubted.
    """
    X, problems = checks.as_pandas(X), []
    if isinstance(X, pd.DataFrame):
        left_out = non_covariates(X)
        for name, reason in left_out.items():
            warnings.warn(f"Column {name!r} is left out: {reason}.", DataWarning, stacklevel=3)
        X = X.drop(columns=list(left_out)) if left_out else X
        for name, column in X.items():
            if len(rows := np.flatnonzero(text_among_numbers(column))):
                problems.append(
                    f"Column {name!r} holds numbers, but has {column.iloc[rows[0]]!r} in row "
                    f"{rows[0] + 1} (counting from 1). Put a number or NaN there, or make the "
                    "column categorical."
                )
    frame, arm = as_frame(X), np.asarray(treatment)
    if dose is None:
        problems += leaks.determining_treatment(frame, arm).values()
    if problems:
        raise InputError("\n".join(problems))
    if not is_vouched_for(X):
        copies = {} if dose is None else leaks.copies_of_dose(frame, dose, arm)
        refuse_doubts(X, [*copies.items(), *_doubts(frame, y, used)])
    return X


def is_vouched_for(X: Any, name: Hashable = None) -> bool:
    """Has the user asked for these data, or at least this column, to be taken as they are?"""
    vouched = X.attrs.get(AS_IS) if isinstance(X, pd.DataFrame) else False
    if types.is_list_like(vouched) or isinstance(vouched, str):
        return name is not None and str(name) in map(str, np.ravel(vouched))
    return bool(vouched)


def refuse_doubts(X: Any, doubts: Iterable[tuple[Hashable, str]]) -> None:
    """Raises InputError with the sentences on those columns that the user has not vouched for."""
    doubts = [(name, sentence) for name, sentence in doubts if not is_vouched_for(X, name)]
    if doubts:
        names = list(dict.fromkeys(name for name, _ in doubts))
        remedy = f"If all is as it should be, set X.attrs[{AS_IS!r}] = {names} on a DataFrame."
        raise InputError("\n".join([*dict.fromkeys(sentence for _, sentence in doubts), remedy]))


def _doubts(X: pd.DataFrame, y: Any, used: Any) -> Iterator[tuple[Hashable, str]]:
    outcome = pd.DataFrame(leaks.outcome_columns(y, len(X)), pd.RangeIndex(len(X)))
    if used is not None and not used.all():
        X, outcome = X[used], outcome[used]
    numeric = [
        (name, f"Column {name!r}", column.to_numpy(float, na_value=np.nan), False)
        for name, column in X.items()
        if column.dtype.kind in "iuf"
    ]
    numeric += [
        (role, f"y ({role})", x.to_numpy(), role != "outcome") for role, x in outcome.items()
    ]
    for name, title, x, may_be_capped in numeric:
        if (found := stray_codes(x, may_be_capped)) and not are_named_labels(name, x):
            sentence = (
                f"{title} has {' and '.join(map(label_text, found))} in {np.isin(x, found).sum()} "
                "rows, apart from its other values. If that means missing, make it NaN in X, and "
                "drop the rows where it is in y."
            )
            yield name, sentence
    for name, sentence in leaks.revealing_outcome(X, outcome).items():
        yield name, f"{sentence} {LEAVE_OUT}."


def is_id(name: str, column: pd.Series) -> bool:
    """Does this column tell patients apart, or so many units that it can be no covariate?"""
    if not may_be_id(name, column):
        return False
    distinct = pd.Series(column.dropna().unique()).astype(str)
    if named_like_patient(name) and distinct.str.contains(r"\d").all():
        return bool(column.dtype.kind != "f" or (column.dropna() % 1 == 0).all())
    return why_no_covariate(name, column) == IDENTIFIER


def may_be_id(name: str, column: pd.Series) -> bool:
    """A quick look: is it named like an id, or does it hold record numbers such as MRN4415701?"""
    return named_like_id(name) or _are_record_numbers(name, column)


def _are_record_numbers(name: str, column: pd.Series) -> bool:
    if _is_numeric(column) or not _RECORD_NUMBER.fullmatch(str(next(iter(column.dropna()), ""))):
        return False
    labels = pd.Series(column.dropna().unique()).astype(str)
    return (
        len(labels) > 20
        and not named_like_unit(name)
        and all(map(_RECORD_NUMBER.fullmatch, labels))
    )


def non_covariates(X: pd.DataFrame) -> dict[Hashable, str]:
    """The columns that look like ids, dates or free text, with the reason."""
    reasons: dict[Hashable, str] = {}
    for name, column in X.items():
        is_vouched = is_vouched_for(X, name)
        if why := why_no_covariate(str(name), column, is_vouched):
            reasons[name] = why
        elif not is_vouched and is_id(str(name), column) and column.nunique() >= MIN_CLUSTERS:
            reasons[name] = IDENTIFIER  # a few patients with many rows each
    return reasons


def named_like_patient(name: str) -> bool:
    """Is this the name of a patient's own id, and not of a ward's or a row's?"""
    return bool(_PATIENT_NAME.fullmatch("".join(words_of(name))))


def named_like_id(name: str) -> bool:
    """Is this the name of any kind of id?"""
    words = words_of(name)
    return named_like_patient(name) or bool(
        _ID_WORDS & set(words) or _ID_NAME.fullmatch("".join(words))
    )


def is_surely_no_covariate(name: str, column: pd.Series) -> bool:
    """Does the name of a column that is left out bear that out? Or has it no values to use?"""
    numbers_rows = _ROW_NUMBER.fullmatch("".join(words_of(name))) and counts_up(name, column)
    return bool(numbers_rows) or named_like_id(name) or holds_lists(column)


def holds_lists(column: pd.Series) -> bool:
    """Are this column's cells lists, records or bytes?"""
    if column.dtype != object and not isinstance(column.dtype, pd.ArrowDtype):
        return False
    kinds = set(map(type, column.to_numpy()))
    return any(issubclass(kind, list | dict | set | bytes | np.ndarray) for kind in kinds)


def text_among_numbers(column: pd.Series) -> np.ndarray:
    """Marks the cells such as "<5" in a text column that otherwise holds numbers."""
    if not _is_text(column):
        return np.zeros(len(column), bool)
    is_number = pd.to_numeric(column, errors="coerce").notna()
    return (column.notna() & ~is_number & meant_as_numbers(column, is_number)).to_numpy()


def meant_as_numbers(column: pd.Series, is_number: pd.Series) -> bool:
    """Whether so many cells are numbers that the others are more likely faults than labels."""
    numbers = column[is_number]
    others = column[~is_number].dropna()
    codes = pd.Series(others.unique()).astype(str).str.match(r"[A-Za-z].*\d").sum()
    if codes > max(10, numbers.nunique() / 2):  # as of diagnoses: V45, E880 and 250
        return False
    if numbers.nunique() > 10:
        return True
    return len(numbers) > 0.2 * column.count() and not are_classes(numbers, others)


def _is_text(column: pd.Series) -> bool:
    return not isinstance(column.dtype, pd.CategoricalDtype) and (
        types.is_string_dtype(column) or types.is_object_dtype(column)
    )


def why_no_covariate(name: str, column: pd.Series, is_vouched: bool = False) -> str | None:
    """Why this column is an id, a date or free text, if it is.

    Numbers that count up and record numbers pass if the user vouches, unless named as an id.
    """
    if name in _ROW_NAMES:
        return IDENTIFIER
    if column.dtype.kind == "m":  # a duration, which counts in days
        return None
    if _is_numeric(column):
        reason = _why_no_number(name, column.to_numpy(float, na_value=np.nan))
        return reason or (IDENTIFIER if not is_vouched and counts_up(name, column) else None)
    if not is_vouched and _are_record_numbers(name, column):
        return IDENTIFIER
    return _why_no_labels(name, column.dropna())


def _why_no_labels(name: str, values: pd.Series) -> str | None:
    if values.empty:
        return None
    if types.infer_dtype(values) in ("datetime64", "datetime", "date", "time", "period"):
        return DATES
    if holds_lists(values):
        return NESTED
    n, distinct, words = len(values), values.nunique(), set(words_of(name))
    labels = pd.Series(values.unique()).astype(str)
    if labels.str.fullmatch(WRITTEN_DATE).mean() > 0.8:
        return DATES
    if named_like_id(name) and distinct > max(20, n / (10 if _is_text(values) else 2)):
        return IDENTIFIER
    if words & _TEXT_WORDS and _is_text(values):
        return FREE_TEXT
    measurements = labels.str.fullmatch(r"[^A-Za-z]{0,3}\d[\d.,' ]*(?:[eE][-+]?\d+)?\D{0,8}\d?")
    if distinct > max(20, n / 2) and measurements.mean() < 0.5:
        wordy = labels.str.contains(" ").mean() > 0.5
        return FREE_TEXT if wordy else IDENTIFIER
    return None


def _why_no_number(name: str, x: Floats) -> str | None:
    is_date, is_id = bool(_DATE_WORDS & set(words_of(name))), named_like_id(name)
    if not (is_date or is_id):
        return None
    x = x[~np.isnan(x)]
    distinct = len(pd.unique(x))
    if distinct <= 20 or (x != x.round()).any():
        return None
    if is_date and x.min() > 3000:  # day counts, as spreadsheets keep dates
        return DATES
    return IDENTIFIER if is_id and distinct > len(x) / 10 else None


def counts_up(name: str, column: pd.Series) -> bool:
    """Are these whole numbers that never repeat, though many follow one another?

    Measurements that lie so close together have ties. Row numbers, ranks and the years of a series
    have none. A data frame's old index counts up too, however few of its rows are left.
    """
    if not _is_numeric(column):
        return False
    x = column.to_numpy(float, na_value=np.nan)
    x = x[np.isfinite(x)]
    if len(x) <= 20 or (x != x.round()).any():
        return False
    steps = np.diff(np.sort(x))
    return bool(steps.all() and (name == "index" or np.sum(steps == 1) >= max(15, len(x) / 5)))


def _is_numeric(column: pd.Series) -> bool:
    return types.is_numeric_dtype(column) and not types.is_complex_dtype(column)
