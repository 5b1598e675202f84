"""Censored and truncated outcomes, read as intervals."""

from typing import Any

import numpy as np
import pandas as pd

from tauforest import checks
from tauforest.checks import Column, Floats, Table
from tauforest.errors import InputError

#: Columns of an interval matrix. The value lies in (LOWER, UPPER], or is exact where they are
#: equal, and was only observable in (ENTRY, CUTOFF]. Open ends are infinite.
LOWER, UPPER, ENTRY, CUTOFF = range(4)

_FORMS = "the columns time and event, or lower and upper, and optionally entry and cutoff"
_CAUSES = "For competing risks, name the one of interest in cause="


def exact(values: Floats) -> Floats:
    """Intervals for fully observed values."""
    return np.column_stack([values, values, np.full((values.size, 2), [-np.inf, np.inf])])


def as_columns(y: Any) -> Any:
    """`y` with a structured array, or another library's data frame, as a pandas DataFrame.

    scikit-survival's arrays have two fields of any name: whether the event was seen, and the time.
    """
    if not (isinstance(y, np.ndarray) and y.dtype.names):
        return checks.as_pandas(y)
    frame = pd.DataFrame(y)
    kinds = [dtype.kind for dtype in frame.dtypes]
    if len(kinds) == 2 and kinds.count("b") == 1:
        frame.columns = pd.Index(["event" if kind == "b" else "time" for kind in kinds])
    return frame


def read_intervals(y: Column | Table, n: int | None, times: bool) -> tuple[Floats, bool]:
    """The intervals in `y`, and whether they are times, for which a bound of 0 is an open end.

    Without `times`, a `lower`/`upper` outcome counts as times if no bound is negative.
    """
    if not isinstance(y := as_columns(y), pd.DataFrame):
        raise InputError(f"y must be a DataFrame with {_FORMS}")
    if set(y.columns) - {"entry", "cutoff"} not in ({"time", "event"}, {"lower", "upper"}):
        raise InputError(f"y must have {_FORMS}, but has {', '.join(map(str, y.columns))}")

    def bound(name: str, open_end: float) -> Floats:
        if name not in y:
            return np.full(len(y), open_end)
        values = checks.numbers(y[name], name, n, open_ended=True)
        checks.refuse(values == -open_end, f"{name} is infinite")
        return np.where(np.isnan(values), open_end, values)

    if "time" in y:
        lower = checks.numbers(y["time"], "time", n)
        upper = np.where(checks.binary(y["event"], "event", n, _CAUSES) == 1, lower, np.inf)
    else:
        lower, upper = bound("lower", -np.inf), bound("upper", np.inf)
        checks.refuse(np.isinf(lower) & np.isinf(upper), "lower and upper are both missing")
        checks.refuse(lower > upper, "lower is above upper")
    if "entry" in y:
        checks.refuse(y["entry"].isna(), "entry is missing (NaN)")
    intervals = np.column_stack([lower, upper, bound("entry", -np.inf), bound("cutoff", np.inf)])

    negative = (np.isfinite(intervals) & (intervals < 0)).any(axis=1)
    times = times or "time" in y or not negative.any()
    if times:
        checks.refuse(negative, "a time is negative")
        intervals[intervals[:, ENTRY] == 0, ENTRY] = -np.inf
    lower, upper, entry, cutoff = intervals.T
    last = np.where(np.isinf(upper), lower, upper)
    checks.refuse(entry >= last, "entry is not before the end of follow-up")
    checks.refuse(last > cutoff, "the outcome is beyond its cutoff")
    checks.refuse((lower == cutoff) & np.isinf(upper), "a row is censored at its cutoff")
    if times:
        lower[(lower == 0) & (upper > 0) & np.isfinite(upper)] = -np.inf
    # What is known of a censored value includes that it was observable.
    np.maximum(lower, entry, out=lower)
    np.minimum(upper, cutoff, out=upper)
    if np.isinf(upper).all():
        raise InputError("y has no events: every row is censored")
    return intervals, times


def without_zeros(intervals: Floats) -> Floats:
    """For models in log time: a time of 0 becomes half the smallest positive time."""
    positive = intervals[np.isfinite(intervals) & (intervals > 0)]
    if positive.size == 0:
        raise InputError("every time is 0")
    return np.where(intervals == 0, positive.min() / 2, intervals)
