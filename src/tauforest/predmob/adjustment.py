"""The six adjustments for confounding, as weights and units to subsample."""

from typing import NamedTuple

import numpy as np
from scipy.special import logit

from tauforest.checks import Floats
from tauforest.predmob import matching
from tauforest.predmob.cohort import Cohort
from tauforest.predmob.linear import indicators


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
