"""How data, models and trees are laid out in arrays, and their numba types."""

from typing import Any, NamedTuple

import numpy as np
from numba import typeof, types
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Array = NDArray[Any]

# A *block* holds the rows of one fit, one quantity per line, so that each is contiguous.
# A likelihood writes SCORE and CURVATURE, the weighted first and negated second derivative of
# the log-likelihood with respect to each row's linear predictor, and may use the scratch lines.
SCORE, CURVATURE, SCRATCH = 0, 1, 2
# The remaining lines are input. A *table* has them as its columns, with one row per patient.
WEIGHT, OFFSET, DESIGN, OUTCOME = 12, 13, 14, 15

#: loss = likelihood(block, m, constants, theta, gradient, hessian) for the first m rows, with
#: eta = OFFSET + tau * DESIGN. tau is theta's last entry. Only the lower triangle is written.
LIKELIHOOD = types.float64(
    types.float64[:, ::1],
    types.int64,
    types.float64[::1],
    types.float64[::1],
    types.float64[::1],
    types.float64[:, ::1],
)
LIKELIHOOD_POINTER = types.FunctionType(LIKELIHOOD)


class Model(NamedTuple):
    """What Newton's method needs beside the likelihood."""

    constants: Floats  # handed to the likelihood
    start: Floats
    lower: Floats  # bounds on theta
    free: NDArray[np.bool_]  # the other parameters stay at their start


class Data(NamedTuple):
    """Training rows, in the order that the likelihood asks for."""

    x: Floats  # padded to a multiple of 8 columns; factors as codes; NaN is missing
    ranks: NDArray[np.uint32]  # one line per variable; ties are broken by row, and NaN is last
    n_levels: NDArray[np.int64]  # per variable; 0 unless it is an unordered factor
    table: Floats
    treated: NDArray[np.uint8]
    cluster: NDArray[np.uint32]  # cluster, or row: what is subsampled


# Which scores are tested: bit flags.
TEST_MU, TEST_TAU, TEST_SCALE = 1, 2, 4
TEST_THRESHOLDS = 8  # in place of mu's; such trees are grown by `trees.thresholds`


class TreeOptions(NamedTuple):
    """How a tree grows."""

    scores: int = TEST_MU | TEST_TAU
    n_candidates: int = 2**31  # variables drawn in each node
    min_leaf: int = 14
    min_share: float = 0.01  # of a node's rows, on each side of its cut
    min_arm: int = 8  # a node with fewer rows in either arm is a leaf
    max_depth: int = 2**31
    alpha: float = 1.0  # the largest p-value that splits
    fit_leaves: bool = False  # keep each leaf's own tau
    case_weights: bool = False  # in the fluctuation tests, a row of weight 2 counts as two rows


# Columns of `nodes`. In a leaf, VARIABLE is LEAF and the other two locate its members.
VARIABLE, LEFT_CHILD, MISSING_LEFT = 0, 1, 2
FIRST_MEMBER, N_MEMBERS = 1, 2
LEAF = -1


class Tree(NamedTuple):
    """One tree. The root is node 0, and a right child follows its left sibling."""

    nodes: NDArray[np.int32]
    values: Floats  # per node: the cut, a factor's first byte in `subsets`, or a leaf's tau
    subsets: NDArray[np.uint8]  # one bit per level: does it go left?
    members: NDArray[np.uint32]  # rows, leaf by leaf


class Trees(NamedTuple):
    """Trees laid end to end."""

    nodes: NDArray[np.int32]
    values: Floats
    subsets: NDArray[np.uint8]
    members: NDArray[np.uint32]
    starts: NDArray[np.int64]  # per tree, and one more: where its nodes, subsets, members begin
    in_bag: NDArray[np.uint8]  # per tree, one bit per training row


_VECTOR, _MATRIX = types.float64[::1], types.float64[:, ::1]
_TREE = (types.int32[:, ::1], _VECTOR, types.uint8[::1], types.uint32[::1])
MODEL = types.NamedTuple((_VECTOR, _VECTOR, _VECTOR, types.boolean[::1]), Model)
DATA = types.NamedTuple(
    (_MATRIX, types.uint32[:, ::1], types.int64[::1], _MATRIX, types.uint8[::1], types.uint32[::1]),
    Data,
)
TREE_OPTIONS = typeof(TreeOptions())
TREES = types.NamedTuple((*_TREE, types.int64[:, ::1], types.uint8[:, ::1]), Trees)
