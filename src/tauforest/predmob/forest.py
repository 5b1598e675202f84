"""Lay a weighted sample out for the core, and grow its trees."""

import math
import warnings

import numpy as np

from tauforest.checks import Floats, Integers
from tauforest.core.layout import FIRST_MEMBER, LEAF, VARIABLE, TreeOptions, Trees
from tauforest.core.splits.fluctuation import ORDERED, TWO_VALUED
from tauforest.core.trees.palm import Linear, grow_palm_trees
from tauforest.errors import DataWarning
from tauforest.learners.ensemble import core_data, joined
from tauforest.predmob.adjustment import Weighting
from tauforest.predmob.linear import fit_linear, no_terms
from tauforest.predmob.problem import MarkerProblem
from tauforest.threads import in_batches

_ROWS_PER_BATCH = 100_000  # summed over its trees


def variable_kinds(problem: MarkerProblem) -> np.ndarray:
    """`Data.n_levels`, with the marks that the fluctuation tests read."""
    kinds = np.where(problem.study.encoding.ordered, ORDERED, problem.study.encoding.n_levels)
    two_valued = [v.distinct.size <= 2 and len(v.levels or ()) <= 2 for v in problem.candidates]
    return np.where(two_valued, TWO_VALUED, kinds).astype(np.int64)


def grow_forest(
    problem: MarkerProblem,
    weighting: Weighting,
    regresses: bool,
    share: float,
    options: TreeOptions,
    seeds: np.ndarray,
    n_threads: int,
) -> tuple[Trees, Floats, Integers]:
    """The trees, grown on the rows with any weight, their mean importances, and their statuses."""
    study, outcome = problem.study, problem.study.outcome
    rows = np.flatnonzero(weighting.weights)
    rows_per_tree = round(share * rows.size)
    terms = no_terms(rows.size)
    if regresses:
        problem.check_terms(rows_per_tree)
        terms = problem.terms._replace(
            dense=problem.terms.dense[rows], codes=problem.terms.codes[rows]
        )
    if rows_per_tree < 2 * options.min_leaf:
        warnings.warn(
            f"A tree has about {rows_per_tree} rows and needs {2 * options.min_leaf} to split, "
            "so the importances say nothing.",
            DataWarning,
            stacklevel=4,
        )
    weight, contrast = weighting.weights[rows], study.treated[rows] - weighting.centre
    fit = fit_linear(outcome.take(rows), terms, contrast, weight, problem.offset[rows])
    linear = Linear(terms, fit.table, fit.parameters, fit.limit)
    kinds = variable_kinds(problem)
    data = core_data(study.x, kinds, rows, fit.table, study.treated, weighting.clusters)
    n_clusters = int(data.cluster.max()) + 1
    drawn = max(min(round(share * n_clusters), n_clusters - (share < 1)), 1)

    def work(batch: slice) -> tuple[Trees, Floats, Integers]:
        likelihood = outcome.likelihood
        return grow_palm_trees(likelihood, data, fit.model, options, linear, seeds[batch], drawn)

    size = max(min(_ROWS_PER_BATCH // max(rows_per_tree, 1), math.ceil(seeds.size / n_threads)), 1)
    parts, measures, statuses = zip(
        *in_batches(work, seeds.size, size, n_threads, "Growing"), strict=True
    )
    trees = joined(list(parts))
    trees.nodes[trees.nodes[:, VARIABLE] == LEAF, FIRST_MEMBER:] = 0  # members are not kept
    return trees, np.concatenate(measures).mean(axis=0), np.concatenate(statuses)
