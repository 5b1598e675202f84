"""`tauforest.pool`."""

from collections.abc import Iterable, Mapping
from typing import Any, overload

import pandas as pd

from tauforest.errors import InputError
from tauforest.forest import ModelForest
from tauforest.inference.estimate import Estimate
from tauforest.inference.pooled_tables import intervals_in, pool_tables
from tauforest.inference.pooling import PooledEstimate, pool_estimates, pool_tests
from tauforest.inference.wald import Test
from tauforest.pooled.forest import PooledForest


@overload
def pool(estimates: Iterable[Estimate], level: float = ...) -> PooledEstimate: ...
@overload
def pool(estimates: Iterable[Test], level: float = ...) -> Test: ...
@overload
def pool(estimates: Iterable[ModelForest], level: float = ...) -> PooledForest: ...
@overload
def pool(estimates: Iterable[pd.DataFrame], level: float = ...) -> pd.DataFrame: ...
def pool(estimates: Iterable[Any], level: float = 0.95) -> Any:
    """Join the answers that several imputations of one table gave, by Rubin's rules.

    Parameters
    ----------
    estimates : list
        One answer for each imputation, all to the same question: an `Estimate`, a table with
        estimates and their limits, the result of a test, or the fitted `ModelForest`.
    level : float
        The confidence level that tables were made with. An `Estimate` knows its own.

    Returns
    -------
    PooledEstimate, DataFrame, Test or PooledForest
        An estimate, and a table with standard errors, also has `fmi`, the fraction of missing
        information.

    Raises
    ------
    InputError
        If there are fewer than two answers, or they are not to the same question.
    """
    is_several = isinstance(estimates, Iterable) and not isinstance(
        estimates, pd.DataFrame | Mapping
    )
    if len(answers := list(estimates) if is_several else []) < 2:
        raise InputError("pool takes a list with one answer for each of two or more imputations")

    def all_are(kind: type) -> bool:
        return all(isinstance(answer, kind) for answer in answers)

    if all_are(Estimate):
        return pool_estimates(answers)
    if all_are(Test):
        return pool_tests(answers)
    if all_are(ModelForest):
        return PooledForest(answers)
    if not all_are(pd.DataFrame):
        kinds = ", ".join(sorted({type(answer).__name__ for answer in answers}))
        raise InputError(
            f"pool takes estimates, tables, tests of heterogeneity or fitted ModelForests, all of "
            f"one kind, and not: {kinds}"
        )
    if not intervals_in(answers[0].columns):
        raise InputError("these tables have no estimate with a lower and an upper limit to pool")
    return pool_tables(answers, level)
