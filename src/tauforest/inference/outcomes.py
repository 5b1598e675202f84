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
from tauforest.families.registry import read_outcome
from tauforest.inference.measures import Measure
from tauforest.inference.small_trees import SmallTrees
from tauforest.inputs.sample import Sample
from tauforest.learners.additive import Additive, AdditiveFitter
from tauforest.learners.stack import Stack
from tauforest.threads import one_blas_thread

_MOST_ROWS = 20_000  # for the trees; their target has little noise, so more add little
_NEGLIGIBLE_SD = 0.02  # on the internal scale
_LARGEST_WEIGHT = 1.5
_MISSED = 0.5  # of the variance that the trees add, taken to be still unexplained


def held_out_eta(sample: Sample, stack: Stack, treatment: float) -> Floats:
    """(n,): each row's linear predictor at this treatment, from models that never saw the row."""
    propensity = sample.treated - stack.centred_treatment
    return stack.offset + stack.held_out * (treatment - propensity)


@dataclass(frozen=True)
class Prognosis:
    """The prognosis of new patients on the internal scale: an additive model plus small trees."""

    additive: Additive
    posterior: Additive  # the fit that has a covariance; usually `additive` itself
    trees: SmallTrees | None
    floor: float  # the variance that all predictions share
    eta: Floats  # (n,): the training rows' fitted linear predictors, in their own arms

    @classmethod
    def fit(cls, sample: Sample, stack: Stack, seed: int, as_format_1: bool = False) -> Self:
        """Fit with the training rows' effects as known.

        `as_format_1` gives the model by which a file of format 1 answered: it has no trees, and
        its coefficients come from the sampler's short run.
        """
        known = stack.held_out * sample.treatment.centred(sample.share_treated)
        base = BaseModel(sample.outcome, sample.weight)
        with one_blas_thread():
            trees = None if as_format_1 else _interactions(sample, stack, known, seed)
            added = np.zeros(sample.n) if trees is None else trees.predict(sample.x)
            fitter = AdditiveFitter.prepare(sample, known + added, 1.0)
            posterior = fitter.fit(sample.used, seed, uncertainty=True)
            additive = fitter.fit(sample.used, seed) if as_format_1 else posterior
            eta = known + added + additive.predict(sample.x)[:, 0]
            fit = base.fit(eta)
        of_level = base.dispersion(fit, np.ones(sample.n)) / np.abs(fit.curvature).sum()
        return cls(additive, posterior, trees, float(of_level + _MISSED * added.var()), eta)

    def predict(self, x: Floats) -> Floats:
        """(m,): for the encoded rows `x`."""
        added = 0.0 if self.trees is None else self.trees.predict(x)
        return self.additive.predict(x)[:, 0] + added

    def variance(self, x: Floats) -> Floats:
        """(m,): the expected squared error of `predict`."""
        return self.posterior.variance(x) + self.floor


def _interactions(sample: Sample, stack: Stack, known: Floats, seed: int) -> SmallTrees | None:
    """Trees that copy what the cross-fitted outcome model has beyond an additive one.

    That model exists only as its predictions for the training rows. The copy is scaled as the
    likelihood supports, so a poor `offset` of the user's own does no harm.
    """
    target = held_out_eta(sample, stack, sample.share_treated)
    if target[sample.used].std() < _NEGLIGIBLE_SD:
        return None
    outcome = read_outcome(target, "normal")
    fitter = AdditiveFitter.prepare(replace(sample, outcome=outcome), np.zeros(sample.n), 1.0)
    smooth = fitter.fit(sample.used, seed).predict(sample.x)[:, 0] * outcome.y_scale
    remainder = target - smooth - np.mean(target - smooth)
    if remainder.std() < _NEGLIGIBLE_SD:
        return None
    rows = np.random.default_rng(seed).permutation(np.flatnonzero(sample.used))[:_MOST_ROWS]
    trees = SmallTrees.fit(sample.x[rows], sample.encoding.n_levels, remainder[rows], target[rows])
    fit = BaseModel(sample.outcome, sample.weight).fit(known + smooth, trees.predict(sample.x))
    if fit.penalised or fit.tau <= 0:
        return None
    return replace(trees, values=trees.values * min(fit.tau, _LARGEST_WEIGHT))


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
