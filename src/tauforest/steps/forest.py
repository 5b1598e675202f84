"""The steps that grow forests."""

from pathlib import Path

from tauforest.analysis import paths
from tauforest.analysis.forests import compared_effects, fit_forest, left_to_the_report
from tauforest.analysis.nuisances import Nuisances
from tauforest.files import write_text
from tauforest.tables.cohort import Cohort
from tauforest.tables.settings import Settings


@left_to_the_report()
def write_forest(folder: Path, settings: Settings, n_threads: int) -> None:
    """From the cohort, steps/forest.tauforest and steps/nuisances.npz."""
    cohort = Cohort.load(folder / paths.COHORT)
    forest = fit_forest(cohort, settings, n_threads)
    Nuisances.of(forest, cohort.observed).save(folder / paths.NUISANCES)
    forest.save(folder / paths.FOREST)


@left_to_the_report()
def write_compared(folder: Path, settings: Settings, n_threads: int) -> None:
    """From the cohort, steps/compared.csv: out-of-bag effects by each of `settings.compare`."""
    effects = compared_effects(Cohort.load(folder / paths.COHORT), settings, n_threads)
    write_text(folder / paths.COMPARED, effects.to_csv(index_label="row"))
