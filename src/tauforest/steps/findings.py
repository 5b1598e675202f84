"""The step that asks the fitted forest for effects, averages, subgroups, the rule and checks."""

from dataclasses import replace
from pathlib import Path

from tauforest.analysis import json_files, paths
from tauforest.analysis.analysed import with_verdicts
from tauforest.analysis.asking import ask
from tauforest.analysis.effects import (
    all_effects,
    by_input_row,
    write_table,
)
from tauforest.analysis.forests import left_to_the_report, load_forest
from tauforest.analysis.labels import Labels, names_of
from tauforest.analysis.new_rows import table_origin
from tauforest.analysis.questions import check_questions
from tauforest.analysis.targets import target_of
from tauforest.storage.archive import write_record
from tauforest.tables.cohort import Cohort
from tauforest.tables.settings import Settings


@left_to_the_report()
def write_findings(folder: Path, settings: Settings, n_threads: int) -> None:
    """From the cohort and the forest, steps/findings.json, effects.csv and model.tauforest.

    The model is the forest, with all that was fitted to answer the questions.
    """
    cohort = Cohort.load(folder / paths.COHORT).named(settings)
    check_questions(cohort, settings)
    labels = Labels.read(cohort, settings.labels)
    forest = load_forest(folder / paths.FOREST).set_params(n_jobs=n_threads)
    target = target_of(forest.fit_, settings)
    findings, rule = ask(forest, cohort, settings, labels, target)
    json_files.save(findings, folder / paths.FINDINGS)
    table = all_effects(forest, cohort, settings, findings, rule, target)
    write_table(by_input_row(table, cohort), folder / paths.EFFECTS)
    origin = table_origin(cohort, settings, labels, findings.measure)
    origin = with_verdicts(replace(origin, has_rule=bool(rule)), settings, cohort, findings)
    write_record(
        replace(forest.record_, origin=origin, names=names_of(cohort)), folder / paths.MODEL
    )
