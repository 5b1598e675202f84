"""Answers are planted in the table of an analysis, and the report must say what they mean."""

import math
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from made_up_tables import analysed, dosed, registry, three_arms

from tauforest.analysis.markers import Markers
from tauforest.estimates.estimand import By, Contrast, Group, Statistic
from tauforest.estimates.table import Answer
from tauforest.estimates.verdicts import Grade
from tauforest.inference.estimate import Estimate
from tauforest.inputs.treatment import Pair
from tauforest.report import advice, answers, model_checks
from tauforest.report.analysis import analysis_page
from tauforest.report.headline import headline
from tauforest.report.sections import ranking
from tauforest.report.sections.patients import marker_sentence

BINARY = {"family": "binomial", "outcome": "cured", "better": "higher"}
CLEAR, NO_SIGN = Answer(p_value=1e-6), Answer(p_value=0.9)


def answer(estimate, se=0.01, **more):
    return Answer.of(Estimate(estimate, se, 1e6), **more)


def planted(results, changes):
    return replace(results, findings=replace(results.findings, estimates=results.table | changes))


def with_better(results, better):
    return replace(results, settings=results.settings.model_copy(update={"better": better}))


def first_screen(results):
    return " ".join(headline(results))


@pytest.fixture(scope="module")
def analyse(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("tauforest.report.document.save_plots", lambda plots, folder: {})
        yield lambda table, **options: analysed(table, tmp_path_factory.mktemp("out"), **options)


@pytest.fixture(scope="module")
def two(analyse):
    table = registry(600)
    table["cured"] = table["cured"].mask(
        (table["sex"] == "male") & (table["drug"] == 1), table["died"] == 0
    )
    return analyse(table.astype({"cured": int}), **BINARY)


@pytest.fixture(scope="module")
def three(analyse):
    return analyse(three_arms(900), **BINARY, control="usual care")


@pytest.mark.parametrize(
    ("tau", "difference", "words"),
    [(1, 0.1, None), (0, 0, None), (1, 0, "clearer"), (0, 0.1, "less clear"), (-1, 0.1, "at odds")],
)
def test_a_ratio_says_why_it_seems_to_conflict_with_the_difference(two, tau, difference, words):
    results = planted(two, {two.tau: answer(tau), two.difference: answer(difference)})
    text = answers.relative_effect(results)
    assert f"That is {words}" in text if words else "That is" not in text
    assert ("compatible with no effect" in answers.absolute_effect(results)) == (difference == 0)
    assert ("compatible with no effect already" in analysis_page(results, {})) == (tau == 0)


@pytest.mark.parametrize(
    ("difference", "better", "one", "whom"),
    [
        (0.1, "higher", "benefit", "all"),
        (-0.1, "higher", "be harmed", "none"),
        (0.1, "lower", "be harmed", "none"),
        (-0.1, "lower", "benefit", "all"),
    ],
)
def test_benefit_or_harm_and_whom_to_treat(two, difference, better, one, whom):
    results = with_better(planted(two, {two.difference: answer(difference)}), better)
    assert answers.absolute_effect(results).endswith(
        f"About 10 must be treated for one more to {one}."
    )
    assert f"data favour treating {whom}" in advice.best_arm(answers.main_scale(two), results)
    unsure = with_better(planted(two, {two.difference: answer(difference, se=1)}), better)
    assert "must be treated" not in answers.absolute_effect(unsure)
    assert f"leans to treating {whom}" in advice.best_arm(answers.main_scale(two), unsure)


def graded(results, grade):
    """Planted answers that give each arm this grade."""
    p_value, z, se = {3: (0.001, 5, 1), 2: (0.06, 1.9, 1), 1: (0.9, 0, 1), 0: (0.9, 0, 0.01)}[grade]
    changes = {}
    for own in results.comparisons:
        gap = own.difference.but(statistic=Statistic.GAP, group=Group(By.BENEFIT, arm=own.arm))
        changes[gap] = answer(z * se / 10, se / 10)
        changes[own.difference.but(statistic=Statistic.HETEROGENEITY_TEST)] = Answer(
            p_value=p_value
        )
    return planted(results, changes)


@pytest.mark.parametrize(("test", "grade"), [(CLEAR, Grade.SHOWN), (NO_SIGN, Grade.SUGGESTED)])
def test_whether_the_effect_varies(two, test, grade):
    results = planted(
        graded(two, grade), {two.tau.but(statistic=Statistic.HETEROGENEITY_TEST): test}
    )
    assert ("The data allow it to differ" in answers.heterogeneity(results)) == (test is NO_SIGN)
    effect = pd.Series(np.linspace(0, 0.3, 100))  # a slight spread is shown only if it is proven
    patients = pd.DataFrame({"effect": effect, "lower": effect - 0.5, "upper": effect + 0.5})
    markers = Markers("binomial", {"age": {"p_value": 0.001}})
    vars(results).update(patients=patients, markers=markers)
    assert answers.tau_varies(results) == (test is CLEAR)
    assert ("does not confirm" in marker_sentence(results)) == (test is NO_SIGN)


@pytest.mark.parametrize(("factor", "words"), [(8, "a factor of 8.0"), (5000, "too few to rule")])
def test_a_factor_is_quoted_only_if_it_says_something(two, factor, words):
    first, *others = two.table.by_group(two.tau, Group(By.PREDICTED_EFFECT, arm=1))
    changes = {two.tau.but(group=group): Answer(0, upper=0) for group in others}
    changes[two.tau.but(group=first)] = Answer(0, upper=math.log(factor))
    changes[two.tau.but(statistic=Statistic.HETEROGENEITY_TEST)] = NO_SIGN
    assert words in answers.heterogeneity(planted(two, changes))


VERDICTS = {
    Grade.SHOWN: "Who gains more: shown. Between",
    Grade.SUGGESTED: "That may be chance. To show a gap of 20 points would take about",
    Grade.NOT_SHOWN: "So the data cannot tell. To show a gap of 10 points would take about",
    Grade.RULED_OUT: "differ by no more than 0.2 points",
}


@pytest.mark.parametrize("grade", VERDICTS)
def test_there_is_one_verdict_and_patients_are_described_only_if_it_is_shown(two, three, grade):
    for results in (two, three):
        text = first_screen(graded(results, grade))
        assert VERDICTS[grade] in text and text.count("Who gains more") == 1
        assert ("differ mainly in" in text) == (grade is Grade.SHOWN)


def test_a_clear_gap_against_the_prediction_is_named(two):
    results = graded(two, Grade.NOT_SHOWN)
    gaps = {key: answer(-0.3, 0.1) for key in results.table if key.statistic is Statistic.GAP}
    text = first_screen(planted(results, gaps))
    assert "Who gains more: not shown" in text and "the reverse of the prediction" in text
    assert "cannot tell" not in text


@pytest.mark.parametrize(
    ("area", "words"),
    [(0.1, "do have a larger"), (-0.1, "have a smaller"), (0, "do not rule it out")],
)
def test_whether_a_ranking_holds_in_a_validation(two, area, words):
    results = planted(two, {two.difference.but(statistic=Statistic.AUTOC): answer(area)})
    assert words in ranking.verdict(results, answers.main_scale(two))


@pytest.mark.parametrize(
    ("test", "words"), [(CLEAR, "0.05 for age"), (NO_SIGN, "No test of inter")]
)
def test_whether_subgroups_differ(two, test, words):
    tests = {
        two.tau.test_across(Group(By.COVARIATE, name)): NO_SIGN for name in two.findings.subgroups
    }
    tests[two.tau.test_across(Group(By.COVARIATE, "age"))] = test
    assert words in analysis_page(planted(two, tests), {})


def test_each_of_three_arms_gets_its_own_direction(three):
    surgery, tablets = (own.tau for own in three.comparisons)
    for first, second, names in [(1, -1, ("surgery", "tablets")), (-1, 1, ("tablets", "surgery"))]:
        text = first_screen(planted(three, {surgery: answer(first), tablets: answer(second)}))
        assert "is higher with {} (p < 0.001), and".format(*names) in text
        assert "is lower with {1} (p < 0.001)".format(*names) in text
    text = first_screen(planted(three, {surgery: answer(0), tablets: answer(0.021)}))
    assert "no arm clearly differs" in text


def test_the_test_of_all_arms(three):
    for test, finds in [(CLEAR, "finds evidence"), (NO_SIGN, "finds no clear evidence")]:
        results = planted(three, {three.all_arms.but(statistic=Statistic.JOINT_TEST): test})
        assert f"{finds} that they differ" in first_screen(results)


@pytest.mark.parametrize("gap", [0, 1])
@pytest.mark.parametrize("by", [By.THRESHOLD, By.FAMILY])
def test_a_model_check_is_a_concern_if_its_effects_differ(two, by, gap):
    groups = Group(by, level="first"), Group(by, level="second")
    results = planted(two, {two.tau.but(group=g): answer(k * gap) for k, g in enumerate(groups)})
    assert model_checks.worded_checks(results)[-1]["concern"] == bool(gap)


def test_which_arm_s_effect_varies(three):
    for own, other in (three.comparisons, three.comparisons[::-1]):
        test = other.difference.but(statistic=Statistic.HETEROGENEITY_TEST)
        text = first_screen(planted(graded(three, Grade.SHOWN), {test: NO_SIGN}))
        assert f"least with {own.treated}, the" in text and f"{other.treated} (not shown)" in text


@pytest.mark.parametrize(
    ("risks", "better", "best"),
    [
        ([0.5, 0.7, 0.3], "higher", "surgery"),
        ([0.5, 0.7, 0.3], "lower", "tablets"),
        ([0.9, 0.7, 0.3], "higher", "usual care"),
    ],
)
def test_the_best_single_arm(three, risks, better, best):
    difference = three.comparisons[0].difference
    changes = {
        difference.but(contrast=Contrast.of_pair(pair)): answer(
            risks[pair.arm] - risks[pair.versus]
        )
        for pair in Pair.among(3)
    }
    results = with_better(planted(three, changes), better)
    assert f"against giving all {best}, the best single arm" in advice.advice(results)
    assert f"favour {best} over each other" in advice.best_arm(answers.main_scale(three), results)


def test_whether_a_dose_s_response_is_bent(analyse):
    results = analyse(dosed(300), treatment=None, dose="mg")
    linearity = results.tau.but(statistic=Statistic.LINEARITY_TEST)
    assert "The response is bent" in first_screen(planted(results, {linearity: CLEAR}))
    assert "no clear sign that a step" in first_screen(planted(results, {linearity: NO_SIGN}))
    varies = results.tau.but(statistic=Statistic.HETEROGENEITY_TEST)
    for test in (CLEAR, NO_SIGN):
        text = first_screen(planted(results, {linearity: CLEAR, varies: test}))
        assert ("The bend alone can cause this" in text) == (test is CLEAR)


@pytest.fixture(scope="module")
def timed(analyse):
    return analyse(
        registry(900), family="cox", outcome=None, time="days", event="died", better="higher"
    )


@pytest.mark.parametrize(
    ("test", "first", "has_average", "has_periods"),
    [(NO_SIGN, -1, True, False), (CLEAR, 0.1, True, True), (CLEAR, -1, False, True)],
)
def test_a_ratio_that_averages_harm_with_benefit_is_no_headline(
    timed, test, first, has_average, has_periods
):
    early, *later = timed.table.by_group(timed.tau, Group(By.PERIOD))
    changes = {timed.tau.but(group=period): answer(0.5) for period in later}
    changes |= {timed.tau.but(group=early): answer(first), timed.tau: answer(0.3)}
    text = first_screen(planted(timed, changes | {timed.tau.test_across(Group(By.PERIOD)): test}))
    assert ("0.74" in text) == has_average
    assert (f"is {math.exp(-first):.2f}" in text) == ("0.607 (" in text) == has_periods
    assert ("another --horizon" in text) != has_average
