"""Copying a run's final figures and summary tables into the docs. No file has a row per patient."""

import shutil
from collections.abc import Sequence
from pathlib import Path

from tauforest.dag.config import REPEATED
from tauforest.files import atomic

OVERALL = ["means.csv", "ratios.csv", "agreement.csv", "directions.csv"]
STUDY = ["*.png", "figure1.pdf", "table?.*", "ratios.csv", "beside_published.csv", "coverage.csv"]
SECTIONS = {
    "predmob": ["claims.csv", "figures/*.png"],
    **{name: ["summary.csv", "runs.csv"] for name in REPEATED},
}
APPLICATION = ["summary.json", "figures/*.png"]


def publish(
    results: Path,
    docs: Path,
    studies: Sequence[str],
    applications: Sequence[str],
    sections: Sequence[str],
) -> None:
    """Give each study and application of the run a folder of `docs`, and leave the rest alone."""
    if studies:
        _copy(results / "simulation", OVERALL, docs)
    for name in studies:
        _copy(results / "simulation" / name, STUDY, docs / "simulation" / name)
    for name in applications:
        _copy(results / "analyses" / name, APPLICATION, docs / "applications" / name)
    for name in sections:
        _copy(results / name, SECTIONS[name], docs / name)


def _copy(source: Path, patterns: Sequence[str], target: Path) -> None:
    target.mkdir(parents=True, exist_ok=True)
    for pattern in patterns:
        for file in source.glob(pattern):
            with atomic(target / file.name) as partial:
                shutil.copyfile(file, partial)
        for earlier in target.glob(Path(pattern).name):
            if not any(source.glob(f"**/{earlier.name}")):  # a figure that is no longer drawn
                earlier.unlink()
