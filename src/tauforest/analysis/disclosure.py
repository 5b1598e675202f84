"""The rule that keeps single patients out of the report, the figures, the summary and the console.

What rests on 1 to 4 patients is not shown, and nor is one more number that would give it away by
subtraction. `withholding` applies that to estimates. Counts take it from here:

| To show                                          | Use                       |
|--------------------------------------------------|---------------------------|
| counts in a table that adds up                   | `Disclosure.tally`        |
| a count that overlaps those of other tables      | `Disclosure.rough`        |
| the name of a level                              | `Disclosure.may_name`     |
| counts along a scale: a curve's steps, bars      | `Disclosure.merged`       |
| a sentence from elsewhere that may hold a count  | `Disclosure.sentence`     |
| a quantile, a cut point, a time or a density     | `estimates.rounding`      |

The rule counts patients, each of whom may have many rows.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Literal, Self

import numpy as np
import pandas as pd

from tauforest.checks import Flags, Integers
from tauforest.inputs.codes import named_like_unit
from tauforest.inputs.limits import MIN_COUNT
from tauforest.inputs.screening import named_like_id
from tauforest.tables.cohort import Cohort

_MOST_NAMED_IDS = 10  # so few are more likely to be studies or sites than patients
_SMALL_IN_WORDS = re.compile(
    r"(?<![\w.,-])[1-4] (?=(?:rows?|patients?|times?|events?|cells?|values?)\b)"
)


@dataclass(frozen=True)
class Count:
    """A number of patients as it may be shown."""

    number: int
    kind: Literal["exact", "about", "below", "above", "blurred"] = "exact"

    @classmethod
    def about(cls, n: float) -> Self:
        """To the nearest five."""
        return cls(MIN_COUNT * max(round(n / MIN_COUNT), 1), "about")

    @property
    def value(self) -> int | None:
        """The number, or None if that hides a small count."""
        return self.number if self.kind in ("exact", "about") else None

    @property
    def middle(self) -> float:
        """A number to compute shares with. It says no more than the count does."""
        return self.number / 2 if self.kind == "below" else self.number

    def __str__(self) -> str:
        prefix = {"exact": "", "below": "<", "above": "over "}.get(self.kind, "about ")
        return f"{prefix}{self.number:,}"


#: Takes flags (n,) that pick rows, and says how many they are.
Tally = Callable[[Any], Count]


@dataclass(frozen=True, eq=False)
class Disclosure:
    """The rules for counts of n rows. With `exact_counts` they hide nothing.

    `patients`, (n,), numbers each row's patient. Without it, each row is a patient. `cluster` is
    the name of the clusters' column.
    """

    exact_counts: bool = False
    patients: Integers | None = None
    cluster: str | None = None

    @classmethod
    def of(cls, cohort: Cohort, exact_counts: bool = False) -> Self:
        """The rules for a cohort's rows in use."""
        return cls(exact_counts, cohort.patients, cohort.about.roles.get("cluster"))

    @cached_property
    def most_rows(self) -> int:
        """The most rows that a small number of patients have between them."""
        if self.patients is None:
            return MIN_COUNT - 1
        busiest = np.sort(np.bincount(self.patients))[1 - MIN_COUNT :]
        return max(int(busiest.sum()), MIN_COUNT - 1)

    @property
    def _small_count(self) -> Count:
        """What is shown for the rows of a few patients: a round upper limit, such as <5."""
        unit = 10 ** (len(str(self.most_rows)) - 1)
        return Count((self.most_rows // unit + 1) * unit, "below")

    def among(self, rows: Flags | Integers) -> "Disclosure":
        """The rules for these of the rows."""
        return self if self.patients is None else replace(self, patients=self.patients[rows])

    def is_first(self, values: Any) -> Flags:
        """(n,): is this the first of its patient's rows with this one of the `values`, (n,)?"""
        if self.patients is None or self.most_rows < MIN_COUNT:
            return np.ones(len(values), bool)
        pairs = pd.DataFrame({"patient": self.patients, "value": np.asarray(values)})
        return ~pairs.duplicated().to_numpy()

    def sizes(self, codes: Integers, n_codes: int) -> Integers:
        """(n_codes,): how many patients have a row with each code. A negative code is none."""
        return np.bincount(codes[self.is_first(codes) & (codes >= 0)], minlength=n_codes)

    def may_name(self, column: str, codes: Integers, n_levels: int) -> Flags:
        """(n_levels,): which of a factor's levels cannot be the id or trait of a few patients.

        Many clusters or ids may be patients even if no one said so, unless they are places.
        """
        is_id = (column == self.cluster or named_like_id(column)) and not named_like_unit(column)
        if is_id and n_levels > _MOST_NAMED_IDS:
            return np.zeros(n_levels, bool)
        return self.sizes(codes, n_levels) >= MIN_COUNT

    def n_patients(self, rows: Flags) -> int:
        """How many patients have any of these rows."""
        if self.patients is None or self.most_rows < MIN_COUNT:
            return int(np.count_nonzero(rows))
        return int(np.count_nonzero(np.bincount(self.patients[rows])))

    def is_small(self, counts: Any) -> Any:
        """Which of these numbers of patients must not be shown."""
        return (counts > 0) & (counts < (1 if self.exact_counts else MIN_COUNT))

    def may_be_few(self, n_rows: float) -> bool:
        """Could so many rows, of which no more is known, be those of a small number of patients?"""
        return not self.exact_counts and 0 < n_rows < self.most_rows + 1

    def tally(self, *groupings: Any, arms: Any = None, spared: Any = None) -> Tally:
        """A way to count any rows that the groupings can pick, such as one level in one arm.

        The groupings cut the rows into cells, which are small if few patients have rows in them.
        What is shown does not depend on the size of any small cell, so no sum or difference can
        reveal it: a count that would depend on one is rounded, as if that cell were of middling
        size. Counts that can be subtracted from each other must share one tally.

        Parameters
        ----------
        *groupings : arrays of shape (n,)
            Each row's label under each way in which the rows are split.
        arms : array of shape (n,), optional
            One more grouping, whose totals are shown exactly. The largest cell of each arm then
            is rounded too, to make up for the arm's small cells.
        spared : flags of shape (n,), optional
            Rows that other tables count too. Where it can, another cell makes up in their place.
        """
        columns = [np.asarray(g) for g in (*groupings, *([] if arms is None else [arms]))]
        cell = np.zeros(len(columns[0]), int)
        for column in columns:
            codes, labels = pd.factorize(column, sort=True, use_na_sentinel=False)
            cell = pd.factorize(cell * len(labels) + codes, sort=True)[0]
        sizes = np.bincount(cell)
        small, largest = self.is_small(self.sizes(cell, sizes.size)), None
        known = np.where(small, 0, sizes)
        if arms is not None:
            arm_of_cell = np.empty(sizes.size, int)
            arm_of_cell[cell] = codes  # the last column's
            rank = sizes + cell.size * ~small  # a small cell may have many rows
            if spared is not None:
                rank[~small & (np.bincount(cell, spared) == 0)] += cell.size
            largest = np.argmax(rank * (arm_of_cell == np.arange(len(labels))[:, None]), axis=1)
            largest = largest[arm_of_cell]
            small[largest] = False
            known = np.bincount(np.where(small, largest, np.arange(sizes.size)), sizes, sizes.size)

        def count(rows: Any) -> Count:
            inside = np.bincount(cell[np.asarray(rows, bool)], minlength=sizes.size)
            picked = inside > 0
            if (inside != sizes)[picked].any():
                raise ValueError("these rows split a cell: add their grouping to the tally")
            holds_largest = np.zeros_like(picked) if largest is None else picked[largest]
            added = int(np.sum(small & picked & ~holds_largest))
            taken = int(np.sum(small & ~picked & holds_largest))
            base, limit = int(known[picked].sum()), self._small_count.number
            if not base and added:
                return Count(limit * added, "below")
            if not (added or taken):
                return Count(base)
            return replace(Count.about(base + (added - taken) * limit / 2), kind="blurred")

        return count

    def rough(self, n: int, out_of: int | None = None) -> Count:
        """`n` rows to the nearest five. If it is most of a total `out_of`, the rest is rounded."""
        n = int(n)
        if out_of is not None and n > out_of / 2:
            rest = self.rough(out_of - n)
            if rest.kind == "below":
                return Count(max(out_of - rest.number, 0), "above")
            return replace(rest, number=out_of - rest.number)
        if self.exact_counts or n == 0:
            return Count(n)
        return self._small_count if self.may_be_few(n) else Count.about(n)

    def withheld(self, counts: Integers) -> Flags:
        """(k,): which entries of `counts`, (k,) or (k, m), must not be shown if their totals are.

        Those with a small count, and then one more, so that no total gives them away.
        """
        counts = counts.reshape(len(counts), -1)
        hidden = self.is_small(counts).any(axis=1)
        if hidden.any():
            hidden[np.argmax(np.where(hidden, -1, counts.min(axis=1)))] = True
        return hidden

    def merged(self, counts: Any) -> list[slice]:
        """Runs of neighbouring rows of `counts`, (k,) or (k, m), in which no sum is small.

        The runs cover all k rows. There are none if a whole column's sum is small.
        """
        counts = np.reshape(counts, (len(counts), -1))
        starts = [0]
        for stop in range(1, len(counts)):
            run, rest = counts[starts[-1] : stop].sum(axis=0), counts[stop:].sum(axis=0)
            if not self.is_small(run).any() and not self.is_small(rest).any():
                starts.append(stop)
        if self.is_small(counts.sum(axis=0)).any():
            return []
        return [slice(*ends) for ends in zip(starts, [*starts[1:], len(counts)], strict=True)]

    def sentence(self, text: str) -> str:
        """`text` with phrases such as "3 rows" turned into "<5 rows"."""
        return text if self.exact_counts else _SMALL_IN_WORDS.sub(f"<{MIN_COUNT} ", text)
