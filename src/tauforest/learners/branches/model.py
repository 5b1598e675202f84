"""A fitted sum of branches."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from tauforest.checks import Flags, Floats, Integers
from tauforest.core.branches.shapes import (
    MULTIPLIER,
    branch_values,
    features_by_branch,
    features_in_use,
)
from tauforest.inputs.treatment import Pair
from tauforest.learners.branches.sampler import Draw, multipliers_by_arm
from tauforest.learners.features import Features
from tauforest.learners.posterior import Posterior
from tauforest.learners.rows import in_chunks, typical_rows

_CHUNK = 1000  # rows whose branches' values are held at once


@dataclass(frozen=True)
class Branches:
    """Draws from the posterior of eta = prognosis(x) + effect(x) * treated.

    Its *functions* are the control's prognosis, and the effect of each other arm.
    Draws share many branches, so each distinct one is kept once. An *entry* is one branch in one
    draw. The level of the prognosis is left to the family's own parameters.
    """

    features: Features
    cuts: NDArray[np.float32]
    branches: NDArray[np.int32]  # (distinct, BRANCH_SIZE)
    n_chains: int
    n_draws: int  # of all chains, end to end
    draw: Integers  # per entry
    branch: Integers  # per entry: its row in `branches`
    mean: Floats  # per entry: the coefficient's mean, given the draw's branches
    deviation: Floats  # per entry: the drawn coefficient less that mean
    by_arm: Floats  # (multipliers, arms)

    @classmethod
    def of_chains(
        cls, features: Features, cuts: NDArray[np.float32], chains: list[list[Draw]], n_arms: int
    ) -> Self:
        """Gather the draws of chains of one length."""
        draws = [draw for chain in chains for draw in chain]
        branches, mean, deviation = map(np.concatenate, zip(*draws, strict=True))
        draw = np.repeat(np.arange(len(draws)), [len(one.mean) for one in draws])
        as_bytes = branches.view(np.dtype((np.void, branches[0].nbytes))).ravel()
        _, first, branch = np.unique(as_bytes, return_index=True, return_inverse=True)
        sizes, by_arm = (len(chains), len(draws)), multipliers_by_arm(n_arms)
        return cls(features, cuts, branches[first], *sizes, draw, branch, mean, deviation, by_arm)

    def effect_alone(self, pair: Pair) -> Self:
        """For two arms, without the branches that act alike in both. Its prognosis is void."""
        by_arm = self.by_arm[:, pair]
        acts = np.ptp(by_arm, axis=1)[self.branches[:, MULTIPLIER]] > 0
        return replace(self._only(acts), by_arm=by_arm)

    def part_with(self, variable: int) -> Self:
        """With only the branches that depend on this covariate."""
        features, is_used = features_by_branch(self.branches)
        return self._only((is_used & (self.features.variables == variable)[features]).any(axis=1))

    def _only(self, branches: Flags) -> Self:
        kept = branches[self.branch]
        used, branch = np.unique(self.branch[kept], return_inverse=True)
        return replace(
            self,
            branches=self.branches[used],
            draw=self.draw[kept],
            branch=branch,
            mean=self.mean[kept],
            deviation=self.deviation[kept],
        )

    def predict(self, x: Floats) -> Floats:
        """(functions, m): their posterior means, for the encoded rows `x`."""
        return self._combined(self._means(), x).astype(float)

    def posterior(self, x: Floats, within_chains: bool = False) -> Posterior:
        """The functions with their uncertainty, which takes memory for each draw and row.

        `within_chains` leaves out by how much the chains differ from each other.
        """
        coefficients = (self.mean + self.deviation) * self._multipliers()
        k = len(coefficients)
        places = (self.draw + self.n_draws * np.arange(k)[:, None]).ravel(), np.tile(self.branch, k)
        shape = k * self.n_draws, len(self.branches)
        by_draw = sparse.csr_array((coefficients.ravel(), places), shape=shape)
        values = self._combined(sparse.vstack([self._means(), by_draw]), x)
        n_groups = self.n_chains if within_chains else 1
        draws = values[k:].reshape(k, n_groups, self.n_draws // n_groups, len(x))
        draws -= draws.mean(axis=2, keepdims=True)
        spread = draws.reshape(k, self.n_draws, len(x)) / np.float32(np.sqrt(self.n_draws))
        return Posterior(values[:k].astype(float), spread.transpose(0, 2, 1))

    def variance(self, x: Floats, mix: Floats, level: Floats) -> Floats:
        """(m,): of `mix @ predict(x)` less its mean over some rows, for which `level` was found."""

        def in_rows(part: Floats) -> Floats:
            return np.sum((np.tensordot(mix, self.posterior(part).spread, 1) - level) ** 2, axis=1)

        return in_chunks(in_rows, x, _CHUNK)

    def level(self, x: Floats, mix: Floats) -> Floats:
        """(draws,): the spread of the mean of `mix @ predict(x)` over these rows."""
        return mix @ self.posterior(x[typical_rows(len(x))]).spread.mean(axis=1)

    @cached_property
    def _features_in_use(self) -> Integers:
        return np.unique(features_in_use(self.branches))

    def _multipliers(self) -> Floats:
        """(functions, entries): what each entry adds to each."""
        by_arm = self.by_arm[self.branches[self.branch, MULTIPLIER]].T
        return np.vstack([by_arm[0], by_arm[1:] - by_arm[0]])

    def _means(self) -> sparse.csr_array:
        totals = [np.bincount(self.branch, self.mean * factor) for factor in self._multipliers()]
        return sparse.csr_array(np.array(totals) / self.n_draws)

    def _combined(self, coefficients: sparse.csr_array, x: Floats) -> NDArray[np.float32]:
        """For each line of coefficients, its sum of the branches in each row."""
        matrix = sparse.csr_array(coefficients, dtype=np.float32)
        matrix.eliminate_zeros()

        def in_rows(part: Floats) -> NDArray[np.float32]:
            values = self.features.at(part, self._features_in_use)
            return matrix @ branch_values(self.branches, values, self.cuts)

        return in_chunks(in_rows, x, _CHUNK, axis=1)
