"""Counts: a rate ratio."""

import numpy as np

from tauforest import checks
from tauforest.checks import Column, Table
from tauforest.core.likelihoods import glm
from tauforest.families.glm import GeneralisedLinear
from tauforest.families.outcome import Outcome
from tauforest.families.scales import EffectScale


class Poisson(GeneralisedLinear):
    """Poisson regression, with log exposure as a known part of the linear predictor."""

    name = "poisson"
    suits = "counts"
    links = ("log",)
    takes_exposure = True
    is_count = True
    has_exact_variance = False  # counts are usually overdispersed
    mean_name = "rate"

    def read(self, y: Column | Table, n: int | None, exposure: Column | None, ties: str) -> Outcome:
        values = checks.numbers(y, "y", n)
        checks.refuse(values < 0, "y is a negative count")
        if exposure is None:
            return self.laid_out(glm.POISSON, values, np.zeros(values.size))
        exposure = checks.numbers(exposure, "exposure", values.size)
        checks.refuse(exposure <= 0, "exposure is not positive")
        return self.laid_out(glm.POISSON, values, np.log(exposure))

    @property
    def scale(self) -> EffectScale:
        return EffectScale("rate ratio", True)
