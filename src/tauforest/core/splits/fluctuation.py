"""Choose the split variable by Zeileis and Hornik's M-fluctuation tests of tau's score.

Numeric variables get the supLM test, taken only between distinct values so that the order of the
rows does not matter. Factors get a chi-squared test. Rows missing in a variable are left out of
its test.
"""

import math
from typing import Any

from tauforest.core.jit import inline, kernel
from tauforest.core.lanes import WIDTH, if_less, load, splat, store, total
from tauforest.core.layout import (
    DESIGN,
    SCORE,
    WEIGHT,
    Array,
    Data,
    Floats,
    Model,
    TreeOptions,
)
from tauforest.core.newton import Solver
from tauforest.core.splits.chisquared import log_tail
from tauforest.core.splits.objective_cut import cut_by_objective, cut_two_valued
from tauforest.core.splits.permutation import sum_moments
from tauforest.core.splits.search import (
    N_SCORES,
    Search,
    Split,
    clear_levels,
    read_column,
    sort_positions,
    sum_by_level,
)
from tauforest.core.splits.suplm import log_suplm_tail

# Values of `Data.n_levels` for variables that are tested as factors but cut as numbers.
ORDERED, TWO_VALUED = -1, -2

# Lines of `Search.scores`. With u a row's centred score and a its share: a u, a, and a u**2.
_SCORE, _SHARE, _SQUARE = range(N_SCORES)
_TRIM = 0.1
_UNTESTABLE = (0.0, math.inf)

Totals = tuple[float, float, float]  # over rows: the mean score, the shares, the sum of squares


@inline
def _patient_score(block: Floats, i: int, share: Any) -> Any:
    """The score of each patient that a row counts as. The padding has no weight, and gets 0."""
    return if_less(0.0, share, load(block, SCORE, i) * load(block, DESIGN, i) / share, 0.0)


@kernel
def prepare_fluctuation(block: Floats, m: int, options: TreeOptions, scores: Floats) -> Totals:
    """Fill `scores` from the fit in `block`, whose scores are weighted already.

    A row's share is the number of patients that it counts as: its case weight, or else 1.
    """
    sums = shares = squares = splat(0.0)
    for i in range(0, m, WIDTH):
        weight = load(block, WEIGHT, i)
        share = weight if options.case_weights else if_less(0.0, weight, 1.0, 0.0)
        store(scores, _SHARE, i, share)
        sums += _patient_score(block, i, share) * share
        shares += share
    mean = total(sums) / total(shares)
    for i in range(0, m, WIDTH):
        share = load(scores, _SHARE, i)
        u = _patient_score(block, i, share) - mean
        store(scores, _SCORE, i, share * u)
        store(scores, _SQUARE, i, share * u * u)
        squares += share * u * u
    return 0.0, total(shares), total(squares)


@inline
def _observed_totals(search: Search, m: int) -> Totals:
    score = shares = squares = 0.0
    for i in range(m):
        if not math.isnan(search.column[i]):
            score += search.scores[_SCORE, i]
            shares += search.scores[_SHARE, i]
            squares += search.scores[_SQUARE, i]
    return score / shares, shares, squares - score * score / shares


@inline
def _level_term(score: float, share: float, totals: Totals) -> float:
    mean, shares, squares = totals
    return (score - mean * share) ** 2 * shares / (squares * share)


@inline
def _is_complete_pair(data: Data, j: int, search: Search) -> bool:
    return data.n_levels[j] == TWO_VALUED and not math.isnan(search.moments[N_SCORES, j])


@inline
def _test_two_valued(moments: Floats, j: int, totals: Totals) -> tuple[float, float]:
    """From the sums of x less its first value, which is 0 or one other number."""
    if moments[N_SCORES, j] == 0:
        return _UNTESTABLE
    step = moments[N_SCORES + 1, j] / moments[N_SCORES, j]
    score, share = moments[_SCORE, j] / step, moments[_SHARE, j] / step
    statistic = _level_term(score, share, totals) + _level_term(score, totals[1] - share, totals)
    return statistic, log_tail(statistic, 1)


@inline
def _test_unordered(m: int, totals: Totals, search: Search) -> tuple[float, float]:
    n_present, statistic = sum_by_level(search.column, search.scores, m, search), 0.0
    for c in range(n_present):
        sums = search.level_sums[search.levels[c]]
        statistic += _level_term(sums[_SCORE], sums[_SHARE], totals)
    clear_levels(n_present, search)
    return (statistic, log_tail(statistic, n_present - 1)) if n_present > 1 else _UNTESTABLE


@inline
def _test_ordered(n: int, totals: Totals, search: Search) -> tuple[float, float]:
    column, order = search.column, search.order
    statistic, score, share, n_present = 0.0, 0.0, 0.0, 0
    for i in range(n):
        score += search.scores[_SCORE, order[i]]
        share += search.scores[_SHARE, order[i]]
        if i + 1 == n or column[order[i]] != column[order[i + 1]]:
            statistic += _level_term(score, share, totals)
            score, share, n_present = 0.0, 0.0, n_present + 1
    return (statistic, log_tail(statistic, n_present - 1)) if n_present > 1 else _UNTESTABLE


@inline
def _test_numeric(n: int, min_leaf: int, totals: Totals, search: Search) -> tuple[float, float]:
    column, order = search.column, search.order
    mean, shares, squares = totals
    trim = max(math.ceil(_TRIM * shares - 1e-9), min_leaf) / shares
    margin = trim * shares * (1 - 1e-12)
    largest, score, share = -1.0, 0.0, 0.0
    for i in range(n - 1):
        score += search.scores[_SCORE, order[i]]
        share += search.scores[_SHARE, order[i]]
        value = (score - mean * share) ** 2 / (share * (shares - share))
        allowed = (min(share, shares - share) >= margin) & (
            column[order[i]] != column[order[i + 1]]
        )
        largest = max(largest, value if allowed else -1.0)
    if largest < 0:
        return _UNTESTABLE
    statistic = largest * shares * shares / squares
    return statistic, log_suplm_tail(statistic, trim)


@kernel
def fluctuation_test(
    data: Data, rows: Array, j: int, min_leaf: int, totals: Totals, search: Search
) -> tuple[float, float]:
    """Variable j's statistic and log p-value, which is infinite if it cannot be tested.

    `prepare_fluctuation` and `sum_moments` come first.
    """
    if _is_complete_pair(data, j, search):
        return _test_two_valued(search.moments, j, totals)
    n_observed = read_column(data.x, rows, j, search.column)
    if n_observed < rows.size:
        totals = _observed_totals(search, rows.size)
    if not totals[2] > 1e-20 * totals[1]:
        return _UNTESTABLE
    if data.n_levels[j] > 0:
        return _test_unordered(rows.size, totals, search)
    sort_positions(data.ranks, rows, j, search)
    if data.n_levels[j] < 0:
        return _test_ordered(n_observed, totals, search)
    return _test_numeric(n_observed, min_leaf, totals, search)


@kernel
def split_by_fluctuation(
    likelihood: Any,
    data: Data,
    rows: Array,
    n_candidates: int,
    model: Model,
    options: TreeOptions,
    solver: Solver,
    search: Search,
) -> Split:
    """The node's split, given its fit in `solver`. Leaves the variable in `search.column`."""
    totals = prepare_fluctuation(solver.block, rows.size, options, search.scores)
    best, lowest = -1, math.inf
    if totals[2] > 1e-20 * totals[1]:  # or else the node is fitted perfectly
        sum_moments(data.x, rows, search)
        for j in search.candidates[:n_candidates]:
            log_p = fluctuation_test(data, rows, j, options.min_leaf, totals, search)[1]
            if log_p < lowest - 1e-9:  # rounding must not decide between equal variables
                best, lowest = j, log_p
    if lowest > math.log(options.alpha):
        return Split(-1, 0.0, False)
    if _is_complete_pair(data, best, search):
        return cut_two_valued(data, rows, best, options.min_leaf, search)
    return cut_by_objective(likelihood, data, rows, best, model, options.min_leaf, solver, search)
