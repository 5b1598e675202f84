"""The doses that the table of estimates speaks of, and the curve along them.

They are round, since an extreme one is one patient's.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from tauforest.checks import Floats
from tauforest.errors import NotEstimable
from tauforest.estimates.estimand import Contrast, Estimand
from tauforest.estimates.rounding import grid
from tauforest.estimates.table import Answer, Estimates
from tauforest.fit.fit import Fit
from tauforest.inference.bends import Bends
from tauforest.inference.dose import TOO_FEW_DOSES
from tauforest.inference.measures import Measure
from tauforest.inputs.limits import MIN_COUNT
from tauforest.inputs.overlap import COMMON_DOSE
from tauforest.inputs.study import Study

MOST_LEVELS = 12  # so few distinct doses are shown as they are
_N_STEPS, _TAIL = 30, 0.025


@dataclass(frozen=True)
class Doses:
    """The points of a dose's curve, and the two that stand for two arms on the absolute scale."""

    shown: list[float]
    low: float  # near the lower quartile, or a common lowest dose such as 0
    high: float

    @classmethod
    def of(cls, study: Study) -> Self:
        """For a study with a dose."""
        return cls.among(given_doses(study))

    @classmethod
    def among(cls, doses: Floats) -> Self:
        """For the doses that the patients were given."""
        shown, wanted = shown_doses(doses), np.quantile(doses, [0.25, 0.75])
        if _starts_with_a_pile(doses):
            wanted = np.array([doses.min(), np.median(doses[doses > doses.min()])])
        low, high = np.abs(shown - wanted[:, None]).argmin(axis=1)
        low = min(low, shown.size - 2)
        return cls(shown.tolist(), float(shown[low]), float(shown[max(high, low + 1)]))

    @property
    def step(self) -> float:
        """A power of ten that goes from 2 to 20 times into the span of the shown doses."""
        return 10.0 ** math.floor(math.log10((self.shown[-1] - self.shown[0]) / 2))

    def within_reach(self, fit: Fit) -> list[float]:
        """For each shown dose, the share of the patients who could well have got it."""
        dose = fit.study.treatment.dose
        assert dose is not None  # or there would be no doses
        return list(map(fit.absolute.dose_response.supported, dose.position(self.shown)))


def given_doses(study: Study) -> Floats:
    """The doses of the rows with any weight."""
    assert study.treatment.dose is not None  # callers have seen to that
    return study.treatment.dose.values[study.used]


def dose_table(
    fit: Fit, doses: Floats, versus: float | None, measure: Measure, level: float
) -> pd.DataFrame:
    """A row per dose: the mean of the measure had all got it, less that at `versus` if any."""
    fit, dose = fit.absolute, fit.study.treatment.dose
    assert dose is not None  # callers have seen to that
    first = None if versus is None else float(dose.position(versus))
    model, name = fit.dose_response, measure.name if versus is None else measure.difference.name
    table = model.table(dose.position(doses), first, measure, fit.censoring_risk, level)
    return table.set_axis(pd.Index(doses, name="dose")).rename_axis(columns=name)


def curve(
    fit: Fit,
    doses: Sequence[float],
    versus: float,
    measure: Measure,
    causes: tuple[int, ...],
    level: float,
) -> Estimates:
    """The outcome at each of the doses, and its difference from that at `versus`."""
    table = Estimates()
    for first, points in ((None, np.array(doses)), (versus, np.setdiff1d(doses, versus))):
        rows = dose_table(fit, points, first, measure, level)
        if rows["estimate"].hasnans:
            raise NotEstimable(TOO_FEW_DOSES)
        for dose, row in rows.to_dict("index").items():
            table[Estimand(Contrast.of_doses(dose, first), measure, causes=causes)] = Answer.read(
                row
            )
    return table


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


def _starts_with_a_pile(doses: Floats) -> bool:
    return bool(np.sum(doses == doses.min()) >= max(COMMON_DOSE * doses.size, MIN_COUNT))
