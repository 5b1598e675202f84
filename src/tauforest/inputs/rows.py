"""A user's rows, as the rules on patients and their follow-up see them.

The library makes them from arrays and the command from a table, so that each rule is written once.
"""

from collections.abc import Callable, Collection
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from tauforest.checks import Floats, Integers


class Remedies(NamedTuple):
    """How to say each thing to the library, or to the command. {} stands for a column's name."""

    vouch: str  # that a doubted column is what it seems to be
    select: str  # the rows with one value of a column
    entry: str  # the time at which each row's follow-up starts
    patient: str  # which rows are one patient's
    pool: str  # stacked imputations
    leave_unadjusted: str  # the clusters

    def vouching(self, *names: str) -> str:
        """`vouch`, for these columns."""
        return self.vouch.format(", ".join(map(repr, names)))


@dataclass(frozen=True)
class Rows:
    """n rows that count in the fit, and have an outcome."""

    cells: pd.DataFrame  # every column without a role, be it a covariate or not, as it came
    read: Callable[[str], pd.Series]  # one of those columns, with any numbers as numbers
    treatment: np.ndarray  # (n,): the arm's position, or the dose
    outcome: dict[str, Floats]  # by role. An `event` is above 0 for any cause.
    weight: Floats  # (n,)
    names: dict[str, str]  # what the user calls the column of each role
    vouched: Collection[str]  # the columns that are not to be doubted
    remedies: Remedies

    @property
    def doubted(self) -> list[str]:
        """The columns that may stop a run."""
        return [name for name in self.cells if name not in self.vouched]

    def doubts(self, role: str) -> bool:
        """May the column of this role stop a run?"""
        return self.names.get(role, role) not in self.vouched

    def name(self, role: str) -> str:
        """Such as "'drug'" for the treatment."""
        return repr(self.names.get(role, role))

    def numbers(self, name: str) -> Floats | None:
        """(n,): the column as floats, unless it holds labels or dates."""
        column = self.read(name)
        if column.dtype.kind == "m":
            column = column / pd.Timedelta(days=1)
        return column.to_numpy(float, na_value=np.nan) if column.dtype.kind in "iuf" else None


def codes_of(*columns: pd.Series | np.ndarray) -> Integers:
    """(n,): a code from 0 for each combination of values. Missing is a value like any other."""
    combined = np.zeros(len(columns[0]), np.int64)
    for column in columns:
        codes, distinct = pd.factorize(column, use_na_sentinel=False)
        combined = pd.factorize(combined * len(distinct) + codes)[0]
    return combined


def differs_within(group: Integers, column: pd.Series | np.ndarray) -> np.ndarray:
    """For each group, whether its rows differ in this column. `group` has codes from 0."""
    codes = codes_of(column)
    any_code = np.empty(group.max() + 1, np.int64)
    any_code[group] = codes
    return np.bincount(group, codes != any_code[group]) > 0


def successive(group: Integers, *keys: Floats) -> tuple[Integers, Integers]:
    """Each row that is not its group's last, by rising `keys`, and the row that follows it."""
    order = np.lexsort((*keys[::-1], group))
    follows = group[order[1:]] == group[order[:-1]]
    return order[:-1][follows], order[1:][follows]
