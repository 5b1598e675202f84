"""The library's way to patients' histories: from the arguments of `fit`."""

import numpy as np
import pandas as pd

from tauforest import checks
from tauforest.checks import Column, Label, Table
from tauforest.errors import InputError
from tauforest.families.causes import read_causes
from tauforest.families.registry import read_outcome
from tauforest.inputs.arrays import ArrayDraft
from tauforest.inputs.covariates import as_frame
from tauforest.inputs.histories import Histories
from tauforest.inputs.rows import codes_of
from tauforest.inputs.treatment import PLAIN, Treatment

_TIMES = ["time", "event", "entry"]
_COLUMNS = [*_TIMES, "id", "treatment_time", "eligible"]


def has_times_of_start(y: object) -> bool:
    """Does this outcome say when each patient's treatment began?"""
    return isinstance(y := checks.as_pandas(y), pd.DataFrame) and "treatment_time" in y


def read_histories(
    X: Table,
    y: Table,
    treatment: Column | None,
    sample_weight: Column | None = None,
    groups: Column | None = None,
    cause: Label | None = None,
) -> tuple[Histories, list[Label]]:
    """The histories, and with a `cause` the labels of their events' codes from 1."""
    X, y = checks.as_pandas(X), checks.as_pandas(y)
    if not (isinstance(y, pd.DataFrame) and {"time", "event"} <= set(y) <= set(_COLUMNS)):
        raise InputError(
            "to emulate a trial, y must have the columns time and event, and may have "
            + ", ".join(_COLUMNS[2:])
        )
    if ("treatment_time" in y) == (treatment is not None):
        raise InputError("give either treatment, or the column treatment_time in y")
    if "entry" in y and "id" not in y and treatment is not None:
        raise InputError("with entry, y needs the column id, to say whose each row is")
    checks.same_order(X=X, y=y, treatment=treatment, sample_weight=sample_weight, groups=groups)
    n, times = len(as_frame(X)), y.filter(_TIMES)
    if cause is None:
        outcomes = [read_outcome(times, "cox", n=n)]
    else:
        outcomes = read_causes(times, cause, lambda part: read_outcome(part, "cox", n=n))
    treated = np.zeros(n) if treatment is None else checks.binary(treatment, "treatment", n)
    arms, weight = Treatment(treated.astype(np.int64), PLAIN), checks.weights(sample_weight, n)
    draft = ArrayDraft(X, times, arms, weight, groups, cause)
    draft.rows["event"] = sum((k + 1.0) * (each.cause == 1) for k, each in enumerate(outcomes))
    if "id" in y:
        draft.rows["id"] = np.where(y["id"].isna(), np.nan, codes_of(y["id"]))
    if "eligible" in y:
        draft.rows["eligible"] = checks.binary(y["eligible"], "eligible", n)
    if "treatment_time" in y:
        began = checks.numbers(y["treatment_time"], "treatment_time", n, open_ended=True)
        checks.refuse(began < 0, "treatment_time is negative")
        draft.rows["treatment_time"] = np.where(np.isinf(began), np.nan, began)
    try:
        histories = Histories.read(draft)
    finally:
        draft.announce()
    return histories, [] if cause is None else [each.label for each in outcomes]
