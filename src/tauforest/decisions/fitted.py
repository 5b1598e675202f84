"""A fitted forest's record, with the further models that questions need.

Each further model is fitted once, when it is first needed, and kept in the record.
"""

from functools import cached_property

import numpy as np
from scipy import stats

from tauforest.checks import Floats
from tauforest.decisions.ranking import without_rounding_error
from tauforest.families.distribution import Distribution
from tauforest.inference.arm_scores import Adjustment, check_plainly_observed
from tauforest.inference.effects import benefit_ranks
from tauforest.inference.measures import Measure
from tauforest.inference.missing import MissingOutcomes, whole_cohort
from tauforest.inference.outcomes import Predictions, Prognosis, held_out_eta
from tauforest.inference.strength import Strength
from tauforest.inference.survival_errors import censoring_risk
from tauforest.inputs.overlap import Overlap, find_overlap
from tauforest.inputs.sample import Sample
from tauforest.learners.methods import METHODS, Method, Nuisances, complete_nuisances
from tauforest.learners.nuisances import cross_fit_propensity
from tauforest.learners.problem import Problem
from tauforest.learners.stack import Stack
from tauforest.storage.records import ForestRecord


def fit_nuisances(
    method: Method,
    sample: Sample,
    missing: MissingOutcomes | None,
    given: Nuisances,
    seed: int,
    n_threads: int,
    effort: float = 1.0,
) -> Nuisances:
    """`complete_nuisances`, where rows without an outcome also inform the propensity."""
    if missing is not None and method.centred and given.propensity is None:
        propensity = cross_fit_propensity(
            whole_cohort(sample, missing), seed, n_threads, method.stacks_nuisances, effort
        )
        given = given._replace(propensity=propensity)
    return complete_nuisances(method, sample, *given, seed, n_threads, effort)


def overlap_of(
    sample: Sample, missing: MissingOutcomes | None, propensity: Floats | None
) -> Overlap:
    """Which rows have counterparts in the other arm, whether or not they have an outcome."""
    cohort = whole_cohort(sample, missing)
    return find_overlap(
        cohort.encoding.variables(cohort.x), cohort.treated, propensity, cohort.weight
    )


class Fitted:
    """Everything is on the internal scale. Per-row arrays are of the n training rows."""

    def __init__(self, record: ForestRecord, n_threads: int) -> None:
        self.record, self.n_threads = record, n_threads
        self.sample, self.seed = record.sample, record.options.seed

    @property
    def stack(self) -> Stack:
        """The calibrated model. After a paper's method it is fitted now, with its own nuisances."""
        sample, record, method = self.sample, self.record, METHODS["calibrated"]
        if record.stack is None:
            given = Nuisances(record.propensity, record.eta_by_arm)
            given = given._replace(**dict.fromkeys(record.single_split))
            nuisances = fit_nuisances(
                method,
                sample,
                record.missing,
                given,
                self.seed,
                self.n_threads,
                record.options.effort,
            )
            columns = method.columns(sample, *nuisances)
            record.stack = Stack.fit(Problem(sample, *columns, record.options, self.n_threads))
        return record.stack

    @property
    def prognosis(self) -> Prognosis:
        """The model of new patients' prognosis."""
        record = self.record
        if record.prognosis is None:
            record.prognosis = Prognosis.fit(
                self.sample, self.stack, record.options, self.n_threads, record.of_format_1
            )
        return record.prognosis

    @cached_property
    def adjustment(self) -> Adjustment:
        """What the doubly robust scores are made from. Raises NotEstimable if there are none."""
        sample, record = self.sample, self.record
        check_plainly_observed(sample)
        if sample.outcome.is_time and record.censoring_risk is None:
            record.censoring_risk = censoring_risk(sample, self.seed, self.n_threads)
        chance, overlap = sample.treated - self.stack.centred_treatment, record.overlap
        if record.propensity is None or "propensity" in record.single_split:  # not the stack's
            overlap = overlap_of(sample, record.missing, chance)
        return Adjustment(
            sample=sample,
            missing=record.missing,
            propensity=np.column_stack([1 - chance, chance]),
            eta_by_arm=np.column_stack([held_out_eta(sample, self.stack, arm) for arm in (0, 1)]),
            censoring_risk=record.censoring_risk,
            supported=overlap.supported,
        )

    @cached_property
    def ranks(self) -> Floats:
        """Each row's rank in (0, 1) by the tau that other folds predict."""
        stack, options = self.stack, self.record.options
        columns = stack.offset, stack.centred_treatment
        return benefit_ranks(Problem(self.sample, *columns, options, self.n_threads))

    @cached_property
    def strength(self) -> Strength:
        """How much each covariate explains."""
        return Strength.measure(self.sample, self.stack, self.seed)

    def predictions(self, x: Floats, tau: Floats) -> Predictions:
        """For new encoded rows `x` (m, p), with the effects `tau` (m,)."""
        return Predictions(self._model, self.prognosis.predict(x), tau, self.sample.share_treated)

    def held_out_predictions(self, tau: Floats) -> Predictions:
        """For the training rows, with the cross-fitted prognosis and the effects `tau`."""
        share = self.sample.share_treated
        prognosis = held_out_eta(self.sample, self.stack, share)
        return Predictions(self._held_out_model, prognosis, tau, share)

    def differences_from_other_folds(self, measure: Measure) -> tuple[Floats, float]:
        """Predicted differences that can be judged on the training rows, and a factor on variances.

        Each row gets the fitted tau that matches its rank by other folds. Folds that rank one
        another can double the variance of a sum along those ranks. The part of the order that
        comes from the prognosis alone is free of that.
        """
        tau = self.stack.held_out[self.sample.used]
        varying, constant = (
            without_rounding_error(self.held_out_predictions(effects).difference(measure))
            for effects in (np.quantile(tau, self.ranks), np.full(self.sample.n, tau.mean()))
        )
        if np.ptp(constant) == 0:
            return varying, 2.0
        return varying, 2.0 - max(stats.spearmanr(varying, constant).statistic, 0.0) ** 2

    @cached_property
    def _model(self) -> Distribution:
        return self._distribution(self.prognosis.eta)

    @cached_property
    def _held_out_model(self) -> Distribution:
        stack = self.stack
        return self._distribution(stack.offset + stack.held_out * stack.centred_treatment)

    def _distribution(self, eta: Floats) -> Distribution:
        outcome = self.sample.outcome
        return outcome.family.distribution(outcome, self.sample.weight, eta)
