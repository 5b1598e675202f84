"""Each patient's quarter of predicted benefit, over many splits into folds.

One split can put a patient almost anywhere where the evidence is weak, so a verdict that rested on
it would change with the seed. Many splits need a quick model. This one predicts the outcome, lets
the benefit grow with the risk as it would under one ratio for all, and adds the few further terms
that stand out. All splits are fitted at once, from sums over the rows.
"""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from scipy import special

from tauforest.checks import Floats, Integers
from tauforest.inference.arm_scores import ArmScores
from tauforest.inference.other_folds import without_rounding_error
from tauforest.inputs.study import N_FOLDS, Study
from tauforest.learners.columns import PRODUCT, Columns
from tauforest.learners.rows import typical_rows
from tauforest.learners.terms import CURVE

N_GROUPS = 4
_MOST_SPLITS, _LEAST_SPLITS, _ROWS_IN_ALL_SPLITS = 50, 2, 300_000
_MOST_FITTED, _MOST_RANKED, _CHUNK = 50_000, 2_000, 10_000  # rows
_SWEEPS = 4


class _Prior(NamedTuple):
    """Most terms do nothing. Sizes are in standard deviations of one patient's score."""

    n_terms: float  # that are expected to matter, among the trends and levels
    size: float


_OF_THE_OUTCOME, _OF_THE_BENEFIT = _Prior(8, 0.12), _Prior(1, 0.07)
_FEWER = {CURVE: 0.5, PRODUCT: 0.3}  # factors on `n_terms`


class Quarters(NamedTuple):
    """For n rows, each averaged over the models that left it out."""

    shares: Floats  # (n, 4): how often it was in each quarter, from the lowest difference
    leverage: Floats  # (n,): how much one ratio for all would change its outcome, about 0


def quarters_over_splits(study: Study, columns: Columns, scores: ArmScores, seed: int) -> Quarters:
    """By a pair's difference. The quarters are of equal size under the scores' weights."""
    used = np.flatnonzero(scores.weight > 0)
    count = int(np.clip(_ROWS_IN_ALL_SPLITS / used.size, _LEAST_SPLITS, _MOST_SPLITS))
    clusters, code = np.unique(scores.cluster[used], return_inverse=True)
    even = np.tile(np.arange(clusters.size)[:, None] % N_FOLDS, count)
    # For each row and split: which of all the splits' models left the row out.
    model_of = np.random.default_rng(seed).permuted(even, axis=0)[code] + N_FOLDS * np.arange(count)
    fitted = typical_rows(used.size, _MOST_FITTED)
    is_training = np.ones((fitted.size, N_FOLDS * count))
    np.put_along_axis(is_training, model_of[fitted], 0, axis=1)
    models = _Models.fit(columns, study, scores, used[fitted], is_training)

    # A model's quarters are cut among all patients, whose outcomes play no part in that.
    ranked = used[typical_rows(used.size, _MOST_RANKED)]
    cohort = models.predict(columns.at(study.x[ranked]))[0]
    predicted, leverage = np.zeros(model_of.shape), np.zeros(study.n)
    for part in np.array_split(np.arange(used.size), used.size // _CHUNK + 1):
        of_all_models = models.predict(columns.at(study.x[used[part]]))
        predicted[part], held_out = (
            np.take_along_axis(v, model_of[part], 1) for v in of_all_models
        )
        leverage[used[part]] = held_out.mean(axis=1)
    shares = np.zeros((study.n, N_GROUPS))
    for k in range(N_FOLDS * count):
        held = np.flatnonzero(model_of[:, k // N_FOLDS] == k)
        shares[used[held]] += _shares(
            predicted[held, k // N_FOLDS], cohort[:, k], scores.weight[ranked]
        )
    return Quarters(shares / count, leverage)


def _shares(values: Floats, cohort: Floats, weight: Floats) -> Floats:
    """(m, 4): the part of each value's place in the cohort that lies in each quarter.

    Patients who are alike share their places, so that no quarter is ever empty.
    """
    values, cohort = np.split(without_rounding_error(np.append(values, cohort)), [values.size])
    order = np.argsort(cohort)
    below = np.append(0, weight[order].cumsum() / weight.sum())
    low, high = (below[np.searchsorted(cohort[order], values, side)] for side in ("left", "right"))
    low, high = low[:, None] * (1 - 1e-9), high[:, None] * (1 - 1e-9) + 1e-9
    return np.diff(np.clip((np.linspace(0, 1, N_GROUPS + 1) - low) / (high - low), 0, 1))


@dataclass(frozen=True)
class _Models:
    """A column for each model. Coefficients are for the columns less their `centre`."""

    centre: Floats
    link: "_Link"
    outcome: Floats  # (k, models)
    mean_leverage: Floats  # (models,)
    by_leverage: Floats  # (models,)
    further: Floats  # (k, models)

    @classmethod
    def fit(
        cls, columns: Columns, study: Study, scores: ArmScores, rows: Integers, is_training: Floats
    ) -> Self:
        everyone = scores.weight[rows] / scores.weight[rows].sum()
        weight = is_training * everyone[:, None]
        weight /= weight.sum(axis=0) + 1e-300
        matrix, kinds = columns.at(study.x[rows]), columns.labels()[0]
        matrix -= (centre := everyone @ matrix)
        gram, n_seen = matrix.T * everyone @ matrix, scores.seen.sum(axis=0)

        def about_the_mean(values: Floats) -> Floats:
            return values - np.sum(weight * values, axis=0)

        def variances(features: Floats, values: Floats) -> tuple[Floats, float]:
            """Of a model's sum of each feature times `values`, and of one patient's value."""
            squares = (everyone * (values - everyone @ values)) ** 2 / is_training.mean() + 1e-300
            seen, usual = squares @ features**2, squares.sum() * (everyone @ features**2)
            return (seen + usual / 10) + 1e-300, squares.sum() * rows.size

        level, difference = scores.values[rows] @ (n_seen / n_seen.sum()), scores.difference[rows]
        sums = matrix.T @ (weight * about_the_mean(level[:, None]))
        outcome = _sparse(gram, sums, *variances(matrix, level), kinds, _OF_THE_OUTCOME)
        link = _Link(float(everyone @ level), scores.measure.is_share, scores.events is not None)
        leverage = link.leverage(matrix @ outcome)
        leverage -= (mean_leverage := everyone @ leverage)

        # Under one ratio the difference is in proportion to the leverage. The data may differ.
        residual = about_the_mean(difference[:, None])
        noise, of_one = variances(leverage, difference)
        spread = everyone @ leverage**2 + 1e-300
        expected = difference @ weight / mean_leverage if link.has_events else np.zeros(spread.size)
        doubt = expected**2 / 2 + _OF_THE_BENEFIT.size**2 * of_one / 4 / spread
        surplus = np.sum(weight * leverage * residual, axis=0) - expected * spread
        by_leverage = expected + doubt * spread * surplus / (doubt * spread**2 + noise)
        sums = matrix.T @ (weight * about_the_mean(residual - leverage * by_leverage))
        further = _sparse(gram, sums, *variances(matrix, difference), kinds, _OF_THE_BENEFIT)
        return cls(centre, link, outcome, mean_leverage, by_leverage, further)

    def predict(self, matrix: Floats) -> tuple[Floats, Floats]:
        """Both (m, models): the difference and the leverage, each less its mean."""
        matrix = matrix - self.centre
        leverage = self.link.leverage(matrix @ self.outcome) - self.mean_leverage
        return leverage * self.by_leverage + matrix @ self.further, leverage


class _Link(NamedTuple):
    """How a straight-line prediction of the outcome bears on the benefit."""

    mean: float
    is_share: bool
    has_events: bool

    def leverage(self, surplus: Floats) -> Floats:
        """For these predictions less `mean`: the outcome's slope in any log ratio."""
        if self.is_share:
            share = np.clip(self.mean, 1e-4, 1 - 1e-4)
            risk = special.expit(special.logit(share) + surplus / (share * (1 - share)))
            return risk * (1 - risk)
        return (
            np.exp(np.clip(surplus / max(self.mean, 1e-100), -3, 2)) if self.has_events else surplus
        )


def _sparse(
    gram: Floats, sums: Floats, noise: Floats, of_one: float, kinds: Integers, prior: _Prior
) -> Floats:
    """(k, models): mean coefficients under a spike-and-slab prior, by coordinate ascent.

    That is the variational method of Carbonetto and Stephens (2012). `sums` is (k, models), and
    `noise` is (k,): the variance of each. All models share the `gram` matrix, as it has no outcome.
    """
    expected = np.array([prior.n_terms * _FEWER.get(kind, 1) for kind in kinds])
    is_alike = np.where(np.isin(kinds, list(_FEWER)), kinds, -1)
    log_odds = np.log(expected / np.sum(is_alike[:, None] == is_alike, axis=1))
    slab, spread, beta = prior.size**2 * of_one, gram.diagonal(), np.zeros(sums.shape)
    signal = slab * spread**2 / noise  # the slab's variance over that of an estimate
    for _ in range(_SWEEPS):
        for j in np.flatnonzero(spread > 1e-10):
            own = sums[j] - gram[j] @ beta + spread[j] * beta[j]
            kept = signal[j] / (1 + signal[j])
            evidence = (kept * own**2 / noise[j] - np.log1p(signal[j])) / 2
            beta[j] = special.expit(log_odds[j] + evidence) * kept * own / spread[j]
    return beta
