"""The sparse additive model as a candidate: trends, curves, levels and pairwise products."""

from dataclasses import dataclass
from typing import Self

from tauforest.checks import Floats, Integers
from tauforest.learners.additive import Additive, AdditiveFitter
from tauforest.learners.candidates.candidate import Candidate, Proposal, mean_prediction
from tauforest.learners.priors import PRIORS
from tauforest.learners.problem import Problem
from tauforest.learners.rows import typical_rows
from tauforest.learners.variance import without_outliers


@dataclass(frozen=True)
class AdditiveEffect(Candidate):
    """It models tau alone, given the nuisances, and suits many small effects and large factors."""

    prior_count = PRIORS.additive_count

    model: Additive
    centre: float  # of its predictions for the training rows

    @classmethod
    def propose(cls, problem: Problem) -> Proposal:
        study, seed = problem.reweighted(without_outliers).study, problem.options.seed
        fitter = AdditiveFitter.prepare(study, problem.offset, problem.centred_treatment)
        model, held_out = fitter.held_out(study.cluster, seed)
        centre = mean_prediction(lambda x: model.predict(x)[:, 0], study)
        return Proposal(
            cls(model.about_its_mean(study.x[typical_rows(study.n)]), centre),
            held_out[:, 0] - centre,
        )

    def predict(self, x: Floats, identity: Integers | None, n_threads: int) -> Floats:
        return self.model.predict(x)[:, 0] - self.centre

    def variance(self, x: Floats) -> Floats:
        return self.model.variance(x)

    def part_with(self, variable: int) -> Self | None:
        return self if variable in self.model.columns.variables else None
