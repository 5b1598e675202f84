"""Dates mean the day that the file's own program shows."""

from pathlib import Path

import numpy as np
import pandas as pd
import pyreadstat
import pytest
from made_up_tables import SURVIVAL, registry, settings_for

from tauforest.tables import roles
from tauforest.tables.prepare import prepare
from tauforest.tables.read import read_table
from tauforest.tables.table import TableError

D = registry()
START = pd.Series(pd.date_range("2020-03-01", periods=len(D), freq="2D"))
END = START + pd.to_timedelta(D["days"], "D")
SPAN = SURVIVAL | {"start": "start", "time": "end"}


def test_r_s_times_are_in_their_own_zone():
    table = read_table(Path(__file__).parent / "files" / "zones.rds")
    for name in ("berlin", "auckland", "honolulu"):
        column = table.frame[name]
        assert list(roles.meets(table, column, ">=", "2020-06-01")) == [False, True, True, False]
        assert list(roles.meets(table, column, "<=", "2020-06-01")) == [True, True, True, False]
        spans = roles.since_start(table, table.frame["day"], {"time": column}, None)
        np.testing.assert_allclose(spans["time"], [1 - 1 / 48, 1, 2 - 1 / 48, np.nan])


@pytest.mark.parametrize("suffix", ["parquet", "csv"])
@pytest.mark.parametrize("zone", ["Europe/Berlin", "America/Denver"])
def test_midnight_anywhere_is_the_day_that_begins(zone, suffix, tmp_path):
    path = tmp_path / f"t.{suffix}"
    getattr(D.assign(start=START, end=END.dt.tz_localize(zone)), f"to_{suffix}")(path, index=False)
    day = END.sort_values().iloc[20]
    cohort = prepare(settings_for(path, **SPAN, where=[f"end >= {day:%Y-%m-%d}"]))
    assert list(cohort.y["time"]) == list(D["days"][day <= END])


def test_times_that_all_have_a_zone_differ_by_the_time_that_passed():
    start = START.dt.tz_localize("Europe/Berlin")
    end = (start + pd.to_timedelta(D["days"], "D")).dt.tz_convert("Asia/Tokyo")
    cohort = prepare(settings_for("", **SPAN), D.assign(start=start, end=end))
    np.testing.assert_allclose(cohort.y["time"], D["days"])


@pytest.mark.parametrize("form", ["MOYR8", "QYR8", "WKYR10"])
def test_spss_s_months_quarters_and_weeks_are_dates(form, tmp_path):
    days = pd.Series(pd.to_datetime(["2020-01-01", None, "1950-04-01"])).dt.as_unit("s")
    seconds = (days - np.datetime64("1582-10-14", "s")).dt.total_seconds()
    path = tmp_path / "t.sav"
    pyreadstat.write_sav(pd.DataFrame({"dx": seconds, "n": 1}), path, variable_format={"dx": form})
    assert list(read_table(path).frame["dx"]) == list(days)


@pytest.mark.parametrize(
    ("suffix", "form"), [("sav", "TIME8"), ("sav", "DTIME11"), ("xpt", "TIME8.")]
)
def test_a_duration_keeps_its_whole_days(suffix, form, tmp_path):
    path, days = tmp_path / f"t.{suffix}", D["days"] + 0.25
    write = pyreadstat.write_sav if suffix == "sav" else pyreadstat.write_xport
    write(D.assign(days=86_400 * days), path, variable_format={"days": form})
    np.testing.assert_allclose(prepare(settings_for(path, **SURVIVAL)).y["time"], days)


@pytest.mark.parametrize("form", ["%d/%m/%Y", "%m/%d/%Y"])
def test_dates_that_a_spreadsheet_has_half_converted_are_named_so(form, tmp_path):
    def imported(day):
        return day.replace(day=day.month, month=day.day) if day.day <= 12 else day.strftime(form)

    path = tmp_path / "t.xlsx"
    D.assign(start=START.map(imported), end=END.map(imported)).to_excel(path, index=False)
    for given in (None, form):
        with pytest.raises(TableError, match=r"'start'.*swapped day and month.*as text"):
            prepare(settings_for(path, **SPAN, date_format=given))
    D.assign(start=START.dt.strftime(form), end=END.dt.strftime(form)).to_excel(path, index=False)
    assert list(prepare(settings_for(path, **SPAN)).y["time"]) == list(D["days"])
