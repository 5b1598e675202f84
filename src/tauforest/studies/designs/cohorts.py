"""The made-up cohorts. In each, sicker patients get other treatments, and the effect varies."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import softmax

from tauforest.checks import Floats
from tauforest.studies.decisions import HORIZON, LINKS, draw_outcome, end_of_follow_up, severity

ARMS = ["usual care", "drug", "surgery"]
COVARIATES = 8
USUAL_DOSE = 20.0


@dataclass(frozen=True)
class Cohort:
    """n patients, with all that is true of them."""

    x: Floats
    y: Any
    given: dict[str, Any]  # the other arguments of `fit`
    tau: Floats  # (n, effects)
    information: Floats  # (n, effects): what each row counts for in the overall effect
    means: Floats  # (n, treatments): on the absolute scale
    doses: list[float] = field(default_factory=list)  # those treatments, if they are doses


def _curvature(family: str, mean: Floats, y: Any) -> Floats:
    """A row's information on its linear predictor. For times, its event has that expectation."""
    if family == "cox":
        return (y["event"] > 0).to_numpy(float)
    return mean * (1 - mean) if family == "binomial" else np.ones(mean.size)


def arms(family: str, n: int, random: np.random.Generator) -> Cohort:
    """Three arms. The drug's effect has a trend, and that of surgery a step."""
    x, rows = random.normal(size=(n, COVARIATES)), np.arange(n)
    logits = [np.zeros(n), severity(x) + 0.3 * x[:, 5], 0.5 * (x[:, 4] > 0) - 0.7 * severity(x)]
    chances = softmax(np.transpose(logits), axis=1)
    arm = random.multinomial(1, chances).argmax(axis=1)
    tau = np.column_stack([0.3 + 0.4 * x[:, 3], np.where(x[:, 0] < 0, 0.8, 0.0)])
    means = LINKS[family].to_mean(np.pad(tau, ((0, 0), (1, 0))) + 0.2 - severity(x)[:, None])
    y = draw_outcome(family, means[rows, arm], x, arm > 0, random)
    # The generalised overlap weights, and each row's part in the comparisons that it enters.
    own = _curvature(family, means[rows, arm], y) / chances[rows, arm] / np.sum(1 / chances, axis=1)
    within = chances[:, 1:] / (chances[:, :1] + chances[:, 1:])
    parts = (arm[:, None] == 0) * within + (arm[:, None] == [1, 2]) * (1 - within)
    given = {"treatment": pd.Categorical.from_codes(arm, pd.Index(ARMS)), "control": ARMS[0]}
    return Cohort(x, y, given, tau, own[:, None] * parts, means)


def dose(family: str, n: int, random: np.random.Generator, turns: bool = False) -> Cohort:
    """A skewed dose, whose spread grows with its mean. The response is straight, or it `turns`."""
    x, doses = random.normal(size=(n, COVARIATES)), [12.0, 16.0, 20.0, 26.0, 34.0]
    expected = USUAL_DOSE * np.exp(0.25 * severity(x) + 0.08 * x[:, 5])
    given = expected * random.gamma(10, 0.1, n)
    tau = 0.04 + 0.04 * x[:, 3]

    def mean(amount: Any) -> Floats:
        surplus = turns * 0.08 * np.logaddexp(0, (amount - USUAL_DOSE) / 2) * 2
        return LINKS[family].to_mean(0.2 - severity(x) + tau * (amount - USUAL_DOSE) - surplus)

    y = draw_outcome(family, mean(given), x, given > USUAL_DOSE, random)
    information = _curvature(family, mean(given), y) * (given - expected) ** 2
    means = np.column_stack([mean(amount) for amount in doses])
    return Cohort(x, y, {"dose": given}, tau[:, None], information[:, None], means, doses)


def competing(family: str, n: int, random: np.random.Generator) -> Cohort:
    """Treatment delays the first cause in most patients, and hastens the second in all."""
    x = random.normal(size=(n, COVARIATES))
    chance = LINKS["binomial"].to_mean(severity(x) + 0.3 * x[:, 5])
    treated, tau = 1 * (random.random(n) < chance), 0.4 + 0.4 * x[:, 3]
    first = np.exp(severity(x)[:, None] - 0.5 - np.outer(tau, [0, 1]))
    second = np.exp(0.5 * x[:, [0]] + 0.5 * (x[:, [5]] > 0) - 1.2 + [0.0, 0.3])
    events = [random.exponential(1 / hazard[np.arange(n), treated]) for hazard in (first, second)]
    times = np.column_stack([end_of_follow_up(x, treated, random), *events])
    y = pd.DataFrame({"time": times.min(axis=1), "event": times.argmin(axis=1)})
    incidence = first / (first + second) * -np.expm1(-(first + second) * HORIZON)
    information = (y["event"] == 1).to_numpy() * (treated - chance) ** 2
    given = {"treatment": treated, "cause": 1}
    return Cohort(x, y, given, tau[:, None], information[:, None], incidence)
