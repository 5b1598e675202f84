"""Each conclusion as a typed value, from answers that leave no doubt about the truth."""

import math

import numpy as np
import pytest
from statsmodels.stats.multitest import multipletests

from tauforest.estimates import verdicts
from tauforest.estimates.estimand import Contrast, Estimand
from tauforest.estimates.table import Answer, Estimates
from tauforest.estimates.verdicts import BestArm, Course, Direction, Offset, Verdict
from tauforest.inference.estimate import Estimate
from tauforest.inputs.treatment import Pair

UP, UNCLEAR, DOWN = Direction.UP, Direction.UNCLEAR, Direction.DOWN


def answer(estimate, se=1.0, **more):
    return Answer.of(Estimate(estimate, se, 1e6), **more)


def test_a_direction_is_that_of_the_whole_interval():
    assert [Direction.of(answer(value)) for value in (3, 1.9, -1.9, -3)] == [
        UP,
        UNCLEAR,
        UNCLEAR,
        DOWN,
    ]
    assert Direction.of(answer(3), null=6) is DOWN
    assert Direction.of(Answer(estimate=9)) is Direction.of(Answer(withheld=True)) is UNCLEAR


def test_a_test_rejects_below_five_percent_and_never_without_a_p_value():
    tests = [Answer(p_value=p) for p in (0.049, 0.051, math.nan)]
    assert list(map(verdicts.rejects, tests)) == [True, False, False]


@pytest.mark.parametrize("seed", range(5))
def test_holm_s_adjustment_equals_statsmodels(seed):
    given = np.random.default_rng(seed).random(9) ** 3
    adjusted = verdicts.holm([Answer(p_value=p) for p in given])
    assert [a.p_value for a in adjusted] == pytest.approx(multipletests(given, method="holm")[1])


def test_a_missing_p_value_stays_missing_and_still_counts():
    known, missing = verdicts.holm([Answer(p_value=0.01), Answer()])
    assert known.p_value == 0.02 and math.isnan(missing.p_value)


def test_each_arm_s_verdict_allows_for_the_other_arms():
    taus, areas = [answer(5), answer(-5), answer(2.1)], [answer(-5), answer(0), answer(5)]
    tests = [Answer(p_value=p) for p in (0.5, 0.001, 0.03)]
    assert Verdict.of_each(taus, tests, areas) == [
        Verdict(UP, False, DOWN),
        Verdict(DOWN, True, UNCLEAR),
        Verdict(UP, False, UP),
    ]
    assert verdicts.directions([answer(2.1)]) == [UP]
    assert verdicts.directions([answer(2.1), answer(0)]) == [UNCLEAR, UNCLEAR]


@pytest.mark.parametrize(
    ("outcomes", "sign", "min_benefit", "expected"),
    [
        ([0, 10, 5], 1, 0, BestArm(1, [])),
        ([0, 10, 5], -1, 0, BestArm(0, [])),
        ([0, 10, -5], -1, 0, BestArm(2, [])),
        ([0, 9, 10], 1, 0, BestArm(2, [1])),
        ([0, 2.2], 1, 0, BestArm(1, [])),
        ([0, 2.2, -9], 1, 0, BestArm(1, [0])),  # one of three pairs stands out more easily
        ([0, 10, 5], 1, 9, BestArm(1, [0])),
        ([0, 10, 5], 1, 15, BestArm(0, [])),
        ([0, -1], 1, 0, BestArm(0, [1])),
    ],
)
def test_the_best_arm_and_those_that_may_be_as_good(outcomes, sign, min_benefit, expected):
    table = Estimates(
        {
            Estimand(Contrast.of_pair(pair)): answer(outcomes[pair.arm] - outcomes[pair.versus])
            for pair in Pair.among(len(outcomes))
        }
    )
    assert BestArm.among(len(outcomes), table, next(iter(table)), sign, min_benefit) == expected


@pytest.mark.parametrize(
    ("tau", "own", "competing", "expected"),
    [
        (0, -5, 2, Offset.PARTLY),
        (0, -5, 7, Offset.WHOLLY),
        (0, 5, -2, Offset.PARTLY),
        (0, -5, 1, Offset.PERHAPS),
        (0, -5, -2, Offset.NOT),
        (0, -1, 7, Offset.NOT),
        (5, -1, 7, Offset.WHOLLY),
    ],
)
def test_how_far_competing_events_offset_a_clear_effect(tau, own, competing, expected):
    assert Offset.of(*map(answer, (tau, own, competing, own + competing))) is expected


def test_a_cause_that_comes_sooner_may_explain_a_fall_in_incidence_but_no_rise():
    assert verdicts.may_explain(answer(-5), answer(-1)) and verdicts.may_explain(
        answer(5), answer(1)
    )
    assert not verdicts.may_explain(answer(-5), answer(1))
    assert not verdicts.may_explain(answer(-1), answer(-1))


def test_events_of_any_kind_are_contrary_only_if_they_clearly_move_the_other_way():
    cases = [(5, -1), (-5, 1), (5, 1), (1, -1)]
    found = [verdicts.is_contrary(answer(either), answer(own)) for either, own in cases]
    assert found == [True, True, False, False]


def test_estimates_of_one_effect_agree_or_do_not():
    assert verdicts.lie_apart([answer(0), answer(2), answer(4)])
    assert not verdicts.lie_apart([answer(0), answer(2), answer(3.8)])
    assert verdicts.differ_by_half_an_error(answer(0), answer(-0.6))
    assert not verdicts.differ_by_half_an_error(answer(0), answer(-0.6, se=2))


def test_the_widest_gap_is_between_the_outer_groups_that_have_patients():
    groups = [Answer(n=0), answer(1, 3, n=9), answer(9, n=9), answer(-1, 4, n=9)]
    assert verdicts.widest_gap(groups) == pytest.approx(2 + 1.96 * 5, abs=0.01)
    assert math.isnan(verdicts.widest_gap(groups[:2]))


@pytest.mark.parametrize(
    ("changes", "average", "periods", "course"),
    [
        (False, 1, [-3, 3], Course.STEADY),
        (True, 1, [-3, 3], Course.REVERSES),
        (True, 1, [-3, 1], Course.REVERSES),
        (True, 1, [-1, 3], Course.CHANGES),
    ],
)
def test_a_ratio_reverses_only_if_a_period_clearly_goes_against(changes, average, periods, course):
    assert Course.of(changes, answer(average), list(map(answer, periods))) is course


def test_a_curve_crosses_only_if_it_is_clearly_on_both_sides():
    curve = dict(zip("abcde", map(answer, [3, 4, 0, -5, -3]), strict=True))
    assert verdicts.opposite_extremes(curve) == ["b", "d"]
    assert verdicts.opposite_extremes({"a": answer(4), "b": answer(-1)}) == []
