"""The additive model's columns against numpy's interpolation."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tauforest.learners.columns import Columns
from tauforest.learners.terms import Term

LEVELS = [0, 0, 40, 2, 0]


def table(random, n):
    numbers = random.lognormal(size=(n, 2)) * [1, random.choice([1e-9, 1e9])]
    x = np.column_stack([numbers, random.integers([40, 2, 1], size=(n, 3))])
    return np.where(random.random(x.shape) < 0.1, np.nan, x)


def columns_for(x):
    terms = [Term.learn(column, k) for column, k in zip(x.T, LEVELS, strict=True)]
    return Columns(terms, np.arange(5), np.array([[1, 7, 0, 0], [2, 2, 0, 1]]), np.arange(0))


@settings(max_examples=25, derandomize=True, deadline=None)
@given(st.integers(0, 10**6))
def test_columns_are_linear_between_knots_and_level_beyond(seed):
    random = np.random.default_rng(seed)
    columns, new = columns_for(table(random, 60)), table(random, 300)
    main = [np.ones(len(new))]
    for term, values in zip(columns.terms, new.T, strict=True):
        for line in term.table.T:
            seen = np.interp(values, term.knots, line[:-1])
            main.append(np.where(np.isnan(values), line[-1], seen))
    expected = np.column_stack([*main, main[1] * main[7], main[2] ** 2])
    assert columns.at(np.asfortranarray(new)) == pytest.approx(expected)


def test_indices_from_a_damaged_file_never_reach_the_core():
    x = table(np.random.default_rng(0), 60)
    columns = columns_for(x)
    for wrong in [{"variables": np.arange(1, 6)}, {"pairs": np.array([[1, 900, 0, 0]])}]:
        with pytest.raises(IndexError):
            replace(columns, **wrong).at(x)
    with pytest.raises(ValueError, match="knots"):
        replace(columns.terms[0], table=columns.terms[0].table[1:])
