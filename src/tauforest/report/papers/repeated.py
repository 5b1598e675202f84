"""The sections of the studies that repeat one run many times."""

import pandas as pd

from tauforest.report.page import Section, render
from tauforest.studies.audit.cohorts import COHORTS
from tauforest.studies.audit.runs import EFFECT
from tauforest.studies.time_zero.designs import DESIGNS

_SHARE, _SIZE, _COUNT = "{:.0%}", "{:.3f}", "{:.0f}"
_AUDIT_EFFECTS = {
    "bias": ("Bias", _SIZE),
    "coverage": ("Coverage", _SHARE),
    "width": ("Median width", _SIZE),
    "no_interval": ("No interval", _SHARE),
    "absolute_bias": ("Absolute effect: bias", _SIZE),
    "absolute_coverage": ("Absolute effect: coverage", _SHARE),
}
_AUDIT_TESTS = {
    "rejects": ("Rejects", _SHARE),
    "above_0.9": ("p above 0.9", _SHARE),
    "no_test": ("No test", _SHARE),
    "marker_false_alarms": ("predMOB flags a marker", _SHARE),
}
_INTERVALS = {
    "runs": ("Runs", _COUNT),
    "covered": ("Coverage", "{:.1%}"),
    "bias": ("Bias", _SIZE),
    "rms_error": ("RMS error", _SIZE),
    "unknown": ("Truth unknown", _COUNT),
    "not_given": ("No interval", _COUNT),
}
_CLAIMS = {
    "runs": ("Runs with nothing to find", _COUNT),
    "wrong": ("Errs", "{:.1%}"),
    "findable_runs": ("Other runs", _COUNT),
    "found": ("Finds it", _SHARE),
    "wrongly_found": ("Errs there", "{:.1%}"),
}
_TRIALS = {
    "refused": ("Refused", _COUNT),
    "truth": ("Truth", _SIZE),
    "naive_bias": ("Naive error", _SIZE),
    "bias_in_se": ("Bias", "{:.2f}"),
    "coverage": ("Coverage", _SHARE),
    "patients_coverage": ("Patients' coverage", _SHARE),
    "patients_rmse": ("Patients' error", _SIZE),
}


def audit_section(summary: pd.DataFrame) -> Section:
    """From `studies.audit.runs.summarise`, with its index as columns."""
    descriptions = [COHORTS[name].description for name in summary["cohort"]]
    labels = pd.DataFrame({"Cohort": descriptions, "Outcome": summary["outcome"]})
    html = render(
        "audit.html",
        runs=summary["runs"].max(),
        effect=EFFECT,
        effects=_table(labels, summary, _AUDIT_EFFECTS),
        tests=_table(labels, summary, _AUDIT_TESTS),
    )
    return Section("The default method on hard cohorts", html)


def real_tables_section(summary: pd.DataFrame) -> Section:
    """From `studies.real_tables.runs.summarise`, with its index as columns."""
    overall = summary[summary["among"] == "all"].assign(covered=1 - summary["wrong"])

    def table(types: list[str], columns: dict[str, tuple[str, str]]) -> pd.DataFrame:
        rows = overall[overall["type"].isin(types)]
        rows = rows[(rows["runs"] > 0) | (rows["type"] != "interval")]  # predictions have none
        return _table(pd.DataFrame({"Kind": rows["kind"]}), rows, columns)

    html = render(
        "real_tables.html",
        runs=overall["runs"].max(),
        intervals=table(["interval"], _INTERVALS),
        claims=table(["test", "claim"], _CLAIMS),
        refusals=table(["refusal"], {"not_given": ("Runs", _COUNT)}),
    )
    return Section("Every number, on real tables", html)


def time_zero_section(summary: pd.DataFrame) -> Section:
    """From `studies.time_zero.runs.summarise`, with its index as columns."""
    names = {name: design.description for name, design in DESIGNS.items()} | {"all": "All"}
    labels = pd.DataFrame({"Design": summary["design"].map(names), "Strategy": summary["strategy"]})
    table = _table(labels, summary, _TRIALS)
    html = render("time_zero.html", runs=summary["runs"].max(), table=table)
    return Section("Treatment that starts during follow-up", html)


def protocol_section(summary: pd.DataFrame) -> Section:
    """From `studies.protocol.runs.summarise`, with its index as columns."""
    columns = {
        "runs": ("Runs", _COUNT),
        "bias_in_se": ("Bias", "{:.2f}"),
        "share": ("Share", _SHARE),
    }
    table = _table(pd.DataFrame({"Number": summary["number"]}), summary, columns)
    html = render("protocol.html", runs=summary["runs"].max(), table=table)
    return Section("Harms, negative controls and other populations", html)


def _table(
    labels: pd.DataFrame, summary: pd.DataFrame, columns: dict[str, tuple[str, str]]
) -> pd.DataFrame:
    cells = {
        title: summary[name].map(form.format).where(summary[name].notna(), "")
        for name, (title, form) in columns.items()
    }
    return labels.assign(**cells)


SECTIONS = {
    "audit": audit_section,
    "real_tables": real_tables_section,
    "time_zero": time_zero_section,
    "protocol": protocol_section,
}
