"""A test's result, and the one test that several estimates are all 0."""

import math
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
from scipy import stats

from tauforest.checks import Floats
from tauforest.errors import NotEstimable

#: Each shape's t value and degrees of freedom in the test of heterogeneity. A key has the shape's
#: kind, then its comparison and covariate, then what tells it from that covariate's other shapes.
Slopes = dict[tuple[Any, ...], tuple[float, float]]


@dataclass(frozen=True)
class Test:
    """A test's result. `statistic` is the p-value as a one-sided z score.

    Imputations are pooled by the `slopes` that it was made from, or by its number of contrasts.
    """

    statistic: float
    p_value: float
    slopes: Slopes = field(default_factory=dict, repr=False, compare=False)
    n_contrasts: int = field(default=0, repr=False, compare=False)

    @classmethod
    def of(cls, p_value: float) -> Self:
        """The test with this p-value, or with 1 if it is larger."""
        p_value = min(max(p_value, 1e-300), 1.0)
        return cls(float(stats.norm.isf(min(p_value, 0.5))), p_value)


def wald_p_value(estimates: Floats, covariance: Floats, df: float) -> float:
    """Wald's test, referred to Hotelling's distribution. NaN with too few degrees of freedom."""
    count = estimates.size
    if df < count:
        return math.nan
    wald, spare = estimates @ np.linalg.pinv(covariance, hermitian=True) @ estimates, df - count + 1
    return float(stats.f.sf(wald * spare / (df * count), count, spare))


def wald_test(estimates: Floats, covariance: Floats, df: float) -> Test:
    """`wald_p_value` as a result. Raises NotEstimable with too few degrees of freedom."""
    if math.isnan(p_value := wald_p_value(estimates, covariance, df)):
        raise NotEstimable("there are too few independent patients to test so much at once")
    return replace(Test.of(p_value), n_contrasts=estimates.size)


def with_errors(covariance: Floats, errors: Floats) -> Floats:
    """A covariance with the same correlations, and these standard errors."""
    factors = errors / np.sqrt(covariance.diagonal())
    return covariance * np.outer(factors, factors)
