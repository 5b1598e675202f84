"""Patients' outcomes under each arm, resting neither on the link nor on proportional hazards."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

import numpy as np

from tauforest.checks import Floats
from tauforest.families.distribution import Distribution
from tauforest.inference.comparison import Stacks
from tauforest.inference.recalibration.effect import Effect, Linked
from tauforest.inference.recalibration.periods import Periods, Rescaled
from tauforest.inputs.treatment import Pair
from tauforest.learners.priors import PRIORS

_LEAST_TAU = 1e-5  # a smaller one is raised, so that a difference can be divided by it
_PASSES = 2  # the first shows who is still at risk in each arm


@dataclass(frozen=True)
class Recalibration:
    """What turns one outcome's linear predictors under each arm into its distributions."""

    periods: Periods
    shares: Floats  # (arms,): of the training rows
    spread: float  # the standard deviation of their prognosis
    factors: Floats  # (periods,): on all arms' mean, so that as much is expected as was seen
    effects: list[Effect]  # of each arm but the control

    @classmethod
    def fit(cls, stacks: Stacks) -> Self | None:
        """None where tau is itself the difference, or where there is nothing to refit it with."""
        study, outcome = stacks.study, stacks.study.outcome
        is_bounded = all(np.isfinite(s.floor) and not s.penalised for s in stacks.members)
        can_refit = study.treatment.dose is None and outcome.is_plainly_observed and is_bounded
        if outcome.family.is_linear or not can_refit:
            return None
        model = outcome.family.distribution(outcome, study.weight, stacks.own_eta)
        periods, shares = Periods.of(study), np.append(1 - study.shares.sum(), study.shares)
        spread = max(float(stacks.eta(study.shares)[study.used].std()), PRIORS.least_spread)
        observed = periods.weighted(periods.observed(model, stacks.own_eta), study)
        # Any running weights are now in what was observed.
        stacks, (amount, exposure, _) = replace(stacks, study=study.as_sampled()), observed
        study = stacks.study
        fitted = cls(periods, shares, spread, np.ones(len(amount)), [])
        patients = Recalibrated(fitted, model, stacks.eta_by_arm.T)
        plain, linked, means = patients.plain_means, patients.linked, patients.plain_means
        pairs = [(stacks.comparison(pair, common=False), pair) for pair in study.treatment.pairs]
        for _ in range(_PASSES):
            effects = [
                Effect.fit(rows, periods, observed, linked[pair.arm - 1], means[list(pair)])
                for rows, pair in pairs
            ]
            fitted = replace(fitted, effects=effects)
            own = fitted.means(model, plain, linked)[study.treatment.arm, :, np.arange(study.n)].T
            surplus = (amount - exposure * own) @ study.weight
            expected = exposure * np.tensordot(shares, plain, 1) @ study.weight
            fitted = replace(fitted, factors=fitted.factors + surplus / (expected + 1e-300))
            means = fitted.means(model, plain, linked)
        return fitted

    def means(self, model: Distribution, plain: Floats, linked: list[Linked]) -> Floats:
        """(arms, periods, m), like the `plain` means of the model on the link's scale."""
        gaps = np.zeros(plain.shape)
        gaps[1:] = [effect.at(one) for effect, one in zip(self.effects, linked, strict=True)]
        middle = np.tensordot(self.shares, self.factors[:, None] * plain - gaps, 1)
        # A constant difference is not possible for everyone, so some way is kept from the limits.
        means = np.maximum(middle + gaps, PRIORS.least_mean_share * plain.min(axis=0))
        if model.outcome.family.is_binary:
            return np.minimum(means, 1 - PRIORS.least_mean_share * (1 - plain.max(axis=0)))
        return means


@dataclass(frozen=True)
class Recalibrated:
    """A recalibration as it applies to m patients."""

    recalibration: Recalibration
    model: Distribution
    eta: Floats  # (arms, m)
    pair: Pair = field(default_factory=Pair)  # the arms that are compared

    @cached_property
    def distributions(self) -> list[Rescaled]:
        """Under each of two arms."""
        recalibration, model, plain = self.recalibration, self.model, self.plain_means
        means = recalibration.means(model, plain, self.linked)
        shared = model.outcome, model.theta, model.centre, model, recalibration.periods
        return [Rescaled(*shared, means[arm], plain[arm]) for arm in self.pair]

    def variance(self, gradient: Floats) -> Floats:
        """(m,): see `Effect.variance`. Two arms' errors are added, as in `fit.margin_of`."""
        effects, arms = self.recalibration.effects, [k - 1 for k in self.pair if k]
        return np.sum([effects[k].variance(self.linked[k], gradient) for k in arms], axis=0)

    @cached_property
    def plain_means(self) -> Floats:
        """(arms, periods, m): by the model on the link's scale."""
        etas = [self.eta[0], *(self.eta[0] + self._tau)]
        return np.array([self.recalibration.periods.means(self.model, eta) for eta in etas])

    @cached_property
    def linked(self) -> list[Linked]:
        """For each arm but the control."""
        recalibration, (control, *others) = self.recalibration, self.plain_means
        prognosis = (recalibration.shares @ self.eta - self.model.centre) / recalibration.spread
        prognosis = prognosis.clip(-PRIORS.prognosis_reach, PRIORS.prognosis_reach)
        arms = zip(self._tau, others, strict=True)
        return [Linked(tau, (means - control) / tau, prognosis) for tau, means in arms]

    @cached_property
    def _tau(self) -> Floats:
        tau = self.eta[1:] - self.eta[0]
        return np.where(np.abs(tau) < _LEAST_TAU, _LEAST_TAU, tau)
