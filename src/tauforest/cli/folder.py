"""The folder that `tauforest analyze` writes. It touches only a folder with its own marker, and
there only its own files."""

import shutil
from pathlib import Path

from tauforest.errors import InputError

MARKER = ".tauforest"
PREVIOUS = "previous"
WORK = ".work-"  # starts the name of a run's own folder, which only a killed run leaves behind
# The report comes last, so that it is never there without the rest.
RESULTS = ("steps", "figures", "model.tauforest", "effects.csv", "summary.json", "report.html")
OWN = (*RESULTS, "config.yaml", "logs")


def clear(folder: Path, table: Path) -> None:
    """Refuses a stranger's folder. In our own, moves the last finished run to previous/."""
    if not folder.exists() or (folder.is_dir() and not any(folder.iterdir())):
        return
    if not (folder / MARKER).is_file():
        raise InputError(
            f"{folder} exists, and tauforest did not make it. Give --out a new or empty folder."
        )
    if any(table.resolve().is_relative_to(folder.resolve() / name) for name in (*OWN, PREVIOUS)):
        raise InputError(f"This run would replace its own input {table}. Choose another --out.")
    if (folder / "report.html").exists():
        (folder / PREVIOUS).mkdir(exist_ok=True)
        for name in reversed(OWN):
            _remove(folder / PREVIOUS / name)
            if (folder / name).exists():
                (folder / name).rename(folder / PREVIOUS / name)
        print(f"The earlier results were moved to {folder / PREVIOUS}.")
    for path in [*(folder / name for name in OWN), *folder.glob(f"{WORK}*")]:
        _remove(path)


def claim(folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    (folder / MARKER).write_text("tauforest analyze made this folder, and may write to it again.\n")


def _remove(path: Path) -> None:
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)
