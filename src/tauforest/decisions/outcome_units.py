"""Whether a second cohort's outcome is in other units or codes than the model's."""

import numpy as np
import pandas as pd

from tauforest.checks import Floats
from tauforest.families.outcome import Outcome
from tauforest.fit.fit import Choice, Fit
from tauforest.inference.measures import choose_measure
from tauforest.inputs.time_units import FollowUp, time_factor
from tauforest.inputs.treatment import Pair
from tauforest.inputs.units import Scale, times


def why_other_outcome(fit: Fit, x: Floats, second: Outcome) -> str | None:
    """The reason, which follows the column's name, if there is one. `x` are its covariates."""
    first = fit.study.outcome
    if first.is_time != second.is_time:  # which validation refuses in any case
        return None
    if not (first.is_time or first.family.is_count):
        scale = Scale.of("outcome", _as_given(first))
        return scale.why_not(_as_given(second)) if scale else None
    cohorts = FollowUp.of(first), FollowUp.of(second)
    if time_factor(*cohorts) is None:
        return None
    case_mix = _predicted_rate(fit, x) / _predicted_rate(fit, fit.study.x)
    if (factor := time_factor(*cohorts, case_mix)) is None:
        return None
    return (
        f"has times that are {times(factor)} those of the model's patients, with a far "
        f"{'lower' if factor > 1 else 'higher'} rate of events, as if in another unit"
    )


def _as_given(outcome: Outcome) -> Floats:
    """(n,): the values. An ordinal outcome's are its levels, if those are numbers."""
    if outcome.levels is None:
        return outcome.values
    levels = pd.to_numeric(pd.Series(outcome.levels), errors="coerce").to_numpy(float)
    return levels[outcome.values.astype(int)]


def _predicted_rate(fit: Fit, x: Floats) -> float:
    """The rows' mean rate of events without treatment, up to a factor that all rows share."""
    measure = choose_measure(fit.study)
    predicted = fit.predictions(x, Choice(Pair())).by_arm(measure)[:, 0]
    if measure.horizon is not None:  # from a chance to the cumulative hazard
        event_free = 1 - predicted if measure.is_incidence else predicted
        predicted = -np.log(np.maximum(event_free, 1e-12))
    return float(np.nanmean(predicted))
