"""The step that asks the fitted forest for effects, averages, subgroups and checks."""

from pathlib import Path

from tauforest.analysis import json_files, paths
from tauforest.analysis.effects import training_effects, write_effects
from tauforest.analysis.estimates import estimate_findings
from tauforest.analysis.forests import left_to_the_report, load_forest
from tauforest.analysis.new_rows import table_origin
from tauforest.analysis.nuisances import Nuisances
from tauforest.tables.cohort import Cohort
from tauforest.tables.settings import Settings


@left_to_the_report()
def write_findings(folder: Path, settings: Settings, n_threads: int) -> None:
    """From the cohort and the forest, steps/findings.json, effects.csv and model.tauforest.

    The model is the forest, with all that was fitted to answer the questions.
    """
    cohort = Cohort.load(folder / paths.COHORT).named(settings)
    forest = load_forest(folder / paths.FOREST).set_params(n_jobs=n_threads)
    write_effects(training_effects(forest, cohort), folder / paths.EFFECTS)
    findings = estimate_findings(forest, cohort, settings, Nuisances.of(forest))
    json_files.save(findings, folder / paths.FINDINGS)
    forest.record_.origin = table_origin(cohort, settings)
    forest.save(folder / paths.MODEL)
