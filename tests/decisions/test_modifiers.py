"""Effects given a few named modifiers, in made-up cohorts."""

import numpy as np
import pandas as pd
import pytest
from made_up_tables import SURVIVAL, analysed, dosed, imputed, registry, three_arms, two_causes
from scipy.special import expit

import tauforest
from tauforest import InputError, ModelForest
from tauforest.cli import main

pytestmark = [
    pytest.mark.filterwarnings("ignore::tauforest.DataWarning"),
    pytest.mark.usefixtures("without_figures"),
]
RNG = np.random.default_rng(0)
X = pd.DataFrame(RNG.normal(size=(3000, 3)), columns=["a", "b", "c"])
X["b"] = 0.6 * X["a"] + 0.8 * X["b"]
W = RNG.binomial(1, expit(0.8 * X["b"]))
#: b confounds and modifies, so given a alone the effect is 1 + a + E[b | a] = 1 + 1.6 a.
Y = 2 * X["b"] + W * (1 + X["a"] + X["b"]) + RNG.normal(size=len(X))
NEW = pd.DataFrame({"a": [-1.0, 0, 1]})


@pytest.fixture(scope="module")
def forest(tmp_path_factory):
    path = tmp_path_factory.mktemp("modifiers") / "model"
    ModelForest(n_estimators=50).fit(X, Y, W, modifiers=["a"]).save(path)
    return tauforest.load(path)


def test_effects_are_means_over_the_other_covariates_and_free_of_their_confounding(forest):
    found, truth = forest.predict_difference(NEW), 1 + 1.6 * NEW["a"]
    assert (found["lower"] < truth).all() and (truth < found["upper"]).all()
    assert (found["upper"] - found["lower"]).max() < 0.5
    assert found["control"].tolist() == pytest.approx((1.2 * NEW["a"]).tolist(), abs=0.15)
    assert forest.predict(NEW) == pytest.approx(truth, abs=0.2)
    assert np.corrcoef(forest.oob_effect_, X["a"])[0, 1] > 0.98


def test_other_columns_are_not_needed_and_change_nothing(forest):
    rows = X[:5]
    for given in (rows[["a"]], rows.assign(b=99), rows.to_numpy(), rows[["a"]].to_numpy()):
        assert forest.predict(given) == pytest.approx(forest.predict(rows))
    assert forest.modifiers_ == forest.treatment_rule("higher").variables == ["a"]


def test_the_test_and_the_ranking_look_along_the_modifiers_alone(forest):
    other = ModelForest(n_estimators=50).fit(X, Y, W, modifiers="c")
    assert forest.heterogeneity_test().p_value < 1e-10 and other.heterogeneity_test().p_value > 0.01
    assert forest.ranking("higher").autoc.lower > 0.5 > other.ranking("higher").autoc.upper


def test_each_modifier_has_a_trend_and_a_curve(forest):
    rows = forest.estimates().query("measure.str.contains('difference in mean')")
    trend = rows[rows["measure"].str.startswith("trend")].iloc[0]
    assert abs(trend["estimate"] - 1.6) < 3 * trend["se"] < 0.3
    curve = rows[rows["group"].str.startswith("modifier a: ")]
    truth = 1 + 1.6 * curve["group"].str.removeprefix("modifier a: ").astype(float)
    assert len(curve) == 10 and (abs(curve["estimate"] - truth) < 3 * curve["se"]).all()


def test_a_curve_follows_a_bend():
    y = W * 2 * X["a"].abs() + X["b"] + np.random.default_rng(1).normal(size=len(X))
    forest = ModelForest(n_estimators=50).fit(X, y, W, modifiers=["a", "c"])
    assert forest.predict(NEW.assign(c=0)) == pytest.approx([2, 0, 2], abs=0.45)


def test_survival_given_a_modifier_is_the_mean_of_the_true_curves():
    table, truth = two_causes(3000, on_relapse=lambda age: -1.0 * (age > 60))
    y = pd.DataFrame({"time": table["days"], "event": table["status"].replace("well", "censored")})
    forest = ModelForest("cox", n_estimators=50)
    forest.fit(table[["age", "bmi", "sex"]], y, table["drug"], cause="relapse", modifiers=["age"])
    ages = pd.DataFrame({"age": [42, 78]})
    expected = [truth[(table["age"] - age).abs() < 4].mean().to_numpy() for age in ages["age"]]
    found = forest.predict_difference(ages, 365)[["control", "treated"]].to_numpy()
    assert found == pytest.approx(np.array(expected), abs=0.06)
    assert forest.predict_outcomes(ages, [365, 100])[1][365].tolist() == pytest.approx(found[:, 1])
    curves = forest.predict_curves(ages)[["control", "treated"]]
    assert (curves.groupby("row").diff().dropna() >= 0).all(axis=None)


def test_a_dose_and_an_ordinal_outcome():
    table = dosed(1500)
    covariates, women = table[["age", "bmi", "sex"]], pd.DataFrame({"sex": ["female"]})
    forest = ModelForest(n_estimators=50)
    forest.fit(covariates, table["score"], dose=table["mg"], modifiers=["sex"])
    found = forest.predict_difference(women, arm=70, versus=20).iloc[0]
    assert 0.7 < found["lower"] < 1 < found["upper"] < 1.3
    table = three_arms(1500)
    forest = ModelForest("ordinal", n_estimators=50)
    forest.fit(covariates, table["grade"], table["drug"], control="usual care", modifiers=["sex"])
    assert forest.predict(women)[0] == pytest.approx([2, 0.5], abs=0.4)
    shares = forest.predict_outcomes(women, arm="surgery")[1].iloc[0]
    at_least = forest.predict_difference(women, at_least=2, arm="surgery")["treated"].iloc[0]
    assert (shares.sum(), shares[2:].sum()) == pytest.approx((1, at_least))


def test_the_command_predicts_from_the_modifiers_alone(tmp_path):
    table = three_arms(900).query("drug != 'tablets'")
    asked = {"treated": "surgery", "modifiers": ["sex", "age"], "better": "higher"}
    results = analysed(table, tmp_path / "out", **asked)
    assert list(results.findings.subgroups) == ["sex", "age"]
    new, out = tmp_path / "new.csv", tmp_path / "effects.csv"
    new.write_text("sex,age\nfemale,60\nmale,60\n")
    main(["predict", str(results.folder / "model.tauforest"), str(new), "--out", str(out)])
    assert pd.read_csv(out)["difference"].tolist() == pytest.approx([2, -1], abs=0.35)
    assert pd.read_csv(out)["rule"].tolist() == ["treat", "do not treat"]


def test_imputations_share_the_points_of_a_curve(tmp_path):
    asked = {"imputation": ".imp", "id": ".id", "modifiers": ["age"]}
    rows = analysed(imputed(registry(400), m=2), tmp_path, **SURVIVAL, **asked).estimates
    curve = rows[
        rows["group"].str.startswith("modifier age: ") & (rows["measure"] == "hazard ratio")
    ]
    assert len(curve) == 10 and (curve["upper"] > curve["lower"]).all()


def test_a_modifier_must_be_a_covariate(tmp_path):
    with pytest.raises(InputError, match="a modifier must be"):
        ModelForest().fit(X, Y, W, modifiers=["d"])
    with pytest.raises(InputError, match="--modifiers takes covariates"):
        analysed(registry(), tmp_path, modifiers=["years"])
