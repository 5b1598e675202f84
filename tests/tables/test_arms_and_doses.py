"""Several arms and a dose, as people save them."""

import numpy as np
import pandas as pd
import pytest
from made_up_tables import cohort_of, dosed, settings_for, three_arms

from tauforest.fit.doses import Doses
from tauforest.tables.prepare import prepare
from tauforest.tables.table import TableError

ARMS, DOSED = three_arms(240), dosed(240)
BY_ARM, BY_DOSE = {"control": "usual care"}, {"treatment": None, "dose": "mg"}
CODES = ARMS["drug"].map({"usual care": 0, "tablets": 1, "surgery": 2})


def read(frame, **changes):
    return prepare(settings_for("", **changes), frame)


def with_cells(frame, name, *values):
    column = frame[name].astype(object)
    column.iloc[: len(values)] = values
    return frame.assign(**{name: column})


def labels_of(cohort):
    return [cohort.about.arm_labels[k] for k in cohort.treatment]


def test_arms_keep_the_file_s_order_after_the_control(tmp_path):
    assert cohort_of(ARMS, tmp_path, **BY_ARM).about.arms == ["usual care", "surgery", "tablets"]
    ordered = pd.Categorical(ARMS["drug"], ["tablets", "usual care", "surgery"])
    cohort = read(ARMS.assign(drug=ordered), control="Usual Care")
    assert cohort.about.arms == ["usual care", "tablets", "surgery"]
    assert labels_of(cohort) == list(ARMS["drug"])


def test_numbers_are_arms_in_their_order_and_stay_numbers(tmp_path):
    cohort = cohort_of(ARMS.assign(drug=CODES.map({0: 2.5, 1: 10, 2: 0})), tmp_path, control="2.50")
    assert cohort.about.arms == ["drug = 2.5", "drug = 0", "drug = 10"]
    assert cohort.given.labels == [2.5, 0, 10]
    assert list(cohort.treatment) == list(CODES.map({0: 0, 1: 2, 2: 1}))


def test_spellings_are_joined_and_missing_arms_left_out():
    frame = with_cells(ARMS, "drug", "TABLETS ", "Usual  care", None, "-99")
    cohort = read(frame, **BY_ARM, missing=["-99"])
    assert labels_of(cohort) == ["tablets", "usual care", *ARMS["drug"][4:]]
    assert list(cohort.rows["reason"][:5]) == ["", "", "drug missing", "drug missing", ""]


def test_with_two_values_the_control_settles_which_is_treated():
    two = ARMS[ARMS["drug"] != "surgery"]
    cohort = read(two, control="tablets")
    assert list(cohort.treatment) == list(two["drug"] == "usual care") and not cohort.about.arms


@pytest.mark.parametrize(
    ("frame", "changes", "message"),
    [
        (ARMS, {}, r"name the control as --control\. Otherwise"),
        (ARMS.assign(drug=CODES), {}, r"--control\. Otherwise"),
        (ARMS.assign(drug=CODES * 25), {}, "--control. For amounts, give --dose drug"),
        (ARMS, BY_ARM | {"treated": "tablets"}, "leave out --treated"),
        (ARMS, {"control": "placebo"}, "never has the value 'placebo'"),
        (ARMS.assign(drug=DOSED["mg"].round()), {"control": 50}, "limit is 10 arms.*--dose"),
        (with_cells(ARMS, "drug", *["tabelts"] * 12), BY_ARM, "would not count as 'tablets'"),
        (with_cells(ARMS, "drug", *["Unknown"] * 12), BY_ARM, "--missing=drug:Unknown"),
        (with_cells(ARMS.assign(drug=CODES), "drug", *[99] * 12), {"control": 0}, "drug:99"),
        (with_cells(ARMS, "drug", "both"), BY_ARM, "'both' in row 1, but an arm needs"),
        (ARMS.assign(bmi=CODES == 2), BY_ARM, "'bmi' determines the treatment"),
        (ARMS, BY_ARM | {"compare": ["naive"]}, "--compare is for two arms"),
        (ARMS, BY_ARM | {"propensity": 0.5}, "leaves the control none"),
        (ARMS, BY_ARM | {"propensity": 0.1}, r"is 0.1, but \d+% got surgery"),
        (DOSED, BY_DOSE | {"propensity": 0.5}, "--propensity cannot be used with --dose"),
        (DOSED, BY_DOSE | {"control": 0}, "--control cannot be used with --dose"),
        (DOSED, BY_DOSE | {"better": "lower", "min_benefit": 1}, "a rule needs arms"),
        (DOSED.assign(mg=CODES > 0), BY_DOSE, "should hold numbers"),
        (DOSED.assign(mg=10 * (CODES > 0)), BY_DOSE, "give the column as --treatment"),
        (with_cells(DOSED, "mg", *[999] * 5), BY_DOSE, "--missing=mg:999"),
        (with_cells(DOSED, "mg", *[None] * 60), BY_DOSE, "If empty means none"),
        (
            with_cells(DOSED.assign(mg=DOSED["mg"].map("{} mg".format)), "mg", "1 g"),
            BY_DOSE,
            "'1 g'",
        ),
        (with_cells(DOSED.assign(mg=DOSED["mg"].map("{} mg".format)), "mg", "7"), BY_DOSE, "'7'"),
        (DOSED.assign(bmi=np.log(DOSED["mg"])), BY_DOSE, "'bmi' copies the dose"),
        (
            DOSED.assign(sex=pd.cut(DOSED["mg"], [0, 30, 80, 200]).astype(str)),
            BY_DOSE,
            "'sex' copies",
        ),
        (DOSED.assign(bmi=DOSED["bmi"].where(DOSED["mg"] > 30)), BY_DOSE, "'bmi' copies the dose"),
    ],
)
def test_what_could_be_misread_is_refused(frame, changes, message):
    with pytest.raises(TableError, match=message):
        read(frame, **changes)


@pytest.mark.parametrize(
    ("form", "unit"), [("{}", None), ("{} mg", "mg"), ("{}mg/m2", "mg/m2"), ("{} µg/kg", "µg/kg")]
)
@pytest.mark.parametrize("mark", ".,")
def test_a_dose_is_read_with_its_unit_and_decimal_mark(tmp_path, form, unit, mark):
    cells = [form.format(value).replace(".", mark) for value in DOSED["mg"]]
    frame = with_cells(DOSED.assign(mg=cells), "mg", "Placebo", "0", "unknown")
    frame.to_csv(tmp_path / "t.csv", sep=";", decimal=mark, index=False)
    cohort = prepare(settings_for(tmp_path / "t.csv", **BY_DOSE, missing=["unknown"]))
    assert list(cohort.dose) == [0, 0, *DOSED["mg"][3:]] and cohort.about.dose_unit == unit


def test_the_doses_alone_can_show_the_decimal_mark(tmp_path):
    frame = DOSED[["age", "cured"]].assign(mg=CODES.map({0: "0,25 mg", 1: "1 MG", 2: "2,5 mg"}))
    frame.to_csv(file := tmp_path / "t.csv", sep=";", index=False)
    cohort = prepare(settings_for(file, **BY_DOSE, outcome="cured", covariates=["age"]))
    assert list(cohort.dose) == list(CODES.map({0: 0.25, 1: 1, 2: 2.5}))


def test_labelled_codes_are_no_amounts(tmp_path):
    pd.DataFrame(ARMS.assign(mg=CODES + 1)).drop(columns="drug").to_stata(
        tmp_path / "t.dta", value_labels={"mg": {1: "placebo", 2: "5 mg", 3: "20 mg"}}
    )
    cohort = prepare(settings_for(tmp_path / "t.dta", **BY_DOSE))
    assert list(cohort.dose) == list(CODES.map({0: 0, 1: 5, 2: 20}))


def test_no_drug_far_below_the_other_doses_is_no_code():
    doses = np.where(np.arange(240) % 6, 200 + DOSED["mg"], 0)
    assert list(read(DOSED.assign(mg=doses), **BY_DOSE).dose) == list(doses)


def test_hospitals_that_differ_only_in_which_treatment_they_give_are_adjusted_for():
    rng = np.random.default_rng(0)
    unit = np.arange(240) // 6
    drug = np.where(np.arange(240) % 3, np.where(unit % 2, "tablets", "surgery"), "usual care")
    frame = ARMS.assign(unit=unit, drug=drug, score=rng.normal(size=240))
    assert read(frame, **BY_ARM, cluster="unit").about.adjusts_for_cluster


@pytest.mark.parametrize("seed", range(40))
def test_shown_doses_lie_within_the_given_ones_and_are_no_single_patient_s(seed):
    rng = np.random.default_rng(seed)
    doses = rng.lognormal(rng.normal(0, 4), rng.uniform(0.01, 2), rng.integers(30, 400))
    doses = doses * (rng.random(doses.size) > rng.choice([0, 0.05, 0.6]))
    chosen = Doses.among(doses)
    shown, low, high = np.array(chosen.shown), chosen.low, chosen.high
    assert doses.min() <= shown[0] <= low < high <= shown[-1] <= np.sort(doses)[-5]
    assert not np.isin(shown[shown > 0], doses).any() and (np.diff(shown) > 0).all()
    assert 2 <= np.ptp(shown) / chosen.step < 20.001
