"""The doses that a report speaks of. They are round, since an extreme one is one patient's."""

import math
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from tauforest.analysis.describe import cut_text
from tauforest.analysis.disclosure import MIN_COUNT, grid
from tauforest.checks import Floats
from tauforest.decisions.doses import given_doses
from tauforest.families.scales import EffectScale
from tauforest.inference.bends import Bends
from tauforest.inputs.overlap import COMMON_DOSE
from tauforest.inputs.sample import Sample

MOST_LEVELS = 12  # so few distinct doses are shown as they are
_N_STEPS, _TAIL = 30, 0.025


@dataclass(frozen=True)
class PerAmount(EffectScale):
    """A slope, which is per unit of dose, as the named ratio or difference for some amount."""

    amount: float = 1.0

    @classmethod
    def of(cls, scale: EffectScale, amount: float, unit: str | None) -> Self:
        """Such as "hazard ratio per 10 mg", from a forest's `scale`."""
        words = unit or "unit" if amount == 1 else f"{cut_text(amount)} {unit or 'units'}"
        return cls(scale.name.replace("unit of dose", words), scale.is_ratio, scale.sign, amount)

    def transform(self, tau: Any) -> Any:
        return super().transform(self.amount * tau)


def shown_doses(doses: Floats) -> Floats:
    """At least two, in rising order, and all within the curve along the given `doses`."""
    bends = Bends.learn(doses)
    distinct, counts = np.unique(doses, return_counts=True)
    shared = distinct[(counts >= MIN_COUNT) & bends.reaches(distinct)]
    if distinct.size <= MOST_LEVELS and shared.size > 1:
        return shared
    lowest = distinct[:1] if _starts_with_a_pile(doses) else distinct[:0]
    rest = np.sort(doses[~np.isin(doses, lowest)])
    tail = max(int(_TAIL * rest.size), MIN_COUNT - 1)
    low, high = sorted(rest[[tail, -1 - tail]])
    steps = grid(rest.clip(low, high), _N_STEPS)
    shown = np.append(lowest, steps[(low <= steps) & (steps <= high)])
    if (shown := shown[bends.reaches(shown)]).size > 1:
        return shown
    is_higher = doses > doses.mean()
    return np.array([float(f"{doses[rows].mean():.6g}") for rows in (~is_higher, is_higher)])


def usual_doses(doses: Floats) -> tuple[float, float]:
    """Two shown doses to compare: near the quartiles, or from a common lowest dose such as 0."""
    shown = shown_doses(doses)
    if _starts_with_a_pile(doses):
        wanted = np.array([doses.min(), np.median(doses[doses > doses.min()])])
    else:
        wanted = np.quantile(doses, [0.25, 0.75])
    low, high = np.abs(shown - wanted[:, None]).argmin(axis=1)
    low = min(low, shown.size - 2)
    return float(shown[low]), float(shown[max(high, low + 1)])


def round_step(doses: Floats) -> float:
    """A power of ten that goes from 2 to 20 times into the span of the shown doses."""
    return 10.0 ** math.floor(math.log10(np.ptp(shown_doses(doses)) / 2))


def compared_doses(sample: Sample) -> dict[str, float]:
    """The arguments that ask a forest for the `usual_doses`. There are none for arms."""
    if sample.treatment.dose is None:
        return {}
    return dict(zip(("versus", "arm"), usual_doses(given_doses(sample)), strict=True))


def _starts_with_a_pile(doses: Floats) -> bool:
    return bool(np.sum(doses == doses.min()) >= max(COMMON_DOSE * doses.size, MIN_COUNT))
