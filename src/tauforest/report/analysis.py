"""The report of one analysis, for a clinician; and the applications' part of the reproduction."""

from collections.abc import Callable, Iterable, Mapping
from pathlib import Path

from tauforest.analysis import paths
from tauforest.analysis.results import Results
from tauforest.estimates.estimand import Statistic
from tauforest.report import outcome, repeats, wording
from tauforest.report.blocks import Block, Plot, Text
from tauforest.report.designs import design
from tauforest.report.document import Document, blocks_html
from tauforest.report.headline import answered_questions
from tauforest.report.page import Section, render
from tauforest.report.sections import checks, cohort, doses, further, methods, patients
from tauforest.report.sections.causes import by_cause
from tauforest.report.sections.imputations import imputations
from tauforest.report.sections.opening import opening
from tauforest.report.sections.overall import overall
from tauforest.report.sections.ranking import ranking
from tauforest.report.sections.rule import rule
from tauforest.report.sections.specified import in_advance
from tauforest.report.sections.subgroups import subgroups
from tauforest.report.sections.trial import emulated_trial
from tauforest.report.terms import terms
from tauforest.report.withheld import has_a_tiny_arm, is_all_withheld

Sections = dict[str, Callable[[Results], Iterable[Block]]]

#: In the report's order. A section that yields nothing is left out.
SECTIONS: Sections = {
    "The emulated trial": emulated_trial,
    "The dose-response curve": doses.curve,
    "The overall effect": overall,
    "Competing events": by_cause,
    "Benefit and harm": further.harms,
    "Negative controls": further.negative_controls,
    "Specified in advance": in_advance,
    "Multiple imputation": imputations,
    "Effects by patient": patients.by_patient,
    "Effects by baseline risk": patients.by_risk,
    "Subgroups": subgroups,
    "Does the ranking work?": ranking,
    "Whom to treat": rule,
    "Patients and follow-up": cohort.patients,
    "The arms at baseline": cohort.balance,
    "Overlap": lambda results: design(results).common_support(results),
    "Model checks": checks.model_checks,
    "Unmeasured confounding": checks.confounding,
    "Other forests": checks.compared,
    "Methods": methods.methods,
    "Data, settings and versions": methods.provenance,
}
#: The sections that need no estimate, and so remain if all are withheld.
DESCRIPTIVE = ["Patients and follow-up", "Data, settings and versions"]
OF_THE_ARMS = ["The arms at baseline", "Overlap"]


def analysis_document(results: Results) -> Document:
    """All of the report, with its figures not yet drawn."""
    results, wanted = results.shown, list(SECTIONS)
    if is_all_withheld(results):
        wanted = DESCRIPTIVE if has_a_tiny_arm(results) else [*DESCRIPTIVE, *OF_THE_ARMS]
    sections = {
        terms(results).titles.get(title, title): list(section(results))
        for title, section in SECTIONS.items()
        if title in wanted
    }
    return Document(_title(results), list(opening(results)), sections)


def analysis_page(results: Results, figures: Mapping[str, Path]) -> str:
    """report.html, with these PNG files embedded, by the names of their figures."""
    return analysis_document(results).html(figures)


def applications_section(folders: list[Path], skipped: list[str]) -> Section:
    """The paper's figures for each analysis in `folders`."""
    parts = {}
    for folder in folders:
        figures = {path.stem: path for path in (folder / paths.FIGURES).glob("*.png")}
        parts[folder.name] = blocks_html(_application(Results.load(folder).shown), figures)
    return Section("Applications", render("applications.html", parts=parts, skipped=skipped))


def _title(results: Results) -> str:
    return (
        results.settings.title or f"{outcome.question(results)}: {results.cohort.about.file_name}"
    )


def _application(results: Results) -> Iterable[Block]:
    used, scale = results.cohort.treatment, results.scale
    yield Text(_title(results), "heading")
    if is_all_withheld(results):
        yield from opening(results)
        return
    yield Text(
        f"{results.settings.source or ''} The analysis uses {len(used):,} "
        f"{repeats.counted(results.cohort)}, {used.sum():,} of them treated, and "
        f"{results.cohort.X.shape[1]} covariates. "
        f"{outcome.direction(results, scale)} The crude {scale.name} is "
        f"{wording.interval(results.relative(Statistic.CRUDE), scale)}."
    )
    yield Text(" ".join(answered_questions(results).values()), "note")
    yield from cohort.outcomes(results)
    yield from (block for block in SECTIONS["Overlap"](results) if isinstance(block, Plot))
    yield from checks.compared(results)
