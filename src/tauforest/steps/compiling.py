"""The compiled code that an analysis needs, so that a first run can compile it side by side."""

from tauforest.core import gibbs, newton, policy, regression, terms
from tauforest.core.branches import chain, shapes
from tauforest.core.compiling import lacking
from tauforest.core.jit import Entry
from tauforest.core.trees import grow, palm, predict
from tauforest.families.registry import get_family
from tauforest.tables.settings import Settings


def needed_entries(settings: Settings) -> list[Entry]:
    """The entry points that the steps call. One that is not named compiles when it is called."""
    family = get_family(settings.family, settings.link)
    entries = [newton.fit_table, grow.grow_trees, predict.weighted_sums]
    entries += [gibbs.sample, terms.write_columns, chain.advance, shapes.branch_values]
    entries += _likelihoods(settings.family) + _likelihoods("binomial")  # for the propensity
    if family.predmob_family is not None:
        entries += [palm.grow_palm_trees, regression.regress_table]
        entries += _likelihoods(family.predmob_family)
    for family_name in ("cox", "normal") if settings.further_outcomes else ():
        entries += _likelihoods(family_name)
    if settings.may_emulate:
        entries += _likelihoods("poisson")  # for hazards
    if settings.better:
        entries.append(policy.best_children)
    if settings.compare:
        entries.append(predict.refit)
    return entries


def _likelihoods(family: str) -> list[Entry]:
    """The one of the family's own name, which serves the common case, or else all that it has."""
    kernels = get_family(family).kernels
    return [kernels[family]] if family in kernels else list(kernels.values())


def not_yet_compiled(*analyses: Settings) -> list[Entry]:
    """What these analyses need, and the cache lacks."""
    return lacking(entry for settings in analyses for entry in needed_entries(settings))
