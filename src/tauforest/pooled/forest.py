"""The forests of all imputations, asked as one."""

import inspect
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import wraps
from pathlib import Path
from typing import Any, NoReturn, Self

import numpy as np
import pandas as pd

from tauforest.checks import Floats, Label, Table, Times, check_integer
from tauforest.decisions.overview import all_estimates, tidy
from tauforest.decisions.ranking import Ranking
from tauforest.errors import InputError, NotEstimable
from tauforest.estimates.table import Estimates
from tauforest.estimates.views import View
from tauforest.forest import ModelForest
from tauforest.inference.estimate import Estimate
from tauforest.inference.measures import Levels, default_horizon
from tauforest.inference.pooled_tables import UNLIKE_TABLES, mean_table, pool_limits, pool_tables
from tauforest.inference.pooling import pool_estimates, pool_tests
from tauforest.inference.sensitivity import e_values
from tauforest.storage.archive import write_record
from tauforest.storage.records import PooledRecord

NO_VALIDATION = (
    "a model that is pooled over imputations (--imputation) cannot be validated: tauforest judges "
    "the predictions of one forest"
)


def _pooled(question: Callable[..., Any], join: Callable[..., Any] = pool_tables) -> Any:
    """A method that puts `question` to each forest, and joins the answers."""

    @wraps(question)
    def method(self: "PooledForest", *args: Any, **kwargs: Any) -> Any:
        answers = [question(forest, *args, **kwargs) for forest in self.forests_]
        if join is not pool_tables:
            return join(answers)
        given = inspect.signature(question).bind(self, *args, **kwargs).arguments
        return pool_tables(answers, given.get("level", 0.95))

    return method


def _pooled_view(question: Callable[..., Any], view_of: Callable[..., View]) -> Any:
    """The same for a question whose data frame lacks what Rubin's rules need.

    `view_of` takes the question's arguments, and gives the table behind that frame.
    """

    @wraps(question)
    def method(self: "PooledForest", *args: Any, **kwargs: Any) -> pd.DataFrame:
        given = inspect.signature(question).bind(self, *args, **kwargs)
        given.apply_defaults()
        each = [view_of(**given.arguments | {"self": forest}) for forest in self.forests_]
        if any(view.table.keys() != each[0].table.keys() for view in each):
            raise InputError(UNLIKE_TABLES)
        tables = [view.table for view in each]
        return each[0].layout(Estimates.pooled(tables, given.arguments["level"]))

    return method


def _pool_strengths(tables: list[pd.DataFrame]) -> pd.DataFrame:
    """Their mean, the strongest covariate first."""
    table = mean_table(tables)
    return table.loc[table.sum(axis=1).sort_values(ascending=False, kind="stable").index]


def _pool_rankings(rankings: list[Ranking]) -> Ranking:
    """Each imputation has ranked the patients for itself."""
    pooled: dict[str, Any] = {}
    for name, first in vars(rankings[0]).items():
        parts = [getattr(ranking, name) for ranking in rankings]
        if isinstance(first, Estimate):
            pooled[name] = pool_estimates(parts)
        elif isinstance(first, pd.DataFrame):
            pooled[name] = pool_tables(parts, rankings[0].autoc.level)
        elif isinstance(first, Estimates):
            pooled[name] = Estimates.pooled(parts, rankings[0].autoc.level)
    return replace(rankings[0], **pooled)


def _refused(reason: str) -> Any:
    def method(self: "PooledForest", *args: Any, **kwargs: Any) -> NoReturn:
        raise NotEstimable(reason)

    return method


class PooledForest:
    """One fitted `ModelForest` for each imputation. Its methods are theirs, with pooled answers.

    Attributes
    ----------
    forests_ : list of ModelForest
        Their training rows are the same patients, in the same order.
    scale_, feature_names_in_, contrasts_, causes_, modifiers_
        As for each forest.
    """

    def __init__(self, forests: Sequence[ModelForest]) -> None:
        samples = [forest.fit_.study for forest in forests]
        shapes = {
            (s.n, s.scale, s.outcome.label, *s.treatment.labels, *s.encoding.names) for s in samples
        }
        if len(shapes) > 1:
            raise InputError(
                "these forests differ in their number of rows, covariates, arms or scale, "
                "so they are not fits to imputations of one table"
            )
        self.forests_ = list(forests)
        self.scale_, self.feature_names_in_ = forests[0].scale_, forests[0].feature_names_in_
        self.contrasts_, self.causes_ = forests[0].contrasts_, forests[0].causes_
        self.modifiers_ = forests[0].modifiers_

    predict = _pooled(ModelForest.predict, lambda answers: np.mean(answers, axis=0))
    average_effect = _pooled(ModelForest.average_effect, pool_estimates)
    heterogeneity_test = _pooled(ModelForest.heterogeneity_test, pool_tests)
    average_effects = _pooled(ModelForest.average_effects)
    joint_test = _pooled(ModelForest.joint_test, pool_tests)
    linearity_test = _pooled(ModelForest.linearity_test, pool_tests)
    dose_response = _pooled(ModelForest.dose_response)
    best_linear_projection = _pooled(ModelForest.best_linear_projection)
    subgroup_effects = _pooled(ModelForest.subgroup_effects)
    benefit_groups = _pooled(ModelForest.benefit_groups)
    absolute_effects = _pooled(ModelForest.absolute_effects)
    risk_groups = _pooled_view(ModelForest.risk_groups, ModelForest._risk_groups)
    survival_curves = _pooled_view(ModelForest.survival_curves, ModelForest._survival_curves)
    predict_difference = _pooled(ModelForest.predict_difference)
    predict_curves = _pooled(ModelForest.predict_curves)
    oob_difference = _pooled(ModelForest.oob_difference)
    predict_outcomes = _pooled(
        ModelForest.predict_outcomes,
        lambda answers: tuple(map(mean_table, zip(*answers, strict=True))),
    )
    covariate_strength = _pooled(ModelForest.covariate_strength, _pool_strengths)
    evaluate_rule = _pooled(ModelForest.evaluate_rule)
    covers = _pooled(ModelForest.covers, lambda answers: np.all(answers, axis=0))
    ranking = _pooled(ModelForest.ranking, _pool_rankings)
    treatment_rule = _refused(
        "each imputation chooses a rule of its own, and rules cannot be pooled"
    )
    validate = score = _refused(NO_VALIDATION)
    doubly_robust_scores = _refused(
        "the mean of the imputations' scores would give intervals that are too narrow. Use the "
        "scores of each of forests_, and pool what you estimate from them"
    )

    def estimates(
        self, horizon: Times | None = None, level: float = 0.95, *, at_least: Levels | None = None
    ) -> pd.DataFrame:
        """As for `ModelForest`. The default horizon is the earliest of the forests'."""
        fits = [forest.fit_ for forest in self.forests_]
        if horizon is None and fits[0].study.outcome.is_time:
            horizon = min(default_horizon(fit.study) for fit in fits)
        tables = [all_estimates(fit, horizon, level, at_least) for fit in fits]
        return tidy(fits[0], Estimates.pooled(tables, level))

    summary = ModelForest.summary
    balance = _pooled(ModelForest.balance, mean_table)
    plot = report = _refused(
        "the report of several imputations comes from tauforest.analyze, with imputation="
    )

    def of_arm(self, arm: Label) -> Self:
        """As for `ModelForest`."""
        return type(self)([forest.of_arm(arm) for forest in self.forests_])

    def predict_interval(
        self,
        X: Table,
        level: float = 0.95,
        *,
        arm: Label | None = None,
        versus: Label | None = None,
    ) -> tuple[Floats, Floats]:
        """Pointwise `(lower, upper)`, centred on `predict(X)`."""
        pair: dict[str, Any] = {"arm": arm, "versus": versus}
        answers = [
            (f.predict(X, **pair), *f.predict_interval(X, level, **pair)) for f in self.forests_
        ]
        _, lower, upper = pool_limits(np.stack(answers, axis=1), level)
        return lower, upper

    @property
    def oob_effect_(self) -> Floats:
        """Shape (n,): tau for each patient, from models that left that patient out."""
        return np.mean([forest.oob_effect_ for forest in self.forests_], axis=0)

    def oob_interval(
        self, level: float = 0.95, *, arm: Label | None = None, versus: Label | None = None
    ) -> tuple[Floats, Floats]:
        """`predict_interval` for the n training rows, each from models that left it out."""
        answers = [
            (f._effects(None, arm, versus), *f.oob_interval(level, arm=arm, versus=versus))
            for f in self.forests_
        ]
        _, lower, upper = pool_limits(np.stack(answers, axis=1), level)
        return lower, upper

    def e_value(
        self, level: float = 0.95, *, arm: Label | None = None, versus: Label | None = None
    ) -> tuple[float, float] | None:
        """E-values of the pooled ratio and of its limit nearer to 1; None if it is no ratio."""
        effect = self.average_effect(level, arm=arm, versus=versus)
        # Each forest has its own share of events, if the outcome was imputed.
        values: Any = [e_values(forest.fit_.study, effect) for forest in self.forests_]
        return values[0] and tuple(np.mean(values, axis=0).tolist())

    @property
    def importance_(self) -> pd.Series:
        """The mean of the forests'."""
        return sum(forest.importance_ for forest in self.forests_) / len(self.forests_)

    def sensitivity(
        self,
        n_covariates: int = 5,
        horizon: float | None = None,
        level: float = 0.95,
        *,
        at_least: Label | None = None,
        arm: Label | None = None,
        versus: Label | None = None,
    ) -> pd.DataFrame:
        """As for `ModelForest`, with the covariates that give the largest mean bias.

        Raises NotEstimable unless all imputations agree on the direction of the effect.
        """
        count = check_integer(n_covariates, "n_covariates", 1)
        pair: dict[str, Any] = {"arm": arm, "versus": versus}
        effects = np.array([forest.average_effect(**pair).estimate for forest in self.forests_])
        if np.ptp(np.sign(effects)) > 0:
            raise NotEstimable(
                "the imputations disagree on the direction of the effect to be explained away"
            )
        asked = len(self.feature_names_in_) + 1, horizon, level  # the groups may be a covariate too
        tables = [forest.sensitivity(*asked, at_least=at_least, **pair) for forest in self.forests_]
        return pool_tables(tables, level).nlargest(count, "bias")

    def of_cause(self, cause: Label) -> "PooledForest":
        """The same for another of the competing `causes_`."""
        return PooledForest([forest.of_cause(cause) for forest in self.forests_])

    def of_outcome(self, number: int) -> "PooledForest":
        """The same for a further outcome."""
        return PooledForest([forest.of_outcome(number) for forest in self.forests_])

    def set_params(self, *, n_jobs: int | None) -> Self:
        """Set the number of threads. No other setting can change after the fit."""
        for forest in self.forests_:
            forest.set_params(n_jobs=n_jobs)
        return self

    def save(self, path: str | Path) -> None:
        """Write all forests to one file, for `tauforest.load`. It holds patient-level data."""
        write_record(PooledRecord([forest.record_ for forest in self.forests_]), path)

    def __repr__(self) -> str:
        return f"PooledForest({len(self.forests_)} imputations of {self.forests_[0]!r})"
