"""The outcome's own scale: a mean, a risk, a rate, survival at a time, or a share of grades."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from tauforest import checks
from tauforest.checks import Floats, Label, Times
from tauforest.errors import InputError, NotEstimable
from tauforest.families.distribution import Distribution
from tauforest.families.outcome import Outcome
from tauforest.families.scales import EffectScale
from tauforest.inference.incidence import Tally
from tauforest.inputs.followed import too_few_until
from tauforest.inputs.study import Study

_THRESHOLDS = 9  # of an ordinal outcome that are shown by default, at most
_MOST_HORIZONS = 1000

#: One level of an ordinal outcome, or several.
Levels = Label | Sequence[Label]


@dataclass(frozen=True)
class Measure:
    """One number that sums up an outcome's distribution.

    Attributes
    ----------
    kind : str
        Such as "risk" or "survival".
    name : str
        The same with any time, such as "survival at 60".
    is_share : bool
        Is it a probability?
    threshold : float or None
        If given, the measure is P(Y > threshold), and otherwise the mean.
    horizon, at_least
        The time, or the ordinal level, by which a user asks for it.
    is_incidence : bool
        Is it a cause's cumulative incidence, which longer times make smaller?
    """

    kind: str
    is_share: bool
    threshold: float | None = None
    horizon: float | None = None
    at_least: Any = None
    is_incidence: bool = False

    @property
    def name(self) -> str:
        """`kind`, with any time."""
        if self.horizon is None:
            return self.kind
        word = "at" if self.is_share else "by" if self.is_incidence else "to"
        return f"{self.kind} {word} {self.horizon:g}"

    @property
    def sign(self) -> int:
        """1 if a higher outcome makes the measure larger, and -1 if smaller."""
        return -1 if self.is_incidence else 1

    @property
    def area(self) -> "Measure":
        """The area under this curve, from time 0 to the horizon."""
        kind = "time lost" if self.is_incidence else "restricted mean survival"
        return Measure(kind, False, horizon=self.horizon, is_incidence=self.is_incidence)

    @property
    def difference(self) -> EffectScale:
        """The scale of treated less control."""
        return EffectScale(f"difference in {self.name}", False)

    def event_size(self, outcome: Outcome) -> float:
        """By how much one event changes a usual row's value. It comes midway, in an area."""
        if self.is_share:
            return 1.0
        return self.horizon / 2 if self.horizon else float(1 / np.exp(outcome.shift).mean())

    def observed(self, outcome: Outcome) -> Floats:
        """(n,): each row's own value, of which this is the mean. The outcome is no time."""
        if self.threshold is not None:
            return (outcome.values > self.threshold).astype(float)
        return (
            outcome.values / np.exp(outcome.shift)
            if outcome.family.takes_exposure
            else outcome.values
        )

    def predicted(self, models: Sequence[Distribution], etas: Sequence[Floats]) -> Floats:
        """(m,): at the linear predictors (m,) of the outcome, and then of any competing causes."""
        if self.threshold is None and self.horizon is None:
            return models[0].mean(etas[0])
        if self.threshold is None or self.is_incidence:
            return self.tally(models).value(models, etas)
        return models[0].above(etas[0], np.array([self.threshold]))

    def tally(self, models: Sequence[Distribution]) -> Tally:
        """This measure as a sum over intervals. The models must know more than the mean."""
        if self.threshold is not None and self.is_incidence:
            return Tally.of_incidence(models, self.threshold)
        if self.threshold is not None:
            return Tally(1.0, np.array([self.threshold]), -np.ones(1))
        if self.horizon is not None:
            lost = Tally.of_time_lost(models, self.horizon)
            return lost if self.is_incidence else lost.taken_from(self.horizon)
        edges, points = models[0].steps()
        return Tally(edges[-1], points, edges[:-1] - edges[-1])


def at_time(outcome: Outcome, time: float) -> Measure:
    """Survival at a time; with competing risks, the cumulative incidence."""
    if outcome.label is None:
        return Measure("survival", True, time, time)
    return Measure("cumulative incidence", True, time, time, is_incidence=True)


def choose_measures(
    study: Study, horizon: Times | None = None, at_least: Levels | None = None
) -> list[Measure]:
    """The measures for these times or ordinal levels, each one value or a list, in rising order."""
    outcome, family = study.outcome, study.outcome.family
    if horizon is not None and not outcome.is_time:
        raise InputError(f"horizon belongs to survival outcomes, not to this {family.name} one")
    if at_least is not None and outcome.levels is None:
        raise InputError(f"at_least belongs to ordinal outcomes, not to this {family.name} one")
    return [measure for kind in KINDS for measure in kind(study, horizon, at_least)]


def choose_measure(
    study: Study, horizon: float | None = None, at_least: Label | None = None
) -> Measure:
    """The first. An ordinal outcome is by default cut where the shares are nearest to a half."""
    outcome = study.outcome
    if outcome.levels is not None and at_least is None:
        shares = np.bincount(outcome.values.astype(int), study.weight, len(outcome.levels))
        below = shares.cumsum()[:-1] / shares.sum()
        at_least = outcome.levels[int(np.abs(below - 0.5).argmin()) + 1]
    first, *others = choose_measures(study, horizon, at_least)
    if any((other.horizon or other.at_least) is not None for other in others):
        raise InputError("this question takes one horizon or level, not several")
    return first


def curve_measures(study: Study, times: Times | None, count: int) -> list[Measure]:
    """The points of a curve: at these times, or `count` of them up to the default horizon."""
    if not study.outcome.is_time:
        raise NotEstimable("survival curves need an outcome that is a time to an event")
    if times is None:
        times = np.linspace(0, default_horizon(study), count + 1)[1:]
    return choose_measures(study, times)


def _at_times(study: Study, horizon: Times | None, _: Levels | None) -> list[Measure]:
    if not study.outcome.is_time:
        return []
    return [at_time(study.outcome, time) for time in _horizons(study, horizon)]


def _mean(study: Study, *_: object) -> list[Measure]:
    outcome, family = study.outcome, study.outcome.family
    return (
        [] if outcome.is_time or outcome.levels else [Measure(family.mean_name, family.is_binary)]
    )


def _at_levels(study: Study, _: Times | None, at_least: Levels | None) -> list[Measure]:
    if study.outcome.levels is None:
        return []
    upper = study.outcome.levels[1:]
    positions = np.linspace(0, len(upper) - 1, _THRESHOLDS).round().astype(int).tolist()
    if at_least is not None:
        asked = [checks.plain_label(level) for level in np.ravel(np.array(at_least, object))]
        if not asked or any(level not in upper for level in asked):
            raise InputError(
                f"at_least must be a level above the lowest, from {upper[0]!r} to {upper[-1]!r}, "
                f"not {at_least!r}"
            )
        positions = [upper.index(level) for level in asked]
    return [
        Measure(f"share with at least {upper[k]}", True, float(k), at_least=upper[k])
        for k in sorted(set(positions))
    ]


#: Each gives its measures for a study, the times and the levels; none if it does not apply.
KINDS: list[Callable[[Study, Times | None, Levels | None], list[Measure]]] = [
    _at_times,
    _mean,
    _at_levels,
]


def follow_up(study: Study) -> Floats:
    """(n,): the last time at which each row was seen, or by which it had had its event."""
    lower, upper = study.outcome.intervals[:, :2].T
    return np.where(np.isfinite(upper), upper, lower)


def default_horizon(study: Study) -> float:
    """The time up to which a fifth of each arm is still followed; or an emulated trial's."""
    if study.followed is not None:
        return study.followed.emulation.horizon
    return float(min(np.quantile(t, 0.8, method="lower") for t in _follow_up_by_arm(study)))


def _follow_up_by_arm(study: Study) -> list[Floats]:
    study = study.of_first_events()
    times, arm = follow_up(study)[study.used], study.treatment.arm[study.used]
    return [times[arm == k] for k in np.unique(arm)]


def _horizons(study: Study, horizon: Times | None) -> list[float]:
    if horizon is None:
        return [default_horizon(study)]
    horizons = np.unique(checks.numbers(np.atleast_1d(horizon), "horizon"))
    if not 0 < horizons.size <= _MOST_HORIZONS:
        raise InputError(f"horizon has {horizons.size} values; give 1 to {_MOST_HORIZONS}")
    if study.followed is not None and horizons[-1] > study.followed.emulation.longest:
        raise NotEstimable(too_few_until(horizons[-1], study.followed.emulation.longest))
    last = min(times.max() for times in _follow_up_by_arm(study))
    if not 0 < horizons[0] <= horizons[-1] <= last:
        raise InputError(
            f"horizon must be positive and at most {last:g}, where one arm's follow-up ends"
        )
    return horizons.tolist()
