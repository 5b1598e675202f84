"""A whole measure in one file: the share of patients at an ordinal outcome's second level."""

import numpy as np

from tauforest.inference.measures import Measure


class SecondLevel(Measure):
    def observed(self, outcome):
        return 1.0 * (outcome.values == 1)

    def predicted(self, models, etas):
        first, second = (models[0].above(etas[0], np.array([level])) for level in (0.0, 1.0))
        return first - second


def second_level(study, horizon, at_least):
    return [SecondLevel("second level's share", is_share=True)] if study.outcome.levels else []
