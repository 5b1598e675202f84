"""What a number estimates. A new kind of question is a new value here, and not a new flag."""

import math
from dataclasses import dataclass, replace
from enum import StrEnum, auto
from typing import Any, Literal, NamedTuple, Self

from tauforest.inference.measures import Measure
from tauforest.inputs.treatment import Pair

#: Whom an absolute effect is averaged over, among the patients with overlap.
Population = Literal["all", "treated", "control", "overlap", "another table"]
OWN_POPULATIONS = ("all", "treated", "control", "overlap")  # of the study itself


class Strategy(NamedTuple):
    """What all patients would get.

    tau takes a dose for two arms that lie one unit apart, so its slope is a contrast of arms.
    """

    kind: Literal["arm", "any arm", "dose", "rule", "given rule"]
    value: float = 0  # an arm's position, of which the control's is 0; or the dose


CONTROL, ANY_ARM, RULE = Strategy("arm", 0), Strategy("any arm"), Strategy("rule")
OWN_RULE = Strategy("given rule")  # the user's, and not the search's
#: As `Estimand.outcome`: the main one, made worse by the harms as the user weighs them.
NET = -1


class Contrast(NamedTuple):
    """One strategy against another. Without `versus`, the outcome under that strategy itself."""

    strategy: Strategy
    versus: Strategy | None = None

    @classmethod
    def of_pair(cls, pair: Pair) -> Self:
        """Two arms."""
        return cls(Strategy("arm", pair.arm), Strategy("arm", pair.versus))

    @classmethod
    def of_doses(cls, dose: float, versus: float | None = None) -> Self:
        """One dose, or two."""
        return cls(Strategy("dose", dose), None if versus is None else Strategy("dose", versus))

    @property
    def arms(self) -> list[int] | None:
        """The positions of the arms that it concerns. None if it takes in all patients."""
        sides = [side for side in self if side is not None]
        return [int(s.value) for s in sides] if all(s.kind == "arm" for s in sides) else None


class By(StrEnum):
    """What sets groups apart."""

    COVARIATE = auto()
    OVERLAP = auto()
    BASELINE_RISK = auto()
    PREDICTED_EFFECT = auto()  # tau, as other folds predict it
    RANKING = auto()  # the predicted absolute benefit
    SHARE_RANKED_FIRST = auto()
    BENEFIT = auto()  # as a quick model predicts it, over many splits into folds
    MODIFIER = auto()  # the patients with one value of it, on a smooth curve
    SCORE = auto()  # the user's own
    RULE = auto()
    # These part the outcome, and not the patients.
    PERIOD = auto()
    THRESHOLD = auto()
    FAMILY = auto()
    HARM_WEIGHT = auto()  # a factor on the user's weights


class Group(NamedTuple):
    """Some of the patients. Without a `level` it stands for all such groups, as in a test."""

    by: By
    covariate: str = ""
    arm: int = 0  # whose predicted effects sorted the patients, if any did
    level: str = ""
    low: float = -math.inf  # a period or a threshold concerns outcomes above `low`, up to `high`
    high: float = math.inf

    def at(self, level: object, low: float = -math.inf, high: float = math.inf) -> Self:
        """One of the groups that this stands for."""
        return self._replace(level=str(level), low=float(low), high=float(high))

    @property
    def whole(self) -> Self:
        """What stands for this group and all beside it."""
        return self.at("")


class Statistic(StrEnum):
    """What is said of a measure. `words` has each one's meaning."""

    ADJUSTED = auto()
    CRUDE = auto()
    NAIVE = auto()  # of an emulated trial's patients: the ever treated against the others
    CALIBRATED = auto()  # by negative controls
    PREDICTED = auto()
    CALIBRATION_ERROR = auto()
    CALIBRATION_SLOPE = auto()
    EXCESS = auto()
    AUTOC = auto()
    QINI = auto()
    GAP = auto()
    TREND = auto()
    JOINT_TEST = auto()
    HETEROGENEITY_TEST = auto()
    INTERACTION_TEST = auto()
    LINEARITY_TEST = auto()

    def words(self, measure: str) -> str:
        """Such as "crude hazard ratio"."""
        return {
            Statistic.ADJUSTED: measure,
            Statistic.CRUDE: f"crude {measure}",
            Statistic.NAIVE: f"naive {measure}, ever against never treated",
            Statistic.CALIBRATED: f"{measure}, calibrated by negative controls",
            Statistic.PREDICTED: f"predicted {measure}",
            Statistic.CALIBRATION_ERROR: f"observed less predicted {measure}",
            Statistic.CALIBRATION_SLOPE: f"calibration slope of the {measure}",
            Statistic.EXCESS: f"{measure}, beyond that of all patients",
            Statistic.AUTOC: f"AUTOC of the {measure}",
            Statistic.QINI: f"Qini area of the {measure}",
            Statistic.GAP: f"gap in the {measure}, between the outer quarters",
            Statistic.TREND: f"trend in the {measure}, per unit",
            Statistic.JOINT_TEST: f"test of no effect on the {measure}",
            Statistic.HETEROGENEITY_TEST: f"test of one {measure} for all patients",
            Statistic.INTERACTION_TEST: f"test of one {measure} in all groups",
            Statistic.LINEARITY_TEST: f"test of one {measure} at all doses",
        }[self]


@dataclass(frozen=True)
class Estimand:
    """One question, to which the answer is a number or a test."""

    contrast: Contrast
    measure: Measure | None = None  # None for tau, the effect on the model's own scale
    statistic: Statistic = Statistic.ADJUSTED
    group: Group | None = None  # None for the whole population
    causes: tuple[int, ...] = (0,)  # 0 is the outcome itself; several are the sum of incidences
    population: Population = "all"
    outcome: int = 0  # the main one; from 1, a harm or a negative control; or `NET`

    def but(self, **changes: Any) -> Self:
        """The same question, except in these fields."""
        return replace(self, **changes)

    def under(self, strategy: Strategy) -> Self:
        """The outcome itself, in the same patients, if all got this strategy."""
        return self.but(contrast=Contrast(strategy))

    @property
    def sides(self) -> list[Self]:
        """Of a difference: the outcomes under its two strategies, the compared one first."""
        return [self.under(side) for side in self.contrast if side is not None]

    def test_across(self, groups: Group) -> Self:
        """The test that this is the same in all of these groups."""
        return self.but(statistic=Statistic.INTERACTION_TEST, group=groups)
