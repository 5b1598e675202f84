"""What the settings ask of a fitted forest: the absolute scale, and the rule on it."""

import math
from collections.abc import Iterator

import numpy as np

from tauforest.errors import InputError
from tauforest.estimates.rounding import is_shared
from tauforest.inference.measures import Measure, choose_measure, default_horizon, follow_up
from tauforest.inputs.covariates import label_text
from tauforest.inputs.study import Study
from tauforest.tables.cohort import Cohort
from tauforest.tables.settings import Label, Settings, option
from tauforest.tables.table import TableError, listing

DAYS_PER_YEAR = 365.25
_YEARS = np.array([1, 2, 3, 5, 10, 15, 20, 30])
_ROUND_TIMES = {
    "day": [7, 14, 30, 60, 90, 180, *(_YEARS * DAYS_PER_YEAR).round()],
    "week": [1, 2, 4, 8, 12, 26, *(_YEARS * 52)],
    "month": [1, 3, 6, *(_YEARS * 12)],
}


def check_questions(cohort: Cohort, settings: Settings) -> None:
    """Refuse settings that do not fit this cohort. It needs no fit, so it can come first."""
    if problems := list(_problems(cohort, settings)):
        raise TableError(*problems)


def _problems(cohort: Cohort, settings: Settings) -> Iterator[str]:
    named = {
        "cuts": list(settings.cut_points),
        "rule_covariates": settings.names("rule_covariates"),
    }
    for key, names in named.items():
        if strangers := [name for name in names if name not in cohort.X]:
            yield f"{option(key)} takes covariates, and not {listing(strangers)}."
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
        if max(settings.more_horizons, default=0) > last:
            yield f"--more-horizons goes past {last:g}, where one arm's follow-up ends."


def time_unit_of(word: str | None) -> str:
    """Such as "day" for "Days"."""
    return (word or "").strip().lower().removesuffix("s")


def round_horizon(study: Study, time_unit: str | None) -> float:
    """A round time to which a fifth of each arm is followed. The library's is one patient's."""
    limit, times = default_horizon(study), follow_up(study)[study.used]
    if limit <= 0 or (limit == times.max() and is_shared(limit, times)):  # the study's own end
        return limit
    power = 10.0 ** math.floor(math.log10(limit))
    usual = [float(time) for time in _ROUND_TIMES.get(time_unit_of(time_unit), []) if time <= limit]
    plain = [float(f"{digit * power:g}") for digit in (1, 2, 3, 5) if digit * power <= limit]
    return max(usual or plain, default=limit)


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
