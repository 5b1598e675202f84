"""Writing a file so that it is either whole or untouched."""

import os
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO


@contextmanager
def atomic(path: str | Path) -> Iterator[Path]:
    """A new file with the same suffix, which replaces `path` if the block ends without an error."""
    path = Path(path)
    partial = path.with_name(f".partial-{uuid.uuid4().hex}{path.suffix}")
    try:
        partial.touch(exist_ok=False)
        if path.exists():
            partial.chmod(path.stat().st_mode)
        yield partial
        with open(partial, "ab") as file:
            os.fsync(file.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


@contextmanager
def replacing(path: str | Path) -> Iterator[BinaryIO]:
    """`atomic`, as an open binary file."""
    with atomic(path) as partial, open(partial, "wb") as file:
        yield file


def write_text(path: str | Path, text: str) -> None:
    with replacing(path) as file:
        file.write(text.encode())
