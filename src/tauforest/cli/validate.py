"""`tauforest validate`: a saved model against a second cohort, as a report."""

from pathlib import Path
from typing import Any

from tauforest.analysis import paths
from tauforest.analysis.disclosure import Disclosure
from tauforest.analysis.effects import write_table
from tauforest.analysis.forests import left_to_the_report, load_forest
from tauforest.analysis.validation import read_second_cohort, validate_model
from tauforest.errors import InputError
from tauforest.files import write_text
from tauforest.report.reading import reading
from tauforest.report.summary import summary_json
from tauforest.report.validation import summarise_validation, validation_document
from tauforest.steps import folder
from tauforest.steps.log import Log


@left_to_the_report()
def run(model: Path, file: Path, out: Path, cores: int = -1, **given: Any) -> None:
    """Write the report to the folder `out`. `given` are settings in place of the model's."""
    folder.check_folder(out, model, file, given.get("labels"))
    if (out / paths.MODEL).exists():
        raise InputError(f"{out} holds an analysis. Give the validation a folder of its own.")
    forest, log = load_forest(model).set_params(n_jobs=cores), Log(quiet=False)
    cohort, settings = read_second_cohort(forest, file, given)
    log.say(*reading(cohort, Disclosure(settings.exact_counts)), "")
    with folder.new_results(out) as new:
        replaces = folder.has_results(out)
        log.step("Modelling treatment and outcome in this cohort, and judging the predictions")
        checks = validate_model(forest, cohort, settings)
        log.step("Drawing figures and writing the report")
        summary = summarise_validation(checks)
        write_text(new / paths.SUMMARY, summary_json(summary))
        write_table(checks.estimates, new / paths.ESTIMATES, index=None)
        validation_document(checks).save(new)
        log.save(new / folder.LOGS / "validate.log")
    log.finish(summary, out, replaces)
