"""Matching, weights and balance, on made-up data."""

from itertools import product

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import optimize

from tauforest.inputs.limits import LONG_TABLE
from tauforest.predmob import matching
from tauforest.predmob.estimator import PredMOB
from tauforest.predmob.linear import fit_linear
from tauforest.predmob.problem import MarkerProblem
from tauforest.studies.markers.scenarios import ACCURACY

points = st.lists(st.integers(0, 4), min_size=1, max_size=3)


@settings(max_examples=150, derandomize=True, deadline=None)
@given(points, points)
def test_full_matching_is_the_cheapest_edge_cover(first, second):
    distance = np.abs(np.subtract.outer(first, second))
    graphs = np.reshape(list(product([0, 1], repeat=distance.size)), (-1, *distance.shape))
    covers = graphs[graphs.any(axis=1).all(axis=1) & graphs.any(axis=2).all(axis=1)]
    treated = np.repeat([1, 0], distance.shape)
    sets = matching.full_matching(np.array(first + second, float)[:, None], treated)
    together = sets[treated == 1, None] == sets[treated == 0]
    assert together.any(axis=0).all() and together.any(axis=1).all()
    assert distance[together].sum() == (covers * distance).sum(axis=(1, 2)).min()


def test_ties_give_many_small_sets():
    sets = matching.full_matching(np.zeros((100, 1)), np.repeat([1, 0], [20, 80]))
    assert np.bincount(sets).tolist() == [5] * 20


def test_exact_matching_and_its_weights():
    x = np.array([[0], [0], [0], [1], [np.nan], [np.nan], [np.nan]])
    treated = np.array([1, 0, 0, 1, 1, 1, 0.0])
    sets = matching.exact_matching(x, treated)
    assert sets.tolist() == [0, 0, 0, matching.UNMATCHED, 1, 1, 1]
    assert matching.matching_weights(sets, treated, np.ones(7)).tolist() == [
        1,
        0.5,
        0.5,
        0,
        1,
        1,
        2,
    ]


@pytest.mark.parametrize("adjustment", ["exact_matching", "full_matching"])
def test_subsamples_keep_matched_sets_whole(adjustment):
    X, y, treated = ACCURACY["8"].draw(np.random.default_rng(0))
    forest = PredMOB(adjustment=adjustment, n_estimators=20).fit(X, y, treated)
    in_bag = np.unpackbits(forest.trees_.in_bag, axis=1, count=1000, bitorder="little")
    signed = forest.weights_ * (2 * treated - 1)
    assert in_bag @ signed == pytest.approx(0, abs=1e-9)  # as in every whole set
    assert in_bag.mean() == pytest.approx(
        0.75 if adjustment == "exact_matching" else 0.632, abs=0.03
    )
    assert forest.weights_.sum() == pytest.approx(1000)
    assert forest.balance_["after"].to_numpy() == pytest.approx(0, abs=0.01)


def test_matching_is_refused_where_it_cannot_work():
    rng = np.random.default_rng(0)
    X, y, treated = rng.normal(size=(20_000, 1)), rng.normal(size=20_000), np.arange(20_000) % 2
    with pytest.raises(ValueError, match="limited to 50,000,000"):
        PredMOB(adjustment="full_matching").fit(X, y, treated)
    with pytest.raises(ValueError, match="found 0 pattern"):
        PredMOB(adjustment="exact_matching").fit(X, y, treated)
    with pytest.raises(ValueError, match="cannot also keep groups whole"):
        PredMOB(adjustment="full_matching").fit(X, y, treated, groups=np.arange(20_000) // 10)


def unequal_arms():
    rng = np.random.default_rng(0)
    X = rng.integers(0, 2, (6000, 2))
    treated = rng.random(6000) < 0.1 + 0.2 * X[:, 0]
    return X, 5 + 2 * X[:, 0] + treated + rng.normal(0, 0.3, 6000), treated


def test_stabilised_weights_keep_the_arms_sizes_and_the_effect():
    X, y, treated = unequal_arms()
    forest = PredMOB(adjustment="iptw", stabilize=True).fit(X, y, treated)
    assert np.average(treated, weights=forest.weights_) == pytest.approx(treated.mean(), abs=0.002)
    assert forest.predict(X).mean() == pytest.approx(1, abs=0.15)


def test_trimming_caps_the_largest_weights():
    X, y, treated = unequal_arms()
    propensity = np.random.default_rng(1).uniform(0.1, 0.3, 6000)
    raw = np.where(treated, 1 / propensity, 1 / (1 - propensity))
    expected = raw.clip(max=np.quantile(raw, 0.95))
    forest = PredMOB(trim=0.05, n_estimators=2).fit(X, y, treated, propensity=propensity)
    assert forest.weights_ == pytest.approx(expected / expected.mean())


def test_balance_of_missing_values():
    X, y, treated = unequal_arms()
    lab = pd.Series(np.random.default_rng(1).normal(treated * 0.3)).mask(X[:, 0] == 1)
    y = np.random.default_rng(2).permutation(y)  # or the gaps would give the outcome away
    balance = PredMOB(n_estimators=2).fit(lab.to_frame("lab"), y, treated).balance_
    for term, values in {"lab": lab, "lab: missing": lab.isna()}.items():
        arms = values.groupby(treated)
        expected = arms.mean().diff().iloc[1] / np.sqrt(arms.var().mean())
        assert balance.loc[term, "before"] == pytest.approx(expected, rel=1e-3)
    assert balance["after"].abs().max() < 0.05


def test_a_long_table_gets_the_weibull_fit_that_a_general_optimiser_finds():
    random, n = np.random.default_rng(1), LONG_TABLE + 1
    x, treated = random.normal(size=(n, 10)), random.integers(2, size=n)
    time = np.sqrt(random.exponential(size=n) * np.exp(x[:, 0] - x[:, 1] + 0.5 * treated))
    y = pd.DataFrame({"time": time.clip(max=1.5), "event": time < 1.5})
    problem = MarkerProblem.read("weibull", x, y, treated)
    fit = fit_linear(problem.study.outcome, problem.terms, treated - 0.5, np.ones(n), np.zeros(n))

    design, event = np.column_stack([np.log(y["time"]), np.ones(n), -x, -treated]), y["event"]

    def loss(beta):
        log_hazard = design @ beta
        return np.mean(np.exp(log_hazard) - event * (log_hazard + np.log(beta[0])))

    bounds = [(0.1, None)] + [(None, None)] * 12
    best = optimize.minimize(loss, np.eye(13)[0], bounds=bounds, tol=1e-12).x
    assert fit.parameters[1:11] == pytest.approx(best[2:12] * x.std(axis=0), abs=0.004)
    assert fit.parameters[-1] == pytest.approx(best[-1], abs=0.002)
