"""Forests as candidates. Each predicts one Newton step in tau from the fit that it was grown on."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from tauforest.checks import Floats, Integers
from tauforest.families.base_model import BaseModel
from tauforest.learners.candidates.candidate import Candidate, Proposal
from tauforest.learners.ensemble import Ensemble, grow
from tauforest.learners.problem import Problem

_RIDGE = 0.1  # of a typical query's information; it tames steps where there is little
_FLIPS = 6  # random signs on the scores, which show how much a forest varies by chance


@dataclass(frozen=True)
class StepForest(Candidate):
    """Robinson's forest with leaves of at least sqrt(n) rows, for steps and interactions."""

    ensemble: Ensemble
    statistics: Floats  # (n, 2): each training row's information on tau, and its score
    ridge: float

    @classmethod
    def propose(cls, problem: Problem, earlier: Mapping[str, Proposal]) -> Proposal:
        return cls.grown(problem, problem.base_model(), leaf_divisor=1)

    @classmethod
    def grown(cls, problem: Problem, base: BaseModel, leaf_divisor: int) -> Proposal:
        """Grow on the rows of `base`, with leaves of at least sqrt(n) / `leaf_divisor` rows."""
        sample, options, contrast = problem.sample, problem.options, problem.centred_treatment
        leaf = max(options.tree.min_leaf, math.isqrt(int(sample.used.sum())) // leaf_divisor)
        options = replace(options, tree=options.tree._replace(min_leaf=leaf))
        fit = base.fit(problem.offset, contrast)
        table, model = base.table(problem.offset, contrast), base.model(fit.theta)
        ensemble = grow(sample, base, table, model, options, problem.n_threads)

        information, score = np.abs(fit.curvature) * contrast * contrast, fit.score * contrast
        random = np.random.default_rng(options.seed)
        signs = random.choice([-1, 1], (sample.cluster.max() + 1, _FLIPS))[sample.cluster]
        statistics = np.column_stack([information, score, signs * score[:, None]])
        sums = ensemble.sums(sample.x, np.arange(sample.n), statistics, problem.n_threads)
        ridge = _RIDGE * float(sums[:, 0].mean()) + 1e-12
        steps = sums[:, 1:] / (sums[:, :1] + ridge)
        noise = float(steps[:, 1:].var(axis=0).mean())
        forest = cls(ensemble, statistics[:, :2].copy(), ridge)
        return Proposal(forest, steps[:, 0], noise, ensemble.node_fits)

    def predict(self, x: Floats, identity: Integers | None, n_threads: int) -> Floats:
        information, score = self.ensemble.sums(x, identity, self.statistics, n_threads).T
        return score / (information + self.ridge)


@dataclass(frozen=True)
class ResidualForest(StepForest):
    """A finer forest on what the additive model leaves, which pays when noise is low."""

    @classmethod
    def propose(cls, problem: Problem, earlier: Mapping[str, Proposal]) -> Proposal:
        residual = replace(
            problem,
            offset=problem.offset + earlier["additive"].held_out * problem.centred_treatment,
            options=replace(problem.options, seed=problem.options.seed + 1),
        )
        return cls.grown(residual, problem.base_model(), leaf_divisor=3)
