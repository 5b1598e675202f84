"""New patients in other units or codes are refused, and those who honestly differ are not."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tauforest import InputError, ModelForest, PredMOB, load
from tauforest.inputs.time_units import FollowUp, time_factor
from tauforest.inputs.units import Scale


def patients(n, seed, age=55):
    rng = np.random.default_rng(seed)
    return pd.DataFrame(
        {
            "age": rng.normal(age, 8, n).round(),
            "sex": rng.binomial(1, 0.5, n),
            "ecog": rng.choice(4, n, p=[0.4, 0.3, 0.2, 0.1]),
            "weight": rng.lognormal(4.3, 0.2, n).round(1),
            "creatinine": rng.lognormal(0, 0.3, n).round(2),
            "share": rng.uniform(0, 100, n).round(1),
            "dose": rng.choice([0, 250, 500, 1000], n),
            "celsius": rng.normal(37, 0.7, n).round(1),
            "change": rng.normal(0, 1, n),
            "year": rng.integers(2000, 2005, n),
        }
    )


FIRST, SECOND = patients(400, 0), patients(200, 1)


def why_not(name, values):
    return Scale.of(name, FIRST[name].to_numpy(float)).why_not(np.asarray(values, float))


@pytest.mark.parametrize(
    ("name", "factor", "shift", "reason"),
    [
        ("sex", 1, 1, "codes 1, 2,"),
        ("sex", 2, -1, "codes -1, 1,"),
        ("ecog", 1, 1, "codes 1, 2, 3, 4,"),
        ("ecog", 1, -1, "codes -1, 0, 1, 2,"),
        ("weight", 2.2, 0, "about 2 times"),
        ("weight", 1 / 2.2, 0, "about 1/2 of"),
        ("creatinine", 88.4, 0, "about 90 times"),
        ("share", 0.01, 0, "about 1/"),
        ("dose", 0.001, 0, "about 1/1,000 of"),
        ("celsius", 1.8, 32, "about 3 times"),
        ("creatinine", 3, -3, "often negative"),
        ("age", 12, 0, "about 10 times"),
    ],
)
def test_other_units_and_codes_are_named(name, factor, shift, reason):
    assert why_not(name, SECOND[name]) is None
    assert reason in why_not(name, SECOND[name] * factor + shift)


def test_one_patient_or_one_laboratory_shows_a_large_factor():
    assert why_not("creatinine", [88]) and why_not("sex", [2]) and why_not("weight", [0.07])
    mixed = SECOND["creatinine"] * np.where(SECOND.index < 40, 88.4, 1)
    assert "about 90 times" in why_not("creatinine", mixed)


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("age", SECOND["age"] + 35),
        ("age", SECOND["age"] / 2),
        ("age", [101]),
        ("age", np.linspace(0, 120, 50)),
        ("weight", SECOND["weight"] + 70),
        ("weight", np.full(200, 220)),
        ("creatinine", [9.5, 0.8]),
        ("creatinine", np.linspace(0, 10, 30)),
        ("ecog", [0, 1, 2, 3, 4] * 20),
        ("ecog", [4]),
        ("sex", np.linspace(0, 1, 5)),
        ("sex", [0.04]),
        ("sex", [0] * 150 + [1] * 40 + [2] * 10),
        ("change", SECOND["change"] + 4),
        ("change", [1e-17]),
        ("year", SECOND["year"] + 1),
        ("dose", [np.nan, 0, 2000]),
    ],
    ids=range(17),
)
def test_patients_and_grids_may_lie_beyond_the_model_s(name, values):
    assert why_not(name, values) is None


@settings(derandomize=True, max_examples=60, deadline=None, database=None)
@given(st.lists(st.floats(-1e9, 1e9) | st.integers(0, 3), min_size=1, max_size=30), st.data())
def test_the_model_s_own_patients_are_never_refused(values, data):
    chosen = data.draw(st.lists(st.sampled_from(values)))
    scale = Scale.of("x", np.array(values, float))
    assert scale is None or scale.why_not(np.array(chosen, float)) is None


def followed(seed, end=1500, rate=1.0, unit=1.0, n=400):
    rng = np.random.default_rng(seed)
    time, last = 1500 * rng.exponential(1 / rate, n), rng.uniform(end / 2, end, n)
    return FollowUp(np.zeros(n), np.minimum(time, last) / unit, 1.0 * (time <= last))


@pytest.mark.parametrize("unit", [1 / 24, 4.35, 7, 12, 30.4, 365.25])
def test_any_unit_of_time_is_seen_in_either_direction(unit):
    first, second = followed(0), followed(1, unit=unit)
    assert time_factor(first, second) == pytest.approx(1 / unit, rel=0.1)
    assert time_factor(second, first) == pytest.approx(unit, rel=0.1)


@pytest.mark.parametrize("change", [{"end": 30}, {"end": 300, "rate": 1.8}, {"rate": 3}])
def test_shorter_follow_up_and_sicker_patients_are_no_other_unit(change):
    first, second = followed(0), followed(1, **change)
    assert time_factor(first, second) is None and time_factor(second, first) is None


def cohort(seed, age=55, end=1500, n=400):
    """Covariates, survival in days, and treatment. Ten years of age multiply the hazard by 2.3."""
    X, rng = patients(n, seed, age)[["age", "sex", "creatinine"]], np.random.default_rng([seed, 1])
    treated = rng.binomial(1, 0.5, n)
    time = 1500 * rng.exponential(np.exp((55 - X["age"]) / 12 + 3 * treated * (X["sex"] - 0.5)))
    return X, pd.DataFrame({"time": np.minimum(time, end), "event": time <= end}), treated


@pytest.fixture(scope="module")
def forest():
    return ModelForest("cox", n_estimators=20).fit(*cohort(0))


def test_every_question_about_new_rows_refuses_until_they_are_vouched_for(forest):
    X, y, treated = cohort(1)
    X["sex"] += 1
    rule = forest.treatment_rule("higher", columns=["sex"])
    assert rule.is_selective
    questions = [forest.predict, forest.predict_interval, forest.predict_difference, rule.predict]
    questions += [forest.predict_outcomes, lambda X: forest.validate(X, y, treated)]
    for question in questions:
        for rows in (X, X.to_numpy()):
            with pytest.raises(InputError, match=r"'sex' has the codes 1, 2.*attrs\['as_is'\]"):
                question(rows)
    X.attrs["as_is"] = ["sex"]
    assert np.isfinite(forest.predict(X)).all()
    with pytest.raises(InputError, match=r"^'age' has values"):
        forest.predict(X.assign(age=X["age"] * 12))


def test_a_saved_predmob_knows_its_units(tmp_path):
    X, y, treated = cohort(0)
    PredMOB(n_estimators=5).fit(X, np.log(y["time"]), treated).save(tmp_path / "model")
    with pytest.raises(InputError, match="'creatinine' has values that are about 90 times"):
        load(tmp_path / "model").predict(X.assign(creatinine=X["creatinine"] * 88.4))


def test_validation_refuses_months_but_not_old_patients_who_die_sooner(forest):
    X, y, treated = cohort(1)
    with pytest.raises(InputError, match=r"'time' has times that are about 1/30 of"):
        forest.validate(X, y.assign(time=y["time"] / 30.4), treated, 1000)
    X.attrs["as_is"] = ["time"]
    assert forest.validate(X, y.assign(time=y["time"] / 30.4), treated, 30).risk_error.upper < 0
    X, y, treated = cohort(1, age=75, end=400)
    assert abs(forest.validate(X, y, treated, 200).risk_error.estimate) < 0.15


@pytest.mark.parametrize("family", ["normal", "poisson", "ordinal"])
def test_validation_refuses_other_outcomes_on_another_scale(family):
    X, _, treated = cohort(0, n=200)
    rng, years = np.random.default_rng(1), np.linspace(1, 3, 200)
    y = rng.normal(3.4, 0.5, 200)
    given = {"exposure": years} if family == "poisson" else {}
    if family != "normal":
        y = np.minimum(rng.poisson(years), 3)
    forest = ModelForest(family, n_estimators=10).fit(X, y, treated, **given)
    y, other, message = {
        "normal": (y * 1000, {}, "'y' has values that are about 1,000 times"),
        "poisson": (y, {"exposure": years * 365}, "'exposure' has times that are about 400 times"),
        "ordinal": (y + 1, {}, "'y' has the codes 1, 2, 3, 4"),
    }[family]
    with pytest.raises(InputError, match=message):
        forest.validate(X, y, treated, **other)
