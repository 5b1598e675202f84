"""Rows whose outcome is missing, allowed for by weighting the others.

It is assumed that, among patients with the same covariates and treatment, whether the outcome was
recorded says nothing about it (missing at random).
"""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy.special import expit

from tauforest import checks
from tauforest.checks import Floats, Integers
from tauforest.errors import InputError
from tauforest.families.censoring import as_columns
from tauforest.inputs.covariates import as_frame
from tauforest.inputs.study import Study
from tauforest.inputs.treatment import Treatment
from tauforest.learners.nuisances import cross_fit_chance

_LEAST_ROWS = 20  # with and without an outcome, for a model with covariates
_LEAST_CHANCE = 0.05  # so that no patient stands for more than 20


@dataclass(frozen=True)
class MissingOutcomes:
    """The cohort that a study's rows stand for, when some of them have no outcome."""

    weight: Floats  # (n,): the sampling weights of all rows
    chance: Floats  # (n,): of an outcome being recorded, given covariates and treatment

    @classmethod
    def fit(cls, everyone: Study, observed: Floats, seed: int, n_threads: int) -> Self:
        """A cross-fitted logistic model of `observed` (n,), or with few gaps each arm's share."""
        arm, weight = everyone.treatment.arm, everyone.weight
        if np.bincount(observed[everyone.used].astype(int), minlength=2).min() < _LEAST_ROWS:
            chance = (np.bincount(arm, weight * observed) / np.bincount(arm, weight))[arm]
        else:
            recorded = everyone.with_outcome(observed, "binomial")
            chance = expit(cross_fit_chance(recorded, seed, n_threads))
        return cls(weight, chance.clip(_LEAST_CHANCE))


def whole_cohort(study: Study, missing: MissingOutcomes | None) -> Study:
    """The study with weight on all of its rows again. Rows without an outcome have a stand-in."""
    return study.as_sampled() if missing is None else replace(study, weight=missing.weight)


def read_with_gaps(
    X: Any, y: Any, treatment: Any, observed: Any, seed: int, n_threads: int, **more: Any
) -> tuple[Study, MissingOutcomes | None]:
    """`Study.read`, where `y` counts only in the rows that `observed` flags; None flags all.

    Every row stays in the study. One without an outcome has weight 0 and another row's outcome
    as a stand-in. The others' weights are divided by their chance of having an outcome.
    """
    checks.same_order(X=X, y=y, treatment=treatment, observed=observed, **more)
    n, y = len(as_frame(X)), as_columns(y)
    flags = np.ones(n) if observed is None else checks.binary(observed, "observed", n)
    if flags.all():
        return Study.read(X, y, treatment, **more), None
    arms = Treatment.read(treatment, n, more.pop("control", None), more.pop("dose", None))
    if not arms.counts(flags == 1).all():
        raise InputError("observed must flag rows of every arm")
    y = y if isinstance(y, pd.DataFrame) else checks.column(y, "y", n)
    if len(y) != n:
        raise InputError(f"y has length {len(y)}, but there are {n} rows")

    source, index = stand_ins(flags), X.index if isinstance(X, pd.DataFrame) else pd.RangeIndex(n)
    if more.get("exposure") is not None:
        more["exposure"] = checks.column(more["exposure"], "exposure", n).to_numpy()[source]
    more = {name: v.to_numpy() if isinstance(v, pd.Series) else v for name, v in more.items()}
    everyone = Study.read(X, y.iloc[source].set_axis(index), arms, flags == 1, **more)
    return weighted_for_gaps(everyone, flags, seed, n_threads)


def stand_ins(flags: Floats) -> Integers:
    """(n,): the row whose outcome each row takes. That is its own where `flags` is 1."""
    source, lacking = np.arange(flags.size), flags == 0
    source[lacking] = np.resize(np.flatnonzero(flags), lacking.sum())
    return source


def weighted_for_gaps(
    everyone: Study, flags: Floats, seed: int, n_threads: int
) -> tuple[Study, MissingOutcomes]:
    """Move the weight of the rows with a stand-in, where `flags` is 0, to others like them."""
    missing = MissingOutcomes.fit(everyone, flags, seed, n_threads)
    weight = checks.weights(everyone.weight * flags / missing.chance, everyone.n)
    return replace(everyone, weight=weight), missing
