"""What an analysis found, as typed values. `report/` puts them into words.

Counts and the ends of overlap are exact here, so findings are not for showing as they are.
"""

import math
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, Literal, NotRequired, TypedDict, cast

import numpy as np
import pandas as pd
from scipy import stats

from tauforest.analysis.labels import Labels
from tauforest.families.scales import EffectScale
from tauforest.inference.estimate import Estimate
from tauforest.inputs.overlap import Gap, Overlap

LEVEL = 0.05  # of every test in a report
ALL_COMPETING, ANY_EVENT = "all competing events", "any event"  # keys of `Causes.absolute`


class Effect(TypedDict):
    """The numbers of an `Estimate` of tau. Limits are infinite where the data support none."""

    estimate: float
    se: float
    lower: float
    upper: float
    p_value: float
    penalised: bool
    n: NotRequired[int]  # the rows of a group
    fmi: NotRequired[float]  # the fraction of missing information, if imputations were pooled


class AbsoluteEffect(TypedDict):
    """Both arms' mean outcomes, and their difference with its interval."""

    control: float
    treated: float
    estimate: float
    se: float
    lower: float
    upper: float
    p_value: float
    # The number needed to treat, for a probability.
    nnt: NotRequired[float]
    nnt_lower: NotRequired[float]
    nnt_upper: NotRequired[float]
    fmi: NotRequired[float]


#: A table of the library's, as a row of numbers by column name for each entry of its index.
Rows = dict[str, dict[str, float]]


def effect_of(estimate: Estimate) -> Effect:
    """An estimate's numbers."""
    return cast(Effect, estimate.row() | {"penalised": estimate.penalised})


def rows_of(table: pd.DataFrame) -> dict[str, Any]:
    """A table as `Rows`."""
    return {str(label): row for label, row in table.to_dict("index").items()}


def equality_p_value(effects: Iterable[Effect]) -> float:
    """Cochran's test that independent estimates are of one value. NaN without two errors."""
    pairs = [(effect["estimate"], effect["se"]) for effect in effects if effect["se"] > 0]
    if len(pairs) < 2:
        return math.nan
    tau, se = np.array(pairs).T
    spread = np.sum(((tau - np.average(tau, weights=se**-2)) / se) ** 2)
    return float(stats.chi2.sf(spread, len(pairs) - 1))


@dataclass(frozen=True)
class Support:
    """Where the arms overlap. All fields but `effect` are those of `Overlap`."""

    gaps: list[Gap]
    n_extreme: int
    propensity_range: tuple[float, float]
    effect: Effect | None  # among the rows with overlap, if some rows lack it
    by_arm: "list[Support]" = field(default_factory=list)
    unexplained: float | None = None

    @classmethod
    def of(cls, overlap: Overlap, effect: Effect | None = None) -> "Support":
        """Without its flags for single rows."""
        found = overlap.gaps, overlap.n_extreme, overlap.propensity_range
        return cls(*found, effect, list(map(cls.of, overlap.by_arm)), overlap.unexplained)


@dataclass(frozen=True)
class Groups:
    """Effects on both scales by group, each scale with a test that all groups' are equal."""

    effects: dict[str, Effect]
    absolute: Rows = field(default_factory=dict)  # of `absolute_effects(by=...)`, if there are any
    p_value: float = math.nan
    absolute_p_value: float = math.nan


@dataclass(frozen=True, kw_only=True)
class Subgroups(Groups):
    """The groups of `describe.subgroups` that have enough rows in each arm."""

    cuts: list[float]  # of a numeric covariate
    #: Why the covariate is shown: the user named it, it matters for the prognosis or the choice
    #: of treatment, or the forest found the effect to differ along it.
    chosen_by: Literal["user", "strength", "forest"]


@dataclass(frozen=True)
class Causes:
    """The effects on the competing causes, by their `Description.cause_name`."""

    effects: dict[str, Effect]  # on the cause-specific hazard
    absolute: dict[
        str, AbsoluteEffect
    ]  # on the incidence at the main horizon; of arms, also two sums
    hazards: dict[str, Groups]  # by period, where proportional hazards could be checked


@dataclass(frozen=True)
class Rule:
    """A `TreatmentRule`."""

    sentences: list[str]
    is_selective: bool
    share_treated: float
    value: Rows
    tree_value: Rows
    shares: list[float] = field(default_factory=list)  # of the patients, by the arm that they get


@dataclass(frozen=True)
class Targeting:
    """A `Ranking`."""

    autoc: Effect
    qini: Effect
    calibration_slope: Effect
    curve: Rows  # by share
    groups: Rows


@dataclass(frozen=True)
class Period:
    """The effect from just after `start` up to `stop`, which is infinite for the last period."""

    start: float
    stop: float
    effect: Effect


@dataclass(frozen=True)
class HazardsCheck:
    """Is the hazard ratio the same throughout follow-up?"""

    periods: list[Period]
    p_value: float

    @property
    def concern(self) -> bool:
        """Does it change?"""
        return self.p_value < LEVEL


@dataclass(frozen=True)
class ThresholdsCheck:
    """Is the effect the same wherever the outcome is cut in two?"""

    effects: dict[str, Effect]  # by the highest level or value below the cut

    @property
    def concern(self) -> bool:
        """Do two of the intervals lie apart?"""
        effects = self.effects.values()
        return max(e["lower"] for e in effects) > min(e["upper"] for e in effects)


@dataclass(frozen=True)
class ShapeCheck:
    """Does a flexible baseline hazard give the same effect as the family's rigid one?"""

    rigid: Effect
    flexible: Effect
    flexible_family: str

    @property
    def concern(self) -> bool:
        """Do they differ by over half a standard error?"""
        difference = abs(self.rigid["estimate"] - self.flexible["estimate"])
        return difference > 0.5 * max(self.rigid["se"], self.flexible["se"])


class CalibrationPoint(TypedDict):
    """The mean predicted and observed outcome in a part of an arm, with the latter's interval."""

    arm: int
    n: int
    predicted: float
    observed: float
    se: float
    lower: float
    upper: float


@dataclass(frozen=True)
class CalibrationCheck:
    """Do cross-fitted means match the outcomes, and how do the outcomes spread around them?"""

    points: list[CalibrationPoint]
    dispersion: float | None = None  # of counts: their variance over a Poisson count's
    n_rarer: int | None = None  # of yes or no: the rows with the rarer outcome
    skewness: float | None = None  # of a measurement's residuals
    kurtosis: float | None = None  # their excess kurtosis

    @property
    def concern(self) -> bool:
        """Is the rarer outcome too rare, or are the residuals' tails too long?"""
        if self.n_rarer is not None:
            return self.n_rarer < 100
        return abs(self.skewness or 0) > 2 or (self.kurtosis or 0) > 7


@dataclass(frozen=True)
class ModelChecks:
    """Each check of the base model that applies to the outcome, and that the data allow."""

    calibration: CalibrationCheck | None = None
    hazards: HazardsCheck | None = None
    thresholds: ThresholdsCheck | None = None
    shape: ShapeCheck | None = None


@dataclass(frozen=True)
class Pooling:
    """What only an analysis of several imputations has."""

    left_out: list[str]  # the fields that some imputations have, but that could not be pooled
    n_selective_rules: int = 0  # the imputations whose search kept a rule that picks out patients
    search_value: Rows = field(default_factory=dict)  # their `Rule.tree_value`, pooled


@dataclass(frozen=True)
class Findings:
    """Of one arm against the control, or a dose. A `why_no_` field holds a refusal's message."""

    scale: EffectScale
    average: Effect
    estimand: str
    crude: Effect
    heterogeneity_p_value: float | None
    why_no_heterogeneity_test: str | None
    absolute: dict[str, AbsoluteEffect]  # by measure; empty if `has_competing_events`
    why_no_absolute: str | None
    e_value: tuple[float, float] | None
    support: Support
    quarters: list[Effect]  # by the predicted tau, lowest first
    importance: dict[str, float]  # by covariate, highest first
    subgroups: dict[str, Subgroups]  # by covariate
    checks: ModelChecks
    diagnostics: dict[str, int]
    labels: Labels = field(default_factory=Labels)
    # The rest is on the absolute scale. A folder from release 0.1 has only the measure.
    measure: str | None = None  # the one that all but `absolute` concern, such as "risk"
    curves: Rows = field(default_factory=dict)  # of `survival_curves`, by time
    risk_groups: Groups | None = None
    targeting: Targeting | None = None
    rule: Rule | None = None
    why_no_rule: str | None = None
    sensitivity: Rows = field(default_factory=dict)  # by covariate
    causes: Causes | None = None
    pooling: Pooling | None = None
