"""The command's way to the guards: a draft from a table, whose cells are read when needed."""

from collections.abc import Iterable
from dataclasses import replace

import pandas as pd
import pyarrow

from tauforest.checks import Integers
from tauforest.inputs import codes, screening
from tauforest.inputs.draft import COPIES, Draft, Remedies
from tauforest.inputs.limits import MAX_COVARIATES
from tauforest.tables import cells, labels
from tauforest.tables.numerals import numbers_where_possible, plain_numbers
from tauforest.tables.settings import Settings
from tauforest.tables.table import Table, TableError


class TableDraft(Draft):
    """A table with its settings. `rows` is filled step by step."""

    remedies = Remedies(
        as_is="--as-is",
        vouch="name {} in --as-is",
        vouch_for_it="name it in --as-is",
        exclude_it="name it in --exclude",
        exclude_later=f"{screening.LEAVE_OUT}, with --exclude.",
        no_trial="give no --propensity",
        select='give --where "{} = VALUE"',
        entry="give their starts with --entry {!r}",
        patient="name the patients' id with --id",
        cluster="name it as --cluster",
        pool="name the column that numbers them as --imputation",
        pool_by="give --imputation {}",
        emulate="give them as intervals, with --id, --entry, --time, --event and --family cox",
        emulate_from="give it as --treatment-time, in place of --treatment",
        leave_unadjusted="give --exclude {!r}",
    )

    def __init__(self, table: Table, settings: Settings) -> None:
        self.table, self.settings = table, settings
        table.factors, table.as_is = set(settings.names("factors")), set(settings.names("as_is"))
        roles = {role: name for role, name in settings.roles.items() if name in table.frame}
        super().__init__(table.frame, roles, table.as_is)
        self.is_trial = settings.chance is not None
        self.is_one_imputation = bool(settings.imputation)
        self.must_adjust = settings.adjust_for_cluster
        self.asked_for, self.excluded = settings.names("covariates"), set(settings.names("exclude"))
        self.excluded |= {name for _, columns in settings.further_outcomes for name in columns}
        names = self.asked_for or [*table.frame, *table.unreadable]
        self.candidates = [name for name in names if name not in self.excluded]
        usable = [*table.frame, *self.excluded & set(table.unreadable)]
        self.problems = [table.absent(name) for name in settings.columns() if name not in usable]

    def note(self, sentence: str) -> None:
        self.table.note(sentence)

    def where(self, rows: Iterable[int]) -> str:
        return self.table.where(rows)

    def tidy(self, name: str, may_be_floats: bool = False) -> pd.Series:
        """With `may_be_floats`, text that is plainly numbers is read as such at once."""
        is_quick = may_be_floats and not self.settings.missing
        column = plain_numbers(self.table, self.cells[name]) if is_quick else None
        return cells.tidy(self.table, name, self.settings.missing) if column is None else column

    def column(self, name: str, may_be_floats: bool = False) -> pd.Series:
        """The column's `tidy` cells in the rows that are still in use."""
        column = self.everyone().of(self.tidy(name, may_be_floats))
        cells.refuse_errors(self.table, column)
        return column

    def numbers(self, column: pd.Series) -> pd.Series:
        return numbers_where_possible(self.table, column)

    def factor(self, name: str) -> pd.Series:
        return labels.factor(self.table, self.column(name))

    def forget_rows(self) -> None:
        """Keeps only the columns' names and types. The caller's table is not changed."""
        self.table = replace(self.table, frame=self.table.frame.take([]), lines=None)
        self.cells, self.in_use = self.table.frame, self.in_use.take([])
        self.rows, self.covariates = self.rows.take([]), self.covariates.take([])
        pyarrow.default_memory_pool().release_unused()  # which held the text

    def labels_of(self, X: pd.DataFrame) -> dict[str, str]:
        """What the file calls these covariates, and the columns with a role."""
        named = {
            *X,
            *self.roles.values(),
            *(names[-1] for _, names in self.settings.further_outcomes),
        }
        return {name: text for name, text in self.table.column_labels.items() if name in named}

    def take_as_cluster(self, name: str, codes: Integers) -> None:
        if name != COPIES:
            with self.collecting():
                labels.refuse_lost_digits(self.column(name))
        super().take_as_cluster(name, codes)

    def join(self, baseline: Integers, end: Integers) -> None:
        super().join(baseline, end)
        self.table.frame = self.cells

    def read_covariates(self) -> pd.DataFrame:
        """As floats and factors."""
        table, covariates, before = self.table, {}, len(self.problems)
        names = [n for n in self.candidates if self.asked_for or n not in self.roles.values()]
        self.unused |= {name: table.unreadable[name] for name in names if name in table.unreadable}
        names = [name for name in names if name in table.frame]
        if len(names) > MAX_COVARIATES:
            raise TableError(
                f"There are {len(names):,} covariates; the limit is {MAX_COVARIATES:,}. Choose "
                "among them with --covariates."
            )
        for name in names:
            with self.collecting():
                if (column := self._covariate(name)) is not None:
                    covariates[name] = column
        if not covariates and len(self.problems) == before and self.in_use.any():
            reasons = "".join(f" {name!r}: {why}." for name, why in self.unused.items())
            self.problems.append(f"No column is left to serve as a covariate.{reasons}")
        return pd.DataFrame(covariates, self.rows.index[self.in_use], copy=False)

    def _covariate(self, name: str) -> pd.Series | None:
        table, is_cluster = self.table, name in map(self.roles.get, ("cluster", "strata"))
        are_labels = is_cluster or screening.named_like_id(name) or name in table.factors
        column = self.column(name, may_be_floats=not are_labels)
        column = column if are_labels else cells.without_missing_word(table, column)
        reason = self._why_useless(name, column)
        if not reason and not is_cluster:
            values = self.numbers(column)
            reason = self._why_no_covariate(name, column, values)
        if reason:
            self.unused[name] = reason
            return None
        if are_labels:
            return labels.factor(table, column)
        column = cells.covariate(table, column, values)
        if column.dtype == float and not codes.are_named_labels(name, column.to_numpy()):
            cells.refuse_codes(table, column)
        return column

    def _why_useless(self, name: str, column: pd.Series) -> str | None:
        missing = 1 - column.count() / max(len(column), 1)
        if missing == 1:
            return "it is empty"
        if not missing and (column == column.iloc[0]).all():
            return "it has one value only"
        if missing > self.settings.max_missing:
            return f"it is missing in {column.isna().mean():.0%} of the rows"
        return screening.UNNAMED if name in self.table.unnamed else None

    def _why_no_covariate(self, name: str, column: pd.Series, values: pd.Series) -> str | None:
        asked_for = name in self.asked_for
        if values.count() == column.count() and column.dtype != "category":
            column = values
        reason = screening.why_no_covariate(name, column, asked_for or name in self.vouched)
        if reason and asked_for:
            raise TableError(
                f"Column {name!r} cannot be a covariate: {reason}. If it is a measurement, store "
                "it as numbers under a name of its own (a year in place of a date, say)."
            )
        return reason
