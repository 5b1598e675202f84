"""Who benefits from this treatment? Model-based forests for observational data."""

from importlib import import_module
from typing import TYPE_CHECKING

from tauforest.errors import DataWarning, FitWarning, InputError, NotEstimable

__version__ = "0.3.0"
__all__ = [
    "DataWarning",
    "FitWarning",
    "InputError",
    "ModelForest",
    "NotEstimable",
    "PredMOB",
    "TargetTrial",
    "analyze",
    "load",
    "pool",
]

if TYPE_CHECKING:
    from tauforest.forest import ModelForest
    from tauforest.inputs.target_trial import TargetTrial
    from tauforest.loading import load
    from tauforest.pooled.answers import pool
    from tauforest.predmob.estimator import PredMOB
    from tauforest.steps.analyze import analyze
else:
    # Imported on first use, so that `import tauforest` is quick.
    _HOME = {
        "ModelForest": "forest",
        "PredMOB": "predmob.estimator",
        "TargetTrial": "inputs.target_trial",
        "analyze": "steps.analyze",
        "load": "loading",
        "pool": "pooled.answers",
    }

    def __getattr__(name: str) -> object:
        if name not in _HOME:
            raise AttributeError(f"module 'tauforest' has no attribute {name!r}")
        return getattr(import_module(f"tauforest.{_HOME[name]}"), name)
