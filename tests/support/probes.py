"""Python's way into kernels of the core that only compiled code calls."""

import numba
import numpy as np
from scipy import stats

from tauforest.core import lanes
from tauforest.core.layout import DESIGN, SCORE, TEST_MU, TEST_TAU, WEIGHT
from tauforest.core.likelihoods import ordinal
from tauforest.core.splits import chisquared, permutation
from tauforest.core.splits.search import USUAL_ZEROS, new_search


@numba.njit
def _log_p(data, block):
    search, m = new_search(data, USUAL_ZEROS), data.x.shape[0]
    rank = permutation.prepare_scores(block, m, np.int64(TEST_MU | TEST_TAU), search.scores)
    rows = np.arange(m).astype(np.uint32)
    permutation.test_variables(data, rows, data.n_levels.size, rank, search)
    return search.log_p


def root_tests(data, score):
    """Each variable's statistic and log p-value, for scores in the order of `data`."""
    m = score.size
    block = np.zeros((DESIGN + 1, m + 16))
    block[SCORE, :m], block[DESIGN, :m] = score, data.table[:, DESIGN - WEIGHT]
    log_p = _log_p(data, block)
    return stats.chi2.isf(np.exp(log_p), 2 * np.maximum(data.n_levels - 1, 1)), log_p


@numba.njit
def log_tail(statistic, df):
    return chisquared.log_tail(statistic, df)


@numba.njit
def exp_and_log(values):
    """Line 0 of `values` through exp, and line 1 through log."""
    out = values.copy()
    for i in range(0, values.shape[1], lanes.WIDTH):
        lanes.store(out, 0, i, lanes.exp(lanes.load(values, 0, i)))
        lanes.store(out, 1, i, lanes.log(lanes.load(values, 1, i)))
    return out


@numba.njit
def _all_scores(block, constants, theta, scores):
    return ordinal.all_scores(block, block.shape[1], constants, theta, scores)


def ordinal_scores(table, constants, theta):
    """The scores of all parameters, with a row for each of the table's."""
    block = np.vstack([np.zeros((WEIGHT, len(table))), table.T])
    scores = np.full((theta.size, len(table)), np.nan)
    return scores[: _all_scores(np.ascontiguousarray(block), constants, theta, scores)].T
