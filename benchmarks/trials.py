"""Emulated trials: beside a pooled logistic model, beside pySEQTarget, and on long tables."""

import os
import tempfile
import warnings
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import statsmodels.api as sm
from scipy.special import expit

from benchmarks.commands import options, tauforest
from benchmarks.task import timed
from benchmarks.usage import usage_of
from tauforest import ModelForest, NotEstimable, TargetTrial
from tauforest.studies.time_zero.designs import DESIGNS, Design, State, untreated_hazard
from tauforest.studies.time_zero.runs import judged_patients
from tauforest.studies.time_zero.simulate import Cohort, draw
from tauforest.tables.read import read_table

RUNS, SEED = 10, 27
INTERVALS = {"id": "id", "entry": "entry", "time": "time", "event": "event", "family": "cox"}
SEQ_METHODS, SEQ_TIMES = {"start": "ITT", "sustained": "censoring"}, [6, 12, 24, 48, 60]


def _logistic(columns: np.ndarray, y: np.ndarray, weight: np.ndarray | None = None) -> np.ndarray:
    return sm.GLM(y, columns, sm.families.Binomial(), var_weights=weight).fit().params


def _terms(x: np.ndarray, arm: np.ndarray, step: np.ndarray) -> np.ndarray:
    """Each covariate, the trial and the time since, and the product of each with the arm."""
    main = np.column_stack([np.ones(len(x)), x, step, step**2])
    return np.column_stack([main, main * arm[:, None]])


def pooled_logistic(cohort: Cohort, design: Design, X: pd.DataFrame) -> np.ndarray:
    """The usual analysis of sequential trials, per protocol: the difference in survival for `X`.

    Its stabilised weights come from logistic models that are linear in all covariates.
    """
    gap = float(np.mean(design.gap(cohort.states)))
    rows = cohort.y.assign(treated=cohort.treatment, period=(cohort.y["entry"] / gap).round())
    x = cohort.X.assign(decision_time=cohort.y["entry"]).to_numpy()
    was_free = (rows.groupby("id")["treated"].shift(fill_value=0) == 0).to_numpy()
    history = sm.add_constant(x)
    starts = _logistic(history[was_free], rows["treated"][was_free].to_numpy())
    rows["starts"], rows["row"] = expit(history @ starts), np.arange(len(rows))
    long = rows[was_free].merge(rows, on="id", suffixes=("_0", ""))
    long = long.assign(step=long["period"] - long["period_0"]).query("step >= 0")
    could = long.query("treated_0 == 0 and step > 0")
    could = could[was_free[could["row"]]]
    baseline = np.column_stack([history[could["row_0"]], could["step"]])
    usual = expit(baseline @ _logistic(baseline, could["treated"].to_numpy()))
    factor = ((1 - usual) / (1 - could["starts"])).reindex(long.index, fill_value=1.0)
    long = long.assign(weight=factor.groupby(long["row_0"]).cumprod()).query("treated == treated_0")
    terms = _terms(x[long["row_0"]], long["treated"].to_numpy(), long["step"].to_numpy())
    beta = _logistic(terms, long["event"].to_numpy(), long["weight"].to_numpy())

    def survival(arm: int) -> np.ndarray:
        steps, ones = range(round(design.horizon / gap)), np.ones(len(X))
        etas = [_terms(X.to_numpy(), arm * ones, step * ones) @ beta for step in steps]
        return np.prod(1 - expit(etas), axis=0)

    return survival(1) - survival(0)


def _modifiers() -> dict[str, Design]:
    """The pooled logistic model has all the terms that the first two need."""
    usual, keogh = DESIGNS["modifier"], replace(DESIGNS["keogh_1"], n=5000)

    def with_log_ratio(rule: Callable[[State], np.ndarray]) -> Design:
        return replace(usual, hazard=lambda s: untreated_hazard(s) * np.exp(s.treated * rule(s)))

    def additive(s: State) -> np.ndarray:
        return (0.2 + 0.015 * s.marker - s.treated * (0.12 * (s.age > 0) - 0.01)).clip(0)

    return {
        "sex": usual,
        "a line in age": with_log_ratio(lambda s: -0.2 - 0.4 * s.age),
        "a step in age": with_log_ratio(lambda s: 0.2 - 0.9 * (s.age > -0.3)),
        "a step in age, in Keogh's design": replace(keogh, hazard=additive),
    }


def patients() -> pd.DataFrame:
    """Squared errors of patients' benefit from starting now, over that benefit's variance."""
    rows = []
    for k, (name, design) in enumerate(RUNS * list(_modifiers().items())):
        cohort = draw(design, random := np.random.default_rng([SEED, k]))
        trial = TargetTrial(horizon=design.horizon)
        with warnings.catch_warnings(action="ignore"):
            forest = ModelForest("cox", n_jobs=-1).fit(*cohort[:3], trial=trial)
        X, risk_difference = judged_patients(forest, cohort, design, trial, random)
        gains = forest.predict_difference(X)["estimate"], pooled_logistic(cohort, design, X)
        errors = (np.mean((gain + risk_difference) ** 2) / risk_difference.var() for gain in gains)
        rows.append([name, *errors])
    by_modifier = pd.DataFrame(rows, columns=["modifier", "ours", "rival"]).groupby(
        "modifier", sort=False
    )
    worst = np.sqrt(by_modifier["ours"].max() / by_modifier["ours"].median())
    return by_modifier.mean().assign(worst_rmse_over_median=worst).reset_index()


def beside_seqtarget() -> pd.DataFrame:
    """On SEQdata, whose path is in SEQDATA. SEQTARGET_PYTHON is a Python with pySEQTarget.

    That table keeps patients eligible after their first treatment. The peer then enrols them again,
    and we do not. So it is also run on new users alone.
    """
    data, rows = read_table(os.environ["SEQDATA"]).frame.astype(float), []
    data = data.astype(dict.fromkeys(data.columns.difference(["N", "L", "P"]), int))
    is_new = data.groupby("ID")["tx_init"].cumsum() == data["tx_init"]
    tables = {"as shipped": data, "new users": data.assign(eligible=data["eligible"] * is_new)}
    script = os.environ["SEQTARGET_PYTHON"], Path(__file__).with_name("seqtarget.py")
    y = data[["ID", "time", "outcome", "eligible"]].set_axis(
        ["id", "entry", "event", "eligible"], axis=1
    )
    given = data[["sex", "N", "L", "P"]], y.assign(time=y["entry"] + 1), data["tx_init"]
    ModelForest("cox").fit(*given, trial=TargetTrial())  # loads the compiled code and LightGBM
    for (strategy, method), (eligible, table) in product(SEQ_METHODS.items(), tables.items()):
        with tempfile.TemporaryDirectory() as folder:
            table.to_csv(Path(folder, "table.csv"), index=False)
            peer = usage_of(*script, "table.csv", method, "peer.csv", *SEQ_TIMES, cwd=folder)
            theirs = pd.read_csv(Path(folder, "peer.csv")).query("A_x == 1").set_index("Followup")
        seconds, ours = timed(partial(_our_differences, given, strategy))
        for time, own in zip(SEQ_TIMES, ours, strict=True):
            found = [*own, *theirs.loc[time].filter(regex="Difference|CI")]
            rows.append([strategy, eligible, time, *found, seconds, peer.cpu_seconds])
    columns = [f"{who}{end}" for who in ("ours", "peer") for end in ("", "_lower", "_upper")]
    columns = ["strategy", "eligible", "time", *columns, "our_seconds", "peer_seconds"]
    return pd.DataFrame(rows, columns=columns)


def _our_differences(data: tuple[Any, ...], strategy: str) -> list[list[float]]:
    forest = ModelForest("cox").fit(*data, trial=TargetTrial(strategy, SEQ_TIMES[0]))
    return [_risk_difference(forest, time) for time in SEQ_TIMES]


def _risk_difference(forest: ModelForest, time: float) -> list[float]:
    try:
        gain = forest.absolute_effects(time).iloc[0]
    except NotEstimable:
        return [np.nan] * 3
    return [-gain["estimate"], -gain["upper"], -gain["lower"]]


def long_histories() -> pd.DataFrame:
    """200,000 patients with a row for each of 15 and of 60 months, as text, on two cores."""
    usual, runs = DESIGNS["modifier"], []
    design = replace(
        usual,
        n=200_000,
        gap=lambda _: 1.0,
        hazard=lambda state: usual.hazard(state) / 60,
        start_chance=lambda state: usual.start_chance(state) / 12,
        stop_chance=lambda _: 0.01,
        loss_rate=lambda _: 0.002,
    )
    for months in (15, 60):
        with tempfile.TemporaryDirectory() as folder:
            n_rows = _write(replace(design, end=months), Path(folder, "table.csv"))
            asked = {"treatment": "drug", "better": "higher", "horizon": 0.4 * months, "cores": 2}
            usage = tauforest(
                "analyze", "table.csv", *options(INTERVALS | asked), "--out=out", cwd=folder
            )
        runs.append({"months": months, "rows": n_rows} | usage._asdict())
    return pd.DataFrame(runs)


def _write(design: Design, path: Path) -> int:
    X, y, treatment, _ = draw(design, np.random.default_rng(SEED))
    table = X.join(y).assign(drug=np.asarray(treatment, int)).round(4).query("time > entry")
    table.to_csv(path, index=False)
    return len(table)
