"""Rows that belong together, named or not."""

import numpy as np
import pandas as pd
import pytest
from made_up_tables import COVARIATES, SURVIVAL, analysed, cohort_of, hospitals, registry, visits

from tauforest import ModelForest
from tauforest.errors import DataWarning, InputError, NotEstimable
from tauforest.estimates.estimand import Statistic
from tauforest.inputs.study import Study


@pytest.fixture
def read(tmp_path):
    return lambda frame, **changes: cohort_of(frame, tmp_path, **changes)


def assert_keeps_patients_whole(cohort, patient):
    assert pd.Series(cohort.groups).groupby(np.asarray(patient)).nunique().max() == 1
    assert len(set(cohort.groups)) > 0.95 * len(set(patient))


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("patient_id", {"covariates": []}),
        ("USUBJID", {}),
        ("ID", {"covariates": [], "exclude": ["ID"]}),
        ("k", {"id": "k"}),
    ],
)
def test_a_repeated_id_is_the_cluster(read, name, options):
    frame = visits().rename(columns={"patient_id": name})
    cohort = read(frame, **options)
    assert_keeps_patients_whole(cohort, frame[name])
    assert cohort.about.roles["cluster"] == name and name not in cohort.X


@pytest.mark.parametrize("options", [{}, {"cluster": "who"}])
def test_record_numbers_are_patients_under_any_name(read, options):
    frame = registry(600).assign(who=[f"MRN44{row % 30:05}" for row in range(600)])
    cohort = read(frame, covariates=[], **options)
    assert cohort.about.roles["cluster"] == "who" and len(set(cohort.patients)) == 30
    with pytest.warns(DataWarning):
        study = Study.read(frame[[*COVARIATES, "who"]], frame["score"], frame["drug"])
    assert study.cluster.max() + 1 == 30
    for name, as_is in [("who", ["who"]), ("hospital", [])]:
        cohort = read(frame.rename(columns={"who": name}), covariates=[], as_is=as_is)
        assert name in cohort.X and cohort.groups is None


@pytest.mark.parametrize("kind", ["visits", "matching"])
def test_repeated_rows_without_an_id_are_clusters(read, kind):
    patients = registry(400).rename_axis("patient_id").reset_index()
    if kind == "visits":
        frame = visits()
    else:
        frame = pd.concat([patients, patients.query("drug == 0").sample(60, random_state=0)])
    names = list(frame.filter([*COVARIATES, "visit"]))
    cohort = read(frame.drop(columns="patient_id"), covariates=names)
    assert_keeps_patients_whole(cohort, frame["patient_id"])


@pytest.mark.parametrize("form", [int, "K{}".format])
def test_an_id_under_any_name_is_the_cluster_though_all_else_changes(read, form):
    frame = visits().assign(
        age=lambda d: d["age"] + d["visit"], bmi=lambda d: d["bmi"] + d["visit"]
    )
    frame["k"] = (frame["patient_id"] * 7919 % 100_003).map(form)
    for table in (frame, frame.drop(columns="patient_id")):
        cohort = read(table, covariates=[*COVARIATES, "k"])
        assert_keeps_patients_whole(cohort, frame["k"])
        assert cohort.study("normal").cluster_covariate is None


def test_four_rows_a_patient_give_the_error_of_one(read):
    frame = visits(300)
    effects = [
        ModelForest(n_estimators=50).fit_study(read(rows).study("normal")).average_effect()
        for rows in (frame, frame[frame["visit"] == 0])
    ]
    assert 0.8 < effects[0].se / effects[1].se < 1.25  # a half, if rows counted as patients


def test_a_stack_of_coarse_tables_is_clustered(read):
    options = {"family": "binomial", "outcome": "cured", "covariates": ["age", "sex"]}
    stack = pd.concat([registry(300)] * 5, ignore_index=True)
    assert set(np.bincount(read(stack, **options).groups.astype(int))) == {5}


@pytest.mark.parametrize("seed", range(8))
def test_chance_ties_and_plain_measurements_are_left_alone(read, seed):
    frame = registry(1500, seed).assign(
        bmi=lambda d: d["bmi"].round(), born=lambda d: 2020 - d["age"]
    )
    frame["drug"] |= (frame["bmi"] > 30).astype(int)
    cohort = read(frame, family="binomial", outcome="cured", covariates=[*COVARIATES, "born"])
    assert cohort.groups is None and not cohort.about.notes


@pytest.mark.parametrize(
    ("name", "options"),
    [("hospital", {}), ("v7", {}), ("v7", {"cluster": "v7", "covariates": COVARIATES})],
)
def test_numbered_hospitals_are_adjusted_for_as_a_factor(read, name, options):
    frame = hospitals().rename(columns={"unit": name})
    cohort = read(frame, **{"covariates": []} | options)
    assert list(cohort.X[name]) == list(frame[name].astype(str))
    effect = ModelForest(n_estimators=50).fit_study(cohort.study("normal")).average_effect()
    crude = frame.groupby("drug")["score"].mean().diff()[1]
    assert abs(effect.estimate) < 2.5 * effect.se < crude / 2


def test_the_user_can_overrule_both(read):
    assert read(hospitals(), covariates=[], as_is=["unit"]).X["unit"].dtype == float
    assert not read(hospitals(), cluster="unit", exclude=["unit"]).about.adjusts_for_cluster


def test_clusters_with_one_treatment_and_matched_pairs_are_not_adjusted_for(read):
    frame = hospitals()
    assert "unit" not in read(frame.assign(drug=frame["unit"] % 2), cluster="unit").X
    pairs = frame.assign(unit=frame.index // 2, drug=frame.index % 2)
    assert "unit" not in read(pairs, cluster="unit").X
    assert "unit" in read(pairs, cluster="unit", adjust_for_cluster=True).X


def test_patients_are_counted_by_their_id_and_not_by_their_hospital(read):
    frame = visits(200)
    for options in ({}, {"id": "patient_id"}, {"cluster": "patient_id"}):
        assert np.array_equal(read(frame, **options).patients, pd.factorize(frame["patient_id"])[0])
    wards = frame.assign(ward=frame["patient_id"] % 10)
    assert len(set(read(wards, id="patient_id", cluster="ward").patients)) == 200
    assert len(set(read(hospitals(), cluster="unit").patients)) == len(hospitals())


def test_a_trial_s_hospitals_are_adjusted_for_alike_by_the_library_and_the_command(read):
    frame = hospitals(600, 12).assign(drug=np.arange(600) % 2)
    with pytest.warns(DataWarning, match="adjusted for"):
        ours = Study.read(frame[COVARIATES], frame["score"], frame["drug"], groups=frame["unit"])
    samples = ours, read(frame, cluster="unit").study("normal")
    assert [study.cluster_covariate for study in samples] == ["(groups)", "unit"]
    effects = [ModelForest(n_estimators=50).fit_study(s).average_effect() for s in samples]
    assert effects[0].se == pytest.approx(effects[1].se, rel=0.05)


@pytest.mark.parametrize("by_hospital", [False, True])
def test_five_clusters_are_enough_for_the_inner_folds(by_hospital):
    frame = registry(300).assign(unit=lambda d: d.index % 5)
    if by_hospital:
        frame = frame.assign(score=frame["score"] - frame["drug"], drug=frame["unit"] % 2)
        frame["score"] += frame["drug"]
    study = Study.build(frame[COVARIATES], frame["score"], frame["drug"], groups=frame["unit"])
    groups = ModelForest(n_estimators=50).fit_study(study).benefit_groups(2)
    assert groups["n"].sum() == 300 and np.allclose(groups["estimate"], 1, atol=0.5)


def test_three_arms_of_two_hospitals_each_get_a_report(tmp_path):
    frame = registry(240).assign(unit=lambda d: d.index % 6, drug=lambda d: d.index % 3)
    results = analysed(frame, tmp_path / "out", cluster="unit", control=0)
    crude = frame.groupby("drug")["score"].mean().diff()[1]
    assert results.comparisons[0].relative(Statistic.CRUDE).estimate == pytest.approx(crude)


def test_an_arm_in_one_hospital_is_ranked_but_has_no_absolute_interval():
    frame = registry(300).assign(unit=lambda d: d.index % 5, drug=lambda d: 1 * (d["unit"] == 0))
    study = Study.build(frame[COVARIATES], frame["score"], frame["drug"], groups=frame["unit"])
    forest = ModelForest(n_estimators=50).fit_study(study)
    assert forest.benefit_groups(2)["n"].sum() == 300
    with pytest.raises(NotEstimable, match="one cluster"):
        forest.absolute_effects()


def test_sampling_units_within_strata_get_advice_that_works(read):
    frame = registry(300).assign(stratum=lambda d: d.index % 15, unit=lambda d: d.index % 2 + 1)
    with pytest.raises(InputError, match="give the strata too"):
        read(frame, cluster="unit")
    assert len(set(read(frame, cluster="unit", strata="stratum").groups)) == 30


def test_a_patient_is_no_covariate_where_the_number_of_rows_tells_the_future(read):
    rng = np.random.default_rng(0)
    frame = pd.concat([registry(200).assign(id=np.arange(200))] * 5, ignore_index=True)
    frame = frame.assign(drug=rng.binomial(1, 0.1 + 0.8 * (frame["id"] % 2)))
    frame = frame.assign(days=rng.exponential(99, 1000).round(1), score=rng.normal(size=1000))
    assert "id" in read(frame[[*COVARIATES, "id", "drug", "score"]]).X
    assert "id" not in read(frame[[*COVARIATES, "id", "drug", "days", "died"]], **SURVIVAL).X
