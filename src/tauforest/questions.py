"""What can be asked of a fitted ModelForest beside tau(x).

All answers rest on the calibrated stack. For the paper's methods it is fitted on first use, with
whichever nuisances the method did not need.
"""

from typing import Any

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from tauforest import absolute, checks, inference
from tauforest.additive import Learner
from tauforest.calibrated import Calibrated
from tauforest.checks import Floats
from tauforest.design import Design
from tauforest.distribution import Distribution
from tauforest.ensemble import Growth, Integers
from tauforest.families import Outcome
from tauforest.inference import Estimate, Test
from tauforest.overlap import Overlap
from tauforest.scales import EffectScale

_IMPORTANCE_ROWS = 2000
_MOST_GROUPS = 1000


class Questions:
    """The inference methods of ModelForest, which supplies what is only declared here."""

    design_: Design
    outcome_: Outcome
    overlap_: Overlap
    diagnostics_: dict[str, int]
    scale_: EffectScale
    forest_: Any
    _stack: Any
    _running: Any
    _effects: Any
    _out_of_bag: Any

    def _half_width(self, x: Floats, tau: Floats, stacked: Floats, level: float) -> Floats:
        """A paper's method is charged for its distance from the calibrated estimate."""
        unit, stack = self.outcome_.unit, self._stack()
        error = np.sqrt(stack.squared_error(x) * unit**2 + (tau - stacked * unit) ** 2)
        if self.diagnostics_["overall_fit_penalised"]:
            error = np.full(error.size, np.inf)
        return inference.quantile(level, self.design_.n_units) * error

    def predict_interval(self, X: Any, level: float = 0.95) -> tuple[Floats, Floats]:
        """Pointwise limits for tau(x), centred on `predict(X)`."""
        stack, x = self._stack(), self.design_.encoding.encode(X)
        tau = self._effects(x, None)
        stacked = tau / self.outcome_.unit
        if self.forest_ is not stack:
            stacked = stack.effects(x, None, self._running().n_threads)
        margin = self._half_width(x, tau, stacked, level)
        return tau - margin, tau + margin

    def oob_interval(self, level: float = 0.95) -> tuple[Floats, Floats]:
        """Pointwise limits for the training rows, centred on `oob_effect_`."""
        tau = self._out_of_bag()
        margin = self._half_width(self.design_.x, tau, self._stack().held_out, level)
        return tau - margin, tau + margin

    def average_effect(self, level: float = 0.95) -> Estimate:
        """The overall tau with a robust standard error."""
        stack, everybody = self._stack(), np.ones(self.design_.n, bool)
        result = inference.average(self.design_, self.outcome_, stack, everybody, level)
        estimand = (
            f"The {self.scale_.name} between treated and untreated patients with the same "
            "covariates, averaged with most weight on those for whom it is best measured."
        )
        if self.outcome_.link not in ("identity", "log"):
            estimand += " It is conditional and not collapsible: whole populations differ by less."
        if result.pop("penalised"):
            estimand += " The likelihood has no maximum, so it is penalised and has no limits."
        return Estimate(**result, estimand=estimand)

    def absolute_effects(self, horizon: float | None = None, level: float = 0.95) -> pd.DataFrame:
        """Doubly robust differences in mean, risk or survival, over the rows with overlap."""
        stack, rows, seed = self._stack(), self.overlap_.supported, self._running().seed
        return absolute.absolute_effects(
            self.design_, self.outcome_, stack, rows, horizon, level, seed
        )

    def e_value(self, level: float = 0.95) -> tuple[float, float] | None:
        """E-values of the overall ratio and of its limit nearer to 1; None if it is no ratio."""
        effect = self.average_effect(level)
        if not self.scale_.is_ratio:
            return None
        nearer = float(np.clip(0, effect.lower, effect.upper))
        first, second = (
            inference.e_value(inference.as_risk_ratio(tau, self.design_, self.outcome_))
            for tau in (effect.estimate, nearer)
        )
        return first, second

    def heterogeneity_test(self) -> Test:
        """Test that tau is the same for all."""
        stack = self._stack()
        return inference.heterogeneity(self.design_, self.outcome_, stack)

    def best_linear_projection(self, columns: Any = None, level: float = 0.95) -> pd.DataFrame:
        """Regress tau(x) on these covariates, by default on all.

        A factor's first level is its reference. Missing values get a term of their own.
        """
        stack, terms = self._stack(), self.design_.encoding.dummies(self.design_.x, columns)
        return inference.projection(self.design_, self.outcome_, stack, terms, level)

    def subgroup_effects(self, labels: Any, level: float = 0.95) -> pd.DataFrame:
        """The average tau by group, given a label per training row chosen without the outcome."""
        stack = self._stack()
        codes, names = pd.factorize(checks.column(labels, "labels", self.design_.n), sort=True)
        if len(names) > _MOST_GROUPS:
            raise ValueError(f"labels has {len(names)} groups; the limit is {_MOST_GROUPS}")
        return inference.by_group(self.design_, self.outcome_, stack, codes, list(names), level)

    def benefit_groups(self, n_groups: int = 4, level: float = 0.95) -> pd.DataFrame:
        """The average tau in groups from lowest to highest predicted tau, formed on other folds."""
        stack, k = self._stack(), checks.whole(n_groups, "n_groups", 2, _MOST_GROUPS)
        ranks = inference.benefit_ranks(self.design_, self.outcome_, stack, self._running())
        codes = (ranks * k).astype(np.int64)
        return inference.by_group(self.design_, self.outcome_, stack, codes, range(1, k + 1), level)

    def predict_outcomes(self, X: Any, times: Any = None) -> tuple[pd.DataFrame, pd.DataFrame]:
        """Each row's outcome without and with treatment, whose contrast is `predict(X)`.

        The columns are the mean, the risk, the categories, or the times of a survival curve.
        """
        stack, design = self._stack(), self.design_
        x = design.encoding.encode(X)
        if times is not None:
            times = checks.numbers(np.atleast_1d(times), "times")
        share = np.average(design.treated, weights=design.weight)
        known = stack.held_out * (design.treated - share)
        with threadpool_limits(1, "blas"):
            learner = Learner.prepare(design, self.outcome_, known, 1.0)
            prognosis = learner.fit(design.weight > 0, self._running().seed)
        model = Distribution.fit(
            self.outcome_, design.weight, known + prognosis.predict(design.x)[:, 0]
        )
        middle, tau = prognosis.predict(x)[:, 0], self._effects(x, None) / self.outcome_.unit
        control, treated = (model.table(middle + tau * (arm - share), times) for arm in (0, 1))
        if isinstance(X, pd.DataFrame):
            control.index = treated.index = X.index
        return control, treated

    @property
    def importance_(self) -> pd.Series:
        """Per variable, the variance of the calibrated tau(x) that shuffling the variable undoes.

        A variable that only changes the prognosis scores near 0.
        """
        stack: Calibrated = self._stack()
        growth: Growth = self._running()
        design, random = self.design_, np.random.default_rng(growth.seed)
        rows: Integers = random.choice(
            design.n, _IMPORTANCE_ROWS, p=design.weight / design.weight.sum()
        )
        x, variances = design.x[rows], []
        tau = stack.effects(x, rows, growth.n_threads)
        for j in range(x.shape[1]):
            shuffled = x.copy()
            shuffled[:, j] = random.permutation(x[:, j])
            variances.append(
                np.mean((stack.effects(shuffled, rows, growth.n_threads) - tau) ** 2) / 2
            )
        index = pd.Index(design.encoding.names, name="variable")
        return pd.Series(variances, index, name="importance") * self.outcome_.unit**2
