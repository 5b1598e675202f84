"""A forest as a candidate. It predicts one Newton step in tau from the fit that it was grown on."""

import math
from dataclasses import dataclass, replace

import numpy as np

from tauforest.checks import Floats, Integers
from tauforest.inputs.limits import LONG_TABLE
from tauforest.learners.candidates.candidate import Candidate, Proposal
from tauforest.learners.ensemble import Ensemble, grow
from tauforest.learners.priors import PRIORS
from tauforest.learners.problem import Problem


def _tree_count(asked: int, n_rows: int) -> int:
    """Fewer in a long table, where each leaf is larger and so each tree is less noisy."""
    share = np.clip(math.sqrt(LONG_TABLE / n_rows), PRIORS.least_tree_share, 1)
    return max(math.ceil(share * asked), min(asked, PRIORS.least_trees))


@dataclass(frozen=True)
class StepForest(Candidate):
    """Robinson's forest with leaves of at least sqrt(n) rows, for steps and interactions."""

    ensemble: Ensemble
    statistics: Floats  # (n, 2): each training row's information on tau, and its score
    ridge: float

    @classmethod
    def propose(cls, problem: Problem) -> Proposal:
        base = problem.base_model()
        study, options, contrast = problem.study, problem.options, problem.centred_treatment
        n = int(study.used.sum())
        tree = options.tree._replace(min_leaf=max(options.tree.min_leaf, math.isqrt(n)))
        options = replace(options, tree=tree, n_trees=_tree_count(options.n_trees, n))
        fit = base.fit(problem.offset, contrast)
        table, model = base.table(problem.offset, contrast), base.model(fit.theta)
        ensemble = grow(study, base, table, model, options, problem.n_threads)

        information, score = np.abs(fit.curvature) * contrast * contrast, fit.score * contrast
        random = np.random.default_rng(options.seed)
        signs = random.choice([-1, 1], (study.cluster.max() + 1, PRIORS.forest_flips))
        statistics = np.column_stack([information, score, signs[study.cluster] * score[:, None]])
        sums = ensemble.sums(study.x, np.arange(study.n), statistics, problem.n_threads)
        ridge = PRIORS.forest_ridge * float(sums[:, 0].mean()) + 1e-12
        steps = sums[:, 1:] / (sums[:, :1] + ridge)
        noise = float(steps[:, 1:].var(axis=0).mean())
        forest = cls(ensemble, statistics[:, :2].copy(), ridge)
        return Proposal(forest, steps[:, 0], noise, ensemble.node_fits)

    def predict(self, x: Floats, identity: Integers | None, n_threads: int) -> Floats:
        information, score = self.ensemble.sums(x, identity, self.statistics, n_threads).T
        return score / (information + self.ridge)
