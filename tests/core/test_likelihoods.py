"""One battery for every family, link and kind of censoring."""

import numpy as np
import pandas as pd
import pytest
from cohort import CASES, COHORT, outcome_of
from constant import fit_constant
from scipy import stats

from tauforest.families.base_model import BaseModel
from tauforest.families.registry import read_outcome

OFFSET, V, WEIGHT = (COHORT[name].to_numpy() for name in ("offset", "wc", "weight"))
every_case = pytest.mark.parametrize("name", CASES)


def away_from_the_maximum(name):
    base = BaseModel(outcome_of(name), WEIGHT)
    theta = base.start(OFFSET)
    theta[-1] = 0.3
    return base, theta


@every_case
def test_derivatives_by_theta(name):
    base, theta = away_from_the_maximum(name)
    _, gradient, hessian = base.derivatives(OFFSET, V, theta)
    for j, step in enumerate(1e-5 * np.eye(theta.size)):
        up, down = (base.derivatives(OFFSET, V, theta + sign * step) for sign in (1, -1))
        assert gradient[j] == pytest.approx((up[0] - down[0]) / 2e-5, rel=1e-5, abs=1e-5)
        assert hessian[j:, j] == pytest.approx((up[1] - down[1])[j:] / 2e-5, rel=1e-5, abs=1e-5)


@every_case
def test_derivatives_by_each_rows_predictor(name):
    base, theta = away_from_the_maximum(name)
    _, score, curvature = base.evaluate(OFFSET, theta)
    for row in range(0, 400, 23):
        step = 1e-5 * (np.arange(400) == row)
        up, down = (base.evaluate(OFFSET + sign * step, theta) for sign in (1, -1))
        assert score[row] == pytest.approx((down[0] - up[0]) / 2e-5, abs=1e-6)
        exact = (down[1] - up[1])[row] / 2e-5
        if (
            base.outcome.family.has_free_baseline
        ):  # the expected count leaves out the row's own share
            assert exact - 1e-6 <= curvature[row] <= 2 * exact + 1e-6
        else:
            assert curvature[row] == pytest.approx(exact, abs=1e-6)


@every_case
def test_weights_equal_repeated_rows(name):
    # Repeats would also change the ranks and ties that the transformation family is built on.
    tolerance = 0.005 if name.startswith(("bernstein", "count")) else 1e-5
    case = CASES[name] | {"ties": "breslow"}  # to Efron's rule, a repeated row is a tie
    counts = np.random.default_rng(1).integers(1, 4, 400)
    rows = np.repeat(np.arange(400), counts)
    weighted = fit_constant(contrast=V, offset=OFFSET, sample_weight=counts, **case)
    repeated = fit_constant(
        contrast=V[rows], offset=OFFSET[rows], **case | {"y": case["y"].iloc[rows]}
    )
    assert weighted.effect.estimate == pytest.approx(repeated.effect.estimate, abs=tolerance)


@every_case
def test_rows_of_weight_zero_take_no_part(name):
    outcome, kept = outcome_of(name), np.arange(400) % 3 > 0
    zeroed = BaseModel(outcome, WEIGHT * kept).fit(OFFSET, V)
    dropped = BaseModel(outcome.take(kept), WEIGHT[kept]).fit(OFFSET[kept], V[kept])
    assert zeroed.tau == dropped.tau


@every_case
def test_offsets_trade_against_the_parameters(name):
    plain = fit_constant(contrast=V, offset=OFFSET, **CASES[name])
    moved = fit_constant(contrast=V, offset=OFFSET + 1000 + 0.4 * V, **CASES[name])
    assert moved.effect.estimate == pytest.approx(plain.effect.estimate - 0.4, abs=1e-4)


@every_case
def test_extreme_predictors_stay_finite(name):
    base, theta = away_from_the_maximum(name)
    eta = np.where(np.arange(400) % 50 == 0, np.sign(V) * 25, OFFSET)
    loss, score, curvature = base.evaluate(eta, theta)
    assert np.isfinite([loss, *score, *curvature]).all()
    assert loss > base.evaluate(OFFSET, theta)[0]


@pytest.mark.parametrize("name", [name for name in CASES if "trunc" in name or "count" in name])
def test_loss_against_the_distribution_function(name):
    """R has no values for these, so compare with probabilities written out plainly."""
    base, theta = away_from_the_maximum(name)
    outcome, y = outcome_of(name), CASES[name]["y"]

    def cdf(values):
        h = outcome.basis.at(np.asarray(values, float)) @ theta[:-1]
        return outcome.family.link_function.inverse(h - OFFSET - theta[-1] * V)

    if "count" in name:
        levels, rank = np.unique(y, return_inverse=True)
        is_tied, position = y.duplicated(keep=False), outcome.basis.position
        below = y * (1 - 1e-7)  # a count that only one row has is an exact value
        density = (cdf(y) - cdf(below)) / (position(y) - position(below) + 1e-300)
        upper = np.where(y == y.max(), 1, cdf(y))
        p = np.where(is_tied, upper - np.where(rank > 0, cdf(levels[rank - 1]), 0), density)
    else:
        limit = np.where(np.isfinite(y.cutoff), cdf(y.cutoff.clip(upper=99)), 1)
        start = np.where(y.entry > 0, cdf(y.entry.clip(1e-9)), 0)
        ends = y.time * (1 - 1e-7), y.time * (1 + 1e-7)  # the density is by the basis's position
        density = (cdf(ends[1]) - cdf(ends[0])) / np.subtract(
            *map(outcome.basis.position, ends[::-1])
        )
        p = np.where(y.event, density, limit - cdf(y.time)) / (limit - start)
    assert base.derivatives(OFFSET, V, theta)[0] == pytest.approx(-WEIGHT @ np.log(p), rel=1e-6)


def test_absent_ordinal_levels_drop_out():
    outcome = outcome_of("ordinal_logistic")
    for level in range(4):
        kept = outcome.values != level
        within = BaseModel(outcome, 1.0 * kept).fit(OFFSET, V)
        alone = fit_constant(COHORT.y_ordinal[kept], V[kept], "ordinal", offset=OFFSET[kept])
        assert within.tau == pytest.approx(alone.effect.estimate, abs=1e-6)


def test_two_ordinal_levels_are_the_binomial_model():
    for link in ("logit", "probit"):
        fits = [
            fit_constant(COHORT.y_binary, V, family, link) for family in ("binomial", "ordinal")
        ]
        assert fits[0].effect.estimate == pytest.approx(fits[1].effect.estimate, abs=1e-6)


def test_an_ordinal_level_per_row_is_a_rank_model():
    fit = fit_constant(COHORT.y_normal, V, "ordinal", "probit", offset=OFFSET)
    assert fit.effect.estimate == pytest.approx(
        fit_constant(COHORT.y_normal, V, "transformation", offset=OFFSET).effect.estimate, abs=0.02
    )


@pytest.mark.parametrize("family", ["binomial", "poisson", "cox", "weibull"])
def test_an_arm_without_events_gets_a_flagged_finite_estimate(family):
    events = COHORT.event * COHORT.w
    y = events if family in ("binomial", "poisson") else COHORT[["time"]].assign(event=events)
    fit = fit_constant(y, COHORT.w, family)
    assert fit.effect.penalised and 2 < abs(fit.effect.estimate) < 12
    assert not fit_constant(y, COHORT.x5, family).effect.penalised


def test_log_exposure_enters_once():
    exposure = np.exp(OFFSET)
    fit = fit_constant(COHORT.y_count, COHORT.w, "poisson", exposure=exposure)
    rates = [COHORT.y_count[COHORT.w == w].sum() / exposure[COHORT.w == w].sum() for w in (0, 1)]
    assert fit.effect.estimate == pytest.approx(np.log(rates[1] / rates[0]))


def test_standard_error_allows_for_overdispersion():
    random = np.random.default_rng(0)
    w, y = random.integers(2, size=4000), random.negative_binomial(0.5, 0.1, size=4000)
    expected = np.hypot(*(stats.sem(y[w == arm]) / y[w == arm].mean() for arm in (0, 1)))
    assert fit_constant(y, w, "poisson").effect.se == pytest.approx(expected, rel=0.01)


def test_zero_times():
    y = pd.DataFrame({"time": [0, 2, 4, 6.0], "event": 1})
    assert read_outcome(y, "weibull").basis.knots[0] == pytest.approx(np.log(1))
    assert read_outcome(y, "cox").values[0] == 0
    left = read_outcome(pd.DataFrame({"lower": [0, 2.0], "upper": [6, 3.0]}), "weibull")
    assert left.intervals[0, :2].tolist() == [-np.inf, 6]


def test_a_fit_from_a_hopeless_start_begins_again():
    base = BaseModel(outcome_of("weibull"), WEIGHT)
    again = base.fit(OFFSET, V, start=np.array([1e4, 1.0, 0.0]))
    assert again.theta == pytest.approx(base.fit(OFFSET, V).theta)
