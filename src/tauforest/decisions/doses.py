"""`ModelForest`'s questions about a dose."""

import numpy as np
import pandas as pd

from tauforest import checks
from tauforest.checks import Column, Floats, Label
from tauforest.decisions.questions import Questions
from tauforest.errors import InputError
from tauforest.fit.doses import dose_table, given_doses
from tauforest.inference.bends import Bends
from tauforest.inference.measures import choose_measure
from tauforest.inference.wald import Test
from tauforest.inputs.study import Study

_POINTS, _MOST_POINTS = 25, 1000


def read_doses(study: Study, values: float | Column, name: str) -> Floats:
    """Doses that a user asks about. Nothing is known beyond those that were given."""
    doses, given = checks.numbers(np.atleast_1d(values), name), given_doses(study)
    if not 0 < doses.size <= _MOST_POINTS:
        raise InputError(f"{name} has {doses.size} values; give 1 to {_MOST_POINTS}")
    if doses.min() < given.min() or doses.max() > given.max():
        raise InputError(
            f"{name} must lie within the doses that were given, {given.min():g} to {given.max():g}"
        )
    return doses


def usual_doses(study: Study) -> tuple[float, float]:
    """The doses that are compared by default: the quartiles, or if those are equal, wider ones.

    Each is moved to the nearest dose that the curve reaches.
    """
    given = given_doses(study)
    reached = given[Bends.learn(given).reaches(given)]
    for share in (0.25, 0.1, 0.025, 0):
        quantiles = np.quantile(given, [share, 1 - share], method="nearest")
        low, high = (reached[np.abs(reached - dose).argmin()] for dose in quantiles)
        if low < high:
            break
    return float(low), float(high)


def _default_doses(study: Study) -> Floats:
    """Each dose, or even steps over the middle 95%, as far as the curve reaches."""
    given = given_doses(study)
    bends, doses = Bends.learn(given), np.unique(given)
    if doses.size > _POINTS:
        middle = np.quantile(given, [0.025, 0.975], method="nearest")
        low, high = middle.clip(given[bends.reaches(given)].min(), bends.knots[-1])
        doses = np.unique(np.linspace(low, high, _POINTS))
    return doses[bends.reaches(doses)]


class DoseQuestions(Questions):
    """Answers that do not assume a straight line. They raise NotEstimable if there is no dose."""

    def dose_response(
        self,
        doses: Column | None = None,
        horizon: float | None = None,
        level: float = 0.95,
        *,
        versus: float | None = None,
        at_least: Label | None = None,
    ) -> pd.DataFrame:
        """The population's mean outcome had all got each dose, with pointwise limits.

        Parameters
        ----------
        doses : list of float, optional
            By default 25 even steps over the middle 95% of the doses, or each dose if there are
            no more than that.
        horizon, level, at_least
            As for `predict_difference`.
        versus : float, optional
            A dose whose mean outcome is subtracted. That adds a `p_value`.

        Returns
        -------
        DataFrame
            A row per dose: `estimate`, `se`, `lower` and `upper`. `supported` is the share of the
            patients who could well have got the dose; for the others, the model extrapolates.
            The curve ends where the doses thin out, and estimates beyond are missing.
        """
        study, measure = self._study, choose_measure(self._study, horizon, at_least)
        self.fit_.refuse_arms()
        doses = read_doses(study, _default_doses(study) if doses is None else doses, "doses")
        first = None if versus is None else float(read_doses(study, [versus], "versus")[0])
        return dose_table(self.fit_, doses, first, measure, level)

    def linearity_test(self) -> Test:
        """Test that each unit of dose adds the same to the linear predictor, as tau assumes."""
        return self.fit_.linearity()
