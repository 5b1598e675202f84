"""Splits, leaves and forest-weighted fits against slow, obvious implementations."""

from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from cohort import CASES, COHORT, X
from constant import fit_constant
from hypothesis import given, settings
from hypothesis import strategies as st
from probes import root_tests

from tauforest import ModelForest
from tauforest.core.layout import LEAF, TreeOptions
from tauforest.core.trees.grow import grow_trees
from tauforest.families.base_model import BaseModel
from tauforest.families.registry import read_outcome
from tauforest.learners.ensemble import core_data


def tree_of(trees, t):
    (a, b, c), (d, e, f) = trees.starts[t : t + 2]
    return trees.nodes[a:d], trees.values[a:d], trees.subsets[b:e], trees.members[c:f]


def members_beside(tree, n_levels, x):
    nodes, values, subsets, members = tree
    node = 0
    while nodes[node, 0] != LEAF:
        j, child, missing_left = nodes[node]
        if np.isnan(x[j]):
            left = missing_left
        elif n_levels[j]:
            left = np.unpackbits(subsets[int(values[node]) :], bitorder="little")[int(x[j])]
        else:
            left = x[j] <= values[node]
        node = child if left else child + 1
    return members[nodes[node, 1] :][: nodes[node, 2]]


def normal_data(x, n_levels, y, w):
    n = len(y)
    base = BaseModel(read_outcome(y, "normal"), np.ones(n))
    data = core_data(x, np.array(n_levels), base.rows, base.table(np.zeros(n), w), w, np.arange(n))
    return base, data, base.fit(np.zeros(n), w)


def stump_gain(column, n_levels, y, w, min_leaf):
    """The criterion of the core's cut, and a function that gives it for any left side."""
    base, data, fit = normal_data(column[:, None], [n_levels], y, w)
    options, seed = TreeOptions(min_leaf=min_leaf, max_depth=1, min_arm=0), np.zeros(1, np.uint64)
    trees, _ = grow_trees(
        base.outcome.likelihood, data, base.model(fit.theta), options, seed, len(y), 0
    )
    scores = np.column_stack([fit.score, fit.score * w])
    inverse = np.linalg.pinv(np.cov(scores.T))

    def gain(left):
        total = scores[left].sum(axis=0)
        small = min(left.sum(), (~left).sum()) < min_leaf
        return 0.0 if small else total @ inverse @ total / (left.sum() * (~left).sum())

    side = members_beside(tree_of(trees, 0), [n_levels], column[:1])
    assert 0 in side
    return gain(np.isin(np.arange(len(y)), side)), gain


@settings(derandomize=True, deadline=None, max_examples=60)
@given(st.integers(0, 10**6), st.booleans(), st.sampled_from([0, 0.3]), st.integers(2, 7))
def test_the_cut_is_the_best_of_all(seed, factor, missing, distinct):
    random = np.random.default_rng(seed)
    column = random.integers(distinct if factor else distinct**2, size=80).astype(float)
    column[random.random(80) < missing] = np.nan
    found, gain = stump_gain(
        column, distinct * factor, random.normal(size=80), np.arange(80.0) % 2, 10
    )
    values = np.unique(column[~np.isnan(column)])
    subsets = [values[: k + 1] for k in range(values.size)]
    if factor:
        subsets = [s for k in range(values.size) for s in combinations(values, k + 1)]
    sides = [
        np.isin(column, s) | (np.isnan(column) & along) for s in subsets for along in (False, True)
    ]
    assert found == pytest.approx(max(map(gain, sides)), rel=1e-6)


def test_hundreds_of_levels_are_cut_nearly_at_their_best():
    random = np.random.default_rng(2)
    column, w = random.integers(300, size=6000).astype(float), np.arange(6000.0) % 2
    found, gain = stump_gain(
        column, 300, 3 * (column % 3 == 0) * w + random.normal(size=6000), w, 14
    )
    assert found >= 0.99 * gain(column % 3 == 0)


def test_noise_variables_of_any_kind_are_chosen_alike():
    random, chosen = np.random.default_rng(0), []
    for _ in range(1500):
        gappy = np.where(random.random(400) < 0.3, np.nan, random.normal(size=400))
        x = np.column_stack([random.integers(2, size=400), random.integers(20, size=400), gappy])
        _, data, fit = normal_data(x, [0, 20, 0], random.normal(size=400), np.arange(400.0) % 2)
        chosen.append(root_tests(data, fit.score)[1].argmin())
    assert np.bincount(chosen) / 1500 == pytest.approx([1 / 3] * 3, abs=0.04)


@pytest.mark.parametrize("honest", [False, True])
@pytest.mark.parametrize(
    "name", ["normal", "binomial_probit", "ordinal_logistic", "cox_entry_tied", "weibull_interval"]
)
@pytest.mark.parametrize("n_trees", [20, 60])  # neighbours are collected in two ways
def test_predictions_maximise_the_forest_weighted_likelihood(name, honest, n_trees):
    case, covariates = dict(CASES[name]), X.assign(x1=COHORT.x1_missing)
    y, given = case.pop("y"), dict(offset=COHORT.offset, sample_weight=COHORT.weight)
    forest = ModelForest(**case, method="robinson", n_estimators=n_trees, honest=honest)
    forest.fit(covariates, y, COHORT.w, propensity=COHORT.propensity, **given)
    ensemble, x = forest.record_.forests[0].ensemble, forest.record_.study.x
    in_bag = np.unpackbits(ensemble.trees.in_bag, axis=1, bitorder="little")
    assert (in_bag.sum(axis=1) == 200).all()

    def by_hand(row, trees):
        alpha = np.zeros(400)
        for t in trees:
            members = members_beside(tree_of(ensemble.trees, t), ensemble.n_levels, x[row])
            assert in_bag[t, members].all()
            alpha[ensemble.rows[members]] += 1 / max(members.size, 1)
        return fit_constant(
            y, COHORT.wc, **case, offset=COHORT.offset, sample_weight=alpha * COHORT.weight
        ).effect.estimate

    for row in (3, 150, 399):
        left_out = np.flatnonzero(in_bag[:, np.flatnonzero(ensemble.rows == row)[0]] == 0)
        assert forest.oob_effect_[row] == pytest.approx(by_hand(row, left_out), abs=1e-4)
        predicted = forest.predict(covariates.iloc[[row]])[0]
        assert predicted == pytest.approx(by_hand(row, range(n_trees)), abs=1e-4)


def test_honest_leaves_hold_a_quarter_of_the_rows():
    forest = ModelForest(method="naive", n_estimators=5, honest=True).fit(
        X, COHORT.y_normal, COHORT.w
    )
    assert np.diff(forest.record_.forests[0].ensemble.trees.starts[:, 2]).tolist() == [100] * 5


def test_subsamples_keep_clusters_whole():
    groups = np.arange(400) % 40
    forest = ModelForest(method="naive", n_estimators=20).fit(
        X, COHORT.y_normal, COHORT.w, groups=groups
    )
    in_bag = np.unpackbits(
        forest.record_.forests[0].ensemble.trees.in_bag, axis=1, bitorder="little"
    )
    shares = pd.DataFrame(in_bag.T).groupby(groups).mean()
    assert shares.isin([0, 1]).all(axis=None) and (shares.sum() == 20).all()


def test_the_scale_score_finds_a_change_in_variance():
    random = np.random.default_rng(0)
    x, w = random.normal(size=(2000, 20)), random.integers(2, size=2000)
    y = random.normal(size=2000) * np.exp(0.3 * x[:, 7])

    def share_at_root(test_scale):
        forest = ModelForest(method="naive", n_estimators=40, test_scale=test_scale).fit(x, y, w)
        trees = forest.record_.forests[0].ensemble.trees
        return np.mean(trees.nodes[trees.starts[:-1, 0], 0] == 7)

    assert share_at_root(False) < 0.5 and share_at_root(True) == 1


@pytest.mark.parametrize("seed", range(3))
def test_many_rows_together_reach_the_leaves_that_each_would_alone(seed):
    random, n = np.random.default_rng(seed), 1500
    x = np.column_stack([random.normal(size=n), *random.integers(6, size=(2, n))])
    x[random.random((n, 3)) < 0.1] = np.nan
    frame = pd.DataFrame(x).astype({2: "category"})
    w = random.integers(2, size=n)
    y = w * np.nansum(x, axis=1) + random.normal(size=n)
    forest = ModelForest(method="naive", n_estimators=1, random_state=seed).fit(frame, y, w)
    ensemble, x = forest.record_.forests[0].ensemble, forest.record_.study.x
    tree, values = tree_of(ensemble.trees, 0), random.normal(size=(n, 1))
    by_hand = [values[ensemble.rows[members_beside(tree, ensemble.n_levels, row)]] for row in x]
    assert ensemble.sums(x, None, values, 1)[:, 0] == pytest.approx(list(map(np.mean, by_hand)))
