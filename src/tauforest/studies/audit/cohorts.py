"""The audit's made-up cohorts. In all of them the effect is the same for every patient."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit

from tauforest.checks import Floats

Random = np.random.Generator


@dataclass(frozen=True)
class Patients:
    """The covariates, with the true log odds of treatment and the true prognosis."""

    X: Any
    logit: Floats | float
    prognosis: Floats
    mean_censoring: Floats | float = 2.0
    groups: np.ndarray | None = None
    own_effect: Floats | float = 0.0  # added to the effect; each cluster has its own
    weight: Floats | None = None


@dataclass(frozen=True)
class Cohort:
    """A way to draw patients, and the kinds of outcome (see `outcomes`) that they are given."""

    description: str
    draw: Callable[[Random], Patients]
    outcomes: tuple[str, ...]


def _guideline(random: Random) -> Patients:
    x = random.normal(size=(2000, 8))
    signs = 1.0 * ((x[:, 0] > 0.5) & (x[:, 1] > 0)) + ((x[:, 2] < -0.5) & (x[:, 3] > 0))
    return Patients(x, 2.2 * signs - 1, -1.5 * signs + 0.4 * x[:, 4])


def _worst_organ(random: Random) -> Patients:
    x = random.normal(size=(2000, 8))
    worst = x[:, :4].max(axis=1) - 1
    return Patients(x, 1.5 * worst, -1.5 * worst)


def _dense(random: Random) -> Patients:
    x = random.normal(size=(1000, 60))
    score = x.sum(axis=1) / np.sqrt(60)
    return Patients(x, score, -score)


def _points_score(random: Random) -> Patients:
    x = random.normal(size=(1600, 10))
    points = (x[:, :6] > [0.8, 0.3, 0.5, 1.0, 0.0, 0.6]) @ [2, 1, 1, 2, 1, 1]
    return Patients(x, 2.0 * (points >= 3) - 1, 0.8 - 0.25 * points - 0.6 * (points >= 3))


def _site_cut_offs(random: Random) -> Patients:
    x, site = random.normal(size=(1600, 6)), random.integers(8, size=1600)
    over = x[:, 0] > np.linspace(-1, 1, 8)[site]
    X = pd.DataFrame(x).add_prefix("x").assign(site=pd.Categorical(site))
    prognosis = -0.6 * x[:, 0] + 0.3 * x[:, 1] + random.normal(0, 0.4, 8)[site]
    return Patients(X, 2.0 * over - 1, prognosis)


def _missing_confounder(random: Random) -> Patients:
    x = random.normal(size=(1600, 8))
    measured = random.random(1600) < expit(0.5 + x[:, 1])
    known = np.where(measured, x[:, 0] + 0.5, -0.7)  # doctors go by what they have measured
    prognosis = -0.5 * x[:, 0] - 0.7 * measured + 0.3 * x[:, 2] + 0.4
    x[~measured, 0] = np.nan
    return Patients(x, known, prognosis)


def _skewed_laboratory(random: Random) -> Patients:
    logs = 0.6 * random.normal(size=(1600, 1)) + 0.8 * random.normal(size=(1600, 8))
    values = np.exp(1.3 * logs)
    ratio = logs[:, 0] - logs[:, 1]
    logit = 0.7 * ratio + 1.2 * (values[:, 2] > 2) - 0.4
    return Patients(values, logit, -0.6 * ratio - 0.5 * np.log1p(values[:, 2]) + 0.5)


def _informative_censoring(random: Random) -> Patients:
    x = random.normal(size=(1600, 8))
    frail = (x[:, 0] > 0.3) & (x[:, 1] > -0.3)
    severity = 1.2 * frail + 0.4 * x[:, 2] - 0.3
    return Patients(x, severity, -severity, mean_censoring=2.5 * np.exp(-severity))


def _rare_treatment(random: Random) -> Patients:
    x = random.normal(size=(2000, 8))
    severity = 0.6 * x[:, 0] + 1.0 * ((x[:, 1] > 0) & (x[:, 2] > 0))
    return Patients(x, severity - 3.3, -severity)


def _rolling_surface(random: Random) -> Patients:
    x, directions = random.normal(size=(1600, 8)), random.normal(0, 0.6, (4, 100))
    waves = np.cos(x[:, :4] @ directions + random.uniform(0, 2 * np.pi, 100))
    severity = waves @ random.normal(size=100)
    severity = (severity - severity.mean()) / severity.std()
    return Patients(x, 0.8 * severity, -0.8 * severity)


def _plain(random: Random, n: int = 800, level: float = 0.0) -> Patients:
    x = random.normal(size=(n, 7))
    return Patients(x, 0.6 * x[:, 0], level - 0.6 * x[:, 0] + 0.4 * x[:, 1])


def _hospitals(random: Random, count: int) -> Patients:
    sizes = random.uniform(0.5, 1.5, count)
    groups, x = random.choice(count, 1200, p=sizes / sizes.sum()), random.normal(size=(1200, 7))
    x[:, 6] = random.normal(size=count)[groups]  # the hospital's volume
    level, effect = random.normal(0, [[0.4], [0.25]], (2, count))[:, groups]
    prognosis = level - 0.6 * x[:, 0] + 0.4 * x[:, 1]
    return Patients(x, 0.6 * x[:, 0], prognosis, groups=groups, own_effect=effect)


def _uneven_weights(random: Random) -> Patients:
    plain = _plain(random, 1500)
    return Patients(plain.X, plain.logit, plain.prognosis, weight=random.lognormal(0, 2, 1500))


_THREE = "normal", "binomial", "cox"
COHORTS = {
    "guideline": Cohort("Treated by two rules of two thresholds each", _guideline, _THREE),
    "worst_organ": Cohort("Treated by the worst of four organs", _worst_organ, _THREE),
    "dense": Cohort("Sixty weak confounders", _dense, ("normal", "binomial")),
    "points_score": Cohort("Treated from three points on a score", _points_score, ("normal",)),
    "site_cut_offs": Cohort("Each of eight sites has its own cut-off", _site_cut_offs, ("cox",)),
    "missing_confounder": Cohort(
        "A confounder is measured in the sicker patients", _missing_confounder, ("binomial",)
    ),
    "skewed_laboratory": Cohort(
        "Log-normal values act through a ratio and a limit", _skewed_laboratory, ("normal",)
    ),
    "informative_censoring": Cohort(
        "Frail patients are treated more and lost sooner", _informative_censoring, ("cox",)
    ),
    "rare_treatment": Cohort("About one in seventeen is treated", _rare_treatment, ("normal",)),
    "rolling_surface": Cohort(
        "A random smooth confounder of four covariates", _rolling_surface, ("normal",)
    ),
    **{
        f"hospitals_{count}": Cohort(
            f"{count} hospitals, each with its own level and effect",
            partial(_hospitals, count=count),
            (outcome,),
        )
        for count, outcome in [(6, "normal"), (12, "cox"), (30, "binomial")]
    },
    "ten_events": Cohort("About ten events", partial(_plain, n=400, level=-3.9), ("binomial",)),
    "skewed_outcome": Cohort("The outcome is exp(2y), or a cost", _plain, ("exp_2y", "cost")),
    "uneven_weights": Cohort("Log-normal weights with sigma 2", _uneven_weights, ("normal",)),
}
