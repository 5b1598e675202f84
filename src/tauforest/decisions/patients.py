"""`ModelForest`'s questions about single patients' outcomes, and about whom to treat."""

from collections.abc import Sequence
from functools import partial

import numpy as np
import pandas as pd

from tauforest import checks
from tauforest.checks import Column, Label, Table, Times
from tauforest.decisions.doses import read_doses, usual_doses
from tauforest.decisions.questions import Questions
from tauforest.decisions.ranking import Ranking, checked_groups, own_ranking
from tauforest.decisions.rule import SIGNS, Goal, TreatmentRule, rule_value
from tauforest.errors import InputError
from tauforest.fit.fit import Choice
from tauforest.fit.further import net_scores
from tauforest.fit.modifiers import by_patient
from tauforest.inference.measures import choose_measure, curve_measures
from tauforest.inputs.treatment import Pair

_CURVE_POINTS = 20
_AREAS = {"estimate": "area", "lower": "area_lower", "upper": "area_upper"}


class PatientQuestions(Questions):
    """Answers that turn an estimator's tau(x) into outcomes and decisions."""

    def predict_outcomes(
        self,
        X: Table,
        times: Times | None = None,
        *,
        arm: Label | None = None,
        versus: Label | None = None,
    ) -> tuple[pd.DataFrame, pd.DataFrame]:
        """Each row's outcome without and with treatment.

        Parameters
        ----------
        X : data frame or array of shape (m, p)
        times : array, optional
            The times of a survival curve; by default the quartiles of follow-up.
        arm, versus
            As for `predict_difference`.

        Returns
        -------
        control, treated : DataFrames with m rows
            The columns are the mean, the risk, the categories or the times. With competing risks,
            the values are cumulative incidences.
        """
        if times is not None:
            times = checks.numbers(np.atleast_1d(times), "times")
        x, choice = self._patients(X), self._choice(arm, versus)
        predictions = by_patient(self.fit_.absolute).predictions(x, choice)
        control, treated = (predictions.outcomes(side, times) for side in (0, 1))
        return _indexed_as(X, control), _indexed_as(X, treated)

    def predict_difference(
        self,
        X: Table,
        horizon: float | None = None,
        level: float = 0.95,
        *,
        at_least: Label | None = None,
        arm: Label | None = None,
        versus: Label | None = None,
    ) -> pd.DataFrame:
        """Each new row's outcome under both arms, and the difference with pointwise limits.

        Parameters
        ----------
        X : data frame or array of shape (m, p)
        horizon : float, optional
            The time for survival; by default that to which a fifth of each arm is followed.
        level : float
            The confidence level.
        at_least : optional
            For an ordinal outcome, the level whose share, with those above it, is compared. By
            default the one that splits the training rows most evenly.
        arm, versus : optional
            Of several arms, the labels of one and of what it is compared with, by default the
            control. With a dose, two doses: by default its upper and its lower quartile. Where
            `linearity_test` rejects, the predictions follow the population's curve.

        Returns
        -------
        DataFrame with m rows
            `control`, `treated`, and treated less control as `estimate`, `lower` and `upper`.
            `columns.name` is the measure, such as "survival at 60".
        """
        measure, choice = choose_measure(self._study, horizon, at_least), self._choice(arm, versus)
        predictions = by_patient(self.fit_.absolute).predictions(self._patients(X), choice, level)
        return _indexed_as(X, predictions.table(measure))

    def predict_curves(
        self,
        X: Table,
        times: Times | None = None,
        level: float = 0.95,
        *,
        arm: Label | None = None,
        versus: Label | None = None,
    ) -> pd.DataFrame:
        """`predict_difference` over time, with the difference in restricted mean.

        Parameters
        ----------
        X : data frame or array of shape (m, p)
        times : array, optional
            By default 20 even steps up to the default horizon.
        level, arm, versus
            As for `predict_difference`.

        Returns
        -------
        DataFrame with a row for each row of X and each time
            The columns of `predict_difference`; the band is pointwise. Then the area under the
            difference up to that time, as `area`, `area_lower` and `area_upper`. That is the
            difference in restricted mean survival, or with competing risks in the time lost.
        """
        measures, choice = (
            curve_measures(self._study, times, _CURVE_POINTS),
            self._choice(arm, versus),
        )
        predictions = by_patient(self.fit_.absolute).predictions(self._patients(X), choice, level)
        each = []
        for measure in measures:
            area = predictions.table(measure.area)[list(_AREAS)].rename(columns=_AREAS)
            each.append(predictions.table(measure).join(area))
        rows = _indexed_as(X, each[0]).index
        horizons = np.tile([measure.horizon for measure in measures], len(rows))
        index = pd.MultiIndex.from_arrays(
            [rows.to_flat_index().repeat(len(each)), horizons], names=[rows.name or "row", "time"]
        )
        values, sign = np.stack(each, axis=1), measures[0].sign
        # Given modifiers, each time has its own regression, and a curve could turn back.
        values[..., :2] = sign * np.minimum.accumulate(sign * values[..., :2], axis=1)
        return pd.DataFrame(
            values.reshape(len(index), each[0].shape[1]),
            index,
            each[0].columns.rename(measures[0].kind),
        )

    def oob_difference(
        self,
        horizon: float | None = None,
        level: float = 0.95,
        *,
        at_least: Label | None = None,
        arm: Label | None = None,
        versus: Label | None = None,
    ) -> pd.DataFrame:
        """`predict_difference` for the n training rows, each from models that left it out.

        Do not group the rows by these values and then compare outcomes: among patients who are
        alike, they are lowest where the outcome was highest. Use `risk_groups` or `ranking`.
        """
        measure, choice = choose_measure(self._study, horizon, at_least), self._choice(arm, versus)
        return by_patient(self.fit_.absolute).predictions(None, choice, level).table(measure)

    def treatment_rule(
        self,
        better: str,
        min_benefit: float = 0.0,
        horizon: float | None = None,
        max_depth: int = 2,
        level: float = 0.95,
        *,
        columns: str | Sequence[str] | None = None,
        harm_weights: Sequence[float] | None = None,
        at_least: Label | None = None,
        target: str | Table = "all",
    ) -> TreatmentRule:
        """Whom to treat: the best small tree, if it beats both treating all and treating none.

        With several arms it picks among them, and must beat giving any one arm to all.

        Parameters
        ----------
        better : "higher" or "lower"
            Which way the outcome is good, in the sense of tau. For the time to a bad event, longer
            is better: "higher", also where that is measured as a lower cumulative incidence. For a
            bad event coded 1, it is "lower".
        min_benefit : float
            The smallest benefit that is worth the treatment, on the outcome's scale.
        horizon, level, at_least
            As for `predict_difference`.
        max_depth : 1 or 2
            The most questions that the rule asks about one patient.
        columns : list of str, optional
            The covariates that it may ask about; by default the `modifiers`, or else all.
        harm_weights : list of float, optional
            If `tauforest.analyze` was given harms, the rule maximises the benefit net of them. Each
            is worth so many main events; by default one.
        target : optional
            As for `absolute_effects`: where the rule is valued. It is always sought in all patients
            with overlap.

        Returns
        -------
        TreatmentRule
            It prints as sentences, and has `predict(X)` and `value`.
        """
        goal, depth = Goal(better, min_benefit), checks.check_integer(max_depth, "max_depth", 1, 2)
        fit, study = self.fit_.absolute, self.fit_.absolute.study
        measure = choose_measure(study, horizon, at_least)
        net = partial(net_scores, self.fit_, measure, SIGNS[better] * measure.sign, harm_weights)
        fold, labels = study.folds(fit.seed), study.treatment.labels
        columns = self.modifiers_ or None if columns is None else columns
        rule = TreatmentRule.find(
            study.encoding, study.x, net(), fold, goal, depth, columns, level, labels
        )
        there = self._target(target, self._pairs(None, None)[0])
        return rule if there.name == "all" else rule.valued_in(net(there), there.rows(fit))

    def evaluate_rule(
        self,
        decisions: Column | str,
        horizon: float | None = None,
        level: float = 0.95,
        *,
        at_least: Label | None = None,
    ) -> pd.DataFrame:
        """The main outcome under a rule of your own, against giving one arm to all.

        Parameters
        ----------
        decisions : array of shape (n,), or a covariate's name
            For each training row, 1 to treat and 0 not to; or the label of an arm. They must have
            been made without these rows' outcomes.
        horizon, level, at_least
            As for `predict_difference`.

        Returns
        -------
        DataFrame
            As `TreatmentRule.value`.
        """
        fit, chosen = self.fit_.absolute, self._column(decisions, "decisions")
        scores = fit.adjustment.scores_of(choose_measure(fit.study, horizon, at_least))
        treatment = fit.study.treatment
        if treatment.is_plain:
            arms = checks.binary(chosen, "decisions").astype(np.int64)
        else:
            codes, labels = pd.factorize(chosen, use_na_sentinel=False)
            arms = np.array([treatment.position_of(label, "decisions") for label in labels])[codes]
        return rule_value(scores, arms, treatment.labels, level)

    def ranking(
        self,
        better: str | None = None,
        horizon: float | None = None,
        n_groups: int = 4,
        level: float = 0.95,
        *,
        score: Column | str | None = None,
        at_least: Label | None = None,
        arm: Label | None = None,
        versus: Label | None = None,
    ) -> Ranking:
        """Does ranking patients by predicted benefit work? Judged on held-out folds.

        Parameters
        ----------
        better : "higher" or "lower", optional
            As for `treatment_rule`. Without it, the largest differences come first.
        horizon, level, at_least, arm, versus
            As for `predict_difference`.
        n_groups : int
            For predicted against observed benefit.
        score : array of shape (n,), or a covariate's name, optional
            A ranking of your own, the highest first. The calibration stays that of the model.

        Returns
        -------
        Ranking
            The targeting `curve`, `autoc`, `qini`, `calibration_slope` and `groups`.
        """
        fit, count = self.fit_.absolute, checked_groups(better, n_groups)
        measure, pair = choose_measure(fit.study, horizon, at_least), self._pair(arm, versus)
        (scores,) = fit.scores([measure], pair)
        return own_ranking(fit, scores, pair, better, count, level, self._score(score))

    def _choice(self, arm: Label | None, versus: Label | None) -> Choice:
        study = self._study
        if (dose := study.treatment.dose) is None:
            return Choice(self._pair(arm, versus))
        low, high = usual_doses(study)
        first = read_doses(study, [low if versus is None else versus], "versus")[0]
        second = read_doses(study, [high if arm is None else arm], "arm")[0]
        if first == second:
            raise InputError(f"the dose {first:g} cannot be compared with itself")
        return Choice(Pair(), (float(dose.position(first)), float(dose.position(second))))


def _indexed_as(X: Table, table: pd.DataFrame) -> pd.DataFrame:
    return table.set_axis(X.index) if isinstance(X, pd.DataFrame) else table
