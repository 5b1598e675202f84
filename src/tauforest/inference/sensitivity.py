"""How strong an unmeasured confounder would have to be, and how far one could move the answer."""

from dataclasses import replace

import numpy as np
import pandas as pd

from tauforest.checks import Floats
from tauforest.inference.arm_scores import ArmScores
from tauforest.inference.estimate import Estimate
from tauforest.inference.measures import follow_up
from tauforest.inference.outcomes import Predictions
from tauforest.inference.strength import Strength
from tauforest.inputs.sample import Sample

_END_OF_FOLLOW_UP = 0.95  # as a quantile; after it, few are left and a curve is erratic


def e_value(ratio: float) -> float:
    """The E-value of a risk ratio (VanderWeele and Ding 2017, Table 1)."""
    ratio = max(ratio, 1 / ratio)
    return float(ratio + np.sqrt(ratio * (ratio - 1)))


def e_values(sample: Sample, effect: Estimate) -> tuple[float, float] | None:
    """E-values of an overall ratio and of its limit nearer to 1; None if it is no ratio of arms."""
    family = sample.outcome.family
    if not family.scale.is_ratio or sample.treatment.dose is not None:
        return None
    risk, nearer = _overall_risk(sample), float(np.clip(0, effect.lower, effect.upper))
    first, second = (e_value(family.risk_ratio(tau, risk)) for tau in (effect.estimate, nearer))
    return first, second


def _overall_risk(sample: Sample) -> float:
    """The share with the event; for times, the share that would have it if none were censored."""
    outcome = sample.outcome
    if outcome.event is None:
        return 1.0
    seen = float(np.average(outcome.event, weights=sample.weight))
    if not outcome.is_time:
        return seen
    end = np.quantile(follow_up(sample)[sample.used], [_END_OF_FOLLOW_UP], method="higher")
    model = outcome.family.distribution(outcome, sample.weight, np.zeros(sample.n))
    return max(seen, 1 - float(model.above(np.zeros(1), end)[0]))


def benchmarks(sample: Sample, strength: Strength, effect: Estimate, count: int) -> pd.DataFrame:
    """The overall effect, moved towards none by a confounder as strong as each leading covariate.

    A confounder that explains the variances a of the linear predictor and b of the treatment
    biases tau by at most sqrt(a b) over the treatment's residual variance. This is the omitted
    variable bias of Cinelli and Hazlett (2020), in the model's linear approximation.
    """
    bias = np.sqrt(strength.outcome * strength.treatment) / strength.treatment_left
    biases = pd.Series(bias * sample.tau_scale, strength.names)
    table = strength.table().add_suffix("_r2").rename_axis(columns=None).assign(bias=biases)
    table = table.sort_values("bias", ascending=False, kind="stable").head(count)
    table["multiple_to_null"] = abs(effect.estimate) / table["bias"]
    shift = -np.sign(effect.estimate) * table["bias"]
    moved = [value + shift for value in (effect.estimate, effect.lower, effect.upper)]
    return table.assign(**tau_columns(sample, *moved))


def with_differences(
    table: pd.DataFrame, effect: Estimate, predictions: Predictions, scores: ArmScores
) -> pd.DataFrame:
    """`benchmarks`, with the absolute effect moved by as much as the model's own would be."""
    measure, absolute = scores.measure, scores.effect(effect.level)
    shifts = (table["tau"].to_numpy() - effect.estimate) / predictions.model.outcome.y_scale
    unmoved, *moved = (
        scores.average(replace(predictions, tau=predictions.tau + shift).difference(measure))
        for shift in [0.0, *shifts]
    )
    change = np.array(moved) - unmoved
    return table.assign(
        difference=absolute.estimate + change,
        difference_lower=absolute.lower + change,
        difference_upper=absolute.upper + change,
    ).rename_axis(columns=measure.name)


def tau_columns(sample: Sample, tau: Floats, lower: Floats, upper: Floats) -> dict[str, Floats]:
    """Columns for tau with its limits, and for the ratio that it stands for, if any."""
    columns, scale = (
        {"tau": tau, "tau_lower": lower, "tau_upper": upper},
        sample.outcome.family.scale,
    )
    if scale.is_ratio:
        name = scale.name.replace(" ", "_")
        columns[name] = scale.transform(tau)
        columns[f"{name}_lower"], columns[f"{name}_upper"] = scale.interval(lower, upper)
    return columns
