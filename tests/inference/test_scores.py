"""Small-sample variances against textbook formulas."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from tauforest.inference.scores import Scores

quick = settings(max_examples=20, deadline=None, derandomize=True)


@quick
@given(st.integers(0, 10**6), st.integers(4, 30), st.integers(1, 6))
def test_a_mean_over_equal_clusters_is_students_t_of_their_means(seed, n_clusters, size):
    values = np.random.default_rng(seed).standard_t(3, (n_clusters, size))
    cluster = np.repeat(np.arange(n_clusters), size)
    ours = Scores.of_values(values.ravel(), np.ones(values.size), cluster).mean()
    theirs = stats.ttest_1samp(values.mean(axis=1), 0)
    assert [ours.lower, ours.upper] == pytest.approx(list(theirs.confidence_interval()))
    assert ours.p_value == pytest.approx(theirs.pvalue)


@quick
@given(st.integers(0, 10**6), st.integers(20, 60))
def test_a_regression_on_single_rows_has_the_hc2_errors(seed, n):
    random = np.random.default_rng(seed)
    terms = pd.DataFrame({"one": 1.0, "a": random.lognormal(0, 0.5, n), "b": random.normal(size=n)})
    values = random.normal(size=n) * terms["a"].to_numpy()
    scores = Scores.of_values(values, np.ones(n), np.arange(n))
    theirs = sm.OLS(values, terms).fit(cov_type="HC2")
    ours = scores.projection(terms)
    assert [estimate.se for estimate in ours.values()] == pytest.approx(theirs.bse.tolist())
    alone = sm.OLS(values, terms[["one", "a"]]).fit(cov_type="HC2")
    assert scores.slopes(terms[["a"]].to_numpy())[0] == pytest.approx([alone.tvalues["a"]])


def test_uneven_weights_keep_their_coverage():
    random, covered = np.random.default_rng(0), []
    for _ in range(500):
        values, weight = random.normal(size=200), random.lognormal(0, 2, 200)
        effect = Scores.of_values(values, weight, np.arange(200)).mean()
        covered.append(effect.lower < 0 < effect.upper)
    assert 0.92 < np.mean(covered) < 0.995
