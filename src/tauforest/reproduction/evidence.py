"""Setting recomputed tables and rerun results against the committed ones."""

from dataclasses import dataclass, field
from io import StringIO
from pathlib import Path

import numpy as np
import pandas as pd

from tauforest.studies.analysis import read_tables

#: On another platform, a folder's reruns may differ by this many standard deviations on average.
#: Results of unrelated data sets differ by about one.
TOLERANCE = 0.5
#: A summary's relative and absolute tolerance. Some are committed with four digits.
_SUMMARY = 1e-3, 1e-4


@dataclass(frozen=True)
class Rerun:
    label: str
    is_identical: bool  # to every committed digit
    distance: float  # the mean absolute difference, in standard deviations between replicates


@dataclass
class Evidence:
    """What was checked in one folder, and what was found."""

    name: str
    is_same_platform: bool = False
    files: int = 0
    tables: int = 0
    reruns: list[Rerun] = field(default_factory=list)
    gaps: list[str] = field(default_factory=list)  # what could not be checked
    faults: list[str] = field(default_factory=list)

    def compare_table(self, file: Path, recomputed: pd.DataFrame) -> None:
        """The whole of a committed table must follow from the committed runs."""
        committed = read_tables([file])
        recomputed = read_tables([StringIO(recomputed.to_csv(index=False))])
        self.tables += 1
        if recomputed.shape != committed.shape or set(recomputed) != set(committed):
            self.faults.append(f"{file.name} has other rows or columns than the runs give")
            return
        for name, column in committed.items():
            same = (column == recomputed[name]) | (column.isna() & recomputed[name].isna())
            if column.dtype.kind in "if" and recomputed[name].dtype.kind in "if":
                same |= np.isclose(recomputed[name], column, *_SUMMARY)
            if not same.all():
                row = same.idxmin()
                self.faults.append(
                    f"{file.name} has {name} {column[row]} in line {row + 2}, "
                    f"but the runs give {recomputed[name][row]}"
                )
                return

    def compare_runs(
        self, label: str, rerun: pd.DataFrame, runs: pd.DataFrame, keys: list[str], digits: int
    ) -> None:
        """Rerun rows against their own among `runs`. The last of `keys` numbers a cell's runs."""
        runs, rerun = runs.set_index(keys).astype(float), rerun.set_index(keys).astype(float)
        spread = runs.groupby(keys[:-1]).std().reindex(rerun.index.droplevel(-1))
        # Whether an interval covers is all or nothing, so it has no small differences.
        spread = spread.set_axis(rerun.index).loc[:, ~(runs.isin([0, 1]) | runs.isna()).all()]
        committed = runs.reindex(rerun.index)
        rerun = rerun.reindex(columns=runs.columns)
        identical = np.allclose(rerun, committed, 0.51 * 10.0 ** (1 - digits), 1e-12, True)
        distances = ((rerun - committed).abs() / spread.where(spread > 0)).stack().dropna()
        distance = 0.0 if identical else distances.mean() if len(distances) else np.inf
        self.reruns.append(Rerun(label, identical, float(distance)))

    def judge_reruns(self) -> None:
        """The platform of the published run must give the same digits, and another similar ones."""
        if not (different := [rerun.label for rerun in self.reruns if not rerun.is_identical]):
            return
        distance = np.mean([rerun.distance for rerun in self.reruns])
        if self.is_same_platform:
            self.faults.append(f"the rerun of {different[0]} gives other values")
        elif distance > TOLERANCE:
            self.faults.append(f"the reruns differ by {distance:.2f} standard deviations")


def describe(row: pd.Series) -> str:
    return ", ".join(f"{key} {value}" for key, value in row.items())
