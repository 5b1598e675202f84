"""Outcomes of every kind, with each patient's true difference on the outcome's own scale."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit, logit

from benchmarks.random_problems.covariates import Random

SCALES = ["ratio", "difference", "benefit with a fixed harm"]
COURSES = ["proportional", "delayed", "waning", "crossing"]
HORIZONS = {"early": 0.25, "late": 0.8}
_STEPS = 100  # in which hazards are constant, from time 0 to the study's end at 1


@dataclass(frozen=True)
class Drivers:
    """What decides the outcomes of n patients."""

    prognosis: np.ndarray  # (n,): with mean 0
    effect: np.ndarray  # (n,): about the size of a log ratio
    scale: str  # one of `SCALES`
    treated: np.ndarray  # (n,): 0 or 1
    other: np.ndarray  # (n,): a further surface, for noise, censoring and competing events

    def by_arm(self, base: np.ndarray, effect: np.ndarray) -> np.ndarray:
        """(2, ...): a positive mean or hazard under each arm, with the `effect` on `scale`."""
        if self.scale == "ratio":
            return np.array([base, base * np.exp(effect)])
        usual = np.median(base, axis=0)  # for hazards, at each time
        if self.scale == "difference":
            arms = np.array([base, base + usual * effect])
            return arms + np.maximum(0.05 * usual - arms.min(axis=(0, 1)), 0)  # to stay positive
        benefit = base * -np.expm1(-np.abs(effect))
        return np.array([base, base - benefit + 0.7 * benefit.mean(axis=0)])

    def own(self, by_arm: np.ndarray) -> np.ndarray:
        """Under the treatment that each patient got."""
        return by_arm[self.treated, np.arange(self.treated.size)]


@dataclass(frozen=True)
class Outcome:
    """`y` as a forest with these `settings` and `fit_options` takes it."""

    y: np.ndarray | pd.DataFrame
    settings: dict[str, str]
    #: By a question's name: the arguments of `predict_difference`, and the true values, (n,).
    questions: dict[str, tuple[dict[str, float], np.ndarray]]
    about: dict[str, str] = field(default_factory=dict)
    fit_options: dict[str, Any] = field(default_factory=dict)


def _of_means(means: np.ndarray, **asked: float) -> dict[str, tuple[dict[str, float], np.ndarray]]:
    return {"mean": (asked, means[1] - means[0])}


def measurement(drivers: Drivers, random: Random) -> Outcome:
    means = drivers.by_arm(7 + drivers.prognosis, drivers.effect / 7)
    n, kind = drivers.treated.size, random.choice(["normal", "heavy tails", "skewed", "uneven"])
    noise = {
        "normal": random.normal(size=n),
        "heavy tails": random.standard_t(3, n) / np.sqrt(3),
        "skewed": random.exponential(size=n) - 1,
        "uneven": random.normal(size=n) * np.exp(0.8 * drivers.other - 0.4),
    }[kind]
    y = drivers.own(means) + noise
    return Outcome(y, {"family": "normal"}, _of_means(means), {"noise": kind})


def cost(drivers: Drivers, random: Random) -> Outcome:
    """Log-normal amounts, of which 30% to 70% are 0."""
    means = drivers.by_arm(np.exp(0.6 * drivers.prognosis), 0.6 * drivers.effect)
    n, spread = drivers.treated.size, random.uniform(0.5, 1.2)
    chance = expit(random.uniform(-0.85, 0.85) + 0.5 * drivers.prognosis)  # of any cost
    factor = (random.random(n) < chance) / chance * random.lognormal(-(spread**2) / 2, spread, n)
    settings = {"family": "normal", "link": random.choice(["identity", "log"]).item()}
    return Outcome(drivers.own(means) * factor, settings, _of_means(means), {"noise": "zeros"})


def count(drivers: Drivers, random: Random) -> Outcome:
    base = np.exp(random.uniform(-1, 2) + 0.5 * drivers.prognosis)
    means, kind = drivers.by_arm(base, 0.5 * drivers.effect), random.choice(["Poisson", "gamma"])
    frailty = random.gamma(2, 0.5, base.size) if kind == "gamma" else 1.0
    y = random.poisson(drivers.own(means) * frailty)
    return Outcome(y, {"family": "poisson"}, _of_means(means), {"noise": kind})


def _risks(drivers: Drivers, usual: float) -> np.ndarray:
    """(2, n). A ratio is one of odds."""
    odds = np.exp(logit(usual) + drivers.prognosis)
    if drivers.scale == "ratio":
        return expit(np.log(drivers.by_arm(odds, drivers.effect)))
    risks = drivers.by_arm(odds / (1 + odds), (1 - usual) * drivers.effect)
    return risks * min(1, 0.99 / risks.max())


def binary(drivers: Drivers, random: Random) -> Outcome:
    risks = _risks(drivers, random.uniform(0.05, 0.5))
    y = 1 * (random.random(drivers.treated.size) < drivers.own(risks))
    return Outcome(y, {"family": "binomial"}, _of_means(risks))


def ordinal(drivers: Drivers, random: Random) -> Outcome:
    """Levels 0 to 4. The question is the chance of 2 or more."""
    risks = _risks(drivers, random.uniform(0.3, 0.5))
    latent = logit(drivers.own(risks)) + random.logistic(size=drivers.treated.size)
    y = np.digitize(latent, [-1.2, 0, 0.9, 2])
    return Outcome(y, {"family": "ordinal"}, _of_means(risks, at_least=2))


def _over_time(effect: np.ndarray, course: str, times: np.ndarray, random: Random) -> np.ndarray:
    """(n, times). An effect that crosses starts with a large one of the other sign."""
    effect, is_late = effect[:, None], times > random.uniform(0.1, 0.35)
    return {
        "proportional": effect * np.ones(times.size),
        "delayed": 1.5 * effect * is_late,
        "waning": 2 * effect * np.exp(-times / 0.3),
        "crossing": np.where(is_late, 1.5 * effect, -np.copysign(0.8, effect.mean())),
    }[course]


def time_to_event(drivers: Drivers, random: Random, competes: bool) -> Outcome:
    """The question is survival, or where another cause competes, the cumulative incidence."""
    n, times = drivers.treated.size, (np.arange(_STEPS) + 0.5) / _STEPS
    shape, fading = random.uniform(0.7, 1.5), random.choice([0, 0.6])
    prognosis = drivers.prognosis[:, None] * (1 - fading * times)
    base = random.uniform(0.2, 1.3) * shape * times ** (shape - 1) * np.exp(prognosis)
    # A benefit with a fixed harm has no sign that could cross.
    course = random.choice(COURSES[: 3 if drivers.scale == SCALES[2] else 4]).item()
    hazard = drivers.by_arm(base, _over_time(drivers.effect, course, times, random)) / _STEPS
    rival = competes * random.uniform(0.2, 0.8) * np.exp(0.5 * drivers.other)[:, None] / _STEPS

    total = hazard + rival  # (2, n, steps)
    ends_in_step = np.exp(total - total.cumsum(axis=2)) * -np.expm1(-total)
    incidence = (ends_in_step * hazard / total).cumsum(axis=2)
    questions = {}
    for name, horizon in HORIZONS.items():
        control, treated = incidence[..., round(horizon * _STEPS) - 1]
        questions[name] = {"horizon": horizon}, treated - control if competes else control - treated

    # The event comes when the cumulative hazard reaches a standard exponential number.
    own, limit = drivers.own(total), random.exponential(size=(n, 1))
    time = ((limit - own.cumsum(axis=1) + own) / own).clip(0, 1).sum(axis=1) / _STEPS
    share = (drivers.own(hazard) / own)[
        np.arange(n), (time * _STEPS).astype(int).clip(max=_STEPS - 1)
    ]
    cause = np.where(random.random(n) < share, 1, 2)
    loss_rate = random.uniform(0.05, 0.8) * np.exp(random.choice([0, 0.4]) * drivers.other)
    end = np.minimum(random.exponential(1 / loss_rate), 1)
    y = pd.DataFrame({"time": np.minimum(time, end), "event": cause * (time < end)})
    options = {"cause": 1} if competes else {}
    return Outcome(y, {"family": "cox"}, questions, {"course": course}, options)


#: Each kind of outcome, and its chance of being drawn.
OUTCOMES: dict[str, tuple[Callable[[Drivers, Random], Outcome], float]] = {
    "measurement": (measurement, 0.24),
    "cost": (cost, 0.08),
    "count": (count, 0.08),
    "binary": (binary, 0.2),
    "ordinal": (ordinal, 0.06),
    "survival": (partial(time_to_event, competes=False), 0.25),
    "competing risks": (partial(time_to_event, competes=True), 0.09),
}
