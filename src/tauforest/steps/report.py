"""The last step: all that is meant to be shown."""

from pathlib import Path

from tauforest.analysis import paths
from tauforest.analysis.results import Results
from tauforest.analysis.withholding import shown
from tauforest.files import write_text
from tauforest.report.analysis import analysis_document
from tauforest.report.summary import summarise, summary_json
from tauforest.tables.settings import Settings


def write_report(folder: Path, settings: Settings, n_threads: int = 1) -> None:
    """From the other steps' files, summary.json, figures/, tables/ and report.html."""
    results = shown(Results.load(folder, settings))
    write_text(folder / paths.SUMMARY, summary_json(summarise(results)))
    analysis_document(results).save(folder)
