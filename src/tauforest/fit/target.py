"""The population that absolute effects are averaged over."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace

import numpy as np

from tauforest.checks import Flags, Floats
from tauforest.estimates.estimand import Population
from tauforest.fit.fit import Fit
from tauforest.fit.transport import Transport
from tauforest.inference.arm_scores import Adjustment, Among, ArmScores
from tauforest.inference.measures import Measure
from tauforest.inference.missing import whole_cohort
from tauforest.inputs.overlap import has_counterparts
from tauforest.inputs.treatment import Pair


@dataclass(frozen=True)
class Target:
    """It serves every outcome and cause that was fitted to one set of rows."""

    name: Population = "all"
    pair: Pair = field(default_factory=Pair)  # whose arms "control" and "treated" are
    transport: Transport | None = None  # to "another table"
    _adjustments: dict[Fit, Adjustment] = field(default_factory=dict, init=False)

    def scores(
        self, fit: Fit, measures: list[Measure], with_areas: bool = False
    ) -> Iterator[ArmScores]:
        """All arms' scores on each measure, and `with_areas` on the area under it.

        They are for overall means, and their rows are those of `rows`.
        """
        each = self._adjustment(fit.absolute).scores(measures, self._among, with_areas)
        return each if self.transport is None else self.transport.carry(each, fit.absolute)

    def by_row(self, fit: Fit, measure: Measure) -> ArmScores:
        """For groups and rankings: the study's rows, weighted to be like this population.

        Unlike `scores`, these take the weights as known.
        """
        adjustment = self._adjustment(fit.absolute)
        scores = next(adjustment.scores([measure], self._among, as_weights=True))
        return scores if self.transport is None else scores.within(self.transport.odds)

    def rows(self, fit: Fit) -> Floats:
        """The encoded rows of the study, and then those of any other table that it covers."""
        if self.transport is None:
            return fit.study.x
        return np.vstack([fit.study.x, self.transport.x[self.transport.covered]])

    def covered(self, fit: Fit) -> Flags | None:
        """For each patient of another table or of one arm: is the answer about them?"""
        if not isinstance(self._among, int):
            return self.transport.covered if self.transport else None
        study = fit.absolute.study
        is_member = study.used & (study.treatment.arm == self._among)
        return self._adjustment(fit.absolute).supported[is_member]

    @property
    def _among(self) -> Among:
        by_name: dict[str, Among] = {"control": self.pair.versus, "treated": self.pair.arm}
        return "overlap" if self.name == "overlap" else by_name.get(self.name)

    def _adjustment(self, fit: Fit) -> Adjustment:
        """With the rows that have the counterparts which this population needs."""
        if self._among is None:
            return fit.adjustment
        if fit not in self._adjustments:
            supported = np.ones(fit.study.n, bool)  # overlap weights leave out the others smoothly
            if isinstance(self._among, int):  # one arm's patients need only the other arm
                cohort, other = (
                    whole_cohort(fit.study, fit.record.missing),
                    sum(self.pair) - self._among,
                )
                variables, in_arm = (
                    cohort.encoding.variables(cohort.x),
                    cohort.treatment.arm == other,
                )
                chance = fit.stacks.chances[:, other]
                supported = has_counterparts(
                    variables, in_arm, chance, cohort.weight, cohort.cluster
                )
            self._adjustments[fit] = replace(fit.adjustment, supported=supported)
        return self._adjustments[fit]


#: All patients with overlap.
ALL = Target()
