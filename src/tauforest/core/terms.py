"""The additive model's columns, row by row. `learners/terms.py` says what they mean."""

import math
from typing import NamedTuple

import numpy as np
from numba import types

from tauforest.core.jit import entry, inline
from tauforest.core.layout import Array, Floats


class Packed(NamedTuple):
    """Several terms, end to end."""

    knots: Floats
    tables: Floats  # flat. Each has a line for each knot, and a last one for missing values.
    starts: Array  # (terms + 1, 3): each one's first knot, first entry of `tables` and first column


@inline
def _position(knots: Floats, value: float) -> float:
    """Among the knots, counted from 0. A missing value is one beyond the last."""
    if math.isnan(value):
        return float(knots.size)
    below, count = 0, knots.size
    while count > 1:  # bisection
        half = count >> 1
        below += half * (knots[np.uint32(below + half)] <= value)
        count -= half
    if below == knots.size - 1:
        return float(below)
    share = 1 / (knots[below + 1] - knots[below]) * (value - knots[below])
    return below + (min(share, 1.0) if share > 0 else 0.0)


@entry(
    types.void(
        types.Array(types.float64, 2, "A", readonly=True),
        types.int64[::1],
        types.NamedTuple((types.float64[::1], types.float64[::1], types.int64[:, ::1]), Packed),
        types.int64[:, ::1],
        types.float64[:, ::1],
    ),
    allocates=False,
)
def write_columns(x: Floats, variables: Array, terms: Packed, pairs: Array, out: Floats) -> None:
    """Write each term of its variable to its columns of `out`.

    The last columns get the products of the earlier ones that `pairs` names.
    """
    starts = terms.starts
    for i in range(out.shape[0]):
        row = out[i]
        for t in range(variables.size):
            position = _position(terms.knots[starts[t, 0] : starts[t + 1, 0]], x[i, variables[t]])
            left, own = int(position), row[starts[t, 2] : starts[t + 1, 2]]
            here, share = terms.tables[starts[t, 1] + left * own.size :], position - left
            beyond = here[own.size * (share > 0) :]
            for k in range(own.size):
                own[k] = (beyond[k] - here[k]) * share + here[k]
        products = row[row.size - pairs.shape[0] :]
        for k in range(products.size):
            products[k] = row[np.uint32(pairs[k, 0])] * row[np.uint32(pairs[k, 1])]
