"""The additive model's columns: a constant, the covariates' terms, and some products."""

from dataclasses import dataclass
from functools import cached_property
from itertools import combinations
from typing import Any

import numpy as np

from tauforest.checks import Flags, Floats, Integers
from tauforest.core.terms import Packed, write_columns
from tauforest.learners.priors import PRIORS
from tauforest.learners.terms import CURVE, MISSING, TREND, Term, packed

#: Kinds of columns beyond those of `terms`, and the number of all kinds.
PRODUCT, SURFACE, CONSTANT, N_KINDS = range(MISSING + 1, MISSING + 5)


@dataclass(frozen=True)
class Columns:
    """The columns of one f: a constant, the chosen covariates' terms, then products."""

    terms: list[Term]
    variables: Integers
    pairs: Integers  # per product: the positions of its two columns, its kind and its group
    prognostic: Integers  # the covariates that shape the offset

    def at(self, x: Floats) -> Floats:
        """(m, columns), for the encoded rows `x`."""
        n_main = self._packed.starts[-1, 2]
        out = np.empty((len(x), n_main + len(self.pairs)))
        out[:, 0] = 1.0
        # numpy checks these indices, which the core would trust.
        variables = np.arange(x.shape[1])[self.variables].reshape(len(self.terms))
        write_columns(x, variables, self._packed, np.arange(n_main).take(self.pairs[:, :2]), out)
        return out

    @cached_property
    def _packed(self) -> Packed:
        return packed(self.terms, 1)

    def labels(self) -> tuple[Integers, Integers]:
        """Each column's kind, and its covariate or a negative number of its own."""
        sizes = [term.kinds.size for term in self.terms]
        kinds: list[Any] = [[CONSTANT], *(term.kinds for term in self.terms), self.pairs[:, 2]]
        owners: list[Any] = [[-1], np.repeat(self.variables, sizes), -2 - self.pairs[:, 3]]
        return np.concatenate(kinds).astype(np.int64), np.concatenate(owners).astype(np.int64)

    def favoured(self) -> Flags:
        """Per column: are its covariates prognostic?"""
        main = np.isin(self.labels()[1], self.prognostic)
        return np.append(main[: main.size - len(self.pairs)], main[self.pairs[:, :2]].all(axis=1))


def prognostic_covariates(
    columns: Columns, matrix: Floats, offset: Floats, noise: float
) -> Integers:
    """The covariates whose share of the offset's variance is beyond a mean's sampling variance."""
    gram = matrix.T @ matrix / len(matrix)
    beta = np.linalg.solve(
        gram + 1e-3 * np.eye(len(gram)), matrix.T @ (offset - offset.mean()) / len(matrix)
    )
    owners = columns.labels()[1][1:]
    shares = np.bincount(owners, (gram.diagonal() * beta**2)[1:])
    chance = np.bincount(owners) * np.var(offset - matrix @ beta) / len(matrix)
    return np.flatnonzero(shares > noise + 3 * chance)


def strongest_pairs(columns: Columns, matrix: Floats, beta: Floats) -> Integers:
    kinds, owners = columns.labels()
    sizes = np.mean(matrix**2, axis=0) * np.sum(beta**2, axis=1)
    strength = np.bincount(owners[1:], sizes[1:]).astype(float)
    strength[columns.prognostic] += sizes[1:].sum() / max(strength.size, 1)
    trends = np.flatnonzero(kinds == TREND)
    best = trends[np.argsort(-strength[owners[trends]], kind="stable")]
    paired = best[: PRIORS.paired_trends]
    pairs = [(a, b, PRODUCT, g) for g, (a, b) in enumerate(combinations(paired, 2))]
    curved = np.append(kinds[1:] == CURVE, False)  # a covariate's first curve follows its trend
    for g, (a, b) in enumerate(combinations(best[: PRIORS.paired_curves], 2)):
        steps = [(i, j) for i in range(1 + curved[a]) for j in range(1 + curved[b]) if i or j]
        pairs += [(a + i, b + j, SURFACE, g) for i, j in steps]
    return np.array(pairs, np.int64).reshape(-1, 4)
