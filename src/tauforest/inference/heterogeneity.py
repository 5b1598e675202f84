"""Is the effect the same for all?

The effect is regressed on one shape of the covariates at a time, with the small-sample variance
of `inputs.clusters`. The shapes' p-values are joined by the weighted form of Simes's rule
(Benjamini and Hochberg 1997). No fitted tau(x) enters, so nothing has to allow for its overfit.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations

import numpy as np
from scipy import stats

from tauforest.checks import Floats
from tauforest.errors import NotEstimable
from tauforest.families.base_model import BaseModel
from tauforest.inference.scores import Scores
from tauforest.inputs.sample import Sample
from tauforest.learners.stack import Stack
from tauforest.learners.terms import CURVE, LEVELS, MISSING, TREND, Term

_LEAST_EVENTS = 5  # in each arm
_LEAST_DF = 2.0  # of a shape's test, for it to count
_MOST_PAIRED = 25  # covariates whose trends are multiplied
_BATCH = 32  # products that are held at once
# How the test's level is shared among the kinds of shape.
_TRENDS, _CURVES, _PRODUCTS = range(3)
_SHARES = np.array([0.65, 0.2, 0.15])


@dataclass(frozen=True)
class Test:
    """A test's result. `statistic` is the p-value as a one-sided z score."""

    statistic: float
    p_value: float


def heterogeneity(sample: Sample, stack: Stack) -> Test:
    """Test a constant effect. Raises NotEstimable if the data cannot support a test."""
    _check_events(sample)
    contrast = stack.centred_treatment
    fit = BaseModel(sample.outcome, sample.weight).fit(stack.offset, contrast)
    scores, rows = Scores.of_fit(fit, contrast, sample.cluster, sample.weight), fit.curvature != 0
    batches = list(_p_values(scores, sample.x[rows], sample.encoding.n_levels, stack.offset[rows]))
    p_values = np.concatenate([np.zeros(0), *(p for _, p in batches)])
    if fit.penalised or not p_values.size:
        raise NotEstimable(
            "no covariate varies among enough independent patients to test whether the effect "
            "differs between them"
        )
    kinds = np.repeat([kind for kind, _ in batches], [p.size for _, p in batches])
    weights, order = _SHARES[kinds] / np.bincount(kinds)[kinds], np.argsort(p_values)
    p_value = float(np.min(p_values[order] / weights[order].cumsum()) * weights.sum())
    p_value = min(max(p_value, 1e-300), 1.0)
    return Test(float(stats.norm.isf(min(p_value, 0.5))), p_value)


def _check_events(sample: Sample) -> None:
    """Without a few events in each arm, the effect has no bound in whole regions of x."""
    outcome = sample.outcome
    if outcome.cause is not None:
        telling, what = outcome.cause == 1, "events"
    else:
        _, code, counts = np.unique(outcome.values, return_inverse=True, return_counts=True)
        telling, what = code != counts.argmax(), "outcomes other than the commonest"
    if sample.treatment.counts(telling & sample.used).min() < _LEAST_EVENTS:
        raise NotEstimable(
            f"an arm has fewer than {_LEAST_EVENTS} {what}, which is too few to test whether the "
            "effect differs between patients"
        )


def _p_values(
    scores: Scores, x: Floats, n_levels: np.ndarray, offset: Floats
) -> Iterator[tuple[int, Floats]]:
    """Batches of p-values, each with its kind of shape."""

    def tested(columns: Floats) -> Floats:
        t, df = scores.slopes(columns)
        return 2 * stats.t.sf(np.abs(t[df >= _LEAST_DF]), df[df >= _LEAST_DF])

    trends = []
    for values, count in zip(x.T, n_levels, strict=True):
        term = Term.learn(values, count)
        columns, kinds = term.at(values), term.kinds
        trends += list(columns.T[kinds == TREND])
        yield _TRENDS, tested(columns[:, (kinds == TREND) | (kinds == MISSING)])
        yield _CURVES, tested(columns[:, kinds == CURVE][:, :2])
        by_level = tested(columns[:, kinds == LEVELS])
        if by_level.size > 4:  # one level may stand out, or all may differ a little
            together = stats.combine_pvalues(by_level.clip(1e-300)).pvalue
            by_level = np.minimum([by_level.min() * by_level.size, together], 1.0)
        yield _TRENDS, by_level
    # With many covariates, pair those that matter most for the prognosis.
    trends.sort(key=lambda trend: -abs(trend @ (offset - offset.mean())))
    pairs = list(combinations(trends[:_MOST_PAIRED], 2))
    for first in range(0, len(pairs), _BATCH):
        yield _PRODUCTS, tested(np.column_stack([a * b for a, b in pairs[first : first + _BATCH]]))
