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
from tauforest.report.headline import first_answers
from tauforest.report.page import Section, render
from tauforest.report.sections import (
    checks,
    cohort,
    doses,
    further,
    methods,
    patients,
    quarters,
    rule,
)
from tauforest.report.sections.causes import by_cause
from tauforest.report.sections.imputations import imputations
from tauforest.report.sections.opening import (
    further_findings,
    further_limits,
    opening,
    remaining_limits,
)
from tauforest.report.sections.overall import overall
from tauforest.report.sections.ranking import ranking
from tauforest.report.sections.specified import in_advance, specified_tests
from tauforest.report.sections.subgroups import subgroups
from tauforest.report.sections.target_trial import target_trial
from tauforest.report.sections.trial import emulated_trial
from tauforest.report.terms import terms
from tauforest.report.withheld import has_a_tiny_arm, is_all_withheld

Sections = dict[str, Callable[[Results], Iterable[Block]]]

#: What follows the first screen. A section that yields nothing is left out.
SECTIONS: Sections = {
    "Further findings": further_findings,
    "Specified in advance": in_advance,
    "Found by searching": rule.found,
    "Further limits": further_limits,
}
#: The rest, which is folded.
APPENDIX: Sections = {
    "The trial that this stands for": target_trial,
    "Patients and follow-up": cohort.patients,
    "The emulated trials": emulated_trial,
    "The arms at baseline": cohort.balance,
    "Overlap": lambda results: design(results).common_support(results),
    "The dose-response curve": doses.curve,
    "The overall effect": overall,
    "Competing events": by_cause,
    "Benefit and harm": further.harms,
    "Negative controls": further.negative_controls,
    "Multiple imputation": imputations,
    "Behind the verdict": quarters.evidence,
    "Tests specified in advance": specified_tests,
    "Effects by patient": patients.by_patient,
    "Effects by baseline risk": patients.by_risk,
    "Subgroups": subgroups,
    "The model's own ranking": ranking,
    "The search for a rule": rule.search,
    "Model checks": checks.model_checks,
    "Unmeasured confounding": checks.confounding,
    "Other limits and notes": remaining_limits,
    "Other forests": checks.compared,
    "Methods": methods.methods,
    "Data, settings and versions": methods.provenance,
}
#: The sections that need no estimate, and so remain if all are withheld.
DESCRIPTIVE = ["Patients and follow-up", "Data, settings and versions"]
OF_THE_ARMS = ["The arms at baseline", "Overlap"]


def analysis_document(results: Results) -> Document:
    """All of the report, with its figures not yet drawn."""
    results, wanted = results.shown, [*SECTIONS, *APPENDIX]
    if is_all_withheld(results):
        wanted = DESCRIPTIVE if has_a_tiny_arm(results) else [*DESCRIPTIVE, *OF_THE_ARMS]
    sections, appendix = (
        {
            terms(results).titles.get(title, title): list(section(results))
            for title, section in part.items()
            if title in wanted
        }
        for part in (SECTIONS, APPENDIX)
    )
    return Document(_title(results), list(opening(results)), sections, appendix)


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
    yield Text(" ".join(first_answers(results).values()), "note")
    yield from cohort.outcomes(results)
    yield from (block for block in APPENDIX["Overlap"](results) if isinstance(block, Plot))
    yield from checks.compared(results)
