"""How the outcome's noise varies between patients.

A model that took the noise to be even would read the scatter of the noisiest patients as effects.
"""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from tauforest.checks import Floats
from tauforest.families.base_model import BaseModel
from tauforest.inputs.study import Study
from tauforest.learners.priors import PRIORS
from tauforest.learners.terms import lend_terms

_ROUNDS = 3  # in which the outliers' own part of the variance is taken out


def relative_precision(residual: Floats, features: NDArray[np.floating]) -> Floats:
    """(n,): 1 over each row's variance, up to a factor. `features` is (k, n).

    The residuals' sizes are regressed on one feature after another, as in Glejser (1969) but under
    a log link, for as long as one has a clearer tie to them than chance would give the best of all.
    """
    lengths = features.std(axis=1) * np.sqrt(residual.size) + 1e-6
    log_sd, least_z = np.zeros(residual.size), np.sqrt(2 * np.log(len(features))) + 1
    reach = np.log(PRIORS.most_noise_ratio)
    for _ in range(PRIORS.most_noise_features):
        size = np.abs(residual) * np.exp(-log_sd)
        size = np.minimum(size / (size.mean() + 1e-300), PRIORS.longest_residual)
        left = (size - size.mean()).astype(features.dtype)
        ties = features @ left / lengths
        best = np.abs(ties).argmax()
        if abs(ties[best]) <= least_z * left.std():
            break
        part = (features[best] - features[best].mean()) * ties[best] / lengths[best]
        log_sd = (log_sd + part / size.mean()).clip(-reach, reach)
    return np.exp(-2 * log_sd)


def outlier_weights(residual: Floats, reach: float = PRIORS.outlier_reach) -> Floats:
    """(n,): 1 for most rows, and less for one that is too far out for the others' variance.

    Such a row is taken to be so much noisier that it is only just an outlier. Otherwise one huge
    cost would be explained by an effect in the few patients who resemble that one.
    """
    squares, weights = residual**2 + 1e-300, np.ones(residual.size)
    for _ in range(_ROUNDS):
        limit = reach**2 * np.mean(weights * squares)
        weights = limit / np.maximum(squares, limit)
    return weights


def without_outliers(study: Study, eta: Floats) -> Study:
    """With `outlier_weights` at the linear predictors (n,), if the family's variance is free.

    That suits a model of shapes. It would make the level of a skewed outcome too low.
    """
    if not study.outcome.family.has_free_variance:
        return study
    return _reweighted(study, outlier_weights(_residuals(study, eta)))


def evened(study: Study, eta: Floats) -> Study:
    """With less weight on the kinds of patient whose outcome is noisier, under the identity link.

    Under another link the variance already goes with the mean.
    """
    if not study.outcome.family.is_linear:
        return study
    features = np.vstack([np.nan_to_num(study.x[study.used].T), eta[study.used]])
    precision = relative_precision(_residuals(study, eta), features)
    return _reweighted(study, precision**PRIORS.precision_power)


def _residuals(study: Study, eta: Floats) -> Floats:
    """Pearson's, in the rows with any weight."""
    fit, used = BaseModel(study.outcome, study.weight).fit(eta), study.used
    return fit.score[used] / np.sqrt(np.abs(fit.curvature[used]) * study.weight[used] + 1e-300)


def _reweighted(study: Study, factor: Floats) -> Study:
    weight = study.weight.copy()
    weight[study.used] *= factor / np.average(factor, weights=weight[study.used])
    reweighted = replace(study, weight=weight)
    lend_terms(study, reweighted)
    return reweighted
