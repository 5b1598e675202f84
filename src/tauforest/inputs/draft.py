"""A study while it is being checked: the one value on which all guards work.

The library makes a `Draft` from arrays, and the command from a table. Each says how its cells are
read and how a remedy is worded. All that is decided is in `guards.GUARDS`.
"""

from abc import ABC, abstractmethod
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd

from tauforest.checks import Flags, Floats, Integers
from tauforest.inputs.covariates import Encoding, Variable
from tauforest.inputs.problems import TableError, listing
from tauforest.inputs.rows import as_floats, codes_of

OUTCOME_ROLES = ("outcome", "time", "event", "lower", "upper", "entry", "cutoff")
#: Takes the place of the cluster column's name where the clusters were found from the covariates.
COPIES = "patient (judged by repeated rows)"
PATIENT = "patient"  # a column of `Draft.rows` with their codes, if patients have several rows
IS_LATER = "is_later"  # another, if some rows follow a patient's first event, or a gap
JOINED = "joined to the patient's earlier interval"  # a reason


class Remedies(NamedTuple):
    """How to say each thing to the library, or to the command. {} stands for columns' names."""

    as_is: str  # where the user vouches for columns
    vouch: str  # that doubted columns are what they seem to be
    vouch_for_it: str  # the same, for the column that was just named
    exclude_it: str
    exclude_later: str  # all that was recorded after treatment began
    no_trial: str
    select: str  # the rows with one value of a column
    entry: str  # the time at which each row's follow-up starts
    patient: str  # which rows are one patient's
    cluster: str  # the column that was just named
    pool: str  # stacked imputations
    pool_by: str  # the same, where a column is known to number them
    emulate: str  # a trial, from rows between which the treatment changes
    emulate_from: str  # the same, from the column of starts that was just named
    leave_unadjusted: str  # the clusters

    def vouching(self, *names: str) -> str:
        """`vouch`, for these columns."""
        return self.vouch.format(", ".join(map(repr, names)))


class Draft(ABC):
    """Rows with roles. Problems are gathered, so that they are reported together.

    `cells` has the user's columns as they came, under the rows' numbers from 1. `roles` has the
    user's name for the column of each role. `vouched` are the columns that are not to be doubted.
    """

    remedies: Remedies
    is_trial = False  # was the treatment drawn by lot, at time 0?
    is_complete = True  # could every role be read?
    is_trusted = False  # has the user vouched for all values, and for the clusters?
    is_one_imputation = False  # of a stack that is pooled
    must_adjust = False  # for the clusters, even where that is not the default
    candidates: list[str]  # the columns that are to be covariates, unless a guard objects
    excluded: Collection[str] = ()  # the columns that the user wants as no covariate

    def __init__(self, cells: pd.DataFrame, roles: dict[str, str], vouched: set[str]) -> None:
        self.cells, self.roles, self.vouched = cells, roles, vouched
        self.has_own_clusters = "cluster" in roles
        #: A column for each role, and the `reason`, if any, why the row is left out. "treatment" is
        #: the arm's position. "event" is 1 for the event of interest, and more for a competing one.
        self.rows = pd.DataFrame({"reason": ""}, cells.index)
        self.in_use = pd.Series(True, cells.index)
        self.has_outcome = np.ones(len(cells), bool)
        self.covariates = pd.DataFrame()  # of the rows in use
        self.unused: dict[str, str] = {}  # the columns left out, with the reason
        self.ids: dict[str, pd.Series] = {}  # of the rows in use, before any were joined
        self.by_id: pd.Series | None = None  # codes of the patients' id, whatever their cluster
        self.problems: list[str] = []

    @abstractmethod
    def read_covariates(self) -> pd.DataFrame:
        """Those of the rows in use. Fills `unused`, and `problems` for cells that mislead."""

    @abstractmethod
    def note(self, sentence: str) -> None:
        """Tell the user how the data were read."""

    @abstractmethod
    def factor(self, name: str) -> pd.Series:
        """A column as labels, for the rows in use."""

    def where(self, rows: Iterable[int]) -> str:
        """These rows, for a message."""
        rows = list(rows)
        return f"row{'s' if rows[1:] else ''} {listing(rows, quote=False)} (counting from 1)"

    def tidy(self, name: str, may_be_floats: bool = False) -> pd.Series:
        """A column in which all that is missing is NaN. `may_be_floats` allows a quicker way."""
        return self.cells[name]

    def numbers(self, column: pd.Series) -> pd.Series:
        """A tidy column with the numbers that are written in it as numbers."""
        return column

    def take_as_cluster(self, name: str, codes: Integers) -> None:
        """Make this column, or `COPIES`, the cluster. `codes` are for the rows in use."""
        self.roles["cluster"], self.rows.loc[self.in_use, "cluster"] = name, codes

    def adjust_for_clusters(self) -> None:
        """Make the cluster a covariate."""
        self.covariates[self.roles["cluster"]] = self.factor(self.roles["cluster"])

    def join(self, baseline: Integers, end: Integers) -> None:
        """Each row takes the covariates and cluster of one row, and the time and event of another.

        Both arguments are (n,), and hold positions.
        """
        for role, source in [("time", end), ("event", end), ("cluster", baseline)]:
            if role in self.rows:
                self.rows[role] = self.rows[role].to_numpy()[source]
        names = [name for name in self.cells if name == self.roles.get("cluster")] + self.spare
        self.cells = self.cells.copy(deep=False)
        self.cells[names] = self.cells[names].iloc[baseline].set_axis(self.cells.index)

    def leave_out(self, which: pd.Series, reason: str) -> None:
        """Leaves out these rows, unless they are out already."""
        if which.any():
            rows = which.index[which & self.in_use[which.index]]
            self.rows.loc[rows, "reason"], self.in_use[rows] = reason, False

    @contextmanager
    def collecting(self) -> Iterator[None]:
        """Turns a TableError into problems, and carries on after the block."""
        try:
            yield
        except TableError as error:
            self.problems += [text for text in error.problems if text not in self.problems]

    def name(self, role: str) -> str:
        """What the user calls the column of this role."""
        return self.roles.get(role, role)

    @property
    def spare(self) -> list[str]:
        """The columns without a role, be they covariates or not. A date of start counts too."""
        taken = {name for role, name in self.roles.items() if role != "start"}
        return [name for name in self.cells if name not in taken]

    def everyone(self) -> "Rows":
        """The rows in use, as they are now."""
        return Rows(self, self.in_use.to_numpy().copy())

    def observed(self) -> "Rows":
        """Those of them that have an outcome."""
        return Rows(self, self.in_use.to_numpy() & self.has_outcome)


@dataclass(frozen=True)
class Rows:
    """n of a draft's rows, to be looked at. Every array is (n,), and is made when first needed."""

    draft: Draft
    chosen: Flags  # among all of the draft's rows

    def of(self, values: pd.Series | pd.DataFrame) -> pd.Series | pd.DataFrame:
        """These rows, of values for all of the draft's."""
        return values if self.chosen.all() else values[self.chosen]

    def floats(self, role: str) -> Floats:
        """The column of a role."""
        return as_floats(self.draft.rows[role])[self.chosen]

    def codes(self, role: str) -> Integers | None:
        """The clusters or the patients as codes from 0, if there are any."""
        return codes_of(self.floats(role)) if role in self.draft.rows else None

    @cached_property
    def cells(self) -> pd.DataFrame:
        """The `spare` columns, as they came."""
        return self.of(self.draft.cells[self.draft.spare])

    @property
    def doubted(self) -> list[str]:
        """Those of them that may stop a run."""
        return [name for name in self.draft.spare if name not in self.draft.vouched]

    @cached_property
    def covariates(self) -> pd.DataFrame:
        among_used = self.chosen[self.draft.in_use.to_numpy()]
        return self.draft.covariates if among_used.all() else self.draft.covariates[among_used]

    @cached_property
    def variables(self) -> list[Variable]:
        """The covariates, encoded."""
        if self.covariates.empty:
            return []
        encoding = Encoding.learn(self.covariates)
        return encoding.variables(encoding.encode(self.covariates))

    @cached_property
    def arm(self) -> Integers:
        """The arm's position, or the half of the doses."""
        return self.floats("treatment").astype(np.int64)

    @cached_property
    def treatment(self) -> Floats:
        """The arm's position, or the dose."""
        return self.floats("dose" if "dose" in self.draft.rows else "treatment")

    @cached_property
    def weight(self) -> Floats:
        return self.floats("weights") if "weights" in self.draft.rows else np.ones(self.arm.size)

    @cached_property
    def cluster(self) -> Integers:
        """Without clusters, every row is one of its own."""
        codes = self.codes("cluster")
        return np.arange(self.arm.size) if codes is None else codes

    @cached_property
    def outcome(self) -> dict[str, Floats]:
        """All of its columns, by role. An `event` is above 0 for any cause."""
        return {role: self.floats(role) for role in OUTCOME_ROLES if role in self.draft.rows}

    @cached_property
    def result(self) -> dict[str, Floats]:
        """How each row fared: `outcome` without truncation, and with competing events censored."""
        result = {role: x for role, x in self.outcome.items() if role not in ("entry", "cutoff")}
        if "event" in result:
            result["event"] = np.where(result["event"] > 1, 0, result["event"])
        if "outcome" in result and len(self.outcome) > 1:  # truncated, and observed exactly
            return dict.fromkeys(["lower", "upper"], result["outcome"])
        return result

    def read(self, name: str, least_share: float = 0.5) -> pd.Series:
        """A column, as numbers if at least this share of its cells are."""
        column = self.of(self.draft.tidy(name, may_be_floats=True))
        values = self.draft.numbers(column)
        return values if values.count() >= least_share * column.count() else column

    def numbers(self, name: str) -> Floats | None:
        """A column as floats, unless it holds labels or dates."""
        column = self.read(name)
        return as_floats(column) if column.dtype.kind in "iufm" else None
