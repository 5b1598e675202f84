"""An analysis as its steps left it in its folder."""

import json
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Self, cast

import pandas as pd

from tauforest.analysis import format_1, json_files, paths
from tauforest.analysis.all_findings import AllFindings
from tauforest.analysis.disclosure import Disclosure
from tauforest.analysis.doses import PerAmount
from tauforest.analysis.effects import DIFFERENCES, by_arm
from tauforest.analysis.findings import Findings, Support
from tauforest.analysis.forests import load_forest
from tauforest.analysis.labels import Labels
from tauforest.analysis.markers import Markers
from tauforest.analysis.nuisances import Nuisances
from tauforest.checks import Flags, Floats
from tauforest.errors import InputError
from tauforest.families.scales import EffectScale
from tauforest.forest import ModelForest
from tauforest.loading import load
from tauforest.pooled.forest import PooledForest
from tauforest.tables.cohort import Cohort
from tauforest.tables.settings import Settings


@dataclass(frozen=True, repr=False, eq=False)
class Analysed:
    """What an analysis and a validation both know of their cohort, which has n rows in use.

    Attributes
    ----------
    settings : Settings
    cohort : Cohort
        The checked table, with the arms and the event named as the settings say.
    labels : Labels
    support : Support
        Where the arms overlap.
    supported : ndarray of shape (n,)
        Which rows have overlap.
    withheld : list of str, or None
        None while the findings are complete. After `withholding.shown`, those that lack a part.
    """

    settings: Settings
    cohort: Cohort
    labels: Labels
    support: Support
    supported: Flags
    withheld: list[str] | None = field(default=None, kw_only=True)

    @cached_property
    def disclosure(self) -> Disclosure:
        """The rules under which its counts may be shown."""
        return Disclosure.of(self.cohort, self.settings.exact_counts)

    def shown(self, name: str) -> pd.Series:
        """A covariate as tables and figures show it."""
        return self.labels.shown(self.cohort.X[name], self.disclosure)


@dataclass(frozen=True, repr=False, eq=False)
class Results(Analysed):
    """The results of one analysis. They hold patient-level data.

    Attributes
    ----------
    folder : Path
    all_findings : AllFindings
        The estimates and checks, with exact counts. `findings` are those of one comparison.
    markers : Markers
    nuisances : Nuisances
    patients : DataFrame with n rows
        The estimates in effects.csv, indexed by their row in the table.
    compared : DataFrame with n rows
        Out-of-bag tau, with a column for each method in `settings.compare`.
    """

    folder: Path
    all_findings: AllFindings
    markers: Markers
    nuisances: Nuisances
    patients: pd.DataFrame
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
            found = json_files.load(AllFindings, folder / paths.FINDINGS)
            cohort = cohort.named(settings)
        else:
            overlap = load_forest(folder / paths.MODEL).overlap_
            findings = format_1.findings(_summary(folder), cohort, settings, nuisances, overlap)
            found = AllFindings([findings])

        def used_rows(name: str, columns: list[str]) -> pd.DataFrame:
            wanted = ["row", *columns]  # of several arms, each with its label in brackets
            table = pd.read_csv(folder / name, usecols=lambda name: name.split("[")[0] in wanted)
            return table.set_index("row").loc[cohort.used.index]

        patients = used_rows(paths.EFFECTS, ["effect", "lower", "upper", "overlap", *DIFFERENCES])
        compared = used_rows(paths.COMPARED, settings.compare) if settings.compare else None
        return cls(
            settings=settings,
            cohort=cohort,
            labels=found.comparisons[0].labels,
            support=found.comparisons[0].support,
            supported=patients["overlap"].to_numpy() == "yes",
            folder=folder,
            all_findings=found,
            markers=json_files.load(Markers, folder / paths.MARKERS),
            nuisances=nuisances,
            patients=patients,
            compared=pd.DataFrame() if compared is None else compared,
        )

    @cached_property
    def comparisons(self) -> list["Results"]:
        """The results of each arm against the control. Two arms and a dose have only one."""
        if self.cohort.arm or not self.cohort.has_several_arms:
            return [self]
        columns, labels = by_arm(self.patients), self.cohort.about.arm_labels
        return [
            replace(self, cohort=own, patients=columns[f"[{labels[own.arm]}]"].join(columns[""]))
            for own in self.cohort.comparisons
        ]

    @property
    def findings(self) -> Findings:
        """The estimates and checks of the one comparison."""
        return self.all_findings.comparisons[max(self._only().cohort.arm - 1, 0)]

    @property
    def shared(self) -> Findings:
        """The first comparison's, for what all share: the measure, the subgroups and the rule."""
        return self.all_findings.comparisons[0]

    @property
    def effects(self) -> pd.Series:
        """Each row's out-of-bag tau in the one comparison."""
        return self._only().patients["effect"]

    def _only(self) -> Self:
        if self.cohort.has_several_arms and not self.cohort.arm:
            raise InputError("there are several arms: ask one of these results' comparisons")
        return self

    @property
    def propensity(self) -> Floats:
        """Each row's cross-fitted chance of treatment, or of each arm; or its expected dose."""
        return self.nuisances.propensity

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
        each, arm = [Results.load(folder, self.settings) for folder in folders], self.cohort.arm
        return [own.comparisons[arm - 1] for own in each] if arm else each

    @property
    def scale(self) -> EffectScale:
        """What tau means. Its `transform` gives a dose's effect per round amount."""
        dose = self.all_findings.dose
        return self.shared.scale if dose is None else self.per(dose.step)

    def per(self, amount: float) -> PerAmount:
        """The scale of a dose's effect per this amount."""
        unit = self.labels.units.get(self.cohort.about.roles["dose"])
        return PerAmount.of(self.shared.scale, amount, unit)

    def __repr__(self) -> str:
        return f"Results.load({str(self.folder)!r})"


def _summary(folder: Path) -> dict[str, Any]:
    return json.loads((folder / paths.SUMMARY).read_bytes())
