import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from scipy.special import softmax

from tauforest import DataWarning, FitWarning, InputError, ModelForest, NotEstimable, load
from tauforest.nuisance import fit_arms, fit_propensity

pytestmark = pytest.mark.filterwarnings("ignore::tauforest.DataWarning")
LABELS = np.array(["placebo", "a", "b"])


def cohort(n, seed, confounding=0.8):
    """X, each row's chances and arm, and its linear predictor under each arm."""
    random = np.random.default_rng(seed)
    X = pd.DataFrame(random.normal(size=(n, 3)), columns=["sick", "marker", "noise"])
    chances = softmax(confounding * np.outer(X.sick, [0, 1, -1]), axis=1)
    arm = random.multinomial(1, chances).argmax(axis=1)
    tau = np.column_stack([np.zeros(n), 0.5 + 0.6 * X.sick, np.where(X.marker > 0, 2.0, -1.0)])
    return X, chances, arm, tau - X[["sick"]].to_numpy(), random


def fit(X, y, arm, family="normal", method="calibrated", **given):
    forest = ModelForest(family, method=method, n_estimators=50)
    return forest.fit(X, y, LABELS[arm], control="placebo", **given)


@pytest.fixture(scope="module")
def case():
    X, chances, arm, eta, random = cohort(3000, 1)
    y = eta[np.arange(len(X)), arm] + random.normal(0, 0.5, len(X))
    return fit(X, y, arm), X, chances, eta[:, 1:] - eta[:, :1]


def test_each_arm_has_its_own_column_with_limits(case):
    forest, X, _, tau = case
    assert forest.contrasts_ == ["a", "b"]
    assert np.mean((forest.predict(X) - tau) ** 2, axis=0).max() < 0.03
    assert np.mean((forest.oob_effect_ - tau) ** 2, axis=0).max() < 0.03
    lower, upper = forest.predict_interval(X)
    assert np.mean((lower < tau) & (tau < upper)) > 0.9 and np.mean(upper - lower) < 0.6
    between = forest.predict(X, arm="b", versus="a")
    assert between == pytest.approx(np.diff(forest.predict(X))[:, 0])
    table = forest.predict_difference(X, arm="b", versus="a")
    assert table.estimate.to_numpy() == pytest.approx(between)
    assert np.mean((table.control - (tau[:, 0] - X.sick)) ** 2) < 0.02


def test_propensities_are_multinomial(case):
    forest, _, chances, _ = case
    assert forest.propensity_.sum(axis=1) == pytest.approx(1)
    assert np.abs(forest.propensity_ - chances).mean() < 0.035


def test_all_pairs_concern_one_population(case):
    forest, _, chances, tau = case
    common = np.average(tau, axis=0, weights=1 / np.sum(1 / chances, axis=1))
    of_pair = np.average(tau[:, 0], weights=1 / np.sum(1 / chances[:, :2], axis=1))
    assert of_pair - common[0] > 0.15
    table = forest.average_effects(all_pairs=True)
    assert list(table.index) == [("a", "placebo"), ("b", "placebo"), ("b", "a")]
    assert table.estimate.to_numpy() == pytest.approx([*common, np.diff(common)[0]], abs=0.08)
    a, b, between = table.estimate
    assert between == pytest.approx(b - a, abs=0.04)
    reverse = forest.average_effect(arm="a", versus="b")
    assert reverse.estimate == pytest.approx(-between) and "on a and on b" in reverse.estimand


def test_absolute_effects_share_the_control(case):
    forest, X, _, tau = case
    table, rows = forest.absolute_effects(), forest.overlap_.supported
    assert table.estimate.to_numpy() == pytest.approx(tau[rows].mean(axis=0), abs=0.07)
    scores = forest.doubly_robust_scores()
    assert list(scores) == list(LABELS)
    assert table.control.to_numpy() == pytest.approx(scores.placebo[rows].mean())
    treated = forest.absolute_effects(arm="a", target="treated").estimate.item()
    got = rows & (forest.record_.study.treatment.arm == 1)
    assert treated == pytest.approx(tau[got, 0].mean(), abs=0.1)
    groups = forest.absolute_effects(by=X.marker > 0, arm="b").estimate
    assert groups.to_numpy() == pytest.approx([-1, 2], abs=0.12)


def test_the_rule_picks_among_arms(case):
    forest, X, _, tau = case
    rule, gains = forest.treatment_rule("higher"), np.pad(tau, ((0, 0), (1, 0)))
    given = pd.Index(LABELS).get_indexer(rule.predict(X))
    assert set(given) == {0, 1, 2}
    assert gains[np.arange(len(X)), given].mean() > 0.95 * gains.max(axis=1).mean()
    assert "Give b if marker is above" in str(rule) and "Otherwise give placebo." in str(rule)
    assert rule.value.loc["rule - treat all with a", "lower"] > 0
    assert str(forest.treatment_rule("higher", min_benefit=9)).startswith("Give everyone placebo.")


def test_a_saved_model_is_validated_arm_by_arm(case, tmp_path):
    case[0].save(tmp_path / "model")
    forest = load(tmp_path / "model")
    assert np.array_equal(forest.predict_interval(case[1]), case[0].predict_interval(case[1]))
    X, _, arm, eta, random = cohort(1200, 2, confounding=0.3)
    y = eta[np.arange(len(X)), arm] + random.normal(0, 0.5, len(X))
    reordered = pd.Categorical(LABELS[arm], ["b", "placebo", "a"])
    checks = forest.validate(X, y, reordered, rule=forest.treatment_rule("higher"))
    slopes = {arm: check.calibration_slope.estimate for arm, check in checks.items()}
    assert slopes == pytest.approx({"a": 1, "b": 1}, abs=0.2)
    with pytest.raises(InputError, match="but the model has"):
        forest.validate(X, y, np.where(arm == 2, "c", LABELS[arm]))


@pytest.mark.parametrize("seed", range(3))
def test_a_trials_contrasts_and_joint_test_are_those_of_least_squares(seed):
    X, _, arm, _, random = cohort(600, seed, confounding=0)
    y = 0.15 * arm + random.normal(size=600)
    forest = fit(X, y, arm, propensity=dict.fromkeys(LABELS, 1 / 3))
    ols = smf.ols("y ~ C(arm)", pd.DataFrame({"y": y, "arm": arm})).fit(cov_type="HC2")
    table = forest.average_effects()
    assert table.estimate.to_numpy() == pytest.approx(ols.params[1:], abs=0.02)
    assert table.se.to_numpy() == pytest.approx(ols.bse[1:], rel=0.04)
    assert np.log(forest.joint_test().p_value) == pytest.approx(np.log(ols.f_pvalue), 0.25, 0.2)


def outcome(family, eta, random):
    if family in ("weibull", "cox"):
        time = random.exponential(np.exp(eta))
        return pd.DataFrame({"time": time.clip(max=4), "event": time < 4})
    latent = random.logistic(eta)
    return {
        "normal": random.normal(eta),
        "binomial": latent > 0,
        "poisson": random.poisson(np.exp(eta)),
        "ordinal": np.digitize(latent, [-1, 0, 1]),
        "transformation": np.exp(random.normal(eta)),
    }[family]


@pytest.mark.parametrize(
    ("family", "method"),
    [
        ("binomial", "calibrated"),
        ("poisson", "robinson_w"),
        ("ordinal", "robinson"),
        ("weibull", "naive"),
        ("cox", "gao"),
        ("transformation", "calibrated"),
    ],
)
def test_every_family_and_method_takes_arms(family, method):
    X, _, arm, _, random = cohort(1200, 3, confounding=0.5)
    y = outcome(family, np.array([0, 0.8, -0.6])[arm] - 0.6 * X.sick.to_numpy(), random)
    forest = fit(X, y, arm, family, method)
    assert np.nanmedian(forest.predict(X), axis=0) == pytest.approx([0.8, -0.6], abs=0.35)
    table = forest.average_effects()
    assert (np.abs(table.estimate - [0.8, -0.6]) < 3 * table.se).all() and table.se.max() < 0.2


def test_ten_numbered_arms():
    random = np.random.default_rng(4)
    x, arm = random.normal(size=(1500, 2)), random.integers(10, size=1500)
    y = x[:, 0] + 0.2 * arm + random.normal(0, 0.3, 1500)
    forest = ModelForest(n_estimators=20).fit(x, y, 10 * arm, control=30, propensity=[0.1] * 10)
    assert forest.contrasts_ == [0, 10, 20, 40, 50, 60, 70, 80, 90]
    expected = 0.02 * (np.array(forest.contrasts_) - 30)
    assert forest.predict(x).mean(axis=0) == pytest.approx(expected, abs=0.12)
    assert set(forest.treatment_rule("higher").predict(x)) == {90}


def test_two_labels_are_the_plain_two_arms():
    X, _, arm, eta, random = cohort(300, 5)
    y, got = random.normal(eta[:, 0]), 1 * (arm > 0)
    plain = ModelForest(n_estimators=50).fit(X, y, got)
    assert np.array_equal(fit(X, y, got).predict(X), plain.predict(X))


def test_shared_nuisances_give_the_same_fit():
    X, _, arm, eta, random = cohort(300, 6)
    y, given = random.normal(eta[:, 0]), {"control": "placebo", "method": "robinson"}
    propensity, offset = (
        fit_propensity(X, LABELS[arm], **given),
        fit_arms(X, y, LABELS[arm], **given),
    )
    shared = fit(X, y, arm, method="robinson", propensity=propensity, offset=offset)
    assert shared.predict(X) == pytest.approx(fit(X, y, arm, method="robinson").predict(X))


def test_overlap_names_the_arm_that_is_lacking():
    X, _, arm, eta, random = cohort(900, 7, confounding=0)
    arm[(X.marker > 1) & (arm == 2)] = 0
    with pytest.warns(DataWarning, match=r"None of the \d+ patients with marker above .* got b"):
        forest = fit(X, random.normal(eta[:, 0]), arm, method="naive")
    assert not forest.overlap_.supported[X.marker > 1].any()
    assert [bool(part.gaps) for part in forest.overlap_.by_arm] == [False, False, True]


def test_an_arm_without_events_leaves_the_others_their_limits():
    X, _, arm, _, random = cohort(600, 8, confounding=0)
    with pytest.warns(FitWarning, match="no maximum"):
        forest = fit(X, (random.random(600) < 0.4) & (arm != 2), arm, "binomial")
    lower, upper = forest.predict_interval(X)
    assert np.isinf(upper[:, 1]).all() and np.median(upper[:, 0] - lower[:, 0]) < 2.5
    assert abs(forest.average_effect(arm="a").estimate) < 0.5
    with pytest.raises(NotEstimable, match="no bound"):
        forest.joint_test()


def test_bad_arguments_name_their_cause(case):
    X, _, arm, eta, random = cohort(300, 9)
    y, labels = random.normal(eta[:, 0]), LABELS[arm]
    refused = {
        "name the control=": {"treatment": labels},
        "control must be one of": {"treatment": labels, "control": "Placebo"},
        "2 to 10 arms": {"treatment": np.arange(300) % 11, "control": 0},
        "in several ways": {"treatment": np.where(arm == 1, "Placebo", labels), "control": "b"},
        "3 rows are c": {"treatment": ["c"] * 3 + list(labels[3:]), "control": "a"},
        "a column for each": {"treatment": labels, "control": "a", "propensity": 0.5},
        "add up to 1": {"treatment": labels, "control": "a", "propensity": [0.5] * 3},
        "either the treatment or a dose": {},
    }
    for message, arguments in refused.items():
        with pytest.raises(InputError, match=message):
            ModelForest().fit(X, y, **arguments)
    with pytest.raises(InputError, match="'operated' determines the treatment"):
        fit(X.assign(operated=arm == 2), y, arm)
    with pytest.raises(InputError, match=r"name one of \['a', 'b'\] in arm="):
        case[0].average_effect()
    with pytest.raises(InputError, match="with itself"):
        case[0].average_effect(arm="a", versus="a")
    with pytest.raises(NotEstimable, match="not to a dose"):
        case[0].dose_response()
