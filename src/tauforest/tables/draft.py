"""A cohort while it is being read."""

from collections.abc import Iterator
from contextlib import contextmanager

import pandas as pd

from tauforest.tables import cells
from tauforest.tables.numerals import plain_numbers
from tauforest.tables.settings import Settings
from tauforest.tables.table import Table, TableError


class Draft:
    """`rows` is filled step by step. Problems are gathered, so that they are reported together."""

    def __init__(self, table: Table, settings: Settings) -> None:
        self.table, self.settings = table, settings
        table.factors, table.as_is = set(settings.names("factors")), set(settings.names("as_is"))
        usable = [*table.frame, *set(settings.names("exclude")) & set(table.unreadable)]
        self.problems = [table.absent(name) for name in settings.columns() if name not in usable]
        self.roles = {role: name for role, name in settings.roles.items() if name in table.frame}
        self.asked_for = set(settings.names("covariates"))
        self.rows = pd.DataFrame({"reason": ""}, index=table.frame.index)
        self.in_use = pd.Series(True, table.frame.index)
        self.unused: dict[str, str] = {}  # the columns left out, with the reason

    @contextmanager
    def collecting(self) -> Iterator[None]:
        """Turns a TableError into problems, and carries on after the block."""
        try:
            yield
        except TableError as error:
            self.problems += [text for text in error.problems if text not in self.problems]

    def column(self, name: str, may_be_floats: bool = False) -> pd.Series:
        """The column's cells in the rows that are still in use.

        With `may_be_floats`, text that is plainly numbers is read as such at once.
        """
        is_quick = may_be_floats and not self.settings.missing
        column = plain_numbers(self.table, self.table.frame[name]) if is_quick else None
        if column is None:
            column = cells.tidy(self.table, name, self.settings.missing)
        column = column if self.in_use.all() else column[self.in_use]
        cells.refuse_errors(self.table, column)
        return column

    def leave_out(self, which: pd.Series, reason: str) -> None:
        """Leaves out these rows, unless they are out already."""
        rows = which.index[which & self.in_use[which.index]]
        self.rows.loc[rows, "reason"], self.in_use[rows] = reason, False
