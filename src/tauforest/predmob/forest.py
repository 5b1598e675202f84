"""Lay a weighted cohort out for the core, and grow its trees."""

import warnings

import numpy as np

from tauforest.checks import Floats
from tauforest.core.fluctuation import ORDERED, TWO_VALUED
from tauforest.core.layout import FIRST_MEMBER, LEAF, VARIABLE, Rules, Trees
from tauforest.core.palm import Linear, grow_palm_trees
from tauforest.ensemble import core_data, joined
from tauforest.predmob.adjustment import Weighting
from tauforest.predmob.cohort import Cohort
from tauforest.predmob.linear import fit_linear, no_terms
from tauforest.screening import DataWarning
from tauforest.threads import in_batches

_ROWS_PER_BATCH = 100_000  # summed over its trees


def variable_kinds(cohort: Cohort) -> np.ndarray:
    """`Data.n_levels`, with the marks that the fluctuation tests read."""
    kinds = np.where(cohort.design.encoding.ordered, ORDERED, cohort.design.encoding.n_levels)
    two_valued = [v.distinct.size <= 2 and len(v.levels or ()) <= 2 for v in cohort.candidates]
    return np.where(two_valued, TWO_VALUED, kinds).astype(np.int64)


def grow_forest(
    cohort: Cohort,
    weighting: Weighting,
    regresses: bool,
    share: float,
    rules: Rules,
    seeds: np.ndarray,
    n_threads: int,
) -> tuple[Trees, Floats]:
    """The trees, grown on the rows with any weight, and their mean measures of importance."""
    design, outcome = cohort.design, cohort.outcome
    rows = np.flatnonzero(weighting.weights)
    rows_per_tree = round(share * rows.size)
    terms = no_terms(rows.size)
    if regresses:
        cohort.check_terms(rows_per_tree)
        terms = cohort.terms._replace(
            dense=cohort.terms.dense[rows], codes=cohort.terms.codes[rows]
        )
    if rows_per_tree < 2 * rules.min_leaf:
        warnings.warn(
            f"A tree has about {rows_per_tree} rows and needs {2 * rules.min_leaf} to split, "
            "so the importances say nothing.",
            DataWarning,
            stacklevel=4,
        )
    weight, v = weighting.weights[rows], design.treated[rows] - weighting.centre
    fit = fit_linear(outcome.take(rows), terms, v, weight, cohort.offset[rows])
    linear = Linear(terms, fit.table, fit.parameters, fit.limit)
    kinds = variable_kinds(cohort)
    data = core_data(design.x, kinds, rows, fit.table, design.treated, weighting.units)
    n_units = int(data.unit.max()) + 1
    drawn = max(min(round(share * n_units), n_units - (share < 1)), 1)

    def work(batch: slice) -> tuple[Trees, Floats]:
        likelihood = outcome.likelihood
        return grow_palm_trees(likelihood, data, fit.model, rules, linear, seeds[batch], drawn)

    size = max(min(_ROWS_PER_BATCH // max(rows_per_tree, 1), -(-seeds.size // n_threads)), 1)
    parts, measures = zip(*in_batches(work, seeds.size, size, n_threads, "Growing"), strict=True)
    trees = joined(list(parts))
    trees.nodes[trees.nodes[:, VARIABLE] == LEAF, FIRST_MEMBER:] = 0  # members are not kept
    return trees, np.concatenate(measures).mean(axis=0)
