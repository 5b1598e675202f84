"""A patient's predicted outcome under each arm, and the difference with its limits.

The linear predictor under arm w is prognosis(x) + tau(x) * (w - the share treated). Anchored
between the arms like this, the errors of the prognosis and of tau are nearly uncorrelated.
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd

from tauforest.checks import Floats
from tauforest.families.base_model import BaseModel
from tauforest.families.distribution import Distribution
from tauforest.inference.measures import Measure
from tauforest.inputs.sample import Sample
from tauforest.learners.additive import Additive, AdditiveFitter
from tauforest.learners.branches.fitting import fit_branches
from tauforest.learners.branches.model import Branches
from tauforest.learners.ensemble import ForestOptions
from tauforest.learners.stack import Stack
from tauforest.threads import one_blas_thread


def held_out_eta(sample: Sample, stack: Stack, treatment: float) -> Floats:
    """(n,): each row's linear predictor at this treatment, from models that never saw the row."""
    propensity = sample.treated - stack.centred_treatment
    return stack.offset + stack.held_out * (treatment - propensity)


@dataclass(frozen=True)
class Shape:
    """How the sum of branches' linear predictor varies with x, at one share treated."""

    model: Branches
    mix: Floats  # (2,): of the model's prognosis and effect
    level: Floats  # see `Branches.level`

    @classmethod
    def fit(cls, sample: Sample, options: ForestOptions, n_threads: int) -> Self:
        """At the sample's own share. The stack has usually fitted the model already."""
        model = fit_branches(sample, True, options.seed, n_threads, options.effort).model
        mix = np.array([1.0, sample.share_treated])
        return cls(model, mix, model.level(sample.x, mix))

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
        sample: Sample,
        stack: Stack,
        options: ForestOptions,
        n_threads: int,
        as_format_1: bool = False,
    ) -> Self:
        """Fit with the training rows' effects as known.

        `as_format_1` gives the model by which a file of format 1 answered: it has no branches, and
        its coefficients come from the sampler's short run.
        """
        known = stack.held_out * sample.treatment.centred(sample.share_treated)
        base, seed = BaseModel(sample.outcome, sample.weight), options.seed
        with one_blas_thread():
            shape = None if as_format_1 else Shape.fit(sample, options, n_threads)
            known += 0.0 if shape is None else shape.predict(sample.x)
            fitter = AdditiveFitter.prepare(sample, known, 1.0)
            posterior = fitter.fit(sample.used, seed, uncertainty=True)
            additive = fitter.fit(sample.used, seed) if as_format_1 else posterior
            eta = known + additive.predict(sample.x)[:, 0]
            fit = base.fit(eta)
        of_level = base.dispersion(fit, np.ones(sample.n)) / np.abs(fit.curvature).sum()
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
    """What a fit says of m patients, on the internal scale."""

    model: Distribution
    prognosis: Floats  # (m,)
    tau: Floats  # (m,)
    share_treated: float

    def eta(self, arm: int) -> Floats:
        """(m,): the linear predictors under this arm."""
        return self.prognosis + self.tau * (arm - self.share_treated)

    def by_arm(self, measure: Measure) -> Floats:
        """(m, arms): the measure under each arm."""
        return np.column_stack([measure.predicted(self.model, self.eta(arm)) for arm in (0, 1)])

    def difference(self, measure: Measure) -> Floats:
        """(m,): treated less control."""
        control, treated = self.by_arm(measure).T
        return treated - control

    def table(self, measure: Measure, tau_margin: Floats, prognosis_margin: Floats) -> pd.DataFrame:
        """Both arms and their difference with limits, given the half widths of both parts.

        Each part in turn is moved to its limits. The changes that this makes in the difference
        add as squares, separately on each side: the method of Zou and Donner (2008).
        """
        control, treated = self.by_arm(measure).T
        estimate, unbounded = treated - control, np.isinf(tau_margin)
        tau_margin = np.where(unbounded, 0.0, tau_margin)
        by_tau = [replace(self, tau=self.tau + side * tau_margin) for side in (-1, 1)]
        by_prognosis = [
            replace(self, prognosis=self.prognosis + side * prognosis_margin) for side in (-1, 1)
        ]
        moved = np.array([[p.difference(measure) for p in pair] for pair in (by_tau, by_prognosis)])
        down, up = (
            np.where(unbounded, np.inf, np.hypot(*change.max(axis=1).clip(0)))
            for change in (estimate - moved, moved - estimate)
        )
        bound = 1.0 if measure.is_share else np.inf
        lower, upper = np.clip([estimate - down, estimate + up], -bound, bound)
        columns = {"control": control, "treated": treated, "estimate": estimate}
        table = pd.DataFrame(columns | {"lower": lower, "upper": upper})
        return table.rename_axis(columns=measure.name)
