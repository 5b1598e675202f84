"""The calibrated model of all arms in the training rows, and one comparison within it."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from tauforest.checks import Flags, Floats
from tauforest.families.base_model import BaseModel
from tauforest.inference.scores import Scores
from tauforest.inputs.study import Study
from tauforest.inputs.treatment import Pair, chances_by_arm
from tauforest.learners.stack import Stack


@dataclass(frozen=True)
class Comparison:
    """Two arms, or a dose: eta = offset + tau * centred_treatment. All arrays are (n,)."""

    study: Study  # with weight 0 on the rows of other arms
    offset: Floats
    centred_treatment: Floats
    tau: Floats  # held out

    def scores(self, factor: float) -> tuple[Scores, Flags]:
        """On tau times `factor`, and which of the n rows have them."""
        study, contrast = self.study, self.centred_treatment
        fit = BaseModel(study.outcome, study.weight).fit(
            self.offset + self.tau * contrast, contrast
        )
        scores = Scores.of_fit(fit, contrast, study.cluster, study.weight, factor, self.tau)
        return scores, fit.curvature != 0


@dataclass(frozen=True)
class Stacks:
    """A stack for each arm against the control. All that it gives is held out."""

    study: Study
    members: list[Stack]

    @cached_property
    def tau(self) -> Floats:
        """(n, arms - 1): each arm's effect."""
        return np.column_stack([stack.held_out for stack in self.members])

    @cached_property
    def chances(self) -> Floats:
        """(n, arms): each row's chance of each arm."""
        within = self._chances_within_pairs
        if not self.study.treatment.has_several_arms:
            return chances_by_arm(within[:, 0])
        odds = np.column_stack([np.ones(self.study.n), within / (1 - within)])
        return odds / odds.sum(axis=1, keepdims=True)

    def eta(self, contrasts: Floats) -> Floats:
        """(n,): the linear predictors under this treatment, (arms - 1,) or (n, arms - 1)."""
        return self._under_control + np.sum(self.tau * contrasts, axis=1)

    @property
    def own_eta(self) -> Floats:
        """(n,): the linear predictors under the rows' own treatments."""
        return self.eta(self.study.treatment.contrasts)

    @property
    def eta_by_arm(self) -> Floats:
        """(n, arms): the linear predictors under each arm."""
        return self._under_control[:, None] + np.pad(self.tau, ((0, 0), (1, 0)))

    def comparison(self, pair: Pair, common: bool = True) -> Comparison:
        """One pair. If `common`, it is weighted to the population that all pairs share.

        A pair's own rows count by the harmonic mean of its two chances. The common population has
        that of all arms' chances: the generalised overlap weights of Li and Li (2019).
        """
        inverse, tilt = 1 / self.chances.clip(1e-300), np.ones(self.study.n)
        if common and self.study.treatment.has_several_arms:
            tilt = inverse[:, pair].sum(axis=1) / inverse.sum(axis=1)
        study, tau = self.study.of_pair(pair, tilt), pair.of(self.tau)
        if pair.versus == 0:
            stack = self.members[pair.arm - 1]
            return Comparison(study, stack.offset, stack.centred_treatment, tau)
        chance = self.chances[:, pair.arm] / self.chances[:, pair].sum(axis=1)
        offset = self.eta_by_arm[:, pair.versus] + chance * tau
        return Comparison(study, offset, study.treatment.centred(chance), tau)

    @cached_property
    def _chances_within_pairs(self) -> Floats:
        centred = np.column_stack([stack.centred_treatment for stack in self.members])
        return self.study.treatment.contrasts - centred

    @cached_property
    def _under_control(self) -> Floats:
        """Each pair has a view of it, which counts by the chance of being in that pair."""
        offsets = np.column_stack([stack.offset for stack in self.members])
        in_pair = self.chances[:, :1] + self.chances[:, 1:]
        return np.average(offsets - self.tau * self._chances_within_pairs, 1, in_pair)
