"""How strong an unmeasured confounder would have to be."""

import numpy as np

from tauforest.inference.estimate import Estimate
from tauforest.inputs.sample import Sample


def e_value(ratio: float) -> float:
    """The E-value of a risk ratio (VanderWeele and Ding 2017, Table 1)."""
    ratio = max(ratio, 1 / ratio)
    return float(ratio + np.sqrt(ratio * (ratio - 1)))


def e_values(sample: Sample, effect: Estimate) -> tuple[float, float] | None:
    """E-values of an overall ratio and of its limit nearer to 1; None if it is no ratio."""
    family, event = sample.outcome.family, sample.outcome.event
    if not family.scale.is_ratio:
        return None
    risk = 1.0 if event is None else float(np.average(event, weights=sample.weight))
    nearer = float(np.clip(0, effect.lower, effect.upper))
    first, second = (e_value(family.risk_ratio(tau, risk)) for tau in (effect.estimate, nearer))
    return first, second
