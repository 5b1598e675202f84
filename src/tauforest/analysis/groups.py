"""Effects on both scales, by subgroup and by baseline risk."""

import math
from typing import Any

import pandas as pd
from scipy import stats

from tauforest.analysis import describe
from tauforest.analysis.disclosure import Disclosure
from tauforest.analysis.findings import Effect, Groups, Subgroups, equality_p_value, rows_of
from tauforest.forest import ModelForest
from tauforest.inference.measures import Measure
from tauforest.pooled.forest import PooledForest
from tauforest.tables.cohort import Cohort
from tauforest.tables.settings import Settings

N_STRONGEST, MOST_MODIFIERS = 6, 3
_LEAST_IMPORTANCE = 0.1  # of a modifier, as a share of all covariates'


def subgroup_covariates(
    forest: ModelForest | PooledForest, settings: Settings, modifiers: pd.Series | None
) -> dict[str, Any]:
    """The covariates of the subgroup table, each with its `Subgroups.chosen_by`.

    `modifiers` is `importance_`, if there is evidence that the effect differs.
    """
    chosen = dict.fromkeys([*settings.names("subgroups"), *settings.cut_points], "user")
    if settings.subgroups:
        return chosen
    for name in forest.covariate_strength().index[:N_STRONGEST]:
        chosen.setdefault(name, "strength")
    if modifiers is not None:
        leading = modifiers[modifiers > _LEAST_IMPORTANCE * modifiers.sum()]
        for name in leading.nlargest(MOST_MODIFIERS).index:
            chosen.setdefault(name, "forest")
    return chosen


def subgroups(
    forest: ModelForest,
    cohort: Cohort,
    name: str,
    cuts: list[float] | None,
    chosen_by: Any,
    measure: Measure | None,
) -> Subgroups:
    """By this covariate: a continuous one is cut at `cuts`, or else into thirds."""
    cuts = default_cuts(cohort, name) if cuts is None else cuts
    groups = members(cohort, name, cuts)
    effects, absolute = by_group(forest, cohort, groups), pd.DataFrame()
    if effects and measure is not None:
        shown = groups.astype(object).where(groups.isin(effects))
        table = forest.absolute_effects(measure.horizon, by=shown, at_least=measure.at_least)
        absolute = table.loc[measure.name]
    return Subgroups(**vars(_both_scales(effects, absolute)), cuts=cuts, chosen_by=chosen_by)


def members(cohort: Cohort, name: str, cuts: list[float]) -> pd.Series:
    """The subgroup of each row of the population, by this covariate."""
    everyone = cohort.population
    return describe.subgroups(everyone.X[name], cuts, Disclosure.of(everyone))


def default_cuts(cohort: Cohort, name: str) -> list[float]:
    """Those between thirds, or none if the covariate is shown level by level."""
    column, rules = cohort.population.X[name], Disclosure.of(cohort.population)
    return describe.cut_points(column, 3, rules) if describe.is_continuous(column) else []


def by_group(forest: ModelForest, cohort: Cohort, groups: pd.Series) -> dict[str, Effect]:
    """Effects for the `groups` of the population that have enough rows in use in each arm."""
    sizes = pd.crosstab(groups.array[cohort.observed], cohort.treatment).min(axis=1)
    effects = rows_of(forest.subgroup_effects(groups.astype(str).to_numpy()))
    return {group: effects[group] for group in sizes.index[sizes >= describe.MIN_SUBGROUP_ARM]}


def risk_groups(forest: ModelForest, measure: Measure) -> Groups | None:
    """Quarters of the outcome without treatment. None if no covariate predicts it."""
    table = forest.risk_groups(4, measure.horizon, at_least=measure.at_least)
    table = table[table["n_control"] > 0]  # a few kinds of patient fill fewer groups
    if len(table) < 2 or table["baseline"].hasnans:
        return None
    tau = table[["tau", "tau_lower", "tau_upper"]].set_axis(["estimate", "lower", "upper"], axis=1)
    width = tau["upper"] - tau["lower"]
    # With few clusters these are t intervals, so that this error errs on the large side.
    tau["se"] = (width / (2 * stats.norm.ppf(0.975))).where(width < math.inf)
    tau = tau.assign(p_value=math.nan, penalised=False)
    return _both_scales(rows_of(tau), table)


def _both_scales(effects: dict[str, Effect], absolute: pd.DataFrame) -> Groups:
    p_value = absolute["interaction_p_value"].iloc[0] if len(absolute) else math.nan
    return Groups(effects, rows_of(absolute), equality_p_value(effects.values()), float(p_value))
