"""Verifying the predMOB paper's studies."""

from pathlib import Path

import numpy as np
import pandas as pd

from tauforest.reproduction.evidence import Evidence
from tauforest.reproduction.record import Record
from tauforest.studies.markers import gbsg2, simulate
from tauforest.studies.markers.claims import CLAIMS
from tauforest.studies.markers.results import Results
from tauforest.studies.markers.verdicts import judge


def check_predmob(
    folder: Path, record: Record, random: np.random.Generator, evidence: Evidence, trial: Path
) -> None:
    """Rerun one run of every scenario and the first of GBSG2, and judge the claims again."""
    identification, accuracy, importance, balance = (
        pd.read_csv(folder / name, dtype={"scenario": str})
        for name in ("identification.csv.xz", "accuracy.csv.xz", "importance.csv", "balance.csv")
    )
    seed, trees = record.settings["seed"], record.settings["trees"]
    for study, runs, keys in (
        (simulate.identification, identification, ["scenario", "arm", "variable", "run"]),
        (simulate.accuracy, accuracy, ["scenario", "arm", "run"]),
    ):
        run = int(random.choice(runs["run"].unique()))
        rerun = study([run], trees, seed)
        evidence.compare_runs(f"{study.__name__}, run {run}", rerun, runs, keys, digits=4)
    # The patients' effects are not published, so the claims on them rest on this rerun.
    first = gbsg2.analyse(gbsg2.read_gbsg2(trial), 1, record.settings["gbsg2"]["trees"], seed)
    keys = ["endpoint", "arm", "variable", "run"]
    evidence.compare_runs("GBSG2, run 0", first.importance, importance, keys, digits=10)
    results = Results.gather(identification, accuracy, importance, balance, first.effects)
    evidence.compare_table(folder / "claims.csv", judge(CLAIMS, results))
