"""What the treatment does to the competing events."""

from dataclasses import replace

import numpy as np

from tauforest.analysis.findings import (
    ALL_COMPETING,
    ANY_EVENT,
    Causes,
    Groups,
    effect_of,
    rows_of,
)
from tauforest.analysis.model_checks import model_checks
from tauforest.analysis.nuisances import Nuisances
from tauforest.decisions.fitted import Fitted
from tauforest.forest import ModelForest
from tauforest.inference.absolute import absolute_effects
from tauforest.inference.arm_scores import ArmScores
from tauforest.inference.measures import Measure
from tauforest.inputs.treatment import Pair
from tauforest.tables.cohort import Cohort
from tauforest.tables.settings import Settings
from tauforest.threads import thread_count


def cause_findings(
    forest: ModelForest, cohort: Cohort, settings: Settings, measure: Measure | None
) -> Causes | None:
    """None unless some patient had a competing event. Without a `measure`, only ratios."""
    if not (others := {name: forest.of_cause(name) for name in forest.causes_[1:]}):
        return None
    hazards = {
        name: _by_period(other, cohort.of_causes(cohort.about.codes_of(name)), settings)
        for name, other in others.items()
    }
    scores = {}
    if measure is not None:
        pair = Pair(0, cohort.arm or 1)
        scores = {name: _scores(other, measure, pair) for name, other in others.items()}
        scores[ALL_COMPETING] = _summed(list(scores.values()))
        scores[ANY_EVENT] = _summed([_scores(forest, measure, pair), scores[ALL_COMPETING]])
    return Causes(
        effects={name: effect_of(other.average_effect()) for name, other in others.items()},
        absolute={
            name: rows_of(absolute_effects([own], 0.95))[own.measure.name]
            for name, own in scores.items()
        },
        hazards={name: periods for name, periods in hazards.items() if periods},
    )


def _scores(forest: ModelForest, measure: Measure, pair: Pair) -> ArmScores:
    fitted = Fitted(forest.record_, thread_count(forest.n_jobs))
    return fitted.adjustment.scores_of(measure).of_pair(pair)


def _summed(parts: list[ArmScores]) -> ArmScores:
    """Incidences add up, row by row, which allows for the causes' errors being correlated."""
    return replace(parts[0], values=np.sum([part.values for part in parts], axis=0), events=None)


def _by_period(forest: ModelForest, cohort: Cohort, settings: Settings) -> Groups | None:
    """The check of proportional hazards, for the event of this forest and cohort."""
    deviations = forest.oob_effect_[cohort.observed] - forest.average_effect().estimate
    nuisances = Nuisances.of(forest, cohort.observed)
    if (check := model_checks(cohort, settings, nuisances, deviations).hazards) is None:
        return None
    return Groups({f"from {p.start:g}": p.effect for p in check.periods}, p_value=check.p_value)
