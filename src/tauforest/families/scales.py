"""What tau means, and the named ratio that people read in its place."""

from dataclasses import dataclass
from typing import Any

import numpy as np


@dataclass(frozen=True)
class EffectScale:
    """Treated against control. A ratio is exp(sign * tau), and a difference is tau itself."""

    name: str
    is_ratio: bool
    sign: int = 1

    @property
    def of_tau(self) -> str:
        """Such as "minus log hazard ratio"."""
        return f"{'minus ' * (self.sign < 0)}log {self.name}" if self.is_ratio else self.name

    def transform(self, tau: Any) -> Any:
        """`tau`, a number or an array, as the named ratio or difference."""
        return np.exp(self.sign * tau) if self.is_ratio else tau

    def interval(self, lower: Any, upper: Any) -> tuple[Any, Any]:
        """The limits `lower` and `upper` of tau on this scale, the smaller first."""
        first, second = (lower, upper) if self.sign > 0 else (upper, lower)
        return self.transform(first), self.transform(second)
