"""The public estimator. It checks its arguments and hands the work to the layers below."""

import math
import warnings
from pathlib import Path
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from sklearn.utils.validation import check_is_fitted

from tauforest import checks
from tauforest.checks import Floats, Integers
from tauforest.core import newton
from tauforest.core.layout import TEST_SCALE, TreeOptions
from tauforest.decisions.fitted import Fitted, fit_nuisances, overlap_of
from tauforest.decisions.patients import PatientQuestions
from tauforest.decisions.population import read_labels
from tauforest.errors import DataWarning, FitWarning, InputError
from tauforest.families.base_model import BaseModel
from tauforest.families.registry import families_with
from tauforest.inference import effects
from tauforest.inference.conventions import refuse_outcome_metrics
from tauforest.inference.estimate import Estimate, half_width
from tauforest.inference.heterogeneity import Test, heterogeneity
from tauforest.inference.importance import importance
from tauforest.inference.missing import MissingOutcomes, read_with_gaps
from tauforest.inference.outcomes import Prognosis
from tauforest.inference.sensitivity import e_values
from tauforest.inputs.covariates import as_frame
from tauforest.inputs.sample import Sample
from tauforest.learners.ensemble import MAX_TREES, ForestOptions, with_limits
from tauforest.learners.local import LocalForest
from tauforest.learners.methods import METHODS, Method, Nuisances
from tauforest.learners.problem import Learner, Problem
from tauforest.learners.stack import Stack
from tauforest.storage.archive import write_record
from tauforest.storage.records import ForestRecord, plain_settings
from tauforest.threads import thread_count

_MOST_GROUPS = 1000


class ModelForest(PatientQuestions):
    """Model-based forest for tau(x), the treatment's effect on the linear predictor.

    In every family tau > 0 means that treatment shifts the outcome up, so that a hazard ratio is
    exp(-tau). Intervals, averages and tests rest on the calibrated method. With one of the
    paper's methods it is fitted too, when it is first needed.

    The methods here concern tau. Those on the outcome's own scale, such as `predict_difference`,
    `absolute_effects` and `treatment_rule`, are inherited from the package `decisions`.

    Parameters
    ----------
    family : str
        The outcome's model: "normal", "binomial", "poisson", "ordinal", "weibull", "cox" or
        "transformation".
    link : str, optional
        By default the family's usual one. docs/methods.md lists them.
    method : str
        "calibrated", or one of the paper's: "naive", "robinson_w", "robinson",
        "robinson_tau_only", "gao_w" or "gao".
    n_estimators : int
        Trees per forest. The number of Markov chains of "calibrated" is in proportion to it.
    min_samples_leaf : int
        Rows on each side of a cut. "calibrated" raises it with the sample size.
    min_samples_arm : int
        A node with fewer rows in an arm is a leaf.
    max_depth : int, optional
    max_features : int, optional
        Variables tried in each node; by default floor(sqrt(p)) + 20.
    honest : bool
        Fill the leaves with rows that did not choose the splits.
    test_scale : bool
        Also split on the variance (normal family).
    ties : str
        "efron" or "breslow" (Cox).
    random_state : int, numpy generator or None
    n_jobs : int
        Threads; -1 for all cores. Results do not depend on it.

    Attributes
    ----------
    scale_ : EffectScale
        What tau means; `scale_.transform(tau)` is the named ratio or difference.
    propensity_ : ndarray of shape (n,), or None if the method uses none
    overlap_ : Overlap
        Which training rows have counterparts in the other arm.
    diagnostics_ : dict
        Counts of failed, unbounded and penalised fits.
    feature_names_in_ : ndarray of shape (p,)
        The columns that `fit` was given, with any that it left out.
    record_ : ForestRecord
        All that was fitted, as a model file holds it.
    """

    # With scikit-learn's metadata routing, a search hands the treatment to both methods.
    __metadata_request__fit: ClassVar = {"treatment": True}
    __metadata_request__score: ClassVar = {"treatment": True}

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
        observed: Any = None,
    ) -> Self:
        """Fit the forest. Rows are matched by position.

        Parameters
        ----------
        X : data frame or array of shape (n, p)
            Covariates from before treatment. Text and categories are factors, and NaN is missing.
        y : array of shape (n,), or data frame
            The outcome. If censored, it has the columns `time` and `event`, or `lower` and
            `upper`, and perhaps `entry` and `cutoff`.
        treatment : array of shape (n,)
            0/1, booleans, or yes/no.
        sample_weight : array of shape (n,), optional
            Sampling weights: only their ratios matter.
        propensity : float or array of shape (n,), optional
            In place of the cross-fitted chance of treatment.
        offset : array of shape (n,) or (n, 2), optional
            m(x), or eta0 and eta1, without log exposure, in place of the cross-fitted outcome
            model. A method ignores the nuisances that it does not use.
        groups : array of shape (n,), optional
            Clusters, which folds, subsamples and standard errors keep whole.
        exposure : array of shape (n,), optional
            The time at risk behind a count, not logged.
        observed : array of shape (n,), optional
            False for rows whose outcome is missing; `y` is ignored there. The other rows are
            weighted to stand for them too, which assumes that outcomes are missing at random given
            X and the treatment. Without it, a missing outcome is refused.

        Returns
        -------
        self

        Raises
        ------
        InputError
            If an argument or a setting cannot be used.
        """
        checks.same_order(X=X, y=y, propensity=propensity, offset=offset)
        seed = checks.seed(self.random_state)
        sample, missing = read_with_gaps(
            X,
            y,
            treatment,
            observed,
            seed,
            thread_count(self.n_jobs),
            family=self.family,
            link=self.link,
            sample_weight=sample_weight,
            groups=groups,
            exposure=exposure,
            ties=self.ties,
        )
        self._fit(sample, missing, list(as_frame(X)), propensity, offset, seed)
        self._training_rows = X[[]] if isinstance(X, pd.DataFrame) else None
        return self

    def fit_sample(
        self,
        sample: Sample,
        propensity: Any = None,
        offset: Any = None,
        missing: MissingOutcomes | None = None,
    ) -> Self:
        """`fit`, for data that have been checked under this forest's family and link."""
        seed = checks.seed(self.random_state)
        return self._fit(sample, missing, sample.encoding.names, propensity, offset, seed)

    def _fit(
        self,
        sample: Sample,
        missing: MissingOutcomes | None,
        columns_given: list[str],
        propensity: Any,
        offset: Any,
        seed: int,
    ) -> Self:
        method = METHODS[checks.choice(self.method, "method", METHODS)]
        options, n_threads = self._options(method, sample, seed), thread_count(self.n_jobs)
        if propensity is not None:
            propensity = checks.propensities(propensity, sample.n)
        if offset is not None:
            offset = checks.offsets(offset, sample.n) / sample.outcome.y_scale
        given = Nuisances(propensity, offset)
        nuisances = fit_nuisances(method, sample, missing, given, seed, n_threads, options.effort)
        problem = Problem(sample, *method.columns(sample, *nuisances), options, n_threads)
        learner = method.learner.fit(problem)
        penalised = learner.penalised or problem.base_model().crude(sample.treated).penalised
        record = ForestRecord(
            settings=plain_settings(self.get_params(), options.seed),
            sample=sample,
            options=options,
            propensity=nuisances.propensity,
            eta_by_arm=nuisances.eta_by_arm,
            local=learner if isinstance(learner, LocalForest) else None,
            stack=learner if isinstance(learner, Stack) else None,
            overlap=overlap_of(sample, missing, nuisances.propensity),
            diagnostics={
                "node_fits": int(learner.node_fits.sum()),
                "failed_node_fits": int(learner.node_fits[newton.FAILED]),
                "unbounded_node_fits": int(learner.node_fits[newton.UNBOUNDED]),
                "overall_fit_penalised": int(penalised),
            },
            columns_given=columns_given,
            single_split=[] if method.stacks_nuisances else given.absent,
            missing=missing,
        )
        if record.stack is not None:
            record.prognosis = Prognosis.fit(sample, record.stack, options, n_threads)
        if record.overlap.findings:
            warnings.warn(str(record.overlap), DataWarning, stacklevel=3)
        if penalised:
            warnings.warn(
                "the likelihood has no maximum, as when an arm has no events; "
                "the effects are penalised, and their size means little",
                FitWarning,
                stacklevel=3,
            )
        return self.restore(record)

    def restore(self, record: ForestRecord) -> Self:
        """Take on the fitted state in `record`, as `fit` and `tauforest.load` do."""
        self.record_, self.scale_ = record, record.sample.outcome.family.scale
        self.propensity_, self.overlap_ = record.propensity, record.overlap
        self.diagnostics_ = record.diagnostics
        self._note_columns(record.columns_given or record.sample.encoding.names)
        self._state, self._training_rows = Fitted(record, 1), None
        self._oob: Floats | None = None
        return self

    def save(self, path: str | Path) -> None:
        """Write the fitted model to `path`, for `tauforest.load`. It holds patient-level data."""
        check_is_fitted(self)
        write_record(self.record_, path)

    def predict(self, X: Any) -> Floats:
        """tau(x) for new rows. For the training rows use `oob_effect_`.

        Parameters
        ----------
        X : data frame or array of shape (m, p)
            A data frame's columns are matched by name. An unseen level is refused.

        Returns
        -------
        ndarray of shape (m,)
        """
        refuse_outcome_metrics()
        x = self._sample.encoding.encode(X)
        return self._reported(*self._learner.effects(x, None, self._n_threads))

    def score(self, X: Any, y: Any, treatment: Any = None) -> float:
        """How well `predict(X)` fits other patients' outcomes, to compare settings by.

        The nuisances are cross-fitted on these patients, so it is the loss of Nie and Wager (2021)
        under the family's likelihood. A search must hand it the treatment, which takes
        `sklearn.set_config(enable_metadata_routing=True)`.

        Parameters
        ----------
        X, y, treatment
            Patients who were not in the fit, as for `fit`.

        Returns
        -------
        float
            The log-likelihood per row, less that of their own best constant effect.
        """
        if treatment is None:
            raise InputError(
                "score needs the treatment. In a search, first call "
                "sklearn.set_config(enable_metadata_routing=True)"
            )
        tau, (sample, _) = self.predict(X), self._second_cohort(X, y, treatment, None)
        method, given, options = METHODS["calibrated"], Nuisances(None, None), self.record_.options
        nuisances = fit_nuisances(
            method, sample, None, given, options.seed, self._n_threads, options.effort
        )
        offset, contrast = method.columns(sample, *nuisances)
        base = BaseModel(sample.outcome, sample.weight)
        ours = base.fit(offset + tau / sample.outcome.y_scale * contrast)
        return (base.fit(offset, contrast).loss - ours.loss) / sample.n

    @property
    def oob_effect_(self) -> Floats:
        """Shape (n,): tau for each training row, from models that left it out."""
        x = self._sample.x
        if self._oob is None:
            tau, status = self._learner.held_out_effects(x, self._n_threads)
            self.diagnostics_["penalised_oob_effects"] = int(np.sum(status == newton.PENALISED))
            self.diagnostics_["missing_oob_effects"] = int(np.sum(status == newton.FAILED))
            self._oob = self._reported(tau, status)
        return self._oob.copy()

    def predict_interval(self, X: Any, level: float = 0.95) -> tuple[Floats, Floats]:
        """Pointwise limits for tau(x), centred on `predict(X)`.

        Parameters
        ----------
        X : data frame or array of shape (m, p)
        level : float
            The confidence level.

        Returns
        -------
        lower, upper : ndarrays of shape (m,)
        """
        x, tau = self._sample.encoding.encode(X), self.predict(X)
        default = tau
        if self.record_.local is not None:
            default = self._stack.predict(x, None, self._n_threads) * self._sample.outcome.y_scale
        return self._limits(x, tau, default, level)

    def oob_interval(self, level: float = 0.95) -> tuple[Floats, Floats]:
        """Pointwise `(lower, upper)`, each of shape (n,), centred on `oob_effect_`."""
        default = self._stack.held_out * self._sample.outcome.y_scale
        return self._limits(self._sample.x, self.oob_effect_, default, level)

    def average_effect(self, level: float = 0.95) -> Estimate:
        """The overall tau: its mean over the patients, weighted by their information on it.

        Parameters
        ----------
        level : float
            The confidence level.

        Returns
        -------
        Estimate
            With a robust standard error, and the estimand in words.
        """
        return effects.overall(self._sample, self._stack, level)

    def e_value(self, level: float = 0.95) -> tuple[float, float] | None:
        """E-values of the overall ratio and of its limit nearer to 1; None if it is no ratio."""
        return e_values(self._sample, self.average_effect(level))

    def heterogeneity_test(self) -> Test:
        """Test that tau is the same for all. The result has `p_value` and `statistic`.

        Raises NotEstimable if there are too few events or clusters for any test.
        """
        return heterogeneity(self._sample, self._stack)

    def best_linear_projection(self, columns: Any = None, level: float = 0.95) -> pd.DataFrame:
        """Regress tau(x) on covariates.

        Parameters
        ----------
        columns : list of str, optional
            By default all. A factor's first level is its reference, and missing values get a
            term of their own.
        level : float
            The confidence level.

        Returns
        -------
        DataFrame
            A row per term: `estimate`, `se`, `lower`, `upper` and `p_value`.
        """
        terms = self._sample.encoding.dummies(self._sample.x, columns)
        return effects.projection(self._sample, self._stack, terms, level)

    def subgroup_effects(self, labels: Any, level: float = 0.95) -> pd.DataFrame:
        """The average tau by group.

        Parameters
        ----------
        labels : array of shape (n,)
            Each training row's group, chosen without looking at the outcome.
        level : float
            The confidence level.

        Returns
        -------
        DataFrame
            A row per group: `n`, `estimate`, `se`, `lower`, `upper`, `p_value` and `penalised`.
        """
        checks.same_order(X=self._training_rows, labels=labels)
        codes, names = read_labels(labels, "labels", self._sample.n, _MOST_GROUPS)
        return effects.by_group(self._sample, self._stack, codes, names, level)

    def benefit_groups(self, n_groups: int = 4, level: float = 0.95) -> pd.DataFrame:
        """`subgroup_effects` for `n_groups` groups from lowest to highest predicted tau.

        Each row's group is chosen by models of the other folds.
        """
        count = checks.check_integer(n_groups, "n_groups", 2, _MOST_GROUPS)
        codes = (self._fitted.ranks * count).astype(np.int64)
        return effects.by_group(self._sample, self._stack, codes, range(1, count + 1), level)

    @property
    def importance_(self) -> pd.Series:
        """Per covariate, the variance of tau(x) that shuffling the covariate undoes.

        A covariate that only changes the prognosis scores near 0.
        """
        return importance(self._sample, self._learner, self._fitted.seed, self._n_threads)

    def _options(self, method: Method, sample: Sample, seed: int) -> ForestOptions:
        family = sample.outcome.family
        if method.gao and not family.has_arm_information:
            raise InputError(
                f"method {self.method!r} is defined for the families "
                f"{', '.join(families_with('has_arm_information'))}, not for {family.name}"
            )
        if self.test_scale and not family.has_free_variance:
            raise InputError(f"test_scale belongs to the normal family, not to {family.name}")
        tree = TreeOptions(
            scores=method.scores | (TEST_SCALE if self.test_scale else 0),
            n_candidates=math.isqrt(sample.x.shape[1]) + 20,
            min_arm=checks.check_integer(self.min_samples_arm, "min_samples_arm", 0),
        )
        return ForestOptions(
            tree=with_limits(tree, self.min_samples_leaf, self.max_features, self.max_depth),
            n_trees=checks.check_integer(self.n_estimators, "n_estimators", 1, MAX_TREES),
            honest=bool(self.honest),
            seed=seed,
        )

    @property
    def _n_threads(self) -> int:
        return thread_count(self.n_jobs)

    @property
    def _sample(self) -> Sample:
        return self._fitted.sample

    @property
    def _learner(self) -> Learner:
        return self.record_.local or self._stack

    @property
    def _stack(self) -> Stack:
        return self._fitted.stack

    def _reported(self, tau: Floats, status: Integers) -> Floats:
        """Effects on the caller's scale, with a warning if some are no plain estimates."""
        penalised, missing = (int(np.sum(status == s)) for s in (newton.PENALISED, newton.FAILED))
        if penalised or missing:
            warnings.warn(
                f"of {tau.size} effects, {penalised} are penalised and {missing} are missing: "
                "the rows that the forest finds similar lack an arm, or events in an arm",
                FitWarning,
                stacklevel=3,
            )
        return tau * self._sample.outcome.y_scale

    def _limits(
        self, x: Floats, tau: Floats, default: Floats, level: float
    ) -> tuple[Floats, Floats]:
        """The squared difference from the default estimate is added to the variance, as bias."""
        sample = self._sample
        variance = self._stack.variance(x, self._n_threads) * sample.outcome.y_scale**2
        error = np.sqrt(variance + (tau - default) ** 2)
        if self.diagnostics_["overall_fit_penalised"]:
            error = np.full(error.size, np.inf)
        margin = half_width(level, sample.n_clusters - 1) * error
        return tau - margin, tau + margin
