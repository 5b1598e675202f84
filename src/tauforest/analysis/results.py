"""An analysis as its steps left it in its folder."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import pandas as pd

from tauforest.analysis import format_1, json_files, paths
from tauforest.analysis.disclosure import Disclosure
from tauforest.analysis.findings import Findings
from tauforest.analysis.forests import load_forest
from tauforest.analysis.markers import Markers
from tauforest.analysis.nuisances import Nuisances
from tauforest.checks import Flags, Floats
from tauforest.errors import InputError
from tauforest.families.scales import EffectScale
from tauforest.forest import ModelForest
from tauforest.tables.cohort import Cohort
from tauforest.tables.settings import Settings


@dataclass(frozen=True, repr=False, eq=False)
class Results:
    """The results of one analysis. They hold patient-level data; n is the number of rows in use.

    Attributes
    ----------
    folder : Path
    settings : Settings
    cohort : Cohort
        The checked table, with the arms and the event named as the settings say.
    findings : Findings
        The estimates and checks, with exact counts.
    markers : Markers
    propensity : ndarray of shape (n,)
    effects : Series of n values
        Each row's out-of-bag tau, indexed by its row in the table.
    supported : ndarray of shape (n,)
        Which rows have overlap.
    compared : DataFrame with n rows
        As `effects`, with a column for each method in `settings.compare`.
    """

    folder: Path
    settings: Settings
    cohort: Cohort
    findings: Findings
    markers: Markers
    propensity: Floats
    effects: pd.Series
    supported: Flags
    compared: pd.DataFrame

    @classmethod
    def load(cls, folder: str | Path, settings: Settings | None = None) -> Self:
        """Read a folder of `tauforest analyze`, or of an entry under `analyses`.

        `settings` are by default those in its summary.json.
        """
        folder = Path(folder).absolute()
        if not (folder / paths.COHORT).is_file():
            raise InputError(f"{folder} holds no results: it lacks {paths.COHORT}.")
        settings = settings or Settings(**_summary(folder)["settings"])
        cohort = Cohort.load(folder / paths.COHORT)
        nuisances = Nuisances.load(folder / paths.NUISANCES)
        if (folder / paths.FINDINGS).exists():
            findings = json_files.load(Findings, folder / paths.FINDINGS)
            cohort = cohort.named(settings)
        else:
            overlap = load_forest(folder / paths.MODEL).overlap_
            findings = format_1.findings(_summary(folder), cohort, settings, nuisances, overlap)

        def used_rows(name: str, columns: list[str]) -> pd.DataFrame:
            table = pd.read_csv(
                folder / name,
                index_col="row",
                usecols=["row", *columns],
            )
            return table.loc[cohort.used.index, columns]

        effects = used_rows(paths.EFFECTS, ["effect", "overlap"])
        return cls(
            folder,
            settings,
            cohort,
            findings,
            json_files.load(Markers, folder / paths.MARKERS),
            nuisances.propensity,
            effects["effect"],
            effects["overlap"].to_numpy() == "yes",
            used_rows(paths.COMPARED, settings.compare) if settings.compare else pd.DataFrame(),
        )

    @property
    def summary(self) -> dict[str, Any]:
        """The content of the folder's summary.json."""
        return _summary(self.folder)

    @property
    def forest(self) -> ModelForest:
        """The fitted forest, read from the folder's model file."""
        return load_forest(self.folder / paths.MODEL)

    @property
    def scale(self) -> EffectScale:
        """What tau means."""
        return self.findings.scale

    @property
    def disclosure(self) -> Disclosure:
        """The rules under which its counts may be shown."""
        return Disclosure(self.settings.exact_counts)

    def __repr__(self) -> str:
        return f"Results.load({str(self.folder)!r})"


def _summary(folder: Path) -> dict[str, Any]:
    return json.loads((folder / paths.SUMMARY).read_bytes())
