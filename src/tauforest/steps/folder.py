"""The folder that `analyze` or `validate` writes.

Only a folder with our marker is touched, and there only our own files. A run works in a hidden
folder inside it, and earlier results stay where they are until that run has succeeded.
"""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from filelock import FileLock, Timeout

from tauforest.analysis.own_files import all_files, make_room, own_files, write_listing
from tauforest.analysis.paths import REPORT, RESULTS
from tauforest.errors import InputError
from tauforest.files import exit_when_terminated, wait_until_closed

MARKER, LOCK = ".tauforest", ".tauforest-lock"
CONFIG, LOGS, PREVIOUS = "config.yaml", "logs", "previous"
WORK = ".work-"  # starts the name of a run's own folder, which only kill -9 leaves behind


def check_folder(folder: Path, *inputs: str | Path | None) -> None:
    """Refuse a folder that is someone else's, or where a run would replace one of its `inputs`."""
    if not folder.exists() or (folder.is_dir() and not any(folder.iterdir())):
        return
    if not (folder / MARKER).is_file():
        raise InputError(
            f"{folder} exists, and tauforest did not make it. Give --out a new or empty folder."
        )
    replaced = [*_replaced(folder), *folder.glob(f"{WORK}*")]
    for file in filter(None, inputs):
        if any(Path(file).resolve().is_relative_to(path.resolve()) for path in replaced):
            raise InputError(f"This run would replace its own input {file}. Choose another --out.")


def _replaced(folder: Path) -> list[Path]:
    """The files that a run moves or deletes."""
    return [part / name for part in (folder, folder / PREVIOUS) for name in own_files(part)]


def has_results(folder: Path) -> bool:
    """Is any result of an earlier run there?"""
    return any(Path(name).parts[0] in RESULTS for name in own_files(folder))


@contextmanager
def new_results(folder: Path) -> Iterator[Path]:
    """An empty folder, whose files become those of `folder` if the block ends without an error.

    Earlier results then move to previous/. Raises InputError while another run holds `folder`.
    """
    folder.mkdir(parents=True, exist_ok=True)
    if not (folder / MARKER).exists():
        (folder / MARKER).write_text(
            "tauforest analyze made this folder, and may write to it again.\n"
        )
    with exit_when_terminated(), _locked(folder):
        for abandoned in folder.glob(f"{WORK}*"):
            shutil.rmtree(abandoned)
        for file in _replaced(folder):
            wait_until_closed(file)  # as the moves will, but before the work
        with _work_folders(folder.absolute()) as (new, discarded):
            yield new
            write_listing(new, all_files(new))
            if has_results(folder):
                _move_all(
                    [(folder / PREVIOUS, discarded), (folder, folder / PREVIOUS), (new, folder)]
                )
            else:
                _move_all([(folder, discarded), (new, folder)])


@contextmanager
def _work_folders(folder: Path) -> Iterator[tuple[Path, Path]]:
    """One for the new files, and one for the discarded. The next run clears what cannot go now."""
    # Not a TemporaryDirectory: on Windows, files that are made in one stay private to their owner.
    new = folder / f"{WORK}new"
    try:
        new.mkdir()
        with TemporaryDirectory(prefix=WORK, dir=folder, ignore_cleanup_errors=True) as old:
            yield new, Path(old)
    finally:
        shutil.rmtree(new, ignore_errors=True)


@contextmanager
def _locked(folder: Path) -> Iterator[None]:
    try:
        held = FileLock(folder / LOCK).acquire(blocking=False)
    except Timeout:
        raise InputError(
            f"Another run is writing to {folder}. Wait for it to end, or choose another --out."
        ) from None
    with held:
        yield


def _move_all(moves: list[tuple[Path, Path]]) -> None:
    """Move our files from each first folder to the second. If one move fails, all are undone."""
    begun = []
    try:
        for source, target in moves:
            # The report comes last, so that it is never there without the rest.
            for name in sorted(own_files(source), key=lambda name: name == REPORT):
                wait_until_closed(source / name)
                make_room(target / name)
                begun.append((source / name, target / name))
                shutil.move(source / name, target / name)
    except BaseException:
        for old, new in reversed(begun):
            if os.path.lexists(old):
                new.unlink(missing_ok=True)  # a move that cannot rename makes a copy first
            else:
                shutil.move(new, old)
        raise
    for old, _ in begun:
        with suppress(OSError):  # which ends this at the first folder that is not empty
            os.removedirs(old.parent)
