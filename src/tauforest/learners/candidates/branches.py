"""The sum of branches as a candidate: the one that models the arms' outcomes, not only tau."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from tauforest.checks import Floats, Integers
from tauforest.learners.branches.fitting import fit_branches
from tauforest.learners.branches.model import Branches
from tauforest.learners.candidates.candidate import Candidate, Proposal, mean_prediction
from tauforest.learners.priors import PRIORS
from tauforest.learners.problem import Problem
from tauforest.learners.rows import typical_rows

_EFFECT = np.array([0.0, 1.0])  # of the model's two functions


@dataclass(frozen=True)
class BranchesEffect(Candidate):
    """The difference between the arms in the outcome's own model, less its mean.

    That model is of all arms at once, so that they share a prognosis and what else they can.
    """

    prior_count = PRIORS.branches_count

    model: Branches
    centre: float  # of its predictions for the training rows
    level: Floats  # the same for each draw, as in `Posterior.spread`

    @classmethod
    def propose(cls, problem: Problem) -> Proposal:
        study, options = problem.study, problem.options.for_models(problem.n_threads)
        fit = fit_branches(problem.whole, True, options)
        model = fit.model.effect_alone(problem.pair)
        centre = mean_prediction(lambda x: model.predict(x)[1], study)
        spread = model.posterior(study.x[typical_rows(study.n)]).spread[1]
        level = spread.mean(axis=0)
        # The posterior knows nothing of what its shapes cannot reach. That is little where a few
        # branches suffice. An effect that needs many is likely to have more that were not found.
        doubt = np.interp(model.draw.size / model.n_draws, PRIORS.doubted_branches, [0, 1])
        unreached = float(doubt * spread.var(axis=0).sum())
        held_out = problem.pair.of(fit.held_out[1:].T) - centre
        return Proposal(cls(model, centre, level.astype(float)), held_out, unreached)

    def predict(self, x: Floats, identity: Integers | None, n_threads: int) -> Floats:
        return self.model.predict(x)[1] - self.centre

    def variance(self, x: Floats) -> Floats:
        return self.model.variance(x, _EFFECT, self.level)

    def part_with(self, variable: int) -> Self | None:
        part = self.model.part_with(variable)
        return replace(self, model=part) if part.branch.size else None
