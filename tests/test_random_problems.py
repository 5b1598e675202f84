"""The benchmark's random problems: their truths, their range, and the rivals' stored results."""

import numpy as np
import pandas as pd
import pytest
from statsmodels.duration.survfunc import CumIncidenceRight

from benchmarks.random_problems import judging, problems, rivals
from benchmarks.random_problems.outcomes import OUTCOMES, SCALES, Drivers


def observed(y, horizon=None, at_least=None):
    if horizon is None:
        return np.mean(y if at_least is None else y >= at_least)
    curves = CumIncidenceRight(y["time"].round(4).to_numpy(), y["event"].to_numpy())
    incidence = curves.cinc[0][curves.times <= horizon][-1]
    return incidence if y["event"].max() == 2 else 1 - incidence


@pytest.mark.parametrize("scale", SCALES)
@pytest.mark.parametrize("kind", OUTCOMES)
def test_a_large_trial_shows_the_true_difference_in_each_half(kind, scale):
    n, random = 60_000, np.random.default_rng(list(map(ord, kind + scale)))
    half, treated = random.integers(2, size=(2, n))
    drivers = Drivers(1.5 * half - 0.75, 1.2 - 0.4 * half, scale, treated, np.zeros(n))
    outcome = OUTCOMES[kind][0](drivers, random)
    noise = 0.5 if "early" in outcome.questions else np.std(outcome.y)
    for asked, truth in outcome.questions.values():
        for rows in (half == 0, half == 1):
            control, other = (observed(outcome.y[rows & (treated == k)], **asked) for k in (0, 1))
            assert other - control == pytest.approx(truth[rows].mean(), abs=0.05 * noise)


def test_the_stored_rivals_met_today_s_problems():
    stored = pd.read_csv(rivals.STORE)
    assert set(stored["seed"]) <= {*problems.DEVELOPMENT, *problems.HELD_OUT}
    for row in stored[stored["seed"] < 12].itertuples():
        _, truth = problems.draw(row.seed).outcome.questions[row.question]
        assert rivals.rms(truth) == pytest.approx(row.truth, rel=0.01)


def test_the_summary_sets_each_problem_against_its_own_best_rival():
    rows = pd.DataFrame({"seed": [0, 0, 1], "error": [1, 1, 8], "coverage": [1, 1, 0.5]})
    rows[judging.KINDS], rows["overall_coverage"] = "any", 1
    rows[rivals.FLEXIBLE] = [[2, 3, 4], [4, 2, 3], [9, 9, 1]]
    rows[rivals.SIMPLE] = [[9, 1, np.nan], [9, 1, np.nan], [9, 9, 0.5]]
    overall = judging.summarise(rows).iloc[0]
    assert overall[["to_flexible", "to_any", "coverage", "problems"]].tolist() == pytest.approx(
        [2, 4, 0.75, 2]
    )
