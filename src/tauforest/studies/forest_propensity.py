"""A propensity like that of the first paper's authors, who took it from grf's regression forest.

The forest is honest (Wager and Athey 2018): each tree splits on a quarter of the rows, and another
quarter fills its leaves. That shrinks the estimates towards the share of treated rows.
"""

import numpy as np
from sklearn.tree import DecisionTreeRegressor

from tauforest.checks import Floats
from tauforest.studies.seeds import stream

N_TREES = 125
MIN_LEAF = 5


def forest_propensity(x: Floats, treatment: Floats, seed: int) -> Floats:
    """Each row's share of treated rows in its leaves, over the trees that did not draw it."""
    n, random = len(x), stream(seed, "forest propensity")
    sums, n_trees = np.zeros(n), np.zeros(n)
    for _ in range(N_TREES):
        splitting, filling, left_out = np.split(random.permutation(n), [n // 4, n // 2])
        tree = DecisionTreeRegressor(min_samples_leaf=MIN_LEAF, random_state=random.integers(2**31))
        leaf = tree.fit(x[splitting], treatment[splitting]).apply(x)
        size = np.bincount(leaf[filling], minlength=tree.tree_.node_count)
        treated = np.bincount(leaf[filling], treatment[filling], tree.tree_.node_count)
        rows = left_out[size[leaf[left_out]] > 0]  # an empty leaf has no say
        sums[rows] += treated[leaf[rows]] / size[leaf[rows]]
        n_trees[rows] += 1
    return sums / n_trees
