"""Cross-fitted nuisances: the propensity, and the linear predictors eta0 and eta1 of the two arms.

Both are boosted with LightGBM under the family's own loss, starting from the additive model. The
number of rounds is chosen by the held-out loss over all folds, and may be zero.
"""

from typing import Any

import lightgbm
import numpy as np
from scipy.special import expit
from threadpoolctl import threadpool_limits

from tauforest import checks
from tauforest.additive import Learner
from tauforest.base_model import BaseModel
from tauforest.checks import Floats
from tauforest.design import N_FOLDS, Design
from tauforest.families import Outcome, read_outcome
from tauforest.threads import in_parallel, thread_count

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


def fit_propensity(
    X: Any,
    treatment: Any,
    sample_weight: Any = None,
    groups: Any = None,
    random_state: Any = 0,
    n_jobs: int | None = 1,
) -> Floats:
    """Each row's probability of treatment, from a model that never saw the row."""
    design = Design.read(X, treatment, sample_weight, groups)
    return propensity_of(design, checks.seed(random_state), thread_count(n_jobs))


def fit_arms(
    X: Any,
    y: Any,
    treatment: Any,
    family: str = "normal",
    link: str | None = None,
    sample_weight: Any = None,
    groups: Any = None,
    exposure: Any = None,
    ties: str = "efron",
    random_state: Any = 0,
    n_jobs: int | None = 1,
) -> Floats:
    """Each row's eta0 and eta1, without log exposure, from a model that never saw the row.

    Where h or a baseline hazard absorbs the intercept, the predictors average 0.
    """
    design = Design.read(X, treatment, sample_weight, groups)
    outcome = read_outcome(y, family, link, design.n, exposure, ties)
    return arms_of(design, outcome, checks.seed(random_state), thread_count(n_jobs))


def propensity_of(design: Design, seed: int, n_threads: int) -> Floats:
    learner = Learner.prepare(
        design, read_outcome(design.treated, "binomial"), np.zeros(design.n), 1.0
    )
    logit = _cross_fit(learner, seed, n_threads, "Propensity")[:, 0]
    return expit(logit.clip(-_LARGEST_LOGIT, _LARGEST_LOGIT))


def arms_of(design: Design, outcome: Outcome, seed: int, n_threads: int) -> Floats:
    """One model serves both arms, so that they share thresholds or a baseline hazard."""
    centred = design.treated - np.average(design.treated, weights=design.weight)
    learner = Learner.prepare(design, outcome, np.zeros(design.n), 1.0, centred)
    return _cross_fit(learner, seed, n_threads, "Outcome model") * outcome.unit


class _Fold:
    """The model that leaves one fold out. With two parts, the treatment is a feature too."""

    def __init__(self, learner: Learner, held: Any, seed: list[int]) -> None:
        design, outcome, multipliers = learner.design, learner.outcome, learner.multipliers
        self.held, self.by_arm = held, multipliers.shape[1] == 2
        used = ~held & (design.weight > 0)
        additive = learner.fit(used, seed)
        parts, self.theta = additive.predict(design.x), additive.theta
        eta = np.sum(parts * multipliers, axis=1)
        self.intercept = self.theta[0] if outcome.kernel == "glm" else -eta.mean()
        arms = np.unique(multipliers[:, -1]) if self.by_arm else np.zeros(1)
        self.start = parts[held, :1] + parts[held, -1:] * arms

        features = np.column_stack([design.x, design.treated]) if self.by_arm else design.x
        self.features, self.eta, self.held_eta = features[held], eta[used], eta[held]
        self.training = BaseModel(outcome.take(used), design.weight[used])
        self.testing = BaseModel(outcome.take(held), design.weight[held])
        settings = _SETTINGS | {
            "seed": int(np.random.default_rng(seed).integers(2**31)),
            "num_leaves": int(np.clip(used.sum() // 500, 6, 31)),
        }
        factors = np.flatnonzero(design.encoding.n_levels > 2).tolist()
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


def _cross_fit(learner: Learner, seed: int, n_threads: int, label: str) -> Floats:
    fold_of = learner.design.nuisance_folds(seed)
    with threadpool_limits(1, "blas"):  # its results depend on its number of threads
        folds = in_parallel(
            lambda k: _Fold(learner, fold_of == k, [seed, k]), range(N_FOLDS), n_threads, label
        )
    losses = [sum(fold.advance(0) for fold in folds)]
    while (
        len(losses) - np.argmin(losses) <= _PATIENCE
        and len(losses) * _ROUNDS_PER_LOOK <= _MOST_ROUNDS
    ):
        looks = in_parallel(lambda fold: fold.advance(_ROUNDS_PER_LOOK), folds, n_threads, label)
        losses.append(np.nan_to_num(sum(looks), nan=np.inf))
    result = np.empty((learner.design.n, learner.multipliers.shape[1]))
    for fold in folds:
        result[fold.held] = fold.predictions(int(np.argmin(losses)) * _ROUNDS_PER_LOOK)
    return result
