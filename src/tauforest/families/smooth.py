"""What the models with a smooth transformation h share: P(Y <= y) = F(h(y) - eta).

See Hothorn, Möst and Bühlmann (2018), "Most likely transformations".
"""

from dataclasses import replace
from typing import ClassVar

import numpy as np

from tauforest.checks import Floats
from tauforest.core.jit import Entry
from tauforest.core.likelihoods import transformation
from tauforest.families.basis import Basis
from tauforest.families.censoring import CUTOFF, ENTRY, LOWER, UPPER
from tauforest.families.distribution import Distribution
from tauforest.families.family import Family, Layout
from tauforest.families.links import ERROR_DISTRIBUTIONS
from tauforest.families.outcome import Outcome

_STEPS = 256  # over which a mean is summed


def _basis(outcome: Outcome) -> Basis:
    assert outcome.basis is not None  # every smooth family gives its outcome one
    return outcome.basis


class _Transformed(Distribution):
    def above(self, eta: Floats, y: Floats) -> Floats:
        basis = _basis(self.outcome)
        possible = y > (-np.inf if basis.log_shift is None else -basis.log_shift)
        h = np.full(y.shape, -np.inf)
        h[possible] = basis.at(y[possible]) @ self.theta
        return 1 - self.outcome.family.link_function.inverse(h - (eta - self.centre))

    def steps(self) -> tuple[Floats, Floats]:
        basis, bounds = _basis(self.outcome), self.outcome.intervals[:, [LOWER, UPPER]]
        known = np.unique(bounds[np.isfinite(bounds)])
        if basis.knots.size > 2:  # the outcome takes the values that were seen
            places = np.searchsorted(basis.position(known), np.linspace(0, 1, _STEPS + 1))
            places = np.unique(places.clip(max=known.size - 1))
            edges, points = known[places], known[(places[1:] + places[:-1] - 1) // 2]
        else:
            edges = np.linspace(known[0], known[-1], _STEPS + 1)
            points = (edges[1:] + edges[:-1]) / 2
            if basis.log_shift == 1:  # counts, in a model of the first release
                edges = np.unique(edges.round())
                points = (edges[1:] + edges[:-1] - 1) / 2
        return edges, points


class Smooth(Family):
    """A family that takes every kind of censoring and truncation. theta holds h's coefficients."""

    kernels: ClassVar[dict[str, Entry]] = {
        "transformation": transformation.transformation,
        "weibull": transformation.weibull,
    }
    takes_entry = True
    takes_cutoff = True

    def laid_out(self, intervals: Floats, bounds: Floats, basis: Basis, times: bool) -> Outcome:
        """The outcome `intervals`, which the likelihood reads as `bounds`. Both are (n, 4)."""
        truncated = np.isfinite(bounds[:, [ENTRY, CUTOFF]]).any()
        parts = _interval_columns(basis, bounds[:, LOWER], bounds[:, UPPER])
        if truncated:
            parts += _interval_columns(basis, bounds[:, ENTRY], bounds[:, CUTOFF])
        return Outcome(
            family=self,
            kernel="transformation",
            constants=np.array([ERROR_DISTRIBUTIONS.index(self.link), truncated], float),
            columns=np.column_stack(parts),
            intervals=intervals,
            shift=np.zeros(len(intervals)),
            basis=basis,
            cause=np.isfinite(intervals[:, UPPER]).astype(np.int64) if times else None,
        )

    def start(self, outcome: Outcome, offset: Floats, weight: Floats) -> Floats:
        order = _basis(outcome).order
        low, high = self.link_function.forward(np.array([0.02, 0.9]))
        return np.array([low + np.average(offset, weights=weight), *[(high - low) / order] * order])

    def lower_bounds(self, size: int) -> Floats:
        bounds = np.full(size, -np.inf)
        bounds[1:-1] = 1e-6  # the increments of h, which must rise
        return bounds

    def untruncated(self, outcome: Outcome) -> Outcome:
        return replace(outcome, constants=np.array([outcome.constants[0], 0.0]))

    def layout(self, outcome: Outcome) -> Layout:
        if outcome.kernel == "weibull":
            return Layout(n_constants=2, n_lines=2, n_parameters=3)
        size, n_intervals = _basis(outcome).order + 2, 2 if outcome.constants[-1] else 1
        return Layout(n_constants=2, n_lines=(2 * size - 1) * n_intervals, n_parameters=size)

    def distribution(self, outcome: Outcome, weight: Floats, eta: Floats) -> Distribution:
        return _Transformed.fit(outcome, weight, eta)


def _interval_columns(basis: Basis, lower: Floats, upper: Floats) -> list[np.ndarray]:
    low, high = np.zeros((2, lower.size, basis.order + 1))
    has_lower, has_upper, exact = np.isfinite(lower), np.isfinite(upper), lower == upper
    low[has_lower], high[has_upper] = basis.at(lower[has_lower]), basis.at(upper[has_upper])
    low[exact] = basis.derivative(lower[exact])
    kind = has_lower * transformation.HAS_LOWER + has_upper * transformation.HAS_UPPER
    return [np.where(exact, transformation.EXACT, kind), low, high]
