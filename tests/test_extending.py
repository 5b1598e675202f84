"""A new family, candidate or measure is one file and one line in a registry."""

import numpy as np
import pandas as pd
import pytest
from made_up import cohort
from made_up_tables import COVARIATES, analysed, imputed, registry, three_arms
from scipy.special import expit
from toy_candidate import Wave, wave
from toy_family import Gamma
from toy_measure import second_level

from tauforest import ModelForest, load
from tauforest.families.registry import FAMILIES
from tauforest.inference import measures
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


@pytest.fixture
def with_a_new_measure(monkeypatch, without_figures):
    monkeypatch.setattr(measures, "KINDS", [*measures.KINDS, second_level])


def new_differences(estimates):
    rows = estimates[estimates["measure"] == "difference in second level's share"]
    return rows.set_index("contrast")


def test_a_new_measure_is_in_the_table_and_near_the_truth(with_a_new_measure):
    table = registry(3000)
    grade = pd.Series(pd.Categorical(table["grade"], ["low", "medium", "high"], ordered=True))
    forest = ModelForest("ordinal", n_estimators=30).fit(table[COVARIATES], grade, table["drug"])
    found = new_differences(forest.estimates()).loc["treated vs control"]
    untreated = -(table["age"] - 60) / 20
    control, treated = (
        np.mean(expit(1.5 - eta) - expit(-0.5 - eta)) for eta in (untreated, untreated + 1)
    )
    assert abs(found["estimate"] - (treated - control)) < 2 * found["se"] < 0.05


def test_it_is_pooled_for_three_arms_and_reported(with_a_new_measure, tmp_path):
    stack = imputed(three_arms(450), m=2)
    results = analysed(
        stack, tmp_path, imputation=".imp", control="usual care", family="ordinal", outcome="grade"
    )
    found = new_differences(pd.read_csv(tmp_path / "estimates.csv"))
    assert set(found.index) == {
        "surgery vs usual care",
        "tablets vs usual care",
        "tablets vs surgery",
    }
    each = [new_differences(own.estimates) for own in results.imputations]
    estimates, errors = (pd.concat([own[c] for own in each], axis=1) for c in ("estimate", "se"))
    rubin = np.sqrt((errors**2).mean(axis=1) + 1.5 * estimates.var(axis=1))
    assert list(found["estimate"]) == pytest.approx(list(estimates.mean(axis=1)))
    assert list(found["se"]) == pytest.approx(list(rubin))
    shown = pd.read_csv(tmp_path / "tables" / "absolute-effects.csv").ffill()
    shown = shown[shown["Measure"].str.startswith("Second level")].set_index("Arm")
    for arm in ("surgery", "tablets"):
        expected = 100 * found.loc[f"{arm} vs usual care", "estimate"]
        assert float(shown.loc[arm, "Difference"]) == pytest.approx(expected, abs=0.06)
    assert "s share of grade</" in (tmp_path / "report.html").read_text()
