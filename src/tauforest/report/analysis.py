"""The report of one analysis, for a clinician; and the applications' part of the reproduction."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import pandas as pd
import yaml

from tauforest.analysis import describe
from tauforest.analysis.findings import LEVEL
from tauforest.analysis.results import Results
from tauforest.report import analysis_tables as tables
from tauforest.report import fonts, overlap, wording
from tauforest.report.page import Section, page, render, versions
from tauforest.report.reading import weights_sentence
from tauforest.report.summary import refusal, summarise

_NO_MARKER_MODEL = "it has no model for this kind of outcome"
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
    return page(context["title"], sections, lead=" ".join(context["summary"]["headline"]))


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
    cohort, summary, scale = results.cohort, summarise(results), results.scale
    about, markers = cohort.about, results.markers
    imbalance = overlap.balance_table(results)["after"].abs()
    spread = sorted(scale.transform(results.effects.quantile([0.05, 0.95])))
    groups = [*results.findings.quarters]
    groups += [e for part in results.findings.subgroups.values() for e in part.effects.values()]
    p_value = results.findings.heterogeneity_p_value
    marker_p_values = pd.Series(
        {n: row["p_value"] for n, row in markers.importance.items()}, dtype=float
    )
    return {
        "title": results.settings.title
        or f"{about.treated} versus {about.control}: {about.file_name}",
        "about": about,
        "notes": list(map(results.disclosure.sentence, about.notes)),
        "warnings": [*map(results.disclosure.sentence, about.warnings), *summary["warnings"]],
        "summary": summary,
        "settings": results.settings,
        "scale": scale,
        "figures": figures,
        "words": wording,
        "has_evidence": p_value is not None and p_value < LEVEL,
        "lacks_intervals": any(not (e["penalised"] or wording.has_interval(e)) for e in groups),
        "covariates": list(cohort.X),
        "n_clusters": None if cohort.groups is None else len(set(cohort.groups)),
        "weights": None if cohort.weights is None else weights_sentence(cohort),
        "flow": tables.flow_table(results),
        "baseline_table": tables.baseline_table(results),
        "any_missing": cohort.X.isna().any(axis=None),
        "has_balance": imbalance.notna().any(),
        "imbalanced": list(imbalance.index[imbalance > 0.1]),
        "without_overlap": overlap.traits_without_overlap(results),
        "absolute": tables.absolute_table(results),
        "spread": [wording.number(value) for value in spread],
        "markers": markers,
        "why_no_markers": refusal(markers.unavailable or _NO_MARKER_MODEL, results),
        "markers_tested": marker_p_values.notna().all(),
        "found": marker_p_values[marker_p_values <= LEVEL].to_dict(),
        "compared": tables.compared_table(results),
        "tags": _tags(results),
        "settings_text": yaml.safe_dump(
            summary["settings"], sort_keys=False, allow_unicode=True, default_flow_style=None
        ),
        "versions": versions(),
    }


def _tags(results: Results) -> dict[str, str]:
    """The labels that figures may show and that no installed font has, by their tags."""
    cohort, about = results.cohort, results.cohort.about
    labels = [about.treated, about.control, about.event, results.settings.time_unit]
    labels += [*about.roles.values(), *cohort.X]
    for _, column in cohort.X.select_dtypes("category").items():
        labels += list(describe.pooled(column).cat.categories)
    if isinstance(cohort.y, pd.Series) and cohort.y.dtype == "category":
        labels += list(cohort.y.cat.categories)
    return fonts.tags(" ".join(filter(None, labels)))
