"""Analyses of made-up tables with known effects."""

import re
from html import escape

import numpy as np
import pandas as pd
import pytest
from made_up_tables import COVARIATES, SURVIVAL, analysed, handwriting, registry

from tauforest import InputError, ModelForest, NotEstimable, analyze
from tauforest.analysis.balance import balance_tables
from tauforest.report.analysis import analysis_page, applications_section
from tauforest.report.analysis_figures import figures
from tauforest.studies.applications import APPLICATIONS

D = registry(600)
INTERVALS = D.assign(
    a=D["days"] // 60 * 60, b=(D["days"] // 60 * 60 + 60).where(D["died"] == 1), start=0.5, end=9e3
)
BETWEEN = {"outcome": None, "lower": "a", "upper": "b"}


@pytest.mark.parametrize(
    ("changes", "name", "words"),
    [
        ({}, "mean difference", "mean score"),
        ({"family": "binomial", "outcome": "cured"}, "odds ratio", "the event (cured = 1)"),
        ({"family": "poisson", "outcome": "visits", "exposure": "years"}, "rate ratio", "per unit"),
        ({"family": "transformation"}, "shift in standard deviations", "mean score"),
        (SURVIVAL | {"entry": "start"}, "hazard ratio", "(died = 1) at time 500"),
        (BETWEEN | {"family": "weibull", "cutoff": "end"}, "hazard ratio", "between a and b"),
    ],
    ids=["normal", "binomial", "poisson", "transformation", "cox", "intervals"],
)
def test_each_family_recovers_the_confounded_effect(
    changes, name, words, tmp_path, without_figures
):
    results = analysed(INTERVALS, tmp_path, **changes)
    summary, effect = results.summary, results.summary["average_effect"]
    assert abs(effect["estimate"] - 1) < 3 * effect["se"] < 0.75
    assert summary["crude_effect"]["upper"] < 1
    assert summary["named_effect"]["name"] == name and words in summary["headline"][0]
    assert (summary["named_effect"]["estimate"] < 0.6) == (name == "hazard ratio")
    assert escape(summary["headline"][0]) in analysis_page(results, {})


def test_an_arm_without_events_gives_a_flagged_estimate_and_no_interval_in_words(tmp_path):
    frame = D[:200].assign(died=D["died"] * (1 - D["drug"]))
    summary = analysed(frame, tmp_path, **SURVIVAL).summary
    assert summary["average_effect"]["penalised"] and 0 < summary["named_effect"]["estimate"] < 0.1
    assert "(penalised)" in summary["headline"][2] and "interval" not in summary["headline"][2]


def test_awkward_names_stay_text_and_no_patient_is_shown(tmp_path):
    names = {"age": "<b>age", "bmi": "BMI [kg/m2] $x^$", "sex": "@a_b%", "score": "=1+1"}
    frame = D.assign(drug=np.where(D["drug"], "_<i>A", "$B$"), key=[f"=P{i}Q" for i in D.index])
    frame.loc[frame["age"] > 80, "drug"], frame.loc[4, "score"] = "$B$", np.nan
    results = analysed(
        frame.rename(columns=names),
        tmp_path,
        outcome="=1+1",
        covariates=list(names.values())[:3],
        treated="_<i>A",
        id="key",
    )
    saved, html = list(tmp_path.glob("figures/*.png")), (tmp_path / "report.html").read_text()
    text = re.sub(r'"data:image[^"]*"', "", html)
    assert "<b>" not in text and "<i>" not in text and not re.search(r"P\d+Q", text)
    assert "patients with &lt;b&gt;age above 80 got _&lt;i&gt;A" in text
    assert html.count("<figcaption>") == len(saved) and not re.search("https?:", text)
    assert all(re.fullmatch(r"[a-z0-9-]+\.(png|pdf)", p.name) for p in tmp_path.glob("figures/*"))
    legend = dict(figures(results))["outcomes"].legends[0]
    assert [label.get_text() for label in legend.texts] == ["_<i>A", "$B$"]

    for path in tmp_path.glob("tables/*.csv"):
        cells = pd.read_csv(path, header=None, dtype=str).stack().dropna()
        assert not cells.str.match(r"[=+@]|-(?![\d.e-]+$)").any(), path.name

    effects = pd.read_csv(tmp_path / "effects.csv")
    assert list(effects)[:4] == ["row", "effect", "lower", "upper"]
    assert list(effects["row"]) == list(D.index + 1)
    assert list(effects.index[effects["effect"].isna()]) == [4]
    assert (effects["reason"][4], effects["id"][4]) == ("'=1+1 missing", "'=P4Q")
    assert set(effects["basis"].dropna()) == {"out of bag"}
    assert set(effects["overlap"][D["age"] > 80].dropna()) == {"no"}


def test_the_handwriting_application_runs_on_a_made_up_table(tmp_path):
    results = analyze(handwriting(), tmp_path, trees=50, cores=1, **APPLICATIONS["als_handwriting"])
    assert list(results.cohort.X) == ["handwriting_0", "age", "sex", "height"]
    assert list(results.compared) == ["naive", "robinson"]
    assert results.compared["naive"].mean() > results.compared["robinson"].mean()  # the young
    saved = [path.stem for path in tmp_path.glob("figures/*")]
    papers = {"outcomes", "alluvial", "propensity", "compared-spread", "compared-dependence-1"}
    assert papers <= set(saved)
    assert applications_section([tmp_path], []).html.count("<figure") == len(papers)


@pytest.mark.filterwarnings("ignore::tauforest.DataWarning")
def test_a_table_gives_what_the_library_gives(tmp_path, without_figures):
    results = analysed(D, tmp_path, compare=["robinson_w", "robinson"])
    for method, effects in results.compared.assign(calibrated=results.effects).items():
        forest = ModelForest(method=method, n_estimators=50)
        forest.fit(D[COVARIATES], D["score"], D["drug"])
        np.testing.assert_allclose(effects, forest.oob_effect_, rtol=1e-6)


def test_competing_events_give_a_hazard_ratio_but_no_survival(tmp_path):
    frame = D.assign(died=D["died"] * (1 + D.index % 2))
    results = analysed(frame, tmp_path, **SURVIVAL, event_value=1)
    summary = results.summary
    assert summary["named_effect"]["upper"] < 1 and not summary["absolute_effects"]
    assert "competing events" in summary["no_absolute_effects"]
    assert not [path for path in tmp_path.glob("figures/*") if re.search("kaplan|surv", path.name)]
    assert "difference" not in pd.read_csv(tmp_path / "effects.csv")


def test_balance_is_that_of_the_rows_and_weights_behind_the_absolute_effects(
    tmp_path, without_figures
):
    frame = D.assign(drug=D["drug"] * (D["age"] <= 80), w=1 + D.index % 3)
    results = analysed(frame, tmp_path, weights="w")
    chance, treated = results.forest.propensity_, frame["drug"] == 1
    weight = frame["w"] * (frame["age"] <= 80) / np.where(treated, chance, 1 - chance)
    weight *= results.forest.overlap_.supported

    def gap(weight):
        means = [np.average(frame["age"][arm], weights=weight[arm]) for arm in (treated, ~treated)]
        return means[0] - means[1]

    before, after = balance_tables(results)[0].loc["age", ["before", "after"]]
    assert after / before == pytest.approx(gap(weight) / gap(frame["w"]))
    assert results.summary["effective_sample_size"]["all"] == round(1200**2 / 2800)


def test_estimates_without_an_interval_are_worded_and_drawn_as_such(tmp_path, monkeypatch):
    monkeypatch.setattr("tauforest.inference.estimate.half_width", lambda level, df: np.inf)
    results = analysed(D[:300], tmp_path, **SURVIVAL, better="higher")
    _, absolute, relative, *_, rule = results.summary["headline"]
    assert "(no interval). There are too few clusters" in relative and "(no interval)" in absolute
    assert "the data do not settle that" in rule
    text = re.sub(r'"data:image[^"]*"', "", (tmp_path / "report.html").read_text())
    assert not re.search(r"\b(inf|nan)\b", text)


def raising(error):
    def method(*_, **__):
        raise error

    return method


def test_a_question_without_an_answer_is_a_note_but_a_bug_is_not(
    tmp_path, monkeypatch, without_figures
):
    monkeypatch.setattr(
        "tauforest.fit.overview.heterogeneity", raising(NotEstimable("too few events"))
    )
    assert "could not be tested: too few events." in analysis_page(analysed(D[:150], tmp_path), {})
    monkeypatch.setattr(
        "tauforest.fit.overview.heterogeneity", raising(ValueError("shapes differ"))
    )
    with pytest.raises(ValueError, match="shapes differ") as error:
        analysed(D[:150], tmp_path)
    assert not isinstance(error.value, InputError | NotEstimable)
