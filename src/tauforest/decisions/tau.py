"""`ModelForest`'s questions about tau, the effect on the linear predictor."""

from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd

from tauforest import checks
from tauforest.checks import Floats
from tauforest.decisions.fitted import margin_of
from tauforest.decisions.fitting import fit_nuisances
from tauforest.decisions.questions import Questions
from tauforest.errors import InputError
from tauforest.inference import effects
from tauforest.inference.absolute import quantile_groups
from tauforest.inference.comparison import Comparison
from tauforest.inference.conventions import refuse_outcome_metrics
from tauforest.inference.estimate import Estimate, estimate_table
from tauforest.inference.heterogeneity import heterogeneity
from tauforest.inference.importance import importance
from tauforest.inference.sensitivity import e_values, tau_columns
from tauforest.inference.wald import Test
from tauforest.inputs.treatment import Pair
from tauforest.learners.methods import METHODS, Nuisances

_MOST_GROUPS = 1000


class TauQuestions(Questions):
    """Throughout, `level` is the confidence level.

    With three or more arms, `arm` is the label of the one in question, and `versus` that of the one
    with which it is compared, by default the control.
    """

    def predict(self, X: Any, *, arm: Any = None, versus: Any = None) -> Floats:
        """tau(x) for new rows. For the training rows use `oob_effect_`.

        Parameters
        ----------
        X : data frame or array of shape (m, p)
            A data frame's columns are matched by name. An unseen level is refused, and so are
            numbers in other units or codes, unless `X.attrs["as_is"]` lists the column.
        arm, versus : labels, optional
            Of several arms, one and what it is compared with, by default the control.

        Returns
        -------
        ndarray of shape (m,)
            With several arms and no `arm`, a column for each of `contrasts_`.
        """
        refuse_outcome_metrics()
        return self._effects(self._new_rows(X), arm, versus)

    @property
    def oob_effect_(self) -> Floats:
        """`predict` for the n training rows, each from models that left it out.

        To group those rows by their effects, use `benefit_groups`, and not these values.
        """
        return self._effects(None, None, None)

    def predict_interval(
        self, X: Any, level: float = 0.95, *, arm: Any = None, versus: Any = None
    ) -> tuple[Floats, Floats]:
        """Pointwise limits for tau(x), centred on `predict(X)`.

        Parameters
        ----------
        X, arm, versus
            As for `predict`.
        level : float
            The confidence level.

        Returns
        -------
        lower, upper : ndarrays, shaped like `predict`'s
        """
        return self._limits(self._new_rows(X), level, arm, versus)

    def oob_interval(
        self, level: float = 0.95, *, arm: Any = None, versus: Any = None
    ) -> tuple[Floats, Floats]:
        """`predict_interval` for the n training rows, centred on `oob_effect_`."""
        return self._limits(None, level, arm, versus)

    def score(self, X: Any, y: Any, treatment: Any = None) -> float:
        """How well `predict(X)` fits other patients' outcomes, to compare settings by.

        The nuisances are cross-fitted on these patients, so it is the loss of Nie and Wager (2021)
        under the family's likelihood. A search must hand it the treatment, which takes
        `sklearn.set_config(enable_metadata_routing=True)`.

        Parameters
        ----------
        X, y, treatment
            Patients who were not in the fit, as for `fit`. A dose goes in `treatment` here.

        Returns
        -------
        float
            The log-likelihood per row, less that of their own best constant effect. With several
            arms, its sum over their comparisons with the control.
        """
        if treatment is None:
            raise InputError(
                "score needs the treatment. In a search, first call "
                "sklearn.set_config(enable_metadata_routing=True)"
            )
        fitted, method, options = self._fitted, METHODS["calibrated"], self._fitted.record.options
        tau = fitted.effects(self._sample.encoding.encode(X)) * self._sample.tau_scale
        sample, _ = self._second_cohort(X, y, treatment, None)
        nuisances = fit_nuisances(
            method,
            sample,
            None,
            Nuisances(None, None),
            fitted.seed,
            fitted.n_threads,
            options.effort,
        )
        gain = 0.0
        for problem in method.problems(sample, nuisances, options, fitted.n_threads):
            base, offset, contrast = problem.base_model(), problem.offset, problem.centred_treatment
            ours = base.fit(offset + problem.pair.of(tau) / sample.tau_scale * contrast)
            gain += base.fit(offset, contrast).loss - ours.loss
        return gain / sample.n

    def average_effect(
        self, level: float = 0.95, *, arm: Any = None, versus: Any = None
    ) -> Estimate:
        """The overall tau: its mean over the patients, weighted by their information on it.

        Parameters
        ----------
        level : float
            The confidence level.
        arm, versus : labels, optional
            Of several arms, one and what it is compared with. All pairs concern one population.

        Returns
        -------
        Estimate
            With a robust standard error, and the estimand in words.
        """
        return effects.overall(self._comparison(arm, versus), level)

    def average_effects(self, level: float = 0.95, *, all_pairs: bool = False) -> pd.DataFrame:
        """`average_effect` for each arm against the control, or for `all_pairs` of arms.

        Returns
        -------
        DataFrame
            A row per `arm` and `versus`: `estimate`, `se`, `lower`, `upper`, `p_value`, and any
            named ratio with its limits. Nothing is adjusted for the number of comparisons.
        """
        sample, labels = self._sample, self._sample.treatment.labels
        pairs = [
            Pair(*two) for two in combinations(range(len(labels)), 2) if all_pairs or not two[0]
        ]
        names = [(labels[pair.arm], labels[pair.versus]) for pair in pairs]
        found = [effects.overall(self._fitted.stacks.comparison(pair), level) for pair in pairs]
        table = estimate_table(dict(enumerate(found)), "pair")
        ratios = tau_columns(sample, *table[["estimate", "lower", "upper"]].to_numpy().T)
        table = table.assign(**{k: v for k, v in ratios.items() if not k.startswith("tau")})
        return table.set_axis(pd.MultiIndex.from_tuples(names, names=["arm", "versus"]))

    def joint_test(self) -> Test:
        """Test that all arms have the same overall effect. The result has `p_value`."""
        return effects.joint_test(self._fitted.stacks)

    def e_value(
        self, level: float = 0.95, *, arm: Any = None, versus: Any = None
    ) -> tuple[float, float] | None:
        """E-values of the overall ratio and of its limit nearer to 1.

        None if it is no ratio, or one per unit of dose.
        """
        return e_values(self._sample, self.average_effect(level, arm=arm, versus=versus))

    def heterogeneity_test(self, *, arm: Any = None, versus: Any = None) -> Test:
        """Test that tau is the same for all. The result has `p_value` and `statistic`.

        With several arms and no `arm`, it is one test for all of their effects. Raises NotEstimable
        if there are too few events or clusters for any test.
        """
        stacks, pairs = self._fitted.stacks, self._pairs(arm, versus)
        return heterogeneity([stacks.comparison(pair, common=False) for pair in pairs])

    def best_linear_projection(
        self, columns: Any = None, level: float = 0.95, *, arm: Any = None, versus: Any = None
    ) -> pd.DataFrame:
        """Regress tau(x) on covariates.

        Parameters
        ----------
        columns : list of str, optional
            By default all. A factor's first level is its reference, and missing values get a
            term of their own.
        level, arm, versus
            As for `average_effect`.

        Returns
        -------
        DataFrame
            A row per term: `estimate`, `se`, `lower`, `upper` and `p_value`.
        """
        terms = self._sample.encoding.dummies(self._sample.x, columns)
        return effects.projection(self._comparison(arm, versus), terms, level)

    def subgroup_effects(
        self, labels: Any, level: float = 0.95, *, arm: Any = None, versus: Any = None
    ) -> pd.DataFrame:
        """The average tau by group.

        Parameters
        ----------
        labels : array of shape (n,)
            Each training row's group, chosen without looking at the outcome.
        level, arm, versus
            As for `average_effect`.

        Returns
        -------
        DataFrame
            A row per group: `n`, `estimate`, `se`, `lower`, `upper`, `p_value` and `penalised`.
        """
        codes, names = self._groups(labels, "labels", _MOST_GROUPS)
        return effects.by_group(self._comparison(arm, versus), codes, names, level)

    def benefit_groups(
        self, n_groups: int = 4, level: float = 0.95, *, arm: Any = None, versus: Any = None
    ) -> pd.DataFrame:
        """`subgroup_effects` for `n_groups` groups from lowest to highest predicted tau.

        Each row's group is chosen by models of the other folds.
        """
        count = checks.check_integer(n_groups, "n_groups", 2, _MOST_GROUPS)
        ranks = self._fitted.ranks(self._pair(arm, versus))
        codes = quantile_groups(ranks, np.ones(ranks.size), count)
        return effects.by_group(self._comparison(arm, versus), codes, range(1, count + 1), level)

    @property
    def importance_(self) -> pd.Series:
        """Per covariate, the variance of tau(x) that shuffling the covariate undoes.

        A covariate that only changes the prognosis scores near 0. Several arms' are added up.
        """
        fitted = self._fitted
        learners = [fitted.learners[pair.arm - 1] for pair in self._pairs(None, None)]
        parts = [importance(fitted.sample, e, fitted.seed, fitted.n_threads) for e in learners]
        return sum(parts[1:], parts[0])

    def _comparison(self, arm: Any, versus: Any) -> Comparison:
        pair = self._pair(arm, versus)
        return self._fitted.stacks.comparison(pair)

    def _reported(self, columns: list[Floats]) -> Floats:
        """On the caller's scale, as a matrix if there are several."""
        values = columns[0] if len(columns) == 1 else np.column_stack(columns)
        return values * self._sample.tau_scale

    def _effects(self, x: Floats | None, arm: Any, versus: Any) -> Floats:
        tau = self._fitted.effects(x)
        return self._reported([pair.of(tau) for pair in self._pairs(arm, versus)])

    def _limits(
        self, x: Floats | None, level: float, arm: Any, versus: Any
    ) -> tuple[Floats, Floats]:
        pairs, tau = self._pairs(arm, versus), self._fitted.effects(x)
        margins = self._fitted.margins(x, tau, level)
        middle = self._reported([pair.of(tau) for pair in pairs])
        margin = self._reported([margin_of(pair, margins) for pair in pairs])
        return middle - margin, middle + margin
