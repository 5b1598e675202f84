"""Writing a file so that it is either whole or untouched."""

import os
import signal
import sys
import threading
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO


def wait_until_closed(path: Path) -> None:
    """Raise PermissionError if the file stays open elsewhere, so that Windows will not move it.

    A spreadsheet holds its file for good, a virus scanner only for a moment.
    """
    for _ in range(30):
        try:
            os.rename(path, path)  # which changes nothing where it is allowed
        except PermissionError:
            time.sleep(0.1)
            continue
        except OSError:  # there is no such file, say
            pass
        return
    raise PermissionError(f"{path} is open in another program, or protected. Close it, and retry.")


@contextmanager
def atomic(path: str | Path) -> Iterator[Path]:
    """A new file with the same suffix, which replaces `path` if the block ends without an error."""
    path = Path(path)
    # The name is short, since Windows allows a path 260 characters.
    partial = path.with_name(f".partial-{uuid.uuid4().hex[:12]}{path.suffix}")
    try:
        partial.touch(exist_ok=False)
        if path.exists():
            partial.chmod(path.stat().st_mode)
            if not os.access(partial, os.W_OK):
                partial.chmod(0o600)  # or Windows would not delete it
                raise PermissionError(f"{path} is read-only.")
        yield partial
        with open(partial, "ab") as file:
            os.fsync(file.fileno())
        wait_until_closed(partial)
        wait_until_closed(path)
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


@contextmanager
def replacing(path: str | Path) -> Iterator[BinaryIO]:
    """`atomic`, as an open binary file."""
    with atomic(path) as partial, open(partial, "wb") as file:
        yield file


def write_text(path: str | Path, text: str) -> None:
    """Write `text` as UTF-8, whole or not at all."""
    with replacing(path) as file:
        file.write(text.encode())


@contextmanager
def exit_when_terminated() -> Iterator[None]:
    """Turn SIGTERM and SIGHUP into SystemExit, so that unfinished files are cleared away.

    A signal that the program handles or ignores is left alone, and so is any but the main thread.
    """
    numbers = [number for number in signal.Signals if number.name in ("SIGTERM", "SIGHUP")]
    numbers = [number for number in numbers if signal.getsignal(number) == signal.SIG_DFL]
    if threading.current_thread() is not threading.main_thread():
        numbers = []

    def leave(received: int, _: object) -> None:
        for number in numbers:
            signal.signal(number, signal.SIG_IGN)  # a second one must not cut the clearing short
        sys.exit(128 + received)

    try:
        for number in numbers:
            signal.signal(number, leave)
        yield
    finally:
        for number in numbers:
            signal.signal(number, signal.SIG_DFL)
