"""Ever against never treated: the comparison that an emulated trial replaces, to show its bias."""

from contextlib import suppress

import numpy as np
import pandas as pd

from tauforest.errors import InputError, NotEstimable
from tauforest.inference.arm_scores import Adjustment
from tauforest.inference.crude import crude_effect
from tauforest.inference.measures import choose_measure
from tauforest.inference.residuals import OutcomeModel
from tauforest.inputs.histories import Histories
from tauforest.inputs.limits import MIN_COUNT
from tauforest.inputs.study import Study
from tauforest.inputs.ticks import NEVER
from tauforest.inputs.treatment import Pair, chances_by_arm

_LEVEL = 0.95


def ever_against_never(histories: Histories, horizon: float) -> dict[str, dict[str, float]]:
    """`Emulation.naive`. Time counts from entry, and nothing is adjusted for.

    A comparison is left out if it would rest on fewer than five patients or events in an arm.
    """
    patients, found = histories.patients, {}
    ever, event = 1 * (patients.began < NEVER), patients.event.clip(max=2)
    time = histories.clock.times(patients.ends - patients.enters)
    cause = 1 if (event > 1).any() else None

    def is_ample(rows: np.ndarray) -> bool:
        return bool(np.bincount(ever[rows], minlength=2).min() >= MIN_COUNT)

    with suppress(InputError, NotEstimable):  # as when everybody is treated in the end
        y = pd.DataFrame({"time": time, "event": event})
        given = "cox", None, patients.weight, patients.cluster
        study = Study.build(np.zeros((ever.size, 1)), y, ever, *given, cause=cause)
        if is_ample(event == 1):
            found["tau"] = crude_effect(study, None, Pair(), _LEVEL).row()
        if is_ample((event == 1) & (time <= horizon)) and is_ample(time >= horizon):
            # Without covariates, the doubly robust scores give Kaplan and Meier's estimate.
            etas = [np.zeros((study.n, 2))] * (1 + len(study.competing))
            model = OutcomeModel(study, etas, ever, np.ones(study.n))
            chances = chances_by_arm(np.full(study.n, study.share_treated))
            scores = Adjustment(model, None, chances, study.used).scores_of(
                choose_measure(study, horizon)
            )
            found["difference"] = scores.effect(_LEVEL).row()
    return {name: {key: float(x) for key, x in row.items()} for name, row in found.items()}
