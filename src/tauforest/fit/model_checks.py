"""One tau for all patients, estimated again under other views of the outcome.

The estimates should agree if the family's assumption holds: between periods of follow-up, between
thresholds of an outcome that is no time, or between a rigid baseline hazard and a flexible one.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np
import pandas as pd

from tauforest.checks import Flags, Floats
from tauforest.errors import InputError, NotEstimable
from tauforest.estimates import relative
from tauforest.estimates.estimand import By, Estimand, Group
from tauforest.estimates.rounding import cut_points, cut_text, rounded
from tauforest.estimates.table import Answer, Estimates
from tauforest.families.outcome import Outcome
from tauforest.families.registry import read_outcome
from tauforest.fit.fit import Fit
from tauforest.fit.overview import tau_of
from tauforest.inference.crude import effect_among
from tauforest.inputs.study import Study
from tauforest.inputs.treatment import Pair, chances_by_arm

EVENTS_PER_PERIOD = 30
_MOST_THRESHOLDS = 6  # with more, they are taken at five quantiles


def model_checks(fit: Fit, pair: Pair, level: float, recorded: Flags | None = None) -> Estimates:
    """The checks that apply to each cause. A check needs two estimates with intervals.

    Periods are cut by the events of the `recorded` rows, (n,), which all imputations share.
    """
    tables = []
    for k, cause in enumerate(fit.each_cause()):
        outcome, tau = cause.study.outcome, tau_of(pair).but(causes=(k,))
        if outcome.family.has_intercept:  # these model the mean, which a calibration checks
            continue
        refit = _Refit.of(cause, pair, level)
        if outcome.family.has_proportional_hazards and _is_right_censored(outcome):
            periods = _answers(tau, refit.by_period(recorded))
            # Estimates from disjoint periods are asymptotically independent, which gives the test.
            tables.append(relative.with_interaction(periods))
        if not outcome.is_time and outcome.is_plainly_observed:
            tables.append(_answers(tau, refit.by_threshold()))
        if outcome.family.has_rigid_baseline and k == 0:
            tables.append(_answers(tau, refit.by_family()))
    return Estimates.joined(tables)


def _answers(tau: Estimand, effects: Iterator[tuple[Group, Answer]]) -> Estimates:
    table = Estimates({tau.but(group=g): answer for g, answer in effects if answer.has_interval})
    return table if len(table) > 1 else Estimates()


def _is_right_censored(outcome: Outcome) -> bool:
    return outcome.is_time and outcome.is_plainly_observed


@dataclass(frozen=True)
class _Refit:
    """Robinson's model of one pair of arms. All arrays are (n,)."""

    study: Study
    rows: Flags  # those of the two arms
    contrast: Floats
    offset: Floats
    level: float

    @classmethod
    def of(cls, fit: Fit, pair: Pair, level: float) -> "_Refit":
        """Each patient's own departure from the overall tau joins the offset.

        Differences between patients would otherwise pass for a change over time.
        """
        study, record, two = fit.study, fit.record, fit.study.of_pair(pair)
        if record.forests:  # a paper's method may have fitted no nuisances of its own
            chances, etas = fit.stacks.chances[:, pair], fit.stacks.eta_by_arm[:, pair]
        else:
            chances = chances_by_arm(np.asarray(record.propensity))[:, pair]
            etas = np.asarray(record.eta_by_arm)[:, pair]
        chance = chances[:, 1] / chances.sum(axis=1)
        overall = relative.overall(fit.stacks.comparison(pair), level).estimate / study.tau_scale
        contrast = two.treated - chance
        offset = etas[:, 0] + chance * (etas[:, 1] - etas[:, 0])
        offset += (pair.of(fit.stacks.tau) - overall) * contrast
        return cls(study, two.used, contrast, offset, level)

    def by_period(self, recorded: Flags | None) -> Iterator[tuple[Group, Answer]]:
        outcome, y = self.study.outcome, _times(self.study.outcome)
        had_it = self.rows & y["event"].to_numpy() & (True if recorded is None else recorded)
        count = int(np.clip(had_it.sum() // EVENTS_PER_PERIOD, 2, 4))
        cuts = [cut for cut in cut_points(outcome.values[had_it], count) if cut > 0]
        for start, stop in pairwise([-math.inf, *cuts, math.inf]):
            rows = (outcome.values > start) & (outcome.entry < stop)
            part = y.assign(time=y["time"].clip(upper=stop), event=y["event"] & (y["time"] <= stop))
            if "entry" in y:
                part["entry"] = y["entry"].clip(lower=start)
            group = Group(By.PERIOD).at(f"from {cut_text(max(start, 0))}", start, stop)
            in_period = replace(self, study=self.study.between(start, stop))
            yield group, in_period._effect(part, "cox", rows)

    def by_threshold(self) -> Iterator[tuple[Group, Answer]]:
        outcome = self.study.outcome
        values = outcome.values[self.rows]
        if (cuts := np.unique(values)).size > _MOST_THRESHOLDS + 1:
            cuts = np.quantile(values, [0.1, 0.3, 0.5, 0.7, 0.9], method="lower")
        cuts = np.unique(cuts if outcome.levels else [rounded(cut, values) for cut in cuts])
        for cut in cuts[cuts < values.max()]:
            label = outcome.levels[int(cut)] if outcome.levels else cut_text(cut)
            group = Group(By.THRESHOLD).at(f"above {label}", cut)
            yield group, self._effect(1 * (outcome.values > cut), "ordinal")

    def by_family(self) -> Iterator[tuple[Group, Answer]]:
        outcome = self.study.outcome
        y = pd.DataFrame(outcome.intervals, columns=["lower", "upper", "entry", "cutoff"])
        y, flexible = (
            (_times(outcome), "cox") if _is_right_censored(outcome) else (y, "transformation")
        )
        for family in (outcome.family.name, flexible):
            yield Group(By.FAMILY).at(family), self._effect(y, family)

    def _effect(
        self, y: pd.DataFrame | np.ndarray, family: str, rows: Flags | None = None
    ) -> Answer:
        study, rows = self.study, self.rows if rows is None else self.rows & rows
        try:
            outcome = read_outcome(y[rows], family, study.outcome.family.link)
            outcome = replace(outcome, shift=study.outcome.shift[rows])
            effect = effect_among(study, rows, outcome, self.contrast, self.offset, self.level)
        except (InputError, NotEstimable):
            return Answer()
        return Answer.of(effect)


def _times(outcome: Outcome) -> pd.DataFrame:
    y = pd.DataFrame({"time": outcome.values, "event": outcome.event})
    return y.assign(entry=outcome.entry) if np.isfinite(outcome.entry).any() else y
