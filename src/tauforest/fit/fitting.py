"""From a checked study to a fitted forest's record."""

from dataclasses import replace
from typing import Any

import numpy as np

from tauforest.checks import Floats
from tauforest.core import newton
from tauforest.inference.comparison import Stacks
from tauforest.inference.missing import MissingOutcomes, whole_cohort
from tauforest.inference.prognosis import Prognosis
from tauforest.inference.recalibration.model import Recalibration
from tauforest.inputs.overlap import Overlap, find_overlap, overlap_of_treatment
from tauforest.inputs.study import Study
from tauforest.learners.ensemble import ForestOptions
from tauforest.learners.local import LocalForest
from tauforest.learners.methods import Method, Nuisances, complete_nuisances
from tauforest.learners.nuisances import cross_fit_propensity
from tauforest.learners.options import FitOptions
from tauforest.learners.stack import Stack
from tauforest.storage.records import ForestRecord
from tauforest.threads import one_blas_thread


def fit_nuisances(
    method: Method,
    study: Study,
    missing: MissingOutcomes | None,
    given: Nuisances,
    seed: int,
    n_threads: int,
    effort: float = 1.0,
) -> Nuisances:
    """`complete_nuisances`, where rows without an outcome also inform the propensity."""
    options = FitOptions(seed, n_threads, effort, method.stacks_nuisances)
    if study.followed is not None:  # whose propensity is given the whole history
        given = given._replace(propensity=study.followed.propensity)
    if missing is not None and method.centred and given.propensity is None:
        propensity = cross_fit_propensity(whole_cohort(study, missing), options)
        given = given._replace(propensity=propensity)
    return complete_nuisances(method, study, given, options)


def overlap_of(study: Study, missing: MissingOutcomes | None, propensity: Floats | None) -> Overlap:
    """Which rows have counterparts in every arm, whether or not they have an outcome."""
    cohort = whole_cohort(study, missing)
    variables = cohort.encoding.variables(cohort.x)
    if (followed := study.followed) is not None:
        # A landmark's own weights would make its unlikely patients seem many.
        weight = cohort.weight if followed.emulation.trial.landmark is None else np.ones(study.n)
        chance = followed.start_chance
        return find_overlap(
            variables, followed.started.astype(float), chance, weight, cluster=cohort.cluster
        )
    return overlap_of_treatment(
        variables, cohort.treatment, propensity, cohort.weight, cohort.cluster
    )


def fit_record(
    method: Method,
    study: Study,
    missing: MissingOutcomes | None,
    given: Nuisances,
    options: ForestOptions,
    n_threads: int,
    settings: dict[str, Any],
    columns_given: list[str],
) -> ForestRecord:
    """Fit the outcome, and any competing cause. All share the propensity.

    Where events recur, tau is of the rate of all of them. A patient's chance of staying free of
    them follows from that only if all patients are alike, so first events get a fit of their own.
    """
    seed, effort = options.seed, options.effort
    nuisances = fit_nuisances(method, study, missing, given, seed, n_threads, effort)
    unfitted = ForestRecord(
        settings=settings,
        study=study,
        options=options,
        propensity=nuisances.propensity,
        eta_by_arm=nuisances.eta_by_arm,
        overlap=overlap_of(study, missing, nuisances.propensity),
        columns_given=columns_given,
        single_split=[] if method.stacks_nuisances else given.absent,
        missing=missing,
    )
    record = _with_learners(unfitted, method, n_threads)
    competing = []
    for position in range(len(study.competing)):
        other = study.of_cause(position)
        shared = Nuisances(record.propensity, None)
        _, eta = complete_nuisances(method, other, shared, options.for_models(n_threads))
        absent = [] if method.stacks_nuisances else given._replace(eta_by_arm=None).absent
        of_cause = replace(unfitted, study=other, eta_by_arm=eta, single_split=absent)
        competing.append(_with_learners(of_cause, method, n_threads))
    record = replace(record, competing=competing)
    if study.is_later is None:
        return record
    cut_short, given = until_first_events(study, missing), given._replace(eta_by_arm=None)
    first = fit_record(method, *cut_short, given, options, n_threads, settings, columns_given)
    return replace(record, first_events=first, overlap=first.overlap)


def until_first_events(
    study: Study, missing: MissingOutcomes | None
) -> tuple[Study, MissingOutcomes | None]:
    """Both, without weight on the rows that follow a patient's first event."""
    if missing is not None and study.is_later is not None:
        missing = replace(missing, weight=missing.weight * ~study.is_later)
    return study.of_first_events(), missing


def _with_learners(record: ForestRecord, method: Method, n_threads: int) -> ForestRecord:
    study, nuisances = record.study, Nuisances(record.propensity, record.eta_by_arm)
    problems = method.problems(study, nuisances, record.options, n_threads)
    learners = [method.learner.fit(problem) for problem in problems]
    node_fits = [learner.node_fits for learner in learners]
    penalised = any(
        learner.penalised or problem.base_model().crude(problem.study.treated).penalised
        for learner, problem in zip(learners, problems, strict=True)
    )
    stacks = [learner for learner in learners if isinstance(learner, Stack)]
    if stacks:
        together = Stacks(study, stacks)
        prognosis = Prognosis.fit(together, record.options, n_threads)
        with one_blas_thread():
            record = replace(record, prognosis=prognosis, recalibration=Recalibration.fit(together))
    return replace(
        record,
        forests=[learner for learner in learners if isinstance(learner, LocalForest)],
        stacks=stacks,
        diagnostics={
            "node_fits": int(sum(counts.sum() for counts in node_fits)),
            "failed_node_fits": int(sum(counts[newton.FAILED] for counts in node_fits)),
            "unbounded_node_fits": int(sum(counts[newton.UNBOUNDED] for counts in node_fits)),
            "overall_fit_penalised": int(penalised),
        },
    )
