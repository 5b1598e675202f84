"""An analysis as the workflow left it in its folder."""

import json
import math
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd

from tauforest.analysis.nuisances import Nuisances
from tauforest.families.scales import EffectScale
from tauforest.files import write_text
from tauforest.tables.cohort import Cohort


@dataclass(frozen=True)
class Results:
    """`effects` and `compared` have a row for each row in use."""

    cohort: Cohort
    propensity: np.ndarray
    summary: dict[str, Any]
    effects: pd.Series
    supported: np.ndarray  # which rows have overlap
    compared: pd.DataFrame
    markers: dict[str, Any]

    @classmethod
    def load(cls, folder: str | Path) -> Self:
        folder = Path(folder)
        cohort = Cohort.load(folder / "steps" / "cohort.parquet")

        def used_rows(path: Path, **options: Any) -> pd.DataFrame:
            return pd.read_csv(path, index_col="row", **options).loc[cohort.used.index]

        summary = json.loads((folder / "summary.json").read_bytes())
        effects = used_rows(folder / "effects.csv", usecols=["row", "effect", "overlap"])
        compared = folder / "steps" / "compared.csv"
        return cls(
            cohort,
            Nuisances.load(folder / "steps" / "nuisances.npz").propensity,
            summary,
            effects["effect"],
            effects["overlap"].to_numpy() == "yes",
            used_rows(compared) if "compare" in summary["settings"] else pd.DataFrame(),
            json.loads((folder / "steps" / "markers.json").read_bytes()),
        )

    @property
    def scale(self) -> EffectScale:
        return EffectScale(**self.summary["scale"])


def write_json(content: dict[str, Any], path: str | Path) -> None:
    """Strict JSON: what could not be estimated is null."""
    write_text(path, json.dumps(_plain(content), indent=1, allow_nan=False) + "\n")


def _plain(value: Any) -> Any:
    if isinstance(value, dict):
        return {str(key): _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    value = value.item() if isinstance(value, np.generic) else value
    return None if isinstance(value, float) and not math.isfinite(value) else value
