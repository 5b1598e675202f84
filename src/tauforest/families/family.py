"""What a family must say about itself. `registry` lists the families."""

from __future__ import annotations

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import TYPE_CHECKING, ClassVar, NamedTuple

import numpy as np

from tauforest.checks import Column, Floats, Integers, Table
from tauforest.core.jit import Entry
from tauforest.errors import InputError
from tauforest.families.links import LINKS, Link
from tauforest.families.scales import EffectScale

if TYPE_CHECKING:
    from tauforest.families.distribution import Distribution
    from tauforest.families.outcome import Outcome

#: The forms in which an outcome can be given, as the names of its columns.
ONE_COLUMN, TIME_AND_EVENT, INTERVAL = ("outcome",), ("time", "event"), ("lower", "upper")


class Layout(NamedTuple):
    """The sizes that a compiled likelihood takes on trust."""

    n_constants: int
    n_lines: int  # columns of `Outcome.columns`
    n_parameters: int  # with tau


@dataclass(frozen=True)
class Family(ABC):
    """A model of the outcome given a linear predictor eta, under one link.

    A larger eta always means a larger outcome. The model's own parameters, such as an intercept
    or thresholds, are called theta, and the effect tau is appended to them as the last entry.
    """

    name: ClassVar[str]
    suits: ClassVar[str]  # the outcomes that it is for, in a few words
    links: ClassVar[tuple[str, ...]]  # the usual one first
    kernels: ClassVar[dict[str, Entry]]  # compiled likelihoods, by name
    forms: ClassVar[tuple[tuple[str, ...], ...]] = (ONE_COLUMN,)

    takes_entry: ClassVar[bool] = False  # left truncation
    takes_cutoff: ClassVar[bool] = False  # right truncation
    takes_exposure: ClassVar[bool] = False
    is_binary: ClassVar[bool] = False
    is_count: ClassVar[bool] = False
    is_ordinal: ClassVar[bool] = False
    needs_times: ClassVar[bool] = False
    #: Is theta's first entry an intercept, so that eta gives the mean?
    has_intercept: ClassVar[bool] = False
    #: Is the likelihood blind to a constant in eta, because a baseline hazard is left free?
    has_free_baseline: ClassVar[bool] = False
    #: Is the outcome's variance a parameter of its own, outside the likelihood?
    has_free_variance: ClassVar[bool] = False
    #: Can the likelihood's own standard errors be trusted for unweighted, independent rows?
    has_exact_variance: ClassVar[bool] = True
    #: Is `arm_information` defined, as Gao and Hastie's methods need?
    has_arm_information: ClassVar[bool] = False
    #: Does it fix the baseline hazard's shape, which a more flexible family can then check?
    has_rigid_baseline: ClassVar[bool] = False
    mean_name: ClassVar[str] = "mean"

    link: str

    @abstractmethod
    def read(self, y: Column | Table, n: int | None, exposure: Column | None, ties: str) -> Outcome:
        """Check `y`, which must have `n` rows unless that is None, and lay it out for the core."""

    @abstractmethod
    def start(self, outcome: Outcome, offset: Floats, weight: Floats) -> Floats:
        """Start values of theta, without tau, given each row's offset and weight."""

    @abstractmethod
    def layout(self, outcome: Outcome) -> Layout:
        """The sizes that the outcome's likelihood expects, to check a stored model by."""

    @abstractmethod
    def distribution(self, outcome: Outcome, weight: Floats, eta: Floats) -> Distribution:
        """The outcome's distribution, fitted with the rows' linear predictors as known."""

    @property
    def link_function(self) -> Link:
        """The link and its inverse."""
        return LINKS[self.link]

    @property
    def scale(self) -> EffectScale:
        """What tau means."""
        return self.link_function.scale

    @property
    def is_linear(self) -> bool:
        """Is the loss exactly quadratic in eta?"""
        return self.link == "identity"

    @property
    def has_proportional_hazards(self) -> bool:
        """Is exp(-tau) a hazard ratio?"""
        return self.link == "cloglog"

    @property
    def has_proportional_odds(self) -> bool:
        """Is exp(tau) an odds ratio?"""
        return self.link == "logit"

    @property
    def predmob_family(self) -> str | None:
        """The family under which predMOB can screen such an outcome, if any."""
        return None

    def lower_bounds(self, size: int) -> Floats:
        """The least values of theta's `size` entries, tau among them."""
        return np.full(size, -np.inf)

    def order(self, outcome: Outcome) -> Integers:
        """The order of the rows that the likelihood needs."""
        return np.arange(len(outcome.columns))

    def untruncated(self, outcome: Outcome) -> Outcome:
        """The same rows as if all could have been observed, for a first rough fit."""
        return outcome

    def log_likelihood(self, outcome: Outcome, weight: Floats, loss: float, scale: float) -> float:
        """The usual log-likelihood, from the core's loss under weights divided by `scale`."""
        return -loss * scale

    def arm_information(
        self, outcome: Outcome, weight: Floats, treated: Floats, eta_by_arm: Floats
    ) -> Floats:
        """(n, 2): the information on eta in each arm, up to a factor per row.

        These are V0 and V1 of Gao and Hastie (2025), "Estimating heterogeneous treatment effects
        for general responses". Under a canonical link they are the outcome's variances.
        """
        raise InputError(f"Gao's methods are not defined for the {self.name} family")

    def risk_ratio(self, tau: float, risk: float) -> float:
        """An effect that is a ratio as an approximate risk ratio, given the overall `risk`.

        Odds and hazard ratios need converting unless the event is rare: VanderWeele and Ding
        (2017), "Sensitivity analysis in observational research", Table 2.
        """
        if self.link == "log" or risk < 0.15 or (self.is_binary and risk > 0.85):
            return float(np.exp(tau))
        if self.has_proportional_odds:
            return float(np.exp(tau / 2))
        root = np.exp(np.clip(tau, -50, 50) / 2)
        return float(np.expm1(-np.log(2) * root) / np.expm1(-np.log(2) / root))
