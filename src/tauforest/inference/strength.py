"""How much each covariate tells about the outcome and about the treatment, beyond the others."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from tauforest.checks import Floats
from tauforest.families.base_model import BaseModel, centred
from tauforest.inference.comparison import Comparison
from tauforest.inputs.study import Study
from tauforest.learners.terms import Term
from tauforest.threads import one_blas_thread

_MOST_ROWS = 50_000
_MOST_COLUMNS = 500
_ROWS_PER_COLUMN = 4
_RIDGE = 1e-8  # only so that copies of a covariate can be solved for


@dataclass(frozen=True)
class Variances:
    """Of the outcome or the treatment: what each covariate alone explains, and what all leave.

    The outcome's variances are those of its linear predictor, on the internal scale.
    """

    explained: Floats  # (p,)
    left: float

    @property
    def partial_r2(self) -> Floats:
        """(p,): the share that a covariate explains of what all the others leave."""
        return self.explained / (self.explained + self.left)


@dataclass(frozen=True)
class Strength:
    """Each covariate's part in the outcome and in the treatment, measured in two ways."""

    names: list[str]
    # By smooth terms, less what chance alone would explain: to tell which covariates matter.
    outcome: Variances
    treatment: Variances
    # In one regression of the outcome on covariates and treatment, as the bound on bias needs.
    outcome_in_regression: Variances
    treatment_in_regression: Variances

    @classmethod
    def measure(cls, comparison: Comparison, seed: int) -> Self:
        """By weighted least squares on the covariates' smooth terms.

        The outcome enters as its working response: the prognosis plus one Newton step.
        """
        study, contrast, tau = comparison.study, comparison.centred_treatment, comparison.tau
        base = BaseModel(study.outcome, study.weight)
        fit = base.fit(own := comparison.offset + tau * contrast)
        rows = np.random.default_rng(seed).permutation(np.flatnonzero(study.used))[:_MOST_ROWS]
        weight, information = study.weight[rows], np.abs(fit.curvature[rows])
        prognosis = centred((own - tau * (study.treated - study.share_treated))[rows], information)
        score, contrast = fit.score[rows], contrast[rows]
        with one_blas_thread():
            regressions = [
                _Regression(information, information * prognosis + score, score),
                _Regression(
                    weight, weight * centred(study.treated[rows], weight), weight * contrast
                ),
            ]
            terms = _leading_terms(study, rows, regressions)
            outcome, treatment = np.zeros((2, study.x.shape[1]))
            outcome[list(terms)], treatment[list(terms)] = (
                regression.explained(list(terms.values())) for regression in regressions
            )
            as_treated = _Regression(information, information * own[rows] + score, score)
            of_outcome, of_treatment = _in_one_regression(study, rows, as_treated, terms)
        dispersion = np.sum(score**2 / weight) / information.sum()
        outcome_left = float(dispersion * weight.sum() / information.sum())
        return cls(
            study.encoding.names,
            Variances(outcome, outcome_left),
            Variances(treatment, float(np.average(contrast**2, weights=weight))),
            Variances(of_outcome, outcome_left),
            of_treatment,
        )

    def table(self) -> pd.DataFrame:
        """The partial R-squared values `outcome` and `treatment`, by falling sum."""
        shares = {"outcome": self.outcome.partial_r2, "treatment": self.treatment.partial_r2}
        table = pd.DataFrame(shares, pd.Index(self.names, name="variable"))
        order = np.argsort(-table.sum(axis=1).to_numpy(), kind="stable")
        return table.iloc[order].rename_axis(columns="partial R-squared")


@dataclass(frozen=True)
class _Regression:
    """A weighted least-squares problem. All arrays are (m,), and the last two are weighted."""

    weight: Floats
    response: Floats
    residual: Floats

    @property
    def chance(self) -> float:
        """The variance that one column of pure noise explains."""
        return float(np.sum(self.residual**2) / self.weight.sum() ** 2)

    def explained(self, terms: list[Floats], times_chance: float = 1.0) -> Floats:
        """Per term (m, columns), the variance that is lost without it, less chance's share."""
        if not terms:
            return np.zeros(0)
        _, inverse, beta = self._solve(terms)
        is_free = 1 - _RIDGE * inverse.diagonal()  # sums to the degrees of freedom
        ends = np.cumsum([term.shape[1] for term in terms])
        lost = [
            beta[own] @ np.linalg.solve(inverse[own, own], beta[own])
            - is_free[own].sum() * self.chance * times_chance
            for own in map(slice, [0, *ends[:-1]], ends)
        ]
        return np.clip(lost, 0, None)

    def fitted(self, terms: list[Floats]) -> Floats:
        """(m,): what all the terms explain of the response, without its mean."""
        matrix, _, beta = self._solve([np.zeros((self.weight.size, 0)), *terms])
        return matrix @ beta

    def _solve(self, terms: list[Floats]) -> tuple[Floats, Floats, Floats]:
        """The centred columns, the inverse of their covariance, and their coefficients."""
        matrix, total = centred(np.hstack(terms), self.weight), self.weight.sum()
        gram = matrix.T @ (matrix * self.weight[:, None]) / total
        inverse = np.linalg.inv(gram + _RIDGE * np.eye(len(gram)))
        return matrix, inverse, inverse @ (matrix.T @ self.response) / total


def _in_one_regression(
    study: Study, rows: np.ndarray, outcome: _Regression, smooth: dict[int, Floats]
) -> tuple[Floats, Variances]:
    """What each covariate explains of the outcome, given the treatment, and of the treatment.

    The omitted variable bias is an identity of least squares, so both regressions have the same
    weights and columns. A number enters as a line, unless the outcome needs its `smooth` term by
    the Bayesian information criterion.
    """
    weight, x, n_levels = outcome.weight, study.x[rows], study.encoding.n_levels
    treated = centred(study.treated[rows], weight)
    lines = {j: _line(x[:, j]) for j in smooth if n_levels[j] == 0 and smooth[j].shape[1] > 1}
    terms = [*smooth.values(), *lines.values(), treated[:, None]]
    gains = dict(zip(smooth, outcome.explained(terms, np.log(rows.size)), strict=False))
    terms = [lines[j] if j in lines and gains[j] == 0 else term for j, term in smooth.items()]
    treatment = _Regression(weight, weight * treated, weight * treated)
    of_outcome, of_treatment = np.zeros((2, x.shape[1]))
    of_outcome[list(smooth)] = outcome.explained([*terms, treated[:, None]], 0)[:-1]
    of_treatment[list(smooth)] = treatment.explained(terms, 0)
    left = np.average((treated - treatment.fitted(terms)) ** 2, weights=weight)
    return of_outcome, Variances(of_treatment, float(left))


def _line(values: Floats) -> Floats:
    """(m, 1): the standardised values, with 0 for missing ones."""
    return np.nan_to_num((values - np.nanmean(values)) / (np.nanstd(values) or 1))[:, None]


def _leading_terms(
    study: Study, rows: np.ndarray, regressions: list[_Regression]
) -> dict[int, Floats]:
    """Covariates' terms by position. If they are too many, those that explain most on their own."""
    x, n_levels = study.x[rows], study.encoding.n_levels
    learnt = {j: Term.learn(x[:, j], n_levels[j]) for j in range(x.shape[1])}
    terms = {j: term for j, term in learnt.items() if term.kinds.size}
    room = min(_MOST_COLUMNS, rows.size // _ROWS_PER_COLUMN)
    order = list(terms)
    if sum(term.kinds.size for term in terms.values()) > room:
        alone = {
            j: sum(r.explained([term.at(x[:, j])])[0] / (r.chance or 1) for r in regressions)
            for j, term in terms.items()
        }
        order.sort(key=lambda j: -alone[j])
    chosen = {}
    for j in order:
        if terms[j].kinds.size <= room:
            chosen[j], room = terms[j].at(x[:, j]), room - terms[j].kinds.size
    return chosen
