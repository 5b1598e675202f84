"""What the settings ask of a fitted forest: the absolute scale, and the rule on it."""

from collections.abc import Iterator

from tauforest.analysis import specified
from tauforest.errors import InputError
from tauforest.estimates.rounding import is_shared, round_time
from tauforest.inference.measures import Measure, choose_measure, default_horizon, follow_up
from tauforest.inputs.covariates import label_text
from tauforest.inputs.followed import too_few_until
from tauforest.inputs.limits import MAX_MODIFIERS
from tauforest.inputs.study import Study
from tauforest.tables.cohort import Cohort
from tauforest.tables.settings import Label, Settings, option
from tauforest.tables.table import TableError, listing


def check_questions(cohort: Cohort, settings: Settings) -> None:
    """Refuse settings that do not fit this cohort. It needs no fit, so it can come first."""
    if problems := list(_problems(cohort, settings)):
        raise TableError(*problems)
    specified.check(cohort, settings)


def _problems(cohort: Cohort, settings: Settings) -> Iterator[str]:
    named = {
        "cuts": list(settings.cut_points),
        "rule_covariates": settings.names("rule_covariates"),
        "modifiers": settings.names("modifiers"),
    }
    for key, names in named.items():
        if strangers := [name for name in names if name not in cohort.X]:
            yield f"{option(key)} takes covariates, and not {listing(strangers)}."
    if len(named["modifiers"]) > MAX_MODIFIERS:
        yield f"--modifiers takes at most {MAX_MODIFIERS} covariates."
    if cohort.has_several_arms and settings.target in ("treated", "control"):
        yield f"--target {settings.target} is for two arms. Give overlap, or a file."
    for name, cuts in settings.cut_points.items():
        if name in cohort.X and (column := cohort.X[name]).dtype == "category":
            yield f"--cuts needs numbers, but {name!r} holds labels."
        elif name in cohort.X and not column.min() <= cuts[0] <= cuts[-1] < column.max():
            yield f"--cuts for {name!r} must each have some patients on both sides."
    if settings.at_least is not None:
        upper = list(cohort.y.cat.categories[1:])
        if label_text(settings.at_least) not in upper:
            yield f"--at-least must be a level above the lowest: {listing(upper, 12)}."
    if "time" in cohort.used:
        last = cohort.used["time"].groupby(cohort.treatment).max().min()
        latest = max(settings.more_horizons, default=0)
        if cohort.followed and latest > (longest := cohort.followed.emulation.longest):
            yield too_few_until(latest, longest)
        elif latest > last:
            yield f"--more-horizons goes past {last:g}, where one arm's follow-up ends."


def round_horizon(study: Study, time_unit: str | None) -> float:
    """A round time to which a fifth of each arm is followed. The library's is one patient's."""
    limit, times = default_horizon(study), follow_up(study)[study.used]
    is_the_end = limit == times.max() and is_shared(limit, times)
    is_settled = limit <= 0 or is_the_end or study.followed is not None
    return limit if is_settled else round_time(limit, time_unit)


def main_measure(
    study: Study, horizon: float | None, at_least: Label | None, time_unit: str | None
) -> Measure:
    """The absolute scale of patients' differences, subgroups and the rule."""
    if study.outcome.is_time:
        horizon = round_horizon(study, time_unit) if horizon is None else horizon
    elif horizon is not None:
        raise InputError("--horizon applies only to an outcome that is a time to an event.")
    levels = {label_text(level): level for level in study.outcome.levels or []}
    level = None if at_least is None else levels.get(label_text(at_least), at_least)
    return choose_measure(study, horizon, level)
