"""`tauforest analyze`: the command's way into `tauforest.analyze`."""

from typing import Any

from tauforest.steps.analyze import analyze


def run(**options: Any) -> None:
    """Analyse a table with the options of the command line."""
    analyze(**options)
