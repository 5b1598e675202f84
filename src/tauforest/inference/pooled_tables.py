"""Pooling the library's tables. A column's name says what it holds, and so how it is pooled.

| Columns                                    | Are pooled                                         |
|--------------------------------------------|----------------------------------------------------|
| `estimate`, `se`, `df`, `lower`, `upper`   | by Rubin's rules, which also give `p_value`, `fmi` |
| `X`, `X_lower`, `X_upper`, without an `se` | by Rubin's rules, on each side apart               |
| the same for a ratio                       | as its logarithm                                   |
| `nnt`, with its limits                     | from the pooled difference                         |
| `interaction_p_value`                      | by the rule D2                                     |
| `n`, `n_X`, `events_X`                     | as the mean, rounded                               |
| flags, such as `penalised`                 | as true if any is                                  |
| other numbers                              | as the mean                                        |

That holds only for names that the library chose. A user's labels belong in a table's index, which
is never read. Where they are the columns, as an outcome's levels are, use `mean_table`.
"""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from scipy import special

from tauforest.checks import Floats
from tauforest.errors import InputError
from tauforest.inference.estimate import Estimate, half_width, number_needed
from tauforest.inference.pooling import pool_estimates, pool_p_values, rubin

UNLIKE_TABLES = (
    "these tables differ in their rows, columns or measure. Ask every imputation the same "
    "question, with the same groups, cut points, horizon and times"
)
_INTERACTION = "interaction_p_value"
_CENTRES = ("estimate", "effect", "observed")  # what a bare `lower` and `upper` may belong to
_CURVES = ("control", "treated")  # with limits of their own, these are probabilities


def pool_tables(tables: Sequence[pd.DataFrame], level: float = 0.95) -> pd.DataFrame:
    """One table from each imputation's. They hold numbers, and their limits have `level`."""
    first = tables[0]
    tables = [_in_order_of(first, table) for table in tables]
    stacks = {name: np.array([table[name] for table in tables]) for name in first}
    if words := [name for name, values in stacks.items() if values.dtype.kind not in "biuf"]:
        raise InputError(f"the column {words[0]!r} does not hold numbers, so it cannot be pooled")
    pooled = pd.DataFrame(_pool_columns(stacks, level), first.index)
    if _INTERACTION in first:
        pooled[_INTERACTION] = _interaction(stacks, first.index)
    return pooled.rename_axis(columns=first.columns.name)


def mean_table(tables: Sequence[pd.DataFrame]) -> pd.DataFrame:
    """The mean of each cell, whatever the columns are called."""
    first = tables[0]
    cells = np.mean([_in_order_of(first, table).to_numpy() for table in tables], axis=0)
    return pd.DataFrame(cells, first.index, first.columns)


def intervals_in(names: Any) -> dict[str, tuple[str, str]]:
    """The columns that have limits, with the names of those."""
    found = {name: (f"{name}_lower", f"{name}_upper") for name in names if name != "nnt"}
    found |= {name: ("lower", "upper") for name in [n for n in _CENTRES if n in names][:1]}
    return {name: limits for name, limits in found.items() if all(end in names for end in limits)}


def pool_limits(intervals: Floats, level: float) -> Floats:
    """(3, n): estimates, lower and upper limits, from the same as (3, imputations, n).

    Each side's width stands for a standard error, so a skewed interval stays skewed.
    """
    centre, lower, upper = intervals
    quantile, margins = half_width(level, math.inf), []
    for width in (centre - lower, upper - centre):
        pooled = rubin(centre, width / quantile)
        margins.append(pooled.se * special.stdtrit(pooled.df, (1 + level) / 2))
    return pooled.estimate + np.array([np.zeros_like(margins[0]), -margins[0], margins[1]])


def _in_order_of(first: pd.DataFrame, table: pd.DataFrame) -> pd.DataFrame:
    if table.index.equals(first.index):
        is_alike = True
    elif is_alike := first.index.is_unique and set(table.index) == set(first.index):
        table = table.loc[first.index]
    if not (is_alike and table.columns.identical(first.columns)):
        raise InputError(UNLIKE_TABLES)
    return table


def _pool_columns(stacks: dict[str, Any], level: float) -> dict[str, Any]:
    """Each stack is (imputations, rows)."""
    pooled = {name: _plainly(str(name), values) for name, values in stacks.items()}
    for name, limits in intervals_in(stacks).items():
        names = [name, *limits]
        values = np.array([stacks[key] for key in names], float)
        if "se" in stacks and limits[0] == "lower" and _is_symmetric(*values):
            pooled |= _with_errors(stacks, name, level)
            continue
        if "ratio" in str(name).split("_"):
            with np.errstate(divide="ignore"):
                values = np.exp(pool_limits(np.log(values), level))
        else:
            is_cut = (np.abs(values[1:]) == 1).any(axis=(0, 1))  # as a difference in risk can be
            values = pool_limits(values, level)
            values = np.where(is_cut & (np.abs(values[0]) <= 1), values.clip(-1, 1), values)
        pooled |= dict(zip(names, values.clip(0, 1) if name in _CURVES else values, strict=True))
    return pooled


def _plainly(name: str, values: Any) -> Any:
    if values.dtype == bool:
        return values.any(axis=0)
    is_count = name == "n" or name.startswith(("n_", "events_"))
    if not is_count:
        return values.mean(axis=0)
    mean = values.mean(axis=0).round()
    return mean.astype(int) if values.dtype.kind in "iu" else mean


def _is_symmetric(centre: Floats, lower: Floats, upper: Floats) -> bool:
    bounded = np.isfinite(lower) & np.isfinite(upper)
    return np.allclose((upper - centre)[bounded], (centre - lower)[bounded], rtol=1e-3)


def _with_errors(stacks: dict[str, Any], centre: str, level: float) -> dict[str, Any]:
    """All columns that follow from the estimates in `centre` and their standard errors."""
    values, errors = stacks[centre], stacks["se"]
    df = stacks["df"] if "df" in stacks else np.full(values.shape, np.inf)
    _check_level(stacks, centre, level)
    rows = []
    for parts in zip(values.T, errors.T, df.T, strict=True):
        each = zip(*parts, strict=True)  # an estimate without a standard error has no limits
        effect = pool_estimates(
            [Estimate(x, se, d, level, math.isnan(se) and math.isfinite(x)) for x, se, d in each]
        )
        needed = number_needed(effect.estimate, effect.lower, effect.upper)
        rows.append(effect.row() | {centre: effect.estimate} | needed)
    table = pd.DataFrame(rows)
    names = [name for name in table if name in stacks]
    # What no imputation gives, such as the NNT of a mean, is not given for all of them either.
    kept = {
        name: np.where(np.isnan(stacks[name]).all(axis=0), np.nan, table[name]) for name in names
    }
    return kept | {"fmi": table["fmi"].to_numpy()}


def _check_level(stacks: dict[str, Any], centre: str, level: float) -> None:
    """Raises InputError unless the limits are those of `level`, as far as the tables show it."""
    errors, margin = stacks["se"], stacks["upper"] - stacks[centre]
    known = np.isfinite(margin) & (errors > 1e-9 * np.abs(stacks[centre]))
    quantile = margin[known] / errors[known]
    if "df" in stacks:
        fits = np.allclose(quantile, special.stdtrit(stacks["df"][known], (1 + level) / 2), 1e-3)
    else:  # a t interval is no narrower than the normal one
        fits = bool(np.all(quantile > 0.999 * half_width(level, math.inf)))
    if not fits:
        raise InputError(
            f"these tables do not hold {level:.0%} intervals. Give their level as level="
        )


def _interaction(stacks: dict[str, Any], index: pd.Index) -> Floats:
    """The rows of one test are all rows, or those of one measure."""
    test = np.zeros(len(index), int) if index.nlevels == 1 else pd.factorize(index.droplevel(-1))[0]
    p_values = np.empty(len(index))
    for rows in (test == k for k in np.unique(test)):
        n_groups = round(np.sum(stacks["se"][:, rows] > 0, axis=1).mean())
        p_values[rows] = pool_p_values(stacks[_INTERACTION][:, rows][:, 0], n_groups - 1)
    return p_values
