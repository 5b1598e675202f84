"""What a candidate of the stack must provide."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import ClassVar, Self

import numpy as np

from tauforest.checks import Floats, Integers
from tauforest.core.newton import FAILED
from tauforest.inputs.limits import LONG_TABLE
from tauforest.inputs.study import Study
from tauforest.learners.priors import PRIORS
from tauforest.learners.problem import Problem
from tauforest.learners.rows import typical_rows


class Candidate(ABC):
    """A fitted model of how tau varies with x, on the internal scale. Its level is left open.

    A subclass is a frozen dataclass whose fields are numbers, text, arrays, or lists and
    dataclasses of those. That is all that a model file needs to store it.
    """

    #: Its count in the Dirichlet prior of the weights: how much it is trusted beforehand.
    prior_count: ClassVar[float] = PRIORS.other_count

    @classmethod
    @abstractmethod
    def propose(cls, problem: Problem) -> "Proposal":
        """Fit to the problem. Candidates are fitted side by side, on threads."""

    @abstractmethod
    def predict(self, x: Floats, identity: Integers | None, n_threads: int) -> Floats:
        """(m,): for the encoded rows `x`. `identity` is as for `Learner.effects`."""

    def variance(self, x: Floats) -> Floats:
        """(m,): the variance of `predict` about its level, where the model knows it row by row."""
        return np.zeros(len(x))

    def part_with(self, variable: int) -> Self | None:
        """A model whose predictions change with this covariate as these do; None if they do not.

        A smaller one saves time in wide tables.
        """
        return self


def mean_prediction(predict: Callable[[Floats], Floats], study: Study) -> float:
    """The weighted mean over the training rows, or over enough of them."""
    rows = np.arange(study.n)
    if study.n > LONG_TABLE:
        rows = rows[study.used][typical_rows(int(study.used.sum()), LONG_TABLE)]
    return float(np.average(predict(study.x[rows]), weights=study.weight[rows]))


@dataclass(frozen=True)
class Proposal:
    """A fitted candidate, and what the stack needs to judge it."""

    model: Candidate
    held_out: Floats  # (n,): each training row's prediction from a fit that never saw it
    shared_variance: float = 0.0  # what each prediction has beside the model's `variance`
    node_fits: Integers = field(default_factory=lambda: np.zeros(FAILED + 1, np.int64))
