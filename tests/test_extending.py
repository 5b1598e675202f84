"""A new family, or a new candidate, is one file and one line in a registry."""

import numpy as np
import pytest
from made_up import cohort
from toy_candidate import Wave, wave
from toy_family import Gamma

from tauforest import ModelForest, load
from tauforest.families.registry import FAMILIES
from tauforest.learners.candidates.registry import CANDIDATES

pytestmark = pytest.mark.filterwarnings("ignore::tauforest.DataWarning")


def check_saved_model(forest, x, truth, path):
    forest.save(path)
    loaded = load(path)
    lower, upper = loaded.predict_interval(x)
    np.testing.assert_array_equal(loaded.predict(x), forest.predict(x))
    assert np.mean((loaded.predict(x) - truth) ** 2) < 0.2 * truth.var()
    assert np.mean((lower < truth) & (truth < upper)) > 0.85


def test_a_new_family(monkeypatch, tmp_path):
    monkeypatch.setitem(FAMILIES, "gamma", Gamma)
    x, _, w, truth = cohort("normal", tau=lambda x: 0.3 + 0.5 * x[:, 4])
    y = np.random.default_rng(1).gamma(4, np.exp(truth * w - x[:, 0] / 2) / 4)
    forest = ModelForest("gamma", n_estimators=30).fit(x, y, w)
    check_saved_model(forest, x, truth, tmp_path / "m")
    assert forest.scale_.name == "ratio of means"
    expected = np.mean(np.exp(-x[:, 0] / 2) * np.expm1(truth))
    assert forest.absolute_effects().loc["mean", "estimate"] == pytest.approx(expected, abs=0.15)


def test_a_new_candidate(monkeypatch, tmp_path):
    monkeypatch.setitem(CANDIDATES, "wave", Wave)
    x, y, w, truth = cohort("normal", tau=wave)
    forest = ModelForest(n_estimators=30).fit(x, y, w)
    assert forest.record_.stacks[0].members["wave"].weight > 0.7
    check_saved_model(forest, x, truth, tmp_path / "m")
