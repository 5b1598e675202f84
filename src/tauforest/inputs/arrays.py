"""The rules on patients, follow-up and clusters, applied to the arguments of `fit`."""

import warnings
from typing import Any

import numpy as np
import pandas as pd

from tauforest import checks
from tauforest.checks import Flags, Floats, Integers
from tauforest.errors import DataWarning, InputError
from tauforest.families.causes import of_any_cause
from tauforest.inputs import grouping, repeats, screening, spelling, stacked
from tauforest.inputs.clusters import read_clusters
from tauforest.inputs.covariates import GROUPS, as_frame
from tauforest.inputs.follow_up import Spells, find_spells
from tauforest.inputs.immortal_time import refuse_start_of_treatment
from tauforest.inputs.leaks import outcome_columns
from tauforest.inputs.long_tables import refuse_long_table
from tauforest.inputs.rows import Remedies, Rows, codes_of
from tauforest.inputs.treatment import Treatment

_AS_IS = f"X.attrs[{screening.AS_IS!r}]"
REMEDIES = Remedies(
    vouch=f"set {_AS_IS} = [{{}}] on a DataFrame",
    select="keep the rows with one of its values",
    entry="give their starts as the column 'entry' of y",
    patient="give the patients' ids as groups",
    pool="fit each apart and use tauforest.pool",
    leave_unadjusted=f"set {_AS_IS} = True on a DataFrame",
)


class Arrays:
    """The arguments of `fit`. The methods change them, and announce that in a DataWarning.

    `observed` flags the rows whose outcome is their own, by default all.
    """

    def __init__(
        self,
        X: Any,
        y: Any,
        treatment: Treatment,
        weight: Floats,
        groups: Any,
        cause: Any,
        observed: Flags | None,
    ) -> None:
        self.X, self.y, self.treatment, self.weight = X, y, treatment, weight
        self.cause, self.counted = cause, (weight > 0) & (observed is None or observed)
        self.is_later: Flags | None = None  # see `Sample`
        frame, n = as_frame(X), len(weight)
        self.vouched = [
            name for name in [*frame, "time", "entry"] if screening.is_vouched_for(X, name)
        ]
        names = [name for name in frame if name not in self.vouched]
        ids = {name: frame[name] for name in names if screening.is_id(name, frame[name])}
        self.cluster: Integers | None = None
        self.cluster_name, self.has_groups = "groups", groups is not None
        if groups is not None:
            name, groups = str(getattr(groups, "name", "")), checks.column(groups, "groups", n)
            spelling.refuse_variants(groups.dropna().unique(), "groups")
            self.cluster = read_clusters(groups, n)
            ids |= {name: groups} if screening.named_like_patient(name) else {}
        elif repeated := repeats.widest_clusters(ids):
            self.cluster_name, self.cluster = repeated
            _announce(f"Rows that share a value of {repeated[0]!r} are taken as one cluster.")
        self.by_id = grouping.patients_by_id(ids)
        self.patient = grouping.within_clusters(self.by_id, self.cluster)

    def join_intervals(self, is_trial: bool) -> bool:
        """A spell's first row takes its whole time and its event. The others get no weight.

        Returns whether the rows are intervals.
        """
        rows, places = self._rows(), np.flatnonzero(self.counted)
        if not is_trial:  # where the lot is drawn at time 0
            refuse_start_of_treatment(rows)
        others = [codes[places] for codes in (self.by_id, self.cluster) if codes is not None]
        spells = find_spells(rows, None if self.patient is None else self.patient[places], others)
        if spells is None:
            return False
        self._join(spells, places)
        _announce(
            f"The rows are intervals of {np.unique(spells.patient).size:,} patients' follow-up. "
            "They are joined up to each event or gap, and take the covariates of the first."
            + " Absolute effects concern the first event."
            * (self.is_later is not None)
        )
        return True

    def _join(self, spells: Spells, places: Integers) -> None:
        baseline, end = np.arange(self.weight.size), np.arange(self.weight.size)
        baseline[places], end[places] = places[spells.baseline], places[spells.end]
        if isinstance(self.X, pd.DataFrame):
            self.X = self.X.iloc[baseline].set_axis(self.X.index)
        else:
            self.X = np.asarray(self.X)[baseline]
        self.y = self.y.iloc[end].set_axis(self.y.index).assign(entry=self.y["entry"].to_numpy())
        self.cluster = None if self.cluster is None else codes_of(self.cluster[baseline])
        self.patient = codes_of(baseline)
        self.weight = self.weight.copy()
        self.weight[places[spells.is_joined]] = 0
        self.counted = self.counted & (self.weight > 0)
        if spells.is_later.any():
            self.is_later = np.isin(np.arange(self.weight.size), places[spells.is_later])

    def covariates(self, kept: Any, y: Any) -> Any:
        """The covariates to fit with. `kept` is what screening has left of X. `y` has one cause."""
        frame, arm = as_frame(kept), self.treatment.arm
        outcome, dtypes = outcome_columns(y, len(arm)), frame.dtypes
        are_copies = self.cluster is None and self._cluster_copies(frame, outcome)
        if not self.has_groups:
            frame = frame.drop(columns=self.cluster_name, errors="ignore")
        self._refuse_repeats(frame, outcome, are_copies)
        for name in grouping.labels_of_clusters(dict(frame), arm, self.cluster):
            frame = frame.drop(columns=name)
            _announce(f"Column {name!r} is left out: {screening.IDENTIFIER}.")
        numbers = {
            name: column.to_numpy(float, na_value=np.nan)
            for name, column in frame.items()
            if column.dtype.kind in "iuf" and name not in self.vouched
        }
        for name, why in grouping.numbered_labels(numbers, arm, outcome, self.cluster).items():
            frame[name] = frame[name].astype("category")
            _announce(f"Column {name!r} is taken as a factor, since {why}.")
        if (cluster := self.cluster) is not None and not are_copies:
            factors = [column for _, column in frame.items() if column.dtype.kind not in "biufm"]
            is_factor = any((codes_of(column) == cluster).all() for column in factors)
            if not is_factor and grouping.is_confounder(cluster, arm, outcome, self.patient):
                grouping.check_adjustable(self.cluster_name, cluster, REMEDIES)
                frame[GROUPS] = pd.Categorical(cluster)
                _announce(
                    f"Treatment varies within the groups, so they are adjusted for, as {GROUPS!r}."
                )
        return kept if frame.dtypes.equals(dtypes) else frame  # an array is quicker to encode

    def _cluster_copies(self, frame: pd.DataFrame, outcome: dict[str, Floats]) -> bool:
        treated, _ = repeats.arm_indicators(self.treatment.arm)
        copies = repeats.clusters_of_copies([*dict(frame).values(), *outcome.values()], treated)
        if copies is not None:
            self.cluster = self.patient = copies
            _announce("Many rows are copies of others. Each set is taken as a cluster.")
        return copies is not None

    def _refuse_repeats(
        self, frame: pd.DataFrame, outcome: dict[str, Floats], are_copies: bool
    ) -> None:
        for name in filter(stacked.named_like_imputation, frame):
            if name not in self.vouched and stacked.stacks_imputations(name, frame[name]):
                raise InputError(stacked.refusal(f"{name!r} numbers them", [name], REMEDIES))
        patient = None if self.has_groups else self.cluster  # the user's own are not doubted
        names = stacked.seem_imputed(dict(frame), outcome, self.treatment.arm, patient)
        if names := [name for name in names if not screening.is_vouched_for(self.X, name)]:
            raise InputError(stacked.refusal(stacked.differing(names), names, REMEDIES))
        if (unit := self.cluster if self.patient is None else self.patient) is not None:
            refuse_long_table(self._rows(), codes_of(unit[self.counted]), list(frame), are_copies)

    def _rows(self) -> Rows:
        counted, dose = self.counted, self.treatment.dose
        y = self.y if self.cause is None else of_any_cause(self.y, self.cause)
        outcome = outcome_columns(y, counted.size)
        if "event" in outcome and "entry" in y:
            outcome["entry"] = checks.numbers(y["entry"], "entry", counted.size, open_ended=True)
        cells = as_frame(self.X).set_axis(pd.RangeIndex(1, counted.size + 1))
        cells = cells if counted.all() else cells[counted]
        return Rows(
            cells=cells,
            read=lambda name: cells[name],
            treatment=(self.treatment.arm if dose is None else self.treatment.treated)[counted],
            outcome={role: values[counted] for role, values in outcome.items()},
            weight=self.weight[counted],
            names={"weights": "sample_weight"} | ({} if dose is None else {"dose": "dose"}),
            vouched=self.vouched,
            remedies=REMEDIES,
        )


def _announce(sentence: str) -> None:
    advice = f"{_AS_IS} = True on a DataFrame prevents this."
    warnings.warn(f"{sentence} {advice}", DataWarning, stacklevel=5)
