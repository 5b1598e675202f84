"""The public estimator."""

import math
import warnings
from collections.abc import Sequence
from numbers import Integral, Real
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.utils.validation import check_is_fitted

from tauforest import checks
from tauforest.checks import Column, Floats, Seed, Table
from tauforest.core.layout import LEAF, VARIABLE, TreeOptions, Trees
from tauforest.core.newton import FAILED
from tauforest.core.trees import importance
from tauforest.core.trees.palm import mean_leaf_effect
from tauforest.errors import DataWarning, InputError
from tauforest.families.scales import EffectScale
from tauforest.inference.conventions import EffectEstimator, refuse_outcome_metrics
from tauforest.inputs.balance import balance
from tauforest.inputs.covariates import Encoding, as_frame
from tauforest.inputs.overlap import find_overlap
from tauforest.inputs.units import Scale, read_new, scales_of
from tauforest.learners.ensemble import MAX_TREES, tree_seeds, with_limits
from tauforest.predmob.adjustment import ADJUSTMENTS, DISTANCES, weigh
from tauforest.predmob.forest import grow_forest, variable_kinds
from tauforest.predmob.linear import LIMIT
from tauforest.predmob.marker_test import marker_p_values
from tauforest.predmob.problem import MarkerProblem
from tauforest.storage.archive import write_record
from tauforest.storage.records import PredMOBRecord, plain_settings
from tauforest.threads import in_batches, thread_count

SHARE = 0.632  # of the units in each tree: as many as a bootstrap sample holds
_TOLERATED_AT_LIMIT = 0.05  # share of the leaves, before a warning
_DEPENDENCE_ROWS, _DEPENDENCE_POINTS = 1000, 40


class PredMOB(EffectEstimator):
    """Ranks variables by how much they modify a treatment's effect, and tests which really do.

    This is predMOB (Krzykalla, Benner and Kopp-Schneider 2020), with their adjustments for
    confounding (2022). Effects have ModelForest's sign: above 0, treatment shifts the outcome up.

    Parameters
    ----------
    family : str
        "normal", "binomial" or "weibull".
    adjustment : str
        "doubly_robust", "covariate", "iptw", "exact_matching", "full_matching" or "none".
    n_estimators : int
        Trees.
    max_samples : float or int
        The share of rows, clusters or matched sets in a tree. An integer lowers the default
        share to about that many rows.
    max_features : int, optional
        Candidates drawn in each node; by default all.
    min_samples_leaf : int
    max_depth : int, optional
    alpha : float
        The largest p-value at which a node is split, not corrected for the number of candidates.
    stabilize : bool
        Multiply inverse probability weights by the arm's share.
    trim : float
        The share of the largest inverse probability weights to cap.
    distance : str
        For full matching: "propensity", "logit" or "mahalanobis".
    marker_test : bool
        Also compute the p-values in `importance_`.
    random_state, n_jobs
        As for `ModelForest`.
    case_weights : bool
        In the split test, count a row of weight 2 as two patients, as the paper does. Weights
        are first scaled to a mean of 1. Uneven weights then cause splits on noise.

    Attributes
    ----------
    importance_ : DataFrame
        A row per candidate. `permutation` is the rise in the out-of-bag mean loss when it is
        permuted, and `minimal_depth` the mean depth of its first split, the root being 0. A tree
        that does not use it contributes 0 and its own depth. `split_share` is the share of trees
        that use it, and `p_value` is adjusted for the number of candidates.
    oob_effect_, weights_ : ndarrays of shape (n,)
        Each training row's out-of-bag effect (NaN if no tree left it out), and its weight under
        the adjustment.
    propensity_ : ndarray of shape (n,), or None if the adjustment uses none
    balance_ : DataFrame
        Standardised mean differences by term, `before` and `after` weighting.
    diagnostics_ : dict
        `leaves_at_limit` counts the `leaves` without a finite effect. Above 5%, `fit` warns.
    overlap_, scale_
        As for `ModelForest`.
    """

    importance_: pd.DataFrame
    weights_: Floats
    propensity_: Floats | None
    encoding_: Encoding
    scales_: list[Scale]
    n_levels_: np.ndarray
    trees_: Trees
    y_scale_: float
    scale_: EffectScale
    diagnostics_: dict[str, int]
    _settings: dict[str, Any]

    def __init__(
        self,
        family: str = "normal",
        adjustment: str = "doubly_robust",
        n_estimators: int = 100,
        max_samples: float = SHARE,
        max_features: int | None = None,
        min_samples_leaf: int = 20,
        max_depth: int | None = None,
        alpha: float = 0.05,
        stabilize: bool = False,
        trim: float = 0.0,
        distance: str = "propensity",
        marker_test: bool = True,
        random_state: Seed = 0,
        n_jobs: int | None = 1,
        case_weights: bool = False,
    ) -> None:
        self.family = family
        self.adjustment = adjustment
        self.n_estimators = n_estimators
        self.max_samples = max_samples
        self.max_features = max_features
        self.min_samples_leaf = min_samples_leaf
        self.max_depth = max_depth
        self.alpha = alpha
        self.stabilize = stabilize
        self.trim = trim
        self.distance = distance
        self.marker_test = marker_test
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.case_weights = case_weights

    def fit(
        self,
        X: Table,
        y: Column | Table,
        treatment: Column,
        confounders: Sequence[str] | Table | None = None,
        sample_weight: Column | None = None,
        groups: Column | None = None,
        propensity: float | Column | None = None,
        offset: Column | Table | None = None,
    ) -> Self:
        """Fit the forest to the candidates X. Rows are matched by position.

        Parameters
        ----------
        X, y, treatment, sample_weight, groups
            As for `ModelForest.fit`, with n rows.
        confounders : list of str, or a table with n rows, optional
            What is adjusted for; by default all columns of X.
        propensity : float or array of shape (n,), optional
            In place of the logistic model.
        offset : array of shape (n,) or (n, 2), optional
            A known part of the linear predictor, midway between the arms; or eta0 and eta1.

        Returns
        -------
        self
        """
        problem = MarkerProblem.read(
            self.family, X, y, treatment, confounders, sample_weight, groups, propensity, offset
        )
        self.fit_problem(problem)
        self._note_columns(list(as_frame(X)))
        study, drawn = problem.study, self.weights_ > 0
        self.oob_effect_ = np.empty(study.n)
        oob = mean_leaf_effect(self.trees_, self.n_levels_, study.x[drawn], True)
        self.oob_effect_[drawn] = oob * self.y_scale_
        if not drawn.all():
            self.oob_effect_[~drawn] = self._effects(study.x[~drawn])
        self.balance_ = balance(problem.confounders, study.treated, study.weight, self.weights_)
        leaves = self.trees_.values[self.trees_.nodes[:, VARIABLE] == LEAF]
        held = 0 if study.outcome.family.is_linear else int(np.sum(np.abs(leaves) >= LIMIT))
        self.diagnostics_ |= {"leaves": leaves.size, "leaves_at_limit": held}
        if held > _TOLERATED_AT_LIMIT * leaves.size:
            warnings.warn(
                f"In {held} of {leaves.size} leaves the effect has no finite estimate, as when an "
                f"arm has no events, and is held at ±{LIMIT:g}. The effects' size means little.",
                DataWarning,
                stacklevel=2,
            )
        self.overlap_ = find_overlap(
            problem.confounders,
            study.treated,
            self.propensity_,
            study.weight,
            cluster=study.cluster,
        )
        if self.overlap_.findings:
            warnings.warn(str(self.overlap_), DataWarning, stacklevel=2)
        return self

    def fit_problem(self, problem: MarkerProblem) -> Self:
        """Fit to data that are checked already, as the studies do: forest and importances only."""
        adjustment = ADJUSTMENTS[checks.choice(self.adjustment, "adjustment", ADJUSTMENTS)]
        distance = checks.choice(self.distance, "distance", DISTANCES)
        if not (isinstance(self.trim, Real) and 0 <= float(self.trim) < 0.5):
            raise InputError(f"trim must be at least 0 and below 0.5, not {self.trim!r}")
        options, n_threads = self._tree_options(), thread_count(self.n_jobs)
        n_trees = checks.check_integer(self.n_estimators, "n_estimators", 1, MAX_TREES)
        seed = checks.seed(self.random_state)
        self._settings, seeds = plain_settings(self.get_params(), seed), tree_seeds(seed, n_trees)

        weighting = weigh(problem, adjustment.weights, self.stabilize, self.trim, distance)
        share = self._share(np.count_nonzero(weighting.weights))
        trees, measures, statuses = grow_forest(
            problem, weighting, adjustment.regresses, share, options, seeds, n_threads
        )
        study, outcome = problem.study, problem.study.outcome
        p_values = marker_p_values(problem, seed) if self.marker_test else np.nan
        if self.marker_test and np.isnan(p_values).any():
            message = "p_value is missing: it needs twice as many effective rows as terms."
            warnings.warn(message, DataWarning, stacklevel=3)
        # The core's normal loss is half the squared error of the standardised outcome.
        loss_scale = 2 * outcome.y_scale**2 if outcome.family.is_linear else 1.0
        self.importance_ = pd.DataFrame(
            {
                "permutation": measures[importance.RISE] * (loss_scale if share < 1 else np.nan),
                "minimal_depth": measures[importance.DEPTH],
                "split_share": measures[importance.USED],
                "p_value": p_values,
            },
            index=pd.Index(study.encoding.names, name="variable"),
        )
        self.diagnostics_ = {"failed_tree_fits": int(np.sum(statuses == FAILED))}
        self.trees_, self.encoding_, self.y_scale_ = trees, study.encoding, outcome.y_scale
        self.n_levels_, self.scale_ = variable_kinds(problem), outcome.family.scale
        self.weights_, self.propensity_ = weighting.weights, weighting.propensity
        self.scales_ = scales_of(study.encoding, study.x)
        self._note_columns(study.encoding.names)
        return self

    def _tree_options(self) -> TreeOptions:
        if not (isinstance(self.alpha, Real) and 0 < float(self.alpha) <= 1):
            raise InputError(f"alpha must be above 0 and at most 1, not {self.alpha!r}")
        options = TreeOptions(
            min_arm=0, alpha=float(self.alpha), case_weights=bool(self.case_weights)
        )
        return with_limits(options, self.min_samples_leaf, self.max_features, self.max_depth)

    def _share(self, n_rows: int) -> float:
        if isinstance(self.max_samples, Integral):
            return min(checks.check_integer(self.max_samples, "max_samples", 2) / n_rows, SHARE)
        if not (isinstance(self.max_samples, Real) and 0 < float(self.max_samples) <= 1):
            raise InputError(
                f"max_samples must be a share up to 1.0 or a row count, not {self.max_samples!r}"
            )
        return float(self.max_samples)

    def _effects(self, x: Floats) -> Floats:
        def work(batch: slice) -> Floats:
            return mean_leaf_effect(self.trees_, self.n_levels_, x[batch], False)

        parts = in_batches(work, len(x), 4096, thread_count(self.n_jobs), "Predicting")
        return np.concatenate([np.empty(0), *parts]) * self.y_scale_

    def predict(self, X: Table) -> Floats:
        """Shape (m,): the effects of the m rows of X. For the training rows see `oob_effect_`."""
        check_is_fitted(self)
        refuse_outcome_metrics()
        return self._effects(read_new(X, self.encoding_, self.scales_))

    def predictive_effects(self, X: Table) -> pd.Series:
        """Per variable with two values in X, the mean effect at the second less at the first."""
        check_is_fitted(self)
        x = read_new(X, self.encoding_, self.scales_)
        effect = self._effects(x)
        differences = {
            v.name: effect[v.values == v.distinct[1]].mean()
            - effect[v.values == v.distinct[0]].mean()
            for v in self.encoding_.variables(x)
            if v.distinct.size == 2
        }
        return pd.Series(differences, dtype=float, name="predictive_effect").rename_axis("variable")

    def partial_dependence(self, X: Table, variable: str) -> pd.DataFrame:
        """The mean effect if every row of X had each `value` of the variable in turn.

        It takes at most 1000 evenly spread rows, and of a number at most 40 quantiles.
        """
        check_is_fitted(self)
        names, x = self.encoding_.names, read_new(X, self.encoding_, self.scales_)
        j = names.index(checks.choice(str(variable), "variable", names))
        column = self.encoding_.variables(x)[j]
        values, levels, grid = column.values, column.levels, column.distinct
        if levels is None and grid.size > _DEPENDENCE_POINTS:
            shares = np.linspace(0, 1, _DEPENDENCE_POINTS)
            grid = np.unique(np.nanquantile(values, shares, method="nearest"))
        rows, effects = x[:: max(math.ceil(len(x) / _DEPENDENCE_ROWS), 1)].copy(), []
        for value in grid:
            rows[:, j] = value
            effects.append(self._effects(rows).mean())
        labels = grid if levels is None else [levels[int(code)] for code in grid]
        return pd.DataFrame({"value": labels, "effect": effects})

    def save(self, path: str | Path) -> None:
        """Write the fitted model, which holds patient-level values, for `tauforest.load`."""
        check_is_fitted(self)
        record = PredMOBRecord(
            settings=self._settings,
            encoding=self.encoding_,
            scales=self.scales_,
            variable_kinds=self.n_levels_,
            trees=self.trees_,
            y_scale=self.y_scale_,
            scale=self.scale_,
            weights=self.weights_,
            propensity=self.propensity_,
            oob_effect=self.oob_effect_,
            importance=self.importance_,
            balance=self.balance_,
            overlap=self.overlap_,
            diagnostics=self.diagnostics_,
            columns_given=self.feature_names_in_.tolist(),
        )
        write_record(record, path)

    def restore(self, record: PredMOBRecord) -> Self:
        """Take on the fitted state in `record`, as `tauforest.load` does."""
        self._settings, self.encoding_ = record.settings, record.encoding
        self.n_levels_, self.trees_ = record.variable_kinds, record.trees
        self.y_scale_, self.scale_ = record.y_scale, record.scale
        self.weights_, self.propensity_ = record.weights, record.propensity
        self.oob_effect_, self.importance_ = record.oob_effect, record.importance
        self.balance_, self.overlap_ = record.balance, record.overlap
        self.diagnostics_ = record.diagnostics
        self.scales_ = record.scales
        self._note_columns(record.columns_given or record.encoding.names)
        return self
