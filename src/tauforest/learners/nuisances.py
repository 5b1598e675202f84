"""The nuisances: the propensity, and the linear predictors eta0, eta1, ... of the arms.

Each row's values come from models that did not see it. All are fitted under the family's own
loss, and one model serves all arms, so that they share thresholds or a baseline hazard.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from scipy.optimize import lsq_linear
from scipy.special import expit

from tauforest.checks import Floats, Integers
from tauforest.families.base_model import BaseFit, BaseModel, centred, normal_equations
from tauforest.families.joint import fit_jointly
from tauforest.inputs.study import N_FOLDS, Study
from tauforest.learners.additive import Additive, AdditiveFitter
from tauforest.learners.boosting import RANDOMISED, Fold, Start, boost, for_length
from tauforest.learners.branches.fitting import fit_branches
from tauforest.learners.branches.model import Branches
from tauforest.learners.options import ONE_CHAIN, FitOptions
from tauforest.learners.priors import PRIORS
from tauforest.learners.rows import fold_count
from tauforest.learners.undersmoothing import undersmoothed
from tauforest.threads import in_parallel, one_blas_thread, side_by_side

_LARGEST_LOGIT = 15.0  # only so that no propensity rounds to 0 or 1
_RESCALINGS = 20


class _Stacked(NamedTuple):
    eta_by_arm: Floats  # (n, arms), held out
    branches: Branches
    additive: Additive

    def spread(self, x: Floats) -> Floats:
        """(m, d): a root of the posterior covariance of a prognosis, mixed over both models."""
        parts = self.branches.posterior(x).spread[0], self.additive.spread(x)
        shares = np.array(PRIORS.nuisance_weights)
        scaled = [part * share**0.5 for part, share in zip(parts, shares, strict=True)]
        return np.hstack(scaled, dtype=np.float32)


def cross_fit_propensity(study: Study, options: FitOptions) -> Floats:
    """Each row's expected treatment.

    That is (n,) for the chance of the second of two arms, or for the position of a dose. More arms
    have multinomial chances, (n, arms), from a model of each arm against the rest.
    """

    def chance(is_in_arm: Floats) -> Floats:
        logit = _expected(study.with_outcome(is_in_arm, "binomial"), options)
        return expit(logit.clip(-_LARGEST_LOGIT, _LARGEST_LOGIT))

    if study.treatment.dose is not None:
        return cross_fit_mean(study, study.treated, options)
    if not study.treatment.has_several_arms:
        return chance(study.treated)
    indicators = study.treatment.indicators
    chances = np.column_stack([chance(is_in_arm) for is_in_arm in indicators.T])
    for _ in range(_RESCALINGS):  # until rows add up to 1, and columns to the arms' sizes
        chances *= study.weight @ indicators / (study.weight @ chances)
        chances /= chances.sum(axis=1, keepdims=True)
    return chances


def cross_fit_mean(study: Study, values: Floats, options: FitOptions) -> Floats:
    """(n,): the expectation of `values`, given the covariates."""
    study = study.with_outcome(values, "normal")
    return _expected(study, options) * study.outcome.y_scale


def _expected(study: Study, options: FitOptions) -> Floats:
    """(n,): eta with its intercept, in a model without the treatment."""
    if not options.stacked:
        return _single_split(study, False, options)[:, 0]
    fit = _stacked(study, False, options)
    with one_blas_thread():
        eta = undersmoothed(study, fit.eta_by_arm[:, 0], fit.spread)
    return eta + BaseModel(study.outcome, study.weight).fit(eta).theta[0]


def cross_fit_outcome(study: Study, options: FitOptions) -> Floats:
    """(n, arms): eta on the internal scale."""
    if options.stacked:
        return _stacked(study, True, options).eta_by_arm
    return _single_split(study, True, options)


def cross_fit_chance(study: Study, seed: int, n_threads: int) -> Floats:
    """(n,): eta in each row's own arm, with less effort, for a model that only gives weights."""
    options = FitOptions(seed, n_threads, ONE_CHAIN)
    return _in_own_arm(study, cross_fit_outcome(study, options))


def _additive(study: Study, by_arm: bool) -> AdditiveFitter:
    contrasts = list((study.treatment.contrasts - study.shares).T) if by_arm else []
    return AdditiveFitter.prepare(study, np.zeros(study.n), 1.0, *contrasts)


def _by_arm(study: Study, parts: Floats) -> Floats:
    """(n, arms), from eta at the arms' shares and each effect, as columns; or from (n, 1)."""
    if parts.shape[1] == 1:
        return parts
    return parts[:, :1] + parts[:, 1:] @ _centred_contrasts(study)


def _centred_contrasts(study: Study) -> Floats:
    """(arms - 1, arms): the value of each contrast in each arm, less its mean."""
    return np.eye(len(study.treatment.labels))[1:] - study.shares[:, None]


def _in_own_arm(study: Study, eta_by_arm: Floats) -> Floats:
    return eta_by_arm[:, 0] if eta_by_arm.shape[1] == 1 else study.treatment.own(eta_by_arm)


def _intercept(study: Study, start: Start) -> float:
    """What makes eta give the mean; or where there is no intercept, makes it average 0."""
    return float(start.theta[0] if study.outcome.family.has_intercept else -start.eta.mean())


class _InFold(NamedTuple):
    additive: Additive
    intercept: float
    held_out: Floats  # (held rows, arms): eta by the additive model
    trees: Fold

    def predict(self, x: Floats) -> Floats:
        return self.additive.predict(x)[:, 0] + self.intercept + self.trees.predict(x)


def fit_in_folds(
    study: Study, fold_of: Integers, options: FitOptions
) -> list[Callable[[Floats], Floats]]:
    """For each fold, a model of the others that gives eta, without an arm, for any encoded rows."""
    folds = _in_folds(study, False, fold_of, options, {})
    boost([fold.trees for fold in folds], PRIORS.least_boosting_gain, options.n_threads, "Boosting")
    return [fold.predict for fold in folds]


def _single_split(study: Study, by_arm: bool, options: FitOptions) -> Floats:
    folds = _in_folds(study, by_arm, study.nuisance_folds(options.seed), options, RANDOMISED)
    result = np.empty((study.n, folds[0].held_out.shape[1]))
    for fold in folds:
        result[fold.trees.held] = fold.held_out
    return result + boost([fold.trees for fold in folds], 0.0, options.n_threads, "Boosting")


def _in_folds(
    study: Study, by_arm: bool, fold_of: Integers, options: FitOptions, boosting: dict[str, Any]
) -> list[_InFold]:
    """In each fold the additive model, with the trees that are to boost from there."""
    fitter = _additive(study, by_arm)

    def prepare(k: int) -> _InFold:
        held, seed = fold_of == k, [options.seed, k]
        additive = fitter.fit(~held, seed)
        parts = additive.predict(study.x)
        start = Start(np.sum(parts * fitter.multipliers, axis=1), additive.theta)
        trees, level = Fold(study, start, by_arm, held, seed, boosting), _intercept(study, start)
        return _InFold(additive, level, _by_arm(study, parts)[held] + level, trees)

    with one_blas_thread():
        return in_parallel(prepare, range(N_FOLDS), options.n_threads, "Additive models")


def _stacked(study: Study, by_arm: bool, options: FitOptions) -> _Stacked:
    """The sum of branches and the additive model, stacked, then boosting from there."""
    seed, n_threads, n_folds = options.seed, options.n_threads, fold_count(study)
    fold_of = study.nuisance_folds(seed, n_folds)
    tasks = (
        lambda: fit_branches(study, by_arm, options),
        lambda: _additive(study, by_arm).held_out(study.nuisance_clusters, seed),
    )
    (branches_model, functions), (additive_model, additive) = side_by_side(
        tasks, n_threads, "Bayesian models"
    )
    branches = functions.T.copy()
    if by_arm:
        branches[:, 0] += study.shares @ functions[1:]
    with one_blas_thread():
        members = [
            _by_arm(study, centred(parts, study.weight))
            for parts in (branches[:, : additive.shape[1]], additive)
        ]
        eta_by_arm, fit = _weigh(study, np.stack(members, axis=-1))
        if by_arm:
            index = eta_by_arm @ np.append(1 - study.shares.sum(), study.shares)
            bent = undersmoothed(study, index, offset=_in_own_arm(study, eta_by_arm) - index)
            eta_by_arm += (bent - index)[:, None]
            fit = BaseModel(study.outcome, study.weight).fit(_in_own_arm(study, eta_by_arm))
    start = Start(_in_own_arm(study, eta_by_arm), fit.theta)

    def prepare(k: int) -> Fold:
        return Fold(study, start, by_arm, fold_of == k, [seed, k], for_length(study.used.sum()))

    folds = in_parallel(prepare, range(n_folds), n_threads, "Binning")
    dispersion = BaseModel(study.outcome, study.weight).dispersion(fit, np.ones(study.n))
    boosted = boost(folds, PRIORS.least_boosting_gain * dispersion, n_threads, "Boosting")
    eta_by_arm += boosted + _intercept(study, start)
    return _Stacked(eta_by_arm, branches_model, additive_model)


def _weigh(study: Study, members: Floats) -> tuple[Floats, BaseFit]:
    """The best sum of the members, (n, arms, members), and of one effect for all; and its fit.

    The weights need not add up to 1, so that the sum is recalibrated too.
    """
    base, by_arm = BaseModel(study.outcome, study.weight), members.shape[1] > 1
    etas = np.column_stack([_in_own_arm(study, member) for member in members.transpose(2, 0, 1)])

    def refit(weights: Floats) -> tuple[Floats | float, BaseFit]:
        if not by_arm:
            return 0.0, base.fit(etas @ weights)
        effects, fit = fit_jointly(base, etas @ weights, study.treatment.contrasts - study.shares)
        return effects @ _centred_contrasts(study), fit

    weights = expected = np.array(PRIORS.nuisance_weights)
    prior = np.eye(expected.size) / PRIORS.nuisance_weight_sd**2
    effect, fit = refit(weights)
    for _ in range(3):
        gram, slope = normal_equations(etas, np.abs(fit.curvature), fit.score)
        dispersion = base.dispersion(fit, np.ones(study.n))
        gram /= dispersion
        target = slope / dispersion + gram @ weights + prior @ expected
        root = np.linalg.cholesky(gram + prior)
        bounds = 0, PRIORS.largest_nuisance_weight
        weights = lsq_linear(root.T, np.linalg.solve(root, target), bounds, method="bvls").x
        effect, fit = refit(weights)
    return members @ weights + effect, fit
