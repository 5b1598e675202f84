"""The six adjustments for confounding, as weights and clusters to subsample."""

from typing import NamedTuple

import numpy as np
from scipy.special import logit

from tauforest.checks import Floats
from tauforest.errors import InputError
from tauforest.predmob import matching
from tauforest.predmob.linear import indicators
from tauforest.predmob.problem import MarkerProblem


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
    clusters: np.ndarray  # what is subsampled: rows, clusters or matched sets
    propensity: Floats | None = None
    centre: float = 0.5  # the treatment is coded as its distance from this


def weigh(
    problem: MarkerProblem, kind: str | None, stabilize: bool, trim: float, distance: str
) -> Weighting:
    study = problem.study
    if kind == "inverse":
        result = _inverse_probability(problem, stabilize, trim)
    elif kind is not None:
        if (kind, distance) not in problem.matchings:
            problem.matchings[kind, distance] = _matched(problem, kind, distance)
        result = problem.matchings[kind, distance]
    else:
        result = Weighting(study.weight, study.cluster)
    return result._replace(weights=result.weights * study.weight.sum() / result.weights.sum())


def _inverse_probability(problem: MarkerProblem, stabilize: bool, trim: float) -> Weighting:
    study, propensity = problem.study, problem.propensity
    # Stabilised arms are unequal. Without an intercept, the coding must follow, or prognostic
    # variables would pass for predictive ones.
    share = float(np.average(study.treated, weights=study.weight)) if stabilize else 0.5
    weights = np.where(study.treated == 1, share / propensity, (1 - share) / (1 - propensity))
    if trim > 0:
        weights = np.minimum(weights, np.quantile(weights[study.weight > 0], 1 - trim))
        share = float(np.average(study.treated, weights=weights * study.weight))
    return Weighting(weights * study.weight, study.cluster, propensity, share)


def _matched(problem: MarkerProblem, kind: str, distance: str) -> Weighting:
    study, propensity = problem.study, None
    if study.cluster.max() + 1 < study.n:
        raise InputError(
            "Matching subsamples matched sets, so it cannot also keep groups whole. "
            "Use adjustment='doubly_robust', 'covariate' or 'iptw' with groups=."
        )
    used, sets = study.weight > 0, np.full(study.n, matching.UNMATCHED)
    if kind == "exact":
        values = np.column_stack([variable.values for variable in problem.confounders])
        sets[used] = matching.exact_matching(values[used], study.treated[used])
    else:
        matching.check_matching_size(study.treated[used])
        if distance == "mahalanobis":
            columns = np.hstack([problem.terms.dense, indicators(problem.terms).toarray()])
            points = matching.whiten(columns[used])
        else:
            propensity = problem.propensity
            points = (logit(propensity) if distance == "logit" else propensity)[used, None]
        sets[used] = matching.full_matching(points, study.treated[used])
    weights = matching.matching_weights(sets, study.treated, study.weight)
    return Weighting(weights, sets, propensity)
