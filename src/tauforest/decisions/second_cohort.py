"""`ModelForest`'s validation in a second cohort."""

import warnings
from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import pandas as pd

from tauforest import checks
from tauforest.checks import Column, Label, Table
from tauforest.decisions import validation
from tauforest.decisions.outcome_units import why_other_outcome
from tauforest.decisions.questions import Questions
from tauforest.decisions.ranking import checked_groups
from tauforest.decisions.rule import TreatmentRule, rule_value
from tauforest.errors import DataWarning, InputError, NotEstimable
from tauforest.estimates import absolute
from tauforest.estimates.table import Estimates
from tauforest.fit.fit import Choice
from tauforest.fit.fitting import until_first_events
from tauforest.fit.modifiers import by_patient
from tauforest.fit.overview import tau_of
from tauforest.inference.missing import MissingOutcomes, whole_cohort
from tauforest.inputs.covariates import as_frame
from tauforest.inputs.history_arrays import read_histories
from tauforest.inputs.study import Study
from tauforest.inputs.treatment import Pair
from tauforest.inputs.units import refuse
from tauforest.trials.study import emulated_study, refuse_with_a_trial


class ValidationQuestions(Questions):
    """Answers that need other patients' outcomes."""

    def validate(
        self,
        X: Table,
        y: Table,
        treatment: Column | None = None,
        horizon: float | None = None,
        *,
        better: str | None = None,
        rule: TreatmentRule | None = None,
        n_groups: int = 4,
        level: float = 0.95,
        at_least: Label | None = None,
        sample_weight: Column | None = None,
        propensity: Table | Mapping[Label, float] | None = None,
        groups: Column | None = None,
        exposure: Column | None = None,
        observed: Column | None = None,
        arm: Label | None = None,
        versus: Label | None = None,
    ) -> validation.Validation | dict[Label, validation.Validation]:
        """Judge the model on a second cohort, whose own nuisances are cross-fit.

        Parameters
        ----------
        X, y, treatment, sample_weight, propensity, groups, exposure, observed
            The second cohort, as for `fit`. Only the model's own covariates are used. If the model
            is of an emulated trial, the same trial is emulated in this cohort.
        horizon, level, at_least, arm, versus
            As for `predict_difference`. The default horizon suits both cohorts.
        better, n_groups
            As for `ranking`.
        rule : TreatmentRule, optional
            A rule to value in this cohort. It supplies the defaults of `better`, `horizon` and
            `at_least`.

        Returns
        -------
        Validation
            Case mix, calibration of risk and of benefit, the ranking, and the rule's value. With
            several arms and no `arm`, a dict with one for each of `contrasts_`.
        """
        checks.same_order(X=X, propensity=propensity)
        self.fit_.refuse_dose()
        if self._study.followed is not None:
            refuse_with_a_trial(propensity=propensity, exposure=exposure, observed=observed)
            X, second = self._second_trial(X, y, treatment, sample_weight, groups)
            missing = None
        else:
            self._new_rows(X)  # which names other units before anything else is found
            more = {"sample_weight": sample_weight, "groups": groups, "exposure": exposure}
            second, missing = until_first_events(
                *self._second_cohort(X, y, treatment, observed, **more)
            )
        return self.validate_study(
            X,
            second,
            missing,
            propensity,
            horizon=horizon,
            better=better,
            rule=rule,
            n_groups=n_groups,
            level=level,
            at_least=at_least,
            arm=arm,
            versus=versus,
        )

    def validate_study(
        self,
        X: Table,
        second: Study,
        missing: MissingOutcomes | None = None,
        propensity: Table | Mapping[Label, float] | None = None,
        *,
        horizon: float | None = None,
        better: str | None = None,
        rule: TreatmentRule | None = None,
        n_groups: int = 4,
        level: float = 0.95,
        at_least: Label | None = None,
        arm: Label | None = None,
        versus: Label | None = None,
    ) -> validation.Validation | dict[Label, validation.Validation]:
        """`validate`, for a `second` study that has been checked, and whose covariates are X."""
        if rule is not None:
            if not isinstance(rule, TreatmentRule):
                raise InputError(f"rule must come from treatment_rule, not be {rule!r}")
            better = rule.goal.better if better is None else better
            horizon = rule.measure.horizon if horizon is None else horizon
            at_least = rule.measure.at_least if at_least is None else at_least
        fit, count, pairs = (
            self.fit_.absolute,
            checked_groups(better, n_groups),
            self._pairs(arm, versus),
        )
        first, x = fit.study, self._new_rows(X)
        outcome = first.outcome
        name = "time" if outcome.is_time else "exposure" if outcome.family.is_count else "y"
        refuse({name: why_other_outcome(fit, x, second.outcome)}, X)
        ours, theirs = validation.shared_measure(first, second, horizon, at_least)
        if propensity is not None:
            propensity = second.treatment.read_propensity(propensity)
        predicted = [by_patient(fit).predictions(x, Choice(pair)).by_arm(ours) for pair in pairs]
        if unknown := np.isnan(predicted).any(axis=(0, 2)).sum():
            raise NotEstimable(f"the model has no estimate for {unknown} of these patients")
        adjustment, overlap = validation.own_adjustment(
            second, missing, propensity, fit.seed, fit.n_threads
        )
        if overlap.findings:
            warnings.warn(str(overlap), DataWarning, stacklevel=3)
        case_mix = validation.case_mix(
            whole_cohort(first, fit.record.missing), x, whole_cohort(second, missing).weight
        )
        scores, labels = adjustment.scores_of(theirs), first.treatment.labels
        value = None if rule is None else rule_value(scores, rule.arms(X), labels, level)
        found = {
            labels[pair.arm]: validation.judge_model(
                scores.of_arms(pair), pair, outcomes, value, case_mix, overlap, better, count, level
            )
            for pair, outcomes in zip(pairs, predicted, strict=True)
        }
        table = Estimates.joined(
            absolute.difference(scores.of_arms(pair), tau_of(pair).but(measure=theirs), level)
            for pair in Pair.among(len(labels))
        )
        found = {arm: replace(own, table=table | own.table) for arm, own in found.items()}
        return found if len(found) > 1 else found[labels[pairs[0].arm]]

    def _second_trial(
        self,
        X: Table,
        y: Table,
        treatment: Column | None,
        weight: Column | None,
        groups: Column | None,
    ) -> tuple[pd.DataFrame, Study]:
        """Other patients' histories under the model's protocol: the trials' covariates, and all."""
        fit, first = self.fit_, self._study
        assert first.followed is not None
        own = [name for name in first.encoding.names if name not in first.encoding.optional]
        self._new_rows(X)  # which refuses other units
        X = as_frame(X)[own] if isinstance(X := checks.as_pandas(X), pd.DataFrame) else X
        data = read_histories(X, y, treatment, weight, groups, first.outcome.label)
        options = fit.record.options.for_models(fit.n_threads)
        return emulated_study(*data, first.followed.emulation.trial, "cox", self.ties, options)
