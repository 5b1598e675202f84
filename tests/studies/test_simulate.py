import numpy as np
import pytest
import statsmodels.api as sm
from scipy import special, stats
from statsmodels.miscmodels.ordinal_model import OrderedModel

from tauforest.studies.batch import load_batch, save_batch
from tauforest.studies.forests import judge_forest
from tauforest.studies.nuisances import fit_nuisances
from tauforest.studies.setups import SETUPS
from tauforest.studies.simulate import simulate

X = {1: 0.3, 2: 0.6, 3: 0.2, 4: 0.9, 5: -0.4}
STEPS = (1 + special.expit(20 * (0.3 - 1 / 3))) * (1 + special.expit(20 * (0.6 - 1 / 3)))
BUMP = {j: (1 + stats.beta(2, 4).pdf(x)) / 4 for j, x in X.items()}
BY_HAND = {
    "A": (np.sin(0.18 * np.pi), np.sin(0.18 * np.pi) + 0.18 + 0.9 - 0.2, 0.45),
    "B": (0.5, 0.9 + 0.5, 0.3 + np.log(1 + np.exp(0.6))),
    "C": (1 / (1 + np.exp(0.8)), 2 * np.log(1 + np.exp(1.1)), 1),
    "D": (1 / (1 + np.exp(-0.3) + np.exp(-0.6)), 0.8, 0.6),
    "WA1": (BUMP[3], -0.6, 0),
    "WA2": (0.5, 0, STEPS),
    "WA3": (BUMP[1], -0.4, STEPS),
    "WA4": (0.5, -0.4, STEPS),
    "WA5": (0.5, -0.6, STEPS),
    "WA6": (BUMP[3], -0.6, STEPS),
    "WA7": (BUMP[3], 0, STEPS),
    "WA8": (BUMP[4], -0.6, STEPS),
}
BY_HAND |= {"A-noX3": BY_HAND["A"], "C-clustered": BY_HAND["C"], "WA1-clustered": BY_HAND["WA1"]}


@pytest.mark.parametrize("name", BY_HAND)
def test_setups_follow_the_papers_formulas(name):
    setup = SETUPS[name]
    values = [f(X) if callable(f) else f for f in (setup.propensity, setup.mu, setup.tau)]
    assert values == pytest.approx(BY_HAND[name])


@pytest.mark.parametrize(("suffix", "centre"), [("overlay", 0.5), ("plain", 0)])
def test_outcomes_follow_their_models(suffix, centre):
    data = simulate("D", 10_000, 5, replicate=1, seed=1, test_rows=1)
    x = dict(enumerate(data["x"].T, 1))
    terms = np.column_stack([SETUPS["D"].mu(x), SETUPS["D"].tau(x) * (data["treatment"] - centre)])
    time, event = data[f"weibull_{suffix}"].T
    # With the true shape, the Weibull likelihood is a Poisson one.
    weibull = sm.GLM(event, -terms, family=sm.families.Poisson(), offset=2 * np.log(time)).fit()
    normal = sm.OLS(data[f"normal_{suffix}"], terms).fit()
    binomial = sm.Logit(data[f"binomial_{suffix}"], terms).fit(disp=False)
    model = OrderedModel(data[f"ordinal_{suffix}"], terms, distr="logit")
    ordinal = model.fit(method="bfgs", disp=False)
    for fit in (normal, binomial, ordinal, weibull):
        assert np.all(np.abs(fit.params[:2] - 1) < 4 * fit.bse[:2])
    thresholds = model.transform_threshold_params(ordinal.params)[1:-1]
    assert special.expit(thresholds) == pytest.approx([0.25, 0.5, 0.75], abs=0.03)
    assert normal.scale == pytest.approx(1, abs=0.05)
    assert event.mean() == pytest.approx(0.5, abs=0.02)


def test_hidden_covariate_is_missing_from_both_samples():
    data = simulate("A-noX3", 100, 10, replicate=1, seed=1, test_rows=7)
    assert (data["x"].shape, data["test_x"].shape) == ((100, 9), (7, 9))


def test_clusters_share_a_random_effect():
    data = simulate("WA1-clustered", 30_000, 5, replicate=1, seed=1, test_rows=1)
    residual, treated = data["normal_plain"] - (2 * data["x"][:, 2] - 1), data["treatment"] == 1
    means = [
        [residual[arm & (data["groups"] == g)].mean() for g in range(30)]
        for arm in (~treated, treated)
    ]
    assert np.std(means, axis=1) == pytest.approx([0, 0.5], abs=0.2)


def test_data_depend_on_seed_and_replicate_alone(tmp_path):
    first = simulate("A", 100, 5, replicate=1, seed=1, test_rows=10)
    save_batch(tmp_path / "batch.npz", {1: simulate("A", 100, 5, 1, seed=1, test_rows=10)})
    np.testing.assert_equal(load_batch(tmp_path / "batch.npz"), {1: first})
    for replicate, seed in [(2, 1), (1, 2)]:
        assert not np.isin(simulate("A", 100, 5, replicate, seed, 10)["x"], first["x"]).any()
    assert not np.isin(first["test_x"], first["x"]).any()


def test_a_replicate_with_boosted_nuisances_gives_the_first_releases_error():
    data = simulate("A", 800, 10, 1, seed=1, test_rows=200)
    nuisances = fit_nuisances(data, ["binomial"], overlay=True)
    found = judge_forest(data, nuisances, "binomial", True, "robinson", trees=100)
    assert found["mse"] == pytest.approx(0.888596492113, rel=1e-5)
