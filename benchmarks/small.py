"""Made-up small problems of every family and design, and the default's error and coverage on them.

A small arm has 10 to 60 patients. There are up to twice as many covariates as rows (240 at most).
"""

import warnings
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats

from tauforest import ModelForest
from tauforest.families.base_model import BaseModel
from tauforest.families.registry import FAMILIES
from tauforest.inputs.screening import AS_IS

SEEDS = range(10_000, 10_200)  # the method was developed on other seeds
NEW_PATIENTS = 200
#: Each design's share of the problems.
DESIGNS = {
    "two small arms": 0.45,
    "one small arm": 0.25,
    "three arms": 0.1,
    "dose": 0.1,
    "clusters": 0.1,
}
#: The noise of the latent outcome, by link.
NOISE = {
    "logit": stats.logistic,
    "probit": stats.norm,
    "cloglog": stats.gumbel_l,
    "loglog": stats.gumbel_r,
}


@dataclass(frozen=True)
class SmallProblem:
    """The first n rows of `X` and `tau` are fitted, and the rest are new patients."""

    family: str
    link: str
    design: str
    X: pd.DataFrame
    y: Any
    given: dict[str, Any]  # the other arguments of `fit`
    tau: np.ndarray  # (rows, arms - 1)
    noise_sd: float  # on the scale of tau

    @classmethod
    def draw(cls, seed: int) -> "SmallProblem":
        """Successive seeds take the families in turn. All else is random."""
        random, family = np.random.default_rng(seed), list(FAMILIES)[seed % len(FAMILIES)]
        link = str(random.choice(FAMILIES[family].links))
        design = str(random.choice(list(DESIGNS), p=list(DESIGNS.values())))
        sizes = random.integers(10, 61, 3 if design == "three arms" else 2)
        if design == "one small arm":
            sizes[random.integers(2)] = random.integers(100, 400)
        n = int(sizes.sum())
        X, values = _covariates(n + NEW_PATIENTS, random.integers(3, 2 * min(n, 120) + 1), random)
        X.attrs[AS_IS] = True  # a very strong binary covariate could pass for a copy of the outcome
        risk = _score(values, random)
        tau = np.column_stack([_effect(values, risk, random) for _ in sizes[1:]])

        # Those who are most inclined to treatment get the last arm.
        inclination = random.choice([0, 0, 0.5, 1]) * risk[:n] + random.logistic(size=n)
        eta, given = random.choice([0, 0.5, 1, 2]) * risk[:n], {}
        if design == "clusters":  # of 2 to 5 patients, who share some of their inclination
            given["groups"] = np.arange(n) // random.integers(2, 6)
            inclination += random.normal(size=n)[given["groups"]]
            eta += random.normal(0, 0.3, n)[given["groups"]]
        arm = np.repeat(np.arange(sizes.size), sizes)[inclination.argsort().argsort()]
        if design == "dose":
            given["dose"] = inclination / 4
            eta += tau[:n, 0] * given["dose"]
        else:
            given |= {"treatment": arm, "control": 0}
            eta += np.choose(arm, [0, *tau[:n].T])
        y, noise_sd = _outcome(family, link, eta, arm == sizes.argmin(), random)
        return cls(family, link, design, X, y, given, tau, noise_sd)

    def measure(self, **settings: Any) -> dict[str, float]:
        """Fit, and give root mean squared errors in standard deviations of the noise, and coverage.

        The constant effects are the family's unadjusted estimate, and our own overall effect.
        """
        n = len(self.y)
        with warnings.catch_warnings(action="ignore"):
            forest = ModelForest(self.family, self.link, **settings)
            forest.fit(self.X[:n], self.y, **self.given)
        study, overall = forest.record_.study, forest.average_effects()
        pairs = [study.of_pair(pair) for pair in study.treatment.pairs]
        crude = [BaseModel(pair.outcome, pair.weight).crude(pair.treated).tau for pair in pairs]
        fitted, new = self.tau[:n], self.tau[n:]

        def error(estimate: Any, truth: np.ndarray) -> float:
            errors = np.reshape(estimate, (-1, truth.shape[1])) - truth
            return float(np.sqrt(np.mean(errors**2))) / self.noise_sd

        def coverage(lower: Any, upper: Any, truth: np.ndarray) -> float:
            lower, upper = np.reshape(lower, truth.shape), np.reshape(upper, truth.shape)
            return float(np.mean((lower <= truth) & (truth <= upper)))

        lower, upper = forest.predict_interval(self.X[n:])
        return {
            "error": error(forest.predict(self.X[n:]), new),
            "oob_error": error(forest.oob_effect_, fitted),
            "unadjusted_error": error(np.multiply(crude, study.tau_scale), new),
            "overall_error": error(overall.estimate.to_numpy(), new),
            "coverage": coverage(lower, upper, new),
            "oob_coverage": coverage(*forest.oob_interval(), fitted),
            "overall_coverage": coverage(
                *overall[["lower", "upper"]].T.values, fitted.mean(axis=0)
            ),
            "width": float(np.mean(upper - lower)) / self.noise_sd,
        }


def is_far_worse(table: pd.DataFrame, constant: str) -> pd.Series:
    """Per fit: does an error exceed both three times this constant's and half the noise's SD?"""
    return table[["error", "oob_error"]].max(axis=1) > (3 * table[constant]).clip(lower=0.5)


def run() -> pd.DataFrame:
    """Means by family and over all, with the median width and counts of fits that are far worse."""
    problems = map(SmallProblem.draw, SEEDS)
    fits = pd.DataFrame([{"family": one.family, **one.measure()} for one in problems])
    fits = fits.assign(
        worse_than_unadjusted=is_far_worse(fits, "unadjusted_error"),
        worse_than_overall=is_far_worse(fits, "overall_error"),
    )
    summaries = dict.fromkeys(fits.columns[1:], "mean") | {"width": "median"}
    summaries |= {"worse_than_unadjusted": "sum", "worse_than_overall": "sum"}
    by_family = pd.concat([fits, fits.assign(family="all")]).groupby("family", sort=False)
    return by_family.agg(summaries).reset_index()


def _covariates(n: int, p: int, random: np.random.Generator) -> tuple[pd.DataFrame, np.ndarray]:
    """The table, and its columns as standardised numbers."""
    z, correlation = random.normal(size=(p, n)), random.choice([0, 0.5, 0.8])
    for j in range(1, p):
        z[j] = correlation * z[j - 1] + np.sqrt(1 - correlation**2) * z[j]
    shares = [[1, 0, 0, 0], [0.5, 0.1, 0.3, 0.1], [0.1, 0, 0.7, 0.2]][random.integers(3)]
    columns = {}
    for j, kind in enumerate(random.choice(["plain", "skewed", "binary", "factor"], p, p=shares)):
        if kind == "binary":
            z[j] = z[j] > random.uniform(0, 1.3)
        if kind == "factor":
            z[j] = np.digitize(z[j], [-0.6, 0, 0.6])
            columns[f"x{j}"] = pd.Categorical.from_codes(z[j].astype(int), list("ABCD"))
        else:
            columns[f"x{j}"] = np.exp(z[j]) if kind == "skewed" else z[j]
    return pd.DataFrame(columns), stats.zscore(z.T)


def _score(values: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """A standardised sum of one, a few or many covariates, perhaps with a bend."""
    some = random.permutation(values.T)[: random.choice([1, 3, 20])]
    score = stats.zscore(random.normal(size=len(some)) @ some)
    return stats.zscore(score + random.choice([0, 0.5]) * np.abs(some[0]))


def _effect(values: np.ndarray, risk: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """None, a constant, or one that varies: by a step, with a score, or with the prognosis."""
    step = stats.zscore(1.0 * (random.permutation(values.T)[0] > 0))
    shape = [0 * risk, 0 * risk, 0 * risk, step, _score(values, random), risk][random.integers(6)]
    return random.choice([0, 0.5, 1, -1]) + random.choice([0.3, 0.6]) * shape


def _outcome(
    family: str, link: str, eta: np.ndarray, in_small_arm: np.ndarray, random: np.random.Generator
) -> tuple[Any, float]:
    """The outcome, and its noise's standard deviation in the small arm, on the scale of eta."""
    n, share_of_events = eta.size, random.choice([0.15, 0.3, 0.5, 0.8])
    if link == "identity":
        noise = [random.normal(size=n), random.standard_t(3, n) / np.sqrt(3)][random.integers(2)]
        return eta + noise * np.where(in_small_arm, 1, random.choice([1, 1, 0.3])), 1.0
    if link == "log":  # the noise is that of a log count or cost at the typical mean
        typical = random.choice([0.5, 3])
        mean = typical * np.exp(eta - eta.mean())
        if family == "poisson":
            return random.poisson(mean), 1 / np.sqrt(typical)
        return mean * random.exponential(size=n), 1.0
    latent, noise_sd = eta + NOISE[link].rvs(size=n, random_state=random), NOISE[link].std()
    if family == "binomial":
        return 1 * (latent > np.quantile(latent, 1 - share_of_events)), noise_sd
    if family == "ordinal":
        return np.digitize(latent, np.quantile(latent, [0.3, 0.6, 0.85])), noise_sd
    if family == "transformation":
        return np.exp(latent / 2), noise_sd
    end = random.normal(size=n)
    end += np.quantile(latent - end, share_of_events)
    time = np.exp(np.minimum(latent, end) / 2)
    return pd.DataFrame({"time": time, "event": 1 * (latent <= end)}), noise_sd
