"""The predMOB paper's part of the report: which figures there are, and the text around them."""

from collections.abc import Iterator, Mapping
from pathlib import Path

import pandas as pd
from matplotlib.figure import Figure

from tauforest.report.markers import balance_figure
from tauforest.report.page import Section, render
from tauforest.report.papers import predmob_figures as draw
from tauforest.studies.markers.arms import ARMS
from tauforest.studies.markers.results import GBSG2, MD, PI, Results
from tauforest.studies.markers.scenarios import ACCURACY, IDENTIFICATION

MAIN = ["A", "C.1", "D.2", "E.2", "F.1", "G.2"]  # the scenarios of the paper's Figure 2
_OTHERS = [name for name in IDENTIFICATION if name not in MAIN]
_STABLE = 0.9  # of resamples, for a verdict to be shown without a caveat

Tables = Mapping[str, pd.DataFrame]


def gather(tables: Tables) -> Results:
    names = ("identification", "accuracy", "importance", "balance", "effects")
    return Results.gather(*(tables[name] for name in names))


def figures(tables: Tables) -> Iterator[tuple[str, Figure]]:
    """Every figure, by the name of its files."""
    results, accuracy = gather(tables), tables["accuracy"]
    yield "figure1", draw.diagram_figure()
    for name, scenarios, measure in (
        ("figure2", MAIN, PI),
        ("figureS1a", _OTHERS[:7], PI),
        ("figureS1b", _OTHERS[7:], PI),
        ("figureS2a", MAIN, MD),
        ("figureS2b", _OTHERS[:7], MD),
        ("figureS2c", _OTHERS[7:], MD),
    ):
        yield name, draw.identification_figure(results, scenarios, measure)
    errors = {"bias": "Bias", "variance": "Variance", "mse": "Mean squared error"}
    yield "figure3", draw.accuracy_figure(accuracy, errors)
    effects = {f"effect_x{j}": f"X{j}: predictive effect\nless the truth" for j in (1, 2)}
    yield "figure4", draw.accuracy_figure(accuracy, effects)
    yield "figure5", balance_figure(results.balance)
    for endpoint, suffix, label in (
        ("two_years", "", "Log odds ratio of two relapse-free years"),
        ("survival", "_survival", "Minus the log hazard ratio"),
    ):
        importance, patients, dependence = (
            tables[name][tables[name]["endpoint"] == endpoint]
            for name in ("importance", "effects", "dependence")
        )
        yield f"figure6{suffix}", draw.gbsg2_importance_figure(importance)
        yield f"figure7{suffix}", draw.dependence_figure(patients, dependence, label)


def _number(value: float) -> str:
    text = f"{value:.0f}" if abs(value) >= 100 else f"{round(value, 4) + 0:.3g}"
    return "" if pd.isna(value) else text


def _ranking_table(results: Results) -> pd.DataFrame:
    ranking = results.ranking()
    cells = ranking.apply(lambda r: f"{r.top:.0f}/{r.top_by_depth:.0f}", axis=1)
    wide = ranking.assign(cell=cells).pivot(index="scenario", columns="arm", values="cell")
    wide = wide.loc[[name for name in IDENTIFICATION if name in wide.index], list(ARMS)]
    return wide.fillna("").rename(columns=ARMS).rename_axis("Scenario").reset_index()


def _marker_table(results: Results) -> pd.DataFrame:
    rates = results.marker_test()
    return pd.DataFrame(
        {
            "Scenario": rates["scenario"],
            "Design": [IDENTIFICATION[name].title for name in rates["scenario"]],
            "All markers found, %": rates["found"].map(_number),
            "Any false alarm, %": rates["false_alarm"].map(_number),
        }
    )


def _split_table(results: Results) -> pd.DataFrame:
    rates = results.split_test()
    return pd.DataFrame(
        {
            "Analysis": rates["arm"].map(ARMS),
            "0: trees that split, %": rates["size_0"].map(_number),
            "A: trees that split, %": rates["size_a"].map(_number),
            "F.2: first split on the marker, %": rates["power"].map(_number),
        }
    )


def _gbsg2_p_values(importance: pd.DataFrame) -> pd.DataFrame:
    rows = importance.query("arm == 'doubly_robust' and run == 0")
    wide = rows.pivot(index="endpoint", columns="variable", values="p_value")
    labels = {"two_years": "Relapse-free at two years", "survival": "Relapse-free time"}
    wide = wide.loc[list(labels), rows["variable"].unique()].map("{:.2g}".format)
    return wide.rename(index=labels).rename_axis("Endpoint").reset_index()


def section(tables: Tables, claims: pd.DataFrame, folder: Path) -> Section:
    """`claims` comes from `judge`, and `folder` holds the figures as PNG files."""
    results = gather(tables)
    verdicts = claims.drop_duplicates("number")
    two_years = results.effects
    html = render(
        "predmob.html",
        png=lambda name: folder / f"{name}.png",
        number=_number,
        runs=len(results.runs("A", "none")),
        seeds=len(results.runs(GBSG2, "none")),
        stable=_STABLE,
        tally=verdicts["verdict"].value_counts().to_dict(),
        n_centred=int((verdicts["centred_verdict"] == "Reproduced").sum()),
        n_sampling=int((verdicts["sampling_verdict"] == "Reproduced").sum()),
        n_unstable=int((verdicts["stability"] < _STABLE).sum()),
        claims=[list(checks.itertuples()) for _, checks in claims.groupby("number")],
        ranking=_ranking_table(results),
        split_test=_split_table(results),
        marker_test=_marker_table(results),
        false_alarms=results.marker_test()["false_alarm"].mean(),
        accuracy_scenarios=pd.DataFrame(
            [(name, scenario.title) for name, scenario in ACCURACY.items()],
            columns=["Scenario", "Mean outcome; what sways treatment"],
        ),
        n_patients=int((tables["effects"]["endpoint"] == "survival").sum()),
        n_analysed=len(two_years),
        n_free=int((two_years["time"] > 730).sum()),
        p_values=_gbsg2_p_values(tables["importance"]),
    )
    return Section("predMOB: finding predictive biomarkers", html)
