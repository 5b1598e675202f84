"""What an analysis found: the table of estimates, and the few facts that are no estimates.

All is exact and complete here, so findings are shown only by way of `withholding`.
"""

from dataclasses import dataclass, field, replace
from typing import Any, Literal

import pandas as pd

from tauforest.analysis.labels import Labels
from tauforest.estimates.table import Answer, Estimates
from tauforest.families.scales import EffectScale
from tauforest.fit.doses import Doses
from tauforest.inference.measures import Measure
from tauforest.inputs.overlap import Gap, Overlap

#: A table of the library's, as a row of numbers by column name for each entry of its index.
Rows = dict[str, dict[str, float]]
#: Why a covariate has subgroups: the user named it, it matters for the prognosis or the choice of
#: treatment, or the forest found the effect to differ along it.
ChosenBy = Literal["user", "strength", "forest"]


def rows_of(table: pd.DataFrame) -> dict[str, Any]:
    """A table as `Rows`."""
    return {str(label): row for label, row in table.to_dict("index").items()}


@dataclass(frozen=True)
class Support:
    """Where the arms overlap. The fields are those of `Overlap`."""

    gaps: list[Gap]
    n_extreme: int
    propensity_range: tuple[float, float]
    by_arm: "list[Support]" = field(default_factory=list)
    unexplained: float | None = None

    @classmethod
    def of(cls, overlap: Overlap) -> "Support":
        """Without its flags for single rows."""
        limits = overlap.gaps, overlap.n_extreme, overlap.propensity_range
        return cls(*limits, list(map(cls.of, overlap.by_arm)), overlap.unexplained)


@dataclass(frozen=True)
class Subgroups:
    """How a covariate parts the patients."""

    cuts: list[float]  # of a number
    chosen_by: ChosenBy


@dataclass(frozen=True)
class Rule:
    """A `TreatmentRule`. The value of the best rule that was tried is in the table."""

    sentences: list[str]
    is_selective: bool
    value: Rows
    shares: list[float]  # of the patients, by the arm that they get
    tried: list[str] = field(default_factory=list)  # the sentences of a tree that was not kept


@dataclass(frozen=True)
class CalibrationPoint:
    """The mean predicted and observed outcome in a part of an arm."""

    arm: int
    predicted: float
    observed: Answer

    def row(self) -> dict[str, float]:
        """As summary.json has it."""
        point = {"arm": self.arm, "predicted": self.predicted, "observed": self.observed.estimate}
        return point | self.observed.row("n", "se", "lower", "upper")


@dataclass(frozen=True)
class Calibration:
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
class Pooling:
    """What only an analysis of several imputations has."""

    left_out: list[str]  # the parts that some imputations have, but that could not be pooled
    n_selective_rules: int = 0  # the imputations whose search kept a rule that picks out patients


@dataclass(frozen=True)
class ArmFacts:
    """What is known of one arm against the control, or of a dose, beside its estimates."""

    estimand: str = ""  # the overall tau, in words
    e_value: tuple[float, float] | None = None
    importance: dict[str, float] = field(default_factory=dict)  # by covariate, highest first
    sensitivity: Rows = field(default_factory=dict)  # by covariate


@dataclass(frozen=True)
class Findings:
    """Of an analysis or a validation. A `why_no_` field holds a refusal's message."""

    estimates: Estimates
    scale: EffectScale
    labels: Labels
    support: Support
    measure: Measure | None  # of patients' differences, subgroups, the ranking and the rule
    measures: list[Measure] = field(default_factory=list)  # of the overall absolute effects
    curve: list[Measure] = field(default_factory=list)  # the points of the adjusted curves
    why_no_absolute: str | None = None
    arms: list[ArmFacts] = field(default_factory=list)  # for each but the control
    subgroups: dict[str, Subgroups] = field(default_factory=dict)  # by covariate
    calibration: Calibration | None = None
    diagnostics: dict[str, int] = field(default_factory=dict)
    rule: Rule | None = None
    why_no_rule: str | None = None
    doses: Doses | None = None
    within_reach: list[float] = field(default_factory=list)  # the patients' share, by shown dose
    pooling: Pooling | None = None
    #: The numbers of the further outcomes that are negative controls, and that show an effect.
    failed_controls: list[int] = field(default_factory=list)
    shares_by_weight: list[list[float]] = field(default_factory=list)  # see that of `further`
    given_share: float | None = None  # of the target, whom the user's own rule treats
    notable_gap: float = 0.0  # in the main measure's difference, between quarters of patients
    covered: tuple[int, int] | None = None  # of `Target.covered`: how many are, and of how many

    def with_rows(self, *tables: Estimates) -> "Findings":
        """With these answers too. One that it has already stands."""
        return replace(self, estimates=Estimates.joined([self.estimates, *tables]))
