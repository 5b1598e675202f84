"""Random draws from one seed per tree (SplitMix64), whatever thread grows it."""

import math

import numpy as np

from tauforest.core.jit import inline, kernel
from tauforest.core.layout import Array


@inline
def random_integer(state: Array, n: int) -> int:
    """A uniform integer in [0, n), for n under 2**32. `state` holds one uint64."""
    state[0] += np.uint64(0x9E3779B97F4A7C15)
    z = state[0]
    z = (z ^ (z >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    z = (z ^ (z >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return int(np.int64(((z >> np.uint64(32)) * np.uint64(n)) >> np.uint64(32)))


@inline
def random_uniform(state: Array) -> float:
    """A uniform number strictly between 0 and 1."""
    return (random_integer(state, 2**31) + 0.5) / 2**31


@kernel
def random_normal(state: Array) -> float:
    """A standard normal number, by Box and Muller's method."""
    radius = math.sqrt(-2 * math.log(random_uniform(state)))
    return radius * math.cos(2 * math.pi * random_uniform(state))


@kernel
def shuffle_front(state: Array, items: Array, k: int) -> None:
    """Move a random k of the items to the front, in random order."""
    for i in range(k):
        j = i + random_integer(state, items.size - i)
        items[i], items[j] = items[j], items[i]


OUT_OF_BAG, SPLITTING, FILLING = 0, 1, 2


@kernel
def draw_roles(state: Array, n_splitting: int, n_filling: int, roles: Array) -> None:
    """Give each cluster a role, without replacement and in one pass."""
    for cluster in range(roles.size):
        pick = random_integer(state, roles.size - cluster)
        splits = pick < n_splitting
        fills = n_splitting <= pick < n_splitting + n_filling
        roles[cluster] = SPLITTING * splits + FILLING * fills
        n_splitting -= splits
        n_filling -= fills


@kernel
def rows_with_role(roles: Array, cluster: Array, role: int, out: Array) -> int:
    """Write the rows whose cluster has this role to `out`, ascending; returns their number."""
    m = 0
    for row in range(cluster.size):
        out[np.uint32(m)] = row
        m += roles[cluster[row]] == role
    return m
