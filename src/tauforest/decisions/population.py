"""`ModelForest`'s questions about the training cohort, on the outcome's own scale."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from tauforest import checks
from tauforest.checks import Column, Flags, Label, Table, Times
from tauforest.decisions.questions import GIVEN_GROUPS, Questions
from tauforest.errors import InputError
from tauforest.estimates import absolute, relative, views
from tauforest.fit import overview
from tauforest.fit.overview import tau_of
from tauforest.fit.transport import Transport
from tauforest.inference import sensitivity
from tauforest.inference.measures import (
    Levels,
    choose_measure,
    choose_measures,
    curve_measures,
)

_CURVE_POINTS = 50


class PopulationQuestions(Questions):
    """Doubly robust answers. They concern the rows with overlap, and rest on the calibrated method.

    Throughout, `horizon` is the time at which survival is compared; by default that to which a
    fifth of each arm is followed. `at_least` is the level of an ordinal outcome whose share, with
    those above it, is compared. `level` is the confidence level. With left or interval censoring,
    or right truncation, or a dose, there are no doubly robust answers: `NotEstimable` is raised.

    With several arms, "treated" stands for `arm` and "control" for `versus`, and the rows are those
    that could have got every arm. With competing risks, cumulative incidence stands for survival.
    Where a patient's rows have recurrent events, survival is until the first.
    """

    def absolute_effects(
        self,
        horizon: Times | None = None,
        level: float = 0.95,
        *,
        by: Column | str | None = None,
        target: str | Table = "all",
        at_least: Levels | None = None,
        arm: Label | None = None,
        versus: Label | None = None,
    ) -> pd.DataFrame:
        """Doubly robust differences in mean, risk, rate or survival, over the rows with overlap.

        Parameters
        ----------
        horizon : float or list of float, optional
            The times for survival; by default that to which a fifth of each arm is followed.
        level : float
            The confidence level.
        by : array of shape (n,), or a covariate's name, optional
            Each training row's group, chosen without looking at the outcome. At most 100 groups.
        target : "all", "treated", "control", "overlap", or a table of other patients
            The patients to average over. The treated need counterparts only among the controls,
            and the reverse, so these two can keep rows that `overlap_` flags. "overlap" weighs each
            patient by how open the choice of arm was. A table needs the covariates alone.
        at_least : a level or a list of levels, optional
            For an ordinal outcome; by default up to nine levels.
        arm, versus : labels, optional
            Of several arms, one and what it is compared with. Without `arm`, all others are, and
            `arm` is the first level of the index.

        Returns
        -------
        DataFrame
            A row per measure, or with `by` per measure and group. `control` and `treated` are the
            mean outcomes, and `estimate`, `se`, `lower`, `upper` and `p_value` their difference.
            `n_control` and `n_treated` count patients with overlap and a known outcome. Where they
            apply, there are also `events_control` and `events_treated`, the number needed to treat
            as `nnt`, `nnt_lower` and `nnt_upper`, and with `by` an `interaction_p_value`. A group
            with fewer than 5 patients in an arm has no estimate.

        Raises
        ------
        NotEstimable
            With left or interval censoring, or right truncation.
        """
        measures = choose_measures(self._study, horizon, at_least)
        if by is not None and not isinstance(target, str):
            raise InputError("by= groups the training rows. Give each part of the target by itself")
        pairs, frames = self._pairs(arm, versus), {}
        population = self._target(target, pairs[0])
        groups = None if by is None else self._groups(by, "by", absolute.MOST_GROUPS)
        for pair in pairs:
            parts: dict[str, Any] = {}
            each = replace(population, pair=pair).scores(self.fit_, measures, with_areas=True)
            for scores in (of_all.of_arms(pair) for of_all in each):
                name, estimand = scores.measure.name, tau_of(pair).but(measure=scores.measure)
                if groups is None:
                    table = absolute.difference(scores, estimand, level)
                    parts[name] = pd.DataFrame([views.difference_row(table, estimand)])
                else:
                    table = absolute.by_group(scores, estimand, groups[0], level)
                    parts[name] = views.differences_by_group(
                        table, estimand, GIVEN_GROUPS, groups[1]
                    )
            frame = pd.concat(parts, names=["measure"]).rename_axis(columns=None)
            frames[self._study.treatment.labels[pair.arm]] = frame if groups else frame.droplevel(1)
        return pd.concat(frames, names=["arm"]) if len(pairs) > 1 else frames.popitem()[1]

    def doubly_robust_scores(
        self, horizon: float | None = None, *, at_least: Label | None = None
    ) -> pd.DataFrame:
        """Each training row's unbiased but very noisy estimate of its outcome under each arm.

        Their weighted means over the rows with overlap are those of `absolute_effects`. The other
        rows' scores rest on extrapolation, and their inverse probabilities are capped.

        Parameters
        ----------
        horizon, at_least
            As for `predict_difference`.

        Returns
        -------
        DataFrame of shape (n, arms)
            The columns `control` and `treated`, or the arms' labels.
        """
        fit = self.fit_.absolute
        measure = choose_measure(fit.study, horizon, at_least)
        columns = pd.Index(fit.study.treatment.labels, name=measure.name)
        scores, followed = fit.adjustment.scores_of(measure).values, fit.study.followed
        if followed is not None:  # a late trial's follow-up says nothing of the horizon
            scores = np.where(followed.reaches(measure.horizon)[:, None], scores, np.nan)
        return pd.DataFrame(scores, columns=columns)

    def survival_curves(
        self,
        times: Times | None = None,
        level: float = 0.95,
        *,
        target: str | Table = "all",
        arm: Label | None = None,
        versus: Label | None = None,
    ) -> pd.DataFrame:
        """Adjusted survival if all were treated and if none were, with pointwise bands.

        With competing risks, the curves are of cumulative incidence.

        Parameters
        ----------
        times : list of float, optional
            By default 50 even steps up to the default horizon.
        level, target, arm, versus
            As for `absolute_effects`.

        Returns
        -------
        DataFrame
            A row per time: `control`, `treated` and `difference`, each also with the endings
            `_lower` and `_upper`. The arms' curves are smoothed so that they never turn back.
        """
        return self._survival_curves(times, level, target, arm, versus).frame()

    def _survival_curves(
        self,
        times: Times | None,
        level: float,
        target: str | Table,
        arm: Label | None,
        versus: Label | None,
    ) -> views.View:
        fit, pair = self.fit_, self._pair(arm, versus)
        measures = curve_measures(fit.study, times, _CURVE_POINTS)
        estimand, each = tau_of(pair), self._target(target, pair).scores(fit, measures)
        table = overview.over_time((scores.of_arms(pair) for scores in each), estimand, level)
        return views.View(table, partial(views.curves, estimand=estimand, measures=measures))

    def risk_groups(
        self,
        n_groups: int = 4,
        horizon: float | None = None,
        level: float = 0.95,
        *,
        score: Column | str | None = None,
        at_least: Label | None = None,
        arm: Label | None = None,
        versus: Label | None = None,
    ) -> pd.DataFrame:
        """Absolute and relative effects by baseline risk, as the PATH statement asks.

        Each row is ranked by its outcome without treatment, as models of other folds predict it.

        Parameters
        ----------
        n_groups : int
            Groups of equal size. Group 1 has the lowest risk of the event; where there is no
            event, the lowest predicted outcome. Equal predictions stay together, so with few
            kinds of patient a group can be empty.
        score : array of shape (n,), or a covariate's name, optional
            A known risk score, in place of that prediction. Group 1 has the lowest.
        horizon, level, at_least, arm, versus
            As for `predict_difference`.

        Returns
        -------
        DataFrame
            A row per group: the mean `baseline` prediction, the columns of
            `absolute_effects(by=...)`, then `tau`, `tau_lower` and `tau_upper`, and the same three
            for the named ratio, such as `hazard_ratio`.
        """
        return self._risk_groups(n_groups, horizon, level, score, at_least, arm, versus).frame()

    def _risk_groups(
        self,
        n_groups: int,
        horizon: float | None,
        level: float,
        score: Column | str | None,
        at_least: Label | None,
        arm: Label | None,
        versus: Label | None,
    ) -> views.View:
        count = checks.check_integer(n_groups, "n_groups", 2, absolute.MOST_GROUPS)
        measure, pair = choose_measure(self._study, horizon, at_least), self._pair(arm, versus)
        table = overview.by_baseline_risk(
            self.fit_, pair, measure, count, level, self._score(score)
        )
        estimand, scale = tau_of(pair).but(measure=measure), self._study.scale
        return views.View(table, partial(views.risk_groups, estimand=estimand, scale=scale))

    def covariate_strength(
        self, *, arm: Label | None = None, versus: Label | None = None
    ) -> pd.DataFrame:
        """The covariates, by how much they matter for the prognosis and for who is treated.

        Returns
        -------
        DataFrame
            A row per covariate, the strongest first. `outcome` and `treatment` are its partial
            R-squared values: the share that it explains of what all the others leave. With
            several arms and no `arm`, the largest over their comparisons with the control.
        """
        tables = [self.fit_.strength(pair).table() for pair in self._pairs(arm, versus)]
        table = pd.concat(tables).groupby(level=0, sort=False).max()
        return table.iloc[np.argsort(-table.sum(axis=1).to_numpy(), kind="stable")]

    def sensitivity(
        self,
        n_covariates: int = 5,
        horizon: float | None = None,
        level: float = 0.95,
        *,
        at_least: Label | None = None,
        arm: Label | None = None,
        versus: Label | None = None,
    ) -> pd.DataFrame:
        """How far an unmeasured confounder as strong as a measured one could move the answer.

        Parameters
        ----------
        n_covariates : int
            How many covariates serve as benchmarks: those that give the largest bias.
        horizon, level, at_least, arm, versus
            As for `predict_difference`.

        Returns
        -------
        DataFrame
            A row per covariate: its strength as `outcome_r2` and `treatment_r2`; the `bias` in
            tau; and `multiple_to_null`, how many times as strong a confounder must be to explain
            the overall effect away. Then the overall effect, moved towards none by that bias:
            as `tau`, as the named ratio, and as the absolute `difference` if there is one, each
            also with the endings `_lower` and `_upper`.
        """
        count = checks.check_integer(n_covariates, "n_covariates", 1)
        fit, study = self.fit_, self.fit_.study
        measure, pair = choose_measure(study, horizon, at_least), self._pair(arm, versus)
        effect = relative.overall(fit.stacks.comparison(pair), level)
        table = sensitivity.benchmarks(study, fit.strength(pair), effect, count)
        if not study.outcome.is_plainly_observed or study.treatment.dose is not None:
            return table
        (scores,) = fit.scores([measure], pair)
        return sensitivity.with_differences(
            table, effect, fit.absolute.calibrated_predictions(pair), scores
        )

    def covers(self, X: Table) -> Flags:
        """Shape (m,): the rows of X that the answers for `target=X` are about.

        The study has enough patients like them, who could have got any arm.
        """
        return Transport.to(self._new_rows(X), self.fit_).covered
