"""The checked data of a fit. Everything above this layer takes a `Sample`, and checks no more."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from tauforest import checks
from tauforest.checks import Flags, Floats, Integers
from tauforest.errors import InputError
from tauforest.families.censoring import as_columns
from tauforest.families.outcome import Outcome
from tauforest.families.registry import read_outcome
from tauforest.inputs.clusters import read_clusters
from tauforest.inputs.covariates import Encoding, as_frame
from tauforest.inputs.grouping import with_clusters
from tauforest.inputs.limits import MIN_CLUSTERS, MIN_ROWS_PER_ARM
from tauforest.inputs.screening import is_vouched_for, screen_covariates
from tauforest.inputs.treatment import Treatment

N_FOLDS = 5


@dataclass(frozen=True)
class Sample:
    """What was known of n patients, how they were treated, and how they fared."""

    encoding: Encoding
    x: Floats  # (n, p): factors as codes, and NaN for missing
    treatment: Treatment
    outcome: Outcome
    weight: Floats  # (n,): sampling weights; the positive ones average 1
    cluster: Integers  # (n,): codes; without clusters, the row's own number

    @classmethod
    def read(cls, X: Any, y: Any, treatment: Any, **more: Any) -> Self:
        """A sample from a user's arrays. The arguments are as for `build`.

        X is screened first. Rows that repeat a patient become clusters, numbered labels become
        factors, and clusters that differ in whom they treat are adjusted for. Each of those is
        announced in a DataWarning.
        """
        X, y = checks.as_pandas(X), as_columns(y)
        checks.same_order(X=X, y=y, treatment=treatment, **more)
        treated = checks.binary(treatment, "treatment", len(as_frame(X)))
        used = checks.weights(more.get("sample_weight"), treated.size) > 0
        kept = screen_covariates(X, y, treated, used)
        if not is_vouched_for(X) and 0 < treated.sum() < treated.size:
            kept, more["groups"] = with_clusters(X, kept, y, treated, more.get("groups"))
        return cls.build(kept, y, treated, **more)

    @classmethod
    def build(
        cls,
        X: Any,
        y: Any,
        treatment: Any,
        family: str = "normal",
        link: str | None = None,
        sample_weight: Any = None,
        groups: Any = None,
        exposure: Any = None,
        ties: str = "efron",
    ) -> Self:
        """A sample from covariates that have been screened for ids and leaks.

        The arguments are those of `ModelForest` and its `fit`. With `y=None` the treatment
        itself is the outcome. Raises InputError for anything that cannot be used.
        """
        encoding = Encoding.learn(X)
        x = encoding.encode(X)
        weight = checks.weights(sample_weight, len(x))
        arms, cluster = Treatment.read(treatment, weight), read_clusters(groups, len(x))
        if y is None:
            outcome = read_outcome(arms.treated, "binomial")
        else:
            outcome = read_outcome(as_columns(y), family, link, len(x), exposure, ties)
        return cls(encoding, x, arms, outcome, weight, cluster)

    @property
    def n(self) -> int:
        """The number of rows."""
        return len(self.x)

    @property
    def used(self) -> Flags:
        """(n,): the rows with any weight."""
        return self.weight > 0

    @cached_property
    def treated(self) -> Floats:
        """(n,): 1 if treated and 0 if not."""
        return self.treatment.treated

    @property
    def share_treated(self) -> float:
        """The weighted share of rows that were treated."""
        return float(np.average(self.treated, weights=self.weight))

    @property
    def n_clusters(self) -> int:
        """The number of clusters, or of independent rows, with any weight."""
        return int(np.count_nonzero(np.bincount(self.cluster, self.weight)))

    @cached_property
    def remembered(self) -> dict[Any, Any]:
        """Costly fits to this very sample that more than one step needs."""
        return {}

    def of_treatment(self) -> Self:
        """The same rows with the treatment as their outcome, for a model of the propensity."""
        return replace(self, outcome=read_outcome(self.treated, "binomial"))

    def check_size(self) -> None:
        """Raises InputError unless there are enough rows and clusters to leave some out."""
        counts = self.treatment.counts(self.used)
        for label, count in zip(self.treatment.labels, counts, strict=True):
            if count < MIN_ROWS_PER_ARM:
                raise InputError(
                    f"{count} rows are {label}; at least {MIN_ROWS_PER_ARM} are needed"
                )
        if self.n_clusters < MIN_CLUSTERS:
            raise InputError(f"fewer than {MIN_CLUSTERS} clusters have any weight")

    def folds(self, seed: int) -> Integers:
        """(n,): each row's fold. Clusters stay whole, and the arms are spread evenly."""
        self.check_size()
        mass = np.bincount(self.cluster, self.weight)
        share = np.bincount(self.cluster, self.weight * self.treated) / np.where(mass > 0, mass, 1)
        order = np.lexsort((np.random.default_rng(seed).random(mass.size), share, mass > 0))
        fold = np.empty(mass.size, np.int64)
        fold[order] = np.arange(mass.size) % N_FOLDS
        return fold[self.cluster]

    @cached_property
    def nuisance_clusters(self) -> Integers:
        """(n,): what a nuisance model leaves out together: a cluster, or else a row.

        It is the row where the cluster is also a covariate, because a hospital's own treatment
        habit cannot be learnt from other hospitals.
        """
        return self.cluster if self.cluster_covariate is None else np.arange(self.n)

    def nuisance_folds(self, seed: int) -> Integers:
        """As `folds`, for `nuisance_clusters`."""
        return replace(self, cluster=self.nuisance_clusters).folds(seed)

    @property
    def cluster_covariate(self) -> str | None:
        """The name of the factor that is the cluster, if there is one."""
        first = np.unique(self.cluster, return_index=True)[1]
        for j in np.flatnonzero(self.encoding.n_levels == first.size):
            if np.array_equal(self.x[first, j][self.cluster], self.x[:, j]):
                return self.encoding.names[j]
        return None
