"""Further outcomes on the absolute scale, and the main outcome net of its harms."""

from collections.abc import Sequence
from dataclasses import replace

from tauforest.errors import InputError
from tauforest.estimates.rounding import round_time
from tauforest.fit.fit import Fit
from tauforest.fit.target import ALL, Target
from tauforest.inference.arm_scores import ArmScores
from tauforest.inference.measures import Measure, choose_measure, default_horizon


def measure_beside(further: Fit, main: Measure) -> Measure:
    """A further outcome's. If it is a time, it takes any horizon of the `main` measure."""
    study = further.study
    if not study.outcome.is_time:
        return choose_measure(study)
    try:
        return choose_measure(study, main.horizon or round_time(default_horizon(study), None))
    except InputError as error:
        raise InputError(f"a harm or negative control has too short a follow-up: {error}") from None


def net_scores(
    fit: Fit, main: Measure, sign: int, weights: Sequence[float] | None, target: Target = ALL
) -> ArmScores:
    """The `main` measure, made worse by each harm's risk times its weight.

    `sign` makes the measure's rise a benefit. By default a harm counts as much as a main event.
    """
    (scores,), harms = target.scores(fit, [main]), fit.harms
    if weights is None and harms and not main.is_share:
        raise InputError(f"give each harm's weight, in units of the {main.name}")
    weights = [1.0] * len(harms) if weights is None else weights
    if len(weights) != len(harms):
        raise InputError(f"there are {len(weights)} weights for {len(harms)} harms")
    for harm, weight in zip(harms, weights, strict=True):
        (own,) = target.scores(harm, [measure_beside(harm, main)])
        risk = own.member[:, None] - own.values if harm.study.outcome.is_time else own.values
        scores = replace(scores, values=scores.values - sign * weight * risk)
    return scores
