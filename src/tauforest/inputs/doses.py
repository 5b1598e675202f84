"""Where doses thin out. There, a few patients would decide a curve or a slope."""

import math
import warnings

import numpy as np

from tauforest.checks import Flags, Floats
from tauforest.errors import DataWarning
from tauforest.inputs.treatment import Treatment

FEWEST_PATIENTS = 5  # behind any part of a curve
_NEAR = 0.25  # as a share of the distance to the other end of the doses
# At most these shares of the treated lie beyond an end of the dense range, and far beyond it.
_MOST_THIN, _MOST_STRAYS = 0.1, 0.05


def dense_range(doses: Floats) -> tuple[float, float]:
    """The lowest and the highest dose that have enough patients near them.

    More patients give narrower intervals, which a curve through a thin tail would miss. So it
    then takes more of them to be enough. A small sample is thin everywhere, and keeps most doses.
    """
    ordered, n_treated = np.sort(doses), np.sum(doses > doses.min())
    enough = max(FEWEST_PATIENTS, int(math.sqrt(n_treated) / 3))
    if n_treated >= 3 * enough:
        starts, stops = ordered[: 1 - enough], ordered[enough - 1 :]  # of each run of so many
        most = max(FEWEST_PATIENTS - 1, int(_MOST_THIN * n_treated))
        low = starts[stops - starts <= _NEAR * (starts[-1] - starts)].min(initial=ordered[most])
        high = stops[stops - starts <= _NEAR * (stops - stops[0])].max(initial=ordered[-1 - most])
        if low < high:
            return float(low), float(high)
    return float(ordered[0]), float(ordered[-1])


def stray_doses(doses: Floats) -> Flags:
    """The few doses that lie further outside the `dense_range` than that range is long."""
    low, high = dense_range(doses)
    is_far = np.maximum(low - doses, doses - high) > high - low
    return is_far & (is_far.sum() <= _MOST_STRAYS * np.sum(doses > doses.min()))


def without_strays(treatment: Treatment, weight: Floats) -> tuple[Treatment, Floats]:
    """Rows with `stray_doses` get weight 0, and the nearest other dose as a stand-in."""
    assert treatment.dose is not None  # callers have seen to that
    doses, used, is_stray = treatment.dose.values, weight > 0, np.zeros(weight.size, bool)
    is_stray[used] = stray_doses(doses[used])
    if not is_stray.any():
        return treatment, weight
    others = doses[used & ~is_stray]
    warnings.warn(
        f"Doses far outside the others' range, {others.min():g} to {others.max():g}, would decide "
        f"the slope alone. Their rows get no weight: {is_stray.sum()} of {used.sum():,}.",
        DataWarning,
        stacklevel=5,
    )
    nearest = doses.clip(others.min(), others.max())
    return Treatment.read(None, doses.size, dose=nearest), weight * ~is_stray
