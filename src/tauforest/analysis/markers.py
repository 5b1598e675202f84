"""predMOB's screen for markers, where it has a model for the cohort's outcome."""

from typing import Any

from tauforest.analysis.nuisances import Nuisances
from tauforest.errors import InputError, NotEstimable
from tauforest.predmob.estimator import PredMOB
from tauforest.tables.cohort import Cohort
from tauforest.tables.settings import Settings

ROWS_PER_TREE = 5_000
_FAMILIES = {
    ("normal", "identity"): "normal",
    ("binomial", "logit"): "binomial",
    ("weibull", "cloglog"): "weibull",
    ("cox", "cloglog"): "weibull",
}


def screen_markers(
    cohort: Cohort, settings: Settings, nuisances: Nuisances, n_jobs: int = 1
) -> dict[str, Any]:
    """The family used and the importance by variable; or, under "unavailable", why not."""
    fitting = [
        family
        for (name, link), family in _FAMILIES.items()
        if name == settings.family and settings.link in (None, link)
    ]
    if not fitting:
        return {"unavailable": "it has no model for this kind of outcome"}
    screen = PredMOB(
        family=fitting[0],
        max_samples=min(ROWS_PER_TREE, int(0.632 * len(cohort.X))),
        random_state=settings.seed,
        n_jobs=n_jobs,
    )
    try:
        screen.fit(
            cohort.X,
            cohort.y,
            treatment=cohort.treatment,
            sample_weight=cohort.weights,
            groups=cohort.groups,
            propensity=nuisances.propensity,
        )
    except (InputError, NotEstimable) as error:
        return {"unavailable": str(error).rstrip(".")}
    return {"family": fitting[0], "importance": screen.importance_.to_dict("index")}
