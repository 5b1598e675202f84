"""Measurements: a difference or a ratio of means."""

import numpy as np

from tauforest import checks
from tauforest.checks import Column, Table
from tauforest.core.likelihoods import glm
from tauforest.errors import InputError
from tauforest.families.glm import GeneralisedLinear
from tauforest.families.outcome import Outcome


class Normal(GeneralisedLinear):
    """The outcome is divided by its standard deviation, and then fitted by least squares.

    Under the log link a few large values would decide a least-squares fit. So there the scores
    are Poisson's, which estimate a ratio of means whatever the distribution (Gourieroux, Monfort
    and Trognon 1984).
    """

    name = "normal"
    suits = "measurements"
    links = ("identity", "log")
    has_free_variance = True
    has_exact_variance = False

    def read(self, y: Column | Table, n: int | None, exposure: Column | None, ties: str) -> Outcome:
        values = checks.numbers(y, "y", n)
        spread = float(values.std()) or 1.0
        if self.is_linear:
            return self.laid_out(glm.NORMAL, values, np.zeros(values.size), spread)
        if values.mean() <= 0:
            raise InputError("the log link needs an outcome with a positive mean")
        return self.laid_out(glm.POISSON, values, np.full(values.size, -np.log(spread)), spread)

    @property
    def predmob_family(self) -> str | None:
        return self.name if self.is_linear else None
