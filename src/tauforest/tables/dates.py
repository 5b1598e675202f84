"""Times that are given as two dates, or as durations in words."""

import pandas as pd
from pandas.api import types

from tauforest.inputs import screening
from tauforest.tables import cells, labels
from tauforest.tables.table import Table, TableError

_DAY = pd.Timedelta(days=1)
_EPOCH = pd.Timestamp("1970-01-01", tz="UTC")
_DATE_PARTS = ["%Y/%m/%d", "%Y.%m.%d", "%d %b %Y", "%d %B %Y", "%b %d, %Y", "%B %d, %Y"] + [
    day_and_month + year
    for day_and_month in ("%d/%m/", "%m/%d/", "%d.%m.", "%d-%m-", "%m-%d-", "%d-%b-", "%d%b")
    for year in ("%Y", "%y")
]
_OFFSET = r"(\d:\d\d(?:\.\d+)?) ?(?:Z|[-+]\d\d:?(?:\d\d)?)$"  # from UTC, after a time of day
_FORMATS = [
    "ISO8601",
    *(day + clock for clock in ("", " %H:%M", " %H:%M:%S") for day in _DATE_PARTS),
]


def holds_dates(column: pd.Series) -> bool:
    """Is this a column of dates: typed as such, written out, or as numbers such as 20210304?"""
    present = column.dropna().head(1_000)
    if present.empty or types.infer_dtype(present) in ("datetime64", "datetime", "date"):
        return not present.empty
    text = labels.as_typed(present)
    is_compact = text.str.fullmatch(r"(19|20)\d\d(0\d|1[0-2])[0-3]\d")
    return bool((is_compact | text.str.fullmatch(screening.WRITTEN_DATE)).mean() > 0.8)


def local_days(table: Table, column: pd.Series) -> pd.Series:
    """Each cell's calendar day in its own time zone, counted from 1970."""
    return as_days(table, [_on_local_clock(column)], None)[0] // 1


def as_days(table: Table, columns: list[pd.Series], form: str | None) -> list[pd.Series]:
    """Each column of dates as days since 1970.

    If all have a time zone, their differences are the time that has passed. Beside a date without
    one, each counts as its own clock shows it, so that midnight in Berlin is not the day before.

    Written dates must all have one form. If more than one fits them all, and the forms disagree,
    as they do on 01/02/2024, that is an error. `form` is the user's, in `strptime`'s notation.
    """
    if not all(map(_has_zone, columns)) and "%z" not in (form or ""):
        columns = [_on_local_clock(column) for column in columns]
    is_written = [types.infer_dtype(c) not in ("datetime64", "datetime", "date") for c in columns]
    texts = [labels.as_typed(c) for c, written in zip(columns, is_written, strict=True) if written]
    known = _read_written(table, texts, form) if texts else None
    return [
        labels.as_typed(column).map(known).astype(float) if written else _days(column)
        for column, written in zip(columns, is_written, strict=True)
    ]


def _has_zone(column: pd.Series) -> bool:
    first = column.dropna().head(1).astype("str")
    return bool((first.str.count(_OFFSET) > 0).any())


def _on_local_clock(column: pd.Series) -> pd.Series:
    """The dates without their time zone, if they have one."""
    if isinstance(column.dtype, pd.DatetimeTZDtype):
        return column.dt.tz_localize(None)
    if not _has_zone(column):
        return column
    return labels.as_typed(column).str.replace(_OFFSET, r"\1", regex=True)


def _days(dates: pd.Series, form: str | None = None) -> pd.Series:
    return (pd.to_datetime(dates, format=form, errors="coerce", utc=True) - _EPOCH) / _DAY


def _read_written(table: Table, texts: list[pd.Series], form: str | None) -> pd.Series:
    """The days of each distinct cell."""
    distinct = pd.Series(pd.concat(texts).dropna().unique())
    try:
        shares = {
            f: _days(distinct[:200], f).notna().mean() for f in ([form] if form else _FORMATS)
        }
    except ValueError as error:
        raise TableError(f"--date-format cannot be {form!r}: {error}.") from error
    readings = [_days(distinct, f) for f, share in shares.items() if share == max(shares.values())]
    if not max(shares.values()):
        readings = readings[:1]
    best = max(readings, key=pd.Series.count)
    for text in texts:
        # A year and a month alone would pass for the first of that month.
        unread = text[text.isin(distinct[best.isna() | distinct.str.fullmatch(r"\d{4}(-\d\d?)?")])]
        if len(unread):
            _refuse_half_converted(table, text.dropna())
            raise TableError(
                f"Column {text.name!r} has {table.cells(unread)}, which cannot be read as a whole "
                "date in the form of the others. Write all dates in one form, such as 2024-01-31, "
                "or give theirs with --date-format, or declare missing ones with --missing."
            )
    for other in readings:
        if other.count() == best.count() and not other.equals(best):
            raise TableError(
                f"The dates in {texts[0].name!r}, such as {distinct[other != best].iloc[0]!r}, may "
                "have the day or the month first. Give their form, as in --date-format=%d/%m/%Y."
            )
    return best.set_axis(distinct)


def _refuse_half_converted(table: Table, text: pd.Series) -> None:
    """A spreadsheet that expects the month first takes 04/02/2024 for 2 April, and leaves
    24/06/2024 as text. One that expects the day first does the like. So none of its dates is after
    the 12th of a month, and all that are left as text are."""
    day = text.str.extract(r"^\d{4}-\d\d-(\d\d)")[0].astype(float).dropna()
    left_as_text = text.drop(day.index)
    parts = left_as_text.str.extract(r"^(\d\d?)[-/.](\d\d?)[-/.]\d\d").astype(float)
    if len(day) and len(parts) and (day <= 12).all() and (parts.max(axis=1) > 12).all():
        raise TableError(
            f"Column {text.name!r} has {len(day):,} dates, none after the 12th of a month, and "
            f"{len(parts):,} cells of text, such as {table.cells(left_as_text.head(1))}. So a "
            "spreadsheet has probably swapped day and month in those dates, and giving all cells "
            "one format would hide that. Use the file from which the sheet was imported, or import "
            "it again with this column as text."
        )


def duration_or_number(table: Table, column: pd.Series) -> pd.Series:
    """Floats. Durations as programs write them, such as "12 days 06:00:00", count in days."""
    written = r"-?\d+(?:\.\d+)? days?(?:,? \+?[\d:.]+)?"
    if column.dtype == "str" and column.count() and column.dropna().str.fullmatch(written).all():
        return pd.to_timedelta(column) / _DAY
    return cells.numbers(table, column)
