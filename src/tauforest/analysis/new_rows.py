"""A saved model's effects for the rows of a new table."""

from dataclasses import asdict
from typing import Any

import numpy as np
import pandas as pd

from tauforest.analysis.asking import each_arm
from tauforest.analysis.effects import (
    absolute_columns,
    compared_doses,
    harm_columns,
    pool_effects,
    side_by_side,
    with_net_benefit,
    with_ratios,
)
from tauforest.analysis.labels import Labels
from tauforest.analysis.questions import main_measure
from tauforest.analysis.rules import find_rule
from tauforest.errors import NotEstimable
from tauforest.forest import ModelForest
from tauforest.inference.measures import Measure
from tauforest.pooled.forest import PooledForest
from tauforest.storage.records import TableOrigin
from tauforest.tables.cohort import Cohort
from tauforest.tables.settings import Label, Settings, Step

BIASED = (
    "In the study, treatment seemed to change an outcome that it cannot change. So these numbers "
    "are probably biased."
)


def table_origin(
    cohort: Cohort, settings: Settings, labels: Labels, measure: Measure | None
) -> TableOrigin:
    """What a model file keeps of its analysis. That names no file."""
    numeric = cohort.population.X.select_dtypes("number")
    kept: dict[str, Any] = settings.read_by(Step.FINDINGS) | {"file": "", "labels": None}
    dropped = ["compare", *(["target"] if settings.target_file else [])]
    kept = {key: value for key, value in kept.items() if key not in dropped}
    about = cohort.about
    if about.emulation is not None and settings.landmark is None:  # also in a second cohort
        kept["strategy"] = settings.trial.kind
    comparison = f"{about.treated} versus {about.control}"
    if measure is not None:
        kept |= {"horizon": measure.horizon, "at_least": measure.at_least}
    return TableOrigin(
        missing=list(settings.missing),
        comparison=comparison if cohort.dose is None else f"one unit more of {about.roles['dose']}",
        ranges={name: [values.min(), values.max()] for name, values in numeric.items()},
        settings=kept,
        labels=asdict(labels),
        has_competing_events=cohort.about.has_competing_events,
        censored=cohort.about.censored,
        patients=cohort.population.patients,
    )


def origin_of(forest: Any) -> TableOrigin:
    """How the model's training table was read, if it came from one."""
    origin = forest.record_.origin if isinstance(forest, ModelForest) else None
    return origin or TableOrigin([], "treated versus control", {})


def new_effects(forest: Any, X: pd.DataFrame) -> pd.DataFrame:
    """A saved model's tau for new rows, with marks on unusual ones."""
    if isinstance(forest, PooledForest):
        return pool_effects([new_effects(part, X) for part in forest.forests_])
    if not isinstance(forest, ModelForest):
        return _of_one_arm(forest, X)
    return side_by_side([_of_one_arm(view, X) for view in each_arm(forest)], forest.contrasts_)


def _of_one_arm(forest: Any, X: pd.DataFrame) -> pd.DataFrame:
    has_intervals = isinstance(forest, ModelForest)
    lower, upper = forest.predict_interval(X) if has_intervals else np.full((2, len(X)), np.nan)
    effects = with_ratios(forest, forest.predict(X), lower, upper, X.index)
    effects["beyond_training_range"] = beyond_training_range(forest, X)
    effects["missing_covariates"] = X.isna().sum(axis=1)
    return effects


def beyond_training_range(forest: Any, X: pd.DataFrame) -> pd.Series:
    """For each row, the covariates in which it lies beyond all training rows."""
    beyond = pd.Series("", X.index)
    for name, (low, high) in origin_of(forest).ranges.items():
        if name in X:  # which may hold only the modifiers
            beyond[(X[name] < low) | (X[name] > high)] += f"{name}; "
    return beyond.str.removesuffix("; ")


def stored_measure(forest: ModelForest, horizon: float | None, at_least: Label | None) -> Measure:
    """At this time or level, by default that of the model's analysis."""
    stored = origin_of(forest).settings
    horizon = stored.get("horizon") if horizon is None else horizon
    at_least = stored.get("at_least") if at_least is None else at_least
    return main_measure(forest.fit_.study, horizon, at_least, stored.get("time_unit"))


def new_differences(
    forest: Any, X: pd.DataFrame, horizon: float | None, at_least: Label | None
) -> pd.DataFrame:
    """The columns on the absolute scale, by default that of the model's analysis.

    Raises NotEstimable if the model has no such scale.
    """
    if isinstance(forest, PooledForest):
        return pool_effects(
            [new_differences(part, X, horizon, at_least) for part in forest.forests_]
        )
    trained = origin_of(forest)
    if not isinstance(forest, ModelForest):
        raise NotEstimable("predMOB does not model the outcome itself")
    if trained.has_competing_events:
        raise NotEstimable(
            "the model takes competing events for censoring; fit it with --competing"
        )
    stored, usual = trained.settings, stored_measure(forest, None, None)
    measure = stored_measure(forest, horizon, at_least)
    asked: dict[str, Any] = {"at_least": measure.at_least, **compared_doses(forest)}
    each = [view.predict_difference(X, measure.horizon, **asked) for view in each_arm(forest)]
    rule = find_rule(forest, Settings(**stored), usual) if trained.has_rule else None
    tables = [
        absolute_columns(view, part, rule, X).join(harm_columns(view, measure, X))
        for view, part in zip(each_arm(forest), each, strict=True)
    ]
    if stored.get("harm"):
        tables = [with_net_benefit(table, Settings(**stored), measure) for table in tables]
    return side_by_side(tables, forest.contrasts_)
