"""The trial that the analysis stands for, by the item numbers of the TARGET statement.

The wording is ours: that of the statement's checklist may not be altered.
"""

from collections.abc import Iterator

from tauforest.analysis.analysed import Analysed
from tauforest.analysis.results import Results
from tauforest.report import answers, outcome, population, trial, wording
from tauforest.report.blocks import Block, Cell, Table
from tauforest.report.terms import terms
from tauforest.tables.conditions import without_values

_ELSEWHERE = {
    "8": ("Flow of patients", "See Patients and follow-up."),
    "9": ("Baseline", "See the table of covariates by arm."),
    "10": ("Length of follow-up", "See Patients and follow-up."),
    "11": ("Missing values", "See the rows that are left out, and the table of covariates."),
    "12, 13": ("Outcomes and effects", "See the first screen, and the overall effect."),
    "14": ("Sensitivity", "See Model checks, and Unmeasured confounding."),
}


def target_trial(results: Results) -> Iterator[Block]:
    """Item 7 in full, and where the results' items are."""
    words, scale = terms(results), answers.main_scale(results)
    parts = _of_a_fixed_treatment(results) | (
        trial.protocol(results) if results.cohort.followed else {}
    )
    measured = (
        f"The difference in {scale.name} among {population.who(results)}, and the"
        if scale and results.findings.measures
        else "The"
    )
    parts |= {
        "Contrast": f"{measured} {results.scale.name} between similar patients.",
        "Assumptions": f"The covariates {words.basis}."
        if results.settings.chance is None
        else "The lot was kept to.",
        "Analysis": "See Methods.",
    }
    rows: list[list[Cell]] = [["" if k else "7", *part] for k, part in enumerate(parts.items())]
    rows += [[item, *texts] for item, texts in _ELSEWHERE.items()]
    caption = "Items are numbered as in the TARGET statement (2025), and worded our own way."
    yield Table("protocol", caption, ["Item", "Part", "In this analysis"], rows, 3)


def _of_a_fixed_treatment(results: Analysed) -> dict[str, str]:
    about, settings = results.cohort.about, results.settings
    conditions = without_values(settings, about.private_conditions).where
    chosen = f" with {wording.listed(conditions)}" if conditions else ""
    assignment = f"As recorded, with adjustment for {results.cohort.X.shape[1]} covariates."
    if settings.chance is not None:
        assignment = f"By lot, with a chance of {outcome.lot(results)}."
    follow_up = "As the table has it."
    if "time" in about.roles:
        end = f", {outcome.duration(settings.censor_at, results)}" if settings.censor_at else ""
        follow_up = (
            f"From when the {terms(results).kind} was settled, until an event{end} or censoring."
        )
    return {
        "Eligibility": f"The table's patients{chosen}.",
        "Strategies": f"{outcome.question(results)}.",
        "Assignment": assignment,
        "Follow-up": follow_up,
        "Outcome": f"{wording.capitalised(outcome.outcome_name(results))}.",
    }
