"""An analysis of stacked imputations, against the analyses of each on its own."""

import numpy as np
import pandas as pd
import pytest
from made_up_tables import COVARIATES, SURVIVAL, analysed, imputed, registry

import tauforest
from tauforest.cli import main
from tauforest.estimates.estimand import RULE, By, Contrast, Estimand, Group, Statistic

OPTIONS = SURVIVAL | {"imputation": ".imp", "better": "higher", "compare": ["naive"]}
STACK = imputed(registry(300), ["age", "sex"])


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("tauforest.report.document.save_plots", lambda plots, folder: {})
        return analysed(STACK, tmp_path_factory.mktemp("pooled"), **OPTIONS)


def by_hand(rows):
    estimates, errors = np.transpose(list(map(numbers, rows)))
    between = (1 + 1 / len(rows)) * estimates.var(ddof=1)
    return pytest.approx([estimates.mean(), np.sqrt(np.mean(errors**2) + between)])


def numbers(row):
    return [row["estimate"], row["se"]] if isinstance(row, dict) else [row.estimate, row.se]


def test_an_imputation_is_fitted_as_its_own_table_would_be(results):
    own = STACK[STACK[".imp"] == 2]
    y = own[["days", "died"]].set_axis(["time", "event"], axis=1)
    forest = tauforest.ModelForest("cox", n_estimators=50).fit(own[COVARIATES], y, own["drug"])
    expected = numbers(forest.average_effect().row())
    assert numbers(results.imputations[1].average) == pytest.approx(expected)


def test_the_summary_is_pooled_and_counts_patients(results):
    summary, each = results.summary, results.imputations
    assert summary["n_used"] == summary["n_rows"] == 300
    assert numbers(summary["average_effect"]) == by_hand([own.average for own in each])
    name = summary["measure"]
    assert numbers(summary["absolute_effects"][name]) == by_hand([own.absolute for own in each])
    assert numbers(summary["ranking"]["autoc"]) == by_hand(
        [own.summed_up(Statistic.AUTOC) for own in each]
    )
    assert summary["heterogeneity_p_value"] == results.forest.heterogeneity_test().p_value
    assert summary["e_value"] == pytest.approx(results.forest.e_value())
    assert summary["rule"] is None and summary["imputations"]["n"] == 3
    assert summary["imputations"]["imputed"] == {"age": 100, "sex": 100}
    assert summary["imputations"]["fmi"] == pytest.approx(results.forest.average_effect().fmi)


def test_the_other_results_are_those_of_all_imputations(results):
    each, measure = results.imputations, results.findings.measure
    assert np.allclose(results.compared, sum(own.compared for own in each) / 3)
    assert np.allclose(results.propensity, sum(own.propensity for own in each) / 3)
    ranking = results.forest.ranking("higher", measure.horizon)
    assert numbers(ranking.qini) == pytest.approx(numbers(results.summed_up(Statistic.QINI)))
    bias = np.mean([own.facts.sensitivity["age"]["bias"] for own in each])
    assert results.facts.sensitivity["age"]["tau"] == pytest.approx(results.average.estimate - bias)
    value = Estimand(Contrast(RULE), measure)
    assert numbers(results.table[value]) == by_hand([own.table[value] for own in each])


def test_all_imputations_have_the_same_subgroups(results):
    cuts = results.findings.subgroups["age"].cuts
    tables = [
        forest.subgroup_effects(np.digitize(own.cohort.X["age"], cuts, right=True))
        for forest, own in zip(results.forest.forests_, results.imputations, strict=True)
    ]
    effects = results.table.by_group(results.tau, Group(By.COVARIATE, "age"))
    assert len(effects) == 3
    for k, effect in enumerate(effects.values()):
        assert numbers(effect) == by_hand([table.loc[k] for table in tables])


def test_effects_have_a_row_for_each_patient(results):
    effects = pd.read_csv(results.folder / "effects.csv")
    assert effects["id"].tolist() == effects["row"].tolist() == list(range(1, 301))
    assert effects[["lower", "upper"]].T.to_numpy() == pytest.approx(
        np.array(results.forest.oob_interval())
    )
    assert effects["hazard_ratio_upper"].tolist() == pytest.approx(np.exp(-effects["lower"]))
    assert not {"rule", "score_treated"} & set(effects)


def test_the_report_says_what_was_done(results):
    html = (results.folder / "report.html").read_text(encoding="utf-8")
    for words in (
        "pooled over 3 imputations",
        "Missing information",
        "Barnard",
        "cannot be pooled",
    ):
        assert words in html
    assert "and not imputed" not in html
    baseline = pd.read_csv(results.folder / "tables/baseline.csv", index_col=0).iloc[:, :2]
    assert sum(int(cell.split()[0]) for cell in baseline.loc["age: missing"]) == 100


def test_the_saved_model_predicts_pooled_effects_and_is_not_validated(results, tmp_path, capsys):
    new, model = registry(20, seed=1), str(results.folder / "model.tauforest")
    new.to_csv(file := tmp_path / "new.csv", index=False)
    assert main(["predict", model, str(file), "--out", str(tmp_path / "out.csv")]) == 0
    found = pd.read_csv(tmp_path / "out.csv")
    horizon = float(found["measure"][0].split()[-1])
    expected = results.forest.predict_difference(new[COVARIATES], horizon)
    assert found["difference_lower"].tolist() == pytest.approx(expected["lower"].tolist())
    assert found["upper"].tolist() == pytest.approx(results.forest.predict_interval(new)[1])
    assert main(["validate", model, str(file), "--out", str(tmp_path / "check")]) == 1
    assert "--imputation" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("columns", "options"),
    [
        (["days", "died"], SURVIVAL | {"family": "weibull"}),
        (["cured"], {"family": "binomial", "outcome": "cured"}),
        (["grade"], {"family": "ordinal", "outcome": "grade", "levels": ["low", "medium", "high"]}),
    ],
)
def test_an_imputed_outcome_is_pooled_on_one_scale(columns, options, tmp_path, without_figures):
    stack = imputed(registry(200), columns, m=2)
    results = analysed(stack, tmp_path, imputation=".imp", **options)
    assert results.summary["n_used"] == 200
    for estimand in (results.tau.but(statistic=Statistic.CRUDE), results.difference):
        each = [own.table[estimand] for own in results.imputations]
        assert numbers(results.table[estimand]) == by_hand(each)


def test_a_strong_interaction_is_found_but_no_imputation_s_rule_is_given(tmp_path, without_figures):
    table = registry(400)
    table["score"] += table["drug"] * np.where(table["age"] > 60, 1, -2)
    results = analysed(imputed(table, ["sex"], m=2), tmp_path, imputation=".imp", better="higher")
    assert results.relative(Statistic.HETEROGENEITY_TEST).p_value < 0.001
    assert all(own.findings.rule.is_selective for own in results.imputations)
    assert "in 2 of the 2 imputations" in results.summary["headline"][-1]
    assert "Treat if" not in (tmp_path / "report.html").read_text(encoding="utf-8")
    assert "rule" not in pd.read_csv(tmp_path / "effects.csv")
