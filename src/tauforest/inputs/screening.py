"""Columns that are no covariates, such as ids, dates and free text."""

import re

import numpy as np
import pandas as pd
from pandas.api import types

from tauforest.checks import Floats, Table
from tauforest.inputs.classes import is_text
from tauforest.inputs.codes import named_like_unit
from tauforest.inputs.limits import MIN_CLUSTERS
from tauforest.inputs.rows import as_floats, is_numeric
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


def is_vouched_for(X: Table, name: str | None = None) -> bool:
    """Has the user asked for these data, or at least this column, to be taken as they are?"""
    vouched = X.attrs.get(AS_IS) if isinstance(X, pd.DataFrame) else False
    if types.is_list_like(vouched) or isinstance(vouched, str):
        return name is not None and str(name) in map(str, np.ravel(vouched))
    return bool(vouched)


def is_id(name: str, column: pd.Series) -> bool:
    """Does this column tell patients apart, or so many units that it can be no covariate?"""
    if not may_be_id(name, column):
        return False
    return _numbers_patients(name, column) or why_no_covariate(name, column) == IDENTIFIER


def _numbers_patients(name: str, column: pd.Series) -> bool:
    """Is it named like a patient's id, with whole numbers or with digits in every label?"""
    if not named_like_patient(name):
        return False
    if column.dtype.kind in "iuf":
        return bool((column.dropna() % 1 == 0).all())
    return bool(pd.Series(column.dropna().unique()).astype(str).str.contains(r"\d").all())


def may_be_id(name: str, column: pd.Series) -> bool:
    """A quick look: is it named like an id, or does it hold record numbers such as MRN4415701?"""
    return named_like_id(name) or _are_record_numbers(name, column)


def _are_record_numbers(name: str, column: pd.Series) -> bool:
    if is_numeric(column) or not _RECORD_NUMBER.fullmatch(str(next(iter(column.dropna()), ""))):
        return False
    labels = pd.Series(column.dropna().unique()).astype(str)
    return (
        len(labels) > 20
        and not named_like_unit(name)
        and all(map(_RECORD_NUMBER.fullmatch, labels))
    )


def named_like_patient(name: str) -> bool:
    """Is this the name of a patient's own id, and not of a ward's or a row's?"""
    return bool(_PATIENT_NAME.fullmatch("".join(words_of(name))))


def named_like_id(name: str) -> bool:
    """Is this the name of any kind of id?"""
    words = words_of(name)
    return named_like_patient(name) or bool(
        _ID_WORDS & set(words) or _ID_NAME.fullmatch("".join(words))
    )


def numbers_the_rows(name: str, column: pd.Series) -> bool:
    """Does the name of a column that is left out bear out that it is the rows' number?"""
    if name == "(column 1)":  # R and pandas write their row names first, without a header
        return True
    return bool(_ROW_NUMBER.fullmatch("".join(words_of(name)))) and counts_up(name, column)


def are_written_dates(cells: pd.Series) -> bool:
    """Do most of these cells spell a date?"""
    return bool(cells.astype(str).str.fullmatch(WRITTEN_DATE).mean() > 0.8)


def holds_lists(column: pd.Series) -> bool:
    """Are this column's cells lists, records or bytes?"""
    if column.dtype != object and not isinstance(column.dtype, pd.ArrowDtype):
        return False
    kinds = set(map(type, column.to_numpy()))
    return any(issubclass(kind, list | dict | set | bytes | np.ndarray) for kind in kinds)


def why_no_covariate(name: str, column: pd.Series, is_vouched: bool = False) -> str | None:
    """Why this column is an id, a date or free text, if it is.

    If the user vouches, numbers that count up and record numbers pass, unless named as an id. So
    does the id of a few patients with many rows each.
    """
    if name in _ROW_NAMES:
        return IDENTIFIER
    if column.dtype.kind == "m":  # a duration, which counts in days
        return None
    if is_numeric(column):
        reason = _why_no_number(name, as_floats(column))
    else:
        reason = _why_no_labels(name, column.dropna())
    if is_vouched or reason in (DATES, NESTED):
        return reason
    of_patients = _numbers_patients(name, column) and column.nunique() >= MIN_CLUSTERS
    is_guessed = of_patients or counts_up(name, column) or _are_record_numbers(name, column)
    return IDENTIFIER if is_guessed else reason


def _why_no_labels(name: str, values: pd.Series) -> str | None:
    if values.empty:
        return None
    if types.infer_dtype(values) in ("datetime64", "datetime", "date", "time", "period"):
        return DATES
    if holds_lists(values):
        return NESTED
    n, distinct, words = len(values), values.nunique(), set(words_of(name))
    labels = pd.Series(values.unique()).astype(str)
    if are_written_dates(labels):
        return DATES
    if named_like_id(name) and distinct > max(20, n / (10 if is_text(values) else 2)):
        return IDENTIFIER
    if words & _TEXT_WORDS and is_text(values):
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
    if not is_numeric(column):
        return False
    x = as_floats(column)
    x = x[np.isfinite(x)]
    if len(x) <= 20 or (x != x.round()).any():
        return False
    steps = np.diff(np.sort(x))
    return bool(steps.all() and (name == "index" or np.sum(steps == 1) >= max(15, len(x) / 5)))
