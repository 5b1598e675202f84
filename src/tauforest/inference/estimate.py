"""An estimate with its standard error, and the one routine that makes intervals of them."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
from scipy import special

from tauforest.errors import InputError
from tauforest.families.scales import EffectScale
from tauforest.inputs.clusters import LEAST_DF

COLUMNS = ["estimate", "se", "lower", "upper", "p_value", "df"]


def half_width(level: float, df: float) -> float:
    """Half of a t interval's width, in standard errors."""
    if not (isinstance(level, float) and 0 < level < 1):
        raise InputError(f"level must lie between 0 and 1, such as 0.95, not {level!r}")
    return float(special.stdtrit(df, (1 + level) / 2))


@dataclass(frozen=True)
class Estimate:
    """An estimate, with a t interval and a p-value for a true value of 0.

    Attributes
    ----------
    estimate, se : float
        The value and its standard error. Both are NaN if there is no estimate.
    df : float
        The degrees of freedom of the standard error. Below about 1, the estimate rests on one
        cluster or one heavy row, so the limits are infinite and there is no standard error.
    level : float
        The confidence level of `lower` and `upper`.
    lower, upper, p_value : float
    penalised : bool
        No maximum of the likelihood exists, as when an arm has no events. The data then bound the
        effect on one side at most, so the limits are infinite and there is no standard error.
    estimand : str
        What is estimated, in words.
    scale : EffectScale or None
        For an effect tau: the named ratio or difference that it stands for.
    """

    estimate: float
    se: float
    df: float
    level: float = 0.95
    penalised: bool = False
    estimand: str = ""
    scale: EffectScale | None = None
    lower: float = field(init=False)
    upper: float = field(init=False)
    p_value: float = field(init=False)

    def __post_init__(self) -> None:
        estimate, se = float(self.estimate), float(self.se)
        margin = half_width(self.level, max(self.df, LEAST_DF)) * se
        if self.penalised or self.df < LEAST_DF:
            se, margin = math.nan, math.inf
        p_value = 2 * float(special.stdtr(self.df, -abs(estimate) / (se or 1e-300)))
        values = estimate, se, estimate - margin, estimate + margin, p_value, float(self.df)
        for name, value in zip(COLUMNS, values, strict=True):
            object.__setattr__(self, name, value)

    def row(self) -> dict[str, float]:
        """The estimate, its standard error, its limits, its p-value and `df`, by name."""
        return {name: getattr(self, name) for name in COLUMNS}

    def __repr__(self) -> str:
        text = (
            f"{self.estimate:.4g} ({self.level:.0%} interval {self.lower:.4g} to {self.upper:.4g})"
        )
        if self.scale is not None and self.scale.is_ratio:
            ratio = self.scale.transform(self.estimate)
            lower, upper = self.scale.interval(self.lower, self.upper)
            text = f"tau {text}, {self.scale.name} {ratio:.3g} ({lower:.3g} to {upper:.3g})"
        elif self.scale is not None:
            text = f"{self.scale.name} {text}"
        return f"Estimate({text}, p = {self.p_value:.3g})"


def number_needed(estimate: float, lower: float, upper: float) -> dict[str, float]:
    """How many must be treated for one outcome to change, in the direction of a difference.

    If the data allow no effect, there is no upper limit (Altman 1998).
    """
    nearer, farther = np.sort(np.copysign(1, estimate) * np.r_[lower, upper])
    with np.errstate(divide="ignore"):
        numbers = 1 / np.array([abs(estimate), farther, np.maximum(nearer, 0)])
    return dict(zip(("nnt", "nnt_lower", "nnt_upper"), numbers, strict=True))


def estimate_table(estimates: Mapping[Any, Estimate], index_name: str) -> pd.DataFrame:
    """A row for each estimate, under its key."""
    rows = [estimate.row() for estimate in estimates.values()]
    return pd.DataFrame(rows, pd.Index(list(estimates), name=index_name), COLUMNS)
