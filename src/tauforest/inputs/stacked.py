"""Telling stacked imputations from other rows that repeat a patient.

Taking a patient's rows for a cluster is not enough there: it leaves out the variance between the
imputations, so that intervals are too narrow.
"""

import re

import numpy as np
import pandas as pd

from tauforest.checks import Floats, Integers
from tauforest.errors import InputError
from tauforest.inputs.covariates import label_text
from tauforest.inputs.draft import Draft
from tauforest.inputs.rows import codes_of, differs_within
from tauforest.inputs.spelling import words_of

MAX_IMPUTATIONS = 200
#: What mice, Stata's mi and ice, SAS and SPSS call the imputation's number, in lower case.
NUMBER_NAMES = (".imp", "_mi_m", "_mj", "_imputation_", "imputation_")
_LIKE_THOSE = re.compile(r"x?(imp|imputation|mim|mj)(id|no|nr|num|number|index)?")
_LEAST_RECORDED = 0.2  # the share of patients who have a value of their own in an imputed column
_FEW_VALUES = 20


def refuse_numbered_imputations(draft: Draft) -> None:
    """Refuse a stack that a column's name gives away, unless one imputation is selected."""
    taken = draft.vouched | {name for role, name in draft.roles.items() if role != "cluster"}
    for name in draft.cells:
        if name in taken or not _LIKE_THOSE.fullmatch("".join(words_of(name))):
            continue
        column, pool = draft.tidy(name), draft.remedies.pool_by.format(name)
        if not _numbers_several(name, column):
            continue
        if _numbers_several(name, column[draft.in_use]):
            raise _refusal(draft, f"{name!r} numbers them", [name], pool)
        if set(map(label_text, column[draft.in_use].unique())) != {"0"}:
            draft.note(
                "One imputation is taken as if its values had been recorded, so the intervals are "
                f"too narrow. To pool them all, {pool}."
            )


def _numbers_several(name: str, column: pd.Series) -> bool:
    counts = column.value_counts()
    counts = counts[counts > 0]
    are_alike = counts.max() < 1.5 * counts.median() and counts.min() > 20
    return len(counts) > 1 and bool(are_alike or name.lower() in NUMBER_NAMES)


def refuse_unnumbered_imputations(draft: Draft) -> None:
    """Refuse rows that repeat their patients, but for some columns that seem to be imputed."""
    if draft.is_one_imputation:
        return
    rows, names = draft.everyone(), []
    if "cluster" in draft.rows and not draft.has_own_clusters:  # the user's own are not doubted
        names = _differ_for_some(rows.covariates, rows.result, rows.arm, rows.cluster)
    names = names or _break_the_multiples(rows.covariates, rows.result, rows.arm)
    names = [name if name in draft.covariates else draft.name(name) for name in names]
    if names := [name for name in names if name not in draft.vouched]:
        sign = f"each has several rows, which differ in {', '.join(map(repr, names))} for some only"
        raise _refusal(draft, sign, names, draft.remedies.pool)


def _refusal(draft: Draft, sign: str, names: list[str], pool: str) -> InputError:
    """Why a stack is refused, given the `sign` of it and the columns that show it."""
    return InputError(
        f"The rows look like stacked imputations of the same patients: {sign}. As one table they "
        f"would give intervals that are too narrow. To pool them, {pool}. If they are no "
        f"imputations, {draft.remedies.vouching(*names)}."
    )


def _differ_for_some(
    covariates: pd.DataFrame, outcome: dict[str, Floats], arm: Integers, patient: Integers
) -> list[str]:
    """All patients have as many rows, and a column differs between them for some patients only.

    What is measured at each visit, or in each eye, differs for nearly all.
    """
    sizes = np.bincount(patient)
    usual = np.bincount(sizes).argmax()
    if usual < 2 or np.mean(sizes == usual) < 0.9 or differs_within(patient, arm).mean() > 0.5:
        return []
    if "event" in outcome and "time" in outcome:  # two eyes share the time of their censoring
        had_event = np.bincount(patient, outcome["event"] > 0) > 0
        if differs_within(patient, outcome["time"])[had_event].sum() > had_event.sum() / 2:
            return []
    names = []
    for name, column in {**covariates, **outcome}.items():
        codes, distinct = pd.factorize(column, use_na_sentinel=False)
        n_values = pd.Series(codes).groupby(patient).nunique()
        if (n_values == 1).mean() < _LEAST_RECORDED:
            numbers_the_rows = len(distinct) == usual == n_values.median()
            if not numbers_the_rows:
                return []
        # An outcome with few values is often the same at each visit.
        elif (n_values > 1).mean() > 0.02 and (name in covariates or len(distinct) > _FEW_VALUES):
            names.append(name)
    return names


def _break_the_multiples(
    covariates: pd.DataFrame, outcome: dict[str, Floats], arm: Integers
) -> list[str]:
    """In m imputations, each combination of the recorded columns occurs a multiple of m times.

    That shows a stack even where the columns are too coarse to tell patients apart. An experiment's
    design gives multiples too, but its outcome splits them, so only those splits are evidence.
    """
    start = codes_of(arm, *outcome.values())
    common = int(np.gcd.reduce(np.bincount(start)))
    for m in (m for m in range(min(common, MAX_IMPUTATIONS), 1, -1) if common % m == 0):
        design, cells, imputed = codes_of(arm), start, []
        for name, column in covariates.items():
            finer = codes_of(cells, column)
            if (np.bincount(finer) % m).any():
                imputed.append(name)
            else:
                design, cells = codes_of(design, column), finer
        if (cells.max() - design.max()) * np.log(m) > np.log(1e5):
            return imputed
    return []
