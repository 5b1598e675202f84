"""The base model on a whole sample: eta = offset + mu + tau * v."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

from tauforest import checks
from tauforest.checks import Floats
from tauforest.core import newton
from tauforest.core.lanes import WIDTH
from tauforest.core.layout import CURVATURE, DESIGN, OFFSET, SCORE, WEIGHT, Model
from tauforest.families import Outcome, read_outcome

_HAZARD_PIECES = 24


@dataclass(frozen=True)
class Fit:
    """A fit on the internal scale. Per-row arrays are weighted, and in the caller's order."""

    theta: Floats  # tau last
    loss: float
    score: Floats  # derivative of the log-likelihood by each row's linear predictor
    curvature: Floats  # minus the second derivative; for Cox, the expected number of events
    information: float  # on tau, with the other parameters profiled out
    penalised: bool  # no maximum exists, as when an arm has no events

    @property
    def tau(self) -> float:
        return float(self.theta[-1])


class BaseModel:
    """A likelihood bound to its rows. Rows of weight 0 take no part."""

    def __init__(self, outcome: Outcome, weight: Floats) -> None:
        order = outcome.order()
        self.n, self.rows = order.size, order[weight[order] > 0]
        self.outcome, self.weight = outcome.take(self.rows), weight[self.rows]
        m, inputs = self.rows.size, self.table(np.zeros(self.n), np.zeros(self.n)).T
        self._block = np.zeros((WEIGHT + len(inputs), (m // WIDTH + 2) * WIDTH))
        self._block[WEIGHT:, :m] = inputs

    def table(self, offset: Floats, v: Floats) -> Floats:
        """The core's input, one row per row of `self.rows`."""
        shifted = offset[self.rows] + self.outcome.shift
        if self.outcome.kernel == "cox":  # a constant cancels, and a large one would overflow
            shifted = shifted - shifted.mean()
        return np.ascontiguousarray(
            np.column_stack([self.weight, shifted, v[self.rows], self.outcome.columns])
        )

    def model(self, theta: Floats, free: Any = True) -> Model:
        """What the core needs to fit parts of these rows, starting from `theta`."""
        lower = self.outcome.start(np.zeros(self.rows.size), self.weight)[1]
        return Model(self.outcome.constants.copy(), theta.copy(), lower, np.full(theta.size, free))

    def derivatives(self, offset: Floats, v: Floats, theta: Floats) -> tuple[float, Floats, Floats]:
        """The loss, and its gradient and Hessian by theta."""
        m, gradient, hessian = self.rows.size, np.zeros(theta.size), np.zeros((theta.size,) * 2)
        self._block[OFFSET, :m] = offset[self.rows] + self.outcome.shift
        self._block[DESIGN, :m] = v[self.rows]
        if self.outcome.kernel == "cox":
            self._block[OFFSET, :m] -= self._block[OFFSET, :m].mean()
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

    def sensitivities(self, eta: Floats, fit: Fit) -> tuple[Floats, Floats]:
        """How scores change with each parameter but tau, and those parameters' information.

        With them, the parameters can be profiled out of a quadratic model of the loss in eta.
        Cox's baseline hazard counts as a few parameters, one factor for each stretch of time.
        """
        if self.outcome.kernel == "cox":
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

    def dispersion(self, fit: Fit, v: Floats) -> float:
        """The scores' variance along v over what the likelihood implies.

        It holds the normal family's variance, overdispersion, and the cost of unequal weights.
        """
        information = (np.abs(fit.curvature) * v * v)[self.rows] + 1e-300
        least = 1e-10 if self.outcome.family == "normal" else 1.0
        ratio = np.sum((fit.score * v) ** 2) / information.sum()
        return float(max(ratio, least * np.average(self.weight, weights=information)))

    def separates(self, treated: Floats) -> bool:
        """Is the crude effect infinite, as when an arm has no events?"""
        return self.fit(np.zeros(self.n), treated).penalised

    def fit(self, offset: Floats, v: Floats | None = None, start: Floats | None = None) -> Fit:
        """Maximum likelihood. Without `v`, tau stays 0."""
        design = np.zeros(self.n) if v is None else v
        table = self.table(offset, design)
        default, lower = self.outcome.start(table[:, OFFSET - WEIGHT], self.weight)
        free = np.append(np.ones(default.size - 1, bool), v is not None)
        model = Model(self.outcome.constants, default if start is None else start, lower, free)
        status, theta, information = newton.fit_table(self.outcome.likelihood, table, model)
        if status == newton.FAILED:
            raise ValueError(
                f"the {self.outcome.family} model could not be fitted to the whole sample; "
                "look for extreme values in the outcome or the offset"
            )
        loss, score, curvature = self.evaluate(offset + theta[-1] * design, theta)
        return Fit(theta, loss, score, curvature, information, status == newton.PENALISED)


@dataclass(frozen=True)
class BaseFit:
    """tau with its standard error, and the log-likelihood.

    For GLMs the log-likelihood leaves out terms that no parameter enters.
    """

    tau: float
    se: float
    loglik: float
    penalised: bool


def centred(values: Floats, weight: Floats) -> Floats:
    """Values, or columns, less their weighted mean."""
    return values - weight @ values / (weight.sum() + 1e-300)


def unit_totals(values: Floats, unit: Any) -> Floats:
    """Sums of values, or of columns, by cluster; one row per cluster present."""
    units, index = np.unique(unit, return_inverse=True)
    entries = np.ones(index.size), (index, np.arange(index.size))
    members = sparse.csr_array(entries, shape=(units.size, index.size))
    return members @ values


def robust_variance(fit: Fit, v: Floats, unit: Any, extra: Any = 0.0) -> float:
    """The model's variance of tau, times the clustered scores' variance over the model's.

    `extra` is added to each row's score for tau.
    """
    curvature = np.abs(fit.curvature)
    v = centred(v, curvature)
    totals = unit_totals((fit.score * v + extra)[curvature > 0], unit[curvature > 0])
    ratio = totals @ totals / (curvature @ v**2 + 1e-300) * totals.size / max(totals.size - 1, 1)
    return float((1.0 if fit.penalised else ratio) / fit.information)


def fit_base(
    y: Any,
    v: Any,
    family: str = "normal",
    link: str | None = None,
    offset: Any = None,
    sample_weight: Any = None,
    groups: Any = None,
    exposure: Any = None,
    ties: str = "efron",
) -> BaseFit:
    """Fit one effect for all. With the treatment as `v`, this is the crude model.

    The standard error is robust where the model's own would be wrong: with weights or clusters,
    and for the normal and Poisson families.
    """
    design = checks.numbers(v, "v")
    n = design.size
    outcome, weight = (
        read_outcome(y, family, link, n, exposure, ties),
        checks.weights(sample_weight, n),
    )
    known = np.zeros(n) if offset is None else checks.numbers(offset, "offset", n)
    fit = BaseModel(outcome, weight).fit(known / outcome.unit, design)
    variance = 1 / fit.information
    if family in ("normal", "poisson") or sample_weight is not None or groups is not None:
        variance = robust_variance(fit, design, checks.units(groups, n))

    scale = 1.0 if sample_weight is None else np.sum(sample_weight) / weight.sum()
    loss = fit.loss
    if family == "cox":  # the risk sets' sums were scaled with the weights
        loss += np.log(scale) * (weight @ outcome.columns[:, 1])
    if outcome.kernel == "weibull" and outcome.basis is not None:  # the density's Jacobian
        position, event = outcome.columns.T
        width = outcome.basis.high - outcome.basis.low
        loss += (weight * event) @ (outcome.basis.low + position * width + np.log(width))
    se = float(np.sqrt(variance) * outcome.unit)
    return BaseFit(fit.tau * outcome.unit, se, float(-loss * scale), fit.penalised)
