"""One population for all of a report's absolute effects, from a made-up table."""

import re

import numpy as np
import pandas as pd
import pytest
from made_up_tables import COVARIATES, analysed, imputed, registry, three_arms
from scipy.special import expit

from tauforest import InputError
from tauforest.analysis.balance import balance_tables
from tauforest.analysis.of_a_forest import results_of
from tauforest.estimates.estimand import By

pytestmark = pytest.mark.usefixtures("without_figures")


def effect(age):
    return (age - 57) / 10


TABLE, RNG = registry(2500), np.random.default_rng(7)
TABLE["score"] += TABLE["drug"] * (effect(TABLE["age"]) - 1)
TABLE["bleed"] = RNG.binomial(1, 0.1 + 0.4 * TABLE["drug"] * (TABLE["age"] > 60))
CHANCE = expit((TABLE["age"] - 60) / 20)
OTHER = registry(3000, seed=1).query("age < 55 or bmi > 30")[COVARIATES]
ASKED = {"better": "higher", "harm": ["bleed"], "harm_weight": [1], "rule": "age > 70"}
#: The ages of each population, and what each of those patients counts for.
POPULATIONS = {
    "treated": (TABLE["age"], TABLE["drug"]),
    "control": (TABLE["age"], 1 - TABLE["drug"]),
    "overlap": (TABLE["age"], CHANCE * (1 - CHANCE)),
    "another table": (OTHER["age"], None),
}


@pytest.mark.parametrize("name", POPULATIONS)
def test_effects_harms_and_rules_are_all_of_the_target(name, tmp_path):
    results = analysed(TABLE, tmp_path, **ASKED, target=OTHER if "table" in name else name)
    (age, weight), rows = POPULATIONS[name], results.estimates
    rows = rows[rows["measure"].isin(["difference in mean", "difference in risk"])]
    assert set(rows["population"]) >= {name}
    rows = rows[rows["population"] == name].set_index(["outcome", "contrast", "group"]).sort_index()
    net = effect(age) - 0.4 * (age > 60)
    truths = {
        ("score", "drug = 1 vs drug = 0"): effect(age),
        ("bleed", "drug = 1 vs drug = 0"): 0.4 * (age > 60),
        ("score, net of harms", "given rule vs drug = 0"): net * (age > 70),
        ("score, net of harms", "rule vs drug = 0"): net.clip(lower=0),
    }
    for key, values in truths.items():
        found = rows.loc[(*key, "all")]
        assert abs(found["estimate"] - np.average(values, weights=weight)) < 3 * found["se"] < 0.25
    halves = rows.loc["score", "drug = 1 vs drug = 0"].filter(like="sex: ", axis=0)["estimate"]
    assert halves.mean() == pytest.approx(results.absolute.estimate, abs=0.15)
    rule = results.forest.treatment_rule("higher", harm_weights=[1])
    picked = rule.predict(OTHER if weight is None else TABLE)
    share = np.average(picked, weights=weight)
    assert results.findings.rule.shares[1] == pytest.approx(share, abs=0.02)
    assert balance_tables(results)[0].loc["age", "after"] == pytest.approx(0, abs=0.1)


def test_a_table_s_weights_count_as_copies_of_its_rows_would(tmp_path):
    other, table = registry(600, seed=1)[COVARIATES], TABLE.assign(weight=1)
    other["weight"] = np.where(other["age"] > 70, 8, 1)
    found = analysed(table, tmp_path, target=other, weights="weight").absolute
    truth = np.average(effect(other["age"]), weights=other["weight"])
    assert abs(found.estimate - truth) < 3 * found.se < (truth - effect(other["age"]).mean()) / 2


@pytest.mark.parametrize("other", [OTHER, OTHER.assign(hospital="elsewhere")])
def test_a_target_need_not_be_of_the_study_s_hospitals(other, tmp_path):
    table = TABLE.assign(hospital=[f"H{row % 30}" for row in range(len(TABLE))])
    results = analysed(table, tmp_path, target=other, cluster="hospital", adjust_for_cluster=True)
    assert results.forest.fit_.study.cluster_covariate == "hospital"
    found = results.absolute
    assert abs(found.estimate - effect(other["age"]).mean()) < 3 * found.se < 0.3


def test_the_first_screen_describes_the_target_s_patients(tmp_path):
    older = registry(3000, seed=1).query("age > 60")[COVARIATES]
    results = analysed(TABLE, tmp_path, target=older, better="higher")
    text = " ".join(results.summary["headline"])
    high, low = map(int, re.search(r"age \(median (\d+) against (\d+)", text).groups())
    assert [low, high] == pytest.approx(older["age"].quantile([1 / 8, 7 / 8]).tolist(), abs=3)
    assert all("difference" not in row for row in results.facts.sensitivity.values())


def test_the_treated_without_counterparts_are_counted(tmp_path):
    table = TABLE.assign(drug=TABLE["drug"].mask(TABLE["age"] > 80, 1))
    results = analysed(table, tmp_path, target="treated")
    (covered, size), treated = results.findings.covered, table.query("drug == 1")
    assert size == len(treated) and covered == pytest.approx(sum(treated["age"] <= 80), abs=10)
    assert f"of the {size:,} patients who had" in results.summary["headline"][0]
    assert "no counterparts" in results.summary["warnings"][0]
    assert results_of(results.forest).absolute.estimate == results.absolute.estimate


def test_the_library_values_a_rule_in_another_table(tmp_path):
    forest = analysed(TABLE, tmp_path).forest
    here, there = (forest.treatment_rule("higher", target=target) for target in ("all", OTHER))
    found = there.value.loc["rule - treat none"]
    assert there.sentences == here.sentences
    assert abs(found["estimate"] - effect(OTHER["age"]).clip(lower=0).mean()) < 3 * found["se"]
    assert here.value.loc["rule - treat none", "estimate"] > found["upper"]


def test_a_modifier_s_curve_spans_the_other_table_s_patients(tmp_path):
    older = registry(3000, seed=1).query("age > 60")[COVARIATES]
    table = analysed(TABLE, tmp_path, target=older, modifiers=["age"]).table
    curve = {
        key.group.low: answer
        for key, answer in table.items()
        if key.measure and key.group and key.group.by is By.MODIFIER and key.group.level
    }
    assert len(curve) > 5 and min(curve) >= 60
    assert all(abs(found.estimate - effect(age)) < 3 * found.se < 1 for age, found in curve.items())


def test_imputations_pool_a_harm_in_the_target(tmp_path):
    stack = imputed(TABLE[:900], ["bmi"], m=2)
    results = analysed(stack, tmp_path, **ASKED, target="treated", imputation=".imp", id=".id")
    found = results.estimates.query("outcome == 'bleed' and measure == 'difference in risk'").iloc[
        0
    ]
    truth = 0.4 * (TABLE[:900].query("drug == 1")["age"] > 60).mean()
    assert abs(found["estimate"] - truth) < 3 * found["se"] < 0.12
    patients = pd.read_csv(tmp_path / "effects.csv")
    assert (patients["harm_1_lower"] < patients["harm_1"]).all()


@pytest.mark.parametrize(
    ("target", "message"),
    [
        ("treatd", "all, treated, control, overlap or a file"),
        (OTHER.drop(columns="bmi"), "In the file of --target: .*bmi"),
        (OTHER.assign(bmi=np.nan), "No patient has a value of 'bmi'"),
        (OTHER.assign(sex="other"), "which the model has not seen"),
    ],
)
def test_faults_are_named_before_any_fit(target, message, tmp_path):
    with pytest.raises(InputError, match=message):
        analysed(TABLE, tmp_path / "out", target=target)
    assert not (tmp_path / "out").exists()


def test_several_arms_have_no_one_set_of_treated_patients(tmp_path):
    with pytest.raises(InputError, match="is for two arms"):
        analysed(three_arms(), tmp_path, control="usual care", target="treated")
