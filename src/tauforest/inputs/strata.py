"""The strata of a survey or a trial: sets within which clusters or patients were drawn."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from tauforest import checks
from tauforest.checks import Column, Floats, Integers
from tauforest.errors import InputError
from tauforest.inputs.covariates import label_text
from tauforest.inputs.limits import MIN_CLUSTERS
from tauforest.inputs.rows import differs_within


def units_within(strata: pd.Series, clusters: pd.Series) -> pd.Series:
    """The clusters' labels. Surveys number a few units anew in each stratum, as 1 and 2."""
    if clusters.nunique() >= MIN_CLUSTERS:
        return clusters
    first, second = (part.map(label_text, "ignore").astype("str") for part in (strata, clusters))
    return (first + "/" + second.to_numpy()).set_axis(clusters.index).rename(clusters.name)


@dataclass(frozen=True)
class Strata:
    """Each cluster's stratum, by the cluster's code. Without clusters, a row is one."""

    of_cluster: Integers

    @classmethod
    def read(cls, strata: Column, cluster: Integers) -> Self:
        """From each row's label. Raises InputError unless each cluster lies in one stratum."""
        codes = pd.factorize(checks.column(strata, "strata", cluster.size))[0]
        checks.refuse(codes < 0, "strata is missing")
        if count := differs_within(cluster, codes).sum():
            raise InputError(
                f"{count:,} clusters have rows in several strata. If a survey numbers its units "
                "anew in each stratum, make the cluster a column that joins the two. If these are "
                "a trial's centres, make the stratum a covariate instead"
            )
        of_cluster = np.zeros(cluster.max() + 1, np.int64)
        of_cluster[cluster] = codes
        return cls(of_cluster)

    def with_one_more(self, n_clusters: int) -> Self:
        """With a further stratum, of so many new clusters."""
        added = np.full(n_clusters, self.of_cluster.max() + 1)
        return type(self)(np.append(self.of_cluster, added))

    def variance(self, influence: Floats, cluster: Integers) -> tuple[float, float]:
        """Of the sum of `influence`; and the share of the degrees of freedom that the strata leave.

        Clusters count as drawn with replacement (Binder 1983), and those that lack these rows
        count with 0. A stratum's only cluster is compared with the mean of all, which is 0.
        """
        stratum = self.of_cluster
        totals, sizes = np.bincount(cluster, influence, stratum.size), np.bincount(stratum)
        means = np.bincount(stratum, totals) / sizes * (sizes > 1)
        factors = sizes / (sizes - 1).clip(1)
        variance = factors[stratum] @ (totals - means[stratum]) ** 2
        return float(variance), min((sizes - 1).clip(1).sum() / (stratum.size - 1), 1.0)
