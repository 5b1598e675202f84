"""The sparse additive model as a candidate: trends, curves, levels and pairwise products."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from tauforest.checks import Floats, Integers
from tauforest.learners.additive import Additive, AdditiveFitter
from tauforest.learners.candidates.candidate import Candidate, Proposal
from tauforest.learners.posterior import typical_rows
from tauforest.learners.problem import Problem


@dataclass(frozen=True)
class AdditiveEffect(Candidate):
    """It models tau alone, given the nuisances, and suits many small effects and large factors."""

    prior_count = 0.4

    model: Additive
    centre: float  # of its predictions for the training rows

    @classmethod
    def propose(cls, problem: Problem, earlier: Mapping[str, Proposal]) -> Proposal:
        sample, seed = problem.sample, problem.options.seed
        fitter = AdditiveFitter.prepare(sample, problem.offset, problem.centred_treatment)
        model, held_out = fitter.held_out(sample.cluster, seed)
        centre = float(np.average(model.predict(sample.x)[:, 0], weights=sample.weight))
        return Proposal(
            cls(model.about_its_mean(sample.x[typical_rows(sample.n)]), centre),
            held_out[:, 0] - centre,
        )

    def predict(self, x: Floats, identity: Integers | None, n_threads: int) -> Floats:
        return self.model.predict(x)[:, 0] - self.centre

    def variance(self, x: Floats) -> Floats:
        return self.model.variance(x)
