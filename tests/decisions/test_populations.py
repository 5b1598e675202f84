"""Effects under overlap weights, and in another table of patients."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from histories import cohort
from scipy.special import expit

from tauforest import DataWarning, InputError, ModelForest, NotEstimable, TargetTrial
from tauforest.fit.target import Target
from tauforest.fit.transport import Transport
from tauforest.inference.measures import choose_measure
from tauforest.inference.predictions import Predictions


def patients(n, seed, shift=0.0):
    rng = np.random.default_rng(seed)
    return pd.DataFrame({"a": rng.normal(shift, 1, n), "b": rng.normal(size=n)}), rng


X, RNG = patients(3000, 0)
CHANCE = expit(1.2 * X["a"] + 1)
W = RNG.binomial(1, CHANCE)
OTHER = patients(1500, 1, shift=-1)[0] * [0.5, 1]


@pytest.fixture(scope="module")
def forest():
    """The effect is 1 + a."""
    y = X["a"] + X["b"] + W * (1 + X["a"]) + np.random.default_rng(2).normal(size=len(X))
    with pytest.warns(DataWarning, match="were treated"):
        return ModelForest(n_estimators=50).fit(X, y, W)


def test_overlap_weights_favour_those_who_could_have_got_either_arm(forest):
    truth = np.average(1 + X["a"], weights=CHANCE * (1 - CHANCE))
    found = forest.absolute_effects(target="overlap").iloc[0]
    assert abs(found["estimate"] - truth) < 3 * found["se"] < (1 - truth) * 0.7


@pytest.mark.filterwarnings("ignore::tauforest.DataWarning")
@pytest.mark.parametrize("wrong", [None, "selection", "outcome"])
def test_transport_needs_only_one_of_its_models(forest, wrong, monkeypatch):
    transport = Transport.to(OTHER.to_numpy(), forest.fit_)
    if wrong == "selection":
        transport = replace(transport, odds=np.ones(len(X)))
    if wrong == "outcome":
        monkeypatch.setattr(Predictions, "measured", lambda self, *_: np.zeros(self.tau.size))
    (scores,) = Target(transport=transport).scores(forest.fit_, [choose_measure(forest.fit_.study)])
    truth = 1 + OTHER["a"][transport.covered].mean()
    assert truth < 0.6
    found = scores.effect(0.95)
    assert abs(found.estimate - truth) < 3 * found.se < 0.4


def test_the_study_itself_as_a_target_gives_its_own_answer(forest):
    own = forest.absolute_effects().iloc[0]
    found = forest.absolute_effects(target=X[forest.overlap_.supported]).iloc[0]
    assert found["estimate"] == pytest.approx(own["estimate"], abs=own["se"] / 2)
    assert found["se"] == pytest.approx(own["se"], rel=0.15)


def test_patients_unlike_the_studys_are_left_out_and_counted(forest):
    other = pd.concat([X[:400].assign(a=X["a"] / 3), X[:100].assign(b=X["b"] + 9)])
    assert forest.covers(other).tolist() == [True] * 400 + [False] * 100
    with pytest.warns(DataWarning, match="like 100 of the target's 500"):
        forest.absolute_effects(target=other)
    with pytest.raises(NotEstimable, match="the study covers 0 patients"):
        forest.absolute_effects(target=other[400:])
    with pytest.raises(InputError, match="by= groups the training rows"):
        forest.absolute_effects(target=other, by=W)


@pytest.mark.filterwarnings("ignore::tauforest.DataWarning")
def test_curves_in_another_table_follow_its_prognosis():
    rate = np.exp(X["b"] - 0.7 * W)
    time = np.random.default_rng(3).exponential(1 / rate)
    y = pd.DataFrame({"time": time.clip(max=2), "event": time < 2})
    sicker = OTHER.assign(a=OTHER["a"] / 2, b=OTHER["b"] * 0.7 + 0.7)
    forest = ModelForest("cox", n_estimators=50).fit(X, y, W)
    curves, b = forest.survival_curves([0.5, 1], target=sicker), sicker["b"][forest.covers(sicker)]
    truth = [[np.exp(-t * np.exp(b - 0.7 * w)).mean() for w in (0, 1)] for t in (0.5, 1)]
    assert curves[["control", "treated"]].to_numpy() == pytest.approx(np.array(truth), abs=0.04)


@pytest.mark.filterwarnings("ignore::tauforest.DataWarning")
def test_an_emulated_trial_can_be_asked_about_patients_at_entry():
    _, rows = cohort("competing", 1500)
    forest = ModelForest("cox", n_estimators=50)
    forest.fit(rows.X, rows.y, rows.treatment, cause=1, trial=TargetTrial(horizon=2))
    at_entry = (forest.trials_["decision_time"] == 0).to_numpy()
    expected = forest.absolute_effects(by=at_entry).loc[(slice(None), True), :].iloc[0]
    found = forest.absolute_effects(target=rows.X[(rows.y["entry"] == 0).to_numpy()]).iloc[0]
    assert found["estimate"] == pytest.approx(expected["estimate"], abs=expected["se"])
