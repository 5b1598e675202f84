"""An event column with competing events, and which of them are modelled together."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from tauforest.families.causes import MAX_CAUSES
from tauforest.tables import cells, indicators, labels, meanings
from tauforest.tables.cohort import FIRST_COMPETING
from tauforest.tables.indicators import Indicator
from tauforest.tables.settings import Label, Settings
from tauforest.tables.table import Table, TableError, listing

#: The events that a competing cause needs for a model of its own.
LEAST_EVENTS, LEAST_PER_ARM = 20, 5


def read(table: Table, column: pd.Series, settings: Settings) -> tuple[Indicator, list[str]]:
    """The event column with the codes of `Cohort.rows`, and the competing events' labels."""
    named, wanted = indicators.cell_labels(table, column), settings.event_values
    in_file = occurring(table, str(column.name), settings.competing)
    # --where may have left none of a rare cause. A value that the whole file lacks is a slip.
    asked = [
        value
        for value in settings.competing
        if value not in in_file or indicators.labels_for(table, column, named, value)
    ]
    competing = indicators.chosen_labels(table, column, named, asked or settings.competing)
    if both := set(indicators.chosen_labels(table, column, named, wanted)) & set(competing):
        raise TableError(f"--event-value and --competing both name {listing(sorted(both))}.")
    others = ~named.isin(competing)
    if not named[others].count():
        raise TableError(
            f"--competing names every value of {column.name!r}. One must be the event."
        )
    event = indicators.event(table, column[others], wanted, ends_a_time=True)
    labels.refuse_lookalikes(table, named[~named.isin(event.yes)], competing)
    _refuse_censored_events(table, named, undeclared(table, column, event, settings))
    codes = named.map({label: code for code, label in enumerate(competing, FIRST_COMPETING)})
    return replace(event, values=codes.astype(float).fillna(event.values)), competing


def undeclared(table: Table, column: pd.Series, event: Indicator, settings: Settings) -> list[str]:
    """The labels that count as censored, though nothing says that they only end follow-up."""
    named = indicators.cell_labels(table, column)
    declared = [
        label
        for value in settings.censored
        for label in indicators.labels_for(table, column, named, value)
    ]
    if others := set(declared) - set(event.no):
        raise TableError(f"--censored names {listing(sorted(others))}, which is an event.")
    return [label for label in event.no if label not in declared]


def occurring(table: Table, name: str, values: Sequence[Label]) -> list[Label]:
    """Those of the `values` that the column has in any row of the table."""
    column = cells.tidy(table, name)
    named = indicators.cell_labels(table, column)
    return [value for value in values if indicators.labels_for(table, column, named, value)]


def modelled(events: pd.Series, arms: pd.Series) -> list[list[int]]:
    """The codes of the competing events that each model takes. The last takes the rare ones.

    If even those together are too few, they join the rarest of the others.
    """
    counts = pd.crosstab(events.astype(int), arms).loc[FIRST_COMPETING:]

    def suffice(codes: list[int]) -> bool:
        by_arm = counts.loc[codes].sum()
        return bool(by_arm.sum() >= LEAST_EVENTS and by_arm.min() >= LEAST_PER_ARM)

    codes = counts.index[np.argsort(-counts.sum(axis=1).to_numpy(), kind="stable")].tolist()
    alone = [code for code in codes if suffice([code])]
    rest = [code for code in codes if code not in alone]
    while alone and (len(alone) + bool(rest) >= MAX_CAUSES or (rest and not suffice(rest))):
        rest.append(alone.pop())
    return [[code] for code in alone] + ([sorted(rest)] if rest else [])


def _refuse_censored_events(table: Table, named: pd.Series, censored: list[str]) -> None:
    """A cause of death that was forgotten would overstate the incidence of all the others."""
    forgotten = [label for label in censored if meanings.names_a_cause(label)]
    if forgotten and named.name not in table.as_is:
        raise TableError(
            f"Column {named.name!r} also has {listing(forgotten, 12)}, which would count as "
            "censored. If that is an event, add it to --competing or to --event-value. If "
            "follow-up merely ends there, name it in --censored."
        )
