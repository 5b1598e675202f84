"""Who benefits from this treatment? Model-based forests for observational data."""

from importlib import import_module
from typing import Any

__version__ = "0.1.0"
__all__ = ["ModelForest", "PredMOB", "load"]

# Imported on first use, so that a job that only draws a figure does not load numba.
_HOME = {"ModelForest": "forest", "PredMOB": "predmob", "load": "storage"}


def __getattr__(name: str) -> Any:
    if name not in _HOME:
        raise AttributeError(f"module 'tauforest' has no attribute {name!r}")
    return getattr(import_module(f"tauforest.{_HOME[name]}"), name)
