"""The library's arguments: their order, their types, and what tables are checked for too."""

import numpy as np
import pandas as pd
import polars
import pytest
from made_up_tables import COVARIATES, hospitals, registry, visits
from scipy import sparse

from tauforest import DataWarning, InputError, ModelForest, PredMOB
from tauforest.inputs.study import Study
from tauforest.nuisance import fit_propensity

D = registry(300)
X, Y, W = D[COVARIATES], D["score"], D["drug"]


@pytest.mark.parametrize("name", ["X", "y", "treatment", "sample_weight", "groups"])
def test_indexes_in_another_order_are_refused(name):
    arguments = {"X": X, "y": Y, "treatment": W, "sample_weight": D["years"], "groups": D["age"]}
    with pytest.raises(InputError, match="not in the same order"):
        Study.read(**arguments | {name: arguments[name].iloc[::-1]})


def test_so_are_the_estimators_own_arguments():
    backwards = pd.Series(np.linspace(0.3, 0.6, len(D)))[::-1]
    forest = ModelForest(n_estimators=4).fit(X, Y, W)
    for call in [
        lambda: ModelForest().fit(X, Y, W, propensity=backwards),
        lambda: ModelForest().fit(X, Y, W, offset=backwards),
        lambda: ModelForest().fit(X, Y, W, observed=backwards > 0.4),
        lambda: ModelForest().fit(X[::-1], Y, W, observed=D.index % 5 > 0),
        lambda: PredMOB().fit(X, Y, W, confounders=X[::-1]),
        lambda: forest.subgroup_effects(X["sex"].sort_values()),
        lambda: forest.absolute_effects(by=X["sex"].sort_values()),
    ]:
        with pytest.raises(InputError, match="not in the same order"):
            call()


def test_missing_outcomes_do_not_switch_the_rules_off():
    frame = visits()
    X, y, observed = frame[["patient_id", *COVARIATES]], frame["score"], frame.index % 5 > 0
    forest = ModelForest(n_estimators=4, method="naive")
    with pytest.warns(DataWarning):
        forest.fit(X, y.where(observed), frame["drug"], observed=observed)
    assert forest.record_.study.n_clusters == 150
    with pytest.raises(InputError, match="has 88"):
        forest.fit(
            X[COVARIATES], y.mask(frame.index % 20 == 1, 88), frame["drug"], observed=observed
        )


def test_a_column_of_lists_is_left_out_by_name():
    with pytest.warns(DataWarning, match="'codes' is left out: it holds lists"):
        assert Study.read(X.assign(codes=[[1, 2]] * len(D)), Y, W).encoding.names == COVARIATES


def test_other_rows_dropped_are_refused_and_a_fresh_index_is_not():
    with pytest.raises(InputError, match="not in the same order"):
        Study.read(X.drop(5), Y.drop(200), W.drop(5))
    assert Study.read(X.drop(5), Y.drop(5).reset_index(drop=True), W.drop(5).values).n == 299


def test_a_polars_frame_s_names_count():
    frame = polars.from_pandas(D)
    y = frame.select(time="days", event="died")
    study = Study.read(frame[COVARIATES], y, frame["drug"], family="cox")
    assert study.encoding.names == COVARIATES and list(study.outcome.event) == list(D["died"])
    np.testing.assert_array_equal(study.x, Study.read(X, Y, W).x)
    np.testing.assert_array_equal(study.encoding.encode(frame[COVARIATES[::-1]]), study.x)


def test_a_structured_outcome_and_a_duration_are_times():
    structured = np.rec.fromarrays([D["died"] == 1, D["days"]], names=["Status", "Survival"])
    durations = pd.DataFrame({"time": pd.to_timedelta(D["days"], unit="D"), "event": D["died"]})
    for y in (structured, durations):
        outcome = Study.read(X, y, W, family="cox").outcome
        assert list(outcome.values) == list(D["days"]) and list(outcome.event) == list(D["died"])


def test_a_sparse_matrix_is_named():
    with pytest.raises(InputError, match=r"sparse.*toarray"):
        Study.read(sparse.csr_array(X[["age", "bmi"]].values), Y, W)


def test_the_propensity_leaves_out_an_id_as_a_fit_does():
    with pytest.warns(DataWarning, match="'patient_id' is left out"):
        with_id = fit_propensity(X.assign(patient_id=D.index), W)
    np.testing.assert_array_equal(with_id, fit_propensity(X, W))


@pytest.mark.parametrize("columns", [["patient_id", *COVARIATES], [*COVARIATES, "visit"]])
def test_a_patient_s_rows_are_a_cluster(columns):
    frame = visits()
    with pytest.warns(DataWarning):
        study = Study.read(frame[columns], frame["score"], frame["drug"])
    assert pd.Series(study.cluster).groupby(frame["patient_id"]).nunique().max() == 1
    assert study.n_clusters > 145 and "patient_id" not in study.encoding.names


@pytest.mark.parametrize("form", ["column", "groups", "array and groups"])
def test_numbered_hospitals_are_adjusted_for(form):
    frame = hospitals()
    X = frame[["age", "bmi", "unit"] if form == "column" else ["age", "bmi"]]
    X, groups = X.values if "array" in form else X, None if form == "column" else frame["unit"]
    with pytest.warns(DataWarning, match="taken as labels|adjusted for"):
        forest = ModelForest(n_estimators=50).fit(X, frame["score"], frame["drug"], groups=groups)
    effect = forest.average_effect()
    assert abs(effect.estimate) < 2.5 * effect.se < 0.25  # 0.7 without adjustment
    assert abs(forest.predict(X).mean()) < 0.25
    if form == "groups":  # a second cohort has no column for the first one's groups
        assert (
            abs(forest.validate(X, frame["score"], frame["drug"], groups=groups).effect.estimate)
            < 0.25
        )


def test_groups_that_are_spelt_in_two_ways_are_refused():
    with pytest.raises(InputError, match="'Bern', 'bern'"):
        Study.read(X, Y, W, groups=np.resize(["Bern", "bern", *"ABCDE"], len(D)))


def test_codes_and_telling_gaps_are_refused_unless_the_user_vouches_for_them():
    few = D.index % 20 == 0
    for frame, y, message in [
        (X.assign(bmi=X["bmi"].mask(few, 999)), Y, "'bmi' has 999 in 15 rows"),
        (X.copy(), Y.mask(few, 88), "has 88 in 15 rows"),
        (X.assign(bmi=X["bmi"].mask((D["cured"] == 0) & (D.index % 3 > 0))), D["cured"], "missing"),
    ]:
        with pytest.raises(InputError, match=message):
            Study.read(frame, y, W)
        frame.attrs["as_is"] = True
        assert Study.read(frame, y, W).n == len(D)
