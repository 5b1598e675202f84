"""Estimates and tests from several imputations of one table, as one. See docs/imputation.md."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from scipy import special

from tauforest.checks import Floats
from tauforest.errors import InputError
from tauforest.inference.estimate import Estimate
from tauforest.inference.heterogeneity import joint_test
from tauforest.inference.wald import Test


class Rubin(NamedTuple):
    """Pooled values. Each has the shape of one imputation's."""

    estimate: Floats
    se: Floats
    df: Floats
    fmi: Floats  # the fraction of missing information


@dataclass(frozen=True, repr=False, kw_only=True)
class PooledEstimate(Estimate):
    """An `Estimate` by Rubin's rules.

    Attributes
    ----------
    n_imputations : int
    fmi : float
        The fraction of missing information: about the share of the variance that is due to the
        missing values.
    """

    n_imputations: int
    fmi: float

    def row(self) -> dict[str, float]:
        """As for any estimate, and `fmi`."""
        return super().row() | {"fmi": self.fmi}

    def __repr__(self) -> str:
        pooled = f"{self.n_imputations} imputations, missing information {self.fmi:.0%}"
        return f"{super().__repr__().removesuffix(')')}; {pooled})"


def rubin(estimates: Floats, errors: Any, df: Any = math.inf) -> Rubin:
    """Rubin's rules along the first axis, with the degrees of freedom of Barnard and Rubin (1999).

    `errors` are the standard errors, and `df` their degrees of freedom, of which the mean counts.
    """
    m, shape = len(estimates), np.shape(estimates)
    with np.errstate(divide="ignore", invalid="ignore"):
        between = (1 + 1 / m) * np.var(estimates, axis=0, ddof=1)
        total = np.mean(np.broadcast_to(errors, shape) ** 2, axis=0) + between
        share = np.where(total == 0, 0.0, between / total)
        complete = np.mean(np.broadcast_to(df, shape), axis=0)
        observed = complete * (1 - 2 / (complete + 3)) * (1 - share)
        pooled_df = 1 / (share**2 / (m - 1) + np.where(np.isinf(complete), 0.0, 1 / observed))
    fmi = np.where(total == 0, 0.0, share + (1 - share) * 2 / (pooled_df + 3))
    return Rubin(np.mean(estimates, axis=0), np.sqrt(total), pooled_df, fmi)


def pool_estimates(estimates: Sequence[Estimate]) -> PooledEstimate:
    """If one imputation has no estimate, or no limits, the pooled one has none either."""
    first, penalised = estimates[0], any(each.penalised for each in estimates)
    estimands = {each.estimand for each in estimates if each.penalised == penalised}
    if len(estimands) > 1 or any(
        (e.scale, e.level) != (first.scale, first.level) for e in estimates
    ):
        raise InputError(
            "these estimates differ in their scale, estimand or level. Ask every imputation the "
            "same question, with the same horizon if it has one"
        )
    pooled = rubin(*np.transpose([(each.estimate, each.se, each.df) for each in estimates]))
    df = float(pooled.df) if np.isfinite(pooled.se) else min(each.df for each in estimates)
    return PooledEstimate(
        estimate=float(pooled.estimate),
        se=float(pooled.se),
        df=df,
        level=first.level,
        penalised=penalised,
        estimand=estimands.pop(),
        scale=first.scale,
        n_imputations=len(estimates),
        fmi=float(pooled.fmi),
    )


def pool_tests(tests: Sequence[Test]) -> Test:
    """Wald's tests by `pool_p_values`. For heterogeneity, each standardised slope is pooled.

    There, no rule for the p-values would do. Each imputation's noise makes another of the many
    slopes stand out, so that all of those p-values can be small where no pooled slope is large.
    """
    if all(test.n_contrasts for test in tests):
        count = max(test.n_contrasts for test in tests)
        return Test.of(pool_p_values([test.p_value for test in tests], count))
    if not all(test.slopes for test in tests):
        raise InputError("only tests of one kind, as a forest returned them, can be pooled")
    shared = [key for key in tests[0].slopes if all(key in test.slopes for test in tests)]
    slopes = np.reshape(
        [[test.slopes[key] for key in shared] for test in tests], (len(tests), -1, 2)
    )
    pooled = rubin(slopes[..., 0], 1.0, slopes[..., 1])
    return joint_test(
        dict(zip(shared, zip(pooled.estimate / pooled.se, pooled.df, strict=True), strict=True))
    )


def pool_p_values(p_values: Any, n_contrasts: int) -> float:
    """Chi-squared tests of so many contrasts, by D2 of Li, Meng, Raghunathan and Rubin (1991)."""
    m, k = len(p_values), n_contrasts
    if k < 1:
        return math.nan
    statistics = special.chdtri(k, np.clip(np.asarray(p_values, float), 1e-300, 1))
    increase = (1 + 1 / m) * np.var(np.sqrt(statistics), ddof=1)  # of the variance, as a share
    d2 = (statistics.mean() / k - (m + 1) / (m - 1) * increase) / (1 + increase)
    df = k ** (-3 / m) * (m - 1) * (1 + 1 / np.maximum(increase, 1e-6)) ** 2
    return float(special.fdtrc(k, df, np.maximum(d2, 0)))
