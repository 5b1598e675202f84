"""What must survive when a learner sees only some rows of a long table. The data are made up."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import expit

from tauforest.inputs.study import Study
from tauforest.learners import additive
from tauforest.learners.branches import fitting
from tauforest.learners.options import ONE_CHAIN, FitOptions
from tauforest.learners.priors import PRIORS
from tauforest.learners.rows import Subsample, fold_count


def drawn(n, share_treated, risk, seed=0, groups=None):
    random = np.random.default_rng(seed)
    x, treated = random.normal(size=(n, 3)), np.arange(n) < share_treated * n
    y = random.random(n) < expit(np.log(risk) + x[:, 0])
    y[:2] = 0, 1
    return Study.build(x, y, treated, "binomial", groups=groups)


@settings(max_examples=25, derandomize=True, deadline=None)
@given(st.floats(0.001, 0.5), st.floats(0.0005, 1), st.booleans(), st.integers(0, 99))
def test_rare_rows_are_kept_and_weights_restore_each_arms_risk(share, risk, by_arm, seed):
    study = drawn(40_000, share, risk, seed)
    rows, stands_for, spared = Subsample.draw(
        study, study.used, 4000, by_arm, np.random.default_rng(seed)
    )
    assert np.array_equal(np.sort([*rows, *spared]), np.arange(study.n))
    assert 4000 <= rows.size < 6200
    events, arms = study.outcome.is_telling, study.treatment.arm * by_arm
    for arm in (arms == k for k in np.unique(arms)):
        for rare in (arm, arm & events):
            assert rare[rows].sum() >= min(rare.sum(), 400)
        found = np.average(events[rows], weights=stands_for * arm[rows])
        assert found == pytest.approx(events[arm].mean(), rel=0.2)


def test_rare_events_are_learnt_from_as_well_as_without_a_subsample(monkeypatch):
    """A plain subsample would hold about five of the 200 events."""
    study = drawn(40_000, 0.5, 0.003)
    monkeypatch.setattr(fitting, "PRIORS", replace(PRIORS, branches_most_rows=1000))
    monkeypatch.setattr(additive, "PRIORS", replace(PRIORS, additive_most_rows=1000))
    fitter = additive.AdditiveFitter.prepare(study, np.zeros(study.n), 1.0)
    for found in (
        fitting.fit_branches(study, False, FitOptions(0)).held_out[0],
        fitter.held_out(study.cluster, 0)[1][:, 0],
    ):
        assert np.std(found - study.x[:, 0]) < 0.35


def test_rows_outside_the_subsample_are_held_out_with_their_cluster(monkeypatch):
    """Each patient has 20 equal rows, and an outcome that is pure noise."""
    random, patient = np.random.default_rng(0), np.arange(3000) // 20
    x, y = random.normal(size=(150, 8))[patient], random.normal(size=150)[patient]
    study = Study.build(x, y, patient % 2, groups=patient)
    monkeypatch.setattr(fitting, "PRIORS", replace(PRIORS, branches_most_rows=600))
    monkeypatch.setattr(additive, "PRIORS", replace(PRIORS, additive_most_rows=600))
    fitter = additive.AdditiveFitter.prepare(study, np.zeros(study.n), 1.0)
    for found in (
        fitting.fit_branches(study, False, FitOptions(0)).held_out[0],
        fitter.held_out(study.cluster, 0)[1][:, 0],
    ):
        assert np.ptp(found.reshape(150, 20), axis=1).max() < 1e-3 * found.std()


@pytest.mark.parametrize(
    ("n", "sd", "seed", "error"),
    [
        (20_000, 0.3, 2, 0.01),
        (20_000, 0.01, 1, 0.0004),
        (5000, 0.01, 2, 0.001),
        (2000, 0.01, 3, 0.002),
    ],
)
def test_rounding_does_not_break_a_fit_to_many_equal_rows(n, sd, seed, error):
    """The prognosis is found to within a few standard errors."""
    random = np.random.default_rng(seed)
    x, treated = random.integers(2, size=(n, 3)).astype(float), random.integers(2, size=n)
    truth = x[:, 0] * x[:, 1] - x[:, 2]
    study = Study.build(x, random.normal(truth + treated, sd), treated)
    prognosis = fitting.fit_branches(study, True, FitOptions(0, effort=ONE_CHAIN)).held_out[0]
    assert np.std(prognosis * study.outcome.y_scale - truth) < error


def test_only_a_table_with_ample_data_gets_two_folds():
    assert fold_count(drawn(100_000, 0.5, 1.0)) == 2
    assert fold_count(drawn(5000, 0.5, 1.0)) == 5
    assert fold_count(drawn(90_000, 0.5, 1.0)) == 4
    assert fold_count(drawn(100_000, 0.05, 1.0)) == 4
    assert fold_count(drawn(100_000, 0.5, 0.01)) == 4
    assert fold_count(drawn(100_000, 0.5, 1.0, groups=np.arange(100_000) % 20)) == 4


def test_a_long_table_finds_a_threshold_more_exactly_than_its_quantiles():
    """The nearest of the 255 quantiles would leave a squared error of about a fifth of a step."""
    random, n = np.random.default_rng(0), 21_000
    x = random.permutation(n)[:, None] / n
    is_over = x[:, 0] > 0.5012
    study = Study.build(x, random.normal(5 * is_over), random.integers(2, size=n))
    eta = fitting.fit_branches(study, True, FitOptions(0, effort=ONE_CHAIN)).held_out[0]
    assert np.var(eta * study.outcome.y_scale / 5 - is_over) * 256 < 0.05
