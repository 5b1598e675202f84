"""The sections of the studies that repeat one run many times."""

import pandas as pd

from tauforest.report.page import Section, render
from tauforest.studies import imputation
from tauforest.studies.audit.cohorts import COHORTS
from tauforest.studies.audit.runs import EFFECT
from tauforest.studies.designs.runs import ROWS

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
_DECISION_COVERAGE = {
    "runs": ("Runs", _COUNT),
    "patient_covered": ("New patients", _SHARE),
    "overall_covered": ("Overall", _SHARE),
    "subgroup_covered": ("Subgroups", _SHARE),
    "risk_group_covered": ("Risk groups", _SHARE),
    "value_covered": ("The rule's value", _SHARE),
}
_DESIGN_COVERAGE = {
    "runs": ("Runs", _COUNT),
    "overall_covered": ("Overall tau", _SHARE),
    "pair_covered": ("Two other arms", _SHARE),
    "absolute_covered": ("Absolute effect", _SHARE),
    "tau_covered": ("Patients' tau", _SHARE),
    "difference_covered": ("Patients' differences", _SHARE),
}
_DESIGN_ERRORS = {
    "mse": ("Calibrated", _SIZE),
    "naive_mse": ("Naive", _SIZE),
    "linearity_rejects": ("Linearity is rejected", _SHARE),
}
_DECISION_RULES = {
    "runs": ("Runs", _COUNT),
    "claims_gain": ("Gives a selective rule", _SHARE),
    "share_of_best_gain": ("Share of the best gain", _SHARE),
    "autoc_rejects": ("AUTOC's test rejects", _SHARE),
}
_IMPUTATION = {
    "bias": ("Bias", _SIZE),
    "coverage": ("Coverage", _SHARE),
    "width": ("Mean width", _SIZE),
    "fmi": ("Missing information", _SHARE),
    "absolute_coverage": ("Absolute effect: coverage", _SHARE),
    "rejects": ("The test rejects", _SHARE),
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


def decisions_section(summary: pd.DataFrame) -> Section:
    """From `studies.decisions.summarise`, with its index as columns."""
    labels = summary[["setup", "family", "n"]].set_axis(["Effect", "Family", "N"], axis=1)
    html = render(
        "decisions.html",
        runs=summary["runs"].max(),
        coverage=_table(labels, summary, _DECISION_COVERAGE),
        rules=_table(labels, summary, _DECISION_RULES),
    )
    return Section("Absolute effects and treatment rules", html)


def designs_section(summary: pd.DataFrame) -> Section:
    """From `studies.designs.runs.summarise`, with its index as columns."""
    labels = summary[["design", "family"]].rename(columns=str.title)
    html = render(
        "designs.html",
        runs=summary["runs"].max(),
        rows=ROWS,
        coverage=_table(labels, summary, _DESIGN_COVERAGE),
        errors=_table(labels, summary, _DESIGN_ERRORS),
    )
    return Section("Several arms, a dose and competing risks", html)


def imputation_section(summary: pd.DataFrame) -> Section:
    """From `studies.imputation.summarise`, with its index as columns."""
    html = render(
        "imputation.html",
        runs=summary["runs"].max(),
        rows=imputation.ROWS,
        imputations=imputation.IMPUTATIONS,
        effect=imputation.EFFECT,
        table=_table(pd.DataFrame({"Analysis": summary["analysis"]}), summary, _IMPUTATION),
    )
    return Section("Multiple imputation", html)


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
    "decisions": decisions_section,
    "designs": designs_section,
    "imputation": imputation_section,
}
