"""A simulation of pooled answers in a made-up cohort whose main confounder is often missing.

The effect is the same for all, so the test of heterogeneity should reject in 5% of runs.
"""

import warnings
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit

from tauforest.checks import Flags, Floats
from tauforest.errors import DataWarning
from tauforest.forest import ModelForest
from tauforest.pooled.forest import PooledForest
from tauforest.studies.seeds import model_seed, stream

EFFECT, ROWS, IMPUTATIONS = 0.5, 600, 5
_SHIFTS = np.array([0.8, 0.3, 0.0, 0.0])  # of the covariates' means, in the treated
_PROGNOSIS = np.array([-1.0, -0.4, 0.4, 0.0])


def draw(n: int, random: np.random.Generator) -> tuple[Floats, Floats, Flags, Flags]:
    """X, y, the treatment, and the rows that lack the first covariate: about two fifths.

    Within an arm all are jointly normal, so that `impute` has the right model. The chance of
    treatment is then logistic in X. Gaps depend on the outcome, the arm and the second covariate.
    """
    treated = random.random(n) < 0.5
    x = random.normal(size=(n, _SHIFTS.size)) + np.outer(treated - 0.5, _SHIFTS)
    y = x @ _PROGNOSIS + EFFECT * treated + random.normal(size=n)
    is_missing = random.random(n) < expit(-0.8 + 0.5 * y + 0.4 * treated + 0.4 * x[:, 1])
    return x, y, treated, is_missing


def impute(
    x: Floats, y: Floats, treated: Flags, is_missing: Flags, random: np.random.Generator
) -> Floats:
    """X with the gaps drawn from a Bayesian linear regression on all else, in each arm apart."""
    design, filled = np.column_stack([np.ones(len(y)), x[:, 1:], y]), x.copy()
    for arm in (treated, ~treated):
        known, gaps = design[arm & ~is_missing], arm & is_missing
        slopes, (squares,), *_ = np.linalg.lstsq(known, x[arm & ~is_missing, 0])
        variance = squares / random.chisquare(len(known) - slopes.size)
        slopes = random.multivariate_normal(slopes, variance * np.linalg.inv(known.T @ known))
        filled[gaps, 0] = random.normal(design[gaps] @ slopes, np.sqrt(variance))
    return filled


def run_all(run: int, seed: int, trees: int) -> list[dict[str, Any]]:
    """A row for the pooled analysis, and one for the first imputation as if it were the data."""
    key = seed, "imputation", run
    x, y, treated, is_missing = draw(ROWS, stream(*key, "cohort"))
    forests = []
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", DataWarning)  # a few rows lack overlap by chance
        for number in range(IMPUTATIONS):
            filled = impute(x, y, treated, is_missing, stream(*key, number))
            forest = ModelForest(n_estimators=trees, random_state=model_seed(*key))
            forests.append(forest.fit(filled, y, treated))
    analyses = {"pooled": PooledForest(forests), "one imputation": forests[0]}
    return [{"analysis": name, "run": run, **_judged(fit)} for name, fit in analyses.items()]


def summarise(rows: pd.DataFrame) -> pd.DataFrame:
    """The number of `runs` and the mean results, by analysis.

    `bias`, `coverage`, `width` and `fmi` are those of the overall effect and its 95% interval, and
    `absolute_coverage` that of the doubly robust one. `rejects` is the test of heterogeneity at 5%.
    """
    cells = rows.drop(columns="run").groupby("analysis", sort=False)
    table = cells.mean().rename(columns=lambda name: name.replace("covered", "coverage"))
    table.insert(0, "runs", cells.size())
    return table.rename(columns={"error": "bias"})


def _judged(fit: Any) -> dict[str, float]:
    effect, absolute = fit.average_effect().row(), fit.absolute_effects().iloc[0]
    return {
        "error": effect["estimate"] - EFFECT,
        "covered": float(effect["lower"] <= EFFECT <= effect["upper"]),
        "width": effect["upper"] - effect["lower"],
        "fmi": effect.get("fmi", np.nan),
        "absolute_covered": float(absolute["lower"] <= EFFECT <= absolute["upper"]),
        "rejects": float(fit.heterogeneity_test().p_value < 0.05),
    }
