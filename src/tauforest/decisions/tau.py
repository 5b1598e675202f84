"""`ModelForest`'s questions about tau, the effect on the linear predictor."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from tauforest import checks
from tauforest.checks import Column, Floats, Label, Table
from tauforest.decisions.questions import GIVEN_GROUPS, Questions
from tauforest.errors import InputError
from tauforest.estimates import relative, views
from tauforest.estimates.estimand import By, Group
from tauforest.fit import overview
from tauforest.fit.fit import margin_of
from tauforest.fit.fitting import fit_nuisances
from tauforest.fit.modifiers import by_patient
from tauforest.fit.overview import tau_of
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

    def predict(self, X: Table, *, arm: Label | None = None, versus: Label | None = None) -> Floats:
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
        return self._effects(self._patients(X), arm, versus)

    @property
    def oob_effect_(self) -> Floats:
        """`predict` for the n training rows, each from models that left it out.

        To group those rows by their effects, use `benefit_groups`, and not these values.
        """
        return self._effects(None, None, None)

    def predict_interval(
        self,
        X: Table,
        level: float = 0.95,
        *,
        arm: Label | None = None,
        versus: Label | None = None,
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
        return self._limits(self._patients(X), level, arm, versus)

    def oob_interval(
        self, level: float = 0.95, *, arm: Label | None = None, versus: Label | None = None
    ) -> tuple[Floats, Floats]:
        """`predict_interval` for the n training rows, centred on `oob_effect_`."""
        return self._limits(None, level, arm, versus)

    def score(self, X: Table, y: Table, treatment: Column | None = None) -> float:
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
        if self._study.followed is not None:
            raise InputError("score is for a fixed treatment. For an emulated trial, use validate")
        if treatment is None:
            raise InputError(
                "score needs the treatment. In a search, first call "
                "sklearn.set_config(enable_metadata_routing=True)"
            )
        fit, method, options = self.fit_, METHODS["calibrated"], self.fit_.record.options
        tau = by_patient(fit).effects(self._study.encoding.encode(X)) * self._study.tau_scale
        study, _ = self._second_cohort(X, y, treatment, None)
        nuisances = fit_nuisances(
            method,
            study,
            None,
            Nuisances(None, None),
            fit.seed,
            fit.n_threads,
            options.effort,
        )
        gain = 0.0
        for problem in method.problems(study, nuisances, options, fit.n_threads):
            base, offset, contrast = problem.base_model(), problem.offset, problem.centred_treatment
            ours = base.fit(offset + problem.pair.of(tau) / study.tau_scale * contrast)
            gain += base.fit(offset, contrast).loss - ours.loss
        return gain / study.n

    def average_effect(
        self, level: float = 0.95, *, arm: Label | None = None, versus: Label | None = None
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
        return relative.overall(self._comparison(arm, versus), level)

    def average_effects(self, level: float = 0.95, *, all_pairs: bool = False) -> pd.DataFrame:
        """`average_effect` for each arm against the control, or for `all_pairs` of arms.

        Returns
        -------
        DataFrame
            A row per `arm` and `versus`: `estimate`, `se`, `lower`, `upper`, `p_value`, and any
            named ratio with its limits. Nothing is adjusted for the number of comparisons.
        """
        study, labels = self._study, self._study.treatment.labels
        pairs = Pair.among(len(labels)) if all_pairs else study.treatment.pairs
        names = [(labels[pair.arm], labels[pair.versus]) for pair in pairs]
        found = [relative.overall(self.fit_.stacks.comparison(pair), level) for pair in pairs]
        table = self._with_ratios(estimate_table(dict(enumerate(found)), "pair"))
        return table.set_axis(pd.MultiIndex.from_tuples(names, names=["arm", "versus"]))

    def joint_test(self) -> Test:
        """Test that all arms have the same overall effect. The result has `p_value`."""
        return relative.joint_test(self.fit_.stacks)

    def e_value(
        self, level: float = 0.95, *, arm: Label | None = None, versus: Label | None = None
    ) -> tuple[float, float] | None:
        """E-values of the overall ratio and of its limit nearer to 1.

        None if it is no ratio, or one per unit of dose.
        """
        return e_values(self._study, self.average_effect(level, arm=arm, versus=versus))

    def heterogeneity_test(self, *, arm: Label | None = None, versus: Label | None = None) -> Test:
        """Test that tau is the same for all. The result has `p_value` and `statistic`.

        With `modifiers` it looks along those alone. With several arms and no `arm`, it is one test
        for all of their effects. Raises NotEstimable if there are too few events or clusters.
        """
        stacks, pairs = self.fit_.stacks, self._pairs(arm, versus)
        return heterogeneity(
            [stacks.comparison(pair, common=False) for pair in pairs], self.fit_.record.modifiers
        )

    def best_linear_projection(
        self,
        columns: str | Sequence[str] | None = None,
        level: float = 0.95,
        *,
        arm: Label | None = None,
        versus: Label | None = None,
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
        terms = self._study.encoding.dummies(self._study.x, columns)
        table = relative.projection(self._comparison(arm, versus), terms, level)
        return table.rename_axis(columns=self._study.scale.of_tau)

    def subgroup_effects(
        self,
        labels: Column | str,
        level: float = 0.95,
        *,
        arm: Label | None = None,
        versus: Label | None = None,
    ) -> pd.DataFrame:
        """The average tau by group.

        Parameters
        ----------
        labels : array of shape (n,), or a covariate's name
            Each training row's group, chosen without looking at the outcome.
        level, arm, versus
            As for `average_effect`.

        Returns
        -------
        DataFrame
            A row per group: `n`, `estimate`, `se`, `lower`, `upper`, `p_value` and `penalised`;
            and any named ratio with its limits.
        """
        pair = self._pair(arm, versus)
        (members, names) = self._groups(labels, "labels", _MOST_GROUPS)
        table = overview.in_groups(self.fit_, pair, members, None, level)
        return self._with_ratios(views.taus_by_group(table, tau_of(pair), GIVEN_GROUPS, names))

    def benefit_groups(
        self,
        n_groups: int = 4,
        level: float = 0.95,
        *,
        arm: Label | None = None,
        versus: Label | None = None,
    ) -> pd.DataFrame:
        """`subgroup_effects` for `n_groups` groups from lowest to highest predicted tau.

        Each row's group is chosen by models of the other folds.
        """
        count = checks.check_integer(n_groups, "n_groups", 2, _MOST_GROUPS)
        pair, names = self._pair(arm, versus), list(range(1, count + 1))
        table = overview.by_predicted_effect(self.fit_, pair, count, level)
        groups = Group(By.PREDICTED_EFFECT, arm=pair.arm)
        return self._with_ratios(views.taus_by_group(table, tau_of(pair), groups, names))

    @property
    def importance_(self) -> pd.Series:
        """Per covariate, the variance of tau(x) that shuffling the covariate undoes.

        A covariate that only changes the prognosis scores near 0. Several arms' are added up.
        """
        fit = self.fit_
        learners = [fit.learners[pair.arm - 1] for pair in self._pairs(None, None)]
        parts = [importance(fit.study, e, fit.seed, fit.n_threads) for e in learners]
        return sum(parts[1:], parts[0])

    def _with_ratios(self, table: pd.DataFrame) -> pd.DataFrame:
        """A table of tau under the name of its scale, with any ratio and its limits."""
        limits = table[["estimate", "lower", "upper"]].to_numpy().T
        ratios = tau_columns(self._study.outcome.family.scale, *limits)
        table = table.assign(**{k: v for k, v in ratios.items() if not k.startswith("tau")})
        return table.rename_axis(columns=self._study.scale.of_tau)

    def _comparison(self, arm: Label | None, versus: Label | None) -> Comparison:
        pair = self._pair(arm, versus)
        return self.fit_.stacks.comparison(pair)

    def _reported(self, columns: list[Floats]) -> Floats:
        """On the caller's scale, as a matrix if there are several."""
        values = columns[0] if len(columns) == 1 else np.column_stack(columns)
        return values * self._study.tau_scale

    def _effects(self, x: Floats | None, arm: Label | None, versus: Label | None) -> Floats:
        tau = by_patient(self.fit_).effects(x)
        return self._reported([pair.of(tau) for pair in self._pairs(arm, versus)])

    def _limits(
        self, x: Floats | None, level: float, arm: Label | None, versus: Label | None
    ) -> tuple[Floats, Floats]:
        pairs, tau = self._pairs(arm, versus), by_patient(self.fit_).effects(x)
        margins = by_patient(self.fit_).margins(x, tau, level)
        middle = self._reported([pair.of(tau) for pair in pairs])
        margin = self._reported([margin_of(pair, margins) for pair in pairs])
        return middle - margin, middle + margin
