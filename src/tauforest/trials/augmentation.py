"""What makes the weighted outcomes doubly robust (Bang and Robins 2005).

Going backwards over the steps of follow-up, regressions among those who still follow the strategy
give Q, the incidence that is yet to come, given the history. Whenever a row's running weight
changes, the row is credited with Q times the weight that it lost, or debited with Q times what it
gained. These credits average 0 if the weights are right, and mend their error if Q is.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from tauforest.checks import Floats, Integers
from tauforest.inputs.study import N_FOLDS
from tauforest.learners.features import Features
from tauforest.learners.rows import typical_rows
from tauforest.trials.expansion import Entrants
from tauforest.trials.hazards import Modeller, Moments, Predictor
from tauforest.trials.weights import Steps, followed_time

_MOST_FEATURES = 60  # of the history; those that go most with the hazard of an event are kept
_RIDGE = 30.0  # the penalty on each standardised feature's coefficient, in rows
_TRUST_IN_HAZARDS = 3.0  # the learnt hazards' coefficients may be so many times larger
_MOST_RATIO = 10.0  # of a row's weights after and before a step, as a weight in a regression


@dataclass(frozen=True)
class Augmenter:
    """For n entrants, whose steps begin and end at these `edges` after their trials open."""

    modeller: Modeller
    entrants: Entrants
    edges: Integers
    steps: Steps

    def by_cause(self) -> list[Floats]:
        """`Followed.augmentation`, for each code of an event from 1."""
        n_causes = max(self.modeller.histories.patients.event.max(), 1)
        added = np.zeros((*self.steps.opening.shape, n_causes))
        for arm in (0, 1):
            later = np.zeros((N_FOLDS, 0, 0, n_causes), np.float32)
            for m in reversed(range(added.shape[1])):
                rows = np.flatnonzero((self.entrants.arm == arm) & (self.steps.opening[:, m] > 0))
                later = self._step_back(m, rows, later, added)
        return [added[..., k].copy() for k in range(n_causes)]

    def _step_back(self, m: int, rows: Integers, later: Floats, added: Floats) -> Floats:
        """Adds the credits of step m, and returns Q at its start for these rows.

        Q is (folds, rows, later edges, causes). Each fold has a whole recursion of its own, in
        which its patients take no part. `later` is Q at the next step's start.
        """
        steps, patients = self.steps, self.modeller.histories.patients
        patient, (n_steps, n_causes) = self.entrants.patient[rows], added.shape[1:]
        incidence = np.zeros((N_FOLDS, rows.size, n_steps - m, n_causes), np.float32)
        if not rows.size:
            return incidence
        opening, closing = steps.opening[rows, m], steps.closing[rows, m]
        following = steps.opening[rows, m + 1] if m + 1 < n_steps else 0 * opening
        goes_on, fold = following > 0, self.modeller.fold[patient]
        columns = self._columns(patient, self.entrants.opened[rows] + self.edges[m])

        def ridge(weight_after: Floats) -> _Ridge:
            ratio = (weight_after / opening).clip(max=_MOST_RATIO)
            return _Ridge(columns, ratio * patients.weight[patient] / patients.weight.mean(), fold)

        in_step, beyond = ridge(closing), ridge(following)
        cause = patients.event[patient] * steps.has_event[rows, m]
        events = np.eye(n_causes + 1)[cause, 1:]
        for k in range(N_FOLDS):
            risks = in_step.without(k, events)
            if_spared = np.zeros(incidence.shape[1:])
            if goes_on.any():
                if_spared[goes_on, 1:] = later[k]
                flat = if_spared.reshape(rows.size, -1)
                if_spared = beyond.without(k, flat).reshape(if_spared.shape)
            spared = (1 - risks.sum(axis=1)).clip(0)
            incidence[k] = risks[:, None] + spared[:, None, None] * if_spared
            own = fold == k
            lost_at_end = closing * (cause == 0) - following
            added[rows[own], m:] += (opening - closing)[own, None, None] * incidence[k, own]
            added[rows[own], m:] += lost_at_end[own, None, None] * if_spared[own]
        return incidence

    def _columns(self, patient: Integers, tick: Integers) -> Floats:
        """(m, d): a constant, the features, and the learnt hazards with a curve in each."""
        lines = list(self._features.at(self.modeller.histories.known_at(patient, tick)))
        for predict in self._hazards:
            eta = predict(patient, tick)
            z = ((eta - eta.mean()) / (eta.std() + 1e-9)).clip(-4, 4)
            lines += [_TRUST_IN_HAZARDS * line for line in (z, z.clip(0), (z - 1).clip(0))]
        return np.column_stack([np.ones(patient.size), *lines])

    @cached_property
    def _hazards(self) -> list[Predictor]:
        """Of the event of interest, and of any competing one."""
        histories, predictors = self.modeller.histories, []
        for had_it in filter(np.any, [histories.patients.event == 1, histories.patients.event > 1]):
            stretches = followed_time(histories, had_it)
            length = 1.0 * (stretches.closes - stretches.opens)
            # An event at a stretch's opening is put down to the stretch before.
            ended = stretches.within | np.roll(stretches.at_opening, -1)
            moments = Moments(stretches.patient, stretches.opens, ended, length)
            predictors.append(self.modeller.predictor(moments.take(length > 1)))
        return predictors

    @cached_property
    def _features(self) -> Features:
        histories = self.modeller.histories
        rows, step = np.nonzero(self.steps.opening)
        some = typical_rows(rows.size, 20_000)
        moments = (
            self.entrants.patient[rows[some]],
            self.entrants.opened[rows[some]] + self.edges[step[some]],
        )
        history = histories.known_at(*moments)
        features = Features.learn(history, histories.history_encoding.n_levels)
        if len(features.items) <= _MOST_FEATURES:
            return features
        values = features.at(history)
        values = (values - values.mean(axis=1)[:, None]) / (values.std(axis=1)[:, None] + 1e-9)
        ties = np.sum([np.abs(values @ predict(*moments)) for predict in self._hazards], axis=0)
        return Features([features.items[k] for k in np.argsort(-ties)[:_MOST_FEATURES]])


class _Ridge:
    """Weighted ridge regressions of chances on the same columns, each without one fold."""

    def __init__(self, columns: Floats, weight: Floats, fold: Integers) -> None:
        self.columns, self.weight, self.fold = columns, weight, fold
        parts = [(columns[fold == k], weight[fold == k]) for k in range(N_FOLDS)]
        grams = np.array([part.T * own @ part for part, own in parts])
        penalty = np.diag(np.append(1e-6, np.full(columns.shape[1] - 1, _RIDGE)))
        self.grams = grams.sum(axis=0) - grams + penalty

    def without(self, k: int, targets: Floats) -> Floats:
        """(m, outcomes): the fitted values in all rows."""
        slopes = self.columns.T @ (targets * (self.weight * (self.fold != k))[:, None])
        return (self.columns @ np.linalg.solve(self.grams[k], slopes)).clip(0, 1)
