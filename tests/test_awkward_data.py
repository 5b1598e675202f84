"""Small, tied and gappy samples give numbers, never a crash."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st
from made_up import KINDS, cohort

from tauforest import ModelForest, NotEstimable

pytestmark = [
    pytest.mark.filterwarnings("ignore::UserWarning"),
    pytest.mark.filterwarnings("error::RuntimeWarning"),
]

COLUMNS = {
    "plain": lambda x: x,
    "constant": lambda x: 0 * x,
    "empty": lambda x: np.nan * x,
    "gappy": lambda x: np.where(x > -0.5, np.nan, x),
    "rare": lambda x: x == x.max(),
    "outlier": lambda x: np.where(x == x.max(), 1e30, x),
    "skewed": lambda x: np.exp(8 * x),
    "tiny": lambda x: 1e-40 * x,
    "factor": lambda x: pd.Categorical((4 * x).round()),
    "text": lambda x: np.where(x > 1, None, np.where(x > 0, "a", "b")),
}


@settings(derandomize=True, deadline=None, max_examples=30, phases=[Phase.generate])
@given(
    st.sampled_from(KINDS),
    st.lists(st.sampled_from(list(COLUMNS)), min_size=1, max_size=4),
    st.sampled_from([60, 150]),
    st.sampled_from(["calibrated", "robinson"]),
    st.booleans(),
    st.integers(0, 1000),
)
def test_awkward_samples(kind, columns, n, method, weighted, seed):
    x, y, w, _ = cohort(*kind, n=n, seed=seed, confounding=0.3)
    X = pd.DataFrame({f"{name}{j}": COLUMNS[name](x[:, j]) for j, name in enumerate(columns)})
    extra = {}
    if weighted:
        extra = {"sample_weight": np.arange(w.size) % 7, "groups": np.arange(w.size) // 5}
    forest = ModelForest(*kind[:2], method, n_estimators=30).fit(X, y, w, **extra)
    effect, (lower, upper) = forest.predict(X), forest.predict_interval(X)
    assert np.isfinite([effect, forest.oob_effect_]).all()
    assert (lower < effect).all() and (effect < upper).all()
    overall = forest.average_effect()  # most confounders are hidden, which costs up to 0.3
    assert abs(overall.estimate - 0.5) < 0.3 + 3 * overall.se and overall.se < 10 / np.sqrt(n)
    try:
        assert 0 < forest.heterogeneity_test().p_value <= 1
    except NotEstimable:  # where few rows, or few columns, tell anything
        assert n == 60 or weighted or min(X.nunique()) <= 2
    assert forest.benefit_groups(3).n.sum() == w.size
    assert forest.subgroup_effects(np.arange(w.size) < 4).n.tolist() == [w.size - 4, 4]
    assert np.isfinite(forest.importance_).all()
    assert np.isfinite(forest.predict_outcomes(X)[1]).all(axis=None)
    table = forest.predict_difference(X)
    assert (table.lower <= table.estimate).all() and (table.estimate <= table.upper).all()
    assert np.isfinite(forest.sensitivity().filter(regex="tau|difference")).all(axis=None)
    if kind[2] not in ("left", "interval", "cutoff"):
        assert np.isfinite(forest.absolute_effects().loc[:, :"p_value"]).all(axis=None)
        assert np.isfinite(forest.doubly_robust_scores()).all(axis=None)
        assert np.isfinite(forest.ranking().curve).all(axis=None)
        assert len(forest.risk_groups()) == 4
        rule = forest.treatment_rule("higher")
        assert np.isfinite(rule.value).all(axis=None) and "Treat" in str(rule)


@pytest.mark.parametrize("dtype", ["boolean", "Int64", "Float64"])
def test_a_nullable_column_with_gaps_is_read_as_a_plain_one(dtype):
    random = np.random.default_rng(0)
    flag, w = random.random((2, 200)) < 0.5
    y = random.random(200) < 0.3 + 0.3 * flag
    plain = pd.DataFrame({"flag": np.where(np.arange(200) % 9, flag, np.nan)})
    effects = [
        ModelForest("binomial").fit(X, y, w).average_effect().estimate
        for X in (plain, plain.astype(dtype))
    ]
    assert effects[0] == effects[1]
