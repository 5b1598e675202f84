"""The first step: reading and checking the table."""

from pathlib import Path

from tauforest.analysis import paths
from tauforest.tables.prepare import prepare
from tauforest.tables.settings import Settings


def write_cohort(folder: Path, settings: Settings, n_threads: int = 1) -> None:
    """From `settings.file`, steps/cohort.parquet, on one thread."""
    prepare(settings).save(folder / paths.COHORT)
