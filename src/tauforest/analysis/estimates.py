"""The questions that a report asks of a fitted forest."""

import numpy as np
import pandas as pd

from tauforest.analysis import describe
from tauforest.analysis.disclosure import rounded
from tauforest.analysis.findings import (
    AbsoluteEffect,
    Effect,
    Findings,
    Subgroups,
    Support,
    effect_of,
)
from tauforest.analysis.model_checks import constant_effect, model_checks
from tauforest.analysis.nuisances import Nuisances
from tauforest.errors import NotEstimable
from tauforest.forest import ModelForest
from tauforest.inputs.sample import Sample
from tauforest.tables.cohort import Cohort
from tauforest.tables.settings import Settings

MOST_SUBGROUP_VARIABLES = 10


def estimate_findings(
    forest: ModelForest, cohort: Cohort, settings: Settings, nuisances: Nuisances
) -> Findings:
    """Ask `forest`, which was fitted to `cohort` with `nuisances`, all that the report shows."""
    average = forest.average_effect()
    p_value, why_no_test = _heterogeneity(forest)
    absolute, why_no_absolute = _absolute_effects(forest, cohort, settings)
    importance = forest.importance_.sort_values(ascending=False, kind="stable")
    leading = importance.index[:MOST_SUBGROUP_VARIABLES]
    names = settings.names("subgroups") or [name for name in cohort.X if name in leading]
    subgroups = {name: _subgroups(forest, cohort, name) for name in names}
    picked = not settings.subgroups and len(names) < len(importance) and importance.any()
    return Findings(
        scale=forest.scale_,
        average=effect_of(average),
        estimand=average.estimand,
        crude=constant_effect(cohort, cohort.y, cohort.treatment, settings.family, settings.link),
        heterogeneity_p_value=p_value,
        why_no_heterogeneity_test=why_no_test,
        absolute=absolute,
        why_no_absolute=why_no_absolute,
        e_value=None if average.penalised else forest.e_value(),
        support=_support(forest, cohort),
        quarters=forest.benefit_groups(4).to_dict("records"),
        importance=importance.to_dict(),
        subgroups={name: groups for name, groups in subgroups.items() if groups.effects},
        subgroups_picked_by_the_data=bool(picked),
        checks=model_checks(cohort, settings, nuisances, forest.oob_effect_ - average.estimate),
        diagnostics=forest.diagnostics_,
    )


def _heterogeneity(forest: ModelForest) -> tuple[float | None, str | None]:
    try:
        return forest.heterogeneity_test().p_value, None
    except NotEstimable as error:
        return None, str(error)


def _absolute_effects(
    forest: ModelForest, cohort: Cohort, settings: Settings
) -> tuple[dict[str, AbsoluteEffect], str | None]:
    if cohort.about.has_competing_events:  # censoring them would overstate the event's risk
        return {}, None
    horizon = settings.horizon or _default_horizon(forest.record_.sample)
    try:
        return forest.absolute_effects(horizon=horizon).to_dict("index"), None
    except NotEstimable as error:
        return {}, str(error)


def _default_horizon(sample: Sample) -> float | None:
    """A round time to which a fifth of each arm is followed. The library's is one patient's."""
    if not (sample.outcome.is_time and sample.outcome.is_plainly_observed):
        return None
    arms = [sample.outcome.values[sample.treated == arm] for arm in (0, 1)]
    times = [rounded(np.quantile(t, 0.8, method="lower"), t, down=True) for t in arms]
    return min(times) or None


def _support(forest: ModelForest, cohort: Cohort) -> Support:
    overlap, effects = forest.overlap_, {}
    if not overlap.supported.all():
        effects = _by_group(forest, cohort, pd.Series(np.where(overlap.supported, "yes", "no")))
    return Support(overlap.gaps, overlap.n_extreme, overlap.propensity_range, effects.get("yes"))


def _subgroups(forest: ModelForest, cohort: Cohort, name: str) -> Subgroups:
    column = cohort.X[name]
    cuts = describe.cut_points(column, 3) if describe.is_continuous(column) else []
    return Subgroups(cuts, _by_group(forest, cohort, describe.subgroups(column, cuts)))


def _by_group(forest: ModelForest, cohort: Cohort, groups: pd.Series) -> dict[str, Effect]:
    """Effects for the groups with enough rows in each arm, in the groups' own order."""
    sizes = pd.crosstab(groups.array, cohort.treatment).min(axis=1)
    effects = forest.subgroup_effects(groups.astype(str).to_numpy()).to_dict("index")
    return {group: effects[group] for group in sizes.index[sizes >= describe.MIN_SUBGROUP_ARM]}
