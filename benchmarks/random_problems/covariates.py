"""A problem's covariates: those of a public table, or made-up ones."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from tauforest.studies.real_tables.tables import catalogue

Random = np.random.Generator


@dataclass(frozen=True)
class Covariates:
    """`frame` is what a method sees. `traits` are the same as numbers, for making surfaces."""

    frame: pd.DataFrame
    traits: np.ndarray  # (n, p): standardised
    real_outcome: np.ndarray | None = None  # (n,): the ranks of a public table's own


def standardised(values: np.ndarray) -> np.ndarray:
    """By column. A constant one becomes 0."""
    return (values - values.mean(axis=0)) / (values.std(axis=0) + 1e-12)


def real(n: int, random: Random) -> Covariates:
    """Up to n rows of a table that has at least half as many, and at least 200."""
    tables = catalogue()
    for position in random.permutation(len(tables)):
        table = tables[position]
        if len(whole := table.read()) >= max(n / 2, 200):
            break
    rows = whole.sample(min(n, len(whole)), random_state=random, ignore_index=True)
    outcome = rows[table.settings.get("event") or table.settings["outcome"]]
    ranks = outcome.astype(object).rank(pct=True).fillna(0.5).to_numpy(float)
    frame = rows[table.covariates]
    return Covariates(frame, _traits(frame, random), ranks)


def made_up(n: int, random: Random) -> Covariates:
    """5 to 60 columns that share a few factors: normal, skewed, yes or no, or with levels."""
    p = round(np.exp(random.uniform(np.log(5), np.log(60))))
    loadings = random.normal(0, random.uniform(0, 0.6), (3, p))
    latent = standardised(random.normal(size=(n, 3)) @ loadings + random.normal(size=(n, p)))
    forms = [
        lambda z: z,
        lambda z: np.exp(0.8 * z),
        lambda z: 1 * (z > random.uniform(-1.2, 1.2)),
        lambda z: random.permutation(list("abcd"))[np.digitize(z, [-0.8, 0, 0.6])],
    ]
    chosen = random.choice(len(forms), p, p=[0.45, 0.2, 0.25, 0.1])
    frame = pd.DataFrame({f"x{j}": forms[k](latent[:, j]) for j, k in enumerate(chosen)})
    return Covariates(frame, _traits(frame, random))


def _traits(frame: pd.DataFrame, random: Random) -> np.ndarray:
    """A factor's level gets a random value, and a missing number the mean."""

    def numbers(column: pd.Series) -> np.ndarray:
        if pd.api.types.is_numeric_dtype(column):
            return column.astype(float).fillna(column.mean()).to_numpy()
        codes, levels = pd.factorize(column, use_na_sentinel=False)
        return random.normal(size=len(levels))[codes]

    return standardised(np.column_stack([numbers(frame[name]) for name in frame])).clip(-4, 4)
