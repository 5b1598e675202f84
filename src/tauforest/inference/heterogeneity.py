"""Is the effect the same for all?

The effect is regressed on one shape of the covariates at a time, with the small-sample variance
of `inputs.clusters`. The shapes' p-values are joined by the Cauchy combination (Liu and Xie 2020),
in which shapes that are alike support each other. No fitted tau(x) enters, so nothing has to allow
for its overfit.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import combinations, groupby
from typing import Any

import numpy as np
from scipy import special, stats

from tauforest.checks import Flags, Floats
from tauforest.errors import NotEstimable
from tauforest.families.base_model import BaseModel
from tauforest.inference.arm_scores import ArmScores
from tauforest.inference.comparison import Comparison
from tauforest.inference.scores import Scores
from tauforest.inference.wald import Slopes, Test
from tauforest.inputs.limits import LONG_TABLE
from tauforest.inputs.study import Study
from tauforest.learners.terms import CURVE, LEVELS, MISSING, TREND, Term

_LEAST_EVENTS = 5  # in each arm
_LEAST_DF = 2.0  # of a shape's test, for it to count
_MOST_PAIRED = 25  # covariates whose trends are multiplied
_BATCH = 32  # products that are held at once
_PRODUCT, _STEP, _RISK = -1, -2, -3  # kinds of shape beside those of a `Term`
_CUTS = 0.2, 0.35, 0.5, 0.65, 0.8  # of the steps, as quantiles
# How the test's level is shared among the kinds. Levels and gaps count as trends.
_SHARES = {TREND: 0.45, _STEP: 0.3, CURVE: 0.1, _PRODUCT: 0.15, _RISK: 0.7}


def heterogeneity(comparisons: list[Comparison], among: Sequence[int] = ()) -> Test:
    """Test that each effect is constant along the covariates `among`, by default along all.

    Raises NotEstimable if the data cannot support a test.
    """
    slopes: Slopes = {}
    for k, comparison in enumerate(comparisons):
        for (kind, covariate, *rest), slope in _slopes_of(comparison, among).items():
            slopes[kind, (k, covariate), *rest] = slope
    return joint_test(slopes)


def of_differences(
    comparison: Comparison, scores: ArmScores, among: Sequence[int], leverage: Floats | None
) -> Test:
    """The same for a pair's absolute difference, which may also grow with the `leverage`, (n,)."""
    _check_events(comparison.study)
    rows, each = (
        scores.weight > 0,
        Scores.of_values(scores.difference, scores.weight, scores.cluster),
    )
    slopes = _slopes(each, comparison, rows, among)
    if leverage is not None and np.ptp(leverage[rows]) > 0:
        (t,), (df,) = each.slopes(leverage[rows, None] / leverage[rows].std())
        slopes |= {(_RISK, 0): (t, df)} if df >= _LEAST_DF else {}
    return joint_test(slopes)


def _slopes_of(comparison: Comparison, among: Sequence[int]) -> Slopes:
    study, offset, contrast = comparison.study, comparison.offset, comparison.centred_treatment
    _check_events(study)
    fit = BaseModel(study.outcome, study.weight).fit(offset, contrast)
    if fit.penalised:
        return {}
    scores, rows = Scores.of_fit(fit, contrast, study.cluster, study.weight), fit.curvature != 0
    return _slopes(scores, comparison, rows, among)


def joint_test(slopes: Slopes) -> Test:
    """Test that all slopes are 0. Raises NotEstimable if there are none."""
    if not slopes:
        raise NotEstimable(
            "no covariate varies among enough independent patients to test whether the effect "
            "differs between them"
        )
    batches = list(_p_values(slopes))
    p_values = np.concatenate([p for _, p in batches])
    kinds = [kind for kind, p in batches for _ in p]
    counts = Counter(kinds)
    weights = np.array([_SHARES[kind] / counts[kind] for kind in kinds])
    weights /= weights.sum()
    # One p-value next to 1 would otherwise cancel any evidence from the other shapes.
    p_values = p_values.clip(1e-300, np.maximum(1 - weights, 0.9))
    p_value = float(stats.cauchy.sf(weights @ stats.cauchy.isf(p_values)))
    return replace(Test.of(p_value), slopes=slopes)


def _check_events(study: Study) -> None:
    """Without a few events in each arm, the effect has no bound in whole regions of x."""
    outcome = study.outcome
    what = "events" if outcome.is_time else "outcomes other than the commonest"
    if study.treatment.counts(outcome.is_telling & study.used).min() < _LEAST_EVENTS:
        raise NotEstimable(
            f"an arm has fewer than {_LEAST_EVENTS} {what}, which is too few to test whether the "
            "effect differs between patients"
        )


def _p_values(slopes: Slopes) -> Iterator[tuple[int, Floats]]:
    """Batches of p-values, each with the kind whose share of the level it draws on."""
    for (kind, _), keys in groupby(slopes, key=lambda key: key[:2]):
        t, df = np.transpose([slopes[key] for key in keys])
        p = 2 * special.stdtr(df, -np.abs(t))
        if kind == LEVELS and p.size > 4:  # one level may stand out, or all may differ a little
            together = stats.combine_pvalues(p.clip(1e-300)).pvalue
            p = np.minimum([p.min() * p.size, together], 1.0)
        yield kind if kind in _SHARES else TREND, p


def _slopes(scores: Scores, comparison: Comparison, rows: Flags, among: Sequence[int]) -> Slopes:
    """Of all shapes with enough degrees of freedom. A key and its sign mean the same in any fit."""
    study, offset, chosen = comparison.study, comparison.offset[rows], list(among) or slice(None)
    x, n_levels = study.x[:, chosen][rows], study.encoding.n_levels[chosen]
    slopes: Slopes = {}

    def add(keys: list[tuple[Any, ...]], columns: Floats) -> None:
        if len(x) > LONG_TABLE:  # one column at a time stays in the processor's cache
            found = [np.ravel(scores.slopes(column[:, None].copy())) for column in columns.T]
        else:
            found = list(np.transpose(scores.slopes(columns)))
        tests = zip(keys, found, strict=True)
        slopes.update({key: (t, df) for key, (t, df) in tests if df >= _LEAST_DF})

    trends: dict[int, Floats] = {}
    for j, (values, count) in enumerate(zip(x.T, n_levels, strict=True)):
        term = Term.learn(values, count)
        columns, kinds = term.at(values), term.kinds
        if TREND in kinds:
            (trends[j],) = columns.T[kinds == TREND]
        straight = (kinds == TREND) | (kinds == MISSING)
        add([(kind, j) for kind in kinds[straight]], columns[:, straight])
        at_last_knot = term.table[-2, kinds == CURVE][:2]  # a curve's own sign is arbitrary
        curves = columns[:, kinds == CURVE][:, :2] * np.copysign(1, at_last_knot)
        add([(CURVE, j, k) for k in range(curves.shape[1])], curves)
        if CURVE in kinds:
            cuts, places = np.unique(
                np.quantile(trends[j], _CUTS, method="lower"), return_index=True
            )
            add([(_STEP, j, k) for k in places], np.where(trends[j][:, None] > cuts, 1.0, 0.0))
        levels = term.table[:-1, kinds == LEVELS].argmax(axis=0)
        add([(LEVELS, j, level) for level in levels], columns[:, kinds == LEVELS])
    # With many covariates, pair those that matter most for the prognosis.
    leading = sorted(trends, key=lambda j: -abs(trends[j] @ (offset - offset.mean())))
    pairs = list(combinations(leading[:_MOST_PAIRED], 2))
    for first in range(0, len(pairs), _BATCH):
        batch = pairs[first : first + _BATCH]
        products = np.column_stack([trends[j] * trends[k] for j, k in batch])
        add([(_PRODUCT, *sorted(pair)) for pair in batch], products)
    return slopes
