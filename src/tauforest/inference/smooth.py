"""An effect as a function of a few covariates, by a penalised regression of the rows' scores.

Trends and levels are all but free, as in any model with interactions that were named in advance.
Curves, products and large factors are shrunk, by as much as the data suggest.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations, product
from typing import Self

import numpy as np
from scipy import special

from tauforest.checks import Floats
from tauforest.inference.scores import Scores
from tauforest.inputs.clusters import sandwich
from tauforest.inputs.study import Study
from tauforest.learners.columns import CONSTANT, PRODUCT, Columns
from tauforest.learners.rows import in_chunks
from tauforest.learners.terms import CURVE, LEVELS, TREND, terms_of

# Prior standard deviations of coefficients, in those of one patient's score.
_FREE, _SHRUNK = 1.0, (0.015, 0.05, 0.15, 0.5)
_MOST_FREE_LEVELS = 6
_LEAST_NOISE = 0.1  # rows without events hardly vary, so each adds this share of the mean noise
CHUNK = 20_000  # rows whose columns are held at once


def columns_of(study: Study, variables: Sequence[int], n_paired: int) -> Columns:
    """These covariates' terms, and the products of the first `n_paired` trends among them."""
    terms, chosen = terms_of(study), np.array(variables, np.int64)
    alone = Columns([terms[j] for j in chosen], chosen, np.zeros((0, 4), np.int64), chosen[:0])
    trends = np.flatnonzero(alone.labels()[0] == TREND)[:n_paired]
    pairs = [(a, b, PRODUCT, group) for group, (a, b) in enumerate(combinations(trends, 2))]
    return Columns(alone.terms, chosen, np.array(pairs, np.int64).reshape(-1, 4), chosen[:0])


@dataclass(frozen=True)
class Smooth:
    """The coefficients of `columns`. Their covariance has a part for noise, and one for bias."""

    columns: Columns
    coefficients: Floats
    covariance: Floats
    df: float

    @classmethod
    def fit(cls, columns: Columns, x: Floats, scores: Scores) -> Self:
        """To the scores of the encoded rows `x`."""
        matrix, mean, information = columns.at(x), scores.mean(), scores.information
        response = scores.response - information * mean.estimate
        variance = mean.se**2 + 1e-12 * mean.estimate**2 + 1e-100  # NaN without a standard error
        variance = variance if np.isfinite(variance) else float(np.var(response) + 1e-100)
        per_noise = 1 / (variance * information.sum())
        gram, slope = matrix.T * information @ matrix * per_noise, response @ matrix * per_noise

        precisions = 1 / (_prior_sds(columns) ** 2 * variance * information.size)
        inverses = np.linalg.inv(gram + precisions[:, None] * np.eye(len(gram)))
        betas = inverses @ slope
        evidence = betas @ slope + np.linalg.slogdet(inverses)[1] + np.log(precisions).sum(axis=1)
        chances = special.softmax(evidence / 2)
        beta = chances @ betas

        residual = (response - information * (matrix @ beta)) * per_noise
        n_clusters, spent = (
            np.unique(scores.cluster).size,
            chances @ np.sum(inverses * gram, (1, 2)),
        )
        left = max(1 - spent / information.size, 0.1) * (1 - 1 / max(n_clusters, 2))
        noise = sandwich(matrix * residual[:, None], scores.cluster) * scores.inflation / left
        noise += _LEAST_NOISE * gram
        each = inverses @ (noise + precisions[:, None] * np.eye(len(gram))) @ inverses
        covariance = np.tensordot(chances, each, 1) + (betas - beta).T * chances @ (betas - beta)
        beta[0] += mean.estimate
        return cls(columns, beta, covariance, mean.df)

    def at(self, x: Floats) -> Floats:
        """(m,): for the encoded rows `x`."""
        return in_chunks(lambda some: self.columns.at(some) @ self.coefficients, x, CHUNK)

    def variance(self, x: Floats) -> Floats:
        """(m,): the expected squared error of `at`."""

        def in_rows(some: Floats) -> Floats:
            matrix = self.columns.at(some)
            return np.sum(matrix @ self.covariance * matrix, axis=1)

        return in_chunks(in_rows, x, CHUNK)


def _prior_sds(columns: Columns) -> Floats:
    """(priors, columns): for each pair of sizes, that of the curves and that of the products."""
    kinds, owners = columns.labels()
    n_alike = np.sum(owners[:, None] == owners, axis=1)
    is_curve = (kinds == CURVE) | ((kinds == LEVELS) & (n_alike > _MOST_FREE_LEVELS))
    choices = [is_curve, kinds == PRODUCT, kinds == CONSTANT]
    sizes = product(_SHRUNK, _SHRUNK)
    return np.array([np.select(choices, [a, b, 100 * _FREE], _FREE) for a, b in sizes])
