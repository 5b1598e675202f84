"""The simulated setups. docs/own-methods.md says how to add one in a file of your own.

`x[1]` is the first covariate, as in the papers.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

import numpy as np

Columns = dict[int, np.ndarray]
Surface = float | Callable[[Columns], np.ndarray]
Draw = Callable[[int, int, np.random.Generator], np.ndarray]  # n rows of p covariates


@dataclass(frozen=True)
class Setup:
    covariates: Literal["uniform", "normal"] | Draw
    propensity: Surface  # a number means a randomised trial, whose analysis is told that number
    mu: Surface
    tau: Surface
    hidden: tuple[int, ...] = ()  # covariates that the analysis does not get
    clusters: int = 0
    cluster_sd: float = 0.0  # of the normal treatment effect that a cluster's rows share


def _positive(u: np.ndarray) -> np.ndarray:
    return np.maximum(u, 0)


def _softplus(u: np.ndarray) -> np.ndarray:
    return np.logaddexp(0, u)


def _expit(u: np.ndarray) -> np.ndarray:
    return np.exp(-_softplus(-u))


def _propensity_a(x: Columns) -> np.ndarray:
    return np.sin(np.pi * x[1] * x[2]).clip(0.1, 0.9)


def _mu_a(x: Columns) -> np.ndarray:
    return np.sin(np.pi * x[1] * x[2]) + 2 * (x[3] - 0.5) ** 2 + x[4] + 0.5 * x[5]


def _bump(j: int) -> Surface:
    """(1 + the Beta(2, 4) density) / 4."""
    return lambda x: (1 + 20 * x[j] * (1 - x[j]) ** 3) / 4


def _slope(j: int) -> Surface:
    return lambda x: 2 * x[j] - 1


def _steps(x: Columns) -> np.ndarray:
    return (1 + _expit(20 * (x[1] - 1 / 3))) * (1 + _expit(20 * (x[2] - 1 / 3)))


SETUPS = {
    # The main study, after Nie and Wager.
    "A": Setup("uniform", _propensity_a, _mu_a, tau=lambda x: (x[1] + x[2]) / 2),
    "B": Setup(
        "normal",
        propensity=0.5,
        mu=lambda x: _positive(np.maximum(x[1] + x[2], x[3])) + _positive(x[4] + x[5]),
        tau=lambda x: x[1] + _softplus(x[2]),
    ),
    "C": Setup(
        "normal",
        propensity=lambda x: _expit(-x[2] - x[3]),
        mu=lambda x: 2 * _softplus(x[1] + x[2] + x[3]),
        tau=1.0,
    ),
    "D": Setup(
        "normal",
        propensity=lambda x: 1 / (1 + np.exp(-x[1]) + np.exp(-x[2])),
        mu=lambda x: (_positive(x[1] + x[2] + x[3]) + _positive(x[4] + x[5])) / 2,
        tau=lambda x: _positive(x[1] + x[2] + x[3]) - _positive(x[4] + x[5]),
    ),
    # Supplement A: a prognostic covariate is not observed.
    "A-noX3": Setup("uniform", _propensity_a, _mu_a, lambda x: (x[1] + x[2]) / 2, hidden=(3,)),
    # Supplement B, after Wager and Athey.
    "WA1": Setup("uniform", _bump(3), _slope(3), 0.0),
    "WA2": Setup("uniform", 0.5, 0.0, _steps),
    "WA3": Setup("uniform", _bump(1), _slope(1), _steps),
    "WA4": Setup("uniform", 0.5, _slope(1), _steps),
    "WA5": Setup("uniform", 0.5, _slope(3), _steps),
    "WA6": Setup("uniform", _bump(3), _slope(3), _steps),
    "WA7": Setup("uniform", _bump(3), 0.0, _steps),
    "WA8": Setup("uniform", _bump(4), _slope(3), _steps),
    # Ours: C and WA1 in clusters, for the overall effect's interval.
    "C-clustered": Setup(
        "normal",
        propensity=lambda x: _expit(-x[2] - x[3]),
        mu=lambda x: 2 * _softplus(x[1] + x[2] + x[3]),
        tau=1.0,
        clusters=30,
        cluster_sd=0.5,
    ),
    "WA1-clustered": Setup("uniform", _bump(3), _slope(3), 0.0, clusters=30, cluster_sd=0.5),
}
