"""Tables that can be read, but are easily misunderstood. Each gives the right cohort, or stops."""

import numpy as np
import pandas as pd
import pyreadstat
import pytest
from made_up_tables import COVARIATES, SURVIVAL, cohort_of, registry, settings_for

from tauforest.analysis.disclosure import Disclosure
from tauforest.report.reading import reading
from tauforest.tables.prepare import prepare
from tauforest.tables.table import TableError

D = registry(300)
EVERY_THIRD = D.index % 3 == 0


@pytest.fixture
def read(tmp_path):
    return lambda frame=D, **changes: cohort_of(frame, tmp_path, **changes)


@pytest.fixture
def read_labelled(tmp_path):
    def read(frame, labels, suffix="sav", columns=None, **changes):
        write = getattr(pyreadstat, f"write_{suffix}")
        write(frame, tmp_path / f"t.{suffix}", variable_value_labels=labels, column_labels=columns)
        return prepare(settings_for(tmp_path / f"t.{suffix}", **changes))

    return read


@pytest.mark.parametrize(
    "name", ["CNSR", "OSCNSR", "is_censored", "cens", "alive", "eventfree", "os_cen", "删失"]
)
def test_a_name_that_says_censored_needs_the_event_s_value(read, name):
    frame, options = D.assign(**{name: 1 - D["died"]}), SURVIVAL | {"event": name}
    with pytest.raises(TableError, match=f"'{name}'.*--event-value"):
        read(frame, **options)
    assert list(read(frame, **options, event_value=0).y["event"]) == list(D["died"])


@pytest.mark.parametrize("name", ["status", "license_lost", "census_death", "os_event"])
def test_other_names_do_not(read, name):
    cohort = read(D.assign(**{name: D["died"]}), **SURVIVAL | {"event": name})
    assert list(cohort.y["event"]) == list(D["died"])


def test_an_event_that_ends_every_full_follow_up_is_doubted_under_any_name(read):
    died = D["died"] * (D["days"] < 500)
    frame, options = D.assign(days=D["days"].clip(upper=500), s=1 - died), SURVIVAL | {"event": "s"}
    with pytest.raises(TableError, match=r"followed to the end.*'s'.*--event-value"):
        read(frame, **options)
    assert list(read(frame, **options, event_value=0).y["event"]) == list(died)
    assert list(read(frame.assign(s=died), **options).y["event"]) == list(died)


def test_a_column_s_label_counts_like_its_name_and_is_kept(read_labelled):
    frame, options = D.rename(columns={"died": "st"}), SURVIVAL | {"event": "st"}
    for label in ("Censoring indicator", "Status (0=death, 1=censored)"):
        with pytest.raises(TableError, match="--event-value"):
            read_labelled(frame, {}, columns={"st": label}, **options)
    labels = {"st": "Status (1=dead, 0=censored)", "age": "Age in years"}
    assert read_labelled(frame, {}, columns=labels, **options).about.column_labels == labels


@pytest.mark.parametrize(("zero", "one"), [("Dead", "Alive"), ("Yes", "No"), ("kuollut", "elossa")])
def test_labels_outrank_an_event_s_codes(read_labelled, zero, one):
    frame, labels = D.assign(died=1 - D["died"]), {"died": {0: zero, 1: one}}
    if one != "No":
        with pytest.raises(TableError, match=r"'died'.*--event-value"):
            read_labelled(frame, labels, **SURVIVAL)
    cohort = read_labelled(frame, labels, **SURVIVAL, event_value=None if one == "No" else zero)
    assert list(cohort.y["event"]) == list(D["died"])


def test_labels_outrank_a_treatment_s_codes(read_labelled):
    with pytest.raises(TableError, match="--treated"):
        read_labelled(D, {"drug": {0: "Drug", 1: "Placebo"}})


def test_labels_that_agree_with_their_codes_need_no_option(read_labelled):
    labels = {"drug": {0: "Placebo", 1: "Aspirin"}, "died": {0: "Alive", 1: "Dead"}}
    cohort = read_labelled(D, labels, **SURVIVAL)
    assert list(cohort.treatment) == list(D["drug"]) and list(cohort.y["event"]) == list(D["died"])


@pytest.mark.parametrize("side", [0, 1])
def test_a_time_that_is_missing_with_the_event_stops(read, side):
    with pytest.raises(TableError, match=r"'days' is missing in .* with the event"):
        read(D.assign(days=D["days"].mask(D["died"] == side)), **SURVIVAL)
    assert len(read(D.assign(days=D["days"].mask(EVERY_THIRD)), **SURVIVAL).used) == 200


def test_survivors_with_a_time_of_zero_or_without_bounds_stop(read):
    with pytest.raises(TableError, match="missing or 0 in 100% of those without"):
        read(D.assign(days=D["days"] * D["died"]), **SURVIVAL)
    frame = D.assign(a=D["days"].where(D["died"] == 1), b=lambda d: d["a"] + 30)
    with pytest.raises(TableError, match="no row is right-censored"):
        read(frame, family="weibull", outcome=None, lower="a", upper="b")


@pytest.mark.parametrize(
    ("role", "options"),
    [("cluster", SURVIVAL), ("exposure", {"family": "poisson", "outcome": "died"})],
)
def test_other_roles_that_are_missing_with_the_event_stop(read, role, options):
    frame = D.assign(v=np.where((D["died"] == 0) & ~EVERY_THIRD, np.nan, 1 + D.index % 7))
    with pytest.raises(TableError, match=r"'v' is missing in 0% .* with the event.*--as-is"):
        read(frame, **options, **{role: "v"})
    assert len(read(frame, **options, **{role: "v"}, as_is=["v"]).used) == frame["v"].count()


def test_a_cause_of_death_that_is_empty_for_survivors_stops(read):
    cause = pd.Series(np.where(EVERY_THIRD, "cancer", "heart")).where(D["died"] == 1)
    options = SURVIVAL | {"event_value": "cancer"}
    with pytest.raises(TableError, match=r"'died' is empty in .*fill in 0"):
        read(D.assign(died=cause), **options)
    assert len(read(D.assign(died=cause.fillna("0")), **options).used) == len(D)
    assert len(read(D.assign(died=D["died"].mask(D.index % 9 == 0)), **SURVIVAL).used) == 266


def test_empty_cells_that_stand_for_none_stop(read):
    with pytest.raises(TableError, match="'died' has only the value '1', and is empty"):
        read(D.assign(died=D["died"].replace(0, np.nan)), **SURVIVAL)
    with pytest.raises(TableError, match="'visits' is never 0"):
        read(D.assign(visits=D["visits"].replace(0, np.nan)), family="poisson", outcome="visits")
    with pytest.raises(TableError, match="'late' is never 0"):
        read(D.assign(late=(D["days"] / 2).where(EVERY_THIRD)), **SURVIVAL, entry="late")


@pytest.mark.parametrize(
    "respell",
    [str.lower, str.upper, "{}.".format, "{}\u200b".format, lambda s: s.replace("e", "é")],
)
def test_variant_spellings_are_one_label_in_every_role(read, respell):
    clean = D.assign(
        drug=np.where(D["drug"], "Active", "Placebo"),
        died=np.where(D["died"], "Dead", "Alive"),
        sex=D["sex"].str.title(),
        town=np.resize(["Bern", "Basel", "Genf", "Luzern", "New Ulm", "Biel", "Baden"], len(D)),
    )
    typed = clean.copy()
    for name in ("drug", "died", "sex", "town", "grade"):
        typed.loc[D.index % 11 == 5, name] = clean[name].map(respell)
    options = SURVIVAL | {"treated": "Active", "event_value": "Dead", "cluster": "town"}
    options |= {"where": ["grade != medium"]}
    pd.testing.assert_frame_equal(read(typed, **options).rows, read(clean, **options).rows)


@pytest.mark.parametrize(
    ("usual", "other"),
    [*(("Dead", s) for s in ["Died", "Daed", "Ded", "D", "Dead*"]), ("yes", "Y"), ("1", "true")],
)
def test_a_slip_or_a_synonym_never_counts_as_another_label(read, usual, other):
    column = np.where(D["died"], np.where(D.index % 11 == 5, other, usual), "0")
    with pytest.raises(TableError, match=r"'died' has .* would not count as .*--as-is"):
        read(D.assign(died=column), **SURVIVAL, event_value=usual)
    with pytest.raises(TableError, match=r"'state' has .* would not count as"):
        read(D.assign(state=column), where=[f"state != {usual}"])
    cohort = read(D.assign(died=column), **SURVIVAL, event_value=[usual, other])
    assert list(cohort.y["event"]) == list(D["died"])


@pytest.mark.parametrize(
    "pair",
    ["Male,Female", "typical,atypical", "Stage II,Stage III", "ArmA,ArmB", "HER2+,HER2-", "A,AB"],
)
def test_labels_that_merely_resemble_each_other_pass(read, pair):
    first, second = pair.split(",")
    frame = D.assign(kind=np.where(EVERY_THIRD, first, second))
    assert len(read(frame, where=[f"kind = {first}"]).used) == 100


def test_the_word_missing_is_a_gap_among_numbers_and_a_label_among_labels(read):
    X = read(
        D.assign(**{c: D[c].astype(str).mask(EVERY_THIRD, "Missing") for c in ("bmi", "sex")})
    ).X
    np.testing.assert_array_equal(X["bmi"], D["bmi"].mask(EVERY_THIRD))
    assert list(X["sex"] == "Missing") == list(EVERY_THIRD)


@pytest.mark.parametrize("role", [{"cluster": "h"}, {"where": ["h != a1"]}, {"covariates": ["h"]}])
def test_short_codes_that_differ_in_case_are_never_guessed(read, role):
    frame = D.assign(h=np.resize(["a1", "A1", "b", "c", "d", "e", "f"], len(D)))
    with pytest.raises(TableError, match=r"'h' spells a label in more than one way.*--factors"):
        read(frame, **role)
    assert len(set(read(frame, cluster="h", factors=["h"]).groups)) == 7


@pytest.mark.parametrize(
    "codes", [[888, 999], [77, 88], [-1], [-99, 999], [0], [999.9], [1000], [255], [55]]
)
def test_a_pile_apart_from_the_rest_stops_until_it_is_explained(read, codes):
    hit = D.index % 10 == 0
    frame = D.assign(bmi=D["bmi"].clip(20, 35).where(~hit, np.resize(np.repeat(codes, 10), len(D))))
    frame.loc[(frame["bmi"] == 20) | (frame["bmi"] == 35), "bmi"] = 26.0
    option = ",".join(f"bmi:{code}" for code in codes)
    with pytest.raises(TableError, match=f"'bmi' .*--missing={option}.*--as-is"):
        read(frame)
    X = read(frame, missing=option.split(",")).X
    assert list(X["bmi"].isna()) == list(hit) and list(X["age"]) == list(D["age"])
    assert list(read(frame, as_is=["bmi"]).X["bmi"]) == list(frame["bmi"])


def test_the_end_of_follow_up_is_no_code(read):
    days = np.where(D["died"], 1 + D.index % 200, 365)
    assert list(read(D.assign(days=days), **SURVIVAL).y["time"]) == list(days)


@pytest.mark.parametrize(
    ("name", "code", "options"),
    [
        ("score", 88, {}),
        ("days", 9999, SURVIVAL),
        ("died", 9, SURVIVAL | {"event_value": 1}),
        ("cured", -1, {"family": "binomial", "outcome": "cured", "event_value": 1}),
        ("cured", "Unknown", {"family": "binomial", "outcome": "cured", "event_value": 1}),
        ("level", 9, {"family": "ordinal", "outcome": "level"}),
        ("years", 99, {"where": ["years > 1"]}),
    ],
)
def test_codes_stop_in_every_role(read, name, code, options):
    frame = D.assign(level=D.index % 4).astype({name: object})
    frame.loc[D.index % 29 == 0, name] = code
    with pytest.raises(TableError, match=f"--missing={name}:{code}"):
        read(frame, **options)
    assert not read(frame, **options, missing=[f"{name}:{code}"]).used.index.isin([1, 30]).any()


@pytest.mark.parametrize(("code", "label"), [(88, "Refused"), (7, "Don't know"), (66, "Ei osaa")])
def test_a_labelled_value_apart_from_a_measurement_stops(read_labelled, code, label):
    frame, labels = D.assign(score=D["score"].mask(D.index == 4, code)), {"score": {code: label}}
    with pytest.raises(TableError, match=f"'score' has '{code}' in row 5, labelled"):
        read_labelled(frame, labels, "dta")
    assert list(read_labelled(frame, labels, "dta", missing=[label]).y) == list(D["score"].drop(4))


def test_a_scale_with_labelled_ends_is_a_measurement(read_labelled):
    cohort = read_labelled(D.assign(bmi=D.index % 11), {"bmi": {0: "No pain", 10: "Worst"}})
    assert list(cohort.X["bmi"]) == list(D.index % 11)


@pytest.mark.parametrize("odd", [None, 4])
def test_a_labelled_factor_with_a_missing_or_unlabelled_cell_is_a_factor(read_labelled, odd):
    codes = pd.Series([odd, *(D.index[1:] % 3).tolist()], dtype=object)
    cohort = read_labelled(D.assign(sex=codes), {"sex": {0: "C", 1: "A", 2: "B"}}, "dta")
    assert list(cohort.X["sex"][1:]) == [["C", "A", "B"][row % 3] for row in D.index[1:]]


def test_labels_and_ids_never_pass_through_a_float(read, tmp_path):
    icd = np.resize(["250.1", "250.10", "250.0", "250", "0250"], len(D))
    assert list(read(D.assign(sex=icd), factors=["sex"]).X["sex"]) == list(icd)
    assert len(read(D.assign(icd=icd), factors=["icd"], where=["icd = 250.1"]).used) == 60
    frame = D.assign(icd9=np.resize(["250.1", "250.10", "401.9", "428.0"], len(D)))
    assert list(read(frame, covariates=["icd9"]).X["icd9"]) == list(frame["icd9"])
    ids = pd.Series(10**17 + D.index % 20, dtype="Int64").mask(D.index == 0)
    D.assign(h=ids).to_parquet(tmp_path / "t.parquet")
    for file in (tmp_path / "t.parquet", None):
        options = {"cluster": "h", "where": [f"h != {10**17 + 1}"]}
        cohort = (
            prepare(settings_for(file, **options)) if file else read(D.assign(h=ids), **options)
        )
        assert len(set(cohort.groups)) == 19
    with pytest.raises(TableError, match="rounded"):
        read(D.assign(h=[f"1.2345{row % 7}E+17" for row in D.index]), cluster="h")


START = pd.Series(pd.date_range("2015-01-01", periods=len(D), freq="5D"))
END = START + pd.to_timedelta(D["days"], unit="D")


@pytest.mark.parametrize(
    "form", ["%Y-%m-%d", "%d/%m/%Y", "%m/%d/%y", "%d.%m.%Y", "%d%b%Y", "%Y%m%d"]
)
def test_two_dates_give_the_days_between(read, form):
    frame = D.assign(first=START.dt.strftime(form), days=END.dt.strftime(form))
    with pytest.raises(TableError, match=r"'days' holds dates.*--start"):
        read(frame, **SURVIVAL)
    assert list(read(frame, **SURVIVAL, start="first").y["time"]) == list(D["days"])


@pytest.mark.parametrize("suffix", ["parquet", "xlsx"])
def test_typed_dates_and_durations_are_times(suffix, tmp_path):
    frame, path = D.assign(first=START, last=END, days=END - START), tmp_path / f"t.{suffix}"
    frame.to_parquet(path) if suffix == "parquet" else frame.to_excel(path)
    for options in (SURVIVAL, SURVIVAL | {"start": "first", "time": "last"}):
        assert list(prepare(settings_for(path, **options)).y["time"]) == list(D["days"])


def test_doubtful_dates_stop(read):
    frame, options = D.assign(first="01/02/2020", days="03/04/2021"), SURVIVAL | {"start": "first"}
    with pytest.raises(TableError, match=r"day or the month first.*--date-format"):
        read(frame, **options)
    assert set(read(frame, **options, date_format="%d/%m/%Y").y["time"]) == {427}
    for cell, message in [
        ("2001-01-01", "before 'first'"),
        ("2999-12-31", "decades"),
        ("2030", "whole"),
    ]:
        with pytest.raises(TableError, match=message):
            read(D.assign(first=START, days=END.astype(str).mask(D.index == 7, cell)), **options)


def test_stata_dates_in_any_format_are_dates(tmp_path):
    days = (START - pd.Timestamp("1960")).dt.days
    frame = D[[*COVARIATES, "drug", "score"]].assign(
        seen=days.sample(frac=1, random_state=0).values
    )
    pyreadstat.write_dta(frame, tmp_path / "t.dta", variable_format={"seen": "%tdDD/NN/CCYY"})
    cohort = prepare(settings_for(tmp_path / "t.dta", covariates=[]))
    assert cohort.about.unused_columns == {"seen": "it holds dates"}


def test_a_covariate_that_is_recorded_mostly_in_survivors_stops(read):
    frame = registry(1500)
    early = (frame["died"] == 1) & (frame["days"] < 150)
    frame["bmi"] = frame["bmi"].mask(np.random.default_rng(1).random(1500) < 0.6 + 0.37 * early)
    for options in (SURVIVAL, {"family": "binomial", "outcome": "early"}):
        with pytest.raises(TableError, match=r"'bmi' is missing in 9\d% .*--exclude.*--as-is"):
            read(frame.assign(early=early), **options)
    assert "bmi" in read(frame, **SURVIVAL, as_is=["bmi"]).X


def test_refusals_name_the_option_or_the_feature_that_is_lacking(read):
    with pytest.raises(TableError) as error:
        read(D.assign(drug=D.index % 3, bmi=D["bmi"].astype(str).mask(D.index == 3, "<5")))
    arms, limit = error.value.problems
    assert "--control" in arms and "has no model for" in limit


def test_sampling_weights_come_with_their_effective_sample_size(read):
    lines = reading(read(D.assign(w=np.where(D.index < 100, 4, 1)), weights="w"), Disclosure())
    assert "in w leave an effective sample size of 200 (" in " ".join(lines)  # 600^2 / 1800
