"""Cross-fitted nuisances: the propensity, and the linear predictors eta0 and eta1 of the two arms.

Both are boosted with LightGBM under the family's own loss, starting from the additive model. The
number of rounds is chosen by the held-out loss over all folds, and may be zero.
"""

from typing import Any

import numpy as np
from scipy.special import expit

from tauforest.checks import Floats
from tauforest.families.base_model import BaseModel
from tauforest.inputs.sample import N_FOLDS, Sample
from tauforest.learners.additive import AdditiveFitter
from tauforest.threads import in_parallel, one_blas_thread

_ROUNDS_PER_LOOK = 10
_MOST_ROUNDS = 600
_PATIENCE = 2  # looks without a gain
_LARGEST_LOGIT = 15.0  # only so that no propensity rounds to 0 or 1
_SETTINGS = {
    "objective": "none",
    "learning_rate": 0.1,
    "extra_trees": True,
    "bagging_fraction": 0.7,
    "bagging_freq": 1,
    "min_data_in_leaf": 20,
    "min_data_per_group": 20,
    "lambda_l2": 1.0,
    "max_delta_step": 2.0,
    "max_bin": 63,
    "feature_pre_filter": False,
    "deterministic": True,
    "force_col_wise": True,
    "num_threads": 1,  # folds run side by side instead
    "verbosity": -1,
}


def cross_fit_propensity(sample: Sample, seed: int, n_threads: int) -> Floats:
    """(n,): each row's chance of treatment."""
    fitter = AdditiveFitter.prepare(sample.of_treatment(), np.zeros(sample.n), 1.0)
    logit = _cross_fit(fitter, seed, n_threads, "Propensity")[:, 0]
    return expit(logit.clip(-_LARGEST_LOGIT, _LARGEST_LOGIT))


def cross_fit_outcome(sample: Sample, seed: int, n_threads: int) -> Floats:
    """(n, 2): eta0 and eta1 on the internal scale.

    One model serves both arms, so that they share thresholds or a baseline hazard.
    """
    contrast = sample.treatment.centred(sample.share_treated)
    fitter = AdditiveFitter.prepare(sample, np.zeros(sample.n), 1.0, contrast)
    return _cross_fit(fitter, seed, n_threads, "Outcome model")


class _Fold:
    """The model that leaves one fold out. With two parts, the treatment is a feature too."""

    def __init__(self, fitter: AdditiveFitter, held: Any, seed: list[int]) -> None:
        import lightgbm  # it takes seconds to import

        sample, outcome, multipliers = fitter.sample, fitter.sample.outcome, fitter.multipliers
        self.held, self.by_arm = held, multipliers.shape[1] == 2
        used = ~held & sample.used
        additive = fitter.fit(used, seed)
        parts, self.theta = additive.predict(sample.x), additive.theta
        eta = np.sum(parts * multipliers, axis=1)
        self.intercept = self.theta[0] if outcome.family.has_intercept else -eta.mean()
        arms = np.unique(multipliers[:, -1]) if self.by_arm else np.zeros(1)
        self.start = parts[held, :1] + parts[held, -1:] * arms

        features = np.column_stack([sample.x, sample.treated]) if self.by_arm else sample.x
        self.features, self.eta, self.held_eta = features[held], eta[used], eta[held]
        self.training = BaseModel(outcome.take(used), sample.weight[used])
        self.testing = BaseModel(outcome.take(held), sample.weight[held])
        settings = _SETTINGS | {
            "seed": int(np.random.default_rng(seed).integers(2**31)),
            "num_leaves": int(np.clip(used.sum() // 500, 6, 31)),
        }
        factors = np.flatnonzero(sample.encoding.n_levels > 2).tolist()
        data = lightgbm.Dataset(
            features[used], np.zeros(used.sum()), categorical_feature=factors, params=settings
        )
        self.booster = lightgbm.Booster(settings, data)
        # LightGBM fails when it finds nothing to split on.
        self.splits = any(data.feature_num_bin(j) > 1 for j in range(features.shape[1]))

    def _objective(self, boosted: Floats, _: Any) -> tuple[Floats, Floats]:
        _, score, curvature = self.training.evaluate(self.eta + boosted, self.theta)
        return -score, np.abs(curvature)

    def advance(self, rounds: int) -> float:
        """Boost some more rounds; returns the held-out loss."""
        before = self.booster.current_iteration()
        for _ in range(rounds if self.splits else 0):
            self.booster.update(fobj=self._objective)
        if self.booster.current_iteration() > before:
            self.held_eta += self._boosted(self.features, before, -1)
        return self.testing.evaluate(self.held_eta, self.theta)[0]

    def _boosted(self, features: Floats, first: int, rounds: int) -> Any:
        return self.booster.predict(features, first, rounds, raw_score=True, num_threads=1)

    def predictions(self, rounds: int) -> Floats:
        result = self.start + self.intercept
        for arm in range(result.shape[1] if rounds and self.splits else 0):
            if self.by_arm:
                self.features[:, -1] = arm
            result[:, arm] += self._boosted(self.features, 0, rounds)
        return result


def _cross_fit(fitter: AdditiveFitter, seed: int, n_threads: int, label: str) -> Floats:
    fold_of = fitter.sample.nuisance_folds(seed)
    with one_blas_thread():
        folds = in_parallel(
            lambda k: _Fold(fitter, fold_of == k, [seed, k]), range(N_FOLDS), n_threads, label
        )
    losses = [sum(fold.advance(0) for fold in folds)]
    while (
        len(losses) - np.argmin(losses) <= _PATIENCE
        and len(losses) * _ROUNDS_PER_LOOK <= _MOST_ROUNDS
    ):
        looks = in_parallel(lambda fold: fold.advance(_ROUNDS_PER_LOOK), folds, n_threads, label)
        losses.append(np.nan_to_num(sum(looks), nan=np.inf))
    result = np.empty((fitter.sample.n, fitter.multipliers.shape[1]))
    for fold in folds:
        result[fold.held] = fold.predictions(int(np.argmin(losses)) * _ROUNDS_PER_LOOK)
    return result
