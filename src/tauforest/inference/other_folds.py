"""Ranks of the training rows, by models that were fitted without the row's whole fold.

A leave-one-out prediction is fine in a mean, and wrong in a sort. Among patients who are alike it
is lowest for those who had the event, because their own event was taken out of it. Groups that are
cut on it therefore differ in their outcomes when nothing else does. Whatever sorts the training
rows and then looks at their outcomes takes its order from here.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TypeVar

import numpy as np

from tauforest.checks import Floats, Integers
from tauforest.inference.comparison import Comparison
from tauforest.inputs.limits import MIN_ROWS_PER_ARM
from tauforest.inputs.study import N_FOLDS, Study
from tauforest.inputs.treatment import Pair
from tauforest.learners.branches.fitting import BranchesFit, fit_branches
from tauforest.learners.ensemble import ForestOptions
from tauforest.learners.options import FitOptions
from tauforest.learners.problem import Problem
from tauforest.learners.rows import fold_count, typical_rows
from tauforest.learners.stack import Stack
from tauforest.learners.terms import lend_terms
from tauforest.threads import in_parallel, one_blas_thread

_DIGITS = 9  # predictions that agree to so many digits differ only by rounding
Result = TypeVar("Result")


@dataclass(frozen=True)
class OtherFolds:
    """A study's folds, each with the models of the other folds.

    A row's rank, in (0, 1), is the share of the whole cohort that its fold's model puts below it.
    So patients who are alike share a rank within a fold, and across all folds whose models agree
    on their order.
    """

    study: Study
    options: ForestOptions  # of the whole fit

    def effect_ranks(self, comparison: Comparison, pair: Pair, n_threads: int) -> Floats:
        """(n,): by tau."""

        def predict(others: Study) -> tuple[Floats, Floats]:
            # A fold can hold most of an arm, as a large hospital does. Its rows then tie.
            if others.treatment.counts(others.used).min() < MIN_ROWS_PER_ARM:
                return np.zeros(others.n), np.zeros(self._typical.size)
            nuisances = comparison.offset, comparison.centred_treatment
            stack = Stack.fit(Problem(others, *nuisances, self._smaller, 1, pair))
            return stack.held_out, stack.predict(self.study.x[self._typical], None, 1)

        return ranks_by_fold(self._fold, self._in_each_fold(predict, n_threads))

    def outcome_ranks(self, contrasts: Floats, n_threads: int) -> Floats:
        """(n,): by the linear predictor under the treatment with these contrasts, (arms - 1,)."""

        def fit(others: Study) -> BranchesFit:  # the same that the stacks need, and fitted once
            return fit_branches(
                others, True, FitOptions(self.options.seed, 1, self._smaller.effort)
            )

        mix, typical = np.append(1.0, contrasts), self.study.x[self._typical]
        fits = self._in_each_fold(fit, n_threads)
        return ranks_by_fold(
            self._fold, [(mix @ one.held_out, mix @ one.model.predict(typical)) for one in fits]
        )

    @cached_property
    def _fold(self) -> Integers:
        return self.study.folds(self.options.seed, fold_count(self.study))

    @property
    def _others(self) -> list[Study]:
        """For each fold, the study with weight 0 on its rows. Each remembers its fits."""
        study, key = self.study, ("without each fold", self.options.seed)
        if key not in study.remembered:
            folds = range(fold_count(study))
            parts = [replace(study, weight=study.weight * (self._fold != k)) for k in folds]
            for part in parts:
                if part.is_large:
                    lend_terms(study, part)
            study.remembered[key] = parts
        return study.remembered[key]

    @cached_property
    def _typical(self) -> Integers:
        """The rows that stand for the whole cohort."""
        return typical_rows(self.study.n)

    @property
    def _smaller(self) -> ForestOptions:
        return replace(self.options, n_trees=math.ceil(self.options.n_trees / N_FOLDS))

    def _in_each_fold(self, work: Callable[[Study], Result], n_threads: int) -> list[Result]:
        with one_blas_thread():
            return in_parallel(work, self._others, n_threads, "Ranking patients")


def ranks_by_fold(fold: Integers, predictions: list[tuple[Floats, Floats]]) -> Floats:
    """(n,), from each fold's model's predictions for all n rows and for some typical ones."""
    ranks = np.zeros(fold.size)
    for k, (of_all, of_typical) in enumerate(predictions):
        held = fold == k
        values = without_rounding_error(np.append(of_all[held], of_typical))
        own, typical = np.split(values, [held.sum()])
        steps, counts = np.unique(typical, return_counts=True)
        ranks[held] = np.interp(own, steps, (counts.cumsum() - counts / 2) / typical.size)
    return ranks


def without_rounding_error(values: Floats) -> Floats:
    """`values`, with those that differ only in their last bits made equal."""
    unit = np.abs(values).max() or 1.0
    return (values / unit).round(_DIGITS) * unit
