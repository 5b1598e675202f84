"""Estimates with standard errors: the overall effect, subgroups, projections, heterogeneity."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats

from tauforest.base_model import BaseModel, centred, robust_variance, unit_totals
from tauforest.calibrated import Calibrated, StepForest, with_leaves
from tauforest.checks import Floats
from tauforest.design import N_FOLDS, Design
from tauforest.ensemble import Growth, Integers
from tauforest.families import Outcome
from tauforest.terms import TREND, Term


@dataclass(frozen=True)
class Estimate:
    estimate: float
    se: float
    lower: float
    upper: float
    p_value: float  # for a true value of 0
    estimand: str


@dataclass(frozen=True)
class Test:
    statistic: float  # the p-value as a one-sided z score
    p_value: float


def quantile(level: float, n_units: int) -> float:
    """Half an interval's width, in standard errors."""
    if not (isinstance(level, float) and 0 < level < 1):
        raise ValueError(f"level must lie between 0 and 1, such as 0.95, not {level!r}")
    return float(stats.t.ppf((1 + level) / 2, max(n_units - 1, 1)))


def summary(estimate: float, se: float, n_units: int, level: float) -> dict[str, float]:
    """An estimate with its t interval and p-value."""
    margin = quantile(level, n_units) * se
    p_value = 2 * stats.t.sf(abs(estimate) / max(se, 1e-300), max(n_units - 1, 1))
    values = estimate, se, estimate - margin, estimate + margin, p_value
    names = "estimate", "se", "lower", "upper", "p_value"
    return dict(zip(names, map(float, values), strict=True))


def average(
    design: Design, outcome: Outcome, stack: Calibrated, rows: Any, level: float
) -> dict[str, Any]:
    """The information-weighted mean of tau(x) over these rows.

    The fitted variation of tau stays in the model, so that a ratio is not diluted by it.
    """
    rows = rows & (design.weight > 0)
    offset, v, tau, unit = (a[rows] for a in (stack.offset, stack.v, stack.held_out, design.unit))
    n_units = np.unique(unit).size
    if np.unique(design.treated[rows]).size < 2 or n_units < 2:
        return summary(np.nan, np.nan, n_units, level) | {"penalised": False}
    base = BaseModel(outcome.take(rows), design.weight[rows])
    fit = base.fit(offset + tau * v, v)
    information = np.abs(fit.curvature) * centred(v, np.abs(fit.curvature)) ** 2 + 1e-300
    mean = np.average(tau, weights=information)
    se = np.sqrt(robust_variance(fit, v, unit, information * (tau - mean)))
    result = summary((mean + fit.tau) * outcome.unit, se * outcome.unit, n_units, level)
    penalised = fit.penalised or base.separates(design.treated[rows])
    if penalised:  # the data bound the effect on one side at most, and no standard error exists
        result |= {"se": np.nan, "lower": -np.inf, "upper": np.inf, "p_value": np.nan}
    return result | {"penalised": penalised}


def by_group(
    design: Design, outcome: Outcome, stack: Calibrated, codes: Integers, names: Any, level: float
) -> pd.DataFrame:
    """`average` in each group. A group with one arm, or in one cluster, has no estimate."""
    rows = [
        {"n": int(np.sum(codes == k))} | average(design, outcome, stack, codes == k, level)
        for k in range(len(names))
    ]
    return pd.DataFrame(rows, index=pd.Index(names, name="group"))


def benefit_ranks(design: Design, outcome: Outcome, stack: Calibrated, growth: Growth) -> Floats:
    """Each row's rank in (0, 1) within its fold, by the effect that the other folds predict.

    Out-of-bag effects will not do: rows that rank each other show reversed effects on pure noise.
    """
    fold_of, ranks = design.folds(growth.seed), np.zeros(design.n)
    smaller = replace(with_leaves(growth, design, 1), n_trees=-(-growth.n_trees // N_FOLDS))
    for k in range(N_FOLDS):
        held = fold_of == k
        base = BaseModel(outcome, design.weight * ~held)
        forest = StepForest.fit(design, base, stack.offset, stack.v, smaller)[0]
        score = stack.candidates[held, 0] + forest.predict(design.x[held], None, growth.n_threads)
        ranks[held] = (stats.rankdata(score) - 0.5) / held.sum()
    return ranks


def projection(
    design: Design, outcome: Outcome, stack: Calibrated, terms: pd.DataFrame, level: float
) -> pd.DataFrame:
    """The information-weighted least-squares fit of tau(x) on the terms, by one Newton step."""
    used, tau = design.weight > 0, stack.held_out
    fit = BaseModel(outcome, design.weight).fit(stack.offset + tau * stack.v, stack.v)
    v = centred(stack.v, np.abs(fit.curvature))
    information, sizes = np.abs(fit.curvature) * v * v, terms[used].abs().max().to_numpy()
    matrix = terms.to_numpy() / np.where(sizes > 0, sizes, 1)
    gram = matrix.T @ (matrix * information[:, None])
    if np.linalg.matrix_rank(gram, hermitian=True) < len(gram):
        raise ValueError("the projection's columns are constant, or repeat one another")
    bread, response = np.linalg.inv(gram), information * (tau + fit.tau) + fit.score * v
    beta = bread @ (matrix.T @ response)
    residual = response - information * (matrix @ beta)
    influence = unit_totals((matrix * residual[:, None])[used], design.unit[used]) @ bread
    n_units = len(influence)
    se = np.sqrt(np.sum(influence**2, axis=0) * n_units / max(n_units - 1, 1))
    pairs = zip(beta * outcome.unit / sizes, se * outcome.unit / sizes, strict=True)
    rows = [summary(estimate, error, n_units, level) for estimate, error in pairs]
    return pd.DataFrame(rows, index=pd.Index(terms.columns, name="term"))


def heterogeneity(design: Design, outcome: Outcome, stack: Calibrated) -> Test:
    """Score tests of a constant effect, joined by Bonferroni's rule.

    One third of the level each goes to the covariates' trends, to their whole terms, and to the
    held-out predictions, which can show interactions. Variances are summed by cluster.
    """
    used = design.weight > 0
    fit = BaseModel(outcome, design.weight).fit(stack.offset, stack.v)
    v = centred(stack.v, np.abs(fit.curvature))
    information, score = (np.abs(fit.curvature) * v * v)[used], (fit.score * v)[used]

    def totals(columns: Floats) -> Floats:
        return unit_totals(centred(columns, information) * score[:, None], design.unit[used])

    def log_p(by_unit: Floats) -> float:
        solution, _, rank, _ = np.linalg.lstsq(by_unit, np.ones(len(by_unit)), rcond=1e-8)
        return float(stats.chi2.logsf(by_unit.sum(axis=0) @ solution, rank)) if rank else 0.0

    trends, wholes = [0.0], [0.0]
    for x, n_levels in zip(design.x[used].T, design.encoding.n_levels, strict=True):
        term = Term.learn(x, n_levels)
        if term.kinds.size:
            by_unit = totals(term.at(x))
            wholes.append(log_p(by_unit))
            trends.append(log_p(by_unit[:, :1]) if term.kinds[0] == TREND else wholes[-1])
    # Rows predict one another, which can double the variance of this sum.
    along = totals(stack.candidates[used, :2].sum(axis=1, keepdims=True))
    predicted = stats.norm.logsf(along.sum() / np.sqrt(2 * np.sum(along**2) + 1e-300))
    covariates = min(*trends, *wholes) + np.log(max(len(wholes) - 1, 1))
    p_value = float(np.clip(3 * np.exp(min(covariates, predicted)), 1e-300, 1))
    return Test(float(stats.norm.isf(min(p_value, 0.5))), p_value)


def e_value(ratio: float) -> float:
    """VanderWeele and Ding's E-value of a risk ratio."""
    ratio = max(ratio, 1 / ratio)
    return float(ratio + np.sqrt(ratio * (ratio - 1)))


def as_risk_ratio(tau: float, design: Design, outcome: Outcome) -> float:
    """An approximate risk ratio. Odds and hazard ratios need converting unless events are rare."""
    if outcome.link == "log":
        return float(np.exp(tau))
    events = (
        outcome.values if outcome.family == "binomial" else np.isfinite(outcome.intervals[:, 1])
    )
    share = np.average(events, weights=design.weight)
    if share < 0.15 or (outcome.family == "binomial" and share > 0.85):
        return float(np.exp(tau))
    if outcome.link == "logit":
        return float(np.exp(tau / 2))
    root = np.exp(np.clip(tau, -50, 50) / 2)
    return float(np.expm1(-np.log(2) * root) / np.expm1(-np.log(2) / root))
