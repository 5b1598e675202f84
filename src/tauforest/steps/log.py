"""What a run prints."""

import sys
import textwrap
import time
from pathlib import Path
from typing import Any

from tauforest.analysis import paths
from tauforest.files import write_text
from tauforest.steps import folder


class Log:
    """Prints lines, unless it is quiet, and keeps them."""

    def __init__(self, quiet: bool) -> None:
        self.quiet, self.started, self.lines = quiet, time.monotonic(), list[str]()

    def line(self, text: str) -> None:
        """One line, as it is."""
        self.lines.append(text)
        if not self.quiet:
            # On Windows, output to a file or a pipe has a code page of some 250 characters.
            encoding = getattr(sys.stdout, "encoding", None) or "utf-8"
            print(text.encode(encoding, "backslashreplace").decode(encoding), flush=True)

    def say(self, *paragraphs: str) -> None:
        """Each paragraph, wrapped."""
        for text in paragraphs:
            self.line(textwrap.fill(text, 100, subsequent_indent="  ", break_on_hyphens=False))

    def step(self, words: str) -> None:
        """The start of a step, with the time so far."""
        minutes, seconds = divmod(round(time.monotonic() - self.started), 60)
        self.line(f"[{minutes}:{seconds:02}] {words}")

    def save(self, path: Path) -> None:
        """Write the lines so far, into a new folder."""
        path.parent.mkdir()
        write_text(path, "\n".join(self.lines) + "\n")

    def finish(self, summary: dict[str, Any], out: Path, has_replaced: bool) -> None:
        """The answers and the warnings of a summary, and where the files are."""
        self.say(
            "", *summary["headline"], *(f"Warning: {text}" for text in summary["warnings"]), ""
        )
        if has_replaced:
            self.line(f"The earlier results were moved to {out / folder.PREVIOUS}.")
        self.line(f"Report: {out / paths.REPORT}")
