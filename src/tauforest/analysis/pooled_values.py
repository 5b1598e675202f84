"""Pooling typed findings by their shape, so that a new field of `Findings` needs no code here.

| A value                                       | Is pooled                                     |
|-----------------------------------------------|-----------------------------------------------|
| a row with an estimate and limits             | as `inference.pooled_tables` says             |
| a dataclass, list or tuple                    | part by part                                  |
| a dict                                        | in the keys that all imputations have         |
| a `p_value` beside a collection of estimates  | as the test that those are equal              |
| any other number                              | as the mean; a whole number stays whole       |
| a `why_no_` field                             | as the first reason that any imputation gives |
| None in any imputation                        | as None                                       |
| anything else, such as a name                 | not at all: it must be the same in all        |

Whatever says *which* estimate is meant, such as a time or a cut point, must therefore be a key or
be the same in all imputations.
"""

from collections.abc import Sequence
from dataclasses import fields, is_dataclass
from numbers import Real
from typing import Any

import numpy as np

from tauforest.inference.pooled_tables import intervals_in, pool_rows
from tauforest.inference.pooling import pool_p_values


def pool_values(values: Sequence[Any]) -> Any:
    """One value from each imputation's. Raises ValueError if they are not of the same thing."""
    first = values[0]
    if any(value is None for value in values):
        return None
    if is_dataclass(first):
        return _pool_fields(values)
    if isinstance(first, dict):
        shared = [key for key in first if all(key in value for value in values)]
        if intervals_in(shared) and all(isinstance(first[key], Real | np.bool) for key in shared):
            return pool_rows([{key: value[key] for key in shared} for value in values])
        return {key: pool_values([value[key] for value in values]) for key in shared}
    if isinstance(first, list | tuple):
        return type(first)(map(pool_values, zip(*values, strict=True)))
    if all(value == first for value in values):
        return first
    if isinstance(first, str | bool):
        raise ValueError(f"imputations differ in what cannot be pooled: {sorted(set(values))}")
    mean = float(np.mean(values))
    return round(mean) if isinstance(first, int) else mean


def _pool_fields(values: Sequence[Any]) -> Any:
    pooled = {}
    for name in (field.name for field in fields(values[0])):
        parts = [getattr(value, name) for value in values]
        if name.startswith("why_no_"):
            pooled[name] = next(filter(None, parts), None)
        elif name.endswith("p_value") and None not in parts:
            pooled[name] = pool_p_values(parts, round(np.mean(list(map(_n_compared, values)))) - 1)
        else:
            pooled[name] = pool_values(parts)
    return type(values[0])(**pooled)


def _n_compared(tested: Any) -> int:
    """The number of estimates in its first collection."""
    return next(len(part) for part in vars(tested).values() if isinstance(part, dict | list))
