"""What the generalised linear models share: theta is an intercept, and eta gives the mean."""

from typing import ClassVar

import numpy as np

from tauforest.checks import Floats
from tauforest.core.jit import Entry
from tauforest.core.likelihoods import glm
from tauforest.errors import InputError
from tauforest.families import censoring
from tauforest.families.distribution import Distribution
from tauforest.families.family import Family, Layout
from tauforest.families.outcome import Outcome


class _MeanOnly(Distribution):
    def mean(self, eta: Floats) -> Floats:
        inverse = self.outcome.family.link_function.inverse
        return inverse(eta - self.centre + self.theta[0]) * self.outcome.y_scale


class GeneralisedLinear(Family):
    """A family whose outcome is one fully observed number per row."""

    kernels: ClassVar[dict[str, Entry]] = {"glm": glm.glm}
    has_intercept = True
    has_arm_information = True

    def laid_out(self, kind: int, values: Floats, shift: Floats, divisor: float = 1.0) -> Outcome:
        """The outcome for the likelihood's branch `kind`, which sees `values` over `divisor`."""
        if np.unique(values).size < 2:
            raise InputError("y has the same value in every row")
        return Outcome(
            family=self,
            kernel="glm",
            constants=np.array([float(kind)]),
            columns=(values / divisor)[:, None],
            intervals=censoring.exact(values),
            shift=shift,
            y_scale=divisor if self.is_linear else 1.0,
        )

    def start(self, outcome: Outcome, offset: Floats, weight: Floats) -> Floats:
        mean = np.average(outcome.columns[:, 0], weights=weight)
        if not self.is_linear:
            mean = np.clip(mean, 1e-4, 1 - 1e-4 if self.is_binary else np.inf)
        return np.array([self.link_function.forward(mean) - np.average(offset, weights=weight)])

    def layout(self, outcome: Outcome) -> Layout:
        return Layout(n_constants=1, n_lines=1, n_parameters=2)

    def distribution(self, outcome: Outcome, weight: Floats, eta: Floats) -> Distribution:
        return _MeanOnly.fit(outcome, weight, eta)

    def arm_information(
        self, outcome: Outcome, weight: Floats, treated: Floats, eta_by_arm: Floats
    ) -> Floats:
        """Even under the identity link, and in proportion to the mean under the log link."""
        if self.is_linear:
            return np.ones(eta_by_arm.shape)
        return np.exp(eta_by_arm - eta_by_arm.max(axis=1, keepdims=True))
