"""predMOB's screen for markers, where it has a model for the cohort's outcome."""

from dataclasses import dataclass, field

from tauforest.analysis.nuisances import Nuisances
from tauforest.errors import InputError, NotEstimable
from tauforest.families.registry import get_family
from tauforest.inputs.limits import LONG_TABLE
from tauforest.predmob.estimator import SHARE, PredMOB
from tauforest.predmob.problem import MarkerProblem
from tauforest.tables.cohort import Cohort
from tauforest.tables.settings import Settings

ROWS_PER_TREE = 5_000
_DEPTH_IN_LONG_TABLES = 6


@dataclass(frozen=True)
class Markers:
    """The result of the screen. It is empty if predMOB has no model for the outcome."""

    family: str | None = None  # the one that predMOB used
    #: By covariate, its row of `PredMOB.importance_`.
    importance: dict[str, dict[str, float | None]] = field(default_factory=dict)
    unavailable: str | None = None  # why predMOB refused these data


def can_screen(cohort: Cohort, settings: Settings) -> bool:
    """Has predMOB a model for this outcome and treatment?"""
    has_family = get_family(settings.family, settings.link).predmob_family is not None
    is_plain = not cohort.has_several_arms and cohort.dose is None and cohort.followed is None
    return has_family and is_plain


def screen_markers(
    cohort: Cohort, settings: Settings, nuisances: Nuisances, n_threads: int = 1
) -> Markers:
    """Rank and test the covariates as modifiers of the effect, with the shared propensity."""
    family = get_family(settings.family, settings.link).predmob_family
    if family is None:
        return Markers()
    if not can_screen(cohort, settings):
        scope = "two arms" if cohort.followed is None else "a treatment that is fixed at the start"
        return Markers(unavailable=f"it is defined for {scope} only")
    screen = PredMOB(
        family=family,
        max_samples=min(ROWS_PER_TREE, int(SHARE * len(cohort.X))),
        random_state=settings.seed,
        n_jobs=n_threads,
    )
    offset = None
    if len(cohort.X) > LONG_TABLE:
        # The shared model of the outcome spares each tree a regression of its own, and the deep
        # splits of so many rows are nearly all noise.
        offset = nuisances.arms
        screen.set_params(adjustment="iptw", max_depth=_DEPTH_IN_LONG_TABLES)
    try:
        study = cohort.study(family)
        screen.fit_problem(MarkerProblem.of(study, None, nuisances.propensity, offset))
    except (InputError, NotEstimable) as error:
        return Markers(unavailable=str(error))
    return Markers(family, screen.importance_.to_dict("index"))
