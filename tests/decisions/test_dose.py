import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from scipy.special import expit

from tauforest import DataWarning, InputError, ModelForest, NotEstimable, load
from tauforest.fit.doses import shown_doses
from tauforest.inference.bends import Bends
from tauforest.inputs.doses import stray_doses


def cohort(n, seed):
    """X, and a dose that is higher in the sick. They explain 36% of its variance."""
    random = np.random.default_rng(seed)
    X = pd.DataFrame(random.normal(size=(n, 3)), columns=["sick", "marker", "noise"])
    return X, (50 + 6 * X.sick + 8 * random.normal(size=n)).to_numpy(), random


def fit(X, y, dose, family="normal", method="calibrated", **more):
    return ModelForest(family, method=method, n_estimators=50).fit(X, y, dose=dose, **more)


@pytest.fixture(scope="module")
def case():
    X, dose, random = cohort(2000, 1)
    tau = (0.05 + 0.03 * X.marker).to_numpy()
    y = random.normal(tau * (dose - 50) - X.sick, 0.5)
    return fit(X, y, dose), X, y, dose, tau


def test_tau_is_per_unit_of_dose(case):
    forest, X, _, _, tau = case
    assert np.sqrt(np.mean((forest.predict(X) - tau) ** 2)) < 0.004
    lower, upper = forest.predict_interval(X)
    assert np.mean((lower < tau) & (tau < upper)) > 0.9 and np.mean(upper - lower) < 0.02
    effect = forest.average_effect()
    assert effect.estimate == pytest.approx(0.05, abs=0.004) and "per unit of dose" in repr(effect)
    slopes = forest.best_linear_projection(["marker"]).estimate
    assert slopes.to_numpy() == pytest.approx([0.05, 0.03], abs=0.004)
    assert forest.importance_.marker == pytest.approx(0.03**2, rel=0.25)
    assert np.abs(forest.propensity_ - 50 - 6 * X.sick).mean() < 1.2
    assert forest.overlap_.unexplained == pytest.approx(0.64, abs=0.04)


def test_a_patients_outcome_at_two_doses(case):
    forest, X, _, dose, tau = case
    table = forest.predict_difference(X, arm=65, versus=45)
    assert table.estimate.to_numpy() == pytest.approx(20 * forest.predict(X))
    assert np.abs(table.treated - (15 * tau - X.sick)).mean() < 0.08
    quartiles = np.ptp(np.quantile(dose, [0.25, 0.75], method="nearest"))
    by_default = forest.predict_difference(X).estimate.to_numpy()
    assert by_default == pytest.approx(quartiles * forest.predict(X))


def test_the_unit_of_the_dose_only_rescales(case):
    _, X, y, dose, _ = case
    X, y, dose = X[:400], y[:400], dose[:400]
    in_mg, in_other = (fit(X, y, dose * unit, method="robinson") for unit in (1, 1024))
    assert in_other.predict(X) * 1024 == pytest.approx(in_mg.predict(X))


def test_a_straight_response_has_a_straight_curve(case, tmp_path):
    forest, X, _, _, tau = case
    forest.save(tmp_path / "model")
    table = load(tmp_path / "model").dose_response([35, 50, 65])
    truth = tau.mean() * (table.index - 50) - X.sick.mean()
    assert ((table.lower < truth) & (truth < table.upper)).all() and table.se.max() < 0.06
    # A dose is plausible within 1.96 * 8 of the expected one.
    expected = [np.mean(np.abs(50 + 6 * X.sick - dose) < 15.7) for dose in table.index]
    assert table.supported.to_numpy() == pytest.approx(expected, abs=0.04)
    contrast = forest.dose_response([65], versus=50).estimate.item()
    assert contrast == pytest.approx(table.estimate[65] - table.estimate[50])
    assert forest.linearity_test().p_value > 0.01


def test_a_response_that_turns_is_found_and_drawn(tmp_path):
    X, dose, random = cohort(4000, 2)

    def risk(amount):
        return expit(0.5 - ((amount - 52) / 14) ** 2 - 0.8 * X.sick)

    forest = fit(X, random.random(4000) < risk(dose), dose, "binomial")
    assert forest.linearity_test().p_value < 1e-6
    table = forest.dose_response([35, 45, 52, 60, 68])
    truth = [risk(amount).mean() for amount in table.index]
    assert (np.abs(table.estimate - truth) < 3 * table.se).all() and table.se.max() < 0.05
    forest.predict_difference(X[:1])
    forest.save(tmp_path / "model")
    for low, high in [(38, 52), (52, 64)]:  # a straight line would miss the rise or the fall
        own = load(tmp_path / "model").predict_difference(X, arm=high, versus=low)
        difference = risk(high) - risk(low)
        assert np.abs(own.estimate - difference).mean() < 0.07 < np.abs(difference).mean()
        assert np.abs(own.treated - risk(high)).mean() < 0.07
        assert np.mean((own.lower < difference) & (difference < own.upper)) > 0.9
        assert np.mean(own.upper - own.lower) < 0.35


def test_a_slope_that_differs_with_the_expected_dose_is_no_curve():
    X, dose, random = cohort(3000, 3)
    forest = fit(X, random.normal((0.05 + 0.05 * X.sick) * (dose - 50), 0.3), dose)
    assert forest.linearity_test().p_value > 0.01
    assert forest.dose_response([65], versus=35).estimate.item() == pytest.approx(1.5, abs=0.15)


def test_a_trials_few_doses_each_get_their_own_mean():
    X, _, random = cohort(900, 4)
    dose = random.choice([0, 1, 5], 900)
    y = random.normal(1.0 * (dose > 0))
    forest = fit(X, y, dose, propensity=dose.mean())
    table, groups = forest.dose_response(), pd.Series(y).groupby(dose)
    assert list(table.index) == [0, 1, 5] and forest.linearity_test().p_value < 1e-6
    assert table.estimate.to_numpy() == pytest.approx(groups.mean(), abs=0.02)
    assert table.se.to_numpy() == pytest.approx(groups.sem(), rel=0.06)
    ols = sm.OLS(y, sm.add_constant(dose)).fit(cov_type="HC2")
    effect = forest.average_effect()
    assert [effect.estimate, effect.se] == pytest.approx([ols.params[1], ols.bse[1]], rel=0.05)


@pytest.mark.filterwarnings("ignore::tauforest.DataWarning")
def test_a_jump_from_no_dose_in_survival():
    X, dose, random = cohort(2500, 5)
    dose = np.where(random.logistic(X.sick) > 0, dose, 0)
    time, end = random.exponential(np.exp(0.8 * (dose > 0) - X.sick)), random.exponential(3, 2500)
    y = pd.DataFrame({"time": np.minimum(time, end), "event": time < end})
    table = fit(X, y, dose, "cox").dose_response([0, 45, 60], horizon=1)
    truth = [np.exp(-np.exp(X.sick - effect)).mean() for effect in (0, 0.8, 0.8)]
    assert table.columns.name == "survival at 1"
    assert (np.abs(table.estimate - truth) < 3 * table.se).all() and table.se.max() < 0.03


def trial(family, seed):
    """300 patients on 0, 10 or 20 mg, with a straight response."""
    X, _, random = cohort(300, seed)
    dose = np.tile([0.0, 10.0, 20.0], 100)
    eta = 0.06 * (dose - 10) - 0.5 * X.sick.to_numpy()
    return X, random.normal(eta) if family == "normal" else random.logistic(eta) > 0, dose


@pytest.mark.filterwarnings("ignore::tauforest.DataWarning")
@pytest.mark.parametrize("family", ["normal", "binomial"])
@pytest.mark.parametrize("odd_doses", [[15], [5, 15, 15], [35], [200, 200, 250], [20_000]])
def test_a_few_odd_doses_leave_the_answers_as_they_are_without_them(family, odd_doses):
    (X, y, dose), k = trial(family, 7), len(odd_doses)
    without = fit(X[k:], y[k:], dose[k:], family)
    forest = fit(X, y, np.append(odd_doses, dose[k:]), family)
    curve, expected = (model.dose_response([0, 10, 20]) for model in (forest, without))
    assert (np.abs(curve.estimate - expected.estimate) < 0.5 * expected.se).all()
    assert curve.se.to_numpy() == pytest.approx(expected.se, rel=0.1)
    z, expected_z = (stats.norm.isf(m.linearity_test().p_value / 2) for m in (forest, without))
    assert z == pytest.approx(expected_z, abs=0.5)
    slope, expected = forest.average_effect(), without.average_effect()
    assert slope.estimate == pytest.approx(expected.estimate, abs=0.6 * expected.se)
    assert slope.se == pytest.approx(expected.se, rel=0.1)


def test_a_stray_dose_is_announced_and_a_lone_one_is_beyond_the_curve():
    X, y, dose = trial("normal", 8)
    with pytest.warns(DataWarning, match="0 to 35, .* no weight: 1 of 300"):
        forest = fit(X, y + 3 * (dose > 0), np.append([35, 900], dose[2:]))
    assert list(forest.dose_response().index) == [0, 10, 20]
    assert forest.dose_response([20, 35]).estimate.isna().tolist() == [False, True]
    assert np.isinf(forest.predict_difference(X, arm=35, versus=0).upper).all()
    assert np.isfinite(forest.predict_difference(X, arm=20, versus=0).upper).all()


def test_a_small_arm_without_events_keeps_the_curve_and_is_no_sure_thing():
    X, _, random = cohort(400, 9)
    dose = np.append(np.tile([0, 10], 196), [20] * 8)
    forest = fit(X, (random.random(400) < 0.1) & (dose < 20), dose, "binomial")
    table = forest.dose_response()  # 8 patients with a risk of 10% have no event in 43% of trials
    assert (table.lower < 0.1).all() and (table.upper > 0.1).all() and table.se[10] < 0.03
    assert forest.linearity_test().p_value > 0.2


def test_the_many_rows_of_one_patient_make_no_bend():
    X, _, random = cohort(600, 10)
    patient = np.arange(600) // 10
    dose, level = np.where(patient == 0, 15, patient % 3 * 10), random.normal(size=60)
    level[0] = 1.5
    y = random.normal(0.1 * dose + level[patient], 0.3)
    forest = fit(X, y, dose, groups=patient)
    assert forest.linearity_test().p_value > 0.05 and forest.dose_response([15]).se.item() > 0.6


@pytest.mark.filterwarnings("ignore::tauforest.DataWarning")
def test_the_band_of_a_skewed_dose_holds_up_to_its_end():
    """Most take none, the sick take most, and the response levels off."""
    errors, at_the_top = [], []
    for seed in range(40):
        X, _, random = cohort(800, seed)
        amount = np.exp(random.normal(1.8 + 0.6 * X.sick, 1.0)).round(1)
        dose = amount * (random.logistic(X.sick.to_numpy()) > 0.5)
        y = random.normal(np.log1p(dose) + 2 * X.sick)
        shown = shown_doses(dose)
        table = fit(X, y, dose).dose_response(shown[1:], versus=0)
        errors.append(((table.estimate - np.log1p(shown[1:])) / table.se).to_numpy())
        at_the_top.append(errors[-1][-1])
        assert shown[-1] > np.quantile(dose, 0.95) and table.se[20] < 0.3
    assert np.mean([np.mean(np.abs(z) < 1.96) for z in errors]) >= 0.9
    assert abs(np.mean(at_the_top)) < 0.8


@given(st.lists(st.integers(0, 10) | st.integers(0, 10_000), min_size=20, max_size=300))
def test_knots_are_given_doses_in_any_order_and_unit(doses):
    doses = np.array([0, 1, *doses], float)
    bends = Bends.learn(doses)
    assert bends.knots.size >= 2 and np.isin(bends.knots, doses).all()
    assert np.array_equal(Bends.learn(4 * doses[::-1]).knots, 4 * bends.knots)
    assert np.isfinite(bends.at(doses)).all() and stray_doses(doses).mean() <= 0.05


def test_lack_of_overlap_is_said():
    X, dose, random = cohort(600, 6)
    y = random.normal(size=600)
    with pytest.warns(DataWarning, match=r"explain 9\d% of the dose's variance"):
        fit(X, y, dose / 40 + X.sick + X.marker, method="robinson_w")
    X.attrs["as_is"] = ["marker"]
    with pytest.warns(DataWarning, match=r"All of the \d+ patients with marker above .* dose of 0"):
        fit(X, y, np.where(X.marker > 1, 0, dose), method="naive")


def test_what_a_dose_cannot_serve_is_refused(case):
    forest, X, y, dose, _ = case
    for question in (
        forest.absolute_effects,
        forest.risk_groups,
        forest.ranking,
        lambda: forest.treatment_rule("higher"),
        lambda: forest.validate(X, y, dose),
    ):
        with pytest.raises(NotEstimable, match="need arms, not a dose"):
            question()
    refused = {
        "within the doses that were given": lambda: forest.dose_response([500]),
        "a dose has no arms": lambda: forest.average_effect(arm=10),
        "not for a dose": lambda: fit(X, y, dose, method="gao"),
        "the same value in every row": lambda: fit(X, y, 0 * dose),
        "'grams' copies the dose": lambda: fit(X.assign(grams=dose / 1000), y, dose),
        "either the treatment or a dose": lambda: fit(X, y, dose, treatment=dose > 50),
    }
    for message, call in refused.items():
        with pytest.raises(InputError, match=message):
            call()
