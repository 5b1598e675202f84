"""Rows that are intervals, periods or endpoints of one patient. All tables are made up."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from made_up_tables import COVARIATES, SURVIVAL, USUAL, analysed, registry

from tauforest import ModelForest, PredMOB, load
from tauforest.errors import DataWarning, InputError
from tauforest.inputs.covariates import Variable
from tauforest.inputs.overlap import find_overlap
from tauforest.inputs.study import Study
from tauforest.tables.prepare import prepare
from tauforest.tables.settings import Settings
from tauforest.tables.table import TableError

INTERVALS = SURVIVAL | {"entry": "start", "covariates": []}
PERIODS = {"family": "binomial", "outcome": "died", "covariates": [], "exclude": ["start", "days"]}


def read(frame, **changes):
    return prepare(Settings(file="", **USUAL | changes), frame)


def read_arrays(frame, columns=("id", *COVARIATES), **more):
    y = frame.filter(["start", "days", "died"])
    y = y.rename(columns={"start": "entry", "days": "time", "died": "event"})
    return Study.read(frame[list(columns)], y, frame["drug"], family="cox", **more)


def patients(n=300, seed=0):
    return registry(n, seed)[[*COVARIATES, "drug", "days", "died"]].assign(id=np.arange(n) + 1001)


def split(table, step=180, seed=0):
    """A row for each `step` days of a patient's follow-up, in any order."""
    rows = table.loc[table.index.repeat(np.ceil(table["days"] / step).astype(int))]
    start = step * rows.groupby(level=0).cumcount()
    is_last = start + step >= rows["days"]
    rows = rows.assign(
        start=start, days=np.minimum(start + step, rows["days"]), died=rows["died"] * is_last
    )
    return rows.sample(frac=1, random_state=seed, ignore_index=True)


def late_start(table):
    """The treated get their drug from their second interval on."""
    rows = split(table)
    return rows.assign(drug=rows["drug"] * (rows["start"] > 0))


def by_id(cohort):
    columns = pd.concat([cohort.used[["id", "treatment", "time", "event"]], cohort.X], axis=1)
    return columns.set_index("id").sort_index()


@settings(max_examples=8, deadline=None)
@given(step=st.integers(60, 400), seed=st.integers(0, 99), day_after=st.booleans())
def test_intervals_give_the_cohort_of_one_row_for_each_patient(step, seed, day_after):
    table = patients(120, seed).assign(days=lambda d: 2 * d["days"])  # none ends on a day after
    rows = split(table, 2 * step, seed)
    rows["start"] += day_after * (rows["start"] > 0)
    joined, whole = read(rows, **INTERVALS, id="id"), read(table, **SURVIVAL, id="id")
    pd.testing.assert_frame_equal(by_id(joined), by_id(whole))
    assert joined.groups is None and not joined.y["entry"].any()


@pytest.mark.parametrize(
    ("name", "options"), [("id", {}), ("k", {"cluster": "k"}), ("id", {"cluster": "ward"})]
)
def test_intervals_are_joined_however_the_patient_is_named(name, options):
    table = patients().assign(ward=lambda d: d["id"] % 7)
    cohort = read(split(table).rename(columns={"id": name}), **INTERVALS | options)
    assert sorted(cohort.y["time"]) == sorted(table["days"]) and name not in cohort.X


def test_hospitals_may_number_their_own_patients():
    table = patients().assign(ward=lambda d: d["id"] % 6, id=lambda d: d["id"] // 6)
    cohort = read(split(table), **INTERVALS, cluster="ward", id="id")
    assert sorted(cohort.y["time"]) == sorted(table["days"])


def test_later_values_of_a_covariate_give_way_to_the_first():
    table = patients()
    rows = split(table).assign(bmi=lambda d: d["bmi"] + d["start"] / 100)
    cohort = read(rows, **INTERVALS, id="id")
    assert list(by_id(cohort)["bmi"]) == list(table["bmi"]) and "'bmi'" in cohort.about.notes[0]
    with pytest.warns(DataWarning):
        study = read_arrays(rows)
    assert list(study.x[:, 1]) == list(rows["id"].map(table.set_index("id")["bmi"]))


@pytest.mark.filterwarnings("ignore::tauforest.errors.DataWarning")
def test_the_library_joins_intervals_too():
    def survival(rows):
        y = pd.DataFrame({"entry": rows["start"], "time": rows["days"], "event": rows["died"]})
        forest = ModelForest("cox", n_estimators=50)
        forest.fit(rows[COVARIATES], y, rows["drug"], groups=rows["id"].to_numpy())
        return forest.absolute_effects(365).iloc[0]

    whole, joined = survival(patients(500).assign(start=0)), survival(split(patients(500)))
    assert 480 < joined["n_control"] + joined["n_treated"] <= 500  # those with overlap
    for column in ("control", "treated", "se"):
        assert joined[column] == pytest.approx(whole[column], abs=0.01)


def recurrent(n=1500, seed=0):
    """The drug halves the rate, and patients' own rates are exponential with a mean of 1 / 300.

    So 1 / (1 + t / 300) of controls, and 1 / (1 + t / 600) of the treated, are free of it at t.
    """
    rng, table = np.random.default_rng([seed, 1]), patients(n, seed)
    rate, end = rng.exponential(size=n) / (300 + 300 * table["drug"]), rng.uniform(300, 800, n)
    rows = table.loc[table.index.repeat(1 + rng.poisson(rate * end))]
    is_last = ~rows.index.duplicated(keep="last")
    rows = rows.assign(died=1 * ~is_last, days=end[rows.index])
    rows["days"] *= np.where(is_last, 1, rng.random(len(rows)))
    rows = rows.sort_values(["id", "days"], ignore_index=True)
    rows["start"] = rows.groupby("id")["days"].shift(fill_value=0)
    return rows.sample(frac=1, random_state=seed, ignore_index=True)


@pytest.mark.filterwarnings("ignore::tauforest.errors.DataWarning")
def test_recurrent_events_give_the_rate_ratio_of_all_and_the_risk_of_the_first(tmp_path):
    rows = recurrent()
    study = read(rows, **INTERVALS).study("cox")
    assert np.array_equal(study.is_later, rows["start"] > 0)
    assert np.array_equal(study.is_later, read_arrays(rows).is_later)
    ModelForest("cox", n_estimators=50).fit_study(study).save(tmp_path / "model")
    forest = load(tmp_path / "model")
    totals = rows.assign(days=rows["days"] - rows["start"]).groupby("drug")[["died", "days"]].sum()
    control, treated = totals["died"] / totals["days"]
    assert forest.average_effect().estimate == pytest.approx(np.log(control / treated), abs=0.08)
    # About 0.5 and 0.67, where the model of all events would have exp(-1) and exp(-0.5).
    first = rows.query("start == 0")
    free = pytest.approx(list((first["days"] > 300).groupby(first["drug"]).mean()), abs=0.04)
    assert list(forest.absolute_effects(300).iloc[0][["control", "treated"]]) == free
    assert list(forest.predict_difference(rows, 300)[["control", "treated"]].mean()) == free


def test_follow_up_after_a_gap_is_not_joined():
    rows = split(patients()).query("start != 180")
    cohort = read(rows, **INTERVALS, id="id")
    at_risk = (cohort.y["time"] - cohort.y["entry"]).sum()
    assert at_risk == (rows["days"] - rows["start"]).sum()
    assert len(cohort.first_events.used) == 300 and cohort.first_events.y["time"].max() == 180


def test_competing_events_end_a_spell():
    table = patients().assign(died=lambda d: d["died"] * (1 + d["id"] % 2))
    cohort = read(split(table), **INTERVALS, id="id", competing=[2])
    assert list(by_id(cohort)["event"]) == list(table["died"])
    with pytest.warns(DataWarning):
        study = read_arrays(split(table), cause=1)
    assert study.competing[0].cause[study.used].sum() == (table["died"] == 2).sum()


@pytest.mark.parametrize(
    ("change", "options", "words"),
    [
        (lambda d: d, {"entry": None}, "--entry 'start'"),
        (lambda d: d, {"entry": None, "covariates": COVARIATES}, "--entry 'start'"),
        (lambda d: d.drop(columns="start"), {"entry": None}, "always in the last"),
        (lambda d: d.assign(days=d["days"] - d.pop("start")), {"entry": None}, "event twice"),
        (lambda d: d.drop(columns="id"), {}, "--id"),
        (lambda d: pd.concat([d, d.head(3)]), {}, "count twice"),
        (lambda d: d.assign(w=1 + d["start"] / 999), {"weights": "w"}, "'w' changes"),
    ],
)
def test_intervals_that_cannot_be_joined_are_refused(change, options, words):
    with pytest.raises(TableError, match=words):
        read(change(split(patients())), **INTERVALS | options)


@pytest.mark.parametrize("options", [{}, {"exclude": ["start"]}])
def test_intervals_with_neither_an_id_nor_an_entry_are_named_as_such(options):
    rows = split(patients()).drop(columns=["id", "bmi", "age"])
    with pytest.raises(TableError, match=r"intervals.*--entry 'start', and .* --id") as error:
        read(rows, **INTERVALS | {"entry": None} | options)
    assert len(error.value.problems) == 1
    with pytest.raises(InputError, match=r"'begin' is the 'time'.*'entry' of y, and .* groups"):
        read_arrays(rows.rename(columns={"start": "begin"}), ["sex", "begin"])


def test_a_rare_flag_is_no_start_of_intervals():
    months = 1 + np.arange(1000) % 40
    table = patients(1000).assign(days=months, flag=1 * (np.arange(1000) % 39 == 5) * (months > 1))
    assert len(read(table, **SURVIVAL | {"covariates": []}).used) == 1000


@pytest.mark.parametrize("seed", range(4))
def test_delayed_entry_at_whole_ages_is_not_taken_for_intervals(seed):
    table = patients(1000, seed)
    table = table.assign(start=table["age"], days=table["age"] + np.ceil(table["days"] / 365))
    assert len(read(table, **INTERVALS | {"covariates": ["bmi", "sex"]}).used) == 1000


@pytest.mark.parametrize("options", [INTERVALS, INTERVALS | {"cluster": "id"}, PERIODS])
def test_treatment_that_starts_in_a_later_row_is_immortal_time(options):
    with pytest.raises(TableError, match=r"'drug' changes.*immortal time"):
        read(late_start(patients()), **options)


def test_the_library_names_immortal_time_too():
    rows = late_start(patients())
    y = pd.DataFrame({"entry": rows["start"], "time": rows["days"], "event": rows["died"]})
    for estimator in (ModelForest("cox"), PredMOB(family="weibull")):
        with pytest.raises(InputError, match="immortal time"):
            estimator.fit(rows[COVARIATES], y, rows["drug"], groups=rows["id"].to_numpy())
    with pytest.raises(InputError, match="immortal time"):
        Study.read(rows[COVARIATES], rows["died"], rows["drug"], groups=rows["id"].to_numpy())


def waiting(n=400, seed=0):
    """The drug does nothing. It goes to those who outlive their wait for it."""
    rng, table = np.random.default_rng(seed), patients(n, seed)
    wait = np.ceil(rng.exponential(300, n))
    return table.assign(drug=1 * (wait < table["days"])), pd.Series(wait).where(
        wait < table["days"]
    )


@pytest.mark.parametrize("options", [{"covariates": []}, {}])
@pytest.mark.parametrize(
    ("name", "form"),
    [
        ("wait", lambda wait, days: wait),
        ("v9", lambda wait, days: wait),
        ("v9", lambda wait, days: wait.fillna(0)),
        ("rx_day", lambda wait, days: wait.fillna(days)),
        ("v9", lambda wait, days: pd.Timestamp("2020-01-01") + pd.to_timedelta(wait, "D")),
    ],
)
def test_a_time_that_only_the_treated_have_is_immortal_time(name, form, options):
    table, wait = waiting()
    table[name] = form(wait, table["days"])
    with pytest.raises(TableError, match=f"{name!r}.*immortal time") as error:
        read(table, **SURVIVAL | options)
    assert len(error.value.problems) == 1
    with pytest.raises(InputError, match=f"{name!r}.*immortal time"):
        read_arrays(table, [*COVARIATES, name])
    assert name not in read(table, **SURVIVAL | options, as_is=[name], exclude=[name]).X


@pytest.mark.parametrize("roles", [SURVIVAL, {"family": "binomial", "outcome": "died"}])
def test_one_stop_names_every_start_of_treatment(roles):
    table, wait = waiting()
    table = table.assign(wait=wait, begun_on=pd.Timestamp("2020") + pd.to_timedelta(wait, "D"))
    with pytest.raises(TableError, match="name 'wait', 'begun_on' in --as-is"):
        read(table, **roles)
    assert len(read(table, **roles, as_is=["wait", "begun_on"]).used) == 400


def test_what_only_the_treated_have_need_not_be_a_start():
    table, wait = waiting()
    index_date = pd.Timestamp("2020-01-01") + pd.to_timedelta(table.index, "D")
    table = table.assign(
        mg=table["drug"] * (1 + table.index % 5),
        days_on_drug=wait,
        index_date=index_date,
        rx_date=index_date.where(table["drug"] == 1),
    )
    assert len(read(table, **SURVIVAL).used) == 400
    entered = table.assign(wait=wait, start=wait.fillna(0))
    assert len(read(entered, **SURVIVAL, entry="start").used) == 400


def test_periods_run_unless_a_covariate_changes_between_them():
    rows = split(patients()).assign(period=lambda d: d["start"] // 180)
    cohort = read(rows, **PERIODS)
    assert len(set(cohort.patients)) == 300 and list(cohort.X) == [*COVARIATES, "period"]
    rows["bmi"] += np.random.default_rng(0).normal(size=len(rows)).round(1)
    with pytest.raises(TableError, match="'bmi' changes between"):
        read(rows, **PERIODS)
    assert len(read(rows, **PERIODS, as_is=["bmi"]).used) == len(rows)


def test_one_outcome_beside_each_visit_s_measurements_is_refused():
    table = patients()
    rows = split(table).drop(columns=["days", "died"]).merge(table[["id", "days", "died"]])
    rows["bmi"] += rows["start"] / 100
    with pytest.raises(TableError, match="one outcome, but several rows"):
        read(rows, **SURVIVAL)
    assert len(read(rows, **SURVIVAL, where=["start = 0"]).used) == 300


def test_a_few_rows_that_nearly_copy_others_are_no_visits():
    table = registry(600)[[*COVARIATES, "drug", "score", "years"]]
    alike = table.head(60).assign(sex="other")
    assert len(read(pd.concat([table, alike], ignore_index=True), covariates=[]).used) == 660


def endpoints(kinds=("OS", "PFS", "TTAE")):
    table = patients(150)
    parts = [
        table.assign(kind=kind, **registry(150, k + 1)[["days", "died"]])
        for k, kind in enumerate(kinds)
    ]
    return pd.concat(parts).sample(frac=0.95, random_state=0, ignore_index=True)


@pytest.mark.parametrize("options", [{}, {"covariates": []}, {"cluster": "id"}])
@pytest.mark.parametrize("kinds", [("OS", "PFS", "TTAE"), (1, 2)])
def test_several_endpoints_are_not_blended(kinds, options):
    rows = endpoints(kinds)
    with pytest.raises(TableError, match=r"'kind' takes each.*--where .kind = VALUE"):
        read(rows, **SURVIVAL | options)
    with pytest.raises(InputError, match="'kind' takes each"), pytest.warns(DataWarning):
        read_arrays(rows, ["id", "kind", *COVARIATES])
    one = read(rows, **SURVIVAL | options, where=[f"kind = {kinds[0]}"])
    assert len(one.used) == (rows["kind"] == kinds[0]).sum()


def test_the_remedies_work_on_a_table_as_cdisc_lays_it_out():
    rows = endpoints(("OS", "PFS")).assign(STUDYID="X01", label=lambda rows: rows["kind"] + " time")
    with pytest.raises(TableError, match="name 'kind', 'label' in --as-is"):
        read(rows, **SURVIVAL)
    assert len(read(rows, **SURVIVAL, as_is=["kind", "label"]).used) == len(rows)
    assert read(rows, **SURVIVAL, where=["kind = OS"]).about.private_conditions == []


def test_several_measurements_are_not_blended():
    rows = endpoints(("sodium", "glucose"))
    rows["score"] = np.where(rows["kind"] == "sodium", 14, 5) + rows["days"] / 500
    with pytest.raises(TableError, match="'kind' takes each"):
        read(rows)


@pytest.mark.parametrize("one_eye_each", [True, False])
def test_two_eyes_are_neither_imputations_nor_endpoints(one_eye_each):
    rng, table = np.random.default_rng(0), patients(150)
    rows = pd.concat([table.assign(eye=eye) for eye in ("left", "right")], ignore_index=True)
    time, end = np.ceil(rng.exponential(900, 300)), np.tile(rng.integers(300, 900, 150), 2)
    rows = rows.assign(days=np.minimum(time, end), died=1 * (time < end), risk=rng.choice(3, 300))
    if one_eye_each:
        rows["drug"] ^= rows["eye"] == "left"
    cohort = read(rows, **SURVIVAL | {"covariates": []})
    assert len(cohort.used) == 300 and len(set(cohort.patients)) == 150 and "id" not in cohort.X


def test_several_values_can_be_declared_as_censoring():
    table = patients().assign(CNSR=lambda d: (1 - d["died"]) * (1 + d["id"] % 2))
    options = SURVIVAL | {"event": "CNSR", "event_value": 0}
    assert read(table, **options).about.has_competing_events
    assert read(table, **options, censored=[1]).about.has_competing_events
    cohort = read(table, **options, censored=[1, 2])
    assert not cohort.about.has_competing_events and list(cohort.events) == list(table["died"] == 1)
    with pytest.raises(TableError, match="'0', which is an event"):
        read(table, **options, censored=[0, 1])


def test_the_report_on_periods_counts_patients_and_says_what_a_risk_is_per(tmp_path):
    rows = split(patients()).assign(period=lambda d: d["start"] // 180)
    summary = analysed(rows, tmp_path / "out", **PERIODS).summary
    page = (tmp_path / "out" / "report.html").read_text()
    assert f"{len(rows):,} rows of 300 patients" in summary["warnings"][0]
    assert "(died = 1) per period is" in summary["headline"][1]
    assert f"{len(rows):,} patients" not in page and "must be treated" not in page
    assert ">NNT<" not in page


def test_one_patient_s_many_rows_are_no_gap_in_overlap():
    patient = np.repeat(np.arange(200), 30)
    age = [Variable("age", 1.0 * patient, None)]
    assert find_overlap(age, patient % 2, cluster=patient).supported.all()
    overlap = find_overlap(age, patient % 2 * (patient < 170), cluster=patient)
    assert list(overlap.supported) == list(patient < 170) and overlap.gaps[0].n_rows == 900
