"""The findings of a whole analysis: those of each comparison, and what belongs to none of them."""

from dataclasses import dataclass

from tauforest.analysis.findings import AbsoluteEffect, Effect, Findings, Rows


@dataclass(frozen=True)
class Pairwise:
    """Two arms other than the control, by their positions."""

    arm: int
    versus: int
    effect: Effect
    absolute: AbsoluteEffect | None  # on the main measure


@dataclass(frozen=True)
class Tested:
    """A test's p-value, or the reason why it has none."""

    p_value: float | None
    why_none: str | None = None


@dataclass(frozen=True)
class AmongArms:
    """What concerns three or more arms together."""

    joint: Tested  # that all arms have the same overall effect
    heterogeneity: Tested  # that each arm's effect is the same for all patients
    pairs: list[Pairwise]


@dataclass(frozen=True)
class AlongDose:
    """What does not take a dose's effect to be a straight line."""

    low: float  # absolute differences are between these two doses
    high: float
    step: float  # a round amount, per which slopes are shown
    linearity: Tested
    curve: Rows  # of `dose_response`, by dose
    differences: Rows  # the same with `versus=low`, at the other doses


@dataclass(frozen=True)
class AllFindings:
    """All that the report says of a fitted forest. Two arms and a dose have one comparison.

    Comparisons share their patients, overlap, horizon, subgroups and rule.
    """

    comparisons: list[Findings]
    arms: AmongArms | None = None
    dose: AlongDose | None = None
