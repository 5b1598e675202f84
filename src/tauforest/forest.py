"""The public estimator. It checks its arguments and hands the work to the layers below."""

import math
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import ClassVar, Self

import pandas as pd

from tauforest import checks
from tauforest.checks import Column, Label, Seed, Table
from tauforest.core.layout import TEST_MU, TEST_SCALE, TEST_THRESHOLDS, TreeOptions
from tauforest.decisions.display import Display
from tauforest.decisions.doses import DoseQuestions
from tauforest.decisions.patients import PatientQuestions
from tauforest.decisions.population import PopulationQuestions
from tauforest.decisions.second_cohort import ValidationQuestions
from tauforest.decisions.tau import TauQuestions
from tauforest.errors import DataWarning, FitWarning, InputError
from tauforest.estimates.views import Names
from tauforest.families.registry import families_with
from tauforest.fit.fit import Fit
from tauforest.fit.fitting import fit_record
from tauforest.inference.missing import MissingOutcomes, read_with_gaps
from tauforest.inputs.covariates import DECISION_TIME, as_frame
from tauforest.inputs.history_arrays import has_times_of_start, read_histories
from tauforest.inputs.modifiers import read_modifiers
from tauforest.inputs.study import Study
from tauforest.inputs.target_trial import TargetTrial
from tauforest.learners.ensemble import (
    MAX_TREES,
    USUAL_TREES,
    ForestOptions,
    grower_for,
    with_limits,
)
from tauforest.learners.methods import METHODS, Method, Nuisances
from tauforest.learners.options import FitOptions
from tauforest.storage.archive import write_record
from tauforest.storage.records import ForestRecord, plain_settings
from tauforest.threads import thread_count
from tauforest.trials.study import emulated_study, refuse_with_a_trial


class ModelForest(
    TauQuestions,
    PopulationQuestions,
    PatientQuestions,
    DoseQuestions,
    ValidationQuestions,
    Display,
):
    """Model-based forest for tau(x), the treatment's effect on the linear predictor.

    In every family tau > 0 means that treatment shifts the outcome up, so that a hazard ratio is
    exp(-tau). Intervals, averages and tests rest on the calibrated method. With one of the
    paper's methods it is fitted too, when it is first needed.

    Its questions, from `predict` and `average_effect` to `absolute_effects` and `treatment_rule`,
    are inherited from the package `decisions`.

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
        The greatest depth of a tree.
    max_features : int, optional
        Variables tried in each node; by default floor(sqrt(p)) + 20.
    honest : bool
        Fill the leaves with rows that did not choose the splits.
    test_scale : bool
        Also split on the variance (normal family).
    ties : str
        "efron" or "breslow" (Cox).
    random_state : int, numpy generator or None
        One seed gives the same bits on one kind of processor.
    n_jobs : int
        Threads; -1 for all cores. Results do not depend on it.
    test_thresholds : bool
        Split on the score of every threshold, and not only on that of their common shift (ordinal
        family, at most 12 levels).

    Attributes
    ----------
    scale_ : EffectScale
        What tau means; `scale_.transform(tau)` is the named ratio or difference.
    contrasts_ : list
        The labels of the arms other than the control, in the order of `predict`'s columns.
    causes_ : list
        With competing risks, the causes, with the one of interest first.
    propensity_ : ndarray of shape (n,), or None if the method uses none
        With several arms it has a column for the control and for each of `contrasts_`. With a
        dose it is the expected dose.
    overlap_ : Overlap
        Which training rows have counterparts in the other arms.
    feature_names_in_ : ndarray of shape (p,)
        The columns that `fit` was given, with any that it left out.
    """

    # With scikit-learn's metadata routing, a search hands the treatment to `score` too.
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
        random_state: Seed = 0,
        n_jobs: int | None = 1,
        test_thresholds: bool = False,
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
        self.test_thresholds = test_thresholds

    def fit(
        self,
        X: Table,
        y: Table,
        treatment: Column | None = None,
        sample_weight: Column | None = None,
        propensity: Table | Mapping[Label, float] | None = None,
        offset: Table | None = None,
        groups: Column | None = None,
        exposure: Column | None = None,
        observed: Column | None = None,
        *,
        control: Label | None = None,
        dose: Column | None = None,
        cause: Label | None = None,
        trial: TargetTrial | None = None,
        strata: Column | None = None,
        modifiers: str | Sequence[str] | None = None,
    ) -> Self:
        """Fit the forest. Rows are matched by position.

        Parameters
        ----------
        X : data frame or array of shape (n, p)
            Covariates from before treatment. Text and categories are factors, and NaN is missing.
        y : array of shape (n,), or data frame
            The outcome. If censored, it has the columns `time` and `event`, or `lower` and
            `upper`, and perhaps `entry` and `cutoff`. Rows that are intervals of one patient's
            follow-up are joined, if `groups` or an id in X says whose they are.
        treatment : array of shape (n,)
            0/1, booleans, or yes/no. With `control`, any labels of up to 10 arms.
        sample_weight : array of shape (n,), optional
            Sampling weights: only their ratios matter.
        propensity : float or array of shape (n,), optional
            In place of the cross-fitted chance of treatment. With several arms, a chance for each:
            by label in a dict or data frame, or in the order of `propensity_`. With a dose, its
            expectation. The same chance for all rows declares a trial, whose arms must be alike.
        offset : array of shape (n,) or (n, 2), optional
            m(x), or eta0 and eta1, without log exposure, in place of the cross-fitted outcome
            model. A method ignores the nuisances that it does not use. Several arms need a column
            each, Gao's methods two, and a dose m(x).
        groups : array of shape (n,), optional
            Clusters, which folds, subsamples and standard errors keep whole. They are adjusted for
            too, if treatment varies within them.
        exposure : array of shape (n,), optional
            The time at risk behind a count, not logged.
        observed : array of shape (n,), optional
            False for rows whose outcome is missing; `y` is ignored there. The other rows are
            weighted to stand for them too, which assumes that outcomes are missing at random given
            X and the treatment. Without it, a missing outcome is refused.
        control : label, optional
            The arm with which the others are compared.
        dose : array of shape (n,), optional
            In place of `treatment`. tau is then the effect per unit.
        cause : label, optional
            For competing risks, the value of y's `event` that is of interest. 0 is censored, and
            any other value a competing cause.
        trial : TargetTrial, optional
            For treatment that starts during follow-up: the trial to emulate. `y` then also has
            the column `treatment_time`, in place of `treatment` and NaN for never. Or the rows are
            intervals, and `y` has `id` and `entry`. It may have `eligible`. The training rows
            are then those of `trials_`. docs/time-zero.md has the rest.
        strata : array of shape (n,), optional
            Those of a survey or a trial. They are adjusted for, and the standard errors of
            averages compare clusters, or else rows, within them.
        modifiers : list of str, optional
            Up to 10 covariates that were named in advance. All of X is adjusted for, but patients'
            effects, tests and rules are given these alone, and new rows need no others.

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
        if trial is not None or has_times_of_start(y):
            unsuited = {"propensity": propensity, "offset": offset, "exposure": exposure}
            unsuited |= {"strata": strata}
            refuse_with_a_trial(**unsuited, observed=observed, control=control, dose=dose)
            options = FitOptions(seed, thread_count(self.n_jobs), self.n_estimators / USUAL_TREES)
            data = read_histories(X, y, treatment, sample_weight, groups, cause)
            _, study = emulated_study(
                *data, trial or TargetTrial(), self.family, self.ties, options
            )
            names = Names.of(study, "event")
            return self._fit(study, None, list(as_frame(X)), None, None, seed, names, modifiers)
        study, missing = read_with_gaps(
            X,
            y,
            treatment,
            observed,
            seed,
            thread_count(self.n_jobs),
            propensity=propensity,
            family=self.family,
            link=self.link,
            sample_weight=sample_weight,
            groups=groups,
            exposure=exposure,
            ties=self.ties,
            control=control,
            dose=dose,
            cause=cause,
            strata=strata,
        )
        outcome = "event" if isinstance(y, pd.DataFrame) and "event" in y else _name(y)
        names = Names.of(study, outcome, _name(dose))
        self._fit(study, missing, list(as_frame(X)), propensity, offset, seed, names, modifiers)
        self._training_rows = X[[]] if isinstance(X, pd.DataFrame) else None
        return self

    def fit_study(
        self,
        study: Study,
        propensity: Table | Mapping[Label, float] | None = None,
        offset: Table | None = None,
        missing: MissingOutcomes | None = None,
        modifiers: Sequence[str] | None = None,
    ) -> Self:
        """`fit`, for data that have been checked under this forest's family and link."""
        seed = checks.seed(self.random_state)
        columns = study.encoding.names
        return self._fit(study, missing, columns, propensity, offset, seed, None, modifiers)

    def _fit(
        self,
        study: Study,
        missing: MissingOutcomes | None,
        columns_given: list[str],
        propensity: Table | Mapping[Label, float] | None,
        offset: Table | None,
        seed: int,
        names: Names | None,
        modifiers: str | Sequence[str] | None,
    ) -> Self:
        named = read_modifiers(modifiers, study.encoding)
        method = METHODS[checks.choice(self.method, "method", METHODS)]
        options, n_threads = self._options(method, study, seed), thread_count(self.n_jobs)
        if propensity is not None:
            propensity = study.treatment.read_propensity(propensity)
        if offset is not None:
            offset = study.treatment.read_offset(offset) / study.outcome.y_scale
        given, settings = Nuisances(propensity, offset), plain_settings(self.get_params(), seed)
        record = fit_record(
            method, study, missing, given, options, n_threads, settings, columns_given
        )
        if record.overlap.findings:
            warnings.warn(str(record.overlap), DataWarning, stacklevel=3)
        if record.diagnostics["overall_fit_penalised"]:
            warnings.warn(
                "the likelihood has no maximum, as when an arm has no events; "
                "the effects are penalised, and their size means little",
                FitWarning,
                stacklevel=3,
            )
        return self.restore(replace(record, names=names).with_modifiers(named))

    def restore(self, record: ForestRecord) -> Self:
        """Take on the fitted state in `record`, as `fit` and `tauforest.load` do."""
        study, dose = record.study, record.study.treatment.dose
        self.scale_, self.overlap_ = study.scale, record.overlap
        self.contrasts_ = [] if dose else study.treatment.labels[1:]
        outcomes = [study.outcome, *study.competing]
        self.causes_ = [outcome.label for outcome in outcomes if outcome.label is not None]
        expected = record.propensity
        self.propensity_ = None if expected is None else study.treatment.in_own_units(expected)
        self._note_columns(record.columns_given or record.study.encoding.names)
        self._state, self._training_rows, self._arm = Fit(record, 1), None, None
        return self

    @property
    def record_(self) -> ForestRecord:
        """All that has been fitted, as a model file holds it."""
        return self.fit_.as_record()

    @property
    def diagnostics_(self) -> dict[str, int]:
        """Counts of failed, unbounded and penalised fits."""
        return self.fit_.diagnostics

    @property
    def trials_(self) -> pd.DataFrame:
        """The training rows of an emulated trial, one for each patient and trial.

        `row` is the position in X that gave the covariates, and `treated` the arm. `weight` is the
        row's in the absolute effects: 0 without overlap, or if it cannot reach the horizon.
        """
        fit, followed = self.fit_, self.fit_.study.followed
        if followed is None:
            raise AttributeError("only the model of an emulated trial has trials_")
        weight = followed.sampling_weight * followed.stands_for * fit.adjustment.rows
        columns = {"row": followed.source, DECISION_TIME: followed.opened}
        return pd.DataFrame(columns | {"treated": fit.study.treatment.arm, "weight": weight})

    def of_cause(self, cause: Label) -> Self:
        """The same fit, with another of `causes_` as the one of interest. Nothing is refitted."""
        record = self.record_
        if (cause := checks.plain_label(cause)) not in self.causes_:
            raise InputError(f"cause must be one of {self.causes_}, not {cause!r}")
        other = type(self)(**self.get_params()).restore(record.of_cause(self.causes_.index(cause)))
        return other if self._arm is None else other.of_arm(self._arm)

    def of_outcome(self, number: int) -> Self:
        """The fit of a further outcome of `tauforest.analyze`: harms from 1, then controls."""
        fits = self.fit_.further
        further = fits[checks.check_integer(number, "number", 1, len(fits)) - 1].as_record()
        other = type(self)(**further.settings).set_params(n_jobs=self.n_jobs).restore(further)
        return other if self._arm is None else other.of_arm(self._arm)

    def save(self, path: str | Path) -> None:
        """Write the fitted model to `path`, for `tauforest.load`. It holds patient-level data."""
        write_record(self.record_, path)

    def _options(self, method: Method, study: Study, seed: int) -> ForestOptions:
        family = study.outcome.family
        if study.followed is not None and self.method != "calibrated":
            raise InputError(f"method {self.method!r} is defined for a treatment that is fixed")
        if method.gao and not family.has_arm_information:
            raise InputError(
                f"method {self.method!r} is defined for the families "
                f"{', '.join(families_with('has_arm_information'))}, not for {family.name}"
            )
        if method.gao and study.treatment.dose is not None:
            raise InputError(f"method {self.method!r} is defined for arms, not for a dose")
        if self.test_scale and not family.has_free_variance:
            raise InputError(f"test_scale belongs to the normal family, not to {family.name}")
        if self.test_thresholds and not method.scores & TEST_MU:
            raise InputError(
                f"test_thresholds cannot go with method {self.method!r}, which tests tau alone"
            )
        scores = method.scores | (TEST_SCALE if self.test_scale else 0)
        tree = TreeOptions(
            scores=scores | (TEST_THRESHOLDS if self.test_thresholds else 0),
            n_candidates=math.isqrt(study.x.shape[1]) + 20,
            min_arm=checks.check_integer(self.min_samples_arm, "min_samples_arm", 0),
        )
        grower_for(study.outcome, tree)  # to refuse before any nuisance is fitted
        return ForestOptions(
            tree=with_limits(tree, self.min_samples_leaf, self.max_features, self.max_depth),
            n_trees=checks.check_integer(self.n_estimators, "n_estimators", 1, MAX_TREES),
            honest=bool(self.honest),
            seed=seed,
        )


def _name(column: object) -> object:
    """A series' name, or None for an array or a data frame."""
    return None if isinstance(column, pd.DataFrame) else getattr(column, "name", None)
