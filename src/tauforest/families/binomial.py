"""Yes or no: an odds ratio, or a shift on the probit scale."""

import numpy as np

from tauforest import checks
from tauforest.checks import Column, Floats, Table
from tauforest.core.likelihoods import glm
from tauforest.families.glm import GeneralisedLinear
from tauforest.families.outcome import Outcome


class Binomial(GeneralisedLinear):
    """Logistic or probit regression."""

    name = "binomial"
    suits = "yes/no"
    links = ("logit", "probit")
    is_binary = True
    mean_name = "risk"

    def read(self, y: Column | Table, n: int | None, exposure: Column | None, ties: str) -> Outcome:
        values = checks.binary(y, "y", n)
        kind = glm.BINOMIAL_LOGIT if self.link == "logit" else glm.BINOMIAL_PROBIT
        return self.laid_out(kind, values, np.zeros(values.size))

    @property
    def predmob_family(self) -> str | None:
        return self.name if self.link == "logit" else None

    def arm_information(
        self, outcome: Outcome, weight: Floats, treated: Floats, eta_by_arm: Floats
    ) -> Floats:
        eta, cdf = eta_by_arm.clip(-8, 8), self.link_function.inverse
        variance = cdf(eta) * cdf(-eta)
        return variance if self.link == "logit" else np.exp(-(eta**2)) / variance
