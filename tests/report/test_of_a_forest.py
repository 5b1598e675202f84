"""A fitted forest in a notebook, and the page for a new patient."""

import re

import numpy as np
import pandas as pd
import pytest
from histories import cohort as histories
from made_up import KINDS, cohort
from made_up_tables import (
    COVARIATES,
    SURVIVAL,
    analysed,
    dosed,
    imputed,
    registry,
    three_arms,
    two_causes,
)

from tauforest import InputError, ModelForest, TargetTrial
from tauforest.analysis.of_a_forest import results_of
from tauforest.cli import main
from tauforest.report.analysis import analysis_document

pytestmark = pytest.mark.filterwarnings("ignore::tauforest.DataWarning")
TABLE = registry(500)
TIMES = TABLE[["days", "died"]].set_axis(["time", "event"], axis=1)


def forest(family="normal", **settings):
    return ModelForest(family, n_estimators=50, **settings)


@pytest.fixture(scope="module")
def cox():
    return forest("cox").fit(TABLE[COVARIATES], TIMES, TABLE["drug"])


def text_of(path):
    return " ".join(
        re.sub("<[^>]*>", " ", path.read_text(encoding="utf-8").partition("<body>")[2]).split()
    )


def test_the_report_of_a_forest_has_the_command_s_numbers(cox, tmp_path, without_figures):
    asked = {"better": "higher", "horizon": 365}
    command = analysed(TABLE, tmp_path, **SURVIVAL, **asked).estimates
    numbers = ["estimate", "lower", "upper", "p_value"]
    pd.testing.assert_frame_equal(results_of(cox, **asked).estimates[numbers], command[numbers])


def test_a_page_is_written_and_replaces_only_an_earlier_one(cox, tmp_path):
    path = tmp_path / "report.html"
    path.write_text("my own page")
    with pytest.raises(InputError, match="is no such page"):
        cox.report(path)
    path.unlink()
    cox.report(path, arm_names=["Drug", "Placebo"], horizon=365)
    assert (
        "how does survival without the event (event = 1) at time 365 differ between Drug and"
        in text_of(path)
    )
    assert "Figure 1." in text_of(path) and [file.name for file in tmp_path.iterdir()] == [
        path.name
    ]
    with pytest.raises(InputError, match="cannot be chosen after the fit"):
        cox.report(path, family="weibull")


def test_summary_balance_and_plot(cox):
    summary = cox.summary(365).set_index("measure")
    assert summary.loc["hazard ratio", "estimate"] == pytest.approx(
        np.exp(-cox.average_effect().estimate)
    )
    age = TABLE.groupby("drug")["age"]
    balance = cox.balance()
    assert balance.loc["age", "before"] == pytest.approx(
        age.mean().diff()[1] / age.var().mean() ** 0.5
    )
    assert abs(balance.loc["age", "after"]) < 0.1 < balance.loc["age", "before"]
    assert (
        cox.plot(better="higher").axes[0].get_xlabel()
        == "Quarter of patients, by predicted benefit"
    )


def test_every_table_of_tau_names_its_scale(cox):
    tables = cox.subgroup_effects("sex"), cox.benefit_groups(), cox.average_effects()
    for table in (*tables, cox.best_linear_projection()):
        assert table.columns.name == "minus log hazard ratio"
    for table in tables:
        assert table["hazard_ratio"].tolist() == pytest.approx(np.exp(-table["estimate"]).tolist())


def _kind(family, link, form):
    x, y, w, _ = cohort(family, link, form, n=400)
    return forest(family, link=link).fit(x, y, w)


def _causes():
    table, _ = two_causes()
    y = pd.DataFrame({"time": table["days"], "event": table["status"].replace("well", "censored")})
    return forest("cox").fit(table[COVARIATES], y, table["drug"], cause="relapse")


def _trial():
    _, rows = histories("competing", 500)
    return forest("cox").fit(rows.X, rows.y, rows.treatment, cause=1, trial=TargetTrial(horizon=2))


ARMS, DOSES, X = three_arms(), dosed(), TABLE[COVARIATES]
FORESTS = {
    **{"-".join(kind): lambda kind=kind: _kind(*kind) for kind in KINDS if kind[0] == "weibull"},
    "count": lambda: forest("poisson").fit(X, TABLE.visits, TABLE.drug, exposure=TABLE.years),
    "paper": lambda: forest("ordinal", method="naive").fit(
        ARMS[COVARIATES], ARMS.grade, ARMS.drug, control="usual care"
    ),
    "dose": lambda: forest().fit(DOSES[COVARIATES], DOSES.score, dose=DOSES.mg),
    "survey": lambda: forest("binomial").fit(
        X,
        TABLE.cured,
        TABLE.drug,
        TABLE.years,
        groups=X.index // 10,
        strata=X.index // 100,
        observed=X.index % 9 > 0,
    ),
    "causes": _causes,
    "trial": _trial,
}


@pytest.mark.parametrize("name", FORESTS)
def test_every_kind_of_forest_has_a_report_of_its_own_effect(name):
    fitted = FORESTS[name]()
    results = results_of(fitted)
    effects = [comparison.average.estimate for comparison in results.comparisons]
    assert effects == pytest.approx(fitted.average_effects()["estimate"].tolist())
    assert "What most limits trust" in analysis_document(results).html({})
    assert fitted.plot().axes and fitted.balance().notna().any(axis=None) and len(fitted.summary())


def page_for(results, new, folder, *options):
    (folder / "new.csv").write_text(new)
    model, out, page = (
        results.folder / "model.tauforest",
        folder / "new-effects.csv",
        folder / "p.html",
    )
    main(
        [
            "predict",
            str(model),
            str(folder / "new.csv"),
            "--out",
            str(out),
            "--page",
            str(page),
            *options,
        ]
    )
    return text_of(page), pd.read_csv(out)


def test_a_patient_s_page_has_the_predictions_the_verdict_and_what_is_unusual(tmp_path):
    table = TABLE.assign(bleed=np.random.default_rng(1).binomial(1, 0.1 + 0.2 * TABLE["drug"]))
    named = {"arm_names": ["Drug", "Placebo"], "event_name": "death", "time_unit": "days"}
    results = analysed(
        table, tmp_path / "out", **SURVIVAL, **named, better="higher", horizon=365, harm=["bleed"]
    )
    new = "name,age,bmi,sex\n<b>,60,25,male\nB,99,,female\n"
    text, effects = page_for(results, new, tmp_path, "--id", "name")
    first, second = text.split("Patient B (row 2)")[-2:]
    treated, control = effects.loc[0, ["treated", "control"]]
    assert (
        f"Survival at 1 year, out of 100 such patients Drug {treated * 100:.0f} Placebo "
        f"{control * 100:.0f}" in first
    )
    assert f"Who gains more: {results.summary['who_benefits']['verdict']}." in first
    assert (
        "such a value of age" in second and "such a value" not in first and "bmi: missing" in second
    )
    assert "The risk of bleed changes" in first and "Figure 2." in second and "&lt;b&gt;" in text
    assert effects["net_benefit"].tolist() == pytest.approx(
        (effects["difference"] - effects["harm_1"]).tolist()
    )


@pytest.mark.parametrize(
    ("table", "options", "words"),
    [
        (ARMS, {"control": "usual care", "modifiers": ["sex"]}, "tablets"),
        (DOSES, {"treatment": None, "dose": "mg"}, "A dose of"),
        (imputed(TABLE, m=2), SURVIVAL | {"imputation": ".imp", "id": ".id"}, "out of 100"),
    ],
)
def test_a_patient_s_page_in_other_designs(table, options, words, tmp_path, without_figures):
    results = analysed(table, tmp_path / "out", **options)
    assert words in page_for(results, "age,bmi,sex\n60,25,male\n", tmp_path)[0]


def test_a_patient_s_page_says_where_the_arms_could_not_be_compared(tmp_path, without_figures):
    table = TABLE.assign(drug=TABLE["drug"].mask(TABLE["age"] < 42, 0))
    new = "age,bmi,sex\n35,25,male\n60,25,male\n"
    young, other = page_for(analysed(table, tmp_path / "out"), new, tmp_path)[0].split("row 2")[-2:]
    assert "among patients with age below" in young and "extrapolated" not in other
