"""Verifying the first paper's simulation studies."""

from collections.abc import Mapping
from contextlib import redirect_stdout
from io import StringIO
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from tauforest.reproduction.evidence import Evidence, describe
from tauforest.reproduction.publish import STUDY_TABLES, spanning_tables
from tauforest.reproduction.record import Record
from tauforest.studies import own
from tauforest.studies.analysis import FIT, analyse, read_tables
from tauforest.studies.forests import judge_forest
from tauforest.studies.methods import WITH_NUISANCES, group_of
from tauforest.studies.nuisances import fit_nuisances
from tauforest.studies.plan import Plan
from tauforest.studies.simulate import simulate

SAMPLE = 6  # fits of each study
_DIGITS = 10


def check_study(
    folder: Path, record: Record, random: np.random.Generator, evidence: Evidence
) -> None:
    """Recompute a study's tables from its fits, and make some of those again."""
    (study,) = Plan(record.settings).studies.values()
    fits = read_tables([folder / STUDY_TABLES["fits"]])
    for name, table in analyse(fits, study).items():
        if name != "fits":
            evidence.compare_table(folder / STUDY_TABLES[name], table)
    for _, key in fits[FIT].sample(min(SAMPLE, len(fits)), random_state=random).iterrows():
        rerun = pd.DataFrame([{**key, **_refit(record.settings, **key)}])
        evidence.compare_runs(describe(key), rerun, fits[rerun.columns], FIT, _DIGITS)


def check_overall(
    folder: Path, record: Record, random: np.random.Generator, evidence: Evidence
) -> None:
    """Recompute the tables that span the studies."""
    for file, table in spanning_tables(folder).items():
        evidence.compare_table(folder / file, table)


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
    own_setup = setup_entry and own.own_setup(setup, setup_entry, p)
    data = simulate(setup, n, p, replicate, settings["seed"], settings["test_rows"], own_setup)
    if entry := settings.get("own_methods", {}).get(method):
        return own.judge_own(method, own.own_method(method, entry), data, family, overlay)
    nuisances = fit_nuisances(data, [family], overlay) if group_of(method) in WITH_NUISANCES else {}
    forests = settings["trees"], settings["ordinal_scores"]
    with redirect_stdout(StringIO()):  # the fits' warnings would bury the findings
        return judge_forest(data, nuisances, family, overlay, method, *forests)
