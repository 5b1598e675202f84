"""Fitting one forest to a simulated data set, and judging it against the truth."""

import warnings
from collections.abc import Callable
from typing import Any

import numpy as np

from tauforest.errors import FitWarning, NotEstimable
from tauforest.forest import ModelForest
from tauforest.studies.batch import Arrays, outcome
from tauforest.studies.forest_propensity import forest_propensity
from tauforest.studies.variants import (
    ALL_SCORES,
    FOREST_PROPENSITY,
    HONEST,
    TWO_SCORES,
    method_and_variant,
)


def judge_forest(
    data: Arrays,
    nuisances: Arrays,
    family: str,
    overlay: bool,
    method: str,
    trees: int,
    ordinal_scores: str = "two",
) -> dict[str, Any]:
    """The MSE on the test rows, and what went wrong. A method may end in a variant's suffix.

    The calibrated method fits its own nuisances, and is told only a trial's propensity.
    """
    known = data if method == "calibrated" else nuisances
    propensity = known.get("propensity")
    plain_method, variant = method_and_variant(method)
    if variant == FOREST_PROPENSITY and "propensity" not in data:
        if variant not in nuisances:  # it is kept there for the replicate's other forests
            nuisances[variant] = forest_propensity(data["x"], data["treatment"], int(data["seed"]))
        propensity = nuisances[variant]
    forest = ModelForest(
        family=family,
        method=plain_method,
        honest=variant == HONEST,
        n_estimators=trees,
        random_state=int(data["seed"]),
        test_thresholds=family == "ordinal" and _tests_thresholds(method, ordinal_scores),
    )
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", FitWarning)
        forest.fit(
            data["x"],
            outcome(data, family, overlay),
            treatment=data["treatment"],
            propensity=None if propensity is None else np.full(len(data["x"]), propensity),
            offset=known.get(family),
            groups=data.get("groups"),
        )
        error = forest.predict(data["test_x"]) - data["test_tau"]
        inference = _judge_inference(forest, data) if method == "calibrated" else {}
    for warning in caught:
        print(f"{family}, {method}: {warning.message}")
    return {
        "mse": np.nanmean(error**2),
        "missing_predictions": np.isnan(error).sum(),
        "penalised": any(warning.category is FitWarning for warning in caught),
        "node_fits": forest.diagnostics_["node_fits"],
        "failed_node_fits": forest.diagnostics_["failed_node_fits"],
        **inference,
    }


def _tests_thresholds(method: str, ordinal_scores: str) -> bool:
    """The config's `ordinal_scores` holds for the paper's methods, unless a variant decides."""
    plain_method, variant = method_and_variant(method)
    if variant in (TWO_SCORES, ALL_SCORES):
        return variant == ALL_SCORES
    return ordinal_scores == "all" and plain_method in ("naive", "robinson_w", "robinson")


def _judge_inference(forest: ModelForest, data: Arrays) -> dict[str, float | np.floating]:
    lower, upper = forest.predict_interval(data["test_x"])
    overall = forest.average_effect()
    return {
        "coverage": np.mean((lower <= data["test_tau"]) & (data["test_tau"] <= upper)),
        "width": np.nanmean(upper - lower),
        # Where tau varies, the overall effect's target depends on the fit's own weights.
        "overall_truth": float(data.get("constant_tau", np.nan)),
        "overall_estimate": overall.estimate,
        "overall_se": overall.se,
        "overall_lower": overall.lower,
        "overall_upper": overall.upper,
        "heterogeneity_p": or_nan(lambda: forest.heterogeneity_test().p_value),
    }


def or_nan(answer: Callable[[], float]) -> float:
    """The answer, or NaN if these data allow none."""
    try:
        return answer()
    except NotEstimable:
        return np.nan
