"""Doubly robust effects on the outcome's own scale: augmented inverse probability weighting."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from tauforest.checks import Flags, Floats
from tauforest.errors import InputError, NotEstimable
from tauforest.families.distribution import Distribution
from tauforest.families.registry import read_outcome
from tauforest.families.survival import Hazard, breslow
from tauforest.inference.scores import Scores
from tauforest.inputs.sample import Sample
from tauforest.learners.additive import AdditiveFitter
from tauforest.learners.stack import Stack
from tauforest.threads import one_blas_thread

_THRESHOLDS = 9  # of an ordinal outcome, at most
_INTERVALS = 100  # into which follow-up is cut

#: A measure's name, each row's prediction under both arms, and the error of its own arm's.
Measure = tuple[str, list[Floats], Floats]


def absolute_effects(
    sample: Sample, stack: Stack, rows: Flags, horizon: float | None, level: float, seed: int
) -> pd.DataFrame:
    """Both arms' mean outcomes and their difference, over these rows.

    See Robins, Rotnitzky and Zhao (1994). The inverse probabilities are scaled to average 1.
    """
    outcome, contrast = sample.outcome, stack.centred_treatment
    propensity, own = sample.treated - contrast, stack.offset + stack.held_out * contrast
    eta_by_arm = [stack.offset + stack.held_out * (arm - propensity) for arm in (0, 1)]
    if not outcome.is_plainly_observed:
        raise NotEstimable(
            "absolute effects need an outcome that is fully observed, or right-censored times; "
            "this one has left or interval censoring, or other truncation than delayed entry"
        )
    model = outcome.family.distribution(outcome, sample.weight, own)
    if outcome.is_time:
        measures = _survival(sample, model, eta_by_arm, own, _checked(horizon, sample), seed)
    elif horizon is not None:
        raise InputError(
            f"horizon belongs to survival outcomes, not to this {outcome.family.name} one"
        )
    else:
        measures = _uncensored(model, eta_by_arm, own)
    weight, table = sample.weight * rows, {}
    if not sample.treatment.has_all_arms(weight > 0):
        raise NotEstimable("the rows with overlap do not hold both arms")
    inverse = [(1 - sample.treated) / (1 - propensity), sample.treated / propensity]
    for name, predicted, error in measures:
        control, treated = (
            p + error * w / np.average(w, weights=weight)
            for p, w in zip(predicted, inverse, strict=True)
        )
        means = [np.average(values, weights=weight) for values in (control, treated)]
        difference = Scores.of_values(treated - control, weight, sample.cluster).mean(level)
        table[name] = {"control": means[0], "treated": means[1]} | difference.row()
    return pd.DataFrame.from_dict(table, orient="index").rename_axis("measure")


def _uncensored(model: Distribution, eta_by_arm: list[Floats], own: Floats) -> Iterator[Measure]:
    outcome = model.outcome
    if outcome.levels is None:
        name = outcome.family.mean_name
        observed = outcome.values / (np.exp(outcome.shift) if outcome.family.takes_exposure else 1)
        yield name, [model.mean(eta) for eta in eta_by_arm], observed - model.mean(own)
        return
    for k in np.unique(np.linspace(0, len(outcome.levels) - 2, _THRESHOLDS).round())[:, None]:
        name = f"share with at least {outcome.levels[int(k[0]) + 1]}"
        yield (
            name,
            [model.above(eta, k) for eta in eta_by_arm],
            (outcome.values > k) - model.above(own, k),
        )


def _checked(horizon: float | None, sample: Sample) -> float:
    """By default, the time up to which a fifth of each arm is still followed."""
    times = [sample.outcome.values[(sample.treated == arm) & sample.used] for arm in (0, 1)]
    if horizon is None:
        return float(min(np.quantile(t, 0.8, method="lower") for t in times))
    last = min(t.max() for t in times)
    if not 0 < horizon <= last:
        raise InputError(
            f"horizon must be positive and at most {last:g}, where one arm's follow-up ends"
        )
    return float(horizon)


def _censoring(sample: Sample, seed: int) -> tuple[Hazard, Floats]:
    """A Cox model of the censoring times: the baseline hazard and each row's relative risk."""
    outcome = sample.outcome
    censored, eta = outcome.cause == 0, np.zeros(sample.n)
    if sample.weight @ censored >= 10:
        entry = outcome.entry.clip(0)
        reverse = read_outcome(
            pd.DataFrame({"time": outcome.values, "event": censored, "entry": entry}), "cox"
        )
        contrast = sample.treatment.centred(sample.share_treated)
        fitter = AdditiveFitter.prepare(replace(sample, outcome=reverse), eta, 1.0, contrast)
        with one_blas_thread():
            parts = fitter.fit(sample.used, seed).predict(sample.x)
        eta = np.sum(parts * fitter.multipliers, axis=1)
    risk = np.exp(eta.mean() - eta)
    return breslow(outcome, sample.weight, risk, censoring=True), risk


def _survival(
    sample: Sample,
    model: Distribution,
    eta_by_arm: list[Floats],
    own: Floats,
    horizon: float,
    seed: int,
) -> Iterator[Measure]:
    """The error of S(t | x) is minus S(t | x) times the integral of dM / P(at risk | x) up to t.

    M is the martingale residual. Time is cut into intervals, so that memory stays linear.
    """
    outcome = model.outcome
    time, entry = outcome.values, outcome.entry.clip(0)
    event, (censoring, risk) = (
        outcome.cause == 1,
        _censoring(sample, seed),
    )
    quantiles = np.quantile(
        time.clip(max=horizon), np.linspace(0, 1, _INTERVALS // 2), method="lower"
    )
    edges = np.unique([*np.linspace(0, horizon, _INTERVALS // 2), *quantiles])

    def survival(eta: Floats, t: Any) -> Floats:
        return model.above(eta, np.atleast_1d(t)).clip(1e-12)

    at_entry = np.where(entry > 0, survival(own, entry), 1.0)
    at_exit = survival(own, time)
    integral, error, area_error = np.zeros((3, sample.n))
    curves, areas, before = [np.ones(sample.n)] * 2, [np.zeros(sample.n)] * 2, np.ones(sample.n)
    for first, last in zip([-1.0, *edges[:-1]], edges, strict=True):
        after, width = survival(own, last), last - max(first, 0)
        present = (time > first) & (entry <= last)
        died = present & event & (time <= last)
        # As in a life table: the risk up to the interval's end, or up to a censoring within it.
        reached = np.where(died, after, np.maximum(after, at_exit))
        residual = present * (died - 1 + reached / np.minimum(before, at_entry))
        followed = np.exp(-risk * (censoring.at(first) + censoring.at(last, before=True)) / 2)
        chance = (
            after
            * followed
            * _entered(sample, present, before * np.exp(-risk * censoring.at(first)))
        )
        integral += residual / chance.clip(1e-3 * after)
        previous, error = error, -after * integral
        area_error += width * (previous + error) / 2
        ends = [survival(eta, last) for eta in eta_by_arm]
        areas = [area + width * (a + b) / 2 for area, a, b in zip(areas, curves, ends, strict=True)]
        curves, before = ends, after
    yield f"survival at {horizon:g}", curves, error
    yield f"restricted mean survival to {horizon:g}", areas, area_error


def _entered(sample: Sample, present: Any, expected: Floats) -> Floats:
    """Per row, its arm's number at risk over the number expected, which allows for late entry."""
    arm = sample.treated.astype(int)
    return (np.bincount(arm, sample.weight * present) / np.bincount(arm, sample.weight * expected))[
        arm
    ]
