"""New patients' prognosis: their linear predictor at the training rows' shares of the arms."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from tauforest.checks import Floats
from tauforest.families.base_model import BaseModel
from tauforest.inference.comparison import Stacks
from tauforest.inputs.study import Study
from tauforest.learners.additive import Additive, AdditiveFitter
from tauforest.learners.branches.fitting import fit_branches
from tauforest.learners.branches.model import Branches
from tauforest.learners.ensemble import ForestOptions
from tauforest.learners.variance import without_outliers
from tauforest.threads import one_blas_thread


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
            rows = study if as_format_1 else without_outliers(study, stacks.own_eta)
            fitter = AdditiveFitter.prepare(rows, known, 1.0)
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
