"""The step that looks for markers with predMOB."""

from pathlib import Path

from tauforest.analysis import json_files, paths
from tauforest.analysis.forests import left_to_the_report
from tauforest.analysis.markers import screen_markers
from tauforest.analysis.nuisances import Nuisances
from tauforest.tables.cohort import Cohort
from tauforest.tables.settings import Settings


@left_to_the_report()
def write_markers(folder: Path, settings: Settings, n_threads: int) -> None:
    """From the cohort and the nuisances, steps/markers.json."""
    cohort, nuisances = Cohort.load(folder / paths.COHORT), Nuisances.load(folder / paths.NUISANCES)
    json_files.save(screen_markers(cohort, settings, nuisances, n_threads), folder / paths.MARKERS)
