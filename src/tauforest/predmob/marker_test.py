"""Which candidates really modify the effect: p-values that hold the family-wise error.

Each candidate gets a score test of its interaction with treatment. The treatment is centred at its
propensity, and the interaction is made orthogonal to the outcome model, so an error in one of the
two models does no first-order harm. Both models are richer than the forest's: they bend in numeric
variables, and take in the products of two variables that stand out in either. Where the sum of
branches finds more in who was treated, as under a guideline, that joins both too. The strongest
marker then joins the model and the others are tested again, so that its correlates are not flagged.
"""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import pairwise

import numpy as np
from scipy import linalg, special, stats

from tauforest.checks import Floats
from tauforest.core.regression import Terms
from tauforest.errors import NotEstimable
from tauforest.families.base_model import BaseModel
from tauforest.inputs.clusters import effective_rows, sandwich
from tauforest.inputs.covariates import Encoding, Variable
from tauforest.inputs.limits import LONG_TABLE
from tauforest.inputs.study import Study
from tauforest.learners.branches.fitting import fit_branches
from tauforest.learners.options import ONE_CHAIN, FitOptions
from tauforest.predmob.linear import (
    MAX_TERMS,
    Columns,
    LinearFit,
    fit_linear,
    indicators,
    logistic_propensity,
    standardised,
)
from tauforest.predmob.problem import MarkerProblem

_LEVEL = 0.05  # for a marker or a product to join the model
_MAX_MARKERS = 10  # that join; later ones are tested given these
_MAX_PRODUCTS = 20
_LEAST_GAIN = 4.0  # in log-likelihood, for the sum of branches to join the models
_MAX_KNOTS = 4
_TOGETHER = 8  # variables that are tested in one pass over a long table
_ROWS_PER_KNOT = 30
_MAX_LEVELS, _ROWS_PER_LEVEL = 40, 10  # rarer levels are tested as one


def marker_p_values(problem: MarkerProblem, seed: int) -> Floats:
    """One adjusted p-value per candidate; all NaN if the rows are too few for the models."""
    study, known = problem.study, {v.values.tobytes() for v in problem.confounders}
    inputs = problem.confounders + [
        v for v in problem.candidates if v.values.tobytes() not in known
    ]
    main = Columns.main_effects(inputs)
    n = effective_rows(study.weight)
    if main.size > min(n // 2, MAX_TERMS):
        return np.full(len(problem.candidates), np.nan)

    columns = main.plus(_splines(inputs, problem))
    propensity = _propensity(problem, columns)
    score = _outcome_model(problem, columns.terms(), study.treated - 0.5).score
    residuals = [study.weight * (study.treated - propensity), score]
    if products := _products(main.numeric, residuals, min(_MAX_PRODUCTS, n // _ROWS_PER_KNOT)):
        columns = columns.plus(products)
        propensity = _propensity(problem, columns)
    if problem.given_propensity is None:
        # An in-sample fit gains half a unit of log-likelihood per term, even if the model is true.
        bar = _log_likelihood(study, propensity) - columns.size / 2 + _LEAST_GAIN
        if learnt := _learnt_log_odds(study, inputs, bar, seed):
            with suppress(NotEstimable):  # among few kinds of patient it can repeat the others
                more = columns.plus(learnt)
                columns, propensity = more, _propensity(problem, more)

    contrast = study.treated - propensity
    columns = columns.plus([propensity, contrast])
    shapes_of = [_shapes(variable) for variable in problem.candidates]
    p_values, floor = np.ones(len(shapes_of)), 0.0
    remaining = [j for j, shapes in enumerate(shapes_of) if shapes.size]
    for _ in range(_MAX_MARKERS + 1):
        if not remaining or columns.size >= n:
            break
        tested = [(problem.candidates[j], shapes_of[j]) for j in remaining]
        log_p = np.array(list(_Scores(problem, columns).log_p_values(tested, contrast)))
        p_values[remaining] = np.clip(len(remaining) * np.exp(log_p), floor, 1)
        strongest = remaining.pop(int(log_p.argmin()))
        floor = p_values[strongest]
        if floor > _LEVEL:
            break
        columns = columns.plus(
            [c * factor for c in shapes_of[strongest].T for factor in (propensity, contrast)]
        )
    return p_values


def _propensity(problem: MarkerProblem, columns: Columns) -> Floats:
    if problem.given_propensity is not None:
        return problem.given_propensity
    return logistic_propensity(columns.terms(), problem.study.treated, problem.study.weight)


def _outcome_model(problem: MarkerProblem, terms: Terms, contrast: Floats) -> LinearFit:
    study = problem.study
    return fit_linear(study.outcome, terms, contrast, study.weight, problem.offset)


def _log_likelihood(study: Study, propensity: Floats) -> float:
    """Of the treatment, on the scale of the effective rows."""
    own_arm = np.where(study.treated == 1, propensity, 1 - propensity)
    return effective_rows(study.weight) * np.average(np.log(own_arm), weights=study.weight)


def _learnt_log_odds(study: Study, inputs: list[Variable], bar: float, seed: int) -> list[Floats]:
    """A sum of branches' log odds of treatment, if its held-out log-likelihood is above `bar`."""
    names, levels = [v.name for v in inputs], [v.levels for v in inputs]
    study = replace(
        study.with_outcome(study.treated, "binomial"),
        encoding=Encoding(names, levels, [False] * len(inputs)),
        x=np.column_stack([v.values for v in inputs]),
    )
    model, (held_out, _) = fit_branches(study, False, FitOptions(seed, effort=ONE_CHAIN))
    level = BaseModel(study.outcome, study.weight).fit(held_out).theta[0]
    if _log_likelihood(study, special.expit(held_out + level)) <= bar:
        return []
    # Not the held-out values: beside the main effects, a regression could work out from them
    # each row's own treatment.
    return [model.predict(study.x)[0]]


def _splines(inputs: list[Variable], problem: MarkerProblem) -> list[Floats]:
    """Linear splines, with as many knots as the rows, events and smaller arm can bear."""
    numeric = [variable for variable in inputs if not variable.is_factor]
    counts = [np.bincount(problem.study.treated.astype(int)).min()]
    outcome = problem.study.outcome
    if (event := outcome.event) is not None:
        counts += [event.sum()] if outcome.is_time else [event.sum(), (~event).sum()]
    fewest = min(counts) * effective_rows(problem.study.weight) // problem.study.n
    n_knots = min(_MAX_KNOTS, 3 * fewest // (_ROWS_PER_KNOT * max(len(numeric), 1)))
    ramps = []
    for variable in numeric:
        knots = np.nanquantile(variable.values, np.arange(1, n_knots + 1) / (n_knots + 1))
        knots = np.unique(knots.clip(variable.distinct[1], variable.distinct[-2]))
        # Bounded ramps, since hinges of a skewed variable would be almost copies of it.
        segments = pairwise([-np.inf, *knots])
        ramps += [standardised(variable.values.clip(*segment)) for segment in segments]
    return ramps


def _products(columns: list[Floats], residuals: list[Floats], most: int) -> list[Floats]:
    """The products of two columns, or squares, that go with any of these residuals."""
    if not columns:
        return []
    z = np.column_stack(columns)
    squares, strength = z * z, np.zeros((len(columns), len(columns)))
    for residual in residuals:
        covariance, variance = (z.T * residual) @ z, (squares.T * residual**2) @ squares
        strength = np.maximum(strength, np.triu(covariance**2 / (variance + 1e-300)))
    threshold = special.chdtri(1, _LEVEL / strength.size)
    first, second = np.nonzero(strength > threshold)
    strongest = np.argsort(-strength[first, second])[:most]
    return [z[:, first[k]] * z[:, second[k]] for k in strongest]


def _shapes(variable: Variable) -> Floats:
    """Centred columns that span the shapes of modification tested; 0 where the value is missing."""
    known = ~np.isnan(variable.values)
    if variable.distinct.size < 2:
        return np.empty((known.size, 0))
    if variable.is_factor:
        codes = variable.codes()[known]
        counts = np.bincount(codes)
        common = np.argsort(-counts, kind="stable")[: min(_MAX_LEVELS, counts.size - 1)]
        shapes = codes[:, None] == common[counts[common] >= _ROWS_PER_LEVEL]
    else:
        ranks = 2 * stats.rankdata(variable.values[known]) / known.sum() - 1
        shapes = np.polynomial.legendre.legvander(ranks, min(3, variable.distinct.size - 1))[:, 1:]
    columns = np.zeros((known.size, shapes.shape[1]))
    columns[known] = shapes - shapes.mean(axis=0)
    return columns


class _Scores:
    """Score tests for adding columns to one outcome model, with a sandwich variance."""

    def __init__(self, problem: MarkerProblem, columns: Columns) -> None:
        study, terms = problem.study, columns.terms()
        fit = _outcome_model(problem, terms, np.zeros(study.n))
        self.residualise = _projection(terms, fit.curvature)
        self.score, self.cluster = fit.score, study.cluster
        self.curvature = fit.curvature
        # Residuals are smaller than errors, by the share of the rows that the fit has used up.
        self.shrinkage = 1 - columns.size / effective_rows(study.weight)

    def log_p_values(
        self, tested: list[tuple[Variable, Floats]], contrast: Floats
    ) -> Iterator[float]:
        """For each variable, of its shapes times the contrast."""
        # A long table's terms do not fit the processor's cache, so one pass serves several.
        together = _TOGETHER if contrast.size > LONG_TABLE else 1
        for first in range(0, len(tested), together):
            variables, shapes = zip(*tested[first : first + together], strict=True)
            added = contrast[:, None] * np.hstack(shapes)
            ends = np.cumsum([block.shape[1] for block in shapes[:-1]], dtype=int)
            parts = (np.hsplit(columns, ends) for columns in (added, self.residualise(added)))
            yield from map(self._log_p, variables, *parts)

    def _log_p(self, variable: Variable, added: Floats, rest: Floats) -> float:
        """For a number, the better of the trend alone and all shapes together, doubled."""
        is_new = self.curvature @ rest**2 > 1e-8 * (self.curvature @ added**2)
        scores = self.score[:, None] * rest * is_new
        if variable.is_factor:
            return self._log_tail(scores)
        return np.log(2) + min(self._log_tail(scores[:, :1]), self._log_tail(scores))

    def _log_tail(self, scores: Floats) -> float:
        variances, axes = np.linalg.eigh(sandwich(scores, self.cluster))
        kept = variances > max(1e-10 * variances[-1], 1e-14)
        if not kept.any():
            return 0.0
        statistic = self.shrinkage * np.sum(
            (scores.sum(axis=0) @ axes[:, kept]) ** 2 / variances[kept]
        )
        tail = special.chdtrc(kept.sum(), statistic)
        return np.log(tail) if tail > 1e-300 else -700 - statistic / 2  # only the order matters


def _projection(terms: Terms, weight: Floats) -> Callable[[Floats], Floats]:
    """A function that returns the residuals of its columns, regressed on the terms."""
    dense, coded, width = terms.dense, indicators(terms), terms.dense.shape[1]

    def cross(columns: Floats) -> Floats:
        weighted = weight[:, None] * columns
        return np.vstack([dense.T @ weighted, coded.T @ weighted])

    gram = np.zeros((terms.size, terms.size))
    gram[:, :width] = cross(dense)
    gram[width:, width:] = (coded.T @ (coded * weight[:, None])).toarray()
    gram[np.diag_indices_from(gram)] += 1e-10 * gram.diagonal() + 1e-12  # terms may be aliased
    factor = linalg.cho_factor(gram, lower=True)

    def residualise(columns: Floats) -> Floats:
        slopes = linalg.cho_solve(factor, cross(columns), check_finite=False)
        return columns - dense @ slopes[:width] - coded @ slopes[width:]

    return residualise
