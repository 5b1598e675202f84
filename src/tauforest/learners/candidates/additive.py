"""The sparse additive model as a candidate: trends, curves, levels and pairwise products."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from tauforest.checks import Floats, Integers
from tauforest.families.base_model import centred
from tauforest.inputs.sample import N_FOLDS
from tauforest.learners.additive import Additive, AdditiveFitter
from tauforest.learners.candidates.candidate import Candidate, Proposal
from tauforest.learners.problem import Problem
from tauforest.threads import in_parallel


@dataclass(frozen=True)
class AdditiveEffect(Candidate):
    """Fitted once to all rows, and once without each fold for the held-out predictions."""

    prior_weight = 1.0

    model: Additive
    centre: float  # of its predictions for the training rows

    @classmethod
    def propose(cls, problem: Problem, earlier: Mapping[str, Proposal]) -> Proposal:
        sample, seed = problem.sample, problem.options.seed
        fitter = AdditiveFitter.prepare(sample, problem.offset, problem.centred_treatment)
        fold = sample.folds(seed)
        subsets = [sample.used, *(fold != k for k in range(N_FOLDS))]
        full, *others = in_parallel(
            lambda k: fitter.fit(subsets[k], [seed, k], uncertainty=k == 0),
            range(len(subsets)),
            problem.n_threads,
            "Effect model",
        )
        held_out = np.zeros(sample.n)
        for k, model in enumerate(others):
            held_out[fold == k] = centred(model.predict(sample.x)[:, 0], sample.weight)[fold == k]
        centre = float(np.average(full.predict(sample.x)[:, 0], weights=sample.weight))
        return Proposal(cls(full, centre), held_out)

    def predict(self, x: Floats, identity: Integers | None, n_threads: int) -> Floats:
        return self.model.predict(x)[:, 0] - self.centre

    def variance(self, x: Floats) -> Floats:
        return self.model.variance(x)
