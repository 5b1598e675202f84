"""Made-up cohorts with a benefit, a harm and negative controls, whose true risks are known."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy.special import expit

from tauforest.checks import Floats

COLUMNS = [f"x{j}" for j in range(1, 7)]
HORIZON = 1.0


@dataclass(frozen=True)
class World:
    """Who is treated, and what follows. The benefit depends on x1, and the harm on x2."""

    is_time: bool  # are the main outcome and the harm times, or else yes and no?
    slopes: Floats  # (3, covariates): for the treatment, the main outcome and the harm
    has_steps: bool  # do the effects change at a threshold, or else smoothly?
    hidden: float  # the slope of an unrecorded confounder. With one, the effect is constant.
    effect: float  # the main outcome's log ratio, in the middle of x1

    @classmethod
    def draw(cls, random: np.random.Generator, is_confounded: bool) -> Self:
        """With or without a hidden confounder."""
        is_time, has_steps = (random.random(2) < 0.5).tolist()
        hidden = random.uniform(0.4, 0.9) * is_confounded
        slopes = random.normal(0, 0.25, (3, len(COLUMNS)))
        return cls(is_time, slopes, has_steps, hidden, random.uniform(-0.8, -0.4))

    def chance(self, X: pd.DataFrame, u: Floats | float = 0.0) -> Floats:
        """(n,): of treatment."""
        return expit(self._score(X, 0) + self.hidden * u)

    def risks(self, X: pd.DataFrame, u: Floats | float = 0.0) -> Floats:
        """(2, n, 2): of the main event and of the harm by the horizon, under each arm."""
        x1, x2 = (np.sign(X[c]) if self.has_steps else X[c].clip(-2, 2) for c in COLUMNS[:2])
        effects = [self.effect - 0.6 * (self.hidden == 0) * x1, 0.7 + 0.5 * x2]
        untreated = [self._score(X, 1) - 0.8 + self.hidden * u, self._score(X, 2) - 2.3]
        eta = np.array(untreated)[..., None] + np.array(effects)[..., None] * [0, 1]
        return -np.expm1(-np.exp(eta)) if self.is_time else expit(eta)

    def cohort(
        self, n: int, n_controls: int, random: np.random.Generator
    ) -> tuple[pd.DataFrame, dict[str, Any], Floats]:
        """A table, the settings that name its columns, and its `risks`."""
        X, u = covariates(n, random), random.normal(size=n)
        w = 1 * (random.random(n) < self.chance(X, u))
        risks, table = self.risks(X, u), X.assign(w=w)
        for name, risk in zip(("event", "harm"), risks[:, np.arange(n), w], strict=True):
            time = HORIZON * np.log(random.random(n)) / np.log1p(-risk.clip(max=1 - 1e-12))
            end = random.uniform(0.3, 3, n) * HORIZON if self.is_time else HORIZON
            table[name], table[f"{name}_time"] = 1 * (time < end), np.minimum(time, end)
        controls = [f"control_{k}" for k in range(n_controls)]
        for name in controls:
            eta = self._score(X, 1) - 1 + self.hidden * random.uniform(0.5, 1.5) * u
            table[name] = 1 * (random.random(n) < expit(eta))
        settings = {"treatment": "w", "covariates": COLUMNS, "negative_control": controls}
        if self.is_time:
            own = {"time": "event_time", "event": "event", "harm": ["harm_time,harm"]}
            return table, settings | own | _OF_TIMES, risks
        own = {"family": "binomial", "outcome": "event", "harm": ["harm"], "better": "lower"}
        return table, settings | own, risks

    def _score(self, X: pd.DataFrame, k: int) -> Floats:
        x = X[COLUMNS].to_numpy()
        return x @ self.slopes[k] + 0.4 * (x[:, 2] > 0.5) - 0.2 * np.abs(x[:, 3])


_OF_TIMES = {"family": "cox", "horizon": HORIZON, "better": "higher"}


def covariates(n: int, random: np.random.Generator) -> pd.DataFrame:
    """Independent and standard normal."""
    return pd.DataFrame(random.normal(size=(n, len(COLUMNS))), columns=COLUMNS)


def other_population(n: int, random: np.random.Generator) -> pd.DataFrame:
    """Those of another place: x1 is shifted, and the others' spreads differ."""
    shift = np.eye(len(COLUMNS))[0] * random.uniform(-1, 1)
    return covariates(n, random) * random.uniform(0.7, 1.1, len(COLUMNS)) + shift
