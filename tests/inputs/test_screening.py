import itertools

import numpy as np
import pandas as pd
import pytest
from made_up_tables import COVARIATES, registry

from tauforest import DataWarning
from tauforest.inputs.arrays import screen_covariates
from tauforest.inputs.codes import stray_codes
from tauforest.inputs.covariates import Encoding
from tauforest.inputs.overlap import find_overlap

D = registry(600)
X, W = D[COVARIATES], D["drug"].to_numpy()
SURVIVAL = pd.DataFrame({"time": D["days"], "event": D["died"]})


def overlap_of(frame, *arguments):
    encoding = Encoding.learn(frame)
    return find_overlap(encoding.variables(encoding.encode(frame)), *arguments)


@pytest.mark.parametrize(
    "column",
    [
        W * D["bmi"],
        np.where(W, D["bmi"], np.nan),
        np.where(W, "tablet", np.where(D["cured"], "none", "placebo")),
        np.where(W, 2, np.where(D["cured"], 1, 3)),
        np.where(D.index < 3, 0, W * D["bmi"]),
    ],
    ids=["dose", "dose or missing", "label", "code", "dose with slips"],
)
def test_a_covariate_that_determines_treatment_is_refused(column):
    with pytest.raises(ValueError, match="'new' determines the treatment"):
        screen_covariates(X.assign(new=column), D["score"], W)


@pytest.mark.parametrize(("per_arm", "advice"), [(1, "cannot tell"), (3, "as the cluster")])
def test_sites_with_one_treatment_become_clusters_only_if_there_are_enough(per_arm, advice):
    with pytest.raises(ValueError, match=advice):
        screen_covariates(X.assign(site=W * per_arm + D.index % per_arm), D["score"], W)


@pytest.mark.parametrize(
    ("y", "column"),
    [
        (D["score"], np.exp(-D["score"])),
        (D["cured"], np.where(D["cured"], "well", "ill")),
        (D["grade"], D["grade"].map({"low": 3, "medium": 1, "high": 2})),
        (SURVIVAL, (D["days"] / 365).round(2)),
        (SURVIVAL, np.where(D["died"], D["age"], np.nan)),
        (SURVIVAL, np.where(D["died"], D["age"], D["days"])),
    ],
    ids=["monotone", "relabelled", "recoded", "in years", "age at death", "another endpoint"],
)
def test_a_copy_of_the_outcome_is_refused(y, column):
    with pytest.raises(ValueError, match="'new' copies the outcome"):
        screen_covariates(X.assign(new=column), y, W)


def test_an_outcome_that_two_covariates_add_up_to_is_refused():
    with pytest.raises(ValueError, match="worked out from the covariates 'bmi', 'later'"):
        screen_covariates(X.assign(later=X["bmi"] + D["score"]), D["score"], W)


def test_strong_but_honest_covariates_pass():
    rng = np.random.default_rng(0)
    honest = X.assign(
        before=D["score"] + rng.normal(0, 0.2, len(D)),
        indication=W + rng.normal(0, 0.4, len(D)),
        income=rng.choice(200_000, len(D), replace=False),
        year=np.sort(rng.integers(1980, 2020, len(D))),
        practice=[f"P{i}" for i in rng.integers(0, 200, len(D))],
        lipid=rng.integers(100, 300, len(D)),
    )
    assert list(screen_covariates(honest, D["score"], W)) == list(honest)


def test_the_library_leaves_out_ids_and_dates_and_names_stray_text():
    extra = X.assign(patient_id=D.index * 37 % 9973, seen=pd.date_range("2020", periods=len(D)))
    with pytest.warns(DataWarning, match="'patient_id'|'seen'") as caught:
        assert list(screen_covariates(extra, D["score"], W)) == COVARIATES
    assert len(caught) == 2
    with pytest.raises(ValueError, match=r"'bmi'.*'<5' in row 3"):
        screen_covariates(
            X.assign(bmi=X["bmi"].astype(str).mask(D.index == 2, "<5")), D["score"], W
        )


def test_a_range_that_only_one_arm_has_is_named_and_flagged():
    overlap = overlap_of(X, W * (X["age"] <= 80))
    assert list(overlap.supported) == list(X["age"] <= 80)
    assert f"None of the {(X['age'] > 80).sum()} patients with age above 80" in str(overlap)
    assert "those with age of at most 80" in overlap.population


def test_a_level_that_only_one_arm_has_is_named_and_flagged():
    site = np.resize(list("ABCDE"), len(D))
    overlap = overlap_of(X.assign(site=site), W | (site == "C"))
    assert overlap.findings == ["All of the 120 patients with site = C were treated."]
    assert list(overlap.supported) == list(site != "C")


def test_extreme_propensities_are_judged_against_the_share_treated():
    rare = (D.index % 50 == 49).astype(int)
    propensity = np.where(D.index < 7, 0.0005, 0.02)
    assert list(overlap_of(X, rare, propensity).supported) == list(D.index >= 7)


def test_randomised_trials_seldom_show_a_gap():
    rng = np.random.default_rng(0)
    gaps = [overlap_of(X, rng.binomial(1, 0.2, len(X))).findings for _ in range(100)]
    assert sum(map(bool, gaps)) <= 4


def test_long_tails_and_changes_are_seldom_taken_for_codes():
    rng = np.random.default_rng(0)
    stops = [
        bool(stray_codes(x.astype(float).round()))
        for centre, spread, n in itertools.product((-1, 0, 1, 3), (0.5, 1, 1.5), (60, 300, 2000))
        for _ in range(30)
        for x in (
            rng.poisson(np.exp(rng.normal(centre, spread, n))),
            rng.normal(centre, 2 * spread, n),
            rng.normal(5 + centre, 2 * spread, n),
        )
    ]
    assert np.mean(stops) < 0.003


@pytest.mark.parametrize(
    "values",
    [
        D["bmi"].mask(D.index % 20 == 0, 140 + D.index % 40 / 4),
        D["age"].mask(D.index % 4 == 0, 0),
        (D.index % 60 / 2).where(D.index > 3, -1),
        (D.index / 20).where(D.index % 10 > 0, 48),
        np.maximum(D.index % 20 - 13, 0) - np.resize([6, 2, 2, *[0] * 17], len(D)),
    ],
    ids=["two values far out", "a common zero", "a scale in halves", "a cap", "an interaction"],
)
def test_real_values_apart_from_the_rest_are_no_codes(values):
    assert stray_codes(values.to_numpy(float)) == []


@pytest.mark.parametrize(
    ("values", "code"),
    [
        (D["visits"], -9),
        (D["visits"] // 2, -1),
        (D["years"], -1),
        (D["age"] % 5 + 1, -1),
        (D["age"], 999),
    ],
)
def test_codes_are_found_beside_counts_and_scales(values, code):
    assert stray_codes(values.mask(D.index % 25 == 0, code).to_numpy(float)) == [code]


@pytest.mark.parametrize("codes", [[-9, -1], [-8, -7], [-3, -1], [-5, -4]])
def test_several_negative_codes_are_found(codes):
    values = (D["age"] % 7 + 1).mask(D.index % 25 == 0, np.resize(codes, len(D)))
    assert stray_codes(values.to_numpy(float)) == codes


def test_gaps_may_go_with_a_measurement_but_not_with_the_end_of_a_scale():
    large = D["score"] + np.random.default_rng(0).normal(0, 0.3, len(D)) > D["score"].median()
    assert "bmi" in screen_covariates(X.assign(bmi=X["bmi"].mask(large)), D["score"], W)
    grade = D["score"].round().clip(-2, 2)
    with pytest.raises(ValueError, match="missing in 100% of the rows with the highest outcome"):
        screen_covariates(X.assign(bmi=X["bmi"].mask(grade == 2)), grade, W)
