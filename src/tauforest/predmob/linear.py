"""Linear models of all rows: the propensity model, and the outcome's main effects."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from scipy import sparse
from scipy.optimize import minimize_scalar
from scipy.special import expit

from tauforest.checks import Floats
from tauforest.core.lanes import WIDTH
from tauforest.core.layout import CURVATURE, SCORE, Model
from tauforest.core.newton import FAILED, fit_table
from tauforest.core.regression import Terms, regress_table
from tauforest.errors import NotEstimable
from tauforest.families.outcome import Outcome
from tauforest.families.registry import read_outcome
from tauforest.inputs.covariates import Variable
from tauforest.inputs.limits import LONG_TABLE

MAX_TERMS = 2_500
_FEW_LEVELS = 8  # a factor with more is kept as codes, not as columns
LIMIT = 10.0  # on log odds and log hazard ratios, per level or standard deviation
_TOLERANCE, _MOST_TURNS = 2e-3, 20  # of the search for the log of a baseline's stretch


def standardised(values: Floats) -> Floats:
    """Mean 0 and standard deviation 1, with missing values at the mean."""
    return np.nan_to_num((values - np.nanmean(values)) / np.nanstd(values))


@dataclass(frozen=True)
class Columns:
    """A design without its intercept: numeric columns, and factors of many levels as codes."""

    n: int
    numeric: list[Floats]
    coded: list[np.ndarray]

    @classmethod
    def main_effects(cls, inputs: list[Variable]) -> Self:
        """A slope per number and a term per level. Being missing is a term of its own."""
        numeric, coded = [], []
        for variable in inputs:
            if not variable.is_factor:
                numeric.append(standardised(variable.values))
                if (missing := np.isnan(variable.values)).any():
                    numeric.append(missing - missing.mean())
            elif (codes := variable.codes()).max() < _FEW_LEVELS:
                indicators = (codes == level for level in range(1, codes.max() + 1))
                numeric += [indicator - indicator.mean() for indicator in indicators]
            else:
                coded.append(codes)
        return cls(len(inputs[0].values), numeric, coded)

    def plus(self, more: list[Floats]) -> "Columns":
        return Columns(self.n, [*self.numeric, *more], self.coded)

    @property
    def size(self) -> int:
        return 1 + len(self.numeric) + sum(int(codes.max()) + 1 for codes in self.coded)

    def terms(self) -> Terms:
        dense = np.zeros((self.n, (len(self.numeric) // WIDTH + 1) * WIDTH))
        dense[:, : 1 + len(self.numeric)] = np.array([np.ones(self.n), *self.numeric]).T
        codes, size = np.empty((self.n, len(self.coded)), np.uint32), dense.shape[1]
        for f, column in enumerate(self.coded):
            codes[:, f], size = size + column, size + int(column.max()) + 1
        return Terms(dense, codes, size)


def no_terms(n: int) -> Terms:
    """Not even an intercept."""
    return Terms(np.empty((n, 0)), np.empty((n, 0), np.uint32), 0)


def indicators(terms: Terms) -> sparse.csr_array:
    """The coded factors as a sparse matrix, whose columns follow those of `terms.dense`."""
    (n, width), n_factors = terms.dense.shape, terms.codes.shape[1]
    content = np.ones(terms.codes.size), terms.codes.ravel() - width, np.arange(n + 1) * n_factors
    return sparse.csr_array(content, shape=(n, terms.size - width))


def linear_predictor(terms: Terms, coefficients: Floats) -> Floats:
    return terms.dense @ coefficients[: terms.dense.shape[1]] + coefficients[terms.codes].sum(1)


class LinearFit(NamedTuple):
    """eta = offset + terms . coefficients + effect * contrast, on the outcome's internal scale."""

    table: Floats
    model: Model  # the likelihood's own parameters, frozen; tau alone is free, and starts at 0
    limit: float
    parameters: Floats  # the coefficients, then the effect
    score: Floats  # by row, weighted
    curvature: Floats
    status: int  # `core.newton`'s CONVERGED or FAILED
    stretch: float  # of a Weibull baseline, over that without covariates


def fit_linear(
    outcome: Outcome, terms: Terms, contrast: Floats, weight: Floats, offset: Floats
) -> LinearFit:
    """Regress on the terms and the treatment's column. Raises NotEstimable if that fails."""
    fit = _fit_linear(outcome, terms, contrast, weight, offset)
    if fit.status == FAILED:
        raise NotEstimable(
            "the regression on the confounders did not converge; look for extreme values"
        )
    return fit


def _fit_linear(
    outcome: Outcome, terms: Terms, contrast: Floats, weight: Floats, offset: Floats
) -> LinearFit:
    """Without terms there is no intercept, except that a Weibull baseline is always fitted."""
    table = np.column_stack([weight, offset, contrast, outcome.columns])
    theta = np.append(outcome.family.start(outcome, offset, weight), 0.0)
    lower = outcome.family.lower_bounds(theta.size)
    only_tau = np.arange(theta.size) == theta.size - 1
    limit = np.inf if outcome.family.is_linear else LIMIT
    if not outcome.family.has_intercept:
        all_free = Model(outcome.constants, theta, lower, np.ones(theta.size, bool))
        theta = fit_table(outcome.likelihood, table, all_free)[1] * ~only_tau
    elif terms.size == 0:
        theta = np.zeros(theta.size)
    per_unit = np.zeros(terms.size + 1)

    def solve(stretch: float) -> tuple[float, LinearFit]:
        model = Model(outcome.constants, stretch * theta, lower, only_tau)
        start = np.clip(stretch * per_unit, -limit, limit)
        status, loss, parameters, block = regress_table(
            outcome.likelihood, terms, table, model, limit, start
        )
        per_unit[:] = parameters / stretch
        score, curvature = block[[SCORE, CURVATURE], : len(table)]
        return loss, LinearFit(table, model, limit, parameters, score, curvature, status, stretch)

    if outcome.family.has_intercept or terms.size == 0:
        return solve(1.0)[1]
    # Covariates explain part of the spread of the times, which steepens the baseline.
    if len(table) <= LONG_TABLE or terms.size <= WIDTH:
        best = minimize_scalar(
            lambda log: solve(np.exp(log))[0], bounds=(-1, 2.5), options={"xatol": _TOLERANCE}
        )
        return solve(np.exp(best.x))[1]
    # The same search needs far fewer fits of all terms if their sum stands in for them.
    stretch = 1.0
    for _ in range(_MOST_TURNS):
        fit = solve(stretch)[1]
        summed = Columns(len(table), [linear_predictor(terms, fit.parameters)], []).terms()
        before, stretch = stretch, _fit_linear(outcome, summed, contrast, weight, offset).stretch
        if abs(np.log(stretch / before)) < _TOLERANCE:
            break
    return fit


def logistic_propensity(terms: Terms, treated: Floats, weight: Floats) -> Floats:
    """The fitted chance of treatment, strictly between 0 and 1 even where terms separate."""
    zeros = np.zeros(len(treated))
    fit = fit_linear(read_outcome(treated, "binomial"), terms, zeros, weight, zeros)
    return expit(np.clip(fit.model.start[0] + linear_predictor(terms, fit.parameters), -30, 30))
