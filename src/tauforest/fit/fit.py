"""A fitted forest's record, with the further models that questions need.

Each further model is fitted once, when it is first needed. The record itself never changes.
"""

import warnings
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from scipy import stats

from tauforest.checks import Floats, Integers
from tauforest.core import newton
from tauforest.errors import FitWarning, NotEstimable
from tauforest.families.distribution import Distribution
from tauforest.fit.fitting import fit_nuisances, overlap_of
from tauforest.inference.arm_scores import Adjustment, ArmScores
from tauforest.inference.comparison import Stacks
from tauforest.inference.departure import Departure
from tauforest.inference.dose import DoseResponse
from tauforest.inference.estimate import half_width
from tauforest.inference.measures import Measure
from tauforest.inference.other_folds import OtherFolds, without_rounding_error
from tauforest.inference.predictions import Predictions, Refit
from tauforest.inference.prognosis import Prognosis
from tauforest.inference.residuals import OutcomeModel, check_plainly_observed
from tauforest.inference.strength import Strength
from tauforest.inference.survival_errors import censoring_risk
from tauforest.inference.wald import Test
from tauforest.inputs.treatment import Pair
from tauforest.inputs.units import Scale, scales_of
from tauforest.learners.methods import METHODS, Nuisances
from tauforest.learners.problem import Learner
from tauforest.learners.stack import Stack
from tauforest.storage.records import ForestRecord


class Choice(NamedTuple):
    """Two treatments that a patient could get: a pair of arms, or the positions of two doses."""

    pair: Pair
    positions: tuple[float, float] = (0.0, 1.0)


class Fit:
    """Everything is on the internal scale.

    Where the encoded rows `x` may be None, that stands for the n training rows, each held out.
    """

    def __init__(self, record: ForestRecord, n_threads: int) -> None:
        self.record, self.n_threads = record, n_threads
        self.study, self.seed = record.study, record.options.seed
        self._competing = [Fit(other, n_threads) for other in record.competing]
        self._first_events = record.first_events and Fit(record.first_events, n_threads)
        self._further = [Fit(other, n_threads) for other in record.harms + record.negative_controls]
        self._other_folds = OtherFolds(self.study, record.options)
        self._ranks: dict[Pair, Floats] = {}
        self._strengths: dict[Pair, Strength] = {}
        self._later: dict[str, Any] = {}  # the fields of the record that have been fitted since

    @property
    def competing(self) -> list["Fit"]:
        """The models of any competing causes."""
        for other in self._competing:
            other.n_threads = self.n_threads
        return self._competing

    @property
    def further(self) -> list["Fit"]:
        """The models of any harms, and then of any negative controls."""
        for other in self._further:
            other.n_threads = self.n_threads
        return self._further

    @property
    def harms(self) -> list["Fit"]:
        """The first of those."""
        return self.further[: len(self.record.harms)]

    def each_cause(self) -> list["Fit"]:
        """This fit, and then the same with each competing cause as the one of interest."""
        for view in self._other_causes:
            view.n_threads = self.n_threads
        return [self, *self._other_causes]

    @cached_property
    def _other_causes(self) -> list["Fit"]:
        if not self.competing:
            return []
        for cause in [self, *self.competing]:  # what all views need is fitted once, and now
            _ = cause.stacks
        _ = self.absolute.censoring_risk
        record = self.as_record()
        return [Fit(record.of_cause(k + 1), self.n_threads) for k in range(len(self.competing))]

    def as_record(self) -> ForestRecord:
        """The record with all that has been fitted since, so that a model file holds that too."""
        return replace(
            self.record,
            competing=[other.as_record() for other in self._competing],
            first_events=self._first_events.as_record() if self._first_events else None,
            harms=[harm.as_record() for harm in self.harms],
            **self._later,
        )

    @property
    def absolute(self) -> "Fit":
        """The fit for answers on the outcome's own scale: where events recur, the first's."""
        fitted = self._first_events or self
        fitted.n_threads = self.n_threads
        return fitted

    @cached_property
    def scales(self) -> list[Scale]:
        """What is usual for each covariate, to judge new patients' units and codes by."""
        return scales_of(self.study.encoding, self.study.x)

    @cached_property
    def stacks(self) -> Stacks:
        """The calibrated model. After a paper's method it is fitted now, with its own nuisances."""
        study, record, method = self.study, self.record, METHODS["calibrated"]
        if not record.stacks:
            given, options = Nuisances(record.propensity, record.eta_by_arm), record.options
            given = given._replace(**dict.fromkeys(record.single_split))
            nuisances = fit_nuisances(
                method, study, record.missing, given, self.seed, self.n_threads, options.effort
            )
            problems = method.problems(study, nuisances, options, self.n_threads)
            self._later["stacks"] = [Stack.fit(problem) for problem in problems]
        return Stacks(study, self._later.get("stacks", record.stacks))

    @property
    def learners(self) -> Sequence[Learner]:
        """The chosen method's model of each arm's effect."""
        return self.record.forests or self.stacks.members

    @cached_property
    def prognosis(self) -> Prognosis:
        """The model of new patients' prognosis."""
        record = self.record
        self._later["prognosis"] = record.prognosis or Prognosis.fit(
            self.stacks, record.options, self.n_threads, record.of_format_1
        )
        return self._later["prognosis"]

    @cached_property
    def censoring_risk(self) -> Floats | None:
        """(n,), for times. Raises NotEstimable if the outcome has no doubly robust scores."""
        check_plainly_observed(self.study)
        if self.record.censoring_risk is None:
            self._later["censoring_risk"] = censoring_risk(self.study, self.seed, self.n_threads)
        return self._later.get("censoring_risk", self.record.censoring_risk)

    @property
    def diagnostics(self) -> dict[str, int]:
        """Counts of failed, unbounded and penalised fits, with those of any held-out effects."""
        return self._later.get("diagnostics", self.record.diagnostics)

    @cached_property
    def adjustment(self) -> Adjustment:
        """What the doubly robust scores are made from. Raises NotEstimable if there are none."""
        study, record = self.study, self.record
        self.refuse_dose()
        risk, chances, overlap = self.censoring_risk, self.stacks.chances, record.overlap
        if record.propensity is None or "propensity" in record.single_split:  # not the stack's
            overlap = overlap_of(study, record.missing, chances)
        etas = [cause.stacks.eta_by_arm for cause in [self, *self.competing]]
        model = OutcomeModel(study, etas, study.treatment.arm, risk)
        return Adjustment(model, record.missing, chances, overlap.supported)

    def scores(self, measures: list[Measure], pair: Pair) -> Iterator[ArmScores]:
        """A pair's doubly robust scores on each measure, for all rows with overlap."""
        return (scores.of_arms(pair) for scores in self.absolute.adjustment.scores(measures))

    def refuse_dose(self) -> None:
        """Raises NotEstimable unless the treatment has arms."""
        if self.study.treatment.dose is not None:
            raise NotEstimable(
                "absolute effects by group, rules, rankings and validation need arms, not a dose. "
                "Use dose_response and predict_difference, or cut the dose into arms"
            )

    def refuse_arms(self) -> None:
        """Raises NotEstimable unless the treatment is a dose."""
        if self.study.treatment.dose is None:
            raise NotEstimable("this model was fitted to arms, and not to a dose=")

    @cached_property
    def dose_response(self) -> DoseResponse:
        """The model that is curved in the dose. Raises NotEstimable if there is no dose."""
        self.refuse_arms()
        causes = [cause.stacks for cause in [self, *self.competing]]
        return DoseResponse.fit(causes, self.seed, self.n_threads)

    def linearity(self) -> Test:
        """The test that a dose acts in a straight line."""
        return self.dose_response.linearity()

    def ranks(self, pair: Pair) -> Floats:
        """(n,): each row's rank in (0, 1) by the tau that other folds predict."""
        if pair not in self._ranks:
            comparison = self.stacks.comparison(pair, common=False)
            self._ranks[pair] = self._other_folds.effect_ranks(comparison, pair, self.n_threads)
        return self._ranks[pair]

    def eta_from_other_folds(self, contrasts: Floats) -> Floats:
        """(n,): `stacks.eta`, dealt out again in the order in which other folds rank the rows.

        Unlike the held-out values themselves, these may be sorted and then judged by the outcomes.
        """
        ranks = self._other_folds.outcome_ranks(contrasts, self.n_threads)
        return quantiles(self.stacks.eta(contrasts)[self.study.used], ranks)

    def baseline_from_other_folds(self, measure: Measure, arm: int) -> Floats:
        """(n,): values that rise with the outcome in this arm, or with the risk of its event."""
        contrasts = np.eye(len(self.study.treatment.labels))[arm, 1:]
        etas = [cause.eta_from_other_folds(contrasts) for cause in [self, *self.competing]]
        if measure.is_incidence:
            return without_rounding_error(measure.predicted(self.adjustment.outcome.models, etas))
        return -etas[0] if self.study.outcome.is_time else etas[0]

    def strength(self, pair: Pair) -> Strength:
        """How much each covariate explains."""
        if pair not in self._strengths:
            self._strengths[pair] = Strength.measure(self.stacks.comparison(pair), self.seed)
        return self._strengths[pair]

    def effects(self, x: Floats | None) -> Floats:
        """(m, arms - 1): the chosen method's tau, with a warning if some are no plain estimates."""
        if x is None:
            return self._held_out_effects
        return _announced([each.effects(x, None, self.n_threads) for each in self.learners])[0]

    def margins(self, x: Floats | None, tau: Floats, level: float) -> Floats:
        """Half widths of the intervals about `effects(x)`, which are `tau`.

        The squared difference from the default estimate is added to the variance, as bias.
        """
        stacks, default = self.stacks.members, tau
        if self.record.forests and x is None:
            default = self.stacks.tau
        elif self.record.forests and x is not None:
            default = np.column_stack([stack.predict(x, None, self.n_threads) for stack in stacks])
        rows = self.study.x if x is None else x
        variance = np.column_stack([stack.variance(rows, self.n_threads) for stack in stacks])
        if self.record.diagnostics["overall_fit_penalised"]:
            variance[:, self._unbounded] = np.inf
        return self._half_width(level) * np.sqrt(variance + np.nan_to_num(tau - default) ** 2)

    def predictions(
        self, x: Floats | None, choice: Choice, level: float | None = None
    ) -> Predictions:
        """By the chosen method. With a confidence `level`, they have margins."""
        departure = self._departure()
        tau = self.effects(x)
        competing = [other.predictions(x, choice, level) for other in self.competing]
        predictions = self._predictions(x, tau, choice, competing)
        rows = self.study.x if x is None else x
        half = 0.0 if level is None else self._half_width(level)
        if level is not None:
            variance, margins = self.prognosis.variance(rows), self.margins(x, tau, level)
            if self.record.recalibration is not None:  # which has its own error of the level
                of_constant = np.array([stack.of_constant for stack in self.stacks.members])
                margins = np.sqrt((margins**2 - half**2 * of_constant).clip(0))
            predictions = replace(
                predictions,
                tau_margin=margin_of(choice.pair, margins),
                prognosis_margin=half * np.sqrt(variance),
            )
        predictions = self._refitted(predictions, tau, choice.pair, half)
        if departure is None:
            return predictions
        return departure.added_to(predictions, rows, np.array(choice.positions), half)

    def calibrated_predictions(self, pair: Pair) -> Predictions:
        """For the training rows, by the calibrated method."""
        competing = [other.calibrated_predictions(pair) for other in self.competing]
        return self._predictions(None, self.stacks.tau, Choice(pair), competing)

    def differences_from_other_folds(self, measure: Measure, pair: Pair) -> tuple[Floats, float]:
        """Predicted differences that can be judged on the training rows, and a factor on variances.

        Each row gets the fitted tau and prognosis that match its ranks by other folds, and the mean
        tau of any competing cause. Folds that rank one another can double the variance of a sum
        along those ranks, and so can a recalibration, which has seen all rows. The part of the
        order that the prognosis alone gives is free of that.
        """
        alike, tau = self._with_one_effect(pair), pair.of(self.stacks.tau)
        ranked = self._with_one_effect(pair, refitted=True)
        ranked = replace(ranked, tau=quantiles(tau[self.study.used], self.ranks(pair)))
        varying, constant = (without_rounding_error(p.difference(measure)) for p in (ranked, alike))
        if np.ptp(constant) == 0:
            return varying, 2.0
        return varying, 2.0 - max(stats.spearmanr(varying, constant).statistic, 0.0) ** 2

    def _with_one_effect(self, pair: Pair, refitted: bool = False) -> Predictions:
        """For the training rows: each cause's mean tau, and its prognosis from other folds."""
        competing = [other._with_one_effect(pair, refitted) for other in self.competing]
        tau = np.tile(self.stacks.tau[self.study.used].mean(axis=0), (self.study.n, 1))
        plain = self._predictions(None, tau, Choice(pair), competing)
        plain = replace(plain, prognosis=self.eta_from_other_folds(self._anchor(pair)))
        return self._refitted(plain, tau, pair, 0.0) if refitted else plain

    def _refitted(self, plain: Predictions, tau: Floats, pair: Pair, half: float) -> Predictions:
        """With any recalibration. `tau` is each arm's, (m, arms - 1)."""
        if self.record.recalibration is None:
            return plain
        beside = np.pad(tau, ((0, 0), (1, 0))).T - tau @ self._anchor(pair)
        return replace(plain, refit=Refit(self.record.recalibration, pair, beside, half))

    def _anchor(self, pair: Pair) -> Floats:
        """(arms - 1,): the contrasts at a point between the two arms, by their shares."""
        share = self.study.of_pair(pair).share_treated
        arms = np.eye(len(self.study.treatment.labels))[list(pair)]
        return (np.array([1 - share, share]) @ arms)[1:]

    def _predictions(
        self, x: Floats | None, tau: Floats, choice: Choice, competing: list[Predictions]
    ) -> Predictions:
        study, (pair, (first, second)) = self.study, choice
        share, anchor = study.of_pair(pair).share_treated, self._anchor(pair)
        if x is None:
            model, prognosis = self._held_out_model, self.stacks.eta(anchor)
        else:
            model = self._model
            prognosis = self.prognosis.predict(x) + tau @ (anchor - study.shares)
        positions = first - share, second - share
        return Predictions(model, prognosis, pair.of(tau), positions, competing)

    def _departure(self) -> Departure | None:
        """Of a dose's response from a straight line. All causes' are sought at once."""
        is_known = self.record.has_sought_departure or "departure" in self._later
        if self.study.treatment.dose is not None and not is_known:
            for position, cause in enumerate([self, *self.competing]):
                cause._later |= {"departure": None, "has_sought_departure": True}
                with suppress(NotEstimable):  # two doses or few events show nothing but a line
                    departure = Departure.find(self.dose_response, position, self.seed)
                    cause._later["departure"] = departure
        return self._later.get("departure", self.record.departure)

    def _half_width(self, level: float) -> float:
        return half_width(level, self.study.n_clusters - 1)

    @property
    def _unbounded(self) -> list[bool]:
        """Per arm: had the likelihood of one effect for all no maximum?"""
        pairs = zip(self.learners, self.stacks.members, strict=True)
        return [learner.penalised or stack.penalised for learner, stack in pairs]

    @cached_property
    def _held_out_effects(self) -> Floats:
        found = [each.held_out_effects(self.study.x, self.n_threads) for each in self.learners]
        tau, penalised, missing = _announced(found)
        counts = {"penalised_oob_effects": penalised, "missing_oob_effects": missing}
        self._later["diagnostics"] = self.record.diagnostics | counts
        return tau

    @cached_property
    def _model(self) -> Distribution:
        return self._distribution(self.prognosis.eta)

    @cached_property
    def _held_out_model(self) -> Distribution:
        return self._distribution(self.stacks.own_eta)

    def _distribution(self, eta: Floats) -> Distribution:
        outcome = self.study.outcome
        return outcome.family.distribution(outcome, self.study.weight, eta)


def margin_of(pair: Pair, margins: Floats) -> Floats:
    """(m,): a pair's half width, from each arm's against the control.

    Two arms' errors share the control's, so to take them as independent errs on the wide side.
    """
    return np.sqrt(sum(margins[:, k - 1] ** 2 for k in pair if k))


def quantiles(values: Floats, shares: Floats) -> Floats:
    """`np.quantile`, whose own time grows with the square of the number of shares."""
    ordered, (part, whole) = np.sort(values), np.modf(shares * (values.size - 1))
    low, high = (ordered.take(whole.astype(int) + step, mode="clip") for step in (0, 1))
    return np.where(part < 0.5, low + (high - low) * part, high - (high - low) * (1 - part))


def _announced(found: list[tuple[Floats, Integers]]) -> tuple[Floats, int, int]:
    """The learners' effects as columns, and how many are penalised and missing."""
    tau, status = map(np.column_stack, zip(*found, strict=True))
    penalised, missing = (int(np.sum(status == s)) for s in (newton.PENALISED, newton.FAILED))
    if penalised or missing:
        warnings.warn(
            f"of {tau.size} effects, {penalised} are penalised and {missing} are missing: "
            "the rows that the forest finds similar lack an arm, or events in an arm",
            FitWarning,
            stacklevel=4,
        )
    return tau, penalised, missing
