"""Whether a cohort's rows can answer the question, and what the user should know about them."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from scipy import stats

from tauforest.checks import Floats
from tauforest.errors import InputError
from tauforest.inputs.clusters import too_few_clusters
from tauforest.inputs.limits import MIN_CLUSTERS, MIN_ROWS_PER_ARM
from tauforest.inputs.strata import Strata
from tauforest.tables.cohort import Cohort
from tauforest.tables.settings import Settings


def problems(cohort: Cohort, settings: Settings) -> Iterator[str]:
    """The reasons not to fit this cohort."""
    about, w = cohort.about, cohort.treatment
    sizes = np.bincount(w, minlength=len(cohort.arms))
    if sizes.min() < MIN_ROWS_PER_ARM:
        part = "arm" if cohort.dose is None else "end of the doses"
        counts = " and ".join(f"{sizes[k]} with {name}" for k, name in cohort.arms.items())
        yield f"Each {part} needs at least {MIN_ROWS_PER_ARM} complete rows. There are {counts}."
        return
    if settings.compare and cohort.has_several_arms:
        yield "--compare is for two arms. Leave it out, or choose two arms with --where."
    if cohort.events is not None and not cohort.events.any():
        yield f"No row in use has the event ({about.event})."
    elif isinstance(cohort.y, pd.Series) and cohort.y.nunique() < 2:
        yield f"Outcome {about.roles['outcome']!r} has one value only."
    if cohort.groups is not None and len(set(cohort.groups)) < MIN_CLUSTERS:
        yield too_few_clusters(about.roles["cluster"], len(set(cohort.groups)))
    elif cohort.groups is not None and "strata" in cohort.used:
        try:
            Strata.read(cohort.used["strata"], pd.factorize(cohort.groups)[0])
        except InputError as error:
            yield f"{error}."
    if "time" in cohort.used and settings.event_value is None:
        time, event = cohort.y["time"], cohort.y["event"]
        at_end = event[time == time.max()]
        is_pile = len(at_end) >= max(10, len(time) / 20) and time.nunique() > 20
        if is_pile and at_end.all() and not event.all():
            yield (
                f"All {len(at_end):,} rows that were followed to the end have the event "
                f"({about.event}), as if that meant censored. Say which value of "
                f"{about.roles['event']!r} means the event with --event-value."
            )
    if (horizon := settings.horizon) and "time" in cohort.used:
        last = cohort.first_events.used.groupby("treatment")["time"].max().min()
        if horizon > last:
            yield f"--horizon is past {last:g}, where one arm's follow-up ends."
    yield from _check_allocation(cohort, settings)


def known_chances(cohort: Cohort, settings: Settings) -> float | list[float] | Floats | None:
    """--propensity as the estimators take it. The control has what several other arms leave."""
    if "propensity" in cohort.rows:
        return cohort.population.used["propensity"].to_numpy(float)
    chance, n_others = settings.chance, len(cohort.arms) - 1
    if chance is None or n_others == 1:
        return chance
    return [1 - n_others * chance, *[chance] * n_others]


def _check_allocation(cohort: Cohort, settings: Settings) -> Iterator[str]:
    """Whether --propensity can be the chance by which these arms were drawn."""
    chance, w = settings.chance, cohort.treatment
    if "propensity" in cohort.rows:
        yield from _check_column_of_chances(cohort)
    elif chance and chance * (len(cohort.arms) - 1) >= 1:
        yield (
            f"--propensity is the chance of each of the {len(cohort.arms) - 1} arms other than the "
            f"control, so {chance:g} leaves the control none."
        )
    elif chance and cohort.groups is None and cohort.weights is None:
        for arm in range(1, len(cohort.arms)):
            if stats.binomtest(np.sum(w == arm), len(w), chance).pvalue < 1e-6:
                got = f"got {cohort.arms[arm]}" if cohort.has_several_arms else "were treated"
                yield f"--propensity is {chance:g}, but {np.mean(w == arm):.0%} {got}."


def _check_column_of_chances(cohort: Cohort) -> Iterator[str]:
    """It could be the chance of the other arm, or of the arm that the patient got."""
    name, chance = cohort.about.roles["propensity"], cohort.used["propensity"].to_numpy(float)
    if cohort.has_several_arms:
        yield "--propensity takes a column for two arms only."
    elif cohort.groups is None and cohort.weights is None:
        error, variance = cohort.treatment - chance, chance * (1 - chance)
        lines = np.ones(chance.size), chance - np.average(chance, weights=variance)
        if any(abs(line @ error) > 5 * np.sqrt(line**2 @ variance) + 1e-6 for line in lines):
            yield (
                f"Column {name!r} does not fit the arms that were given. --propensity needs "
                f"each row's chance of {cohort.about.treated}."
            )


def warnings(cohort: Cohort) -> Iterator[str]:
    """What changes the meaning of the estimates, though they can be made."""
    about, w, used = cohort.about, cohort.treatment, cohort.used
    for arm, label in cohort.arms.items():
        if cohort.events is not None and not cohort.events[w == arm].any():
            yield (
                f"There are no events with {label}. Ratios are penalised to keep them finite, "
                "and say only in which direction the effect lies."
            )
    if "id" in used and "cluster" in used:
        spread = used.groupby("id")["cluster"].nunique() if used["id"].duplicated().any() else None
        if spread is not None and (spread > 1).any():
            yield (
                f"{(spread > 1).sum():,} values of {about.roles['id']!r} are in several clusters. "
                "If each is one patient, name that column as --cluster."
            )
