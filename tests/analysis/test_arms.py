"""Three arms through the command, against the truth of a made-up table and the library."""

import json
import re

import numpy as np
import pandas as pd
import pytest
from constant import fit_constant
from made_up_tables import COVARIATES, SURVIVAL, analysed, imputed, three_arms

from tauforest import InputError, ModelForest, pool
from tauforest.analysis.balance import balance_tables
from tauforest.analysis.results import Results
from tauforest.cli import main
from tauforest.report.analysis import analysis_page
from tauforest.report.limits import cautions

D = three_arms(900)
ARMS = {"control": "usual care"}
NAMES = ["=Operation", "Pills <b>", "Care"]
TRUE = {"surgery": np.where(D["sex"] == "female", 2, -1), "tablets": 0.5}


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    return analysed(D, tmp_path_factory.mktemp("arms"), **ARMS, better="higher", arm_names=NAMES)


def command(*words):
    return main([*map(str, words), "--cores", "1"])


def table_of(results, name):
    return pd.read_csv(results.folder / "tables" / f"{name}.csv")


def test_each_comparison_is_the_library_s_and_near_the_truth(results):
    forest = ModelForest(n_estimators=50).fit(D[COVARIATES], D["score"], D["drug"], **ARMS)
    summary, effects = results.summary, pd.read_csv(results.folder / "effects.csv")
    assert summary["joint_p_value"] == pytest.approx(forest.joint_test().p_value)
    for k, (arm, tau) in enumerate(TRUE.items()):
        own, rows = summary["comparisons"][arm], D[D["drug"].isin([arm, "usual care"])]
        assert own["average_effect"]["se"] == pytest.approx(forest.average_effect(arm=arm).se)
        assert own["absolute_effects"]["mean"]["estimate"] == pytest.approx(np.mean(tau), abs=0.25)
        means = rows.groupby("drug")["score"].mean()
        assert own["crude_effect"]["estimate"] == pytest.approx(means[arm] - means["usual care"])
        assert own["treated"]["n"] == np.sum(D["drug"] == arm)
        assert list(effects[f"effect[{arm}]"]) == pytest.approx(forest.oob_effect_[:, k])
        assert np.abs(effects[f"difference[{arm}]"] - tau).mean() < 0.25
        assert list(effects[f"treated[{arm}]"] - effects["control"]) == pytest.approx(
            list(effects[f"difference[{arm}]"])
        )
    (pair,) = summary["pairs"]
    expected = forest.average_effect(arm=pair["arm"], versus=pair["versus"]).estimate
    assert pair["average_effect"]["estimate"] == pytest.approx(expected)
    by_sex = summary["comparisons"]["surgery"]["subgroups"]["effects"]["sex"]
    assert [by_sex[sex]["estimate"] for sex in by_sex] == pytest.approx([2, -1], abs=0.3)


def test_the_rule_gives_each_patient_the_best_arm(results):
    given = pd.read_csv(results.folder / "effects.csv")["rule"]
    assert np.mean(given == np.where(D["sex"] == "female", "surgery", "tablets")) > 0.95
    share = results.summary["rule"]["shares"]["surgery"]  # among the rows with overlap
    assert share == pytest.approx(np.mean(given == "surgery"), abs=0.015)
    assert "Give Pills <b> if sex is male" in results.summary["headline"][-1]


def test_the_report_names_the_arms_and_keeps_them_text(results):
    page = analysis_page(results, {})
    assert "least with =Operation, the observed" in page and "least with Pills" not in page
    assert "<b>" not in page and not re.search(r"(?i)treat(ing)? (all|none)|the other arm", page)
    first = table_of(results, "arms")
    assert list(first["Arm"]) == ["Care", "'=Operation", "Pills <b>"]
    assert list(first["Patients"]) == [np.sum(D["drug"] == arm) for arm in ["usual care", *TRUE]]
    with pytest.raises(InputError, match="several arms"):
        _ = Results.load(results.folder).average


def test_balance_is_each_arm_s_against_the_control_alone(results):
    age = D.groupby("drug")["age"]
    for arm, terms in zip(TRUE, balance_tables(results), strict=True):
        spread = np.sqrt(age.var()[[arm, "usual care"]].mean())
        expected = (age.mean()[arm] - age.mean()["usual care"]) / spread
        assert terms.loc["age", "before"] == pytest.approx(expected)
        assert abs(terms.loc["age", "after"]) < 0.1 < abs(expected)


def test_predict_has_each_arm_s_columns_and_replaces_its_own_file(results, tmp_path):
    (new := three_arms(50, seed=1)).to_csv(file := tmp_path / "new.csv", index=False)
    for _ in range(2):
        model = results.folder / "model.tauforest"
        assert not command("predict", model, file, "--out", tmp_path / "out.csv")
    found = pd.read_csv(tmp_path / "out.csv")
    expected = results.forest.predict(new[COVARIATES])
    assert found[["effect[surgery]", "effect[tablets]"]].to_numpy() == pytest.approx(expected)
    assert np.mean((found["rule"] == "surgery") == (new["sex"] == "female")) > 0.9


def test_validation_matches_the_arms_by_label_and_not_by_order(results, tmp_path, capsys):
    second, model = three_arms(600, seed=2), results.folder / "model.tauforest"
    second["score"] += 2 * (second["drug"] == "tablets")
    second["drug"] = pd.Categorical(second["drug"], ["tablets", "surgery", "usual care"])
    second.to_parquet(file := tmp_path / "second.parquet")
    assert not command("validate", model, file, "--out", tmp_path / "out")
    summary = json.loads((tmp_path / "out" / "summary.json").read_text())
    errors = [own["calibration_error"]["estimate"] for own in summary["comparisons"].values()]
    assert errors == pytest.approx([0, 2], abs=0.35)
    surgery, tablets = summary["headline"][0].split("Pills <b> versus Care")
    assert "is compatible with these data" in surgery and "is at odds with these data" in tablets
    assert command("validate", model, file, "--out", tmp_path / "two", "--where", "drug != surgery")
    assert "needs the model's arms" in capsys.readouterr().err


def test_imputed_times_with_weights_clusters_and_gaps_are_pooled_by_arm(tmp_path):
    table = three_arms(360).assign(w=np.tile([1, 2], 180), ward=np.arange(360) // 4)
    table.loc[table.index % 12 == 1, "days"] = np.nan
    more = {"imputation": ".imp", "weights": "w", "cluster": "ward", "better": "higher"}
    results = analysed(imputed(table, m=2), tmp_path, **ARMS | SURVIVAL | more)
    forests, effects = results.forest.forests_, pd.read_csv(tmp_path / "effects.csv")
    used = table.dropna(subset="days")
    for arm, own in results.summary["comparisons"].items():
        expected = pool([forest.average_effect(arm=arm) for forest in forests])
        assert own["average_effect"]["lower"] == pytest.approx(expected.lower)
        lower, _ = results.forest.of_arm(arm).oob_interval()
        assert list(effects[f"lower[{arm}]"][used.index]) == pytest.approx(lower[used.index])
        rows = used[used["drug"].isin([arm, "usual care"])]
        y = rows[["days", "died"]].set_axis(["time", "event"], axis=1)
        crude = fit_constant(y, 1.0 * (rows["drug"] == arm), "cox", sample_weight=rows["w"])
        assert own["crude_effect"]["estimate"] == pytest.approx(crude.effect.estimate)
    assert results.summary["joint_p_value"] == pytest.approx(results.forest.joint_test().p_value)


def test_a_trial_s_rare_levels_cannot_be_counted_from_any_smd(tmp_path):
    table = three_arms(300).assign(drug=np.resize([0, 0, 1, 2], 300))
    table.loc[[0, 1, 4, 5, 8, 9, 2, 3, 7], "sex"] = "diverse"
    results = analysed(
        table, tmp_path, control=0, propensity=0.25, family="ordinal", outcome="grade"
    )
    assert results.propensity[0] == pytest.approx([0.5, 0.25, 0.25])
    row = table_of(results, "baseline").set_index("Covariate").loc["sex: diverse"]
    assert list(row[:3]) == ["6 (4%)", "<5", "<5"] and row[3:].isna().all()


def test_arms_from_different_trials_get_advice_that_works(tmp_path):
    rng = np.random.default_rng(0)
    trial, active = rng.choice(["T1", "T2"], 400), rng.random(400) < 0.5
    drug = np.where(active, np.where(trial == "T1", "A", "B"), "placebo")
    score = active + 2 * (trial == "T2") + rng.normal(size=400)
    table = D[COVARIATES][:400].assign(trial=trial, drug=drug, score=score)
    options = {"control": "placebo", "covariates": [*COVARIATES, "trial"]}
    advice = " ".join(cautions(analysed(table, tmp_path / "both", **options)))
    assert "different trials" in advice and '--where "trial = VALUE"' in advice
    assert "after treatment began" not in advice and "No patient has counterparts" in advice
    assert analysed(table, tmp_path / "one", **options, where=["trial = T1"]).supported.all()


def test_an_arm_without_events_is_not_said_to_be_like_the_control(tmp_path):
    table = three_arms(200).assign(cured=lambda d: d["cured"] * (d["drug"] != "tablets"))
    summary = analysed(table, tmp_path, **ARMS, family="binomial", outcome="cured").summary
    assert summary["joint_p_value"] is None
    assert "For tablets there is no interval" in summary["headline"][3]
    assert "no arm clearly differs" not in summary["headline"][2]
