"""Checks of a loaded record's arrays. Compiled code trusts every index, so none may be wrong."""

from typing import Any

import numpy as np

from tauforest.core.branches import shapes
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
from tauforest.errors import InputError
from tauforest.families.outcome import Outcome
from tauforest.inference.prognosis import Shape
from tauforest.inputs.covariates import Encoding
from tauforest.learners.branches.model import Branches
from tauforest.learners.candidates.branches import BranchesEffect
from tauforest.learners.candidates.forests import StepForest
from tauforest.learners.local import LocalForest
from tauforest.storage.records import PooledRecord, PredMOBRecord, Record


def check_record(record: Record) -> None:
    """Raises ValueError unless all parts of the record fit together."""
    if isinstance(record, PooledRecord):
        _require(len(record.forests) > 1, "imputations")
        for forest_record in record.forests:
            check_record(forest_record)
        return
    if isinstance(record, PredMOBRecord):
        drawn = int(np.count_nonzero(record.weights))
        _trees(record.trees, record.variable_kinds, record.encoding, drawn)
        return
    study, encoding = record.study, record.study.encoding
    n_arms = len(study.treatment.labels)
    _require({len(record.forests), len(record.stacks)} - {0} == {n_arms - 1}, "models")
    _require(_within(study.treatment.arm, n_arms), "arms")
    _require(_within(np.array(record.modifiers), len(encoding.names)), "modifiers")
    _require(not study.strata or _within(study.cluster, study.strata.of_cluster.size), "strata")
    _require(len(record.competing) in (0, len(study.competing)), "causes")
    if (first := record.first_events) is not None:
        _require(first.study.x.shape == study.x.shape, "first events")
    further = [*record.harms, *record.negative_controls]
    _require(all(other.study.x.shape == study.x.shape for other in further), "further outcomes")
    for other in [*record.competing, *further, *filter(None, [first])]:
        check_record(other)
    _require(study.x.shape == (len(study.treatment.arm), len(encoding.names)), "covariates")
    for codes, count in zip(study.x.T, encoding.n_levels, strict=True):
        _require(count == 0 or _within(codes[~np.isnan(codes)], count), "factor codes")
    for outcome in [study.outcome, *study.competing]:
        _outcome(outcome)
    models = [member.model for stack in record.stacks for member in stack.members.values()]
    for forest in [*record.forests, *models]:
        if isinstance(forest, LocalForest | StepForest):
            ensemble = forest.ensemble
            _require(_within(ensemble.rows, study.n), "training rows")
            _trees(ensemble.trees, ensemble.n_levels, encoding, len(ensemble.rows))
    shape = record.prognosis and record.prognosis.shape
    for part in [shape, *models]:
        if isinstance(part, Shape | BranchesEffect):
            _branches(part.model, len(encoding.names))
    for local in record.forests:
        outcome, model = local.outcome, local.model
        lines = outcome.columns[local.ensemble.rows]
        _require(np.array_equal(local.table[:, OUTCOME - WEIGHT :], lines), "outcomes")
        _require(np.array_equal(model.constants, outcome.constants), "constants")
        sizes = {model.start.shape, model.lower.shape, model.free.shape}
        _require(sizes == {(_outcome(outcome),)}, "parameters")


def _require(holds: Any, what: str) -> None:
    if not holds:
        raise InputError(f"its {what} are inconsistent")


def _within(values: np.ndarray, stop: Any, start: Any = 0) -> bool:
    return bool(((start <= values) & (values < stop)).all())


def _outcome(outcome: Outcome) -> int:
    """Checks the lines that its likelihood reads, and returns the number of parameters."""
    _require(outcome.kernel in outcome.family.kernels, "likelihoods")
    layout, constants = outcome.family.layout(outcome), outcome.constants
    _require(constants.shape == (layout.n_constants,), "constants")
    _require(_within(constants, 8) and constants[1:].sum() in (0, 1), "constants")
    _require(outcome.columns.shape[1:] == (layout.n_lines,), "outcomes")
    if outcome.family.is_ordinal:
        _require(_within(outcome.columns, layout.n_parameters), "outcome levels")
    return layout.n_parameters


def _branches(model: Branches, n_variables: int) -> None:
    branches, n_features = model.branches, len(model.features.items)
    _require(_within(model.features.variables, n_variables), "features")
    _require(model.cuts.shape == (n_features, shapes.N_CUTS + 1), "cuts")
    _require(branches.shape[1:] == (shapes.BRANCH_SIZE,), "branches")
    _require(_within(branches[:, shapes.N_GATES], shapes.MAX_GATES + 1), "branches")
    _require(_within(branches[:, shapes.N_TERMS], shapes.MAX_TERMS + 1), "branches")
    _require(_within(shapes.features_in_use(branches), n_features), "branches")
    _require(_within(branches[:, shapes.GATES + 2 : shapes.TERMS : 3], shapes.N_CUTS), "branches")
    _require(_within(branches[:, shapes.MULTIPLIER], len(model.by_arm)), "branches")
    _require(_within(model.branch, len(branches)) and _within(model.draw, model.n_draws), "draws")


def _trees(trees: Trees, n_levels: np.ndarray, encoding: Encoding, n_rows: int) -> None:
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
