"""Who benefits, by how much, and whom to treat: from a made-up table with a known answer."""

import json

import numpy as np
import pandas as pd
import pytest
from made_up_tables import COVARIATES, SURVIVAL, analysed, registry
from scipy.special import expit

from tauforest import InputError, ModelForest
from tauforest.analysis.questions import round_horizon
from tauforest.cli import main
from tauforest.inputs.study import Study
from tauforest.report.analysis import analysis_document
from tauforest.report.blocks import Plot

pytestmark = pytest.mark.usefixtures("without_figures")


def crossing(n, seed):
    """The drug prevents relapse in those over 60, and causes it in the others."""
    frame, rng = registry(n, seed), np.random.default_rng(seed + 100)
    risks = [
        expit((frame["bmi"] - 26) / 8 + w * np.where(frame["age"] > 60, -2, 2)) for w in (0, 1)
    ]
    relapse = rng.binomial(1, np.where(frame["drug"], risks[1], risks[0]))
    return frame[[*COVARIATES, "drug"]].assign(relapse=relapse), risks[1] - risks[0]


D, TRUTH = crossing(2000, 0)
RELAPSE = {"family": "binomial", "outcome": "relapse"}


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    labels = tmp_path_factory.mktemp("labels") / "labels.csv"
    labels.write_text("column,label,unit\nage,Age,years\nsex=male,man,\nother,Not here,\n")
    asked = {"better": "lower", "cuts": ["age=45,60"], "labels": labels}
    return analysed(D, tmp_path_factory.mktemp("crossing"), **RELAPSE, **asked)


def table(results, name):
    return pd.read_csv(results.folder / "tables" / f"{name}.csv")


def plots(results):
    return {plot.name for plot in analysis_document(results).blocks(Plot)}


def test_the_first_screen_says_who_gains_and_whom_to_treat(results):
    *_, who, rule = results.summary["headline"]
    assert who.startswith("Who gains more: shown.") and "mainly in Age (years) (median " in who
    assert rule.startswith("Treat if Age (years) is above 60.")
    assert {"differences", "spread", "dependence", "targeting"} <= plots(results)


def test_effects_csv_has_each_patient_s_difference_rule_and_scores(results):
    effects = pd.read_csv(results.folder / "effects.csv")
    assert np.abs(effects["difference"] - TRUTH).mean() < 0.08
    assert TRUTH.between(effects["difference_lower"], effects["difference_upper"]).mean() > 0.85
    np.testing.assert_allclose(effects["treated"] - effects["control"], effects["difference"])
    assert ((effects["rule"] == "treat") == (D["age"] > 60)).mean() > 0.95
    scores = effects.query("overlap == 'yes'").eval("score_treated - score_control")
    assert scores.mean() == pytest.approx(results.summary["absolute_effects"]["risk"]["estimate"])


def test_the_subgroup_table_has_counts_both_scales_and_the_user_s_cuts(results):
    subgroups = table(results, "subgroups").set_index(["Covariate", "Subgroup"])
    ages, old = subgroups.loc["Age (years)"], D.query("age > 60 and drug == 1")
    assert list(ages.index) == ["up to 45", "over 45, up to 60", "over 60"]
    row = ages.loc["over 60"]
    assert row["drug = 1: events / patients"] == f"{old['relapse'].sum()} / {len(old)}"
    assert row["Odds ratio: lower"] < np.exp(-2) < row["Odds ratio: upper"] < 0.3
    assert row["Difference, points"] == pytest.approx(100 * TRUTH[D["age"] > 60].mean(), abs=7)
    assert ages.filter(like="Interaction").iloc[0].tolist() == ["<0.001"] * 2
    assert results.summary["subgroups"]["interaction_p_values"]["sex"]["p_value"] > 0.01
    assert list(subgroups.loc["sex"].index) == ["female", "man"]


def test_the_baseline_table_has_standardised_differences(results):
    ages, row = D.groupby("drug")["age"], table(results, "baseline").iloc[0]
    assert row["SMD"] == pytest.approx(ages.mean().diff()[1] / ages.var().mean() ** 0.5, abs=0.005)
    assert abs(row["SMD, weighted"]) < 0.1


def test_predict_gives_differences_and_the_rule(results, tmp_path):
    new = pd.DataFrame({"age": [40, 80], "bmi": 26.0, "sex": "male"})
    new.to_csv(tmp_path / "new.csv", index=False)
    files = [str(results.folder / "model.tauforest"), str(tmp_path / "new.csv")]
    assert main(["predict", *files, "--out", str(tmp_path / "out.csv")]) == 0
    effects = pd.read_csv(tmp_path / "out.csv")
    assert list(effects["difference"]) == pytest.approx([0.38, -0.38], abs=0.1)
    assert list(effects["rule"]) == ["do not treat", "treat"] and set(effects["measure"]) == {
        "risk"
    }


@pytest.fixture
def validate(results, tmp_path):
    def run(frame, *options, out=tmp_path / "out"):
        frame.to_csv(tmp_path / "second.csv", index=False)
        files = [str(results.folder / "model.tauforest"), str(tmp_path / "second.csv")]
        if main(["validate", *files, "--out", str(out), "--cores=1", *options]) == 0:
            return json.loads((out / "summary.json").read_text())

    return run


def test_validate_confirms_the_model_in_a_like_cohort(validate, tmp_path):
    second, truth = crossing(1500, 1)
    summary = validate(second.assign(relapse=second["relapse"].mask(second.index < 30)))
    assert summary["n_used"] == 1470 and summary["autoc"]["lower"] > 0
    assert summary["calibration_slope"]["estimate"] == pytest.approx(1, abs=0.25)
    gain = summary["rule"]["value"]["rule - treat all"]
    assert gain["lower"] < -truth.clip(0).mean() < gain["upper"] < 0
    assert summary["headline"][3].startswith("Treat if")
    assert pd.read_csv(tmp_path / "out" / "tables" / "case-mix.csv")["SMD"].abs().max() < 0.15


def test_validate_exposes_a_cohort_where_the_effect_is_reversed(validate):
    second, _ = crossing(1500, 2)
    second = second.assign(arm=np.where(second.pop("drug"), "A", "B"), age=121 - second["age"])
    summary = validate(second, "--treatment=arm", "--treated=A")
    assert summary["calibration_slope"]["upper"] < 0
    assert "have a smaller one" in summary["headline"][2]


def test_validate_refuses_an_absent_covariate_and_the_analysis_s_folder(validate, results, capsys):
    assert validate(D.drop(columns="bmi")) is None
    assert "no column 'bmi'" in capsys.readouterr().err
    assert validate(D, out=results.folder) is None
    assert (results.folder / "model.tauforest").exists()


def test_where_all_gain_alike_nothing_is_claimed_or_drawn(tmp_path):
    results = analysed(registry(600), tmp_path, better="higher", min_benefit=2)
    *_, test, rule = results.summary["headline"]
    assert "not shown" in test and "would take about" in test
    assert "the data favour treating none, where a benefit must reach 2" in rule  # tau is 1
    assert not {"differences", "spread", "dependence", "targeting"} & plots(results)
    assert "rule" not in pd.read_csv(tmp_path / "effects.csv")


@pytest.mark.filterwarnings("ignore::tauforest.DataWarning")
def test_missing_outcomes_are_allowed_for(tmp_path):
    """The effect is 2 in the old and 0 in the young, and most of the old lack their outcome."""
    frame, rng = registry(2000), np.random.default_rng(1)
    old = frame["age"] > 60
    score = (2 * frame["drug"] * old + rng.normal(size=2000)).round(2)
    frame["score"] = score.mask(old & (rng.random(2000) < 0.7))
    results = analysed(frame, tmp_path)
    effect = results.summary["absolute_effects"]["mean"]["estimate"]
    assert effect == pytest.approx(2 * old.mean(), abs=0.2)
    assert effect > 2 * old[frame["score"].notna()].mean() + 0.3
    assert results.summary["n_used"] == frame["score"].count()
    forest = ModelForest(n_estimators=50).fit(
        frame[COVARIATES], frame["score"], frame["drug"], observed=frame["score"].notna()
    )
    assert forest.absolute_effects().loc["mean", "estimate"] == pytest.approx(effect)


def test_survival_at_several_horizons_with_curves_and_follow_up(tmp_path):
    frame = registry(800)
    results = analysed(frame, tmp_path, **SURVIVAL, time_unit="days", more_horizons=[90])
    assert results.summary["measure"] == "survival at 365"
    effects = table(results, "absolute-effects").set_index("Measure")
    for name, time in [("90 days", 90), ("1 year", 365)]:
        scale = 300 * np.exp(-(frame["age"] - 60) / 20)
        truth = 100 * np.mean(np.exp(-time / (scale * np.e)) - np.exp(-time / scale))
        row = effects.loc[f"Survival without the event (died = 1) at {name}"]
        assert row["Difference"] == pytest.approx(truth, abs=8)
    assert "adjusted-survival" in plots(results)
    follow_up = table(results, "patients").set_index("Rows").loc["Median follow-up", "All"]
    assert float(follow_up.removesuffix(" years")) == pytest.approx(1100 / 365, abs=0.4)


def test_an_ordinal_outcome_is_cut_where_the_user_says(tmp_path):
    levels = ["low", "medium", "high"]
    asked = {"family": "ordinal", "outcome": "grade", "levels": levels, "at_least": "high"}
    results = analysed(registry(400), tmp_path, **asked)
    assert "he share with grade of at least high is" in results.summary["headline"][1]
    assert set(pd.read_csv(tmp_path / "effects.csv")["measure"]) == {"share with at least high"}


@pytest.mark.parametrize(
    ("last", "unit", "horizon"),
    [
        (3000, "days", 1826),
        (3000, None, 2000),
        (70, "Months", 36),
        (0.45, None, 0.3),
        (5, "days", 3),
    ],
)
def test_the_default_horizon_is_round(last, unit, horizon):
    y = pd.DataFrame({"time": np.linspace(0, last, 201)[1:], "event": 1})
    study = Study.build(np.arange(200.0)[:, None], y, np.arange(200) % 2, "cox")
    assert round_horizon(study, unit) == horizon


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"min_benefit": 0.1}, "--min-benefit needs --better"),
        ({"better": "lower", "min_benefit": 2}, "write 2 points as 0.02"),
        ({"better": "less"}, "'higher' or 'lower'"),
        ({"cuts": ["age>50"]}, "should be like 'er=10,100'"),
        ({"cuts": ["sex=1"]}, "'sex' holds labels"),
        ({"cuts": ["age=200"]}, "patients on both sides"),
        ({"cuts": ["agee=50"]}, "takes covariates, and not 'agee'"),
        ({"labels": "nowhere.csv"}, "There is no file"),
    ],
)
def test_a_question_that_does_not_fit_is_refused_before_any_fit(settings, message, tmp_path):
    with pytest.raises(InputError, match=message):
        analysed(D[:200], tmp_path / "out", **RELAPSE, **settings)
    assert not (tmp_path / "out").exists()
