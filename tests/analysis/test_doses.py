"""A dose through the command, against the truth of a made-up table and the library."""

import re

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from made_up_tables import COVARIATES, SURVIVAL, analysed, dosed, imputed

from tauforest import ModelForest, pool
from tauforest.cli import main
from tauforest.report.analysis import analysis_document, analysis_page
from tauforest.report.blocks import Plot

DOSE = {"treatment": None, "dose": "mg"}
D = dosed(900)
D["mg"] += 0.013  # so that no round dose is a patient's


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    table = D.assign(mg=D["mg"].map("{:.3f} mg".format))
    return analysed(table, tmp_path_factory.mktemp("dose"), **DOSE, better="higher")


def test_the_slope_and_the_curve_are_the_library_s_and_near_the_truth(results):
    forest = ModelForest(n_estimators=50).fit(D[COVARIATES], D["score"], dose=D["mg"].round(3))
    summary = results.summary
    slope, dose = summary["average_effect"]["estimate"], summary["dose"]
    assert slope == pytest.approx(forest.average_effect().estimate)
    # Least squares under the true model has this table's noise, and no confounding.
    true_model = smf.ols("score ~ mg + age", D).fit()
    assert slope == pytest.approx(true_model.params["mg"], abs=true_model.bse["mg"] / 2)
    assert summary["crude_effect"]["estimate"] == pytest.approx(
        np.polyfit(D["mg"], D["score"], 1)[0]
    )
    assert dose["effect_per_step"]["name"] == "mean difference per 10 mg"
    assert dose["effect_per_step"]["estimate"] == pytest.approx(10 * slope)
    for at, row in dose["curve"].items():
        true = true_model.predict(D.assign(mg=float(at))).mean()
        assert abs(row["estimate"] - true) < 3 * row["se"] < 0.5
    assert summary["headline"][3].startswith(
        f"The adjusted mean difference per 10 mg is {10 * slope:.3f}"
    )
    assert dose["unexplained"] == pytest.approx(1 - D["mg"].corr(D["age"]) ** 2, abs=0.03)


def test_balance_is_each_covariate_s_correlation_with_the_dose(results):
    age = pd.read_csv(results.folder / "tables" / "baseline.csv", index_col=0).loc["age"]
    assert age["Correlation"] == round(D["mg"].corr(D["age"]), 2) and abs(age["Adjusted"]) < 0.05


def test_no_patient_s_dose_is_shown(results):
    assert D["mg"].value_counts().min() == 1
    text = analysis_page(results, {}) + (results.folder / "summary.json").read_text()
    shown = {float(number) for number in re.findall(r"\d+\.\d+", text)}
    assert not shown & set(D["mg"].round(3)[D["mg"] > 2])


def test_patients_differences_are_between_the_two_doses_that_are_named(results, tmp_path, capsys):
    model, dose = results.folder / "model.tauforest", results.summary["dose"]
    D[:50].to_csv(file := tmp_path / "new.csv", index=False)
    assert not main(["predict", str(model), str(file), "--out", str(tmp_path / "out.csv")])
    for table in map(pd.read_csv, [tmp_path / "out.csv", results.folder / "effects.csv"]):
        assert set(table["control_dose"]) == {dose["low"]}
        step = table["treated_dose"] - table["control_dose"]
        assert list(table["difference"]) == pytest.approx(list(table["effect"] * step))
    assert main(["validate", str(model), str(file), "--out", str(tmp_path / "out")])
    assert "(--dose) cannot be validated" in capsys.readouterr().err


def test_a_bent_response_leads_with_the_curve(tmp_path):
    table = dosed(600, response=lambda mg: -(((mg - 50) / 25) ** 2))
    results = analysed(table, tmp_path, **DOSE | SURVIVAL)
    first = next(block for block in analysis_document(results).opening if isinstance(block, Plot))
    assert first.name == "dose-response"
    curve = {float(at): row["estimate"] for at, row in results.summary["dose"]["curve"].items()}
    assert max(curve, key=curve.get) == pytest.approx(50, abs=10)
    assert "Go by the curve" in results.summary["headline"][2]


def test_imputations_with_weights_and_gaps_are_pooled_in_any_unit(tmp_path):
    table = dosed(300).assign(w=np.tile([1, 2], 150), mg=lambda d: 10_000 * d["mg"])
    table.loc[table.index % 12 == 1, "cured"] = np.nan
    more = {"imputation": ".imp", "weights": "w", "family": "binomial", "outcome": "cured"}
    results = analysed(imputed(table, ["bmi"], m=2), tmp_path, **DOSE | more)
    forests, dose = results.forest.forests_, results.summary["dose"]
    expected = pool([fit.dose_response([dose["high"]], versus=dose["low"]) for fit in forests])
    found = results.summary["absolute_effects"]["risk"]
    assert [found["lower"], found["upper"]] == pytest.approx(
        list(expected.iloc[0][["lower", "upper"]])
    )
    assert dose["step"] == 100_000
    per_step = dose["effect_per_step"]
    assert per_step["lower"] < np.exp(0.2) < per_step["upper"] < 2


def test_a_stray_dose_is_left_out_and_counted(tmp_path, without_figures):
    table = dosed(300)
    with_stray = pd.concat([table, table[:1].assign(mg=5000.0, age=47)], ignore_index=True)
    results = analysed(with_stray, tmp_path / "with", **DOSE)
    without = analysed(table, tmp_path / "without", **DOSE)
    assert results.summary["average_effect"] == without.summary["average_effect"]
    assert results.summary["dose"] == without.summary["dose"]
    reasons = pd.read_csv(results.folder / "effects.csv")["reason"].dropna()
    assert reasons.to_dict() == {300: "mg far outside the range of all other doses"}
