"""Skewed or censored measurements: a shift after a smooth, increasing transformation."""

import numpy as np
import pandas as pd

from tauforest import checks
from tauforest.checks import Column, Table
from tauforest.families import censoring
from tauforest.families.basis import Basis
from tauforest.families.censoring import LOWER, UPPER
from tauforest.families.family import INTERVAL, ONE_COLUMN, TIME_AND_EVENT
from tauforest.families.outcome import Outcome
from tauforest.families.smooth import Smooth

BERNSTEIN_ORDER = 6


class Transformation(Smooth):
    """h is a Bernstein polynomial in the outcome's ranks, so only their order matters.

    A value that several rows share, such as a count or a cost of 0, stands for all that lies
    between it and the next smaller value.
    """

    name = "transformation"
    suits = "skewed or censored measurements"
    links = ("probit", "logit", "cloglog", "loglog")
    forms = (ONE_COLUMN, TIME_AND_EVENT, INTERVAL)

    def read(self, y: Column | Table, n: int | None, exposure: Column | None, ties: str) -> Outcome:
        quantile = self.link_function.forward
        if isinstance(y, pd.DataFrame) and y.shape[1] > 1:
            intervals, times = censoring.read_intervals(y, n, times=False)
            bounds = censoring.without_zeros(intervals) if times else intervals
            # Counting each value once keeps a crowd of censored rows from stretching the scale.
            ends = np.unique(bounds[:, [LOWER, UPPER]])
            basis = Basis.of_ranks(ends, BERNSTEIN_ORDER, 0.0 if times else None, quantile)
            return self.laid_out(intervals, bounds, basis, times)
        values = checks.numbers(y, "y", n)
        basis = Basis.of_ranks(values, BERNSTEIN_ORDER, None, quantile)
        _, rank, counts = np.unique(values, return_inverse=True, return_counts=True)
        bounds, tied = censoring.exact(values), counts[rank] > 1
        bounds[tied, LOWER] = np.append(-np.inf, basis.knots)[rank[tied]]
        bounds[tied & (values == values.max()), UPPER] = np.inf
        return self.laid_out(censoring.exact(values), bounds, basis, times=False)
