"""The six adjustments for confounding, and the balance that their weights achieve."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import logit

from tauforest.checks import Floats
from tauforest.predmob import matching
from tauforest.predmob.cohort import Cohort
from tauforest.predmob.linear import Variable, indicators


class Adjustment(NamedTuple):
    regresses: bool = False  # on the confounders, as a PALM tree
    weights: str | None = None


ADJUSTMENTS = {
    "doubly_robust": Adjustment(regresses=True, weights="inverse"),
    "covariate": Adjustment(regresses=True),
    "iptw": Adjustment(weights="inverse"),
    "exact_matching": Adjustment(weights="exact"),
    "full_matching": Adjustment(weights="full"),
    "none": Adjustment(),
}
DISTANCES = ("propensity", "logit", "mahalanobis")


class Weighting(NamedTuple):
    weights: Floats  # they sum to the number of rows that had any weight before
    units: np.ndarray  # what is subsampled: rows, clusters or matched sets
    propensity: Floats | None = None
    centre: float = 0.5  # the treatment is coded as its distance from this


def weigh(
    cohort: Cohort, kind: str | None, stabilize: bool, trim: float, distance: str
) -> Weighting:
    design = cohort.design
    if kind == "inverse":
        result = _inverse_probability(cohort, stabilize, trim)
    elif kind is not None:
        if (kind, distance) not in cohort.matchings:
            cohort.matchings[kind, distance] = _matched(cohort, kind, distance)
        result = cohort.matchings[kind, distance]
    else:
        result = Weighting(design.weight, design.unit)
    return result._replace(weights=result.weights * design.weight.sum() / result.weights.sum())


def _inverse_probability(cohort: Cohort, stabilize: bool, trim: float) -> Weighting:
    design, propensity = cohort.design, cohort.propensity
    # Stabilised arms are unequal. Without an intercept, the coding must follow, or prognostic
    # variables would pass for predictive ones.
    share = float(np.average(design.treated, weights=design.weight)) if stabilize else 0.5
    weights = np.where(design.treated == 1, share / propensity, (1 - share) / (1 - propensity))
    if trim > 0:
        weights = np.minimum(weights, np.quantile(weights[design.weight > 0], 1 - trim))
        share = float(np.average(design.treated, weights=weights * design.weight))
    return Weighting(weights * design.weight, design.unit, propensity, share)


def _matched(cohort: Cohort, kind: str, distance: str) -> Weighting:
    design, propensity = cohort.design, None
    if design.unit.max() + 1 < design.n:
        raise ValueError(
            "Matching subsamples matched sets, so it cannot also keep groups whole. "
            "Use adjustment='doubly_robust', 'covariate' or 'iptw' with groups=."
        )
    used, sets = design.weight > 0, np.full(design.n, matching.UNMATCHED)
    if kind == "exact":
        values = np.column_stack([variable.values for variable in cohort.confounders])
        sets[used] = matching.exact_matching(values[used], design.treated[used])
    else:
        matching.check_matching_size(design.treated[used])
        if distance == "mahalanobis":
            columns = np.hstack([cohort.terms.dense, indicators(cohort.terms).toarray()])
            points = matching.whiten(columns[used])
        else:
            propensity = cohort.propensity
            points = (logit(propensity) if distance == "logit" else propensity)[used, None]
        sets[used] = matching.full_matching(points, design.treated[used])
    weights = matching.matching_weights(sets, design.treated, design.weight)
    return Weighting(weights, sets, propensity)


def balance(inputs: list[Variable], treated: Floats, before: Floats, after: Floats) -> pd.DataFrame:
    """Standardised mean differences, treated less controls, under two sets of weights.

    Both are divided by the root of the two arms' mean variance under the first.
    """
    arms = np.array([treated, 1 - treated])
    weights = np.vstack([arms * before, arms * after])
    labels, means, variances = [], [], []
    for variable in inputs:
        missing = np.isnan(variable.values)
        if not variable.is_factor:
            values, known = np.nan_to_num(variable.values), weights * ~missing
            with np.errstate(invalid="ignore"):  # a variable may be missing in a whole arm
                known /= known.sum(axis=1, keepdims=True)
            labels.append(variable.name)
            means.append(known @ values)
            variances.append(np.sum(known[:2] * (values - means[-1][:2, None]) ** 2, axis=1))
        codes = variable.codes() if variable.is_factor else missing
        shares = np.array([np.bincount(codes, w) / w.sum() for w in weights]).T
        levels = level_names(variable) if variable.is_factor else ["known"]
        for k in range(len(levels) <= 2, len(shares)):  # of two levels, the second says it all
            labels.append(f"{variable.name}: {[*levels, 'missing'][k]}")
            means.append(shares[k])
            variances.append(shares[k, :2] * (1 - shares[k, :2]))
    mean, sizes = np.reshape(means, (-1, 4)), (weights[:2] > 0).sum(axis=1)
    spread = np.sqrt(np.mean(np.reshape(variances, (-1, 2)) * sizes / np.maximum(sizes - 1, 1), 1))
    differences = (mean[:, ::2] - mean[:, 1::2]) / np.where(spread > 0, spread, np.nan)[:, None]
    return pd.DataFrame(differences, pd.Index(labels, name="term"), ["before", "after"])


def level_names(variable: Variable) -> list[str]:
    """Of the values present."""
    levels = variable.levels
    return [f"{value:g}" if levels is None else levels[int(value)] for value in variable.distinct]
