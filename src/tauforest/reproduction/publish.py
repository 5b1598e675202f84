"""Copying a run's figures, summaries and runs into the docs. No file has a row per patient."""

import lzma
import shutil
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from tauforest.dag.config import REPEATED
from tauforest.dag.digest import file_digest
from tauforest.files import atomic, write_text
from tauforest.reproduction.record import Record, this_platform
from tauforest.studies.agreement import overall_tables
from tauforest.studies.analysis import read_tables

#: A simulation study's unformatted tables.
STUDY_TABLES = {
    "fits": "fits.csv.xz",
    "means": "means.csv",
    "ratios": "ratios.csv",
    "calibrated": "calibrated.csv",
}
#: What is published of each kind of folder. A file that is named with .xz is compressed.
FILES = {
    "simulation": ["means.csv", "ratios.csv", "agreement.csv", "by_group.csv", "directions.csv"],
    "study": [
        *["*.png", "figure1.pdf", "table?.*", "beside_published.csv", "coverage.csv"],
        *STUDY_TABLES.values(),
    ],
    "predmob": [
        *["claims.csv", "figures/*.png", "identification.csv.xz", "accuracy.csv.xz"],
        *["gbsg2/importance.csv", "gbsg2/balance.csv"],
    ],
    "application": ["summary.json", "figures/*.png"],
    "audit": ["summary.csv", "runs.csv"],
    "real_tables": ["summary.csv", "runs.csv.xz"],
    "time_zero": ["summary.csv", "runs.csv"],
    "protocol": ["summary.csv", "runs.csv.xz"],
}


def publish(
    results: Path, docs: Path, config: Mapping[str, Any], applications: Sequence[str]
) -> None:
    """Give each study and application of the run a folder of `docs`, and leave the rest alone."""
    if simulation := config.get("simulation"):
        for name in simulation["run"]:
            folder = Path("simulation", name)
            settings = {**simulation, "run": [name], "studies": {name: simulation["studies"][name]}}
            _publish("study", settings, results / folder, docs / folder)
        for file, table in spanning_tables(docs).items():
            write_text(docs / file, table.to_csv(index=False))
        write_record("simulation", {}, docs)
    for name in applications:  # whose settings are in summary.json
        _publish("application", {}, results / "analyses" / name, docs / "applications" / name)
    for name in config.keys() & {"predmob", *REPEATED}:
        _publish(name, config[name], results / name, docs / name)


def spanning_tables(docs: Path) -> dict[str, pd.DataFrame]:
    """By file name, the tables over all studies in `docs`, whichever run each one came from."""
    folders = sorted(file.parent for file in docs.glob(f"simulation/*/{STUDY_TABLES['fits']}"))
    studies = {
        folder.name: {name: read_tables([folder / file]) for name, file in STUDY_TABLES.items()}
        for folder in folders
    }
    tables = overall_tables(studies)
    return {file: tables[Path(file).stem] for file in FILES["simulation"]}


def write_record(kind: str, settings: dict[str, Any], folder: Path) -> None:
    """Record the published files that are in `folder` now."""
    files = sorted(file for pattern in FILES[kind] for file in folder.glob(Path(pattern).name))
    checksums = {file.name: file_digest(file) for file in files}
    Record(kind, settings, this_platform(), checksums).save(folder)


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
