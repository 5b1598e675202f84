"""How strong an unmeasured confounder would have to be, and how far one could move the answer."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
import pandas as pd

from tauforest.checks import Floats
from tauforest.families.family import Family
from tauforest.families.scales import EffectScale
from tauforest.inference.arm_scores import ArmScores
from tauforest.inference.estimate import Estimate
from tauforest.inference.measures import follow_up
from tauforest.inference.predictions import Predictions
from tauforest.inference.strength import Strength
from tauforest.inputs.study import Study

_END_OF_FOLLOW_UP = 0.95  # as a quantile; after it, few are left and a curve is erratic
_LARGEST_LOG_MULTIPLE = 32.0


def e_value(ratio: float) -> float:
    """The E-value of a risk ratio (VanderWeele and Ding 2017, Table 1)."""
    ratio = max(ratio, 1 / ratio)
    return float(ratio + np.sqrt(ratio * (ratio - 1)))


def e_values(study: Study, effect: Estimate) -> tuple[float, float] | None:
    """E-values of an overall ratio and of its limit nearer to 1; None if it is no ratio of arms."""
    family = study.outcome.family
    if not family.scale.is_ratio or study.treatment.dose is not None:
        return None
    risk, nearer = _overall_risk(study), float(np.clip(0, effect.lower, effect.upper))
    first, second = (e_value(family.risk_ratio(tau, risk)) for tau in (effect.estimate, nearer))
    return first, second


def _overall_risk(study: Study) -> float:
    """The share with the event; for times, the share that would have it if none were censored."""
    outcome = study.outcome
    if outcome.event is None:
        return 1.0
    seen = float(np.average(outcome.event, weights=study.weight))
    if not outcome.is_time:
        return seen
    end = np.quantile(follow_up(study)[study.used], [_END_OF_FOLLOW_UP], method="higher")
    model = outcome.family.distribution(outcome, study.weight, np.zeros(study.n))
    return max(seen, 1 - float(model.above(np.zeros(1), end)[0]))


def confounder_like(
    outcome_r2: Floats, treatment_r2: Floats, multiple: Floats | float = 1.0
) -> tuple[Floats, Floats]:
    """The partial R-squared values of a confounder `multiple` times as strong as each covariate.

    These are the bounds of Cinelli and Hazlett (2020), from the covariate's own values. Both are
    NaN where such a confounder would explain all that is left of the treatment.
    """
    of_treatment = multiple * treatment_r2 / (1 - treatment_r2)
    multiple = np.where(of_treatment < 1, multiple, np.nan)
    # Among those with the same treatment, the confounder and the covariate become related.
    related = multiple * treatment_r2**2 / ((1 - multiple * treatment_r2) * (1 - treatment_r2))
    factor = (np.sqrt(multiple) + np.sqrt(related)) ** 2 / (1 - related)
    of_outcome = np.minimum(factor * outcome_r2 / (1 - outcome_r2), 1)
    return of_outcome, np.where(of_treatment < 1, of_treatment, np.nan)


def benchmarks(study: Study, strength: Strength, effect: Estimate, count: int) -> pd.DataFrame:
    """The overall effect, moved towards none by a confounder as strong as each leading covariate.

    This is the omitted variable bias of Cinelli and Hazlett (2020), in the model's linear
    approximation. Where it has no bound, the moved effect is missing.
    """
    outcome, treatment = strength.outcome_in_regression, strength.treatment_in_regression
    shares = {"outcome_r2": outcome.partial_r2, "treatment_r2": treatment.partial_r2}
    ratio_of_sds = np.sqrt(outcome.left / treatment.left) * study.tau_scale

    def bias(multiple: Floats | float) -> Floats:
        of_outcome, of_treatment = confounder_like(
            outcome.partial_r2, treatment.partial_r2, multiple
        )
        bound = ratio_of_sds * np.sqrt(of_outcome * of_treatment / (1 - of_treatment))
        return np.where(np.isnan(bound), np.inf, bound)

    table = pd.DataFrame(shares, pd.Index(strength.names, name="variable")).assign(bias=bias(1.0))
    table["multiple_to_null"] = _multiple_for(abs(effect.estimate), bias)
    table = table.sort_values("bias", ascending=False, kind="stable").head(count)
    tau = effect.estimate - np.sign(effect.estimate) * table["bias"].replace(np.inf, np.nan)
    margin = (effect.upper - effect.estimate) * _widening(table, study.outcome.family)
    return table.assign(**tau_columns(study.outcome.family.scale, tau, tau - margin, tau + margin))


def _multiple_for(size: float, bias: Callable[[Floats | float], Floats]) -> Floats:
    """Per covariate, the multiple whose `bias` has this size, by bisection of its logarithm."""
    log_multiple, step = np.zeros_like(bias(1.0)), _LARGEST_LOG_MULTIPLE / 2
    while step > 1e-9:
        log_multiple += np.where(bias(np.exp(log_multiple)) < size, step, -step)
        step /= 2
    return np.where(log_multiple < _LARGEST_LOG_MULTIPLE - 1, np.exp(log_multiple), np.inf)


def _widening(table: pd.DataFrame, family: Family) -> Floats:
    """The factor on standard errors, had each confounder been adjusted for.

    It would leave less of the treatment to learn from; and in a linear model, less noise. The
    factor is at least 1: a confounder at the bound may leave no noise at all, and so no interval.
    """
    of_outcome, of_treatment = confounder_like(*table[["outcome_r2", "treatment_r2"]].to_numpy().T)
    return np.sqrt((1 - of_outcome * family.is_linear) / (1 - of_treatment)).clip(1)


def with_differences(
    table: pd.DataFrame, effect: Estimate, predictions: Predictions, scores: ArmScores
) -> pd.DataFrame:
    """`benchmarks`, with the absolute effect moved by as much as the model's own would be."""
    measure, absolute = scores.measure, scores.effect(effect.level)
    shifts = (table["tau"].to_numpy() - effect.estimate) / predictions.model.outcome.y_scale
    unmoved, *moved = (
        scores.average(replace(predictions, tau=predictions.tau + shift).difference(measure))
        for shift in [0.0, *np.nan_to_num(shifts)]
    )
    difference = np.where(np.isnan(shifts), np.nan, absolute.estimate + np.array(moved) - unmoved)
    widening = _widening(table, predictions.model.outcome.family)
    return table.assign(
        difference=difference,
        difference_lower=difference + widening * (absolute.lower - absolute.estimate),
        difference_upper=difference + widening * (absolute.upper - absolute.estimate),
    ).rename_axis(columns=measure.name)


def tau_columns(scale: EffectScale, tau: Floats, lower: Floats, upper: Floats) -> dict[str, Floats]:
    """Columns for tau with its limits, and for the ratio that it stands for, if any."""
    columns = {"tau": tau, "tau_lower": lower, "tau_upper": upper}
    if scale.is_ratio:
        name = scale.name.replace(" ", "_")
        columns[name] = scale.transform(tau)
        columns[f"{name}_lower"], columns[f"{name}_upper"] = scale.interval(lower, upper)
    return columns
