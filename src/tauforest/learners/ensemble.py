"""Grow a forest with the core, and query it."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tauforest import checks
from tauforest.checks import Floats, Integers
from tauforest.core.arrays import aligned_zeros
from tauforest.core.jit import Entry
from tauforest.core.lanes import WIDTH
from tauforest.core.layout import TEST_THRESHOLDS, Data, Model, TreeOptions, Trees
from tauforest.core.trees import predict, thresholds
from tauforest.core.trees.grow import grow_trees
from tauforest.errors import InputError
from tauforest.families.base_model import BaseModel
from tauforest.families.outcome import Outcome
from tauforest.inputs.study import Study
from tauforest.learners.options import FitOptions
from tauforest.threads import in_batches

USUAL_TREES, MAX_TREES = 500, 100_000
_ROWS_PER_BATCH = 50_000  # summed over its trees: some hundredths of a second
_TREES_PER_SUM = 25  # fixed, so that sums are rounded alike for any number of threads


def core_data(
    x: Floats,
    n_levels: Integers,
    rows: Integers,
    table: Floats,
    treated: Floats | Integers,
    cluster: Integers,
) -> Data:
    """The core's view of `rows`, which `table` already follows."""
    n, p = rows.size, x.shape[1]
    padded = aligned_zeros(n, p)
    padded[:, :p] = x[rows]
    ranks, positions = np.empty((p, n), np.uint32), np.arange(n, dtype=np.uint32)
    for j in range(p):
        ranks[j][_stable_order(padded[:, j].copy())] = positions
    clusters = np.unique(cluster[rows], return_inverse=True)[1].astype(np.uint32)
    return Data(padded, ranks, n_levels, table, treated[rows].astype(np.uint8), clusters)


def _stable_order(values: Floats) -> Integers:
    """Without ties any sort is stable, and numpy's default is several times faster."""
    if not checks.has_ties(values[:100]):
        order = np.argsort(values)
        if (np.diff(values[order]) > 0).all():
            return order
    return np.argsort(values, kind="stable")


def with_limits(
    tree: TreeOptions, min_samples_leaf: int, max_features: int | None, max_depth: int | None
) -> TreeOptions:
    """`tree` with an estimator's limits on its trees. None keeps what they have."""
    tree = tree._replace(min_leaf=checks.check_integer(min_samples_leaf, "min_samples_leaf", 1))
    if max_features is not None:
        tree = tree._replace(n_candidates=checks.check_integer(max_features, "max_features", 1))
    if max_depth is not None:
        tree = tree._replace(max_depth=checks.check_integer(max_depth, "max_depth", 0))
    return tree


def tree_seeds(seed: int, n_trees: int) -> NDArray[np.uint64]:
    """One seed per tree. Asking for more trees keeps the earlier seeds."""
    return np.random.SeedSequence(seed).generate_state(n_trees, np.uint64).astype(np.uint64)


def joined(parts: list[Trees]) -> Trees:
    """Several runs of trees as one."""
    ends = np.cumsum([np.zeros(3, np.int64), *(part.starts[-1] for part in parts)], axis=0)
    starts = [part.starts[:-1] + first for part, first in zip(parts, ends, strict=False)]
    nodes, values, subsets, members, _, in_bag = map(np.concatenate, zip(*parts, strict=True))
    return Trees(nodes, values, subsets, members, np.vstack([*starts, ends[-1]]), in_bag)


@dataclass(frozen=True)
class Ensemble:
    """Fitted trees. Their members count along `rows`, the training rows in the core's order."""

    trees: Trees
    n_levels: Integers
    rows: Integers
    node_fits: Integers  # counts by status

    def _positions(self, n_queries: int, identity: Integers | None) -> Integers:
        """Each query's position in `rows`, or -1."""
        if identity is None:
            return np.full(n_queries, -1)
        position = np.full(max(self.rows.max(), identity.max()) + 1, -1)
        position[self.rows] = np.arange(self.rows.size)
        return position[identity]

    def sums(
        self, x: Floats, identity: Integers | None, statistics: Floats, n_threads: int
    ) -> Floats:
        """Per query, the forest-weighted sums of up to eight statistics of the training rows.

        `identity` says which training row each query is; it then skips the trees that drew it.
        """
        positions, k = self._positions(len(x), identity), statistics.shape[1]
        ordered = np.zeros((self.rows.size, WIDTH))
        ordered[:, :k] = statistics[self.rows]

        def work(batch: slice) -> Floats:
            starts = self.trees.starts[batch.start : batch.stop + 1]
            some = self.trees._replace(starts=starts, in_bag=self.trees.in_bag[batch])
            return predict.weighted_sums(some, self.n_levels, x, positions, ordered)

        parts = in_batches(work, len(self.trees.in_bag), _TREES_PER_SUM, n_threads, "Predicting")
        return sum(parts, np.zeros((len(x), WIDTH)))[:, :k]

    def per_query(
        self, function: Entry, x: Floats, identity: Integers | None, n_threads: int, *arguments: Any
    ) -> list[Any]:
        """Run an entry point of `core.predict` that handles one query at a time."""
        positions = self._positions(len(x), identity)

        def work(batch: slice) -> Any:
            return function(self.trees, self.n_levels, x[batch], positions[batch], *arguments)

        size = int(np.clip(len(x) // (4 * n_threads), 64, 2048))
        parts = list(in_batches(work, len(x), size, n_threads, "Predicting")) or [work(slice(0))]
        return [np.concatenate(arrays) for arrays in zip(*parts, strict=True)]


@dataclass(frozen=True)
class ForestOptions:
    """How a forest grows."""

    tree: TreeOptions
    n_trees: int
    honest: bool
    seed: int

    @property
    def effort(self) -> float:
        """The number of trees over the usual one. Other learners scale their work by it."""
        return self.n_trees / USUAL_TREES

    def for_models(self, n_threads: int) -> FitOptions:
        """How the models beside the forest are fitted: with its seed and its effort."""
        return FitOptions(self.seed, n_threads, self.effort)


def grower_for(outcome: Outcome, tree: TreeOptions) -> Entry:
    """The entry point that grows such trees. Raises InputError if they do not suit the outcome."""
    if not tree.scores & TEST_THRESHOLDS:
        return grow_trees
    family, n_levels = outcome.family, len(outcome.levels or ())
    if not family.is_ordinal:
        raise InputError(f"test_thresholds belongs to the ordinal family, not to {family.name}")
    if n_levels > thresholds.MAX_LEVELS:
        raise InputError(
            f"test_thresholds takes at most {thresholds.MAX_LEVELS} levels, and y has {n_levels}: "
            "merge neighbouring levels, or set it to False"
        )
    return thresholds.grow_threshold_trees


def grow(
    study: Study,
    base: BaseModel,
    table: Floats,
    model: Model,
    options: ForestOptions,
    n_threads: int,
) -> Ensemble:
    """One tree per seed, each on half of the clusters. `table` and `model` come from `base`."""
    n_levels, likelihood = study.encoding.n_levels, base.outcome.likelihood
    data = core_data(study.x, n_levels, base.rows, table, study.treatment.arm, study.cluster)
    grower = grower_for(base.outcome, options.tree)
    seeds = tree_seeds(options.seed, options.n_trees)
    drawn = max((int(data.cluster.max()) + 1) // 2, 1)
    filling = drawn // 2 if options.honest else 0

    def work(batch: slice) -> tuple[Trees, Integers]:
        splitting = drawn - filling
        return grower(likelihood, data, model, options.tree, seeds[batch], splitting, filling)

    size = max(_ROWS_PER_BATCH // len(data.x), 1)
    parts, counts = zip(
        *in_batches(work, seeds.size, size, n_threads, "Growing trees"), strict=True
    )
    return Ensemble(joined(list(parts)), data.n_levels, base.rows, np.sum(counts, axis=0))
