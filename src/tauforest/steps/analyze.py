"""`tauforest.analyze`: a table's steps, one after the other, in this process."""

import os
import textwrap
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import yaml

from tauforest.analysis import paths
from tauforest.analysis.disclosure import Disclosure
from tauforest.analysis.results import Results
from tauforest.checks import check_integer
from tauforest.core.jit import cache_folder
from tauforest.errors import InputError
from tauforest.files import write_text
from tauforest.report.reading import reading
from tauforest.steps import folder
from tauforest.steps.findings import write_findings
from tauforest.steps.forest import write_compared, write_forest
from tauforest.steps.markers import write_markers
from tauforest.steps.report import write_report
from tauforest.tables.prepare import prepare
from tauforest.tables.settings import Settings, Step
from tauforest.threads import thread_count

_STEPS: dict[Callable[[Path, Settings, int], None], str] = {
    write_forest: "Modelling treatment and outcome, and growing the forest",
    write_compared: "Growing the paper's forests",
    write_markers: "Looking for markers with predMOB",
    write_findings: "Estimating effects and checking the model",
    write_report: "Drawing figures and writing the report",
}


def analyze(
    table: Any,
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
        time="days", event="died"`. Lists are Python lists.

    Returns
    -------
    Results

    Raises
    ------
    InputError
        If the table or a setting cannot be used, or another run is writing to `out`.
    """
    if "file" in settings:
        raise InputError("Give the table as the first argument, and not as file=.")
    out = Path(out)
    file = Path(table).absolute() if isinstance(table, str | os.PathLike) else None
    checked = Settings(file=str(file or ""), **settings)
    n_threads = thread_count(-1 if cores is None else check_integer(cores, "cores", 1, 4096))
    folder.check_folder(out, file)
    log = _Log(quiet)

    cohort = prepare(checked, None if file else table)
    log.say(*reading(cohort.named(checked), Disclosure(checked.exact_counts)), "")
    with folder.new_results(out) as new:
        replaces = folder.has_results(out)
        (new / paths.STEPS).mkdir()
        cohort.save(new / paths.COHORT)
        if not any(cache_folder().rglob("*.nbi")):
            log.step("Compiling the forests' code along the way, which later runs reuse")
        for step, words in _STEPS.items():
            if step is not write_compared or checked.compare:
                log.step(words)
                step(new, checked, n_threads)
        (new / paths.FOREST).unlink()  # the model holds all of it
        config = {"analyses": {"analysis": checked.read_by(Step.REPORT)}}
        write_text(new / folder.CONFIG, yaml.safe_dump(config, sort_keys=False))
        (new / folder.LOGS).mkdir()
        write_text(new / folder.LOGS / "analyze.log", "\n".join(log.lines) + "\n")

    results = Results.load(out)
    summary = results.summary
    log.say("", *summary["headline"], *(f"Warning: {text}" for text in summary["warnings"]), "")
    if replaces:
        log.line(f"The earlier results were moved to {out / folder.PREVIOUS}.")
    log.line(f"Report: {out / paths.REPORT}")
    return results


class _Log:
    """Prints lines, unless it is quiet, and keeps them."""

    def __init__(self, quiet: bool) -> None:
        self.quiet, self.started, self.lines = quiet, time.monotonic(), list[str]()

    def line(self, text: str) -> None:
        self.lines.append(text)
        if not self.quiet:
            print(text, flush=True)

    def say(self, *paragraphs: str) -> None:
        for text in paragraphs:
            self.line(textwrap.fill(text, 100, subsequent_indent="  ", break_on_hyphens=False))

    def step(self, words: str) -> None:
        minutes, seconds = divmod(round(time.monotonic() - self.started), 60)
        self.line(f"[{minutes}:{seconds:02}] {words}")
