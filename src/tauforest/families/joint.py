"""The base model with several columns at once: eta = offset + mu + columns @ coefficients."""

import numpy as np

from tauforest.checks import Floats
from tauforest.families.base_model import BaseFit, BaseModel, normal_equations

_MOST_STEPS = 30
_TOLERANCE = 1e-8  # on the squared length of a step, in standard errors


def fit_jointly(base: BaseModel, offset: Floats, columns: Floats) -> tuple[Floats, BaseFit]:
    """The coefficients of `columns` (n, q) by maximum likelihood, and the fit there.

    The core fits one column. So each step takes Newton's direction as that column.
    """
    if columns.shape[1] == 1:
        fit = base.fit(offset, columns[:, 0])
        return fit.theta[-1:], fit
    coefficients, fit = np.zeros(columns.shape[1]), base.fit(offset)
    for _ in range(_MOST_STEPS):
        gram, slope = normal_equations(columns, np.abs(fit.curvature), fit.score)
        direction = np.linalg.lstsq(gram, slope)[0]
        if fit.penalised or direction @ slope < _TOLERANCE:
            break
        direction /= np.std(columns @ direction)
        fit = base.fit(offset + columns @ coefficients, columns @ direction)
        coefficients += fit.tau * direction
    return coefficients, fit
