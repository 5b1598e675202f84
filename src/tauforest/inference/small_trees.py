"""A sum of small trees that copies a function known at the training rows.

All nodes at one depth of a tree share their split, so a tree is a short list of conditions and a
table of values. Such trees can be stored as three arrays.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from tauforest.checks import Floats, Integers
from tauforest.inference.bins import MOST_BINS, Bins

_TREES, _DEPTH, _RATE, _RIDGE = 64, 4, 0.3, 5.0
_MOST_VARIABLES = 30
_OPENERS = 8  # the leading variables, which take turns at a tree's first split


@dataclass(frozen=True)
class SmallTrees:
    """Fitted by least-squares boosting (Friedman 2001)."""

    columns: Integers  # the covariates in use
    bins: list[Bins]  # one for each of `columns`
    variables: Integers  # (trees, depth): positions in `columns`
    last_bins: Integers  # (trees, depth): the last bin that goes left
    values: Floats  # (trees, 2 ** depth)

    @classmethod
    def fit(cls, x: Floats, n_levels: Integers, target: Floats, guide: Floats) -> Self:
        """Copy `target` (n,), using the columns of `x` (n, p) that `guide` (n,) varies most with.

        A pure interaction shows in no single split. So the first split of each tree is on a
        variable that is prescribed, and the search then finds its partners.
        """
        bins = [Bins.learn(values, k) for values, k in zip(x.T, n_levels, strict=True)]
        strengths = [_spread(b.codes(v), guide) for b, v in zip(bins, x.T, strict=True)]
        columns = np.argsort(np.negative(strengths), kind="stable")[:_MOST_VARIABLES]
        codes = np.array([bins[j].codes(x[:, j]) for j in columns])
        variables, last_bins = np.zeros((2, _TREES, _DEPTH), np.int64)
        values, residual = np.zeros((_TREES, 2**_DEPTH)), target.copy()
        for tree in range(_TREES):
            leaf = np.zeros(len(x), np.int64)
            for depth in range(_DEPTH):
                first = tree % min(_OPENERS, columns.size) if depth == 0 else 0
                allowed = codes[first : first + 1] if depth == 0 else codes
                position, last = _best_split(allowed, leaf, residual)
                variables[tree, depth], last_bins[tree, depth] = first + position, last
                leaf = 2 * leaf + (allowed[position] > last)
            sums, counts = (np.bincount(leaf, w, 2**_DEPTH) for w in (residual, None))
            values[tree] = _RATE * sums / (counts + _RIDGE)
            residual -= values[tree, leaf]
        return cls(columns, [bins[j] for j in columns], variables, last_bins, values)

    def predict(self, x: Floats) -> Floats:
        """(m,): for the encoded rows `x`."""
        codes = [bins.codes(x[:, j]) for bins, j in zip(self.bins, self.columns, strict=True)]
        total = np.zeros(len(x))
        for tree, values in enumerate(self.values):
            leaf = np.zeros(len(x), np.int64)
            for variable, last in zip(self.variables[tree], self.last_bins[tree], strict=True):
                leaf = 2 * leaf + (codes[variable] > last)
            total += values[leaf]
        return total


def _spread(codes: Integers, values: Floats) -> float:
    """The sum of squares between the bins, less what chance gives."""
    counts, sums = np.bincount(codes), np.bincount(codes, values - values.mean())
    return float(np.sum(sums**2 / counts.clip(1)) - (np.count_nonzero(counts) - 1) * values.var())


def _best_split(codes: Integers, leaf: Integers, residual: Floats) -> tuple[int, int]:
    """The row of `codes` (variables, n), and its last left bin, that serve all leaves best."""
    shape = (len(codes), int(leaf.max()) + 1, MOST_BINS + 1)
    cells = ((np.arange(shape[0])[:, None] * shape[1] + leaf) * shape[2] + codes).ravel()
    sums, counts = (
        np.bincount(cells, weights, int(np.prod(shape))).reshape(shape).cumsum(axis=2)
        for weights in (np.tile(residual, len(codes)), None)
    )
    left = sums**2 / (counts + _RIDGE)
    right = (sums[..., -1:] - sums) ** 2 / (counts[..., -1:] - counts + _RIDGE)
    # Rounded, so that the last bits of a sum do not choose among equal splits.
    gains = (left + right).sum(axis=1).astype(np.float32)
    return divmod(int(gains.argmax()), shape[2])
