"""One problem for each seed.

Set the method's priors on `DEVELOPMENT`. `HELD_OUT` is for judging it, and loses its worth with
every look.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.optimize import brentq
from scipy.special import expit

from benchmarks.random_problems import covariates, surfaces
from benchmarks.random_problems.covariates import Covariates, Random, standardised
from benchmarks.random_problems.outcomes import OUTCOMES, SCALES, Drivers, Outcome

DEVELOPMENT, HELD_OUT = range(200), range(1000, 1200)
_LEAST_TREATED = 25  # expected


@dataclass(frozen=True)
class Problem:
    X: pd.DataFrame
    treated: np.ndarray
    outcome: Outcome
    about: dict[str, str]  # its kind, in each respect


def draw(seed: int) -> Problem:
    random = np.random.default_rng(seed)

    def one_of(*values: str) -> str:
        return random.choice(values).item()

    def between(low: float, high: float) -> float:
        return np.exp(random.uniform(np.log(low), np.log(high)))

    source = one_of("real", "made up")
    make = covariates.real if source == "real" else covariates.made_up
    given = make(round(between(200, 10_000)), random)
    n, kinds = len(given.frame), surfaces.kinds(given)

    def any_surface() -> np.ndarray:
        return surfaces.draw(one_of(*kinds), given, random)

    # A prognosis is usually near a line, so half of it is one.
    severity = standardised(any_surface() + surfaces.draw("dense line", given, random)).clip(-4, 4)
    surface = "constant" if random.random() < 0.25 else one_of(*kinds)
    effect = np.full(n, random.choice([-1, 1]) * random.uniform(0.1, 0.7))
    if surface != "constant":
        effect += random.uniform(0.15, 0.7) * surfaces.draw(surface, given, random)

    share = max(between(0.03, 0.5), _LEAST_TREATED / n) if random.random() < 0.6 else 0.5
    confounding = one_of("none", "score", "rule")
    chances = _chances(confounding, share, severity, given, random)
    treated = 1 * (random.random(n) < chances)

    kind = random.choice(list(OUTCOMES), p=[chance for _, chance in OUTCOMES.values()]).item()
    scale = one_of(*SCALES)
    drivers = Drivers(random.uniform(0.3, 1.3) * severity, effect, scale, treated, any_surface())
    outcome = OUTCOMES[kind][0](drivers, random)
    about = {
        "outcome": kind,
        "covariates": source,
        "rows": "under 1,000" if n < 1000 else "1,000 or more",
        "treated": "under 15%" if share < 0.15 else "15% or more",
        "confounding": confounding,
        "surface": surface,
        "scale": scale,
    }
    return Problem(given.frame, treated, outcome, about | outcome.about)


def _chances(
    confounding: str, share: float, severity: np.ndarray, given: Covariates, random: Random
) -> np.ndarray:
    """(n,): of treatment, with this mean. A rule counts the most prognostic covariates' limits."""
    pull = np.zeros(severity.size)
    if confounding == "score":
        pull = severity + 0.7 * surfaces.draw(random.choice(surfaces.kinds(given)), given, random)
    elif confounding == "rule":
        strength = severity @ given.traits
        chosen = np.argsort(-np.abs(strength))[: random.integers(1, 5)]
        signs = given.traits[:, chosen] * np.sign(strength[chosen])
        limits = np.quantile(signs, random.uniform(0.5, 0.85), axis=0)
        points = np.sum(signs > np.minimum(limits, signs.max(axis=0) - 1e-9), axis=1)
        pull = 1.0 * (points >= min(random.integers(1, 3), points.max()))
    pull = random.choice([-1, 1]) * random.uniform(0.5, 1.2) * standardised(pull).clip(-2.5, 2.5)
    return expit(pull + brentq(lambda shift: expit(pull + shift).mean() - share, -10, 10))
