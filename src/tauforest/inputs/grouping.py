"""Which rows are one patient's, which form clusters, and whether those are adjusted for.

This is the one policy of the library (`inputs.arrays`) and of the command (`tables.patients`).
"""

import re
from collections.abc import Mapping

import numpy as np
import pandas as pd

from tauforest.checks import Floats, Integers
from tauforest.errors import InputError
from tauforest.inputs import codes, repeats, screening
from tauforest.inputs.limits import MAX_LEVELS
from tauforest.inputs.long_tables import single_events
from tauforest.inputs.rows import Remedies, codes_of

_LARGE_CLUSTER = 10  # rows, on average
_PERSON = re.compile(r"(?i)pat|subj|partic|person|mrn")


def patients_by_id(ids: Mapping[str, pd.Series], named: str | None = None) -> Integers | None:
    """(n,): a code for each patient, if the patients' id repeats. `named` is the user's own id.

    A table can also have ids of its rows, and of families or wards. The likeliest name decides.
    """
    like_patient = list(filter(screening.named_like_patient, ids))
    own = [name for name in ids if name == named]
    choices = (
        [name for name in own if ids[name].dropna().duplicated().any()],
        list(filter(_PERSON.search, like_patient)),
        like_patient,
        own,
        [n for n in ids if not repeats.named_like_set(n) and not codes.named_like_unit(n)],
    )
    names = next(filter(None, choices), None)
    if names is None:
        return None
    name = max(names, key=lambda name: ids[name].nunique())
    repeated = repeats.widest_clusters({name: ids[name]})
    return None if repeated is None else repeated[1]


def within_clusters(patient: Integers | None, cluster: Integers | None) -> Integers | None:
    """Hospitals may each number their own patients, so an id holds only within its cluster."""
    if patient is None or cluster is None:
        return patient
    patient = codes_of(cluster, patient)
    return patient if patient.max() + 1 < patient.size else None


def labels_of_clusters(
    covariates: Mapping[str, pd.Series], arm: Integers, cluster: Integers | None
) -> list[str]:
    """The covariates that merely name clusters with one treatment each."""
    treated, each_arm = repeats.arm_indicators(arm)
    if cluster is None or any(repeats.varies_within(cluster, got) for got in each_arm):
        return []
    return repeats.further_ids(covariates, cluster, treated)


def numbered_labels(
    numbers: Mapping[str, Floats],
    arm: Integers,
    outcome: Mapping[str, Floats],
    cluster: Integers | None,
) -> dict[str, str]:
    """The covariates whose numbers are labels, each with the reason to think so."""
    treated, each_arm = repeats.arm_indicators(arm)
    signals = [*each_arm, *codes.signals_of(treated, list(outcome.values()))]
    reasons = {name: codes.why_labels(name, x, signals, cluster) for name, x in numbers.items()}
    return {name: why for name, why in reasons.items() if why}


def is_confounder(
    cluster: Integers, arm: Integers, outcome: dict[str, Floats], patient: Integers | None
) -> bool:
    """Where treatment varies within them, clusters are confounders like any other.

    Small ones, such as matched pairs, are adjusted for only if they differ in whom they treat. A
    patient is not, if an event can end the rows: how many are treated then tells the future.
    """
    are_patients = patient is not None and patient.max() == cluster.max()
    if are_patients and ("outcome" not in outcome or single_events(outcome, cluster) is not None):
        return False
    treated, each_arm = repeats.arm_indicators(arm)
    are_large = cluster.max() + 1 <= min(cluster.size / _LARGE_CLUSTER, MAX_LEVELS)
    return any(
        repeats.varies_within(cluster, got)
        and (are_large or repeats.differ_in_treatment(cluster, got))
        for got in [treated, *each_arm]
    )


def check_adjustable(name: str, cluster: Integers, remedies: Remedies) -> None:
    """Raises InputError if the clusters are too many for a factor."""
    if (count := np.max(cluster) + 1) > MAX_LEVELS:
        raise InputError(
            f"The share treated differs between the {count:,} values of {name!r}, but tauforest "
            f"cannot adjust for more than {MAX_LEVELS:,} clusters. To allow for their dependence "
            f"alone, {remedies.leave_unadjusted.format(name)}."
        )
