"""The cross-fitted hazard of a change, given the history: a start, a stop, a loss or an event."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
from scipy.special import expit

from tauforest.checks import Flags, Floats, Integers
from tauforest.families.outcome import Outcome
from tauforest.families.registry import read_outcome
from tauforest.inputs.histories import Histories
from tauforest.inputs.study import N_FOLDS, Study
from tauforest.inputs.treatment import PLAIN, Treatment
from tauforest.learners.nuisances import fit_in_folds
from tauforest.learners.options import FitOptions
from tauforest.threads import in_parallel, one_blas_thread
from tauforest.trials.periods import Stretches

LEAST_CHANGES = 20  # for a model with covariates
_MOST_ROWS = 20_000, 40_000  # that a model is fitted to: with the change, and without
_CHUNK = 100_000  # moments whose histories are held at once
_MOST_CHANCE = 0.999
_NEWTON_STEPS = 12

#: Takes patients and ticks, and gives the log odds or log hazard there, up to a constant.
Predictor = Callable[[Integers, Integers], Floats]


class Moments(NamedTuple):
    """Times at which a change could have come, or from which it could."""

    patient: Integers
    tick: Integers
    changed: Flags
    exposure: Floats | None = None  # for how long; None if only at that very moment

    def take(self, rows: Flags | Integers) -> "Moments":
        """Some of them."""
        exposure = None if self.exposure is None else self.exposure[rows]
        return Moments(self.patient[rows], self.tick[rows], self.changed[rows], exposure)


@dataclass(frozen=True)
class Modeller:
    """Fits models of the history. Each patient's values come from folds without that patient."""

    histories: Histories
    options: FitOptions

    @cached_property
    def fold(self) -> Integers:
        """Each patient's."""
        count = self.histories.patients.ends.size
        return np.random.default_rng(self.options.seed).permutation(count) % N_FOLDS

    def predictor(self, moments: Moments) -> Predictor:
        """A logistic model, or with exposures a Poisson one. It is 0 if the changes are few."""
        counts = np.bincount(2 * self.fold[moments.patient] + moments.changed, None, 2 * N_FOLDS)
        counts = counts.reshape(N_FOLDS, 2)
        in_training = counts.sum(axis=0) - counts.max(axis=0)
        if counts[:, 1].sum() < LEAST_CHANGES or in_training.min() < LEAST_CHANGES / 2:
            return lambda patient, _: np.zeros(patient.size)
        histories, sample = self.histories, self._sample(moments)
        family = "binomial" if sample.exposure is None else "poisson"
        outcome = read_outcome(1.0 * sample.changed, family, exposure=sample.exposure)
        study = self.study(
            sample.patient, sample.tick, Treatment(0 * sample.patient, PLAIN), outcome
        )
        models = fit_in_folds(study, self.fold[sample.patient], self.options)

        def predict(patient: Integers, tick: Integers) -> Floats:
            eta, fold = np.empty(patient.size), self.fold[patient]

            def in_fold(k: int) -> None:
                own = np.flatnonzero(fold == k)
                for rows in np.array_split(own, own.size // _CHUNK + 1) if own.size else ():
                    eta[rows] = models[k](histories.known_at(patient[rows], tick[rows]))

            with one_blas_thread():
                in_parallel(in_fold, range(N_FOLDS), self.options.n_threads, "Hazards")
            return eta

        return predict

    def study(
        self, patient: Integers, tick: Integers, treatment: Treatment, outcome: Outcome
    ) -> Study:
        """These moments as rows, with their histories as the covariates."""
        histories, patients = self.histories, self.histories.patients
        weight = patients.weight[patient] / patients.weight[patient].mean()
        cluster = np.unique(patient, return_inverse=True)[1]
        x = histories.known_at(patient, tick)
        return Study(histories.history_encoding, x, treatment, outcome, weight, cluster)

    def _sample(self, moments: Moments) -> Moments:
        """As in a case-control study, which changes only the intercept."""
        random, drawn, shares = np.random.default_rng(self.options.seed), [], []
        for rows, most in zip((moments.changed, ~moments.changed), _MOST_ROWS, strict=True):
            drawn.append(random.permutation(np.flatnonzero(rows))[:most])
            shares.append(drawn[-1].size / rows.sum())
        sample = moments.take(np.sort(np.concatenate(drawn)))
        if sample.exposure is None:
            return sample
        exposure = sample.exposure * np.where(sample.changed, 1, shares[0] / shares[1])
        return sample._replace(exposure=exposure / exposure.mean())


@dataclass(frozen=True)
class Hazard:
    """For each of some stretches: minus the log of the chance of getting through without change."""

    stretches: Stretches
    at_opening: Floats
    per_tick: Floats

    @classmethod
    def fit(
        cls, modeller: Modeller, stretches: Stretches, strata: Integers, chosen_at: Integers
    ) -> Self:
        """In each stratum as many changes are expected as were seen, so time needs no model.

        `chosen_at` is the tick whose history decides a change at the opening; -1 if none can come.
        """
        patient, length = stretches.patient, 1.0 * (stretches.closes - stretches.opens)
        at_opening = Moments(patient, chosen_at, stretches.at_opening)
        within = Moments(patient, stretches.opens, stretches.within, length)
        return cls(
            stretches,
            _calibrated(modeller, at_opening, strata, chosen_at >= 0),
            _calibrated(modeller, within, strata, length > 0),
        )

    def between(self, patient: Integers, first: Integers, last: Integers) -> Floats:
        """The cumulative hazard from the moment `first` on, up to just before `last`."""
        return self._before(patient, np.maximum(first, last)) - self._before(patient, first)

    def _before(self, patient: Integers, tick: Integers) -> Floats:
        k = self.stretches.containing(patient, tick)
        opens, closes = self.stretches.opens[k], self.stretches.closes[k]
        passed = self.per_tick[k] * (np.minimum(tick, closes) - opens)
        return self._before_each[k] + self.at_opening[k] * (tick > opens) + passed

    @cached_property
    def _before_each(self) -> Floats:
        whole = self.at_opening + self.per_tick * (self.stretches.closes - self.stretches.opens)
        return whole.cumsum() - whole


def _calibrated(modeller: Modeller, moments: Moments, strata: Integers, is_open: Flags) -> Floats:
    """The hazard of each moment. It is 0 in a stratum without any change."""
    hazard = np.zeros(strata.size)
    rows = np.flatnonzero(is_open & (np.bincount(strata, moments.changed) > 0)[strata])
    if not rows.size:
        return hazard
    moments, strata = moments.take(rows), strata[rows]
    eta = modeller.predictor(moments)(moments.patient, moments.tick)
    # A model can run wild for one odd patient. No hazard is far above those at which changes came.
    eta = eta.clip(max=np.quantile(eta[moments.changed], 0.95) + 1)
    weight = modeller.histories.patients.weight[moments.patient]

    def totals(values: Floats | Flags) -> Floats:
        return np.bincount(strata, weight * values).astype(float) + 1e-300

    seen = totals(moments.changed)
    if moments.exposure is not None:
        hazard[rows] = np.exp(eta) * (seen / totals(np.exp(eta) * moments.exposure))[strata]
        return hazard
    eta += np.log(seen / totals(np.exp(eta)))[strata]
    for _ in range(_NEWTON_STEPS):
        chance = expit(eta)
        step = (seen - totals(chance)) / totals(chance * (1 - chance))
        eta += step.clip(-1, 1)[strata]
        if np.abs(step[strata]).max() < 1e-6:
            break
    hazard[rows] = -np.log1p(-expit(eta).clip(max=_MOST_CHANCE))
    return hazard
