"""A patient's predicted outcome under each arm, and the difference with its limits.

The linear predictor under arm w is prognosis(x) + tau(x) * (w - the share treated). Anchored
between the arms like this, the errors of the prognosis and of tau are nearly uncorrelated.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd

from tauforest.checks import Floats
from tauforest.families.distribution import Distribution
from tauforest.inference.measures import Measure, at_time
from tauforest.inference.recalibration.model import Recalibrated, Recalibration
from tauforest.inference.recalibration.periods import slopes
from tauforest.inputs.treatment import Pair

_WITHOUT_BOUND = 3.0  # the margin of tau for a competing cause of which an arm has no events


class Refit(NamedTuple):
    """A recalibration, with what it needs beside the two treatments' linear predictors."""

    recalibration: Recalibration
    pair: Pair
    beside: Floats  # (arms, m): each arm's linear predictor less the prognosis
    half_width: float  # of an interval, in standard errors


@dataclass(frozen=True)
class Predictions:
    """What a fit says of m patients under two treatments, on the internal scale."""

    model: Distribution
    prognosis: Floats  # (m,)
    tau: Floats  # (m,)
    positions: tuple[float, float]  # what tau is multiplied by under each
    competing: list["Predictions"]
    # Half widths of their intervals.
    tau_margin: Floats | float = 0.0
    prognosis_margin: Floats | float = 0.0
    refit: Refit | None = None

    def measured(self, measure: Measure, arm: int) -> Floats:
        """(m,): the measure under the first or the second treatment."""
        return measure.predicted(*self._under(arm))

    def by_arm(self, measure: Measure) -> Floats:
        """(m, 2): the measure under each treatment."""
        return np.column_stack([self.measured(measure, arm) for arm in (0, 1)])

    def difference(self, measure: Measure) -> Floats:
        """(m,): treated less control."""
        control, treated = self.by_arm(measure).T
        return treated - control

    def outcomes(self, arm: int, times: Floats | None) -> pd.DataFrame:
        """`Distribution.table` under one treatment; with competing risks, the incidence."""
        table, outcome = self._models[arm].table(self._eta(arm), times), self.model.outcome
        if outcome.label is not None:
            for k, time in enumerate(table.columns):
                table.iloc[:, k] = self.measured(at_time(outcome, float(time)), arm)
        return table

    def table(self, measure: Measure) -> pd.DataFrame:
        """Both arms and their difference with limits.

        Each part in turn is moved to its limits. The changes that this makes in the difference
        add as squares, separately on each side: the method of Zou and Donner (2008).
        """
        control, treated = self.by_arm(measure).T
        estimate, unbounded = treated - control, np.isinf(self.tau_margin)
        moved = np.array([[p.difference(measure) for p in ends] for ends in self._at_limits()])
        of_refits = sum(self._squared_margins_of_refits(measure))
        down, up = (
            np.sqrt(np.sum(change.max(axis=1).clip(0) ** 2, axis=0) + of_refits)
            for change in (estimate - moved, moved - estimate)
        )
        bound = 1.0 if measure.is_share else np.inf
        limits = np.where(unbounded, [[-np.inf], [np.inf]], [estimate - down, estimate + up])
        lower, upper = limits.clip(-bound, bound)
        columns = {"control": control, "treated": treated, "estimate": estimate}
        table = pd.DataFrame(columns | {"lower": lower, "upper": upper})
        return table.rename_axis(columns=measure.name)

    @property
    def _causes(self) -> list["Predictions"]:
        return [self, *self.competing]

    def _eta(self, arm: int) -> Floats:
        return self.prognosis + self.tau * self.positions[arm]

    def _under(self, arm: int) -> tuple[list[Distribution], list[Floats]]:
        """Each cause's model and linear predictors under one treatment."""
        return [c._models[arm] for c in self._causes], [c._eta(arm) for c in self._causes]

    @cached_property
    def _models(self) -> Sequence[Distribution]:
        """Under each treatment."""
        return [self.model] * 2 if self.refit is None else self._recalibrated.distributions

    @cached_property
    def _recalibrated(self) -> Recalibrated:
        assert self.refit is not None
        eta = self.prognosis + self.refit.beside
        eta[list(self.refit.pair)] = self._eta(0), self._eta(1)
        return Recalibrated(self.refit.recalibration, self.model, eta, self.refit.pair)

    def _squared_margins_of_refits(self, measure: Measure) -> Iterator[Floats]:
        """What each cause's recalibration adds to the difference's, by the delta method."""
        for k, cause in enumerate(self._causes):
            if cause.refit is not None:
                control, treated = (slopes(measure, *self._under(arm), k) for arm in (0, 1))
                gradient = treated * cause.positions[1] - control * cause.positions[0]
                yield cause.refit.half_width**2 * cause._recalibrated.variance(gradient)

    def _at_limits(self) -> Iterator[list["Predictions"]]:
        """For each part of each cause's model, the predictions at its two limits."""
        margin = np.nan_to_num(self.tau_margin, posinf=_WITHOUT_BOUND)
        yield [replace(self, tau=self.tau + side * margin) for side in (-1, 1)]
        yield [
            replace(self, prognosis=self.prognosis + side * self.prognosis_margin)
            for side in (-1, 1)
        ]
        for k, other in enumerate(self.competing):
            before, after = self.competing[:k], self.competing[k + 1 :]
            for ends in other._at_limits():
                yield [replace(self, competing=[*before, end, *after]) for end in ends]
