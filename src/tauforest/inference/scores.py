"""Each row's evidence on an effect. Averages, projections and tests are all functions of it."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd

from tauforest.checks import Flags, Floats, Integers
from tauforest.errors import NotEstimable
from tauforest.families.base_model import BaseFit, centred
from tauforest.inference.estimate import Estimate
from tauforest.inputs.clusters import LEAST_DF, cluster_totals, mean_variance, robust_variance
from tauforest.inputs.strata import Strata


@dataclass(frozen=True)
class Scores:
    """The estimating equation sum(response - information * effect) = 0, over independent clusters.

    `response / information` is a row's own unbiased, very noisy estimate of its effect, and
    `information` is the weight that it gets. All arrays are (m,), over the rows that take part.
    """

    response: Floats
    information: Floats
    cluster: Integers
    weight: Floats  # the sampling weights, which are part of the first two
    #: A factor on variances, where fitting other parameters costs more than `information` shows.
    inflation: float = 1.0
    #: Do they come from a likelihood, so that a row's information says how noisy it is?
    from_likelihood: bool = False

    @classmethod
    def of_values(cls, values: Floats, weight: Floats, cluster: Integers) -> Self:
        """For the weighted mean of per-row values, such as doubly robust differences."""
        return cls(values * weight, weight, cluster, weight).take(weight > 0)

    @classmethod
    def of_fit(
        cls,
        fit: BaseFit,
        contrast: Floats,
        cluster: Integers,
        weight: Floats,
        y_scale: float = 1.0,
        known: Floats | float = 0.0,
    ) -> Self:
        """For tau times `y_scale`: one Newton step from a fit of one further effect.

        `known` is the part of each row's tau that was in the fit's offset.
        """
        curvature = np.abs(fit.curvature)
        contrast = centred(contrast, curvature)
        information = curvature * contrast**2 + 1e-100
        response = (information * (known + fit.tau) + fit.score * contrast) * y_scale
        inflation = information.sum() / max(fit.information, 1e-300)
        return cls(response, information, cluster, weight, inflation, True).take(curvature > 0)

    def take(self, rows: Flags) -> Self:
        """These rows."""
        return replace(
            self,
            response=self.response[rows],
            information=self.information[rows],
            cluster=self.cluster[rows],
            weight=self.weight[rows],
        )

    def mean(self, level: float = 0.95, strata: Strata | None = None) -> Estimate:
        """The information-weighted mean effect."""
        mean = self.response.sum() / self.information.sum()
        residual = self.response - self.information * mean
        variance, df = mean_variance(residual, self.information, self.weight, self.cluster)
        if strata is not None and df >= LEAST_DF:
            variance, share = strata.variance(residual / self.information.sum(), self.cluster)
            df = max(share * df, 1.0)
        return Estimate(mean, np.sqrt(variance * self.inflation), df, level)

    def df_of_residuals(self, mean: float) -> float:
        """Satterthwaite's degrees of freedom for the variance of `mean`, by its own terms' spread.

        They are about the number of clusters if those are normal and alike, and never under 2.
        """
        squares = cluster_totals(self.response - self.information * mean, self.cluster) ** 2
        if not np.ptp(squares) > 0:
            return np.inf
        return float(2 * squares.size / np.var(squares / squares.mean()))

    def projection(self, terms: pd.DataFrame, level: float = 0.95) -> dict[str, Estimate]:
        """The information-weighted least-squares fit of the effect on the columns of `terms`."""
        sizes = terms.abs().max().to_numpy(float)
        matrix = terms.to_numpy(float) / np.where(sizes > 0, sizes, 1)
        gram = matrix.T @ (matrix * self.information[:, None])
        if np.linalg.matrix_rank(gram, hermitian=True) < len(gram):
            raise NotEstimable("the projection's columns are constant, or repeat one another")
        bread = np.linalg.inv(gram)
        beta, loadings = bread @ (matrix.T @ self.response), matrix @ bread
        residual = self.response - self.information * (matrix @ beta)
        orthonormal = matrix @ np.linalg.inv(np.linalg.cholesky(gram)).T
        own_fit = [
            np.sum(cluster_totals(orthonormal * line[:, None], self.cluster) ** 2, axis=1)
            for line in loadings.T * self.information
        ]
        variance, df = self._variance(loadings, residual[:, None], np.transpose(own_fit))
        parts = zip(terms.columns, beta / sizes, np.sqrt(variance) / sizes, df, strict=True)
        return {name: Estimate(estimate, se, df, level) for name, estimate, se, df in parts}

    def slopes(self, columns: Floats) -> tuple[Floats, Floats]:
        """For each of the columns (m, k) on its own: the slope's t value and degrees of freedom."""
        information, total = self.information[:, None], self.information.sum()
        columns = centred(columns, self.information)
        squares = self.information @ columns**2
        # A column that does not vary has nothing left but rounding, and gets no degrees of freedom.
        loadings = columns / np.where(squares > 1e-12 * total, squares, np.inf)
        slope = self.response @ loadings
        fitted = self.response.sum() / total + columns * slope
        own_fit = (
            cluster_totals(information * loadings, self.cluster) ** 2 / total
            + cluster_totals(information * loadings**2, self.cluster) ** 2 * squares
        )
        variance, df = self._variance(
            loadings, self.response[:, None] - information * fitted, own_fit
        )
        return slope / np.sqrt(variance + 1e-300), df

    def _variance(
        self, loadings: Floats, residual: Floats, own_fit: Floats
    ) -> tuple[Floats, Floats]:
        variance, df = robust_variance(
            loadings, residual, own_fit, self.information, self.weight, self.cluster
        )
        if not self.from_likelihood:
            return variance, df
        # Rows without events have tiny residuals, which would pass for certainty. So the rows
        # behind an estimate count as at least as noisy as all rows are.
        noise, squares = self.information * self.weight, residual**2
        expected = noise @ loadings**2 * squares.sum(axis=0) / noise.sum()
        seen = np.sum(loadings**2 * squares, axis=0)
        return variance * np.maximum(expected / (seen + 1e-300), 1), df
