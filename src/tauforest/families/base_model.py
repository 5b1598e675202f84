"""The base model on a whole sample: eta = offset + mu + tau * contrast.

The contrast is the treatment's column: 0 or 1, or that less its expectation.
"""

from dataclasses import dataclass

import numpy as np

from tauforest.checks import Floats
from tauforest.core import newton
from tauforest.core.lanes import WIDTH
from tauforest.core.layout import CURVATURE, DESIGN, OFFSET, SCORE, WEIGHT, Model
from tauforest.errors import NotEstimable
from tauforest.families.outcome import Outcome

_HAZARD_PIECES = 24


@dataclass(frozen=True)
class BaseFit:
    """A fit on the internal scale. Per-row arrays are weighted, and in the caller's order."""

    theta: Floats  # tau last
    loss: float
    score: Floats  # derivative of the log-likelihood by each row's linear predictor
    curvature: Floats  # minus the second derivative; for Cox, the expected number of events
    information: float  # on tau, with the other parameters profiled out
    penalised: bool  # no maximum exists, as when an arm has no events

    @property
    def tau(self) -> float:
        """The one effect for all rows."""
        return float(self.theta[-1])


class BaseModel:
    """A likelihood bound to n rows. Rows of weight 0 take no part.

    Offsets, contrasts and linear predictors are (n,), in the caller's order. One object must not
    be used by two threads at once. In a subsample, `stands_for` is a further factor on each weight.
    """

    def __init__(self, outcome: Outcome, weight: Floats, stands_for: Floats | float = 1.0) -> None:
        self.family = outcome.family
        order = self.family.order(outcome)
        self.n, self.rows = order.size, order[weight[order] > 0]
        self.outcome, self.weight = outcome.take(self.rows), (weight * stands_for)[self.rows]
        self._own_weight = weight[self.rows]
        m, inputs = self.rows.size, self.table(np.zeros(self.n), np.zeros(self.n)).T
        self._block = np.zeros((WEIGHT + len(inputs), (m // WIDTH + 2) * WIDTH))
        self._block[WEIGHT:, :m] = inputs

    def _shifted(self, offset: Floats) -> Floats:
        shifted = offset[self.rows] + self.outcome.shift
        # Under a free baseline a constant cancels, and a large one would overflow.
        return shifted - shifted.mean() if self.family.has_free_baseline else shifted

    def table(self, offset: Floats, contrast: Floats) -> Floats:
        """The core's input, one row per row of `self.rows`."""
        columns = [self.weight, self._shifted(offset), contrast[self.rows], self.outcome.columns]
        return np.ascontiguousarray(np.column_stack(columns))

    def model(self, theta: Floats, fits_tau: bool = True) -> Model:
        """What the core needs to fit these rows, or parts of them, starting from `theta`."""
        free = np.append(np.ones(theta.size - 1, bool), fits_tau)
        lower = self.family.lower_bounds(theta.size)
        return Model(self.outcome.constants.copy(), theta.copy(), lower, free)

    def start(self, offset: Floats) -> Floats:
        """The family's start values, with tau = 0 last."""
        return np.append(self.family.start(self.outcome, self._shifted(offset), self.weight), 0.0)

    def derivatives(
        self, offset: Floats, contrast: Floats, theta: Floats
    ) -> tuple[float, Floats, Floats]:
        """The loss, and its gradient and the lower triangle of its Hessian by theta."""
        m, gradient, hessian = self.rows.size, np.zeros(theta.size), np.zeros((theta.size,) * 2)
        self._block[OFFSET, :m] = self._shifted(offset)
        self._block[DESIGN, :m] = contrast[self.rows]
        loss = self.outcome.likelihood(
            self._block, m, self.outcome.constants, theta, gradient, hessian
        )
        return loss, gradient, hessian

    def evaluate(self, eta: Floats, theta: Floats) -> tuple[float, Floats, Floats]:
        """The loss, scores and curvatures at `eta`, with theta's parameters other than tau."""
        loss = self.derivatives(eta, eta, np.append(theta[:-1], 0.0))[0]
        score, curvature = np.zeros((2, self.n))
        score[self.rows] = self._block[SCORE, : self.rows.size]
        curvature[self.rows] = self._block[CURVATURE, : self.rows.size]
        return loss, score, curvature

    def sensitivities(self, eta: Floats, fit: BaseFit) -> tuple[Floats, Floats]:
        """How scores change with each parameter but tau, and those parameters' information.

        With them, the parameters can be profiled out of a quadratic model of the loss in eta.
        A free baseline hazard counts as a few parameters, one factor for each stretch of time.
        """
        if self.family.has_free_baseline:
            risk = np.ones(self.n)
            risk[self.rows] = self.weight * np.exp((eta.mean() - eta[self.rows]).clip(-300, 300))
            hazard = fit.curvature / risk  # cumulative, at each row's time
            edges = np.quantile(np.append(hazard, 0), np.linspace(0, 1, _HAZARD_PIECES + 1))
            slopes = risk[:, None] * np.clip(hazard[:, None] - edges[:-1], 0, np.diff(edges))
            return slopes, np.diag(slopes.sum(axis=0))
        steps = 1e-7 * np.eye(fit.theta.size)[:-1]
        moved = [self.evaluate(eta, fit.theta + step)[1] for step in steps]
        hessian = self.derivatives(eta, eta, np.append(fit.theta[:-1], 0.0))[2][:-1, :-1]
        return (np.transpose(moved) - fit.score[:, None]) / 1e-7, hessian + np.tril(hessian, -1).T

    def dispersion(self, fit: BaseFit, contrast: Floats) -> float:
        """The scores' variance along `contrast`, over what the likelihood implies.

        It holds the normal family's variance, overdispersion, and the cost of unequal weights.
        """
        information = (np.abs(fit.curvature) * contrast * contrast)[self.rows] + 1e-300
        least = 1e-10 if self.family.has_free_variance else 1.0
        ratio = np.sum((fit.score * contrast) ** 2) / information.sum()
        return float(max(ratio, least * np.average(self._own_weight, weights=information)))

    def crude(self, treated: Floats) -> BaseFit:
        """The fit of the treatment alone. It is penalised if an arm has no events, say."""
        return self.fit(np.zeros(self.n), treated)

    def fit(
        self, offset: Floats, contrast: Floats | None = None, start: Floats | None = None
    ) -> BaseFit:
        """Maximum likelihood. Without `contrast`, tau stays 0. Raises NotEstimable on failure."""
        column = np.zeros(self.n) if contrast is None else contrast
        model = self.model(self.start(offset) if start is None else start, contrast is not None)
        table = self.table(offset, column)
        status, theta, information = newton.fit_table(self.outcome.likelihood, table, model)
        if status == newton.FAILED and start is not None:
            return self.fit(offset, contrast)  # a start can be too far off
        if status == newton.FAILED:
            raise NotEstimable(
                f"the {self.family.name} model could not be fitted to the whole sample; "
                "look for extreme values in the outcome or the offset"
            )
        loss, score, curvature = self.evaluate(offset + theta[-1] * column, theta)
        return BaseFit(theta, loss, score, curvature, information, status == newton.PENALISED)


def centred(values: Floats, weight: Floats) -> Floats:
    """Values (n,), or columns (n, k), less their weighted mean."""
    return values - weight @ values / (weight.sum() + 1e-300)


def normal_equations(columns: Floats, information: Floats, score: Floats) -> tuple[Floats, Floats]:
    """The Gram matrix and the slope of the log-likelihood in the coefficients of `columns`, (n, k).

    `information` and `score` are each row's. A constant is fitted beside the columns.
    """
    shapes = centred(columns, information)
    return shapes.T @ (shapes * information[:, None]), shapes.T @ score
