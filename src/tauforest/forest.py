"""The public estimator."""

import math
import warnings
from dataclasses import replace
from pathlib import Path
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted

from tauforest import checks
from tauforest.base_model import BaseModel
from tauforest.calibrated import Calibrated
from tauforest.checks import Floats
from tauforest.core import newton
from tauforest.core.layout import TEST_SCALE, Rules
from tauforest.covariates import as_frame
from tauforest.design import Design
from tauforest.ensemble import MAX_TREES, Growth, Integers, limited
from tauforest.families import Outcome, read_outcome
from tauforest.local import LocalForest
from tauforest.methods import GAO_FAMILIES, METHODS, Method, design_columns
from tauforest.overlap import find_overlap
from tauforest.questions import Questions
from tauforest.scales import effect_scale
from tauforest.screening import DataWarning, screen_covariates
from tauforest.threads import thread_count


class FitWarning(UserWarning):
    """Some estimates are penalised or missing."""


class ModelForest(Questions, BaseEstimator):
    """Model-based forest for tau(x), the treatment's effect on the linear predictor.

    In every family tau > 0 means that treatment shifts the outcome up, so that a hazard ratio
    is exp(-tau). docs/api.md describes the settings and docs/methods.md the algorithm.
    """

    def __init__(
        self,
        family: str = "normal",
        link: str | None = None,
        method: str = "calibrated",
        n_estimators: int = 500,
        min_samples_leaf: int = 14,
        min_samples_arm: int = 8,
        max_depth: int | None = None,
        max_features: int | None = None,
        honest: bool = False,
        test_scale: bool = False,
        ties: str = "efron",
        random_state: Any = 0,
        n_jobs: int | None = 1,
    ) -> None:
        self.family = family
        self.link = link
        self.method = method
        self.n_estimators = n_estimators
        self.min_samples_leaf = min_samples_leaf
        self.min_samples_arm = min_samples_arm
        self.max_depth = max_depth
        self.max_features = max_features
        self.honest = honest
        self.test_scale = test_scale
        self.ties = ties
        self.random_state = random_state
        self.n_jobs = n_jobs

    def fit(
        self,
        X: Any,
        y: Any,
        treatment: Any,
        sample_weight: Any = None,
        propensity: Any = None,
        offset: Any = None,
        groups: Any = None,
        exposure: Any = None,
    ) -> Self:
        """Fit the forest. Rows are matched by position.

        `propensity` and `offset` replace the cross-fitted nuisances. `offset` is m(x), or two
        columns eta0 and eta1, without log exposure. A method ignores the nuisances that it does
        not use. `groups` names clusters, which folds and subsamples keep whole.
        """
        method = METHODS[checks.choice(self.method, "method", METHODS)]
        X = screen_covariates(X, y, checks.binary(treatment, "treatment", len(as_frame(X))))
        design = Design.read(X, treatment, sample_weight, groups)
        outcome = read_outcome(y, self.family, self.link, design.n, exposure, self.ties)
        if method.gao and self.family not in GAO_FAMILIES:
            raise ValueError(
                f"method {self.method!r} is defined for the families {', '.join(GAO_FAMILIES)}, "
                f"not for {self.family}"
            )
        growth = self._growth(method, design)
        propensity = None if propensity is None else checks.propensities(propensity, design.n)
        arms = None if offset is None else checks.offsets(offset, design.n) / outcome.unit
        propensity, arms = _nuisances(method, design, outcome, propensity, arms, growth)
        kind = Calibrated if self.method == "calibrated" else LocalForest
        columns = design_columns(method, design, outcome, propensity, arms)
        self.forest_: Calibrated | LocalForest = kind.fit(design, outcome, *columns, growth)

        self.design_, self.outcome_, self.propensity_ = design, outcome, propensity
        self._arms, self._growth_used = arms, replace(growth, n_threads=1)
        self._calibrated: Calibrated | None = None
        self.feature_names_in_ = np.array(design.encoding.names)
        self.n_features_in_ = len(design.encoding.names)
        self.scale_ = effect_scale(outcome)
        self.overlap_ = find_overlap(as_frame(X), design.treated, propensity)
        if self.overlap_.findings:
            warnings.warn(str(self.overlap_), DataWarning, stacklevel=2)
        self._oob: Floats | None = None
        fits = self.forest_.node_fits
        unbounded = self.forest_.penalised or BaseModel(outcome, design.weight).separates(
            design.treated
        )
        self.diagnostics_ = {
            "node_fits": int(fits.sum()),
            "failed_node_fits": int(fits[newton.FAILED]),
            "unbounded_node_fits": int(fits[newton.UNBOUNDED]),
            "overall_fit_penalised": int(unbounded),
        }
        if unbounded:
            warnings.warn(
                "the likelihood has no maximum, as when an arm has no events; "
                "the effects are penalised, and their size means little",
                FitWarning,
                stacklevel=2,
            )
        return self

    def _growth(self, method: Method, design: Design) -> Growth:
        p = design.x.shape[1]
        if self.test_scale and self.family != "normal":
            raise ValueError(f"test_scale belongs to the normal family, not to {self.family}")
        rules = Rules(
            scores=method.scores | (TEST_SCALE if self.test_scale else 0),
            n_candidates=math.isqrt(p) + 20,
            min_arm=checks.whole(self.min_samples_arm, "min_samples_arm", 0),
        )
        rules = limited(rules, self.min_samples_leaf, self.max_features, self.max_depth)
        n_trees = checks.whole(self.n_estimators, "n_estimators", 1, MAX_TREES)
        seed, n_threads = checks.seed(self.random_state), thread_count(self.n_jobs)
        return Growth(rules, n_trees, bool(self.honest), seed, n_threads)

    def _running(self) -> Growth:
        """The fit's settings, with today's number of threads."""
        return replace(self._growth_used, n_threads=thread_count(self.n_jobs))

    def _stack(self) -> Calibrated:
        check_is_fitted(self)
        if isinstance(self.forest_, Calibrated):
            return self.forest_
        if self._calibrated is None:
            given = METHODS["calibrated"], self.design_, self.outcome_
            nuisances = _nuisances(*given, self.propensity_, self._arms, self._running())
            columns = design_columns(*given, *nuisances)
            self._calibrated = Calibrated.fit(
                self.design_, self.outcome_, *columns, self._running()
            )
        return self._calibrated

    def _effects(self, x: Floats, identity: Integers | None) -> Floats:
        n_threads, unit = thread_count(self.n_jobs), self.outcome_.unit
        if isinstance(self.forest_, Calibrated):
            return self.forest_.effects(x, identity, n_threads) * unit
        tau, status = self.forest_.effects(x, identity, n_threads)
        penalised, missing = (int((status == s).sum()) for s in (newton.PENALISED, newton.FAILED))
        if identity is not None:
            self.diagnostics_ |= {
                "penalised_oob_effects": penalised,
                "missing_oob_effects": missing,
            }
        if penalised or missing:
            warnings.warn(
                f"of {tau.size} effects, {penalised} are penalised and {missing} are missing: "
                "the rows that the forest finds similar lack an arm, or events in an arm",
                FitWarning,
                stacklevel=3,
            )
        return tau * unit

    def predict(self, X: Any) -> Floats:
        """tau(x) for new rows. For the training rows use `oob_effect_`."""
        check_is_fitted(self)
        return self._effects(self.design_.encoding.encode(X), None)

    def _out_of_bag(self) -> Floats:
        check_is_fitted(self)
        if isinstance(self.forest_, Calibrated):
            return self.forest_.held_out * self.outcome_.unit
        if self._oob is None:
            self._oob = self._effects(self.design_.x, np.arange(self.design_.n))
        return self._oob.copy()

    @property
    def oob_effect_(self) -> Floats:
        """tau for each training row from the trees that left it out, computed on first use."""
        return self._out_of_bag()

    def save(self, path: str | Path) -> None:
        """Write the fitted model, which holds patient-level data, for `tauforest.load`."""
        from tauforest.storage import save

        check_is_fitted(self)
        save(self, path)


def _nuisances(
    method: Method,
    design: Design,
    outcome: Outcome,
    propensity: Floats | None,
    arms: Floats | None,
    growth: Growth,
) -> tuple[Floats | None, Floats | None]:
    """Fit those that the method needs and that are not given. `arms` is on the internal scale."""
    if method.centred and propensity is None:
        from tauforest.nuisance import propensity_of  # LightGBM takes seconds to import

        propensity = propensity_of(design, growth.seed, growth.n_threads)
    if method.needs_arms and arms is None:
        from tauforest.nuisance import arms_of

        arms = arms_of(design, outcome, growth.seed, growth.n_threads) / outcome.unit
    return propensity, arms
