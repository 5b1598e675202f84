"""Skewed or censored measurements: a shift after a smooth, increasing transformation."""

from typing import Any

import numpy as np
import pandas as pd

from tauforest import checks
from tauforest.errors import InputError
from tauforest.families import censoring
from tauforest.families.basis import Basis
from tauforest.families.censoring import LOWER, UPPER
from tauforest.families.family import INTERVAL, ONE_COLUMN, TIME_AND_EVENT
from tauforest.families.outcome import Outcome
from tauforest.families.smooth import Smooth

BERNSTEIN_ORDER = 6


class Transformation(Smooth):
    """h is a Bernstein polynomial. Non-negative integers are counts: y stands for (y - 1, y]."""

    name = "transformation"
    suits = "skewed or censored measurements"
    links = ("probit", "logit", "cloglog", "loglog")
    forms = (ONE_COLUMN, TIME_AND_EVENT, INTERVAL)

    def read(self, y: Any, n: int | None, exposure: Any, ties: str) -> Outcome:
        log_shift: float | None = None
        if isinstance(y, pd.DataFrame) and y.shape[1] > 1:
            intervals, times = censoring.read_intervals(y, n, times=False)
            bounds = intervals
            if times:
                bounds, log_shift = censoring.without_zeros(intervals), 0.0
        else:
            values, times = checks.numbers(y, "y", n), False
            intervals, bounds = censoring.exact(values), censoring.exact(values)
            if (values >= 0).all() and (values % 1 == 0).all():
                bounds[:, LOWER], log_shift = np.where(values > 0, values - 1, -np.inf), 1.0
            if np.unique(values).size < 2:
                raise InputError("y has the same value in every row")
        basis = Basis.spanning(bounds[:, [LOWER, UPPER]], BERNSTEIN_ORDER, log_shift)
        return self.laid_out(intervals, bounds, basis, times)
