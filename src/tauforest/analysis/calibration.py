"""Predicted against observed outcomes, for a family that models the mean."""

from collections.abc import Iterator

import numpy as np

from tauforest.analysis.disclosure import Disclosure
from tauforest.analysis.findings import Calibration, CalibrationPoint
from tauforest.analysis.nuisances import Nuisances
from tauforest.checks import Floats
from tauforest.estimates.absolute import quantile_groups
from tauforest.estimates.table import Answer
from tauforest.families.family import Family
from tauforest.forest import ModelForest
from tauforest.inference.scores import Scores
from tauforest.tables.cohort import Cohort


def calibration_of(forest: ModelForest, cohort: Cohort) -> Calibration | None:
    """Of the forest that was fitted to this cohort. None if its family has no mean to check."""
    fit, study = forest.fit_, forest.fit_.study
    if not study.outcome.family.has_intercept:
        return None
    arms = np.eye(len(study.treatment.labels))[:, 1:]
    eta = study.treatment.own(np.column_stack([*map(fit.eta_from_other_folds, arms)]))
    order = eta[cohort.observed] * study.outcome.y_scale
    nuisances = Nuisances.of(forest, cohort.observed)
    return calibration(cohort, study.outcome.family, nuisances, order)


def calibration(
    cohort: Cohort, family: Family, nuisances: Nuisances, order: Floats | None
) -> Calibration:
    """The check for a family whose linear predictor gives the outcome's mean.

    Rows are sorted by `order`, (n,): linear predictors that their own outcomes did not shape. It
    may be None only where the nuisances themselves come from other folds.
    """

    def mean_at(eta: Floats) -> Floats:
        exposure = 1.0 if cohort.exposure is None else cohort.exposure
        return family.link_function.inverse(eta) * exposure

    y, weight = cohort.y.to_numpy(float), nuisances.weights(cohort)
    mean, counts_events = mean_at(nuisances.in_own_arm(cohort)), family.is_binary or family.is_count
    by = mean if order is None else mean_at(order)
    points = list(_points(cohort, y, mean, by, weight, counts_events))
    if family.is_count:
        dispersion = np.average((y - mean) ** 2 / mean, weights=weight)
        return Calibration(points, dispersion=float(dispersion))
    if family.is_binary:
        return Calibration(points, n_rarer=int(min(y.sum(), len(y) - y.sum())))
    residuals = y - mean - np.average(y - mean, weights=weight)
    second, third, fourth = (np.average(residuals**k, weights=weight) for k in (2, 3, 4))
    return Calibration(points, skewness=third / second**1.5, kurtosis=fourth / second**2 - 3)


def _points(
    cohort: Cohort, y: Floats, mean: Floats, by: Floats, weight: Floats, counts_events: bool
) -> Iterator[CalibrationPoint]:
    """One for each fifth of an arm. Fifths are joined where their mean would give a small count."""
    cluster = np.arange(len(y)) if cohort.groups is None else cohort.groups.astype(int)
    has_event = (y > 0) if counts_events else np.zeros(len(y), bool)
    rules = Disclosure(patients=cohort.patients)
    for arm in sorted(cohort.arms):
        members = np.flatnonzero(cohort.treatment == arm)
        codes = quantile_groups(by[members], np.ones(members.size), 5)
        fifths = [members[codes == code] for code in np.unique(codes)]
        counts = [rules.among(rows).sizes(has_event[rows].astype(int), 2) for rows in fifths]
        for run in rules.merged(counts):
            rows = np.concatenate(fifths[run])
            observed = Scores.of_values(y[rows], weight[rows], cluster[rows]).mean()
            predicted = float(np.average(mean[rows], weights=weight[rows]))
            yield CalibrationPoint(arm, predicted, Answer.of(observed, n=rows.size))
