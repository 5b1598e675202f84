"""A checked table, ready for the estimators."""

from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import cattrs
import numpy as np
import pandas as pd

from tauforest.families.registry import get_family
from tauforest.inputs.covariates import label_text
from tauforest.inputs.draft import COPIES, IS_LATER, PATIENT
from tauforest.inputs.followed import Emulation, Followed
from tauforest.inputs.screening import AS_IS, named_like_patient
from tauforest.inputs.study import Study
from tauforest.inputs.treatment import PLAIN, Treatment
from tauforest.tables.settings import OUTCOME_ROLES, Settings
from tauforest.tables.table import TableError, listing

COVARIATE = "x:"  # sets covariates apart from roles in `Cohort.rows`
FOLLOWED = "followed:"  # likewise the columns of an emulated trial's `Followed`
FURTHER = "further "  # likewise those of further outcomes, as in "further 1:time"
LACKS_OUTCOME = "lacks_outcome"  # a column of `Cohort.rows`, if some lack nothing else
IMPUTED_OUTCOME = "imputed_outcome"  # another, if the outcome of some was imputed
FIRST_COMPETING = 2  # in the column "event", where 0 is censored and 1 the event of interest


@dataclass(frozen=True)
class Further:
    """A harm of the treatment, or else a negative control."""

    name: str  # of its column, or of its event's
    is_harm: bool
    family: str

    @property
    def is_event(self) -> bool:
        """Or is it a measurement?"""
        return get_family(self.family).scale.is_ratio


@dataclass(frozen=True)
class Description:
    """What was read, in the user's own names and labels."""

    file_name: str
    sha256: str
    roles: dict[str, str]
    treated: str
    control: str
    event: str | None
    unused_columns: dict[str, str]
    adjusts_for_cluster: bool
    notes: list[str]
    warnings: list[str]
    has_competing_events: bool = False  # are several values no event, without --competing?
    column_labels: dict[str, str] = field(default_factory=dict)  # as SPSS, Stata, SAS or R has them
    # With --competing: the labels of the codes from `FIRST_COMPETING` on, the codes that each
    # competing cause's model takes, and the labels that count as censored.
    competing: list[str] = field(default_factory=list)
    causes: list[list[int]] = field(default_factory=list)
    censored: list[str] = field(default_factory=list)
    # With three or more arms: their names and their labels in the table, the control's first. A
    # dose has the names of its lower and its higher half, by which patients are described.
    arms: list[str] = field(default_factory=list)
    arm_labels: list[str] = field(default_factory=list)
    dose_unit: str | None = None  # if the table's cells say it
    # The rest is set in the cohort that stands for all imputations, and not in each one's own.
    n_imputations: int = 0
    imputed: dict[str, int] = field(default_factory=dict)  # by column, for how many rows in use
    has_original: bool = False  # if not, a value that all imputations agree on counts as recorded
    # The columns whose values in --where point to a few patients, and so are never shown.
    private_conditions: list[str] = field(default_factory=list)
    emulation: dict[str, Any] | None = None  # an `Emulation`, if the rows are patient-trials
    further: list[Further] = field(default_factory=list)  # the harms first

    def competing_labels(self, codes: list[int]) -> list[str]:
        """What the table calls these competing events."""
        return [self.competing[code - FIRST_COMPETING] for code in codes]

    def cause_name(self, codes: list[int]) -> str:
        """Such as "status = 2 or 3"."""
        return f"{self.roles['event']} = {' or '.join(self.competing_labels(codes))}"

    def codes_of(self, name: str) -> list[int]:
        """The entry of `causes` with this `cause_name`."""
        return next(codes for codes in self.causes if self.cause_name(codes) == name)


def of_arms(names: list[str]) -> dict[str, Any]:
    """The fields of a `Description` that name several arms, the control first."""
    return {"arms": names, "control": names[0], "treated": " or ".join(names[1:])}


def outcome_of(rows: pd.DataFrame) -> pd.Series | pd.DataFrame:
    """The outcome among these columns of roles. A competing event counts as censored."""
    y = rows[[role for role in OUTCOME_ROLES if role in rows]]
    if "event" in y:
        return y.assign(event=y["event"].mask(y["event"] >= FIRST_COMPETING, 0))
    if list(y) == ["outcome"]:
        return y["outcome"]
    if "outcome" in y:  # truncated, and observed exactly
        return y.rename(columns={"outcome": "lower"}).assign(upper=y["outcome"])
    return y


@dataclass(frozen=True)
class Cohort:
    """`rows` has every input row: a column per role and covariate, and the `reason`, if any, why
    the row is left out. The other attributes cover the rows in use."""

    rows: pd.DataFrame
    about: Description

    @cached_property
    def used(self) -> pd.DataFrame:
        return self.rows[self.rows["reason"] == ""]

    @cached_property
    def population(self) -> "Cohort":
        """The cohort that estimates are for. Its rows in use include those without an outcome."""
        if LACKS_OUTCOME not in self.rows:
            return self
        reason = self.rows["reason"].mask(self.rows[LACKS_OUTCOME], "")
        return replace(self, rows=self.rows.assign(reason=reason))

    @cached_property
    def recorded(self) -> "Cohort":
        """The cohort without the rows whose outcome was imputed. All imputations agree on them."""
        if IMPUTED_OUTCOME not in self.rows:
            return self
        reason = self.rows["reason"].mask(self.rows[IMPUTED_OUTCOME], "outcome imputed")
        return replace(self, rows=self.rows.assign(reason=reason))

    @cached_property
    def first_events(self) -> "Cohort":
        """The cohort with each patient's follow-up only until the first event or gap."""
        if IS_LATER not in self.rows:
            return self
        is_later = self.rows[IS_LATER] & (self.rows["reason"] == "")
        reason = self.rows["reason"].mask(is_later, "after the patient's first event, or a gap")
        return replace(self, rows=self.rows.assign(reason=reason).drop(columns=IS_LATER))

    @cached_property
    def observed(self) -> np.ndarray:
        """Which of the `population`'s rows in use have an outcome, and so are in use here too."""
        return self.population.used.index.isin(self.used.index)

    @cached_property
    def X(self) -> pd.DataFrame:
        names = [name for name in self.used if name.startswith(COVARIATE)]
        X = self.used[names].rename(columns=lambda name: name.removeprefix(COVARIATE))
        X.attrs[AS_IS] = True  # the user has answered the library's doubts already
        return X

    @cached_property
    def followed(self) -> Followed | None:
        """If the rows are those of an emulated trial."""
        if self.about.emulation is None:
            return None
        columns = self.used.filter(regex=f"^{FOLLOWED}")
        columns = columns.rename(columns=lambda name: name.removeprefix(FOLLOWED))
        return Followed.from_frame(columns, cattrs.structure(self.about.emulation, Emulation))

    @cached_property
    def y(self) -> pd.Series | pd.DataFrame:
        """The outcome, as `ModelForest.fit` takes it without a `cause`."""
        return outcome_of(self.used)

    @cached_property
    def coded_y(self) -> pd.DataFrame:
        """For times: `y`, with the codes of competing events left in."""
        return self.y.assign(event=self.used["event"])

    def y_by_cause(self, cause: Any) -> pd.Series | pd.DataFrame:
        """The outcome, as it is taken with this `cause` as the name of the event of interest."""
        if not self.about.competing:
            return self.y
        causes = {self.about.cause_name(codes): codes for codes in self.about.causes}
        names = {code: name for name, codes in causes.items() for code in codes}
        events = self.used["event"].map({0: "censored", 1: cause} | names)
        # Only a row without an outcome, or with an imputed one, can have a cause that has no model.
        labels = ["censored", cause, *causes]
        return self.y.assign(event=pd.Categorical(events.fillna(labels[-1]), labels))

    def of_causes(self, codes: list[int]) -> "Cohort":
        """The same patients, with these codes as the event, and all other events as competing."""
        event = self.rows["event"]
        event = event.mask(event > 0, np.where(event.isin(codes), 1, FIRST_COMPETING))
        about = replace(self.about, competing=["other"], causes=[[FIRST_COMPETING]])
        return replace(self, rows=self.rows.assign(event=event), about=about)

    @property
    def competing_codes(self) -> list[int]:
        """The codes of all competing events."""
        return [code for code, _ in enumerate(self.about.competing, FIRST_COMPETING)]

    @property
    def treatment(self) -> np.ndarray:
        """Each row's arm, of which the control is 0; or its half of the doses."""
        return self.used["treatment"].to_numpy(int)

    @property
    def dose(self) -> np.ndarray | None:
        return self._optional("dose")

    @property
    def has_several_arms(self) -> bool:
        return len(self.about.arms) > 2

    @property
    def arms(self) -> dict[int, str]:
        """The name of each value of `treatment`, in the order in which they are shown."""
        return dict(enumerate(self.about.arms)) or {1: self.about.treated, 0: self.about.control}

    @property
    def given(self) -> Treatment:
        """The treatment, as the estimators take it. Labels that are all numbers become numbers."""
        if self.dose is not None:
            return Treatment.read(None, len(self.dose), dose=self.dose)
        texts = self.about.arm_labels
        numbers = pd.to_numeric(texts, errors="coerce").tolist()
        labels = numbers if list(map(label_text, numbers)) == texts else texts
        return Treatment(self.treatment, labels or PLAIN)

    @property
    def weights(self) -> np.ndarray | None:
        return self._optional("weights")

    @property
    def groups(self) -> np.ndarray | None:
        return self._optional("cluster")

    @cached_property
    def patients(self) -> np.ndarray:
        """Which patient each row in use is, counting from 0. A row without an id is one patient."""
        if PATIENT in self.used:
            return pd.factorize(self.used[PATIENT])[0]
        # Cohorts from earlier releases lack that column. An id holds only within its cluster.
        cluster = self.about.roles.get("cluster", "")
        are_patients = cluster == COPIES or named_like_patient(cluster)
        if not are_patients and "id" not in self.used:
            return np.arange(len(self.used))
        keys = self.used.filter(["cluster"] if are_patients else ["cluster", "id"])
        codes = keys.groupby(list(keys)).ngroup().to_numpy(float)
        return pd.factorize(np.where(np.isnan(codes), -1.0 - np.arange(len(codes)), codes))[0]

    @property
    def exposure(self) -> np.ndarray | None:
        return self._optional("exposure")

    @property
    def events(self) -> np.ndarray | None:
        """Which rows had the event, where the outcome is one."""
        if self.about.event is None:
            return None
        return self.used["event" if "event" in self.used else "outcome"].to_numpy() == 1

    def study(self, family: str, link: str | None = None) -> Study:
        """The rows in use, ready to fit. `prepare` has screened them, so that is not repeated."""
        cause = self.about.event if self.about.competing else None
        given = family, link, self.weights, self.groups, self.exposure
        y, is_later = self.y_by_cause(cause), self._optional(IS_LATER)
        more: dict[str, Any] = {"is_later": is_later, "strata": self._optional("strata")}
        study = Study.build(self.X, y, self.given, *given, cause=cause, **more)
        if self.followed is None:
            return study
        return study.following(self.followed, self.used["event"].to_numpy(int))

    def named(self, settings: Settings) -> "Cohort":
        """The same under the settings' names for the arms and the event.

        A stored cohort has the table's own labels, so that a new name refits no forest.
        """
        about = self.about
        if settings.arm_names and len(settings.arm_names) != len(self.arms):
            order = listing(
                [*about.arms[1:], about.control] if about.arms else self.arms.values(), 10
            )
            raise TableError(f"--arm-names needs a name for each of {order}, in that order.")
        if settings.arm_names and self.has_several_arms:
            arms = [settings.arm_names[-1], *settings.arm_names[:-1]]
            note = "; ".join(map("{} stands for {}".format, arms, about.arms)) + "."
            about = replace(about, **of_arms(arms), notes=[*about.notes, note])
        elif settings.arm_names:
            treated, control = settings.arm_names
            note = f"{treated} stands for {about.treated}, and {control} for {about.control}."
            about = replace(about, treated=treated, control=control, notes=[*about.notes, note])
        if settings.event_name and about.event:
            note = f"The event, {settings.event_name}, is {about.event}."
            about = replace(about, event=settings.event_name, notes=[*about.notes, note])
        return replace(self, about=about)

    def save(self, path: str | Path) -> None:
        rows = self.rows.copy(deep=False)
        rows.attrs = asdict(self.about)
        rows.to_parquet(path)

    @classmethod
    def load(cls, path: str | Path) -> "Cohort":
        rows = pd.read_parquet(path)
        about: dict[str, Any] = rows.attrs
        rows.attrs = {}
        # Early files say only in a note that events compete.
        competing = any("Competing events" in note for note in about["notes"])
        about.setdefault("has_competing_events", competing)
        about["further"] = [Further(**each) for each in about.get("further", [])]
        return cls(rows, Description(**about))

    def _optional(self, role: str) -> np.ndarray | None:
        return self.used[role].to_numpy() if role in self.used else None
