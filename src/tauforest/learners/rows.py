"""Which rows of a long table a learner works on, and how many at a time."""

from collections.abc import Callable
from typing import NamedTuple, Self

import numpy as np

from tauforest.checks import Flags, Floats, Integers
from tauforest.inputs.limits import LONG_TABLE
from tauforest.inputs.study import N_FOLDS, Study
from tauforest.learners.priors import PRIORS


def typical_rows(n: int, most: int = 1000) -> Integers:
    """All of n rows, or `most` of them. They are scattered, so no pattern in the order matters."""
    if n <= most:
        return np.arange(n)
    return np.sort(np.random.default_rng(0).choice(n, most, replace=False))


def in_chunks(
    function: Callable[[np.ndarray], np.ndarray], rows: np.ndarray, size: int, axis: int = 0
) -> np.ndarray:
    """`function` of at most `size` rows at a time, which bounds its memory; joined along `axis`."""
    parts = np.array_split(rows, len(rows) // size + 1)
    return np.concatenate([function(part) for part in parts], axis)


def fold_count(study: Study) -> int:
    """The usual number of folds, or fewer in a long table, where each model has many rows."""
    n = study.used.sum()
    if n <= LONG_TABLE:
        return N_FOLDS
    events = study.treatment.counts(study.used & study.outcome.is_telling)
    is_ample = n >= PRIORS.ample_rows and min(*events, study.n_clusters) >= PRIORS.ample_events
    return 2 if is_ample else 4


class Subsample(NamedTuple):
    """The m rows that a model is fitted to."""

    rows: Integers  # ascending
    stands_for: Floats  # (m,): a factor on their weights, which makes up for surplus events
    spared: Integers  # the rows that were not drawn

    @classmethod
    def draw(
        cls, study: Study, among: Flags, most: int, by_arm: bool, random: np.random.Generator
    ) -> Self:
        """All rows `among`, or `most` of them and more of those that are rare and tell most.

        Those are the events, and if `by_arm` the rows of a small arm. A model by arm takes the arm
        as given, so only the surplus of events needs weights, as in a case-cohort study.
        """
        rows = np.flatnonzero(among)
        if rows.size <= most:
            return cls(rows, np.ones(rows.size), rows[:0])
        is_drawn, usual = np.zeros(study.n, bool), most / rows.size
        is_drawn[random.choice(rows, most, replace=False)] = True
        arm, telling = study.treatment.arm * by_arm, study.outcome.is_telling
        least = PRIORS.least_event_share * most / (arm.max() + 1)

        def chance_among(some: Flags) -> Floats:
            counts = np.bincount(arm, some).clip(1)
            return np.clip(least / counts, usual, 1)[arm]

        event_chance = chance_among(among & telling)
        chance = np.where(telling, event_chance, chance_among(among))
        rare = np.flatnonzero(among & (chance > usual))
        is_drawn[rare] |= random.random(rare.size) < (chance[rare] - usual) / (1 - usual)
        rows = np.flatnonzero(is_drawn)
        return cls(rows, (event_chance / chance)[rows], np.flatnonzero(among & ~is_drawn))

    def with_mates(self, cluster: Integers) -> Integers:
        """`rows`, then the spared rows of their clusters: the fit is not independent of those."""
        return np.append(self.rows, self.spared[np.isin(cluster[self.spared], cluster[self.rows])])
