"""A made-up registry extract of any length and width, with an outcome of every family.

Its covariates are correlated, and of the kinds that registries hold. Treatment follows a guideline
with thresholds, and the effect has a step and a trend.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit

LEAST_COVARIATES = 10


@dataclass(frozen=True)
class Registry:
    """The table, and the truth about its rows."""

    X: pd.DataFrame
    treated: np.ndarray
    tau: np.ndarray
    eta: np.ndarray  # the linear predictor in each row's own arm
    seed: int

    @classmethod
    def draw(cls, n: int, p: int, seed: int = 1) -> "Registry":
        """`p` is at least LEAST_COVARIATES."""
        random = np.random.default_rng([seed, n, p])
        z = random.normal(size=(p, n))
        for j in range(1, p):
            z[j] = 0.4 * z[j - 1] + np.sqrt(1 - 0.4**2) * z[j]
        X = pd.DataFrame({f"x{j}": _recorded(z[j], j % 10, random) for j in range(p)})
        frail = (z[0] > 0.5) & (z[1] > 0)
        logit = 0.4 * z[0] + 0.9 * frail - 0.5 * (z[6] > 0.5) + 0.3 * z[4] - 0.5
        prognosis = -0.4 * z[0] - 0.7 * frail + 0.3 * z[2] * z[3] - 0.3 * z[4] + 0.3 * (z[8] > 0)
        treated, tau = random.binomial(1, expit(logit)), 0.2 + 0.4 * (z[2] > 0.3) + 0.15 * z[1]
        return cls(X, treated, tau, prognosis + tau * (treated - 0.5), seed)

    def outcome(self, family: str) -> pd.DataFrame:
        """The column `outcome`, or `time` and `event`."""
        random, n = np.random.default_rng(self.seed), len(self.eta)
        if family in ("cox", "weibull"):
            time = 1500 * (random.exponential(size=n) * np.exp(self.eta)) ** 0.8
            end = random.uniform(200, 3650, n)
            return pd.DataFrame({"time": np.ceil(np.minimum(time, end)), "event": 1 * (time < end)})
        normal, logistic = random.normal(self.eta), random.logistic(self.eta)
        outcomes = {
            "normal": normal.round(3),
            "binomial": 1 * (logistic > 0.5),
            "poisson": random.poisson(np.exp(self.eta)),
            "ordinal": np.digitize(logistic, [-1.5, -0.5, 0.5, 1.5]),
            "transformation": np.exp(normal + 3).round(2),
        }
        return pd.DataFrame({"outcome": outcomes[family]})

    def y(self, family: str) -> Any:
        """The outcome as the library takes it."""
        return self.outcome(family).squeeze(axis=1)

    def table(self, family: str) -> pd.DataFrame:
        """The covariates, `treated` and the outcome."""
        return self.X.assign(treated=self.treated).join(self.outcome(family))


def _recorded(z: np.ndarray, kind: int, random: np.random.Generator) -> Any:
    """Of ten columns, four are plain numbers, two skewed, two yes/no, one a factor, one gappy."""
    if kind in (4, 5):
        return np.exp(0.7 * z + 2).round(2)
    if kind in (6, 7):
        return 1 * (z > 0.5)
    if kind == 8:
        return pd.Categorical.from_codes(np.digitize(z, [-1, 0, 0.5, 1.2]), list("ABCDE"))
    if kind == 9:
        return np.where(random.random(z.size) < 0.1, np.nan, z.round(3))
    return z.round(3)
