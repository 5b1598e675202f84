"""What is made up about a table's patients: their treatment, and perhaps what it does to them."""

import math
from dataclasses import dataclass

import numpy as np

from tauforest.checks import Floats
from tauforest.estimates.estimand import NET, Estimand, Strategy
from tauforest.studies.real_tables.outcomes import Law

USUAL_DOSE, DOSE_STEP = 20.0, 12.0  # doses that lie a step apart differ as two arms do


@dataclass(frozen=True)
class Assignment:
    """The treatment of n patients, and the law by which they got it."""

    given: Floats  # (n,): the arm's position, or the dose
    chances: Floats | None = None  # (n, arms)
    dose_variance: Floats | None = None  # (n,)


@dataclass(frozen=True)
class Response:
    """The made-up outcome's model."""

    law: Law
    prognosis: Floats  # (causes, n)
    tau: Floats  # (causes, arms, n): the control's is 0
    bend: float = 0.0  # by how much a dose's slope falls above the usual dose


@dataclass(frozen=True)
class World:
    """Without a `response` the outcome is the real one, on which the treatment has no effect.

    Results are (n,), and NaN where the truth is not known.
    """

    assignment: Assignment
    response: Response | None
    is_randomised: bool

    def eta(self, treatment: Floats | float) -> Floats:
        """(causes, n): the linear predictors under this arm or dose, or under one for each row."""
        model, rows = self.response, np.arange(self.assignment.given.size)
        assert model is not None  # callers have seen to that
        if self.assignment.chances is not None:
            return model.prognosis + model.tau[:, np.asarray(treatment, int), rows]
        steps = (treatment - USUAL_DOSE) / DOSE_STEP
        surplus = np.logaddexp(0, 6 * steps) / 6
        return model.prognosis + model.tau[:, 1] * steps - model.bend * surplus

    def values(self, estimand: Estimand, rules: dict[str, Floats]) -> Floats:
        """Each patient's own value of the estimand. `rules` has the arms that each kind gives."""
        (strategy, versus), measure = estimand.contrast, estimand.measure
        model, unknown = self.response, np.full(self.assignment.given.size, math.nan)
        is_further = estimand.outcome > 0 or (estimand.outcome == NET and versus is None)
        if model is None or is_further:
            return unknown if versus is None else np.zeros(unknown.size)

        def under(side: Strategy) -> Floats:
            treatment = side.value if side.kind in ("arm", "dose") else rules.get(side.kind)
            if treatment is None or (measure is None and model.bend):
                return unknown
            if measure is None:
                return self.eta(treatment)[estimand.causes[0]]
            return model.law.expected(self.eta(treatment), measure, estimand.causes)

        return under(strategy) - (0 if versus is None else under(versus))

    def information(self, estimand: Estimand) -> Floats:
        """What each patient counts for in a mean of tau: see docs/calibrated.md."""
        given, model, cause = self.assignment, self.response, estimand.causes[0]
        if model is None:
            return np.ones(given.given.size)
        if given.chances is None:
            assert given.dose_variance is not None
            return model.law.information(self.eta(given.given), cause) * given.dose_variance
        arms = estimand.contrast.arms or []
        noise = {k: 1 / (model.law.information(self.eta(k), cause) + 1e-12) for k in arms}
        inverse = 1 / given.chances.T
        overlap_weight = inverse[arms].sum(axis=0) / inverse.sum(axis=0)
        return overlap_weight / sum(noise[k] * inverse[k] for k in arms)
