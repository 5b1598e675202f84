"""The methods, each a choice of learner, treatment column, offset and tested scores."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from tauforest.checks import Floats
from tauforest.core.layout import TEST_MU, TEST_TAU
from tauforest.errors import InputError
from tauforest.inputs.study import Study
from tauforest.inputs.treatment import Pair
from tauforest.learners.ensemble import ForestOptions
from tauforest.learners.local import LocalForest
from tauforest.learners.nuisances import cross_fit_outcome, cross_fit_propensity
from tauforest.learners.options import FitOptions
from tauforest.learners.problem import Learner, Problem
from tauforest.learners.stack import Stack
from tauforest.threads import side_by_side


@dataclass(frozen=True)
class Method:
    """One row of the table in docs/methods.md."""

    learner: type[Learner] = LocalForest
    stacks_nuisances: bool = False  # or are they boosted in one split, which is quicker?
    centred: bool = True  # is the treatment's column less its propensity?
    offset: bool = True
    gao: bool = False  # is that propensity weighted by the arms' information?
    scores: int = TEST_MU | TEST_TAU

    @property
    def needs_outcome_model(self) -> bool:
        """Does it use eta0 and eta1?"""
        return self.offset or self.gao

    def columns(
        self, study: Study, propensity: Floats | None, eta_by_arm: Floats | None
    ) -> tuple[Floats, Floats]:
        """The offset and the treatment's column, both (n,).

        `eta_by_arm` is on the internal scale: eta0 and eta1 as (n, 2), or m(x) alone as (n, 1).
        """
        centre = propensity if self.centred and propensity is not None else np.zeros(study.n)
        offset = np.zeros(study.n)
        if eta_by_arm is not None and self.gao:
            if eta_by_arm.shape[1] != 2:
                raise InputError("Gao's methods need an offset with two columns, eta0 and eta1")
            control, treated = study.outcome.family.arm_information(
                study.outcome, study.weight, study.treated, eta_by_arm
            ).T
            centre = centre * treated / (centre * treated + (1 - centre) * control)
        if eta_by_arm is not None and self.offset:
            offset = eta_by_arm[:, 0] + centre * (eta_by_arm[:, -1] - eta_by_arm[:, 0])
        return offset, study.treatment.centred(centre)

    def problems(
        self, study: Study, nuisances: "Nuisances", options: ForestOptions, n_threads: int
    ) -> list[Problem]:
        """One for each arm against the control, or one for a dose."""
        problems = []
        for pair in study.treatment.pairs:
            columns = self.columns(study.of_pair(pair), *nuisances.of_pair(pair))
            problems.append(Problem(study, *columns, options, n_threads, pair))
        return problems


METHODS = {
    "calibrated": Method(learner=Stack, stacks_nuisances=True),
    "naive": Method(centred=False, offset=False),
    "robinson_w": Method(offset=False),
    "robinson": Method(),
    "robinson_tau_only": Method(scores=TEST_TAU),
    "gao_w": Method(offset=False, gao=True),
    "gao": Method(gao=True),
}


class Nuisances(NamedTuple):
    """What a method needs beside the study. What it does not need may be None."""

    propensity: Floats | None  # as `cross_fit_propensity` gives it
    eta_by_arm: Floats | None  # (n, arms), or m(x) as (n, 1); on the internal scale

    def of_pair(self, pair: Pair) -> "Nuisances":
        """Those of the rows that got one of these two arms."""
        propensity, eta_by_arm = self
        if propensity is not None and propensity.ndim == 2:
            propensity = propensity[:, pair.arm] / propensity[:, pair].sum(axis=1)
        if eta_by_arm is not None and eta_by_arm.shape[1] > 2:
            eta_by_arm = eta_by_arm[:, pair]
        return Nuisances(propensity, eta_by_arm)

    @property
    def absent(self) -> list[str]:
        """The names of those that are None."""
        return [name for name, value in self._asdict().items() if value is None]


def complete_nuisances(
    method: Method, study: Study, given: Nuisances, options: FitOptions
) -> Nuisances:
    """Fit those that the method needs and that are not given, in the method's own way."""
    options = options._replace(stacked=method.stacks_nuisances)

    def propensity() -> Floats | None:
        is_due = method.centred and given.propensity is None
        return cross_fit_propensity(study, options) if is_due else given.propensity

    def eta_by_arm() -> Floats | None:
        is_due = method.needs_outcome_model and given.eta_by_arm is None
        return cross_fit_outcome(study, options) if is_due else given.eta_by_arm

    return Nuisances(*side_by_side([propensity, eta_by_arm], options.n_threads, "Nuisances"))
