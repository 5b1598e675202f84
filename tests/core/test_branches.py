"""The sampler of branches against its own prior, and against plain linear algebra."""

import numpy as np
import pytest

from tauforest.core.branches import proposals, shapes
from tauforest.core.branches.chain import Chain, advance
from tauforest.core.branches.columns import Evidence

N, ROOM = 400, 60
RANDOM = np.random.default_rng(0)
FEATURES = RANDOM.normal(size=(3, N)).astype(np.float32)
_QUANTILES = np.quantile(FEATURES, np.linspace(0.3, 0.7, shapes.N_CUTS), axis=1)
CUTS = np.column_stack([_QUANTILES.T, FEATURES.mean(axis=1)]).astype(np.float32, order="C")
ODDS = np.array([0.5, 0.8, 1.0])


def sweeps(response, variance, rate, count):
    """A chain that starts from an intercept, after each of `count` sweeps."""
    chain = Chain(
        branches=np.zeros((ROOM, shapes.BRANCH_SIZE), np.int32),
        columns=np.ones((ROOM, N), np.float32),
        variances=np.ones(ROOM),
        gram=np.full((ROOM, ROOM), float(N)),
        target=np.full(ROOM, response.sum()),
        covariance=np.full((ROOM, ROOM), 1 / (N + 1)),
        mean=np.full(ROOM, response.sum() / (N + 1)),
        size=np.array([1]),
        state=np.array([1], np.uint64),
    )
    evidence = Evidence(FEATURES, CUTS, np.ones((1, N), np.float32), response.astype("f4"), 1)
    for _ in range(count):
        advance(chain, evidence, ODDS, np.array([rate]), np.full((100, 1), variance))
        yield chain


def test_without_information_the_branches_follow_the_prior():
    draws = [c.branches[1 : c.size[0]].copy() for c in sweeps(np.zeros(N), 1e-9, 3.0, 5000)]
    sizes, branches = np.array([len(draw) for draw in draws]), np.vstack(draws)
    # A branch that acts on hardly any row is barred, which takes a few of them away.
    assert [sizes.mean(), sizes.var()] == pytest.approx([2.85, 2.85], abs=0.25)
    gates, terms = branches[:, shapes.N_GATES], branches[:, shapes.N_TERMS]
    assert np.mean(gates == 1) / np.mean(terms > 0) == pytest.approx(0.6 * 0.55 / 0.4, rel=0.1)
    assert np.mean(terms == 2) / np.mean(terms == 1) == pytest.approx(
        proposals.ANOTHER_TERM, rel=0.15
    )
    assert np.std(branches[terms > 0, shapes.CENTRE] / shapes.GRID) == pytest.approx(1, abs=0.07)
    uses = np.bincount(shapes.features_in_use(branches[terms > 0]))
    assert uses / uses.sum() == pytest.approx([0.5, 0.3, 0.2], abs=0.03)


def test_the_running_posterior_is_that_of_a_ridge_regression():
    truth = 3 * (FEATURES[0] > 0) * (FEATURES[1] > 0) + FEATURES[2]
    response = truth + RANDOM.normal(size=N)
    *_, chain = sweeps(response, 2.0, 5.0, 60)
    size = chain.size[0]
    columns = shapes.branch_values(chain.branches[:size], FEATURES, CUTS).astype(float)
    covariance = np.linalg.inv(columns @ columns.T + np.diag(1 / chain.variances[:size]))
    assert chain.covariance[:size, :size] == pytest.approx(covariance, abs=1e-3)
    assert chain.mean[:size] == pytest.approx(covariance @ columns @ response, abs=1e-2)
    assert np.mean((chain.mean[:size] @ columns - truth) ** 2) < 0.15


def test_gates_multiply():
    branch = np.zeros((1, shapes.BRANCH_SIZE), np.int32)
    gates = [0, shapes.STEP_DOWN, 10, 1, shapes.HINGE_UP, 200, 2, shapes.RAMP_DOWN, 100]
    branch[0, shapes.N_GATES], branch[0, shapes.GATES : shapes.GATES + 9] = 3, gates
    a, b, c = FEATURES - CUTS[[0, 1, 2], [10, 200, 100]][:, None]
    expected = (a <= 0) * np.maximum(b / 2, 0) * np.clip(0.5 - c / 2, 0, 1)
    assert shapes.branch_values(branch, FEATURES, CUTS)[0] == pytest.approx(expected, abs=1e-6)
