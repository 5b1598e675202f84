"""Each covariate as a few columns for the additive model: a trend, a curve, levels, a gap."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import NDArray

from tauforest.checks import Floats
from tauforest.core.terms import Packed, write_columns
from tauforest.inputs.study import Study
from tauforest.learners.priors import PRIORS
from tauforest.learners.rows import typical_rows

#: Kinds of columns. Those of one kind and covariate are shrunk together.
TREND, CURVE, LEVELS, MISSING = range(4)

_KEY = "terms"
_NO_PAIRS = np.zeros((0, 2), np.int64)


@dataclass(frozen=True)
class Term:
    """Columns that are linear between knots and level beyond. A factor's knots are its codes."""

    knots: Floats
    table: Floats  # one row per knot, and a last one for missing values
    kinds: NDArray[np.int64]  # per column

    def __post_init__(self) -> None:
        if not self.knots.size or self.table.shape != (self.knots.size + 1, self.kinds.size):
            raise ValueError("a term's table does not match its knots")  # as in a damaged file

    @classmethod
    def learn(cls, x: Floats, n_levels: int) -> Self:
        """Columns with mean 0, whose variances sum to 1 within each kind."""
        x = x[typical_rows(x.size, PRIORS.term_rows)]
        seen = x[~np.isnan(x)]
        if seen.size == 0 or seen.min() == seen.max():
            knots, parts = np.zeros(1), {}
        elif n_levels > 2:
            knots, parts = np.arange(float(n_levels)), {LEVELS: _indicators(seen, n_levels)}
        else:
            knots, parts = _shapes(seen)
        tables = {kind: np.vstack([part, 0 * part[0]]) for kind, part in parts.items()}
        if 0 < seen.size < x.size:
            share = 1 - seen.size / x.size
            gap = np.append(np.full(knots.size, -share), 1 - share)
            tables[MISSING] = gap[:, None] / np.sqrt(share * (1 - share))
        kinds = [kind for kind, table in tables.items() for _ in table.T]
        table = np.hstack([np.zeros((knots.size + 1, 0)), *tables.values()])
        return cls(knots, table, np.array(kinds, np.int64))

    def at(self, x: Floats) -> Floats:
        """The columns for these values."""
        out = np.empty((x.size, self.kinds.size))
        write_columns(
            np.asarray(x, float)[:, None], np.zeros(1, np.int64), self._packed, _NO_PAIRS, out
        )
        return out

    @cached_property
    def _packed(self) -> Packed:
        return packed([self], 0)


def packed(terms: list[Term], first_column: int) -> Packed:
    """As the core takes them."""
    sizes = [(term.knots.size, term.table.size, term.kinds.size) for term in terms]
    return Packed(
        np.concatenate([[], *(term.knots for term in terms)]),
        np.concatenate([[], *(term.table.ravel() for term in terms)]),
        np.cumsum([(0, 0, first_column), *sizes], axis=0),
    )


def terms_of(study: Study) -> list[Term]:
    """Each covariate's term, from the rows with any weight. The study remembers them."""
    if _KEY not in study.remembered:
        used = np.flatnonzero(study.used)
        x = study.x[used[typical_rows(used.size, PRIORS.term_rows)]]
        counts = study.encoding.n_levels
        study.remembered[_KEY] = [Term.learn(x[:, j], k) for j, k in enumerate(counts)]
    return study.remembered[_KEY]


def lend_terms(study: Study, part: Study) -> None:
    """Spare a part of the study from learning terms of its own. They know no outcome."""
    part.remembered[_KEY] = terms_of(study)


def _indicators(codes: Floats, n_levels: int) -> Floats:
    shares = np.bincount(codes.astype(int), minlength=n_levels) / codes.size
    n_common = min(PRIORS.most_term_levels, np.count_nonzero(shares))
    common = np.argsort(-shares, kind="stable")[:n_common]
    table = (np.arange(n_levels)[:, None] == common) - shares[common]
    return table / np.sqrt(shares @ np.sum(table**2, axis=1))


def _shapes(values: Floats) -> tuple[Floats, dict[int, Floats]]:
    low, first, third, high, *inner = np.quantile(
        values, [0, 0.25, 0.75, 1, *PRIORS.knots], method="lower"
    )
    if third > first:  # a far outlier must not set the trend
        reach = 3 * (third - first)
        low, high = max(low, min(first - reach, inner[0])), min(high, max(third + reach, inner[-1]))
    knots, clipped = np.unique([low, *inner, high]), values.clip(low, high)
    centre, spread = clipped.mean(), clipped.std()
    z, at_knots = (clipped - centre) / spread, (knots - centre) / spread
    if knots.size < 3:
        return knots, {TREND: at_knots[:, None]}
    hinges, table = (np.maximum(u[:, None] - at_knots[1:-1], 0) for u in (z, at_knots))
    level, slope = hinges.mean(axis=0), z @ hinges / z.size
    hinges, table = hinges - level - np.outer(z, slope), table - level - np.outer(at_knots, slope)
    variances, shapes = np.linalg.eigh(hinges.T @ hinges / z.size)
    kept = np.flatnonzero(variances > 1e-10)[::-1][: PRIORS.curves]
    sizes = 1 / np.arange(1, kept.size + 1)
    curves = (
        table @ shapes[:, kept] / np.sqrt(variances[kept]) * sizes / (np.linalg.norm(sizes) or 1)
    )
    return knots, {TREND: at_knots[:, None], CURVE: curves}
