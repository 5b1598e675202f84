"""Setups and methods from a user's own Python file. docs/own-methods.md says how to write them."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from tauforest.dag.user_code import load
from tauforest.errors import InputError
from tauforest.studies.batch import Arrays, outcome
from tauforest.studies.setups import Columns, Setup, Surface

Entry = Mapping[str, Any]  # of the config's `own_setups` or `own_methods`


@dataclass(frozen=True)
class Task:
    """One simulated data set. A method returns its estimate of tau for each row of `test_x`."""

    family: str
    x: np.ndarray
    y: Any  # an array; for `weibull` and `cox`, a data frame of time and event
    treatment: np.ndarray
    test_x: np.ndarray
    propensity: float | None  # known only in a randomised trial
    groups: np.ndarray | None  # each row's cluster, if the setup has clusters
    seed: int


Method = Callable[[Task], Any]


def own_method(name: str, entry: Entry) -> Method:
    """The function that an entry of `own_methods` names."""
    method = _loaded(f"The method {name}", entry)
    if not callable(method):
        raise InputError(f"The method {name} must be a function, not {type(method).__name__}.")
    return method


def judge_own(
    name: str, method: Method, data: Arrays, family: str, overlay: bool
) -> dict[str, float]:
    """The MSE on the test rows. The method gets copies of the data, and never the truth."""
    given = {key: array.copy() for key, array in data.items()}
    task = Task(
        family=family,
        x=given["x"],
        y=outcome(given, family, overlay),
        treatment=given["treatment"],
        test_x=given["test_x"],
        propensity=float(given["propensity"]) if "propensity" in given else None,
        groups=given.get("groups"),
        seed=int(given["seed"]),
    )
    who = f"The method {name}, in the {family} family,"
    with _blaming(who):
        answer = method(task)
    with np.errstate(over="ignore"):
        mse = np.mean((_numbers(who, answer, data["test_tau"].shape) - data["test_tau"]) ** 2)
    if not 0 < mse < np.inf:
        raise InputError(f"{who} has an MSE of {mse:g}, of which no ratio can be taken.")
    return {"mse": mse}


def own_setup(name: str, entry: Entry, p: int) -> Setup:
    """The setup that an entry of `own_setups` names, with a check of whatever it computes."""
    setup = _loaded(f"The setup {name}", entry)
    if not isinstance(setup, Setup):
        raise InputError(f"The setup {name} must be a Setup, not {type(setup).__name__}.")
    if not set(setup.hidden) < set(range(1, p + 1)):
        raise InputError(f"The setup {name} can hide some of x[1] to x[{p}], not {setup.hidden}.")
    return replace(
        setup,
        covariates=_checked_covariates(f"In the setup {name}, covariates", setup.covariates),
        propensity=_checked(f"In the setup {name}, propensity", setup.propensity, 0, 1),
        mu=_checked(f"In the setup {name}, mu", setup.mu),
        tau=_checked(f"In the setup {name}, tau", setup.tau),
    )


def _checked_covariates(who: str, covariates: Any) -> Any:
    def draw(n: int, p: int, rng: np.random.Generator) -> np.ndarray:
        with _blaming(who):
            x = covariates(n, p, rng)
        return _numbers(who, x, (n, p))

    if callable(covariates):
        return draw
    if covariates not in ("uniform", "normal"):
        raise InputError(f"{who} must be 'uniform', 'normal' or a function, not {covariates!r}.")
    return covariates


def _checked(who: str, surface: Any, low: float = -np.inf, high: float = np.inf) -> Surface:
    def bounded(answer: Any, shape: tuple[int, ...]) -> np.ndarray:
        values = _numbers(who, answer, shape)
        if values.min() < low or values.max() > high:
            span = f"{values.min():g} to {values.max():g}"
            raise InputError(f"{who} must lie between {low} and {high}, but spans {span}.")
        return values

    def at(x: Columns) -> np.ndarray:
        with _blaming(f"{who}, given x[1] to x[{len(x)}],"):
            answer = surface({j: column.copy() for j, column in x.items()})
        return bounded(answer, x[1].shape)

    return at if callable(surface) else float(bounded(surface, ()))


def _loaded(who: str, entry: Entry) -> Any:
    with _blaming(f"{who} cannot be loaded: {entry['file']}"):
        return load(Path(entry["file"]), entry["name"])


@contextmanager
def _blaming(who: str) -> Iterator[None]:
    """Say whose code failed. Its own traceback stays above the message."""
    try:
        yield
    except (Exception, SystemExit) as error:
        raise InputError(f"{who} raised {type(error).__name__}: {error}") from error


def _numbers(who: str, answer: Any, shape: tuple[int, ...]) -> np.ndarray:
    try:
        values = np.asarray(answer)
    except ValueError:  # rows of different lengths
        values = np.asarray(None)
    if values.dtype.kind not in "biuf":
        raise InputError(f"{who} must give numbers, not {answer!r:.60}.")
    if values.shape != shape:
        raise InputError(f"{who} must give the shape {shape}, not {values.shape}.")
    if bad := np.sum(~np.isfinite(values)):
        raise InputError(f"{who} gave NaN or infinity in {bad} of {values.size} values.")
    return values.astype(float)
