"""Empty cells that go with the outcome. Leaving their rows out would bias the effect."""

from collections.abc import Iterator
from itertools import product

import numpy as np
import pandas as pd
from scipy import stats

from tauforest.tables.table import Table, TableError

MANY = 0.1  # a share of the rows, or a difference between two shares


def problems(table: Table, rows: pd.DataFrame, roles: dict[str, str]) -> Iterator[str]:
    """A message for each such column. `rows` has a column per role, for the rows in use."""
    doubted = [role for role, name in roles.items() if role in rows and name not in table.as_is]
    if "lower" in doubted and "upper" in rows:
        unknown = rows["lower"].isna() & rows["upper"].isna()
        is_open = rows["lower"].notna() & ~np.isfinite(rows["upper"])
        if unknown.mean() > MANY and not is_open.any():
            yield (
                f"{roles['lower']!r} and {roles['upper']!r} are both missing in {unknown.sum():,} "
                "rows, and no row is right-censored. If those rows had no event, put their last "
                f"follow-up in {roles['lower']!r}. To leave them out, name that column in --as-is."
            )
    if (event := _events(rows)) is None:
        return
    outcome = roles.get("event") or roles["outcome"]
    kinds = {"the event": event == 1}
    if (event > 1).any():
        kinds["a competing event"] = event > 1
    checked = [role for role in ("time", "entry", "exposure", "cluster") if role in doubted]
    for role, kind in product(checked, kinds):
        with_event, without = rows[role][kinds[kind]], rows[role][event == 0]
        # Events on the first day are real, so a time of 0 counts as missing only without the event.
        lost = with_event.isna(), ~(without > 0) if role == "time" else without.isna()
        counts = [[side.sum(), (~side).sum()] for side in lost]
        if abs(lost[0].mean() - lost[1].mean()) > MANY and stats.fisher_exact(counts).pvalue < 1e-3:
            gap, need = "missing", "one"
            if role == "time":
                gap, need = "missing or 0", "a time: that of the event, or of the last follow-up"
            yield (
                f"Column {roles[role]!r} is missing in {lost[0].mean():.0%} of the rows with "
                f"{kind} ({outcome!r}), and {gap} in {lost[1].mean():.0%} of those without. "
                f"Leaving them out would bias the effect. Every row needs {need}. To leave them "
                "out all the same, name the column in --as-is."
            )


def refuse_blank_zeros(table: Table, values: pd.Series) -> None:
    """Refuse a column that should have zeros, and seems to have been left empty in their place."""
    if values.min() > 0 and values.isna().mean() > MANY and values.name not in table.as_is:
        raise TableError(
            f"Column {values.name!r} is never 0, but is empty in {values.isna().sum():,} rows. If "
            "empty means none, fill in 0. If it means unknown, name the column in --as-is."
        )


def _events(rows: pd.DataFrame) -> pd.Series | None:
    """1, 0, missing or a competing code, if the outcome is an event or a count of events."""
    if "event" in rows:
        return rows["event"]
    if "outcome" not in rows or rows["outcome"].dtype != float:
        return None
    counts_events = "exposure" in rows or rows["outcome"].dropna().isin([0, 1]).all()
    return rows["outcome"].clip(upper=1) if counts_events else None
