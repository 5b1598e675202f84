"""Harms, negative controls, and a given score, rule and chances, from a made-up table."""

import numpy as np
import pandas as pd
import pytest
from made_up_tables import SURVIVAL, analysed, cohort_of, registry, three_arms
from scipy.special import expit

from tauforest import InputError
from tauforest.analysis.of_a_forest import results_of
from tauforest.cli import main
from tauforest.estimates.empirical_null import EmpiricalNull
from tauforest.estimates.table import Answer
from tauforest.inference.estimate import Estimate
from tauforest.report.analysis import analysis_document
from tauforest.report.blocks import Table
from tauforest.report.headline import headline

pytestmark = pytest.mark.usefixtures("without_figures")
CURED = {"family": "binomial", "outcome": "cured", "better": "higher"}


def with_bleeding(n=3000, seed=0):
    """The drug cures about 20 more in 100. It makes 50 more in 100 men bleed, and no more women."""
    table, rng = registry(n, seed), np.random.default_rng([seed, 2])
    risk = 0.1 + 0.5 * table["drug"] * (table["sex"] == "male")
    sprain = rng.binomial(1, expit((table["age"] - 70) / 20))
    return table.assign(bleed=rng.binomial(1, risk), sprain=sprain)


TABLE = with_bleeding()


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    asked = {"harm": ["bleed"], "negative_control": ["sprain"], "score": "age"}
    folder = tmp_path_factory.mktemp("protocol")
    return analysed(TABLE, folder, **CURED, **asked, rule="sex = Female or age >= 88")


def differences(results, outcome, contrast="drug = 1 vs drug = 0"):
    rows = results.estimates.query("measure == 'difference in risk'")
    return rows[(rows["outcome"] == outcome) & (rows["contrast"] == contrast)].set_index("group")


def table_named(name, results):
    (table,) = (each for each in analysis_document(results).blocks(Table) if each.name == name)
    return table


def test_a_harm_is_estimated_overall_by_group_and_by_patient(results):
    harm = differences(results, "bleed")
    for group, truth in {"all": 0.25, "sex: male": 0.5, "sex: female": 0.0}.items():
        assert abs(harm.loc[group, "estimate"] - truth) < 3 * harm.loc[group, "se"] < 0.1
    patients = pd.read_csv(results.folder / "effects.csv")["harm_1"].groupby(TABLE["sex"]).mean()
    assert patients.to_dict() == pytest.approx({"male": 0.5, "female": 0}, abs=0.06)
    assert any(line.startswith("The risk of bleed is") for line in results.summary["headline"])


def test_the_net_effect_is_the_benefit_less_the_weighted_harm(results):
    benefit, harm = (
        differences(results, name).loc["all", "estimate"] for name in ("cured", "bleed")
    )
    net = differences(results, "cured, net of harms")["estimate"]
    expected = [benefit - weight * harm for weight in (1, 0, 4)]
    assert net[["all", "harm weight: 0", "harm weight: 4"]].tolist() == pytest.approx(expected)


def test_the_rule_spares_those_who_are_harmed_and_so_does_the_saved_model(results, tmp_path):
    is_woman = (TABLE["sex"] == "female").to_numpy()
    TABLE[["age", "bmi", "sex"]].to_csv(tmp_path / "new.csv", index=False)
    model, out = results.folder / "model.tauforest", tmp_path / "out.csv"
    main(["predict", str(model), str(tmp_path / "new.csv"), "--out", str(out)])
    for table in (pd.read_csv(results.folder / "effects.csv"), pd.read_csv(out)):
        assert np.mean((table["rule"] == "treat") == is_woman) > 0.95
        assert table["harm_1"][~is_woman].mean() == pytest.approx(0.5, abs=0.06)
    assert results.forest.treatment_rule("higher", harm_weights=[0]).share_treated == 1
    assert (
        results.findings.shares_by_weight[0][1] == 1 > 0.6 > results.findings.shares_by_weight[2][1]
    )


def test_a_given_rule_is_worth_the_mean_of_its_scores(results):
    forest, picked = results.forest, (TABLE["sex"] == "female") | (TABLE["age"] >= 88)
    cured, bled = (
        f.doubly_robust_scores().diff(axis=1)["treated"] for f in (forest, forest.of_outcome(1))
    )
    rows = forest.overlap_.supported
    alone = forest.evaluate_rule(picked.to_numpy()).loc["rule - treat none", "estimate"]
    assert alone == pytest.approx((cured * picked)[rows].mean())
    net = differences(results, "cured, net of harms", "given rule vs drug = 0")
    assert net.loc["all", "estimate"] == pytest.approx(((cured - bled) * picked)[rows].mean())


def test_a_given_rule_has_its_share_and_no_outcome_that_adds_up_benefit_and_harm(results):
    table, picked = table_named("given-rule", results), TABLE.eval("sex == 'female' or age >= 88")
    assert results.findings.given_share == pytest.approx(picked[results.supported].mean())
    assert "about 50% of all patients" in table.caption and "Outcome" not in table.columns


def test_the_advice_does_not_overlook_a_given_rule_that_wins(tmp_path):
    asked = {"harm": ["bleed"], "rule": "sex = female", "rule_covariates": ["bmi"]}
    text = " ".join(analysed(TABLE, tmp_path, **CURED, **asked).summary["headline"])
    assert "specified in advance beats both" in text and "favour" not in text


def test_a_saved_model_s_report_gives_the_same_advice(results):
    assert headline(results_of(results.forest).shown) == results.summary["headline"]


def test_a_given_score_makes_groups_and_a_ranking(results):
    forest, age = results.forest, TABLE["age"].to_numpy()
    groups = forest.risk_groups(score="age")
    pd.testing.assert_frame_equal(groups, forest.risk_groups(score=np.log(age)))
    assert groups["control"].is_monotonic_decreasing
    shown = differences(results, "cured").loc[[f"score age: {k}" for k in range(1, 5)], "estimate"]
    assert shown.tolist() == pytest.approx(groups["estimate"].tolist())
    is_man = 1.0 * (TABLE["sex"] == "male").to_numpy()
    # Half the patients gain 0.25 more than the mean, so the targeting curve's area is log(2) / 4.
    autoc = forest.of_outcome(1).ranking("higher", score=is_man).autoc
    assert abs(autoc.estimate - np.log(2) / 4) < 3 * autoc.se
    assert "Specified in advance" in analysis_document(results).sections


def test_a_control_that_was_confounded_by_a_covariate_shows_nothing(results):
    assert "The negative control shows no clear effect" in " ".join(results.summary["headline"])
    assert results.summary["rule"] is not None


def test_a_hidden_confounder_is_flagged_withholds_the_rule_and_is_calibrated_away(tmp_path):
    rng = np.random.default_rng(3)
    table, frail = registry(1500)[["age", "bmi", "sex"]], rng.normal(size=1500)
    controls = [f"control_{k}" for k in range(5)]
    for name in ["drug", "cured", *controls]:  # the drug does nothing
        table[name] = rng.binomial(1, expit(frail))
    results = analysed(table, tmp_path, **CURED, negative_control=controls)
    assert "the comparison is biased" in results.summary["warnings"][0]
    assert "No rule can be given" in " ".join(results.summary["headline"])
    assert "rule" not in pd.read_csv(tmp_path / "effects.csv")
    assert "No rule can be given" in " ".join(headline(results_of(results.forest).shown))
    table[:1].to_csv(new := tmp_path / "new.csv", index=False)
    files = [tmp_path / "model.tauforest", new, "--out", tmp_path / "out.csv"]
    main(["predict", *map(str, files), "--page", str(page := tmp_path / "new.html")])
    assert "probably biased" in page.read_text(encoding="utf-8")
    ratios = results.estimates.query("outcome == 'cured' and group == 'all'").set_index("measure")
    calibrated = ratios.loc["odds ratio, calibrated by negative controls"]
    assert calibrated["lower"] < 1 < min(calibrated["upper"], ratios.loc["odds ratio", "lower"])


#: Log ratios, their standard errors, and what empyricalcalibration 0.1.1 makes of -0.3 with 0.1.
CALIBRATED = [
    ([.31, .12, .45, -.05, .22, .6, .18], [.1, .2, .15, .12, .08, .3, .11], -0.754096, -0.284637),
    ([-.4, .5, .1, .9, -.2], [.1, .1, .2, .25, .15], -1.313445, 0.405851),
    ([.1, .12, .08, .11, .09], [.1, .2, .15, .1, .1], -0.594964, -0.202972),
]  # fmt: skip


@pytest.mark.parametrize(("ratios", "errors", "lower", "upper"), CALIBRATED)
@pytest.mark.parametrize("sign", [1, -1])
def test_calibration_agrees_with_another_package(ratios, errors, lower, upper, sign):
    effect = Answer.of(Estimate(-0.3 * sign, 0.1, np.inf, 0.95))
    found = EmpiricalNull.fit(ratios, errors).calibrated(effect, sign, 0.95)
    assert sorted([sign * found.lower, sign * found.upper]) == pytest.approx(
        [lower, upper], abs=2e-4
    )


def test_a_harm_with_a_time_and_gaps_counts_against_survival(tmp_path):
    table, rng = registry(1500), np.random.default_rng(4)
    time = rng.exponential(np.where(table["drug"] == 1, 300, 3000))
    table = table.assign(bled=1.0 * (time < 900), bled_on=np.ceil(time.clip(max=900)))
    table.loc[::7, "bled"] = np.nan
    asked = {"harm": ["bled_on,bled"], "harm_weight": [2], "better": "higher", "horizon": 300}
    results = analysed(table, tmp_path, **SURVIVAL, **asked)
    rows = results.estimates.query("measure == 'difference in survival' and group == 'all'")
    found = rows[rows["time"] == 300].groupby("outcome")["estimate"].first()
    assert found["bled"] == pytest.approx(np.exp(-1) - np.exp(-0.1), abs=0.07)
    assert found["died, net of harms"] == pytest.approx(found["died"] + 2 * found["bled"])
    assert results.forest.treatment_rule("higher", horizon=300).share_treated == 0
    (harm,) = (text for text in results.summary["headline"] if "risk of bled by" in text)
    assert f"a difference of {-100 * found['bled']:.1f} points" in harm
    assert "bled for about 215" in " ".join(results.summary["warnings"])
    with pytest.raises(InputError, match="harm or negative control has too short a follow-up"):
        analysed(table, tmp_path, **SURVIVAL, **asked | {"horizon": 1000})


def test_each_of_several_arms_has_its_harm(tmp_path):
    table = three_arms(900)
    bleed = np.random.default_rng(5).binomial(1, 0.1 + 0.5 * (table["drug"] == "surgery"))
    asked = {"control": "usual care", "harm": ["bleed"], "score": "age"}
    results = analysed(table.assign(bleed=bleed), tmp_path, **CURED, **asked)
    for arm, truth in {"surgery": 0.5, "tablets": 0}.items():
        harm = differences(results, "bleed", f"{arm} vs usual care").loc["all"]
        assert abs(harm["estimate"] - truth) < 3 * harm["se"] < 0.15
    unweighed = [row[-1] for row in table_named("harm-weights", results).rows if "0" in row]
    shares = results.forest.treatment_rule("higher", harm_weights=[0]).shares
    assert unweighed == [f"{shares[arm]:.0%}" for arm in ("surgery", "tablets")]
    assert len(set(unweighed)) == 2


def test_a_harm_of_few_patients_is_withheld_with_all_that_would_give_it_away(tmp_path):
    table = registry(600).assign(bleed=0)
    table.loc[table.index[table["drug"] == 1][:12], "bleed"] = 1
    table.loc[table.index[table["drug"] == 0][:2], "bleed"] = 1
    results = analysed(table, tmp_path, **CURED, harm=["bleed"], rule="age > 60")
    rows = pd.read_csv(tmp_path / "estimates.csv")
    rows = rows[rows["outcome"].isin(["bleed", "cured, net of harms"])]
    assert set(rows.loc[rows["contrast"].str.endswith("drug = 0"), "estimate"].isna()) == {True}
    assert "is withheld" in " ".join(results.summary["headline"])


@pytest.mark.parametrize("rule", ["bmi > 36", "bmi <= 36"])
def test_a_given_rule_that_sets_few_patients_apart_is_withheld(rule, tmp_path):
    assert 0 < (TABLE["bmi"][:600] > 36).sum() < 8
    analysed(TABLE[:600], tmp_path, **CURED, rule=rule)
    rows = pd.read_csv(tmp_path / "estimates.csv")
    assert (
        rows["status"][rows["contrast"].str.startswith("given rule")].tolist() == ["withheld"] * 3
    )


def test_a_given_rule_cannot_name_a_level_of_few_patients(tmp_path):
    table = TABLE[:600].assign(site=["rare"] * 3 + ["north", "south", "west"] * 199)
    with pytest.raises(InputError, match="fewer than five"):
        analysed(table, tmp_path, covariates=["age", "site"], rule="site != rare")


def test_known_chances_remove_a_confounder_that_is_no_covariate(tmp_path):
    table = registry(1500)
    table["chance"] = expit((table["age"] - 60) / 20)
    results = analysed(table, tmp_path, covariates=["bmi", "sex"], propensity="chance")
    assert results.propensity == pytest.approx(table["chance"].to_numpy())
    assert results.average.lower < 1 < results.average.upper < 1.4
    assert table.groupby("drug")["score"].mean().diff()[1] < 0.5


@pytest.mark.parametrize(
    ("asked", "message"),
    [
        ({"harm": ["grade"]}, "grade"),
        ({"harm": ["cured"]}, "has another role"),
        ({"harm": ["bleeds"]}, "bleeds"),
        ({"harm": ["bleed"], "harm_weight": [1, 2]}, "one --harm-weight"),
        ({"rule": "age"}, "should be like"),
        ({"rule": "height > 3"}, "takes covariates"),
        ({"rule": "sex > male"}, "= or !="),
        ({"score": "sex"}, "holds numbers"),
        ({"propensity": "age", "covariates": ["bmi"]}, "between 0 and 1"),
        ({"propensity": "other"}, "does not fit the arms"),
    ],
)
def test_faults_are_named(asked, message, tmp_path):
    table = TABLE[:600].assign(other=lambda rows: expit((60 - rows["age"]) / 20))
    with pytest.raises(InputError, match=message):
        analysed(table, tmp_path, **CURED | asked)


def test_further_outcomes_are_no_covariates(tmp_path):
    table = TABLE[["age", "sex", "drug", "score", "bleed", "sprain"]]
    cohort = cohort_of(table, tmp_path, covariates=[], harm=["bleed"], negative_control=["sprain"])
    assert list(cohort.X) == ["age", "sex"]
