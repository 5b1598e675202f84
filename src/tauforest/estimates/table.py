"""The table that holds an answer for each estimand, in every kind of study."""

import math
from collections import UserDict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import StrEnum
from typing import Any, Self

import numpy as np

from tauforest.errors import NotEstimable
from tauforest.estimates.estimand import Estimand, Group
from tauforest.inference.estimate import COLUMNS, Estimate
from tauforest.inference.pooling import pool_estimates, pool_tests
from tauforest.inference.wald import Test
from tauforest.inputs.limits import MIN_COUNT


class Status(StrEnum):
    """How far an answer can be used."""

    OK = "ok"
    NO_INTERVAL = "no interval"
    PENALISED = "penalised"  # the likelihood has no maximum, so only the direction counts
    NOT_ESTIMABLE = "not estimable"
    WITHHELD = "withheld"  # it rests on a few patients or events


@dataclass(frozen=True)
class Answer:
    """The numbers that answer one estimand. Those that it lacks are NaN.

    A ratio is on the scale of tau, and a test has only its p-value.
    """

    estimate: float = math.nan
    se: float = math.nan
    df: float = math.nan
    lower: float = math.nan
    upper: float = math.nan
    p_value: float = math.nan
    penalised: bool = False
    withheld: bool = False
    reason: str | None = None  # why there is no answer, if that is known
    fmi: float | None = None  # the fraction of missing information, if imputations were pooled
    n: int | None = None  # a group's rows; for the outcome under an arm, those seen in that arm
    events: float | None = None  # among those
    fewest: float | None = None  # of the patients behind it: see `analysis.withholding`
    test: Test | None = field(default=None, repr=False, compare=False)
    #: (n,): the group's members, as `absolute.Members` has them. They are held in memory only.
    members: np.ndarray | None = field(default=None, repr=False, compare=False)

    @classmethod
    def of(cls, estimate: Estimate, **more: Any) -> Self:
        """With an estimate's numbers."""
        return cls.read(estimate.row() | {"penalised": estimate.penalised}, **more)

    @classmethod
    def read(cls, row: Mapping[Any, Any], **more: Any) -> Self:
        """From whichever of its numbers a row of one of the library's tables has."""
        known = (name for name in (*COLUMNS, "penalised", "fmi", "n") if row.get(name) is not None)
        return cls(**{name: row[name] for name in known} | more)

    @classmethod
    def of_test(cls, run: Callable[[], Test]) -> Self:
        """The test's result, or why it has none."""
        try:
            test = run()
        except NotEstimable as error:
            return cls(reason=str(error))
        return cls(p_value=test.p_value, test=test)

    @property
    def has_interval(self) -> bool:
        """Are both limits finite?"""
        return math.isfinite(self.upper - self.lower)

    @property
    def status(self) -> Status:
        """What its numbers allow."""
        if self.withheld:
            return Status.WITHHELD
        if math.isnan(self.estimate):
            return Status.NOT_ESTIMABLE if math.isnan(self.p_value) else Status.OK
        if self.penalised:
            return Status.PENALISED
        return Status.OK if self.has_interval else Status.NO_INTERVAL

    def row(self, *names: str) -> dict[str, Any]:
        """These numbers by name, by default an `Estimate`'s. A pooled answer adds `fmi`."""
        pooled = {} if self.fmi is None else {"fmi": self.fmi}
        return {name: getattr(self, name) for name in names or COLUMNS} | pooled

    def times(self, factor: float) -> Self:
        """In other units. `factor` is positive."""
        scaled = {key: factor * getattr(self, key) for key in ("estimate", "se", "lower", "upper")}
        return replace(self, **scaled)


class Estimates(UserDict[Estimand, Answer]):
    """Answers by estimand, in the order in which they were added. `|` joins two tables."""

    def answer(self, estimand: Estimand) -> Answer:
        """An empty one if the table has none."""
        return self.data.get(estimand) or Answer()

    def by_group(self, estimand: Estimand, groups: Group) -> dict[Group, Answer]:
        """The answers to `estimand` in each of these groups."""
        return {
            key.group: answer
            for key, answer in self.items()
            if key.group and key.group.by is groups.by and key.group.whole == groups
            if key == estimand.but(group=key.group)
        }

    def where(self, is_wanted: Callable[[Estimand], bool]) -> Self:
        """The rows whose estimands pass this test."""
        return type(self)({key: answer for key, answer in self.items() if is_wanted(key)})

    @classmethod
    def joined(cls, tables: Iterable[Mapping[Estimand, Answer]]) -> Self:
        """The rows of all. Of two answers to one estimand, the first stands."""
        rows: dict[Estimand, Answer] = {}
        for table in tables:
            rows |= {key: answer for key, answer in table.items() if key not in rows}
        return cls(rows)

    @classmethod
    def pooled(cls, tables: Sequence["Estimates"], level: float = 0.95) -> Self:
        """By Rubin's rules, for the estimands that every imputation's table has."""
        shared = [key for key in tables[0] if all(key in table for table in tables)]
        return cls({key: pool_answers([table[key] for table in tables], level) for key in shared})


def scarcest(counts: Iterable[float]) -> float:
    """The least count from 1 to 4. If there is none, the least of all, which may be 0."""
    return min(counts, key=lambda count: (not 0 < count < MIN_COUNT, count))


def pool_answers(answers: list[Answer], level: float) -> Answer:
    """One answer from each imputation's. Counts become means, and are few if they are in any."""

    def known(name: str) -> list[Any]:
        return [value for each in answers if (value := getattr(each, name)) is not None]

    basis: dict[str, Any] = {
        name: round(np.mean(known(name))) for name in ("n", "events") if known(name)
    }
    basis["fewest"] = scarcest(known("fewest")) if known("fewest") else None
    if reasons := known("reason"):
        return Answer(reason=reasons[0], **basis)
    if tests := known("test"):
        return replace(Answer.of_test(lambda: pool_tests(tests)), **basis)
    estimates = [Estimate(a.estimate, a.se, a.df, level, a.penalised) for a in answers]
    return Answer.of(pool_estimates(estimates), **basis)
