"""`tauforest.pool`, against mice, against simulated truth, and on a forest's own answers."""

import inspect
import json
import math
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from made_up_tables import COVARIATES, registry
from sklearn.base import clone

import tauforest
from tauforest import InputError, ModelForest, NotEstimable, pool
from tauforest.families.scales import EffectScale
from tauforest.inference.estimate import Estimate, estimate_table
from tauforest.inference.heterogeneity import joint_test
from tauforest.inference.pooling import pool_p_values
from tauforest.learners.terms import TREND
from tauforest.pooled.forest import PooledForest

R = json.loads(Path(__file__).with_suffix(".json").with_stem("pooling").read_text())


@pytest.mark.parametrize("case", R["pool"])
def test_estimates_and_tables_equal_mice(case):
    df, expected = float(case["complete_df"]), pd.DataFrame(case["pooled"])
    terms = [
        [Estimate(*pair, df) for pair in zip(*term, strict=True)]
        for term in zip(case["estimates"], case["errors"], strict=True)
    ]
    found = pd.DataFrame([{key: getattr(pool(term), key) for key in expected} for term in terms])
    pd.testing.assert_frame_equal(found, expected, rtol=1e-10)
    table = pool([estimate_table(dict(enumerate(fit)), "term") for fit in zip(*terms, strict=True)])
    assert table.to_numpy() == pytest.approx(expected[table.columns].to_numpy(), rel=1e-6)


@pytest.mark.parametrize("case", R["d2"])
def test_p_values_equal_mitml(case):
    assert pool_p_values(case["p_values"], case["k"]) == pytest.approx(case["pooled"], rel=1e-8)


def test_the_pooled_test_holds_its_level_where_each_imputation_s_does_not():
    """20 null slopes, each with 30% of its information missing."""
    random, between, runs, pooled, single = np.random.default_rng(0), 0.3 / 0.7, 200, 0, 0
    for _ in range(runs):
        t = random.normal(0, math.sqrt(1 + between), 20)
        imputed = t + random.normal(0, math.sqrt(between), (10, 20))
        tests = [joint_test({(TREND, j): (own[j], 500) for j in range(20)}) for own in imputed]
        pooled += pool(tests).p_value < 0.05
        single += np.median([test.p_value for test in tests]) < 0.05
    assert 0.01 < pooled / runs < 0.09 and single / runs > 0.25


def test_scale_estimand_and_level_are_kept_and_must_agree():
    one = Estimate(0.5, 0.1, 99, 0.9, estimand="Words.", scale=EffectScale("odds ratio", True))
    pooled = pool([one, replace(one, estimate=0.7)])
    assert (pooled.scale, pooled.estimand, pooled.level) == (one.scale, "Words.", 0.9)
    assert "odds ratio 1.82" in repr(pooled) and "2 imputations" in repr(pooled)
    for change in [{"scale": None}, {"estimand": "Other."}, {"level": 0.95}]:
        with pytest.raises(InputError, match="differ in their scale, estimand or level"):
            pool([one, replace(one, **change)])


def test_an_imputation_without_limits_or_an_estimate_is_not_dropped():
    plain = Estimate(0.5, 0.1, 99)
    for odd in [replace(plain, penalised=True), replace(plain, df=0.5)]:
        assert pool([plain, odd, plain]).upper == math.inf
        tables = [estimate_table({"a": each}, "group") for each in (plain, odd)]
        assert pool(tables).loc["a", "lower"] == -math.inf
    assert math.isnan(pool([plain, Estimate(math.nan, math.nan, 1)]).estimate)


@pytest.mark.parametrize(
    ("answers", "words"),
    [
        ([Estimate(1, 1, 9)], "two or more"),
        (Estimate(1, 1, 9), "two or more"),
        ([0.01, 0.2], "not: float"),
        ([pd.DataFrame({"a": [1]})] * 2, "no estimate with a lower"),
        ([estimate_table({k: Estimate(1, 1, 9)}, "group") for k in "ab"], "differ in their rows"),
        ([estimate_table({1: Estimate(1, 1, 900, 0.9)}, "group")] * 2, "level="),
        ([estimate_table({1: Estimate(1, 1, 900, 0.99)}, "group")] * 2, "level="),
    ],
)
def test_what_cannot_be_pooled_is_refused(answers, words):
    with pytest.raises(InputError, match=words):
        pool(answers)


@pytest.fixture(scope="module")
def forests():
    table, fits = registry(300), []
    table["ward"] = np.random.default_rng(0).choice(list("abc"), 300)
    for k in range(3):
        age = table["age"].mask(
            table.index % 3 == 0, np.random.default_rng(k).integers(30, 91, 300)
        )
        X = table[[*COVARIATES, "ward"]].assign(age=age)
        y = table[["days", "died"]].set_axis(["time", "event"], axis=1)
        fits.append(ModelForest("cox", n_estimators=30).fit(X, y, table["drug"]))
    return fits, X


def test_a_forest_s_tables_pool_as_their_estimates_do(forests):
    (fits, X), pooled = forests, pool(forests[0])
    overall = pooled.average_effect(level=0.9)
    everyone = pooled.subgroup_effects(np.zeros(300), 0.9).iloc[0]
    assert everyone[list(overall.row())].tolist() == pytest.approx(list(overall.row().values()))
    assert overall.se > np.mean([fit.average_effect().se for fit in fits]) and everyone["n"] == 300

    table = pooled.absolute_effects(300, by=X["ward"])
    own = [fit.absolute_effects(300, by=X["ward"]) for fit in fits]
    for measure in table.index.levels[0]:
        p_values = [each.loc[measure, "interaction_p_value"].iloc[0] for each in own]
        assert set(table.loc[measure, "interaction_p_value"]) == {pool_p_values(p_values, 2)}
    survival = table.loc["survival at 300"]
    assert survival["nnt"].tolist() == pytest.approx(1 / survival["estimate"].abs())

    risk = pooled.risk_groups(2, 300)
    assert risk["hazard_ratio_lower"].tolist() == pytest.approx(np.exp(-risk["tau_upper"]))


def test_patients_limits_follow_rubin_s_rules(forests):
    fits, X = forests
    tau = [fit.predict(X[:1])[0] for fit in fits]
    se = [np.diff(fit.predict_interval(X[:1]), axis=0).item() / 2 / 1.959964 for fit in fits]
    expected = pool([Estimate(*pair, math.inf) for pair in zip(tau, se, strict=True)])
    limits = np.ravel(pool(fits).predict_interval(X[:1]))
    assert limits == pytest.approx([expected.lower, expected.upper])


def test_identical_imputations_give_the_answers_of_one(forests):
    one, X = forests[0][0], forests[1]
    same = pool([one] * 3)
    pd.testing.assert_frame_equal(same.predict_difference(X, 300), one.predict_difference(X, 300))
    curves = (forest.survival_curves([100, 300]) for forest in (same, one))
    pd.testing.assert_frame_equal(*curves, rtol=1e-3)  # Barnard and Rubin's rule costs 2 df
    assert same.heterogeneity_test().p_value == pytest.approx(
        one.heterogeneity_test().p_value, rel=0.02
    )


def test_a_slope_keeps_its_name_and_sign_from_one_imputation_to_the_next():
    """Rounding errors alone can turn a curve over, or reorder two levels that are as common."""
    table, tests = registry(300), []
    for k in range(4):
        ward = np.repeat(list("abc"), np.roll([99, 100, 101], k))
        X = table[COVARIATES].assign(ward=ward, bmi=table["bmi"].mask(table.index == k, 26.0))
        forest = ModelForest(n_estimators=10).fit(X, table["score"], table["drug"])
        tests.append(forest.heterogeneity_test())
    t = pd.DataFrame([{str(key): t for key, (t, _) in test.slopes.items()} for test in tests])
    assert t.notna().all(axis=None) and (t.max() - t.min()).max() < 0.7


def test_a_pooled_forest_is_saved_whole_and_refuses_what_does_not_pool(forests, tmp_path):
    pooled, X = pool(forests[0]), forests[1]
    pooled.save(tmp_path / "model")
    loaded = tauforest.load(tmp_path / "model")
    assert np.array_equal(loaded.predict_interval(X), pooled.predict_interval(X))
    assert loaded.average_effect() == pooled.average_effect()
    for name in ("treatment_rule", "validate", "doubly_robust_scores"):
        with pytest.raises(NotEstimable, match="imputation"):
            getattr(loaded, name)()


def test_a_pooled_forest_takes_the_arguments_of_a_forest():
    methods = {name for name, _ in inspect.getmembers(ModelForest, inspect.isfunction)}
    of_fitting = {
        "fit",
        "fit_study",
        "validate_study",
        "restore",
        "get_metadata_routing",
        "get_params",
    }
    refused = {"treatment_rule", "validate", "score", "doubly_robust_scores", "plot", "report"}
    for name in methods - of_fitting - refused:
        if not name.startswith(("_", "set_")):
            ours, theirs = (
                inspect.signature(getattr(k, name)) for k in (PooledForest, ModelForest)
            )
            assert ours.parameters == theirs.parameters, name


@pytest.mark.filterwarnings("ignore::tauforest.DataWarning")
@pytest.mark.parametrize(
    "labels",
    [
        ["n_0", "n_1", "n_2"],
        ["lower", "estimate", "upper"],
        ["n", "events_a", "interaction_p_value"],
    ],
)
def test_labels_do_not_change_how_answers_are_pooled(labels):
    random = np.random.default_rng(0)
    x, arm = random.normal(size=(240, 3)), np.arange(240) % 3
    level = np.digitize(x[:, 0] + 0.5 * arm + random.logistic(size=240), [0, 1.5])
    random_order = random.permutation(240)
    imputations = [x + 0.2 * random.normal(size=x.shape) for _ in range(2)]

    def answers(names):
        y, arms = (pd.Categorical.from_codes(k, names, ordered=True) for k in (level, arm))
        tables = [pd.DataFrame(values, columns=names) for values in imputations]
        forest, pair = ModelForest("ordinal", n_estimators=5), {"arm": names[2], "versus": names[1]}
        pooled = pool([clone(forest).fit(X, y, arms, control=names[0]) for X in tables])
        return [
            *pooled.predict_outcomes(tables[0], **pair),
            pooled.average_effects(),
            pooled.absolute_effects(by=arms[random_order], **pair),
            pooled.covariate_strength(),
            pooled.sensitivity(**pair),
            pooled.oob_interval(**pair),
        ]

    labelled, plain = answers(labels), answers(["a", "b", "c"])
    assert labelled[0].sum(axis=1).to_numpy() == pytest.approx(1) and labelled[0].min(axis=None) > 0
    for ours, theirs in zip(labelled, plain, strict=True):
        np.testing.assert_allclose(np.array(ours, float), np.array(theirs, float))


def test_a_pooled_forest_gives_the_limits_of_any_two_arms():
    table = registry(240)
    forest = ModelForest(n_estimators=5)
    forest.fit(table[COVARIATES], table["score"], np.tile(list("abc"), 80), control="a")
    for pair in ({}, {"arm": "c"}, {"arm": "c", "versus": "b"}):
        limits = pool([forest, forest]).oob_interval(0.9, **pair)
        np.testing.assert_allclose(limits, forest.oob_interval(0.9, **pair))
