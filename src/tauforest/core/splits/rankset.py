"""A set of small integers that hands its members back in order: sorting without comparisons.

One bit per integer, and one summary bit per 64 of them, so that emptying the set costs little
more than its size.
"""

from typing import Any, NamedTuple

import numpy as np
from numba.core import cgutils

from tauforest.core.arrays import zeros
from tauforest.core.jit import allocating, inline, intrinsic, kernel
from tauforest.core.layout import Array


class RankSet(NamedTuple):
    """A bit for each rank in `words`, and a bit for each word in use in `summary`."""

    words: Array
    summary: Array


@intrinsic
def lowest_bit(_: Any, word: Any) -> Any:
    """The position of the lowest set bit."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.cttz(values[0], cgutils.false_bit)

    return word(word), generate


@allocating
def new_rank_set(n: int) -> RankSet:
    """An empty set for ranks up to `n`."""
    return RankSet(zeros((n >> 6) + 1, np.int64), zeros((n >> 12) + 1, np.int64))


@inline
def insert(ranks: RankSet, rank: int, is_crowded: bool) -> None:
    """Add a rank to the set.

    A set is crowded if it gets more ranks than it has words. Keeping its summary would then cost
    more than it saves.
    """
    ranks.words[np.uint32(rank >> 6)] |= 1 << (rank & 63)
    if not is_crowded:
        ranks.summary[np.uint32(rank >> 12)] |= 1 << ((rank >> 6) & 63)


@kernel
def drain(ranks: RankSet, out: Array, is_crowded: bool) -> int:
    """Empty the set into `out`, ascending; returns its size."""
    size = 0
    for group in range(ranks.summary.size):
        used, ranks.summary[group] = ranks.summary[group], 0
        if is_crowded:
            used = -1 if 64 * (group + 1) <= ranks.words.size else (1 << ranks.words.size % 64) - 1
        while used:
            index = np.uint32((group << 6) + lowest_bit(used))
            used &= used - 1
            word, ranks.words[index] = ranks.words[index], 0
            while word:
                out[np.uint32(size)] = (np.int64(index) << 6) + lowest_bit(word)
                word &= word - 1
                size += 1
    return size
