"""One arm's effect in each period, on the scale of the period's mean.

It is a sum of *scales* times *terms*. A scale says how one effect for all would change with the
patient's own mean: as under the link, or not at all. The terms are a level, the variation that the
stack found, and the prognosis. Their coefficients come from Robinson's regression among the
patients who are still at risk, with the held-out predictions as its nuisances.
"""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from scipy.special import expit, logit

from tauforest.checks import Floats, Integers
from tauforest.inference.comparison import Comparison
from tauforest.inference.recalibration.periods import Observed, Periods
from tauforest.inference.recalibration.prior import N_TERMS, Normal, posterior
from tauforest.inputs.clusters import mean_variance_at_usual_df
from tauforest.inputs.study import Study
from tauforest.learners.priors import PRIORS
from tauforest.learners.rows import in_chunks

_CHUNK = 20_000  # rows whose derivatives are held at once


class Linked(NamedTuple):
    """What the model on the link's scale says of one arm's effect in m patients."""

    tau: Floats  # (m,)
    slope: Floats  # (periods, m): the difference in the mean for each unit of tau
    prognosis: Floats  # (m,): in standard deviations from the training rows' mean

    def scales(self, usual_slope: Floats) -> Floats:
        """(scales, periods, m)."""
        return np.array(np.broadcast_arrays(self.slope, usual_slope[:, None]))

    def terms(self, level: float) -> Floats:
        """(terms, m)."""
        return np.array([np.ones(self.tau.size), self.tau - level, self.prognosis])


@dataclass(frozen=True)
class Effect:
    """An arm's mean less the control's."""

    level: float  # the mean of `Linked.tau`
    usual_slope: Floats  # (periods,): the mean of `Linked.slope` among those at risk
    coefficients: Normal

    @classmethod
    def fit(
        cls, pair: Comparison, periods: Periods, observed: Observed, linked: Linked, means: Floats
    ) -> Self:
        """`means` is (2, periods, n): the best guess so far, for the control and for the arm."""
        study, (control, treated) = pair.study, means
        at_first = (study.treated - pair.centred_treatment).clip(1e-12, 1 - 1e-12)
        # An arm in which more have had their event is rarer among those who are left.
        thinned = periods.log_at_risk(treated) - periods.log_at_risk(control)
        chance = expit(logit(at_first) + thinned)
        contrast, at_risk = study.treated - chance, observed.exposure * study.weight + 1e-300
        response = observed.amount - observed.exposure * (control + chance * (treated - control))
        variances = means * (1 - means) if study.outcome.family.is_binary else means
        variances = variances * observed.inflation
        # Of the response times the contrast, over the contrast's own variance.
        noise = chance * variances[0] + (1 - chance) * variances[1]
        noise += PRIORS.least_noise * np.average(noise, 1, at_risk, keepdims=True)
        information = at_risk * contrast**2 / noise
        score = study.weight * response * contrast / noise

        on_tau = np.sum(information * linked.slope**2, axis=0)
        left = np.sum((score - information * (treated - control)) * linked.slope, axis=0)
        level = float(np.average(linked.tau, weights=on_tau))
        usual_slope = np.average(linked.slope, 1, at_risk)
        scales, terms = linked.scales(usual_slope), linked.terms(level)
        products = (terms[:, None] * terms).reshape(N_TERMS**2, -1)
        gram = (scales**2 * information @ products.T).reshape(*scales.shape[:2], N_TERMS, N_TERMS)
        slope, dispersion = scales * score @ terms.T, _dispersion(study, left, on_tau)
        return cls(level, usual_slope, posterior(gram / dispersion, slope / dispersion, level))

    def at(self, linked: Linked) -> Floats:
        """(periods, m)."""
        scales = linked.scales(self.usual_slope)
        coefficients = self.coefficients.mean.reshape(*scales.shape[:2], N_TERMS)
        return np.sum(scales * (coefficients @ linked.terms(self.level)), axis=0)

    def variance(self, linked: Linked, gradient: Floats) -> Floats:
        """(m,): of anything that changes with `at` by this `gradient`, (periods, m)."""
        scales, terms = linked.scales(self.usual_slope) * gradient, linked.terms(self.level)
        mean, covariance = self.coefficients

        def in_rows(rows: Integers) -> Floats:
            slopes = (scales[:, :, None, rows] * terms[:, rows]).reshape(mean.size, rows.size)
            return np.sum(covariance @ slopes * slopes, axis=0)

        return in_chunks(in_rows, np.arange(linked.tau.size), _CHUNK).clip(0)


def _dispersion(study: Study, score: Floats, information: Floats) -> float:
    """The robust variance of one effect for all, over what the rows' information implies."""
    total, used = information.sum(), study.used
    residual = score - information * score.sum() / total
    variance = mean_variance_at_usual_df(
        residual[used], information[used] + 1e-300, study.weight[used], study.cluster[used]
    )
    least = 0.0 if study.outcome.family.has_free_variance else study.weight @ information / total
    return float(np.clip(total * variance, least + 1e-12, 1e12))
