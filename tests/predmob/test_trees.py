"""Single trees against a slow, obvious implementation, on made-up data."""

from itertools import combinations

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from hypothesis import given, settings
from hypothesis import strategies as st
from numba import types
from scipy import linalg, optimize, stats
from scipy.special import expit

from tauforest.core.jit import entry
from tauforest.core.splits.suplm import log_suplm_tail
from tauforest.predmob.estimator import PredMOB

pytestmark = pytest.mark.filterwarnings("ignore::tauforest.DataWarning")
LEAF = 20


@entry(types.float64(types.float64, types.float64))
def suplm_tail(statistic, trim):
    return np.exp(log_suplm_tail(statistic, trim))


@pytest.mark.parametrize("trim", [0.1, 0.25, 0.45, 0.4996])
@pytest.mark.parametrize("statistic", [0.5, 3.0, 9.0, 20.0])
def test_suplm_tail_solves_the_diffusion_equation(statistic, trim):
    """By finite differences: the chance that the process, started in equilibrium, stays inside."""
    x, step = np.linspace(-(statistic**0.5), statistic**0.5, 801, retstep=True)
    mass, flow = stats.norm.pdf(x[1:-1]), stats.norm.pdf(x[1:] - step / 2) / step**2
    rates, modes = linalg.eigh_tridiagonal(
        (flow[1:] + flow[:-1]) / mass, -flow[1:-1] / np.sqrt(mass[1:] * mass[:-1])
    )
    left = step * (np.sqrt(mass) @ modes) ** 2 @ -np.expm1(-rates * np.log((1 - trim) / trim))
    expected = left + 2 * stats.norm.sf(x[-1] - step / 2)
    assert suplm_tail(statistic, trim) == pytest.approx(expected, rel=0.01)


def test_suplm_tail_at_its_edges():
    assert suplm_tail(3.0, 0.5) == pytest.approx(stats.chi2.sf(3, 1))
    assert suplm_tail(60 - 1e-9, 0.1) == pytest.approx(suplm_tail(60 + 1e-9, 0.1), rel=1e-3)
    assert suplm_tail(0.0, 0.1) == 1


def made_up(seed, family, missing, n=260):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(
        {
            "smooth": rng.normal(size=n),
            "tied": rng.integers(0, 12, n) / 3,
            "pair": rng.choice([-1.5, 2.25], n),
            "site": rng.choice(list("abcd"), n),
            "grade": pd.Categorical.from_codes(rng.integers(0, 4, n), list("wxyz"), ordered=True),
        }
    )
    parts = [X.smooth > 0, X.tied > 1, X.pair > 0, X.site.isin(["a", "c"]), X.grade > "x"]
    s = rng.integers(0, 2, n) - 0.5
    eta = 0.5 * X.smooth + s * (np.array(parts).T - 0.5).dot(rng.normal(0, 1.5, 5))
    y = eta + rng.normal(size=n) if family == "normal" else 1.0 * (rng.random(n) < expit(eta))
    return X.mask(rng.random(X.shape) < missing), np.asarray(y), s, rng.uniform(0.5, 2, n)


def fit_node(family, y, s, w, offset):
    """The effect, the objective and the scores."""
    mean, b = (lambda eta: eta) if family == "normal" else expit, 0.0
    for _ in range(1 if family == "normal" else 12):
        fitted = mean(offset + b * s)
        variance = 1 if family == "normal" else fitted * (1 - fitted)
        b += np.sum(w * s * (y - fitted)) / np.sum(w * s * s * variance)
    eta = offset + b * s
    losses = (y - eta) ** 2 if family == "normal" else np.logaddexp(0, (1 - 2 * y) * eta)
    return b, w @ losses, w * s * (y - mean(eta))


def p_value(column, scores):
    x, h = column.dropna(), scores[column.notna()]
    h, n = h - h.mean(), len(x)
    if x.nunique() < 2:
        return np.inf
    if column.name not in ("smooth", "tied"):
        levels = pd.Series(h).groupby(x.to_numpy())
        statistic = (levels.sum() ** 2 / (h @ h * levels.size() / n)).sum()
        return stats.chi2.sf(statistic, x.nunique() - 1)
    x, trim = x.to_numpy(), max(np.ceil(n / 10), LEAF)
    sides = [left for cut in set(x) if trim <= (left := x <= cut).sum() <= n - trim]
    values = [h[left].sum() ** 2 / (h @ h * left.mean() * (1 - left.mean())) for left in sides]
    return suplm_tail(max(values), trim / n) if values else np.inf


def partitions(column):
    present = sorted(column.dropna().unique())
    if column.name == "site":
        subsets = [c for k in range(len(present)) for c in combinations(present, k + 1)]
    else:
        subsets = [present[: k + 1] for k in range(len(present))]
    for subset in subsets:
        left = column.isin(subset).to_numpy()
        for side in [left, left | column.isna().to_numpy()][: 1 + column.hasnans]:
            if LEAF <= side.sum() <= len(side) - LEAF:
                yield side


def slow_tree(family, X, *rows):
    b, _, scores = fit_node(family, *rows)
    effect = np.full(len(X), b)
    p = {name: p_value(X[name], scores) for name in X} if len(X) >= 2 * LEAF else {"": 1}
    if p[best := min(p, key=p.get)] > 0.05 or not (sides := list(partitions(X[best]))):
        return effect

    def objective(left):
        return sum(fit_node(family, *(a[side] for a in rows))[1] for side in (left, ~left))

    left = min(sides, key=objective)
    for side in (left, ~left):
        effect[side] = slow_tree(family, X[side], *(a[side] for a in rows))
    return effect


def one_tree(family, adjustment, X, y, s, **inputs):
    forest = PredMOB(family, adjustment, n_estimators=1, max_samples=1.0, marker_test=False)
    return forest.fit(X, y, s > 0, **inputs).predict(X)


@settings(max_examples=40, derandomize=True, deadline=None)
@given(st.integers(0, 10**6), st.sampled_from(["normal", "binomial"]), st.sampled_from([0, 0.15]))
def test_tree_equals_the_slow_one(seed, family, missing):
    X, y, s, w = made_up(seed, family, missing)
    offset = 0.3 * X.smooth.fillna(0).to_numpy()
    effect = one_tree(family, "none", X, y, s, sample_weight=w, offset=offset)
    assert effect == pytest.approx(slow_tree(family, X, y, s, w, offset).clip(-10, 10), abs=1e-4)


@pytest.mark.parametrize("family", ["normal", "binomial"])
@pytest.mark.parametrize("seed", range(3))
def test_palm_equals_the_alternation_of_glm_and_slow_tree(family, seed):
    X, y, s, w = made_up(seed, family, 0, n=400)
    w /= w.mean()
    hospital = np.random.default_rng(seed).choice(list("ABCDEFGHIJ"), len(y))
    confounders = X.assign(hospital=hospital)
    main = sm.add_constant(pd.get_dummies(confounders, drop_first=True, dtype=float)).to_numpy()
    errors = sm.families.Gaussian() if family == "normal" else sm.families.Binomial()
    leaves, fits = np.ones((len(y), 1)), []
    while True:
        fits.append(sm.GLM(y, np.c_[main, leaves * s[:, None]], errors, var_weights=w).fit())
        if len(fits) > 2 and fits[-1].llf - fits[-2].llf <= 0.001:
            break
        offset = main @ fits[-1].params[: main.shape[1]]
        leaves = pd.get_dummies(slow_tree(family, X, y, s, w, offset), dtype=float).to_numpy()
    effect = one_tree(family, "covariate", X, y, s, sample_weight=w, confounders=confounders)
    assert leaves.shape[1] > 1
    assert effect == pytest.approx(leaves @ fits[-1].params[main.shape[1] :], abs=1e-4)


@pytest.mark.parametrize("delayed", [False, True])
def test_weibull_effect_is_the_maximum_likelihood_one(delayed):
    rng = np.random.default_rng(0)
    x, s = rng.normal(size=(600, 2)), rng.integers(0, 2, 600) - 0.5
    time = 300 * (rng.exponential(size=600) * np.exp(x @ [1, -0.5] + 0.7 * s)) ** (1 / 1.5)
    y = pd.DataFrame({"time": time.clip(max=500), "event": time < 500})
    entry_time = y.time * rng.uniform(0.01, 0.3, 600) * delayed

    def loss(theta):
        shape, eta = np.exp(theta[0]), np.c_[np.ones(600), x, s] @ theta[1:]
        hazard = ((y.time / 300) ** shape - (entry_time / 300) ** shape) * np.exp(-eta)
        return np.sum(hazard - y.event * (theta[0] + shape * np.log(y.time / 300) - eta))

    forest = PredMOB("weibull", "covariate", 1, max_samples=1.0, max_depth=0)
    forest.fit(x, y.assign(entry=entry_time) if delayed else y, s > 0)
    assert forest.predict(x) == pytest.approx(optimize.minimize(loss, np.zeros(5)).x[-1], abs=1e-3)


@pytest.mark.parametrize("case_weights", [False, True])
def test_size_of_the_split_test_with_uneven_weights(case_weights):
    """Case weights take the scores' variance for too small, by the mean square of the weights."""
    rng = np.random.default_rng(0)
    n = 20_000
    x, y, treated = rng.integers(0, 2, (n, 1)), rng.normal(size=n), rng.random(n) < 0.5
    w = rng.choice([1.0, 9.0], n, p=[0.875, 0.125]) / 2
    forest = PredMOB("normal", "none", 4000, 400, max_depth=1, marker_test=False)
    forest.set_params(case_weights=case_weights).fit(x, y, treated, sample_weight=w)
    expected = stats.chi2.sf(stats.chi2.isf(0.05, 1) / np.mean(w**2), 1) if case_weights else 0.05
    assert forest.importance_["split_share"].item() == pytest.approx(expected, rel=0.25)


def test_row_order_does_not_matter():
    X, y, s, _ = made_up(1, "normal", 0.1, n=600)
    order = np.random.default_rng(0).permutation(600)
    effect = one_tree("normal", "doubly_robust", X, y, s)
    shuffled = one_tree("normal", "doubly_robust", X.iloc[order], y[order], s[order])
    assert len(set(effect)) > 2
    assert shuffled == pytest.approx(effect[order], abs=1e-8)
