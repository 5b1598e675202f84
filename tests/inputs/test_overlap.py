"""Who has counterparts, and for which target population. All data are made up."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import expit

from tauforest import ModelForest
from tauforest.inputs.overlap import counted_chances, find_overlap

pytestmark = pytest.mark.filterwarnings("ignore::tauforest.DataWarning")


def cells(*counts):
    """The treatment and the model's chance, from (treated, controls, chance) for each kind."""
    w = np.concatenate([np.repeat([1, 0], [treated, controls]) for treated, controls, _ in counts])
    return w, np.repeat([c[2] for c in counts], [c[0] + c[1] for c in counts])


@pytest.mark.parametrize("others", [(3, 30_000, 1e-4), (30_000, 3, 1 - 1e-4), (900, 900, 0.5)])
@pytest.mark.parametrize("chance", [0.1, 0.5, 0.9])
def test_a_moderate_chance_has_overlap_however_rare_an_arm_is(others, chance):
    w, propensity = cells((round(100 * chance), round(100 * (1 - chance)), chance), others)
    assert find_overlap([], w, propensity).supported[:100].all()


def test_counterparts_that_are_there_count_against_an_extreme_chance():
    w, propensity = cells((200, 200, 0.5), (45, 5, 0.98), (40, 0, 0.99))
    overlap = find_overlap([], w, propensity)
    assert overlap.supported.tolist() == [True] * 450 + [False] * 40
    assert overlap.propensity_range == pytest.approx((1 / 21, 0.98))
    chances = counted_chances(np.c_[1 - propensity, propensity], w, 1.0 + 0 * w, overlap.supported)
    assert chances[:450, 1] == pytest.approx(np.repeat([0.5, 0.9], [400, 50]))


@given(st.integers(0, 10_000), st.floats(0.5, 5), st.floats(-4, 4))
@settings(max_examples=60, deadline=None, derandomize=True)
def test_overlap_ignores_order_and_coding_and_bounds_the_weights(seed, slope, level):
    random = np.random.default_rng(seed)
    propensity = expit(level + slope * random.normal(size=600).round(1)).clip(1e-6, 1 - 1e-6)
    w, order = 1 * (random.random(600) < propensity), random.permutation(600)
    w[:2] = 0, 1
    supported = find_overlap([], w, propensity).supported
    assert (find_overlap([], w[order], propensity[order]).supported == supported[order]).all()
    assert (find_overlap([], 1 - w, 1 - propensity).supported == supported).all()
    chances = counted_chances(np.c_[1 - propensity, propensity], w, np.ones(600), supported)
    assert chances.sum(axis=1) == pytest.approx(1)
    own = chances[np.arange(600), w][supported]
    assert own.min() > min(w.mean(), 1 - w.mean()) / 21


def test_the_indicated_patients_of_a_rare_drug_stay():
    random = np.random.default_rng(0)
    indicated = np.arange(12_000) < 400
    X = pd.DataFrame({"indicated": indicated, "age": random.normal(size=12_000)})
    w = random.random(12_000) < np.where(indicated, 0.5, 0.002)
    y = random.random(12_000) < np.where(indicated, 0.4 - 0.2 * w, 0.1)
    forest = ModelForest("binomial", n_estimators=10).fit(X, y, w)
    assert forest.overlap_.supported[indicated].all()
    effect = forest.absolute_effects(by=indicated).iloc[1]
    assert effect.estimate == pytest.approx(-0.2, abs=3 * effect.se) and effect.se < 0.06


@pytest.mark.parametrize("target", ["treated", "control"])
def test_an_arm_loses_only_those_who_lack_the_other_arm(target):
    """As where a programme's entrants are compared with a survey of everyone."""
    random = np.random.default_rng(0)
    x = random.normal(size=(8000, 2))
    alone = np.arange(8000) < 30  # a kind of patient that only the small arm has
    small = alone | (random.random(8000) < expit(2.5 * x[:, 0] - 5.5).clip(max=0.8))
    w, gain = small == (target == "treated"), x[:, 0] + 50 * alone
    y = x[:, 0] + gain * w + random.normal(size=8000)
    forest = ModelForest(n_estimators=10).fit(np.c_[x, alone], y, w)
    effect, kept = forest.absolute_effects(target=target).iloc[0], small & ~alone
    assert effect[f"n_{target}"] == kept.sum()
    assert effect[target] == pytest.approx(y[kept].mean())
    assert effect.estimate == pytest.approx(gain[kept].mean(), abs=3 * effect.se)
    assert effect.se < 0.15


def test_of_three_arms_the_treated_need_no_counterparts_in_the_third():
    random = np.random.default_rng(0)
    x = random.normal(size=(1500, 2))
    arm = np.where(x[:, 0] > 0, random.choice(3, 1500), random.choice(2, 1500))
    y = (arm == 1) * x[:, 0] + random.normal(size=1500)
    forest = ModelForest(n_estimators=10).fit(x, y, arm, control=0)
    effect = forest.absolute_effects(target="treated", arm=1).iloc[0]
    assert effect.n_treated == np.sum(arm == 1) and forest.overlap_.supported.mean() < 0.6
    assert effect.estimate == pytest.approx(x[arm == 1, 0].mean(), abs=3 * effect.se)
