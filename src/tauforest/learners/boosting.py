"""LightGBM under any family's own loss, cross-fitted, on top of a model that it starts from."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from tauforest.checks import Flags, Floats
from tauforest.families.base_model import BaseModel
from tauforest.inputs.limits import LONG_TABLE
from tauforest.inputs.study import Study
from tauforest.learners.priors import PRIORS
from tauforest.threads import in_parallel

_SETTINGS = {
    "objective": "none",
    "learning_rate": 0.1,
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
#: Random cuts and random rows, which smooth what the trees add.
RANDOMISED = {"extra_trees": True, "bagging_fraction": 0.7, "bagging_freq": 1}


def for_length(n_rows: int) -> dict[str, Any]:
    """Settings under which a threshold is found more exactly as standard errors shrink."""
    return {"max_bin": math.isqrt(n_rows)} if n_rows > LONG_TABLE else {}


@dataclass(frozen=True)
class Start:
    """The model that boosting starts from, on the internal scale."""

    eta: Floats  # (n,): in each row's own arm
    theta: Floats  # the family's own parameters there, with tau last


class Fold:
    """The boosted trees that leave the rows in `held` out. If `by_arm`, the arm is a feature.

    A dose is none: the nuisances are straight lines in it, which trees cannot correct.
    """

    def __init__(
        self,
        study: Study,
        start: Start,
        by_arm: bool,
        held: Flags,
        seed: list[int],
        settings: dict[str, Any],
    ) -> None:
        import lightgbm  # it takes seconds to import

        treatment, self.held, self.theta = study.treatment, held, start.theta
        self.n_arms = len(treatment.labels) if by_arm and treatment.dose is None else 1
        used = ~held & study.used
        features = np.hstack([study.x, treatment.contrasts]) if self.n_arms > 1 else study.x
        self.features, self.eta, self.held_eta = features[held], start.eta[used], start.eta[held]
        self.training = BaseModel(study.outcome.take(used), study.weight[used])
        self.testing = BaseModel(study.outcome.take(held), study.weight[held])
        settings = _SETTINGS | settings
        settings["seed"] = int(np.random.default_rng(seed).integers(2**31))
        settings["num_leaves"] = int(np.clip(used.sum() // 500, 6, 31))
        factors = np.flatnonzero(study.encoding.n_levels > 2).tolist()
        data = lightgbm.Dataset(
            features[used], np.zeros(used.sum()), categorical_feature=factors, params=settings
        )
        self.rounds = 0
        self.booster = lightgbm.Booster(settings, data)
        # LightGBM fails when it finds nothing to split on.
        self.splits = any(data.feature_num_bin(j) > 1 for j in range(features.shape[1]))

    def advance(self, rounds: int) -> float:
        """Boost some more rounds; returns the held-out loss."""
        _silence_this_thread()
        before = self.booster.current_iteration()
        for _ in range(rounds if self.splits else 0):
            self.booster.update(fobj=self._objective)
        if self.booster.current_iteration() > before:
            self.held_eta += self._boosted(self.features, before, -1)
        return self.testing.evaluate(self.held_eta, self.theta)[0]

    def corrections(self, rounds: int) -> Floats:
        """(held rows, arms): what the first `rounds` trees add to the start. Those are kept."""
        _silence_this_thread()
        self.rounds = rounds
        result = np.zeros((len(self.features), self.n_arms))
        for arm in range(result.shape[1] if rounds and self.splits else 0):
            if self.n_arms > 1:
                self.features[:, 1 - self.n_arms :] = np.arange(1, self.n_arms) == arm
            result[:, arm] = self._boosted(self.features, 0, rounds)
        return result

    def predict(self, x: Floats) -> Floats:
        """(m,): what the rounds that `boost` kept add for any rows, if the arm is no feature."""
        _silence_this_thread()
        return self._boosted(x, 0, self.rounds) if self.rounds and self.splits else np.zeros(len(x))

    def _objective(self, boosted: Floats, _: object) -> tuple[Floats, Floats]:
        _, score, curvature = self.training.evaluate(self.eta + boosted, self.theta)
        return -score, np.abs(curvature)

    def _boosted(self, x: Floats, first: int, rounds: int) -> Any:
        return self.booster.predict(x, first, rounds, raw_score=True, num_threads=1)


def _silence_this_thread() -> None:
    """LightGBM keeps its verbosity per thread, and sets it whenever it reads parameters.

    Resetting a booster's own parameters would also restart its random draws.
    """
    import lightgbm

    lightgbm.Dataset(np.zeros((1, 1)), params={"verbosity": -1, "num_threads": 1}).construct()


def boost(folds: list[Fold], least_gain: float, n_threads: int, label: str) -> Floats:
    """(n, arms): each row's correction, from the fold that held it out.

    The number of rounds is the one with the least held-out loss over all folds. It is zero unless
    that loss has fallen by more than `least_gain`.
    """
    losses, step = [sum(fold.advance(0) for fold in folds)], PRIORS.rounds_per_look
    while (
        len(losses) - np.argmin(losses) <= PRIORS.patience
        and len(losses) * step <= PRIORS.most_rounds
    ):
        looks = in_parallel(lambda fold: fold.advance(step), folds, n_threads, label)
        losses.append(np.nan_to_num(sum(looks), nan=np.inf))
    rounds = int(np.argmin(losses)) * step
    if losses[0] - min(losses) <= least_gain:
        rounds = 0
    result = np.empty((folds[0].held.size, folds[0].n_arms))
    corrections = in_parallel(lambda fold: fold.corrections(rounds), folds, n_threads, label)
    for fold, correction in zip(folds, corrections, strict=True):
        result[fold.held] = correction
    return result
