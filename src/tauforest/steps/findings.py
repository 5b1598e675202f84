"""The step that asks the fitted forest for effects, averages, subgroups, the rule and checks."""

from dataclasses import replace
from pathlib import Path

from tauforest.analysis import json_files, paths
from tauforest.analysis.comparisons import effects_and_findings
from tauforest.analysis.effects import write_effects
from tauforest.analysis.forests import left_to_the_report, load_forest
from tauforest.analysis.labels import Labels
from tauforest.analysis.new_rows import table_origin
from tauforest.analysis.questions import check_questions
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
    effects, findings, scale = effects_and_findings(forest, cohort, settings, labels)
    write_effects(effects, folder / paths.EFFECTS)
    json_files.save(findings, folder / paths.FINDINGS)
    origin = table_origin(cohort, settings, labels, scale.measure)
    forest.record_.origin = replace(origin, has_rule=scale.rule is not None)
    forest.save(folder / paths.MODEL)
