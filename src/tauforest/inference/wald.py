"""A test's result, and the tests that several estimates are all 0, or all equal."""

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
_TOO_FEW_GROUPS = "fewer than two groups have an estimate with an interval"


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


def wald_test(estimates: Floats, covariance: Floats, df: float) -> Test:
    """That all are 0, by Hotelling's distribution. Raises NotEstimable if `df` are too few."""
    count = estimates.size
    if not df >= count:
        raise NotEstimable("there are too few independent patients to test so much at once")
    wald = estimates @ np.linalg.pinv(covariance, hermitian=True) @ estimates
    if math.isinf(df):
        p_value = stats.chi2.sf(wald, count)
    else:
        p_value = stats.f.sf(wald * (df - count + 1) / (df * count), count, df - count + 1)
    return replace(Test.of(float(p_value)), n_contrasts=count)


def equality_test(
    estimates: Floats, errors: Floats, df: float, covariance: Floats | None = None
) -> Test:
    """`wald_test` that all are equal. They are independent, or correlated as in `covariance`."""
    if estimates.size < 2:
        raise NotEstimable(_TOO_FEW_GROUPS)
    covariance = with_errors(np.eye(errors.size) if covariance is None else covariance, errors)
    contrasts = np.diff(np.eye(errors.size), axis=0)
    return wald_test(contrasts @ estimates, contrasts @ covariance @ contrasts.T, df)


def welch_test(estimates: Floats, errors: Floats, df: Floats) -> Test:
    """That independent estimates are equal, by Welch (1951). Each error has its own `df`.

    With many degrees of freedom it is Cochran's test.
    """
    k = estimates.size
    if k < 2:
        raise NotEstimable(_TOO_FEW_GROUPS)
    weights = errors**-2
    cochran = weights @ (estimates - np.average(estimates, weights=weights)) ** 2
    doubt = max(np.sum((1 - weights / weights.sum()) ** 2 / df), 1e-9) / (k**2 - 1)
    p_value = stats.f.sf(cochran / (k - 1) / (1 + 2 * (k - 2) * doubt), k - 1, 1 / (3 * doubt))
    return replace(Test.of(float(p_value)), n_contrasts=k - 1)


def with_errors(covariance: Floats, errors: Floats) -> Floats:
    """A covariance with the same correlations, and these standard errors."""
    factors = errors / np.sqrt(covariance.diagonal())
    return covariance * np.outer(factors, factors)
