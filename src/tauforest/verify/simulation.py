"""Verifying the first paper's simulation studies."""

from collections.abc import Mapping
from contextlib import redirect_stdout
from io import StringIO
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from tauforest.dag.record import Record
from tauforest.studies import own
from tauforest.studies.agreement import overall_tables
from tauforest.studies.analysis import FIT, analyse, read_tables
from tauforest.studies.forests import judge_forest
from tauforest.studies.methods import WITH_NUISANCES, group_of
from tauforest.studies.nuisances import fit_nuisances
from tauforest.studies.plan import Plan
from tauforest.studies.simulate import simulate
from tauforest.verify.evidence import Evidence, describe

FITS = "fits.csv.xz"
SAMPLE = 6  # fits of each study
_DIGITS = 10
_MEAN = FIT[:-1]  # the columns that name a mean over replicates


def check_study(
    folder: Path, record: Record, random: np.random.Generator, evidence: Evidence
) -> None:
    """Recompute a study's tables from its fits, and make some of those again."""
    (study,) = Plan(record.settings).studies.values()
    if FITS not in record.sha256:
        _check_a_mean(folder.parents[1] / "means.csv", study, record.settings, random, evidence)
        return
    fits = read_tables([folder / FITS])
    tables = analyse(fits, study)
    for name in ("ratios", "calibrated"):
        evidence.compare_table(folder / f"{name}.csv", tables[name])
    for _, key in fits[FIT].sample(min(SAMPLE, len(fits)), random_state=random).iterrows():
        found = pd.DataFrame([{**key, **_refit(record.settings, **key)}])
        evidence.compare_runs(describe(key), found, fits[found.columns], FIT, _DIGITS)


def check_overall(
    folder: Path, record: Record, random: np.random.Generator, evidence: Evidence
) -> None:
    """Recompute the tables that span the studies."""
    studies = Plan(record.settings).studies
    files = {name: folder / "simulation" / name / FITS for name in studies}
    if not all(file.exists() for file in files.values()):
        evidence.gaps.append("not recomputed, as no replicates are committed")
        return
    results = {name: analyse(read_tables([files[name]]), study) for name, study in studies.items()}
    for name, table in overall_tables(results).items():
        if f"{name}.csv" in record.sha256:
            evidence.compare_table(folder / f"{name}.csv", table)


def _check_a_mean(
    file: Path,
    study: Mapping[str, Any],
    settings: Mapping[str, Any],
    random: np.random.Generator,
    evidence: Evidence,
) -> None:
    """Where only means are committed, rerun every replicate behind one of them."""
    evidence.gaps.append("not recomputed, as no replicates are committed")
    means = read_tables([file])
    levels = {"setup": study["setups"], "family": study["families"], "method": study["methods"]}
    levels |= {key: np.atleast_1d(study[key]) for key in ("overlay", "n", "p", "replicates")}
    means = means[means[list(levels)].isin(levels).all(axis=1)]
    if means.empty:
        evidence.gaps.append("not rerun")
        return
    mean = means.sample(random_state=random)
    key, replicates = mean[_MEAN].iloc[0], range(1, study["replicates"] + 1)
    mse = pd.Series([_refit(settings, **key, replicate=r)["mse"] for r in replicates])
    evidence.compare_values(
        f"the mean of {describe(key)}",
        found=pd.DataFrame({"mean_mse": mse.mean(), "se": mse.sem()}, mean.index),
        committed=mean[["mean_mse", "se"]],
        spread=pd.DataFrame({"mean_mse": mean["se"], "se": mean["se"]}),
        digits=_DIGITS,
    )


def _refit(
    settings: Mapping[str, Any],
    setup: str,
    overlay: bool,
    family: str,
    n: int,
    p: int,
    method: str,
    replicate: int,
) -> dict[str, Any]:
    """One fit from the seed onwards, by the steps that the workflow spreads over its jobs."""
    setup_entry = settings.get("own_setups", {}).get(setup)
    users = setup_entry and own.own_setup(setup, setup_entry, p)
    data = simulate(setup, n, p, replicate, settings["seed"], settings["test_rows"], users)
    if entry := settings.get("own_methods", {}).get(method):
        return own.judge_own(method, own.own_method(method, entry), data, family, overlay)
    nuisances = fit_nuisances(data, [family], overlay) if group_of(method) in WITH_NUISANCES else {}
    forests = settings["trees"], settings["ordinal_scores"]
    with redirect_stdout(StringIO()):  # the fits' warnings would bury the findings
        return judge_forest(data, nuisances, family, overlay, method, *forests)
