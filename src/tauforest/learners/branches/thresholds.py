"""Moving a fitted model's steps from the nearest quantile to where the data put them.

A true threshold falls between two of the sampler's cuts, so the models of treatment and of outcome
both err for the same sliver of patients. That bias would not shrink as the table grows.
"""

from dataclasses import replace

import numpy as np

from tauforest.checks import Floats, Integers
from tauforest.core.branches.shapes import GATES, N_CUTS, STEP_DOWN, STEP_UP, TERMS
from tauforest.learners.branches.model import Branches
from tauforest.learners.priors import PRIORS
from tauforest.learners.working import Quadratic

_WIDEST = 4 / N_CUTS  # the share of the rows between a cut's neighbours; more means many ties


def sharpened(model: Branches, x: Floats, multipliers: Floats, quadratic: Quadratic) -> Branches:
    """The model with each step's cut at its best place between the cuts on either side.

    `x` has the m fitted rows, `multipliers` is (functions, m), and `quadratic` is at the fit.
    """
    moved, values = replace(model, cuts=model.cuts.copy()), model.features.at(x)
    score, curvature = quadratic.score.copy(), quadratic.curvature

    def eta_with(place: tuple[int, int], cut: float, rows: Integers) -> Floats:
        moved.cuts[place] = cut
        return np.sum(moved.predict(x[rows]) * multipliers[:, rows], axis=0)

    gates = model.branches[:, GATES:TERMS].reshape(-1, 3)
    steps = gates[np.isin(gates[:, 1], [STEP_UP, STEP_DOWN])][:, ::2]
    for feature, k in np.unique(steps[(steps[:, 1] > 0) & (steps[:, 1] < N_CUTS - 1)], axis=0):
        low, present, high = model.cuts[feature, k - 1 : k + 2]
        near = np.flatnonzero((low < values[feature]) & (values[feature] <= high))
        if not 0 < near.size <= _WIDEST * len(x):
            continue
        over, under, now = (eta_with((feature, k), cut, near) for cut in (low, high, present))
        gains = [d * (score[near] - curvature[near] * d / 2) for d in (over - now, under - now)]
        cuts, index = np.unique(values[feature, near], return_inverse=True)
        by_cut = gains[0].sum() + np.bincount(index, gains[1] - gains[0]).cumsum()
        if by_cut.max() > PRIORS.least_cut_gain:
            change = eta_with((feature, k), cuts[by_cut.argmax()], near) - now
            score[near] -= curvature[near] * change
    return moved
