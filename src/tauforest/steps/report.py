"""The last step: all that is meant to be shown."""

from pathlib import Path

from tauforest.analysis import paths
from tauforest.analysis.effects import write_table
from tauforest.analysis.results import Results
from tauforest.files import write_text
from tauforest.report.analysis import analysis_document
from tauforest.report.summary import summarise, summary_json
from tauforest.tables.settings import Settings


def write_report(folder: Path, settings: Settings, n_threads: int = 1) -> None:
    """From the other steps' files, summary.json, estimates.csv, figures/, tables/ and the page."""
    results = Results.load(folder, settings).shown
    write_text(folder / paths.SUMMARY, summary_json(summarise(results)))
    write_table(results.estimates, folder / paths.ESTIMATES, index=None)
    analysis_document(results).save(folder)
