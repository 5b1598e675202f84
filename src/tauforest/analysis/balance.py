"""How far the covariates go with the treatment, before and after adjustment."""

from functools import lru_cache

import numpy as np
import pandas as pd

from tauforest.analysis import describe
from tauforest.analysis.analysed import Analysed
from tauforest.analysis.disclosure import Disclosure
from tauforest.analysis.effects import TARGET_WEIGHT
from tauforest.analysis.results import Results
from tauforest.checks import Flags, Floats, Integers
from tauforest.inputs.overlap import counted_chances


@lru_cache(1)  # the first screen and the appendix both ask
def balance_tables(results: Results) -> list[pd.DataFrame]:
    """By term, each arm's standardised mean difference from the control, or a dose's correlation.

    They are `before` adjustment, and `after` weighting as in the absolute effects, or after taking
    the dose's expectation off it.
    """
    if results.imputations:
        by_arm = zip(*map(balance_tables, results.imputations), strict=True)
        return [pd.concat(each).groupby(level=0, sort=False).mean(skipna=False) for each in by_arm]
    cohort, nuisances, rules = results.cohort, results.nuisances, results.disclosure
    if cohort.dose is not None:
        doses = {"before": cohort.dose, "after": cohort.dose - results.propensity}
        columns, weights = map(results.covariate, cohort.X), nuisances.weights(cohort)
        return [pd.concat(describe.correlations(x, doses, weights, rules) for x in columns)]
    arm, before, tables = cohort.treatment, describe.sampling_weights(cohort), []
    chances = counted_chances(nuisances.chances, arm, before, results.supported)
    chance_of_own_arm = chances[np.arange(arm.size), arm]
    population = np.asarray(results.all_patients.get(TARGET_WEIGHT, before * results.supported))
    after = population / (chance_of_own_arm * nuisances.chance_of_outcome)
    for k in range(1, len(cohort.arms)):
        first, second = (weight * np.isin(arm, [0, k]) for weight in (before, after))
        tables.append(standardised_differences(cohort.X, arm == k, first, second, results))
    return tables


def standardised_differences(
    X: pd.DataFrame,
    inside: Flags,
    before: Floats,
    after: Floats,
    results: Analysed,
    rules: Disclosure | None = None,
) -> pd.DataFrame:
    """By labelled term, of the rows `inside` against the rest, under two sets of weights.

    `before` would give a level's counts away. So it is left out where a tally hides them: for
    a level with a small count, and then for the largest too. So is `after`, if its weights only
    differ by side, as a trial's do. `rules` are those for X, unless it holds the rows in use.
    """
    tables, rows, rules = [], before > 0, rules or results.disclosure
    ratios = (after[rows & side] / before[rows & side] for side in (inside, ~inside))
    telling = ["before", "after"] if all(np.allclose(r, r[0]) for r in ratios) else ["before"]
    for _, raw in X.items():
        column = results.labels.shown(raw, rules)
        table = describe.differences(column, inside, before, after)
        levels, sizes = _sizes(column[rows], inside[rows], rules.among(rows))
        if (small := rules.is_small(sizes)).any():
            hidden = [*levels[small.any(axis=1)], *levels[sizes.argmax(axis=0)]]
            table.loc[table.index.isin([f"{column.name}: {k}" for k in hidden]), telling] = np.nan
            of_a_few = levels[rules.is_small(sizes.max(axis=1))]  # weights would not hide these
            table.loc[table.index.isin([f"{column.name}: {k}" for k in of_a_few])] = np.nan
        tables.append(table)
    return pd.concat(tables)


def _sizes(column: pd.Series, inside: Flags, rules: Disclosure) -> tuple[np.ndarray, Integers]:
    """The names of a shown covariate's levels, sorted as a tally's are, and their (k, 2) sizes."""
    if column.dtype == "category":
        names, codes = list(column.array.categories), column.array.codes
    else:
        names, codes = ["known"], np.where(column.isna(), -1, 0)
    levels, position = np.unique([*names, "missing"], return_inverse=True)
    sizes = rules.sizes(2 * position[codes] + inside, 2 * levels.size)
    return levels, sizes.reshape(-1, 2)
