"""A whole candidate in one file: a fast wave along the last covariate."""

from dataclasses import dataclass

import numpy as np

from tauforest.learners.candidates.candidate import Candidate, Proposal


def wave(x):
    return np.sin(25 * x[:, -1])


@dataclass(frozen=True)
class Wave(Candidate):
    height: float

    @classmethod
    def propose(cls, problem):
        study, contrast = problem.study, problem.centred_treatment
        fit = problem.base_model().fit(problem.offset, contrast)
        column, fold = wave(study.x) * contrast, study.folds(problem.options.seed)
        score, information = column * fit.score, column**2 * fit.curvature
        heights = [score[fold != k].sum() / information[fold != k].sum() for k in range(5)]
        return Proposal(cls(float(np.mean(heights))), np.take(heights, fold) * wave(study.x))

    def predict(self, x, identity, n_threads):
        return self.height * wave(x)
