"""Ordinal trees that test the score of every threshold, and tau's.

This is the usual grower and the usual search, compiled for more scores. It is an entry point of its
own, so that other forests pay nothing for it, in speed or in time to compile.
"""

from typing import Any

from tauforest.core.jit import entry, kernel
from tauforest.core.layout import Array, Data, Model, TreeOptions, Trees
from tauforest.core.likelihoods.ordinal import all_scores
from tauforest.core.newton import Solver
from tauforest.core.splits.permutation import split_on_scores, whiten
from tauforest.core.splits.search import Search, Split
from tauforest.core.trees.grow import GROW_TREES, grow_each

MAX_LEVELS = 12  # an outcome has as many scores as levels
_ZEROS = (0.0,) * MAX_LEVELS


@kernel
def split_by_thresholds(
    likelihood: Any,
    data: Data,
    rows: Array,
    n_candidates: int,
    model: Model,
    options: TreeOptions,
    solver: Solver,
    search: Search,
) -> Split:
    """`split_by_permutation`, with the scores of all the ordinal model's parameters."""
    n_scores = all_scores(solver.block, rows.size, model.constants, solver.theta, search.scores)
    rank = whiten(search.scores, n_scores, rows.size)
    return split_on_scores(data, rows, n_candidates, rank, options, search)


@entry(GROW_TREES)
def grow_threshold_trees(
    likelihood: Any,
    data: Data,
    model: Model,
    options: TreeOptions,
    seeds: Array,
    n_splitting: int,
    n_filling: int,
) -> tuple[Trees, Array]:
    """`grow_trees`, for the ordinal likelihood and at most `MAX_LEVELS` levels."""
    return grow_each(
        split_by_thresholds, _ZEROS, likelihood, data, model, options, seeds, n_splitting, n_filling
    )
