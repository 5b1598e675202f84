"""Telling stacked imputations from other rows that repeat a patient.

Taking a patient's rows for a cluster is not enough there: it leaves out the variance between the
imputations, so that intervals are too narrow.
"""

import re
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from tauforest.checks import Integers
from tauforest.inputs.spelling import words_of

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


def seem_imputed(
    covariates: Mapping[str, Any], outcome: Mapping[str, Any], cluster: Integers
) -> list[str]:
    """The columns that seem to be imputed, if each cluster seems to be one patient's imputations.

    All patients then have as many rows, and a column differs between them for some patients only.
    A measurement that is taken at each visit differs for nearly all.
    """
    sizes = np.bincount(cluster)
    usual = np.bincount(sizes).argmax()
    if usual < 2 or np.mean(sizes == usual) < 0.9:
        return []
    found = []
    for name, column in {**covariates, **outcome}.items():
        codes, distinct = pd.factorize(column, use_na_sentinel=False)
        n_values = pd.Series(codes).groupby(cluster).nunique()
        if (n_values == 1).mean() < _LEAST_RECORDED:
            numbers_the_rows = len(distinct) == usual == n_values.median()
            if not numbers_the_rows:
                return []
        # An outcome with few values is often the same at each visit.
        elif (n_values > 1).mean() > 0.02 and (name in covariates or len(distinct) > _FEW_VALUES):
            found.append(name)
    return found
