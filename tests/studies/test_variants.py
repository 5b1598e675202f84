"""The variants that show where the authors' code differs from ours."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

from tauforest import ModelForest
from tauforest.studies.analysis import analyse
from tauforest.studies.forest_propensity import forest_propensity
from tauforest.studies.forests import judge_forest
from tauforest.studies.simulate import simulate

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def test_the_forest_propensity_is_shrunk_as_much_as_grfs():
    data = simulate("C", 1600, 10, replicate=1, seed=1, test_rows=1)
    found = forest_propensity(data["x"], data["treatment"], seed=1)
    error = found - expit(-data["x"][:, 1] - data["x"][:, 2])
    # grf 2.6.1 on these rows: regression_forest(x, w, num.trees = 125, ci.group.size = 1).
    assert found.std() == pytest.approx(0.212, rel=0.1)
    assert np.sqrt(np.mean(error**2)) == pytest.approx(0.0965, rel=0.1)


def test_the_forest_propensity_does_not_see_a_rows_own_treatment():
    random = np.random.default_rng(0)
    x, treatment = random.normal(size=(200, 3)), random.integers(2, size=200)
    before = forest_propensity(x, treatment, seed=1)
    treatment[0] = 1 - treatment[0]
    changed = forest_propensity(x, treatment, seed=1) != before
    assert not changed[0] and changed.mean() > 0.5


def judged(data, family, method, ordinal_scores="two"):
    nuisances = {"propensity": np.array(0.4)}
    return judge_forest(data, nuisances, family, True, method, 10, ordinal_scores)["mse"]


def by_hand(data, family, propensity=0.4, **settings):
    settings |= {"method": "robinson_w", "n_estimators": 10, "random_state": int(data["seed"])}
    forest = ModelForest(family, **settings)
    propensity = np.full(len(data["x"]), propensity)
    forest.fit(data["x"], data[f"{family}_overlay"], data["treatment"], propensity=propensity)
    return np.mean((forest.predict(data["test_x"]) - data["test_tau"]) ** 2)


def test_a_variant_decides_on_the_scores_and_otherwise_the_config():
    data = simulate("C", 300, 5, replicate=1, seed=1, test_rows=20)
    expected = {"two": by_hand(data, "ordinal")}
    expected["all"] = by_hand(data, "ordinal", test_thresholds=True)
    assert expected["two"] != expected["all"]
    for config in expected:
        assert judged(data, "ordinal", "robinson_w", config) == expected[config]
        for variant in expected:
            method = f"robinson_w_{variant}_scores"
            assert judged(data, "ordinal", method, config) == expected[variant]
    assert judged(data, "normal", "robinson_w", "all") == by_hand(data, "normal")


@pytest.mark.parametrize("setup", ["C", "B"])
def test_the_forest_replaces_a_propensity_that_is_not_known(setup):
    data = simulate(setup, 300, 5, replicate=1, seed=1, test_rows=20)
    used = (
        forest_propensity(data["x"], data["treatment"], int(data["seed"])) if setup == "C" else 0.4
    )
    assert judged(data, "normal", "robinson_w_forest_propensity") == by_hand(data, "normal", used)


def test_variants_stand_beside_their_methods_published_values():
    methods = ["robinson_w_all_scores", "robinson_all_scores", "robinson_two_scores"]
    cell = {"setup": "A", "overlay": True, "family": "ordinal", "n": 800, "p": 10}
    random = np.random.default_rng(0)
    rows = pd.DataFrame(
        cell | {"method": method, "replicate": r, "mse": random.uniform(r, r + 1)}
        for method in methods
        for r in (1, 2, 3)
    )
    study = {"setups": ["A"], "overlay": True, "families": ["ordinal"], "n": [800], "p": [10]}
    tables = analyse(rows, study | {"methods": methods, "replicates": 3, "published": "paper"})
    assert tables["means"]["published"].tolist() == pytest.approx([0.264, 0.21, 0.21], abs=1e-3)
    ratios = tables["ratios"].set_index("denominator")["published"]
    assert ratios["robinson_w_all_scores"] == pytest.approx(0.79, abs=0.01)
    assert np.isnan(ratios["robinson_two_scores"])
