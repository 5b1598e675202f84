"""Doubly robust effects on the outcome's own scale: augmented inverse probability weighting."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from tauforest.additive import Learner
from tauforest.base_model import centred, unit_totals
from tauforest.calibrated import Calibrated
from tauforest.censoring import CUTOFF, ENTRY, LOWER, UPPER
from tauforest.checks import Floats
from tauforest.design import Design
from tauforest.distribution import Distribution
from tauforest.families import Outcome, read_outcome
from tauforest.inference import summary
from tauforest.survival import Hazard, breslow

_THRESHOLDS = 9  # of an ordinal outcome, at most
_INTERVALS = 100  # into which follow-up is cut

#: A measure's name, each row's prediction under both arms, and the error of its own arm's.
Measure = tuple[str, list[Floats], Floats]


def absolute_effects(
    design: Design,
    outcome: Outcome,
    stack: Calibrated,
    rows: Any,
    horizon: float | None,
    level: float,
    seed: int,
) -> pd.DataFrame:
    """Both arms' mean outcomes and their difference, over these rows."""
    propensity, own = design.treated - stack.v, stack.offset + stack.held_out * stack.v
    arms = [stack.offset + stack.held_out * (arm - propensity) for arm in (0, 1)]
    model = Distribution.fit(outcome, design.weight, own)
    lower, upper = outcome.intervals[:, LOWER], outcome.intervals[:, UPPER]
    censored_otherwise = (lower < upper) & (np.isfinite(upper) | (not outcome.is_time))
    truncated = np.isfinite(outcome.intervals[:, CUTOFF if outcome.is_time else [ENTRY, CUTOFF]])
    if censored_otherwise.any() or truncated.any():
        raise ValueError(
            "absolute effects need an outcome that is fully observed, or right-censored times; "
            "this one has left or interval censoring, or other truncation than delayed entry"
        )
    if outcome.is_time:
        measures = _survival(design, model, arms, own, _checked(horizon, design, outcome), seed)
    elif horizon is not None:
        raise ValueError(f"horizon belongs to survival outcomes, not to this {outcome.family} one")
    else:
        measures = _uncensored(model, arms, own)

    weight, table = design.weight * rows, {}
    if np.unique(design.treated[weight > 0]).size < 2:
        raise ValueError("the rows with overlap do not hold both arms")
    inverse = [(1 - design.treated) / (1 - propensity), design.treated / propensity]
    for name, predicted, error in measures:
        control, treated = (
            p + error * w / np.average(w, weights=weight)
            for p, w in zip(predicted, inverse, strict=True)
        )
        means = [np.average(values, weights=weight) for values in (control, treated)]
        influence = weight * centred(treated - control, weight) / weight.sum()
        totals = unit_totals(influence[weight > 0], design.unit[weight > 0])
        se = float(np.sqrt(totals @ totals * totals.size / max(totals.size - 1, 1)))
        difference = summary(means[1] - means[0], se, totals.size, level)
        table[name] = {"control": means[0], "treated": means[1]} | difference
    return pd.DataFrame.from_dict(table, orient="index").rename_axis("measure")


def _uncensored(model: Distribution, arms: list[Floats], own: Floats) -> Iterator[Measure]:
    outcome = model.outcome
    if outcome.levels is None:
        name = {"binomial": "risk", "poisson": "rate"}.get(outcome.family, "mean")
        observed = outcome.values / (np.exp(outcome.shift) if outcome.family == "poisson" else 1)
        yield name, [model.mean(eta) for eta in arms], observed - model.mean(own)
        return
    for k in np.unique(np.linspace(0, len(outcome.levels) - 2, _THRESHOLDS).round())[:, None]:
        name = f"share with at least {outcome.levels[int(k[0]) + 1]}"
        yield (
            name,
            [model.above(eta, k) for eta in arms],
            (outcome.values > k) - model.above(own, k),
        )


def _checked(horizon: float | None, design: Design, outcome: Outcome) -> float:
    """By default, the time up to which a fifth of each arm is still followed."""
    times = [outcome.values[(design.treated == arm) & (design.weight > 0)] for arm in (0, 1)]
    if horizon is None:
        return float(min(np.quantile(t, 0.8, method="lower") for t in times))
    last = min(t.max() for t in times)
    if not 0 < horizon <= last:
        raise ValueError(
            f"horizon must be positive and at most {last:g}, where one arm's follow-up ends"
        )
    return float(horizon)


def _censoring(design: Design, outcome: Outcome, seed: int) -> tuple[Hazard, Floats]:
    """A Cox model of the censoring times: the baseline hazard and each row's relative risk."""
    censored, eta = np.isinf(outcome.intervals[:, UPPER]), np.zeros(design.n)
    if design.weight @ censored >= 10:
        entry = outcome.intervals[:, ENTRY].clip(0)
        reverse = read_outcome(
            pd.DataFrame({"time": outcome.values, "event": censored, "entry": entry}), "cox"
        )
        learner = Learner.prepare(design, reverse, eta, 1.0, centred(design.treated, design.weight))
        with threadpool_limits(1, "blas"):
            parts = learner.fit(design.weight > 0, seed).predict(design.x)
        eta = np.sum(parts * learner.multipliers, axis=1)
    risk = np.exp(eta.mean() - eta)
    return breslow(outcome, design.weight, risk, censoring=True), risk


def _survival(
    design: Design, model: Distribution, arms: list[Floats], own: Floats, horizon: float, seed: int
) -> Iterator[Measure]:
    """The error of S(t | x) is minus S(t | x) times the integral of dM / P(at risk | x) up to t.

    M is the martingale residual. Time is cut into intervals, so that memory stays linear.
    """
    outcome = model.outcome
    time, entry = outcome.values, outcome.intervals[:, ENTRY].clip(0)
    event, (censoring, risk) = (
        np.isfinite(outcome.intervals[:, UPPER]),
        _censoring(design, outcome, seed),
    )
    quantiles = np.quantile(
        time.clip(max=horizon), np.linspace(0, 1, _INTERVALS // 2), method="lower"
    )
    edges = np.unique([*np.linspace(0, horizon, _INTERVALS // 2), *quantiles])

    def survival(eta: Floats, t: Any) -> Floats:
        return model.above(eta, np.atleast_1d(t)).clip(1e-12)

    at_entry = np.where(entry > 0, survival(own, entry), 1.0)
    at_exit = survival(own, time)
    integral, error, area_error = np.zeros((3, design.n))
    curves, areas, before = [np.ones(design.n)] * 2, [np.zeros(design.n)] * 2, np.ones(design.n)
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
            * _entered(design, present, before * np.exp(-risk * censoring.at(first)))
        )
        integral += residual / chance.clip(1e-3 * after)
        previous, error = error, -after * integral
        area_error += width * (previous + error) / 2
        ends = [survival(eta, last) for eta in arms]
        areas = [area + width * (a + b) / 2 for area, a, b in zip(areas, curves, ends, strict=True)]
        curves, before = ends, after
    yield f"survival at {horizon:g}", curves, error
    yield f"restricted mean survival to {horizon:g}", areas, area_error


def _entered(design: Design, present: Any, expected: Floats) -> Floats:
    """Per row, its arm's number at risk over the number expected, which allows for late entry."""
    arm = design.treated.astype(int)
    return (np.bincount(arm, design.weight * present) / np.bincount(arm, design.weight * expected))[
        arm
    ]
