"""The rules on their own. tests/report/test_privacy.py searches a whole report."""

from itertools import product

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tauforest.analysis.disclosure import Disclosure
from tauforest.estimates.rounding import grid, rounded

RULES = Disclosure()
seeded = settings(derandomize=True, max_examples=40, deadline=None)


def shown(sizes):
    """Every count of a table of levels by arms: each set of levels, in each arm and in both."""
    level = np.repeat(np.tile(range(3), 2), sizes)
    arm = np.repeat(np.repeat([0, 1], 3), sizes)
    tally, counts = RULES.tally(level, arms=arm), []
    for levels, arms in product([[0], [1], [2], [0, 1], [0, 2], [1, 2]], [[0], [1], [0, 1]]):
        rows = np.isin(level, levels) & np.isin(arm, arms)
        counts.append(count := tally(rows))
        assert abs(count.middle - rows.sum()) <= (0 if count.value is not None else 10)
    return counts


@seeded
@given(st.lists(st.integers(0, 12), min_size=3, max_size=3), st.integers(1, 4), st.integers(1, 4))
def test_no_sum_or_difference_gives_a_small_count_away(others, small, other_small):
    """Two tables that differ only in the small count look exactly alike."""
    a, b, c = others
    assert shown([small, a, 40 - small, b, c, 30]) == shown(
        [other_small, a, 40 - other_small, b, c, 30]
    )


def test_counts_are_exact_without_small_ones_or_on_request():
    assert all(count.value is not None for count in shown([5, 0, 40, 7, 9, 30]))
    level = np.repeat([0, 1], [2, 38])
    assert str(RULES.tally(level)(level == 0)) == "<5"
    assert str(Disclosure(exact_counts=True).tally(level)(level == 0)) == "2"


@seeded
@given(st.lists(st.integers(0, 7), min_size=1, max_size=30))
def test_merged_runs_cover_all_and_none_is_small(counts):
    runs = RULES.merged(counts)
    assert not any(0 < sum(counts[run]) < 5 for run in runs)
    assert [n for run in runs for n in counts[run]] == ([] if 0 < sum(counts) < 5 else counts)


@pytest.mark.parametrize("scale", [1e-3, 1, 1e4])
def test_cut_points_and_grids_are_no_patient_s_value(scale):
    values = scale * np.random.default_rng(0).lognormal(size=300)
    for value in np.quantile(values, [0.1, 0.5, 0.9], method="lower"):
        assert rounded(value, values) not in values
        assert rounded(value, values) == pytest.approx(value, abs=0.5 * scale)
    assert not set(grid(values, 30)) & set(values)


def test_small_counts_in_sentences():
    assert RULES.sentence("3 rows of 13 patients, 1.4 times") == "<5 rows of 13 patients, 1.4 times"


@seeded
@given(st.lists(st.tuples(st.integers(0, 9), st.integers(0, 9)), min_size=2, max_size=6))
def test_a_withheld_row_is_never_alone(rows):
    """Or else the totals would give it away."""
    counts = np.array(rows)
    hidden, small = RULES.withheld(counts), ((counts > 0) & (counts < 5)).any(axis=1)
    assert hidden[small].all() and hidden.sum() != 1 and hidden.any() == small.any()
