"""From settings and a table to a cohort. Every problem is found before anything is fitted."""

import hashlib
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from tauforest import checks
from tauforest.dag.digest import file_digest
from tauforest.families.registry import get_family
from tauforest.inputs import guards
from tauforest.inputs.strata import units_within
from tauforest.tables import (
    causes,
    cells,
    conditions,
    dates,
    doses,
    fitness,
    further,
    indicators,
    labels,
    losses,
    roles,
    trials,
)
from tauforest.tables.cohort import COVARIATE, LACKS_OUTCOME, Cohort, Description, Further, of_arms
from tauforest.tables.draft import TableDraft
from tauforest.tables.read import from_frame, read_table
from tauforest.tables.settings import OUTCOME_ROLES, Settings
from tauforest.tables.table import Table, TableError, check_size, room_for_histories


def prepare(settings: Settings, frame: checks.Table | None = None, n_threads: int = 1) -> Cohort:
    """Reads and checks the table. Raises one TableError with all the problems.

    `frame`, a data frame of pandas, polars or the like, takes the place of `settings.file`.
    """
    with room_for_histories(settings.may_emulate):
        table, name, digest = read_source(settings, frame)
    preparation = Preparation(table, settings)
    del table  # so that a long one can be freed as soon as it has been read
    return preparation.cohort(name, digest, n_threads=n_threads)


def read_source(settings: Settings, frame: checks.Table | None = None) -> tuple[Table, str, str]:
    """The table, what to call it, and its SHA-256 hash."""
    settings.check()
    if frame is not None:
        table = from_frame(frame, settings.decimal)
        hashes = pd.util.hash_pandas_object(table.frame).to_numpy().tobytes()
        digest = hashlib.sha256(repr(list(table.frame)).encode() + hashes).hexdigest()
        return table, "a data frame", digest
    if not settings.file:
        raise TableError("There is no table to analyse: give a file or a data frame.")
    table = read_table(
        settings.file,
        settings.columns(),
        sheet=settings.sheet,
        encoding=settings.encoding,
        decimal=settings.decimal,
    )
    return table, Path(settings.file).name, file_digest(settings.file)


def prepare_table(table: Table, settings: Settings, n_threads: int = 1) -> Cohort:
    """`prepare`, where `settings.file` has been read already."""
    name, digest = Path(settings.file).name, file_digest(settings.file)
    return Preparation(table, settings).cohort(name, digest, n_threads=n_threads)


class Preparation(TableDraft):
    """The steps from a table to a cohort."""

    def __init__(self, table: Table, settings: Settings) -> None:
        super().__init__(table, settings)
        self.family = get_family(settings.family, settings.link)
        self.event: indicators.Indicator | None = None
        self.competing: list[str] = []
        self.private_conditions: list[str] = []
        self.further: list[Further] = []
        self.events_may_compete = False
        self.treatment: indicators.Indicator | indicators.Arms | doses.Doses

    def cohort(self, source: str, digest: str, *, n_threads: int = 1) -> Cohort:
        self.private_conditions = conditions.select_rows(self)
        self._tell_units_apart()
        self._read_roles()
        self.further = further.read(self)
        gaps = self._leave_out_incomplete_rows()
        self.is_complete = set(self.settings.roles) - {"start"} <= set(self.rows)
        if self.is_complete:
            self._censor()
        if trials.needs_a_trial(self):
            for reason, lacking in gaps.items():
                self.leave_out(lacking, reason)
            histories = trials.read_histories(self)
            cohort = trials.trial_cohort(
                self, histories, self._description(source, digest), n_threads
            )
            self.problems += self._unknown_covariates(cohort.X)
            self.problems += fitness.problems(cohort, self.settings)
        else:
            check_size(*self.table.frame.shape)
            guards.apply(self)
            self._set_aside(gaps)
            self._add_covariates()
            if self.is_complete:
                cohort = Cohort(self.rows, self._description(source, digest))
                self.problems += fitness.problems(cohort, self.settings)
        if self.problems:
            raise TableError(*self.problems)
        cohort.about.warnings.extend(fitness.warnings(cohort))
        return cohort

    def _tell_units_apart(self) -> None:
        """Those of a survey that numbers them anew in each stratum."""
        if not {"cluster", "strata"} <= set(self.roles):
            return
        strata, clusters = (self.tidy(self.roles[role]) for role in ("strata", "cluster"))
        if (units := units_within(strata, clusters)) is not clusters:
            self.table.frame = self.cells = self.cells.assign(**{self.roles["cluster"]: units})
            self.note(f"{clusters.name!r} numbers the clusters within each {strata.name!r}.")

    def _read_roles(self) -> None:
        has_spans = "start" in self.roles or self._has_dated_intervals()
        spans = ("start", *roles.TIME_ROLES) if self.settings.start or has_spans else ()
        for role, name in self.roles.items():
            if role not in spans:
                with self.collecting():
                    self.rows[role] = self._read_role(role, self.column(name))
        if has_spans:
            with self.collecting():
                self._read_spans()
        self.problems += roles.order_problems(self.table, self.rows, self.roles)
        self.problems += losses.problems(self.table, self.rows[self.in_use], self.roles)
        if "treatment" in self.rows and not self.in_use.all():  # to count the other rows by arm
            arm = self.rows["treatment"]
            raw = cells.tidy(self.table, self.roles["treatment"]).astype("str")
            self.rows["treatment"] = arm.fillna(raw.map(arm.groupby(raw).first()))

    def _read_role(self, role: str, column: pd.Series) -> pd.Series:
        table, settings = self.table, self.settings
        if role == "treatment":
            self.treatment = indicators.treatment(table, column, settings.treated, settings.control)
            return self.treatment.values
        if role == "dose":
            self.treatment = doses.read(table, column)
            return self.treatment.values
        if role == "eligible":
            return indicators.yes_or_no(table, column)
        if role == "event" and settings.competing:
            self.event, self.competing = causes.read(table, column, settings)
            return self.event.values
        if role == "event" or (role == "outcome" and self.family.is_binary):
            event = indicators.event(table, column, settings.event_values, role == "event")
            self.event = event
            if role == "event" and (len(event.no) > 1 or settings.censored):
                self.events_may_compete = bool(causes.undeclared(table, column, event, settings))
            return event.values
        if role == "outcome" and self.family.is_ordinal:
            return indicators.ordinal(table, column, settings.levels)
        if role == "id":
            return labels.as_typed(table.frame[column.name])
        if role in ("cluster", "strata"):
            labels.refuse_lost_digits(column)
            codes = pd.factorize(labels.read(table, column))[0]
            return pd.Series(codes, column.index).where(column.notna())
        return roles.number(table, column, role, self.family)

    def _has_dated_intervals(self) -> bool:
        if self.settings.start or not {"id", "entry"} <= set(self.roles):
            return False
        return dates.holds_dates(self.tidy(self.roles["entry"]))

    def _read_spans(self) -> None:
        """The times, as what has passed since the column of --start, or the patient's first row."""
        table, form = self.table, self.settings.date_format
        ends = {r: self.column(self.roles[r]) for r in roles.TIME_ROLES if r in self.roles}
        if name := self.roles.get("start"):
            spans = roles.since_start(table, start := self.column(name), ends, form)
            self.leave_out(start.isna(), f"{name} missing")
            table.note(f"Times count from {name!r}; those between two dates are in days.")
        else:
            spans = roles.since_first_entry(table, self.column(self.roles["id"]), ends, form)
            table.note(f"Times are in days since each patient's first {self.roles['entry']!r}.")
        for role, values in spans.items():
            self.rows[role] = values

    def _leave_out_incomplete_rows(self) -> dict[str, pd.Series]:
        """Returns the rows that lack their outcome, by reason. Those stay in for now."""
        rows, gaps = self.rows, {}
        for role, name in self.roles.items():
            if role not in rows or role in ("id", "lower", "upper", "treatment_time"):
                continue
            if role in (*OUTCOME_ROLES, "exposure"):
                gaps[f"{name} missing"] = rows[role].isna()
            else:
                self.leave_out(rows[role].isna(), f"{name} missing")
        if "lower" in rows and "upper" in rows:
            unknown = rows["lower"].isna() & ~np.isfinite(rows["upper"])
            gaps[f"{self.roles['lower']} and {self.roles['upper']} missing"] = unknown
        if "weights" in rows:
            self.leave_out(rows["weights"] == 0, "sampling weight of zero")
        if "outcome" in rows and rows["outcome"].dtype == "category":
            rows["outcome"] = rows["outcome"].where(self.in_use).cat.remove_unused_categories()
        for lacking in gaps.values():
            self.has_outcome &= ~lacking.to_numpy()
        return gaps

    def _set_aside(self, gaps: dict[str, pd.Series]) -> None:
        """Leave out the rows without an outcome, now that their covariates have been read."""
        population = self.in_use.copy()
        for reason, which in gaps.items():
            self.leave_out(which, reason)
        if (lacking := population & ~self.in_use).any():
            self.rows[LACKS_OUTCOME] = lacking
            self.table.note(
                "Rows without an outcome are allowed for by weighting the others. That assumes "
                "that outcomes are missing at random, given the arm and the covariates."
            )

    def _censor(self) -> None:
        rows, limit = self.rows, self.settings.censor_at
        if limit is not None:
            if "entry" in rows:
                self.leave_out(rows["entry"] >= limit, "entry too late")
            late = (rows["time"] >= limit) & self.in_use
            rows.loc[late, ["time", "event"]] = [limit, 0]
            if "treatment_time" in rows:
                rows["treatment_time"] = rows["treatment_time"].mask(
                    rows["treatment_time"] >= limit
                )
            self.table.note(
                f"{late.sum():,} times of {limit:g} or more were censored at {limit:g}."
            )
        if (
            self.family.has_rigid_baseline
            and "time" in rows
            and 0 in rows["time"][self.in_use].values
        ):
            self.table.note(
                "The Weibull model takes a time of 0 as half the smallest positive time."
            )

    def _unknown_covariates(self, X: pd.DataFrame) -> list[str]:
        shown = [*self.settings.names("subgroups"), *filter(None, [self.settings.baseline])]
        unknown = [name for name in shown if name in self.table.frame and name not in X]
        return [f"{name!r} must be a covariate to be shown in the report." for name in unknown]

    def _add_covariates(self) -> None:
        self.problems += self._unknown_covariates(self.covariates)
        for name, column in self.covariates.items():
            if column.hasnans and (count := self.table.frame[name].isin(["#N/A"]).sum()):
                self.table.note(f"{count:,} cells of {name!r} hold #N/A, and count as missing.")
        self.rows = self.rows.join(self.covariates.add_prefix(COVARIATE))

    def _named(self, role: str, values: list[str]) -> str:
        text = " or ".join(values)
        bare = all(indicators.is_code(label) for label in values)
        return f"{self.roles[role]} = {text}" if bare or role != "treatment" else text

    def _about_the_treatment(self) -> dict[str, Any]:
        if "treatment_time" in self.roles:
            return {"treated": "treated", "control": "untreated"}
        treatment = self.treatment
        if isinstance(treatment, doses.Doses):
            names = {"treated": "a higher dose", "control": "a lower dose"}
            return names | {"arms": doses.HALVES, "dose_unit": treatment.unit}
        if isinstance(treatment, indicators.Arms):
            arms = [self._named("treatment", [label]) for label in treatment.labels]
            return of_arms(arms) | {"arm_labels": treatment.labels}
        treated, control = (
            self._named("treatment", side) for side in (treatment.yes, treatment.no)
        )
        return {"treated": treated, "control": control}

    def _description(self, source: str, digest: str) -> Description:
        table, named, event = self.table, self._named, self.event
        event_role = "event" if "event" in self.roles else "outcome"
        has_several = bool(event and len(event.no) > 1) and not self.competing
        competing, used = has_several and self.events_may_compete, self.rows[self.in_use]
        has_arms = "treatment" in used
        if event and has_several:
            consequence = (
                " Competing events are censored, so the hazard ratio is cause-specific, and "
                "there are no absolute effects. For those, say which compete with --competing, "
                "or if none does, name them all in --censored."
            )
            counted = f"{named(event_role, event.no)} counts as no event."
            table.note(counted + consequence if competing else counted)
        occurrence = named(event_role, event.yes) if event else None
        return Description(
            file_name=source,
            sha256=digest,
            roles=self.roles,
            **self._about_the_treatment(),
            event=occurrence,
            unused_columns=self.unused,
            adjusts_for_cluster=COVARIATE + self.roles.get("cluster", "") in self.rows,
            notes=table.notes,
            warnings=[],
            has_competing_events=competing,
            private_conditions=self.private_conditions,
            competing=self.competing,
            causes=causes.modelled(used["event"], used["treatment"])
            if self.competing and has_arms
            else [],
            censored=event.no if event and self.competing else [],
            further=self.further,
            column_labels=self.labels_of(self.covariates),
        )
