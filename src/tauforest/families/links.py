"""Link functions, and what an effect means under each."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import special

from tauforest.families.scales import EffectScale


@dataclass(frozen=True)
class Link:
    """A link and its inverse. For an error distribution they are its quantile function and F."""

    forward: Callable[[Any], Any]
    inverse: Callable[[Any], Any]
    scale: EffectScale
    #: Is one effect for all patients also the effect on their whole population?
    collapsible: bool = False


LINKS = {
    "identity": Link(np.positive, np.positive, EffectScale("mean difference", False), True),
    "log": Link(np.log, np.exp, EffectScale("ratio of means", True), True),
    # For an ordered outcome these are the odds of a higher value.
    "logit": Link(special.logit, special.expit, EffectScale("odds ratio", True)),
    "probit": Link(special.ndtri, special.ndtr, EffectScale("shift in standard deviations", False)),
    "cloglog": Link(
        lambda p: np.log(-np.log1p(-p)),
        lambda z: -np.expm1(-np.exp(np.minimum(z, 50))),
        EffectScale("hazard ratio", True, -1),
    ),
    "loglog": Link(
        lambda p: -np.log(-np.log(p)),
        lambda z: np.exp(-np.exp(-np.maximum(z, -50))),
        EffectScale("reverse-time hazard ratio", True),
    ),
}

#: The links that are error distributions, in the order of the core's codes.
ERROR_DISTRIBUTIONS = ("logit", "probit", "cloglog", "loglog")
