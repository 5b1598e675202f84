"""The library's way to the guards: a draft from the arguments of `fit`."""

import warnings
from collections.abc import Iterable

import numpy as np
import pandas as pd
from pandas.api import types

from tauforest import checks
from tauforest.checks import Column, Flags, Floats, Integers, Label, Table
from tauforest.errors import DataWarning
from tauforest.families.causes import of_any_cause, of_one_cause
from tauforest.families.censoring import as_columns
from tauforest.inputs import classes, codes, doses, guards, screening, spelling
from tauforest.inputs.clusters import read_clusters
from tauforest.inputs.covariates import GROUPS, STRATA, as_frame, label_text
from tauforest.inputs.draft import COPIES, IS_LATER, Draft, Remedies
from tauforest.inputs.problems import TableError
from tauforest.inputs.rows import as_floats, codes_of, with_gaps_alone
from tauforest.inputs.treatment import Treatment

_AS_IS = f"X.attrs[{screening.AS_IS!r}]"
_VOUCH = f"set {_AS_IS} = [{{}}] on a DataFrame"
_POOL = "fit each apart and use tauforest.pool"


class ArrayDraft(Draft):
    """The arguments of `fit`. Every row keeps its place: one that is left out loses its weight.

    `observed` flags the rows whose outcome is their own, by default all.
    """

    remedies = Remedies(
        as_is=_AS_IS,
        vouch=_VOUCH,
        vouch_for_it=_VOUCH,
        exclude_it="drop it from X",
        exclude_later=f"{screening.LEAVE_OUT}.",
        no_trial="give no propensity",
        select="keep the rows with one of its values",
        entry="give their starts as the column 'entry' of y",
        patient="give the patients' ids as groups",
        cluster="give it as groups",
        pool=_POOL,
        pool_by=_POOL,
        emulate="give a trial=TargetTrial(), and the patients' ids as the column 'id' of y",
        emulate_from="give it as the column 'treatment_time' of y, in place of treatment",
        leave_unadjusted=f"set {_AS_IS} = True on a DataFrame",
    )

    def __init__(
        self,
        X: Table,
        y: Column | Table | None,
        treatment: Treatment,
        weight: Floats,
        groups: Column | None = None,
        cause: Label | None = None,
        observed: Flags | None = None,
        strata: pd.Series | None = None,
    ) -> None:
        self.X, self.y, self.treatment, self.weight = X, y, treatment, weight
        self.is_trusted, n = screening.is_vouched_for(X), weight.size
        cells = as_frame(X).set_axis(pd.RangeIndex(1, n + 1))
        cells.attrs, self.candidates = {}, list(cells)
        roles, values = {"weights": "sample_weight"}, outcome_columns(y, n, cause)
        if observed is not None:
            values = {role: np.where(observed, x, np.nan) for role, x in values.items()}
        values |= {"treatment": treatment.arm.astype(float), "weights": weight}
        if treatment.dose is not None:
            roles["dose"], values["dose"] = "dose", treatment.dose.values
        if groups is not None:
            name, labels = getattr(groups, "name", None), checks.column(groups, "groups", n)
            if not self.is_trusted:
                spelling.refuse_variants(labels.dropna().unique(), "groups")
            roles["cluster"] = name if isinstance(name, str) and name not in cells else GROUPS
            values["cluster"] = read_clusters(labels, n).astype(float)
            cells[roles["cluster"]] = labels.set_axis(cells.index)
        if strata is not None:
            roles["strata"], values["strata"] = STRATA, codes_of(strata).astype(float)
            cells[STRATA] = strata.set_axis(cells.index)
        vouched = {name for name in [*cells, *values, GROUPS] if screening.is_vouched_for(X, name)}
        super().__init__(cells, roles, vouched)
        self.rows = pd.DataFrame({"reason": "", **values}, cells.index)
        self.leave_out(self.rows["weights"] == 0, "sampling weight of zero")
        self.has_outcome = self.has_outcome if observed is None else observed
        self.baseline: Integers | None = None  # each row's first interval, if any were joined
        self.factors: list[str] = []
        self.notes: list[str] = []

    def check(self, chosen: Iterable[guards.Guard] = guards.GUARDS) -> None:
        """Applies the guards. Changes are announced in DataWarnings, and problems are raised."""
        try:
            guards.apply(self, chosen)
            self._stand_in_for_strays()
        finally:
            self.announce()
        if self.problems:
            raise TableError(*self.problems)

    def announce(self) -> None:
        """A DataWarning for each change that was made."""
        self.notes += [f"Column {n!r} is left out: {why}." for n, why in self.unused.items()]
        for sentence in self.notes:
            warnings.warn(sentence, DataWarning, stacklevel=5)

    def note(self, sentence: str) -> None:
        self.notes.append(f"{sentence} {_AS_IS} = True on a DataFrame prevents this.")

    def factor(self, name: str) -> pd.Series:
        self.factors.append(name)
        return self.cells[name][self.in_use].astype("category")

    def join(self, baseline: Integers, end: Integers) -> None:
        super().join(baseline, end)
        y, self.baseline = pd.DataFrame(self.y), baseline
        self.y = y.iloc[end].set_axis(y.index).assign(entry=y["entry"].to_numpy())

    def adjust_for_clusters(self) -> None:
        """The groups may be in X already, under any name."""
        cluster = self.everyone().cluster
        factors = [c for _, c in self.covariates.items() if c.dtype.kind not in "biufm"]
        if not any((codes_of(column) == cluster).all() for column in factors):
            self.cells[GROUPS] = self.cells[self.roles["cluster"]]
            self.covariates[GROUPS] = self.factor(GROUPS)
            self.note(
                f"Treatment varies within the groups, so they are adjusted for, as {GROUPS!r}."
            )

    def read_covariates(self) -> pd.DataFrame:
        rows, names = self.everyone(), self.candidates
        if not self.has_own_clusters:
            names = [name for name in names if name != self.roles.get("cluster")]
        frame, faulty = rows.of(self.cells[names]), []
        for name, column in frame.items():
            if isinstance(self.X, pd.DataFrame):  # an array loses no columns
                if why := screening.why_no_covariate(name, column, name in self.vouched):
                    self.unused[name] = why
                    continue
                if len(text := classes.text_among_numbers(column)):
                    faulty.append(name)
                    self.problems.append(
                        f"Column {name!r} holds numbers, but has {text.iloc[0]!r} in row "
                        f"{text.index[0]} (counting from 1). Put a number or NaN there, or make "
                        "the column categorical."
                    )
            if column.dtype.kind in "iuf" and name not in self.vouched:
                self._refuse_codes(name, f"Column {name!r}", as_floats(column))
        for role in rows.result.keys() - self.vouched:
            self._refuse_codes(role, f"y ({role})", rows.result[role], role != "outcome")
        return frame.drop(columns=[*self.unused, *faulty]) if self.unused or faulty else frame

    def _refuse_codes(self, name: str, title: str, x: Floats, may_be_capped: bool = False) -> None:
        if (strays := codes.stray_codes(x, may_be_capped)) and not codes.are_named_labels(name, x):
            self.problems.append(
                f"{title} has {' and '.join(map(label_text, strays))} in {np.isin(x, strays).sum()}"
                " rows, apart from its other values. If that means missing, make it NaN in X, and "
                f"drop the rows where it is in y. If it is real, {self.remedies.vouching(name)}."
            )

    def _stand_in_for_strays(self) -> None:
        """A row with a stray dose takes the nearest other dose."""
        if self.treatment.dose is None:
            return
        given, used = self.treatment.dose.values, self.weight > 0
        is_stray = self.rows["reason"].str.endswith(doses.STRAY).to_numpy()
        if is_stray.any():
            low, high = given[used & ~is_stray].min(), given[used & ~is_stray].max()
            self.treatment = Treatment.read(None, given.size, dose=given.clip(low, high))
            self.notes.append(
                f"Doses far outside the others' range, {low:g} to {high:g}, would decide the slope "
                f"alone. Their rows get no weight: {is_stray.sum()} of {used.sum():,}."
            )

    @property
    def checked_X(self) -> Table:
        """The covariates of all rows."""
        names = list(self.covariates)
        if names == self.candidates and not self.factors and self.baseline is None:
            return self.X  # an array is quicker to encode
        return self.cells[names].astype(dict.fromkeys(self.factors, "category"))

    @property
    def groups(self) -> Integers | None:
        """The clusters of all rows. An interval that was joined stays with its patient."""
        name = self.roles.get("cluster")
        if name is None:
            return self.baseline
        if name != COPIES:
            return with_gaps_alone(self.cells[name])
        copies = with_gaps_alone(self.rows["cluster"])
        return copies if self.baseline is None else copies[self.baseline]

    @property
    def changes(self) -> dict[str, np.ndarray | None]:
        """The other arguments of `Study.build` that the guards have a say in."""
        changes = {"groups": self.groups}
        if self.in_use.sum() < np.count_nonzero(self.weight):
            changes["sample_weight"] = self.weight * self.in_use.to_numpy()
        if IS_LATER in self.rows:
            changes["is_later"] = self.rows[IS_LATER].to_numpy()
        return changes


def screen_covariates(
    X: Table, y: Column | Table, treatment: Column, cluster: Integers | None = None
) -> Table:
    """Further covariates for a study's rows, after the guards on covariates. Raises InputError."""
    n = len(as_frame(X := checks.as_pandas(X)))
    draft = ArrayDraft(X, as_columns(y), Treatment.read(treatment, n), np.ones(n), cluster)
    draft.check(guards.OF_COVARIATES)
    return draft.checked_X


def outcome_columns(
    y: Column | Table | None, n: int, cause: Label | None = None
) -> dict[str, Floats]:
    """The outcome's columns as `Draft.rows` has them. None of them if `y` does not have n rows."""
    if not isinstance(y, pd.DataFrame):
        fits = y is not None and np.ndim(y) == 1 and len(y) == n
        return {"outcome": as_floats(pd.Series(y))} if fits else {}
    if cause is not None:
        y = y.assign(event=2 * of_any_cause(y, cause)["event"] - of_one_cause(y, cause)["event"])
    if len(y) != n or y.empty:
        return {}
    if "event" in y and not types.is_numeric_dtype(y["event"]):
        words = y["event"].astype(str).str.strip().str.lower()
        y = y.assign(event=words.isin(["1", "1.0", "yes", "true"]))
    columns = {r: as_floats(y[r]) for r in ("time", "event", "lower", "upper") if r in y}
    if "event" in y and "entry" in y:
        columns["entry"] = checks.numbers(y["entry"], "entry", n, open_ended=True)
    return columns or {"outcome": as_floats(y.iloc[:, 0])}
