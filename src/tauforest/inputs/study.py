"""The checked data of a fit. Everything above this layer takes a `Study`, and checks no more."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from tauforest import checks
from tauforest.checks import Column, Flags, Floats, Integers, Label, Table
from tauforest.errors import InputError
from tauforest.families.causes import read_causes
from tauforest.families.censoring import as_columns
from tauforest.families.outcome import Outcome
from tauforest.families.registry import read_outcome
from tauforest.families.scales import EffectScale
from tauforest.inputs.arrays import ArrayDraft
from tauforest.inputs.clusters import read_clusters
from tauforest.inputs.covariates import Encoding, as_frame
from tauforest.inputs.followed import Followed
from tauforest.inputs.limits import LONG_TABLE, MIN_CLUSTERS, MIN_ROWS_PER_ARM, WIDE_TABLE
from tauforest.inputs.running_weights import RunningWeights
from tauforest.inputs.strata import Strata, units_within
from tauforest.inputs.treatment import Pair, Treatment

N_FOLDS = 5


@dataclass(frozen=True)
class Study:
    """What was known of n patients, how they were treated, and how they fared."""

    encoding: Encoding
    x: Floats  # (n, p): factors as codes, and NaN for missing
    treatment: Treatment
    outcome: Outcome
    weight: Floats  # (n,): sampling weights; the positive ones average 1
    cluster: Integers  # (n,): codes; without clusters, the row's own number
    competing: list[Outcome] = field(default_factory=list)  # one for each other cause
    is_later: Flags | None = None  # (n,): the rows after a patient's first event, or a gap, if any
    followed: Followed | None = None  # if the rows are those of an emulated trial
    strata: Strata | None = None

    @classmethod
    def read(
        cls,
        X: Table,
        y: Column | Table | None,
        treatment: Column | Treatment | None,
        observed: Flags | None = None,
        propensity: float | Column | Table | None = None,
        **more: Any,
    ) -> Self:
        """A study from a user's arrays. The arguments are as for `build`.

        They pass through `guards.GUARDS`, and each change is announced in a DataWarning. The guards
        look at `y` only in the `observed` rows. One `propensity` for all rows declares a trial,
        whose arms must be alike. An array with a value for each row never does.
        """
        X, y = checks.as_pandas(X), as_columns(y)
        checks.same_order(X=X, y=y, treatment=treatment, **more)
        n = len(as_frame(X))
        arms = Treatment.read(treatment, n, more.pop("control", None), more.pop("dose", None))
        weight = checks.weights(more.get("sample_weight"), n)
        groups, strata = more.get("groups"), more.get("strata")
        if strata is not None:
            strata = checks.column(strata, "strata", n)
            groups = (
                groups
                if groups is None
                else units_within(strata, checks.column(groups, "groups", n))
            )
        draft = ArrayDraft(X, y, arms, weight, groups, more.get("cause"), observed, strata)
        if propensity is not None and np.shape(propensity)[:1] != (n,):
            draft.is_trial = not np.ptp(arms.read_propensity(propensity), 0).any()
        draft.check()
        more |= draft.changes
        return cls.build(draft.checked_X, draft.y, draft.treatment, **more)

    @classmethod
    def build(
        cls,
        X: Table,
        y: Column | Table | None,
        treatment: Column | Treatment | None,
        family: str = "normal",
        link: str | None = None,
        sample_weight: Column | None = None,
        groups: Column | None = None,
        exposure: Column | None = None,
        ties: str = "efron",
        control: Label | None = None,
        dose: Column | None = None,
        cause: Label | None = None,
        is_later: Flags | None = None,
        strata: Column | None = None,
    ) -> Self:
        """A study from covariates that have been screened for ids and leaks.

        The arguments are those of `ModelForest` and its `fit`. With `y=None` the outcome is
        whether a row is outside the control arm. Raises InputError for what cannot be used.
        """
        encoding = Encoding.learn(X)
        x = encoding.encode(X)
        weight = checks.weights(sample_weight, len(x))
        arms = Treatment.read(treatment, len(x), control, dose)
        arms.check_present(weight > 0)
        cluster = read_clusters(groups, len(x))
        if groups is not None and np.unique(cluster[weight > 0]).size < MIN_CLUSTERS:
            raise InputError(f"fewer than {MIN_CLUSTERS} clusters have any weight")
        if y is None:
            y, family, link = arms.arm > 0, "binomial", None

        def read(values: Column | Table) -> Outcome:
            return read_outcome(values, family, link, len(x), exposure, ties)

        y = as_columns(y)
        outcome, *competing = [read(y)] if cause is None else read_causes(y, cause, read)
        design = None if strata is None else Strata.read(strata, cluster)
        return cls(encoding, x, arms, outcome, weight, cluster, competing, is_later, strata=design)

    @property
    def n(self) -> int:
        """The number of rows."""
        return len(self.x)

    @property
    def is_large(self) -> bool:
        """Is the table long or wide?"""
        return self.n > LONG_TABLE or self.x.shape[1] > WIDE_TABLE

    @property
    def used(self) -> Flags:
        """(n,): the rows with any weight."""
        return self.weight > 0

    @cached_property
    def treated(self) -> Floats:
        """(n,): 1 if treated and 0 if not; or the position of a dose."""
        return self.treatment.treated

    @property
    def share_treated(self) -> float:
        """The weighted share of rows that were treated."""
        return float(np.average(self.treated, weights=self.weight))

    @property
    def shares(self) -> Floats:
        """(arms - 1,): the weighted mean of each of the treatment's contrasts."""
        return np.array([np.average(c, weights=self.weight) for c in self.treatment.contrasts.T])

    @property
    def scale(self) -> EffectScale:
        """What tau means."""
        scale = self.outcome.family.scale
        if self.treatment.dose is None:
            return scale
        return replace(scale, name=f"{scale.name} per unit of dose")

    @property
    def tau_scale(self) -> float:
        """The factor that takes tau from the internal scale to the caller's."""
        dose = self.treatment.dose
        return self.outcome.y_scale / (1.0 if dose is None else dose.unit)

    @property
    def n_clusters(self) -> int:
        """The number of clusters, or of independent rows, with any weight."""
        return int(np.count_nonzero(np.bincount(self.cluster, self.weight)))

    @cached_property
    def remembered(self) -> dict[Any, Any]:
        """Costly fits to this very study that more than one step needs."""
        return {}

    def with_outcome(self, y: Column | Table, family: str) -> Self:
        """The same rows with another outcome, for a model of their treatment, say."""
        return replace(self, outcome=read_outcome(y, family), competing=[], followed=None)

    def of_cause(self, position: int) -> Self:
        """The same rows, with this entry of `competing` as the outcome of interest."""
        causes = [self.outcome, *self.competing]
        order = sorted(range(len(causes)), key=lambda k: k != position + 1)
        outcome, *others = (causes[k] for k in order)
        followed = self.followed and self.followed.in_order(order)
        return replace(self, outcome=outcome, competing=others, followed=followed)

    def following(self, followed: Followed, codes: Integers) -> Self:
        """As an emulated trial's rows. `codes`, (n,), are the events that `followed` knows."""
        causes = [self.outcome, *self.competing]
        groups = [np.unique(codes[cause.cause == 1] - 1).tolist() or [0] for cause in causes]
        encoding = replace(self.encoding, has_decision_time=True)
        return replace(self, encoding=encoding, followed=followed.of_causes(groups)).between()

    @cached_property
    def running_weights(self) -> RunningWeights | None:
        """Those of an emulated trial."""
        if self.followed is None:
            return None
        return RunningWeights(self.followed, self.outcome.values, self.treatment.arm)

    def between(self, low: float = -np.inf, high: float = np.inf) -> Self:
        """With any running weights, for a Cox model of this span of follow-up."""
        weights = self.running_weights
        if weights is None or not weights.followed.emulation.is_informative:
            return self.as_sampled()
        return self._with(*weights.for_cox(low, high))

    def as_sampled(self) -> Self:
        """Without any running weights."""
        if self.followed is None:
            return self
        return self._with(self.followed.sampling_weight, np.zeros(self.n))

    def _with(self, weight: Floats, shift: Floats) -> Self:
        outcome, *others = (replace(each, shift=shift) for each in [self.outcome, *self.competing])
        return replace(
            self, weight=checks.weights(weight, self.n), outcome=outcome, competing=others
        )

    def of_first_events(self) -> Self:
        """The same rows, with weight 0 on those after a patient's first event."""
        if self.is_later is None:
            return self
        weight = checks.weights(self.weight * ~self.is_later, self.n)
        return replace(self, weight=weight, is_later=None)

    def of_pair(self, pair: Pair, tilt: Floats | float = 1.0) -> Self:
        """Two arms, with weight 0 on the rows of any other. `tilt` is a factor on the weights."""
        treatment = self.treatment
        if pair == Pair() and not treatment.has_several_arms:
            return self
        weight = checks.weights(self.weight * tilt * np.isin(treatment.arm, pair), self.n)
        two = Treatment(1 * (treatment.arm == pair.arm), [treatment.labels[k] for k in pair])
        return replace(self, treatment=two, weight=weight)

    def check_size(self) -> None:
        """Raises InputError unless there are enough rows to leave some out."""
        counts = self.treatment.counts(self.used)
        for label, count in zip(self.treatment.labels, counts, strict=True):
            if count < MIN_ROWS_PER_ARM:
                raise InputError(
                    f"{count} rows are {label}; at least {MIN_ROWS_PER_ARM} are needed"
                )

    def folds(self, seed: int, count: int = N_FOLDS) -> Integers:
        """(n,): each row's fold. Clusters stay whole, and the arms are spread evenly."""
        self.check_size()
        mass = np.bincount(self.cluster, self.weight)
        arm = np.bincount(self.cluster, self.weight * self.treatment.arm) / np.where(mass, mass, 1)
        order = np.lexsort((np.random.default_rng(seed).random(mass.size), arm, mass > 0))
        fold = np.empty(mass.size, np.int64)
        fold[order] = np.arange(mass.size) % count
        return fold[self.cluster]

    @cached_property
    def nuisance_clusters(self) -> Integers:
        """(n,): what a nuisance model leaves out together: a cluster, or else a patient.

        It is the patient where the cluster is also a covariate, because a hospital's own treatment
        habit cannot be learnt from other hospitals.
        """
        if self.cluster_covariate is None:
            return self.cluster
        return np.arange(self.n) if self.followed is None else self.followed.patient

    def nuisance_folds(self, seed: int, count: int = N_FOLDS) -> Integers:
        """As `folds`, for `nuisance_clusters`."""
        return replace(self, cluster=self.nuisance_clusters).folds(seed, count)

    @property
    def cluster_covariate(self) -> str | None:
        """The name of the factor that is the cluster, if there is one."""
        first = np.unique(self.cluster, return_index=True)[1]
        for j in np.flatnonzero(self.encoding.n_levels == first.size):
            if np.array_equal(self.x[first, j][self.cluster], self.x[:, j]):
                return self.encoding.names[j]
        return None
