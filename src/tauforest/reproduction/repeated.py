"""Verifying a study that repeats one run many times, such as the audit."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from tauforest.reproduction.evidence import Evidence, describe
from tauforest.reproduction.record import Record
from tauforest.studies.analysis import read_tables
from tauforest.studies.audit.runs import audit
from tauforest.studies.real_tables.tables import NO_TABLES, has_tables
from tauforest.studies.repeated import STUDIES

SAMPLE = 4  # fits of each study

#: The columns of runs.csv that name a fit, those that tell its rows apart, and what makes the rows
#: from the former, a seed and trees.
ROWS: dict[str, tuple[list[str], list[str], Callable[..., list[dict[str, Any]]]]] = {
    "audit": (["cohort", "outcome", "run"], [], lambda **fit: [audit(**fit)]),
    "real_tables": (["run"], ["type", "kind"], STUDIES["real_tables"].run),
    "time_zero": (["run"], ["strategy"], STUDIES["time_zero"].run),
    "protocol": (["run"], ["number", "part"], STUDIES["protocol"].run),
}


def check_repeated(
    folder: Path, record: Record, random: np.random.Generator, evidence: Evidence
) -> None:
    runs = read_tables(list(folder.glob("runs.csv*")))
    summary = STUDIES[record.kind].summarise(runs).reset_index()
    evidence.compare_table(folder / "summary.csv", summary)
    if record.kind == "real_tables" and not has_tables():
        evidence.gaps.append(f"not rerun, since {NO_TABLES}")
        return
    names, parts, make_rows = ROWS[record.kind]
    keys, fits = [*parts, *names], runs[names].drop_duplicates()
    columns = list(dict.fromkeys([*keys, *runs.select_dtypes(exclude="str")]))
    settings = {name: record.settings[name] for name in ("seed", "trees")}
    for _, fit in fits.sample(min(SAMPLE, len(fits)), random_state=random).iterrows():
        found = pd.DataFrame(make_rows(**fit, **settings)).filter(columns)
        evidence.compare_runs(describe(fit), found, runs[columns], keys, digits=4)
