"""An emulated trial from a made-up table to the report, new patients and a second cohort."""

import json

import pandas as pd
import pytest
from histories import INTERVALS, table

from tauforest import ModelForest, TargetTrial, analyze
from tauforest.cli import main
from tauforest.report.analysis import analysis_document
from tauforest.report.blocks import Plot, Table

ROWS = table("competing", 900)
ASKED = INTERVALS | {"event_value": 1, "competing": [2], "horizon": 2, "time_unit": "years"}


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    return analyze(ROWS, tmp_path_factory.mktemp("trial"), quiet=True, better="higher", **ASKED)


def blocks(results, kind):
    appendix = analysis_document(results).appendix
    section = appendix["The trial that this stands for"] + appendix["The emulated trials"]
    return {block.name: block for block in section if isinstance(block, kind)}


def test_the_command_and_the_library_agree(results):
    X, y = ROWS[["age", "sex", "marker"]], ROWS[["id", "entry", "time", "event"]]
    forest = ModelForest("cox", n_estimators=50)
    forest.fit(X, y, ROWS["drug"], cause=1, trial=TargetTrial(horizon=2))
    pd.testing.assert_frame_equal(results.forest.absolute_effects(), forest.absolute_effects())
    other = results.forest.of_cause(results.forest.causes_[1])
    pd.testing.assert_frame_equal(other.absolute_effects(), forest.of_cause(2).absolute_effects())


def test_the_report_states_the_trial_and_counts_patients_apart_from_their_trials(results):
    assert "start treatment then and stay on it" in results.summary["headline"][1]
    sizes = blocks(results, Table)["patient-trials"].frame.set_index("Number of")
    assert sizes.loc["Patients in the data", "All"] == "900"
    starters = ROWS.query("drug == 1")["id"].nunique()
    assert sizes.loc["Patient-trials", "sustained treatment"] == str(starters)
    assert int(sizes.loc["Patient-trials", "All"].replace(",", "")) > 3000
    assert set(blocks(results, Plot)) == {"departures"}
    assert (results.folder / "figures/departures.png").exists()


def test_the_naive_comparison_is_that_of_the_crude_incidences(results):
    from tauforest.analysis.describe import aalen_johansen

    patients = ROWS.groupby("id").agg({"time": "max", "event": "last", "drug": "max"})
    never, ever = (
        aalen_johansen(rows, rows["time"].to_numpy() * 0 + 1, [2.0])[0]
        for _, rows in patients.groupby("drug")
    )
    estimates = results.estimates.query("group == 'all' and outcome == 'event = 1'")
    by_measure = estimates[estimates["time"] == 2].groupby("measure")["estimate"].first()
    naive = by_measure["naive difference in cumulative incidence, ever against never treated"]
    assert naive == pytest.approx(ever - never, abs=0.005)
    assert naive < by_measure["difference in cumulative incidence"] - 0.1


def test_each_patient_trial_names_its_row_of_the_table(results):
    effects = pd.read_csv(results.folder / "effects.csv")
    rows = ROWS.iloc[effects["row"] - 1].reset_index()
    assert (rows["id"] == effects["id"]).all()
    assert (rows["entry"] <= effects["decision_time"] + 1e-6).all()


def test_new_patients_need_only_the_covariates(results, tmp_path):
    ROWS[["age", "sex", "marker"]].head(20).to_csv(tmp_path / "new.csv", index=False)
    model = results.folder / "model.tauforest"
    main(["predict", str(model), str(tmp_path / "new.csv"), "--out", str(tmp_path / "out.csv")])
    expected = results.forest.predict_difference(ROWS.head(20).assign(decision_time=0))
    found = pd.read_csv(tmp_path / "out.csv")["difference"]
    assert found.to_numpy() == pytest.approx(expected["estimate"].to_numpy())


def test_a_second_cohort_is_emulated_by_the_same_protocol(results, tmp_path, without_figures):
    table("competing", 900, seed=1).to_csv(second := tmp_path / "second.csv", index=False)
    model, out = results.folder / "model.tauforest", tmp_path / "out"
    main(["validate", str(model), str(second), "--out", str(out)])
    assert json.loads((out / "summary.json").read_text())["settings"]["strategy"] == "sustained"
    effect = (
        pd.read_csv(out / "estimates.csv").query("measure.str.startswith('difference')").iloc[0]
    )
    assert effect["lower"] < -0.11 < effect["upper"]  # the design's true difference


@pytest.mark.parametrize(
    ("asked", "arm"),
    [
        ({"strategy": "start"}, "a start now"),
        ({"strategy": "grace", "grace": 1}, "a start within 1 year"),
        ({"landmark": 1}, "a start by 1 year"),
    ],
)
def test_every_strategy_has_a_report(asked, arm, tmp_path, without_figures):
    results = analyze(ROWS, tmp_path, quiet=True, **ASKED | asked)
    assert f"with {arm} and" in results.summary["headline"][2]
    assert f"With {arm}" in blocks(results, Table)["protocol"].frame.iloc[1, 2]
