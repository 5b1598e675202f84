"""One run of the audit of emulated trials, and the summary of many."""

import math
import warnings
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from tauforest.errors import DataWarning, FitWarning, NotEstimable
from tauforest.forest import ModelForest
from tauforest.inputs.covariates import DECISION_TIME
from tauforest.inputs.target_trial import TargetTrial
from tauforest.studies.seeds import model_seed, stream
from tauforest.studies.time_zero.designs import DESIGNS, Design
from tauforest.studies.time_zero.simulate import Cohort, Random, draw, true_risks

TRIALS = {
    "sustained": TargetTrial("sustained"),
    "start": TargetTrial("start"),
    "grace": TargetTrial("grace", grace=1.0),
    "landmark": TargetTrial(landmark=1.0),
}
_JUDGED, _PATHS = 400, 150  # patient-trials whose truth is simulated, and futures for each
_NUMBERS = ["truth", "error", "se", "covered", "naive_error"]
_NUMBERS += ["patients_covered", "patients_rmse", "patients_sd"]


def run_all(run: int, seed: int, trees: int) -> list[dict[str, Any]]:
    """A row for each strategy, on one cohort. The designs take turns."""
    name, key = list(DESIGNS)[run % len(DESIGNS)], (seed, "time zero", run)
    design, random = DESIGNS[name], stream(*key)
    cohort, rows = draw(design, random), []
    for strategy, trial in TRIALS.items():
        forest = ModelForest("cox", n_estimators=trees, random_state=model_seed(*key))
        found = audit(forest, cohort, design, replace(trial, horizon=design.horizon), random)
        rows.append({"run": run, "design": name, "strategy": strategy} | found)
    return rows


def audit(
    forest: ModelForest, cohort: Cohort, design: Design, trial: TargetTrial, random: Random
) -> dict[str, float]:
    """The difference in risk, overall and by patient, against the truth. All NaN if refused."""
    cause = 1 if design.competing_hazard else None
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", DataWarning)
        warnings.simplefilter("ignore", FitWarning)
        try:
            forest.fit(cohort.X, cohort.y, cohort.treatment, cause=cause, trial=trial)
            overall = forest.absolute_effects().iloc[0]
        except NotEstimable:
            return dict.fromkeys(_NUMBERS, math.nan)
    X, truth = judged_patients(forest, cohort, design, trial, random)
    sign = 1 if cause else -1  # without competing events, the answers are on survival
    patients, truth = forest.predict_difference(X), sign * truth
    followed = forest.fit_.study.followed
    naive = followed.emulation.naive.get("difference", {}) if followed else {}
    numbers = [
        truth.mean(),
        overall["estimate"] - truth.mean(),
        overall["se"],
        overall["lower"] <= truth.mean() <= overall["upper"],
        naive.get("estimate", math.nan) - truth.mean(),
        np.mean((patients["lower"] <= truth) & (truth <= patients["upper"])),
        np.sqrt(np.mean((patients["estimate"] - truth) ** 2)),
        truth.std(),
    ]
    return dict(zip(_NUMBERS, map(float, numbers), strict=True))


def judged_patients(
    forest: ModelForest, cohort: Cohort, design: Design, trial: TargetTrial, random: Random
) -> tuple[pd.DataFrame, np.ndarray]:
    """A sample of the target population's covariates, and their true differences in risk."""
    trials = forest.trials_
    drawn = trials.sample(_JUDGED, weights="weight", replace=True, random_state=random)
    rows, opened = drawn["row"].to_numpy(), drawn[DECISION_TIME].to_numpy()
    states = cohort.states.take(rows)
    if trial.is_sequential:
        states = replace(states, time=opened, next_visit=np.maximum(states.next_visit, opened))
    control, treated = true_risks(design, trial, states, _PATHS, int(random.integers(2**31)))
    return cohort.X.iloc[rows].assign(**{DECISION_TIME: opened}), treated - control


def summarise(rows: pd.DataFrame) -> pd.DataFrame:
    """For each strategy, over all designs and in each. docs/time-zero.md explains the columns."""
    rows = pd.concat([rows.assign(design="all"), rows])
    rows = rows.assign(z=rows["error"] / rows["se"], refused=rows["error"].isna())
    return rows.groupby(["design", "strategy"], sort=False).agg(
        runs=("run", "size"),
        refused=("refused", "sum"),
        truth=("truth", "mean"),
        bias=("error", "mean"),
        naive_bias=("naive_error", "mean"),
        se=("se", "median"),
        bias_in_se=("z", "mean"),
        sd_in_se=("z", "std"),
        coverage=("covered", "mean"),
        patients_coverage=("patients_covered", "mean"),
        patients_rmse=("patients_rmse", "median"),
        worst_rmse=("patients_rmse", "max"),
        patients_sd=("patients_sd", "mean"),
    )
