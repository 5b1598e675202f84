"""A cohort's cross-fitted nuisances."""

from pathlib import Path
from typing import NamedTuple, Self

import numpy as np

from tauforest.tables.cohort import Cohort
from tauforest.tables.settings import Settings


class Nuisances(NamedTuple):
    propensity: np.ndarray
    arms: np.ndarray  # columns eta0 and eta1

    @property
    def offset(self) -> np.ndarray:
        """Robinson's m(x)."""
        return self.arms[:, 0] + self.propensity * (self.arms[:, 1] - self.arms[:, 0])

    def save(self, path: str | Path) -> None:
        np.savez(path, propensity=self.propensity, arms=self.arms)

    @classmethod
    def load(cls, path: str | Path) -> Self:
        with np.load(path) as arrays:
            return cls(**arrays)


def fit_nuisances(cohort: Cohort, settings: Settings, n_jobs: int = 1) -> Nuisances:
    from tauforest.nuisance import fit_arms, fit_propensity  # LightGBM is slow to import

    groups = cohort.groups
    X, w, weights, seed = cohort.X, cohort.treatment, cohort.weights, settings.seed
    arms = fit_arms(
        X,
        cohort.y,
        w,
        family=settings.family,
        link=settings.link,
        sample_weight=weights,
        groups=groups,
        exposure=cohort.exposure,
        random_state=seed,
        n_jobs=n_jobs,
    )
    if settings.propensity is not None:
        return Nuisances(np.full(len(w), settings.propensity), arms)
    propensity = fit_propensity(
        X, w, sample_weight=weights, groups=groups, random_state=seed, n_jobs=n_jobs
    )
    return Nuisances(propensity, arms)
