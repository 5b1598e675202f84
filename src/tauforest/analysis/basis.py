"""On how many patients and events an estimate rests."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from itertools import product

import numpy as np
import pandas as pd

from tauforest.analysis.disclosure import MIN_COUNT, Disclosure
from tauforest.analysis.findings import Subgroups
from tauforest.analysis.groups import members
from tauforest.checks import Flags, Floats
from tauforest.tables.cohort import Cohort

_AT_LEAST = "share with at least "  # and a level, in the name of a measure
_BY_A_TIME = re.compile(r".* (?:at|to|by) (\S+)")  # such as "survival at 365"

#: Picks some sets of a cohort's rows in use, such as those with the event and those without.
Sides = Callable[[Cohort], list[Flags]]


def event_times(cohort: Cohort) -> Floats:
    """(n,): by when each row was seen to have had the event. Infinite if it was not."""
    y = cohort.y
    if isinstance(y, pd.Series):
        return y.to_numpy(float)
    if "time" in y:
        return np.where(y["event"].to_numpy() == 1, y["time"].to_numpy(float), np.inf)
    return y["upper"].fillna(np.inf).to_numpy(float)


def counted_by(measure: str, cohort: Cohort) -> Flags | None:
    """(n,): the rows whose events make up this measure. None for a mean or a rate."""
    if measure.startswith(_AT_LEAST):
        levels = cohort.y.cat
        return levels.codes.to_numpy() >= levels.categories.get_loc(measure.removeprefix(_AT_LEAST))
    if match := _BY_A_TIME.fullmatch(measure):
        return event_times(cohort) <= float(match[1])
    return cohort.events


def sides_of_a_ratio(cohort: Cohort) -> list[Flags]:
    """The sets on which a relative effect rests: all rows, and those that tell the arms apart.

    Those are the events of a time, both values of a yes or no, and otherwise the rows that lack
    their arm's commonest outcome, such as a count of 0.
    """
    y, everyone = cohort.y, np.ones(len(cohort.used), bool)
    if isinstance(y, pd.DataFrame):
        return [everyone, np.isfinite(event_times(cohort))]
    codes, arm = pd.factorize(y)[0], cohort.treatment
    commonest = np.array([np.bincount(codes[arm == k]).argmax() for k in sorted(cohort.arms)])
    is_usual = codes == commonest[arm]
    return [everyone, ~is_usual, is_usual] if codes.max() == 1 else [everyone, ~is_usual]


def sides_of(measure: str) -> Sides:
    """The same for an absolute effect: the rows that the measure counts, and the others."""

    def sides(cohort: Cohort) -> list[Flags]:
        counted = counted_by(measure, cohort)
        return sides_of_a_ratio(cohort) if counted is None else [counted, ~counted]

    return sides


@dataclass(frozen=True)
class Basis:
    """The patients behind some estimates.

    An estimate is *rare* if, in any of these arms and imputations, a set that it rests on has
    1 to 4 patients.
    """

    cohorts: list[Cohort]  # each imputation's, or the only one
    arms: list[int]
    rows: Flags  # (n,): of the rows in use, those that the estimates are for

    def of_arms(self, *arms: int) -> "Basis":
        """The patients of these arms."""
        return replace(self, arms=list(arms))

    def among(self, rows: Flags) -> "Basis":
        """The patients with these of the rows in use."""
        return replace(self, rows=rows)

    def is_rare(self, sides: Sides, n_parts: int = 1) -> bool:
        """Is an estimate rare? With `n_parts`: must one be, however the patients are parted?"""
        for cohort in self.cohorts:
            for in_arm, side in product(self._by_arm(cohort), sides(cohort)):
                n_patients = np.count_nonzero(np.bincount(cohort.patients[in_arm & side]))
                if 0 < n_patients < n_parts * MIN_COUNT:
                    return True
        return False

    def differ_by_few(self, measure: str, other: str) -> bool:
        """Would the two measures, such as those of two times, give a small count by subtraction?"""

        def between(cohort: Cohort) -> list[Flags]:
            first, second = counted_by(measure, cohort), counted_by(other, cohort)
            return [] if first is None or second is None else [first != second]

        return self.is_rare(between)

    def rare_subgroups(self, name: str, subgroups: Subgroups, sides: Sides) -> set[str]:
        """Those that are rare, and then one more, from which the overall effect would give them."""
        hidden = set[str]()
        for cohort in self.cohorts:
            groups = members(cohort, name, subgroups.cuts)[cohort.observed].cat
            labels, rules = groups.categories, Disclosure.of(cohort)
            sets = sides(cohort)
            for in_arm in self._by_arm(cohort):
                codes = (np.where(in_arm & side, groups.codes, -1) for side in sets)
                sizes = np.column_stack([rules.sizes(own, len(labels)) for own in codes])
                if rules.is_small(sizes[labels.isin(subgroups.effects)]).any():
                    hidden.update(labels[rules.withheld(sizes)])
        return hidden

    def may_be_rare(self, row: Mapping[str, float], measure: str, by_arm: bool = True) -> bool:
        """For a group that a model chose, of which a `row` of `absolute_effects` counts the rows.

        It is rare if four of the arm's patients could have all of its events, or all other rows.
        Unless `by_arm`, both arms count as one.
        """
        cohort = self.cohorts[0]
        counted, rules = counted_by(measure, cohort), Disclosure.of(cohort)
        arms = dict(zip(("control", "treated"), self._by_arm(cohort), strict=False))
        for sides in [[side] for side in arms] if by_arm else [list(arms)]:
            in_arm = np.any([arms[side] for side in sides], axis=0)
            n, events = (sum(row.get(f"{k}_{side}", 0) for side in sides) for k in ("n", "events"))
            counts = [(in_arm, n), (in_arm, events)]
            if counted is not None:
                counts = [(in_arm & counted, events), (in_arm & ~counted, n - events)]
            if any(rules.among(rows).may_be_few(count) for rows, count in counts):
                return True
        return False

    def _by_arm(self, cohort: Cohort) -> list[Flags]:
        return [self.rows & (cohort.treatment == arm) for arm in self.arms]
