"""From patients' histories to the rows of an emulated trial, whose treatment is fixed at time 0."""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from tauforest.checks import Floats, Integers
from tauforest.errors import NotEstimable
from tauforest.estimates.rounding import round_time
from tauforest.families.registry import read_outcome
from tauforest.inputs.covariates import DECISION_TIME
from tauforest.inputs.followed import Emulation, Followed, too_few_until
from tauforest.inputs.histories import Histories
from tauforest.inputs.limits import MIN_ROWS_PER_ARM
from tauforest.inputs.target_trial import TargetTrial
from tauforest.inputs.ticks import NEVER
from tauforest.inputs.treatment import PLAIN, Treatment
from tauforest.learners.nuisances import cross_fit_propensity
from tauforest.learners.options import FitOptions
from tauforest.threads import one_blas_thread
from tauforest.trials import support
from tauforest.trials.augmentation import Augmenter
from tauforest.trials.expansion import Entrants, expand, thinned, untreated_time
from tauforest.trials.hazards import Modeller
from tauforest.trials.naive import ever_against_never
from tauforest.trials.weights import Weights

_STEPS = 12  # of follow-up until the horizon, at most. Later ones double in length.
_MOST_LATER_STEPS = 5


class Emulated(NamedTuple):
    """n patient-trials."""

    X: pd.DataFrame  # the covariates at the decision, and its time if that varies
    rows: pd.DataFrame  # `time`, `event` as a code, `treatment`, `patient` and `cluster`
    followed: Followed  # with a cause for each code from 1


def emulate(
    histories: Histories, trial: TargetTrial, options: FitOptions, time_unit: str | None = None
) -> Emulated:
    """Raises NotEstimable if too few patients follow a strategy. `time_unit` rounds a horizon."""
    patients, clock = histories.patients, histories.clock
    random, untreated = np.random.default_rng(options.seed), untreated_time(histories, trial)
    everyone = expand(histories, untreated, trial, random)
    _refuse_small_arms(everyone, histories, trial)
    entrants, kept = thinned(everyone, random) if trial.is_sequential else (everyone, 1.0)
    patient, ends = entrants.patient, patients.ends[entrants.patient]
    follow_up = np.minimum(ends, entrants.departs) - entrants.opened
    reach = support.reach_of(patients, entrants.opened)
    longest = support.longest_by_count(entrants, np.minimum(follow_up, reach))
    usual = min(np.quantile(follow_up[entrants.arm == k], 0.8, method="lower") for k in (0, 1))

    def horizon_within(longest: int) -> float:
        """The protocol's, or a round one; or as much of it as there is."""
        if not (last := float(clock.times(np.array(longest)))):
            raise NotEstimable(too_few_until(trial.horizon, last))
        limit = min(trial.horizon or float(clock.times(usual)) or last, last)
        return limit if trial.horizon else round_time(limit, time_unit)

    edges = _edges(histories, int(clock.ticks(horizon_within(longest))), longest, follow_up.max())
    modeller = Modeller(histories, options)
    weights = Weights(modeller, untreated, trial, entrants)
    steps, weight = weights.in_steps(edges, reach), patients.weight[patient]
    is_weighted_before = trial.landmark is not None and histories.changing.size > 0
    if is_weighted_before:
        weight = weight * weights.at_landmark()
    effective = support.effective_patients(entrants, steps, weight)
    longest = min(longest, support.longest_by_weight(entrants, steps, edges, effective))
    if (horizon := horizon_within(longest)) < (trial.horizon or 0):
        raise NotEstimable(too_few_until(trial.horizon, horizon))

    with one_blas_thread():
        augmentation = Augmenter(modeller, entrants, edges, steps).by_cause()
    propensity = _propensity(modeller, entrants, weight / weight.mean(), trial)
    # Copies and weights make the arms alike, and so hide who could hardly have been in one.
    hides_overlap = trial.kind == "grace" or is_weighted_before
    visit, time = histories.visit_at(patient, entrants.enrolled), clock.times(follow_up)
    # Later follow-up rests on a few patients, and would only add noise to the hazard ratio.
    last, departed = clock.times(np.array(longest)), entrants.departs < ends
    is_seen = ~departed & (time <= last)
    followed = Followed(
        Emulation(
            trial=replace(trial, horizon=horizon),
            edges=clock.times(edges).tolist(),
            longest=float(last),
            effective=effective.tolist(),
            is_informative=_history_goes_on(histories, entrants, trial),
            n_patients=patients.ends.size,
            n_eligible=np.bincount(everyone.arm).tolist(),
            naive=ever_against_never(histories, horizon),
        ),
        patient=np.unique(patient, return_inverse=True)[1],
        source=histories.source[visit],
        opened=clock.times(entrants.opened),
        departed=departed & (time <= last),
        sampling_weight=weight / weight.mean(),
        propensity=propensity,
        started=patients.began[patient] <= entrants.opened + clock.ticks(trial.grace or 0),
        start_chance=weights.chance_in_time() if hides_overlap else propensity,
        stands_for=propensity + (1 - propensity) / kept,
        reach=clock.times(reach),
        in_step=steps.during,
        at_event=np.sum(steps.closing * steps.has_event, axis=1) * is_seen,
        augmentation=augmentation,
    )
    X = histories.encoding.decode(histories.x[visit])
    X[DECISION_TIME] = followed.opened
    rows = {"time": time.clip(max=last), "event": patients.event[patient] * is_seen}
    rows |= {"treatment": entrants.arm, "patient": patient, "cluster": patients.cluster[patient]}
    varies = X.nunique(dropna=False) > 1
    return Emulated(X.loc[:, varies] if varies.any() else X, pd.DataFrame(rows), followed)


def _refuse_small_arms(entrants: Entrants, histories: Histories, trial: TargetTrial) -> None:
    """A grace period copies everybody, so there only those count who do start."""
    is_seen = (entrants.departs == NEVER) & (histories.patients.began[entrants.patient] < NEVER)
    starters = (entrants.arm == 1) & (is_seen | (trial.kind != "grace"))
    for rows, what in [(starters, "start treatment"), (entrants.arm == 0, "do not start then")]:
        if np.unique(entrants.patient[rows]).size < MIN_ROWS_PER_ARM:
            raise NotEstimable(
                f"Fewer than {MIN_ROWS_PER_ARM} eligible patients {what}, as the strategy has it. "
                "Check the times and the eligibility. If a covariate is updated only when "
                "treatment starts, no untreated patient is comparable: exclude it."
            )


def _history_goes_on(histories: Histories, entrants: Entrants, trial: TargetTrial) -> bool:
    """Can a covariate or the treatment change while a patient-trial is followed?"""
    patients = histories.patients
    changes = (ticks[entrants.patient] for ticks in (patients.began, patients.stopped))
    is_followed = ((entrants.opened < tick) & (tick < entrants.departs) for tick in changes)
    has_visits = histories.tick.size > patients.ends.size
    return has_visits or trial.kind == "grace" or any(map(np.any, is_followed))


def _edges(histories: Histories, horizon: int, longest: int, last: int) -> Integers:
    """The ticks at which steps begin and end. Where visits are regular, steps open with them."""
    least = horizon / _STEPS
    power = 10 ** math.floor(math.log10(least))
    width = next(digit * power for digit in (1, 2, 5, 10) if digit * power >= least)
    if least / _STEPS < (period := int(np.gcd.reduce(histories.tick))) < horizon:
        width = period * math.ceil(least / period)
    later = width * (horizon // width + 2 ** np.arange(1, _MOST_LATER_STEPS + 1))
    ends = [horizon, *later[later < longest], longest, last]
    return np.union1d(np.arange(0, horizon, width), np.maximum(ends, horizon))


def _propensity(
    modeller: Modeller, entrants: Entrants, weight: Floats, trial: TargetTrial
) -> Floats:
    """(n,): the chance of being in the arm that starts, given the history at enrolment."""
    if trial.kind == "grace":
        return np.full(weight.size, 0.5)
    treatment, outcome = Treatment(entrants.arm, PLAIN), read_outcome(entrants.arm, "binomial")
    study = modeller.study(entrants.patient, entrants.enrolled, treatment, outcome)
    return cross_fit_propensity(replace(study, weight=weight), modeller.options)
