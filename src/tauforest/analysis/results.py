"""An analysis as its steps left it in its folder."""

import json
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Self, cast

import pandas as pd

from tauforest.analysis import format_1, format_2, json_files, paths
from tauforest.analysis.analysed import Analysed
from tauforest.analysis.effects import BENEFIT_RANK, DIFFERENCES, TARGET_WEIGHT, by_arm
from tauforest.analysis.findings import ArmFacts, Findings
from tauforest.analysis.labels import PerAmount
from tauforest.analysis.markers import Markers
from tauforest.analysis.nuisances import Nuisances
from tauforest.checks import Floats
from tauforest.errors import InputError
from tauforest.families.scales import EffectScale
from tauforest.forest import ModelForest
from tauforest.loading import load
from tauforest.pooled.forest import PooledForest
from tauforest.tables.cohort import Cohort
from tauforest.tables.settings import Settings

_OWN = BENEFIT_RANK, TARGET_WEIGHT  # columns of effects.csv that not every analysis has


@dataclass(frozen=True, repr=False, eq=False)
class Results(Analysed):
    """The results of one analysis. They hold patient-level data.

    Attributes
    ----------
    folder : Path
    markers : Markers
    nuisances : Nuisances
    all_patients : DataFrame with n rows
        The estimates in effects.csv, indexed by their row in the table.
    compared : DataFrame with n rows
        Out-of-bag tau, with a column for each method in `settings.compare`.
    """

    folder: Path
    markers: Markers
    nuisances: Nuisances
    all_patients: pd.DataFrame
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

        def used_rows(name: str, columns: list[str]) -> pd.DataFrame:
            wanted = ["row", *columns]  # of several arms, each with its label in brackets
            table = pd.read_csv(folder / name, usecols=lambda name: name.split("[")[0] in wanted)
            if cohort.followed is not None:  # several patient-trials can come from one row
                table["row"] = cohort.used.index
            return table.set_index("row").loc[cohort.used.index]

        patients = used_rows(
            paths.EFFECTS, ["effect", "lower", "upper", "overlap", *_OWN, *DIFFERENCES]
        )
        supported = patients["overlap"].to_numpy() == "yes"
        if (folder / paths.FINDINGS).exists():
            stored = json.loads((folder / paths.FINDINGS).read_bytes())
            cohort = cohort.named(settings)
        else:
            stored = format_1.as_format_2(folder, _summary(folder), cohort, settings, nuisances)
        if "comparisons" in stored:
            findings = format_2.migrate(stored, folder, cohort, supported)
        else:
            findings = json_files.converter.structure(stored, Findings)
        return cls(
            settings=settings,
            cohort=cohort,
            findings=findings,
            supported=supported,
            folder=folder,
            markers=json_files.load(Markers, folder / paths.MARKERS),
            nuisances=nuisances,
            all_patients=patients,
            compared=used_rows(paths.COMPARED, settings.compare)
            if settings.compare
            else pd.DataFrame(),
        )

    @property
    def summary(self) -> dict[str, Any]:
        """The content of the folder's summary.json."""
        return _summary(self.folder)

    @property
    def forest(self) -> ModelForest | PooledForest:
        """The fitted forest, or those of all imputations, read from the folder's model file."""
        return cast(ModelForest | PooledForest, load(self.folder / paths.MODEL))

    @cached_property
    def imputations(self) -> list["Results"]:
        """Each imputation's own results, if these are pooled. `cohort` then lacks their values."""
        folders = paths.imputations(self.folder, self.cohort.about.n_imputations)
        each = [Results.load(folder, self.settings) for folder in folders]
        return (
            [imputation.comparisons[self.in_view - 1] for imputation in each]
            if self.in_view
            else each
        )

    @property
    def propensity(self) -> Floats:
        """Each row's cross-fitted chance of treatment, or of each arm; or its expected dose."""
        return self.nuisances.propensity

    @property
    def scales(self) -> list[EffectScale]:
        """What tau means. A dose's effect is given per round amount, and then per unit."""
        scale, doses = self.findings.scale, self.findings.doses
        if doses is None:
            return [scale]
        unit = self.labels.units.get(self.cohort.about.roles["dose"])
        return [PerAmount.of(scale, amount, unit) for amount in dict.fromkeys([doses.step, 1.0])]

    @property
    def scale(self) -> EffectScale:
        """The first of `scales`."""
        return self.scales[0]

    @cached_property
    def patients(self) -> pd.DataFrame:
        """`all_patients` for the arm in view, without the estimates whose mean is withheld."""
        patients, columns = self.all_patients, by_arm(self.all_patients)
        if self.in_view:
            patients = columns[f"[{self.cohort.about.arm_labels[self.in_view]}]"].join(columns[""])
        if len(self.comparisons) > 1:
            return patients
        means = {"effect": self.average, "difference": self.absolute or self.average}
        return patients.drop(columns=[k for k in means if means[k].withheld], errors="ignore")

    @property
    def effects(self) -> pd.Series:
        """Each row's out-of-bag tau in one of `comparisons`."""
        _ = self.arm  # which refuses, if there are several and none is in view
        return self.patients["effect"]

    @property
    def facts(self) -> ArmFacts:
        """Of one of `comparisons`."""
        return self.findings.arms[self.arm - 1]

    def __repr__(self) -> str:
        return f"Results.load({str(self.folder)!r})"


def _summary(folder: Path) -> dict[str, Any]:
    return json.loads((folder / paths.SUMMARY).read_bytes())
