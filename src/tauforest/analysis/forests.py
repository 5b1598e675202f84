"""A cohort's model-based forests."""

import pandas as pd

from tauforest.analysis.nuisances import Nuisances
from tauforest.forest import ModelForest
from tauforest.storage.records import TableOrigin
from tauforest.tables.cohort import Cohort
from tauforest.tables.settings import Settings


def fit_forest(
    cohort: Cohort,
    settings: Settings,
    nuisances: Nuisances,
    method: str = "calibrated",
    n_jobs: int = 1,
) -> ModelForest:
    forest = ModelForest(
        family=settings.family,
        link=settings.link,
        method=method,
        n_estimators=settings.trees,
        random_state=settings.seed,
        n_jobs=n_jobs,
    )
    forest.fit(
        cohort.X,
        cohort.y,
        treatment=cohort.treatment,
        sample_weight=cohort.weights,
        propensity=nuisances.propensity,
        offset=nuisances.arms,
        groups=cohort.groups,
        exposure=cohort.exposure,
    )
    # What `tauforest predict` needs to read new rows as these were read.
    numeric = cohort.X.select_dtypes("number")
    forest.record_.origin = TableOrigin(
        missing=list(settings.missing),
        comparison=f"{cohort.about.treated} versus {cohort.about.control}",
        ranges={name: [values.min(), values.max()] for name, values in numeric.items()},
    )
    return forest


def compared_effects(
    cohort: Cohort, settings: Settings, nuisances: Nuisances, n_jobs: int = 1
) -> pd.DataFrame:
    """Out-of-bag effects, a column for each method in `settings.compare`."""
    effects = {
        method: fit_forest(cohort, settings, nuisances, method, n_jobs).oob_effect_
        for method in settings.compare
    }
    return pd.DataFrame(effects, cohort.used.index.rename("row"))
