"""Checks of the base model's assumptions."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

from tauforest.analysis import describe
from tauforest.analysis.disclosure import Disclosure, rounded
from tauforest.analysis.findings import (
    CalibrationCheck,
    CalibrationPoint,
    Effect,
    HazardsCheck,
    ModelChecks,
    Period,
    ShapeCheck,
    ThresholdsCheck,
    effect_of,
    equality_p_value,
)
from tauforest.analysis.nuisances import Nuisances
from tauforest.checks import Floats
from tauforest.errors import InputError, NotEstimable
from tauforest.families.family import Family
from tauforest.families.registry import get_family
from tauforest.inference.absolute import quantile_groups
from tauforest.inference.crude import fit_constant
from tauforest.inference.scores import Scores
from tauforest.tables.cohort import Cohort
from tauforest.tables.settings import Settings

EVENTS_PER_PERIOD = 30


def constant_effect(
    cohort: Cohort,
    y: Any,
    contrast: Any,
    family: str,
    link: str | None,
    offset: Any = None,
    rows: Any = slice(None),
) -> Effect:
    """`fit_constant` on these rows of the cohort, with its weights, exposure and clusters.

    `y`, `contrast` and `offset` cover all n rows in use.
    """
    per_row = {
        "y": y,
        "contrast": contrast,
        "offset": offset,
        "sample_weight": cohort.weights,
        "exposure": cohort.exposure,
        "groups": cohort.groups,
    }
    given = {name: values[rows] for name, values in per_row.items() if values is not None}
    if (dose := cohort.given.dose) is None:
        return effect_of(fit_constant(**given, family=family, link=link).effect)
    # The solver's bounds and penalty suit a contrast that varies as much as two arms do.
    given["contrast"] = (given["contrast"] - given["contrast"].mean()) / dose.unit
    found = fit_constant(**given, family=family, link=link).effect
    return effect_of(replace(found, estimate=found.estimate / dose.unit, se=found.se / dose.unit))


def model_checks(
    cohort: Cohort,
    settings: Settings,
    nuisances: Nuisances,
    deviations: Floats,
    order: Floats | None = None,
) -> ModelChecks:
    """The checks that apply to this outcome.

    `deviations`, (n,), are the patients' effects less the overall one. They join the offset, since
    differences between patients would otherwise pass for a change over time. `order` is as for
    `calibration`.
    """
    family = get_family(settings.family, settings.link)
    if not cohort.observed.all():  # the rows in use also stand for those without an outcome
        weights = describe.sampling_weights(cohort) / nuisances.chance_of_outcome
        cohort = replace(cohort, rows=cohort.used.assign(weights=weights))
    if family.has_intercept:
        return ModelChecks(calibration=calibration(cohort, family, nuisances, order))
    if cohort.arm:
        rows = np.isin(cohort.treatment, [0, cohort.arm])
        nuisances, deviations = nuisances.of_pair(cohort.arm, rows), deviations[rows]
        cohort = cohort.pair
    contrast = cohort.contrast - nuisances.propensity
    refit = _Refit(cohort, family, contrast, nuisances.offset + deviations * contrast)
    right_censored = "time" in cohort.used and "cutoff" not in cohort.used
    flexible = "cox" if right_censored else "transformation"
    return ModelChecks(
        hazards=refit.by_period() if family.has_proportional_hazards and right_censored else None,
        thresholds=refit.by_threshold() if isinstance(cohort.y, pd.Series) else None,
        shape=refit.beside(flexible) if family.has_rigid_baseline else None,
    )


@dataclass(frozen=True)
class _Refit:
    """Robinson's constant effect, estimated again under other views of the outcome."""

    cohort: Cohort
    family: Family
    contrast: Floats
    offset: Floats

    def _effect(self, y: Any, family: str, rows: Any = slice(None)) -> Effect | None:
        """None where these rows give no estimate with an interval."""
        try:
            effect = constant_effect(
                self.cohort, y, self.contrast, family, self.family.link, self.offset, rows
            )
        except (InputError, NotEstimable):
            return None
        return effect if math.isfinite(effect["upper"] - effect["lower"]) else None

    def by_period(self) -> HazardsCheck | None:
        """Estimates from disjoint periods are asymptotically independent, which gives the test."""
        y, recorded = self.cohort.y, self.cohort.recorded.y
        events = recorded["time"][recorded["event"] == 1]
        n_periods = int(np.clip(len(events) // EVENTS_PER_PERIOD, 2, 4))
        cuts = [cut for cut in describe.cut_points(events, n_periods, Disclosure()) if cut > 0]
        entry = y["entry"].to_numpy() if "entry" in y else np.zeros(len(y))
        periods = []
        for start, stop in pairwise([-math.inf, *cuts, math.inf]):
            rows = (y["time"].to_numpy() > start) & (entry < stop)
            part = y.assign(time=y["time"].clip(upper=stop), event=y["event"] * (y["time"] <= stop))
            if "entry" in y:
                part["entry"] = np.maximum(entry, start)
            if effect := self._effect(part, "cox", rows):
                periods.append(Period(max(start, 0), stop, effect))
        if len(periods) < 2:
            return None
        return HazardsCheck(periods, equality_p_value(period.effect for period in periods))

    def by_threshold(self) -> ThresholdsCheck | None:
        y = self.cohort.y
        has_levels = y.dtype == "category"
        values = y.cat.codes if has_levels else y
        cuts = np.unique(values)
        if cuts.size > 7:
            cuts = values.quantile([0.1, 0.3, 0.5, 0.7, 0.9], interpolation="lower").to_numpy()
        cuts = np.unique(cuts if has_levels else [rounded(cut, values) for cut in cuts])
        effects = {}
        for cut in cuts[cuts < values.max()]:
            label = str(y.cat.categories[cut]) if has_levels else describe.cut_text(cut)
            if effect := self._effect((values > cut).to_numpy(int), "ordinal"):
                effects[label] = effect
        return ThresholdsCheck(effects) if len(effects) > 1 else None

    def beside(self, flexible_family: str) -> ShapeCheck | None:
        rigid = self._effect(self.cohort.y, self.family.name)
        flexible = self._effect(self.cohort.y, flexible_family)
        return ShapeCheck(rigid, flexible, flexible_family) if rigid and flexible else None


def calibration(
    cohort: Cohort, family: Family, nuisances: Nuisances, order: Floats | None
) -> CalibrationCheck:
    """The check for a family whose linear predictor gives the outcome's mean.

    Rows are sorted by `order`, (n,): linear predictors that their own outcomes did not shape. It
    may be None only where the nuisances themselves come from other folds.
    """

    def mean_at(eta: Floats) -> Floats:
        exposure = 1.0 if cohort.exposure is None else cohort.exposure
        return family.link_function.inverse(eta) * exposure

    y, weight = cohort.y.to_numpy(float), describe.sampling_weights(cohort)
    mean, counts_events = mean_at(nuisances.in_own_arm(cohort)), family.is_binary or family.is_count
    by = mean if order is None else mean_at(order)
    points = list(_calibration_points(cohort, y, mean, by, counts_events))
    if family.is_count:
        dispersion = np.average((y - mean) ** 2 / mean, weights=weight)
        return CalibrationCheck(points, dispersion=float(dispersion))
    if family.is_binary:
        return CalibrationCheck(points, n_rarer=int(min(y.sum(), len(y) - y.sum())))
    residuals = y - mean - np.average(y - mean, weights=weight)
    second, third, fourth = (np.average(residuals**k, weights=weight) for k in (2, 3, 4))
    return CalibrationCheck(points, skewness=third / second**1.5, kurtosis=fourth / second**2 - 3)


def _calibration_points(
    cohort: Cohort, y: Floats, mean: Floats, by: Floats, counts_events: bool
) -> Iterator[CalibrationPoint]:
    """One for each fifth of an arm. Fifths are joined where their mean would give a small count."""
    weight = describe.sampling_weights(cohort)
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
            yield CalibrationPoint(
                arm=arm,
                n=rows.size,
                predicted=float(np.average(mean[rows], weights=weight[rows])),
                observed=observed.estimate,
                se=observed.se,
                lower=observed.lower,
                upper=observed.upper,
            )
