"""The workflow's steps, called in one process."""

import re
from html import escape

import numpy as np
import pandas as pd
import pytest
from made_up_tables import SURVIVAL, handwriting, registry, settings_for
from scipy.special import expit

from tauforest.analysis import describe
from tauforest.analysis.effects import training_effects, write_effects
from tauforest.analysis.forests import compared_effects, fit_forest
from tauforest.analysis.markers import screen_markers
from tauforest.analysis.model_checks import model_checks
from tauforest.analysis.nuisances import Nuisances, fit_nuisances
from tauforest.analysis.results import Results, write_json
from tauforest.analysis.summary import summarise
from tauforest.report.analysis import SECTIONS, analysis_page, applications_section
from tauforest.report.analysis_figures import figures, save_figures
from tauforest.studies.applications import configured_analyses
from tauforest.tables.prepare import prepare
from tauforest.tables.settings import Settings

pytestmark = pytest.mark.filterwarnings("ignore::tauforest.DataWarning")
D = registry(600)


def analysed(settings, folder):
    cohort, steps = prepare(settings), folder / "steps"
    steps.mkdir()
    cohort.save(steps / "cohort.parquet")
    nuisances = fit_nuisances(cohort, settings)
    nuisances.save(steps / "nuisances.npz")
    forest = fit_forest(cohort, settings, nuisances)
    write_effects(training_effects(forest, cohort), folder / "effects.csv")
    write_json(summarise(forest, cohort, settings, nuisances), folder / "summary.json")
    write_json(screen_markers(cohort, settings, nuisances), steps / "markers.json")
    compared_effects(cohort, settings, nuisances).to_csv(steps / "compared.csv")
    return Results.load(folder)


def table(frame, folder, **changes):
    frame.to_csv(folder / "table.csv", index=False)
    return settings_for(folder / "table.csv", trees=50, **changes)


INTERVALS = D.assign(
    a=D["days"] // 60 * 60, b=(D["days"] // 60 * 60 + 60).where(D["died"] == 1), start=0.5, end=9e3
)
BETWEEN = {"outcome": None, "lower": "a", "upper": "b"}


@pytest.mark.parametrize(
    ("changes", "name", "words"),
    [
        ({}, "mean difference", "score is higher"),
        ({"family": "binomial", "outcome": "cured"}, "odds ratio", "(cured = 1) is higher"),
        ({"family": "poisson", "outcome": "visits", "exposure": "years"}, "rate ratio", "higher"),
        ({"family": "transformation"}, "shift in standard deviations", "score is higher"),
        (SURVIVAL | {"entry": "start"}, "hazard ratio", "(died = 1) is longer"),
        (BETWEEN | {"family": "weibull", "cutoff": "end"}, "hazard ratio", "is higher"),
    ],
    ids=["normal", "binomial", "poisson", "transformation", "cox", "intervals"],
)
def test_each_family_recovers_the_confounded_effect(changes, name, words, tmp_path):
    results = analysed(table(INTERVALS, tmp_path, **changes), tmp_path)
    summary, effect = results.summary, results.summary["average_effect"]
    assert abs(effect["estimate"] - 1) < 3 * effect["se"] < 0.75
    assert summary["crude_effect"]["upper"] < 1
    assert summary["named_effect"]["name"] == name and words in summary["headline"][0]
    assert (summary["named_effect"]["estimate"] < 0.6) == (name == "hazard ratio")
    assert escape(summary["headline"][0]) in analysis_page(results, {})


@pytest.mark.filterwarnings("ignore::tauforest.FitWarning")
def test_an_arm_without_events_gives_a_flagged_estimate_and_no_interval_in_words(tmp_path):
    frame = D[:200].assign(died=D["died"] * (1 - D["drug"]))
    summary = analysed(table(frame, tmp_path, **SURVIVAL), tmp_path).summary
    assert summary["average_effect"]["penalised"] and 0 < summary["named_effect"]["estimate"] < 0.1
    assert "(penalised)" in summary["headline"][0] and "interval" not in summary["headline"][0]


def test_awkward_names_stay_text_and_no_patient_is_shown(tmp_path):
    names = {"age": "<b>age", "bmi": "BMI [kg/m2] $x^$", "sex": "a_b%", "score": "=1+1"}
    frame = D.assign(drug=np.where(D["drug"], "_<i>A", "$B$"), key=[f"=P{i}Q" for i in D.index])
    frame.loc[frame["age"] > 80, "drug"], frame.loc[4, "score"] = "$B$", np.nan
    settings = table(
        frame.rename(columns=names),
        tmp_path,
        outcome="=1+1",
        covariates=list(names.values())[:3],
        treated="_<i>A",
        id="key",
    )
    results = analysed(settings, tmp_path)
    saved = save_figures(results, tmp_path / "figures")
    html = analysis_page(results, saved)
    text = re.sub(r'"data:image[^"]*"', "", html)
    assert "<b>" not in text and "<i>" not in text and not re.search(r"P\d+Q", text)
    assert "patients with &lt;b&gt;age above 80 were treated" in text
    assert re.findall("<h2>(.*)</h2>", text) == list(SECTIONS.values())
    assert html.count("<figcaption>") == len(saved) and not re.search("https?:", text)
    assert all(re.fullmatch(r"[a-z0-9-]+\.(png|pdf)", p.name) for p in tmp_path.glob("figures/*"))
    legend = next(figures(results))[1].legends[0]
    assert [label.get_text() for label in legend.texts] == ["_<i>A", "$B$"]

    effects = pd.read_csv(tmp_path / "effects.csv")
    assert list(effects)[:4] == ["row", "effect", "lower", "upper"]
    assert list(effects["row"]) == list(D.index + 1)
    assert list(effects.index[effects["effect"].isna()]) == [4]
    assert (effects["reason"][4], effects["id"][4]) == ("'=1+1 missing", "'=P4Q")
    assert set(effects["basis"].dropna()) == {"out of bag"}
    assert set(effects["overlap"][D["age"] > 80].dropna()) == {"no"}


def test_the_handwriting_application_runs_on_a_made_up_table(tmp_path):
    handwriting().to_csv(tmp_path / "made-up.csv", index=False)
    changes = {"file": str(tmp_path / "made-up.csv"), "trees": 50}
    entry = configured_analyses({"applications": {"als_handwriting": changes}})["als_handwriting"]
    results = analysed(Settings(**entry), tmp_path)
    assert list(results.cohort.X) == ["handwriting_0", "age", "sex", "height"]
    assert list(results.compared) == ["naive", "robinson"]
    assert results.compared["naive"].mean() > results.compared["robinson"].mean()  # the young
    saved = save_figures(results, tmp_path / "figures")
    papers = {"outcomes", "alluvial", "propensity", "compared-spread", "compared-dependence-1"}
    assert papers <= set(saved)
    assert applications_section([tmp_path], []).html.count("<figure>") == len(papers)


def checks_of(frame, folder, deviations=0.0, **changes):
    settings = table(frame, folder, **changes)
    known = Nuisances(np.full(len(frame), 0.5), np.zeros((len(frame), 2)))
    checks = model_checks(prepare(settings), settings, known, deviations)
    return {check["name"]: check for check in checks}


@pytest.mark.parametrize("proportional", [True, False])
def test_the_check_of_proportional_hazards(proportional, tmp_path):
    rng = np.random.default_rng(0)
    w, unit = rng.binomial(1, 0.5, len(D)), rng.exponential(size=len(D))
    days = np.where(w, 2 * unit if proportional else unit**2, unit)
    frame = D.assign(drug=w, days=days, died=1)
    check = checks_of(frame, tmp_path, **SURVIVAL)["proportional-hazards"]
    assert (check["p_value"] > 0.01) if proportional else (check["p_value"] < 1e-6)
    assert ("changes over time" in check["verdict"]) != proportional


def test_differences_between_patients_do_not_pass_for_a_change_over_time(tmp_path):
    frame, rng = registry(4000), np.random.default_rng(0)
    w, deviations = rng.binomial(1, 0.5, len(frame)), np.where(frame["sex"] == "male", 1.5, -1.5)
    days = rng.exponential(np.exp((1 + deviations) * (w - 0.5)))
    frame = frame.assign(drug=w, days=days, died=1)
    assert not checks_of(frame, tmp_path, deviations, **SURVIVAL)["proportional-hazards"]["concern"]


@pytest.mark.parametrize("proportional", [True, False])
def test_the_check_of_proportional_odds(proportional, tmp_path):
    rng = np.random.default_rng(0)
    w, noise = rng.binomial(1, 0.5, len(D)), rng.logistic(size=len(D))
    latent = noise + w if proportional else noise * (1 + 2 * w)
    frame = D.assign(drug=w, grade=np.digitize(latent, [-1.5, 0, 1.5]))
    check = checks_of(frame, tmp_path, family="ordinal", outcome="grade")["thresholds"]
    assert ("do not overlap" in check["verdict"]) != proportional
    odds = frame.groupby("drug")["grade"].agg(lambda g: (g > 1).sum() / (g <= 1).sum())
    assert check["effects"]["above 1"]["estimate"] == pytest.approx(np.log(odds[1] / odds[0]), 1e-4)


def test_kaplan_meier_with_delayed_entry_matches_its_definition():
    y = pd.DataFrame(
        {"time": D["days"], "event": D["died"], "entry": D["days"] * (D.index % 3) // 4}
    )
    weights, survival = D["years"].to_numpy(), 1.0
    for t, value in describe.kaplan_meier(y, weights).items():
        dying, at_risk = (y["time"] == t) & (y["event"] == 1), (y["entry"] < t) & (t <= y["time"])
        survival *= 1 - weights[dying].sum() / weights[at_risk].sum()
        assert value == pytest.approx(survival)
    assert survival < 0.5


def test_the_true_propensity_balances_the_confounder(tmp_path):
    frame = registry(5000)
    cohort = prepare(table(frame, tmp_path))
    before, after = describe.balance(cohort, expit((frame["age"].to_numpy() - 60) / 20)).loc["age"]
    arms = frame.groupby("drug")["age"]
    assert before == pytest.approx(arms.mean().diff()[1] / np.sqrt(arms.var().mean()))
    assert before > 0.7 and abs(after) < 0.06
