"""The last step: all that is meant to be shown."""

from pathlib import Path

from tauforest.analysis import paths
from tauforest.analysis.results import Results
from tauforest.files import write_text
from tauforest.report.analysis import analysis_page
from tauforest.report.analysis_figures import save_figures
from tauforest.report.summary import summarise, summary_json
from tauforest.tables.settings import Settings


def write_report(folder: Path, settings: Settings, n_threads: int = 1) -> None:
    """From the files of all other steps, summary.json, figures/ and report.html, on one thread."""
    results = Results.load(folder, settings)
    write_text(folder / paths.SUMMARY, summary_json(summarise(results)))
    figures = save_figures(results, folder / paths.FIGURES)
    write_text(folder / paths.REPORT, analysis_page(results, figures))
