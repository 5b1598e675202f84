"""Ordinal trees that test every threshold's score, against slow, obvious implementations."""

from itertools import combinations

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from probes import ordinal_scores
from scipy import stats

import tauforest
from tauforest import ModelForest
from tauforest.core.layout import LEAF, TreeOptions
from tauforest.core.trees.thresholds import MAX_LEVELS, grow_threshold_trees
from tauforest.errors import InputError
from tauforest.families.base_model import BaseModel
from tauforest.families.registry import read_outcome
from tauforest.learners.ensemble import core_data

ERRORS = {
    "logit": stats.logistic,
    "probit": stats.norm,
    "cloglog": stats.gumbel_l,
    "loglog": stats.gumbel_r,
}
MIN_LEAF = 10


class Node:
    """Made-up rows with weights and an offset, in the core's order, and the model's fit to them."""

    def __init__(self, random, link, n_levels, absent=(), n=200):
        y = np.arange(n) % n_levels
        weight = random.uniform(0.5, 2, n) * ~np.isin(y, absent)
        offset, v = random.normal(0, 0.5, n), random.integers(2, size=n) - random.uniform(size=n)
        self.base = BaseModel(read_outcome(y, "ordinal", link), weight)
        self.table, self.theta = self.base.table(offset, v), self.base.fit(offset, v).theta
        self.errors, self.size = ERRORS[link], len(self.table)

    def scores(self):
        """Central differences of each row's log-likelihood, in the model of the levels present."""
        weight, offset, v, y = self.table.T
        present, level = np.unique(y.astype(int), return_inverse=True)
        theta = self.theta[[*present[:-1], -1]]

        def log_likelihood(at):
            bounds, eta, cdf = np.r_[-np.inf, at[:-1], np.inf], offset + at[-1] * v, self.errors.cdf
            return weight * np.log(cdf(bounds[level + 1] - eta) - cdf(bounds[level] - eta))

        steps = 1e-6 * np.eye(theta.size)
        changes = [log_likelihood(theta + step) - log_likelihood(theta - step) for step in steps]
        return np.column_stack(changes) / 2e-6

    def left_side(self, column, n_levels, alpha=1.0):
        """The rows that the core's stump sends left, or None if it does not split."""
        rows = np.arange(self.size)
        data = core_data(column[:, None], np.array([n_levels]), rows, self.table, rows % 2, rows)
        options = TreeOptions(min_leaf=MIN_LEAF, max_depth=1, min_arm=0, alpha=alpha)
        model, seeds = self.base.model(self.theta), np.zeros(1, np.uint64)
        trees, _ = grow_threshold_trees(
            self.base.outcome.likelihood, data, model, options, seeds, self.size, 0
        )
        if trees.nodes[0, 0] == LEAF:
            return None
        _, first, count = trees.nodes[1]
        return np.isin(rows, trees.members[first : first + count])


def p_value(scores, column, is_factor):
    """Strasser and Weber's quadratic test, from the covariance of the whole linear statistic."""
    scores, column = scores[~np.isnan(column)], column[~np.isnan(column)]
    g = 1.0 * (column[:, None] == np.unique(column)) if is_factor else column[:, None]
    g, scores = g - g.mean(axis=0), scores - scores.mean(axis=0)
    linear, covariance = (g.T @ scores).ravel(), np.kron(g.T @ g, np.cov(scores.T))
    statistic = linear @ np.linalg.pinv(covariance, 1e-10, hermitian=True) @ linear
    return stats.chi2.sf(statistic, np.linalg.matrix_rank(covariance, rtol=1e-10))


def gain(scores, left):
    total, sizes = (scores - scores.mean(axis=0))[left].sum(axis=0), (left.sum(), (~left).sum())
    if min(sizes) < MIN_LEAF:
        return 0.0
    return total @ np.linalg.solve(np.cov(scores.T), total) / np.prod(sizes)


@pytest.mark.parametrize("link", ERRORS)
@pytest.mark.parametrize(
    ("n_levels", "absent"), [(2, []), (4, []), (6, [0, 3]), (6, [1, 2, 5]), (MAX_LEVELS, [])]
)
def test_scores_are_the_derivatives_and_sum_to_zero_under_an_offset(link, n_levels, absent):
    node = Node(np.random.default_rng(0), link, n_levels, absent)
    found = ordinal_scores(node.table, node.base.outcome.constants, node.theta)
    assert found.shape == (node.size, n_levels - len(absent))
    np.testing.assert_allclose(found, node.scores(), atol=1e-6)
    np.testing.assert_allclose(found.sum(axis=0), 0, atol=1e-3)


@settings(derandomize=True, deadline=None, max_examples=60)
@given(
    seed=st.integers(0, 10**6),
    link=st.sampled_from(list(ERRORS)),
    n_levels=st.integers(4, MAX_LEVELS),
    absent=st.lists(st.integers(0, MAX_LEVELS - 1), max_size=2),
    is_factor=st.booleans(),
    missing=st.sampled_from([0, 0.3]),
    distinct=st.integers(2, 6),
)
def test_the_p_value_and_the_cut_are_those_of_all_scores(
    seed, link, n_levels, absent, is_factor, missing, distinct
):
    random = np.random.default_rng(seed)
    node = Node(random, link, n_levels, absent)
    column = random.integers(distinct if is_factor else distinct**2, size=node.size).astype(float)
    column[random.random(node.size) < missing] = np.nan
    scores = node.scores()

    p = p_value(scores, column, is_factor)
    assert node.left_side(column, distinct * is_factor, alpha=0.999 * p) is None
    left = node.left_side(column, distinct * is_factor, alpha=1.001 * p)

    values = np.unique(column[~np.isnan(column)])
    subsets = [values[: k + 1] for k in range(values.size)]
    if is_factor:
        subsets = [s for k in range(values.size) for s in combinations(values, k + 1)]
    sides = [
        np.isin(column, s) | (np.isnan(column) & too) for s in subsets for too in (False, True)
    ]
    assert gain(scores, left) == pytest.approx(max(gain(scores, side) for side in sides), rel=1e-5)


def test_levels_that_occur_only_where_a_variable_is_missing_leave_its_test():
    random = np.random.default_rng(1)
    node = Node(random, "logit", 7)
    column = np.where(node.table[:, -1] > 3, np.nan, random.normal(size=node.size))
    p = p_value(node.scores(), column, is_factor=False)
    assert node.left_side(column, 0, alpha=0.999 * p) is None
    assert node.left_side(column, 0, alpha=1.001 * p) is not None


def test_a_factor_of_many_levels_is_cut_along_a_late_threshold():
    random = np.random.default_rng(2)
    node = Node(random, "logit", 8, n=4000)
    y, column = node.table[:, -1], random.integers(20, size=node.size) * 2.0
    column += np.where(y == 7, 1, np.where(y == 6, 0, random.integers(2, size=node.size)))
    scores = node.scores()
    assert gain(scores, node.left_side(column, 40)) >= 0.99 * gain(scores, column % 2 == 0)


def spread_out(n=1000):
    """Made-up grades whose spread depends on x[:, 7], and whose centre on nothing."""
    random = np.random.default_rng(0)
    x, w = random.normal(size=(n, 10)), random.integers(2, size=n)
    return x, np.digitize(random.logistic(size=n) * np.exp(0.5 * x[:, 7]), [-1, 0, 1]), w


def test_the_thresholds_find_a_change_in_spread():
    def share_at_root(**setting):
        forest = ModelForest("ordinal", method="naive", n_estimators=40, **setting)
        trees = forest.fit(*spread_out()).record_.forests[0].ensemble.trees
        return np.mean(trees.nodes[trees.starts[:-1, 0], 0] == 7)

    assert share_at_root() < 0.5 and share_at_root(test_thresholds=True) == 1


def test_with_two_levels_the_setting_changes_nothing():
    x, y, w = spread_out()
    forest = ModelForest("ordinal", method="naive", n_estimators=10, max_depth=2)
    usual = forest.fit(x, y > 1, w).predict(x[:50])
    forest.set_params(test_thresholds=True)
    assert forest.fit(x, y > 1, w).predict(x[:50]) == pytest.approx(usual)


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_a_saved_model_keeps_the_setting_for_what_it_fits_later(tmp_path):
    x, y, w = spread_out(300)
    forest = ModelForest("ordinal", method="naive", n_estimators=20, test_thresholds=True)
    forest.fit(x, y, w).save(tmp_path / "model")
    loaded = tauforest.load(tmp_path / "model")
    assert loaded.get_params() == forest.get_params()
    assert loaded.record_.options == forest.record_.options
    np.testing.assert_array_equal(loaded.predict_interval(x[:5]), forest.predict_interval(x[:5]))


@pytest.mark.parametrize(
    ("setting", "n_levels", "named"),
    [
        ({"family": "binomial"}, 2, "test_thresholds belongs to the ordinal family, not to binom"),
        ({"family": "ordinal"}, 13, "test_thresholds takes at most 12 levels, and y has 13"),
        ({"family": "ordinal", "method": "robinson_tau_only"}, 4, "test_thresholds cannot go with"),
    ],
)
def test_what_the_setting_cannot_serve_is_refused(setting, n_levels, named):
    x, _, w = spread_out(300)
    with pytest.raises(InputError, match=named):
        ModelForest(**setting, test_thresholds=True).fit(x, np.arange(300) % n_levels, w)
