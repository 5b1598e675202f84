"""The best tree of depth 1 or 2 for choosing an arm, by exact search over binned covariates.

A tree's worth is the sum of each row's gain under the arm that it gives the row (Athey and Wager
2021), less a penalty for each split. The worth of every tree on two covariates follows from one
table of gains by their bins. So time grows with rows times pairs of covariates, and one pass over
the rows serves all folds.
"""

from dataclasses import dataclass
from itertools import combinations_with_replacement

import numpy as np

from tauforest.checks import Flags, Floats, Integers
from tauforest.core.policy import best_children
from tauforest.decisions.bins import Bins

_ALL_SUBSETS = 8  # a factor with up to so many bins is split in every possible way


@dataclass(frozen=True)
class Split:
    """Rows whose bin of one variable is flagged in `inside` go to `yes`. A leaf is an arm."""

    variable: int
    inside: Flags
    yes: "Split | int"
    no: "Split | int"


Tree = Split | int


def arms_given(tree: Tree, codes: Integers) -> Integers:
    """(n,): the arm for each row, given the rows' bins (p, n)."""
    if not isinstance(tree, Split):
        return np.full(codes.shape[1], tree)
    inside = tree.inside[codes[tree.variable]]
    return np.where(inside, arms_given(tree.yes, codes), arms_given(tree.no, codes))


def best_trees(
    bins: list[Bins],
    codes: Integers,
    gains: Floats,
    fold: Integers,
    depth: int,
    min_leaf: int,
    penalty: Floats,
) -> list[Tree]:
    """The best tree without each of F folds in turn, and last the best for all rows.

    Parameters
    ----------
    bins, codes
        The bins of p variables, and each row's bin as (p, n).
    gains : (n, arms - 1)
        What each row gains from each arm over arm 0, weighted.
    fold : (n,)
        Each row's fold, from 0 to F - 1.
    depth : 1 or 2
    min_leaf
        The fewest rows in a leaf.
    penalty : (F + 1,)
        What a split costs in each search.
    """
    search = _Search(bins, codes, gains, fold, min_leaf, penalty)
    if depth == 2:
        for first, second in combinations_with_replacement(range(len(bins)), 2):
            search.try_pair(first, second)
    return [search.best(subset) for subset in range(penalty.size)]


@dataclass
class _Children:
    """The best so far below each split of one variable. All are (2 sides, subsets, splits)."""

    worth: Floats
    variable: Integers  # -1 for a leaf
    split: Integers


class _Search:
    """A table of *sums* has the axes: channel, subset, and then bins or splits.

    Channel 0 counts rows, and the others add up gains. A subset is the rows of one search.
    """

    def __init__(
        self,
        bins: list[Bins],
        codes: Integers,
        gains: Floats,
        fold: Integers,
        min_leaf: int,
        penalty: Floats,
    ) -> None:
        self.codes, self.gains, self.fold = codes, np.ascontiguousarray(gains.T), fold
        self.min_leaf, self.penalty = min_leaf, penalty
        self.sizes = [variable.size for variable in bins]
        self.starts = [(fold * size + row) for size, row in zip(self.sizes, codes, strict=True)]
        by_bin = [
            self._sums(start, size) for start, size in zip(self.starts, self.sizes, strict=True)
        ]
        self.total = self._sums(fold, 1)
        self.masks = [_splits(b, sums) for b, sums in zip(bins, by_bin, strict=True)]
        self.inside = [
            (masks @ sums[..., None])[..., 0]
            for masks, sums in zip(self.masks, by_bin, strict=True)
        ]
        self.children = []
        for inside in self.inside:
            worth = np.array([self._leaf(inside), self._leaf(self.total - inside)])
            self.children.append(_Children(worth, *np.full((2, *worth.shape), -1)))

    def _sums(self, cell: Integers, size: int) -> Floats:
        """By cell, where `cell` counts through `size` cells for each fold in turn."""
        n_folds = self.penalty.size - 1
        by_fold = np.array([np.bincount(cell, w, n_folds * size) for w in [None, *self.gains]])
        by_fold = by_fold.reshape(-1, n_folds, size)
        total = by_fold.sum(axis=1, keepdims=True)
        return np.concatenate([total - by_fold, total], axis=1)

    def _leaf(self, sums: Floats) -> Floats:
        """The worth of the best arm; minus infinity where there are too few rows."""
        return np.where(sums[0] >= self.min_leaf, sums[1:].max(axis=0, initial=0.0), -np.inf)

    def try_pair(self, j: int, k: int) -> None:
        """Try every split of each of two variables below every split of the other."""
        if not (self.masks[j].size and self.masks[k].size):
            return
        cell = self.starts[j] * self.sizes[k] + self.codes[k]
        table = self._sums(cell, self.sizes[j] * self.sizes[k])
        table = table.reshape(*table.shape[:2], self.sizes[j], self.sizes[k])
        both = self.masks[j] @ table @ self.masks[k].swapaxes(1, 2)
        worth, split = best_children(
            both, self.inside[j], self.inside[k], self.total, self.min_leaf
        )
        worth, count = worth - self.penalty[:, None], both.shape[2]
        self._keep(j, k, worth[..., :count], split[..., :count])
        self._keep(k, j, worth[..., count:], split[..., count:])

    def _keep(self, root: int, child: int, worth: Floats, split: Integers) -> None:
        """`worth` and `split` are as in `_Children`, for one variable below the root."""
        children = self.children[root]
        better = worth > children.worth
        children.worth[better], children.variable[better] = worth[better], child
        children.split[better] = split[better]

    def best(self, subset: int) -> Tree:
        """The best tree that has been tried, for one subset."""
        worth, found = self.total[1:, subset].max(initial=0.0), None
        for j, children in enumerate(self.children):
            worths = children.worth[:, subset].sum(axis=0) - self.penalty[subset]
            if worths.size and worths.max() > worth:
                worth, found = worths.max(), (j, int(worths.argmax()))
        rows = self.fold != subset
        if found is None:
            return self._arm(rows)
        j, split = found
        inside, children, sides = self.masks[j][subset, split] > 0, self.children[j], []
        for side, flags in enumerate([inside, ~inside]):
            place = side, subset, split
            below = rows & flags[self.codes[j]]
            sides.append(
                self._child(subset, children.variable[place], children.split[place], below)
            )
        return Split(j, inside, *sides)

    def _child(self, subset: int, variable: int, split: int, rows: Flags) -> Tree:
        if variable < 0:
            return self._arm(rows)
        inside = self.masks[variable][subset, split] > 0
        yes = inside[self.codes[variable]]
        return Split(int(variable), inside, self._arm(rows & yes), self._arm(rows & ~yes))

    def _arm(self, rows: Flags) -> int:
        return int(np.argmax([0.0, *(self.gains @ rows)]))


def _splits(bins: Bins, sums: Floats) -> Floats:
    """(subsets, splits, bins): 1 for the bins inside each split of a variable.

    A number is cut everywhere, with missing values on either side or on their own. The levels of a
    large factor are ordered by their mean gain, which holds the best single split of two arms
    (Breiman, Friedman, Olshen and Stone 1984).
    """
    size = bins.size
    if bins.is_factor and size > _ALL_SUBSETS:
        means = sums[1:].sum(axis=0) / sums[0].clip(1)
        ranks = means.argsort(axis=1, kind="stable").argsort(axis=1)
        return (ranks[:, None, :] <= np.arange(size - 1)[:, None]).astype(float)
    if bins.is_factor:
        masks = np.arange(1, 2 ** (size - 1))[:, None] // 2 ** np.arange(size) % 2
    else:
        masks = np.tri(size - 1, size, dtype=int)
        if bins.has_missing:
            with_missing = masks[:-1].copy()
            with_missing[:, -1] = 1
            masks = np.vstack([masks, with_missing])
    return np.tile(masks.astype(float), (sums.shape[1], 1, 1))
