"""The first paper's methods, each a choice of treatment column, offset and tested scores."""

from dataclasses import dataclass

import numpy as np

from tauforest.checks import Floats
from tauforest.core.layout import TEST_MU, TEST_TAU
from tauforest.design import Design
from tauforest.families import LINK_FUNCTIONS, Outcome
from tauforest.survival import breslow


@dataclass(frozen=True)
class Method:
    centred: bool = True  # is v the treatment less its propensity?
    offset: bool = True
    gao: bool = False  # is that propensity weighted by the arms' variances?
    scores: int = TEST_MU | TEST_TAU

    @property
    def needs_arms(self) -> bool:
        return self.offset or self.gao


METHODS = {
    "calibrated": Method(),
    "naive": Method(centred=False, offset=False),
    "robinson_w": Method(offset=False),
    "robinson": Method(),
    "robinson_tau_only": Method(scores=TEST_TAU),
    "gao_w": Method(offset=False, gao=True),
    "gao": Method(gao=True),
}
GAO_FAMILIES = ("normal", "binomial", "poisson", "cox")

_CENSORING_POINTS = 64  # quantiles of the censoring times over which event risks are averaged


def _event_probability(design: Design, outcome: Outcome, arms: Floats) -> Floats:
    """Per row and arm, the probability of an event before censoring, by Breslow's estimates."""
    centre = arms.mean()
    observed = np.where(design.treated == 1, arms[:, 1], arms[:, 0])
    events = breslow(outcome, design.weight, np.exp(centre - observed))
    censorings = breslow(outcome, design.weight, np.ones(design.n), censoring=True)
    levels = -np.log1p(-(np.arange(_CENSORING_POINTS) + 0.5) / _CENSORING_POINTS)
    ends = np.append(censorings.times, np.inf)[np.searchsorted(censorings.cumulative, levels)]
    risk = np.exp(centre - arms)
    spared = sum((np.exp(-hazard * risk) for hazard in events.at(ends)), np.zeros(risk.shape))
    return np.maximum(1 - spared / _CENSORING_POINTS, 1e-12)


def _information(design: Design, outcome: Outcome, arms: Floats) -> Floats:
    """Gao and Hastie's V0 and V1, up to a factor per row.

    That is the outcome's variance under a canonical link, and in general the Fisher information
    on the linear predictor.
    """
    if outcome.family == "cox":
        return _event_probability(design, outcome, arms)
    if outcome.family == "binomial":
        eta, cdf = arms.clip(-8, 8), LINK_FUNCTIONS[outcome.link][1]
        variance = cdf(eta) * cdf(-eta)
        return variance if outcome.link == "logit" else np.exp(-(eta**2)) / variance
    power = 0 if outcome.is_linear else 1 if outcome.family == "poisson" else 2
    return np.exp(power * (arms - arms.max(axis=1, keepdims=True)))


def design_columns(
    method: Method, design: Design, outcome: Outcome, propensity: Floats | None, arms: Floats | None
) -> tuple[Floats, Floats]:
    """The offset and v. `arms` is on the internal scale: eta0 and eta1, or m(x) alone."""
    centre = propensity if method.centred and propensity is not None else np.zeros(design.n)
    offset = np.zeros(design.n)
    if arms is not None and method.gao:
        if arms.shape[1] != 2:
            raise ValueError("Gao's methods need an offset with two columns, eta0 and eta1")
        v0, v1 = _information(design, outcome, arms).T
        centre = centre * v1 / (centre * v1 + (1 - centre) * v0)
    if arms is not None and method.offset:
        offset = arms[:, 0] + centre * (arms[:, -1] - arms[:, 0])
    return offset, design.treated - centre
