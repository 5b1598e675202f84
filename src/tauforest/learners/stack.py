"""The calibrated estimator: a constant plus a weighted sum of candidates.

Each candidate's held-out predictions get the weight that the likelihood supports, so that noise
gets none. This is stacking (Breiman 1996), under the loss of Nie and Wager (2021, section 4.2).
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.optimize import lsq_linear

from tauforest.checks import Floats, Integers
from tauforest.core.newton import CONVERGED
from tauforest.families.base_model import BaseFit, centred
from tauforest.inputs.clusters import sandwich
from tauforest.learners.candidates.candidate import Candidate, Proposal
from tauforest.learners.candidates.registry import CANDIDATES
from tauforest.learners.problem import Problem
from tauforest.threads import one_blas_thread

_MISSED = 0.5  # of the variance that the forests add, taken to be still unexplained
_CHANCE_GAIN = 2.0  # in deviance; twice the usual 1, because rows predict one another
_PRIOR_SD, _LARGEST_WEIGHT = 0.4, 1.5


@dataclass(frozen=True)
class Member:
    """One candidate's part in a fitted stack."""

    weight: float
    held_out: Floats  # (n,)
    model: Candidate | None  # dropped if it enters neither estimates nor variances
    variance_weight: float = 0.0  # of the model's own variance
    doubt: float = 0.0  # the share of the model's prediction that counts as a further error


@dataclass(frozen=True)
class Stack:
    """A fitted stack on the internal scale."""

    offset: Floats  # (n,)
    centred_treatment: Floats  # (n,)
    constant: float
    members: dict[str, Member]
    floor: float  # the variance that all predictions share
    node_fits: Integers
    penalised: bool

    @classmethod
    def fit(cls, problem: Problem) -> Self:
        """Fit every candidate of the registry, then weigh them."""
        proposals: dict[str, Proposal] = {}
        with one_blas_thread():
            for name, candidate in CANDIDATES.items():
                proposals[name] = candidate.propose(problem, proposals)
            held_out = np.column_stack([proposal.held_out for proposal in proposals.values()])
            expected = np.array([candidate.prior_weight for candidate in CANDIDATES.values()])
            weights, errors, fit = _weigh(problem, held_out, expected)
        # A forest shrunk by w keeps an error variance of w times its noise, bias included. And
        # where the forests find much that the additive model lacks, they are likely to miss more.
        chance = float((weights + errors) @ [proposal.noise for proposal in proposals.values()])
        floor = max(chance, _MISSED * _variance_beyond(held_out @ weights, held_out @ expected))
        shrunk_away = float(max(1 - weights.sum(), 0))
        members = {}
        for (name, proposal), weight in zip(proposals.items(), weights, strict=True):
            prior = proposal.model.prior_weight
            model = proposal.model if weight or prior else None
            members[name] = Member(
                float(weight), proposal.held_out, model, prior, prior * shrunk_away
            )
        return cls(
            offset=problem.offset,
            centred_treatment=problem.centred_treatment,
            constant=fit.tau,
            members=members,
            floor=float(floor),
            node_fits=np.sum([proposal.node_fits for proposal in proposals.values()], axis=0),
            penalised=fit.penalised,
        )

    @property
    def held_out(self) -> Floats:
        """(n,): tau for the training rows, from candidates that never saw them."""
        parts = [member.weight * member.held_out for member in self.members.values()]
        return self.constant + np.sum(parts, axis=0)

    def predict(self, x: Floats, identity: Integers | None, n_threads: int) -> Floats:
        """(m,): tau for the encoded rows `x`. `identity` is as for `Learner.effects`."""
        tau = np.full(len(x), self.constant)
        for member in self.members.values():
            if member.model is not None and member.weight:
                tau += member.weight * member.model.predict(x, identity, n_threads)
        return tau

    def effects(
        self, x: Floats, identity: Integers | None, n_threads: int
    ) -> tuple[Floats, Integers]:
        """See `Learner`. The stack has an estimate for every row."""
        return self.predict(x, identity, n_threads), np.full(len(x), CONVERGED)

    def held_out_effects(self, x: Floats, n_threads: int) -> tuple[Floats, Integers]:
        """See `Learner`."""
        return self.held_out, np.full(len(x), CONVERGED)

    def variance(self, x: Floats, n_threads: int) -> Floats:
        """(m,): the expected squared error: noise, and what shrinking may have hidden."""
        total = np.full(len(x), self.floor)
        for member in self.members.values():
            if member.model is not None and member.variance_weight:
                total += member.variance_weight * member.model.variance(x)
            if member.model is not None and member.doubt:
                total += (member.doubt * member.model.predict(x, None, n_threads)) ** 2
        return total


def _weigh(problem: Problem, held_out: Floats, expected: Floats) -> tuple[Floats, Floats, BaseFit]:
    """Non-negative weights by penalised likelihood, their standard errors, and the fit."""
    base, offset, contrast = problem.base_model(), problem.offset, problem.centred_treatment
    weights, prior = np.zeros(expected.size), np.eye(expected.size) / _PRIOR_SD**2
    constant = fit = base.fit(offset, contrast)
    for _ in range(4):
        information, score = np.abs(fit.curvature) * contrast * contrast, fit.score * contrast
        shapes = centred(held_out, information)
        dispersion = base.dispersion(fit, contrast) * _design_effect(
            shapes.sum(axis=1) * score, problem.sample.cluster
        )
        gram = shapes.T @ (shapes * information[:, None]) / dispersion
        target = shapes.T @ score / dispersion + gram @ weights + prior @ expected
        root = np.linalg.cholesky(gram + prior)
        bounds = (0, _LARGEST_WEIGHT)
        weights = lsq_linear(root.T, np.linalg.solve(root, target), bounds, method="bvls").x
        fit = base.fit(offset + held_out @ weights * contrast, contrast)
    # No weight unless the gain exceeds what chance would give, and full weight soon after.
    gain = 2 * (constant.loss - fit.loss) / dispersion
    weights = weights * (1 - (_CHANCE_GAIN / max(gain, _CHANCE_GAIN)) ** 2)
    errors = np.sqrt(np.diag(np.linalg.inv(gram + prior)))
    return weights, errors, base.fit(offset + held_out @ weights * contrast, contrast)


def _design_effect(scores: Floats, cluster: Integers) -> float:
    """By how much clusters inflate the variance of the scores' sum."""
    scores = scores - scores.mean()
    clustered = sandwich(scores, cluster, corrected=False)
    return max(float(clustered / (scores @ scores + 1e-300)), 1.0)


def _variance_beyond(values: Floats, known: Floats) -> float:
    """The variance of the values that a line in `known` leaves."""
    covariance = np.cov(values, known)
    return float(covariance[0, 0] - covariance[0, 1] ** 2 / (covariance[1, 1] + 1e-300))
