"""How far the rows of an emulated trial followed their strategy, and what makes up for the rest.

Each row is a *patient-trial*. Its follow-up ends when the patient departs from the strategy or is
lost. Those who go on stand for those who did not, by a *running weight* that grows with time.
`tauforest.trials` works these out, and docs/time-zero.md has the method.
"""

import math
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd

from tauforest.checks import Flags, Floats, Integers
from tauforest.inputs.target_trial import TargetTrial


@dataclass(frozen=True)
class Emulation:
    """What is known of an emulated trial as a whole. Lists by arm have the control first."""

    trial: TargetTrial  # with its horizon
    edges: list[float]  # of the steps of follow-up, from 0
    longest: float  # the last time to which enough patients follow both strategies
    effective: list[list[float]]  # by arm and step: the effective number of patients at its end
    #: Can a row's follow-up end for reasons that its covariates do not hold? If not, a model with
    #: those covariates needs no running weights.
    is_informative: bool
    n_patients: int  # in the data, whether or not they enter a trial
    n_eligible: list[int]  # by arm: the patient-trials, before any were sampled
    #: Ever against never treated, as the numbers of an `Answer`: for "tau", and for the
    #: "difference" at the horizon. Either is absent if it cannot be estimated.
    naive: dict[str, dict[str, float]]

    @property
    def horizon(self) -> float:
        """That of the protocol."""
        assert self.trial.horizon is not None
        return self.trial.horizon


def too_few_until(horizon: float | None, longest: float) -> str:
    """Why there is no estimate for a time after the `longest` that the data support."""
    if not longest:
        return "Too few patients keep to both strategies for any time, so there is no estimate."
    unit = 10.0 ** (math.floor(math.log10(longest)) - 1)
    last = unit * math.floor(longest / unit + 1e-9)
    return (
        f"Too few patients keep to both strategies until {horizon:g}, so there is no estimate. "
        f"Enough do until {last:g}: choose a horizon up to that."
    )


@dataclass(frozen=True)
class Followed:
    """All arrays have n rows, and those with columns have one for each step of follow-up."""

    emulation: Emulation
    patient: Integers
    source: Integers  # the position of the input row that gave the covariates
    opened: Floats  # the time of the decision, from which this row's follow-up counts
    departed: Flags  # did follow-up end with a departure from the strategy?
    sampling_weight: Floats
    propensity: Floats  # of this arm or the other, given the history, among these n rows
    # Overlap is judged by these two. They differ from the arm and the propensity in a grace period.
    started: Flags  # in time for the strategy that treats?
    start_chance: Floats
    stands_for: Floats  # how many eligible patient-trials, where not all could be kept
    reach: Floats  # the longest follow-up that a trial opened at that time allows
    in_step: Floats  # the mean running weight while at risk
    at_event: Floats  # the running weight at the row's event, or 0
    #: For each cause, what the departures and losses up to each step's end add to its incidence.
    augmentation: list[Floats]

    def to_frame(self) -> pd.DataFrame:
        """All but the `emulation`, with a column for each step."""
        arrays = {name: values for name, values in vars(self).items() if name != "emulation"}
        by_step = {"in_step": arrays.pop("in_step")}
        by_step |= {f"cause {k}": added for k, added in enumerate(arrays.pop("augmentation"))}
        parts = (pd.DataFrame(values).add_prefix(f"{name}:") for name, values in by_step.items())
        return pd.concat([pd.DataFrame(arrays), *parts], axis=1)

    @classmethod
    def from_frame(cls, frame: pd.DataFrame, emulation: Emulation) -> Self:
        """What `to_frame` was made from."""
        plain = {name: frame[name].to_numpy() for name in frame if ":" not in name}
        names = dict.fromkeys(name.partition(":")[0] for name in frame if ":" in name)
        in_step, *added = (frame.filter(regex=f"^{name}:").to_numpy() for name in names)
        return cls(emulation, **plain, in_step=in_step, augmentation=added)

    def reaches(self, horizon: float | None = None) -> Flags:
        """(n,): the rows whose trial opened early enough for this horizon and the protocol's."""
        return self.reach >= max(horizon or 0, self.emulation.horizon)

    def of_causes(self, groups: list[list[int]]) -> Self:
        """With these sums of the present causes as the causes."""
        sums = [np.sum([self.augmentation[k] for k in group], axis=0) for group in groups]
        return replace(self, augmentation=sums)

    def in_order(self, causes: list[int]) -> Self:
        """With another cause first, for which there is no naive comparison."""
        added = [self.augmentation[k] for k in causes]
        return replace(self, augmentation=added, emulation=replace(self.emulation, naive={}))

    def incidence(self, time: Floats, event: Flags, horizon: float) -> tuple[Floats, Floats]:
        """Each row's doubly robust incidence of the first cause, and the area under that.

        Their means are those that would have been seen if nobody had departed or been lost.
        """
        edges = np.array(self.emulation.edges)
        points = np.append(edges[edges < horizon], horizon)
        # The augmentation is 0 at the start, and taken to be straight within a step.
        shares = np.array([np.interp(points, edges, unit) for unit in np.eye(edges.size)[1:]])
        added, seen = self.augmentation[0], self.at_event * (event & (time <= horizon))
        area = seen * (horizon - time) + added @ np.trapezoid(shares, points)
        return seen + added @ shares[:, -1], area
