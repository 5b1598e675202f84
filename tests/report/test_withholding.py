"""Made-up tables with planted ids and rare events, and a search of all that may be shared."""

import json
import re

import numpy as np
import pandas as pd
import pytest
import yaml
from made_up_tables import (
    COMPETING,
    SURVIVAL,
    USUAL,
    cohort_of,
    dosed,
    imputed,
    registry,
    three_arms,
    two_causes,
)
from matplotlib.text import Text

from tauforest import analyze
from tauforest.analysis.disclosure import Disclosure
from tauforest.analysis.results import Results
from tauforest.cli import main
from tauforest.estimates.estimand import Statistic
from tauforest.report import document
from tauforest.report.reading import reading
from tauforest.report.summary import summarise, summary_json
from tauforest.tables.prepare import prepare
from tauforest.tables.settings import Settings
from tauforest.tables.table import TableError

BINARY = {"family": "binomial", "outcome": "cured", "better": "higher"}
DOSE = {"treatment": None, "dose": "mg"}
ARMS = {"control": "usual care"}


@pytest.fixture(autouse=True)
def figures_as_text(monkeypatch):
    """Each figure's files hold its words and its lines' points, which can then be searched."""

    def save(figure, *paths):
        words = [text.get_text() for text in figure.findobj(Text)]
        points = [line.get_xydata().tolist() for axes in figure.axes for line in axes.lines]
        for path in paths:
            path.write_text(f"{words} {points}", encoding="utf-8")

    monkeypatch.setattr(document, "save_figure", save)
    monkeypatch.setattr(document, "settle_layout", lambda figure: None)


@pytest.fixture
def run(tmp_path, capsys):
    """Analyses a table. Gives the results, and the text of each shareable file and the console."""

    def run(table, **changes):
        results = analyze(table, tmp_path / "out", cores=1, **USUAL | {"trees": 50} | changes)
        return results, shareable(results.folder, capsys)

    return run


@pytest.fixture
def validate(tmp_path, capsys):
    def validate(results, table):
        table.to_csv(file := tmp_path / "second.csv", index=False)
        model, out = results.folder / "model.tauforest", tmp_path / "validation"
        assert main(["validate", str(model), str(file), f"--out={out}", "--cores=1"]) == 0
        return shareable(out, capsys)

    return validate


def shareable(folder, capsys):
    """Without what differs between any two runs: the hash, the time, and the embedded figures."""
    patterns = [
        "report.html",
        "summary.json",
        "estimates.csv",
        "config.yaml",
        "figures/*",
        "tables/*",
        "logs/*",
    ]
    paths = [path for pattern in patterns for path in folder.glob(pattern)]
    texts = {path.name: path.read_text(encoding="utf-8-sig") for path in paths}
    texts["console"] = capsys.readouterr().out
    noise = r'[0-9a-f]{64}|\[\d+:\d\d\]|"data:image[^"]*"|.*(moved to|Compiling).*\n'
    return {name: re.sub(noise, "", text) for name, text in texts.items()}


def holding(pattern, texts):
    return [name for name, text in texts.items() if re.search(pattern, text)]


def with_few(table, column, rows, count, rare=1, usual=0):
    """The table in which only the first `count` of these `rows` have the `rare` value."""
    first = table.index.isin(table.index[rows][:count])
    return table.assign(**{column: table[column].mask(rows, usual).mask(first, rare)})


def table_of(results, name):
    return pd.read_csv(results.folder / "tables" / f"{name}.csv", dtype=str)


TWO, DOSED = registry(160), dosed(160)
TREATED, HIGH = TWO["drug"] == 1, DOSED["mg"] > DOSED["mg"].quantile(0.4)
#: By design: the table with so many rare outcomes, and its settings.
RARE = {
    "events": (lambda k: with_few(TWO, "cured", TREATED, k), BINARY),
    "non-events": (lambda k: with_few(TWO, "cured", ~TREATED, k, 0, 1), BINARY),
    "counts": (
        lambda k: with_few(TWO, "visits", TREATED, k, 7),
        {"family": "poisson", "outcome": "visits"},
    ),
    "dose": (lambda k: with_few(DOSED, "cured", HIGH, k), BINARY | DOSE),
    "imputations": (
        lambda k: imputed(with_few(TWO, "cured", TREATED, k), m=2),
        BINARY | {"imputation": ".imp"},
    ),
}


@pytest.mark.parametrize("design", RARE)
def test_nothing_tells_one_event_in_an_arm_from_four(design, run):
    table, settings = RARE[design]
    (results, one), (_, four) = (run(table(count), **settings) for count in (1, 4))
    assert one.keys() == four.keys()
    for name in one:
        assert one[name].splitlines() == four[name].splitlines()
    assert {"report.html", "summary.json", "console"} <= {*holding("estimates are withheld", one)}
    assert results.summary["crude_effect"]["estimate"] is None
    assert np.isfinite(results.relative(Statistic.CRUDE).estimate)  # the results are patient-level


def test_five_events_are_shown_and_so_are_fewer_on_request(run):
    results, _ = run(with_few(TWO, "cured", TREATED, 5), **BINARY)
    odds = pd.crosstab(*(with_few(TWO, "cured", TREATED, 5)[c] for c in ("drug", "cured")))
    log_odds_ratio = np.diff(np.log(odds[1] / odds[0])).item()
    assert results.summary["crude_effect"]["estimate"] == pytest.approx(log_odds_ratio, abs=1e-4)
    results, texts = run(with_few(TWO, "cured", TREATED, 2), **BINARY, exact_counts=True)
    assert results.summary["crude_effect"]["estimate"] < 0 and not holding("withheld", texts)


def test_nor_does_a_second_cohort(run, validate):
    results, _ = run(TWO, **BINARY)
    second = registry(160, seed=1)
    one, four = (
        validate(results, with_few(second, "cured", second["drug"] == 1, count)) for count in (1, 4)
    )
    assert one == four and "report.html" in holding("estimates are withheld", one)


def test_a_rare_arm_takes_only_its_own_estimates_and_those_of_all_arms(run):
    table = three_arms(300)
    results, texts = run(with_few(table, "cured", table["drug"] == "tablets", 2), **BINARY | ARMS)
    summary = results.summary
    rare, other = summary["comparisons"]["tablets"], summary["comparisons"]["surgery"]
    (check,) = rare.pop("model_checks")  # it is of all arms
    assert len({point["arm"] for point in check["calibration"]}) == 2
    assert estimates_in([rare, summary["pairs"]]) == []
    assert summary["joint_p_value"] is None and summary["rule"] is None
    assert other["absolute_effects"]["risk"]["treated"] == pytest.approx(0.5, abs=0.2)
    glance = table_of(results, "arms").set_index("Arm").iloc[:, 1]
    assert glance["tablets"] == "withheld" and glance["usual care"].endswith("%")
    assert not holding("not estimable|nan%", texts)


def estimates_in(part):
    """All numbers of a part of the summary that are estimates, limits, levels or p-values."""
    if isinstance(part, list):
        return [number for item in part for number in estimates_in(item)]
    if not isinstance(part, dict):
        return []
    named = r"estimate|se|lower|upper|treated|control|.*p_value"
    own = [v for k, v in part.items() if re.fullmatch(named, k) and isinstance(v, float)]
    return own + estimates_in(list(part.values()))


def test_a_rare_subgroup_takes_one_more_with_it_and_quarters_are_judged_alike(run):
    risks = pd.Series({"east": 0.2, "north": 0.4, "south": 0.55, "west": 0.7})
    site = np.resize(risks.index, 400)
    cured = np.random.default_rng(0).binomial(1, risks[site])
    table = registry(400).assign(site=site, cured=cured, drug=np.arange(400) // 200)
    table = with_few(table, "cured", (table["site"] == "east") & (table["drug"] == 0), 2)
    covariates = ["sex", "site"]
    results, _ = run(table, **BINARY, covariates=covariates, subgroups=covariates)
    subgroups = results.summary["subgroups"]
    for scale in ("effects", "absolute"):
        hidden = {key for key, row in subgroups[scale]["site"].items() if not estimates_in(row)}
        assert "east" in hidden and len(hidden) == 2
        assert all(map(estimates_in, subgroups[scale]["sex"].values()))
    assert not estimates_in(subgroups["interaction_p_values"]["site"])
    lines = table_of(results, "subgroups")
    no_events = lines.iloc[:, -1].str.startswith("withheld")
    assert no_events.sum() == 2 and list(lines["Odds ratio"].isna()) == list(no_events)
    quarters = table_of(results, "risk-groups")
    is_rare = quarters.iloc[:, -2:].map(lambda cell: "<5" in cell).any(axis=1)
    is_hidden = quarters["drug = 0: adjusted"] == "withheld"
    assert is_rare.any() and is_hidden[is_rare].all() and is_hidden.sum() > 1
    assert list(quarters["Odds ratio"].isna()) == list(is_hidden)


def test_a_time_with_few_events_is_withheld_and_the_hazard_ratio_is_not(run):
    table = registry(300).assign(days=lambda d: d["days"] + 100)
    early = table.index[(table["died"] == 1) & (table["drug"] == 1)][:2]
    table.loc[early, "days"] = 50
    results, texts = run(table, **SURVIVAL, better="higher", horizon=60, more_horizons=[400])
    summary = results.summary
    assert summary["average_effect"]["estimate"] == pytest.approx(1, abs=0.5)
    by_time = {name: estimates_in(row) for name, row in summary["absolute_effects"].items()}
    assert {name.split()[-1] for name, numbers in by_time.items() if numbers} == {"400"}
    assert not estimates_in([summary["subgroups"]["absolute"], summary["ranking"], summary["rule"]])
    assert not holding("not estimable|nan%", texts)

    # The two events would now be the difference between two times.
    table.loc[early, "days"] = 5001
    table = table.assign(days=table["days"].mask(table["died"] == 0, 6000))
    results, _ = run(table, **SURVIVAL, horizon=300, more_horizons=[5000, 5002])
    shown = [name for name, row in results.summary["absolute_effects"].items() if estimates_in(row)]
    assert {name.split()[-1] for name in shown} == {"300", "5000"}


def test_a_rare_cause_is_withheld_with_the_sums_that_hold_it(run):
    table = two_causes(240)[0]
    table = with_few(table, "status", table["status"] == "death", 1, "death", "well")
    results, texts = run(table, **COMPETING)
    assert estimates_in(results.summary["competing_events"]) == []
    assert estimates_in(results.summary["absolute_effects"])
    rows = table_of(results, "causes").iloc[1:]
    assert set(rows["drug = 1"]) == {"withheld"} and rows.iloc[:, 1:-2].isna().all(axis=None)
    assert not holding("not estimable|nan%", texts)


def test_a_rare_dose_or_level_is_withheld(run):
    table = dosed(300).assign(mg=lambda d: np.digitize(d["mg"], [30, 50, 70]) * 10)
    results, _ = run(with_few(table, "cured", table["mg"] == 0, 2), **BINARY | DOSE)
    assert results.summary["dose"]["curve"] == {} and results.summary["average_effect"]["estimate"]

    table = dosed(300).assign(drug=np.resize([0, 1], 300), grade=lambda d: d["grade"].clip(0, 2))
    table.loc[[1, 3, *range(0, 20, 2)], "grade"] = 3
    summary = run(table, family="ordinal", outcome="grade")[0].summary
    shown = [name for name, row in summary["absolute_effects"].items() if estimates_in(row)]
    assert shown == ["share with at least 1", "share with at least 2"]
    assert list(summary["model_checks"][0]["effects"]) == ["above 0", "above 1"]


def many_visits(seed=0):
    """30 patients with 12 to 29 visits. Only the first, who has the most, has a rare disease.

    The second is never treated, and the drug helps only the patients of even number.
    """
    rng = np.random.default_rng(seed)
    patient = np.repeat(range(30), [37, 33, *rng.integers(12, 30, 28)])
    drug = rng.binomial(1, 0.5, patient.size) * (patient != 1)
    gain = np.where(patient % 2, -2, 2)
    return pd.DataFrame(
        {
            "patient_id": [f"MRN{seed}{7919 * k:06}" for k in patient],
            "age": rng.uniform(40, 80, 30).round(3)[patient],
            "disease": np.where(patient == 0, "kuru", np.where(gain > 0, "flu", "gout")),
            "drug": drug,
            "score": (rng.normal(size=30)[patient] + drug * gain + rng.normal(size=patient.size)),
        }
    )


def test_no_id_or_value_of_a_patient_with_many_rows_is_shown(run, validate):
    table = many_visits()
    asked = {"subgroups": ["disease", "age"], "better": "higher", "rule_covariates": ["disease"]}
    covariates = ["patient_id", "age", "disease"]
    results, texts = run(table, covariates=covariates, cluster="patient_id", **asked)
    assert "patient_id" in results.cohort.X and results.findings.rule.is_selective
    assert [gap.level for gap in results.findings.support.gaps if gap.covariate == "patient_id"]
    ages = "|".join(re.escape(str(age)) for age in table["age"].unique() if age != round(age, 2))
    secrets = rf"MRN\d|kuru|\b({ages})\b"
    assert holding(secrets, texts) == []
    assert holding("of 30 patients", texts) and not holding("of 29 patients", texts)
    assert holding(secrets, validate(results, many_visits(seed=1))) == []
    rare = table_of(results, "baseline").set_index("Covariate").loc["disease: (other)"]
    assert rare.iloc[:2].str.startswith("<").all() and rare.iloc[2:].isna().all()
    assert results.summary["overlap"]["n_supported"] is None  # less from all, it is 33 rows

    exact = Results.load(results.folder, results.settings.model_copy(update={"exact_counts": True}))
    assert not re.search(secrets, summary_json(summarise(exact)))


@pytest.mark.parametrize("name, options", [("record_no", {}), ("chart", {"cluster": "chart"})])
def test_nor_are_ids_that_were_not_declared(name, options, run):
    _, texts = run(many_visits().rename(columns={"patient_id": name}), covariates=[], **options)
    assert holding(r"MRN\d", texts) == [] and holding(f"values of {name} got drug = 1", texts)


def test_no_condition_names_a_patient_and_the_full_settings_still_run(run):
    table = registry(120).assign(mrn=range(7_000_001, 7_000_121), ward=np.resize(["A", "B"], 120))
    table.loc[9, "ward"] = "Room 217"
    where = ["mrn != 7000050", "mrn < 7000119", "ward != Room 217", "age >= 31", "sex != male"]
    results, texts = run(table, where=where, covariates=["age", "bmi"])
    assert holding("7000050|7000119|Room 217", texts) == []
    assert {"report.html", "summary.json", "config.yaml", "console"} <= {*holding("!= male", texts)}
    assert "age >= 31" in results.summary["settings"]["where"]

    def settings_in(path):
        return Settings(
            **yaml.safe_load((results.folder / path).read_text())["analyses"]["analysis"]
            | {"file": ""}
        )

    assert prepare(settings_in("steps/config.yaml"), table).used.index.equals(
        results.cohort.used.index
    )
    with pytest.raises(TableError, match=r"steps/config\.yaml"):
        prepare(settings_in("config.yaml"), table)


def test_nor_does_one_that_leaves_out_a_patient_s_many_rows_or_a_note_on_spelling(tmp_path):
    table = many_visits().assign(name=lambda d: "Smith " + d["patient_id"].str[-4:])
    table.loc[40, "name"] = table.loc[40, "name"].upper()
    where = [f"name != {table['name'][0]}"]
    cohort = cohort_of(table, tmp_path, covariates=["age"], id="patient_id", where=where)
    lines = " ".join(reading(cohort, Disclosure()))
    assert "Rows left out: <" in lines and "Spellings in 'name'" in lines
    assert not re.search(r"(?i)smith|\b37\b", lines)


def test_events_are_counted_by_patient(run):
    table = many_visits().assign(cured=lambda d: (d["score"] > 0).astype(int))
    others = ~table["patient_id"].isin(table["patient_id"].unique()[:5])
    table.loc[others & (table["drug"] == 1), "cured"] = 0
    events = table[(table["cured"] == 1) & (table["drug"] == 1)]
    assert len(events) > 20 and events["patient_id"].nunique() < 5
    _, texts = run(table, **BINARY, covariates=["age"], id="patient_id")
    assert json.loads(texts["summary.json"])["average_effect"]["estimate"] is None
    assert not re.search(rf"\b{len(events)} with", texts["console"])
