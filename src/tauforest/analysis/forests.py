"""A cohort's model-based forests."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from tauforest.errors import DataWarning, FitWarning, InputError
from tauforest.forest import ModelForest
from tauforest.inference.missing import stand_ins, weighted_for_gaps
from tauforest.loading import load
from tauforest.pooled.forest import NO_VALIDATION, PooledForest
from tauforest.tables.cohort import Cohort
from tauforest.tables.fitness import known_chances
from tauforest.tables.further import cohort_of
from tauforest.tables.settings import OUTCOME_ROLES, Settings


def fit_forest(cohort: Cohort, settings: Settings, n_threads: int = 1) -> ModelForest:
    """What `ModelForest.fit` gives for these rows, with the fits of any further outcomes."""
    forest = _fit_one(cohort, settings, known_chances(cohort, settings), n_threads)
    records = []
    for number, about in enumerate(cohort.about.further, 1):
        own = settings.model_copy(update={"family": about.family, "link": None})
        records.append(
            _fit_one(cohort_of(cohort, number), own, forest.propensity_, n_threads).record_
        )
    count = len(settings.harm)
    record = replace(forest.record_, harms=records[:count], negative_controls=records[count:])
    return forest.restore(record) if records else forest


def _fit_one(cohort: Cohort, settings: Settings, propensity: Any, n_threads: int) -> ModelForest:
    forest, flags = _unfitted(settings, n_threads), cohort.observed.astype(float)
    named = settings.names("modifiers")
    if flags.all():
        return forest.fit_study(
            cohort.study(settings.family, settings.link), propensity, modifiers=named
        )
    rows = cohort.population.used
    outcomes = rows.filter([*OUTCOME_ROLES, "exposure"]).iloc[stand_ins(flags)].set_axis(rows.index)
    everyone = replace(cohort, rows=rows.assign(**outcomes)).study(settings.family, settings.link)
    study, missing = weighted_for_gaps(everyone, flags, settings.seed, n_threads)
    return forest.fit_study(study, propensity, missing=missing, modifiers=named)


def compared_effects(cohort: Cohort, settings: Settings, n_threads: int = 1) -> pd.DataFrame:
    """Out-of-bag effects by each of the paper's methods in `settings.compare`."""
    study, effects = replace(cohort.study(settings.family, settings.link), competing=[]), {}
    propensity: Any = known_chances(cohort, settings)
    if isinstance(propensity, np.ndarray):
        propensity = propensity[cohort.observed]
    offset = None
    for method in settings.compare:  # each hands the nuisances that it fitted to the next
        forest = _unfitted(settings, n_threads).set_params(method=method)
        effects[method] = forest.fit_study(study, propensity, offset).oob_effect_
        propensity, eta_by_arm = forest.propensity_, forest.record_.eta_by_arm
        offset = None if eta_by_arm is None else eta_by_arm * study.outcome.y_scale
    return pd.DataFrame(effects, cohort.used.index)


def load_forest(path: str | Path) -> ModelForest:
    """A model file that must hold a `ModelForest`."""
    forest = load(path)
    if isinstance(forest, PooledForest):
        raise InputError(f"{path} cannot be used here: {NO_VALIDATION}.")
    if not isinstance(forest, ModelForest):
        raise InputError(f"{path} holds a {type(forest).__name__}, and not a ModelForest.")
    return forest


@contextmanager
def left_to_the_report() -> Iterator[None]:
    """Silence the estimators' warnings, which quote exact values and counts.

    The report says the same, under the rules of `disclosure`.
    """
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", DataWarning)
        warnings.simplefilter("ignore", FitWarning)
        yield


def _unfitted(settings: Settings, n_threads: int) -> ModelForest:
    return ModelForest(
        family=settings.family,
        link=settings.link,
        n_estimators=settings.trees,
        random_state=settings.seed,
        n_jobs=n_threads,
    )
