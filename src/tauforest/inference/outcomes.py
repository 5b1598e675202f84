"""A patient's predicted outcome under each arm, and the difference with its limits.

The linear predictor under arm w is prognosis(x) + tau(x) * (w - the share treated). Anchored
between the arms like this, the errors of the prognosis and of tau are nearly uncorrelated.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd

from tauforest.checks import Floats
from tauforest.families.base_model import BaseModel
from tauforest.families.distribution import Distribution
from tauforest.inference.comparison import Stacks
from tauforest.inference.measures import Measure, at_time
from tauforest.inputs.study import Study
from tauforest.learners.additive import Additive, AdditiveFitter
from tauforest.learners.branches.fitting import fit_branches
from tauforest.learners.branches.model import Branches
from tauforest.learners.ensemble import ForestOptions
from tauforest.threads import one_blas_thread

_WITHOUT_BOUND = 3.0  # the margin of tau for a competing cause of which an arm has no events


@dataclass(frozen=True)
class Shape:
    """How the sum of branches' linear predictor varies with x, at one share treated."""

    model: Branches
    mix: Floats  # (arms,): of the model's prognosis and effects
    level: Floats  # see `Branches.level`

    @classmethod
    def fit(cls, study: Study, options: ForestOptions, n_threads: int) -> Self:
        """At the study's own share. The stack has usually fitted the model already."""
        model = fit_branches(study, True, options.for_models(n_threads)).model
        mix = np.append(1.0, study.shares)
        return cls(model, mix, model.level(study.x, mix))

    def predict(self, x: Floats) -> Floats:
        """(m,): for the encoded rows `x`."""
        return self.mix @ self.model.predict(x)


@dataclass(frozen=True)
class Prognosis:
    """New patients' prognosis on the internal scale: the sum of branches, plus an additive model.

    The latter takes up what the branches miss, such as many weak trends or a large factor.
    """

    additive: Additive
    shape: Shape | None
    posterior: Additive  # the fit that has a covariance; usually `additive` itself
    floor: float  # the variance that all predictions share
    eta: Floats  # (n,): the training rows' fitted linear predictors, in their own arms

    @classmethod
    def fit(
        cls,
        stacks: Stacks,
        options: ForestOptions,
        n_threads: int,
        as_format_1: bool = False,
    ) -> Self:
        """Fit with the training rows' effects as known.

        `as_format_1` gives the model by which a file of format 1 answered: it has no branches, and
        its coefficients come from the sampler's short run.
        """
        study = stacks.study
        known = np.sum(stacks.tau * (study.treatment.contrasts - study.shares), axis=1)
        base, seed = BaseModel(study.outcome, study.weight), options.seed
        with one_blas_thread():
            shape = None if as_format_1 else Shape.fit(study, options, n_threads)
            known += 0.0 if shape is None else shape.predict(study.x)
            fitter = AdditiveFitter.prepare(study, known, 1.0)
            posterior = fitter.fit(study.used, seed, uncertainty=True)
            additive = fitter.fit(study.used, seed) if as_format_1 else posterior
            eta = known + additive.predict(study.x)[:, 0]
            fit = base.fit(eta)
        of_level = base.dispersion(fit, np.ones(study.n)) / np.abs(fit.curvature).sum()
        return cls(additive, shape, posterior, float(of_level), eta)

    def predict(self, x: Floats) -> Floats:
        """(m,): for the encoded rows `x`."""
        added = 0.0 if self.shape is None else self.shape.predict(x)
        return self.additive.predict(x)[:, 0] + added

    def variance(self, x: Floats) -> Floats:
        """(m,): the expected squared error of `predict`."""
        shape = self.shape
        added = 0.0 if shape is None else shape.model.variance(x, shape.mix, shape.level)
        return self.posterior.variance(x) + added + self.floor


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

    def measured(self, measure: Measure, arm: int) -> Floats:
        """(m,): the measure under the first or the second treatment."""
        causes = [self, *self.competing]
        return measure.predicted([c.model for c in causes], [c._eta(arm) for c in causes])

    def by_arm(self, measure: Measure) -> Floats:
        """(m, 2): the measure under each treatment."""
        return np.column_stack([self.measured(measure, arm) for arm in (0, 1)])

    def difference(self, measure: Measure) -> Floats:
        """(m,): treated less control."""
        control, treated = self.by_arm(measure).T
        return treated - control

    def outcomes(self, arm: int, times: Floats | None) -> pd.DataFrame:
        """`Distribution.table` under one treatment; with competing risks, the incidence."""
        table, outcome = self.model.table(self._eta(arm), times), self.model.outcome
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
        down, up = (
            np.where(unbounded, np.inf, np.linalg.norm(change.max(axis=1).clip(0), axis=0))
            for change in (estimate - moved, moved - estimate)
        )
        bound = 1.0 if measure.is_share else np.inf
        lower, upper = np.clip([estimate - down, estimate + up], -bound, bound)
        columns = {"control": control, "treated": treated, "estimate": estimate}
        table = pd.DataFrame(columns | {"lower": lower, "upper": upper})
        return table.rename_axis(columns=measure.name)

    def _eta(self, arm: int) -> Floats:
        return self.prognosis + self.tau * self.positions[arm]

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
