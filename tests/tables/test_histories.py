"""Tables in which treatment starts during follow-up, as registries hold them."""

import numpy as np
import pandas as pd
import pytest
from histories import INTERVALS, STARTS, table

from tauforest import InputError, NotEstimable
from tauforest.tables import table as limits
from tauforest.tables.prepare import prepare
from tauforest.tables.settings import Settings, Step

ROWS = table("stopping", 200).round(3).query("time > entry").reset_index(drop=True)
DAYS = table("immortal", 200).assign(
    time=lambda d: np.ceil(365 * d["time"]), began=lambda d: np.floor(365 * d["began"])
)
SECOND = ROWS.index[ROWS["entry"] == 0.5][3]  # a row that is not its patient's first


def read(frame, settings, **changes):
    return prepare(Settings(file="", **settings | changes), frame)


def changed(frame, row, **values):
    frame = frame.copy()
    frame.loc[row, list(values)] = list(values.values())
    return frame


def trials(cohort):
    columns = ["time", "event", "treatment", "x:decision_time", "x:marker"]
    return cohort.rows[columns].sort_values(columns, ignore_index=True)


@pytest.mark.parametrize(
    ("frame", "settings", "words"),
    [
        (changed(ROWS, SECOND, entry=0.4), INTERVALS, f"row {SECOND + 1}, .* overlap"),
        (changed(ROWS, SECOND, entry=0.501), INTERVALS, f"row {SECOND + 1}, .* gap"),
        (changed(ROWS, SECOND, id=np.nan), INTERVALS, f"'id' is empty in row {SECOND + 1}"),
        (changed(DAYS, 6, began=DAYS["time"][6] + 1), STARTS, "after the end .* in row 7"),
        (changed(DAYS, 6, began=-3), STARTS, "cannot be negative, but has '-3' in row 7"),
        (DAYS.fillna({"began": 0}), STARTS, "never empty, and is 0"),
        (DAYS.fillna({"began": DAYS["time"]}), STARTS, "never empty, and is the end of follow-up"),
        (DAYS.assign(ever=1 * DAYS["began"].notna()), STARTS, "'ever' determines the treatment"),
        (
            DAYS.assign(donor=DAYS["age"].where(DAYS["began"].notna() & (DAYS["sex"] == 1)) ** 2),
            STARTS,
            "'donor' is (recorded only for|missing in)",
        ),
        (DAYS.assign(id=np.arange(200) // 2), STARTS | {"id": "id"}, "'id' repeats in rows 2, 4"),
        (ROWS.assign(w=1 + ROWS["entry"]), INTERVALS | {"weights": "w"}, "'w' changes between"),
        (ROWS.assign(ok="maybe"), INTERVALS | {"eligible": "ok"}, "must say yes or no"),
        (
            ROWS.assign(drug=ROWS["drug"] * (1 + ROWS["sex"])),
            INTERVALS | {"control": 0},
            "Several arms",
        ),
        (ROWS, INTERVALS | {"family": "weibull"}, "weibull family cannot be used"),
        (DAYS, STARTS | {"dose": "age"}, "--dose cannot be used where treatment starts"),
        (DAYS, STARTS | {"imputation": "sex"}, "--imputation cannot be used"),
        (DAYS, STARTS | {"grace": 30}, "--grace, .* goes with --strategy grace"),
        (DAYS, STARTS | {"landmark": 30, "strategy": "sustained"}, "cannot go with --strategy"),
        (DAYS, STARTS | {"horizon": 1800}, "Too few patients keep to both strategies until 1800"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_fault_is_named(frame, settings, words):
    with pytest.raises((InputError, NotEstimable), match=words):
        read(frame, settings)


def test_dates_intervals_and_times_give_the_same_trials():
    expected = trials(read(DAYS, STARTS))
    first = pd.Timestamp("2015-03-01") + pd.to_timedelta(np.arange(200) * 3, "D")
    dates = {name: first + pd.to_timedelta(DAYS[name], "D") for name in ("time", "began")}
    dated = DAYS.assign(
        index_date=first, **{k: v.dt.strftime("%d.%m.%Y") for k, v in dates.items()}
    )
    pd.testing.assert_frame_equal(trials(read(dated, STARTS, start="index_date")), expected)

    named = DAYS.assign(id=np.arange(200))
    before = named.assign(entry=0, drug=0, time=DAYS["began"].fillna(DAYS["time"]))
    before["event"] *= DAYS["began"].isna()
    after = named.assign(entry=DAYS["began"], drug=1).dropna()
    split = pd.concat([before.query("time > 0"), after]).drop(columns="began")
    split = split.sort_values(["id", "entry"])
    pd.testing.assert_frame_equal(trials(read(split, INTERVALS)), expected)

    on_day = {
        k: first[split["id"]] + pd.to_timedelta(split[k].array, "D") for k in ("entry", "time")
    }
    pd.testing.assert_frame_equal(trials(read(split.assign(**on_day), INTERVALS)), expected)


def test_the_order_of_rows_and_intervals_from_the_day_after_change_nothing():
    days = ROWS.assign(entry=ROWS["entry"] * 1000, time=(ROWS["time"] * 1000).round())
    days = days[days["time"] > days["entry"] + 1]
    expected = trials(read(days, INTERVALS))
    day_after = days.assign(entry=days["entry"] + (days["entry"] > 0))
    for same in (days.sample(frac=1, random_state=0), day_after):
        pd.testing.assert_frame_equal(trials(read(same, INTERVALS)), expected)


def test_an_empty_cell_keeps_the_patient_s_last_value():
    gaps = ROWS.assign(age=ROWS["age"].where(ROWS["entry"] == 0))
    pd.testing.assert_frame_equal(read(gaps, INTERVALS).X, read(ROWS, INTERVALS).X)


def test_a_death_on_the_day_of_the_start_counts_against_the_treatment():
    row = DAYS.index[DAYS["began"].isna() & (DAYS["event"] == 1) & DAYS["time"].between(50, 500)][0]
    rows = read(changed(DAYS, row, began=DAYS["time"][row]), STARTS).rows
    own = rows[rows["followed:source"] == row]
    assert own.loc[own["event"] == 1, ["treatment", "time"]].to_numpy().tolist() == [[1, 0]]


def test_only_eligible_rows_enter_and_rows_after_the_event_do_not():
    frame = ROWS.assign(ok=np.where(ROWS["entry"] >= 1, "Yes", "no"))
    last = frame[frame["event"] == 1].head(6)
    frame = pd.concat([frame, last.assign(entry=last["time"], time=last["time"] + 1, event=0)])
    cohort = read(frame, INTERVALS, eligible="ok")
    assert cohort.X["decision_time"].min() == 1
    assert (
        "6 rows of the table are left out: after the patient's first event." in cohort.about.notes
    )


def test_intervals_whose_treatment_is_fixed_are_only_joined():
    fixed = ROWS.assign(drug=ROWS["id"] % 2)
    assert read(fixed, INTERVALS).followed is None
    assert len(read(fixed, INTERVALS, strategy="start").followed.opened) == 200


def test_histories_may_have_more_rows_than_other_tables(monkeypatch, tmp_path):
    monkeypatch.setattr(limits, "MAX_ROWS", 500)
    ROWS.to_csv(file := tmp_path / "rows.csv", index=False)
    assert len(ROWS) > 500 and prepare(Settings(file=str(file), **INTERVALS)).followed is not None
    with pytest.raises(InputError, match="more than 500 rows"):
        read(ROWS.assign(drug=ROWS["id"] % 2), INTERVALS)


def test_a_new_horizon_or_seed_emulates_the_trial_again():
    settings = Settings(file="", **STARTS, horizon=100, seed=3, title="A")
    assert {"horizon", "seed"} <= settings.read_by(Step.PREPARE).keys()
    assert "title" not in settings.read_by(Step.PREPARE)
