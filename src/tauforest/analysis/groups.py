"""Subgroups by one covariate at a time."""

import numpy as np
import pandas as pd

from tauforest.analysis import describe
from tauforest.analysis.disclosure import Disclosure
from tauforest.analysis.findings import ChosenBy, Findings, Subgroups
from tauforest.checks import Flags
from tauforest.estimates.estimand import By, Group, Statistic
from tauforest.estimates.table import Estimates
from tauforest.estimates.verdicts import rejects
from tauforest.fit import overview
from tauforest.fit.fit import Fit
from tauforest.fit.target import Target
from tauforest.forest import ModelForest
from tauforest.inference.measures import Measure
from tauforest.pooled.forest import PooledForest
from tauforest.tables.cohort import Cohort
from tauforest.tables.settings import Settings

N_STRONGEST, MOST_MODIFIERS = 6, 3
_LEAST_IMPORTANCE = 0.1  # of a modifier, as a share of all covariates'


def choose_subgroups(
    forest: ModelForest | PooledForest, findings: Findings, cohort: Cohort, settings: Settings
) -> dict[str, Subgroups]:
    """The user's covariates; or the strongest, and any along which the effect seems to differ."""
    named = [*forest.modifiers_, *settings.names("subgroups")]
    chosen: dict[str, ChosenBy] = dict.fromkeys(named, "user")
    chosen |= dict.fromkeys(settings.cut_points, "user")
    if not named:
        for name in forest.covariate_strength().index[:N_STRONGEST]:
            chosen.setdefault(name, "strength")
        for name in _seeming_modifiers(findings):
            chosen.setdefault(name, "forest")
    cuts = {name: _thirds(cohort, name) for name in chosen} | settings.cut_points
    return {name: Subgroups(cuts[name], why) for name, why in chosen.items()}


def _seeming_modifiers(findings: Findings) -> list[str]:
    test = overview.of_all_arms(len(findings.arms) + 1).but(statistic=Statistic.HETEROGENEITY_TEST)
    if not rejects(findings.estimates[test]):
        return []
    importance = pd.DataFrame([arm.importance for arm in findings.arms]).sum()
    leading = importance[importance > _LEAST_IMPORTANCE * importance.sum()]
    return list(leading.nlargest(MOST_MODIFIERS).index)


def _thirds(cohort: Cohort, name: str) -> list[float]:
    column, rules = cohort.population.X[name], Disclosure.of(cohort.population)
    return describe.patients_cuts(column, 3, rules) if describe.is_continuous(column) else []


def subgroup_of(cohort: Cohort, name: str, cuts: list[float]) -> pd.Series:
    """The subgroup of each row of the population, by this covariate."""
    everyone = cohort.population
    return describe.subgroups(everyone.X[name], cuts, Disclosure.of(everyone))


def is_large_enough(members: Flags, cohort: Cohort) -> bool:
    """Have these rows of the population enough rows in use in each arm, to be shown?"""
    sizes = np.bincount(cohort.treatment[members[cohort.observed]], minlength=len(cohort.arms))
    return bool(sizes.min() >= describe.MIN_SUBGROUP_ARM)


def measure_by_group(findings: Findings) -> Measure | None:
    """The main measure, if groups have effects on it. That takes doubly robust scores."""
    return findings.measure if findings.measures and not findings.doses else None


def in_subgroups(
    fit: Fit,
    cohort: Cohort,
    chosen: dict[str, Subgroups],
    findings: Findings,
    level: float,
    target: Target,
) -> Estimates:
    """Each arm's effects in the subgroups that are large enough."""
    parts, measure = [], measure_by_group(findings)
    for name, subgroups in chosen.items():
        labels, groups = subgroup_of(cohort, name, subgroups.cuts), Group(By.COVARIATE, name)
        members = {
            groups.at(label): (labels == label).to_numpy() for label in labels.cat.categories
        }
        members = {group: rows for group, rows in members.items() if is_large_enough(rows, cohort)}
        for pair in fit.study.treatment.pairs if len(members) > 1 else []:
            parts.append(overview.in_groups(fit, pair, members, measure, level, target))
    return Estimates.joined(parts)


def answered(chosen: dict[str, Subgroups], table: Estimates) -> dict[str, Subgroups]:
    """Those covariates of which the table has two subgroups or more."""
    groups = {key.group for key in table if key.group and key.group.level}
    names = [group.covariate for group in groups if group.by is By.COVARIATE]
    return {name: subgroups for name, subgroups in chosen.items() if names.count(name) > 1}
