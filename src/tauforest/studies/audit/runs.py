"""One run of the audit on one cohort, and the summary of many."""

import math
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit

from tauforest.checks import Floats
from tauforest.errors import DataWarning, FitWarning
from tauforest.forest import ModelForest
from tauforest.predmob.estimator import PredMOB
from tauforest.studies.audit.cohorts import COHORTS, Patients, Random
from tauforest.studies.forests import or_nan
from tauforest.studies.seeds import model_seed, stream

EFFECT, HORIZON = 0.3, 1.0


@dataclass(frozen=True)
class Kind:
    """A kind of outcome: its model, how it is drawn, and its true mean if that is audited."""

    family: str
    link: str | None
    draw: Callable[[Floats, Patients, Random], Any]
    mean: Callable[[Floats], Floats] | None


def _times(eta: Floats, patients: Patients, random: Random) -> pd.DataFrame:
    time = random.exponential(np.exp(eta))
    end = random.exponential(patients.mean_censoring, eta.size)
    return pd.DataFrame({"time": np.minimum(time, end), "event": time <= end})


def _costs(eta: Floats, patients: Patients, random: Random) -> Floats:
    """70% are zero, and the rest log-normal, with the mean exp(eta)."""
    return (random.random(eta.size) < 0.3) * random.lognormal(eta - 0.5, 1.0) / 0.3


OUTCOMES = {
    "normal": Kind("normal", None, lambda eta, _, random: random.normal(eta), np.positive),
    "binomial": Kind("binomial", None, lambda eta, _, random: random.logistic(eta) > 0, expit),
    "cox": Kind("cox", None, _times, lambda eta: np.exp(-HORIZON * np.exp(-eta))),
    "exp_2y": Kind(
        "transformation", None, lambda eta, _, random: np.exp(2 * random.normal(eta)), None
    ),
    "cost": Kind("normal", "log", _costs, np.exp),
}
CELLS = [(name, outcome) for name, cohort in COHORTS.items() for outcome in cohort.outcomes]


def audit(cohort: str, outcome: str, run: int, seed: int, trees: int = 500) -> dict[str, Any]:
    """Draw one data set, fit the default method, and set each answer against the truth.

    What the method declines to answer is NaN.
    """
    key, kind = (seed, "audit", cohort, outcome, run), OUTCOMES[outcome]
    random = stream(*key)
    patients = COHORTS[cohort].draw(random)
    treated = 1 * (random.logistic(patients.logit, size=patients.prognosis.size) > 0)
    eta = patients.prognosis + (EFFECT + patients.own_effect) * (treated - 0.5)
    data = patients.X, kind.draw(eta, patients, random), treated
    given: dict[str, Any] = {"sample_weight": patients.weight, "groups": patients.groups}
    forest = ModelForest(kind.family, kind.link, n_estimators=trees, random_state=model_seed(*key))
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", DataWarning)
        warnings.simplefilter("ignore", FitWarning)
        forest.fit(*data, **given)
        marker_p = or_nan(lambda: _least_marker_p(forest, data, given))
    return {
        "cohort": cohort,
        "outcome": outcome,
        "run": run,
        **_judged("", forest.average_effect().row(), EFFECT),
        **_absolute(forest, kind, patients),
        "heterogeneity_p": or_nan(lambda: forest.heterogeneity_test().p_value),
        "marker_p": marker_p,
    }


def run_all(run: int, seed: int, trees: int) -> list[dict[str, Any]]:
    """`audit` for every cohort and outcome."""
    return [audit(cohort, outcome, run, seed, trees) for cohort, outcome in CELLS]


def summarise(rows: pd.DataFrame) -> pd.DataFrame:
    """Per cohort and outcome: bias, coverage and median width, and how the tests behave.

    Coverage counts the runs that gave an interval, and `no_interval` is the share that gave none.
    `rejects` and `above_0.9` are shares of all runs, and `no_test` is the share without a test.
    """
    rows = rows.assign(
        no_interval=rows["covered"].isna(),
        rejects=rows["heterogeneity_p"] < 0.05,
        timid=rows["heterogeneity_p"] > 0.9,
        no_test=rows["heterogeneity_p"].isna(),
        marker=(rows["marker_p"] < 0.05).astype(float).where(rows["marker_p"].notna()),
    )
    return rows.groupby(["cohort", "outcome"], sort=False).agg(
        runs=("run", "size"),
        bias=("error", "mean"),
        sd=("error", "std"),
        coverage=("covered", "mean"),
        width=("width", "median"),
        no_interval=("no_interval", "mean"),
        absolute_bias=("absolute_error", "mean"),
        absolute_coverage=("absolute_covered", "mean"),
        rejects=("rejects", "mean"),
        **{"above_0.9": ("timid", "mean")},
        no_test=("no_test", "mean"),
        marker_false_alarms=("marker", "mean"),
    )


def _judged(prefix: str, effect: Any, truth: float) -> dict[str, float]:
    width = effect["upper"] - effect["lower"]
    if not math.isfinite(width):
        return {prefix + name: math.nan for name in ("error", "covered", "width")}
    covered = float(effect["lower"] <= truth <= effect["upper"])
    found = {"error": effect["estimate"] - truth, "covered": covered, "width": width}
    return {prefix + name: value for name, value in found.items()}


def _absolute(forest: ModelForest, kind: Kind, patients: Patients) -> dict[str, float]:
    """The truth is the mean difference of the rows with overlap, without clusters' own effects."""
    if kind.mean is None:
        return _judged("absolute_", {"lower": math.nan, "upper": math.nan}, 0.0)
    prognosis = patients.prognosis[forest.overlap_.supported]
    truth = np.mean(kind.mean(prognosis + EFFECT / 2) - kind.mean(prognosis - EFFECT / 2))
    effect = forest.absolute_effects(HORIZON if kind.family == "cox" else None).iloc[0]
    return _judged("absolute_", effect, float(truth))


def _least_marker_p(forest: ModelForest, data: tuple[Any, ...], given: dict[str, Any]) -> float:
    """predMOB's marker test under its default settings. Its trees do not enter the test."""
    family = forest.fit_.study.outcome.family.predmob_family
    if family is None:
        return math.nan
    return float(PredMOB(family, n_estimators=1).fit(*data, **given).importance_["p_value"].min())
