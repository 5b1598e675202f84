"""What a learner of tau(x) is given, and what it must give back."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Protocol, Self

from tauforest.checks import Floats, Integers
from tauforest.families.base_model import BaseModel
from tauforest.inputs.study import Study
from tauforest.inputs.treatment import Pair
from tauforest.learners.ensemble import ForestOptions


@dataclass(frozen=True)
class Problem:
    """Find tau in eta = offset + tau(x) * centred_treatment, on the internal scale.

    It concerns a dose or one pair of arms. Given the covariates, the rows of other arms say nothing
    on that pair's effect except through the nuisances, which all arms share.
    """

    whole: Study
    offset: Floats  # (n,)
    centred_treatment: Floats  # (n,)
    options: ForestOptions
    n_threads: int
    pair: Pair = field(default_factory=Pair)

    @cached_property
    def study(self) -> Study:
        """The rows of the pair."""
        return self.whole.of_pair(self.pair)

    def base_model(self) -> BaseModel:
        """The study's likelihood."""
        return BaseModel(self.study.outcome, self.study.weight)

    def reweighted(
        self, weigh: Callable[[Study, Floats], Study], shape: Floats | float = 0
    ) -> Self:
        """With the rows that `weigh` gives at the fit of tau = a constant + `shape`."""
        if not self.study.outcome.family.has_free_variance:
            return self
        contrast = self.centred_treatment
        offset = self.offset + shape * contrast
        eta = offset + self.base_model().fit(offset, contrast).tau * contrast
        return replace(self, whole=weigh(self.study, eta), pair=Pair())


class Learner(Protocol):
    """A fitted model of tau(x), on the internal scale."""

    @classmethod
    def fit(cls, problem: Problem) -> Self:
        """Fit to all of the problem's rows."""

    def effects(
        self, x: Floats, identity: Integers | None, n_threads: int
    ) -> tuple[Floats, Integers]:
        """tau for the encoded rows `x` (m, p), and the status of each estimate (`core.newton`).

        `identity` says which training row each query is, so that trees that drew it are skipped.
        """

    def after_change(
        self, x: Floats, identity: Integers, n_threads: int
    ) -> Callable[[Floats, int], Floats]:
        """A function for tau, of rows that differ from `x` in one covariate and of its position."""

    def held_out_effects(self, x: Floats, n_threads: int) -> tuple[Floats, Integers]:
        """The same for the training rows `x`, each from models that never saw it."""

    @property
    def node_fits(self) -> Integers:
        """How many fits in the nodes of its trees ended with each status."""

    @property
    def penalised(self) -> bool:
        """Had the likelihood of one effect for all no maximum?"""
