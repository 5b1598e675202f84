"""The public estimator."""

import warnings
from numbers import Integral, Real
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted

from tauforest import checks
from tauforest.checks import Floats
from tauforest.core import importance
from tauforest.core.layout import FLUCTUATION, LEAF, VARIABLE, Rules, Trees
from tauforest.core.palm import mean_leaf_effect
from tauforest.covariates import Encoding
from tauforest.ensemble import MAX_TREES, limited, tree_seeds
from tauforest.predmob.adjustment import ADJUSTMENTS, DISTANCES, weigh
from tauforest.predmob.balance import balance
from tauforest.predmob.cohort import Cohort
from tauforest.predmob.forest import grow_forest, variable_kinds
from tauforest.predmob.linear import LIMIT, variables
from tauforest.predmob.marker_test import marker_p_values
from tauforest.scales import effect_scale
from tauforest.screening import DataWarning
from tauforest.threads import in_batches, thread_count

SHARE = 0.632  # of the units in each tree: as many as a bootstrap sample holds
_TOLERATED_AT_LIMIT = 0.05  # share of the leaves, before a warning
_DEPENDENCE_ROWS, _DEPENDENCE_POINTS = 1000, 40


class PredMOB(BaseEstimator):
    """Ranks variables by how much they modify a treatment's effect, and tests which really do.

    Effects have ModelForest's sign: above 0, treatment shifts the outcome up. docs/predmob.md
    describes the settings and the method.
    """

    _split_test = FLUCTUATION

    importance_: pd.DataFrame
    weights_: Floats
    propensity_: Floats | None
    encoding_: Encoding
    n_levels_: np.ndarray
    trees_: Trees
    outcome_unit_: float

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
        random_state: Any = 0,
        n_jobs: int | None = 1,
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

    def fit(
        self,
        X: Any,
        y: Any,
        treatment: Any,
        confounders: Any = None,
        sample_weight: Any = None,
        groups: Any = None,
        propensity: Any = None,
        offset: Any = None,
    ) -> Self:
        """Fit the forest to the candidates X. Rows are matched by position.

        `confounders` are X's columns, unless some of them are named or another table is given.
        `propensity` replaces the logistic model. `offset` is a known part of the linear
        predictor, midway between the arms, or two columns eta0 and eta1. `groups` names clusters.
        """
        cohort = Cohort.read(
            self.family, X, y, treatment, confounders, sample_weight, groups, propensity, offset
        )
        self.fit_cohort(cohort)
        design, drawn = cohort.design, self.weights_ > 0
        self.oob_effect_ = np.empty(design.n)
        oob = mean_leaf_effect(self.trees_, self.n_levels_, design.x[drawn], True)
        self.oob_effect_[drawn] = oob * self.outcome_unit_
        if not drawn.all():
            self.oob_effect_[~drawn] = self._effects(design.x[~drawn])
        self.balance_ = balance(cohort.confounders, design.treated, design.weight, self.weights_)
        leaves = self.trees_.values[self.trees_.nodes[:, VARIABLE] == LEAF]
        held = 0 if cohort.outcome.is_linear else int(np.sum(np.abs(leaves) >= LIMIT))
        self.diagnostics_ = {"leaves": leaves.size, "leaves_at_limit": held}
        if held > _TOLERATED_AT_LIMIT * leaves.size:
            warnings.warn(
                f"In {held} of {leaves.size} leaves the effect has no finite estimate, as when an "
                f"arm has no events, and is held at ±{LIMIT:g}. The effects' size means little.",
                DataWarning,
                stacklevel=2,
            )
        self.overlap_ = cohort.overlap(self.propensity_)
        if self.overlap_.findings:
            warnings.warn(str(self.overlap_), DataWarning, stacklevel=2)
        return self

    def fit_cohort(self, cohort: Cohort) -> Self:
        """Fit to data that are checked already, as the studies do: forest and importances only."""
        adjustment = ADJUSTMENTS[checks.choice(self.adjustment, "adjustment", ADJUSTMENTS)]
        distance = checks.choice(self.distance, "distance", DISTANCES)
        if not (isinstance(self.trim, Real) and 0 <= float(self.trim) < 0.5):
            raise ValueError(f"trim must be at least 0 and below 0.5, not {self.trim!r}")
        rules, n_threads = self._rules(), thread_count(self.n_jobs)
        n_trees = checks.whole(self.n_estimators, "n_estimators", 1, MAX_TREES)
        seeds = tree_seeds(checks.seed(self.random_state), n_trees)

        weighting = weigh(cohort, adjustment.weights, self.stabilize, self.trim, distance)
        share = self._share(np.count_nonzero(weighting.weights))
        trees, measures = grow_forest(
            cohort, weighting, adjustment.regresses, share, rules, seeds, n_threads
        )
        design, outcome = cohort.design, cohort.outcome
        p_values = marker_p_values(cohort) if self.marker_test else np.nan
        if self.marker_test and np.isnan(p_values).any():
            message = "The marker test needs twice as many rows as terms, so p_value is missing."
            warnings.warn(message, DataWarning, stacklevel=3)
        # The core's normal loss is half the squared error of the standardised outcome.
        loss_unit = 2 * outcome.unit**2 if outcome.is_linear else 1.0
        self.importance_ = pd.DataFrame(
            {
                "permutation": measures[importance.RISE] * (loss_unit if share < 1 else np.nan),
                "minimal_depth": measures[importance.DEPTH],
                "split_share": measures[importance.USED],
                "p_value": p_values,
            },
            index=pd.Index(design.encoding.names, name="variable"),
        )
        self.trees_, self.encoding_, self.outcome_unit_ = trees, design.encoding, outcome.unit
        self.n_levels_, self.scale_ = variable_kinds(cohort), effect_scale(outcome)
        self.weights_, self.propensity_ = weighting.weights, weighting.propensity
        self.feature_names_in_ = np.array(design.encoding.names)
        self.n_features_in_ = len(design.encoding.names)
        return self

    def _rules(self) -> Rules:
        if not (isinstance(self.alpha, Real) and 0 < float(self.alpha) <= 1):
            raise ValueError(f"alpha must be above 0 and at most 1, not {self.alpha!r}")
        rules = Rules(self._split_test, min_arm=0, alpha=float(self.alpha))
        return limited(rules, self.min_samples_leaf, self.max_features, self.max_depth)

    def _share(self, n_rows: int) -> float:
        if isinstance(self.max_samples, Integral):
            return min(checks.whole(self.max_samples, "max_samples", 2) / n_rows, SHARE)
        if not (isinstance(self.max_samples, Real) and 0 < float(self.max_samples) <= 1):
            raise ValueError(
                f"max_samples must be a share up to 1.0 or a row count, not {self.max_samples!r}"
            )
        return float(self.max_samples)

    def _effects(self, x: Floats) -> Floats:
        def work(batch: slice) -> Floats:
            return mean_leaf_effect(self.trees_, self.n_levels_, x[batch], False)

        parts = in_batches(work, len(x), 4096, thread_count(self.n_jobs), "Predicting")
        return np.concatenate([np.empty(0), *parts]) * self.outcome_unit_

    def predict(self, X: Any) -> Floats:
        """Individual effects, averaged over all trees. For the training rows see `oob_effect_`."""
        check_is_fitted(self)
        return self._effects(self.encoding_.encode(X))

    def predictive_effects(self, X: Any) -> pd.Series:
        """Per variable with two values in X, the mean effect at the second less at the first."""
        check_is_fitted(self)
        x = self.encoding_.encode(X)
        effect = self._effects(x)
        differences = {
            name: effect[values == distinct[1]].mean() - effect[values == distinct[0]].mean()
            for name, values, _, distinct in variables(self.encoding_, x)
            if distinct.size == 2
        }
        return pd.Series(differences, dtype=float, name="predictive_effect").rename_axis("variable")

    def partial_dependence(self, X: Any, variable: str) -> pd.DataFrame:
        """The mean effect if every row of X had each `value` of the variable in turn.

        It takes at most 1000 evenly spread rows, and of a number at most 40 quantiles.
        """
        check_is_fitted(self)
        names, x = self.encoding_.names, self.encoding_.encode(X)
        j = names.index(checks.choice(str(variable), "variable", names))
        _, values, levels, grid = variables(self.encoding_, x)[j]
        if levels is None and grid.size > _DEPENDENCE_POINTS:
            shares = np.linspace(0, 1, _DEPENDENCE_POINTS)
            grid = np.unique(np.nanquantile(values, shares, method="nearest"))
        rows, effects = x[:: max(-(-len(x) // _DEPENDENCE_ROWS), 1)].copy(), []
        for value in grid:
            rows[:, j] = value
            effects.append(self._effects(rows).mean())
        labels = grid if levels is None else [levels[int(code)] for code in grid]
        return pd.DataFrame({"value": labels, "effect": effects})

    def save(self, path: str | Path) -> None:
        """Write the fitted model, which holds patient-level values, for `tauforest.load`."""
        from tauforest.storage import save

        check_is_fitted(self)
        save(self, path)
