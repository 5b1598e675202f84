"""Checks of a loaded estimator's arrays. Compiled code trusts every index, so none may be wrong."""

from typing import Any

import numpy as np

from tauforest.core.layout import (
    FIRST_MEMBER,
    LEAF,
    LEFT_CHILD,
    N_MEMBERS,
    OUTCOME,
    VARIABLE,
    WEIGHT,
    Trees,
)


def check_arrays(estimator: Any, parts: list[Any]) -> None:
    """Raises ValueError unless the estimator and all the parts that it holds fit together."""

    def named(name: str) -> list[Any]:
        return [part for part in parts if type(part).__name__ == name]

    if type(estimator).__name__ == "PredMOB":
        drawn = int(np.count_nonzero(estimator.weights_))
        _trees(estimator.trees_, estimator.n_levels_, estimator.encoding_, drawn)
        return
    design, encoding = estimator.design_, estimator.design_.encoding
    _require(design.x.shape == (len(design.treated), len(encoding.names)), "covariates")
    for codes, count in zip(design.x.T, encoding.n_levels, strict=True):
        _require(count == 0 or _within(codes[~np.isnan(codes)], count), "factor codes")
    for outcome in named("Outcome"):
        _outcome(outcome)
    for ensemble in named("Ensemble"):
        _require(_within(ensemble.rows, len(design.x)), "training rows")
        _trees(ensemble.trees, ensemble.n_levels, encoding, len(ensemble.rows))
    for forest in named("LocalForest"):
        outcome, model = forest.outcome, forest.model
        lines = outcome.columns[forest.ensemble.rows]
        _require(np.array_equal(forest.table[:, OUTCOME - WEIGHT :], lines), "outcomes")
        _require(np.array_equal(model.constants, outcome.constants), "constants")
        shapes = {model.start.shape, model.lower.shape, model.free.shape}
        _require(shapes == {(_outcome(outcome),)}, "parameters")


def _require(holds: Any, what: str) -> None:
    if not holds:
        raise ValueError(f"its {what} are inconsistent")


def _within(values: np.ndarray, stop: Any, start: Any = 0) -> bool:
    return bool(((start <= values) & (values < stop)).all())


def _outcome(outcome: Any) -> int:
    """Checks the lines that its likelihood reads, and returns the number of parameters."""
    kernel, constants = outcome.kernel, outcome.constants
    _require(constants.shape == (1 if kernel in ("glm", "ordinal") else 2,), "constants")
    _require(_within(constants, 8) and constants[1:].sum() in (0, 1), "constants")
    if kernel == "ordinal":
        lines, parameters = 1, len(outcome.levels)
        _require(_within(outcome.columns, parameters), "outcome levels")
    elif kernel == "transformation":
        parameters = outcome.basis.order + 2
        lines = (2 * parameters - 1) * (1 + constants[1])
    else:
        lines, parameters = {"glm": (1, 2), "weibull": (2, 3), "cox": (2 + constants[-1], 1)}[
            kernel
        ]
    _require(outcome.columns.shape[1:] == (lines,), "outcomes")
    return parameters


def _trees(trees: Trees, n_levels: np.ndarray, encoding: Any, n_rows: int) -> None:
    nodes, starts = trees.nodes, trees.starts
    known = np.array([len(levels or ()) for levels in encoding.levels])
    _require(n_levels.shape == known.shape, "variables")
    _require(((n_levels <= 0) | ((known > 0) & (known <= n_levels))).all(), "variables")
    _require(nodes.shape == (len(trees.values), 3), "trees")
    _require(starts.shape == (len(trees.in_bag) + 1, 3), "trees")
    sizes, totals = np.diff(starts, axis=0), [len(nodes), len(trees.subsets), len(trees.members)]
    _require(not starts[0].any() and list(starts[-1]) == totals, "trees")
    _require((sizes >= [1, 0, 0]).all() and _within(trees.members, n_rows), "trees")
    _require(8 * trees.in_bag.shape[1] >= n_rows, "subsamples")

    for first, (n_nodes, n_bytes, n_members) in zip(starts[:-1, 0], sizes, strict=True):
        tree = nodes[first : first + n_nodes].astype(np.int64)
        inner = np.flatnonzero(tree[:, VARIABLE] != LEAF)
        leaves, variables = np.delete(tree, inner, axis=0), tree[inner, VARIABLE]
        # Children follow their parent, so every walk ends.
        _require(_within(tree[inner, LEFT_CHILD], n_nodes - 1, inner + 1), "branches")
        _require(_within(variables, len(n_levels)), "splits")
        levels = n_levels[variables]
        subsets = trees.values[first + inner][levels > 0]
        _require(_within(subsets, n_bytes - (levels[levels > 0] - 1) // 8), "splits")
        room = n_members - leaves[:, N_MEMBERS]
        _require(
            _within(room, n_members + 1) and _within(leaves[:, FIRST_MEMBER], room + 1), "leaves"
        )
