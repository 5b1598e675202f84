"""The sampler of branches against its own prior, and against plain linear algebra."""

import numpy as np
import pytest

from tauforest.core.branches import columns, proposals, shapes
from tauforest.core.branches.chain import Chain, advance

N, ROOM = columns.TILE + 77, 60  # the second tile is short
RANDOM = np.random.default_rng(0)
FEATURES = RANDOM.normal(size=(3, N)).astype(np.float32)
_QUANTILES = np.quantile(FEATURES, np.linspace(0.3, 0.7, shapes.N_CUTS), axis=1)
CUTS = np.column_stack([_QUANTILES.T, FEATURES.mean(axis=1)]).astype(np.float32, order="C")
ODDS = np.array([0.5, 0.8, 1.0])


def sweeps(response, variance, rate, count, n_moves=100):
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
    evidence = columns.Evidence(
        FEATURES, CUTS, np.ones((1, N), np.float32), response.astype("f4"), 1
    )
    for _ in range(count):
        advance(chain, evidence, ODDS, np.array([rate]), np.full((n_moves, 1), variance))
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
    for chain in sweeps(response, 2.0, 5.0, 60):
        size = chain.size[0]
        values = shapes.branch_values(chain.branches[:size], FEATURES, CUTS).astype(float)
        assert chain.gram[:size, :size] == pytest.approx(values @ values.T, rel=1e-4, abs=1e-3)
    covariance = np.linalg.inv(values @ values.T + np.diag(1 / chain.variances[:size]))
    assert chain.covariance[:size, :size] == pytest.approx(covariance, abs=1e-3)
    assert chain.mean[:size] == pytest.approx(covariance @ values @ response, abs=1e-2)
    assert np.mean((chain.mean[:size] @ values - truth) ** 2) < 0.15


def test_foreseeing_moves_does_not_change_the_chain():
    """A sweep of one move can use nothing that it foresaw."""
    response = 2 * (FEATURES[0] > 0) + FEATURES[2] + RANDOM.normal(size=N)
    *_, together = sweeps(response, 2.0, 5.0, 1, n_moves=2000)
    *_, singly = sweeps(response, 2.0, 5.0, 2000, n_moves=1)
    size = together.size[0]
    assert size > 2 and np.array_equal(together.branches[:size], singly.branches[: singly.size[0]])


def test_gates_multiply():
    branch = np.zeros((1, shapes.BRANCH_SIZE), np.int32)
    gates = [0, shapes.STEP_DOWN, 10, 1, shapes.HINGE_UP, 200, 2, shapes.RAMP_DOWN, 100]
    branch[0, shapes.N_GATES], branch[0, shapes.GATES : shapes.GATES + 9] = 3, gates
    a, b, c = FEATURES - CUTS[[0, 1, 2], [10, 200, 100]][:, None]
    expected = (a <= 0) * np.maximum(b / 2, 0) * np.clip(0.5 - c / 2, 0, 1)
    assert shapes.branch_values(branch, FEATURES, CUTS)[0] == pytest.approx(expected, abs=1e-6)
