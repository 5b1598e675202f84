"""Intervals and tests where a few rows decide the variance."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats
from statsmodels.stats.oneway import anova_oneway

from tauforest.inference.arm_scores import ArmScores
from tauforest.inference.measures import Measure
from tauforest.inference.wald import welch_test


def trial_scores(y, treated, measure):
    """The scores of a trial without covariates, so that the effect is a difference of means."""
    seen = np.column_stack([~treated, treated])
    means = y @ seen / seen.sum(axis=0)
    values, ones = means + seen * (y[:, None] - means) / seen.mean(axis=0), np.ones(y.size)
    events = y if measure.is_share else None
    return ArmScores(measure, values, ones, ones, np.arange(y.size), seen, events)


def test_an_arm_without_events_gets_about_the_exact_limit():
    treated = np.arange(20_050) < 50
    y = 1.0 * (~treated & (np.arange(treated.size) % 50 == 0))
    effect = trial_scores(y, treated, Measure("risk", True)).effect(0.95)
    exact = stats.binomtest(0, 50).proportion_ci().high
    assert effect.upper - effect.estimate == pytest.approx(exact, rel=0.1)


def test_a_small_arm_has_about_its_own_degrees_of_freedom():
    random, treated = np.random.default_rng(0), np.arange(1000) < 6
    effects = [
        trial_scores(random.normal(size=1000), treated, Measure("mean", False)).effect(0.95)
        for _ in range(500)
    ]
    assert np.median([effect.df for effect in effects]) < 10  # Welch's would be 5, and not 999
    assert np.mean([effect.lower < 0 < effect.upper for effect in effects]) > 0.92


@settings(max_examples=20, deadline=None, derandomize=True)
@given(st.integers(0, 10**6), st.lists(st.integers(3, 40), min_size=2, max_size=5))
def test_welch_s_test_is_that_of_statsmodels(seed, sizes):
    random = np.random.default_rng(seed)
    groups = [random.normal(0, random.uniform(0.5, 3), size) for size in sizes]
    numbers = np.array([(group.mean(), stats.sem(group), group.size - 1) for group in groups])
    assert welch_test(*numbers.T).p_value == pytest.approx(anova_oneway(groups).pvalue)


def test_with_exact_errors_it_is_cochran_s():
    test = welch_test(np.array([0.0, 1.0, 2.0]), np.ones(3), np.full(3, np.inf))
    assert test.p_value == pytest.approx(stats.chi2.sf(2, 2))
