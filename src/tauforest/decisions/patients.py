"""`ModelForest`'s questions about single patients' outcomes, and about whom to treat."""

import warnings
from abc import ABC, abstractmethod
from typing import Any

import numpy as np
import pandas as pd

from tauforest import checks
from tauforest.checks import Floats
from tauforest.decisions import validation
from tauforest.decisions.population import PopulationQuestions
from tauforest.decisions.ranking import Ranking, judge_ranking
from tauforest.decisions.rule import SIGNS, Goal, TreatmentRule
from tauforest.decisions.validation import Validation
from tauforest.errors import DataWarning, InputError, NotEstimable
from tauforest.inference.absolute import MOST_GROUPS
from tauforest.inference.estimate import half_width
from tauforest.inference.measures import Measure, choose_measure
from tauforest.inference.missing import MissingOutcomes, read_with_gaps, whole_cohort
from tauforest.inference.outcomes import Predictions
from tauforest.inputs.covariates import as_frame
from tauforest.inputs.sample import Sample
from tauforest.inputs.screening import named_like_patient


class PatientQuestions(PopulationQuestions, ABC):
    """Answers that turn an estimator's tau(x) into outcomes and decisions."""

    ties: str

    @abstractmethod
    def predict(self, X: Any) -> Floats:
        """tau(x) for new rows."""

    @abstractmethod
    def predict_interval(self, X: Any, level: float = 0.95) -> tuple[Floats, Floats]:
        """Limits that are centred on `predict`."""

    @abstractmethod
    def oob_interval(self, level: float = 0.95) -> tuple[Floats, Floats]:
        """Limits that are centred on `oob_effect_`."""

    @property
    @abstractmethod
    def oob_effect_(self) -> Floats:
        """tau(x) for the training rows."""

    def predict_outcomes(self, X: Any, times: Any = None) -> tuple[pd.DataFrame, pd.DataFrame]:
        """Each row's outcome without and with treatment, whose contrast is `predict(X)`.

        Parameters
        ----------
        X : data frame or array of shape (m, p)
        times : array, optional
            The times of a survival curve; by default the quartiles of follow-up.

        Returns
        -------
        control, treated : DataFrames with m rows
            The columns are the mean, the risk, the categories or the times.
        """
        if times is not None:
            times = checks.numbers(np.atleast_1d(times), "times")
        predictions = self._predictions(X)
        control, treated = (predictions.model.table(predictions.eta(arm), times) for arm in (0, 1))
        return _indexed_as(X, control), _indexed_as(X, treated)

    def predict_difference(
        self, X: Any, horizon: float | None = None, level: float = 0.95, *, at_least: Any = None
    ) -> pd.DataFrame:
        """Each new row's outcome under both arms, and the difference with pointwise limits.

        Parameters
        ----------
        X : data frame or array of shape (m, p)
        horizon : float, optional
            The time for survival; by default that to which a fifth of each arm is followed.
        level : float
            The confidence level.
        at_least : optional
            For an ordinal outcome, the level whose share, with those above it, is compared. By
            default the one that splits the training rows most evenly.

        Returns
        -------
        DataFrame with m rows
            `control`, `treated`, and treated less control as `estimate`, `lower` and `upper`.
            `columns.name` is the measure, such as "survival at 60".
        """
        sample = self._fitted.sample
        measure, limits = choose_measure(sample, horizon, at_least), self.predict_interval(X, level)
        x = sample.encoding.encode(X)
        return _indexed_as(X, self._differences(x, self._predictions(X), limits, measure, level))

    def oob_difference(
        self, horizon: float | None = None, level: float = 0.95, *, at_least: Any = None
    ) -> pd.DataFrame:
        """`predict_difference` for the n training rows, each from models that left it out."""
        fitted, sample = self._fitted, self._fitted.sample
        measure, limits = choose_measure(sample, horizon, at_least), self.oob_interval(level)
        predictions = fitted.held_out_predictions(self.oob_effect_ / sample.outcome.y_scale)
        return self._differences(sample.x, predictions, limits, measure, level)

    def treatment_rule(
        self,
        better: str,
        min_benefit: float = 0.0,
        horizon: float | None = None,
        max_depth: int = 2,
        level: float = 0.95,
        *,
        columns: Any = None,
        at_least: Any = None,
    ) -> TreatmentRule:
        """Whom to treat: the best small tree, if it beats both treating all and treating none.

        Parameters
        ----------
        better : "higher" or "lower"
            Which way the outcome is good, in the sense of tau. For the time to a bad event, longer
            is better: "higher". For a bad event coded 1, it is "lower".
        min_benefit : float
            The smallest benefit that is worth the treatment, on the outcome's scale.
        horizon, level, at_least
            As for `predict_difference`.
        max_depth : 1 or 2
            The most questions that the rule asks about one patient.
        columns : list of str, optional
            The covariates that it may ask about; by default all.

        Returns
        -------
        TreatmentRule
            It prints as sentences, and has `predict(X)` and `value`.
        """
        goal, depth = Goal(better, min_benefit), checks.check_integer(max_depth, "max_depth", 1, 2)
        fitted, sample = self._fitted, self._fitted.sample
        scores = fitted.adjustment.scores_of(choose_measure(sample, horizon, at_least))
        fold = sample.folds(fitted.seed)
        return TreatmentRule.find(
            sample.encoding, sample.x, scores, fold, goal, depth, columns, level
        )

    def ranking(
        self,
        better: str | None = None,
        horizon: float | None = None,
        n_groups: int = 4,
        level: float = 0.95,
        *,
        at_least: Any = None,
    ) -> Ranking:
        """Does ranking patients by predicted benefit work? Judged on held-out folds.

        Parameters
        ----------
        better : "higher" or "lower", optional
            As for `treatment_rule`. Without it, the largest differences come first.
        horizon, level, at_least
            As for `predict_difference`.
        n_groups : int
            For predicted against observed benefit.

        Returns
        -------
        Ranking
            The targeting `curve`, `autoc`, `qini`, `calibration_slope` and `groups`.
        """
        fitted, count = self._fitted, _checked_groups(better, n_groups)
        measure = choose_measure(fitted.sample, horizon, at_least)
        scores = fitted.adjustment.scores_of(measure)
        predicted, inflation = fitted.differences_from_other_folds(measure)
        return judge_ranking(scores, predicted, better, count, level, fitted.ranks, inflation)

    def validate(
        self,
        X: Any,
        y: Any,
        treatment: Any,
        horizon: float | None = None,
        *,
        better: str | None = None,
        rule: TreatmentRule | None = None,
        n_groups: int = 4,
        level: float = 0.95,
        at_least: Any = None,
        sample_weight: Any = None,
        propensity: Any = None,
        groups: Any = None,
        exposure: Any = None,
        observed: Any = None,
    ) -> Validation:
        """Judge the model on a second cohort, whose own nuisances are cross-fitted.

        Parameters
        ----------
        X, y, treatment, sample_weight, propensity, groups, exposure, observed
            The second cohort, as for `fit`. Only the model's own covariates are used.
        horizon, level, at_least
            As for `predict_difference`. The default horizon suits both cohorts.
        better, n_groups
            As for `ranking`.
        rule : TreatmentRule, optional
            A rule to value in this cohort. It supplies the defaults of `better`, `horizon` and
            `at_least`.

        Returns
        -------
        Validation
            Case mix, calibration of risk and of benefit, the ranking, and the rule's value.
        """
        if rule is not None:
            if not isinstance(rule, TreatmentRule):
                raise InputError(f"rule must come from treatment_rule, not be {rule!r}")
            better = rule.goal.better if better is None else better
            horizon = rule.measure.horizon if horizon is None else horizon
            at_least = rule.measure.at_least if at_least is None else at_least
        checks.same_order(X=X, propensity=propensity)
        fitted, count = self._fitted, _checked_groups(better, n_groups)
        first, x = fitted.sample, fitted.sample.encoding.encode(X)
        second, missing = self._second_cohort(
            X, y, treatment, observed, sample_weight=sample_weight, groups=groups, exposure=exposure
        )
        ours, theirs = validation.shared_measure(first, second, horizon, at_least)
        if propensity is not None:
            propensity = checks.propensities(propensity, second.n)
        predicted = self._predictions(X).by_arm(ours)
        if unknown := np.isnan(predicted).any(axis=1).sum():
            raise NotEstimable(f"the model has no estimate for {unknown} of these patients")
        adjustment, overlap = validation.own_adjustment(
            second, missing, propensity, fitted.seed, fitted.n_threads
        )
        if overlap.findings:
            warnings.warn(str(overlap), DataWarning, stacklevel=2)
        case_mix = validation.case_mix(
            whole_cohort(first, fitted.record.missing), x, whole_cohort(second, missing).weight
        )
        scores, arms = adjustment.scores_of(theirs), None if rule is None else rule.predict(X)
        return validation.judge_model(
            scores, predicted, arms, case_mix, overlap, better, count, level
        )

    def _second_cohort(
        self, X: Any, y: Any, treatment: Any, observed: Any, **more: Any
    ) -> tuple[Sample, MissingOutcomes | None]:
        """Other patients under the fitted model's family, with its covariates alone."""
        fitted = self._fitted
        family, names = fitted.sample.outcome.family, fitted.sample.encoding.names
        if isinstance(X := checks.as_pandas(X), pd.DataFrame):  # an id shows repeated patients
            X = as_frame(X)
            X = X[[name for name in X if name in names or named_like_patient(name)]]
        model = {"family": family.name, "link": family.link, "ties": self.ties}
        return read_with_gaps(
            X, y, treatment, observed, fitted.seed, fitted.n_threads, **model, **more
        )

    def _predictions(self, X: Any) -> Predictions:
        fitted, sample = self._fitted, self._fitted.sample
        tau = self.predict(X) / sample.outcome.y_scale
        return fitted.predictions(sample.encoding.encode(X), tau)

    def _differences(
        self,
        x: Floats,
        predictions: Predictions,
        limits: tuple[Floats, Floats],
        measure: Measure,
        level: float,
    ) -> pd.DataFrame:
        fitted, sample = self._fitted, self._fitted.sample
        tau_margin = (limits[1] - limits[0]) / 2 / sample.outcome.y_scale
        error = np.sqrt(fitted.prognosis.variance(x))
        margin = half_width(level, sample.n_clusters - 1) * error
        return predictions.table(measure, tau_margin, margin)


def _checked_groups(better: str | None, n_groups: int) -> int:
    if better is not None:
        checks.choice(better, "better", SIGNS)
    return checks.check_integer(n_groups, "n_groups", 2, MOST_GROUPS)


def _indexed_as(X: Any, table: pd.DataFrame) -> pd.DataFrame:
    return table.set_axis(X.index) if isinstance(X, pd.DataFrame) else table
