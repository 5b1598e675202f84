"""Turn a claim's checks into a verdict."""

from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd

from tauforest.studies.markers.results import Results

RESAMPLES = 100


class Check(NamedTuple):
    """A measured value, and the limits within which it supports the claim."""

    label: str
    value: float | np.floating
    at_least: float = -np.inf
    at_most: float = np.inf

    @property
    def holds(self) -> bool:
        return bool(self.at_least <= self.value <= self.at_most)

    @property
    def needed(self) -> str:
        return f"≥ {self.at_least:g}" if np.isinf(self.at_most) else f"≤ {self.at_most:g}"


Claim = Callable[[Results], Iterator[Check]]  # its docstring says what the paper claims


def verdict(claim: Claim, results: Results) -> str:
    correct = [check.holds for check in claim(results)]
    if all(correct):
        return "Reproduced"
    doubled = [check.holds for check in claim(results.doubled())]
    if all(doubled):
        return "Only with double weighting"
    if any(correct):
        return "Partly"
    return "Not reproduced; partly with double weighting" if any(doubled) else "Not reproduced"


def judge(claims: Iterable[Claim], results: Results) -> pd.DataFrame:
    """A row per check. `stability` is the share of resamples of the runs with the same verdict."""
    rng = np.random.default_rng(0)
    claims = list(claims)
    verdicts = [verdict(claim, results) for claim in claims]
    resamples = (results.resampled(rng) for _ in range(RESAMPLES))
    again = np.array([[verdict(claim, other) for claim in claims] for other in resamples])
    stability = (again == np.array(verdicts)).mean(axis=0)
    rows = []
    for k, claim in enumerate(claims):
        for check, doubled in zip(claim(results), claim(results.doubled()), strict=True):
            rows.append(
                {
                    "number": k + 1,
                    "claim": " ".join((claim.__doc__ or "").split()),
                    "verdict": verdicts[k],
                    "stability": stability[k],
                    "check": check.label,
                    "needed": check.needed,
                    "value": check.value,
                    "holds": check.holds,
                    "double_value": doubled.value if doubled.value != check.value else np.nan,
                    "double_holds": doubled.holds,
                }
            )
    return pd.DataFrame(rows)
