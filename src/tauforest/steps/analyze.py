"""`tauforest.analyze`: a table's steps, one after the other, in this process."""

import os
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import yaml

from tauforest.analysis import paths
from tauforest.analysis.disclosure import Disclosure
from tauforest.analysis.labels import Labels
from tauforest.analysis.markers import can_screen
from tauforest.analysis.questions import check_questions
from tauforest.analysis.results import Results
from tauforest.analysis.targets import read_target
from tauforest.checks import Table, check_integer
from tauforest.core.compiling import fill_cache
from tauforest.errors import InputError
from tauforest.files import write_text
from tauforest.inputs.covariates import as_frame
from tauforest.report.reading import reading
from tauforest.steps import folder
from tauforest.steps.cohort import read_cohorts
from tauforest.steps.compiling import not_yet_compiled
from tauforest.steps.findings import write_findings
from tauforest.steps.forest import write_compared, write_forest
from tauforest.steps.log import Log
from tauforest.steps.markers import write_markers
from tauforest.steps.pool import write_pooled, write_pooled_compared
from tauforest.steps.report import write_report
from tauforest.tables.cohort import Cohort
from tauforest.tables.conditions import without_values
from tauforest.tables.settings import Settings, Step, with_absolute_paths
from tauforest.threads import thread_count


def analyze(
    table: Table | str | Path,
    out: str | os.PathLike[str],
    *,
    cores: int | None = None,
    quiet: bool = False,
    **settings: Any,
) -> Results:
    """Take a table with one row per patient to a report, as `tauforest analyze` does.

    Parameters
    ----------
    table : path, or data frame of pandas, polars or the like
    out : path
        A new or empty folder, or an earlier run's. Earlier results stay untouched until this run
        has succeeded, and then move to `previous/`.
    cores : int, optional
        By default all. Results do not depend on it.
    quiet : bool
        Do not print how the table was read, the progress and the answer.
    **settings
        The command's options, with underscores for hyphens: `treatment="arm", family="cox",
        time="days", event="died"`. Lists are Python lists, and `target` may be a data frame.

    Returns
    -------
    Results

    Raises
    ------
    InputError
        If the table or a setting cannot be used, or another run is writing to `out`.
    NotEstimable
        If too few patients keep to the strategies of an emulated trial.
    """
    if "file" in settings:
        raise InputError("Give the table as the first argument, and not as file=.")
    if not isinstance(target := settings.get("target", ""), str | os.PathLike):
        with TemporaryDirectory() as scratch:  # the steps take settings, which hold no table
            as_frame(target).to_parquet(copy := Path(scratch, "target.parquet"), index=False)
            return analyze(table, out, cores=cores, quiet=quiet, **settings | {"target": copy})
    out = Path(out)
    file = Path(table).absolute() if isinstance(table, str | os.PathLike) else None
    checked = Settings(file=str(file or ""), **with_absolute_paths(settings))
    n_threads = thread_count(-1 if cores is None else check_integer(cores, "cores", 1, 4096))
    folder.check_folder(out, file, checked.labels, checked.target_file)
    log = Log(quiet)

    if checked.may_emulate:  # which fits models while the table is prepared
        _compile(checked, n_threads, log, quiet)
        log.step("Reading the patients' histories")
    cohort, imputations = read_cohorts(checked, None if file else table, n_threads)
    for imputation in imputations or [cohort]:
        check_questions(imputation, checked)  # as the findings will, but before the wait
    Labels.read(cohort, checked.labels)
    if checked.target_file:
        read_target(imputation.study(checked.family, checked.link), checked)
    log.say(*reading(cohort.named(checked), Disclosure(checked.exact_counts)), "")
    with folder.new_results(out) as new:
        replaces = folder.has_results(out)
        (new / paths.STEPS).mkdir()
        cohort.save(new / paths.COHORT)
        _compile(checked, n_threads, log, quiet)
        if imputations:
            _fit_apart_and_pool(imputations, new, checked, n_threads, log)
        else:
            _fit(cohort, new, checked, n_threads, log.step)
        log.step("Drawing figures and writing the report")
        write_report(new, checked)
        _write_config(new, without_values(checked, cohort.about.private_conditions))
        if cohort.about.private_conditions:
            _write_config(new / paths.STEPS, checked)
        log.save(new / folder.LOGS / "analyze.log")

    results = Results.load(out)
    log.finish(results.summary, out, replaces)
    return results


def _compile(settings: Settings, n_threads: int, log: Log, quiet: bool) -> None:
    if entries := not_yet_compiled(settings):
        log.step("Compiling the forests' code, which later runs reuse")
        fill_cache(entries, n_threads, quiet)


def _write_config(place: Path, settings: Settings) -> None:
    config = {"analyses": {"analysis": settings.read_by(Step.REPORT)}}
    write_text(place / folder.CONFIG, yaml.safe_dump(config, sort_keys=False))


def _fit(
    cohort: Cohort, new: Path, settings: Settings, n_threads: int, announce: Callable[[str], None]
) -> None:
    """All steps between the cohort, which is saved in this folder, and its report."""
    announce("Modelling treatment and outcome, and growing the forest")
    write_forest(new, settings, n_threads)
    if settings.compare:
        announce("Growing the paper's forests")
        write_compared(new, settings, n_threads)
    if can_screen(cohort, settings):
        announce("Looking for markers with predMOB")
    write_markers(new, settings, n_threads)  # or why there are none
    announce("Estimating effects and checking the model")
    write_findings(new, settings, n_threads)
    (new / paths.FOREST).unlink()  # the model holds all of it


def _fit_apart_and_pool(
    cohorts: list[Cohort], new: Path, settings: Settings, n_threads: int, log: Log
) -> None:
    folders = paths.imputations(new, len(cohorts))
    for cohort, imputation in zip(cohorts, folders, strict=True):
        log.step(f"Analysing imputation {imputation.name} of {len(cohorts)}")
        (imputation / paths.STEPS).mkdir(parents=True)
        cohort.save(imputation / paths.COHORT)
        _fit(cohort, imputation, settings, n_threads, lambda words: None)
    log.step("Pooling the imputations")
    write_pooled(new, settings, n_threads)
    if settings.compare:
        write_pooled_compared(new, settings, n_threads)
    for imputation in folders:
        (imputation / paths.MODEL).unlink()  # the pooled model holds them all
