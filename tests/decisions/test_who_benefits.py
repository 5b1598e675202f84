"""The one verdict on who benefits, and its evidence, in made-up cohorts."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

from tauforest import ModelForest
from tauforest.estimates.estimand import Statistic
from tauforest.estimates.table import Answer
from tauforest.estimates.verdicts import Grade, factor_needed, gap_allowed
from tauforest.fit.benefit import BenefitOrder, notable_gap
from tauforest.fit.overview import tau_of
from tauforest.inference.estimate import Estimate
from tauforest.inference.measures import choose_measure
from tauforest.inputs.treatment import Pair


def judged(X, y, w, family="normal", seed=0, sign=1):
    fit = ModelForest(family, n_estimators=50, random_state=seed).fit(X, y, w, propensity=0.5).fit_
    measure = choose_measure(fit.study)
    order = BenefitOrder.find(fit, Pair(), next(fit.scores([measure], Pair())), sign)
    table = order.estimates(tau_of(Pair()).but(measure=measure), 0.95)
    found = {key.statistic: answer for key, answer in table.items()}
    gap, test = found[Statistic.GAP], found[Statistic.HETEROGENEITY_TEST]
    return Grade.of(test, gap, notable_gap(fit, measure)), gap, order.quarters.shares


def trial(n, seed=0):
    rng = np.random.default_rng(seed)
    return pd.DataFrame(rng.normal(size=(n, 6))).add_prefix("x"), rng.binomial(1, 0.5, n), rng


@pytest.mark.parametrize("sign", [1, -1])
def test_a_modifier_is_shown_with_the_true_gap(sign):
    X, w, rng = trial(2000)
    grade, gap, shares = judged(
        X, X["x0"] + 0.5 * w * X["x1"] + rng.normal(size=2000), w, sign=sign
    )
    assert grade is Grade.SHOWN
    assert abs(gap.estimate - 0.5 * 2.54) < 2 * gap.se  # the outer quarters of a normal variable
    assert shares.sum(axis=1) == pytest.approx(1) and shares.mean(axis=0) == pytest.approx(
        0.25, abs=0.01
    )
    assert sign * np.corrcoef(shares[:, -1], X["x1"])[0, 1] > 0.6


def test_one_odds_ratio_gives_those_at_risk_more_benefit():
    X, w, rng = trial(4000)
    y = rng.binomial(1, expit(-2.2 + X.sum(axis=1) / 2.5 - w))
    assert judged(X, y, w, "binomial", sign=-1)[0] is Grade.SHOWN


def test_patients_who_are_alike_are_not_sorted_by_their_own_outcomes():
    """One yes or no tells nothing, and one arm's outcomes are skewed. All quarters are the same."""
    _, w, rng = trial(3000)
    X, y = pd.DataFrame({"sex": rng.binomial(1, 0.5, 3000)}), rng.binomial(1, 0.1 + 0.4 * w)
    grade, gap, shares = judged(X, y, w, "binomial")
    assert grade <= Grade.NOT_SHOWN and gap.lower < 0 < gap.upper
    assert shares.mean(axis=0) == pytest.approx(0.25, abs=0.01)


def test_the_seed_hardly_moves_a_weak_gap():
    X, w, rng = trial(600, 3)
    y = X["x0"] + 0.25 * w * X["x1"] + rng.normal(size=600)
    gaps = [judged(X, y, w, seed=seed)[1] for seed in range(4)]
    assert np.ptp([gap.estimate / gap.se for gap in gaps]) < 0.35


@pytest.mark.parametrize(
    ("p_value", "estimate", "se", "n_arms", "grade"),
    [
        (0.01, 3, 1, 1, Grade.SHOWN),
        (0.01, 3, 1, 9, Grade.SUGGESTED),
        (0.1, 3, 1, 1, Grade.SUGGESTED),
        (0.01, 1.5, 1, 1, Grade.SUGGESTED),
        (0.01, -3, 1, 1, Grade.NOT_SHOWN),
        (0.9, 3, 1, 1, Grade.NOT_SHOWN),
        (0.9, 0.1, 0.3, 1, Grade.RULED_OUT),
        (0.9, -2, 0.6, 1, Grade.NOT_SHOWN),  # only chance brought the upper limit down
        (np.nan, 3, 1, 1, Grade.NOT_SHOWN),
    ],
)
def test_the_grades(p_value, estimate, se, n_arms, grade):
    gap = Answer.of(Estimate(estimate, se, np.inf))
    assert Grade.of(Answer(p_value=p_value), gap, 1.0, n_arms) is grade


def test_the_patients_needed_and_the_gap_that_is_allowed():
    gap = Answer.of(Estimate(-1, 2, np.inf))
    assert factor_needed(gap, 2) == pytest.approx(7.85, abs=0.01)  # (1.96 + 0.84) squared
    assert gap_allowed(gap) == pytest.approx(3.92, abs=0.01)
