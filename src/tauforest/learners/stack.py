"""The calibrated estimator: a constant plus a weighted mean of candidates.

Each candidate gets the weight that its held-out predictions earn. This is stacking (Breiman 1996),
under the loss of Nie and Wager (2021).
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from itertools import combinations
from typing import Self

import numpy as np
from scipy import special

from tauforest.checks import Floats, Integers
from tauforest.core.newton import CONVERGED
from tauforest.families.base_model import BaseFit, centred, normal_equations
from tauforest.inputs.clusters import mean_variance_at_usual_df, sandwich
from tauforest.learners.candidates.candidate import Candidate, Proposal
from tauforest.learners.candidates.registry import CANDIDATES
from tauforest.learners.priors import PRIORS
from tauforest.learners.problem import Problem
from tauforest.learners.variance import evened, without_outliers
from tauforest.threads import one_blas_thread, side_by_side


@dataclass(frozen=True)
class Member:
    """One candidate's part in a fitted stack."""

    weight: float
    held_out: Floats  # (n,)
    model: Candidate | None  # dropped if it enters neither estimates nor variances
    variance_weight: float = 0.0  # of the model's own variance


@dataclass(frozen=True)
class Stack:
    """A fitted stack on the internal scale.

    Its variance is that of a mixture of the candidates (Burnham and Anderson 2004): the
    weighted mean of their own variances and of their squared distances from the stack. The
    distances count less as the data settle the weights.
    """

    offset: Floats  # (n,)
    centred_treatment: Floats  # (n,)
    constant: float
    members: dict[str, Member]
    floor: float  # the variance that all predictions share
    disagreement: Floats  # (members, members): the distances' part, as a form in the predictions
    node_fits: Integers
    penalised: bool
    of_constant: float = 0.0  # the constant's part of `floor`; earlier formats lack it

    @classmethod
    def fit(cls, problem: Problem) -> Self:
        """Fit every candidate of the registry, then weigh them."""
        problem.study.check_size()
        tasks = [partial(candidate.propose, problem) for candidate in CANDIDATES.values()]
        proposed = side_by_side(tasks, problem.n_threads, "Modelling the effect")
        proposals: dict[str, Proposal] = dict(zip(CANDIDATES, proposed, strict=True))
        held_out = np.column_stack([proposal.held_out for proposal in proposals.values()])
        counts = np.array([*(c.prior_count for c in CANDIDATES.values()), PRIORS.constant_count])
        with one_blas_thread():
            shape = held_out @ counts[:-1] / counts.sum()
            even = problem.reweighted(evened, shape)
            tamed = even.reweighted(without_outliers, shape)
            weights, disagreement = _weigh(tamed, held_out, counts)
            contrast = problem.centred_treatment
            offset = problem.offset + held_out @ weights * contrast
            fit = even.base_model().fit(offset, contrast)
            plain = fit if even is problem else problem.base_model().fit(offset, contrast)
        if (crude := problem.base_model().crude(problem.study.treated)).penalised:
            # The nuisances have then run off towards infinity, and tell nothing about the size.
            weights, fit, plain = 0 * weights, crude, crude
        # The constant's count steadies the estimate, but is no reason to be surer of it.
        believed = weights / max(weights.sum(), counts[:-1].sum() / counts.sum())
        parts = zip(proposals.items(), weights.tolist(), believed.tolist(), strict=True)
        members = {
            name: Member(weight, proposal.held_out, proposal.model if weight else None, share)
            for (name, proposal), weight, share in parts
        }
        shared = float(believed @ [proposal.shared_variance for proposal in proposals.values()])
        # What evening has changed may be bias, where the noisy rows have another effect.
        of_constant = _variance_of_constant(even, fit) + (fit.tau - plain.tau) ** 2
        return cls(
            offset=problem.offset,
            centred_treatment=problem.centred_treatment,
            constant=fit.tau,
            members=members,
            floor=of_constant + shared,
            disagreement=disagreement * np.outer(weights > 0, weights > 0),
            node_fits=np.sum([proposal.node_fits for proposal in proposals.values()], axis=0),
            penalised=fit.penalised,
            of_constant=of_constant,
        )

    @property
    def held_out(self) -> Floats:
        """(n,): tau for the training rows, from candidates that left them out."""
        parts = [member.weight * member.held_out for member in self.members.values()]
        return self.constant + np.sum(parts, axis=0)

    def predict(self, x: Floats, identity: Integers | None, n_threads: int) -> Floats:
        """(m,): tau for the encoded rows `x`. `identity` is as for `Learner.effects`."""
        weights = np.array([member.weight for member in self.members.values()])
        return self.constant + weights @ self._predictions(x, identity, n_threads, weights)

    def effects(
        self, x: Floats, identity: Integers | None, n_threads: int
    ) -> tuple[Floats, Integers]:
        """See `Learner`. The stack has an estimate for every row."""
        return self.predict(x, identity, n_threads), np.full(len(x), CONVERGED)

    def after_change(
        self, x: Floats, identity: Integers, n_threads: int
    ) -> Callable[[Floats, int], Floats]:
        """See `Learner`. Only the parts that depend on the covariate predict again."""
        weights = np.array([member.weight for member in self.members.values()])
        before = self._predictions(x, identity, n_threads, weights)

        def predict(changed: Floats, variable: int) -> Floats:
            after = before.copy()
            for k, member in enumerate(self.members.values()):
                if member.weight and member.model and (part := member.model.part_with(variable)):
                    own = (
                        before[k] if part is member.model else part.predict(x, identity, n_threads)
                    )
                    after[k] += part.predict(changed, identity, n_threads) - own
            return self.constant + weights @ after

        return predict

    def held_out_effects(self, x: Floats, n_threads: int) -> tuple[Floats, Integers]:
        """See `Learner`."""
        return self.held_out, np.full(len(x), CONVERGED)

    def variance(self, x: Floats, n_threads: int) -> Floats:
        """(m,): the expected squared error of `predict`."""
        predictions = self._predictions(x, None, n_threads, self.disagreement.diagonal())
        total = self.floor + np.sum(predictions * (self.disagreement @ predictions), axis=0)
        for member in self.members.values():
            if member.model is not None and member.variance_weight:
                total += member.variance_weight * member.model.variance(x)
        return total

    def _predictions(
        self, x: Floats, identity: Integers | None, n_threads: int, needed: Floats
    ) -> Floats:
        """(members, m), with zeros for the members whose entry in `needed` is 0."""
        predictions = np.zeros((len(self.members), len(x)))
        for k, member in enumerate(self.members.values()):
            if member.model is not None and needed[k]:
                predictions[k] = member.model.predict(x, identity, n_threads)
        return predictions


def _weigh(problem: Problem, held_out: Floats, counts: Floats) -> tuple[Floats, Floats]:
    """The candidates' weights, and `Stack.disagreement`.

    The weights are the posterior mean under a Dirichlet prior with these `counts`, of which the
    last is the constant's. Unlike the best weights, they change little when the data do.
    """
    base, offset, contrast = problem.base_model(), problem.offset, problem.centred_treatment
    n_steps = PRIORS.weight_steps
    bars = np.array(list(combinations(range(n_steps + counts.size - 1), counts.size - 1)))
    steps = np.diff(bars, prepend=-1, append=n_steps + counts.size - 1) - 1  # all ways to share out
    log_prior = np.sum(special.gammaln(steps + counts) - special.gammaln(steps + 1), axis=1)
    grid, weights = steps[:, :-1] / n_steps, counts[:-1] / counts.sum()
    for _ in range(2):
        fit = base.fit(offset + held_out @ weights * contrast, contrast)
        information, score = np.abs(fit.curvature) * contrast * contrast, fit.score * contrast
        gram, slope = normal_equations(held_out, information, score)
        scores, change = centred(held_out, information).sum(axis=1) * score, grid - weights
        dispersion = base.dispersion(fit, contrast) * _design_effect(scores, problem.study.cluster)
        gain = change @ slope - np.sum(change @ gram * change, axis=1) / 2
        chances = special.softmax(log_prior + gain / dispersion)
        weights = chances @ grid
    # Under the prior, this multiple of the weights' covariance is that of picking one candidate.
    disagreement = (counts.sum() + 1) * (grid - weights).T * chances @ (grid - weights)
    weights[weights < PRIORS.least_weight] = 0.0
    return weights, disagreement


def _design_effect(scores: Floats, cluster: Integers) -> float:
    """By how much clusters inflate the variance of the scores' sum."""
    scores = scores - scores.mean()
    return max(float(sandwich(scores, cluster) / (scores @ scores + 1e-300)), 1.0)


def _variance_of_constant(problem: Problem, fit: BaseFit) -> float:
    study, used, curvature = problem.study, problem.study.used, np.abs(fit.curvature)
    contrast = centred(problem.centred_treatment, curvature)
    residual, information = fit.score * contrast, curvature * contrast**2 + 1e-300
    return mean_variance_at_usual_df(
        residual[used], information[used], study.weight[used], study.cluster[used]
    )
