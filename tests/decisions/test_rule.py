"""The search against a slow one, and the rule against made-up truth."""

import re
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tauforest import InputError, ModelForest, NotEstimable
from tauforest.decisions import rule as rules
from tauforest.decisions.bins import MOST_BINS, Bins, roundest
from tauforest.decisions.search import Split, arms_given, best_trees

pytestmark = pytest.mark.filterwarnings("ignore::tauforest.DataWarning")


def every_condition(columns):
    """All ways to split the rows, from the raw values."""
    for values, is_factor in columns:
        missing, distinct = np.isnan(values), np.unique(values[~np.isnan(values)])
        if is_factor:
            sizes = range(1, distinct.size + 1)
            sides = [np.isin(values, part) for k in sizes for part in combinations(distinct, k)]
        else:
            sides = [values <= value for value in distinct]
        yield from (side | extra for side in sides for extra in (missing, False))


def slow_worth(conditions, gains, rows, depth, min_leaf, penalty):
    if rows.sum() < min_leaf:
        return -np.inf
    worths = [0.0, *gains[rows].sum(axis=0)]
    for side in conditions if depth else []:
        parts = [
            slow_worth(conditions, gains, rows & s, depth - 1, min_leaf, penalty)
            for s in (side, ~side)
        ]
        worths.append(sum(parts) - penalty)
    return max(worths)


def worth(tree, codes, gains, rows, penalty):
    def splits(node):
        return 1 + splits(node.yes) + splits(node.no) if isinstance(node, Split) else 0

    given = np.c_[np.zeros(rows.size), gains][np.arange(rows.size), arms_given(tree, codes)]
    return given[rows].sum() - penalty * splits(tree)


@settings(derandomize=True, deadline=None, max_examples=20, database=None)
@given(
    seed=st.integers(0, 1000),
    depth=st.sampled_from([1, 2]),
    arms=st.sampled_from([2, 3]),
    min_leaf=st.sampled_from([1, 12]),
    penalty=st.sampled_from([0.0, 2.0]),
)
def test_the_search_finds_what_a_slow_one_does(seed, depth, arms, min_leaf, penalty):
    random, n = np.random.default_rng(seed), 90
    x = random.integers(0, [[5], [4], [3], [1]], (4, n)).astype(float)
    x[1:3][random.random((2, n)) < 0.2] = np.nan
    levels, gains, fold = [0, 0, 3, 0], random.normal(size=(n, arms - 1)), np.arange(n) % 2
    bins = [Bins.learn(values, k) for values, k in zip(x, levels, strict=True)]
    codes = np.array([b.codes(values) for b, values in zip(bins, x, strict=True)])
    trees = best_trees(bins, codes, gains, fold, depth, min_leaf, np.full(3, penalty))
    conditions = list(every_condition(zip(x, levels, strict=True)))
    for k, tree in enumerate(trees):
        best = slow_worth(conditions, gains, fold != k, depth, min_leaf, penalty)
        assert worth(tree, codes, gains, fold != k, penalty) == pytest.approx(best)


def test_a_large_factor_is_split_into_its_gainers_and_losers():
    random = np.random.default_rng(0)
    level, gains = random.integers(0, 20, 600), random.normal(size=(600, 1))
    bins = Bins.learn(level.astype(float), 20)
    codes = bins.codes(level.astype(float))[None]
    tree = best_trees([bins], codes, gains, np.arange(600) % 2, 1, 1, np.zeros(3))[-1]
    assert (arms_given(tree, codes) == (np.bincount(level, gains[:, 0]) > 0)[level]).all()


def test_cut_points_are_round():
    pairs = [(48.2, 51), (51, 56), (0.131, 0.139), (-2.2, -1.9), (-1, 3), (3, 4), (1985, 1986)]
    assert [roundest(*pair) for pair in pairs] == [50, 55, 0.135, -2, 0, 3, 1985]
    values = np.random.default_rng(0).lognormal(3, 1, 5000)
    bins = Bins.learn(values, 0)
    assert {10, 20, 50, 100} <= set(bins.cuts) and 25 < bins.size <= MOST_BINS
    assert np.bincount(bins.codes(values)).max() < 2.2 * 5000 / MOST_BINS


@settings(derandomize=True, deadline=None, database=None)
@given(st.lists(st.floats(-1e100, 1e100), min_size=1, max_size=80))
def test_no_bin_is_empty_and_few_values_each_have_their_own(values):
    values = np.array(values)
    bins = Bins.learn(values, 0)
    assert np.bincount(bins.codes(values), minlength=bins.size).all() and bins.size <= MOST_BINS
    assert bins.size == np.unique(values).size or np.unique(values).size > MOST_BINS


def patients(n, seed):
    random = np.random.default_rng(seed)
    return pd.DataFrame(
        {
            "age": random.uniform(30, 90, n),
            "bmi": np.where(random.random(n) < 0.2, np.nan, random.uniform(18, 40, n)),
            "site": random.choice(["Bern", "Graz", "Kiel"], n),
            "stage": pd.Categorical(random.choice(["I", "II", "III"], n), ordered=True),
            "smoker": random.integers(0, 2, n),
        }
    )


def trial(effect, noise=0.3, n=1500):
    X, random = patients(n, 0), np.random.default_rng(1)
    w = random.integers(0, 2, n)
    y = effect(X) * w + noise * random.normal(size=n)
    return ModelForest(n_estimators=20).fit(X, y, w, propensity=0.5, offset=effect(X) / 2)


@pytest.mark.parametrize(
    ("who", "words"),
    [
        (lambda X: X.age > 60, {"age is above 60"}),
        (lambda X: (X.age > 50) & (X.age <= 70), {"age is above 50 and at most 70"}),
        (lambda X: ~(X.bmi > 25), {"bmi is at most 25 or missing"}),
        (lambda X: X.bmi.isna(), {"bmi is missing"}),
        (lambda X: X.bmi.notna(), {"bmi is recorded"}),
        (lambda X: (X.site != "Graz") & (X.smoker == 1), {"site is Bern or Kiel", "smoker is 1"}),
        (lambda X: (X.stage > "I") & (X.age <= 70), {"stage is II or III", "age is at most 70"}),
    ],
)
def test_the_rule_says_who_gains(who, words):
    rule, new = trial(lambda X: 2.0 * who(X) - 1).treatment_rule("higher"), patients(500, 2)
    assert set(re.fullmatch(r"Treat if (.*)\.", rule.sentences[0])[1].split(", and ")) == words
    assert rule.sentences[1] == "Otherwise do not treat." and rule.sentences[0] in str(rule)
    assert rule.predict(new[rule.variables]).tolist() == who(new).tolist()
    assert rule.predict(new.to_numpy()).tolist() == who(new).tolist()
    share = who(patients(1500, 0)).mean()
    truth = [share, 2 * share - 1, 0, 1 - share, share]
    assert rule.value.estimate.tolist() == pytest.approx(truth, abs=0.04)
    assert rule.share_treated == pytest.approx(share) and rule.value.columns.name == "mean"


@pytest.fixture(scope="module")
def graded():
    return trial(lambda X: np.where(X.age > 60, 2.0, 1.0))


def test_direction_and_smallest_benefit(graded):
    everyone, no_one = (graded.treatment_rule(better) for better in ("higher", "lower"))
    assert everyone.sentences == ["Treat everyone."] and no_one.sentences == ["Treat no one."]
    assert everyone.predict(patients(3, 2)).tolist() == [1, 1, 1]
    assert everyone.value.loc["rule - treat all", :"upper"].tolist() == [0, 0, 0, 0]
    assert no_one.value.loc["rule"].tolist() == no_one.value.loc["treat none"].tolist()
    choosy = graded.treatment_rule("higher", min_benefit=1.5, max_depth=1)
    assert choosy.sentences[0] == "Treat if age is above 60."
    assert choosy.value.loc["rule - treat all", "estimate"] == pytest.approx(-0.5, abs=0.06)
    assert not graded.treatment_rule("higher", 1.5, columns=["site", "bmi"]).is_selective


def test_a_value_that_was_never_missing_counts_as_the_rule_says(graded):
    rule = graded.treatment_rule("higher", min_benefit=1.5)
    typical = float(re.fullmatch(r"If age is missing, it counts as (.*)\.", rule.sentences[-1])[1])
    assert rule.predict(pd.DataFrame({"age": [np.nan]})).tolist() == [typical > 60]


def test_noise_gives_no_rule_and_no_flattering_value(monkeypatch):
    monkeypatch.setattr(rules, "_PENALTY", 0.0)  # so that the search always overfits
    gains, kept = [], []
    for seed in range(30):
        random = np.random.default_rng(seed)
        x, y, w = random.normal(size=(400, 3)), random.normal(size=400), np.arange(400) % 2
        forest = ModelForest(n_estimators=5).fit(x, y, w, propensity=0.5, offset=0 * y)
        rule = forest.treatment_rule("higher")
        gains.append(rule.tree_value.estimate.iloc[-2:].mean())
        kept.append(rule.is_selective)
    assert abs(np.mean(gains)) < 0.03 and np.mean(kept) <= 0.1  # judged on itself it gains 0.2


def test_bad_requests_are_named(graded, monkeypatch):
    for arguments, message in [
        (dict(better="up"), "better must be one of higher, lower"),
        (dict(min_benefit=-1), "min_benefit"),
        (dict(min_benefit=np.nan), "min_benefit"),
        (dict(max_depth=3), "max_depth"),
        (dict(columns=["weight"]), "'weight'"),
        (dict(columns=[]), "at least one"),
        (dict(horizon=3), "horizon"),
    ]:
        with pytest.raises(InputError, match=message):
            graded.treatment_rule(**dict(better="higher") | arguments)
    monkeypatch.setattr(rules, "MOST_PAIRED", 4)
    with pytest.raises(NotEstimable, match="at most 4 covariates"):
        graded.treatment_rule("higher")
