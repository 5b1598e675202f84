"""Telling stacked imputations from other rows that repeat a patient.

Taking a patient's rows for a cluster is not enough there: it leaves out the variance between the
imputations, so that intervals are too narrow.
"""

import re
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from tauforest.checks import Floats, Integers
from tauforest.inputs.rows import Remedies, codes_of, differs_within
from tauforest.inputs.spelling import words_of

MAX_IMPUTATIONS = 200
#: What mice, Stata's mi and ice, SAS and SPSS call the imputation's number, in lower case.
NUMBER_NAMES = (".imp", "_mi_m", "_mj", "_imputation_", "imputation_")
_LIKE_THOSE = re.compile(r"x?(imp|imputation|mim|mj)(id|no|nr|num|number|index)?")
_LEAST_RECORDED = 0.2  # the share of patients who have a value of their own in an imputed column
_FEW_VALUES = 20


def named_like_imputation(name: str) -> bool:
    """Might this be the name of an imputation's number?"""
    return bool(_LIKE_THOSE.fullmatch("".join(words_of(name))))


def stacks_imputations(name: str, column: pd.Series) -> bool:
    """Does this column, which is `named_like_imputation`, seem to number several?"""
    counts = column.value_counts()
    counts = counts[counts > 0]
    are_alike = counts.max() < 1.5 * counts.median() and counts.min() > 20
    return len(counts) > 1 and bool(are_alike or name.lower() in NUMBER_NAMES)


def refusal(sign: str, names: list[str], remedies: Remedies) -> str:
    """Why a stack is refused, given the `sign` of it and the columns that show it."""
    return (
        f"The rows look like stacked imputations of the same patients: {sign}. As one table they "
        f"would give intervals that are too narrow. To pool them, {remedies.pool.format(names[0])}."
        f" If they are no imputations, {remedies.vouching(*names)}."
    )


def differing(names: list[str]) -> str:
    """The sign that `seem_imputed` goes by."""
    return f"each has several rows, which differ in {', '.join(map(repr, names))} for some only"


def seem_imputed(
    covariates: Mapping[str, Any],
    outcome: Mapping[str, Floats],
    arm: Integers,
    patient: Integers | None,
) -> list[str]:
    """The columns that seem to be imputed, if the rows seem to be stacked imputations.

    `patient` has the rows that seem to be one patient's, if any do.
    """
    names = [] if patient is None else _differ_for_some(covariates, outcome, arm, patient)
    return names or _break_the_multiples(covariates, outcome, arm)


def _differ_for_some(
    covariates: Mapping[str, Any], outcome: Mapping[str, Floats], arm: Integers, patient: Integers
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
    covariates: Mapping[str, Any], outcome: Mapping[str, Floats], arm: Integers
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
