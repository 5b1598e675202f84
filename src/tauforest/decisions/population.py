"""`ModelForest`'s questions about the training cohort, on the outcome's own scale."""

from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils.validation import check_is_fitted

from tauforest import checks
from tauforest.checks import Integers
from tauforest.decisions.fitted import Fitted
from tauforest.errors import InputError, NotEstimable
from tauforest.inference import absolute, effects, sensitivity
from tauforest.inference.conventions import EffectEstimator
from tauforest.inference.measures import choose_measure, choose_measures, default_horizon
from tauforest.threads import thread_count

_TARGETS = {"all": None, "control": 0, "treated": 1}
_CURVE_POINTS = 50


def read_labels(labels: Any, name: str, n: int, most: int) -> tuple[Integers, list[Any]]:
    """Each row's group as a code, or -1 if it has none, and the groups' names in order."""
    codes, names = pd.factorize(checks.column(labels, name, n), sort=True)
    if not 0 < len(names) <= most:
        raise InputError(f"{name} has {len(names)} groups; give 1 to {most}")
    return codes, list(names)


class PopulationQuestions(EffectEstimator):
    """Doubly robust answers. They concern the rows with overlap, and rest on the calibrated method.

    Throughout, `horizon` is the time at which survival is compared; by default that to which a
    fifth of each arm is followed. `at_least` is the level of an ordinal outcome whose share, with
    those above it, is compared. `level` is the confidence level. With left or interval censoring,
    or right truncation, there are no doubly robust answers, and `NotEstimable` is raised.
    """

    n_jobs: int | None
    _state: Fitted
    _training_rows: pd.DataFrame | None = None  # the index that `fit` saw; no file holds it

    @property
    def _fitted(self) -> Fitted:
        check_is_fitted(self)
        self._state.n_threads = thread_count(self.n_jobs)
        return self._state

    def absolute_effects(
        self,
        horizon: Any = None,
        level: float = 0.95,
        *,
        by: Any = None,
        target: str = "all",
        at_least: Any = None,
    ) -> pd.DataFrame:
        """Doubly robust differences in mean, risk, rate or survival, over the rows with overlap.

        Parameters
        ----------
        horizon : float or list of float, optional
            The times for survival; by default that to which a fifth of each arm is followed.
        level : float
            The confidence level.
        by : array of shape (n,), optional
            Each training row's group, chosen without looking at the outcome. At most 100 groups.
        target : "all", "treated" or "control"
            The patients to average over.
        at_least : a level or a list of levels, optional
            For an ordinal outcome; by default up to nine levels.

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
        fitted, arm = self._fitted, _TARGETS[checks.choice(target, "target", _TARGETS)]
        measures = choose_measures(fitted.sample, horizon, at_least)
        all_scores = fitted.adjustment.scores(measures, arm, with_areas=True)
        if by is None:
            return absolute.absolute_effects(all_scores, level)
        checks.same_order(X=self._training_rows, by=by)
        codes, names = read_labels(by, "by", fitted.sample.n, absolute.MOST_GROUPS)
        tables = {
            scores.measure.name: absolute.effects_by_group(scores, codes, names, level)
            for scores in all_scores
        }
        return pd.concat(tables, names=["measure"]).rename_axis(columns=None)

    def doubly_robust_scores(
        self, horizon: float | None = None, *, at_least: Any = None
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
        DataFrame of shape (n, 2)
            The columns `control` and `treated`.
        """
        fitted = self._fitted
        measure = choose_measure(fitted.sample, horizon, at_least)
        columns = pd.Index(fitted.sample.treatment.labels, name=measure.name)
        return pd.DataFrame(fitted.adjustment.scores_of(measure).values, columns=columns)

    def survival_curves(
        self, times: Any = None, level: float = 0.95, *, target: str = "all"
    ) -> pd.DataFrame:
        """Adjusted survival if all were treated and if none were, with pointwise bands.

        Parameters
        ----------
        times : list of float, optional
            By default 50 even steps up to the default horizon.
        level, target
            As for `absolute_effects`.

        Returns
        -------
        DataFrame
            A row per time: `control`, `treated` and `difference`, each also with the endings
            `_lower` and `_upper`. The arms' curves are smoothed so that they never rise.
        """
        fitted, arm = self._fitted, _TARGETS[checks.choice(target, "target", _TARGETS)]
        if not fitted.sample.outcome.is_time:
            raise NotEstimable("survival curves need an outcome that is a time to an event")
        if times is None:
            times = np.linspace(0, default_horizon(fitted.sample), _CURVE_POINTS + 1)[1:]
        measures = choose_measures(fitted.sample, times)
        return absolute.survival_curves(fitted.adjustment.scores(measures, arm), level)

    def risk_groups(
        self,
        n_groups: int = 4,
        horizon: float | None = None,
        level: float = 0.95,
        *,
        at_least: Any = None,
    ) -> pd.DataFrame:
        """Absolute and relative effects by baseline risk, as the PATH statement asks.

        The baseline is the outcome without treatment, predicted by models that never saw the row.

        Parameters
        ----------
        n_groups : int
            Groups of equal size. Group 1 has the lowest risk of the event; where there is no
            event, the lowest predicted outcome.
        horizon, level, at_least
            As for `predict_difference`.

        Returns
        -------
        DataFrame
            A row per group: the mean `baseline` prediction, the columns of
            `absolute_effects(by=...)`, then `tau`, `tau_lower` and `tau_upper`, and the same three
            for the named ratio, such as `hazard_ratio`.
        """
        count = checks.check_integer(n_groups, "n_groups", 2, absolute.MOST_GROUPS)
        fitted, sample = self._fitted, self._fitted.sample
        measure, adjustment = choose_measure(sample, horizon, at_least), fitted.adjustment
        scores, eta = adjustment.scores_of(measure), adjustment.eta_by_arm[:, 0]
        risk = -eta if sample.outcome.is_time else eta
        codes = absolute.quantile_groups(risk, scores.weight, count)
        codes, names = np.where(adjustment.supported, codes, -1), range(1, count + 1)
        table = absolute.effects_by_group(scores, codes, names, level)
        baseline = measure.predicted(adjustment.model, eta)
        means = [scores.within(codes == k).average(baseline) for k in range(count)]
        table.insert(0, "baseline", means)
        tau = effects.by_group(sample, fitted.stack, codes, names, level)
        limits = tau[["estimate", "lower", "upper"]].to_numpy().T
        return table.assign(**sensitivity.tau_columns(sample, *limits))

    def covariate_strength(self) -> pd.DataFrame:
        """The covariates, by how much they matter for the prognosis and for who is treated.

        Returns
        -------
        DataFrame
            A row per covariate, the strongest first. `outcome` and `treatment` are its partial
            R-squared values: the share that it explains of what all the others leave.
        """
        return self._fitted.strength.table()

    def sensitivity(
        self,
        n_covariates: int = 5,
        horizon: float | None = None,
        level: float = 0.95,
        *,
        at_least: Any = None,
    ) -> pd.DataFrame:
        """How far an unmeasured confounder as strong as a measured one could move the answer.

        Parameters
        ----------
        n_covariates : int
            How many covariates serve as benchmarks: those that give the largest bias.
        horizon, level, at_least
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
        fitted, sample = self._fitted, self._fitted.sample
        measure = choose_measure(sample, horizon, at_least)
        effect = effects.overall(sample, fitted.stack, level)
        table = sensitivity.benchmarks(sample, fitted.strength, effect, count)
        if not sample.outcome.is_plainly_observed:
            return table
        predictions = fitted.held_out_predictions(fitted.stack.held_out)
        scores = fitted.adjustment.scores_of(measure)
        return sensitivity.with_differences(table, effect, predictions, scores)
