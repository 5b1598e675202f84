"""Ordered grades: P(Y <= k) = F(theta_k - eta)."""

from typing import ClassVar

import numpy as np
import pandas as pd

from tauforest import checks
from tauforest.checks import Column, Floats, Integers, Table
from tauforest.core.jit import Entry
from tauforest.core.likelihoods import ordinal
from tauforest.errors import InputError
from tauforest.families import censoring
from tauforest.families.distribution import Distribution
from tauforest.families.family import Family, Layout
from tauforest.families.links import ERROR_DISTRIBUTIONS
from tauforest.families.outcome import Outcome

MAX_LEVELS = 1000


class _Thresholds(Distribution):
    def above(self, eta: Floats, y: Floats) -> Floats:
        threshold = np.append(self.theta, np.inf)[y.astype(int)]
        return 1 - self.outcome.family.link_function.inverse(threshold - (eta - self.centre))


class Ordinal(Family):
    """A cumulative link model (McCullagh 1980), with a threshold between every two levels."""

    name = "ordinal"
    suits = "ordered grades"
    links = ERROR_DISTRIBUTIONS
    kernels: ClassVar[dict[str, Entry]] = {"ordinal": ordinal.ordinal}
    is_ordinal = True

    def read(self, y: Column | Table, n: int | None, exposure: Column | None, ties: str) -> Outcome:
        series = checks.column(y, "y", n)
        checks.refuse(series.isna(), "y is missing (NaN)")
        series = series.infer_objects()
        if not (series.dtype.kind in "biuf" or getattr(series.dtype, "ordered", False)):
            raise InputError(
                "the order of y's levels is not known: give numbers, or "
                "pandas.Categorical(y, categories=[lowest, ..., highest], ordered=True)"
            )
        codes, levels = pd.factorize(series, sort=True)
        if not 2 <= len(levels) <= MAX_LEVELS:
            raise InputError(
                f"y has {len(levels)} levels; the ordinal family takes 2 to {MAX_LEVELS}, "
                "and the transformation family any number"
            )
        values = codes.astype(float)
        return Outcome(
            family=self,
            kernel="ordinal",
            constants=np.array([float(ERROR_DISTRIBUTIONS.index(self.link))]),
            columns=values[:, None],
            intervals=censoring.exact(values),
            shift=np.zeros(values.size),
            levels=[checks.plain_label(level) for level in levels.tolist()],
        )

    def start(self, outcome: Outcome, offset: Floats, weight: Floats) -> Floats:
        counts = np.bincount(outcome.values.astype(int), weight, len(outcome.levels or ())) + 0.5
        thresholds = self.link_function.forward(counts.cumsum()[:-1] / counts.sum())
        return thresholds + np.average(offset, weights=weight)

    def order(self, outcome: Outcome) -> Integers:
        return np.argsort(outcome.values, kind="stable")

    def layout(self, outcome: Outcome) -> Layout:
        return Layout(n_constants=1, n_lines=1, n_parameters=len(outcome.levels or ()))

    def distribution(self, outcome: Outcome, weight: Floats, eta: Floats) -> Distribution:
        return _Thresholds.fit(outcome, weight, eta)
