"""The first step: reading and checking the table."""

from pathlib import Path
from typing import Any

from tauforest.analysis import paths
from tauforest.tables.cohort import Cohort
from tauforest.tables.imputations import prepare_imputations
from tauforest.tables.prepare import prepare
from tauforest.tables.settings import Settings


def read_cohorts(
    settings: Settings, frame: Any = None, n_threads: int = 1
) -> tuple[Cohort, list[Cohort]]:
    """The cohort that the report describes, and that of each imputation, if there are any."""
    if settings.imputation:
        return prepare_imputations(settings, frame)
    return prepare(settings, frame, n_threads), []


def write_cohort(folder: Path, settings: Settings, n_threads: int = 1) -> None:
    """From `settings.file`, steps/cohort.parquet, and any imputations' in steps/split/."""
    cohort, imputations = read_cohorts(settings, None, n_threads)
    cohort.save(folder / paths.COHORT)
    for number, imputation in enumerate(imputations, start=1):
        (folder / paths.SPLIT).mkdir(exist_ok=True)
        imputation.save(folder / paths.SPLIT / f"{number}.parquet")
