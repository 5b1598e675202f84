"""From settings and a file to a cohort. Every problem is found before anything is fitted."""

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats

from tauforest.dag.digest import file_digest
from tauforest.families.registry import get_family
from tauforest.inputs import screening
from tauforest.inputs.leaks import leaks
from tauforest.inputs.limits import MAX_COVARIATES, MIN_CLUSTERS, MIN_ROWS_PER_ARM
from tauforest.tables import cells, roles
from tauforest.tables.cohort import COVARIATE, Cohort, Description
from tauforest.tables.read import from_frame, read_table
from tauforest.tables.settings import OUTCOME_ROLES, Settings
from tauforest.tables.table import Table, TableError, label_text

_MISSING_CODES = (-9999, -999, -99, -9, 99, 999, 9999, 99999)


def prepare(settings: Settings, frame: Any = None) -> Cohort:
    """Reads and checks the table. Raises one TableError with all the problems.

    `frame`, a data frame of pandas, polars or the like, takes the place of `settings.file`.
    """
    settings.check()
    if frame is not None:
        table = from_frame(frame, settings.decimal)
        digest = hashlib.sha256(table.frame.to_csv().encode()).hexdigest()
        return _Preparation(table, settings, "a data frame", digest).cohort()
    if not settings.file:
        raise TableError("There is no table to analyse: give a file or a data frame.")
    table = read_table(
        settings.file,
        settings.columns(),
        sheet=settings.sheet,
        encoding=settings.encoding,
        decimal=settings.decimal,
    )
    name, digest = Path(settings.file).name, file_digest(settings.file)
    return _Preparation(table, settings, name, digest).cohort()


class _Preparation:
    """Fills `rows` step by step, and gathers problems so that they can be reported together."""

    def __init__(self, table: Table, settings: Settings, source: str, digest: str) -> None:
        self.table, self.settings, self.source, self.digest = table, settings, source, digest
        self.family = get_family(settings.family, settings.link)
        self.problems = [table.absent(n) for n in settings.columns() if n not in table.frame]
        self.roles = {role: name for role, name in settings.roles.items() if name in table.frame}
        self.rows = pd.DataFrame({"reason": ""}, index=table.frame.index)
        self.indicators: dict[str, roles.Indicator] = {}
        self.unused: dict[str, str] = {}
        self.notes, self.warnings = list(table.notes), list[str]()

    def cohort(self) -> Cohort:
        self._select_rows()
        self._read_roles()
        self._leave_out_incomplete_rows()
        self._read_covariates()
        complete = set(self.settings.roles) <= set(self.rows)
        if complete:
            self._censor()
            cohort = Cohort(self.rows, self._description())
            self._check_fitness(cohort)
        if self.problems:
            raise TableError(*self.problems)
        self._warn(cohort)
        return cohort

    @contextmanager
    def _collecting(self) -> Iterator[None]:
        try:
            yield
        except TableError as error:
            self.problems += error.problems

    def _column(self, name: str) -> pd.Series:
        """The column's cells in the rows that are still in use."""
        return cells.tidy(self.table, name, self.settings.missing)[self.rows["reason"] == ""]

    def _leave_out(self, which: pd.Series, reason: str) -> None:
        self.rows.loc[which.index[which], "reason"] = reason

    def _select_rows(self) -> None:
        for name, operator, value in self.settings.conditions:
            if name in self.table.frame:
                with self._collecting():
                    meets = roles.meets(self.table, self._column(name), operator, value)
                    self._leave_out(~meets, f"condition {name} {operator} {value} not met")
        if (self.rows["reason"] != "").all():
            raise TableError(*self.problems, "No row meets the --where conditions.")

    def _read_roles(self) -> None:
        for role, name in self.roles.items():
            with self._collecting():
                self.rows[role] = self._read_role(role, self._column(name))
        self.problems += roles.order_problems(self.table, self.rows, self.roles)
        if "treatment" in self.rows:  # the arm of rows outside the selection, to count them
            arm = self.rows["treatment"]
            raw = cells.tidy(self.table, self.roles["treatment"]).astype("str")
            self.rows["treatment"] = arm.fillna(raw.map(arm.groupby(raw).first()))

    def _read_role(self, role: str, column: pd.Series) -> pd.Series:
        table, settings = self.table, self.settings
        if role == "treatment":
            self.indicators[role] = roles.treatment(table, column, settings.treated)
            return self.indicators[role].values
        if role == "event" or (role == "outcome" and self.family.is_binary):
            self.indicators["event"] = roles.event(table, column, settings.event_value)
            return self.indicators["event"].values
        if role == "outcome" and self.family.is_ordinal:
            return roles.ordinal(table, column, settings.levels)
        if role == "id":
            return table.frame[column.name].map(label_text, na_action="ignore").astype("str")
        if role == "cluster":
            return pd.Series(pd.factorize(column)[0], column.index).where(column.notna())
        return roles.number(table, column, role, self.family)

    def _leave_out_incomplete_rows(self) -> None:
        rows = self.rows
        for role, name in self.roles.items():
            if role in rows and role not in ("id", "lower", "upper"):
                self._leave_out(rows[role].isna() & (rows["reason"] == ""), f"{name} missing")
        if "lower" in rows and "upper" in rows:
            unknown = rows["lower"].isna() & ~np.isfinite(rows["upper"]) & (rows["reason"] == "")
            self._leave_out(unknown, f"{self.roles['lower']} and {self.roles['upper']} missing")
        if "weights" in rows:
            self._leave_out((rows["weights"] == 0) & (rows["reason"] == ""), "weight of zero")
        if "outcome" in rows and rows["outcome"].dtype == "category":
            kept = rows["outcome"].where(rows["reason"] == "")
            rows["outcome"] = kept.cat.remove_unused_categories()

    def _candidates(self) -> list[str]:
        settings = self.settings
        names = settings.names("covariates") or [
            name for name in self.table.frame if name not in settings.roles.values()
        ]
        if settings.adjust_for_cluster:
            names = list(dict.fromkeys([*names, settings.roles["cluster"]]))
        names = [n for n in names if n in self.table.frame and n not in settings.names("exclude")]
        if len(names) > MAX_COVARIATES:
            raise TableError(
                *self.problems,
                f"There are {len(names):,} covariates; the limit is {MAX_COVARIATES:,}. Choose "
                "among them with --covariates.",
            )
        return names

    def _read_covariates(self) -> None:
        found = {}
        before = len(self.problems)
        for name in self._candidates():
            column = self._column(name)
            with self._collecting():
                if reason := self._why_unused(name, column):
                    self.unused[name] = reason
                else:
                    found[COVARIATE + name] = self._covariate(name, column)
        if not found and len(self.problems) == before and (self.rows["reason"] == "").any():
            reasons = "".join(f" {name!r}: {why}." for name, why in self.unused.items())
            self.problems.append(f"No column is left to serve as a covariate.{reasons}")
        for name in [*self.settings.names("subgroups"), *filter(None, [self.settings.baseline])]:
            if name in self.table.frame and COVARIATE + name not in found:
                self.problems.append(f"{name!r} must be a covariate to be shown in the report.")
        self.rows = pd.concat([self.rows, pd.DataFrame(found, self.rows.index)], axis=1)

    def _why_unused(self, name: str, column: pd.Series) -> str | None:
        if column.count() == 0:
            return "it is empty"
        if column.nunique(dropna=False) == 1:
            return "it has one value only"
        if column.isna().mean() > self.settings.max_missing:
            return f"it is missing in {column.isna().mean():.0%} of the rows"
        if name in self.table.unnamed:
            return "it has no name"
        if name == self.roles.get("cluster"):
            return None
        values = cells.numbers_where_possible(self.table, column)
        asked_for = name in self.settings.names("covariates")
        if values.count() == column.count() and column.dtype != "category":
            counts = not asked_for and (values.dropna() % 1 == 0).all()
            column = values.dropna().astype(int) if counts and values.abs().max() < 1e18 else values
        reason = screening.non_covariates(column.to_frame(name)).get(name)
        if reason and asked_for:
            raise TableError(
                f"Column {name!r} cannot be a covariate: {reason}. If it is a measurement, store "
                "it as numbers under a name of its own (a year in place of a date, say)."
            )
        return reason

    def _covariate(self, name: str, column: pd.Series) -> pd.Series:
        is_code = screening.named_like_id(name) or name == self.roles.get("cluster")
        if is_code or name in self.settings.names("factors"):
            return cells.factor(self.table, column)
        return cells.covariate(self.table, column)

    def _censor(self) -> None:
        if (limit := self.settings.censor_at) is None:
            return
        rows = self.rows
        if "entry" in rows:
            self._leave_out((rows["entry"] >= limit) & (rows["reason"] == ""), "entry too late")
        late = (rows["time"] >= limit) & (rows["reason"] == "")
        rows.loc[late, ["time", "event"]] = [limit, 0]
        self.notes.append(f"{late.sum():,} times of {limit:g} or more were censored at {limit:g}.")

    def _description(self) -> Description:
        def named(role: str, labels: list[str]) -> str:
            text = " or ".join(labels)
            bare = all(roles.is_code(label) for label in labels)
            return f"{self.roles[role]} = {text}" if bare or role != "treatment" else text

        arms, event = self.indicators["treatment"], self.indicators.get("event")
        event_role = "event" if "event" in self.roles else "outcome"
        if event and len(event.no) > 1:
            self.notes.append(
                f"{named(event_role, event.no)} counts as no event."
                + " Competing events are censored, so the hazard ratio is cause-specific, and "
                "survival is that of a world without them." * (event_role == "event")
            )
        treated, control = named("treatment", arms.yes), named("treatment", arms.no)
        occurrence = named(event_role, event.yes) if event else None
        if names := self.settings.arm_names:
            self.notes.append(f"{names[0]} stands for {treated}, and {names[1]} for {control}.")
            treated, control = names[:2]
        if occurrence and (name := self.settings.event_name):
            self.notes.append(f"The event, {name}, is {occurrence}.")
            occurrence = name
        return Description(
            file_name=self.source,
            sha256=self.digest,
            roles=self.roles,
            treated=treated,
            control=control,
            event=occurrence,
            unused_columns=self.unused,
            adjusts_for_cluster=COVARIATE + self.roles.get("cluster", "") in self.rows,
            notes=self.notes,
            warnings=self.warnings,
            has_competing_events=event_role == "event" and bool(event and len(event.no) > 1),
        )

    def _check_fitness(self, cohort: Cohort) -> None:
        """Whether the rows in use can answer the question."""
        about, w = cohort.about, cohort.treatment
        if min(w.sum(), len(w) - w.sum()) < MIN_ROWS_PER_ARM:
            self.problems.append(
                f"Each arm needs at least {MIN_ROWS_PER_ARM} complete rows. There are {w.sum()} "
                f"with {about.treated} and {len(w) - w.sum()} with {about.control}."
            )
            return
        if cohort.events is not None and not cohort.events.any():
            self.problems.append(f"No row in use has the event ({about.event}).")
        elif isinstance(cohort.y, pd.Series) and cohort.y.nunique() < 2:
            self.problems.append(f"Outcome {self.roles['outcome']!r} has one value only.")
        if cohort.groups is not None and len(set(cohort.groups)) < MIN_CLUSTERS:
            self.problems.append(
                f"Standard errors need at least {MIN_CLUSTERS} clusters. With so few, use "
                f"{self.roles['cluster']!r} as a covariate in place of --cluster."
            )
        self._check_settings_against(cohort)
        self.problems += leaks(cohort.X, cohort.y, w)

    def _check_settings_against(self, cohort: Cohort) -> None:
        horizon, chance, w = self.settings.horizon, self.settings.propensity, cohort.treatment
        if horizon and "time" in cohort.used:
            last = cohort.used["time"].groupby(w).max().min()
            if horizon > last:
                self.problems.append(f"--horizon is past {last:g}, where one arm's follow-up ends.")
        independent = cohort.groups is None and cohort.weights is None
        if chance and independent and stats.binomtest(w.sum(), len(w), chance).pvalue < 1e-6:
            self.problems.append(f"--propensity is {chance:g}, but {w.mean():.0%} were treated.")

    def _warn(self, cohort: Cohort) -> None:
        about, w, used = cohort.about, cohort.treatment, cohort.used
        for arm, label in [(1, about.treated), (0, about.control)]:
            if cohort.events is not None and not cohort.events[w == arm].any():
                self.warnings.append(
                    f"There are no events with {label}. Ratios are penalised to keep them finite, "
                    "and say only in which direction the effect lies."
                )
        if "id" in used and about.roles["id"] != about.roles.get("cluster"):
            repeats = used["id"].dropna().duplicated().sum()
            if repeats:
                self.warnings.append(
                    f"{repeats:,} rows repeat a value of {about.roles['id']!r}. If they are the "
                    "same patients, name that column as --cluster too."
                )
        if self.family.has_rigid_baseline and "time" in used and (used["time"] == 0).any():
            self.notes.append(
                "The Weibull model takes a time of 0 as half the smallest positive time."
            )
        if cohort.groups is not None and not about.adjusts_for_cluster:
            self._warn_of_cluster_habits(cohort)
        numeric = {self.roles[role]: used[role] for role in OUTCOME_ROLES if role in used}
        for name, column in {**numeric, **dict(cohort.X.items())}.items():
            if column.dtype != "category" and (code := _stray_code(column)) is not None:
                self.warnings.append(
                    f"{name!r} has the value {code}, far from all its others. If that stands for "
                    f"a missing value, say so with --missing={code}."
                )

    def _warn_of_cluster_habits(self, cohort: Cohort) -> None:
        counts = pd.crosstab(cohort.groups, cohort.treatment)
        mixed = (counts > 0).all(axis=1).mean() > 0.5
        if mixed and stats.chi2_contingency(counts).pvalue < 0.001:
            self.warnings.append(
                f"The share treated differs by {self.roles['cluster']!r}. --cluster allows for "
                "dependence only. If outcomes differ by it too, add --adjust-for-cluster."
            )


def _stray_code(column: pd.Series) -> int | None:
    """A usual code for a missing value that lies further from the other values than they span."""
    for code in _MISSING_CODES:
        if (column == code).any() and (rest := column[column != code].dropna()).nunique() > 1:
            span = rest.max() - rest.min()
            if not rest.min() - span <= code <= rest.max() + span:
                return code
    return None
