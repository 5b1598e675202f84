"""An emulated trial as the `Study` that the library's estimator fits."""

from dataclasses import replace

import pandas as pd

from tauforest.checks import Label
from tauforest.errors import InputError
from tauforest.families.registry import get_family
from tauforest.inputs.histories import Histories
from tauforest.inputs.study import Study
from tauforest.inputs.target_trial import TargetTrial
from tauforest.learners.options import FitOptions
from tauforest.trials.emulation import emulate


def refuse_with_a_trial(**arguments: object) -> None:
    """Raises InputError for those of these arguments of `fit` that are given."""
    if given := [name for name, value in arguments.items() if value is not None]:
        raise InputError(
            f"{' and '.join(given)} cannot be used where treatment starts during follow-up: an "
            "emulated trial has two strategies and a time to an event, and fits its own models"
        )


def emulated_study(
    histories: Histories,
    causes: list[Label],
    trial: TargetTrial,
    family: str,
    ties: str,
    options: FitOptions,
) -> tuple[pd.DataFrame, Study]:
    """The patient-trials' covariates, and the study.

    `causes` are the labels of the events' codes from 1, if events compete.
    """
    if not isinstance(trial, TargetTrial):
        raise InputError(f"trial must be a tauforest.TargetTrial, not {trial!r}")
    trial.check()
    if not get_family(family).has_free_baseline:
        raise InputError(f"an emulated trial needs the family cox, not {family}")
    X, rows, followed = emulate(histories, trial, options)
    given = X, rows[["time", "event"]], rows["treatment"], family
    study = Study.build(*given, groups=rows["cluster"], ties=ties, cause=1 if causes else None)
    if causes:
        each = [replace(o, label=causes[o.label - 1]) for o in [study.outcome, *study.competing]]
        study = replace(study, outcome=each[0], competing=each[1:])
    return X, study.following(followed, rows["event"].to_numpy())
