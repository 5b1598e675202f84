"""Competing events from a made-up table to the report. Above all: which way is a benefit."""

import json
import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from made_up_tables import COMPETING, analysed, cohort_of, imputed, two_causes

from tauforest.analysis import counts, describe
from tauforest.analysis.disclosure import Disclosure
from tauforest.cli import main
from tauforest.report import advice, answers
from tauforest.report.analysis import analysis_document
from tauforest.report.blocks import Plot
from tauforest.report.headline import first_answers, further_answers
from tauforest.report.reading import reading

pytestmark = pytest.mark.usefixtures("without_figures")

ASKED = COMPETING | {"horizon": 365, "event_name": "relapse", "time_unit": "days"}
MEASURE = "cumulative incidence at 365"


def helps_the_old(age):
    return np.where(age > 60, -1.5, 1.0)


D, TRUTH = two_causes(1500, on_relapse=helps_the_old)


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    return analysed(D, tmp_path_factory.mktemp("causes"), **ASKED, better="higher")


@pytest.fixture(scope="module")
def deadly(tmp_path_factory):
    """The drug does nothing to relapse, and kills."""
    frame = two_causes(800, on_death=1.5)[0]
    return analysed(frame, tmp_path_factory.mktemp("deadly"), **ASKED, better="higher")


def table(results, name):
    return pd.read_csv(results.folder / "tables" / f"{name}.csv", index_col=0)


def command(*words):
    return main([*map(str, words)])


def validated(results, frame, folder, *options):
    frame.to_csv(file := folder / "second.csv", index=False)
    model, out = results.folder / "model.tauforest", folder / "out"
    if command("validate", model, file, "--out", out, "--cores", 1, *options):
        return None
    return json.loads((out / "summary.json").read_text())


def test_effects_csv_has_each_patient_s_incidences(results):
    effects, true = pd.read_csv(results.folder / "effects.csv"), TRUTH.eval("treated - control")
    assert set(effects["measure"]) == {MEASURE}
    assert (effects[list(TRUTH)] - TRUTH).abs().mean().max() < 0.06
    assert true.between(effects["difference_lower"], effects["difference_upper"]).mean() > 0.85
    overall = results.summary["absolute_effects"][MEASURE]
    assert overall["lower"] < true.mean() < overall["upper"]


def test_where_a_longer_time_is_better_those_whose_incidence_falls_gain(results):
    found = first_answers(results)
    assert re.search(
        r"differ mainly in age \(median [78]\d against", found["Who gains more: shown"]
    )
    assert found["Whom to treat"].startswith("Treat if age is above ")
    rule = pd.read_csv(results.folder / "effects.csv")["rule"]
    assert ((rule == "treat") == (D["age"] > 60)).mean() > 0.9
    assert results.summary["rule"]["value"]["rule - treat none"]["upper"] < 0
    least, *_, most = table(results, "predicted-and-observed")["Observed, points"]
    assert most < 0 < least
    assert (
        "cumulative incidence of relapse is lower" in (results.folder / "report.html").read_text()
    )


def test_where_a_shorter_time_is_better_those_whose_incidence_rises_gain(tmp_path):
    results = analysed(D[:800], tmp_path, **ASKED, better="lower")
    assert re.search(
        r"in age \(median [345]\d against", first_answers(results)["Who gains more: shown"]
    )
    rule = pd.read_csv(tmp_path / "effects.csv")["rule"]
    assert ((rule == "treat") == (D["age"][:800] <= 60)).mean() > 0.9
    assert "a higher incidence counts as a benefit" in results.summary["warnings"][0]
    assert "cumulative incidence of relapse is higher" in (tmp_path / "report.html").read_text()


@pytest.mark.parametrize(
    ("better", "one", "whom"), [("higher", "to benefit", "all"), ("lower", "to be harmed", "none")]
)
def test_a_lower_incidence_overall_is_worded_by_better(deadly, better, one, whom):
    assert deadly.absolute.upper < 0
    asked = replace(deadly, settings=deadly.settings.model_copy(update={"better": better}))
    assert answers.absolute_effect(asked).endswith(f"one more {one}.")
    assert f"favour treating {whom}" in advice.best_arm(answers.main_scale(asked), asked)


def test_a_fall_that_comes_from_another_cause_is_said_on_the_first_screen(deadly, results):
    assert (
        "fall in relapse is wholly offset by a rise" in further_answers(deadly)["Competing events"]
    )
    assert deadly.summary["warnings"][0].startswith(
        "The rate of a competing event (death) is higher"
    )
    assert "a clear rise in events of any kind" in deadly.summary["warnings"][1]
    assert not [text for text in results.summary["warnings"] if "The rate of" in text]
    ratio = table(deadly, "causes").filter(like="hazard ratio").to_numpy()
    assert ratio[0, 1] < 1 < ratio[0, 2] and ratio[1, 1] < np.exp(1.5) < ratio[1, 2]


def test_the_causes_add_up_to_the_risk_of_any_event(deadly, tmp_path):
    frame, rows = two_causes(800, on_death=1.5)[0], table(deadly, "causes")
    either = ASKED | {"event_value": ["relapse", "death"], "competing": []}
    free = analysed(frame, tmp_path, **either).absolute
    total = deadly.table[deadly.difference.but(causes=(0, 1))]
    assert abs(total.estimate + free.estimate) < free.se / 3
    assert total.se == pytest.approx(free.se, rel=0.1)
    differences = rows["Difference in incidence, points"]
    assert differences.iloc[:2].sum() == pytest.approx(differences["Any event"], abs=0.02)


def test_the_report_draws_incidence_and_never_survival(results):
    document = analysis_document(results)
    plots = {plot.name: plot for plot in document.blocks(Plot)}
    assert not {"kaplan-meier", "adjusted-survival"} & set(plots)
    last = results.summary["incidence_curves"]["365.0"]
    assert last["difference"] == results.summary["absolute_effects"][MEASURE]["estimate"]
    assert "survival" not in (results.folder / "report.html").read_text().lower()
    for name in ("aalen-johansen", "aalen-johansen-competing", "adjusted-incidence"):
        for line in plots[name].draw().axes[0].lines:
            heights = line.get_ydata()
            assert heights[0] == 0 and (np.diff(heights) >= 0).all() and 0.2 < heights[-1] < 0.8


def test_baseline_risk_rises_from_the_lowest_quarter_to_the_highest(results):
    assert (
        table(results, "risk-groups")["drug = 0: predicted"].str[:-1].astype(float).diff().min() > 0
    )


def test_the_flow_table_counts_each_cause_and_follow_up_ends_only_by_censoring(results):
    flow, true = table(results, "patients"), pd.crosstab(D["status"], D["drug"])
    rows = {"relapse": "with relapse", "death": "with a competing event: death", "well": "censored"}
    for status, row in rows.items():
        assert list(flow.loc[f"Used, {row}"][:2].astype(int)) == list(true.loc[status, [1, 0]])
    # Censoring is uniform from 200 to 2,000 days, whatever the events.
    assert describe.median_follow_up(results.cohort.coded_y) == pytest.approx(1100, rel=0.15)
    assert float(flow.loc["Median follow-up", "All"].split()[0]) == pytest.approx(3, abs=0.45)


def test_a_rare_cause_cannot_be_counted_by_subtraction(tmp_path):
    def shown(n_rare):
        frame = D.assign(status=np.resize(["relapse"] * 3 + ["death"] * 2 + ["well"], len(D)))
        frame.loc[frame.query("status == 'death' and drug == 1").index[:n_rare], "status"] = "graft"
        cohort = cohort_of(frame, tmp_path, **COMPETING | {"competing": ["death", "graft"]})
        rules = Disclosure()
        # The subgroup table gives this count away, so it must not be the one that is blurred.
        assert counts.events(cohort, rules).arms[1].value
        return reading(cohort, rules), counts.censored(cohort, rules)

    assert shown(1) == shown(4)
    assert "Competing events (status = graft): <5 with drug = 1, 0 with drug = 0." in shown(1)[0]
    assert "Censored: well." in shown(1)[0]


def test_predict_gives_incidences_and_the_rule(results, tmp_path):
    new, true = two_causes(200, seed=1, on_relapse=helps_the_old)
    new.to_csv(file := tmp_path / "new.csv", index=False)
    assert not command("predict", results.folder / "model.tauforest", file, "--out", tmp_path / "p")
    effects = pd.read_csv(tmp_path / "p")
    assert (effects[list(true)] - true).abs().mean().max() < 0.06
    assert ((effects["rule"] == "treat") == (new["age"] > 60)).mean() > 0.9


def test_validation_is_on_incidence_even_under_other_codes(results, tmp_path):
    new = two_causes(900, seed=1, on_relapse=helps_the_old)[0]
    new["end"] = new.pop("status").map({"well": 0, "death": 1, "relapse": 2})
    options = "--time=days", "--event=end", "--event-value=2", "--competing=1"
    summary = validated(results, new, tmp_path, *options)
    assert summary["measure"] == MEASURE and summary["autoc"]["lower"] > 0
    assert summary["calibration_slope"]["lower"] < 1 < summary["calibration_slope"]["upper"]
    assert abs(summary["risk_error"]["estimate"]) < 0.07
    assert summary["rule"]["value"]["rule - treat none"]["upper"] < 0


def test_validation_takes_no_unknown_cause_for_censoring(results, tmp_path, capsys):
    frame = D.assign(status=D["status"].mask(D.index < 30, "graft"), ill=D["status"] == "relapse")
    assert validated(results, frame, tmp_path) is None
    assert "has 'graft', which the model's cohort had not" in capsys.readouterr().err
    assert validated(results, frame, tmp_path, "--time=days", "--event=ill") is None
    assert "in this cohort with --competing" in capsys.readouterr().err


def test_imputed_causes_are_pooled(tmp_path):
    frame = D[:300].assign(status=D["status"].mask(D.index == 1, "graft"))
    stack = imputed(frame, ["age", "status"], m=2)
    asked = ASKED | {"competing": ["death", "graft"], "imputation": ".imp"}
    pooled = analysed(stack, tmp_path, **asked)
    # Every third row is imputed, and their count is rounded, to hide that of the one graft.
    assert table(pooled, "patients").loc["Used, with the event imputed", "All"] == "about 100"
    for estimand in (pooled.tau.but(causes=(1,)), pooled.difference.but(causes=(0, 1))):
        found, each = pooled.table[estimand], [own.table[estimand] for own in pooled.imputations]
        assert found.estimate == pytest.approx(np.mean([answer.estimate for answer in each]))
        assert found.se > np.mean([answer.se for answer in each])


@pytest.mark.parametrize(("better", "best"), [("higher", "good"), ("lower", "bad")])
def test_among_several_arms_the_best_has_the_incidence_that_better_asks_for(tmp_path, better, best):
    parts = {"good": two_causes(300, 1, on_relapse=-1.5), "bad": two_causes(300, 2, 1.2, -1.5)}
    frame = pd.concat(
        part.assign(drug=np.where(part["drug"], arm, "none")) for arm, (part, _) in parts.items()
    )
    results = analysed(frame, tmp_path, **ASKED, control="none", better=better)
    assert f"The data favour {best} over each other arm" in " ".join(results.summary["headline"])
    assert results.findings.rule.sentences == [f"Give everyone {best}."]
    for own in results.comparisons:
        death, true = own.table[own.tau.but(causes=(1,))], {"good": 0, "bad": 1.5}[own.treated]
        assert abs(death.estimate - true) < 3 * death.se
        for side in own.difference.sides:
            relapse, death, either = (own.table[side.but(causes=c)] for c in [(0,), (1,), (0, 1)])
            assert either.estimate == pytest.approx(relapse.estimate + death.estimate)
    (warning,) = (text for text in results.summary["warnings"] if "The rate of" in text)
    assert "(death) is lower with bad" in warning
    assert "With bad, the estimated rise in relapse is partly" in " ".join(
        results.summary["headline"]
    )


def test_a_dose_that_kills_lowers_the_incidence_of_relapse(tmp_path):
    parts = {
        mg: two_causes(400, mg, on_death=mg / 10)[0].query("drug == 1") for mg in (0, 5, 10, 20)
    }
    frame = pd.concat(part.assign(mg=mg) for mg, part in parts.items())
    results = analysed(frame, tmp_path, **ASKED, treatment=None, dose="mg")
    relapse, death = table(results, "causes").filter(like="Difference").to_numpy()
    doses = results.findings.doses
    low, high = (
        two_causes(on_death=mg / 10)[1]["treated"].mean() for mg in (doses.low, doses.high)
    )
    assert relapse[1] < 100 * (high - low) < relapse[2] and death[1] > 0
    assert "(death) is higher with a higher dose" in results.summary["warnings"][0]
    assert any("for death" in text for text in results.summary["headline"])
