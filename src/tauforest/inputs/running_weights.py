"""An emulated trial's running weights, for models that take one weight for each row."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from tauforest.checks import Floats, Integers
from tauforest.families.survival import Hazard, sum_from
from tauforest.inputs.followed import Followed

_LEAST_WEIGHT = 0.01  # in a partial likelihood, where its logarithm is taken
_PASSES = 30


@dataclass(frozen=True)
class RunningWeights:
    """Of n rows, which are followed until `time`. A span of follow-up is from `low` to `high`."""

    followed: Followed
    time: Floats
    arm: Integers

    def mean(self, low: float, high: float) -> Floats:
        """(n,): while at risk in the span, with each moment counted by its hazard."""
        return _mean(self.followed.in_step, self._exposure(low, high))

    def for_cox(self, low: float, high: float) -> tuple[Floats, Floats]:
        """A weight and a shift of the linear predictor, which stand in for the running weights.

        A row takes the weight that it had at its event. The shift then makes Cox's model expect as
        many events of it as a model with running weights would, so that their scores agree.
        """
        sampled, exposure = self.followed.sampling_weight, self._exposure(low, high)
        in_step, at_event = self._stabilised
        has_event, usual = self._has_event(low, high), _mean(in_step, exposure)
        weight = sampled * np.where(has_event, at_event, usual).clip(_LEAST_WEIGHT)
        exposure *= in_step * sampled[:, None]
        events = np.bincount(self._step, weight * has_event, exposure.shape[1])
        expected = exposure @ (events / (exposure.sum(axis=0) + 1e-300))

        # A row's expected events are its part in the risk sets, times Breslow's baseline hazard.
        # That in turn depends on all rows' parts, so the two are fitted by turns.
        times, which = np.unique(self.time[has_event], return_inverse=True)
        events, passed = (
            np.bincount(which, weight[has_event]),
            np.searchsorted(times, self.time, "right"),
        )
        part = sampled * usual
        for _ in range(_PASSES if times.size else 0):
            at_risk = np.bincount(passed, part)[:0:-1].cumsum()[::-1]
            baseline = np.append(0, np.cumsum(events / at_risk))[passed]
            np.divide(expected, baseline, out=part, where=(baseline > 0) & (expected > 0))
        return weight, np.log(weight / np.maximum(part, _LEAST_WEIGHT * sampled))

    @cached_property
    def _stabilised(self) -> tuple[Floats, Floats]:
        """The weights in each step and at the event, scaled to average 1 in each arm and step."""
        followed, exposure = self.followed, self._exposure(-np.inf, np.inf)
        in_arm = np.eye(2)[self.arm].T * followed.sampling_weight
        usual = (in_arm @ (exposure * followed.in_step) + 1e-9) / (in_arm @ exposure + 1e-9)
        return followed.in_step / usual[self.arm], followed.at_event / usual[self.arm, self._step]

    @cached_property
    def _step(self) -> Integers:
        """That in which each row's follow-up ends."""
        return np.searchsorted(self.followed.emulation.edges[1:-1], self.time)

    def _has_event(self, low: float, high: float) -> np.ndarray:
        return (self.followed.at_event > 0) & (low < self.time) & (self.time <= high)

    @cached_property
    def _hazard(self) -> Hazard:
        """Nelson and Aalen's, of any event and without running weights."""
        has_event, weight = self._has_event(-np.inf, np.inf), self.followed.sampling_weight
        times, which = np.unique(self.time[has_event], return_inverse=True)
        events = np.bincount(which, weight[has_event], times.size)
        return Hazard(times, np.cumsum(events / sum_from(self.time, weight, times)))

    def _exposure(self, low: float, high: float) -> Floats:
        """(n, steps): that hazard, summed over each row's time at risk in the span."""
        edges = self._hazard.at(np.clip([-np.inf, *self.followed.emulation.edges[1:]], low, high))
        return (np.minimum(self._hazard.at(self.time)[:, None], edges[1:]) - edges[:-1]).clip(0)


def _mean(weights: Floats, exposure: Floats) -> Floats:
    total, ones = exposure.sum(axis=1), np.ones(len(weights))
    return np.divide(np.sum(exposure * weights, axis=1), total, out=ones, where=total > 0)
