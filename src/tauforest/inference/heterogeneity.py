"""Is the effect the same for all?"""

from dataclasses import dataclass

import numpy as np
from scipy import stats

from tauforest.checks import Floats
from tauforest.families.base_model import BaseModel, centred
from tauforest.inputs.clusters import cluster_totals
from tauforest.inputs.sample import Sample
from tauforest.learners.stack import Stack
from tauforest.learners.terms import TREND, Term


@dataclass(frozen=True)
class Test:
    """A test's result. `statistic` is the p-value as a one-sided z score."""

    statistic: float
    p_value: float


def heterogeneity(sample: Sample, stack: Stack) -> Test:
    """Score tests of a constant effect, joined by Bonferroni's rule.

    One third of the level each goes to the covariates' trends, to their whole terms, and to the
    held-out predictions, which can show interactions. Variances are summed by cluster.
    """
    used = sample.used
    fit = BaseModel(sample.outcome, sample.weight).fit(stack.offset, stack.centred_treatment)
    contrast = centred(stack.centred_treatment, np.abs(fit.curvature))
    information, score = (np.abs(fit.curvature) * contrast**2)[used], (fit.score * contrast)[used]

    def totals(columns: Floats) -> Floats:
        return cluster_totals(centred(columns, information) * score[:, None], sample.cluster[used])

    def log_p(by_cluster: Floats) -> float:
        solution, _, rank, _ = np.linalg.lstsq(by_cluster, np.ones(len(by_cluster)), rcond=1e-8)
        return float(stats.chi2.logsf(by_cluster.sum(axis=0) @ solution, rank)) if rank else 0.0

    trends, wholes = [0.0], [0.0]
    for x, n_levels in zip(sample.x[used].T, sample.encoding.n_levels, strict=True):
        term = Term.learn(x, n_levels)
        if term.kinds.size:
            by_cluster = totals(term.at(x))
            wholes.append(log_p(by_cluster))
            trends.append(log_p(by_cluster[:, :1]) if term.kinds[0] == TREND else wholes[-1])
    # Rows predict one another, which can double the variance of this sum.
    held_out = stack.members["additive"].held_out + stack.members["forest"].held_out
    along = totals(held_out[used, None])
    predicted = stats.norm.logsf(along.sum() / np.sqrt(2 * np.sum(along**2) + 1e-300))
    covariates = min(*trends, *wholes) + np.log(max(len(wholes) - 1, 1))
    p_value = float(np.clip(3 * np.exp(min(covariates, predicted)), 1e-300, 1))
    return Test(float(stats.norm.isf(min(p_value, 0.5))), p_value)
