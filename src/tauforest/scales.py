"""What tau means in each family, and the named ratio that a report shows in its place."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

if TYPE_CHECKING:
    from tauforest.families import Outcome


@dataclass(frozen=True)
class EffectScale:
    """Treated against control. A ratio is exp(sign * tau), and a difference is tau itself."""

    name: str
    is_ratio: bool
    sign: int = 1

    def transform(self, tau: Any) -> Any:
        return np.exp(self.sign * tau) if self.is_ratio else tau

    def interval(self, lower: Any, upper: Any) -> tuple[Any, Any]:
        """An interval for tau on this scale, lower limit first."""
        first, second = (lower, upper) if self.sign > 0 else (upper, lower)
        return self.transform(first), self.transform(second)


_BY_LINK = {
    "identity": EffectScale("mean difference", False),
    "log": EffectScale("ratio of means", True),
    "logit": EffectScale("odds ratio", True),  # for an ordered outcome: the odds of a higher value
    "probit": EffectScale("shift in standard deviations", False),
    "cloglog": EffectScale("hazard ratio", True, -1),
    "loglog": EffectScale("reverse-time hazard ratio", True),
}


def effect_scale(outcome: "Outcome") -> EffectScale:
    return (
        EffectScale("rate ratio", True) if outcome.family == "poisson" else _BY_LINK[outcome.link]
    )
