"""The report of one analysis, for a clinician; and the applications' part of the reproduction."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import pandas as pd
import yaml

from tauforest.analysis import describe, wording
from tauforest.analysis.results import Results
from tauforest.report.effect_figures import METHODS
from tauforest.report.page import Section, page, render, versions

# The macros of the template, in the report's order.
SECTIONS = {
    "question": "The question and the answer",
    "rows": "Patients used and left out",
    "baseline": "The arms at baseline",
    "overlap": "Overlap and balance",
    "overall": "The overall effect",
    "heterogeneity": "Does the effect differ between patients?",
    "individual": "Effects by patient and subgroup",
    "checks": "Model checks",
    "sensitivity": "Sensitivity",
    "provenance": "Data, settings and versions",
}


def analysis_page(results: Results, figures: Mapping[str, Path]) -> str:
    """report.html, with the PNG files of `save_figures` embedded."""
    context = _context(results, figures)
    sections = [
        Section(title, render("analysis.html", part=part, **context))
        for part, title in SECTIONS.items()
    ]
    return page(context["title"], sections, lead=" ".join(results.summary["headline"]))


def applications_section(folders: list[Path], skipped: list[str]) -> Section:
    """The paper's figures for each analysis in `folders`."""
    parts = []
    for folder in folders:
        figures = {path.stem: path for path in sorted(folder.glob("figures/*.png"))}
        context = _context(Results.load(folder), figures)
        parts.append(render("analysis.html", part="application", name=folder.name, **context))
    parts.append(render("analysis.html", part="skipped", skipped=skipped))
    return Section("Applications", "".join(parts))


def _context(results: Results, figures: Mapping[str, Path]) -> dict[str, Any]:
    cohort, summary, scale = results.cohort, results.summary, results.scale
    about, settings = cohort.about, summary["settings"]
    balance = describe.balance(cohort, results.propensity)["after"].abs()
    spread = sorted(scale.transform(results.effects.quantile([0.05, 0.95])))
    markers = results.markers.get("importance", {})
    return {
        "title": settings.get("title")
        or f"{about.treated} versus {about.control}: {about.file_name}",
        "about": about,
        "summary": summary,
        "settings": settings,
        "scale": scale,
        "figures": figures,
        "words": wording,
        "has_evidence": summary["heterogeneity_p_value"] < wording.LEVEL,
        "covariates": list(cohort.X),
        "n_clusters": None if cohort.groups is None else len(set(cohort.groups)),
        "flow": _flow_table(results),
        "baseline_table": describe.baseline_table(cohort),
        "any_missing": cohort.X.isna().any(axis=None),
        "imbalanced": list(balance.index[balance > 0.1]),
        "without_overlap": _without_overlap(results),
        "absolute": _absolute_table(results),
        "spread": [wording.number(value) for value in spread],
        "markers": results.markers,
        "found": {
            name: row["p_value"]
            for name, row in markers.items()
            if row["p_value"] is not None and row["p_value"] <= wording.LEVEL
        },
        "compared": _compared_table(results),
        "settings_text": yaml.safe_dump(
            settings, sort_keys=False, allow_unicode=True, default_flow_style=None
        ),
        "versions": versions(),
    }


def _flow_table(results: Results) -> pd.DataFrame:
    cohort, about = results.cohort, results.cohort.about
    left_out, w = cohort.left_out(), cohort.treatment == 1
    used = pd.Series([w.sum(), (~w).sum(), 0], left_out.columns)
    lines = {"In the file": used + left_out.sum()}
    lines |= {f"Left out: {reason}": counts for reason, counts in left_out.iterrows()}
    lines["Used"] = used
    if (events := cohort.events) is not None:
        counts = [events[w].sum(), events[~w].sum(), 0]
        lines[f"Used, with {about.event}"] = pd.Series(counts, used.index)
    table = pd.DataFrame(lines).T.astype(int)
    table["all"] = table.sum(axis=1)
    if not table["unknown"].any():
        del table["unknown"]
    names = {"treated": about.treated, "control": about.control, "unknown": "Arm unknown"}
    table = table.map("{:,}".format).reset_index()
    return table.rename(columns={**names, "index": "Rows", "all": "All"})


def _without_overlap(results: Results) -> list[tuple[str, int, list[str]]]:
    """Per arm that they nearly all get: the arm, their number, and what sets them apart."""
    cohort, about = results.cohort, results.cohort.about
    likely = results.propensity > cohort.treatment.mean()
    sides = {
        about.treated: ~results.supported & likely,
        about.control: ~results.supported & ~likely,
    }
    return [
        (arm, rows.sum(), traits)
        for arm, rows in sides.items()
        if rows.sum() >= 10 and (traits := describe.distinctions(cohort.X, rows))
    ]


def _absolute_table(results: Results) -> pd.DataFrame:
    lines, unit = [], results.summary["settings"].get("time_unit", "")
    for measure, effect in results.summary["absolute_effects"].items():
        name = measure[0].upper() + measure[1:] + f" {unit}" * ("survival" in measure)
        arms = [effect["treated"], effect["control"]]
        if measure.startswith(("risk", "survival", "share")) and None not in effect.values():
            points = (100 * effect[key] for key in ("estimate", "lower", "upper"))
            difference = "{:.1f} points ({:.1f} to {:.1f})".format(*points)
            lines.append([name, *(f"{share:.1%}" for share in arms), difference])
        else:
            lines.append([name, *map(wording.number, arms), wording.with_interval(effect)])
    about = results.cohort.about
    columns = ["Measure", about.treated, about.control, "Difference (95% interval)"]
    return pd.DataFrame(lines, columns=columns)


def _compared_table(results: Results) -> pd.DataFrame:
    lines = []
    for method, tau in results.compared.assign(calibrated=results.effects).items():
        low, middle, high = results.scale.transform(tau).quantile([0.05, 0.5, 0.95])
        span = f"{wording.number(low)} to {wording.number(high)}"
        lines.append([METHODS[method][0], wording.number(middle), span])
    return pd.DataFrame(lines, columns=["Forest", f"Median {results.scale.name}", "Middle 90%"])
