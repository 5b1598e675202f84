"""Conclusions from the table of estimates, as typed values. `report/` only puts them into words."""

import math
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from enum import Enum, IntEnum, auto
from itertools import permutations
from typing import Self, TypeVar

import numpy as np
from scipy.special import ndtri

from tauforest.estimates.estimand import Contrast, Estimand
from tauforest.estimates.table import Answer, Estimates
from tauforest.inputs.treatment import Pair

LEVEL = 0.05  # of every test in a report
_HINT, _NO_HINT = 0.2, 0.3  # p-values, of `Grade`
Key = TypeVar("Key")


class Direction(IntEnum):
    """On which side of no effect the truth lies."""

    DOWN = -1
    UNCLEAR = 0
    UP = 1

    @classmethod
    def of(cls, answer: Answer, null: float = 0.0) -> Self:
        """By the interval, and against this value."""
        return cls(int(answer.lower > null) - int(answer.upper < null))


def rejects(test: Answer) -> bool:
    """Is a test's hypothesis at odds with the data?"""
    return bool(test.p_value < LEVEL)


def holm(answers: Sequence[Answer]) -> list[Answer]:
    """With their p-values adjusted for their number (Holm 1979). A missing one stays missing.

    statsmodels' `multipletests` gives the same, but runs the garbage collector in every call.
    """
    given = np.array([answer.p_value for answer in answers])
    order, adjusted = np.argsort(given), np.empty(given.size)  # NaN comes last
    adjusted[order] = np.maximum.accumulate(given[order] * np.arange(given.size, 0, -1))
    return [replace(a, p_value=p) for a, p in zip(answers, adjusted.clip(max=1), strict=True)]


def reject_together(tests: Sequence[Answer]) -> list[bool]:
    """`rejects`, allowing for the number of tests."""
    return list(map(rejects, holm(tests)))


def directions(effects: Sequence[Answer]) -> list[Direction]:
    """`Direction.of`, allowing for the number of effects."""
    pairs = zip(effects, reject_together(effects), strict=True)
    return [Direction.of(effect) if is_clear else Direction.UNCLEAR for effect, is_clear in pairs]


def widest_gap(groups: Sequence[Answer]) -> float:
    """By how much the data allow the first and the last group with patients to differ."""
    filled = [group for group in groups if group.n != 0]
    if len(filled) < 2:
        return math.nan
    first, *_, last = filled
    margin = math.hypot(first.upper - first.estimate, last.upper - last.estimate)
    return abs(last.estimate - first.estimate) + margin


def lie_apart(effects: Collection[Answer]) -> bool:
    """Do any two of the intervals fail to overlap?"""
    return any(first.lower > second.upper for first, second in permutations(effects, 2))


def differ_by_half_an_error(first: Answer, second: Answer) -> bool:
    """Do two estimates of one effect, from the same patients, differ enough to matter?"""
    return abs(first.estimate - second.estimate) > 0.5 * max(first.se, second.se)


def opposite_extremes(curve: Mapping[Key, Answer]) -> list[Key]:
    """Where a curve is lowest and highest, in its order, if it is clearly on both sides of 0."""
    sides = [[k for k in curve if Direction.of(curve[k]) == side] for side in (-1, 1)]
    if not all(sides):
        return []
    extremes = [max(keys, key=lambda key: abs(curve[key].estimate)) for keys in sides]
    return [key for key in curve if key in extremes]


class Course(Enum):
    """How a hazard ratio goes on during follow-up."""

    STEADY = auto()  # as far as the data show
    CHANGES = auto()
    REVERSES = auto()  # a period clearly goes against another, or against the average

    @classmethod
    def of(cls, changes: bool, average: Answer, periods: Collection[Answer]) -> "Course":
        """Given whether the test finds a change."""
        shown = [effect for effect in periods if not effect.withheld]
        if not changes or len(shown) < 2:
            return cls.STEADY
        sides = {np.sign(average.estimate), *map(Direction.of, shown)}
        return cls.REVERSES if {-1, 1} <= sides else cls.CHANGES


class Offset(Enum):
    """How far a clear effect on an event is made up by an opposite one on the competing events."""

    NOT = auto()
    PERHAPS = auto()  # the estimates say so, but that on the competing events is not clear
    PARTLY = auto()
    WHOLLY = auto()

    @classmethod
    def of(cls, tau: Answer, incidence: Answer, competing: Answer, either: Answer) -> "Offset":
        """From the event's ratio, and the differences in its incidence, theirs, and the sum."""
        is_clear = Direction.of(incidence) or Direction.of(tau)
        if not (is_clear and incidence.estimate * competing.estimate < 0):
            return cls.NOT
        if not Direction.of(competing):
            return cls.PERHAPS
        return cls.PARTLY if incidence.estimate * either.estimate > 0 else cls.WHOLLY


def may_explain(competing_tau: Answer, incidence: Answer) -> bool:
    """Could a clear effect on a competing cause's rate be behind the difference in incidence?

    A cause that comes sooner has a negative tau, and lowers the incidence of all others.
    """
    return Direction.of(competing_tau) * incidence.estimate > 0


def is_contrary(either: Answer, incidence: Answer) -> bool:
    """Do events of any kind clearly move the other way than the event of interest?"""
    return Direction.of(either) * incidence.estimate < 0


@dataclass(frozen=True)
class BestArm:
    """The arm that is best to give to all, by its position."""

    arm: int
    rivals: list[int]  # the others from which the data do not set it apart

    @classmethod
    def among(
        cls, n_arms: int, table: Estimates, difference: Estimand, sign: int, min_benefit: float
    ) -> Self:
        """By `difference`'s measure, which `sign` makes a benefit.

        Any arm but the control is worth `min_benefit` less than its outcome. Any pair could have
        come out as the best and the worst, so the intervals are widened for the number of pairs.
        """

        def between(first: int, second: int) -> Answer:
            pair = Pair(*sorted((first, second)))
            return table[difference.but(contrast=Contrast.of_pair(pair))]

        worth = [0.0, *(sign * between(0, k).estimate - min_benefit for k in range(1, n_arms))]
        best = max(range(n_arms), key=worth.__getitem__)
        others = {k: between(best, k) for k in range(n_arms) if k != best}
        widening = ndtri(LEVEL / 2 / math.comb(n_arms, 2)) / ndtri(LEVEL / 2)
        margins = {k: widening * (e.upper - e.estimate) for k, e in others.items()}
        clear = [k for k in others if worth[best] - worth[k] > margins[k]]
        return cls(best, [k for k in others if k not in clear])


@dataclass(frozen=True)
class Verdict:
    """What the data say of one arm against the control. Each allows for the number of arms."""

    direction: Direction  # of the overall tau
    varies: bool  # does tau differ between patients?
    ranking: Direction  # UP if those with a larger predicted benefit do gain more

    @classmethod
    def of_each(
        cls, taus: Sequence[Answer], tests: Sequence[Answer], areas: Sequence[Answer]
    ) -> list[Self]:
        """From each arm's overall tau, test of heterogeneity, and AUTOC."""
        return list(map(cls, directions(taus), reject_together(tests), directions(areas)))


class Grade(IntEnum):
    """How far the data tell who benefits more."""

    RULED_OUT = 0  # any notable gap between patients
    NOT_SHOWN = 1
    SUGGESTED = 2
    SHOWN = 3

    @classmethod
    def of(
        cls, test: Answer, gap: Answer | None, notable: float, n_comparisons: int = 1
    ) -> "Grade":
        """From the test of one effect for all, and any held-out gap between the outer quarters.

        The weaker of the two counts. A `notable` gap is ruled out only if there is no hint of any.
        """
        p_values = [test.p_value, *([gap.p_value if gap.estimate > 0 else 1.0] if gap else [])]
        if np.isnan(p_values).any() or (gap and not gap.has_interval):
            return cls.NOT_SHOWN
        if (p_value := n_comparisons * max(p_values)) < _HINT:
            return cls.SHOWN if p_value < LEVEL else cls.SUGGESTED
        is_narrow = gap is not None and gap_allowed(gap) < notable
        return cls.RULED_OUT if is_narrow and max(p_values) > _NO_HINT else cls.NOT_SHOWN


def gap_allowed(gap: Answer) -> float:
    """Its upper limit. An estimate below 0 is chance, and no reason for a lower one."""
    return gap.upper - min(gap.estimate, 0)


def factor_needed(gap: Answer, size: float) -> float:
    """How many times as many patients would show a gap of this size, with a power of 80%."""
    return float(((ndtri(1 - LEVEL / 2) + ndtri(0.8)) * gap.se / size) ** 2)
