"""Copying a run's figures, summaries and runs into the docs. No file has a row per patient."""

import lzma
import shutil
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from tauforest.dag.config import REPEATED
from tauforest.dag.digest import file_digest
from tauforest.dag.record import Record, this_platform
from tauforest.files import atomic

#: What is published of each kind of folder. A file that is named with .xz is compressed.
FILES = {
    "simulation": ["means.csv", "ratios.csv", "agreement.csv", "directions.csv"],
    "study": [
        *["*.png", "figure1.pdf", "table?.*", "beside_published.csv", "coverage.csv"],
        *["fits.csv.xz", "ratios.csv", "calibrated.csv"],
    ],
    "predmob": [
        *["claims.csv", "figures/*.png", "identification.csv.xz", "accuracy.csv.xz"],
        *["gbsg2/importance.csv", "gbsg2/balance.csv"],
    ],
    "application": ["summary.json", "figures/*.png"],
    **{name: ["summary.csv", "runs.csv"] for name in REPEATED},
}


def publish(
    results: Path, docs: Path, config: Mapping[str, Any], applications: Sequence[str]
) -> None:
    """Give each study and application of the run a folder of `docs`, and leave the rest alone."""
    if simulation := config.get("simulation"):
        _publish("simulation", _only(simulation, simulation["run"]), results / "simulation", docs)
        for name in simulation["run"]:
            folder = Path("simulation", name)
            _publish("study", _only(simulation, [name]), results / folder, docs / folder)
    for name in applications:  # whose settings are in summary.json
        _publish("application", {}, results / "analyses" / name, docs / "applications" / name)
    for name in config.keys() & {"predmob", *REPEATED}:
        _publish(name, config[name], results / name, docs / name)


def write_record(kind: str, settings: dict[str, Any], folder: Path) -> None:
    """Record the published files that are in `folder` now."""
    files = sorted(file for pattern in FILES[kind] for file in folder.glob(Path(pattern).name))
    checksums = {file.name: file_digest(file) for file in files}
    Record(kind, settings, this_platform(), checksums).save(folder)


def _only(simulation: Mapping[str, Any], studies: list[str]) -> dict[str, Any]:
    chosen = {name: simulation["studies"][name] for name in studies}
    return {**simulation, "run": studies, "studies": chosen}


def _publish(kind: str, settings: dict[str, Any], source: Path, target: Path) -> None:
    target.mkdir(parents=True, exist_ok=True)
    for pattern in FILES[kind]:
        suffix, opened = (".xz", lzma.open) if pattern.endswith(".xz") else ("", open)
        files = {file.name + suffix: file for file in source.glob(pattern.removesuffix(suffix))}
        for name, file in files.items():
            with atomic(target / name) as path, opened(path, "wb") as copy, file.open("rb") as old:
                shutil.copyfileobj(old, copy)
        for earlier in target.glob(Path(pattern).name):
            if earlier.name not in files:  # a figure that is no longer drawn
                earlier.unlink()
    write_record(kind, settings, target)
