"""The checked covariates, treatment, weights and clusters of a fit, as arrays."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from tauforest import checks
from tauforest.checks import Floats
from tauforest.covariates import Encoding

N_FOLDS = 5


@dataclass(frozen=True)
class Design:
    """Who was treated, and what was known of them before."""

    encoding: Encoding
    x: Floats
    treated: Floats
    weight: Floats  # the positive ones average 1
    unit: NDArray[np.int64]  # cluster, or row

    @classmethod
    def read(cls, X: Any, treatment: Any, sample_weight: Any = None, groups: Any = None) -> Self:
        encoding = Encoding.learn(X)
        x = encoding.encode(X)
        weight = checks.weights(sample_weight, len(x))
        return cls(
            encoding, x, checks.arms(treatment, weight), weight, checks.units(groups, len(x))
        )

    @property
    def n(self) -> int:
        return len(self.x)

    @property
    def n_units(self) -> int:
        return int(np.count_nonzero(np.bincount(self.unit, self.weight)))

    def folds(self, seed: int) -> NDArray[np.int64]:
        """Each row's fold. Clusters stay whole, and the arms are spread evenly over the folds."""
        mass = np.bincount(self.unit, self.weight)
        for arm, name in enumerate(("control", "treated")):
            count = np.count_nonzero((self.treated == arm) & (self.weight > 0))
            if count < 2 * N_FOLDS:
                raise ValueError(f"{count} rows are {name}; at least {2 * N_FOLDS} are needed")
        if self.n_units < N_FOLDS:
            raise ValueError(f"fewer than {N_FOLDS} clusters have any weight")
        share = np.bincount(self.unit, self.weight * self.treated) / np.where(mass > 0, mass, 1)
        order = np.lexsort((np.random.default_rng(seed).random(mass.size), share, mass > 0))
        fold = np.empty(mass.size, np.int64)
        fold[order] = np.arange(mass.size) % N_FOLDS
        return fold[self.unit]

    def nuisance_folds(self, seed: int) -> NDArray[np.int64]:
        """As `folds`, but by row where the cluster is also a covariate.

        A hospital's own treatment habit cannot be learnt from other hospitals.
        """
        first = np.unique(self.unit, return_index=True)[1]
        for column in self.x.T[self.encoding.n_levels == first.size]:
            if np.array_equal(column[first][self.unit], column):
                return replace(self, unit=np.arange(self.n)).folds(seed)
        return self.folds(seed)
