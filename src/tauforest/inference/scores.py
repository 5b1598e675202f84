"""Each row's evidence on an effect. Averages, projections and tests are all functions of it."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd

from tauforest.checks import Flags, Floats, Integers
from tauforest.errors import NotEstimable
from tauforest.families.base_model import BaseFit, centred
from tauforest.inference.estimate import Estimate
from tauforest.inputs.clusters import sandwich


@dataclass(frozen=True)
class Scores:
    """The estimating equation sum(response - information * effect) = 0, over independent clusters.

    `response / information` is a row's own unbiased, very noisy estimate of its effect, and
    `information` is the weight that it gets. All arrays are (m,), over the rows that take part.
    """

    response: Floats
    information: Floats
    cluster: Integers
    #: A factor on variances, where fitting other parameters costs more than `information` shows.
    inflation: float = 1.0

    @classmethod
    def of_values(cls, values: Floats, weight: Floats, cluster: Integers) -> Self:
        """For the weighted mean of per-row values, such as doubly robust differences."""
        return cls(values * weight, weight, cluster).take(weight > 0)

    @classmethod
    def of_fit(
        cls,
        fit: BaseFit,
        contrast: Floats,
        cluster: Integers,
        y_scale: float,
        known: Floats | float = 0.0,
    ) -> Self:
        """For tau on the caller's scale: one Newton step from a fit of one further effect.

        `known` is the part of each row's tau that was in the fit's offset.
        """
        curvature = np.abs(fit.curvature)
        contrast = centred(contrast, curvature)
        information = curvature * contrast**2 + 1e-300
        response = information * (known + fit.tau) + fit.score * contrast
        inflation = information.sum() / max(fit.information, 1e-300)
        return cls(response * y_scale, information, cluster, inflation).take(curvature > 0)

    def take(self, rows: Flags) -> Self:
        """These rows."""
        return replace(
            self,
            response=self.response[rows],
            information=self.information[rows],
            cluster=self.cluster[rows],
        )

    def mean(self, level: float = 0.95) -> Estimate:
        """The information-weighted mean effect."""
        return self._regress(np.ones((self.response.size, 1)), level, self.inflation)[0]

    def projection(self, terms: pd.DataFrame, level: float = 0.95) -> dict[str, Estimate]:
        """The information-weighted least-squares fit of the effect on the columns of `terms`."""
        return dict(zip(terms.columns, self._regress(terms.to_numpy(), level, 1.0), strict=True))

    def _regress(self, terms: Floats, level: float, inflation: float) -> list[Estimate]:
        sizes = np.abs(terms).max(axis=0)
        matrix = terms / np.where(sizes > 0, sizes, 1)
        gram = matrix.T @ (matrix * self.information[:, None])
        if np.linalg.matrix_rank(gram, hermitian=True) < len(gram):
            raise NotEstimable("the projection's columns are constant, or repeat one another")
        bread = np.linalg.inv(gram)
        beta = bread @ (matrix.T @ self.response)
        residual = self.response - self.information * (matrix @ beta)
        covariance = sandwich(matrix * residual[:, None] @ bread, self.cluster) * inflation
        df = max(np.unique(self.cluster).size - 1, 1)
        pairs = zip(beta / sizes, np.sqrt(covariance.diagonal()) / sizes, strict=True)
        return [Estimate(estimate, se, df, level) for estimate, se in pairs]
