import numpy as np
import pandas as pd
import polars
import pytest
import yaml
from made_up_tables import COVARIATES, SURVIVAL, cohort_of, registry

from tauforest.analysis import counts
from tauforest.analysis.disclosure import Disclosure
from tauforest.report.reading import reading
from tauforest.tables.cohort import Cohort
from tauforest.tables.prepare import prepare
from tauforest.tables.settings import Settings
from tauforest.tables.table import TableError

D = registry()
EXACT = Disclosure(exact_counts=True)


@pytest.fixture
def read(tmp_path):
    return lambda frame=D, **changes: cohort_of(frame, tmp_path, **changes)


def changed(row, **values):
    """The registry with cells of one row, counted from 1, typed over."""
    frame = D.astype(dict.fromkeys(values, object))
    frame.loc[row - 1, list(values)] = list(values.values())
    return frame


@pytest.mark.parametrize(
    ("no", "yes"), [(0, 1), (0.0, 1.0), ("FALSE", "TRUE"), (False, True), ("No", "yes")]
)
def test_evident_treatment_codes_need_no_label(read, no, yes):
    cohort = read(D.assign(drug=[yes if w else no for w in D["drug"]]))
    assert list(cohort.treatment) == list(D["drug"])


@pytest.mark.parametrize(("control", "treated"), [("Placebo", "Drug"), (2, 1), (1, 2)])
def test_other_treatment_codes_need_the_label(read, control, treated):
    frame = D.assign(drug=np.where(D["drug"], treated, control))
    with pytest.raises(TableError, match="--treated"):
        read(frame)
    assert list(read(frame, treated=str(treated)).treatment) == list(D["drug"])


def test_the_comparison_is_printed_with_counts(read):
    cohort = read(D.assign(drug=np.where(D["drug"], "Drug", "Placebo")), treated="Drug")
    n = D["drug"].sum()
    assert reading(cohort, EXACT)[0] == f"Drug ({n} rows) versus Placebo ({len(D) - n} rows)."


def test_yaml_s_unquoted_no_finds_its_label(read):
    cohort = read(D.assign(drug=np.where(D["drug"], "Yes", "No")), **yaml.safe_load("treated: no"))
    assert list(cohort.treatment) == list(1 - D["drug"])


def test_a_third_treatment_is_refused_with_its_rows(read):
    with pytest.raises(TableError, match=r"'2' in row 7 \(line 8 of the file\)"):
        read(changed(7, drug=2), treated="1")
    assert len(read(changed(7, drug=2), where=["drug != 2"]).used) == len(D) - 1


def test_events_coded_1_2_need_a_choice_and_are_counted_by_arm(read):
    frame = D.assign(died=D["died"] + 1)
    with pytest.raises(TableError, match="--event-value"):
        read(frame, **SURVIVAL)
    cohort = read(frame, **SURVIVAL, event_value="2")
    assert list(cohort.y["event"]) == list(D["died"])
    control, treated = D.groupby("drug")["died"].sum()
    assert f"{treated} with drug = 1, {control} with drug = 0" in reading(cohort, EXACT)[1]


def test_competing_events_need_a_choice_and_are_censored(read):
    frame = D.assign(died=D["died"] * (1 + D.index % 2))
    with pytest.raises(TableError, match=r"'0', '1', '2'.*--event-value"):
        read(frame, **SURVIVAL)
    cohort = read(frame, **SURVIVAL, event_value=1)
    assert list(cohort.y["event"]) == list(frame["died"] == 1)
    assert "cause-specific" in cohort.about.notes[0] and cohort.about.has_competing_events
    assert list(read(frame, **SURVIVAL, event_value=[1, 2]).y["event"]) == list(D["died"])


def test_a_negative_time_is_refused_and_zero_is_kept(read):
    with pytest.raises(TableError, match="'days' cannot be negative, but has '-3' in row 5"):
        read(changed(5, days=-3), **SURVIVAL)
    assert read(changed(5, days=0), **SURVIVAL).y["time"][5] == 0
    weibull = read(changed(5, days=0), **SURVIVAL | {"family": "weibull"})
    assert "half the smallest positive time" in weibull.about.notes[0]


def test_intervals_keep_their_open_ends(read):
    frame = D.assign(a=D["days"], b=D["days"] + 30).astype({"a": object, "b": object})
    frame.loc[:3, ["a", "b"]] = [[0, 6], [None, 6], [6, "Inf"], [None, None]]
    cohort = read(frame, family="weibull", outcome=None, lower="a", upper="b")
    np.testing.assert_array_equal(cohort.y[:3], [[0, 6], [np.nan, 6], [6, np.inf]])
    assert cohort.rows["reason"][4] == "a and b missing"
    with pytest.raises(TableError, match="cox family takes its outcome as --time and --event"):
        read(frame, family="cox", outcome=None, lower="a", upper="b")


def test_entry_must_precede_the_end(read):
    frame = D.assign(start=np.where(D.index == 8, D["days"], 0))
    with pytest.raises(TableError, match="'start' is not below 'days' in row 9"):
        read(frame, **SURVIVAL, entry="start")


def test_follow_up_can_be_cut_short(read):
    y = read(**SURVIVAL, censor_at=400).y
    assert list(y["time"]) == list(D["days"].clip(upper=400))
    assert list(y["event"]) == list(D["died"] * (D["days"] < 400))


def test_ordinal_order_never_comes_from_the_alphabet(read):
    ordinal = {"family": "ordinal", "outcome": "grade"}
    with pytest.raises(TableError, match="--levels"):
        read(**ordinal)
    with pytest.raises(TableError, match=r"'high' in rows .* which --levels lacks"):
        read(**ordinal, levels=["low", "medium"])
    y = read(**ordinal, levels=["none", "low", "medium", "high"]).y
    assert list(y.cat.codes) == list(D["grade"].map({"low": 0, "medium": 1, "high": 2}))
    numbered = D.assign(grade=D["grade"].map({"low": 2, "medium": 9, "high": 10}))
    assert list(read(numbered, **ordinal).y.cat.codes) == list(y.cat.codes)


def test_an_arm_without_events_is_flagged_and_no_events_are_refused(read):
    cohort = read(D.assign(died=D["died"] * (1 - D["drug"])), **SURVIVAL)
    assert "no events with drug = 1" in cohort.about.warnings[0]
    with pytest.raises(TableError, match="'died' has no events"):
        read(D.assign(died=0), **SURVIVAL)


def test_covariates_that_give_the_answer_away_are_named_together(read):
    frame = D.assign(dose=D["drug"] * D["bmi"], percent=100 * D["score"])
    with pytest.raises(TableError) as error:
        read(frame, covariates=[*COVARIATES, "dose", "percent"])
    dose, percent = error.value.problems
    assert "'dose' determines the treatment" in dose and "'percent' copies the outcome" in percent


def test_ids_dates_and_free_text_are_left_out_and_named(read):
    frame = D[[*COVARIATES, "drug", "score"]].assign(
        lfd=np.arange(len(D)) + 500,
        code=[f"K-{i * 7919 % 1000}" for i in D.index],
        seen=pd.date_range("2020-01-01", periods=len(D)).strftime("%d/%m/%Y"),
        story=[f"seen by team {i} today" for i in D.index],
        ward_id=D.index % 4,
    )
    cohort = read(frame, covariates=[])
    assert list(cohort.X) == [*COVARIATES, "ward_id"] and cohort.X["ward_id"].dtype == "category"
    assert cohort.about.unused_columns == {
        "lfd": "it looks like an identifier",
        "code": "it looks like an identifier",
        "seen": "it holds dates",
        "story": "it holds free text",
    }
    with pytest.raises(TableError, match="'seen' cannot be a covariate: it holds dates"):
        read(frame, covariates=["age", "seen"])


def test_rows_with_a_missing_role_are_left_out_and_counted_by_arm(read):
    frame = D.assign(w=1.0, hospital=D.index % 6).astype(object)
    frame.loc[:5, "drug"] = [None, 1, 1, 0, 1, 0]
    frame.loc[[1, 2], "score"], frame.loc[3, "w"], frame.loc[4, "hospital"] = "NA", None, None
    frame.loc[5, "bmi"] = None
    cohort = read(frame, weights="w", cluster="hospital")
    assert list(cohort.used.index) == list(range(6, len(D) + 1))
    left_out = counts.left_out(cohort, EXACT)
    assert {
        why: [count.value for count in [*n.arms.values(), n.unknown]] for why, n in left_out.items()
    } == {
        "drug missing": [0, 0, 1],
        "hospital missing": [1, 0, 0],
        "score missing": [2, 0, 0],
        "w missing": [0, 1, 0],
    }


@pytest.mark.parametrize("cell", ["<5", "26,1", "26 kg", "#DIV/0!"])
def test_text_in_a_numeric_column_is_named(read, cell):
    with pytest.raises(TableError, match=f"'bmi' .*'{cell}' in row 3 "):
        read(changed(3, bmi=cell))


def test_a_column_of_numbers_with_units_is_no_factor(read):
    with pytest.raises(TableError, match="'bmi' should hold numbers"):
        read(D.assign(bmi=D["bmi"].astype(str) + " kg/m2"))


def test_labels_that_look_like_numbers_or_like_each_other_can_be_declared(read):
    frame = D.assign(bmi=np.resize(["1", "2", "3a"], len(D)), sex=np.resize(["Aa", "aa"], len(D)))
    with pytest.raises(TableError) as error:
        read(frame)
    assert all("--factors" in problem for problem in error.value.problems)
    X = read(frame, factors=["bmi", "sex"]).X
    assert list(X["bmi"]) == list(frame["bmi"]) and list(X["sex"]) == list(frame["sex"])


def test_codes_for_missing_values_are_suspected_and_can_be_declared(read):
    with pytest.raises(TableError, match="--missing=bmi:-99"):
        read(changed(3, bmi=-99.0))
    assert np.isnan(read(changed(3, bmi=-99.0), missing=["-99"]).X["bmi"][3])


def test_none_is_a_label(read):
    assert read(changed(3, sex="None")).X["sex"][3] == "None"


def test_all_problems_are_reported_together(read):
    with pytest.raises(TableError) as error:
        read(changed(2, days=-1, drug=7, bmi="<5"), **SURVIVAL | {"event": "Died"})
    assert len(error.value.problems) == 4
    assert "Did you mean 'died'?" in str(error.value)


def test_settings_that_the_table_contradicts_are_refused(read):
    with pytest.raises(TableError, match=r"(?s)--horizon is past.*--propensity is 0.1, but"):
        read(**SURVIVAL, horizon=9000, propensity=0.1)


def test_too_many_levels_are_refused(read):
    frame = registry(4400)
    with pytest.raises(TableError, match="2,100 different labels; the limit is 2,000"):
        read(frame.assign(sex=[f"L{i % 2100}" for i in frame.index]))


@pytest.mark.parametrize("convert", [pd.DataFrame.copy, polars.from_pandas])
def test_a_data_frame_gives_the_cohort_of_its_file(read, convert):
    settings = Settings(file="", treatment="drug", covariates=COVARIATES, **SURVIVAL)
    cohort = prepare(settings, convert(D))
    pd.testing.assert_frame_equal(cohort.rows, read(**SURVIVAL).rows)
    study = cohort.study("cox")
    assert study.encoding.names == COVARIATES and list(study.outcome.event) == list(D["died"])


def test_a_cohort_survives_its_file(read, tmp_path):
    frame = changed(3, grade=None).rename(columns={"bmi": "reason"})
    levels = ["low", "medium", "high"]
    cohort = read(
        frame, family="ordinal", outcome="grade", levels=levels, covariates=["reason", "sex"]
    )
    cohort.save(tmp_path / "cohort.parquet")
    loaded = Cohort.load(tmp_path / "cohort.parquet")
    pd.testing.assert_frame_equal(loaded.rows, cohort.rows)
    assert loaded.about == cohort.about
