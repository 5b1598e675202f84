"""Competing risks: an event column with several causes, as one outcome for each cause."""

from collections.abc import Callable
from dataclasses import replace

import pandas as pd

from tauforest import checks
from tauforest.checks import Label
from tauforest.errors import InputError
from tauforest.families.outcome import Outcome

MAX_CAUSES = 10
_COLUMNS = {"time", "event", "entry"}
_CENSORED = {"0", "no", "false", "censor", "censored"}


def read_causes(
    y: pd.DataFrame, cause: Label, read: Callable[[pd.DataFrame], Outcome]
) -> list[Outcome]:
    """The cause-specific outcomes, that of `cause` first. In each, other causes count as censored.

    `read` takes a data frame whose `event` is true or false.
    """
    events = _events(y, cause)
    return [replace(read(y.assign(event=rows)), label=label) for label, rows in events.items()]


def of_one_cause(y: pd.DataFrame, cause: Label) -> pd.DataFrame:
    """`y`, with `event` true for this cause alone."""
    first, *_ = _events(y, cause).values()
    return y.assign(event=first)


def of_any_cause(y: pd.DataFrame, cause: Label) -> pd.DataFrame:
    """`y`, with `event` true for every cause."""
    had_any = sum(_events(y, cause).values()) > 0
    return y.assign(event=had_any)


def _is_censored(label: Label) -> bool:
    return str(label).strip().lower().removesuffix(".0") in _CENSORED


def _events(y: pd.DataFrame, cause: Label) -> dict[Label, checks.Flags]:
    if not (isinstance(y, pd.DataFrame) and {"time", "event"} <= set(y) <= _COLUMNS):
        raise InputError("with cause=, y must have the columns time and event, and perhaps entry")
    codes, distinct = pd.factorize(y["event"], sort=True)
    checks.refuse(codes < 0, "event is missing (NaN)")
    labels = [checks.plain_label(label) for label in distinct]
    causes = [label for label in labels if not _is_censored(label)]
    if len(causes) > MAX_CAUSES:
        raise InputError(f"event has {len(causes)} causes; join some, to at most {MAX_CAUSES}")
    declared = y["event"].astype("category").cat.categories  # a factor may have unused levels
    if not any(map(_is_censored, declared)) and any(isinstance(label, str) for label in labels):
        raise InputError(
            f"event holds {labels}, and none of them is 0 or 'censored'. Code the censored rows "
            "so; if there are none, number the causes"
        )
    if (cause := checks.plain_label(cause)) not in causes:
        raise InputError(f"cause must be one of the events {causes}, not {cause!r}")
    ordered = sorted(causes, key=lambda label: label != cause)
    return {label: codes == labels.index(label) for label in ordered}
