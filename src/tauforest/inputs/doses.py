"""Where doses thin out. There, a few patients would decide a curve or a slope."""

import math

import numpy as np
import pandas as pd

from tauforest.checks import Flags, Floats
from tauforest.inputs.draft import Draft
from tauforest.inputs.treatment import Treatment

STRAY = "far outside the range of all other doses"  # why a row is left out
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


def leave_out_strays(draft: Draft) -> None:
    """Leaves out the rows with `stray_doses`, and halves the others as the estimators do."""
    if "dose" not in draft.rows:
        return
    doses = draft.rows["dose"][draft.in_use]
    if len(doses):
        is_stray = pd.Series(stray_doses(doses.to_numpy()), doses.index)
        draft.leave_out(is_stray, f"{draft.name('dose')} {STRAY}")
        doses = doses[~is_stray]
    can_halve = doses.nunique() > 1
    half = Treatment.read(None, len(doses), dose=doses.to_numpy()).arm if can_halve else 0
    draft.rows["treatment"] = pd.Series(half, doses.index, float)
